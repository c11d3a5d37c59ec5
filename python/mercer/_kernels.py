"""The user's own kernels, and the callbacks through which the core reaches them."""

import math
import os
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations_with_replacement
from numbers import Real
from typing import Any, NamedTuple, Self, TypeAlias

import joblib
import numpy as np
from numpy.typing import NDArray

from mercer import _arrays, _keys, _objects
from mercer._arrays import Floats, Matrix, Parts
from mercer._objects import Batch
from mercer.kernels._translation import as_formula

Kernel: TypeAlias = str | Callable[..., Any]


@dataclass(frozen=True)
class BlockKernel:
    """A kernel of your own, which Mercer asks for a block of entries at a time.

    Parameters
    ----------
    f : callable
        `f(A, B)` returns the len(A) × len(B) kernel values between two batches of rows, which may
        be any objects. A batch has the form that X had: a list, an array, a data frame or a CSR
        matrix. Where both batches hold the same rows, `A is B`.
    diagonal : callable or float, optional
        `diagonal(A)` returns k(x, x) for each row of a batch. A number is k(x, x) for every x,
        which then costs nothing. Without either, the diagonal comes from small blocks.
    store : path, optional
        A file that keeps what the functions return, by the content of the rows. What it has is
        never asked for again, and costs no budget. Processes may share it.
    verify : bool
        Whether each fit or prediction first asks for three of the stored entries again, and refuses
        the store if they differ. Turn it off for a kernel whose values are noisy.
    n_jobs : int, optional
        Share each block among that many of joblib's workers.
    """

    f: Callable[[Any, Any], Any]
    diagonal: Callable[[Any], Any] | float | None = None
    store: str | os.PathLike[str] | None = None
    verify: bool = True
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        if not callable(self.f):
            raise TypeError(f"f must be a function of two batches of rows, not {self.f!r}")
        diagonal = self.diagonal
        is_amount = isinstance(diagonal, Real) and 0 <= float(diagonal) < math.inf
        if not (diagonal is None or callable(diagonal) or is_amount):
            raise ValueError(
                f"diagonal must be a function or a finite number ≥ 0 or None, not {diagonal!r}"
            )
        if not isinstance(self.store, str | os.PathLike | None):
            raise TypeError(f"store must be a path or None, not {self.store!r}")

    def __call__(self, A: Batch, B: Batch) -> Any:
        if self.n_jobs is None:
            return self.f(A, B)
        shape = tuple(rows.shape[0] if hasattr(rows, "shape") else len(rows) for rows in (A, B))
        axis = int(shape[1] > shape[0])
        workers = min(joblib.effective_n_jobs(self.n_jobs), shape[axis])
        if workers < 2:
            return self.f(A, B)
        shares = np.array_split(np.arange(shape[axis]), workers)
        pairs = [
            (A, _objects.take(B, own)) if axis else (_objects.take(A, own), B) for own in shares
        ]
        blocks = joblib.Parallel(self.n_jobs)(joblib.delayed(self.f)(*pair) for pair in pairs)
        return np.concatenate([_as_reals(block, "the kernel") for block in blocks], axis=axis)

    def __sklearn_clone__(self) -> Self:
        """Clones share the functions, which may own something that cannot be copied."""
        return self


@dataclass(frozen=True)
class PairKernel:
    """A function of two single rows, `f(a, b, **params)`, behind the interface of BlockKernel."""

    f: Callable[..., Any]
    params: dict[str, Any]

    def __call__(self, A: Batch, B: Batch) -> Floats:
        rows = _objects.rows(A)
        if A is not B:
            columns = _objects.rows(B)
            return np.array([[self._entry(a, b) for b in columns] for a in rows])
        block = np.empty((len(rows), len(rows)))
        for i, j in combinations_with_replacement(range(len(rows)), 2):
            block[i, j] = block[j, i] = self._entry(rows[i], rows[j])
        return block

    def diagonal(self, A: Batch) -> Floats:
        return np.array([self._entry(a, a) for a in _objects.rows(A)])

    def _entry(self, a: Any, b: Any) -> float:
        value = _as_reals(self.f(a, b, **self.params), "the kernel")
        if value.size != 1:
            raise ValueError(
                f"the kernel returned the shape {value.shape} for a pair of rows, not one number; "
                "wrap a function of two batches in mercer.BlockKernel"
            )
        return value.item()


Custom: TypeAlias = BlockKernel | PairKernel


