"""The linear kernel beside a large column or offset, against exact arithmetic, CVXPY and PCA."""

import warnings
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.svm import SVC

import mercer
import reference

pytestmark = pytest.mark.filterwarnings("error")

NOW = 1.7e9
"""A Unix time."""
FIRST_COLUMNS = {"scale": (1e7, 0), "years": (3e7, NOW), "minutes": (1e3, NOW)}
each_column = pytest.mark.parametrize("column", FIRST_COLUMNS)
exactly = np.vectorize(Fraction, otypes=[object])


def table(column, rows=80, features=4):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features))
    y = X[:, :4] @ [1, 2, 3, 4] + 0.1 * rng.normal(size=rows)
    scale, offset = FIRST_COLUMNS[column]
    X[:, 0] = scale * X[:, 0] + offset
    return X, y


def inverse(matrix):
    """By Gauss and Jordan, on fractions."""
    size = len(matrix)
    work = np.hstack([matrix, exactly(np.eye(size))])
    for k in range(size):
        pivot = work[k] / work[k, k]
        work -= np.outer(work[:, k], pivot)
        work[k] = pivot
    return work[:, size:]


def exact_ridge(X, y, alpha, weights, has_intercept):
    """The fitted values, their deviations at an amplitude of 1, and the objective."""
    Z = exactly(np.column_stack([X, np.ones(len(X))]) if has_intercept else X)
    y, weights = exactly(y), exactly(weights)
    ridge = exactly(alpha * np.diag(np.arange(Z.shape[1]) < X.shape[1]).astype(float))
    covariance = inverse(Z.T * weights @ Z + ridge)
    solution = covariance @ (Z.T @ (weights * y))
    fitted = Z @ solution
    objective = (weights @ (y - fitted) ** 2 + solution @ ridge @ solution) / len(X)
    variances = alpha * (Z @ covariance * Z).sum(axis=1).astype(float)
    return fitted.astype(float), np.sqrt(variances), objective


@each_column
@pytest.mark.parametrize("has_intercept", [False, True])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_ridge_is_within_its_tolerance_of_exact_arithmetic(column, has_intercept, layout, tmp_path):
    X, y = table(column)
    weights = np.arange(80) % 4 / 2
    fitted, deviations, optimum = exact_ridge(X, y, 0.5, weights, has_intercept)
    model = mercer.KernelRidge(0.5, fit_intercept=has_intercept).fit(layout(X), y, weights)
    assert model.report_.stop_reason == "converged"
    model.save(tmp_path / "model")
    for values in (
        model.predict(layout(X)),
        mercer.load(tmp_path / "model").predict(X),
        (X @ model.X_fit_.T) @ model.dual_coef_ + model.intercept_,
    ):
        assert np.linalg.norm(values - fitted) <= model.tol * np.linalg.norm(y - y.mean())
    for claim in (model.report_, model.certify(layout(X), y, sample_weight=weights)):
        assert Fraction(claim.lower_bound) <= optimum
        assert claim.objective == pytest.approx(float(optimum), rel=1e-6)
        assert claim.gap < 1e-4 * optimum
    amplitude = np.sqrt(float(optimum) * 80 / 0.5 / (60 - has_intercept))
    assert_allclose(model.predict(X, return_std=True)[1], amplitude * deviations, rtol=1e-6)


def test_each_target_has_its_own_alpha_and_two_times_may_nearly_agree():
    X, y = table("years")
    X[:, 1] = X[:, 0] + 1e3 * X[:, 1]
    Y, alphas = np.column_stack([y, y**2, -y]), [1.0, 0.0, 30.0]
    found = mercer.KernelRidge(alphas, fit_intercept=True).fit(X, Y).predict(X)
    for target, alpha, values in zip(Y.T, alphas, found.T, strict=True):
        fitted = exact_ridge(X, target, alpha, np.ones(80), True)[0]
        assert np.linalg.norm(values - fitted) <= 1e-6 * np.linalg.norm(target)


