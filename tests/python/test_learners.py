"""The learners from the literature: their closed forms, their optima and their limits."""

import contextlib
import re
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import general
import mercer
import reference
from mercer import KernelClassifier, KernelRegressor
from reference import CountingKernel, gram, numbered

ON_ROWS = ["budget_perceptron", "forgetron", "batch_perceptron", "cur", "early_stopping"]
LEARNERS = [*ON_ROWS, "doubly_stochastic"]


def rbf(A, B):
    return gram(A, B, "rbf", 0.2)


def posed(loss, rows=60, **parameters):
    """An estimator with that loss, and weighted data of three classes or two targets."""
    weights = np.random.default_rng(1).uniform(0.5, 2, rows)
    parameters = {"lam": 0.02, "gamma": 0.2, "fit_intercept": loss != "linear", **parameters}
    if loss in general.FOR_CLASSES:
        model = KernelClassifier(loss=loss, decision_function_shape="ovo", **parameters)
        return model, *reference.classes(rows, count=3), weights
    X, y = reference.targets(rows)
    return KernelRegressor(loss=loss, tau=0.3, **parameters), X, np.c_[y, 3 - X[:, 1]], weights


def size_of(model):
    if model.report_.method == "doubly_stochastic":
        return model.frequency_coef_.shape[1] if hasattr(model, "frequency_coef_") else 0
    return len(model.support_)


@contextlib.contextmanager
def constants_allowed():
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*predicts a constant", ConvergenceWarning)
        yield


@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("lam", [0, 0.01])
def test_gradient_descent_is_a_spectral_filter(lam, fit_intercept):
    X, y = reference.targets(50)
    centre = np.eye(50) - fit_intercept / 50
    spectrum, vectors = np.linalg.eigh(centre @ rbf(X, X) @ centre)
    curvatures = 2 * spectrum + 50 * lam
    model = KernelRegressor(
        method="early_stopping", lam=lam, gamma=0.2, fit_intercept=fit_intercept, max_iter=1
    )
    # The first step is twice the step size times the targets.
    size = model.fit(X, y).dual_coef_[0, 0] / (2 * centre @ y)[0]
    assert 1 - 1e-9 <= size * curvatures.max() < 1.2
    for steps in (1, 5, 20):
        gains = 2 * size * sum((1 - size * curvatures) ** t for t in range(steps))
        model.set_params(max_iter=steps).fit(X, y)
        assert_allclose(model.dual_coef_[0], vectors @ (gains * (y @ centre @ vectors)), atol=1e-10)
        assert (model.report_.stop_reason, *model.n_iter_) == ("iteration_limit", steps)


@pytest.mark.parametrize("ball", [{}, {"lam": 0, "radius": 1.0}], ids=["penalty", "ball"])
@pytest.mark.parametrize("loss", general.LOSSES)
def test_each_learner_nears_the_optimum_of_every_problem_that_it_takes(loss, ball):
    exact, X, y, weights = posed(loss, **ball)
    exact.set_params(tol=1e-7).fit(X, y, weights)
    least = exact.certify(X, y, sample_weight=weights).lower_bound
    with constants_allowed():
        constant = clone(exact).set_params(method="cur", budget=0, radius=1.0).fit(X, y, weights)
    distance = general.training_loss(constant, X, y, weights) - least

    # The shares of the way from a constant that may be left.
    shares = {"cur": 1e-3, "early_stopping": 1e-2}
    if loss == "hinge":
        shares["batch_perceptron"] = 0.05
    for method, share in shares.items():
        model = clone(exact).set_params(method=method, tol=None).fit(X, y, weights)
        objective = general.objective(model, rbf, X, y, weights)
        assert -1e-9 <= objective - least <= share * distance, method
        assert general.norms(model, rbf).max() <= ball.get("radius", np.inf)
        if model.report_.stop_reason == "converged":
            assert objective - least <= 1e-3 * abs(objective)

    # A model of random features has no norm. In a ball its loss should be near the optimum, from
    # either side, and otherwise its outputs should be near those of the best model.
    model = clone(exact).set_params(method="doubly_stochastic", rank=600).fit(X, y, weights)
    if ball:
        assert abs(general.training_loss(model, X, y, weights) - least) < 0.15 * distance
    else:
        wanted = reference.values(exact, X)
        error = np.linalg.norm(reference.values(model, X) - wanted)
        assert error < 0.3 * np.linalg.norm(reference.values(constant, X) - wanted)


