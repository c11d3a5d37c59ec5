"""Parquet and Arrow files give what the same table gives as a CSV file or a data frame."""

import gzip
import json
import os
import signal
import subprocess
import sys
import uuid
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from command_line import failure, lines, report, run, write
from test_large_data import LIMIT, QUICK, header, leaves, nearly, peak_megabytes
from test_ranks import shared_report

import mercer


def mixed(rows, seed=0):
    """A column of each type, with missing values, and a target that depends on several."""
    rng = np.random.default_rng(seed)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 10**8, rows), "s")
    frame = pd.DataFrame(
        {
            "id": 2**60 + rng.permutation(rows),
            "thousandths": rng.integers(1000, 9999, rows) / 1000,
            "real": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
            "single": rng.normal(size=rows).astype(np.float32),
            "count": pd.array(rng.choice([1, 5, 70, None], rows), "Int16"),
            "store_id": 2**53 + rng.integers(0, 3, rows),
            "money": [Decimal(int(cents)) / 100 for cents in rng.integers(0, 10**5, rows)],
            "flag": pd.array(rng.choice([True, False, None], rows), "boolean"),
            "text": rng.choice(["a,b", 'say "hi"', "two\nlines", "é", " padded ", None], rows),
            "soil": pd.Categorical(rng.choice(["clay", "sand", None], rows)),
            "day": days.date,
            "clock": days.time,
            "moment": days + pd.to_timedelta(rng.integers(0, 1000, rows), "ms"),
            "zoned": days.tz_localize("UTC").tz_convert("Asia/Kolkata"),
            "nothing": None,
        }
    )
    return frame.assign(
        y=np.sin(frame["thousandths"]) + frame["single"] + (frame["soil"] == "clay")
    )


def write_stream(table, name, rows=None):
    with pa.ipc.new_stream(name, table.schema) as writer:
        writer.write_table(table, max_chunksize=rows)
    return name


def parquet(columns, name="d.parquet", **options):
    pq.write_table(pa.table(columns), name, **options)
    return name


def trained(data, *flags, **options):
    """The model's columns and its predictions for test.csv."""
    run("train", data, "-o", "m", "--threads", 1, *flags, **options)
    return leaves(header("m")["schema"]), [
        float(line) for line in lines("predict", "m", "test.csv")
    ]


WRITERS = {
    "parquet": lambda frame: frame.to_parquet("d", row_group_size=70),
    "feather": lambda frame: frame.to_feather("d", chunksize=70),
    "stream": lambda frame: write_stream(pa.table(frame), "d", 70),
    "polars parquet": lambda frame: pl.from_pandas(frame).write_parquet("d"),
    "polars ipc": lambda frame: pl.from_pandas(frame).write_ipc("d"),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_every_type_gives_the_model_and_predictions_of_the_csv_file(writer):
    frame = mixed(200)
    frame.to_csv("train.csv", index=False)
    mixed(30, seed=1).to_csv("test.csv", index=False)
    WRITERS[writer](frame)
    schema, predictions = trained("train.csv")
    assert {"date", "time", "category", str(2**53 + 1)} <= set(schema)
    assert trained("d") == (nearly(schema), pytest.approx(predictions, rel=1e-9))
    from_csv = report("predict", "m", "train.csv", "--keep", "id", "--keep", "text")
    from_arrow = report("predict", "m", "d", "--keep", "id", "--keep", "text")
    assert from_arrow["predictions"] == pytest.approx(from_csv["predictions"], rel=1e-9)
    assert from_arrow["kept"] == from_csv["kept"]
    assert [int(row[0]) for row in from_arrow["kept"]] == list(frame["id"])


def test_auto_gives_the_model_of_the_data_frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=120),
            "wait": pd.to_timedelta(rng.integers(0, 10**7, 120), "ms"),
            "zone": pd.Categorical(rng.integers(0, 4, 120)),
            "grade": pd.Categorical(rng.choice(["1", "2", "5"], 120), ordered=True),
        },
        index=rng.permutation(120),
    )
    y = frame["x"] ** 2 + frame["wait"].dt.total_seconds() / 1e4 + (frame["zone"] == 2)
    frame.assign(y=y).to_parquet("d.parquet")
    run("auto", "d.parquet", "-o", "m", "--threads", 1)
    model = mercer.AutoRegressor(n_jobs=1, random_state=0).fit(frame, y)
    model.save("frame.mercer")
    columns = [leaves(header(name)["schema"]["columns"]) for name in ("m", "frame.mercer")]
    assert columns[0] == nearly(columns[1])
    assert report("predict", "m", "d.parquet")["predictions"] == pytest.approx(model.predict(frame))


