"""A limit is never exceeded, and a certificate is never wrong."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import kernel_ridge, svm
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import mercer
import reference

ROUNDING = 1e-9
"""Of an objective near 1 that is summed in float64, from kernel values of up to 1e4."""

each_estimator = pytest.mark.parametrize("estimator", [mercer.SVC, mercer.SVR, mercer.KernelRidge])
quietly = pytest.mark.filterwarnings("ignore::UserWarning")


@st.composite
def problems(draw):
    """An estimator and its data, with duplicate rows, rank-deficient kernels and weights."""
    name = draw(st.sampled_from(list(reference.OBJECTIVES)))
    rows, features = draw(st.integers(4, 120)), draw(st.integers(1, 6))
    seed = draw(st.integers(0, 1000))
    if name == "SVC":
        X, y = reference.classes(rows, draw(st.integers(2, 4)), features, seed)
    else:
        X, y = reference.targets(rows, features, seed)
    if draw(st.booleans()):
        X = np.round(X)
    weights = np.random.default_rng(seed).uniform(0.1, 3, rows) if draw(st.booleans()) else None
    strength = draw(st.sampled_from([0.01, 1.0, 30.0]))
    model = getattr(mercer, name)(
        kernel=draw(st.sampled_from(reference.BUILT_IN + reference.FURTHER)),
        gamma=draw(st.sampled_from([0.02, 0.5])),
        coef0=1,
        degree=2,
        method=draw(st.sampled_from(["exact", "subsample"])),
        certified=draw(st.booleans()),
        random_state=seed,
        **{"alpha" if name == "KernelRidge" else "C": strength},
    )
    return model, X, y, weights


budgets = st.floats(0, 1) | st.integers(0, 40) | st.integers(0, 40_000)


def allowance(budget, rows):
    return budget * rows**2 * (1 + 1e-15) if isinstance(budget, float) else budget


def training_kernel(model, X):
    return reference.gram(X, X, model.kernel, model.gamma, model.coef0, model.degree)


def objective_of_a_peer(model, K, y, weights):
    """P of scikit-learn's solution, which is at least the optimum and very near it."""
    name = type(model).__name__
    if name == "KernelRidge":
        peer = kernel_ridge.KernelRidge(model.alpha, kernel="precomputed")
    else:
        peer = getattr(svm, name)(C=model.C, kernel="precomputed", tol=1e-7, max_iter=10**6)
    return reference.objective(peer.fit(K, y, weights), K, y, weights)


@quietly
@settings(max_examples=300)
@given(problems(), budgets, budgets)
def test_no_budget_is_exceeded(problem, budget, certify_budget):
    model, X, y, weights = problem
    model.set_params(budget=budget).fit(X, y, weights)
    assert model.report_.kernel_evaluations <= allowance(budget, len(y))
    assert np.all(np.isfinite(model.predict(X)))
    certificate = model.certify(X, y, certify_budget, sample_weight=weights)
    assert certificate.kernel_evaluations <= allowance(certify_budget, len(y))


@quietly
@settings(max_examples=300)
@given(problems(), st.none() | budgets, st.sampled_from([1e-1, 1e-3, 1e-6]))
def test_the_reported_gap_covers_the_recomputed_one(problem, budget, tol):
    model, X, y, weights = problem
    report = model.set_params(budget=budget, tol=tol).fit(X, y, weights).report_
    certificate = model.certify(X, y, sample_weight=weights)
    if isinstance(model, mercer.KernelRidge) and model.intercept_ != 0:
        # A constant is not among the functions of a problem with no intercept.
        assert (report.gap, certificate.objective, certificate.gap) == (None, None, None)
        return
    truth = reference.objective(model, training_kernel(model, X), y, weights)
    assert certificate.objective == pytest.approx(truth, rel=ROUNDING, abs=ROUNDING)
    assert certificate.gap == pytest.approx(truth - certificate.lower_bound, abs=ROUNDING)
    if budget is None:
        assert report.gap is not None
    if report.gap is not None and budget is not None and model.certified:
        # It may have spent on a higher lower bound than the model alone gives.
        optimum = clone(model).set_params(budget=None, tol=1e-9).fit(X, y, weights).report_
        assert report.gap >= truth - optimum.objective - ROUNDING
    elif report.gap is not None:
        assert report.gap >= certificate.gap - ROUNDING


