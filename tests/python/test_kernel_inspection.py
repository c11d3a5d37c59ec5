"""`mercer.inspect` on a kernel: its checks, spectrum, dimension and Rademacher complexity."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel

import mercer

X = np.random.default_rng(0).normal(size=(60, 3))
K = rbf_kernel(X, gamma=0.5)
WORDS = ["kernel", "colonel", "kennel", "funnel", "tunnel", "channel", "panel"]


def on_matrix(matrix, **options):
    return mercer.inspect(matrix, "precomputed", **options)


def assert_is_witness(witness, matrix):
    value = witness.vector @ matrix[np.ix_(witness.rows, witness.rows)] @ witness.vector
    assert value == pytest.approx(witness.value, rel=1e-6)
    assert value < 0


@pytest.mark.parametrize("name", ["rbf", "linear", "poly", "laplacian", "cosine", "chi2"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_a_built_in_kernel_passes_and_has_numpys_spectrum(name, form):
    found = mercer.inspect(form(abs(X)), name, gamma=0.5, coef0=1, alpha=0.3)
    matrix = pairwise_kernels(abs(X), metric=name, filter_params=True, gamma=0.5, coef0=1)
    values = np.linalg.eigvalsh(matrix)[::-1]
    assert found.passed
    assert not found.is_sampled
    assert_allclose(found.eigenvalues, values, atol=1e-12 * values[0])
    exact = np.trace(np.linalg.solve(matrix + 0.3 * np.eye(60), matrix))
    assert found.dimension.effective == pytest.approx(exact)
    assert found.dimension.rank == np.sum(values > 0.3)
    assert found.rademacher.bound == pytest.approx(np.sqrt(np.trace(matrix)) / 60)


def test_the_three_forms_of_the_regularisation_agree():
    forms = [{"C": 2}, {"alpha": 0.25}, {"lam": 1 / 120}]
    found = [on_matrix(K, **form).dimension for form in forms]
    assert [each.lam for each in found] == pytest.approx([1 / 120] * 3)
    assert [each.effective for each in found] == pytest.approx([found[0].effective] * 3)


@settings(max_examples=25)
@given(st.integers(1, 40), st.integers(1, 8), st.integers(0, 15), st.integers(-20, 20), st.data())
def test_a_valid_kernel_is_not_accused_in_float32_at_any_scale(rows, rank, spread, power, data):
    rng = np.random.default_rng(data.draw(st.integers(0, 1000)))
    factor = rng.normal(size=(rows, rank)) * 10 ** rng.uniform(-spread / 2, spread / 2, (rows, 1))
    factor = factor[rng.integers(rows, size=rows)].astype(np.float32)
    assert on_matrix((factor @ factor.T.copy()) * 10.0**power * np.ones(1)).passed


def test_a_centred_kernel_with_a_row_at_the_centre_is_not_accused():
    rows = np.vstack([X, X.mean(axis=0)]).astype(np.float32) + 1
    matrix = rows @ rows.T
    assert on_matrix(matrix - matrix.mean(0) - matrix.mean(1)[:, None] + matrix.mean()).passed


@pytest.mark.parametrize("scale", [1e-150, 1, 1e150])
def test_asymmetry_is_found_at_its_rows_with_both_values(scale):
    matrix = K * scale
    matrix[41, 7] += 1e-3 * scale
    found = on_matrix(matrix)
    (offence,) = found.symmetry.offences
    assert (offence.row, offence.column) == (7, 41)
    assert (offence.value, offence.reference) == (matrix[7, 41], matrix[41, 7])
    assert not found.passed
    assert found.dimension is found.rademacher is None
    assert on_matrix(matrix, tolerance=1e-3).passed


@pytest.mark.parametrize("wrap", [False, True])
def test_a_function_is_asked_both_ways_round(wrap):
    """scikit-learn's loop, like Mercer's own, mirrors a triangle if it gets one batch twice."""

    def lopsided(a, b):
        return np.exp(-np.sum((a - b) ** 2)) + 0.01 * a[0]

    def block(A, B):
        return pairwise_kernels(A, B, metric=lopsided)

    found = mercer.inspect(X[:8], mercer.BlockKernel(block) if wrap else lopsided)
    assert found.symmetry.failures == 8 * 7 / 2
    worst = found.symmetry.offences[0]
    assert worst.value == lopsided(X[worst.row], X[worst.column])


def test_a_kernel_that_depends_on_its_batch_is_caught():
    assert not mercer.inspect(X, lambda A, B: rbf_kernel(A, B, gamma=1 / A.var())).passed


def test_offending_rows_of_a_sample_keep_the_callers_numbers():
    sample = on_matrix(K, sample=20, random_state=3).sample
    i, j = sample[[4, 15]]
    matrix = K.copy()
    matrix[i, j] = matrix[j, i] = -1.5
    found = on_matrix(matrix, sample=20, random_state=3)
    (offence,) = found.cauchy_schwarz.offences
    assert (offence.row, offence.column, offence.value, offence.reference) == (i, j, -1.5, 1)
    assert_array_equal(found.witness.rows, [i, j])
    assert_is_witness(found.witness, matrix)
    assert set(on_matrix(K, sample=10, random_state=3).sample) < set(sample)


def test_a_pass_on_a_sample_is_not_called_proof():
    unseen = np.setdiff1d(range(60), on_matrix(K, sample=20).sample)[0]
    matrix = K.copy()
    matrix[unseen, unseen] = -1
    found = on_matrix(matrix, sample=20)
    assert (found.passed, found.is_sampled, found.rademacher.all_rows_bound) == (True, True, None)
    assert "sample of 20 of the 60 rows. Other rows could still fail" in " ".join(
        str(found).split()
    )
    assert f"row {unseen}, outside the sample" in found.notes[-1]
    assert_array_equal(on_matrix(matrix).witness.rows, [unseen])


def test_a_witness_is_small_where_only_triples_give_the_kernel_away():
    matrix = (cdist(X, X) < 1.5).astype(float)
    found = on_matrix(matrix)
    assert found.symmetry.failures == found.cauchy_schwarz.failures == 0
    assert len(found.witness.rows) == 3
    assert_is_witness(found.witness, matrix)


@pytest.mark.parametrize("name", ["sigmoid", "additive_chi2"])
def test_the_indefinite_built_in_kernels_are_shown_to_be(name):
    found = mercer.inspect(abs(X), name, gamma=0.1)
    matrix = pairwise_kernels(abs(X), metric=name, filter_params=True, gamma=0.1, coef0=0)
    assert len(found.witness.rows) <= 4
    assert_is_witness(found.witness, matrix)
    assert found.eigenvalues[-1] == pytest.approx(np.linalg.eigvalsh(matrix)[0])


def test_a_witness_has_all_the_rows_where_no_fewer_would_do():
    matrix = np.eye(50) - 1.01 / 50
    witness = on_matrix(matrix).witness
    assert len(witness.rows) == 50
    assert_is_witness(witness, matrix)


@settings(max_examples=40)
@given(st.integers(1, 45), st.integers(0, 1000), st.floats(0, 1.5))
def test_the_verdict_follows_the_least_eigenvalue(rows, seed, shift):
    noise = np.random.default_rng(seed).normal(size=(rows, rows))
    matrix = (noise + noise.T) / np.sqrt(8 * rows) + shift * np.eye(rows)
    found, least = on_matrix(matrix), np.linalg.eigvalsh(matrix)[0]
    if found.witness:
        assert_is_witness(found.witness, matrix)
    else:
        assert least > -1e-5 * rows * abs(matrix).max()


def test_a_row_that_gives_nan_is_named_and_the_others_are_still_checked():
    rows = X.copy()
    rows[17] = 0

    def cosine(A, B):
        with np.errstate(invalid="ignore"):
            return A @ B.T / np.outer(np.linalg.norm(A, axis=1), np.linalg.norm(B, axis=1))

    found = mercer.inspect(rows, cosine)
    first = found.finite.offences[0]
    assert (found.finite.failures, first.row, first.column) == (119, 17, 17)
    assert np.isnan(first.value)
    assert (found.passed, found.witness, len(found.eigenvalues)) == (False, None, 0)
    with pytest.raises(ValueError, match="no eigenfunction"):
        found.eigenfunctions(X)

    matrix = K.copy()
    matrix[3, 5], matrix[20, 30] = -np.inf, 0.99
    found = on_matrix(matrix)
    assert [(each.row, each.value) for each in found.finite.offences] == [(3, -np.inf)]
    assert [(each.row, each.column) for each in found.symmetry.offences] == [(20, 30)]


@pytest.mark.parametrize("entry", [0, 1, 1e308, 5e-324, -1e308, np.nan])
@pytest.mark.parametrize("rows", [1, 4])
def test_extreme_constant_matrices_get_a_verdict(entry, rows):
    found = on_matrix(np.full((rows, rows), float(entry)))
    assert found.passed == (entry >= 0)
    assert "Is it a kernel?" in found.to_html()


@pytest.mark.parametrize("diagonal", [1.0, lambda A: np.ones(len(A))])
def test_a_declared_diagonal_is_held_against_the_blocks(diagonal):
    assert mercer.inspect(X, mercer.BlockKernel(rbf_kernel, diagonal)).passed
    found = mercer.inspect(X, mercer.BlockKernel(np.inner, diagonal))
    worst = found.declared_diagonal.offences[0]
    assert (found.passed, worst.reference) == (False, 1)
    assert worst.value == pytest.approx(X[worst.row] @ X[worst.row])


def shared_letters(a, b, power=1):
    return len(set(a) & set(b)) ** power


@pytest.mark.parametrize(
    ("rows", "kernel", "takes"),
    [
        (X[:9], np.dot, "pairs"),
        (X[:9].tolist(), np.dot, "pairs"),
        (pd.DataFrame(X[:9]), np.dot, "pairs"),
        (X[:9], np.inner, "blocks"),
        (sparse.coo_matrix(X[:9]), lambda A, B: A @ B.T, "blocks"),
        (pd.DataFrame(X[:9]), lambda A, B: A @ B.T, "blocks"),
    ],
)
def test_a_bare_function_is_found_to_take_pairs_or_blocks(rows, kernel, takes):
    found = mercer.inspect(rows, kernel)
    assert found.takes == takes
    assert_allclose(found.eigenvalues[:3], np.linalg.svd(X[:9])[1] ** 2)
    assert_allclose(found.eigenfunctions(rows), found.eigenfunction_values, atol=1e-9)


def test_rows_may_be_any_objects():
    found = mercer.inspect(WORDS, shared_letters, kernel_params={"power": 2})
    matrix = np.array([[shared_letters(a, b, 2) for b in WORDS] for a in [*WORDS, "tunnels"]])
    assert_allclose(found.eigenvalues, np.linalg.eigvalsh(matrix[:7])[::-1], atol=1e-12)
    expected = matrix[7] @ found.eigenfunction_values / found.eigenvalues[:4]
    assert_allclose(
        pickle.loads(pickle.dumps(found)).eigenfunctions(["tunnels"]), [expected], atol=1e-12
    )
    assert mercer.inspect(X, RBF(1.0)).eigenvalues == pytest.approx(on_matrix(K).eigenvalues)


@pytest.mark.parametrize("budget", [9, 10, 100, 1000, 10_000])
@pytest.mark.parametrize("kind", ["pairs", "blocks", "diagonal"])
def test_the_budget_is_kept_and_the_count_is_true(budget, kind):
    rows, count = np.tile(X[:, :2], (5, 1)), 0

    def kernel(A, B):
        nonlocal count
        count += len(A) * len(B) if A.ndim == 2 else 1
        return np.sum(A * B) if kind == "pairs" else A @ B.T

    def diagonal(A):
        nonlocal count
        count += len(A)
        return np.sum(A * A, axis=1)

    given = mercer.BlockKernel(kernel, diagonal) if kind == "diagonal" else kernel
    found = mercer.inspect(rows, given, budget=budget)
    assert count == found.kernel_evaluations <= budget
    assert found.rademacher.all_rows_bound in (None, pytest.approx(np.linalg.norm(rows) / 300))
    assert (found.rademacher.all_rows_bound is None) == (budget < 10_000)


def test_eigenpairs_approach_those_of_brownian_motion():
    """On [0, 1], min(x, z) has the eigenfunctions √2·sin(ωx) for ω = (j − ½)π, with values 1/ω²."""
    grid, new = (np.arange(200)[:, None] + 0.5) / 200, np.linspace(0, 1, 33)[:, None]
    found = mercer.inspect(grid, lambda A, B: np.minimum(A, B.T))
    omega = (np.arange(4) + 0.5) * np.pi
    assert_allclose(found.eigenvalues[:4] / 200, omega**-2, rtol=1e-3)
    assert_allclose(
        abs(found.eigenfunctions(new)), abs(np.sqrt(2) * np.sin(new * omega)), atol=2e-3
    )
    assert_array_equal(found.eigenfunction_values.max(0), abs(found.eigenfunction_values).max(0))


def test_precomputed_eigenfunctions_take_a_column_for_each_row():
    given, formula = on_matrix(K, sample=30), mercer.inspect(X, gamma=0.5, sample=30)
    assert_allclose(given.eigenfunctions(K[:5]), formula.eigenfunctions(X[:5]), atol=1e-9)


def test_a_sample_estimates_the_dimension_of_all_the_rows_or_says_that_it_cannot():
    rows = np.random.default_rng(1).normal(size=(600, 3))
    values = np.linalg.eigvalsh(rbf_kernel(rows, gamma=0.3))
    path = mercer.inspect(rows, gamma=0.3, sample=150).dimension_path
    for point in path:
        exact = np.sum(values / (values + point.lam * 300))
        assert point.low <= exact <= point.high
        if point.effective is not None:
            assert point.effective == pytest.approx(exact, rel=0.15)
            assert point.rank == pytest.approx(np.sum(values > point.lam * 300), rel=0.25, abs=1)
    assert path[0].effective is path[0].rank is None
    assert path[4].effective is not None

    spiky = mercer.inspect(rows, gamma=1e4, sample=150)
    assert spiky.dimension.effective is None
    assert "too small to tell" in spiky.notes[0]
    assert spiky.rademacher.all_rows_bound == pytest.approx(600**-0.5)


def test_a_heavy_tail_of_small_eigenvalues_does_not_inflate_a_samples_rank():
    rows = np.random.default_rng(0).normal(size=(500, 12))
    exact = np.sum(np.linalg.eigvalsh(rbf_kernel(rows, gamma=0.12)) > 3)
    rank = mercer.inspect(rows, gamma=0.12, alpha=3, sample=150).dimension.rank
    assert rank == pytest.approx(exact, rel=0.25)


def test_a_dimension_that_rounding_hides_is_unknown():
    found = mercer.inspect(X + np.array([1e9, 0, 0]), "linear")
    assert found.passed
    assert found.dimension.effective is None
    assert "lost in the rounding" in found.notes[0]


def test_the_monte_carlo_interval_covers_the_mean_over_all_signs():
    signs = np.array(list(itertools.product([-1, 1], repeat=12)))
    matrix = K[:12, :12]
    exact = 3 * np.sqrt(np.sum(signs @ matrix * signs, axis=1)).mean() / 12
    runs = [on_matrix(matrix, radius=3, random_state=seed).rademacher for seed in range(100)]
    assert 88 <= sum(run.low <= exact <= run.high for run in runs) < 100
    assert all(run.estimate < run.bound == pytest.approx(3 / np.sqrt(12)) for run in runs)


def test_the_result_does_not_depend_on_the_threads():
    rows = np.tile(X, (4, 1))
    pages = {mercer.inspect(rows, sample=150, n_jobs=jobs).to_html() for jobs in (1, 2)}
    assert len(pages) == 1


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (X, {"kernel": "precomputed"}, "square"),
        (X * np.nan, {}, "NaN"),
        (X, {"kernel": "chi2"}, "negative"),
        (X, {"C": 1, "lam": 1}, "only one of"),
        (X, {"sample": 0}, "sample must be"),
        (X, {"radius": 0}, "radius must be"),
        (X, {"tolerance": 0}, "tolerance must be"),
        (X, {"budget": 0}, "too small"),
        (X, {"kernel": np.inner, "budget": 5}, "too small"),
        (X, {"takes": "pairs"}, "bare function"),
        (X, {"kernel": lambda a, b: a}, "neither blocks nor pairs"),
        (WORDS, {"kernel": shared_letters, "takes": "blocks"}, "must return the shape"),
    ],
)
def test_bad_input_is_refused_by_name(rows, options, message):
    with pytest.raises(ValueError, match=message):
        mercer.inspect(rows, **options)


def test_the_eigenfunctions_of_one_feature_are_plotted_against_it():
    found = mercer.inspect(X[:, :1], eigenfunctions=2)
    (axes,) = found.plot([1]).axes
    order = np.argsort(X[:, 0])
    assert_allclose(
        axes.lines[1].get_xydata().T, [X[order, 0], found.eigenfunctions(X[order, :1])[:, 1]]
    )
