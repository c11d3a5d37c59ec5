"""A gap under a budget says something, and a larger budget never says less."""

import numpy as np
import pytest
from sklearn import svm
from sklearn.base import clone

import mercer
import reference

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ESTIMATORS = {
    "two classes": lambda rows: (mercer.SVC(C=3), *reference.classes(rows)),
    "four classes": lambda rows: (mercer.SVC(), *reference.classes(rows, count=4)),
    "logistic": lambda rows: (mercer.KernelClassifier(loss="logistic"), *reference.classes(rows)),
    "tube": lambda rows: (mercer.SVR(), *reference.targets(rows)),
    "ridge": lambda rows: (mercer.KernelRidge(kernel="rbf"), *reference.targets(rows)),
    "nu classes": lambda rows: (mercer.NuSVC(nu=0.6), *reference.classes(rows, count=3)),
    "nu tube": lambda rows: (mercer.NuSVR(), *reference.targets(rows)),
    "one class": lambda rows: (mercer.OneClassSVM(nu=0.2), *reference.targets(rows)),
}


def optimum_of(model, X, y, weights=None):
    return clone(model).set_params(tol=1e-8).fit(X, y, sample_weight=weights).report_.objective


def test_a_twentieth_of_the_matrix_gives_a_gap_that_means_something():
    X, y = reference.classes(8000, features=3)
    peer = svm.SVC(C=3).fit(X, y)
    K = reference.gram(peer.support_vectors_, peer.support_vectors_, "rbf", peer._gamma)
    loss = np.maximum(0, 1 - np.where(y == peer.classes_[1], 1, -1) * peer.decision_function(X))
    optimum = loss.mean() + (peer.dual_coef_ @ K @ peer.dual_coef_.T).item() / (2 * 3 * len(y))
    for budget, most in ((0.05, 0.3), (0.2, 0.02)):
        report = mercer.SVC(C=3, budget=budget, certified=True).fit(X, y).report_
        assert report.lower_bound <= optimum
        assert report.gap < most * report.objective
        assert report.kernel_evaluations <= budget * len(y) ** 2


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_certified_fit_has_a_true_gap_that_narrows_with_the_budget(name):
    model, X, y = ESTIMATORS[name](900)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    optimum, gaps = optimum_of(model, X, y, weights), []
    for budget in (0.03, 0.12, 0.45):
        model.set_params(budget=budget, certified=True).fit(X, y, sample_weight=weights)
        report = model.report_
        assert report.lower_bound <= optimum + 1e-9 <= report.objective + 1e-6
        assert report.kernel_evaluations <= budget * len(y) ** 2
        gaps.append(report.gap)
    assert gaps[2] < gaps[1] < gaps[0]


@pytest.mark.parametrize("method", ["subsample", "average", "cells", "nystrom"])
@pytest.mark.parametrize("name", ["two classes", "tube", "ridge"])
def test_every_limited_fit_reports_the_lower_bound_that_it_has(name, method):
    model, X, y = ESTIMATORS[name](2000)
    weights = np.random.default_rng(0).lognormal(size=len(y))
    optimum = optimum_of(model, X, y, weights)
    for limits in ({"budget": 0.005}, {"rank": 700}, {"budget": 0.05, "memory_limit": "3M"}):
        fitted = clone(model).set_params(method=method, **limits).fit(X, y, sample_weight=weights)
        assert 0 < fitted.report_.lower_bound <= optimum


@pytest.mark.parametrize("method", ["subsample", "exact"])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_more_budget_never_widens_what_certify_finds(name, method):
    model, X, y = ESTIMATORS[name](300)
    optimum = optimum_of(model, X, y)
    model.set_params(**{"rank": 40} if method == "subsample" else {"tol": 0.3}, method=method)
    model.fit(X, y)
    highest = -np.inf
    for budget in np.geomspace(0.14, 0.6, 14):
        certificate = model.certify(X, y, budget)
        assert certificate.kernel_evaluations <= budget * len(y) ** 2
        lower = -np.inf if certificate.lower_bound is None else certificate.lower_bound
        # The groups are solved to a tolerance of 1e-5.
        assert highest - 1e-5 * abs(optimum) <= lower <= optimum + 1e-9
        highest = max(highest, lower)
    assert highest == pytest.approx(optimum, rel=1e-3)


@pytest.mark.parametrize("name", ["two classes", "four classes", "ridge"])
def test_certify_pays_for_no_entry_twice(name):
    model, X, y = ESTIMATORS[name](400)
    asked = np.zeros((len(y), len(y)), int)
    K = reference.gram(X, X, "rbf", 0.3)

    def entries(A, B):
        block = np.ix_(A[:, 0].astype(int), B[:, 0].astype(int))
        asked[block] += 1
        return K[block]

    numbers = np.arange(len(y), dtype=float)[:, None]
    model.set_params(rank=100, method="subsample", gamma=0.3)
    built_in = clone(model).fit(X, y).certify(X, y, "300%")
    model.set_params(kernel=mercer.BlockKernel(entries, 1)).fit(numbers, y)
    asked[:] = 0
    own = model.certify(numbers, y, "300%")
    assert asked.max() == 1
    # Only the small squares along the diagonal have both of their halves computed.
    assert max(own.kernel_evaluations, built_in.kernel_evaluations) <= len(y) * (len(y) + 32) / 2
    assert own.lower_bound == pytest.approx(built_in.lower_bound, rel=1e-5)
