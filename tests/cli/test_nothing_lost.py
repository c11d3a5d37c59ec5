"""No command destroys a file that it was not meant to, loses its work, or shows private data."""

import bz2
import gzip
import lzma
import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from command_line import failure, lines, noise, report, run, write, zstd_frame

# Each way to write a file, and the kind that it writes. Every one of them reads `rows` or `model`.
WRITERS = {
    "train rows -o {}": "model",
    "tune rows --gammas 1 --cs 1 -o {}": "model",
    "compress model --rank 5 -o {}": "model",
    "export model --format libsvm -o {}": "model",
    "export model -o {}": "text",
    "svm-train rows {}": "model",
    "cache rows -o {}": "cache",
    "predict model rows -o {}": "text",
    "svm-predict rows libsvm {}": "text",
    "svm-scale -s {} rows": "text",
    "inspect rows --html {}": "text",
    "tune rows --gammas 1 --cs 1 -o tuned --html {}": "text",
}
# A fit that its time limit ends keeps its checkpoint.
KEEP_CHECKPOINT = "train rows -o timed -C 1e9 --tol 1e-12 --time 1e-9 --checkpoint {}"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root may give a file away")


@pytest.fixture(autouse=True)
def _files(_in_an_empty_folder):
    umask = os.umask(0o022)
    run("train", write("rows", noise(40)), "-o", "model")
    run("svm-train", "rows", "libsvm")
    yield
    os.umask(umask)


def words(command, output="out"):
    return command.format(output).split()


def mode(name):
    return Path(name).stat().st_mode & 0o777


def checkpoint_bytes(name="progress"):
    return Path(name).stat().st_size if Path(name).exists() else 0