def test_doubly_stochastic_gradients_learn_with_a_kernel_that_is_nearly_constant():
    X, y = reference.targets(400)
    exact = KernelRegressor(gamma=1e-3, lam=1e-6, n_jobs=1).fit(X, y)
    model = clone(exact).set_params(method="doubly_stochastic", rank=400).fit(X, y)
    assert model.score(X, y) > 0.9 * exact.score(X, y) > 0.2


def rare_patches(rows, seed):
    """A tenth of the rows are in a class of four small patches, which takes a large norm."""
    X = np.random.default_rng(seed).uniform(-1, 1, (rows, 2))
    return X, np.where(np.hypot(*(np.abs(X) - 0.5).T) < 0.18, 1.0, -1.0)


def published_doubly_stochastic(X, y, X_test, gamma, steps, pairs, batch, rng):
    """Dai and others' code: logistic steps of size 1, over each new block's second moments."""
    blocks = []

    def waves(A, frequencies):
        return np.c_[np.cos(A @ frequencies), np.sin(A @ frequencies)] / np.sqrt(pairs)

    def values(A):
        return sum(waves(A, frequencies) @ w for frequencies, w in blocks)

    for _ in range(steps):
        rows = rng.integers(len(y), size=batch)
        frequencies = rng.normal(scale=np.sqrt(2 * gamma), size=(X.shape[1], pairs))
        Z, slopes = waves(X[rows], frequencies), y[rows] * expit(-y[rows] * values(X[rows]))
        moments = Z.T @ Z / batch + 1e-7 * np.eye(2 * pairs)
        blocks.append((frequencies, np.linalg.solve(moments, Z.T @ slopes / batch)))
    return values(X_test)


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_doubly_stochastic_gradients_find_a_rare_class_as_their_authors_code_does(loss):
    (X, y), (X_test, y_test) = rare_patches(2000, 0), rare_patches(2000, 1)
    model = KernelClassifier(
        method="doubly_stochastic", loss=loss, gamma=3, lam=5e-6, budget=320_000
    )
    ours, theirs = [], []
    for seed in range(3):
        ours.append(1 - model.set_params(random_state=seed).fit(X, y).score(X_test, y_test))
        # Four steps with batches of 320 rows and blocks of 100 features cost the same.
        rng = np.random.default_rng(seed)
        values = published_doubly_stochastic(X, y, X_test, 3, 4, 50, 320, rng)
        theirs.append(np.mean(y_test * values <= 0))
    assert np.mean(ours) < np.mean(theirs) + 0.015 < np.mean(y_test > 0)


def published_batch_perceptron(K, y, volume, rounds, rng):
    """Cotter's code, with an intercept: the coefficients, for k(x, x) = 1."""
    sides = np.flatnonzero(y > 0), np.flatnonzero(y < 0)

    def pour(alpha):
        """Each side's rows under the water, and the level over the two sides' floors added up."""
        margins = y * (K @ alpha)
        rising = [side[np.argsort(margins[side])][: min(map(len, sides))] for side in sides]
        floor = margins[rising[0]] + margins[rising[1]]
        levels = (volume + np.cumsum(floor)) / np.arange(1, len(floor) + 1)
        count = np.count_nonzero(floor < levels)
        return [rows[:count] for rows in rising], levels[count - 1] / 2

    alpha, mean = np.zeros(len(y)), np.zeros(len(y))
    for t in range(1, rounds + 1):
        for rows in pour(alpha)[0]:
            alpha[rng.choice(rows)] += y[rows[0]] / (2 * np.sqrt(t))
        alpha /= max(1, np.sqrt(alpha @ K @ alpha))
        mean += alpha / rounds
    return mean / pour(mean)[1]


def hinge_objective(K, y, C, alpha):
    """At the best intercept, which puts some row on its margin."""
    f = K @ alpha
    return alpha @ f / 2 + C * np.maximum(0, 1 - y * (f + (y - f)[:, None])).sum(axis=1).min()


def coefficients(model, rows):
    return np.bincount(model.support_, model.dual_coef_[0], rows)


def test_the_batch_perceptron_nears_the_optimum_as_fast_as_its_authors_code():
    X, y = rare_patches(200, 0)
    K = gram(X, X, "rbf", 10)
    exact = mercer.SVC(gamma=10, C=3, tol=1e-6).fit(X, y)
    best = coefficients(exact, 200)
    # The volume for which the two problems have the same solution.
    volume = np.maximum(0, 1 - y * exact.decision_function(X)).sum() / np.sqrt(best @ K @ best)
    model = clone(exact).set_params(method="batch_perceptron", tol=None, max_iter=1000)
    ours, theirs = [], []
    for seed in range(3):
        ours.append(coefficients(model.set_params(random_state=seed).fit(X, y), 200))
        theirs.append(published_batch_perceptron(K, y, volume, 500, np.random.default_rng(seed)))
    ours, theirs, least = (
        np.mean([hinge_objective(K, y, 3, alpha) for alpha in runs])
        for runs in (ours, theirs, [best])
    )
    assert 0 < ours - least < 1.2 * (theirs - least) < 0.2 * least


