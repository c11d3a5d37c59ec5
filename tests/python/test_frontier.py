"""Each point of a frontier is a fit that anyone can repeat, and the advice follows from them."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import dump_svmlight_file
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline

import mercer

OWN = ["exact", "auto", "subsample", "nystrom", "features", "cells", "average"]
LEARNERS = [
    "budget_perceptron",
    "forgetron",
    "batch_perceptron",
    "doubly_stochastic",
    "cur",
    "early_stopping",
]


def rings(rows=500):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 2))
    return X, np.where(np.hypot(*X.T) + rng.normal(0, 0.1, rows) > 1.2, "outer", "inner")


def waves(rows=300):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 2))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] + rng.normal(0, 0.1, rows)


def repeated(estimator, point, X, y, found, weights=1.0):
    kept = np.isin(np.arange(len(y)), found.held_out_rows, invert=True)
    return clone(estimator).set_params(**point.params).fit(X, y, sample_weight=kept * weights)


def methods_of(found):
    return list(dict.fromkeys(point.method for point in found.points))


def test_every_method_gives_the_fit_that_it_gives_alone():
    X, y = rings()
    estimator = mercer.SVC(C=3, random_state=5)
    found = mercer.frontier(estimator, X, y, methods="all", budgets=[0.02, 20_000], ranks=[16])
    assert methods_of(found) == OWN + LEARNERS
    assert len(found.points) == 1 + 12 * 2 + 11
    assert not hasattr(estimator, "classes_")
    held = found.held_out_rows
    assert len(held) == 100
    assert abs(np.sum(y[held] == "inner") - np.sum(y == "inner") / 5) <= 1
    for point in found.points:
        model = repeated(estimator, point, X, y, found)
        error = np.mean(model.predict(X[held]) != y[held])
        assert point.error == pytest.approx(error)
        assert point.standard_error == pytest.approx(np.sqrt(error * (1 - error) / 100))
        assert point.kernel_evaluations == model.report_.kernel_evaluations
        assert point.kernel_evaluations <= (point.budget or np.inf)
        assert 0 < point.size <= (point.rank or np.inf)
    assert {point.budget for point in found.points} == {None, 5_000, 20_000}


def test_a_gap_is_the_distance_from_the_optimum_that_numpy_finds():
    X, y = waves()
    weights = np.random.default_rng(1).uniform(0.5, 2, 300)
    estimator = mercer.KernelRidge(kernel="rbf", gamma=1, alpha=0.1)
    found = mercer.frontier(
        estimator,
        X,
        y,
        methods="all",
        budgets=["5%"],
        ranks=[20],
        held_out=np.arange(300) < 60,
        sample_weight=weights,
    )
    K, w, t = rbf_kernel(X[60:], gamma=1), weights[60:], y[60:]
    a = np.linalg.solve(K + 0.1 * np.diag(1 / w), t)
    optimum = (w @ (K @ a - t) ** 2 + 0.1 * a @ K @ a) / 300
    assert optimum - 1e-7 < found.lower_bound <= optimum
    for point in found.points:
        model = repeated(estimator, point, X, y, found, weights)
        squares = (model.predict(X[:60]) - y[:60]) ** 2
        assert point.error == pytest.approx(np.sqrt(np.average(squares, weights=weights[:60])))
        if point.method_used in ("features", "cells", "doubly_stochastic"):
            assert point.gap is None
            continue
        certificate = model.certify(X, y, sample_weight=weights * (np.arange(300) >= 60))
        assert 0 <= point.gap - (certificate.objective - optimum) < 1e-5
    assert sum("hinge loss" in note for note in found.notes) == 3


@pytest.mark.parametrize("slack", [None, 0.02, 0.2])
def test_the_advice_is_the_least_that_is_within_the_slack(slack):
    X, y = rings(800)
    found = mercer.frontier(
        mercer.SVC(C=3), X, y, slack=slack, methods=["exact", "subsample", "nystrom"]
    )
    assert found.best.error == min(point.error for point in found.points)
    assert found.slack == (slack or found.best.standard_error)
    good = [point for point in found.points if point.error <= found.best.error + found.slack]
    assert found.least_budget.budget == min(point.budget for point in good if point.budget)
    assert found.least_rank.rank == min(point.rank for point in good if point.rank)
    assert {found.least_budget, found.least_rank} <= set(good)
    assert f"({found.least_budget.budget:,} kernel evaluations)" in found.advice[0]
    assert "smallest budget that matches the best" in found.advice[0]
    assert max(point.budget or 0 for point in found.points) < found.points[0].kernel_evaluations


def test_it_says_when_no_budget_is_enough_or_none_would_help():
    X, y = waves()
    ridge = mercer.KernelRidge(kernel="rbf", gamma=1, alpha=0.01)
    short = mercer.frontier(ridge, X, y, budgets=[100, 300])
    assert short.least_budget is None
    assert short.advice[0].startswith("No budget that was tried matches the best")
    alone = mercer.frontier(ridge, X, y, budgets=[100, 5000], methods=["subsample"])
    assert "more may do better" in alone.advice[0]
    assert "no exact fit" in alone.advice[1]
    narrow = mercer.frontier(ridge.set_params(gamma=1e9), X, y, budgets=[1000])
    assert "No fit did clearly better than a constant" in narrow.advice[0]
    assert narrow.least_budget is None


def test_a_given_kernel_or_a_function_of_objects_gives_the_named_kernel_s_frontier():
    X, y = rings(200)
    K = rbf_kernel(X, gamma=1)
    by_name = mercer.BlockKernel(lambda A, B: K[np.ix_(list(map(int, A)), list(map(int, B)))], 1)
    sweep = {"methods": ["exact", "subsample"], "ranks": [30]}
    expected = mercer.frontier(mercer.SVC(gamma=1), X, y, **sweep)
    for kernel, rows in (("precomputed", K), (by_name, [str(row) for row in range(200)])):
        found = mercer.frontier(mercer.SVC(kernel=kernel), rows, y, **sweep)
        for point, twin in zip(found.points, expected.points, strict=True):
            assert (point.error, point.gap) == pytest.approx((twin.error, twin.gap), abs=1e-3)


def test_what_cannot_be_known_is_none():
    X, y = rings(200)
    found = mercer.frontier(mercer.SVC(kernel="sigmoid"), X, y, ranks=[20])
    assert found.lower_bound is None
    assert {point.gap for point in found.points} == {None}
    assert "features" not in methods_of(found)
    free = mercer.frontier(mercer.SVC(), X, y, ranks=[20], gaps=False)
    assert {point.method for point in free.points if point.gap is not None} == {"exact", "nystrom"}
    with pytest.warns(UserWarning, match="time limit of 0 s"):
        assert mercer.frontier(mercer.SVC(), X, y, time_limit=0).best is None


def test_the_time_limit_ends_a_fit_that_is_under_way():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30_000, 8)), rng.integers(2, size=30_000)
    with pytest.warns(UserWarning, match="left out the slowest 1 fit"):
        found = mercer.frontier(
            mercer.SVC(C=1000),
            X,
            y,
            methods="subsample",
            budgets=[1000, "1000%"],
            time_limit=0.5,
            gaps=False,
        )
    assert [point.budget for point in found.points] == [1000]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says what is resident")
def test_the_memory_is_each_fit_s_own_though_earlier_fits_have_freed_as_much():
    X, y = waves(2000)
    ridge = mercer.KernelRidge(kernel="rbf", gamma=1, n_jobs=1)
    for _ in range(2):
        found = mercer.frontier(
            ridge, X, y, methods="subsample", budgets=[1000**2 // 2], ranks=[10], gaps=False
        )
        large, small = (point.memory_bytes for point in found.points)
        assert 4 * 1000**2 < large < 32 * 1000**2  # From a triangle in float64 to four squares.
        assert small < large / 2


def test_a_tuned_estimator_gives_its_choice_and_the_result_pickles():
    X, y = rings(200)
    tuned = mercer.KernelClassifierCV(gammas=[2], Cs=[7], cv=2).fit(X, y)
    found = mercer.frontier(tuned, X, y, methods="exact")
    plain = mercer.frontier(mercer.SVC(gamma=2, C=7), X, y, methods="exact")
    assert found.lower_bound == pytest.approx(plain.lower_bound, rel=1e-3)
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"budgets": []}, "budgets must list one"),
        ({"budgets": [-1]}, "budget must be"),
        ({"budgets": ["lots"]}, "not a budget"),
        ({"ranks": [2.5]}, "rank must be"),
        ({"methods": ["best"]}, "unknown method 'best'"),
        ({"methods": ["forgetron"]}, "forgetron classifies under the hinge loss"),
        ({"held_out": 1}, "between 0 and 1"),
        ({"held_out": 0.001}, "holds out 0 of the 50"),
        ({"held_out": [0, 50]}, "row 50 cannot be held out"),
        ({"held_out": range(50)}, "holds out 50 of the 50"),
        ({"held_out": [0.5, 0.2]}, "held_out must be"),
        ({"slack": -1}, "slack must be"),
        ({"time_limit": "soon"}, "not a time"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        mercer.frontier(mercer.SVR(), *waves(50), **arguments)


@pytest.mark.parametrize("estimator", [mercer.OneClassSVM(), make_pipeline(mercer.SVR())])
def test_it_takes_only_a_classifier_or_a_regressor(estimator):
    with pytest.raises(TypeError, match=f"not .*{type(estimator).__name__}"):
        mercer.frontier(estimator, *waves(50))


@pytest.mark.parametrize("make", [rings, waves])
def test_a_model_from_the_command_keeps_its_encoding(make, tmp_path):
    X, y = make()
    table = pd.DataFrame(
        {"east": 1000 * X[:, 0], "north": X[:, 1], "side": np.where(X[:, 0] > 0, "a", "b")}
    )
    y = y if make is rings else 50 * y
    table.assign(y=y).to_csv(tmp_path / "rows.csv", index=False)
    subprocess.run(["mercer", "train", "rows.csv", "-o", "model"], cwd=tmp_path, check=True)
    words = "mercer frontier rows.csv --methods exact --json"
    expected = json.loads(subprocess.check_output(words.split(), cwd=tmp_path))
    found = mercer.frontier(mercer.load(tmp_path / "model"), table, y, methods=["exact"])
    assert found.best.error == pytest.approx(expected["best"]["error"], rel=1e-3)


def test_a_loaded_model_keeps_its_class_weights_though_its_file_had_no_columns(tmp_path):
    X, y = rings(200)
    y = np.where(y == "outer", 1, -1)
    dump_svmlight_file(X, y, str(tmp_path / "rows"), zero_based=False)
    words = "mercer train rows -o model -g 2 --class-weight 1=9"
    subprocess.run(words.split(), cwd=tmp_path, check=True)
    found = mercer.frontier(mercer.load(tmp_path / "model"), X, y, methods="exact")
    plain = mercer.frontier(mercer.SVC(gamma=2, class_weight={1: 9}), X, y, methods="exact")
    assert found.lower_bound == pytest.approx(plain.lower_bound, rel=1e-3)


def test_an_automatic_model_gives_its_learned_kernel_here_and_in_the_command(tmp_path):
    X, y = waves(150)
    table, y = pd.DataFrame({"east": 1000 * X[:, 0], "north": X[:, 1]}), pd.Series(50 * y, name="y")
    model = mercer.AutoRegressor().fit(table, y)
    found = mercer.frontier(model, table, y, methods="exact")
    assert any("has seen the held-out ones" in note for note in found.notes)

    held = np.isin(np.arange(150), found.held_out_rows)
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    system = np.ones((121, 121))  # Ridge regression with an intercept.
    system[1:, 1:] = model.kernel_(scaled[~held], scaled[~held]) + model.alpha_ * np.eye(120)
    system[0, 0] = 0
    intercept, *coefficients = np.linalg.solve(system, [0, *y[~held]])
    errors = model.kernel_(scaled[held], scaled[~held]) @ coefficients + intercept - y[held]
    assert found.best.error == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-3)

    model.save(tmp_path / "model")
    table.assign(y=y).to_csv(tmp_path / "rows.csv", index=False)
    words = "mercer frontier rows.csv --model model --methods exact --json"
    shown = json.loads(subprocess.check_output(words.split(), cwd=tmp_path))
    assert shown["best"]["error"] == pytest.approx(found.best.error, rel=1e-6)

    with pytest.raises(ValueError, match="pass the latest rows as held_out"):
        mercer.frontier(model.set_params(time_column="east"), table, y)


@pytest.mark.parametrize("estimator", [mercer.AutoRegressor(), mercer.KernelRegressorCV()])
def test_a_model_that_chooses_for_itself_must_be_fitted(estimator):
    with pytest.raises(NotFittedError):
        mercer.frontier(estimator, *waves(50))