@contextmanager
def solving(*flags, **options):
    """A fit onto `model` that would take hours, once it has something to save."""
    Path("progress").unlink(missing_ok=True)
    command = ["mercer", "train", "hard", "-o", "model", "-C", "1e6", "--gamma", "100", *flags]
    command += ["--checkpoint", "progress", "--checkpoint-every", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        try:
            while checkpoint_bytes() < 1000:
                assert process.poll() is None
                time.sleep(0.002)
            yield process
        finally:
            process.kill()


def test_ctrl_c_saves_beside_a_model_and_beside_an_earlier_partial_one():
    write("hard", noise(20_000))
    for partial in ("model.partial", "model.partial.2"):
        before = {path: path.read_bytes() for path in Path().glob("model*")}
        with solving(stderr=subprocess.PIPE, text=True) as process:
            process.send_signal(signal.SIGINT)
            summary, errors = process.communicate(timeout=60)
        assert process.returncode == 130
        assert errors.endswith(f"is saved in {partial}, and model is unchanged\n")
        assert summary.split()[-1] == partial
        assert report("inspect", partial, "--encoding-only")["stop_reason"] == "cancelled"
        assert {path: path.read_bytes() for path in before} == before


def test_a_command_that_was_started_with_ctrl_c_ignored_ignores_it():
    def ignore():
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    command = ["mercer", "train", "-", "-o", "model", "--budget", "1e5"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, preexec_fn=ignore) as process:
        process.stdin.write(noise(10_000).encode())  # More than a pipe holds, so it is reading.
        process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    assert report("inspect", "model", "--encoding-only")["training_rows"] == 10_000


@pytest.mark.parametrize(("command", "kind"), WRITERS.items())
def test_a_model_a_cache_or_a_checkpoint_gives_way_only_to_its_own_kind(command, kind):
    run("cache", "rows", "-o", "cache")
    run(*words(KEEP_CHECKPOINT, "checkpoint"))
    kinds = {"model": "model", "libsvm": "model", "cache": "cache", "checkpoint": "checkpoint"}
    for name, held in kinds.items():
        before = Path(name).read_bytes()
        Path("out").write_bytes(before)
        if held == kind:
            run(*words(command))
            continue
        refusal = run(*words(command), status=1 if command.startswith("svm-") else 2)
        assert f"out would overwrite a {held} with".encode() in refusal.stderr
        assert Path("out").read_bytes() == before


@pytest.mark.parametrize("other", ["model", "libsvm", "cache"])
def test_a_checkpoint_replaces_no_other_kind(other):
    run("cache", "rows", "-o", "cache")
    before = Path(other).read_bytes()
    Path("rows").chmod(0o600)
    assert "not a checkpoint" in failure(*words(KEEP_CHECKPOINT, other))
    assert (Path(other).read_bytes(), mode(other)) == (before, 0o644)


@pytest.mark.parametrize("flags", [os.O_APPEND, 0], ids=[">>", ">"])
@pytest.mark.parametrize("path", ["/dev/fd/1", "/proc/self/fd/1", "/dev/stdout", "link"])
def test_a_descriptor_is_written_where_it_stands(path, flags):
    Path("link").symlink_to("/dev/fd/1")
    log = os.open("log", os.O_WRONLY | os.O_CREAT | flags)
    os.write(log, b"before\n")
    run("predict", "model", "rows", "-o", path, stdout=log)
    os.write(log, b"after\n")
    os.close(log)
    expected = ["before", *lines("predict", "model", "rows"), "after"]
    assert Path("log").read_text().splitlines() == expected


@pytest.mark.parametrize("command", [command for command in WRITERS if "cache" not in command])
def test_every_output_joins_the_log_that_its_descriptor_leads_to(command):
    with Path(write("log", "before\n")).open("a") as log:
        run(*words(command, f"/dev/fd/{log.fileno()}"), pass_fds=[log.fileno()])
    before, _, rest = Path("log").read_bytes().partition(b"\n")
    assert before == b"before"
    assert rest


def test_the_descriptor_of_another_process_is_appended_to():
    with Path(write("log", "before\n")).open("a") as log:
        run("predict", "model", "rows", "-o", f"/proc/{os.getpid()}/fd/{log.fileno()}")
    assert Path("log").read_text().splitlines() == ["before", *lines("predict", "model", "rows")]


def test_a_descriptor_that_is_not_open_for_writing_is_refused():
    with Path(write("log", "before\n")).open() as log:
        for path in ("/dev/stdin", "/dev/fd/99"):
            message = failure("predict", "model", "rows", "-o", path, stdin=log)
            assert f"cannot write {path}" in message
    assert Path("log").read_text() == "before\n"


@pytest.mark.parametrize(
    "command", ["train rows -o {}", "tune rows -o {}", "cache rows -o {}", "inspect rows --html {}"]
)
def test_a_file_that_the_report_would_spoil_does_not_go_to_standard_output(command):
    assert "not to standard output" in failure(*words(command, "/dev/fd/1"), status=2)


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd_frame])
@pytest.mark.parametrize("first_rows", [0, 5, 20_000])
def test_a_second_compressed_stream_is_read_whole_or_refused(compress, first_rows):
    if compress is zstd_frame:
        first_rows = min(first_rows, 4000)  # Its one block holds 128 KiB.
    first, second = compress(noise(first_rows).encode()), compress(noise(7).encode())
    assert len(lines("predict", "model", "-", input=first + second)) == first_rows + 7
    for kept in (1, 4, 10, 13, len(second) // 2, len(second) - 1):
        assert "cut short" in failure("predict", "model", "-", input=first + second[:kept])


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_zeros_may_pad_a_compressed_file(compress):
    padded = compress(Path("rows").read_bytes()) + bytes(200_000)
    assert lines("predict", "model", "-", input=padded) == lines("predict", "model", "rows")
    assert "damaged" in failure("predict", "model", "-", input=padded + b"more")


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize("command", WRITERS)
def test_a_file_is_written_though_nothing_reads_the_messages(command, closed_pipe):
    run(*words(command), stdout=closed_pipe, stderr=closed_pipe)
    assert Path("out").stat().st_size > 0


def test_printed_results_outlive_the_reader_of_the_notes_but_not_their_own(closed_pipe):
    assert len(lines("predict", "model", "rows", stderr=closed_pipe)) == 40
    run("predict", "model", "rows", stdout=closed_pipe, status=-signal.SIGPIPE)


@pytest.mark.parametrize("command", [*WRITERS, KEEP_CHECKPOINT])
def test_an_output_is_as_open_as_its_data_and_no_more(command):
    run(*words(command))
    assert mode("out") == 0o644
    for private in (0o640, 0o600):
        Path("rows").chmod(private)
        Path("model").chmod(private)
        run(*words(command))
        run(*words(command, f"new{private}"))
        assert (mode("out"), mode(f"new{private}")) == (private, private)


def test_data_on_standard_input_is_private_if_its_file_is():
    run("train", "-", "-o", "piped", input=Path("rows").read_bytes())
    Path("rows").chmod(0o400)
    with Path("rows").open() as rows:
        run("train", "-", "-o", "redirected", stdin=rows)
    assert (mode("piped"), mode("redirected")) == (0o644, 0o600)


def test_a_model_of_open_data_keeps_permissions_beyond_the_umask():
    Path("model").chmod(0o664)
    run("train", "rows", "-o", "model")
    assert mode("model") == 0o664


def test_a_checkpoint_keeps_its_permissions_when_it_is_compacted():
    write("hard", noise(20_000))
    with solving("--quiet") as process, Path("progress").open() as original:
        os.fchmod(original.fileno(), 0o640)
        while os.fstat(original.fileno()).st_nlink > 0:
            assert process.poll() is None
            time.sleep(0.002)
    assert mode("progress") == 0o640


@as_root
def test_a_group_that_cannot_read_the_data_cannot_read_the_model():
    os.chown("rows", -1, 4321)
    Path("rows").chmod(0o640)
    os.chown("model", -1, 4321)
    for name in ("model", "new"):
        run("train", "rows", "-o", name)
    assert (mode("model"), mode("new")) == (0o640, 0o600)


@as_root
@pytest.mark.parametrize("command", WRITERS)
def test_a_replaced_file_keeps_its_owner(command):
    os.chown(write("out", "old"), 1234, 4321)
    run(*words(command))
    status = Path("out").stat()
    assert (status.st_uid, status.st_gid) == (1234, 4321)
    assert Path("out").read_bytes() != b"old"


def test_a_caches_source_is_never_an_output(model):
    Path("caches").mkdir()
    run("cache", "train.csv", "-o", "caches/train")
    rows = Path("train.csv").read_bytes()
    for command in (["train", "caches/train"], ["predict", model, "caches/train"]):
        assert "was made from" in failure(*command, "-o", "train.csv", status=2)
    assert Path("train.csv").read_bytes() == rows


def test_a_cache_says_when_its_source_has_changed(model):
    def warnings():
        return report("predict", model, "cache")["warnings"]

    run("cache", "test.csv", "-o", "cache")
    text = Path("test.csv").read_text()
    os.utime("test.csv", (1, 1))
    assert warnings() == []
    for changed in (text.replace("inner", "outer"), text + text.splitlines()[1]):
        write("test.csv", changed)
        assert "test.csv has changed since" in warnings()[0]
    Path("test.csv").unlink()
    assert warnings() == []
