"""What `predict` puts beside its predictions: kept cells, probabilities, intervals and scores."""

import csv
import math

import numpy as np
import pandas as pd
import pytest
from command_line import failure, last_column, lines, prices, report, rings, run, write
from sklearn import metrics

import mercer

IDS = ["007", "1.50", "a, b", "", "NA", "=1+1", "-3", "two\nlines"]


@pytest.mark.parametrize("flags", [[], ["--memory", "1M"]])
def test_kept_cells_come_first_as_spelt_and_stay_text(model, flags):
    frame = pd.read_csv("test.csv")[: len(IDS)].assign(ref=IDS)
    frame.to_csv("new.csv", index=False)
    labels = lines("predict", model, "new.csv")
    command = ["predict", model, "new.csv", "--keep", "ref", "--keep", "soil", *flags]
    safe = [*IDS[:5], "'=1+1", "-3", r"two\nlines"]
    expected = [[*row] for row in zip(safe, frame["soil"], labels, strict=True)]
    assert [*csv.reader(lines(*command))] == expected
    assert report(*command)["kept"] == [[*row] for row in zip(IDS, frame["soil"], strict=True)]
    assert 'no column "key"' in failure("predict", model, "new.csv", "--keep", "key")


def test_kept_cells_stay_with_their_rows_across_batches(model):
    header, *rows = rings(20_000).splitlines()
    write("new.csv", "\n".join([f"id,{header}", *(f"{i}.50,{row}" for i, row in enumerate(rows))]))
    expected = [f"{i}.50,{label}" for i, label in enumerate(lines("predict", model, "new.csv"))]
    assert lines("predict", model, "new.csv", "--keep", "id") == expected


@pytest.fixture
def rare_class():
    """A model whose votes favour a class of 5%, and its rows."""
    rng = np.random.default_rng(0)
    y = rng.random(1000) < 0.05
    frame = pd.DataFrame(rng.normal(size=(1000, 2)) + y[:, None], columns=["a", "b"]).assign(y=y)
    frame.to_csv("data.csv", index=False)
    run("train", "data.csv", "-o", "m", "--class-weight", "balanced", "--probabilities")
    return frame


def test_probabilities_change_no_label(rare_class):
    header, *rows = csv.reader(lines("predict", "m", "data.csv", "--probabilities", "--keep", "y"))
    assert header == ["y", "prediction", "False", "True"]
    labels = [row[1] for row in rows]
    assert labels == lines("predict", "m", "data.csv")
    assert labels.count("True") > rare_class["y"].sum() > sum(float(row[3]) > 0.5 for row in rows)


def test_true_and_false_are_booleans_in_python(rare_class):
    model = mercer.load("m")
    assert model.predict(rare_class).dtype == bool
    assert (
        model.score(rare_class, rare_class["y"]) == report("predict", "m", "data.csv")["accuracy"]
    )


@pytest.mark.parametrize("flags", [[], ["--memory", "1M"]])
def test_a_classifiers_scores_are_scikit_learns(rare_class, flags):
    frame = pd.concat([rare_class, rare_class[:100].assign(y=False)] * 10)  # Ties, and two batches.
    frame.to_csv("new.csv", index=False)
    y, model = frame["y"], mercer.load("m")
    result = report("predict", "m", "new.csv", *flags)
    assert result["constant_accuracy"] == pytest.approx(1 - y.mean())
    assert result["auc"] == pytest.approx(metrics.roc_auc_score(y, model.decision_function(frame)))
    assert result["log_loss"] == pytest.approx(metrics.log_loss(y, model.predict_proba(frame)))
    assert result["constant_log_loss"] == pytest.approx(metrics.log_loss(y, [y.mean()] * len(y)))
    said = run("predict", "m", "new.csv").stderr.decode()
    assert f"gives {result['constant_accuracy']:.2%}. AUC {result['auc']:.4f}" in said


def test_scores_that_do_not_apply_are_unknown(model):
    assert report("predict", model, "test.csv")["log_loss"] is None
    pd.read_csv("test.csv").query("zone == 'inner'").to_csv("inner.csv", index=False)
    assert report("predict", model, "inner.csv")["auc"] is None
    assert "--probabilities" in failure("predict", model, "test.csv", "--interval", 0.9)


def test_a_regression_has_intervals_and_is_scored_beside_the_mean():
    write("test.csv", prices(1000, seed=1))
    run("train", write("train.csv", prices(500)), "-o", "m")
    assert "train it with --probabilities" in failure("predict", "m", "test.csv", "--interval", 0.5)
    run("train", "train.csv", "-o", "m", "--probabilities")
    y = np.array(last_column("test.csv"), dtype=float)
    result = report("predict", "m", "test.csv", "--interval", 0.5)
    assert result["constant_rmse"] == pytest.approx(y.std())
    low, high = np.transpose(result["intervals"])
    scale = result["laplace_scales"][0] * report("inspect", "m")["schema"]["target_scale"]
    assert high - low == pytest.approx(2 * scale * math.log(2))

    header, *rows = lines("predict", "m", "test.csv", "--probabilities")
    assert header == "prediction,low,high"
    middle, low, high = np.loadtxt(rows, delimiter=",").T
    assert middle.tolist() == result["predictions"]
    assert 0.85 < np.mean((low <= y) & (y <= high)) < 1
