"""Each command does its job, and prints what the manual says."""

import bz2
import csv
import gzip
import lzma
import math
import re
from pathlib import Path

import numpy as np
import pytest
from command_line import last_column, lines, prices, report, rings, run, write, zstd_frame

import mercer

ROOT = Path(__file__).resolve().parents[2]
REPORT = {
    "method",
    "kernel_evaluations",
    "seconds",
    "stop_reason",
    "objective",
    "lower_bound",
    "gap",
}


def test_defaults_learn_a_raw_table(model):
    predicted = lines("predict", model, "test.csv")
    right = [a == b for a, b in zip(predicted, last_column("test.csv"), strict=True)]
    result = report("predict", model, "test.csv")
    assert result["accuracy"] == sum(right) / 200 > 0.9
    assert result["predictions"] == predicted
    assert result.keys() >= REPORT


@pytest.mark.parametrize("flags", [[], ["--loss", "squared"], ["--alpha", "0.01"]])
def test_regression_predicts_in_the_targets_units(flags):
    run("train", write("train.csv", prices(400)), "-o", "m", *flags)
    rmse = report("predict", "m", write("test.csv", prices(100, seed=1)), "-o", "out")["rmse"]
    predicted = [float(line) for line in Path("out").read_text().splitlines()]
    truth = [float(cell) for cell in last_column("test.csv")]
    assert rmse == pytest.approx(math.dist(predicted, truth) / 10)
    assert rmse < 10_000


def test_rows_without_a_target_are_predicted_and_not_scored(model):
    result = report("predict", model, write("new.csv", "soil,north,east\nclay,0,500000\n"))
    assert (result["predictions"], result["accuracy"]) == (["inner"], None)


def test_certify_confirms_the_report(model):
    fit, certificate = report("inspect", model), report("certify", model, "train.csv")
    assert (fit["method"], fit["stop_reason"]) == ("exact", "converged")
    assert 0 <= certificate["gap"] <= fit["gap"] < 1e-3
    assert certificate["objective"] == pytest.approx(fit["objective"], abs=fit["gap"])


@pytest.mark.parametrize(("text", "budget"), [("5%", 50_000), ("0.05", 50_000), ("2e4", 20_000)])
def test_a_budget_is_kept_and_shown(text, budget):
    flags = ["--budget", text, "--method", "subsample"]
    fit = report("train", write("train.csv", rings(1000)), "-o", "m", *flags)
    assert 0 < fit["kernel_evaluations"] <= fit["budget"] == budget
    assert (fit["method"], fit["stop_reason"], fit["gap"]) == ("subsample", "budget", None)
    assert report("predict", "m", "train.csv")["accuracy"] > 0.8
    assert report("certify", "m", "train.csv")["gap"] > 0


def test_flags_reach_the_problem():
    flags = "--kernel poly --degree 2 --gamma 0.5 --coef0 -1 -C 3 --no-intercept"
    data = write("train.libsvm", "-1 1:1\n-1 1:2\n-1 1:3\n+1 2:1\n")
    weights = ["--class-weight", "balanced", "--class-weight", "-1=3"]
    problem = report("train", data, "-o", "m", *flags.split(), *weights)["problem"]
    assert problem["kernel"] == {"name": "poly", "degree": 2, "gamma": 0.5, "coef0": -1}
    assert (problem["c"], problem["intercept"]) == (3, False)
    assert problem["class_weights"] == [{"label": -1, "weight": 2}, {"label": 1, "weight": 2}]
    idle = report("train", data, "-o", "m", "--degree", "2")["warnings"]
    assert idle == ["--degree has no effect with the rbf kernel."]


def test_a_weight_of_two_is_a_row_given_twice():
    flags = ["--no-scale", "--gamma", "1", "--loss", "squared"]
    run("train", write("a.csv", "x,y,w\n0,1,2\n1,3,1\n2,2,1\n"), "-o", "a", "--weight", "w", *flags)
    run("train", write("b.csv", "x,y\n0,1\n0,1\n1,3\n2,2\n"), "-o", "b", *flags)
    expected = report("predict", "b", "a.csv")["predictions"]
    assert report("predict", "a", "a.csv")["predictions"] == pytest.approx(expected, abs=1e-4)
    assert report("certify", "a", "a.csv")["gap"] < 1e-6


@pytest.mark.parametrize(
    "compress", [bytes, gzip.compress, bz2.compress, lzma.compress, zstd_frame]
)
def test_compression_is_found_from_content_in_files_and_pipes(model, compress):
    expected, packed = lines("predict", model, "test.csv"), compress(Path("test.csv").read_bytes())
    Path("data").write_bytes(packed)
    assert lines("predict", model, "data") == expected
    assert lines("predict", model, "-", input=packed) == expected


