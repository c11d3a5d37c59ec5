"""A raw table becomes a scored file and a page, in two commands."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import failure, prices, report, rings, run, write

import mercer


def test_a_regression_with_its_page_and_intervals():
    fit = report("auto", write("train.csv", prices(200)), "-o", "m", "--html", "page.html")
    errors = {name: score["error"] for name, score in fit["held_out"].items()}
    assert errors["model"] < 0.5 * errors["constant"]
    assert "Residuals" in Path("page.html").read_text()
    new = write("new.csv", prices(300, seed=1))
    low, high = np.array(report("predict", "m", new, "--interval", "0.9")["intervals"]).T
    frame = pd.read_csv(new)
    truth = frame.iloc[:, -1]
    assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(0.9, abs=0.07)
    np.testing.assert_allclose(mercer.load("m").predict_interval(frame), np.c_[low, high])


def test_a_compressed_model_claims_neither_the_error_nor_the_intervals():
    data = write("train.csv", prices(100))
    run("auto", data, "-o", "m", "--budget", 3 * 10**6)
    run("compress", "m", "-o", "small", "--rank", 2)
    assert mercer.load("m").report_.validation is not None
    assert mercer.load("small").report_.validation is None
    assert "compressed" in failure("predict", "small", data, "--interval", "0.9")


def test_a_classifier_predicts_its_likeliest_class():
    data = write("train.csv", rings(200))
    assert b"a linear model" in run("auto", data, "-o", "m").stdout
    found = report("predict", "m", write("new.csv", rings(300, seed=1)), "--probabilities")
    assert found["accuracy"] > 0.85
    assert found["predictions"] == [
        found["classes"][k] for k in np.argmax(found["probabilities"], 1)
    ]


def test_groups_are_held_out_together_and_are_no_feature():
    rng = np.random.default_rng(0)
    rows = [f"c{k},{rng.normal():.3f},{rng.normal():.3f}\n" for k in range(40)] * 4
    data = write("train.csv", "who,x,y\nc0,1,\n" + "".join(rows))
    fit = report("auto", data, "-o", "m", "--groups", "who")
    assert fit["held_out"]["model"]["error"] > 0.8 * fit["held_out"]["constant"]["error"]
    assert fit["importances"] == [0, 1]


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--time-column", "when"], 1, "no column"),
        (["--time-column", "soil"], 1, "neither numbers nor dates"),
        (["--time-column", "x", "--groups", "soil"], 2, "excludes"),
        (["--task", "one-class"], 2, "needs a target"),
        (["--html", "m"], 2, "same file"),
    ],
)
def test_what_cannot_be_done_is_refused(flags, status, message):
    assert message in failure(
        "auto", write("train.csv", rings(60)), "-o", "m", *flags, status=status
    )
    assert not Path("m").exists()