class Callbacks(NamedTuple):
    block: Callable[[Parts, Parts], Floats]
    diagonal: Callable[[Parts], Floats] | None
    constant_diagonal: float | None
    store: tuple[str, bool] | None
    keys: Callable[[Parts], NDArray[np.uint64]] | None


def callbacks(
    kernel: Custom,
    to_batch: Callable[[Matrix], Batch],
    *,
    finite: bool = True,
    takes_ids: bool = False,
) -> Callbacks:
    """`kernel` as the core calls it. `to_batch` gives what some of the core's rows stand for.

    With `finite`, a value that is NaN or infinite raises ValueError.
    """

    def block(a: Parts, b: Parts) -> Floats:
        A = to_batch(_arrays.as_matrix(a))
        B = A if _are_equal(a, b) else to_batch(_arrays.as_matrix(b))
        return checked(kernel(A, B), (a[0][0], b[0][0]), "the kernel", finite)

    given: Any = kernel.diagonal

    def diagonal(a: Parts) -> Floats:
        values = given(to_batch(_arrays.as_matrix(a)))
        return checked(values, (a[0][0],), "the kernel's diagonal", finite)

    stores = isinstance(kernel, BlockKernel) and kernel.store is not None
    return Callbacks(
        block,
        diagonal if callable(given) else None,
        None if given is None or callable(given) else float(given),
        (os.fspath(kernel.store), bool(kernel.verify))
        if isinstance(kernel, BlockKernel) and kernel.store is not None
        else None,
        _keys.of_ids(to_batch) if stores and takes_ids else None,
    )


def pairwise(kernel: Kernel, params: dict[str, Any] | None) -> Custom | None:
    """`kernel` where, as in scikit-learn's pairwise_kernels, a bare function takes two rows."""
    takes_blocks = isinstance(kernel, str | BlockKernel) or as_formula(kernel) is not None
    if callable(kernel) and not (takes_blocks or _is_gaussian_process_kernel(kernel)):
        return PairKernel(kernel, dict(params or {}))
    if params:
        message = f"kernel_params has no effect: it is for a function of two rows, not {kernel!r}"
        warnings.warn(message, stacklevel=4)
    return blockwise(kernel)


def blockwise(kernel: Kernel) -> BlockKernel | None:
    """`kernel` where a bare function takes two batches. None if the core computes it."""
    if isinstance(kernel, str) or as_formula(kernel) is not None:
        return None
    return kernel if isinstance(kernel, BlockKernel) else BlockKernel(kernel)


def prepared(kernel: Custom, X: Batch) -> Batch:
    """X as the kernel takes it. As in scikit-learn, a pair from a table of numbers is of arrays."""
    return _objects.as_numbers_if_possible(X) if isinstance(kernel, PairKernel) else X


def signature(kernel: Custom) -> tuple[Any, ...]:
    """Equal for two kernels if they have the same function, with the same declared parameters."""
    declared: list[Any] = [getattr(kernel, "params", None), getattr(kernel.f, "get_params", dict)()]
    return type(kernel), kernel.f, _objects.fingerprint(declared)


def _is_gaussian_process_kernel(kernel: Kernel) -> bool:
    """scikit-learn makes an exception of its own kernel objects, and asks them for blocks."""
    kernels = sys.modules.get("sklearn.gaussian_process.kernels")
    return kernels is not None and isinstance(kernel, kernels.Kernel)


def _are_equal(a: Parts, b: Parts) -> bool:
    return a[0] == b[0] and len(a[1]) == len(b[1]) and all(map(np.array_equal, a[1], b[1]))


def _as_reals(returned: Any, source: str) -> Floats:
    try:
        values = _arrays.as_dense(returned)
        if returned is not None and values.dtype.kind in "biufO":
            return _arrays.packed(values, np.dtype(np.float64))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{source} must return an array of real numbers: {error}") from error
    found = "None" if returned is None else f"the dtype {values.dtype}"
    raise ValueError(f"{source} must return real numbers, not {found}")


def checked(returned: Any, shape: tuple[int, ...], source: str, finite: bool) -> Floats:
    values = _as_reals(returned, source)
    if values.shape != shape:
        rows = " and ".join(map(str, shape))
        raise ValueError(
            f"{source} was given {rows} rows, so it must return the shape {shape}, "
            f"not {values.shape}"
        )
    if finite and not np.isfinite(values).all():
        raise ValueError(
            f"{source} returned {values[~np.isfinite(values)][0]}, which is not finite"
        )
    return values
