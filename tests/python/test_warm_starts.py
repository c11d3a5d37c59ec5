"""A model can grow, by `warm_start`, and shrink, by `compress`."""

import copy
import functools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.gaussian_process.kernels import RBF

import general
import mercer
import reference
from reference import METHODS, CountingKernel, numbered

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

gaussian = functools.partial(reference.gram, kernel="rbf", gamma=0.2)


@pytest.mark.parametrize("method", ["exact", "subsample", "nystrom"])
@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_a_second_budget_improves_on_the_first(method, loss):
    X, y = reference.targets(500)
    budget = 0.3 if method == "exact" else 0.05
    model = mercer.KernelRegressor(loss=loss, gamma=0.2, lam=1e-3, method=method, budget=budget)
    first = model.set_params(warm_start=True).fit(X, y).certify(X, y).objective
    for _ in range(3):
        assert model.fit(X, y).report_.kernel_evaluations <= budget * 500**2
    assert model.certify(X, y).objective < first


@pytest.mark.parametrize("method", ["auto", *(name for name in METHODS if name != "features")])
@pytest.mark.parametrize("estimator", [mercer.SVC, mercer.KernelRegressor])
def test_lifting_the_budget_leads_on_to_the_exact_model(estimator, method):
    X, y = reference.data_for(estimator(), 300)
    exact = estimator(tol=1e-9).fit(X, y)
    model = estimator(method=method, budget=0.1, warm_start=True).fit(X, y)
    model.set_params(budget=None, tol=1e-9).fit(X, y)
    assert_allclose(reference.values(model, X), reference.values(exact, X), atol=1e-6)


@pytest.mark.parametrize("form", [np.asarray, list])
def test_a_warm_fit_does_not_ask_again_for_what_an_earlier_one_was_given(form):
    X, y = reference.classes(300)
    kernel = CountingKernel()
    model = mercer.SVC(kernel=kernel, method="subsample", warm_start=True)
    for budget in (0.05, 0.2, None):
        before = kernel.entries
        report = model.set_params(budget=budget).fit(form(numbered(X)), y).report_
        assert 0 < kernel.entries - before <= report.kernel_evaluations
    assert kernel.calls_for_each_pair(300).max() == 1


def test_the_kept_entries_go_into_no_pickle_or_copy_and_end_with_warm_start():
    X, y = reference.targets(300)
    model = mercer.KernelRegressor(kernel=CountingKernel(), warm_start=True).fit(numbered(X), y)
    model.kernel.forget()

    def cost_of_another_lam(twin):
        return twin.set_params(lam=0.1).fit(numbered(X), y).report_.kernel_evaluations

    assert len(pickle.dumps(model)) < 300**2
    assert cost_of_another_lam(pickle.loads(pickle.dumps(model))) > 300**2 / 2
    assert cost_of_another_lam(copy.copy(model)) > 300**2 / 2
    assert cost_of_another_lam(model) <= 300
    assert cost_of_another_lam(model.set_params(warm_start=False)) > 300**2 / 2
    assert cost_of_another_lam(model.set_params(warm_start=True)) > 300**2 / 2


def scaled_pair(a, b, gamma):
    return np.exp(-gamma * np.sum((a - b) ** 2))


def change_in_place(X):
    for row in X:
        row[0] = -row[-1]
    return X


@pytest.mark.parametrize(
    ("kernel", "change", "rows"),
    [
        ({"kernel": gaussian}, {"kernel": functools.partial(gaussian, gamma=1)}, list),
        ({"kernel": gaussian}, {}, lambda X: X[::-1]),
        ({"kernel": gaussian}, {}, change_in_place),
        ({"kernel": gaussian}, {}, lambda X: np.array(X) + [[1] * 5, [0] * 5] * 20),
        ({"kernel": gaussian}, {"kernel": "laplacian"}, list),
        ({"kernel": "laplacian", "budget": 10**6}, {"kernel": gaussian}, list),
        ({"kernel": "rbf", "budget": 10**6}, {"gamma": 2}, list),
        ({"kernel": RBF(1.0)}, {"kernel__length_scale": 3.0}, list),
    ],
    ids=["function", "order", "in place", "form", "to built-in", "to custom", "gamma", "nested"],
)
def test_nothing_stale_reaches_a_warm_fit(kernel, change, rows):
    X, y = reference.targets(40)
    X = X.tolist()
    model = clone(mercer.KernelRegressor(warm_start=True, tol=1e-10, **kernel)).fit(X, y)
    X = rows(X)
    model.set_params(**change).fit(X, y)
    assert_allclose(model.predict(X), clone(model).fit(X, y).predict(X), atol=1e-7)


def test_a_change_to_kernel_params_reaches_a_warm_fit():
    X, y = reference.targets(40)
    model = mercer.KernelRidge(kernel=scaled_pair, kernel_params={"gamma": 0.2}, warm_start=True)
    model.fit(X, y).kernel_params["gamma"] = 1
    expected = mercer.KernelRidge(kernel="rbf", gamma=1).fit(X, y).predict(X)
    assert_allclose(model.fit(X, y).predict(X), expected, atol=1e-5)


def test_a_start_from_other_data_is_set_aside_with_a_note():
    model = mercer.SVC(warm_start=True).fit(*reference.classes(100, count=2))
    X, y = reference.classes(80, count=3, features=4)
    cold = mercer.SVC().fit(X, y)
    assert_array_equal(model.fit(X, y).decision_function(X), cold.decision_function(X))
    assert len(model.report_.notes) > len(cold.report_.notes)


