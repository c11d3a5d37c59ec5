"""Data in batches: under --memory, from a cache, and in predict."""

import gzip
import json
import os
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from command_line import failure, lines, noise, report, rings, run, write

ROWS = 20_000  # Three batches.
QUICK = ("--method", "subsample", "--rank", "30")
LIMIT = ("--memory", "4M")


def sorted_rows():
    """Each column misleads whoever sees only its first rows."""
    rows = []
    for i in range(ROWS):
        code = f"25{i // 5000}.{i % 2}0" if i < 17_000 else "V58.1"
        label = "" if i % 5000 == 9 else "ant" if i < 12_000 else "bee" if i < 19_900 else "cow"
        late = "" if i < 10_000 else i % 7 / 4
        rows.append(
            f"{i * 7919 % ROWS},{i / 8},{late},{int(i > 19_000)},{code},n{i},5,{i % 3},{label}"
        )
    return rows


def table(rows):
    return "id,rising,late,flag,code,note,same,w,kind\n" + "\n".join(rows) + "\n"


def header(path):
    content = Path(path).read_bytes()
    return json.loads(content[32 : 32 + struct.unpack_from("<Q", content, 24)[0]])


def leaves(value):
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in leaves(item)]
    return [value]


def nearly(values):
    """Merging the batches' moments costs a few roundings."""
    return [pytest.approx(v, rel=1e-12) if isinstance(v, float) else v for v in values]


def encoding(*words, **options):
    """What training chose and said."""
    said = json.loads(run("train", *words, "-o", "m", *QUICK, "--json", **options).stdout)
    saved = header("m")
    notes = [note for note in said["notes"] if note.startswith(("Read", "Skip", "Left", "Made"))]
    return leaves(
        [saved["schema"], saved["problem"], saved["training_rows"], notes, said["warnings"]]
    )


def test_every_way_of_reading_a_sorted_table_gives_one_encoding():
    total = sum(range(ROWS)) / 8
    text = table([*sorted_rows(), f"Total,{total},,,,,,,"])
    flags = ("--categorical", "code", "--weight", "w", "--class-weight", "balanced")
    expected = encoding(write("d.csv", text), *flags)
    totals = f"Left out line {ROWS + 2}, which holds the columns' totals."
    assert {"250.00", "V58.1", "cow", totals} < set(expected)
    expected = nearly(expected)
    packed = gzip.compress(text.encode(), 1)
    assert encoding("-", *flags, *LIMIT, input=packed) == expected
    assert report("cache", "d.csv", "-o", "d.cache")["rows"] == ROWS + 1
    assert encoding("d.cache", *flags) == expected


def test_tune_reads_in_batches_and_searches_a_sample_under_a_small_limit():
    x = np.random.default_rng(0).uniform(-1, 1, (100_000, 2))
    np.save("d.npy", np.column_stack([x, x[:, 0] * x[:, 1] > 0]))
    said = report("tune", "d.npy", "-o", "m", "--gammas", "0.001,1", "-C", "10", *LIMIT)
    assert any("kept the search to" in note for note in said["notes"])
    assert report("predict", "m", "d.npy")["accuracy"] > 0.97


def test_a_libsvm_cache_serves_every_command():
    write("d", noise(ROWS) + "7 9:1\n")
    expected = nearly(encoding("d"))
    run("cache", "d", "-o", "c")
    assert encoding("c", *LIMIT) == expected
    assert encoding("c") == expected
    assert lines("predict", "m", "c") == lines("predict", "m", "d", *LIMIT)
    assert lines("svm-scale", "c") == lines("svm-scale", "d")


def test_a_float32_array_stays_so_and_is_certified_with_or_without_a_limit():
    x = np.random.default_rng(0).normal(5, 3, (ROWS, 3)).astype(np.float32)
    np.save("d.npy", np.column_stack([x, x[:, 0] > 5]))
    expected = encoding("d.npy")
    assert encoding("d.npy", *LIMIT) == nearly(expected)
    assert header("m")["support_vectors"]["values"]["type"] == "float32"
    free, limited = report("certify", "m", "d.npy"), report("certify", "m", "d.npy", *LIMIT)
    assert free["lower_bound"] > 0
    for key in ("objective", "lower_bound", "rows"):
        assert limited[key] == pytest.approx(free[key], rel=1e-9)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,oops,,0,V58.1,n,5,1,bee", 'line 18003, column "rising": "oops" is not a number'),
        ("1,inf,,0,V58.1,n,5,1,bee", 'line 18003, column "rising": the number is infinite'),
        ("1,2,,0,V58.1,n,5,,bee", 'line 18003, column "w": the weight is missing'),
        ("1,2,,0,V58.1,n,5,-1,bee", 'line 18003, column "w": the weight is negative'),
        ("1,2", 'line 18003: the row that starts with "1" has 2 cells'),
    ],
)
def test_a_late_fault_is_given_its_own_line(row, message):
    rows = sorted_rows()
    rows[18_000] = "\n" + row
    flags = ("-o", "m", "--weight", "w", "--categorical", "code", *LIMIT)
    assert f"d.csv, {message}" in failure("train", write("d.csv", table(rows)), *flags)
    if row == "1,2":
        assert message in failure("cache", "d.csv", "-o", "c")
        assert os.listdir() == ["d.csv"]
    else:
        run("cache", "d.csv", "-o", "c")
        assert f"c (a cache of d.csv), {message}" in failure("train", "c", *flags)


