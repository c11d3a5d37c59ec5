"""Duals so flat that SMO zigzags, and Newton steps on the free variables take over."""

import numpy as np
import pytest
from sklearn import svm
from sklearn.base import is_classifier

import mercer
import reference

ROWS = 1600


def violation(beta, residuals, lower, upper, epsilon=0.0, has_intercept=True):
    """LIBSVM's stopping rule, for one signed variable in each row."""
    up = (residuals - np.where(beta >= 0, epsilon, -epsilon))[beta < upper]
    down = (residuals - np.where(beta > 0, epsilon, -epsilon))[beta > lower]
    level = [] if has_intercept else [0.0]
    return max([*up, *level]) - min([*down, *level])


def all_coefficients(model):
    beta = np.zeros(ROWS)
    beta[model.support_] = model.dual_coef_.ravel()
    return beta


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("estimator", [mercer.SVC, mercer.SVR])
@pytest.mark.parametrize(
    ("kernel", "gamma", "C"), [("rbf", 0.05, 1e3), ("rbf", 0.002, 1e5), ("linear", 1.0, 1e3)]
)
def test_a_large_c_ends_at_a_feasible_optimum(estimator, kernel, gamma, C, seed):
    model = estimator(kernel=kernel, gamma=gamma, C=C)
    X, y = reference.data_for(model, ROWS, seed)
    y = y % 2 if is_classifier(model) else y
    weights = np.random.default_rng(seed).choice([0.5, 1, 2], ROWS)
    beta = all_coefficients(model.fit(X, y, sample_weight=weights))
    lower, upper = -C * weights, C * weights
    if is_classifier(model):
        lower, upper, y = lower * (1 - y), upper * y, 2 * y - 1

    assert model.report_.stop_reason == "converged"
    assert np.all((lower <= beta) & (beta <= upper))
    assert abs(beta.sum()) <= 1e-12 * np.abs(beta).sum()
    residuals = y - reference.gram(X, X, kernel, gamma) @ beta
    assert violation(beta, residuals, lower, upper, getattr(model, "epsilon", 0)) <= model.tol
    assert model.report_.gap < 1e-3 * model.report_.objective


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_other_forms_of_the_dual_end_at_their_optimum(loss, fit_intercept):
    C = 1e3
    X, y = reference.classes(ROWS, features=12)
    model = mercer.KernelClassifier(
        loss=loss, gamma=0.01, lam=1 / (C * ROWS), fit_intercept=fit_intercept
    ).fit(X, y)
    beta = all_coefficients(model)
    residuals = 2 * y - 1 - reference.gram(X, X, "rbf", 0.01) @ beta
    bound = C * (1 - 1e-12) if loss == "hinge" else np.inf
    if loss == "squared_hinge":
        residuals -= beta / (2 * C)
    lower, upper = np.where(y, 0, -bound), np.where(y, bound, 0)
    assert model.report_.stop_reason == "converged"
    assert violation(beta, residuals, lower, upper, has_intercept=fit_intercept) <= 1e-3


def test_the_work_hardly_grows_with_c_where_libsvm_s_does():
    X, y = reference.classes(ROWS)
    steps = mercer.SVC(kernel="linear", C=1e4).fit(X, y).n_iter_[0]
    assert steps < svm.SVC(kernel="linear", C=100).fit(X, y).n_iter_[0]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_newton_steps_keep_to_max_iter_and_leave_a_true_bound():
    X, y = reference.classes(ROWS)
    whole = mercer.SVC(kernel="linear", C=1e4).fit(X, y)
    for share in (0.3, 0.6, 0.9):
        most = int(share * whole.n_iter_[0])
        short = mercer.SVC(kernel="linear", C=1e4, max_iter=most).fit(X, y)
        assert short.n_iter_[0] == most
        assert short.report_.stop_reason == "iteration_limit"
        assert short.report_.lower_bound <= whole.report_.objective
