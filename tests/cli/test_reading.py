"""Files from end to end: as they are found, compressed, and at the stated limits."""

import bz2
import gzip
import lzma
import math
import os
import resource
import subprocess
import zlib
from pathlib import Path

import pytest
from command_line import failure, lines, noise, report, rings, run, write

CLEAN = "1 1:0.5 3:-2\n-1\n1 2:1 3:-1\n-1 1:-1 2:0.25\n"


def limit_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))


def regress(text):
    """The model's predictions for the file that it was trained on, both through a pipe."""
    run("train", "-", "-o", "m", "--task", "regress", input=text.encode())
    return lines("predict", "m", "-", input=text.encode())


@pytest.mark.parametrize(
    "found",
    [
        "1 0:0.5 2:-2\n-1\n1 1:1 2:-1\n-1 0:-1 1:0.25\n",
        "\ufeff# made today\r\n+1 qid:1 3:-2 1:.5\r\n-1\r\n\r\n1 3:-1 2:1 # odd\r\n-1 1:-1 2:0.25",
    ],
    ids=["from index 0", "untidy"],
)
def test_a_libsvm_file_as_found_gives_the_clean_files_model(found):
    assert regress(found) == regress(CLEAN)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1 1:nan", '"1:nan"'),
        ("1 1:.", '"1:."'),
        ("1 2:1 2:3", "index 2 occurs twice"),
        ("1 1:1 0.5", '"0.5"'),
        ("1 4294967297:1", '"4294967297:1"'),
    ],
)
def test_a_wrong_libsvm_row_is_named_by_file_line_and_token(row, cause):
    assert f"rows, line 5: {cause}" in failure("train", write("rows", CLEAN + row), "-o", "m")


@pytest.mark.parametrize("text", ["0.2 1:1\n0.7 1:-1\n", "x,y\n1,0.2\n-1,0.7\n"])
def test_fractional_labels_stay_two_classes(text):
    run("train", write("data", text), "-o", "m")
    assert lines("predict", "m", "data") == ["0.2", "0.7"]


def test_a_model_and_its_data_may_both_come_through_named_pipes(model):
    expected = lines("predict", model, "test.csv")
    os.mkfifo("model-pipe")
    os.mkfifo("data-pipe")
    with (
        subprocess.Popen(["cp", model, "model-pipe"]) as first,
        subprocess.Popen(["cp", "test.csv", "data-pipe"]) as second,
    ):
        try:
            assert lines("predict", "model-pipe", "data-pipe") == expected
        finally:
            first.kill()
            second.kill()


def test_a_table_from_r_gives_the_clean_files_predictions(model):
    header, *rows = (line.split(",") for line in Path("train.csv").read_text().splitlines())
    text = " ".join(f'"{name}"' for name in header) + "\n"
    text += "".join(f'"{3 * i}" {x} {y} "{a}" "{b}"\n' for i, (x, y, a, b) in enumerate(rows))
    run("train", write("table.txt", text), "-o", "m")
    assert report("inspect", "m")["features"] == report("inspect", model)["features"]
    assert lines("predict", "m", "test.csv") == lines("predict", model, "test.csv")


def test_a_feature_that_training_never_saw_counts_in_the_distance():
    flags = ["--task", "regress", "--no-scale", "--no-intercept", "--gamma", "0.25"]
    run("train", write("train", CLEAN), "-o", "m", *flags)
    seen, wider = map(float, lines("predict", "m", write("test", "1 1:0.5\n1 1:0.5 9:2\n")))
    assert seen != 0
    assert wider == pytest.approx(seen * math.exp(-0.25 * 2**2), rel=1e-4)


def encoding_of(*words):
    return report("inspect", "--encoding-only", *words)


def test_a_gzip_file_may_have_several_members_and_padding():
    text = rings(5000).encode()
    members = [gzip.compress(part) for part in (text[:7], b"", text[7:100_000], text[100_000:])]
    joined = lines("inspect", "--encoding-only", "-", input=b"".join(members) + bytes(512))
    assert joined == lines("inspect", "--encoding-only", "-", input=text)
    assert "damaged" in failure("inspect", "-", input=b"".join(members) + b"more")
    assert "cut short" in failure("inspect", "-", input=b"".join(members)[:-1])
    assert "compressed twice" in failure("inspect", "-", input=gzip.compress(gzip.compress(text)))


