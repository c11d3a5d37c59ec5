"""Where svm-train, svm-predict and svm-scale do better than LIBSVM's own, and how they fail."""

import gzip
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_line import failure, lines, report, run, write
from libsvm_programs import figures, header, ours, write_problem

CLEAN = "1 1:1 2:0.5\n-1 1:-1 3:2\n1\n-1 2:-2 3:1\n"


def warnings(*words):
    return run(*words).stderr.decode()


def test_a_link_is_the_program_of_its_name_and_the_model_gets_libsvms_default_name():
    Path("folder").mkdir()
    write("folder/rows", CLEAN)
    for command in ("svm-train folder/rows", "svm-predict folder/rows rows.model out"):
        Path(command.split()[0]).symlink_to(shutil.which("mercer"))
        said = subprocess.run(f"./{command}".split(), capture_output=True, check=True).stdout
    assert said == b"Accuracy = 100% (4/4) (classification)\n"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("svm-train", "the data file is not named"),
        ("svm-train -g abc rows", '-g: "abc" is not'),
        ("svm-train -c 1,5 rows", '-c: "1,5" is not'),
        ("svm-train -s 5 rows", '-s: "5" is not one of'),
        ("svm-train -n 0 -s 1 rows", '-n: "0" is not'),
        ("svm-train -v 1 rows", "at least 2"),
        ("svm-train -w 1 5 rows", "-w needs its label attached"),
        ("svm-train -wa 5 rows", '-wa: "a" is not'),
        ("svm-train -c10 rows", 'there is no option "-c10"'),
        ("svm-train -c", "-c needs a value"),
        ("svm-train rows -c 10", "must come before the files"),
        ("svm-train rows model more", "one file too many"),
        ("svm-train rows rows", "would overwrite an input"),
        ("svm-train -", "the model needs a name"),
        ("svm-predict rows model", "the output file is not named"),
        ("svm-predict -b 2 rows model out", '-b: "2" is not'),
        ("svm-scale -l 2 rows", "2 is not below 1"),
        ("svm-scale -y 0 rows", '-y: "rows" is not'),
        ("svm-scale -s a -r b rows", "only one of -s and -r"),
    ],
)
def test_bad_usage_has_status_1_and_the_usage_on_standard_output(command, message):
    write("rows", CLEAN)
    result = run(*command.split(), status=1)
    assert result.stdout == run(command.split()[0], "--help").stdout
    assert result.stdout.startswith(b"Usage: svm-")
    assert message in result.stderr.decode()
    assert [path.name for path in Path().iterdir()] == ["rows"]


def test_files_as_found_give_the_clean_files_results():
    found = "\ufeff# Mine\r\n+1 qid:3 2:.5 1:1 # a\r\n\r\n-1\t1:-1 3:2\r\n1\r\n-1 3:1 2:-2"
    write("clean", CLEAN)
    Path("found.gz").write_bytes(gzip.compress(found.encode()))
    ours("svm-train", "clean", "clean.model")
    for name, options in (("found.gz", {}), ("-", {"input": found.encode()})):
        ours("svm-train", name, "model", **options)
        assert Path("model").read_text() == Path("clean.model").read_text()
        assert ours("svm-predict", "-q", name, "model", "-", **options) == "1\n-1\n1\n-1\n"
        assert ours("svm-scale", name, **options) == ours("svm-scale", "clean")