@quietly
@settings(max_examples=200)
@given(problems(), st.none() | budgets, st.sampled_from([None, 3, 20]))
def test_no_lower_bound_is_above_an_independent_optimum(problem, budget, passes):
    model, X, y, weights = problem
    report = model.set_params(budget=budget).fit(X, y, weights).report_
    certificate = model.certify(X, y, passes and passes * len(y) ** 2, sample_weight=weights)
    optimum = objective_of_a_peer(model, training_kernel(model, X), y, weights)
    assert certificate.lower_bound <= optimum + ROUNDING
    assert report.lower_bound is None or report.lower_bound <= optimum + ROUNDING


@each_estimator
@pytest.mark.filterwarnings("error")
def test_a_budget_buys_a_useful_model_and_certify_gives_its_gap(estimator):
    X, y = reference.data_for(estimator(), 2000)
    exact = estimator(kernel="rbf").fit(X, y)
    model = estimator(kernel="rbf", budget=0.03, method="subsample").fit(X, y)
    report = model.report_
    assert (report.method, report.stop_reason) == ("subsample", "budget")
    assert (report.objective, report.gap) == (None, None)
    assert model.score(X, y) > 0.8 * exact.score(X, y)
    once, tightened = model.certify(X, y), model.certify(X, y, budget=10 * 2000**2)
    assert once.objective - exact.report_.objective <= tightened.gap < once.gap
    assert model.certify(X, y, budget=0).gap is None


def test_the_forms_of_a_budget_mean_the_same():
    X, y = reference.classes(1000)
    forms = [0.01, np.float64(0.01), "1%", 10_000, np.int32(10_000), 1e4, "1e4"]
    first, *others = (mercer.SVC(budget=budget, method="subsample").fit(X, y) for budget in forms)
    for other in others:
        assert_array_equal(other.support_, first.support_)
    whole = mercer.SVC(budget=1.0, method="subsample").fit(X, y)
    assert whole.report_.rows_used > first.report_.rows_used
    assert mercer.SVC(budget=1e30).fit(X, y).report_.stop_reason == "converged"
    with pytest.warns(ConvergenceWarning):
        assert mercer.SVC(budget=1).fit(X, y).report_.kernel_evaluations <= 1


@each_estimator
def test_certified_pays_for_the_gap_within_the_budget(estimator):
    X, y = reference.data_for(estimator(), 1000)
    report = estimator(kernel="rbf", budget=0.1, certified=True).fit(X, y).report_
    assert report.gap > 0
    assert report.kernel_evaluations <= 100_000


@each_estimator
@pytest.mark.parametrize("limit", ["budget", "time_limit"])
def test_a_limit_of_nothing_gives_the_best_constant_and_a_warning(estimator, limit):
    X, _ = reference.classes(100)
    y = np.where(np.arange(100) < 30, 2.0, 5.0)
    with pytest.warns(ConvergenceWarning, match="constant"):
        model = estimator(kernel="rbf", **{limit: 0}).fit(X, y)
    assert model.report_.stop_reason == limit
    best = {mercer.SVC: 5, mercer.SVR: 4.9, mercer.KernelRidge: y.mean()}[estimator]
    assert_allclose(model.predict(X), best)


@each_estimator
def test_rank_bounds_the_rows_of_the_model(estimator):
    X, y = reference.data_for(estimator(), 500)
    model = estimator(kernel="rbf", rank=40).fit(X, y)
    assert model.report_.stop_reason == "rank"
    assert 0 < len(model.support_) <= 40


