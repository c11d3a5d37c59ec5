"""The hashes by which a store knows rows that are objects, in any process and any container."""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mercer import _arrays, _objects
from mercer._arrays import Matrix, Parts
from mercer._objects import Batch


def of_ids(to_batch: Callable[[Matrix], Batch]) -> Callable[[Parts], NDArray[np.uint64]]:
    """Each object is read once, so a kernel may go on to keep its own work in it."""
    known: dict[int, int] = {}

    def keys(parts: Parts) -> NDArray[np.uint64]:
        ids = _objects.as_ids(_arrays.as_matrix(parts)).tolist()
        if new := [one for one in ids if one not in known]:
            batch = to_batch(_objects.as_column(np.array(new)))
            is_frame = hasattr(batch, "itertuples")
            rows = batch.itertuples(index=False, name=None) if is_frame else _objects.rows(batch)
            known.update(zip(new, map(_key, rows), strict=True))
        return np.array([known[one] for one in ids], dtype=np.uint64)

    return keys


def _key(row: Any) -> int:
    digest = hashlib.blake2b(digest_size=8)
    for piece in _pieces(row):
        digest.update(len(piece).to_bytes(8, "little") + piece)
    return int.from_bytes(digest.digest(), "little")


def _pieces(value: Any) -> Iterator[bytes]:
    """A pickle differs with the container, the order of a set, and which parts are one object."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufUS":
        value = value.item()
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        yield f"array {value.dtype.str} {value.shape}".encode()
        yield value.tobytes()
    elif type(value) in (list, tuple, dict):
        yield f"{type(value).__name__} {len(value)}".encode()
        for part in value.items() if isinstance(value, dict) else value:
            yield from _pieces(part)
    elif type(value) in (set, frozenset):
        yield f"set {sorted(map(_key, value))}".encode()
    else:
        try:
            yield pickle.dumps(value, protocol=4)
        except Exception as error:  # Each type refuses to be pickled in its own way.
            raise ValueError(
                f"a store knows a row by its pickle, and a {type(value).__name__} has none"
            ) from error