def test_kept_cells_are_spelt_as_their_values():
    code, moment = uuid.UUID(int=5), datetime(2021, 3, 4, 5, 6, 7, 250_000, UTC)
    cells = {
        str(2**64 - 1): pa.array([2**64 - 1], pa.uint64()),
        "0.1": pa.array([0.1], pa.float32()),
        "0.5": pa.array(np.float16([0.5])),
        "12.50": pa.array([Decimal("12.50")]),
        "False": pa.array([False]),
        "007": pa.array(["007"]),
        str(code): pa.array([code.bytes], pa.uuid()),
        "2021-03-04": pa.array([date(2021, 3, 4)], pa.date64()),
        "2021-03-04 05:06:07.250+00:00": pa.array([moment], pa.timestamp("ms", "Asia/Tokyo")),
        "9999-12-31 00:00:00": pa.array([datetime(9999, 12, 31)]),
        "1.5": pa.array([timedelta(seconds=1.5)]),
        "": pa.array([float("nan")]),
    }
    names = [f"c{k}" for k in range(len(cells))]
    run("train", write("d.csv", "x,y\n1.5,a\n2.5,b\n"), "-o", "m")
    table = {"x": [2.0], **dict(zip(names, cells.values(), strict=True))}
    data = parquet(table)
    keep = [word for name in names for word in ("--keep", name)]
    assert report("predict", "m", data, *keep)["kept"] == [list(cells)]
    spark = parquet({"x": [2.0], "end": cells["9999-12-31 00:00:00"]}, flavor="spark")
    assert report("predict", "m", spark, "--keep", "end")["kept"] == [["9999-12-31 00:00:00"]]


@pytest.mark.parametrize(
    ("separator", "kind"), [(";", pa.float64()), (",", pa.float32()), (";", pa.decimal128(4, 3))]
)
def test_a_number_is_never_read_as_thousands(separator, kind):
    x = np.arange(1005, 9000, 200) / 1000
    frame = pd.DataFrame({"x": x, "y": np.sin(x)})
    frame.to_csv("commas.csv", index=False, sep=separator, decimal=",")
    spelt = pa.array([f"{value:.3f}" for value in x])
    data = parquet({"x": spelt.cast(kind), "y": frame["y"]})
    run("train", "commas.csv", "-o", "m")
    expected = report("predict", "m", "commas.csv")["predictions"]
    assert np.corrcoef(expected, frame["y"])[0, 1] > 0.95
    run("cache", data, "-o", "cache")
    assert report("predict", "m", "cache")["predictions"] == expected
    run("train", data, "-o", "m")
    if separator == ";":
        assert report("predict", "m", "commas.csv")["predictions"] == pytest.approx(expected)
    else:  # Only the target shows that the commas in the quoted cells are decimal ones.
        assert "could be 1005 or 1.005" in failure("predict", "m", "commas.csv")


