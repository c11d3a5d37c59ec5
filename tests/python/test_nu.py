"""The nu forms: scikit-learn's answers, the meaning of nu, and true bounds under limits."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm

import mercer
import reference
from reference import CountingKernel, dense

NAMES = ["NuSVC", "NuSVR", "OneClassSVM"]
each_form = pytest.mark.parametrize("name", NAMES)


def data(name, rows=150, count=2, seed=0):
    if name == "NuSVR":
        return reference.targets(rows, seed=seed)
    return reference.classes(rows, count, seed=seed)


def objective(name, model, K, y, w):
    """P of a model of one output, ours or scikit-learn's, at its best ρ or ε."""
    beta = np.zeros(len(y))
    beta[model.support_] = dense(model.dual_coef_)[0]
    u, norm, mass = K @ beta + model.intercept_[0], beta @ K @ beta, model.nu * w.sum()
    if name == "OneClassSVM":
        total = w @ np.maximum(0, -u) + mass * model.intercept_[0] + norm / 2
    elif name == "NuSVC":
        room = mass - w @ np.maximum(0, 1 - (2 * y - 1) * u)
        total = -(room**2) / (2 * norm) if room > 0 and norm > 0 else 0
    else:
        errors = np.abs(y - u)
        losses = (w @ np.maximum(0, errors - tube) + mass * tube for tube in [0, *errors])
        total = min(losses) + norm / (2 * model.C)
    return total / len(y)


def optimum(name, model, K, y, w):
    """min P, from an interior-point solver on the primal."""
    eigenvalues, eigenvectors = np.linalg.eigh(K)
    features = eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))
    v, b, learned = cp.Variable(len(y)), cp.Variable(), cp.Variable()
    f, penalty = features @ v, cp.sum_squares(v) / (2 * getattr(model, "C", 1))
    if name == "NuSVR":
        losses = cp.pos(cp.abs(y - f - b) - learned) + model.nu * learned
    else:
        margins = cp.multiply(2 * y - 1, f + b) if name == "NuSVC" else f
        losses = cp.pos(learned - margins) - model.nu * learned
    problem = cp.Problem(cp.Minimize((w @ losses + penalty) / len(y)), [learned >= 0])
    return problem.solve(cp.CLARABEL)


@each_form
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid", "precomputed", "callable"])
def test_it_finds_scikit_learns_optimum(name, kernel):
    X, y = data(name, 200)
    X += name == "OneClassSVM"  # A linear kernel parts the rows from the origin.
    w = np.random.default_rng(1).uniform(0.5, 2, 150)
    params = {"kernel": kernel, "gamma": 0.005 if kernel == "sigmoid" else 0.2, "coef0": 0.1}
    formula = "rbf" if kernel in ("precomputed", "callable") else kernel
    K = reference.gram(X, X[:150], formula, params["gamma"], 0.1)
    if kernel == "callable":
        params["kernel"] = lambda A, B: reference.gram(A, B, "rbf", 0.2)
    rows = K if kernel == "precomputed" else X
    ours, theirs = (
        getattr(library, name)(nu=0.7, tol=1e-8, **params).fit(rows[:150], y[:150], w)
        for library in (mercer, svm)
    )
    assert ours.report_.stop_reason == "converged"
    wanted = reference.values(theirs, rows[150:])
    assert_allclose(reference.values(ours, rows[150:]), wanted, atol=1e-3 * np.abs(wanted).max())
    reached = objective(name, ours, K[:150], y[:150], w)
    assert reached == pytest.approx(objective(name, theirs, K[:150], y[:150], w), rel=1e-4)
    if kernel != "sigmoid":
        assert ours.report_.objective == pytest.approx(reached, rel=1e-9)
        assert 0 <= ours.report_.gap < 1e-6 * abs(reached)


