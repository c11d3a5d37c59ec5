"""Classification by one class against another, with scikit-learn's conventions."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight

from mercer import _arrays, _core, _labels, _pairs
from mercer._arrays import Floats, Matrix, read_only
from mercer._expansion import KernelExpansion
from mercer._inputs import Input
from mercer._metadata import Metadata
from mercer._objects import Batch, Pool


class Classifier(ClassifierMixin, KernelExpansion):
    """Each pair of classes has a model of its own, and they vote."""

    class_weight: dict[Any, float] | str | None
    decision_function_shape: str
    break_ties: bool

    classes_: _labels.Classes

    def predict(self, X: Batch) -> NDArray[Any]:
        """The class with the most votes. Unless `break_ties` is set, the earliest wins a tie."""
        x = self._input(X)
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False with decision_function_shape='ovo'")
        if self.break_ties and len(self.classes_) > 2:
            scores = _pairs.class_scores(self._pair_values(x), len(self.classes_))
            winners: NDArray[np.intp] = scores.argmax(axis=1)
        else:
            winners = self._model.classes.searchsorted(self._predict(x))
        return self.classes_.take(winners)

    def decision_function(self, X: Batch) -> Floats:
        """Decision values, in float64.

        Two classes give one per row, positive for `classes_[1]`. More give a column for each class
        ("ovr"), or for each pair ("ovo"), positive for the earlier class of the pair.
        """
        return self._decisions(self._pair_values(self._input(X)))

    @property
    def class_weight_(self) -> Floats:
        """The factor by which the weights of each class's rows were multiplied."""
        weights = self._model.problem.class_weights
        labels = self._model.classes.tolist()
        return read_only(np.array([weights.get(label, 1.0) for label in labels]))

    @property
    def n_support_(self) -> NDArray[np.signedinteger[Any]]:
        """The number of support vectors in each class, by which they are grouped."""
        self._require_whole("n_support_")
        self._require_support("n_support_")
        if not self._is_grouped():
            raise AttributeError(
                "n_support_ does not exist for a model on landmarks, which belong to no class"
            )
        return read_only(_arrays.as_counts(self._model.class_sizes))

    @property
    def pair_coef_(self) -> Matrix:
        """The coefficients of the support vectors, with a row for each pair of classes.

        It is sparse where more than two classes each have support vectors of their own.
        """
        coefficients = self._coefficients("pair_coef_")
        if len(self.classes_) == 2 or not self._is_grouped():
            return read_only(coefficients)
        return read_only(_pairs.pair_coefficients(coefficients, self._model.class_sizes))

    def _is_grouped(self) -> bool:
        return len(self._model.class_sizes) > 0

    def _pair_values(self, x: Input) -> Floats:
        return self._decision_values(x).reshape(-1, self._model.outputs)

    def _decisions(self, pair_values: Floats) -> Floats:
        if len(self.classes_) == 2:
            return -pair_values.ravel()
        if self.decision_function_shape == "ovo":
            return pair_values
        return _pairs.class_scores(pair_values, len(self.classes_))

    def _oriented(self, values: Floats) -> Floats:
        """With two classes, and only then, scikit-learn reverses LIBSVM's signs."""
        return -values if len(self.classes_) == 2 else values

    def _dual_coefficients(self) -> Matrix:
        coefficients = super()._dual_coefficients()
        if len(self.classes_) > 2 and not self._is_grouped():
            raise AttributeError(
                "dual_coef_ does not exist for a model on landmarks with more than two classes, "
                "since each landmark serves every pair: see pair_coef_"
            )
        return coefficients

    def _feature_weights(self) -> Matrix:
        if not self._is_grouped():
            return super()._feature_weights()
        sizes = self._model.class_sizes
        return _pairs.pair_weights(self._coefficients("coef_"), sizes, self.support_vectors_)

    def _target_format(self) -> dict[str, bool]:
        return {}

    def _targets(self, problem: _core.Problem, y: NDArray[Any]) -> Floats:
        """Finds the classes, sets their weights in `problem`, and returns the core's labels."""
        self.classes_, counts = _labels.count(y)
        if self._ranks:
            self.classes_, counts = _labels.merged(self._ranks.gather((self.classes_, counts)))
        if len(self.classes_) < 2:
            raise ValueError(f"y has only one class, {y[0]}, but a classifier needs two or more")
        numbers = _labels.numbers(self.classes_)
        if isinstance(self.class_weight, str):
            class_rows = dict(zip(numbers.tolist(), counts.tolist(), strict=True))
            problem.class_weights = _core.balanced_class_weights(class_rows)
        elif self.class_weight is not None:
            weights = compute_class_weight(
                self.class_weight, classes=self.classes_, y=self.classes_
            )
            problem.class_weights = dict(zip(numbers.tolist(), weights.tolist(), strict=True))
        return _labels.encode(y, self.classes_, numbers)

    def _known_targets(self, y: ArrayLike) -> Floats:
        return _labels.encode_new(y, self.classes_, self._model.classes)

    def _label_texts(self) -> list[str]:
        return _labels.texts(self.classes_)

    def _metadata(self) -> Metadata:
        return super()._metadata()._replace(class_dtype=self.classes_.dtype.str)

    def _restore(self, model: _core.Model, metadata: Metadata | None, pools: list[Pool]) -> None:
        super()._restore(model, metadata, pools)
        self.classes_ = _labels.restore(model, metadata.class_dtype if metadata else None)
        if metadata is None and model.problem.class_weights:
            weights = zip(self.classes_.tolist(), self.class_weight_.tolist(), strict=True)
            self.class_weight = dict(weights)
