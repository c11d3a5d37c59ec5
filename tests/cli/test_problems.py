"""The flags choose the loss, the task and the kernel, and the data is encoded to suit them."""

import math
import random
from pathlib import Path

import pytest
from command_line import failure, last_column, prices, report, rings, run, write

LOSSES = {
    "epsilon_insensitive": lambda y, u: max(0, abs(y - u) - 0.1),
    "squared": lambda y, u: (y - u) ** 2,
    "absolute": lambda y, u: abs(y - u),
    "quantile": lambda y, u: abs(y - u) / 2,
    "linear": lambda y, u: y * u,
}


def dot(x, z):
    return sum(a * b for a, b in zip(x, z, strict=True))


KERNELS = {
    "cosine": lambda x, z: dot(x, z) / math.sqrt(dot(x, x) * dot(z, z)),
    "tanimoto": lambda x, z: dot(x, z) / (dot(x, x) + dot(z, z) - dot(x, z)),
    "chi2": lambda x, z: math.exp(
        -0.1 * sum((a - b) ** 2 / (a + b) for a, b in zip(x, z, strict=True) if a + b)
    ),
}


def counts(rows, seed):
    rng = random.Random(seed)
    return [[rng.randint(1, 9), *(rng.randint(0, 5) for _ in range(3))] for _ in range(rows)]


def table(name, rows, targets):
    header = [f"c{j}" for j in range(len(rows[0]))]
    cells = [[*header, "y"], *([*row, y] for row, y in zip(rows, targets, strict=True))]
    return write(name, "".join(",".join(map(str, line)) + "\n" for line in cells))


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "logistic", "squared", "absolute"])
def test_text_labels_are_classified(loss):
    fit = report("train", write("train.csv", rings(600)), "-o", "m", "--loss", loss, "-C", "10")
    assert (fit["task"], fit["problem"]["loss"]["name"]) == ("classify", loss)
    assert report("predict", "m", write("test.csv", rings(200, seed=1)))["accuracy"] > 0.9
    assert 0 <= report("certify", "m", "train.csv")["gap"] < 1e-3


@pytest.mark.parametrize("loss", LOSSES)
def test_the_training_loss_is_that_of_the_predictions(loss):
    data = write("train.csv", prices(200))
    schema = report("inspect", data)["schema"]
    run("train", data, "-o", "m", "--loss", loss, "--no-intercept")
    pairs = zip(last_column(data), report("predict", "m", data)["predictions"], strict=True)
    centre, scale = schema["target_centre"], schema["target_scale"]
    total = sum(LOSSES[loss]((float(y) - centre) / scale, (u - centre) / scale) for y, u in pairs)
    assert report("certify", "m", data)["training_loss"] == pytest.approx(total / 200)


@pytest.mark.parametrize(
    ("labels", "flags", "task"),
    [
        ("0 1", "--loss squared", "classify"),
        ("0 1", "--alpha 1 --task regress", "regress"),
        ("0 1", "--loss quantile", "regress"),
        ("1 2 3", "", "classify"),
        ("1 2 3", "--loss squared", "regress"),
        ("1 2 3", "--loss squared --class-weight balanced", "classify"),
        ("1 2 3", "--epsilon 0.2 --task classify", "classify"),
        ("a b c", "--alpha 1", "classify"),
        ("0.5 1.5 2.5", "--loss logistic", "classify"),
    ],
)
def test_the_task_follows_the_flags_and_then_the_target(labels, flags, task):
    data = table("train.csv", counts(6 * len(labels.split()), 0), 6 * labels.split())
    assert report("train", data, "-o", "m", *flags.split())["task"] == task


def test_a_share_tau_of_the_targets_lies_below_the_quantile():
    rng = random.Random(0)
    targets = [rng.gauss(0, 1) for _ in range(400)]
    data = table("train.csv", [[rng.random()] for _ in targets], targets)
    run("train", data, "-o", "m", "--tau", "0.9")
    pairs = list(zip(targets, report("predict", "m", data)["predictions"], strict=True))
    # The intercept's optimality condition, but for the rows within the tolerance of the curve.
    assert sum(y < u - 0.01 for y, u in pairs) <= 360 <= sum(y < u + 0.01 for y, u in pairs)


