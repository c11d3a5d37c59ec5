"""svm-train, svm-predict and svm-scale beside LIBSVM's own, on seeded data."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command_line import lines, report, write
from libsvm_programs import (
    figures,
    find_theirs,
    header,
    ours,
    sample,
    theirs,
    without_numbers,
    write_problem,
    write_rows,
)
from numpy.testing import assert_allclose
from scipy import sparse

import mercer

pytestmark = pytest.mark.skipif(not find_theirs("svm-train"), reason="LIBSVM is not installed")

# Debian's LIBSVM reads its flags as float32, so these are numbers that float32 holds exactly.
# They also make each solution unique: no linear model is constant, and for one class nu times the
# rows is no whole number, which would leave rho free in an interval.
TYPES = {
    "c_svc": ("four", "-s 0 -c 3 -w2 0.875 -w9 0.5 -w9 2.5"),
    "nu_svc": ("four", "-s 1 -n 0.84375"),
    "one_class": ("two", "-s 2 -n 0.3125"),
    "epsilon_svr": ("quantity", "-s 3 -c 2 -p 0.25"),
    "nu_svr": ("quantity", "-s 4 -c 2 -n 0.40625"),
}
KERNELS = {
    "linear": "-t 0",
    "polynomial": "-t 1 -d 2 -g 0.5 -r 1",
    "rbf": "-t 2",
    "sigmoid": "-t 3 -g 0.125 -r -0.5",
    "precomputed": "-t 4",
}


def decision_values(model, X):
    estimator = mercer.load(model)
    if not hasattr(estimator, "decision_function"):
        return estimator.predict(X)
    if hasattr(estimator, "decision_function_shape"):
        estimator.set_params(decision_function_shape="ovo")
    return estimator.decision_function(X)


def assert_predicts_alike(model, *flags):
    """Both programs give the same lines and the same file, but for the order of a sum's terms."""
    said = theirs("svm-predict", *flags, "test", model, "theirs.out")
    assert ours("svm-predict", *flags, "test", model, "ours.out") == said
    if "regression" in said:
        assert_allclose(np.loadtxt("ours.out"), np.loadtxt("theirs.out"), rtol=0, atol=1e-11)
    else:
        assert Path("ours.out").read_text() == Path("theirs.out").read_text()


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("svm_type", TYPES)
def test_the_fits_agree_and_the_models_cross_both_ways(svm_type, kernel):
    kind, type_flags = TYPES[svm_type]
    X = write_problem(kind, precomputed=kernel == "precomputed")
    flags = f"{type_flags} {KERNELS[kernel]} -e 1e-9".split()
    if (svm_type, kernel) == ("one_class", "linear"):  # Around the origin, its solution is f = 0.
        X, y = sample(180, kind)
        write_rows("train", (X[:120] + 1).round(4), y[:120])
        write_rows("test", X := (X[120:] + 1).round(4), y[120:])
    their_log = theirs("svm-train", *flags, "train", "theirs.model")
    our_log = ours("svm-train", *flags, "train", "ours.model")

    # LIBSVM solves the problem with the kernel rounded to float32, and prints six decimals. That
    # moves an objective by about 1e-7 of its terms, and a solution by that times its conditioning.
    assert without_numbers(our_log) == without_numbers(their_log)
    assert_allclose(figures(our_log, "obj"), figures(their_log, "obj"), rtol=3e-6, atol=2e-6)
    for name in ("nu", "C", "epsilon", "rho"):
        assert_allclose(figures(our_log, name), figures(their_log, name), rtol=1e-5, atol=1e-5)
    for name in ("nSV", "nBSV"):
        assert list(figures(our_log, name)) == list(figures(their_log, name))
    assert list(header("ours.model")) == list(header("theirs.model"))
    assert header("ours.model") | {"rho": 0} == header("theirs.model") | {"rho": 0}
    assert_allclose(
        decision_values("ours.model", X), decision_values("theirs.model", X), rtol=2e-5, atol=2e-5
    )

    for model in ("ours.model", "theirs.model"):
        assert_predicts_alike(model)
    expected = np.loadtxt("theirs.out")
    assert_allclose(np.array(lines("predict", "theirs.model", "test"), float), expected, atol=1e-11)
    assert_allclose(mercer.load("theirs.model").predict(X), expected, atol=1e-11)


