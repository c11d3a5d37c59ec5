"""Raw columns, for the models that carry their own column encoding."""

from numbers import Real
from typing import Any

import numpy as np

from mercer._arrays import EXACT_INTEGERS, Floats, Matrix, as_dense


def raw_columns(X: Matrix, expected: list[str]) -> list[tuple[str, Floats | list[str]]]:
    """Each column's name and cells. If X has no names, its columns must be the expected ones."""
    if hasattr(X, "columns"):
        columns = [np.asarray(X[name]) for name in X.columns]
        names = [str(name) for name in X.columns]
        # Labels such as 400 and 410 are names if the model has them, and pandas' 0, 1, 2 are not.
        has_names = any(isinstance(name, str) for name in X.columns) or set(names) >= set(expected)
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
    if column.dtype.kind in "iuf" or all(map(_is_number_or_missing, column)):
        values = column if column.dtype.kind in "iuf" else [_number(cell) for cell in column]
        numbers = np.array(values, dtype=np.float64)
        # Longer integers are codes, whose last digits count.
        if column.dtype.kind == "f" or not np.any(np.abs(numbers) >= EXACT_INTEGERS):
            return numbers
    return [_text(cell) for cell in column]


def _is_number_or_missing(cell: Any) -> bool:
    return _is_missing(cell) or (isinstance(cell, Real) and not isinstance(cell, bool))


def _number(cell: Any) -> float:
    return np.nan if _is_missing(cell) else float(cell)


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