@pytest.mark.parametrize(
    ("index", "first"),
    [
        (pd.Index([7, 3, 9, 4]), None),
        (pd.Index([7, 3, 9, 4], name="id"), ["7", "3", "9", "4"]),
        (pd.RangeIndex(1, 9, 2, name="id"), ["1", "3", "5", "7"]),
    ],
)
def test_the_index_of_pandas_is_never_the_target(index, first):
    frame = pd.DataFrame({"x": [0.5, 1.5, 2.5, 3.5], "y": list("aabb")}, index)
    frame.to_parquet("d.parquet")
    run("train", "d.parquet", "-o", "m")
    assert header("m")["schema"]["layout"] == ["id", "x", "y"][first is None :]
    if first:
        stream = write_stream(pa.table(frame), "d.arrows", 3)
        assert [row[0] for row in report("predict", "m", stream, "--keep", "id")["kept"]] == first


def test_no_row_is_taken_for_a_title_or_totals():
    x = [None, *range(1, 9), 36]
    data = parquet({"name": ["name", *"abababab", "Total"], "x": x, "y": [0.5, *x[1:]]})
    pq.read_table(data).to_pandas().to_csv("d.csv", index=False)
    assert report("train", "d.csv", "-o", "m")["training_rows"] == 9
    run("cache", data, "-o", "cache")
    assert [report("train", name, "-o", "m")["training_rows"] for name in (data, "cache")] == [
        10,
        10,
    ]


def test_one_column_keeps_its_missing_rows_and_no_rows_are_refused():
    run("train", write("d.csv", "x,y\n1.5,a\n2.5,b\n"), "-o", "m")
    assert len(lines("predict", "m", parquet({"x": [None, 1.5, None]}))) == 3
    assert "only one column" in failure("train", parquet({"y": [1, 2, 1]}), "-o", "n")
    empty = pa.table({"x": pa.array([], pa.float64())})
    for data in parquet(empty), write_stream(empty, "d.arrows"):
        assert f"{data}: the table has no rows" in failure("predict", "m", data)


def test_batches_caches_pipes_and_ranks_give_the_same_encoding():
    frame = mixed(9000)[["id", "real", "single", "text", "soil", "y"]]
    frame.to_parquet("d", row_group_size=700)
    frame[:20].to_csv("test.csv", index=False)
    schema = nearly(trained("d", *QUICK)[0])
    assert trained("d", *QUICK, *LIMIT)[0] == schema
    assert trained("-", *QUICK, input=gzip.compress(Path("d").read_bytes()))[0] == schema
    run("cache", "d", "-o", "cache")
    assert trained("cache", *QUICK)[0] == schema
    os.utime("d", (0, 0))  # The checksum now decides whether it has changed.
    assert report("predict", "m", "cache")["warnings"] == []
    assert shared_report(2, "train", "d", "-o", "m", *QUICK)["training_rows"] == 9000
    assert leaves(header("m")["schema"]) == schema


def test_the_other_commands_read_it(model):
    pd.read_csv("train.csv")[:150].to_parquet("d")
    pd.read_csv("train.csv")[:150].to_csv("d.csv", index=False)
    run("train", "d.csv", "-o", model)
    expected = report("certify", model, "d.csv")["objective"]
    assert report("certify", model, "d")["objective"] == pytest.approx(expected)
    for words in ("tune", "-o", "t", "--gammas", 1), ("frontier", "--budgets", "20%"), ("inspect",):
        notes = report(words[0], "d", *words[1:])["notes"]
        assert "Read 150 rows of 4 columns from the Parquet file." in notes


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_rows_are_never_all_in_memory():
    columns = np.tile(np.random.default_rng(0).integers(0, 10, (100, 1000)), 100).astype(float)
    data = parquet({f"c{j}": column for j, column in enumerate(columns)})
    limits = ("--memory", "16M", "--threads", "2")
    assert peak_megabytes("train", data, "-o", "m", *QUICK, *limits) < columns.nbytes / 2**20 / 2
    assert "--max-data" in failure("train", data, "-o", "m", "--max-data", "5M")
    assert "--max-data" in failure("train", data, "-o", "m", "--max-data", "20M")


