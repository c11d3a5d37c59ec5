"""Class labels of any dtype, as the numbers and text that a model holds."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from mercer import _core, _mapped
from mercer._arrays import EXACT_INTEGERS, Floats

Classes: TypeAlias = NDArray[Any]


def count(y: NDArray[Any]) -> tuple[Classes, NDArray[np.intp]]:
    """The sorted classes of validated y, and the rows of each."""
    if not _mapped.is_large(y):
        return _count_block(y)
    counted = y[:0], np.zeros(0, dtype=np.intp)
    for rows in _mapped.blocks(y):
        counted = merged([counted, _count_block(y[rows])])
    return counted


def merged(parts: list[tuple[Classes, NDArray[np.intp]]]) -> tuple[Classes, NDArray[np.intp]]:
    """The same for some parts of y together."""
    classes, places = np.unique(np.concatenate([own for own, _ in parts]), return_inverse=True)
    counts = np.bincount(places, np.concatenate([own for _, own in parts]))
    return classes, counts.astype(np.intp)


def encode(y: NDArray[Any], classes: Classes, values: Floats) -> Floats:
    """For each label in y, which `classes` came from, the value of its class."""

    def of_block(labels: NDArray[Any]) -> Floats:
        return values.take(classes.searchsorted(labels))

    return _mapped.apply(of_block, y, np.float64) if _mapped.is_large(y) else of_block(y)


def encode_new(y: Any, classes: Classes, values: Floats) -> Floats:
    """The same for any y."""

    def of_block(labels: NDArray[Any]) -> Floats:
        own, places = np.unique(labels, return_inverse=True)
        return values.take(positions(own, classes)).take(places)

    if _mapped.is_large(y):
        return _mapped.apply(of_block, column_or_1d(_mapped.as_targets(y)), np.float64)
    return values.take(positions(y, classes))


def numbers(classes: Classes) -> Floats:
    """The model's number for each sorted class: itself where that is exact, or else its place."""
    if _are_numbers(classes):
        return classes.astype(np.float64)
    return np.arange(len(classes), dtype=np.float64)


def texts(classes: Classes) -> list[str]:
    """The model's text for each class, or nothing where the numbers are the classes."""
    return [] if _are_numbers(classes) else [str(label) for label in classes]


def restore(model: _core.Model, dtype: str | None) -> Classes:
    """The classes that `numbers` and `texts` came from; with no dtype, in the natural one."""
    labels = model.schema.labels
    if not dtype and sorted(label.lower() for label in labels) == ["false", "true"]:
        return np.array([label.lower() == "true" for label in labels])
    if labels and dtype != "|b1":
        return np.array(labels).astype(dtype or object)
    values = model.classes
    whole = np.all((values == np.round(values)) & (np.abs(values) <= EXACT_INTEGERS))
    return values.astype(dtype or (np.int64 if whole else np.float64))


def positions(y: ArrayLike, classes: Classes) -> NDArray[np.intp]:
    """The place in `classes` of each label in y."""
    place = {label: index for index, label in enumerate(classes.tolist())}
    try:
        return np.array([place[label] for label in column_or_1d(y).tolist()], dtype=np.intp)
    except KeyError as error:
        raise ValueError(f"y has the label {error}, which is not one of the model's") from None


def _count_block(y: NDArray[Any]) -> tuple[Classes, NDArray[np.intp]]:
    if y.dtype.kind not in "biu":
        check_classification_targets(y)
    return np.unique(y, return_counts=True)


def _are_numbers(classes: Classes) -> bool:
    if classes.dtype.kind in "iu":
        return int(classes[0]) >= -EXACT_INTEGERS and int(classes[-1]) <= EXACT_INTEGERS
    return classes.dtype.kind == "f"