def test_gradient_descent_on_a_kink_gets_far_in_its_usual_steps():
    X, y = rare_patches(300, 0)
    K = gram(X, X, "rbf", 3)
    exact = mercer.SVC(gamma=3, C=100, tol=1e-6).fit(X, y)
    model = clone(exact).set_params(method="early_stopping", tol=None).fit(X, y)
    least, ours, constant = (
        hinge_objective(K, y, 100, alpha)
        for alpha in (coefficients(exact, 300), coefficients(model, 300), np.zeros(300))
    )
    assert 0 < ours - least < 0.1 * (constant - least)


def test_cur_at_full_rank_is_the_exact_ridge():
    X, y = reference.targets(80)
    X = np.r_[X[:60], X[:20]]
    model = KernelRegressor(method="cur", lam=1e-3, gamma=0.2, fit_intercept=False).fit(X, y)
    K = rbf(X, X)
    assert_allclose(model.predict(X), K @ np.linalg.solve(K + 0.04 * np.eye(80), y), atol=1e-7)
    assert (len(model.support_), model.report_.stop_reason) == (60, "converged")


def test_cur_is_the_best_model_on_its_columns_which_it_draws_by_leverage():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 30)) * np.r_[np.full(20, 8), np.ones(380)][:, None]
    y, K = X[:, 0] + rng.normal(size=400), X @ X.T
    model = KernelRegressor(method="cur", kernel="linear", lam=0.1, fit_intercept=False, rank=16)
    later = []
    for seed in range(8):
        rows = model.set_params(random_state=seed).fit(X, y).support_
        C = K[:, rows]
        assert_allclose(model.dual_coef_[0], np.linalg.solve(C.T @ C + 20 * C[rows], C.T @ y), 1e-5)
        later += rows[4:].tolist()
    # A twentieth of the rows have three quarters of the leverage.
    assert np.mean(np.array(later) < 20) > 0.35


@pytest.mark.parametrize("diagonal", [None, 1.0])
@pytest.mark.parametrize("method", ON_ROWS)
def test_a_budget_is_counted_truly_never_exceeded_and_mostly_used(method, diagonal):
    X, y = reference.classes(400, count=3)
    for budget in (0, 7, 60, 700, 5000):
        kernel = CountingKernel()
        model = KernelClassifier(method=method, kernel=mercer.BlockKernel(kernel, diagonal))
        with constants_allowed():
            report = model.set_params(budget=budget).fit(numbered(X), y).report_
        assert report.kernel_evaluations == kernel.entries <= budget
        assert (report.method, report.stop_reason) == (method, "budget")
        if budget >= 700:
            assert kernel.entries > budget / 2
            assert (list(report.warnings), report.gap) == ([], None)


@pytest.mark.parametrize("method", LEARNERS)
def test_it_learns_within_its_limits_repeatably_and_its_model_is_saved(method, tmp_path):
    X, y = reference.classes(900, count=3)
    order = np.argsort(y[:600], kind="stable")
    training, tests = (X[order], y[order]), (X[600:], y[600:])
    exact = KernelClassifier(gamma=0.1).fit(*training)
    for limits, reason in [({"budget": 15_000}, "budget"), ({"rank": 60}, "rank")]:
        model = clone(exact).set_params(method=method, **limits).fit(*training)
        assert model.report_.stop_reason == reason
        assert model.report_.kernel_evaluations <= limits.get("budget", np.inf)
        assert 0 < size_of(model) <= limits.get("rank", 600)
        # A Perceptron's last model is as good as its last few mistakes, and chance is 1/3.
        is_online = method in ("budget_perceptron", "forgetron")
        assert model.score(*tests) > (0.5 if is_online else exact.score(*tests) - 0.15)
    values = model.decision_function(X)
    assert_array_equal(
        clone(model).set_params(n_jobs=1).fit(*training).decision_function(X), values
    )
    assert np.any(
        clone(model).set_params(random_state=1).fit(*training).decision_function(X) != values
    )
    model.save(tmp_path / "model")
    assert_array_equal(mercer.load(tmp_path / "model").decision_function(X), values)


