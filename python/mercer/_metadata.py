"""What Python adds to a model file: the estimator, its parameters, and what is not a number.

It is JSON, so loading a file runs none of its contents.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mercer import _json
from mercer._objects import Batch

_KEY = "python"
_TYPED_FIELDS = ("state", "kernel_check")
"""They hold arrays, which JSON has no form for."""


class Metadata(NamedTuple):
    parameters: dict[str, Any]
    class_dtype: str | None = None
    flat_targets: bool = True
    """Whether y had one dimension."""
    estimator: str | None = None
    takes_objects: bool = False
    """Whether the model's support vectors are ids."""
    objects: Batch | None = None
    """The rows behind those ids, in rising order, if a file can hold them."""
    compression_distance: float | None = None
    support_weights: list[float] | None = None
    """The sample weights of a ridge model's support vectors."""
    knows_weights: bool = False
    """Whether a general regressor's lack of them means that there were none."""
    state: dict[str, Any] | None = None
    """What a transformer knows beyond its model."""
    takes_blocks: bool = False
    """Whether the user's own function took two batches of rows."""
    kernel_check: dict[str, Any] | None = None
    """Some of that function's entries."""


def to_json(metadata: Metadata) -> str:
    parameters = {name: _parameter(name, value) for name, value in metadata.parameters.items()}
    typed = {name: _json.encode(getattr(metadata, name)) for name in _TYPED_FIELDS}
    fields = metadata._replace(
        parameters=parameters, objects=_if_possible(metadata.objects), **typed
    )
    return json.dumps({_KEY: fields._asdict()})


def from_json(text: str) -> Metadata | None:
    """None unless `to_json` wrote the text: another program may keep anything there."""
    try:
        fields = json.loads(text)[_KEY]
        metadata = Metadata(**{name: fields[name] for name in Metadata._fields if name in fields})
        parameters = {name: _json.decode(value) for name, value in metadata.parameters.items()}
        typed = {name: _json.decode(fields.get(name)) for name in ("objects", *_TYPED_FIELDS)}
        return metadata._replace(parameters=parameters, **typed)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return None


def can_hold(value: Any) -> bool:
    return value is None or _if_possible(value) is not None


def _if_possible(value: Any) -> Any:
    try:
        return _json.encode(value)
    except (TypeError, RecursionError):
        return None


def _parameter(name: str, value: Any) -> Any:
    if name in ("kernel_params", "landmarks"):
        return _if_possible(value)
    return None if callable(value) else _plain(value)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return _json.encode({_plain(key): _plain(item) for key, item in value.items()})
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    return np.asarray(value).tolist()