def test_a_decimal_mark_that_shows_late_holds_for_the_early_rows():
    rows = [f"1.{i % 3}00;{i % 2}" for i in range(ROWS)]
    write("d.csv", "x;y\n" + "\n".join(rows))
    assert 'line 2, column "x"' in failure("train", "d.csv", "-o", "m", *LIMIT)
    write("d.csv", "x;y\n" + "\n".join([*rows, "1,5;0"]))
    encoding("d.csv", *LIMIT)
    assert header("m")["schema"]["columns"][0]["centre"] == pytest.approx(1100, abs=1)


def test_a_damaged_cache_is_refused(model):
    run("cache", "test.csv", "-o", "c")
    assert lines("predict", model, "c") == lines("predict", model, "test.csv")
    good = Path("c").read_bytes()
    for size in (8, 30, len(good) // 2, len(good) - 1):
        Path("c").write_bytes(good[:size])
        assert "c: the cache is cut short" in failure("predict", model, "c")
    for at in (8, 16, 2000, len(good) - 350, len(good) - 30, len(good) - 20, len(good) - 12):
        Path("c").write_bytes(good[:at] + bytes([good[at] ^ 4]) + good[at + 1 :])
        assert "c: the cache is damaged" in failure("predict", model, "c")


def test_what_a_cache_cannot_do_is_said(model):
    run("cache", "test.csv", "-o", "c")
    np.save("d.npy", np.eye(3))
    assert "a cache already" in failure("cache", "c", "-o", "again")
    assert "needs no cache" in failure("cache", "d.npy", "-o", "again")
    assert "overwrite an input" in failure("cache", "test.csv", "-o", "test.csv", status=2)
    assert "--missing and --encoding to mercer cache" in failure(
        "predict", model, "c", "--missing", "-9"
    )
    assert "cache of a table" in failure("predict", model, "c", "--format", "libsvm")


def test_predictions_in_batches_are_those_of_the_rows_one_time_over():
    run("train", write("train.csv", rings(200)), "-o", "m", "--probabilities")
    head, *rows = rings(500, seed=1).replace("sand", "silt", 2).splitlines(keepends=True)
    write("once.csv", "".join([head, *rows]))
    write("many.csv", "".join([head, *rows * 40]))
    first, *once = lines("predict", "m", "once.csv", "--probabilities")
    run("predict", "m", "many.csv", "--probabilities", "-o", "out", *LIMIT)
    assert Path("out").read_text().splitlines() == [first, *once * 40]
    small = report("predict", "m", "once.csv", "--probabilities")
    large = report("predict", "m", "many.csv", "--probabilities", *LIMIT)
    for key in ("predictions", "probabilities", "rows", "scored_rows", "unseen_categories"):
        assert large[key] == small[key] * 40
    assert large["accuracy"] == small["accuracy"]
    assert len(large["warnings"]) == 1

    write("many.csv", "".join([head, *rows * 40, "1,oops,clay,inner\n"]))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "line 20002" in failure("predict", "m", "many.csv", *LIMIT)
    assert "line 20002" in failure("predict", "m", "many.csv", "-o", "out", *LIMIT)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_scratch_folder_that_will_not_serve_is_named():
    write("d", noise(ROWS))
    options = {"env": {**os.environ, "TMPDIR": "absent"}}
    message = failure("train", "d", "-o", "m", *QUICK, *LIMIT, **options)
    assert "scratch in absent: No such file or directory; set TMPDIR" in message


def peak_megabytes(*words):
    """Of the process's own memory, looked at every few milliseconds."""
    process = subprocess.Popen(["mercer", *words, "--quiet"], stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text().partition("RssAnon:")[2]
        peak = max(peak, int(status.split()[0]) if status else 0)
        time.sleep(0.003)
    assert process.returncode == 0
    return peak / 1024


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("name", ["d.npy", "d.csv"])
def test_the_rows_are_never_all_in_memory(name):
    rows = np.random.default_rng(0).integers(0, 10, (1000, 101))
    rows[:, -1] %= 2
    if name == "d.npy":
        np.save(name, np.tile(rows.astype(np.float32), (100, 1)))
    else:
        write(name, "".join(",".join(map(str, row)) + "\n" for row in rows) * 100)
    limits = ("--memory", "16M", "--threads", "2")
    half_of_the_features = 100_000 * 100 * 8 / 2**20 / 2
    assert peak_megabytes("train", name, "-o", "m", *QUICK, *limits) < half_of_the_features
    assert peak_megabytes("predict", "m", name, "-o", "out", *limits) < half_of_the_features


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_retained_matrix_that_two_threads_grow_keeps_to_the_limit():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((60_000, 8))
    np.save("d.npy", np.c_[X, X[:, 0] + 0.5 * rng.standard_normal(len(X)) > 0])
    limits = ("--budget", "1e8", "--memory", "200M", "--threads", "2")
    peak = peak_megabytes("train", "d.npy", "-o", "m", "--method", "subsample", *limits)
    assert peak - X.nbytes / 2**20 < 200