def test_predictions_sent_to_dev_stdout_join_the_log_that_it_leads_to():
    ours("svm-train", write("rows", CLEAN), "model")
    with Path(write("log", "before\n")).open("a") as log:
        run("svm-predict", "rows", "model", "/dev/stdout", stdout=log)
    score = "Accuracy = 100% (4/4) (classification)\n"
    assert Path("log").read_text() == "before\n1\n-1\n1\n-1\n" + score


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 1:1\n-1 1:nan\n", 'rows, line 2: "1:nan"'),
        ("1 1:.\n", 'rows, line 1: "1:."'),
        ("1 1:1 1:2\n", "rows, line 1: index 1 occurs twice"),
        ("1 1:1\n-1 0.5 0.7\n", 'rows, line 2: "0.5" is not of the form'),
        ("1 4294967297:1\n", 'rows, line 1: "4294967297:1"'),
        ("a,b\n1,2\n", 'rows, line 1: the label "a,b" has a comma'),
        ("", "there is no data"),
    ],
)
def test_wrong_data_is_refused_and_the_old_files_survive(text, message):
    ours("svm-train", write("clean", CLEAN), "model")
    write("rows", text)
    for command in ("svm-train rows old", "svm-predict rows model old", "svm-scale -s old rows"):
        write("old", "precious")
        assert message in failure(*command.split())
        assert Path("old").read_text() == "precious"


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        ("-s 1 -n 0.9", "1 1:1\n1 1:2\n1 1:3\n2 1:4\n", "nu"),
        ("-t 4", CLEAN, "line 1: a precomputed kernel's row must start with 0:ROW"),
        ("-t 4", "1 0:1 1:1 2:0\n2 0:3 1:0 2:1\n", "line 2: a precomputed kernel's row"),
        ("", "".join(f"{k} 1:{k}\n" for k in range(2001)), "use regression (-s 3)"),
        ("", "1:1\n1:2\n", "the lines have no labels"),
        ("-v 2", "1 1:1\n2 1:2\n3 1:3\n", "too few rows"),
    ],
    ids=range(6),
)
def test_a_fit_that_cannot_be_made_leaves_the_old_model(flags, text, message):
    write("model", "precious")
    assert message in failure("svm-train", *flags.split(), write("rows", text), "model")
    assert Path("model").read_text() == "precious"


@pytest.mark.parametrize("labels", [("0.2", "0.7"), ("1", "4294967297")])
def test_labels_that_are_not_small_integers_are_never_merged(labels):
    write("rows", "{} 1:1\n{} 1:-1\n".format(*labels))
    assert "is not a 32-bit integer" in warnings("svm-train", "rows", "model")
    assert "." in header("model")["label"][1]  # So that LIBSVM refuses what it would misread.
    assert lines("svm-predict", "-q", "rows", "model", "-") == list(labels)


@pytest.mark.parametrize(
    ("flags", "idle", "message"),
    [
        ("-s 1", "-w1 5", "-w has no effect with -s 1 (nu_svc)"),
        ("-s 2", "-c 5", "-c has no effect with -s 2 (one_class)"),
        ("-t 0", "-g 5", "-g has no effect with the linear kernel"),
        ("", "-w3 5", "-w3 has no effect: no row has that label"),
    ],
)
def test_a_flag_that_has_no_effect_gets_a_warning(flags, idle, message):
    write("rows", CLEAN)
    assert warnings("svm-train", *flags.split(), "rows", "plain") == ""
    assert message in warnings("svm-train", "-q", *flags.split(), *idle.split(), "rows", "model")
    assert Path("model").read_text() == Path("plain").read_text()


def test_features_keep_all_their_digits_in_a_model():
    ours("svm-train", write("rows", "1 1:1700000000.25\n-1 1:1700000003.25\n"), "model")
    assert "1:1700000003.25 " in Path("model").read_text()
    assert lines("svm-predict", "-q", "rows", "model", "-") == ["1", "-1"]


def test_one_class_has_probabilities_and_needs_no_labels():
    X = write_problem("two")
    write("bare", "".join(f"1:{a} 2:{b}\n" for a, b in X[:, :2]))
    ours("svm-train", "-s", 2, "-b", 1, "bare", "model")
    assert len(header("model")["prob_density_marks"]) == 10
    first, *rest = lines("svm-predict", "-b", 1, "bare", "model", "-")
    labels, normal, outlier = np.loadtxt(rest).T
    assert first == "label normal outlier"
    assert normal + outlier == pytest.approx(1)
    assert normal[labels == 1].min() >= 0.5 >= normal[labels == -1].max()
    assert (normal.min(), normal.max()) == (0.001, 0.999)