def test_inspect_shows_data_as_training_encodes_it(model):
    data, trained = report("inspect", "train.csv"), report("inspect", model)
    assert (data["kind"], trained["kind"]) == ("data", "model")
    assert data["schema"] == trained["schema"]
    assert data["class_rows"] == [last_column("train.csv").count(c) for c in ("inner", "outer")]
    for name in ("train.csv", model):
        assert re.search(r'soil +one-hot: "clay", "sand"', run("inspect", name).stdout.decode())


def test_labels_stay_text():
    labels = ["=1+1", "\x1b[2Jx", 'a,"b"', "two\nlines", "-", "caf\xe9"]
    with Path("train.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("x\x1b]0;t\x07", "y"), *enumerate(labels)])
    outputs = [run("train", "train.csv", "-o", "m", "-C", "1000"), run("inspect", "m")]
    outputs.append(run("predict", "m", "train.csv"))
    assert not any(b"\x1b" in output.stdout + output.stderr for output in outputs)
    cells = [row[0] for row in csv.reader(outputs[-1].stdout.decode().splitlines())]
    assert cells == ["'=1+1", r"\x1b[2Jx", 'a,"b"', r"two\nlines", "-", "café"]
    assert report("predict", "m", "train.csv")["predictions"] == labels


def test_version():
    assert re.fullmatch(r"mercer \d+\.\d+\.\d+ \(.+\)", lines("--version")[0])


@pytest.mark.parametrize(
    ("name", "data"),
    [
        *((name, name) for name in ("classifier", "regressor", "sparse")),
        ("cells", "regressor"),
        ("features", "regressor"),
        ("landmarks", "classifier"),
        ("nu", "classifier"),
    ],
)
def test_models_saved_in_format_1_still_predict_the_same(name, data):
    sample = ROOT / "tests" / "data" / "format-1" / name
    predicted = lines("predict", sample.with_suffix(".mercer"), sample.with_name(f"{data}.data"))
    expected = sample.with_suffix(".expected").read_text(encoding="utf-8").splitlines()
    if data == "regressor":
        # Another instruction set rounds its float32 tiles differently.
        predicted, expected = (
            [*map(float, predicted)],
            pytest.approx([*map(float, expected)], rel=1e-5),
        )
    assert predicted == expected


@pytest.mark.parametrize(
    ("name", "data"), [("probabilities", "classifier"), ("one-class", "regressor")]
)
def test_models_saved_in_format_1_still_give_the_same_probabilities(name, data):
    sample = ROOT / "tests" / "data" / "format-1" / name
    files = sample.with_suffix(".mercer"), sample.with_name(f"{data}.data")
    predicted = lines("predict", *files, "--probabilities")
    expected = sample.with_suffix(".expected").read_text(encoding="utf-8").splitlines()
    assert predicted[0] == expected[0]
    voted = csv.reader(lines("predict", *files))
    rows = zip(csv.reader(predicted[1:]), csv.reader(expected[1:]), voted, strict=True)
    for own, saved, label in rows:
        assert own[:1] == label
        assert [*map(float, own[1:])] == pytest.approx([*map(float, saved[1:])], abs=1e-5)


def test_a_model_of_format_1_reads_decimal_marks_as_it_did():
    sample = ROOT / "tests" / "data" / "format-1" / "marks"
    for data in ("marks.data", "marks-comma.data"):
        predicted = lines("predict", sample.with_suffix(".mercer"), sample.with_name(data))
        assert predicted == sample.with_suffix(".expected").read_text().splitlines()


@pytest.mark.parametrize("folder", ["format-1", "format-2"])
def test_saved_caches_still_hold_the_same_rows(folder):
    sample = ROOT / "tests" / "data" / folder / "dialect"
    predicted = lines("predict", sample.with_suffix(".mercer"), sample.with_suffix(".cache"))
    expected = sample.with_suffix(".expected").read_text().splitlines()
    assert [*map(float, predicted)] == pytest.approx([*map(float, expected)], rel=1e-5)


@pytest.mark.parametrize("name", ["pca", "nystroem", "sampler"])
def test_transformers_saved_in_format_1_still_give_the_same_features(name):
    sample = ROOT / "tests" / "data" / "format-1" / name
    model, data = sample.with_suffix(".mercer"), sample.with_name("transformer.data")
    expected = np.loadtxt(sample.with_suffix(".expected"), delimiter=",")
    assert np.loadtxt(lines("predict", model, data), delimiter=",") == pytest.approx(expected)
    loaded = mercer.load(model)
    assert loaded.transform(np.loadtxt(data, delimiter=",")) == pytest.approx(expected)
    assert not any("nan" in line for line in lines("inspect", model))
    if name == "pca":
        assert loaded.eigenvalues_ == pytest.approx((expected**2).sum(axis=0))
        assert loaded.inverse_transform(expected).shape == (20, 3)