@each_form
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("count", [2, 4])
def test_fitted_attributes_agree(name, layout, count):
    X, y = data(name, 200, count)
    X, X_new, y = layout(X[:150]), layout(X[150:]), y[:150]
    ours, theirs = (getattr(library, name)(tol=1e-8).fit(X, y) for library in (mercer, svm))
    assert theirs.get_params().items() <= ours.get_params().items()
    for attribute in (key for key in dir(theirs) if key.endswith("_") and key[0] != "_"):
        if attribute in ("coef_", "probA_", "probB_"):
            continue
        mine, other = getattr(ours, attribute), getattr(theirs, attribute)
        assert (np.shape(mine), sparse.issparse(mine)) == (np.shape(other), sparse.issparse(other))
        if attribute != "n_iter_":
            assert_allclose(dense(mine), dense(other), atol=1e-3, err_msg=attribute)
    assert_allclose(ours.predict(X_new), theirs.predict(X_new), atol=1e-4, strict=True)
    if name == "OneClassSVM":
        assert_allclose(ours.score_samples(X_new), theirs.score_samples(X_new), atol=1e-4)


@each_form
def test_float32_rounds_with_shrinking_reach_the_same_optimum(name):
    X, y = data(name, 2500)
    w, K = np.ones(len(y)), reference.gram(X, X, "rbf", 0.5)
    ours, theirs = (getattr(library, name)(gamma=0.5).fit(X, y) for library in (mercer, svm))
    reached, peers = (objective(name, model, K, y, w) for model in (ours, theirs))
    assert ours.report_.stop_reason == "converged"
    assert ours.report_.lower_bound <= peers
    assert reached - ours.report_.lower_bound <= 1e-3 * abs(reached)
    assert ours.certify(X, y).gap <= ours.report_.gap


@pytest.mark.parametrize("nu", [0.3, 0.6, 1.0])
@each_form
def test_nu_lies_between_the_shares_of_rows_at_the_bound_and_of_support_vectors(name, nu):
    X, y = data(name)
    model = getattr(mercer, name)(nu=nu, tol=1e-8).fit(X, y)
    sizes = np.abs(model.dual_coef_[0])
    assert np.mean(sizes > sizes.max() * (1 - 1e-9)) * len(sizes) <= nu * len(X) + 1e-9
    assert nu * len(X) <= len(sizes)
    assert model.report_.gap < 1e-6 * abs(model.report_.objective)


def test_a_tube_that_closes_leaves_the_absolute_loss():
    X, y = reference.targets(60)
    closed = mercer.NuSVR(nu=0.9, C=100, tol=1e-9).fit(X, y)
    assert np.abs(closed.dual_coef_).sum() < 0.5 * 0.9 * 100 * 60
    plain = mercer.SVR(epsilon=0, C=100, tol=1e-9).fit(X, y)
    assert_allclose(closed.predict(X + 0.1), plain.predict(X + 0.1), atol=1e-6)


@pytest.mark.filterwarnings("ignore::UserWarning")
@each_form
@settings(max_examples=25)
@given(
    seed=st.integers(0, 1000),
    nu=st.sampled_from([0.05, 0.3, 0.6]),
    budget=st.sampled_from([0, 30, 300, 1000, 2000, 10**4, None]),
    method=st.sampled_from(["auto", "exact", "subsample"]),
    passes=st.sampled_from([None, 1, 4]),
    certified=st.booleans(),
)
def test_counts_objectives_and_bounds_are_true(name, seed, nu, budget, method, passes, certified):
    X, y = data(name, 40, seed=seed)
    X[-6:], y[-3:] = X[:6], y[:3]
    w = np.random.default_rng(seed).uniform(0.7, 1.4, 40)
    K, kernel = reference.gram(X, X, "rbf", 0.2), CountingKernel()
    X = reference.numbered(X)
    model = getattr(mercer, name)(
        nu=nu, kernel=kernel, budget=budget, method=method, certified=certified, random_state=seed
    ).fit(X, y, w)
    assert kernel.entries <= model.report_.kernel_evaluations <= (budget or 0) or budget is None
    reached, least = objective(name, model, K, y, w), optimum(name, model, K, y, w)
    certificate = model.certify(X, y, passes and passes * 40**2, sample_weight=w)
    assert certificate.gap is not None or passes == 1
    for claim in (model.report_, certificate):
        assert claim.objective is None or claim.objective == pytest.approx(reached, abs=1e-9)
        assert claim.lower_bound is None or claim.lower_bound <= least + 1e-7
    if passes == 4:
        assert certificate.lower_bound == pytest.approx(least, abs=1e-4)