@pytest.mark.parametrize("method", ["subsample", "nystrom", "average"])
def test_a_budgeted_ridge_is_described_by_its_attributes(method):
    X, y = reference.targets(500)
    model = mercer.KernelRidge(kernel="rbf", gamma=0.2, rank=40, method=method).fit(X, y)
    assert_array_equal(model.X_fit_, X[model.support_])
    expansion = reference.gram(X, model.X_fit_, "rbf", 0.2) @ model.dual_coef_
    assert_allclose(model.predict(X), expansion + model.intercept_, atol=1e-5)


def test_the_seed_chooses_the_sample_and_none_repeats():
    X, y = reference.classes(1000)

    def sample(random_state):
        return mercer.SVC(rank=50, random_state=random_state).fit(X, y).support_.tolist()

    assert sample(None) == sample(None) != sample(1) == sample(1)
    for generator in (np.random.RandomState, np.random.default_rng):
        assert sample(generator(5)) == sample(generator(5)) != sample(generator(6))


def test_only_a_memory_limit_refuses():
    X, y = reference.targets(2000)
    with pytest.raises(mercer.MemoryLimitError, match="at least"):
        mercer.KernelRidge(kernel="rbf", memory_limit=100).fit(X, y)
    limited, free = (
        mercer.KernelRidge(kernel="rbf", memory_limit=limit, time_limit="1h").fit(X, y)
        for limit in ("12M", None)  # The kernel matrix alone is 32 MB.
    )
    assert_allclose(limited.predict(X), free.predict(X), atol=1e-4)


@quietly
def test_a_budget_is_put_to_use_where_memory_is_short_of_its_triangle():
    X = np.random.default_rng(0).normal(size=(40_000, 3))
    budget = 3 * 5000**2  # Enough for 5,000 rows at three passes. A sparse solution takes far less.
    model = mercer.SVC(method="subsample", budget=budget, memory_limit="20M").fit(X, X[:, 0] > 0)
    assert model.report_.rows_used > 10_000
    assert model.report_.kernel_evaluations <= budget


def test_running_out_of_iterations_warns():
    X, y = reference.classes()
    with pytest.warns(ConvergenceWarning):
        model = mercer.SVC(max_iter=3).fit(X, y)
    assert (model.report_.stop_reason, model.fit_status_) == ("iteration_limit", 1)
    assert model.n_iter_.tolist() == [3]


@pytest.mark.parametrize("budget", [0.02, 0.05, 0.15, 0.4])
def test_an_exact_fit_that_is_cut_short_is_no_worse_than_a_constant(budget):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 3))
    y = np.sin(X[:, 0]) + rng.normal(size=len(X))
    model = mercer.SVR(C=30, gamma=1, method="exact", budget=budget).fit(X, y)
    constant = np.maximum(np.abs(y - np.median(y)) - 0.1, 0).mean()
    assert model.report_.stop_reason == "budget"
    assert model.report_.objective <= 1.001 * constant
    assert model.certify(X, y).objective == pytest.approx(model.report_.objective, rel=1e-4)


@pytest.mark.parametrize(
    "model",
    [
        mercer.SVC(method="features"),
        mercer.SVC(method="features", probability=True),
        mercer.SVC(method="features", budget=1.0),
        mercer.KernelRidge(kernel="rbf", method="features"),
        mercer.KernelClassifier(loss="linear", fit_intercept=False, method="features"),
        mercer.KernelClassifier(loss="linear", fit_intercept=False, method="features", rank=500),
        mercer.KernelClassifierCV(method="features"),
    ],
    ids=str,
)
def test_a_model_of_random_features_holds_no_training_row(model, tmp_path):
    X, y = reference.classes(60)
    model.fit(X, y).save(tmp_path / "model")
    assert model.report_.method == "features"
    for kept in ((tmp_path / "model").read_bytes(), pickle.dumps(model)):
        assert not any(value.tobytes() in kept for value in X.flat)


def test_with_no_limit_random_features_come_close_to_the_exact_model():
    X, y = reference.classes(200)
    model = mercer.SVC(method="features").fit(X, y)
    assert model.frequency_coef_.shape == (1, 1024)
    assert np.mean(model.predict(X) == svm.SVC().fit(X, y).predict(X)) > 0.95
