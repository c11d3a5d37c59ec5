"""mercer tune, and the tutorial that leads to it."""

import re
from pathlib import Path

import pytest
from command_line import failure, lines, prices, report, rings, write


def test_it_saves_the_model_that_train_makes_of_its_choice():
    data = write("train.csv", rings(400))
    tuned = report("tune", data, "-o", "tuned.mercer")
    best = tuned["tuning"]["best"]
    complete = [trial for trial in tuned["tuning"]["trials"] if trial["status"] == "complete"]
    assert best["score"] == pytest.approx(max(trial["score"] for trial in complete))
    trained = report("train", data, "-o", "trained.mercer", "-g", best["gamma"], "-C", best["c"])
    assert tuned["objective"] == trained["objective"]
    assert (
        tuned["kernel_evaluations"]
        == trained["kernel_evaluations"] + tuned["tuning"]["kernel_evaluations"]
    )
    assert (
        report("predict", "tuned.mercer", write("test.csv", rings(400, seed=1)))["accuracy"] > 0.95
    )


@pytest.mark.parametrize(
    ("flags", "gammas", "costs", "folds"),
    [
        ("--gammas 2,0.5 --cs 1:100:3 --folds 3", {0.5, 2}, {1, 10, 100}, 3),
        ("-g 0.5 --alphas 0.5,0.125", {0.5}, {1, 4}, 1),
        ("--kernel linear --lambdas 0.01 --loss squared --folds 4", {None}, {1}, 4),
        ("--gammas 1,2 -C 3 --nu 0.5", {1, 2}, {3}, 5),
        ("--gammas 1,2 --radius 2", {1, 2}, {None}, 5),
    ],
)
def test_the_flags_set_the_grid(flags, gammas, costs, folds):
    data = write("prices.csv", prices(100))
    tuning = report("tune", data, "-o", "model.mercer", "--no-prune", *flags.split())["tuning"]
    tried = {(trial["gamma"], trial["c"]) for trial in tuning["trials"]}
    assert tried == {(gamma, c) for gamma in gammas for c in costs}
    assert tuning["folds"] == folds


def test_the_text_and_the_page_have_the_choice():
    data = write("train.csv", rings(200))
    text = "\n".join(lines("tune", data, "-o", "m", "--gammas", "0.75,1e-9", "--html", "page.html"))
    assert re.search(r"^gamma +0.75$", text, re.MULTILINE)
    assert "5 folds on 200 rows" in text
    assert "5 folds on 200 rows" in Path("page.html").read_text()


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--cs 1,,2", 2, "--cs"),
        ("--cs 1:2", 2, "LOW:HIGH:N"),
        ("--cs 1 -C 1", 2, "exclude"),
        ("--gammas 1 -g 1", 2, "excludes"),
        ("--folds 1", 2, "--folds"),
        ("--html ./model.mercer", 2, "the same file"),
        ("--folds 61", 1, "from 2 to the 60 rows"),
        ("--folds loo", 1, "only for the squared loss"),
        ("--task one-class", 1, "cannot be cross-validated"),
    ],
)
def test_what_cannot_be_searched_is_refused(flags, status, message):
    data = write("train.csv", rings(60))
    assert message in failure("tune", data, "-o", "model.mercer", *flags.split(), status=status)
    assert not Path("model.mercer").exists()
