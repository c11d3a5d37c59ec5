"""Kernels as values: their formulas, and that they serve wherever a kernel by name does."""

import pickle
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse
from sklearn import kernel_ridge, svm
from sklearn.base import clone
from sklearn.gaussian_process import kernels as theirs
from sklearn.model_selection import GridSearchCV

import mercer
import reference
from mercer import kernels

MIXED = 2 * kernels.Gaussian([0.1, 3], columns=[0, 1]) + kernels.Laplacian(0.5) * kernels.Linear(
    columns=[2]
)


def mixed(A, B):
    A, B = reference.dense(A), reference.dense(B)
    apart = A[:, None] - B
    return 2 * np.exp(-(apart[..., :2] ** 2) @ [0.1, 3]) + np.outer(A[:, 2], B[:, 2]) * np.exp(
        -0.5 * np.abs(apart).sum(axis=2)
    )


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, pd.DataFrame, sparse.csr_matrix])
def test_a_call_gives_the_formula(form):
    X = reference.targets(60)[0]
    assert_allclose(MIXED(form(X[:9]), form(X)), mixed(X[:9], X), atol=1e-13)
    assert_allclose(MIXED(form(X)), mixed(X, X), atol=1e-13)


def test_columns_are_warped_and_then_mapped():
    X = reference.targets(40)[0]
    warp, matrix = kernels.Warp([-1, 0, 2], [0, 3, 4]), np.array([[1, 2], [0, 1], [3, -1]])
    kernel = kernels.Matern([1, 0.5, 0.1], 2.5, columns=[4, 1], warps=[warp, None], map=matrix)
    Z = np.c_[np.interp(X[:, 4], *warp), X[:, 1]] @ matrix.T * [1, 0.5, 0.1]
    assert_allclose(kernel(X), reference.gram(Z, Z, "matern52", 1), atol=1e-12)


def test_sums_powers_and_numbers():
    X = reference.targets(20)[0]
    parts = [kernels.Gaussian(columns=[c]) for c in range(5)]
    assert_allclose(sum(parts)(X), sum(part(X) for part in parts))
    assert_allclose(((MIXED + 1) ** 2 * np.float64(3))(X), 3 * (mixed(X, X) + 1) ** 2)
    assert eval(repr(MIXED), vars(kernels)) == MIXED != 2 * MIXED


@pytest.mark.parametrize(
    "kernel",
    [
        theirs.RBF([1, 2, 3, 4, 5]),
        3 * theirs.Matern(2, nu=0.5) + theirs.WhiteKernel(0.1),
        theirs.Matern([1, 2, 3, 4, 5], nu=2.5) * theirs.DotProduct(0.5) ** 2,
        theirs.RationalQuadratic(1.5, 0.7) + theirs.Matern(nu=np.inf) + 1,
    ],
    ids=repr,
)
def test_scikit_learns_kernels_are_translated(kernel, tmp_path):
    X, y = reference.targets()
    model = mercer.KernelRidge(kernel=kernel, tol=1e-12).fit(X, y)
    expected = kernel_ridge.KernelRidge(kernel=kernel).fit(X, y).predict(X + 0.1)
    assert_allclose(model.predict(X + 0.1), expected, atol=1e-7)
    model.save(tmp_path / "model")
    for given in (None, kernel):
        assert_array_equal(mercer.load(tmp_path / "model", given).predict(X), model.predict(X))
    with pytest.raises(ValueError, match="takes no other"):
        mercer.load(tmp_path / "model", 2 * kernel)


class Doubled(theirs.RBF):
    def __call__(self, X, Y=None, eval_gradient=False):
        return 2 * super().__call__(X, Y)


@pytest.mark.parametrize("kernel", [Doubled(), theirs.Matern(nu=1.0)], ids=["subclass", "nu"])
def test_the_others_of_scikit_learn_are_called(kernel):
    X, y = reference.targets(50)
    expected = kernel_ridge.KernelRidge(kernel=kernel).fit(X, y).predict(X + 0.1)
    assert_allclose(mercer.KernelRidge(kernel=kernel).fit(X, y).predict(X + 0.1), expected, 1e-5)


