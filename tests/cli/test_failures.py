"""A failure names its cause, sets the status, and loses nothing."""

import gzip
import lzma
import os
import pty
import resource
import select
import signal
import subprocess
from pathlib import Path

import pytest
from command_line import failure, lines, noise, run, write


def folder():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--gamma abc", '--gamma: "abc"'),
        ("--gamma nan", '--gamma: "nan"'),
        ("-C 1,5", '-C: "1,5"'),
        ("-C 0", "above 0"),
        ("-C 1 --lambda 1", "excludes"),
        ("--kernel cubic", "rbf"),
        ("--budget lots", "not a budget"),
        ("--time soon", "not a time"),
        ("--threads 1e10", "at most"),
        ("--degree 2.5", "whole number"),
        ("--class-weight 3", "LABEL=WEIGHT"),
        ("--task regress --loss logistic", "--loss logistic is for classification"),
        ("--task regress --class-weight balanced", "--class-weight is for classification"),
        ("--loss cubic", "quantile"),
        ("--tau 1", "between 0 and 1"),
        ("--radius 0", "above 0"),
        ("--method guess", "nystrom"),
        ("--landmarks best", "rpcholesky"),
        ("--landmarks greedy --method cells", "--landmarks is for --method nystrom"),
        ("--kernel custom", "use precomputed"),
        ("--loss hinge --alpha 1", "--alpha is for"),
        ("--colour", "--colour"),
    ],
)
def test_a_bad_flag_is_a_usage_error(flags, cause):
    assert cause in failure("train", "absent.csv", "-o", "m", *flags.split(), status=2)


def test_a_command_and_its_files_are_required():
    assert "train, predict" in failure(status=2)
    assert "train, predict" in failure("fit", "data.csv", status=2)
    assert "--output" in failure("train", "data.csv", status=2)
    assert "DATA" in failure("predict", "m", status=2)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"a,b,y\n1,2,0\n3,1\n4,5,1\n", "bad, line 3"),
        (b"a,y\n1,0\n2,0\n", "at least two classes"),
        (b"1 1:1\n0 1:nan\n", 'bad, line 2: "1:nan"'),
        (b"", "bad: there is no data"),
        (gzip.compress(noise(5000).encode())[:-200], "cut short"),
        (lzma.compress(noise(5000).encode())[:-200], "cut short"),
        (bytes(range(256)), "binary file"),
    ],
    ids=["ragged", "one class", "nan", "empty", "gzip", "xz", "binary"],
)
def test_bad_data_leaves_the_old_model(model, contents, cause):
    Path("bad").write_bytes(contents)
    before = folder()
    assert cause in failure("train", "bad", "-o", model)
    assert folder() == before


def test_wrong_files_are_named(model):
    assert "cannot open absent.csv: No such file" in failure("train", "absent.csv", "-o", "m")
    assert "Is a directory" in failure("train", ".", "-o", "m")
    assert "test.csv: this is not a Mercer model" in failure("predict", "test.csv", model)
    assert "this is a Mercer model" in failure("predict", model, model)
    Path("cut.mercer").write_bytes(Path(model).read_bytes()[:-100])
    assert "cut.mercer: the model is cut short" in failure("inspect", "cut.mercer")


@pytest.mark.parametrize("output", ["nowhere/m", "."])
def test_an_unwritable_output_is_found_before_the_data_is_read(output):
    assert f"cannot write {output}" in failure("train", "absent.csv", "-o", output)


def test_an_output_never_replaces_an_input(model):
    Path("link").symlink_to("train.csv")
    before = folder()
    assert "overwrite" in failure("train", "train.csv", "-o", "link", status=2)
    assert "overwrite" in failure("predict", model, "test.csv", "-o", f"./{model}", status=2)
    with Path("train.csv").open() as data:
        assert "overwrite" in failure("train", "-", "-o", "train.csv", status=2, stdin=data)
    assert folder() == before


def test_a_write_that_fails_halfway_leaves_the_old_model(model):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    before = folder()
    assert "cannot write" in failure("train", "test.csv", "-o", model, preexec_fn=limit_file_size)
    assert folder() == before


def test_saving_keeps_links_and_permissions(model):
    Path(model).chmod(0o600)
    Path("latest").symlink_to(model)
    run("train", "test.csv", "-o", "latest")
    assert Path("latest").is_symlink()
    assert Path(model).stat().st_mode & 0o777 == 0o600
    assert any("200 of 200 rows" in line for line in lines("inspect", model))


def test_predictions_that_cannot_be_written_are_an_error(model):
    with Path("test.csv").open() as read_only:
        message = failure("predict", model, "test.csv", stdout=read_only)
    assert "cannot write standard output" in message


def test_ctrl_c_before_a_fit_leaves_the_old_model(model):
    before = folder()
    words = ["mercer", "train", "-", "-o", model]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(noise(10_000).encode())  # More than a pipe holds, so it is reading.
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130
    assert folder() == before


def test_a_terminal_shows_progress_and_ctrl_c_ends_the_fit(model):
    write("hard", noise(100_000))
    before = folder()
    terminal, stderr = pty.openpty()
    words = [
        "mercer",
        "train",
        "hard",
        "-o",
        model,
        "-C",
        "1e6",
        "--gamma",
        "100",
        "--threads",
        "1",
    ]
    with subprocess.Popen(words, stderr=stderr, env={**os.environ, "TERM": "xterm"}) as process:
        try:
            shown = b""
            while b"evaluations" not in shown:
                assert select.select([terminal], [], [], 60)[0], shown
                shown += os.read(terminal, 4096)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=5) == 130
        finally:
            process.kill()
            os.close(terminal)
            os.close(stderr)
    assert folder().items() >= before.items()
    assert b"\r" not in run("train", "hard", "-o", "m", "--time", "0.5", "-C", "1e6").stderr
