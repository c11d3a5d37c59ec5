"""Each method keeps to its limits and says what it made; a model can be continued or compressed."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command_line import failure, prices, report, rings, run, write


def shown(*words):
    """The command's summary, by heading."""
    rows = (re.split(r"  +", line, maxsplit=1) for line in run(*words).stdout.decode().splitlines())
    return {row[0]: row[1] for row in rows if len(row) == 2}


@pytest.fixture
def data():
    write("test.csv", rings(200, seed=1))
    return write("train.csv", rings(1500))


@pytest.mark.parametrize("method", ["subsample", "nystrom", "features", "cells", "average"])
def test_each_method_keeps_to_the_budget_and_its_model_is_described(data, method):
    fit = report("train", data, "-o", "m", "--method", method, "--budget", "8%", "-C", "10")
    assert (fit["method"], fit["reason"]) == (method, None)
    assert 0 < fit["kernel_evaluations"] <= fit["budget"]
    assert report("predict", "m", "test.csv")["accuracy"] > 0.9
    assert (fit["cells"] > 1) == (method == "cells")
    assert (fit["random_features"] > 0) == (fit["support_vectors"] == 0) == (method == "features")

    summary = shown("inspect", "m")
    for key in ("support_vectors", "cells", "random_features"):
        count = summary.get(key.replace("_", " "), "0").split(", ")[0]
        assert count == f"{fit[key]:,}"
    certificate = report("certify", "m", data)
    assert (certificate["objective"] is None) == (method in ("features", "cells"))
    assert float(shown("certify", "m", data)["training loss"]) == pytest.approx(
        certificate["training_loss"]
    )


def test_a_model_with_no_objective_shows_its_training_loss(data):
    fit = report("train", data, "-o", "m", "--method", "features", "--rank", "40")
    assert (fit["random_features"], fit["objective"]) == (40, None)
    assert fit["training_loss"] == pytest.approx(report("certify", "m", data)["training_loss"])
    assert float(shown("inspect", "m")["training loss"]) == pytest.approx(fit["training_loss"])


def test_auto_gives_its_reason(data):
    summary = shown("train", data, "-o", "m", "--budget", "2%")
    assert summary["reason"] == report("inspect", "m")["reason"]
    assert "reason" not in shown("train", data, "-o", "m")


@pytest.mark.parametrize("rule", ["uniform", "rpcholesky", "greedy", "kmeans", "labels"])
def test_a_rule_for_landmarks_asks_for_nystrom(data, rule):
    fit = report("train", data, "-o", "m", "--landmarks", rule, "--rank", "30", "-C", "10")
    assert (fit["method"], fit["support_vectors"]) == ("nystrom", 30)
    assert report("predict", "m", "test.csv")["accuracy"] > 0.9


def test_a_method_that_cannot_serve_the_kernel_names_others(data):
    flags = ["--method", "features", "--kernel", "poly", "--rank", "10"]
    assert "nystrom" in failure("train", data, "-o", "m", *flags)


def test_a_warm_start_keeps_the_encoding_and_the_problem_and_reaches_the_optimum(data):
    flags = ["--ignore", "soil", "--kernel", "laplacian", "-g", "0.7", "-C", "3"]
    flags += ["--loss", "squared_hinge", "--class-weight", "inner=2"]
    first = report("train", data, "-o", "first", "--method", "subsample", "--budget", "2%", *flags)
    cold = report("train", data, "-o", "cold", *flags)
    warm = report("train", data, "-o", "warm", "--warm-start", "first")
    assert warm["problem"] == first["problem"]
    assert report("inspect", "warm")["schema"] == report("inspect", "first")["schema"]
    assert warm["objective"] == pytest.approx(cold["objective"], abs=warm["gap"] + cold["gap"])
    again = report("train", data, "-o", "again", "--warm-start", "cold")
    assert sum(again["iterations"]) < sum(cold["iterations"]) / 10

    changed = report("train", data, "-o", "m", "--warm-start", "cold", "-C", "4", "--no-scale")
    assert changed["problem"] == {**first["problem"], "c": 4}
    assert changed["warnings"] == [
        "--no-scale has no effect: --warm-start keeps the model's encoding."
    ]


def test_a_warm_start_on_other_targets_has_budget_left_for_a_new_model():
    x = np.random.default_rng(0).uniform(-1, 1, (9000, 4))
    y = np.sin(4 * x).sum(axis=1) + np.random.default_rng(1).normal(size=9000)
    for name, sign in (("old.csv", 1), ("new.csv", -1)):
        np.savetxt(name, np.column_stack([x, sign * y]), "%.4f", ",")
    report("train", "old.csv", "-o", "old", "--loss", "epsilon_insensitive")
    report("train", "new.csv", "-o", "new", "--warm-start", "old", "--budget", "4e6")
    scores = report("predict", "new", "new.csv")
    assert scores["rmse"] < 0.8 * scores["constant_rmse"]


def test_a_warm_start_refuses_what_does_not_fit_its_model(model):
    words = ["-o", "m", "--warm-start", model]
    assert "--warm-start needs" in failure("train", write("other.csv", prices(20)), *words)
    assert "--task" in failure("train", "train.csv", *words, "--task", "regress", status=2)
    assert "overwrite" in failure("train", "train.csv", "-o", model, *words[2:], status=2)
    assert not Path("m").exists()


@pytest.mark.parametrize(("flag", "value"), [("--rank", 12), ("--distance", 0.05)])
def test_no_prediction_of_a_compressed_model_moves_further_than_its_distance(flag, value):
    fit = report("train", write("train.csv", prices(300)), "-o", "whole", "--alpha", "0.1")
    result = report("compress", "whole", "-o", "small", flag, value)
    assert result["support_vectors"] < result["original_support_vectors"] == fit["support_vectors"]
    assert 0 < result["support_vectors" if flag == "--rank" else "distance"] <= value
    new = write("test.csv", prices(100, seed=1))
    whole, small = (report("predict", name, new)["predictions"] for name in ("whole", "small"))
    allowed = result["distance"] * report("inspect", "small")["schema"]["target_scale"]
    assert small == pytest.approx(whole, abs=allowed, rel=0)


def test_compress_says_what_it_cannot_do(data):
    run("train", data, "-o", "m", "--method", "cells", "--budget", "5%")
    assert "--rank, --distance" in failure("compress", "m", "-o", "small", status=2)
    assert "overwrite" in failure("compress", "m", "-o", "m", "--rank", "5", status=2)
    assert "not a single kernel expansion" in failure("compress", "m", "-o", "small", "--rank", "5")
    assert not Path("small").exists()


def test_compress_warns_when_the_rank_stops_it_short_of_the_distance(model):
    result = report("compress", model, "-o", "small", "--rank", "3", "--distance", "0.01")
    assert result["distance"] > 0.01
    assert "more than the 0.01 asked for" in result["warnings"][0]


def test_a_model_with_a_custom_kernel_can_only_be_inspected():
    program = (
        "import mercer, numpy; kernel = mercer.BlockKernel(numpy.inner);"
        "mercer.SVC(kernel=kernel).fit([[0.0], [1.0], [3.0]], [0, 0, 1]).save('m')"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
    assert shown("inspect", "m")["problem"].startswith("kernel custom, loss hinge")
    assert "cannot hold" in failure("predict", "m", write("new", "0 1:2\n"))
