"""Arrays in mapped files, which may be larger than memory, and so are never copied into it.

A table that must be converted under a memory limit goes to such a file too.
"""

import math
import mmap
import os
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_BLOCK_VALUES = 2**16


def is_large(array: object) -> bool:
    """Whether it is a `numpy.memmap` of numbers, or a view of one, of more than one block."""
    if not isinstance(array, np.ndarray) or array.size <= _BLOCK_VALUES:
        return False
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return isinstance(owner, mmap.mmap) and array.dtype.kind in "biuf"


def blocks(array: NDArray[Any]) -> Iterator[slice]:
    step = max(1, _BLOCK_VALUES * len(array) // array.size)
    return (slice(first, first + step) for first in range(0, len(array), step))


def apply(
    function: Callable[[NDArray[Any]], NDArray[Any]], array: NDArray[Any], dtype: DTypeLike
) -> NDArray[Any]:
    """`function` of each block of rows, which keeps its shape, in a scratch file."""
    result = _scratch(array.shape, np.dtype(dtype))
    for rows in blocks(array):
        result[rows] = function(array[rows])
    return result


def packed(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """In C order, aligned and of that dtype: a view if it is so, and else in a scratch file."""
    if array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned:
        return np.asarray(array)
    return apply(np.asarray, array, dtype)


def as_features(X: Any) -> Any:
    """Large X in a form that validation leaves as it is. Any other X is returned unchanged."""
    if not is_large(X):
        return X
    return packed(X, np.float32 if X.dtype.kind == "f" and X.itemsize == 4 else np.float64)


def needs_large_copy(X: Any) -> bool:
    """Whether it is an array or a data frame, of more than one block, that the core cannot read."""
    shape = getattr(X, "shape", ())
    if len(shape) != 2 or math.prod(shape) <= _BLOCK_VALUES:
        return False
    if isinstance(X, np.ndarray):
        return not (X.flags.c_contiguous and X.dtype in (np.float32, np.float64))
    return hasattr(X, "columns")


def converted(X: Any, convert: Callable[[Any], NDArray[Any]]) -> NDArray[Any]:
    """Such a table, converted a block of rows at a time."""
    by_position = getattr(X, "iloc", X)
    result = _scratch(X.shape, convert(by_position[:1]).dtype)
    for rows in blocks(result):
        result[rows] = convert(by_position[rows])
    return result


def as_targets(y: Any) -> Any:
    """The same for y."""
    return packed(y, y.dtype) if is_large(y) else y


def _scratch(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    # The core's folder. /tmp is often held in memory, which would defeat the purpose.
    folder = os.environ.get("TMPDIR") or "/var/tmp"
    size = math.prod(shape) * dtype.itemsize
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            if hasattr(os, "posix_fallocate"):  # Or a full disk would be a bus error later.
                os.posix_fallocate(file.fileno(), 0, size)
            return np.asarray(np.memmap(file, dtype, "w+", shape=shape))
    except OSError as error:
        raise OSError(
            error.errno,
            f"cannot keep {size} bytes of scratch in {folder}: {error.strerror}; set TMPDIR to a "
            "folder with room",
        ) from error