@pytest.mark.parametrize("method", LEARNERS)
def test_the_least_memory_that_it_names_gives_a_model_and_no_time_a_constant(method):
    X, y = reference.classes(300)
    model = KernelClassifier(method=method, memory_limit=1000)
    with pytest.raises(mercer.MemoryLimitError) as refusal:
        model.fit(X, y)
    least = int(re.search(r"at least (\d+) bytes", str(refusal.value))[1])
    model.set_params(memory_limit=least).fit(X, y)
    assert model.report_.stop_reason == "memory_limit"
    assert size_of(model) > 0
    for name, words in [("time_limit", "time limit"), ("max_iter", "iteration limit")]:
        with pytest.warns(ConvergenceWarning, match=f"{words} is too small"):
            KernelClassifier(method=method, **{name: 0}).fit(X, y)


@pytest.mark.parametrize("budget", [None, 9000])
@pytest.mark.parametrize("method", ON_ROWS)
def test_a_certified_fit_pays_for_a_true_gap(method, budget):
    exact, X, y, weights = posed("hinge", 120, tol=1e-6)
    optimum = exact.fit(X, y, weights).report_.objective
    model = clone(exact).set_params(method=method, budget=budget, certified=True, tol=None)
    report = model.fit(X, y, weights).report_
    assert report.kernel_evaluations <= (budget or np.inf)
    assert size_of(model) > 0
    assert report.objective == pytest.approx(general.objective(model, rbf, X, y, weights))
    assert report.gap >= report.objective - report.lower_bound
    assert report.lower_bound <= optimum
    assert model.certify(X, y, sample_weight=weights).objective == pytest.approx(report.objective)


@pytest.mark.parametrize("method", ON_ROWS)
def test_a_precomputed_kernel_gives_the_same_model(method):
    X, y = reference.classes(70)
    model = KernelClassifier(method=method, gamma=0.2, rank=20)
    given = clone(model).set_params(kernel="precomputed").fit(rbf(X, X), y)
    assert_allclose(given.decision_function(rbf(X, X)), model.fit(X, y).decision_function(X), 1e-6)


@pytest.mark.parametrize("method", LEARNERS)
def test_a_class_of_no_weight_is_never_predicted_and_probabilities_keep_the_method(method):
    X, y = reference.classes(90, count=3)
    model = mercer.SVC(method=method, probability=True, max_iter=40).fit(X, y, 1.0 * (y != 1))
    assert model.report_.method == method
    assert set(model.predict(X)) == {0, 2}
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


@pytest.mark.parametrize("method", ["cur", "early_stopping"])
def test_a_singular_block_matrix_is_solved_in_a_ball(method):
    """The optimum is f = y on each of the 12 blocks, which has the squared norm 1.5."""
    blocks = np.random.default_rng(0).integers(0, 12, (2000, 1)).astype(float)
    X, y = numbered(blocks), np.full(2000, 8**-0.5)
    kernel = mercer.BlockKernel(lambda A, B: 1.0 * (A[:, 1:] == B[:, 1]), 1.0)
    model = KernelRegressor(loss="absolute", radius=2**0.5, fit_intercept=False, kernel=kernel)
    model.set_params(method=method, budget=20_000).fit(X, y)
    assert np.abs(model.predict(X) - y).mean() < 1e-3
    assert general.norms(model, kernel)[0] <= 2**0.5


@pytest.mark.parametrize("method", ["batch_perceptron", "cur", "early_stopping"])
def test_a_kernel_that_is_secretly_indefinite_never_converges(method):
    X, y = reference.classes(40)
    model = KernelClassifier(method=method, kernel=lambda A, B: np.tanh(A @ B.T))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        assert model.fit(X, y).report_.stop_reason != "converged"
    assert np.isfinite(model.decision_function(X)).all()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (KernelRegressor(method="forgetron"), "under the hinge loss, not the squared"),
        (KernelClassifier(method="batch_perceptron", loss="logistic"), "under the hinge loss"),
        (KernelClassifier(method="budget_perceptron", radius=1), "does not keep to a radius"),
        (KernelClassifier(method="doubly_stochastic", kernel="poly"), "shift-invariant"),
        (KernelClassifier(method="doubly_stochastic", certified=True), "cannot be certified"),
        (KernelClassifier(method="cur", certified=True, time_limit=9), "within a time limit"),
        (KernelClassifier(method="cur", landmarks=[0, 1]), "landmarks are for nystrom"),
        (KernelClassifier(method="early_stopping", kernel="sigmoid"), "positive semi-definite"),
        (mercer.NuSVC(method="early_stopping"), "nu forms"),
    ],
    ids=lambda value: getattr(value, "method", ""),
)
def test_what_a_learner_cannot_serve_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*reference.classes(20))