@pytest.mark.parametrize(
    ("kind", "svm_type"), [("two", 0), ("four", 0), ("four", 1), ("quantity", 3), ("quantity", 4)]
)
def test_probabilities_cross_both_ways(kind, svm_type):
    write_problem(kind)
    theirs("svm-train", "-s", svm_type, "-b", 1, "train", "theirs.model")
    ours("svm-train", "-s", svm_type, "-b", 1, "train", "ours.model")
    assert list(header("ours.model")) == list(header("theirs.model"))
    outputs = []
    for model in ("ours.model", "theirs.model"):
        assert_predicts_alike(model)
        assert_predicts_alike(model, "-b", 1)
        outputs.append(np.loadtxt("ours.out", skiprows=1))
    # The two draw different folds, so their calibrations agree only as two estimates do.
    if kind == "quantity":
        scales = [float(header(model)["probA"][0]) for model in ("ours.model", "theirs.model")]
        assert scales[0] == pytest.approx(scales[1], rel=0.1)
    else:
        assert np.abs(outputs[0] - outputs[1])[:, 1:].mean() < 0.04


def test_python_and_predict_give_a_libsvm_models_probabilities_in_rising_order():
    X = write_problem("four")
    theirs("svm-train", "-b", 1, "train", "model")
    theirs("svm-predict", "-b", 1, "test", "model", "out")
    expected = np.loadtxt("out", skiprows=1)
    rising = expected[:, 1:][:, np.argsort([7, 2, 9, -4])]
    result = report("predict", "model", "test", "--probabilities")
    theirs("svm-predict", "test", "model", "votes")
    assert result["predictions"] == np.loadtxt("votes").tolist()
    assert_allclose(result["probabilities"], rising, rtol=1e-5)  # The file has six digits.
    assert_allclose(mercer.load("model").predict_proba(X), rising, rtol=1e-5)


def test_a_tie_in_votes_goes_to_the_label_that_appeared_first():
    text = "svm_type c_svc\nkernel_type linear\nnr_class 3\ntotal_sv 0\nrho -1 1 -1\n"
    write("model", text + "label 5 1 3\nnr_sv 0 0 0\nSV\n")
    write("test", "5 1:1\n")
    assert_predicts_alike("model")
    assert Path("ours.out").read_text() == "5\n"


@pytest.mark.parametrize("train_with", [ours, theirs])
@pytest.mark.parametrize(
    ("train", "flags"),
    [
        ("1 0:1 2:1\n-1 0:-1 1:1\n1 0:2\n", ""),  # Index 0 is a feature.
        ("0 1:1\n1 1:-1\n0 2:1\n", ""),  # Only −1 and 1 are swapped.
        ("3 1:1\n3 2:1\n", ""),  # One class alone.
        ("0.01 1:1\n0.02 1:2\n", "-s 3"),  # No support vectors.
    ],
)
def test_unusual_models_cross_and_unseen_features_count(train, flags, train_with):
    write("test", "1 0:0.5 1:0.2\n-1 1:0.6 9:2\n3 2:1\n0\n")
    train_with("svm-train", *flags.split(), write("train", train), "model")
    theirs("svm-predict", "test", "model", "theirs.out")
    ours("svm-predict", "test", "model", "ours.out")
    assert Path("ours.out").read_text() == Path("theirs.out").read_text()


