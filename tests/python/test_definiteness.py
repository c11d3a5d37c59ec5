"""A kernel without a formula may be indefinite or asymmetric, and then has no gap."""

import numpy as np
import pytest

import mercer
import reference

pytestmark = pytest.mark.filterwarnings("error")

LOWER_BOUND_IS_ASSUMED = "assumes that the kernel is positive semi-definite"


def cut_off(A, B):
    """The Gaussian kernel without its small entries, which is indefinite."""
    K = reference.gram(A, B, "rbf", 0.7)
    return np.where(K < 0.05, 0, K)


def says(claim, words):
    return sum(words in note for note in claim.notes) == 1


@pytest.mark.parametrize("is_matrix", [True, False])
@pytest.mark.parametrize("budget", [None, 2 * 900**2])
@pytest.mark.parametrize("estimator", [mercer.SVC, mercer.KernelRidge])
def test_an_indefinite_kernel_has_no_gap(estimator, budget, is_matrix):
    X, y = reference.classes(900)
    K = cut_off(X, X)
    assert np.linalg.eigvalsh(K)[0] < -0.15 < 0 < np.linalg.eigvalsh(K[:192, :192])[0]
    kernel, data = ("precomputed", K) if is_matrix else (mercer.BlockKernel(cut_off), X)
    model = estimator(kernel=kernel, budget=budget).fit(data, y)
    for claim in (model.report_, model.certify(data, y)):
        assert (claim.objective, claim.lower_bound, claim.gap) == (None, None, None)
        assert says(claim, "not positive semi-definite")


def with_hidden_negative_direction(rows=1200):
    """It is spread so evenly that any half of the rows make a definite matrix."""
    X, y = reference.classes(rows, features=20)
    signs = np.random.default_rng(1).choice([-1, 1], rows)
    K = reference.gram(X, X, "rbf", 0.5) - 1.5 * np.outer(signs, signs) / rows
    assert np.linalg.eigvalsh(K[:600, :600])[0] > 0.1 > -0.1 > np.linalg.eigvalsh(K)[0]
    return K, y


def test_lanczos_steps_find_what_no_square_shows():
    K, y = with_hidden_negative_direction()
    model = mercer.SVC(kernel="precomputed", C=0.1).fit(K, y)
    assert says(model.report_, LOWER_BOUND_IS_ASSUMED)
    assert model.certify(K, y).gap is None
    # A budget makes it keep the matrix, whose products are then free.
    assert model.set_params(budget=len(K) ** 2).fit(K, y).report_.gap is None
    with pytest.warns(UserWarning, match="no gap"):
        model.set_params(budget=None, certified=True).fit(K, y)


@pytest.mark.parametrize("is_matrix", [True, False])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_valid_kernel_keeps_its_gap_and_says_what_that_assumes(dtype, is_matrix):
    X, y = reference.classes(700, features=2)

    def gaussian(A, B):
        return reference.gram(A, B, "rbf", 0.2).astype(dtype)

    kernel, data = ("precomputed", gaussian(X, X)) if is_matrix else (gaussian, X)
    model, built_in = mercer.SVC(kernel=kernel).fit(data, y), mercer.SVC(gamma=0.2).fit(X, y)
    for claim in (model.report_, model.certify(data, y)):
        assert claim.lower_bound <= built_in.report_.objective <= claim.lower_bound + 1e-3
        assert says(claim, LOWER_BOUND_IS_ASSUMED)
    assert not says(built_in.report_, LOWER_BOUND_IS_ASSUMED)


@pytest.mark.parametrize("method", ["exact", "subsample", "nystrom", "cells"])
@pytest.mark.parametrize("budget", [3000, 40_000, 46_000])
def test_testing_a_kernel_stays_within_the_budget(budget, method):
    X, y = reference.classes(300)
    kernel = reference.CountingKernel()
    model = mercer.SVC(kernel=kernel, method=method, budget=budget).fit(reference.numbered(X), y)
    assert kernel.entries == model.report_.kernel_evaluations <= budget


@pytest.mark.parametrize(
    "estimator", [mercer.SVC, mercer.SVR, mercer.KernelRidge, mercer.KernelPCA]
)
@pytest.mark.parametrize("rows", [300, 1100])
def test_an_asymmetric_matrix_is_refused_with_an_entry_that_shows_it(estimator, rows):
    X, y = reference.classes(rows)
    K = reference.gram(X, X, "rbf", 0.2) + 0.05 * np.random.default_rng(0).normal(size=(rows, rows))
    with pytest.raises(ValueError, match=r"not symmetric.*\(K \+ K.T\) / 2") as refusal:
        estimator(kernel="precomputed").fit(K, y)
    words = str(refusal.value).replace(",", "").split()
    i, j = int(words[words.index("row") + 1]), int(words[words.index("column") + 1])
    assert f"is {K[i, j]:.6g}," in str(refusal.value)
    assert f"is {K[j, i]:.6g};" in str(refusal.value)


def test_the_remedy_for_asymmetry_works_and_slight_asymmetry_needs_none():
    X, y = reference.classes(300)
    K, noise = reference.gram(X, X, "rbf", 0.2), np.random.default_rng(0).normal(size=(300, 300))
    for matrix in (K + 0.05 * (noise + noise.T) / 2, K + 1e-4 * noise):
        report = mercer.SVC(kernel="precomputed").fit(matrix, y).report_
        assert (report.stop_reason, report.gap) == ("converged", None)


@pytest.mark.parametrize("limits", [{}, {"rank": 50}])
def test_a_function_may_be_noisy_but_not_lopsided(limits):
    X, y = reference.classes(300)
    rng = np.random.default_rng(0)

    def exact(A, B):
        return reference.gram(A, B, "rbf", 0.2).clip(0, 1)

    noisy = mercer.SVC(kernel=lambda A, B: rng.binomial(1000, exact(A, B)) / 1000, **limits)
    assert noisy.fit(X, y).report_.gap is None
    assert noisy.score(X, y) > mercer.SVC(kernel=exact, **limits).fit(X, y).score(X, y) - 0.05
    with pytest.raises(ValueError, match="not symmetric"):
        mercer.SVC(kernel=lambda A, B: exact(A, B) + A[:, :1], **limits).fit(X, y)


def test_a_compressed_model_still_says_what_its_bound_assumes():
    X, y = reference.classes(100)
    model = mercer.SVC(kernel=reference.CountingKernel()).fit(reference.numbered(X), y)
    report = model.compress(rank=10).report_
    assert report.lower_bound == model.report_.lower_bound
    assert says(report, LOWER_BOUND_IS_ASSUMED)