def test_a_file_whose_fit_called_a_scikit_learn_kernel_opens_with_it(tmp_path):
    X, y = reference.targets(50)
    model = mercer.SVR(kernel=mercer.BlockKernel(theirs.RBF(2))).fit(X, y)
    model.save(tmp_path / "model")
    assert_allclose(mercer.load(tmp_path / "model", theirs.RBF(2)).predict(X), model.predict(X))


@pytest.mark.parametrize("name", ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_the_svms_give_scikit_learns_answers(name, form):
    model = getattr(mercer, name)(kernel=MIXED, tol=1e-7)
    X, y = reference.data_for(model)
    peer = getattr(svm, name)(kernel="precomputed", tol=1e-7).fit(mixed(X, X), y)
    model.fit(form(X), y)
    assert_allclose(
        reference.values(model, form(X)), reference.values(peer, mixed(X, X)), atol=1e-3
    )


@pytest.mark.parametrize("method", ["auto", "subsample", "nystrom", "cells", "average"])
@pytest.mark.parametrize("loss", ["hinge", "logistic", "squared"])
def test_a_budget_is_kept_and_a_bound_is_one(method, loss):
    X, y = reference.classes(3000)
    X, y, new = X[:1500], y[:1500], (X[1500:], y[1500:])
    exact = mercer.KernelClassifier(kernel=MIXED, loss=loss, lam=1e-3).fit(X, y)
    model = clone(exact).set_params(method=method, budget=0.1, random_state=0).fit(X, y)
    assert model.report_.kernel_evaluations <= 0.1 * len(y) ** 2
    assert model.score(*new) > exact.score(*new) - 0.06
    best = exact.certify(X, y)
    assert best.lower_bound - 1e-4 < model.certify(X, y, "200%").lower_bound <= best.objective


@pytest.mark.parametrize("kernel", [kernels.Laplacian(), kernels.Matern(nu=0.5) + kernels.Linear()])
def test_ridge_with_a_rough_kernel_takes_few_steps_to_the_direct_answer(kernel):
    X, y = reference.targets(5000, features=3)
    X[:40] = X[40]
    weights = 1 + np.arange(5000) % 3
    # The memory has no room for Cholesky's factor.
    model = mercer.KernelRidge(0.01, kernel=kernel, memory_limit="80M").fit(X, y, weights)
    K = kernel(X)
    expected = K @ linalg.solve(K + np.diag(0.01 / weights), y, assume_a="pos")
    assert_allclose(model.predict(X), expected, atol=1e-4)
    assert model.report_.kernel_evaluations < 22 * 5000**2


def test_cells_are_cut_in_the_columns_that_the_kernel_reads():
    X = np.random.default_rng(0).uniform(size=(6000, 6)) * [1, 1, 99, 99, 99, 99]
    y = np.sin(25 * X[:, 0]) * np.sin(25 * X[:, 1])
    kernel = kernels.Gaussian([150, 150, 0, 0, 0, 0])
    model = mercer.KernelRidge(1e-3, kernel=kernel, method="cells", budget=0.01)
    assert model.fit(X[:5000], y[:5000]).score(X[5000:], y[5000:]) > 0.99


@pytest.mark.parametrize(
    "model",
    [mercer.KernelPCA(3), mercer.Nystroem(n_components=20), mercer.KernelRegressorCV()],
    ids=lambda model: type(model).__name__,
)
def test_it_is_the_same_as_a_function_that_computes_it(model):
    X, y = reference.targets(60)
    own, called = (
        clone(model).set_params(kernel=kernel, random_state=0).fit(X, y)
        for kernel in (MIXED, mercer.BlockKernel(mixed))
    )
    outputs = "transform" if hasattr(model, "transform") else "predict"
    assert_allclose(getattr(own, outputs)(X), getattr(called, outputs)(X), atol=1e-3)


def test_a_search_keeps_an_objects_gamma_unless_it_is_asked_to_change_it():
    X, y = reference.targets()
    assert mercer.KernelRegressorCV(kernel=kernels.Gaussian(7.0)).fit(X, y).gamma_ == 7
    kernel = kernels.Gaussian(7.0) + kernels.Linear()
    search = GridSearchCV(mercer.KernelRidge(kernel=kernel), {"kernel__k1__gamma": [1e3, 0.2]})
    assert search.fit(X, y).best_estimator_.kernel.parts[0].gamma == 0.2
    assert kernel.parts[0].gamma == 7


def test_a_warm_start_uses_no_entry_of_another_kernel():
    X, y = reference.targets(80)
    model = mercer.KernelRidge(kernel=MIXED, warm_start=True, budget=10**6).fit(X, y)
    other = clone(MIXED).set_params(k1__k2__gamma=[3, 0.1])
    expected = mercer.KernelRidge(kernel=other).fit(X, y).predict(X)
    assert_allclose(model.set_params(kernel=other).fit(X, y).predict(X), expected, atol=1e-4)


def test_columns_by_name_reach_the_file_the_pickle_and_the_command(tmp_path):
    X, y = reference.targets()
    frame = pd.DataFrame(X, columns=list("abcde"))
    kernel = kernels.Gaussian([1, 2], columns=["a", "e"]) + 0.5 * kernels.Linear(columns=["e"])
    model = mercer.SVR(kernel=kernel).fit(frame, y)
    expected = model.predict(frame)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(frame), expected)
    model.save(tmp_path / "model")
    loaded = mercer.load(tmp_path / "model")
    assert_array_equal(loaded.kernel(X), kernel(frame))
    assert_array_equal(clone(loaded).fit(frame, y).predict(frame), expected)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    printed = subprocess.check_output(["mercer", "predict", "model", "rows.csv"], cwd=tmp_path)
    assert_allclose(np.array(printed.split(), float), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (kernels.Gaussian([1, 2]), "5 columns, but .* are for 2"),
        (kernels.Gaussian([1, 2], columns=[0]), "2 gammas for 1"),
        (kernels.Gaussian([1, -2], columns=[0, 1]), "at least 0"),
        (kernels.Gaussian("scale"), "must be a number"),
        (kernels.Gaussian(columns=[5]), "reads column 5"),
        (kernels.Gaussian(columns=[-1]), "column -1"),
        (kernels.Gaussian(columns=[]), "at least one"),
        (kernels.Gaussian(columns=[True, False]), "whole number or a name"),
        (kernels.Gaussian(columns=["age"]), "no data frame"),
        (kernels.Linear(map=[[np.nan] * 5]), "finite"),
        (kernels.Linear(columns=[0], warps=[([1, 0], [0, 1])]), "must rise"),
        (kernels.Matern(nu=2), "nu must be"),
        (kernels.ChiSquared(columns=[1]) + 1, "column 1 .* no negative"),
        (1e149 * kernels.Polynomial(1e60), "overflows"),
        ("composite", "kernel must be"),
    ],
    ids=str,
)
def test_a_wrong_kernel_is_refused_with_its_fault(kernel, message):
    with pytest.raises(ValueError, match=message):
        mercer.KernelRidge(kernel=kernel).fit(*reference.targets(20))


def test_what_is_no_kernel_is_refused():
    with pytest.raises(ValueError, match="at least 0"):
        -1 * MIXED
    with pytest.raises(TypeError, match="not with a function"):
        MIXED + mixed
    with pytest.raises(ValueError, match="over 4096 terms"):
        (sum(kernels.Gaussian(gamma) for gamma in range(1, 21)) ** 9)(np.eye(2))


def test_an_indefinite_part_leaves_no_gap():
    model = mercer.SVC(kernel=kernels.Gaussian() + kernels.Sigmoid()).fit(*reference.classes())
    assert model.report_.gap is None
