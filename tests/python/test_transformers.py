"""KernelPCA, Nystroem and RBFSampler beside scikit-learn's, and within their limits."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import decomposition, kernel_approximation
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.preprocessing import KernelCenterer
from sklearn.utils.estimator_checks import check_set_output_transform_pandas

import mercer

KERNELS = ["linear", "poly", "rbf", "sigmoid", "cosine"]
TRANSFORMERS = [
    mercer.KernelPCA(3, kernel="rbf", fit_inverse_transform=True),
    mercer.Nystroem(n_components=20, random_state=0),
    mercer.RBFSampler(n_components=20, random_state=0),
]
each_transformer = pytest.mark.parametrize("model", TRANSFORMERS, ids=lambda e: type(e).__name__)


def rows(count, columns=6, seed=0):
    """Columns of unequal spread, so that the leading eigenvalues are well apart."""
    return np.random.default_rng(seed).normal(size=(count, columns)) * np.linspace(1, 0.3, columns)


def exact_spectrum(K):
    return np.linalg.eigvalsh(KernelCenterer().fit_transform(K))[::-1]


class Counted:
    def __init__(self):
        self.entries = 0

    def __call__(self, A, B):
        self.entries += len(A) * len(B)
        return np.exp(-0.3 * cdist(A, B, "sqeuclidean"))


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("solver", ["auto", "dense", "arpack", "randomized"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_principal_components_are_scikit_learns(kernel, solver, form):
    X, new = form(rows(600)), form(rows(250, seed=1))
    ours = mercer.KernelPCA(5, kernel=kernel, eigen_solver=solver)
    theirs = decomposition.KernelPCA(5, kernel=kernel, eigen_solver="dense")
    assert_allclose(ours.fit_transform(X), theirs.fit_transform(X), atol=1e-7)
    assert_allclose(ours.eigenvalues_, theirs.eigenvalues_, rtol=1e-11)
    assert_allclose(ours.eigenvectors_, theirs.eigenvectors_, atol=1e-8)
    assert_allclose(ours.transform(new), theirs.transform(new), atol=1e-7)
    assert (ours.X_fit_ != X).sum() == 0
    assert ours.gamma_ == theirs.gamma_
    assert (ours.report_.method, ours.report_.stop_reason) == ("exact", "converged")


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_with_no_count_every_positive_eigenvalue_is_kept(kernel):
    X = rows(220, 4)
    ours = mercer.KernelPCA(kernel=kernel, gamma=2).fit(X)
    theirs = decomposition.KernelPCA(kernel=kernel, gamma=2).fit(X)
    assert_allclose(ours.eigenvalues_, theirs.eigenvalues_, atol=1e-12 * theirs.eigenvalues_[0])
    assert ours.transform(X).shape == theirs.transform(X).shape


def test_a_matrix_of_low_rank_costs_a_few_columns():
    X = rows(20_000)
    model = mercer.KernelPCA().fit(X)
    assert_allclose(model.eigenvalues_, np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2)
    assert model.report_.kernel_evaluations < 10 * len(X)


@pytest.mark.parametrize("solver", ["dense", "arpack"])
def test_more_components_than_the_rank_are_zeros(solver):
    X = np.tile(rows(4), (100, 1))
    model = mercer.KernelPCA(6, kernel="rbf", eigen_solver=solver)
    found = model.fit_transform(X)
    assert_array_equal(model.eigenvalues_ > 0, [1, 1, 1, 0, 0, 0])
    assert_allclose(model.eigenvectors_.T @ model.eigenvectors_, np.eye(6), atol=1e-12)
    assert_allclose(model.transform(X), found, atol=1e-12)
    assert model.set_params(remove_zero_eig=True).fit_transform(X).shape == (400, 3)


@pytest.mark.parametrize("X", [np.ones((1, 3)), np.ones((300, 3))])
@pytest.mark.filterwarnings("ignore:.*nearly all equal")
def test_equal_rows_have_no_component(X):
    model = mercer.KernelPCA(kernel="rbf", fit_inverse_transform=True).fit(X)
    assert model.transform(X).shape == (len(X), 0)
    assert model.inverse_transform(model.transform(X)).shape == X.shape


def test_an_indefinite_kernel_warns_and_gives_finite_components():
    X = 3 * rows(60)
    model = mercer.KernelPCA(60, kernel="sigmoid", gamma=1, coef0=0)
    with pytest.warns(UserWarning, match="not positive semi-definite"):
        found = model.fit_transform(X)
    wanted = exact_spectrum(np.tanh(X @ X.T))
    assert_allclose(model.eigenvalues_, wanted.clip(0), atol=1e-10)
    assert_allclose(model.transform(X), found, atol=1e-7)


@pytest.mark.parametrize("limit", [{}, {"time_limit": 1000}, {"rank": 150}, {"budget": 0.2}])
@pytest.mark.parametrize("entries", ["distances", "sigmoid", "float32"])
def test_given_entries_are_not_trusted_to_be_semidefinite(entries, limit):
    X = rows(600)
    K = {
        "distances": -0.5 * cdist(X, X, "sqeuclidean"),
        "sigmoid": np.tanh(0.3 * X @ X.T),
        "float32": (X @ X.T).astype(np.float32),
    }[entries]
    model = mercer.KernelPCA(2, kernel="precomputed", **limit).fit(K)
    wanted = exact_spectrum(K[np.ix_(model.rows_, model.rows_)].astype(float))[:2]
    assert_allclose(model.eigenvalues_, wanted, rtol=1e-4)
    assert (model.report_.stop_reason == "converged") == (not {"rank", "budget"} & set(limit))


def test_components_that_are_lost_in_rounding_get_a_warning():
    X = rows(300) + 1e8
    with pytest.warns(ConvergenceWarning, match="Centre the features"):
        assert (
            mercer.KernelPCA(2, kernel="precomputed").fit(X @ X.T).report_.stop_reason
            == "precision"
        )


def test_a_budget_that_spans_a_linear_kernel_gives_the_exact_answer():
    assert mercer.KernelPCA(budget=20_000).fit(rows(1000)).report_.stop_reason == "converged"


def test_an_inverse_takes_only_the_rows_that_its_memory_holds():
    X = rows(4000, 300)
    model = mercer.KernelPCA(2, fit_inverse_transform=True, memory_limit="30M").fit(X)
    assert model.report_.stop_reason == "memory_limit"
    assert model.inverse_transform(model.transform(X)).shape == X.shape


def test_equal_eigenvalues_are_all_found():
    # Forty far clusters of one shape make a block-diagonal matrix, with 39 equal leading values.
    X = (rows(20, 2)[None] + 100 * np.arange(40)[:, None, None]).reshape(-1, 2)
    model = mercer.KernelPCA(20, kernel="rbf", gamma=1, eigen_solver="arpack").fit(X)
    assert_allclose(model.eigenvalues_, exact_spectrum(rbf_kernel(X, gamma=1))[:20], rtol=1e-8)


def test_a_shift_does_not_change_the_gaussian_components():
    X = np.round(rows(600) * 1024) / 1024
    model = mercer.KernelPCA(4, kernel="rbf")
    assert_allclose(model.fit_transform(X + 1e8), clone(model).fit_transform(X), atol=1e-8)


def test_an_unfinished_eigensolver_says_so():
    model = mercer.KernelPCA(20, kernel="rbf", gamma=8, max_iter=1, eigen_solver="arpack")
    with pytest.warns(ConvergenceWarning, match="iteration limit"):
        model.fit(rows(900))
    assert model.report_.stop_reason == "iteration_limit"


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_the_inverse_is_scikit_learns(kernel):
    X = rows(200)
    settings = {"kernel": kernel, "alpha": 0.1, "fit_inverse_transform": True}
    ours = mercer.KernelPCA(4, **settings).fit(X)
    theirs = decomposition.KernelPCA(4, **settings).fit(X)
    assert_allclose(ours.X_transformed_fit_, theirs.X_transformed_fit_, atol=1e-9)
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-6)
    new = theirs.transform(rows(30, seed=1))
    assert_allclose(ours.inverse_transform(new), theirs.inverse_transform(new), atol=1e-6)


def test_there_is_no_inverse_unless_it_was_fitted():
    X = rows(20)
    with pytest.raises(NotFittedError, match="fit_inverse_transform"):
        mercer.KernelPCA(2).fit(X).inverse_transform(X[:, :2])
    with pytest.raises(ValueError, match="precomputed"):
        mercer.KernelPCA(kernel="precomputed", fit_inverse_transform=True).fit(X @ X.T)


@pytest.mark.parametrize(
    "model",
    [
        mercer.KernelPCA(4),
        mercer.KernelPCA(4, eigen_solver="arpack"),
        mercer.Nystroem(random_state=0),
    ],
    ids=repr,
)
def test_precomputed_and_own_kernels_give_the_formulas_features(model):
    X, new = rows(260), rows(30, seed=1)
    wanted = clone(model).set_params(kernel="rbf", gamma=0.3).fit(X).transform(new)
    given = clone(model).set_params(kernel="precomputed").fit(rbf_kernel(X, gamma=0.3))
    assert_allclose(given.transform(rbf_kernel(new, X, gamma=0.3)), wanted, atol=1e-7)
    with pytest.raises(ValueError, match=r"shape \(30, 260\)"):
        given.transform(rbf_kernel(new))

    def pair(a, b, width):
        return np.exp(-width * (a - b) @ (a - b))

    own = clone(model).set_params(kernel=pair, kernel_params={"width": 0.3}).fit(X)
    assert_allclose(own.transform(new), wanted, atol=1e-7)

    def by_name(A, B):
        return rbf_kernel(
            *(np.array([table[name] for name in batch]) for batch in (A, B)), gamma=0.3
        )

    table = {f"row {i}": row for i, row in enumerate([*X, *new])}
    names = list(table)
    named = clone(model).set_params(kernel=mercer.BlockKernel(by_name)).fit(names[:260])
    assert_allclose(named.transform(names[260:]), wanted, atol=1e-7)


@pytest.mark.parametrize("method", ["auto", "exact", "nystrom", "subsample"])
@pytest.mark.parametrize("budget", [0, 3, 900, 20_000, 100_000, 150_000, 10**7])
@pytest.mark.parametrize("inverse", [False, True])
def test_principal_components_keep_to_a_budget(method, budget, inverse):
    X, counted = rows(520), Counted()
    model = mercer.KernelPCA(3, kernel=mercer.BlockKernel(counted), budget=budget, method=method)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        report = model.set_params(fit_inverse_transform=inverse).fit(X).report_
    assert counted.entries <= report.kernel_evaluations <= budget
    assert np.isfinite(model.transform(X)).all()
    assert model.eigenvectors_.shape == (len(model.rows_), 3)
    exact = exact_spectrum(rbf_kernel(X[model.rows_], gamma=0.3))[:3] if budget > 900 else None
    if report.method == "nystrom" and exact is not None:
        shortfall = float(report.notes[0].split()[-2])
        assert np.all(model.eigenvalues_ <= exact * (1 + 1e-12))
        assert (exact - model.eigenvalues_).sum() <= 1.01 * shortfall
    if report.stop_reason == "converged" or (report.method == "subsample" and exact is not None):
        assert_allclose(model.eigenvalues_, exact)
    if budget == 10**7:
        assert report.stop_reason == "converged"


@pytest.mark.parametrize("kernel", ["rbf", "sigmoid"])
@pytest.mark.parametrize(
    ("limit", "reason"),
    [
        ({"rank": 150}, "rank"),
        ({"budget": 0.1}, "budget"),
        ({"memory_limit": "8M"}, "memory_limit"),
        ({"time_limit": 1000}, "converged"),
    ],
)
def test_a_limit_gives_nearly_the_exact_components(kernel, limit, reason):
    X = rows(1500, 4)
    exact = mercer.KernelPCA(2, kernel=kernel).fit_transform(X)
    model = mercer.KernelPCA(2, kernel=kernel, **limit)
    found = model.fit_transform(X)
    assert model.report_.stop_reason == reason
    assert model.report_.reason
    assert_allclose(model.transform(X), found, atol=1e-7)
    assert abs(np.corrcoef(found[:, 0], exact[:, 0])[0, 1]) > 0.95


@pytest.mark.parametrize("model", [mercer.KernelPCA(2), mercer.Nystroem()], ids=repr)
def test_no_time_gives_zeros_and_a_warning(model):
    with pytest.warns(ConvergenceWarning, match="too small"):
        found = model.set_params(time_limit=0).fit_transform(rows(200))
    assert model.report_.stop_reason == "time_limit"
    assert not found.any()


def test_what_cannot_fit_is_refused_with_the_figure():
    X = rows(500_000, 1)
    for model in (
        mercer.KernelPCA(kernel="rbf", eigen_solver="dense"),
        mercer.KernelPCA(2, memory_limit=1000),
        mercer.Nystroem(n_components=500_000),
    ):
        with pytest.raises(mercer.MemoryLimitError, match=r"needs at least \d+ bytes"):
            model.fit(X)
    with pytest.raises(mercer.MemoryLimitError, match="fewer at a time"):
        mercer.RBFSampler(n_components=10**6).fit(X).transform(X)


@pytest.mark.parametrize("kernel", [*KERNELS, "laplacian", "chi2", "additive_chi2", "polynomial"])
def test_nystroem_is_scikit_learns(kernel):
    X, new = abs(rows(200, 40)), abs(rows(250, 40, seed=1))
    ours = mercer.Nystroem(kernel, n_components=30, random_state=3).fit(X)
    theirs = kernel_approximation.Nystroem(kernel, n_components=30, random_state=3).fit(X)
    assert_array_equal(ours.component_indices_, theirs.component_indices_)
    assert_array_equal(ours.components_, theirs.components_)
    assert_allclose(ours.normalization_, theirs.normalization_, rtol=1e-7, atol=1e-8)
    assert_allclose(ours.transform(new), theirs.transform(new), atol=1e-8)


def test_nystroem_takes_a_formulas_parameters_from_either_place():
    X = rows(30)
    with pytest.warns(UserWarning, match="only 30 rows"):
        found = mercer.Nystroem("poly", degree=2, kernel_params={"coef0": 3}).fit_transform(X)
    assert_allclose(found @ found.T, pairwise_kernels(X, metric="poly", degree=2, coef0=3))
    with pytest.raises(ValueError, match="gamma cannot apply"):
        mercer.Nystroem("precomputed", gamma=1).fit(X @ X.T)
    with pytest.raises(ValueError, match="no parameter 'width'"):
        mercer.Nystroem(kernel_params={"width": 1}).fit(X)


def test_repeated_landmarks_are_reported_and_harmless():
    X = np.tile(rows(10), (3, 1))
    model = mercer.Nystroem(gamma=0.5, n_components=30)
    found = model.fit_transform(X)
    assert_allclose(found @ found.T, rbf_kernel(X, gamma=0.5), atol=1e-12)
    assert "rank 10" in model.report_.notes[0]


@pytest.mark.parametrize(("limit", "count"), [({"budget": 215}, 20), ({"rank": 7}, 7)])
def test_a_limit_takes_the_first_landmarks(limit, count):
    X, counted = rows(200), Counted()
    model = mercer.Nystroem(mercer.BlockKernel(counted), random_state=0, **limit).fit(X)
    assert counted.entries <= model.report_.kernel_evaluations <= limit.get("budget", count**2)
    assert model.report_.stop_reason in limit
    wanted = mercer.Nystroem(gamma=0.3, n_components=count, random_state=0).fit_transform(X)
    assert_allclose(model.transform(X), wanted, atol=1e-10)


@pytest.mark.parametrize("gamma", [0.5, "scale"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_random_features_are_scikit_learns(gamma, form):
    X = form(rows(100))
    ours = mercer.RBFSampler(gamma=gamma, n_components=37, random_state=5).fit(X)
    theirs = kernel_approximation.RBFSampler(gamma=gamma, n_components=37, random_state=5).fit(X)
    assert_allclose(ours.random_weights_, theirs.random_weights_, rtol=1e-13)
    assert_array_equal(ours.random_offset_, theirs.random_offset_)
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-13)
    assert ours.set_params(rank=5).fit_transform(X).shape == (100, 5)
    assert ours.report_.stop_reason == "rank"


@each_transformer
def test_a_transformer_comes_back_whole_from_a_file_or_a_pickle(model, tmp_path):
    X = pd.DataFrame(rows(80).astype(np.float32), columns=list("abcdef"))
    model = clone(model).fit(X)
    model.save(tmp_path / "model")
    attributes = [name for name in dir(model) if name.endswith("_") and not name.startswith("_")]
    for back in (mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert back.get_params() == model.get_params()
        assert back.transform(X).dtype == np.float32
        assert_array_equal(back.transform(X), model.transform(X))
        for name in attributes:
            assert_array_equal(getattr(back, name), getattr(model, name), err_msg=name)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@each_transformer
def test_a_transformer_can_give_data_frames(model):
    check_set_output_transform_pandas(type(model).__name__, model)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_write_that_could_not_reach_the_model_raises(dtype):
    X = rows(40).astype(dtype)
    pca = mercer.KernelPCA(2, kernel="rbf", fit_inverse_transform=True)
    for model in (pca, mercer.Nystroem(n_components=5), mercer.RBFSampler()):
        model.fit(X)
        names = [name for name in dir(model) if name.endswith("_") and not name.startswith("_")]
        arrays = [getattr(model, name, None) for name in names]
        arrays = [array for array in arrays if isinstance(array, np.ndarray)]
        assert len(arrays) >= 2
        for array in arrays:
            with pytest.raises(ValueError, match="read-only"):
                array[0] *= -1
    assert X.flags.writeable
