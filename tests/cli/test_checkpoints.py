"""Fits that are killed, and go on."""

import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from command_line import failure, lines, report, run

KEEPING = ("--checkpoint", "progress", "--checkpoint-every", "0", "--threads", "1")


@pytest.fixture(autouse=True)
def _data(_in_an_empty_folder):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (8000, 5))
    y = np.sin(3 * x[:, 0]) + x[:, 1] * x[:, 2] + rng.normal(0, 0.3, len(x))
    np.save("data.npy", np.column_stack([x, y]))
    np.save("new.npy", x[:200] / 2)


def signalled(sign, words):
    """Sends it once the checkpoint has a value for each row. The process is held still while
    that is checked, so that it cannot finish first."""
    words = ["mercer", "train", "data.npy", "-o", "m", *words, *KEEPING]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while True:
            time.sleep(0.002)
            process.send_signal(signal.SIGSTOP)
            assert process.poll() is None
            has_record = Path("progress").exists() and Path("progress").stat().st_size > 70_000
            if has_record:
                process.send_signal(sign)
            process.send_signal(signal.SIGCONT)
            if has_record:
                return process.communicate(timeout=60)[1].decode(), process.returncode


@pytest.mark.parametrize(
    ("words", "tolerance"),
    [
        (("--loss", "epsilon_insensitive", "--tol", "1e-5"), 1e-3),
        (("--loss", "squared", "--memory", "30M", "--method", "exact"), 1e-3),
        (("--loss", "absolute", "--method", "nystrom", "--rank", "100", "--tol", "1e-6"), 1e-3),
        (("--loss", "absolute", "--method", "cells", "--budget", "3%"), 0),
    ],
    ids=["svr", "ridge", "nystrom", "cells"],
)
def test_a_killed_fit_goes_on_to_the_same_answer(words, tolerance):
    whole = report("train", "data.npy", "-o", "whole", *words, "--threads", "1")
    assert signalled(signal.SIGKILL, words)[1] == -signal.SIGKILL
    assert not Path("m").exists()
    resumed = report("train", "data.npy", "-o", "m", *words, *KEEPING)
    assert any(note.startswith("Resumed from") for note in resumed["notes"])
    assert resumed["stop_reason"] == whole["stop_reason"]
    assert resumed["lower_bound"] == pytest.approx(whole["lower_bound"], rel=1e-4)
    predictions = [np.array(lines("predict", m, "new.npy"), float) for m in ("m", "whole")]
    np.testing.assert_allclose(*predictions, rtol=0, atol=tolerance)
    assert not Path("progress").exists()


def test_ctrl_c_saves_the_best_model_so_far_and_keeps_the_checkpoint():
    words = ("--loss", "absolute", "-C", "1000")
    errors, status = signalled(signal.SIGINT, words)
    assert status == 130
    assert errors.endswith("mercer: interrupted; the best model so far is saved in m\n")
    saved = report("inspect", "m", "--encoding-only")
    assert saved["stop_reason"] == "cancelled"
    assert saved["support_vectors"] > 0

    kept = Path("progress").read_bytes()
    assert "other data, settings" in failure("train", "data.npy", "-o", "m", *KEEPING)
    assert Path("progress").read_bytes() == kept
    assert (
        b"will resume"
        in run(
            "train", "data.npy", "-o", "m", *words, *KEEPING, "--method", "auto", "--time", "0.1"
        ).stderr
    )
    assert Path("progress").exists()


def test_a_checkpoint_takes_the_place_of_no_other_file():
    before = Path("data.npy").read_bytes()
    assert "not a checkpoint" in failure("train", "data.npy", "-o", "m", "--checkpoint", "data.npy")
    assert Path("data.npy").read_bytes() == before
    assert "same file" in failure("train", "data.npy", "-o", "m", "--checkpoint", "./m", status=2)
    assert "cannot write no/c" in failure("train", "data.npy", "-o", "m", "--checkpoint", "no/c")