def distance(first, second):
    """‖f − g‖ over all the outputs, in NumPy."""
    vectors = np.vstack([first.support_vectors_, second.support_vectors_])
    beta = np.hstack([general.coefficients(first), -general.coefficients(second)])
    return np.sqrt(np.sum(beta @ gaussian(vectors, vectors) * beta))


@pytest.mark.parametrize("kernel", ["rbf", gaussian], ids=["built-in", "custom"])
@pytest.mark.parametrize("limits", [{}, {"method": "nystrom", "rank": 90}], ids=["all", "nystrom"])
@pytest.mark.parametrize("estimator", [mercer.SVC, mercer.SVR, mercer.KernelRegressor])
def test_compress_states_its_distance(estimator, limits, kernel):
    X, y = reference.data_for(estimator(), 200)
    model = estimator(kernel=kernel, gamma=0.2, **limits).fit(X, y)
    before, stated = reference.values(model, X), []
    for rank in (0, 5, 40):
        small = model.compress(rank)
        assert len(small.support_) <= rank
        assert_array_equal(small.support_vectors_, X[small.support_])
        # The allowance for rounding is some 1e-12 of ‖f‖², which these distances far exceed.
        assert distance(model, small) <= small.compression_distance_ * (1 + 1e-12)
        assert small.compression_distance_ == pytest.approx(distance(model, small), rel=1e-6)
        stated.append(small.compression_distance_)
    assert stated == sorted(stated, reverse=True)
    goal = (stated[0] + stated[1]) / 2  # Five support vectors are enough for it, and none are not.
    near = model.compress(distance=goal)
    assert near.compression_distance_ <= goal
    assert 0 < len(near.support_) <= 5
    assert_array_equal(reference.values(model, X), before)
    assert not hasattr(model, "compression_distance_")


def test_compress_serves_more_class_pairs_than_it_scores():
    random = np.random.default_rng(0)
    y = np.arange(300) % 15
    X = 2 * random.normal(size=(15, 3))[y] + random.normal(size=(300, 3))
    model = mercer.SVC(gamma=0.2).fit(X, y)
    whole, near = model.compress(0), model.compress(30)
    for small in (whole, near):
        assert small.compression_distance_ == pytest.approx(distance(model, small), rel=1e-6)
    assert near.compression_distance_ < whole.compression_distance_ / 2
    goal = near.compression_distance_ * 1.001
    assert len(model.compress(distance=goal).support_) == 30


def test_many_equal_targets_compress_as_one_does():
    X, y = reference.targets(200)
    one, many = (
        mercer.KernelRidge(kernel="rbf", gamma=0.2).fit(X, Y).compress(10)
        for Y in (y, np.tile(y[:, None], 128))
    )
    assert_array_equal(many.support_, one.support_)
    assert many.compression_distance_ == pytest.approx(128**0.5 * one.compression_distance_)


def test_compress_closes_in_on_a_model_of_a_nearly_singular_kernel():
    rng = np.random.default_rng(0)
    X = rng.uniform(-3, 3, (1000, 1))
    y = np.sin(X[:, 0]) + rng.normal(0, 0.3, 1000)
    model = mercer.KernelRegressor(loss="quantile", tau=0.9, radius=3).fit(X, y)
    # On these rows, the kernel's eigenvalues fall below 1e-12 of the first within 25.
    stated = [model.compress(rank).compression_distance_ for rank in (0, 5, 10, 25)]
    assert stated == sorted(stated, reverse=True)
    assert len(model.compress(distance=stated[0] / 100).support_) <= 25


def test_a_compressed_model_is_an_estimator_like_any_other(tmp_path):
    X, y = reference.targets(200)
    weights = np.arange(200) % 5
    model = mercer.KernelRidge(kernel="rbf", gamma=0.2).fit(X, y, weights)
    small = model.compress(rank=30)
    assert_allclose(small.predict(X), gaussian(X, small.X_fit_) @ small.dual_coef_, atol=1e-5)
    assert np.abs(small.predict(X) - model.predict(X)).max() <= small.compression_distance_
    certificate = small.certify(X, y, sample_weight=weights)
    assert 0 < certificate.objective - model.report_.objective <= certificate.gap
    small.save(tmp_path / "small")
    for twin in (mercer.load(tmp_path / "small"), pickle.loads(pickle.dumps(small))):
        assert twin.compression_distance_ == small.compression_distance_
        assert_array_equal(twin.predict(X), small.predict(X))
    assert not hasattr(small.fit(X, y), "compression_distance_")


def test_compress_keeps_only_its_own_objects():
    X, y = reference.targets()
    rows = list(map(tuple, X))
    model = mercer.SVR(kernel=gaussian).fit(rows, y)
    small = model.compress(rank=10)
    assert small.support_vectors_ == [rows[row] for row in small.support_]
    assert np.abs(small.predict(rows) - model.predict(rows)).max() <= small.compression_distance_


@pytest.mark.parametrize(
    ("parameters", "goal", "message"),
    [
        ({}, {}, "a rank, a distance or both"),
        ({}, {"rank": -1}, "rank must be"),
        ({}, {"distance": np.nan}, "distance must be"),
        ({"method": "features", "rank": 20}, {"rank": 5}, "not a single kernel expansion"),
        ({"method": "cells", "budget": 0.2}, {"rank": 5}, "not a single kernel expansion"),
        ({"kernel": "sigmoid"}, {"rank": 5}, "definite"),
    ],
)
def test_compress_names_what_it_cannot_do(parameters, goal, message):
    model = mercer.SVC(**parameters).fit(*reference.classes(400))
    with pytest.raises(ValueError, match=message):
        model.compress(**goal)
