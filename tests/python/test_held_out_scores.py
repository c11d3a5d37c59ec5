"""The scores that a search and a frontier report beside the one that they choose by."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn import svm
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict

import mercer
import reference
from mercer import KernelClassifier, KernelClassifierCV, KernelRegressorCV


def mean_auc(model, X, y, weights):
    """Over the pairs of classes, of a model whose decision values are "ovo"."""
    values = model.decision_function(X)
    values = -values[:, None] if values.ndim == 1 else values
    areas = []
    for column, pair in zip(values.T, combinations(model.classes_, 2), strict=True):
        own = np.isin(y, pair)
        areas.append(roc_auc_score(y[own] == pair[0], column[own], sample_weight=weights[own]))
    return np.mean(areas)


@pytest.mark.parametrize("count", [2, 3])
def test_a_searchs_auc_is_the_mean_of_its_best_trials_folds(count):
    X, y = reference.classes(150, count)
    weights = np.random.default_rng(0).integers(1, 4, 150)
    options = {"class_weight": {0: 3}, "tol": 1e-9}
    model = KernelClassifierCV(gammas=[0.1, 30], Cs=[1], cv=KFold(3), **options).fit(X, y, weights)
    peer = svm.SVC(gamma=0.1, decision_function_shape="ovo", **options)
    areas = [
        mean_auc(peer.fit(X[seen], y[seen], weights[seen]), X[rest], y[rest], weights[rest])
        for seen, rest in KFold(3).split(X)
    ]
    assert model.tuning_.auc == pytest.approx(np.mean(areas))
    assert model.tuning_.constant_log_loss == pytest.approx(entropy(np.bincount(y, weights)))


@pytest.mark.parametrize("count", [2, 3])
def test_a_searchs_log_loss_is_that_of_plain_refits(count):
    X, y = reference.classes(90, count)
    options = {"loss": "logistic", "tol": 1e-9}
    model = KernelClassifierCV(gammas=[0.2, 30], Cs=[5], cv=KFold(3), **options).fit(X, y)
    plain = KernelClassifier(gamma=0.2, lam=1 / (5 * 60), **options)
    shares = cross_val_predict(plain, X, y, cv=KFold(3), method="predict_proba")
    assert model.tuning_.log_loss == pytest.approx(log_loss(y, shares), abs=1e-6)


def test_rows_that_a_model_cannot_tell_apart_count_as_halves():
    X, y = np.repeat([[0.0], [1.0]], 20, axis=0), np.repeat([0, 1, 0, 1], [16, 4, 4, 16])
    folds = [(np.arange(0, 40, 2), np.arange(1, 40, 2))]
    model = KernelClassifierCV(gammas=[1], Cs=[1], cv=folds).fit(X, y)
    assert model.tuning_.auc == pytest.approx(0.8 * 0.8 + 2 * 0.8 * 0.2 / 2)


def test_a_score_that_does_not_apply_is_none():
    grid = {"gammas": [0.2], "Cs": [1]}
    for model, data in [
        (KernelRegressorCV(**grid), reference.targets()),
        (KernelClassifierCV(**grid), reference.classes(count=11)),
    ]:
        tuning = model.fit(*data).tuning_
        assert (tuning.auc, tuning.log_loss, tuning.constant_log_loss) == (None, None, None)
    tuning = KernelClassifierCV(loss="squared", **grid).fit(*reference.classes()).tuning_
    assert tuning.leaves_one_out
    assert tuning.auc is None
    assert tuning.log_loss < tuning.constant_log_loss


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_a_frontiers_auc_and_log_loss_are_those_of_its_best_point(count, seed):
    X, y = reference.classes(120, count, seed=seed)
    model = KernelClassifier(loss="logistic", gamma=0.2, decision_function_shape="ovo")
    methods = ["subsample", "nystrom"]
    found = mercer.frontier(model, X, y, ranks=[10, 20, 40], methods=methods, held_out=range(30))
    model.set_params(**found.best.params).fit(X, y, np.arange(120) >= 30)
    assert found.auc == pytest.approx(mean_auc(model, X[:30], y[:30], np.ones(30)))
    assert found.log_loss == pytest.approx(log_loss(y[:30], model.predict_proba(X[:30])))
    assert found.constant_log_loss == pytest.approx(entropy(np.bincount(y[:30])))


@pytest.mark.parametrize(
    ("loss", "least"),
    [
        ("squared", np.var),
        ("epsilon_insensitive", np.var),
        ("absolute", lambda y: np.abs(y - np.median(y)).mean()),
    ],
)
def test_the_constant_is_the_best_by_the_score_whatever_the_loss(loss, least):
    X, y = reference.targets(100)
    model = KernelRegressorCV(gammas=[0.2], Cs=[1], loss=loss).fit(X, np.exp(y))
    assert model.tuning_.constant_score == pytest.approx(-least(np.exp(y)))


def test_a_frontiers_constant_is_the_best_by_its_error_too():
    X, y = reference.targets(100)
    y = np.exp(2 * y)
    found = mercer.frontier(
        mercer.SVR(), X, y, ranks=[5], methods="nystrom", held_out=np.arange(30)
    )
    assert found.constant_error == pytest.approx(np.sqrt(np.mean((y[:30] - y[30:].mean()) ** 2)))
