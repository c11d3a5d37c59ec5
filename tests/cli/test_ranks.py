"""train, tune and certify under mpirun, and Python under mpi4py: all on this machine."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from command_line import lines, noise, report, run, write


def mpirun(ranks, *words):
    """More ranks than cores must share them, and none needs a network."""
    settings = {"btl": "self,vader", "pml": "ob1", "oob_tcp_if_include": "lo"}
    settings |= {"mpi_yield_when_idle": "1", "odls_base_sigkill_timeout": "0"}
    flags = [word for name, value in settings.items() for word in ("--mca", name, value)]
    flags += ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    return ["mpirun", *flags, "-n", str(ranks), *map(str, words)]


def on_ranks(ranks, *words):
    return subprocess.run(
        mpirun(ranks, *words), stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
    )


def shared_report(ranks, *words):
    result = on_ranks(ranks, "mercer", *words, "--json", "--threads", "1")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture
def waves():
    """Sorted by the target, and too many for one block of a remote operator."""
    x = np.random.default_rng(0).uniform(-1, 1, (4500, 3))
    y = np.sin(3 * x[:, 0]) + x[:, 1] * x[:, 2] + np.random.default_rng(1).normal(0, 0.1, len(x))
    order = np.argsort(y)
    np.save("numbers.npy", np.column_stack([x, y])[order])
    np.save("classes.npy", np.column_stack([x, y > 0])[order])


@pytest.mark.usefixtures("waves")
@pytest.mark.parametrize(
    ("words", "figure"),
    [
        (("classes.npy",), "lower_bound"),
        (("numbers.npy", "--loss", "squared"), "objective"),
        (("classes.npy", "--method", "nystrom", "--rank", "40"), "objective"),
    ],
    ids=["svm", "ridge", "nystrom"],
)
def test_one_two_and_four_ranks_reach_the_same_objective(words, figure):
    one, two, four = (shared_report(n, "train", *words, "-o", f"m{n}") for n in (1, 2, 4))
    assert [two[figure], four[figure]] == pytest.approx([one[figure]] * 2, rel=1e-5)
    assert four["notes"][-1].startswith("4 MPI ranks sent")
    alone, shared = report("certify", "m4", words[0]), shared_report(2, "certify", "m4", words[0])
    assert shared["objective"] == pytest.approx(alone["objective"], rel=1e-10)
    assert shared["objective"] == pytest.approx(four["objective"], rel=1e-5)
    assert shared["lower_bound"] == pytest.approx(alone["lower_bound"], rel=1e-3)


@pytest.mark.usefixtures("waves")
def test_the_budget_is_one_total_and_other_commands_run_once():
    said = shared_report(3, "train", "classes.npy", "-o", "m", "--budget", "2%")
    assert 0.5 * said["budget"] < said["kernel_evaluations"] <= said["budget"] == 0.02 * 4500**2
    predicted = on_ranks(2, "mercer", "predict", "m", "classes.npy").stdout.splitlines()
    assert predicted == lines("predict", "m", "classes.npy")
    assert report("predict", "m", "classes.npy")["accuracy"] > 0.9


@pytest.mark.usefixtures("waves")
def test_tune_on_two_ranks_makes_the_choice_of_one_process():
    words = ("tune", "classes.npy", "--gammas", "0.001,0.5", "--cs", "0.01,10", "--probabilities")
    alone, shared = report(*words, "-o", "a"), shared_report(2, *words, "-o", "b", "--html", "p")
    assert any(note.startswith("2 MPI ranks sent") for note in shared["notes"])
    assert shared["objective"] == pytest.approx(alone["objective"], rel=1e-4)
    assert len(lines("predict", "b", "classes.npy", "--probabilities")) >= 4500
    assert "<html" in Path("p").read_text()


def test_bad_input_on_one_rank_ends_them_all_with_one_message():
    write("data", noise(100) + "1 1:-0.5\n")
    result = on_ranks(3, "mercer", "train", "data", "-o", "m", "--kernel", "chi2", "--gamma", "1")
    assert result.returncode == 1
    (message,) = (line for line in result.stderr.splitlines() if line.startswith("mercer:"))
    assert "negative features" in message
    assert os.listdir() == ["data"]


def test_each_rank_of_a_script_does_its_own_jobs_before_and_after_a_shared_one():
    write("data", noise(100))
    run("train", "data", "-o", "m")
    script = """set -e
        mercer predict m data -o out$OMPI_COMM_WORLD_RANK
        mercer train data -o shared
        mercer predict m data > printed$OMPI_COMM_WORLD_RANK"""
    result = on_ranks(2, "sh", "-c", script)
    assert result.returncode == 0, result.stderr
    for name in ("out0", "out1", "printed0", "printed1"):
        assert Path(name).read_text().splitlines() == lines("predict", "m", "data")
    assert report("inspect", "shared", "--encoding-only")["training_rows"] == 100


@pytest.mark.parametrize(
    "script",
    [
        "mercer train data -o m$OMPI_COMM_WORLD_RANK",
        "cd $OMPI_COMM_WORLD_RANK; mercer train ../data -o m",
    ],
)
def test_ranks_with_different_fits_are_refused_with_advice_that_works(script):
    write("data", noise(100))
    for rank in "01":
        Path(rank).mkdir()
    result = on_ranks(2, "sh", "-c", script)
    assert result.returncode == 2
    assert result.stderr.count("set MERCER_MPI=0") == 1
    assert not list(Path().rglob("m*"))
    assert on_ranks(2, "sh", "-c", f"export MERCER_MPI=0; {script}").returncode == 0
    assert len(list(Path().rglob("m*"))) == 2


def test_a_second_fit_in_one_launch_runs_on_one_rank_and_is_refused_on_several():
    write("data", noise(100))
    script = "mercer train data -o first && mercer train data -o second"
    result = on_ranks(2, "sh", "-c", script)
    assert result.returncode == 1
    assert "give each its own mpirun" in result.stderr
    assert sorted(os.listdir()) == ["data", "first"]
    assert on_ranks(1, "sh", "-c", script).returncode == 0
    assert Path("second").exists()


def test_the_model_is_not_the_checkpoint_of_any_rank():
    words = ("train", write("data", noise(100)), "-o", "progress.1", "--checkpoint", "progress")
    assert "cannot be the same file" in on_ranks(2, "mercer", *words).stderr


def children(process):
    tasks = Path(f"/proc/{process.pid}/task").iterdir()
    return [int(pid) for task in tasks for pid in (task / "children").read_text().split()]


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def long_fit():
    """Two ranks, once they are solving."""
    words = ("train", "hard", "-o", "m", "-C", "1e6", "--gamma", "100", "--threads", "1")
    words += ("--checkpoint", "progress", "--checkpoint-every", "0")
    process = subprocess.Popen(
        mpirun(2, "mercer", *words), stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    while not Path("progress").exists() or Path("progress").stat().st_size < 1000:
        assert process.poll() is None
        time.sleep(0.01)
    return process


def test_the_death_of_a_rank_ends_them_all_and_leaves_the_old_model():
    Path(write("hard", noise(20_000))).chmod(0o600)
    write("m", "old")
    with long_fit() as process:
        ranks = children(process)
        os.kill(ranks[-1], signal.SIGKILL)
        errors = process.communicate(timeout=60)[1]
    assert process.returncode != 0
    assert errors.count("exited on signal 9") == 1
    assert Path("m").read_text() == "old"
    assert sorted(os.listdir()) == ["hard", "m", "progress", "progress.1"]
    assert Path("progress.1").stat().st_mode & 0o777 == 0o600
    deadline = time.monotonic() + 30
    while any(map(is_running, ranks)):
        assert time.monotonic() < deadline
        time.sleep(0.01)

    with long_fit() as process:
        size = Path("progress").stat().st_size
        while Path("progress").stat().st_size == size:
            time.sleep(0.01)
        os.kill(children(process)[-1], signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert "Resumed from 1 record" in errors
    assert errors.count("the best model so far is saved") == 1
    assert report("inspect", "m.partial", "--encoding-only")["stop_reason"] == "cancelled"
    assert Path("m").read_text() == "old"


def test_a_launcher_with_no_mercer_mpi_is_refused_rather_than_raced(tmp_path):
    program = next(
        Path(folder, "mercer") for folder in os.get_exec_path() if Path(folder, "mercer").exists()
    )
    lone = tmp_path / "mercer"
    lone.write_bytes(program.read_bytes())
    lone.chmod(0o755)
    launched = {**os.environ, "OMPI_COMM_WORLD_SIZE": "2", "OMPI_COMM_WORLD_RANK": "0"}
    result = subprocess.run([lone, "train", "--help"], env=launched, capture_output=True, text=True)
    assert result.returncode == 1
    assert "no mercer-mpi" in result.stderr
    assert run("train", "--help", env={**launched, "MERCER_MPI": "0"}).stdout


def test_python_takes_a_communicator():
    result = on_ranks(
        2, sys.executable, "-m", "mpi4py", Path(__file__).with_name("on_two_ranks.py")
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("agreed") == 2