def test_density_marks_give_the_probabilities_that_libsvm_3_37_gives():
    """Debian's LIBSVM is too old to have them, so its output is written out here."""
    text = "svm_type one_class\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0.5\n"
    write("model", text + "prob_density_marks -4 -3 -2 -1 -0.5 0.5 1 2 3 4\nSV\n1 1:1 \n")
    write("rows", "".join(f"1 1:{x}\n" for x in (-9, -2.5, 0.25, 0.5, 1, 4.25, 9)))
    assert lines("svm-predict", "-q", "-b", 1, "rows", "model", "-")[1:] == [
        *("-1 0.001 0.999", "-1 0.2 0.8", "-1 0.5 0.5", "-1 0.5 0.5"),
        *("1 0.6 0.4", "1 0.9 0.1", "1 0.999 0.001"),
    ]


def test_cross_validation_can_go_by_probabilities():
    write_problem("two")
    log = ours("svm-train", "-v", 4, "-b", 1, "train")
    assert len(figures(log, "Total nSV")) == 4
    assert figures(log, "Accuracy") > 70


def test_a_model_that_does_not_suit_is_refused():
    write_problem("two", precomputed=True)
    ours("svm-train", "-t", 4, "train", "model")
    write("rows", CLEAN)
    write("cut", Path("model").read_text()[:-3])
    run("train", "rows", "-o", "own")
    assert "train it with -b 1" in failure("svm-predict", "-b", 1, "test", "model", "out")
    assert "but the largest index is 3" in failure("svm-predict", "rows", "model", "out")
    assert "but the largest index is 3" in failure("predict", "model", "rows")
    assert "cut, line" in failure("svm-predict", "test", "cut", "out")
    assert "for mercer predict" in failure("svm-predict", "rows", "own", "out")
    assert "in the order 1, 2, 3" in failure("certify", "model", "train", "-C", 1)
    assert not Path("out").exists()


def test_a_libsvm_model_claims_nothing_that_its_file_does_not_record():
    ours("svm-train", "-s", 3, "-c", 5, write("rows", CLEAN), "model")
    model = report("inspect", "model")
    assert model["libsvm_type"] == "epsilon_svr"
    assert model["stop_reason"] is model["gap"] is model["training_rows"] is None
    assert model["problem"]["c"] is model["problem"]["loss"]["epsilon"] is None
    assert "problem          kernel rbf, gamma 0.333333, LIBSVM's epsilon_svr" in lines(
        "inspect", "model"
    )
    assert "give the -C that it was trained with" in failure("certify", "model", "rows", status=2)
    assert "give the --epsilon" in failure("certify", "model", "rows", "-C", 5, status=2)


def test_scaling_takes_index_0_the_largest_index_and_the_largest_numbers():
    write("rows", "1 0:4 7:-1e308\n2 7:1e308 2147483647:3\n3 0:1 7:5e307\n")
    scaled = ours("svm-scale", "-l", 0, "-s", "range", "rows")
    assert scaled == "1 0:1 \n2 7:1 2147483647:1 \n3 0:0.25 7:0.75 \n"
    assert ours("svm-scale", "-r", "range", "rows") == scaled


def test_scaling_says_what_it_drops_or_ignores():
    write("range", "x\r\n0 1\r\n1 -1 1\r\n")
    said = warnings("svm-scale", "-u", 5, "-r", "range", write("rows", CLEAN))
    assert "Dropped 2 features that the range file does not have, first index 2" in said
    assert "-l and -u have no effect" in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the range file is cut short"),
        (CLEAN, 'line 1: a range file has "x" here'),
        ("y\n0 1\nx\n-1 1\n", 'line 3: "x" is not two finite numbers'),
        ("x\n-1 1\n1 0 1\n2 0", 'line 4: "0" is not two finite numbers'),
        ("x\n-1 1\n1 0 1\n1 0 2\n", "line 4: index 1 occurs twice"),
        ("y\n0 1\n5 5\nx\n-1 1\n", "line 1: 1 cannot be scaled by the range from 5 to 5"),
    ],
)
def test_a_wrong_range_file_is_refused(text, message):
    assert message in failure("svm-scale", "-r", write("range", text), write("rows", CLEAN))
