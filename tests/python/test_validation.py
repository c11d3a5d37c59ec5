"""`report_.validation`: the held-out error of an approximate model, and its interval."""

import pickle

import numpy as np
import pytest
from scipy import stats

import mercer
import reference

ROWS = 8000


def split(X, y):
    return (X[:ROWS], y[:ROWS]), (X[ROWS:], y[ROWS:])


@pytest.mark.parametrize("method", ["auto", "subsample", "cells"])
@pytest.mark.parametrize("kind", ["classes", "skewed targets"])
def test_the_interval_holds_the_error_on_new_rows(kind, method):
    if kind == "classes":
        model, (X, y) = mercer.SVC(), reference.classes(2 * ROWS, count=3)
    else:
        model, (X, y) = mercer.SVR(), reference.targets(2 * ROWS)
        y = y + np.random.default_rng(0).exponential(size=len(y))
    train, (X_new, y_new) = split(X, y)
    held = []
    for seed in range(20):
        model.set_params(budget=0.01, method=method, random_state=seed).fit(*train)
        predicted, found = model.predict(X_new), model.report_.validation
        if kind == "classes":
            error = np.mean(predicted != y_new)
        else:
            error = np.sqrt(np.mean((predicted - y_new) ** 2))
        assert model.report_.kernel_evaluations <= 0.01 * ROWS**2
        assert found.low < found.error < found.high < found.low + 1.5 * error
        held.append(found.low <= error <= found.high)
    # If it holds 95% of the time, it misses five or more once in 400 tries.
    assert sum(held) > 15


def test_a_rate_has_wilsons_interval():
    X, y = reference.classes(4000)
    found = mercer.SVC(rank=200, method="subsample").fit(X, y).report_.validation
    wilson = stats.binomtest(round(found.error * found.rows), found.rows).proportion_ci(
        0.95, "wilson"
    )
    assert found.metric == "error rate"
    # Each class's rows stand for its exact share, which moves the rate by a fraction of a row.
    assert (found.low, found.high) == pytest.approx(wilson, abs=0.5 / found.rows)


def test_its_rows_took_no_part_in_the_fit():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(ROWS, 10)), rng.integers(2, size=ROWS)
    model = mercer.SVC(C=100, gamma=3, budget=0.02, method="cells").fit(X, y)
    assert model.score(X, y) > 0.9
    assert model.report_.validation.high > 0.5 > model.report_.validation.low


@pytest.mark.parametrize(
    ("loss", "metric"),
    [("squared", "RMSE"), ("absolute", "mean absolute error"), ("quantile", "mean quantile loss")],
)
def test_it_is_in_the_targets_units(loss, metric):
    X, y = reference.targets(4000)
    model = mercer.KernelRegressor(loss=loss, rank=200, method="subsample")
    found = model.fit(X, y).report_.validation
    residuals = y - model.predict(X)
    mean = np.abs(residuals).mean()
    error = {"squared": np.sqrt(np.mean(residuals**2)), "absolute": mean, "quantile": mean / 2}
    assert found.metric == metric
    assert found.error == pytest.approx(error[loss], rel=0.3)


def test_rows_count_by_their_weights():
    X, y = reference.classes(ROWS)
    is_noise = np.arange(ROWS) % 2 == 0
    y = np.where(is_noise, np.random.default_rng(0).permutation(y), y)
    model = mercer.SVC(rank=400, method="subsample")
    plain = model.fit(X, y).report_.validation
    assert model.fit(X, y, np.where(is_noise, 1e-3, 1)).report_.validation.high < plain.error


@pytest.mark.parametrize(
    "settings", [{}, {"budget": 5000}, {"rank": 50}, {"budget": 0.1, "certified": True}], ids=str
)
def test_there_is_none_for_a_model_of_all_the_rows_or_a_tiny_budget(settings):
    assert mercer.SVC(**settings).fit(*reference.classes(3000)).report_.validation is None


def test_it_is_saved_with_the_model(tmp_path):
    model = mercer.SVC(budget=0.01).fit(*reference.classes(ROWS))
    model.save(tmp_path / "model")
    assert isinstance(model.report_.validation, mercer.Validation)
    for again in (mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert again.report_.validation == model.report_.validation