def test_a_radius_bounds_the_model_and_replaces_the_default_penalty():
    data = write("train.csv", prices(100))
    flags = ["--radius", "0.25", "--no-intercept"]
    problem = report("train", data, "-o", "m", *flags)["problem"]
    assert (problem["radius"], problem["c"], problem["lambda"]) == (0.25, None, None)
    schema = report("inspect", "m")["schema"]
    # |f(x)| ≤ ‖f‖·√k(x, x).
    sizes = [abs(u - schema["target_centre"]) for u in report("predict", "m", data)["predictions"]]
    assert 0 < max(sizes) <= 0.25 * schema["target_scale"]
    assert report("train", data, "-o", "m", *flags, "-C", "2")["problem"]["c"] == 2


def test_the_linear_loss_asks_for_no_intercept():
    data = write("train.csv", prices(20))
    assert "--no-intercept" in failure("train", data, "-o", "m", "--loss", "linear", status=2)


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_kernel_predicts_as_the_table_of_its_values_does(kernel):
    known, new = counts(40, 0), counts(10, 1)
    for name, rows in (("train", known), ("test", new)):
        targets = [100 + x[0] * x[1] / 7 for x in rows]
        table(f"{name}.csv", rows, targets)
        table(f"{name}.gram", [[KERNELS[kernel](x, z) for z in known] for x in rows], targets)
    flags = ["--alpha", "0.1", "--gamma", "0.1", *(["--no-scale"] if kernel == "cosine" else [])]
    run("train", "train.csv", "-o", "formula", "--kernel", kernel, *flags)
    run("train", "train.gram", "-o", "values", "--kernel", "precomputed", *flags)
    expected = report("predict", "values", "test.gram")["predictions"]
    assert report("predict", "formula", "test.csv")["predictions"] == pytest.approx(expected)
    assert report("certify", "values", "train.gram")["gap"] < 1e-6


def test_counts_stay_as_they_are_and_the_target_is_still_standardised():
    data = table("train.csv", counts(4, 0), [1.5, 1.5, 5.5, 5.25])
    schema = report("inspect", data, "--kernel", "chi2")["schema"]
    assert {(column["centre"], column["scale"]) for column in schema["columns"]} == {(0, 1)}
    usual = report("inspect", data)["schema"]
    assert schema["target_centre"] == usual["target_centre"] == 3.4375
    assert schema["target_scale"] == usual["target_scale"]
    run("train", data, "-o", "m", "--kernel", "chi2")
    assert report("inspect", "m")["schema"] == schema
    negative = table("bad.csv", [[1, 1, 1, 1], [1, 1, -2, 1]], [0.5, 1])
    assert "-2 at row 1, column 2" in failure("predict", "m", negative)
    assert "-2 at row 1, column 2" in failure("train", negative, "-o", "m", "--kernel", "chi2")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,y\n1,0,0\n0,1,1\n1,1,1\n", "2 such columns for 3 rows"),
        ("a,b,y\n1,,0\n0,1,1\n", "1 missing value"),
        ("a,b,y\n1,u,0\n0,v,1\n", 'column "b" holds categories'),
        ("0 0:1 1:1\n1 0:2 2:1\n", "LIBSVM"),
    ],
)
def test_a_precomputed_kernel_must_be_a_whole_square_table(text, cause):
    assert cause in failure("train", write("bad", text), "-o", "m", "--kernel", "precomputed")
    assert not Path("m").exists()


def test_a_gap_in_new_kernel_values_is_not_filled():
    run("train", write("gram", "a,b,y\n1,0,0\n0,1,1\n"), "-o", "m", "--kernel", "precomputed")
    assert "missing" in failure("predict", "m", write("new", "a,b\n1,0\n,1\n"))