@each_form
@pytest.mark.parametrize("limit", [{"budget": 0.05}, {"rank": 400}])
def test_a_limit_gives_nearly_the_exact_models_values(name, limit):
    X, y = data(name, 1500)
    exact, cheap = (getattr(mercer, name)(**given).fit(X, y) for given in ({}, limit))
    assert (cheap.report_.method, cheap.report_.stop_reason) == ("subsample", *limit)
    wanted = reference.values(exact, X)
    assert np.std(reference.values(cheap, X) - wanted) < 0.5 * np.std(wanted)


@each_form
def test_a_warm_start_leads_on_to_the_exact_model(name):
    X, y = data(name, 300)
    model = getattr(mercer, name)(budget=0.1, warm_start=True, tol=1e-8).fit(X, y)
    model.set_params(budget=None).fit(X, y)
    cold = getattr(mercer, name)(tol=1e-8).fit(X, y)
    assert_allclose(reference.values(model, X), reference.values(cold, X), atol=1e-5)


@each_form
def test_a_file_gives_the_same_estimator(name, tmp_path):
    X, y = data(name, count=3)
    model = getattr(mercer, name)(nu=0.4).fit(X, y)
    model.save(tmp_path / "m")
    loaded = mercer.load(tmp_path / "m")
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
    assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    assert loaded.certify(X, y) == model.certify(X, y)


def test_a_tiny_nu_does_not_make_every_row_an_outlier():
    X, _ = reference.classes(500)
    tiny, small = (mercer.OneClassSVM(nu=nu, gamma=0.05).fit(X) for nu in (1e-6, 1e-3))
    assert np.mean(tiny.predict(X) == -1) < 0.05
    # No coefficient reaches its bound in either, so they are multiples of each other.
    assert_allclose(1e3 * tiny.decision_function(X), small.decision_function(X), atol=1e-3)


def test_a_narrow_margin_is_solved_to_the_tolerance_of_the_divided_model():
    X, y = reference.classes(200)
    model = mercer.NuSVC(nu=0.1, gamma=0.05).fit(X, y)
    sizes = np.abs(model.dual_coef_[0])
    assert sizes.max() > 100
    free = model.support_[sizes < 0.999 * sizes.max()]
    assert_allclose(np.abs(model.decision_function(X[free])), 1, atol=2e-3)


def test_a_nu_that_leaves_no_margin_is_reported():
    X, y = reference.classes(200, features=2)
    with pytest.warns(UserWarning, match="Raise nu"):
        model = mercer.NuSVC(nu=0.05, kernel="linear").fit(X, y)
    assert np.isfinite(model.decision_function(X)).all()


def test_class_weights_are_applied():
    X, y = reference.classes()
    by_class = mercer.NuSVC(class_weight={0: 2}, tol=1e-8).fit(X, y)
    by_row = svm.NuSVC(tol=1e-8).fit(X, y, 2.0 - y)
    assert_allclose(by_class.decision_function(X), by_row.decision_function(X), atol=1e-4)


def test_a_class_with_no_weight_is_never_predicted():
    X, y = reference.classes(count=3)
    assert set(mercer.NuSVC().fit(X, y, y != 0).predict(X)) == {1, 2}


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (mercer.NuSVC(nu=0.5), "infeasible.*at most 0.2"),
        (mercer.NuSVR(nu=0), "nu must be"),
        (mercer.NuSVR(C=np.inf), "finite C"),
        (mercer.OneClassSVM(rank=5, method="cells"), "exact and subsample can"),
    ],
)
def test_what_cannot_be_solved_is_named(estimator, message):
    X, _ = reference.classes(100)
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, np.arange(100) < 10)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "laplacian", "precomputed"])
@pytest.mark.parametrize("nu", [0.1, 0.5, 0.99])
@pytest.mark.parametrize("value", [0.0, 0.3])
def test_the_one_row_that_was_seen_is_no_outlier(kernel, nu, value):
    X = np.full((10, 10), value)
    assert_array_equal(mercer.OneClassSVM(kernel=kernel, nu=nu).fit(X).predict(X), 1)


@pytest.mark.parametrize("nu", [0.02, 0.3])
@pytest.mark.parametrize("levels", [2, 4, 10**6])
@pytest.mark.parametrize("rows", [200, 3000])
def test_at_most_the_share_nu_of_the_training_rows_are_outliers(rows, levels, nu):
    X = np.random.default_rng(0).integers(levels, size=(rows, 2)) / levels
    assert np.mean(mercer.OneClassSVM(nu=nu).fit(X).predict(X) == -1) <= nu
