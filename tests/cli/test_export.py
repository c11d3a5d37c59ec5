"""mercer export writes models that other programs run to the command's own answers."""

import csv
import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from command_line import failure, lines, noise, prices, report, run, write


def exported(model, data, *flags):
    """onnxruntime's outputs for the rows of a CSV file."""
    result = report("export", model, "-o", "model.onnx", *flags)
    assert (result["format"], result["bytes"]) == ("onnx", Path("model.onnx").stat().st_size)
    onnx.checker.check_model("model.onnx", full_check=True)
    session = onnxruntime.InferenceSession("model.onnx")
    rows = list(csv.DictReader(Path(data).read_text().splitlines()))
    inputs = {
        port.name: np.array(
            [[row[port.name]] for row in rows], object if "string" in port.type else float
        )
        for port in session.get_inputs()
    }
    return session.run(None, inputs)


def test_a_classifier_takes_the_raw_columns(model):
    label, _, unseen = exported(model, "test.csv")
    assert label.tolist() == lines("predict", model, "test.csv")
    assert not unseen.any()


@pytest.mark.parametrize(
    "fit", [["train", "--probabilities"], ["auto", "--budget", 1_000_000]], ids=lambda fit: fit[0]
)
def test_a_regression_has_its_units_and_intervals(fit):
    run(*fit, write("prices.csv", prices(150)), "-o", "model.mercer")
    prediction, interval = exported("model.mercer", "prices.csv", "--interval", 0.8)
    expected = np.loadtxt(
        lines("predict", "model.mercer", "prices.csv", "--interval", 0.8)[1:], delimiter=","
    )
    np.testing.assert_allclose(np.column_stack([prediction, interval]), expected, rtol=0, atol=1e-6)


def test_values_that_were_named_as_missing_are_missing():
    rows = [
        f"{k % 7 or -999},{k % 3 or -999},{['x', 'y', '-999'][k % 5 % 3]},{k % 4 / 2}"
        for k in range(90)
    ]
    write("gaps.csv", "\n".join(["a,b,c,y", *rows]))
    run("train", "gaps.csv", "--missing=-999", "--categorical", "b", "-o", "model.mercer")
    label, *_, unseen = exported("model.mercer", "gaps.csv")
    expected = np.array(lines("predict", "model.mercer", "gaps.csv"), float)
    np.testing.assert_allclose(label, expected, rtol=0, atol=1e-6)
    assert not unseen.any()


def test_a_one_class_model_has_its_probabilities():
    run("svm-train", "-s", 2, "-b", 1, write("data", noise(200)), "model")
    run("export", "model", "-o", "model.onnx")
    rows = np.array([re.findall(r":(\S+)", line) for line in noise(300).splitlines()], float)
    label, probabilities, _ = onnxruntime.InferenceSession("model.onnx").run(
        None, {"X": rows[200:]}
    )
    new = write("new", "\n".join(noise(300).splitlines()[200:]))
    expected = np.loadtxt(lines("predict", "model", new, "--probabilities")[1:], delimiter=",")
    np.testing.assert_allclose(np.column_stack([label, probabilities]), expected, atol=1e-6)


def test_a_libsvm_model_predicts_the_same():
    run("train", write("data", noise(60)), "-o", "model.mercer")
    run("export", "model.mercer", "-o", "named.libsvm")
    run("export", "model.mercer", "-o", "flagged", "--format", "libsvm")
    assert Path("flagged").read_text() == Path("named.libsvm").read_text()
    run("svm-predict", "data", "flagged", "labels")
    assert Path("labels").read_text().split() == lines("predict", "model.mercer", "data")


def test_a_refusal_names_its_cause_and_changes_no_file(model):
    write("old", "kept")
    assert "regression" in failure("export", model, "-o", "old", "--interval", 0.9)
    assert "labels that are text" in failure("export", model, "-o", "old", "--format", "libsvm")
    assert "--interval" in failure("export", model, "-o", "a.libsvm", "--interval", 0.9, status=2)
    assert "overwrite an input" in failure("export", model, "-o", model, status=2)
    assert "standard output" in failure("export", model, "-o", "-", status=2)
    words = Path(__file__).parents[1] / "data/format-1/words.mercer"
    assert "callable kernel" in failure("export", words, "-o", "old")
    assert Path("old").read_text() == "kept"
