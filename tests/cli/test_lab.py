"""mercer lab."""

from pathlib import Path

import numpy as np
import pytest
from command_line import failure, lines, report


def test_every_claim_is_confirmed_by_the_figures():
    found = report("lab", "--trials", 2)
    experiments = {one["name"]: one for one in found["experiments"]}
    assert found["holds"]
    assert all(one["claims"] for one in experiments.values())

    def curve(experiment, learner):
        return [one for one in experiments[experiment]["measurements"] if one["learner"] == learner]

    bounded = set()
    for one in (one for each in experiments.values() for one in each["measurements"]):
        budget = one["setting"]["budget"]
        assert budget is None or all(trial["evaluations"] <= budget for trial in one["trials"])
        if one["bounds"]:
            bounded.add(one["learner"])
            assert one["error"]["mean"] >= max(one["bounds"].values()) * (1 - 1e-9)
    assert bounded >= {
        *("paper_subsample", "subsample", "nystrom", "average", "cur"),
        *("budget_perceptron", "forgetron", "batch_perceptron", "early_stopping"),
        *("nystrom_features", "random_features"),
    }
    omitted = {one["learner"] for one in experiments["corollary3"]["omissions"]}
    assert omitted >= {"features", "doubly_stochastic"}
    on_points = curve("theorem1", "doubly_stochastic")
    assert [(one["error"]["mean"] > 0, one["bounds"]) for one in on_points] == [(True, {})] * 5

    for name, wanted in [("theorem1", -0.25), ("corollary2", -0.5)]:
        for learner in ("paper_subsample", "subsample", "zero"):
            points = [
                (one["setting"]["budget"], one["error"]["mean"]) for one in curve(name, learner)
            ]
            slope = np.polyfit(*np.log(points).T, 1)[0]
            assert slope == pytest.approx(wanted, abs=0.05)
            assert experiments[name]["slopes"][learner] == pytest.approx(slope)

    for one in curve("threshold", "paper_subsample"):
        share = one["error"]["mean"] / one["zero_error"]
        assert share > 0.5 or not one["bounds"]
        assert share < 0.05 or one["setting"]["budget"] < 256 * one["setting"]["d"] ** 2

    (linear,) = curve("linear", "exact")
    assert linear["error"]["mean"] == pytest.approx(0, abs=1e-12)
    assert [trial["evaluations"] for trial in linear["trials"]] == [0, 0]

    products = np.array([0.25, 0.5, 1, 2, 4])
    for learner, expected in [
        ("nystrom_features", 1 / (2 * products**2 * (1 + products))),
        ("nystrom", 1 / (2 * (1 + products))),
        ("label_feature", 0 * products),
    ]:
        errors = [one["error"]["mean"] for one in curve("theorem3", learner)]
        assert errors == pytest.approx(expected)


def test_it_runs_what_is_chosen_and_states_each_claim():
    words = ["--experiment", "linear", "--experiment", "theorem2", "--method", "cur,nystrom"]
    text = "\n".join(lines("lab", *words, "--trials", 2, "--seed", 5, "--html", "lab.html"))
    assert "confirmed 3 of its 3 claims" in text
    assert text.count("Confirmed.") == 3
    assert "nystrom" in text
    assert "average" not in text
    assert "Theorem 1:" not in text
    assert "zero (control)" in Path("lab.html").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--experiment", "theorem9"], "one of theorem1"),
        (["--method", "newton"], "choose from auto"),
        (["--trials", "1"], "--trials"),
    ],
)
def test_bad_flags_are_usage_errors(words, message):
    assert message in failure("lab", *words, status=2)
