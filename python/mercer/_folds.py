"""scikit-learn's splitters and scorers, in the core's terms."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer
from sklearn.utils import _safe_indexing

from mercer import _core
from mercer._arrays import Floats
from mercer._objects import Batch

Scoring: TypeAlias = str | Callable[..., float] | None
Rows: TypeAlias = NDArray[np.int64]
Deferred: TypeAlias = Callable[[], Floats]
"""Values that are computed only if a scorer asks for them."""


def add_folds(search: _core.Search, splits: Iterable[tuple[ArrayLike, ArrayLike]]) -> None:
    folds = [(_row_numbers(training), _row_numbers(held_out)) for training, held_out in splits]
    if not folds:
        raise ValueError("cv gave no folds; if it is a generator, it may have been used up")
    for fold in folds:
        search.add_fold(*fold)


def _row_numbers(rows: ArrayLike) -> Rows:
    array = np.asarray(rows)
    if array.ndim != 1 or (array.dtype.kind not in "biu" and array.size > 0):
        raise ValueError(f"each side of a fold must be row numbers or a mask, not {rows!r}")
    return np.ascontiguousarray(np.flatnonzero(array) if array.dtype == bool else array, np.int64)


class _Fold(BaseEstimator):
    """Stands for a fold's model before a scorer. Its answers are already known."""

    X: Batch
    predictions: NDArray[Any]

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def predict(self, X: Batch) -> NDArray[Any]:
        self._check(X)
        return self.predictions

    def _check(self, X: Batch) -> None:
        if X is not self.X:
            raise ValueError("a scorer may ask a fold's model only about the X that it was given")


class FoldRegressor(RegressorMixin, _Fold):
    pass


class FoldClassifier(ClassifierMixin, _Fold):
    classes_: NDArray[Any]
    decisions: Deferred
    probabilities: Deferred

    def decision_function(self, X: Batch) -> Floats:
        self._check(X)
        return self.decisions()

    def predict_proba(self, X: Batch) -> Floats:
        self._check(X)
        return self.probabilities()


def scorer(
    scoring: Scoring,
    X: Batch,
    y: NDArray[Any],
    weights: Floats | None,
    stand_in: Callable[[int, Floats, Floats, Deferred], FoldClassifier | FoldRegressor],
) -> Callable[[Rows, Floats, Floats, Deferred], float] | None:
    """The core's scorer. `stand_in` takes a fold's size, predictions, outputs and probabilities."""
    if scoring is None:
        return None
    score = get_scorer(scoring)
    takes_weights = any(
        parameter.name == "sample_weight" or parameter.kind == parameter.VAR_KEYWORD
        for parameter in inspect.signature(score).parameters.values()
    )

    def score_fold(
        rows: Rows, predictions: Floats, outputs: Floats, probabilities: Deferred
    ) -> float:
        model = stand_in(len(rows), predictions, outputs, probabilities)
        model.X = _safe_indexing(X, rows)
        options = {"sample_weight": weights[rows]} if weights is not None and takes_weights else {}
        return float(score(model, model.X, y[rows], **options))

    return score_fold
