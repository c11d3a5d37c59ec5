"""A few entries of the user's own kernel, by which a file knows its function and its rows again."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import _num_samples

from mercer import _kernels, _objects
from mercer._arrays import Floats
from mercer._kernels import Custom
from mercer._objects import Batch

_PROBES = 4


def record(kernel: Custom, support: Batch, *, holds_rows: bool) -> dict[str, Any] | None:
    """Entries among some support vectors, as plain data, or None if there is no support vector.

    A few rows meet all the others. Unless the file holds those, any of them may come back wrong, so
    every column is kept. Otherwise each row keeps its largest entries, since most of a narrow
    kernel's are 0 whatever its parameters.
    """
    count = _num_samples(support)
    if count == 0:
        return None
    rows = np.linspace(0, count - 1, min(count, _PROBES)).astype(np.intp)
    every = np.arange(count)
    entries = _entries(kernel, support, rows, every)
    few = np.union1d(rows, np.abs(entries).argsort(axis=1)[:, -_PROBES:])
    # A function that estimates its entries by sampling differs from itself too.
    noise = float(np.abs(_entries(kernel, support, rows, few) - entries[:, few]).max())
    columns = few if holds_rows else every
    return {"rows": rows, "columns": columns, "entries": entries[:, columns], "noise": noise}


def verify(saved: dict[str, Any], kernel: Custom, support: Batch, *, holds_rows: bool) -> None:
    """Raises ValueError unless the kernel and the support vectors give what `record` found."""
    expected = saved["entries"]
    found = _entries(kernel, support, saved["rows"], saved["columns"])
    # Enough for the same function in float32, or with its sums in another order.
    rounding = 1e-3 * np.abs(expected) + 1e-5 * np.abs(expected).max()
    excess = np.abs(found - expected) - rounding - 4 * saved["noise"]
    worst = excess.argmax()
    if excess.flat[worst] > 0:
        remedy = "" if holds_rows else ", and as X the same training rows in the same order"
        raise ValueError(
            f"the kernel gives {found.flat[worst]:.6g} for two support vectors, but gave "
            f"{expected.flat[worst]:.6g} when the model was saved: pass the function that the fit "
            f"had, with the same parameters{remedy}"
        )


def _entries(
    kernel: Custom, support: Batch, rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> Floats:
    A = _objects.take(support, rows)
    B = A if np.array_equal(rows, columns) else _objects.take(support, columns)
    return _kernels.checked(kernel(A, B), (len(rows), len(columns)), "the kernel", finite=True)