def test_python_takes_rows_wider_than_a_libsvm_model_knows():
    X = write_problem("quantity")
    theirs("svm-train", "-s", 4, "train", "model")
    wider = np.hstack([X, X[:, :1]])
    theirs("svm-predict", write_rows("test", wider, X[:, 0]), "model", "out")
    model = mercer.load("model")
    assert isinstance(model, mercer.NuSVR)
    for rows in (wider, sparse.csr_matrix(wider)):
        assert_allclose(model.predict(rows), np.loadtxt("out"), atol=1e-11)
    with pytest.raises(ValueError, match="X has 4 features, but the model uses 5"):
        model.predict(X[:, :4])
    assert model.certify(X, X[:, 0]).gap is None


@pytest.mark.parametrize(
    ("svm_type", "flags"),
    [
        ("c_svc", "-C 3 --class-weight 2=0.875 --class-weight 9=1.25"),
        ("nu_svc", "--nu 0.84375"),
        ("one_class", "--nu 0.3125"),
        ("epsilon_svr", "-C 2 --epsilon 0.25"),
        ("nu_svr", "-C 2 --nu 0.40625"),
    ],
)
def test_libsvms_own_solution_is_certified_once_its_objective_is_given(svm_type, flags):
    kind, type_flags = TYPES[svm_type]
    write_problem(kind)
    theirs("svm-train", *type_flags.split(), "-e", 1e-7, "train", "model")
    certificate = report("certify", "model", "train", *flags.split())
    assert 0 <= certificate["gap"] < 1e-4 * abs(certificate["objective"])


@pytest.mark.parametrize(
    ("kind", "flags"),
    [
        ("two", "-v 5"),
        ("four", "-v 3 -c 10"),
        ("four", "-v 4 -s 1"),
        ("four", "-v 4 -t 4"),
        ("two", "-v 5 -s 2"),
        ("quantity", "-v 5 -s 3"),
        ("quantity", "-v 7 -s 4"),
        ("two", "-v 1000"),
    ],
)
def test_cross_validation_has_the_same_folds_and_so_the_same_scores(kind, flags):
    write_problem(kind, precomputed="-t 4" in flags)
    words = ["svm-train", *flags.split(), "-q", "-e", 1e-9, "train"]
    our_lines, their_lines = ours(*words), theirs(*words)
    assert without_numbers(our_lines) == without_numbers(their_lines)
    for name in ("Accuracy", "error", "coefficient"):
        assert_allclose(figures(our_lines, name), figures(their_lines, name), rtol=1e-5)
    assert not Path("train.model").exists()


@pytest.mark.skipif(not shutil.which("svm-grid"), reason="grid.py is not installed as svm-grid")
def test_grid_py_runs_unchanged_and_finds_the_same_rates():
    write_problem("two")
    Path("svm-train").symlink_to(shutil.which("mercer"))
    grid = "-log2c -1,3,2 -log2g 1,-1,-2 -gnuplot null -out null -e 1e-7 train"

    def search(program):
        command = [sys.executable, shutil.which("svm-grid"), "-svmtrain", program, *grid.split()]
        return subprocess.run(command, capture_output=True, check=True, timeout=60).stdout

    found = search("./svm-train")
    assert len(found.splitlines()) == 7
    assert found == search(find_theirs("svm-train"))


@pytest.mark.parametrize("flags", ["", "-l 0", "-l -3.5 -u 0.125", "-y 0 1", "-l 0 -u 7 -y -1 1"])
def test_scaling_gives_the_same_bytes_and_range_files_cross(flags):
    X, y = sample(80, "quantity")
    X = np.column_stack([X * [1, 1e6, 1e-7, 0, 3], np.abs(X[:, 0]), X[:, 1] + 5, np.full(80, 2.5)])
    write_rows("train", X[:40], y[:40])
    write_rows("test", X[40:] + np.eye(40, 8), y[40:])  # Features 4 and 8 now vary.
    scaled = theirs("svm-scale", *flags.split(), "-s", "theirs.range", "train")
    assert ours("svm-scale", *flags.split(), "-s", "ours.range", "train") == scaled
    assert Path("ours.range").read_text() == Path("theirs.range").read_text()
    restored = theirs("svm-scale", "-r", "ours.range", "test")
    assert ours("svm-scale", "-r", "theirs.range", "test") == restored
