"""The kernels of counts, texts and series, against plain twins, and in every kind of model."""

import math
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm

import mercer
from mercer import kernels


def normalised(raw, A, B):
    return np.array([[raw(a, b) / (raw(a, a) * raw(b, b)) ** 0.5 for b in B] for a in A])


def words(text, length):
    return [text[at : at + length] for at in range(len(text) - length + 1)]


def gapped(length, informative, mismatches, both):
    def codes(text):
        certain = [word for word in words(text, length) if "N" not in word]
        return np.array([list(word.encode()) for word in certain])

    def raw(a, b):
        b += "N" + b[::-1].translate(str.maketrans("ACGT", "TGCA")) if both else ""
        counts = np.bincount((codes(a)[:, None] != codes(b)).sum(axis=2).ravel())
        return sum(
            n * math.comb(length - m, informative)
            for m, n in enumerate(counts[: mismatches + 1].tolist())
        )

    return raw


def log_alignment(a, b, sigma):
    """One antidiagonal at a time, in logarithms."""
    a, b = (np.reshape(one, (len(one), -1)) for one in (a, b))
    power = -((a[:, None] - b) ** 2).sum(axis=2) / (2 * sigma**2)
    local = power - np.log(2 - np.exp(power))
    M = np.full((len(a) + 1, len(b) + 1), -np.inf)
    M[0, 0] = 0
    for total in range(len(a) + len(b) - 1):
        i = np.arange(max(0, total - len(b) + 1), min(len(a), total + 1))
        j = total - i
        M[i + 1, j + 1] = local[i, j] + np.logaddexp.reduce([M[i, j], M[i + 1, j], M[i, j + 1]])
    return M[-1, -1]


def dna(count, seed=0, shortest=20, longest=60):
    """Every other sequence holds a motif."""
    rng = np.random.default_rng(seed)
    texts = ["".join(rng.choice(list("ACGT"), n)) for n in rng.integers(shortest, longest, count)]
    return [t[:9] + "GATTACAGATTC" * (k % 2) + t[9:] for k, t in enumerate(texts)], np.arange(
        count
    ) % 2


