"""Rows too many for the memory limit to keep anything for each, beside the same fit in memory."""

import warnings

import numpy as np
import pytest
from sklearn.metrics import log_loss

import mercer

ROWS = 140_000
LIMIT = "16M"
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(scope="module")
def data():
    """Sorted by class, which no piece may inherit."""
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (ROWS + 5000, 4)).astype(np.float32)
    y = np.digitize(np.sin(3 * X[:, 0]) + X[:, 1] * X[:, 2], [-0.4, 0.4])
    order = np.argsort(y[:ROWS], kind="stable")
    return X[order], y[order], X[ROWS:], y[ROWS:]


def test_nystrom_on_the_same_landmarks_has_the_same_objective(data):
    X, y, _, _ = data
    settings = {"loss": "squared_hinge", "lam": 1e-5, "landmarks": np.arange(0, ROWS, 10_000)}
    streamed = mercer.KernelClassifier(memory_limit=LIMIT, **settings).fit(X, y)
    held = mercer.KernelClassifier(**settings).fit(X, y)
    assert streamed.report_.rows_used == ROWS
    assert streamed.report_.objective == pytest.approx(held.report_.objective, rel=1e-6)
    assert streamed.report_.lower_bound <= held.report_.objective
    certificate = streamed.certify(X, y, budget=20 * ROWS)
    assert certificate.objective == pytest.approx(held.report_.objective, rel=1e-6)
    assert certificate.kernel_evaluations <= 20 * ROWS


@pytest.mark.parametrize("method", ["auto", "subsample", "cells", "average"])
def test_a_budget_buys_about_as_much_as_in_memory(data, method, tmp_path):
    X, y, X_new, y_new = data
    budget = (3 if method == "subsample" else 40) * ROWS  # A triangle that fits in the limit.
    settings = {"method": method, "budget": budget, "C": 0.01 if method == "average" else 10}
    streamed = mercer.SVC(memory_limit=LIMIT, **settings).fit(X, y)
    assert streamed.report_.kernel_evaluations <= budget
    rows = slice(500 if method == "average" else None)
    score = streamed.score(X_new[rows], y_new[rows])
    held = mercer.SVC(**settings).fit(X, y)
    assert score > held.score(X_new[rows], y_new[rows]) - 0.015
    np.testing.assert_array_equal(streamed.support_vectors_, X[streamed.support_])
    streamed.save(tmp_path / "m")
    assert mercer.load(tmp_path / "m").score(X_new[rows], y_new[rows]) == score


def test_features_use_every_row_and_fewer_where_the_memory_is_short(data):
    X, y, _, _ = data
    settings = {"method": "features", "rank": 16, "kernel": "rbf"}
    streamed = mercer.KernelRidge(memory_limit=LIMIT, **settings).fit(X, y)
    held = mercer.KernelRidge(**settings).fit(X, y)
    np.testing.assert_allclose(streamed.predict(X[::999]), held.predict(X[::999]), atol=1e-5)
    used = [
        mercer.KernelRidge(memory_limit=limit, **settings).fit(X, y).report_.rows_used
        for limit in ("4M", "12M", "15M")
    ]
    assert 1000 < used[0] < used[1] < used[2] < ROWS


@pytest.mark.parametrize("limit", ["8M", "24M"])
@pytest.mark.parametrize("method", ["auto", "nystrom"])
def test_one_more_row_does_not_change_the_error(method, limit):
    X = np.random.default_rng(0).uniform(-1, 1, (141_072, 4))
    y = np.sin(4 * X[:, 0]) * np.cos(3 * X[:, 1]) + 0.5 * X[:, 2] * X[:, 3] > 0
    model = mercer.SVC(C=10, gamma=2, budget=3e6, memory_limit=limit, method=method)
    errors = [1 - model.fit(X[:n], y[:n]).score(X[-10_000:], y[-10_000:]) for n in (131_071, 2**17)]
    # Two samples' models differ by about a tenth of their error.
    assert errors[1] == pytest.approx(errors[0], rel=0.2)
    assert max(errors) < (0.06 if limit == "24M" else 0.15)


@pytest.mark.parametrize("limits", [{"budget": 40 * ROWS}, {"rank": 30}], ids=str)
def test_probabilities_are_as_good_as_in_memory(data, limits):
    X, y, X_new, y_new = data
    losses = [
        log_loss(y_new, model.fit(X, y).predict_proba(X_new))
        for model in (
            mercer.SVC(probability=True, memory_limit=LIMIT, **limits),
            mercer.SVC(probability=True, **limits),
        )
    ]
    assert losses[0] < losses[1] + 0.03


