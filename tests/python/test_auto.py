"""The automatic estimators, on raw tables whose truth is known."""

import pickle

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

import mercer

QUICK = {"budget": 3 * 10**6}


def shops(rows, seed=0):
    """A frame, the mean of its target, and the deviation of the noise around that."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": rng.lognormal(10, 1, rows),
            "town": rng.choice(["Aix", "Bath", "Cork"], rows),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 999, rows), "D"),
            "noise": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
            "same": 1,
        }
    )
    mean = 2 * np.sin(2 * np.log(X.income)) + 2 * (X.town == "Cork")
    return X, mean.to_numpy(), np.where(X.town == "Aix", 0.6, 0.15)


def sales(rows, seed=0):
    X, mean, deviation = shops(rows, seed)
    return X, 5000 + 100 * (mean + deviation * np.random.default_rng(seed + 9).normal(size=rows))


@pytest.fixture(scope="module")
def regressor():
    return mercer.AutoRegressor().fit(*sales(5000))


def test_a_regressor_comes_near_the_noise_and_knows_it(regressor):
    X, y = sales(5000, seed=1)
    error = np.sqrt(np.mean((regressor.predict(X) - y) ** 2))
    assert error < 1.06 * 100 * np.sqrt(np.mean(shops(5000, 1)[2] ** 2))
    assert regressor.report_.validation.low < error < regressor.report_.validation.high


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_intervals_cover_and_are_wider_where_the_noise_is(regressor, coverage):
    X, y = sales(5000, seed=1)
    low, high = regressor.predict_interval(X, coverage).T
    assert np.mean((low <= y) & (y <= high)) == pytest.approx(coverage, abs=0.04)
    noisy = X.town == "Aix"
    assert np.mean((high - low)[noisy]) > 2 * np.mean((high - low)[~noisy])


def test_importances_are_of_the_frames_own_columns(regressor):
    # The two parts of the mean have the variances 2 and 8/9.
    assert_allclose(regressor.feature_importances_, [0.69, 0.31, 0, 0, 0], atol=0.06)
    assert regressor.feature_importances_.sum() == pytest.approx(1)
    assert "Cork" in regressor.summary_.to_html()


def test_a_file_and_a_pickle_predict_the_same(regressor, tmp_path):
    X = sales(50, seed=1)[0]
    regressor.save(tmp_path / "model")
    for twin in (mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(regressor))):
        assert_array_equal(twin.predict_interval(X), regressor.predict_interval(X))
        assert_array_equal(twin.feature_importances_, regressor.feature_importances_)
        assert_array_equal(twin.feature_names_in_, X.columns)


def test_columns_are_found_by_name(regressor):
    X = sales(50, seed=1)[0]
    assert_array_equal(regressor.predict(X[X.columns[::-1]].assign(more=3)), regressor.predict(X))
    with pytest.raises(ValueError, match="income"):
        regressor.predict(X.drop(columns="income"))


def test_a_certificate_is_of_the_kernel_that_was_learned(regressor):
    certificate = regressor.certify(*sales(5000))
    assert certificate.gap < 0.01 * certificate.objective
    assert "learned" in certificate.notes[-1]


@pytest.mark.parametrize("form", [polars.from_pandas, pyarrow.Table.from_pandas, np.asarray])
def test_any_kind_of_frame_gives_the_same_model(form):
    X, y = sales(100)
    expected = mercer.AutoRegressor(**QUICK).fit(X, y).predict(X)
    assert_allclose(mercer.AutoRegressor(**QUICK).fit(form(X), y).predict(form(X)), expected)


@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_are_nearly_the_true_ones(classes):
    X, mean, _ = shops(10_000)
    odds = np.exp(np.outer(mean, np.linspace(-1, 1, classes)))
    truth = odds / odds.sum(axis=1, keepdims=True)
    drawn = (truth.cumsum(axis=1) < np.random.default_rng(3).random((len(X), 1))).sum(axis=1)
    y = np.array(list("abcd"))[drawn]
    model = mercer.AutoClassifier().fit(X[:5000], y[:5000])
    found = model.predict_proba(X[5000:])
    assert log_loss(y[5000:], found) < log_loss(y[5000:], truth[5000:]) + 0.025


def test_balanced_accuracy_finds_a_rare_class_and_is_what_is_reported():
    X, mean, _ = shops(6000)
    y = np.random.default_rng(1).random(6000) < 1 / (1 + np.exp(5 - mean))
    usual, balanced = (
        mercer.AutoClassifier(scoring=scoring, budget=3 * 10**7).fit(X[:2000], y[:2000])
        for scoring in (None, "balanced_accuracy")
    )
    found = balanced_accuracy_score(y[2000:], balanced.predict(X[2000:]))
    assert found > 0.1 + balanced_accuracy_score(y[2000:], usual.predict(X[2000:]))
    assert balanced.report_.validation.metric == "balanced error rate"
    assert balanced.report_.validation.error == pytest.approx(1 - found, abs=0.08)


def test_the_absolute_error_is_aimed_at_by_the_median():
    X, mean, _ = shops(1200)
    y = mean + 2 * (np.random.default_rng(1).random(1200) < 0.25)
    model = mercer.AutoRegressor(scoring="neg_mean_absolute_error").fit(X[:800], y[:800])
    assert abs(np.median(model.predict(X[800:]) - mean[800:])) < 0.2  # The mean is 0.5 higher.
    found = model.report_.validation
    assert found.low < np.mean(abs(model.predict(X[800:]) - y[800:])) < found.high


@pytest.mark.parametrize(("scoring", "message"), [("f2", "not one of"), ("AUC", "for classes")])
def test_a_score_that_cannot_serve_is_refused(scoring, message):
    with pytest.raises(ValueError, match=message):
        mercer.AutoRegressor(scoring=scoring).fit(*sales(20))


def test_intervals_widen_where_there_were_no_rows():
    X = np.random.default_rng(0).normal(size=(3000, 2))
    X[:, 1] = X[:, 0] + 0.3 * X[:, 1]
    model = mercer.AutoRegressor().fit(X, np.sin(3 * X[:, 0]) * np.cos(3 * X[:, 1]))
    among, apart = np.diff(model.predict_interval([[0, 0], [-2, 2]])).ravel()
    assert apart > 3 * among


def test_a_progress_bar_is_drawn_if_asked_for_and_then_wiped(capsys):
    mercer.AutoRegressor().fit(*sales(20))
    assert not capsys.readouterr().err
    mercer.AutoRegressor(verbose=True).fit(*sales(400))
    shown = capsys.readouterr().err
    assert "learning the kernel" in shown
    assert not shown.split("\r")[-2].strip()


def test_groups_keep_the_error_honest():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 4)
    X, y = rng.normal(size=(40, 3))[groups], rng.normal(size=40)[groups]
    assert mercer.AutoRegressor().fit(X, y).report_.validation.error < 0.5
    assert mercer.AutoRegressor().fit(X, y, groups=groups).report_.validation.error > 0.8


def test_a_time_column_measures_forecasts_and_not_interpolation():
    days = np.random.default_rng(0).permutation(300)
    X = pd.DataFrame({"day": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")})
    y = np.where(days < 240, 0, days - 240.0)
    assert mercer.AutoRegressor().fit(X, y).report_.validation.error < 3
    model = mercer.AutoRegressor(time_column="day").fit(X, y)
    assert model.report_.validation.error > 30
    assert model.score(X, y) > 0.99


def test_the_errors_interval_counts_groups_and_not_their_rows():
    groups, held = np.repeat(np.arange(20), 10), 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        x, x_new = rng.normal(size=(200, 1)), rng.normal(size=(2000, 1))
        y, y_new = x[:, 0] + rng.normal(size=20)[groups], x_new[:, 0] + rng.normal(size=2000)
        model = mercer.AutoRegressor(**QUICK).fit(x, y, groups=groups)
        found = model.report_.validation
        held += found.low < np.sqrt(np.mean((model.predict(x_new) - y_new) ** 2)) < found.high
    assert held >= 10


def test_a_class_in_one_group_is_not_held_out():
    y = np.repeat(np.arange(4), 60)
    X = 10 * y[:, None] + np.random.default_rng(0).normal(size=(240, 1))
    with pytest.warns(UserWarning, match="Too few rows or groups"):
        assert mercer.AutoClassifier(**QUICK).fit(X, y, groups=y).score(X, y) == 1


def test_many_classes_are_as_sure_as_they_are_right():
    X, y = make_blobs(3000, 4, centers=20, cluster_std=2, random_state=0)
    model = mercer.AutoClassifier(budget=3 * 10**7).fit(X[:1000], y[:1000])
    sure = model.predict_proba(X[1000:]).max(axis=1).mean()
    assert sure == pytest.approx(model.score(X[1000:], y[1000:]), abs=0.05)


def test_rows_of_next_to_no_weight_do_not_widen_the_intervals():
    X, y = sales(150)
    weights = np.where(np.arange(150) % 3, 1, 1e-12)
    model = mercer.AutoRegressor(**QUICK).fit(X, np.where(weights < 1, 1e5, y), weights)
    assert np.median(np.diff(model.predict_interval(X))) < 600
    assert model.report_.validation.high < 200


@pytest.mark.parametrize(
    "column",
    [
        lambda z: pd.to_timedelta(z, "m"),
        lambda z: pd.Series(pd.to_timedelta(z, "m"), dtype=object),
        lambda z: np.where(z, 1, np.nan),
    ],
)
def test_durations_and_tick_boxes_are_features(column):
    z = np.arange(60) % 2
    X = pd.DataFrame({"z": column(z), "noise": np.sin(np.arange(60.0))})
    assert mercer.AutoRegressor(**QUICK).fit(X, z).score(X, z) > 0.99


def test_numbers_serve_as_names_and_row_numbers_can_be_kept():
    X = pd.DataFrame({10: np.sin(np.arange(80.0)), 20: np.cos(np.arange(80.0) ** 2)})
    model = mercer.AutoRegressor(**QUICK).fit(X, X[10])
    assert_array_equal(model.predict(X[[20, 10]]), model.predict(X))
    X = X.reset_index()
    with pytest.raises(ValueError, match="In Python, --categorical and --numeric"):
        model.set_params(time_column="index").fit(X, X["index"])
    assert model.set_params(numeric=["index"]).fit(X, X["index"]).feature_importances_[0] > 0.9


def test_several_targets_have_their_own_intervals():
    X, y = sales(150)
    model = mercer.AutoRegressor().fit(X, np.c_[y, 1e-3 * y])
    ends = model.predict_interval(X)
    assert ends.shape == (150, 2, 2)
    assert_allclose(ends[:, 1], 1e-3 * ends[:, 0], rtol=1e-4)


def test_too_few_rows_give_no_score_and_no_finite_interval():
    X, y = sales(6)
    model = mercer.AutoRegressor().fit(X, y)
    assert model.report_.validation is None
    with pytest.warns(UserWarning, match="finite interval"):
        assert np.isinf(model.predict_interval(X)).all()


def test_rows_of_no_weight_have_no_say():
    X, y = sales(150)
    weights = np.arange(150) % 3
    clean, spoilt = (
        mercer.AutoClassifier(**QUICK).fit(X, labels, weights).predict_proba(X)
        for labels in (y > 5000, (y > 5000) | (weights == 0))
    )
    assert_allclose(spoilt, clean)


@pytest.mark.filterwarnings("ignore:Too few rows", "ignore:The budget is too small")
@pytest.mark.parametrize("budget", [0, 1000, 10**5, 10**7])
@pytest.mark.parametrize("kind", [mercer.AutoClassifier, mercer.AutoRegressor])
def test_a_budget_covers_all_of_the_fit(kind, budget):
    X, y = sales(3000)
    model = kind(budget=budget).fit(X, y > 5000)
    assert model.report_.kernel_evaluations <= budget
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert np.isfinite(model.predict(X)).all()
    assert budget < 10**7 or model.score(X, y > 5000) > 0.7


def test_rare_large_values_that_a_sample_would_miss_are_told_apart():
    x = np.random.default_rng(0).pareto(3, size=(40_000, 1))
    model = mercer.AutoRegressor(budget=2 * 10**7).fit(x, x[:, 0])
    largest = np.sort(x, axis=0)[-4:]
    assert len(np.unique(model.kernel_((largest - x.mean()) / x.std())[0])) == 4


def test_many_rows_go_into_cells():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(45_000, 2))
    mean = np.sin(20 * X[:, 0]) * X[:, 1]
    y = mean + 0.3 * rng.normal(size=45_000)
    model = mercer.AutoRegressor().fit(X[:43_000], y[:43_000])
    assert model.report_.method == "cells"
    assert model.score(X[43_000:], mean[43_000:]) > 0.99


@parametrize_with_checks(
    [mercer.AutoClassifier(budget=10**6), mercer.AutoRegressor(budget=10**6)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{form}_data": "repeated rows are held out apart"
        for form in ("dense", "sparse")
    },
)
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)
