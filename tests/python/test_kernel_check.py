"""A model file knows the function and the rows of its fit again."""

from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

import fitted
import mercer
import reference

DATA = Path(__file__).resolve().parents[1] / "data"
X, Y = reference.classes(80)
gaussian = partial(rbf_kernel, gamma=0.2)


def on_objects(A, B):
    return gaussian([row.position for row in A], [row.position for row in B])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, sparse.csr_matrix])
@pytest.mark.parametrize(
    "estimator",
    [
        mercer.SVC,
        mercer.OneClassSVM,
        mercer.KernelRidge,
        mercer.Forgetron,
        partial(mercer.KernelRegressorCV, alphas=[1]),
        partial(mercer.KernelPCA, 2),
        partial(mercer.Nystroem, n_components=5),
    ],
)
def test_only_the_same_function_opens_the_file_and_it_needs_no_wrapper(estimator, form, path):
    model = estimator(kernel=mercer.BlockKernel(gaussian)).fit(form(X), Y)
    model.save(path)
    method = "transform" if hasattr(model, "transform") else "predict"
    for kernel in (gaussian, mercer.BlockKernel(gaussian)):
        loaded = mercer.load(path, kernel=kernel)
        assert_array_equal(getattr(loaded, method)(form(X)), getattr(model, method)(form(X)))
    with pytest.raises(ValueError, match="pass the function that the fit had"):
        mercer.load(path, kernel=partial(rbf_kernel, gamma=0.21))


def test_a_function_of_pairs_is_checked_too_and_may_give_way_to_its_blocks(path):
    model = mercer.KernelRidge(kernel=np.dot).fit(X, Y)
    model.save(path)
    for kernel in (np.dot, mercer.BlockKernel(lambda A, B: A @ B.T)):
        assert_allclose(mercer.load(path, kernel=kernel).predict(X), model.predict(X), atol=1e-9)
    with pytest.raises(ValueError, match="pass the function that the fit had"):
        mercer.load(path, kernel=partial(fitted.dot, shift=1))


def test_any_support_vector_that_x_has_out_of_place_is_found(path):
    rows = [SimpleNamespace(position=row) for row in X]
    model = mercer.SVC(kernel=on_objects).fit(rows, Y)
    model.save(path)
    assert mercer.load(path, kernel=on_objects, X=rows).score(rows, Y) == model.score(rows, Y)
    changed = [[*rows[:k], rows[k - 1], *rows[k + 1 :]] for k in model.support_]
    for wrong in (rows[::-1], *changed):
        with pytest.raises(ValueError, match="the same training rows in the same order"):
            mercer.load(path, kernel=on_objects, X=wrong)


def test_a_narrow_kernel_is_told_from_a_narrower_one(path):
    """Each row has a kernel value above 0 with just one other."""
    rows = np.arange(200.0)[:, None] // 2 * 100 + np.arange(200)[:, None] % 2
    mercer.KernelRidge(kernel=mercer.BlockKernel(gaussian)).fit(rows, rows[:, 0] + 1).save(path)
    with pytest.raises(ValueError, match="pass the function that the fit had"):
        mercer.load(path, kernel=partial(rbf_kernel, gamma=0.4))


def test_rounding_and_a_functions_own_noise_do_not_lock_a_file(path):
    rng = np.random.default_rng(0)
    model = mercer.SVC(kernel=gaussian).fit(X, Y)
    model.save(path)
    single = mercer.load(path, kernel=lambda A, B: gaussian(np.float32(A), np.float32(B)))
    assert_array_equal(single.predict(X), model.predict(X))

    def sampled(A, B):
        return rng.binomial(10_000, gaussian(A, B).clip(0, 1)) / 10_000

    mercer.SVC(kernel=sampled, rank=20).fit(X, Y).save(path)
    assert mercer.load(path, kernel=sampled).score(X, Y) > 0.7
    with pytest.raises(ValueError, match="pass the function that the fit had"):
        mercer.load(path, kernel=partial(rbf_kernel, gamma=0.4))


def test_the_check_takes_nothing_from_a_fit_and_few_entries_from_a_save_or_a_load(path):
    asked = []

    def counting(A, B):
        asked.append(len(A) * len(B))
        return gaussian(A, B)

    model = mercer.SVC(kernel=counting, budget=2000).fit(X, Y)
    assert sum(asked) == model.report_.kernel_evaluations <= 2000
    for step, most in [
        (model.save, 4 * len(model.support_) + 80),
        (partial(mercer.load, kernel=counting), 80),
    ]:
        asked.clear()
        step(path)
        assert sum(asked) <= most


def test_a_constant_model_has_nothing_to_check(path):
    with pytest.warns(UserWarning, match="predicts a constant"):
        model = mercer.SVR(kernel=gaussian, budget=0).fit(X, Y)
    model.save(path)
    assert_array_equal(mercer.load(path, kernel=gaussian).predict(X), model.predict(X))


@pytest.mark.parametrize(("kind", "f"), [("words", fitted.shared_letters), ("pairs", fitted.dot)])
def test_a_released_file_opens_without_any_entries(kind, f):
    model = mercer.load(DATA / "format-1" / f"{kind}.mercer", kernel=f)
    expected = np.loadtxt(DATA / "pickles-0.1.0" / f"{kind}.expected")
    assert_allclose(fitted.outputs(model, kind)[: len(expected)], expected, atol=1e-12)
