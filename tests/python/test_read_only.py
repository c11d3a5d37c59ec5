"""A write to a fitted array either reaches the model or raises."""

import numpy as np
import pytest
from scipy import sparse

import fitted
import mercer


def arrays(model):
    """By name, each array behind an attribute that is made on access."""
    for name in dir(type(model)):
        if name.endswith("_") and not name.startswith("_"):
            value = getattr(model, name, None)
            for part in value.values() if isinstance(value, dict) else [value]:
                if sparse.issparse(part) or isinstance(part, np.ndarray):
                    yield name, part.data if sparse.issparse(part) else part


def assert_read_only(model):
    found = list(arrays(model))
    assert found
    assert [name for name, array in found if array.flags.writeable] == []


@pytest.mark.parametrize("kind", fitted.KINDS)
def test_no_fitted_array_takes_a_write_that_it_would_ignore(kind):
    assert_read_only(fitted.fit(kind))


def test_nor_do_those_that_are_gathered_from_cells_or_objects():
    X = np.random.default_rng(0).normal(size=(600, 2))
    assert_read_only(mercer.SVC(method="cells", budget=0.1).fit(X, X[:, 0] > 0))
    assert_read_only(
        mercer.SVC(kernel=fitted.shared_letters).fit(np.array(fitted.WORDS), fitted.LABELS)
    )


def test_a_read_only_sparse_attribute_still_serves_scipy():
    model = mercer.SVC(kernel="linear").fit(sparse.csr_matrix(fitted.X), fitted.LABELS)
    for matrix in (model.coef_, model.dual_coef_, model.pair_coef_, model.support_vectors_):
        assert abs(matrix).max() == np.abs(matrix.toarray()).max()
        with pytest.raises(ValueError, match="read-only"):
            matrix *= 2