def waves(count, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(count) % 2
    return [
        np.sin(np.linspace(0, 6 + 5 * label, n)) + 0.2 * rng.normal(size=n)
        for label, n in zip(y, rng.integers(10, 25, count), strict=True)
    ], y


def counts(count, seed=0):
    y = np.arange(count) % 2
    rates = np.where(np.arange(400) % 40 == y[:, None], 3, 0.03)
    return np.random.default_rng(seed).poisson(rates).astype(float), y


@pytest.mark.parametrize("scale", [1, 1e-200, 1e100])
@pytest.mark.parametrize("columns", [5, 400])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_minmax_is_its_formula(layout, columns, scale):
    X = counts(40)[0][:, :columns] * scale
    X[0] = 0
    low, high = (f(X[:, None], X).sum(axis=2) for f in (np.minimum, np.maximum))
    assert_allclose(kernels.MinMax()(layout(X)), low / np.where(high > 0, high, 1), atol=1e-14)


@pytest.mark.parametrize("k", [1, 3, 6])
def test_the_spectrum_counts_equal_words_of_any_letters(k):
    texts = [*dna(50)[0], "ααβγααβγ", "αβγααβ😀", "acgtacgt"]

    def raw(a, b):
        theirs = Counter(words(b, k))
        return sum(theirs[word] for word in words(a, k))

    assert_allclose(kernels.Spectrum(k)(texts, texts[-9:]), normalised(raw, texts, texts[-9:]))


@pytest.mark.parametrize(
    "settings",
    [(11, 7, 4, True), (11, 7, 3, False), (6, 2, 4, True), (20, 6, 14, False), (1, 1, 0, True)],
)
def test_gapped_words_are_counted_exactly(settings):
    texts = dna(6, shortest=45, longest=140)[0]
    texts += ["A" * 300, "AC" * 40 + "N" + texts[1], dna(1, 1, 1100, 1101)[0][0]]
    raw = gapped(*settings)
    norms = np.sqrt([float(raw(text, text)) for text in texts])
    expected = np.array([[float(raw(a, b)) for b in texts[:-1]] for a in texts]) / np.outer(
        norms, norms[:-1]
    )
    assert_allclose(kernels.GappedKmer(*settings)(texts, texts[:-1]), expected, rtol=1e-12)


@pytest.mark.parametrize("settings", [(6, 4, 1, True), (7, 4, 3, False)])
def test_a_table_of_all_the_words_predicts_as_the_entries_do(settings):
    texts = [*dna(60)[0], "ACG", "ACGTNACGTACGTA"]
    kernel = kernels.GappedKmer(*settings)
    model = mercer.KernelRidge(kernel=kernel).fit(
        texts, np.random.default_rng(0).normal(size=(62, 2))
    )
    rows = [*dna(10, 1)[0], "", "AC", texts[0][:20] + "N" + texts[1]]
    assert_allclose(model.predict(rows), kernel(rows, texts) @ model.dual_coef_, atol=1e-11)


def test_all_the_mismatches_give_the_dot_product_of_gapped_words():
    def features(text):
        return Counter(
            (gap, word[:gap] + word[gap + 1 :]) for word in words(text, 4) for gap in range(4)
        )

    def raw(a, b):
        theirs = features(b)
        return sum(count * theirs[word] for word, count in features(a).items())

    texts = dna(8)[0]
    found = kernels.GappedKmer(4, 3, reverse_complement=False)(texts)
    assert_allclose(found, normalised(raw, texts, texts))


def test_case_rna_and_short_texts_have_defined_values():
    kernel = kernels.GappedKmer(5, 3)
    assert kernel(["acguacguaa"], ["ACGTACGTAA"]) == 1
    for each in (kernel, kernels.Spectrum(5)):
        assert_array_equal(each(["", "ACG", "ACGTAC"]), [[1, 1, 0], [1, 1, 0], [0, 0, 1]])


@pytest.mark.parametrize(
    ("steps", "dimensions", "sigma"), [(12, 1, 1), (12, 3, 0.05), (500, 1, 30), (430, 2, 1)]
)
def test_global_alignment_is_its_recurrence_at_any_length(steps, dimensions, sigma):
    rng = np.random.default_rng(0)
    series = [
        np.sin(np.linspace(0, 5, n))[:, None] + 0.02 * rng.normal(size=(n, dimensions))
        for n in (1, steps, steps - 1, 2 * steps // 3)
    ]
    logs = np.array([[log_alignment(a, b, sigma) for b in series] for a in series])
    expected = np.exp(logs - (np.diag(logs)[:, None] + np.diag(logs)) / 2)
    assert_allclose(
        kernels.GlobalAlignment(sigma)(series * 4)[:4, -4:], expected, rtol=1e-9, atol=1e-300
    )


def test_nan_pads_a_series_and_huge_values_are_only_unlike():
    kernel = kernels.GlobalAlignment()
    assert_array_equal(kernel(np.array([[1, 2, np.nan], [0, 1, 0]])), kernel([[1, 2], [0, 1, 0]]))
    assert_array_equal(kernel([[1e300, 0], [-1e300]]), np.eye(2))


@pytest.mark.parametrize(
    ("kernel", "X", "message"),
    [
        (kernels.GappedKmer(), ["ACGT", "ACZT"], "row 1 .* 'Z' as letter 3"),
        (kernels.GappedKmer(5, 6), ["A", "C"], "not 6 of 5"),
        (kernels.Spectrum(), ["ACGT", None], "row 1 .* None"),
        (kernels.Spectrum(), ["A" * 70_000, "C"], "too long"),
        (kernels.Spectrum(0), ["A", "C"], "from 1 to"),
        (kernels.Spectrum() + kernels.Linear(), [[1], [2]], "cannot be a factor"),
        (kernels.GlobalAlignment(), [[1.0], []], "series 1 .* empty"),
        (kernels.GlobalAlignment(), [[1.0], [np.nan, 1]], "NaN before its end"),
        (kernels.GlobalAlignment(), [[1.0], [[1, 2]]], "same dimensions"),
        ("minmax", [[1], [-1]], "no negative"),
    ],
)
def test_bad_input_is_refused_by_its_cause(kernel, X, message):
    with pytest.raises(ValueError, match=message):
        mercer.SVC(kernel=kernel).fit(X, [0, 1])


KINDS = [
    (kernels.MinMax(), counts),
    (kernels.Spectrum(4), dna),
    (kernels.GappedKmer(8, 5), dna),
    (kernels.GlobalAlignment(2.0), waves),
]
each_kind = pytest.mark.parametrize(
    ("kernel", "data"), KINDS, ids=[repr(kind[0]) for kind in KINDS]
)


@each_kind
def test_an_svm_is_scikit_learns_and_lasts_in_a_file(kernel, data, tmp_path):
    (X, y), new = data(120), data(30, seed=1)[0]
    model = mercer.SVC(kernel=kernel, tol=1e-6).fit(X, y)
    peer = svm.SVC(kernel="precomputed", tol=1e-6).fit(kernel(X), y)
    assert_allclose(model.decision_function(new), peer.decision_function(kernel(new, X)), atol=1e-4)
    assert_allclose(
        kernel(new, model.support_vectors_) @ model.dual_coef_[0] + model.intercept_,
        model.decision_function(new),
        atol=1e-5,
    )
    certificate = model.certify(X, y)
    assert certificate.gap < 1e-5
    assert not certificate.notes
    model.save(tmp_path / "model")
    for twin in (mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert twin.kernel == kernel
        assert_array_equal(twin.decision_function(new), model.decision_function(new))


@each_kind
@pytest.mark.parametrize(
    "limits",
    [{"budget": 0.1, "certified": True}, {"rank": 30}, {"budget": 0.2, "method": "cells"}],
    ids=str,
)
def test_limits_and_their_bounds_hold(kernel, data, limits):
    X, y = data(400)
    optimum = mercer.KernelClassifier(loss="logistic", kernel=kernel).fit(X, y).report_.objective
    model = mercer.KernelClassifier(loss="logistic", kernel=kernel, **limits).fit(X, y)
    assert model.report_.kernel_evaluations <= limits.get("budget", 1) * 400**2
    assert (model.report_.lower_bound or 0) <= optimum
    assert model.score(*data(100, seed=1)) > 0.8


def test_a_cut_that_may_lose_definiteness_is_taken_on_trust():
    length, informative = 4, 1
    every = ["".join("ACGT"[n // 4**p % 4] for p in range(length)) for n in range(4**length)]
    for mismatches in range(4):
        kernel = kernels.GappedKmer(length, informative, mismatches, reverse_complement=False)
        is_definite = np.linalg.eigvalsh(kernel(every))[0] > -1e-9
        notes = mercer.SVC(kernel=kernel).fit(*dna(6)).certify(*dna(6)).notes
        assert bool(notes) != is_definite


def test_names_tuning_and_transformers_take_sequences():
    texts, y = dna(100)
    assert (
        mercer.SVC(kernel="gapped-kmer")
        .fit(pd.DataFrame({"dna": texts}), y)
        .score(pd.Series(texts), y)
        == 1
    )
    assert mercer.KernelPCA(2, kernel=kernels.Spectrum(3)).fit(texts).transform(
        texts[:3]
    ).shape == (3, 2)
    assert (
        mercer.SVC(kernel="spectrum", landmarks=texts[:4]).fit(texts, y).support_vectors_
        == texts[:4]
    )
    tuned = mercer.KernelClassifierCV(kernel="global-alignment").fit(*waves(60))
    assert len({trial.gamma for trial in tuned.tuning_.trials}) > 3
    assert tuned.score(*waves(40, seed=1)) > 0.9


@pytest.mark.parametrize(("largest", "most_bytes"), [(1, 1 / 8), (255, 1)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_bits_and_counts_are_saved_small(largest, most_bytes, dtype, tmp_path):
    X = np.random.default_rng(0).integers(0, largest + 1, (100, 2049)).astype(dtype)
    model = mercer.KernelRidge(kernel="minmax").fit(X, X[:, 0])
    model.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < most_bytes * X.size + 6000
    rows = mercer.load(tmp_path / "model").X_fit_
    assert_array_equal(rows, model.X_fit_, strict=True)
