"""The `landmarks` parameter: a rule's name, training rows, or points."""

from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from mercer import _arrays, _core
from mercer._arrays import Matrix

Landmarks: TypeAlias = Any


def are_points(landmarks: Landmarks) -> bool:
    return not (landmarks is None or isinstance(landmarks, str) or _are_rows(landmarks))


def set_landmarks(options: _core.Options, landmarks: Landmarks, X: Matrix, all_rows: int) -> None:
    """Gives `options` any rows or points. It has a rule's name already."""
    if _are_rows(landmarks):
        rows = np.asarray(landmarks).tolist()
        if outside := [row for row in rows if not 0 <= row < all_rows]:
            raise ValueError(f"landmarks has the row {outside[0]}, but X has {all_rows} rows")
        options.set_landmark_rows(rows)
    elif are_points(landmarks):
        options.set_landmark_points(_points(landmarks, X))


def _are_rows(landmarks: Landmarks) -> bool:
    if hasattr(landmarks, "dtype"):
        return landmarks.ndim == 1 and landmarks.dtype.kind in "iu" and len(landmarks) > 0
    return (
        isinstance(landmarks, list | tuple | range)
        and len(landmarks) > 0
        and all(type(row) is int or isinstance(row, np.integer) for row in landmarks)
    )


def _points(landmarks: Landmarks, X: Matrix) -> _core.Rows:
    """They become the support vectors, so they are made dense or sparse as X is."""
    shape, columns = np.shape(landmarks), X.shape[1]
    if len(shape) != 2 or shape[0] == 0 or shape[1] != columns:
        dtype = _arrays.as_dense(landmarks).dtype
        raise ValueError(
            "landmarks must be a rule's name, one or more training rows as integers, or points in "
            f"the shape (count, {columns}), not an array of {dtype} in the shape {shape}"
        )
    form = _arrays.MATRIX_FORMAT | {"ensure_all_finite": True}
    points = check_array(landmarks, input_name="landmarks", **form)
    layout = sparse.csr_matrix if sparse.issparse(X) else _arrays.as_dense
    return _arrays.as_rows(layout(points))
