"""Deviations and covariances of every kind of ridge model, and the searches along its path."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold, cross_val_score

import mercer
import reference

RBF_1 = {"kernel": "rbf", "gamma": 0.5}


def process(X, y, noise):
    return GaussianProcessRegressor(RBF(1.0), alpha=noise, optimizer=None).fit(X, y)


def test_a_tuned_model_has_scikit_learns_covariance(tmp_path):
    X, y = reference.targets(80)
    weights = 1.0 + np.arange(80) % 3
    model = mercer.KernelRegressorCV(gammas=[0.5], fit_intercept=False).fit(X, y, weights)
    mean, covariance = process(X, y, model.alpha_ / weights).predict(X[:9] + 0.3, return_cov=True)
    model.save(tmp_path / "model")
    for each in (model, model.best_estimator_, mercer.load(tmp_path / "model")):
        found = each.predict(X[:9] + 0.3, return_cov=True, amplitude=1)
        assert_allclose(found[0], mean, atol=1e-5)
        assert_allclose(found[1], covariance, atol=1e-9)


@pytest.mark.parametrize("intercept", [False, True])
def test_landmarks_give_the_deterministic_training_conditional(intercept):
    X, y = reference.targets(300, features=2)
    weights, new = 1.0 + np.arange(300) % 3, 2 * X[:7]
    model = mercer.KernelRidge(
        0.1, **RBF_1, landmarks=X[:12], method="nystrom", fit_intercept=intercept
    ).fit(X, y, weights)

    def through_landmarks(A, B):
        inner = np.linalg.solve(rbf_kernel(X[:12], gamma=0.5), rbf_kernel(X[:12], B, gamma=0.5))
        return rbf_kernel(A, X[:12], gamma=0.5) @ inner + 1e5 * intercept

    A, cross = through_landmarks(X, X) + np.diag(0.1 / weights), through_landmarks(X, new)
    unit = rbf_kernel(new, gamma=0.5) + 1e5 * intercept - cross.T @ np.linalg.solve(A, cross)
    expected = unit * (y @ np.linalg.solve(A, y)) / (300 - intercept)
    assert_allclose(model.predict(new, return_cov=True)[1], expected, atol=1e-4 * expected.max())
    deviations = model.predict(new, return_std=True)[1]
    assert_allclose(deviations**2, np.diag(expected), rtol=1e-3)
    with pytest.raises(ValueError, match="needs its training rows"):
        pickle.loads(pickle.dumps(model)).predict(new, return_std=True)


def test_cells_are_never_surer_than_the_whole_and_nearly_as_sure():
    X, y = reference.targets(1500, features=2)
    model = mercer.KernelRidge(0.1, **RBF_1, method="cells", budget=0.2).fit(X, y)
    assert model.report_.method == "cells"
    new = 1.2 * X[:200]
    whole = process(X, y, 0.1).predict(new, return_std=True)[1]
    found = model.predict(new, return_std=True, amplitude=1)[1]
    assert np.all(found >= whole - 1e-9)
    assert np.median(found / whole) < 1.6
    covariance = model.predict(new, return_cov=True, amplitude=1)[1]
    assert_allclose(np.diag(covariance), found**2, atol=1e-12)
    assert np.linalg.eigvalsh(covariance)[0] > -1e-10


def test_another_loss_has_no_deviation():
    X, y = reference.targets(30)
    with pytest.raises(ValueError, match="squared loss"):
        mercer.KernelRegressor(loss="absolute").fit(X, y).predict(X, return_std=True)


def voxels(rows=60, targets=40):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 25))
    return X, 3 + X @ rng.normal(size=(25, targets)) * np.logspace(-2, 0, targets) + rng.normal(
        size=(rows, targets)
    )


ALPHAS = np.logspace(-1, 3, 9)


@pytest.mark.parametrize("intercept", [False, True])
def test_each_target_takes_the_alpha_that_scikit_learn_gives_it(intercept, tmp_path):
    X, Y = voxels()
    weights = 1.0 + np.arange(60) % 3
    model = mercer.KernelRegressorCV(
        kernel="linear", alphas=ALPHAS, alpha_per_target=True, fit_intercept=intercept
    ).fit(X, Y, weights)
    peer = RidgeCV(ALPHAS, alpha_per_target=True, fit_intercept=intercept).fit(X, Y, weights)
    assert len(set(peer.alpha_)) > 2
    assert_allclose(model.alpha_, peer.alpha_)
    assert_allclose(model.C_, 0.5 / peer.alpha_)
    model.save(tmp_path / "model")
    assert_allclose(mercer.load(tmp_path / "model").predict(X), peer.predict(X), atol=1e-5)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("alpha", [1e-6, 1])
def test_many_targets_together_have_the_direct_answer_and_a_true_gap(alpha, intercept):
    X, Y = voxels(90, 70)
    model = mercer.KernelRidge(alpha, kernel="rbf", gamma=0.02, fit_intercept=intercept).fit(X, Y)
    alone = mercer.KernelRidge(**model.get_params()).fit(X, Y[:, :3])
    assert_allclose(model.predict(X + 0.1)[:, :3], alone.predict(X + 0.1), atol=1e-8)
    assert model.report_.kernel_evaluations < 90**2
    assert (
        model.report_.lower_bound
        <= model.certify(X, Y).objective
        <= model.report_.objective * (1 + 1e-9)
    )


def test_folds_and_the_absolute_error_choose_it_too():
    X, Y = voxels(targets=6)
    settings = {"cv": KFold(4), "scoring": "neg_mean_absolute_error"}
    model = mercer.KernelRegressorCV(
        kernel="linear", alphas=ALPHAS, alpha_per_target=True, **settings
    ).fit(X, Y)
    scores = np.array(
        [[cross_val_score(Ridge(a), X, y, **settings).mean() for y in Y.T] for a in ALPHAS]
    )
    assert_allclose(model.alpha_, ALPHAS[scores.argmax(axis=0)])
    assert model.best_score_ == pytest.approx(scores.max(axis=0).mean())


def test_the_marginal_likelihood_is_that_of_a_normal_density():
    X, y = reference.targets(50)
    model = mercer.KernelRegressorCV(scoring="marginal_likelihood", fit_intercept=False).fit(X, y)
    A = rbf_kernel(X, gamma=model.gamma_) + model.alpha_ * np.eye(50)
    density = stats.multivariate_normal(cov=A * (y @ np.linalg.solve(A, y)) / 50).logpdf(y)
    assert model.best_score_ == pytest.approx(density / 50)
    assert model.best_score_ == np.nanmax(model.cv_results_["mean_test_score"])


@pytest.mark.parametrize("budget", [0, 3000, 30_000])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_path_keeps_to_a_budget(budget):
    X, Y = voxels(150, 3)
    model = mercer.KernelRegressorCV(alpha_per_target=True, budget=budget).fit(X, Y)
    assert model.report_.kernel_evaluations <= budget
    assert np.isfinite(model.predict(X)).all()
