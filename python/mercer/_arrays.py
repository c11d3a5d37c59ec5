"""NumPy and SciPy arrays as the core takes and gives them."""

import math
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import check_array

from mercer import _core, _mapped

Floats: TypeAlias = NDArray[np.float64]
Matrix: TypeAlias = Any
"""An array-like of two dimensions, a data frame or a SciPy sparse matrix."""
Parts: TypeAlias = tuple[tuple[int, int], tuple[NDArray[Any], ...]]
"""One of the core's matrices: its shape, and (values,) or (values, indices, offsets)."""

EXACT_INTEGERS = 2**53
"""float64 holds every whole number up to this size."""

_Values = TypeVar("_Values")

_REAL = (np.dtype(np.float64), np.dtype(np.float32))

MATRIX_FORMAT = {
    "accept_sparse": "csr",
    "dtype": _REAL,
    "order": "C",
    "ensure_all_finite": False,  # The core looks, and names the row and column.
}
"""The arguments that make scikit-learn's validation return what `as_rows` takes."""


def is_plain(X: Matrix) -> bool:
    """Whether validation, which outlasts a small fit or prediction, would return X as it is."""
    return (
        type(X) is np.ndarray
        and X.ndim == 2
        and X.size > 0
        and X.dtype in _REAL
        and X.flags.c_contiguous
    )


def is_plain_target(y: ArrayLike, rows: int) -> bool:
    """The same for y: one finite number for each row."""
    return (
        type(y) is np.ndarray
        and y.shape == (rows,)
        and y.dtype.kind in "biuf"
        and math.isfinite(y.min())
        and math.isfinite(y.max())
    )


def as_rows(X: Matrix) -> _core.Rows:
    """Lends validated X to the core. It is copied only if misaligned or not in canonical order."""
    if isinstance(X, np.ndarray):
        return _core.Rows(packed(X))
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    index = np.promote_types(X.indices.dtype, X.indptr.dtype)
    return _core.Rows(
        packed(X.data[: X.nnz]),
        packed(X.indices[: X.nnz], index),
        packed(X.indptr, index),
        X.shape[1],
    )


def as_dense(values: Matrix) -> NDArray[Any]:
    return np.asarray(values.toarray() if sparse.issparse(values) else values)


def as_floats(values: ArrayLike, name: str) -> Floats:
    """Targets or weights as the core takes them."""
    array = as_dense(values)
    if _mapped.is_large(array):
        return _mapped.packed(array, np.float64)
    if array.dtype.kind not in "biuf":
        array = check_array(array, dtype=np.float64, ensure_2d=False, input_name=name)
    return packed(array, np.dtype(np.float64))


def as_weights(sample_weight: ArrayLike | None, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = as_floats(sample_weight, "sample_weight")
    if weights.ndim == 0:
        return np.full(rows, weights)
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {rows} rows")
    return weights


def as_matrix(parts: Parts) -> Matrix:
    """One of the core's matrices, as a dense array or a CSR matrix."""
    shape, arrays = parts
    return arrays[0].reshape(shape) if len(arrays) == 1 else sparse.csr_matrix(arrays, shape=shape)


def as_counts(values: NDArray[np.int64]) -> NDArray[np.signedinteger[Any]]:
    """Counts or row numbers in scikit-learn's int32, unless that would wrap."""
    fits = values.max(initial=0) <= np.iinfo(np.int32).max
    return values.astype(np.int32) if fits else values


def read_only(values: _Values) -> _Values:
    """An array that was made for one access to a fitted attribute, so that a write to it, which
    could not reach the model, raises. Anything but an array or a CSR matrix is left as it is."""
    if isinstance(values, np.ndarray):
        values.setflags(write=False)
    elif isinstance(values, sparse.csr_matrix):
        values.sum_duplicates()  # Many of SciPy's methods would otherwise do so, in place.
        for part in (values.data, values.indices, values.indptr):
            part.setflags(write=False)
    return values


def read_only_twin(rows: Matrix) -> Matrix:
    """The same for a dense or CSR matrix that an estimator keeps, and which must stay as it is."""
    return read_only(rows.view() if isinstance(rows, np.ndarray) else rows.copy())


def packed(array: NDArray[Any], dtype: np.dtype[Any] | None = None) -> NDArray[Any]:
    array = np.asarray(array, dtype=dtype, order="C")
    return array if array.flags.aligned else array.copy()
