"""The benchmark's figures mean what it says. No test here depends on how long anything took."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import tables
from measure import Result

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc")

CASES = """
from types import SimpleNamespace
from sklearn.datasets import make_classification

CASES = {
    "classes": ("SVC", {"kernel": "rbf", "C": 3, "gamma": 0.05, "tol": 1e-6}, None),
    "values": ("SVR", {"kernel": "rbf", "C": 3, "gamma": 0.05, "tol": 1e-6}, None),
    "other": ("NoSuchEstimator", {}, None),
}

def load(name):
    X, y = make_classification(900, random_state=0)
    estimator, params, _ = CASES[name]
    return SimpleNamespace(
        estimator=estimator, params=params, X=X[:700], y=y[:700], X_test=X[700:], y_test=y[700:]
    )
"""


def test_a_run_recomputes_the_same_dual_objective_for_both_libraries(tmp_path):
    (tmp_path / "cases.py").write_text(CASES)
    script, output = Path(tables.__file__).with_name("compare.py"), tmp_path / "figures.json"
    flags = ["--folder", tmp_path, "--json", output, "--peers", "scikit-learn"]
    printed = subprocess.check_output([sys.executable, script, *flags], text=True)
    assert "Mercer has no NoSuchEstimator" in printed
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cases.py", "figures.json"]
    cases = json.loads(output.read_text())["cases"]
    assert list(cases) == ["classes", "values"]
    assert cases["values"]["libraries"]["scikit-learn"]["difference"] < 1e-4
    for case in cases.values():
        assert (case["shape"], case["stored_per_row"]) == ([700, 20], 20)
        ours, theirs = case["libraries"].values()
        assert ours["dual_objective"] == pytest.approx(theirs["dual_objective"], rel=1e-8)
        assert ours["score"] == pytest.approx(theirs["score"], abs=1e-4)
        assert ours["dual_infeasibility"] < 1e-9
        assert ours["peak_bytes"] > ours["working_bytes"] >= 0


@pytest.mark.parametrize("threads", [2, 16])
def test_the_serial_share_inverts_amdahls_law(threads):
    assert tables.serial_share(1 / (0.2 + 0.8 / threads), threads) == pytest.approx(0.2)


def test_ratios_use_best_times_and_a_stopped_peer_gives_only_a_bound():
    ours = Result("ok", fit_seconds=[3, 2], predict_seconds=[0.5, 1])
    finished = Result("ok", fit_seconds=[9, 8], predict_seconds=[1])
    stopped, starved = Result(fit_over=32), Result("out of memory")
    exact = {"mercer": ours, "a": finished, "b": stopped}
    bounded = {"mercer": ours, "a": starved, "b": stopped}
    assert (str(tables.fit_ratio(exact)), str(tables.predict_ratio(exact))) == ("4.00x", "2.00x")
    assert (str(tables.fit_ratio(bounded)), tables.predict_ratio(bounded)) == ("over 16.00x", None)
    assert tables.fit_ratio({"mercer": Result("stopped: precision", [1]), "a": finished}) is None
    summary = tables.summary({"one": exact, "two": bounded}, {"SVM cases": ["one", "two"]})
    assert "Fitting: over 8.00x, geometric mean of 2 of 2" in summary
    assert "Predicting: 2.00x, geometric mean of 1 of 2" in summary