def test_a_least_squares_classifier_is_not_misled_either():
    X, y = table("years")
    model = mercer.KernelClassifier(loss="squared", kernel="linear", lam=2 / 80).fit(X, y > 0)
    wanted = RidgeClassifier(1, solver="svd").fit(X, y > 0).decision_function(X)
    assert_allclose(model.decision_function(X), wanted, atol=1e-6)


LOSSES = {
    "hinge": lambda u, y: cp.pos(1 - cp.multiply(y, u)),
    "logistic": lambda u, y: cp.logistic(-cp.multiply(y, u)),
    "epsilon_insensitive": lambda u, y: cp.pos(cp.abs(y - u) - 0.1),
}


def optimum_of(loss, X, y, weights):
    """P at C = 1 with an intercept, solved on standardised columns with the penalty to match."""
    scales = X.std(axis=0)
    v, b = cp.Variable(X.shape[1]), cp.Variable()
    losses = LOSSES[loss]((X - X.mean(axis=0)) / scales @ v + b, y)
    objective = weights @ losses + cp.sum_squares(v / scales) / 2
    return cp.Problem(cp.Minimize(objective / len(y))).solve(cp.CLARABEL)


@pytest.mark.parametrize(
    ("loss", "column", "layout"),
    [
        ("hinge", "years", np.asarray),
        ("hinge", "minutes", sparse.csr_matrix),
        ("logistic", "minutes", np.asarray),
        ("epsilon_insensitive", "scale", np.asarray),
    ],
)
def test_the_other_losses_reach_their_optimum_too(loss, column, layout):
    X, y = table(column)
    weights = np.arange(80) % 4 / 2
    if loss == "epsilon_insensitive":
        model = mercer.SVR(kernel="linear")
    else:
        model, y = mercer.KernelClassifier(loss=loss, kernel="linear", lam=1 / 80), np.sign(y)
    model.fit(layout(X), y, weights)
    assert model.report_.stop_reason == "converged"
    optimum = optimum_of(loss, X, y, weights)
    coef = reference.dense(model.coef_)[0]
    outputs = reference.values(model, X)
    assert_allclose(outputs, X @ coef + model.intercept_, atol=1e-6)
    objective = (weights @ LOSSES[loss](outputs, y).value + coef @ coef / 2) / 80
    for claim in (model.report_, model.certify(layout(X), y, sample_weight=weights)):
        # CVXPY's optimum is good to 1e-8.
        assert claim.lower_bound - 1e-8 <= optimum
        assert claim.objective == pytest.approx(objective, rel=1e-6)
        assert claim.gap <= 1e-3 * optimum


def test_several_classes_and_their_probabilities_do_not_depend_on_a_large_offset():
    X, y = table("minutes", rows=240)
    y = np.digitize(y, [-2, 2])
    ours = mercer.SVC(kernel="linear", probability=True, decision_function_shape="ovo").fit(X, y)
    # At either scale, the first column's weight is too small to add to the penalty.
    tame = np.column_stack([(X[:, 0] - NOW) / 20, X[:, 1:]])
    theirs = SVC(kernel="linear", tol=1e-6).fit(tame, y)
    assert np.mean(ours.predict(X) == theirs.predict(tame)) > 0.99
    assert_allclose(ours.coef_[:, 1:], theirs.coef_[:, 1:], atol=0.05)
    assert log_loss(y, ours.predict_proba(X)) < 0.3


def test_a_machine_that_is_nearly_solved_keeps_its_support_vectors():
    X, y = table("scale")
    X[:, 0] = X[:, 0] / 1e7 + 1e6
    with pytest.warns(ConvergenceWarning):
        model = mercer.SVC(kernel="linear").fit(X, y > 0)
    assert_array_equal(model.support_vectors_, X[model.support_])
    assert model.report_.gap <= 0.01 * model.report_.objective


def test_where_the_dual_serves_ridge_keeps_a_coefficient_for_each_row():
    X, y = table("scale")
    X[:, 0] /= 1e4
    assert mercer.KernelRidge().fit(X, y).dual_coef_.shape == (80,)


