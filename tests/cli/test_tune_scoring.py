"""`tune` takes the scores and the held-out rows that `auto` does."""

import numpy as np
import pandas as pd
import pytest
from command_line import failure, prices, report, rings, write
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.svm import SVC, SVR

ONE = ["--gamma", 1, "-C", 2, "--no-scale", "--tol", 1e-7]


def best(*words):
    tuning = report("tune", *words, "-o", "m")["tuning"]
    return np.mean(tuning["best"]["scores"]), tuning["constant_score"]


@pytest.mark.parametrize(
    "scoring",
    ["balanced_accuracy", "roc_auc", "neg_mean_absolute_error", "neg_mean_squared_error"],
)
def test_scores_by_time_are_scikit_learns(scoring):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"when": np.arange(240) / 240, "x": rng.normal(size=240)})
    y = np.sin(2 * X.x) + X.when + 0.3 * rng.normal(size=240)
    peer = SVR(gamma=1, C=2, tol=1e-7)
    if not scoring.startswith("neg"):
        y, peer = y > 1, SVC(gamma=1, C=2, tol=1e-7)
    X.assign(y=y).sample(frac=1, random_state=0).to_csv("data.csv", index=False)
    score, constant = best("data.csv", *ONE, "--scoring", scoring, "--time-column", "when")
    expected = cross_val_score(peer, X, y, scoring=scoring, cv=TimeSeriesSplit(5)).mean()
    assert score == pytest.approx(expected, abs=1e-4)
    assert constant < -0.3 if scoring.startswith("neg") else constant == pytest.approx(0.5)


def test_groups_keep_the_score_honest():
    rng = np.random.default_rng(0)
    rows = [f"c{k},{rng.normal():.3f},{rng.normal():.3f},{'ab'[k % 2]}\n" for k in range(60)] * 4
    data = write("train.csv", "who,x,z,y\n" + "".join(rows))
    assert best(data, "--ignore", "who")[0] > 0.9 > 0.7 > best(data, "--groups", "who")[0]


@pytest.mark.parametrize(
    ("table", "flags", "status", "message"),
    [
        (rings, ["--scoring", "mae"], 1, "for regression"),
        (prices, ["--scoring", "Accuracy"], 1, "for classes"),
        (rings, ["--scoring", "f2"], 2, "not one of"),
        (rings, ["--scoring", "auc", "--log-loss"], 1, "only one"),
        (rings, ["--groups", "soil", "--folds", "loo"], 2, "exclude"),
    ],
)
def test_what_cannot_be_done_is_refused(table, flags, status, message):
    data = write("train.csv", table(60))
    assert message in failure("tune", data, "-o", "m", *flags, status=status)