def test_a_changed_digit_fails_gzips_checksum():
    stored = gzip.compress(CLEAN.encode(), compresslevel=0)
    assert "incorrect data check" in failure("inspect", "-", input=stored.replace(b"0.5", b"0.6"))


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_damaged_compression_is_never_taken_for_data(compress):
    packed = bytearray(compress(noise(200).encode()))
    packed[len(packed) // 2] ^= 1
    assert "damaged" in failure("inspect", "-", input=packed)


def repeated(start, filling, megabytes):
    """A small gzip file that holds a great deal of text."""
    member = zlib.compress(filling * (2**20 // len(filling)), wbits=31)
    Path("data").write_bytes(gzip.compress(start) + member * megabytes)
    return "data"


@pytest.mark.parametrize(
    ("start", "filling", "flags", "cause"),
    [
        (b"a,y\n1,2\n", b"1", [], "line 3: the line is longer than the limit of 64 MiB"),
        (b'a,y\n1,"', b"word " * 50 + b"\n", [], "not closed within the limit of 64 MiB"),
        (b"a,y\n", b"1,2\n", ["--max-data", "1M"], "limit of 1,048,576 bytes"),
    ],
    ids=["line", "quoted row", "decompressed size"],
)
def test_ten_gigabytes_are_refused_on_reaching_a_limit(start, filling, flags, cause):
    data = repeated(start, filling, 10_000)
    assert cause in failure("inspect", data, *flags, preexec_fn=limit_memory)


def test_a_file_too_large_to_hold_is_refused_before_it_fills_the_memory():
    data = repeated(b"a,y\n", b"0.123456789,0.123456789012345678\n", 800)
    message = failure("inspect", data, "--max-data", "700M", preexec_fn=limit_memory)
    assert "limit of 734,003,200 bytes" in message


@pytest.mark.parametrize("row", [b"0.123456789,0.123456789012345678\n", b"1,2\n"])
def test_rows_that_would_fill_the_memory_are_refused_early_with_the_remedy(row):
    data = repeated(b"a,y\n", row, 2000)
    message = failure("train", data, "-o", "m", preexec_fn=limit_memory)
    assert "would not fit in the 512 MiB" in message
    assert "--memory" in message


def test_a_file_that_was_measured_first_is_still_read_whole():
    data = repeated(b"a,y\n1,p\n", b" " * (2**16 - 4) + b"2,q\n", 90)
    assert encoding_of(data, "--max-data", "91M")["class_rows"] == [1, 16 * 90]


def test_a_plain_file_over_the_limit_is_refused_unread():
    data = write("data", "a,y\n1,2,3\n" + "1,2\n" * 300_000)
    assert "line 2" in failure("inspect", data)
    assert "limit of 1,048,576 bytes" in failure("inspect", data, "--max-data", "1M")


def test_a_wide_table_of_like_rows_is_read():
    """Comparing whole rows once for each column would take 10¹¹ steps."""
    like = "0," * 150_000
    found = report("inspect", write("data", f"{like}1,0\n" * 4 + f"{like}2,1\n"))
    assert (found["rows"], found["features"]) == (5, 1)


def test_the_largest_feature_index_costs_no_memory_and_the_next_is_refused():
    data = write("data", "1 1:1 2147483647:1\n-1 1:1 2147483647:-1\n")
    flags = ["--gamma", "1", "--threads", "1"]
    run("train", data, "-o", "m", *flags, preexec_fn=limit_memory)
    assert lines("predict", "m", data, *flags[2:], preexec_fn=limit_memory) == ["1", "-1"]
    message = failure("inspect", write("data", "1 1:1\n-1 2147483648:1\n"))
    assert 'line 2: "2147483648:1" has an index that is not a whole number from 0 to' in message


@pytest.mark.parametrize(("prefix", "advice"), [("", "--task regress"), ("kind ", "--target")])
def test_the_most_classes_are_taken_and_more_are_refused_with_advice(prefix, advice):
    def table(classes):
        return write("data", "x,y\n" + "".join(f"{i},{prefix}{i}\n" for i in range(classes)))

    assert len(encoding_of(table(2000), "--task", "classify")["classes"]) == 2000
    for classes in (2001, 47_000):
        message = failure("train", table(classes), "-o", "m", "--task", "classify")
        assert "limit of 2,000 classes" in message
        assert advice in message


@pytest.mark.parametrize("oddity", ["", "a,b,y", ",,", '"1","2",3'])
def test_a_file_of_several_batches_reads_as_it_does_line_by_line(oddity):
    rows = [f"{i % 2},{i * 7919 % 1000 / 8},{i % 13}" for i in range(200_000)]
    rows[70_000] = rows[150_000] = oddity
    Path("plain.csv").write_text("\n".join(["a,b,y", *rows]))
    # A quote in every batch keeps the threads from sharing it.
    quoted = [f'"{row[0]}"{row[1:]}' if row[:1].isdigit() else row for row in rows]
    Path("quoted.csv").write_text("\n".join(["a,b,y", *quoted]))
    run("train", "quoted.csv", "-o", "m", "--task", "regress", "--budget", 2000)
    assert lines("predict", "m", "plain.csv") == lines("predict", "m", "quoted.csv")
    assert encoding_of("plain.csv")["schema"] == encoding_of("quoted.csv")["schema"]

    for fault in ("1,2", "1,two,3"):
        rows[180_000] = fault
        Path("faulty.csv").write_text("\n".join(["a,b,y", *rows]))
        assert "line 180002" in failure("inspect", "faulty.csv")
