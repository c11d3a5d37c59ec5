"""Rows that are not vectors of floats. The core sees each as one number, its id.

Training row i has the id i, and the user's own landmarks come next. Rows that arrive after the fit
get ids that none of the model's have.
"""

import hashlib
import pickle
import sys
from collections.abc import Mapping, Sequence, Set
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import _safe_indexing

from mercer import _json
from mercer._arrays import Floats, Matrix

Batch: TypeAlias = Any
"""Rows of any kind: a list, an array of any shape and dtype, a data frame or a series."""
Ids: TypeAlias = NDArray[np.int64]


class Pool:
    """A batch, and a different id for each of its rows."""

    def __init__(self, ids: Ids, batch: Batch) -> None:
        self.ids = ids
        self.batch = batch
        self._order = np.argsort(ids)

    def find(self, ids: Ids) -> NDArray[np.intp]:
        """The place of each id in the batch, or −1."""
        if len(self.ids) == 0:
            return np.full(len(ids), -1)
        places = self._order.take(self.ids.searchsorted(ids, sorter=self._order), mode="clip")
        return np.where(self.ids[places] == ids, places, -1)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        """Pickle takes any batch as it is."""
        return Pool, (self.ids, self.batch)

    def __getstate__(self) -> dict[str, Any]:
        """skops cannot save pandas' tables, so it gets one as a model file holds it."""
        if not hasattr(self.batch, "iloc"):
            return vars(self)
        return vars(self) | {"batch": _json.encode(self.batch)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if isinstance(self.batch, dict):
            self.batch = _json.decode(self.batch)


def numbered(batch: Batch, first: int = 0) -> Pool:
    return Pool(np.arange(first, first + len(batch), dtype=np.int64), batch)


def as_column(ids: Ids) -> Floats:
    return ids.astype(np.float64).reshape(-1, 1)


def as_ids(column: Matrix) -> Ids:
    return np.asarray(column, dtype=np.int64).ravel()


def gather(pools: Sequence[Pool], ids: Ids) -> Batch:
    """The rows with these ids, in the form that their pool has."""
    places = [pool.find(ids) for pool in pools]
    for pool, found in zip(pools, places, strict=True):
        if np.all(found >= 0):
            return take(pool.batch, found)
    owners = np.argmax(np.array(places) >= 0, axis=0)
    pieces = [take(pool.batch, places[k][owners == k]) for k, pool in enumerate(pools)]
    return take(_joined(pieces), np.argsort(np.argsort(owners, kind="stable")))


def matches(kept: Pool, pools: Sequence[Pool]) -> NDArray[np.bool_]:
    """Whether each of the kept rows is in `pools`, under the same id."""
    result = np.zeros(len(kept.ids), dtype=bool)
    for pool in pools:
        places = pool.find(kept.ids)
        shared = np.flatnonzero(places >= 0)
        ours, theirs = take(kept.batch, shared), take(pool.batch, places[shared])
        result[shared] = list(map(_are_same, _contents(ours), _contents(theirs)))
    return result


def is_float_matrix(X: Batch) -> bool:
    """Whether the core can hold X's rows, and hand them back to a kernel as they were."""
    return bool(sparse.issparse(X)) or (
        isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype in (np.float32, np.float64)
    )


def as_batch(X: Any, name: str) -> Batch:
    if sparse.issparse(X):
        return X.toarray()
    shape = getattr(X, "shape", None)
    if shape == () or not hasattr(X, "__len__") or isinstance(X, str | bytes | Mapping | Set):
        raise ValueError(f"{name} must be a sequence of rows, not of type {type(X).__name__}")
    if len(X) == 0:
        raise ValueError(f"{name} has no rows")
    return list(X) if shape is None else X


def as_numbers_if_possible(X: Batch) -> Batch:
    """X as an array if it is a rectangular table of numbers, and otherwise as it is."""
    is_nested = isinstance(X, list | tuple) and all(
        isinstance(row, list | tuple | np.ndarray) for row in X
    )
    if not (is_nested or hasattr(X, "columns")):
        return X
    try:
        array = np.asarray(X)
    except ValueError:  # It is ragged.
        return X
    return array if array.ndim == 2 and array.dtype.kind in "biuf" else X


def take(batch: Batch, places: NDArray[np.integer[Any]]) -> Batch:
    if isinstance(batch, list):
        return [batch[place] for place in places.tolist()]
    return _safe_indexing(batch, places)


def rows(batch: Batch) -> list[Any]:
    """The rows one by one. Those of a frame are series, and sparse ones keep two dimensions."""
    if isinstance(batch, list):
        return batch
    indexed = batch.iloc if hasattr(batch, "iloc") else batch
    return [indexed[place] for place in range(batch.shape[0])]


def fingerprint(value: Any) -> Any:
    """Equal only for the same contents or, where those are hidden, for the same object."""
    try:
        return hashlib.blake2b(pickle.dumps(value, protocol=4), digest_size=16).digest()
    except Exception:  # Each type refuses to be pickled in its own way.
        return _Identity(value)


def fingerprints(pools: Sequence[Pool]) -> list[Any]:
    return [fingerprint(row) for pool in pools for row in _contents(pool.batch)]


class _Identity:
    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self.value is other.value


def _contents(batch: Batch) -> list[Any]:
    """The rows in a form that is quick to compare, and alike for a list and an array."""
    if hasattr(batch, "itertuples"):
        return list(batch.itertuples(name=None))
    return batch.tolist() if getattr(batch, "ndim", None) == 1 else rows(batch)


def _are_same(a: Any, b: Any) -> bool:
    try:
        if a is b or (a == b) is True:
            return True
    except (TypeError, ValueError):  # Arrays, also inside lists, have no one truth value.
        pass
    return bool(fingerprint(a) == fingerprint(b))


def _joined(batches: list[Batch]) -> Batch:
    if all(isinstance(batch, np.ndarray) for batch in batches):
        return np.concatenate(batches)
    if all(hasattr(batch, "iloc") for batch in batches):
        return sys.modules["pandas"].concat(batches)
    return [row for batch in batches for row in rows(batch)]