@pytest.mark.parametrize(
    ("cells", "flags", "message"),
    [
        ([[1], [2, 3]], [], 'column "x" has the type list<'),
        ([{"a": 1}, {"a": 2}], [], 'column "x" has the type struct<'),
        ([b"\xff", b"a"], [], 'column "x" has the type binary'),
        ([1.5, float("inf")], [], 'd.parquet, row 2, column "x": the number is infinite'),
        ([1.5, 2.5], ["--separator", ";"], "do not apply to this Parquet file"),
    ],
)
def test_what_cannot_be_used_is_named(cells, flags, message):
    assert message in failure("train", parquet({"x": cells, "y": ["a", "b"]}), "-o", "m", *flags)


def test_a_damaged_file_is_never_a_shorter_table():
    # The first batch ends with the same bytes as a whole stream does.
    table = pa.table({"x": np.arange(40) / 3, "y": [1, 2**32 - 1] * 20})
    stream = Path(write_stream(table, "d", 20)).read_bytes()
    first_batch = Path(write_stream(table[:20], "d")).read_bytes()[:-8]
    whole = Path(parquet(table, write_page_checksum=True, compression="none")).read_bytes()
    flipped = whole[:100] + bytes([whole[100] ^ 1]) + whole[101:]
    table.to_pandas().to_feather("d")
    for content in first_batch, stream[:-30], whole[:-1], flipped, Path("d").read_bytes()[:-20]:
        Path("d").write_bytes(content)
        assert "is damaged or cut short" in failure("train", "d", "-o", "m")
    assert "more data follows" in failure("train", "-", "-o", "m", input=stream * 2)
    assert not Path("m").exists()


def with_python(script):
    """The environment in which a shell script stands in for Python."""
    Path(write("python", f"#!/bin/sh\n{script}\n")).chmod(0o755)
    return {**os.environ, "MERCER_PYTHON": "./python"}


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (f'exec "{sys.executable}" -S -E "$@"', "pip install pyarrow"),
        (f'"{sys.executable}" "$@" | head -c -8', "before it had read the whole Parquet file"),
        (f'"{sys.executable}" "$@" | head -c 90; kill -9 $$', "was killed by signal 9"),
        ("echo Welcome to the cluster", "printed something unexpected"),
    ],
    ids=["no pyarrow", "no end", "killed", "noise"],
)
def test_a_reader_that_fails_is_an_error(script, message):
    data = parquet({"x": np.arange(20) / 3, "y": [0, 1] * 10})
    assert message in failure("train", data, "-o", "m", env=with_python(script))


def test_python_is_the_one_beside_the_command_and_imports_nothing_from_the_folder():
    data = parquet({"x": [0.5, 1.5], "y": [0, 1]})
    for module in "pyarrow", "mmap", "struct":
        write(f"{module}.py", "raise SystemExit(3)")
    command = Path(sys.executable).with_name("mercer")
    words = [command, "train", data, "-o", "m", "--json"]
    assert json.loads(subprocess.check_output(words, env={"PATH": "/absent"}))["training_rows"] == 2
    absent = {**os.environ, "MERCER_PYTHON": "absent"}
    assert "absent cannot be run" in failure("train", data, "-o", "m", env=absent)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems poll a closed pipe differently")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_reader_ends_with_the_command(number):
    """This pyarrow stands for a read that takes for ever. It holds a pipe open while it lives."""
    Path("slow").mkdir()
    write("slow/pyarrow.py", "import sys, time\nprint('begun', file=sys.stderr)\ntime.sleep(300)")
    with subprocess.Popen(
        ["mercer", "train", parquet({"x": [0.5]}), "-o", "m"],
        stderr=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": "slow"},
    ) as process:
        assert process.stderr.readline() == b"begun\n"
        process.send_signal(number)
        said = process.communicate(timeout=60)[1]
    assert said == (b"mercer: interrupted\n" if number == signal.SIGINT else b"")


@pytest.mark.parametrize("name", ["out.parquet", "out.Feather"])
def test_an_output_is_not_written_as_text_under_such_a_name(model, name):
    assert "does not write Parquet or Arrow" in failure("predict", model, "test.csv", "-o", name)
    assert not Path(name).exists()