@pytest.mark.parametrize("settings", [{"method": "subsample"}, {"budget": 1e6}], ids=str)
def test_a_sample_of_the_rows_holds_a_rare_class_of_a_large_weight(data, settings):
    X = data[0]
    y = (np.linalg.norm(X, axis=1) < 0.25) | (np.linalg.norm(X - 0.6, axis=1) < 0.2)
    model = mercer.SVC(class_weight="balanced", memory_limit="4M", **settings).fit(X, y)
    assert model.report_.notes[0].startswith("Drew")
    assert model.predict(X[y]).mean() > 0.95
    assert model.predict(X[~y][::20]).mean() < 0.05


def test_a_sample_may_be_too_unbalanced_for_a_feasible_nu(data):
    X = data[0][:60_000]
    y = np.arange(len(X)) % 10 == 0
    for seed in range(4):
        model = mercer.NuSVC(nu=0.199, budget=1e5, memory_limit="2500K", random_state=seed)
        with warnings.catch_warnings(action="ignore"):  # The classes overlap.
            assert model.fit(X, y).report_.notes[0].startswith("Drew")


def test_rows_of_no_weight_cost_nothing(data):
    X, y, _, _ = data
    weights = np.arange(ROWS) % 2
    settings = {"kernel": "rbf", "landmarks": np.arange(1, ROWS, 10_000), "budget": 70 * ROWS}
    streamed = mercer.KernelRidge(memory_limit=LIMIT, **settings).fit(X, y, weights)
    held = mercer.KernelRidge(**settings).fit(X, y, weights)
    assert streamed.report_.objective == pytest.approx(held.report_.objective, rel=1e-6)
    certificate = streamed.certify(X, y, budget=8 * ROWS, sample_weight=weights)
    assert certificate.objective == pytest.approx(held.report_.objective, rel=1e-6)


def test_a_warm_start_keeps_its_landmarks(data):
    X, y, _, _ = data
    model = mercer.KernelRidge(kernel="rbf", rank=8, memory_limit=LIMIT, warm_start=True)
    first = set(model.fit(X, y).support_)
    model.set_params(rank=16, random_state=1).fit(X, y)
    assert model.report_.rows_used == ROWS
    assert first < set(model.support_)


def test_a_sub_sample_is_certified_within_its_budget(data):
    X, y, _, _ = data
    settings = {"method": "subsample", "budget": 200 * ROWS, "certified": True}
    model = mercer.SVC(memory_limit=LIMIT, **settings).fit(X, y)
    assert model.report_.kernel_evaluations <= 200 * ROWS
    again = model.set_params(memory_limit=None).certify(X, y)
    assert model.report_.objective == pytest.approx(again.objective, rel=1e-9)
    assert model.report_.lower_bound == pytest.approx(again.lower_bound, rel=1e-6)


def test_tuning_searches_a_sample_where_the_rows_cannot_be_indexed(data):
    X, y, X_new, y_new = data
    model = mercer.KernelClassifierCV(memory_limit="5M", gammas=[1e-3, 1], Cs=[10]).fit(X, y)
    assert model.gamma_ == 1
    assert model.score(X_new, y_new) > 0.95


def test_rows_whose_state_passes_the_default_memory_still_get_a_model():
    X = np.random.default_rng(0).random((ROWS, 1))
    targets = X * np.linspace(-1, 1, 200)
    model = mercer.KernelRidge(kernel="rbf", method="nystrom", rank=8).fit(X, targets)
    assert model.report_.rows_used == ROWS
    np.testing.assert_allclose(model.predict(X[:100]), targets[:100], atol=0.02)


def test_a_scratch_folder_that_is_missing_is_named(data, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    with pytest.raises(mercer.FileError, match=r"absent.*set TMPDIR"):
        mercer.SVC(rank=8, memory_limit=LIMIT).fit(*data[:2])


def test_a_checkpoint_holds_a_finished_fit(data, tmp_path):
    X, y = data[0][::40], data[1][::40]
    model = mercer.SVC(rank=20, method="nystrom")
    first = model.fit(X, y, checkpoint=tmp_path / "progress").report_
    steps = model.n_iter_
    again = model.fit(X, y, checkpoint=tmp_path / "progress").report_
    assert min(steps) > 5 > max(model.n_iter_)
    assert again.objective == pytest.approx(first.objective, rel=1e-4)
