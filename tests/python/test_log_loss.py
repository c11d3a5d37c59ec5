"""The probabilities of the logistic loss and of a search, and the log-loss as a score."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold, cross_val_score

import mercer
import reference
from mercer import KernelClassifier, KernelClassifierCV, KernelRegressorCV


def test_the_linear_logistic_model_has_logistic_regressions_probabilities():
    X, y = reference.classes()
    ours = KernelClassifier(loss="logistic", kernel="linear", tol=1e-9).fit(X, y)
    theirs = LogisticRegression(tol=1e-12).fit(X, y)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("method", reference.METHODS)
def test_every_method_gives_the_logistic_function_of_its_decision_values(method, tmp_path):
    X, y = reference.classes(400)
    budget = None if method == "exact" else 0.2
    model = KernelClassifier(loss="logistic", method=method, budget=budget).fit(X, y)
    model.save(tmp_path / "model")
    for each in (model, mercer.load(tmp_path / "model")):
        assert_allclose(each.predict_proba(X)[:, 1], expit(model.decision_function(X)))


def test_an_estimator_has_predict_proba_just_where_it_works():
    X, y = reference.classes(60)
    for model, has in [
        (KernelClassifier(), False),
        (KernelClassifier(loss="logistic"), True),
        (KernelClassifierCV(gammas=[0.2], Cs=[1]), True),
    ]:
        assert hasattr(model, "predict_proba") == has
        assert hasattr(model.fit(X, y), "predict_proba") == has


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("loss", ["hinge", "squared"])
def test_a_search_calibrates_any_loss_as_well_as_svc_does(loss, count, tmp_path):
    X, y = reference.classes(2400, count)
    model = KernelClassifierCV(gammas=[0.1], Cs=[1], loss=loss).fit(X[:400], y[:400])
    svc = mercer.SVC(gamma=0.1, probability=True).fit(X[:400], y[:400])
    found = model.predict_proba(X[400:])
    assert log_loss(y[400:], found) < log_loss(y[400:], svc.predict_proba(X[400:])) + 0.02
    model.save(tmp_path / "model")
    for other in (model.best_estimator_, mercer.load(tmp_path / "model")):
        assert_array_equal(other.predict_proba(X[400:]), found)


def test_a_searchs_probabilities_side_with_its_labels_unless_the_rows_say_otherwise():
    X, y = reference.classes(1000)
    model = KernelClassifierCV(gammas=[0.1], Cs=[1]).fit(X, y)
    assert_array_equal(model.predict_proba(X).argmax(axis=1), model.predict(X))
    tilted = model.set_params(class_weight={1: 20}).fit(X, y)
    assert tilted.predict(X).mean() > 0.6
    assert tilted.predict_proba(X)[:, 1].mean() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("scoring", ["neg_log_loss", "neg_brier_score", "roc_auc_ovr"])
def test_a_score_of_probabilities_is_that_of_plain_refits(scoring, count):
    X, y = reference.classes(90, count)
    options = {"loss": "logistic", "class_weight": {0: 3}, "tol": 1e-9}
    model = KernelClassifierCV(gammas=[0.2], Cs=[5], cv=KFold(3), scoring=scoring, **options)
    plain = KernelClassifier(gamma=0.2, lam=1 / (5 * 60), **options)
    expected = cross_val_score(plain, X, y, cv=KFold(3), scoring=scoring)
    assert_allclose(model.fit(X, y).tuning_.best.scores, expected, atol=1e-6)


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_the_best_log_loss_foretells_that_on_new_rows(loss):
    X, y = reference.classes(3400, count=3)
    model = KernelClassifierCV(loss=loss, scoring="neg_log_loss").fit(X[:400], y[:400])
    unseen = log_loss(y[400:], model.predict_proba(X[400:]))
    assert unseen < 0.8 * -model.tuning_.constant_score
    # A row's loss has a deviation under 1, so this is two standard errors of 400 rows.
    assert -model.best_score_ == pytest.approx(unseen, abs=0.1)


@pytest.mark.parametrize("method", ["features", "cells"])
def test_a_budgets_last_fit_is_calibrated_for_itself_and_not_as_the_folds_were(method):
    X = np.random.default_rng(0).uniform(-1, 1, (8000, 4))
    y = np.sin(4 * X[:, 0]) * np.cos(3 * X[:, 1]) + 0.5 * X[:, 2] * X[:, 3] > 0
    model = KernelClassifierCV(scoring="neg_log_loss", budget=0.05, method=method)
    model.fit(X[:4000], y[:4000])
    assert model.report_.kernel_evaluations <= 0.05 * 4000**2
    values = model.decision_function(X[4000:])[:, None]
    best = LogisticRegression(C=1e6).fit(values, y[4000:]).predict_proba(values)
    # Two parameters from 800 rows cost about 1/800 in the mean, and this is sixteen times that.
    assert log_loss(y[4000:], model.predict_proba(X[4000:])) < log_loss(y[4000:], best) + 0.02


def test_no_row_is_scored_by_sigmoids_that_saw_its_label():
    """So on noise, where those sigmoids would beat the classes' shares, these do not."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 5)), np.arange(300) % 6
    model = KernelClassifierCV(gammas=[0.2], Cs=[1], scoring="neg_log_loss").fit(X, y)
    assert model.best_score_ < model.tuning_.constant_score == pytest.approx(-np.log(6))


def test_the_log_loss_serves_a_class_that_some_folds_lack():
    X, y = reference.classes(60)
    y[:2] = 2
    model = KernelClassifierCV(gammas=[0.2], Cs=[1], scoring="neg_log_loss").fit(X, y)
    assert model.best_score_ > model.tuning_.constant_score


def test_a_scorer_that_keeps_a_folds_model_cannot_ask_it_later():
    kept = []

    def scorer(model, X, y):
        kept.append(lambda: model.predict_proba(X))
        return -log_loss(y, model.predict_proba(X))

    model = KernelClassifierCV(gammas=[0.2], Cs=[1], scoring=scorer).fit(*reference.classes(60))
    assert model.tuning_.constant_score is None
    with pytest.raises(ValueError, match="only while it is being scored"):
        kept[0]()


def test_a_regression_has_no_log_loss():
    with pytest.raises(ValueError, match="the log-loss is for classes"):
        KernelRegressorCV(scoring="neg_log_loss").fit(*reference.targets())
