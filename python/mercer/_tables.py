"""Raw columns, for the models that carry their own column encoding."""

from datetime import timedelta
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import check_array

from mercer._arrays import EXACT_INTEGERS, Floats, Matrix, as_dense


def as_table(X: Matrix, fewest_rows: int) -> Matrix:
    """A frame as it is, and anything else as a dense array of two dimensions."""
    if hasattr(X, "columns"):
        if X.shape[0] < fewest_rows or X.shape[1] == 0:
            raise ValueError(f"X has the shape {X.shape}, and needs at least ({fewest_rows}, 1)")
        return X
    cells = np.array(X, dtype=object) if isinstance(X, list | tuple) else as_dense(X)
    return check_array(cells, dtype=None, ensure_all_finite=False, ensure_min_samples=fewest_rows)


def column_names(X: Matrix) -> list[str] | None:
    """Those of a frame, if any of them is text."""
    labels = _column_labels(X)
    return list(map(str, labels)) if any(isinstance(label, str) for label in labels) else None


def names_to_keep(X: Matrix) -> list[str] | None:
    """Those, and any other labels but the 0, 1, 2 that pandas gives by default."""
    labels = _column_labels(X)
    return None if labels == list(range(len(labels))) else list(map(str, labels))


def categorical_columns(X: Matrix) -> list[str]:
    """A pandas frame's columns of unordered categories, by their names or their places from 1.

    Others are read as a file's are, so that text such as "1.5" is a number.
    """
    kinds = enumerate(getattr(X, "dtypes", ()), 1)
    places = [place for place, kind in kinds if getattr(kind, "ordered", True) is False]
    names = names_to_keep(X)
    return [names[place - 1] if names else str(place) for place in places]


def _column_labels(X: Matrix) -> list[Any]:
    """An Arrow table's `columns` are its cells."""
    return list(X.column_names if hasattr(type(X), "column_names") else getattr(X, "columns", ()))


def raw_columns(X: Matrix, expected: list[str]) -> list[tuple[str, Floats | list[str]]]:
    """Each column's name and cells. If X has no names, its columns must be the expected ones."""
    if hasattr(X, "columns"):
        columns = [np.asarray(X[label]) for label in _column_labels(X)]
        names = list(map(str, _column_labels(X)))
        # Labels such as 400 and 410 are names if the model has them, and pandas' 0, 1, 2 are not.
        has_names = column_names(X) is not None or set(names) >= set(expected)
    else:
        # Lists may mix text, numbers and missing values, which NumPy would turn into text alike.
        table = np.array(X, dtype=object) if isinstance(X, list | tuple) else as_dense(X)
        if table.ndim != 2:
            raise ValueError(f"X must have two dimensions, not the shape {table.shape}")
        columns, has_names = list(table.T), False
    if not has_names:
        if len(columns) != len(expected):
            raise ValueError(
                f"X has {len(columns)} columns, but the model takes {expected}, and no target"
            )
        names = expected
    return [(name, _cells(column)) for name, column in zip(names, columns, strict=True)]


def _cells(column: np.ndarray[Any, Any]) -> Floats | list[str]:
    if column.ndim != 1:
        raise ValueError("X has several columns of the same name")
    if column.dtype.kind == "m":
        return np.asarray(column / np.timedelta64(1, "s"), dtype=np.float64)
    if column.dtype.kind in "iuf" or all(map(_is_number_or_missing, column)):
        values = column if column.dtype.kind in "iuf" else [_number(cell) for cell in column]
        numbers = np.array(values, dtype=np.float64)
        # Longer integers are codes, whose last digits count.
        if column.dtype.kind == "f" or not np.any(np.abs(numbers) >= EXACT_INTEGERS):
            return numbers
    return [_text(cell) for cell in column]


def _is_number_or_missing(cell: Any) -> bool:
    return _is_missing(cell) or (isinstance(cell, Real | timedelta) and not isinstance(cell, bool))


def _number(cell: Any) -> float:
    if _is_missing(cell):
        return np.nan
    return cell.total_seconds() if isinstance(cell, timedelta) else float(cell)


def _text(cell: Any) -> str:
    if _is_missing(cell):
        return ""
    if isinstance(cell, np.datetime64):
        return str(np.datetime_as_string(cell, unit="auto"))
    return str(cell)


def _is_missing(cell: Any) -> bool:
    try:
        return cell is None or bool(cell != cell)
    except TypeError:  # pandas.NA is neither equal nor unequal to itself.
        return True
