"""mercer frontier."""

import csv
import math
import re
from pathlib import Path

import pytest
from command_line import failure, lines, prices, report, rings, run, write


def test_train_takes_the_flags_that_it_recommends():
    data = write("train.csv", rings(1000))
    text = "\n".join(
        lines("frontier", data, "-C", 10, "--budgets", "0.01%,5%,20%", "--slack", 0.05)
    )
    flags = re.search(r"^recommended budget +(.*)$", text, re.MULTILINE)[1].split()
    assert flags[:2] == ["--budget", "50000"]
    run("train", data, "-o", "model.mercer", "-C", 10, *flags)
    assert report("predict", "model.mercer", write("test.csv", rings(400, 1)))["accuracy"] > 0.9


def test_the_error_is_in_the_target_s_units_and_the_page_has_the_same_numbers():
    data = write("prices.csv", prices(200))
    found = report("frontier", data, "--methods", "all", "--ranks", 20, "--html", "page.html")
    with open(data) as file:
        targets = [float(row["price"]) for row in csv.DictReader(file)]
    mean = sum(targets) / 200
    held = [targets[row] for row in found["held_out_rows"]]
    spread = math.sqrt(sum((target - mean) ** 2 for target in held) / 40)
    assert found["constant_error"] == pytest.approx(spread, rel=0.05)
    assert found["best"]["error"] < spread / 5
    assert {"cur", "early_stopping"} < {point["method"] for point in found["points"]}
    page = Path("page.html").read_text()
    assert all(f">{point['error']:,.0f}<" in page for point in found["points"])


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--budgets 1%,,2%", 2, "--budgets"),
        ("--ranks 0", 2, "--ranks"),
        ("--methods best", 2, "unknown method"),
        ("--methods all,cur", 2, "all stands for the whole list"),
        ("--held-out 1", 2, "--held-out"),
        ("--html -", 2, "not to standard output"),
        ("--html train.csv", 2, "train.csv"),
        ("--kernel linear --methods features", 1, "shift-invariant"),
        ("--task one-class", 1, "no held-out error"),
        ("--memory 1K", 1, "too small"),
    ],
)
def test_what_cannot_be_swept_is_refused(flags, status, message):
    data = write("train.csv", rings(60))
    assert message in failure("frontier", data, *flags.split(), status=status)


def test_a_tuned_model_stands_for_its_flags_and_other_flags_override_it():
    data = write("train.csv", rings(200))
    own = ["--kernel", "laplacian", "--loss", "logistic", "--no-scale"]
    run("tune", data, "-o", "tuned", "--gammas", "0.7", "--cs", "13", "--folds", 2, *own)

    def exact(*flags):
        found = report("frontier", data, "--methods", "exact", *flags)
        return found["lower_bound"], found["best"]["error"]

    assert exact("--model", "tuned") == exact(*own, "-g", 0.7, "-C", 13) != exact()
    assert exact("--model", "tuned", "-C", 2) == exact(*own, "-g", 0.7, "-C", 2)


def test_a_model_that_cannot_be_fitted_again_is_refused_and_none_is_overwritten():
    data = write("train.csv", rings(60))
    run("train", data, "-o", "model")
    assert "--model needs data" in failure(
        "frontier", write("o.csv", prices(20)), "--model", "model"
    )
    assert "input" in failure("frontier", data, "--model", "model", "--html", "model", status=2)
    run("svm-train", write("rows", "1 1:1\n-1 1:2\n"), "theirs")
    assert "does not record its C" in failure("frontier", "rows", "--model", "theirs", status=2)
