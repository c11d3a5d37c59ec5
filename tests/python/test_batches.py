"""A row's result depends on the model and that row, and on no other row of its batch."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import mercer


@pytest.mark.parametrize(
    "model",
    [
        mercer.SVC(probability=True),
        mercer.SVR(),
        mercer.SVR(method="cells", budget=1e5),
        mercer.SVR(method="features", rank=32),
        mercer.SVC(kernel="laplacian"),
        mercer.SVC(kernel="poly"),
        mercer.KernelRidge(),
        mercer.KernelRidge(kernel="cosine"),
        mercer.OneClassSVM(),
        mercer.KernelPCA(3, kernel="rbf", rank=50),
        mercer.Nystroem(n_components=30),
        mercer.RBFSampler(),
    ],
    ids=str,
)
@pytest.mark.parametrize("density", [1, 0.1])
def test_a_rows_result_does_not_depend_on_its_neighbours(model, density):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1430, 40)) * (rng.uniform(size=(1430, 40)) < density)
    X, new = X[:1200], X[1200:]
    model.fit(X, np.digitize(X[:, :10].sum(axis=1), [-0.5, 0.5]))
    order = rng.permutation(len(new))
    for name in {"predict", "decision_function", "predict_proba", "transform"} & set(dir(model)):
        call = getattr(model, name)
        together = call(new)
        assert_array_equal(np.concatenate([call(row[None]) for row in new[:9]]), together[:9])
        assert_array_equal(call(new[order]), together[order])
        assert_array_equal(call(np.vstack([np.full(40, 1e30), new]))[1:], together)
        # Only the order of a sum of 40 terms may differ.
        assert_allclose(call(sparse.csr_matrix(new)), together, rtol=0, atol=1e-13)


@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear"])
def test_nor_does_its_deviation(kernel):
    X, new = np.split(np.random.default_rng(0).normal(size=(400, 5)), [100])
    model = mercer.KernelRidge(kernel=kernel).fit(X, X[:, 0])
    together = model.predict(new, return_std=True)[1]
    assert_array_equal(model.predict(new[-1:], return_std=True)[1], together[-1:])
    assert_array_equal(model.predict(np.vstack([1e6 * new, new]), True)[1][300:], together)
