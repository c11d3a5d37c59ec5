"""What mercer tune and mercer frontier say a score is worth."""

import math
import re
import statistics

import pytest
from command_line import last_column, lines, prices, report, rings, write

TUNE = ["-o", "model.mercer", "--gammas", "0.5", "--cs", "10"]


def printed(*words):
    """By name, each score and the best constant's."""
    pattern = r"(.+?)  +(\S+?)%?(?: ± \S+)? \(best constant (\S+?)%?\)"
    rows = [re.fullmatch(pattern, line.replace(",", "")) for line in lines(*words)]
    return {row[1]: (float(row[2]), float(row[3])) for row in rows if row}


def test_tune_gives_a_regressions_error_in_the_targets_units_too():
    data = write("prices.csv", prices(100))
    deviation = statistics.pstdev(map(float, last_column(data)))
    scores = printed("tune", data, *TUNE)
    assert list(scores) == ["minus the mean squared error", "RMSE in the target's units"]
    (score, constant), errors = scores.values()
    assert constant == -1
    assert errors == pytest.approx((deviation * math.sqrt(-score), deviation), rel=1e-5)


def test_tune_scores_classes_by_accuracy_or_by_log_loss():
    data = write("train.csv", rings(200))
    share = last_column(data).count("inner") / 200
    entropy = -share * math.log(share) - (1 - share) * math.log(1 - share)
    tuning = report("tune", data, *TUNE)["tuning"]
    assert printed("tune", data, *TUNE) == {
        "accuracy": pytest.approx((tuning["best"]["score"], max(share, 1 - share))),
        "AUC": pytest.approx((tuning["auc"], 0.5), abs=5e-5),
        "log-loss": pytest.approx((tuning["log_loss"], entropy), abs=5e-5),
    }
    tuned = report("tune", data, "--log-loss", *TUNE)
    assert tuned["tuning"]["constant_score"] == pytest.approx(-entropy)
    assert -tuned["tuning"]["best"]["score"] == tuned["tuning"]["log_loss"] < entropy / 2
    assert tuned["has_probabilities"]


def test_frontier_prints_its_best_fits_scores_beside_a_constants():
    words = ["frontier", write("train.csv", rings(200)), "--ranks", 20]
    found = report(*words)
    errors = 100 * found["best"]["error"], 100 * found["constant_error"]
    assert printed(*words) == {
        "lowest error rate": pytest.approx(errors),
        "AUC": pytest.approx((found["auc"], 0.5), abs=5e-5),
        "log-loss": pytest.approx((found["log_loss"], found["constant_log_loss"]), abs=5e-5),
    }
    words[1] = write("prices.csv", prices(100))
    assert list(printed(*words)) == ["lowest RMSE"]
