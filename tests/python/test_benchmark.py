"""The benchmark's figures mean what it says. No test here depends on how long anything took."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification

import cases
import data_sets
import tables
from measure import Result

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc")

BENCH = Path(tables.__file__).parent

# Both libraries must converge well for their objectives to agree.
COMPARE = """
import cases, compare
for name in "magic", "pol":
    cases.CASES[name].params.update(C=3, gamma=0.05, tol=1e-6)
compare.main()
"""


def write_table(folder, name, suffix=""):
    X, y = make_classification(900, random_state=0)
    rows = pd.DataFrame(X).add_prefix("x").assign(y=y)
    rows[:700].to_csv(folder / f"{name}.train.csv{suffix}", index=False)
    rows[700:].to_csv(folder / f"{name}.test.csv{suffix}", index=False)


def test_a_run_recomputes_the_same_dual_objective_for_both_libraries(tmp_path):
    write_table(tmp_path, "magic")
    write_table(tmp_path, "pol", ".xz")
    output = tmp_path / "figures.json"
    flags = ["magic", "pol", "--data", tmp_path, "--json", output, "--peers", "scikit-learn"]
    subprocess.run([sys.executable, "-c", COMPARE, *flags], cwd=BENCH, check=True)
    runs = json.loads(output.read_text())["cases"]
    assert list(runs) == ["magic", "pol"]
    assert runs["pol"]["libraries"]["scikit-learn"]["difference"] < 1e-4
    for case in runs.values():
        assert (case["shape"], case["stored_per_row"]) == ([700, 20], 20)
        ours, theirs = case["libraries"].values()
        assert ours["dual_objective"] == pytest.approx(theirs["dual_objective"], rel=1e-8)
        assert ours["score"] == pytest.approx(theirs["score"], abs=1e-4)
        assert ours["dual_infeasibility"] < 1e-9
        assert ours["peak_bytes"] > ours["working_bytes"] >= 0


def test_cases_without_their_data_are_skipped_unless_they_are_named(tmp_path, monkeypatch, capsys):
    def chosen(*names):
        monkeypatch.setattr(sys, "argv", ["bench", *names, "--data", str(tmp_path)])
        usual = ["a9a", "magic", "embeddings"]
        return data_sets.parse(data_sets.make_parser(""), cases.needs(), usual).cases

    write_table(tmp_path, "magic")
    assert chosen() == ["magic", "embeddings"]
    assert "Skipping a9a" in capsys.readouterr().err
    (tmp_path / "a9a.train.libsvm").touch()
    with pytest.raises(SystemExit, match=r"(?s)a9a.test.libsvm is missing.*LIBSVM's format.*UCI"):
        chosen("magic", "a9a")


def test_test_rows_are_encoded_and_scaled_as_the_training_rows_are(tmp_path):
    (tmp_path / "california.train.csv").write_text("x,kind,y\n1,a,10\n3,b,30\n")
    (tmp_path / "california.test.csv").write_text("x,kind,y\n5,b,50\n")
    case = cases.load("california", tmp_path)
    assert (case.X_test.tolist(), case.y_test.tolist()) == ([[3, -1, 1]], [3])
    (tmp_path / "news20.train.libsvm").write_text("1 1:3 3:4\n")
    (tmp_path / "news20.test.libsvm").write_text("2 2:7\n")
    case = cases.load("news20", tmp_path)
    assert (case.X_test.toarray().tolist(), case.X.indices.dtype) == ([[0, 1, 0]], np.int32)


def test_the_manual_credits_every_data_set():
    page = " ".join((BENCH.parent / "docs" / "benchmarks.md").read_text().split())
    for name, data in data_sets.DATA_SETS.items():
        assert " ".join(f"| {name} | {data.origin} | {data.credit} |".split()) in page
    assert {name for names in cases.needs().values() for name in names} <= {*data_sets.DATA_SETS}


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