@pytest.mark.parametrize("budget", [0, 100, 400, 700, 3000])
def test_within_any_budget_only_a_right_answer_is_called_converged(budget):
    X, y = table("years")
    with warnings.catch_warnings(action="ignore"):
        ridge = mercer.KernelRidge(budget=budget).fit(X, y)
        pca = mercer.KernelPCA(3, budget=budget).fit(X)
    error = np.abs(ridge.predict(X) - exact_ridge(X, y, 1.0, np.ones(80), False)[0]).max()
    assert ridge.report_.kernel_evaluations <= budget
    assert (ridge.report_.stop_reason == "converged") == (error < 1e-5)
    is_right = np.allclose(pca.eigenvalues_, 79 * PCA(3).fit(X).explained_variance_)
    assert pca.report_.kernel_evaluations <= budget
    assert (pca.report_.stop_reason == "converged") == is_right


@each_column
@pytest.mark.parametrize("shape", [(80, 4), (600, 4), (12, 30)], ids=str)
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_kernel_pca_is_pca(column, shape, layout, tmp_path):
    X, _ = table(column, *shape)
    theirs = PCA(3, svd_solver="full").fit(X - X[0])
    ours = mercer.KernelPCA(3)
    components = ours.fit_transform(layout(X))
    assert ours.report_.stop_reason == "converged"
    # LAPACK's singular values are within ε of the largest, which is 10⁸ times the others.
    assert_allclose(ours.eigenvalues_, theirs.singular_values_**2, rtol=1e-6)
    wanted = theirs.transform(X - X[0])
    wanted *= np.sign(np.sum(wanted * components, axis=0))
    ours.save(tmp_path / "model")
    for found in (components, ours.transform(X), mercer.load(tmp_path / "model").transform(X)):
        assert_allclose(found, wanted, atol=1e-5)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_columns_that_add_nothing_add_no_component(dtype):
    X, _ = table("years")
    X = np.column_stack([X, X[:, 0], X[:, 1] - X[:, 2], np.full(80, 0.1)]).astype(dtype)
    wanted = PCA(4, svd_solver="full").fit(X.astype(float)).singular_values_ ** 2
    assert_allclose(mercer.KernelPCA().fit(X).eigenvalues_, wanted, rtol=1e-5)
    assert_array_equal(mercer.KernelPCA(6).fit(X).eigenvalues_[4:], 0)


@pytest.mark.parametrize("method", ["nystrom", "subsample"])
def test_an_approximation_that_loses_components_says_so(method):
    X, _ = table("years", rows=600)
    with pytest.warns(ConvergenceWarning, match="smaller components may be lost"):
        mercer.KernelPCA(3, method=method, budget=1500).fit(X)
    mercer.KernelPCA(3, method=method, budget=1500).fit(X / X.std(axis=0))


def test_another_kernel_that_loses_its_components_is_not_called_converged():
    X, _ = table("minutes")
    X[:, 0] = NOW
    with pytest.warns(ConvergenceWarning, match="nearly all equal"):
        pca = mercer.KernelPCA(3, kernel="poly").fit(X)
    assert pca.report_.stop_reason == "precision"


@pytest.mark.parametrize(("offset", "scale"), [(0, 1e5), (0, 1e7), (1.7e9, 1e7)])
def test_tuned_linear_ridge_fits_the_columns_beside_a_large_one(offset, scale):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4))
    y = X[:, :3] @ [1, 2, 3] + 0.3 * rng.normal(size=300)
    plain = mercer.KernelRegressorCV(kernel="linear").fit(X, y)
    X[:, 3] = offset + scale * X[:, 3]
    model = mercer.KernelRegressorCV(kernel="linear").fit(X, y)
    assert model.score(X, y) > 0.99  # The noise leaves 1 - 0.09/14.09.
    assert model.best_score_ == pytest.approx(plain.best_score_, rel=0.1)
