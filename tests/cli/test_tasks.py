"""The nu forms, one class and probabilities, through train, predict, certify and inspect."""

import numpy as np
import pytest
from command_line import failure, last_column, lines, prices, report, rings, run, write

import mercer


def test_a_nu_classifier_keeps_nu_of_the_rows_and_is_the_c_classifier_that_it_names():
    write("train.csv", rings(300))
    fit = report("train", "train.csv", "-o", "nu", "--nu", 0.4, "--tol", 1e-6)
    assert (fit["problem"]["nu"], fit["problem"]["c"]) == (0.4, None)
    assert 0.4 * 300 <= fit["support_vectors"] < 0.5 * 300
    assert report("certify", "nu", "train.csv")["gap"] < 1e-4 * abs(fit["objective"])

    plain = report(
        "train", "train.csv", "-o", "c", "--warm-start", "nu", "-C", fit["equivalents"][0]
    )
    assert plain["problem"]["nu"] is None
    assert lines("predict", "c", "train.csv") == lines("predict", "nu", "train.csv")
    assert "loss hinge, nu 0.4\n" in run("inspect", "nu").stdout.decode()


def test_a_nu_regression_shows_its_tube_in_the_targets_units():
    write("train.csv", prices(200))
    shown = lines("train", "train.csv", "-o", "model", "--nu", 0.3, "-C", 0.2, "--probabilities")
    tube = float(next(line for line in shown if "half-width" in line).split()[-1])
    predictions = np.array(lines("predict", "model", "train.csv"), dtype=float)
    errors = np.abs(predictions - np.array(last_column("train.csv"), dtype=float))
    assert np.mean(errors > 1.05 * tube) <= 0.3 <= np.mean(errors > 0.95 * tube)
    assert any(line.startswith("Laplace error scale") for line in shown)


def test_one_class_takes_every_column_and_finds_the_outliers():
    write("train.csv", prices(300))
    fit = report("train", "train.csv", "-o", "model", "--task", "one-class", "--nu", 0.1)
    assert (fit["task"], fit["target"], fit["features"]) == ("one-class", None, 3)
    assert report("predict", "model", "train.csv")["outliers"] == pytest.approx(30, abs=8)
    assert report("certify", "model", "train.csv")["gap"] < 1e-3 * abs(fit["objective"])
    assert report("inspect", "train.csv", "--task", "one-class")["features"] == 3
    assert isinstance(mercer.load("model"), mercer.OneClassSVM)

    write("new.csv", "a,b,price,sign,word\n0,0.5,490000,1,fine\n0,0.5,9e6,-1,odd\n")
    assert lines("predict", "model", "new.csv") == ["1", "-1"]
    assert report("predict", "model", "new.csv")["accuracy"] is None
    assert report("predict", "model", "new.csv", "--target", "sign")["accuracy"] == 1


def test_one_class_on_a_libsvm_file_is_scored_only_on_labels_of_1_and_minus_1():
    rows = "".join(f"7 1:{k % 10 / 10} 2:{k // 10 / 10}\n" for k in range(100))
    flags = ("--task", "one-class", "--gamma", 1, "--probabilities")
    run("train", write("train", rows), "-o", "model", *flags)
    assert report("predict", "model", "train")["accuracy"] is None
    assert report("certify", "model", "train")["problem"]["nu"] == 0.5
    write("test", "1 1:0.45 2:0.45\n-1 1:9\n")
    assert report("predict", "model", "test")["accuracy"] == 1
    shown = lines("predict", "model", "test", "--probabilities")
    assert (shown[0], shown[2]) == ("prediction,normal,outlier", "-1,0.001,0.999")


def test_probabilities_come_under_their_labels(model):
    assert "train it with --probabilities" in failure(
        "predict", model, "test.csv", "--probabilities"
    )
    assert report("train", "train.csv", "-o", model, "--probabilities")["has_probabilities"]
    first, *rest = (
        line.split(",") for line in lines("predict", model, "test.csv", "--probabilities")
    )
    assert first == ["prediction", "inner", "outer"]
    shares = np.array([cells[1:] for cells in rest], dtype=float)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert [cells[0] for cells in rest] == lines("predict", model, "test.csv")
    result = report("predict", model, "test.csv", "--probabilities")
    assert result["probabilities"] == shares.tolist()
    assert result["accuracy"] > 0.9


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--nu 0", '--nu: "0" is not a number above 0 and at most 1'),
        ("--nu 0.5 -C 2", "C or lambda does not go with --nu"),
        ("--nu 0.5 --loss logistic", "the logistic loss does not go with --nu"),
        ("--nu 0.5 --no-intercept", "--no-intercept does not go with --nu"),
        ("--task one-class --class-weight balanced", "does not go with --task one-class"),
        ("--task one-class --target zone", "one-class has no target"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(flags, message):
    write("train.csv", rings(50))
    assert message in failure("train", "train.csv", "-o", "model", *flags.split(), status=2)


def test_certify_takes_no_objective_for_a_model_that_has_its_own(model):
    assert "records its own" in failure("certify", model, "train.csv", "-C", 2, status=2)
