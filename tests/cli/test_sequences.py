"""The command takes sequences from a column of text, and series from a row of numbers."""

import numpy as np
import pandas as pd
import pytest
from command_line import failure, lines, report, run, write
from numpy.testing import assert_allclose

import mercer
from mercer import kernels


def table(rows, seed=0, length=30):
    rng = np.random.default_rng(seed)
    texts = [
        "".join(rng.choice(list("ACGT"), length)) + "GATTACAGAT" * (k % 2) for k in range(rows)
    ]
    return pd.DataFrame(
        {"name": [f"s{k}" for k in range(rows)], "dna": texts, "bound": np.arange(rows) % 2}
    )


@pytest.mark.parametrize(
    ("flags", "kernel"),
    [
        (["gapped-kmer"], kernels.GappedKmer()),
        (
            [
                "gapped-kmer",
                "--word-length",
                6,
                "--informative",
                4,
                "--mismatches",
                1,
                "--one-strand",
            ],
            kernels.GappedKmer(6, 4, 1, False),
        ),
        (["spectrum", "--word-length", 3], kernels.Spectrum(3)),
    ],
)
def test_the_command_and_python_fit_and_read_the_same_model(flags, kernel):
    train, new = table(60), table(20, seed=1, length=45)
    train.to_csv("train.csv", index=False)
    new.iloc[:, ::-1].to_csv("new.csv", index=False, sep=";")
    run("train", "train.csv", "-o", "m", "--kernel", *flags)
    own, loaded = mercer.SVC(kernel=kernel).fit(train[["dna"]], train.bound), mercer.load("m")
    assert loaded.kernel == kernel or loaded.kernel == flags[0]
    for rows in (new, list(new.dna)):
        assert_allclose(loaded.decision_function(rows), own.decision_function(new.dna), atol=1e-9)
    own.save("own")
    for model in ("m", "own"):
        assert lines("predict", model, "new.csv") == list(map(str, own.predict(new.dna)))
    assert report("certify", "m", "train.csv")["gap"] < 1e-3
    assert b"words of" in run("inspect", "m").stdout


def test_each_row_of_numbers_is_a_series():
    X = np.sin(np.arange(12) / 2 + np.arange(40)[:, None])
    pd.DataFrame(X).add_prefix("t").assign(y=X[:, 5] > 0).to_csv("train.csv", index=False)
    run("train", "train.csv", "-o", "m", "--kernel", "global-alignment", "--gamma", 0.125)
    own = mercer.SVC(kernel=kernels.GlobalAlignment(2.0)).fit(X, X[:, 5] > 0)
    assert_allclose(mercer.load("m").decision_function(X), own.decision_function(X), atol=1e-9)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("dna,y\nACGT,0\nACJT,1\n", ["--kernel", "gapped-kmer"], "'J' as letter 3"),
        ("x,y\n1.5,0\n2.5,1\n", ["--kernel", "spectrum"], "no feature holds text"),
        ("x,y\n1.5,0\n2.5,1\n", ["--mismatches", 1], "for the gapped-kmer kernel"),
    ],
)
def test_what_is_no_sequence_is_refused(text, flags, message):
    assert message in failure("train", write("train.csv", text), "-o", "m", *flags)
