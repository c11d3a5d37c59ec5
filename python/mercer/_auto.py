"""From a raw table to a model in one call."""

import time
import warnings
from abc import ABCMeta, abstractmethod
from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    MultiOutputMixin,
    RegressorMixin,
    is_classifier,
)
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.validation import validate_data

from mercer import _arrays, _core, _labels, _options, _parameters, _tables
from mercer._arrays import Floats, Matrix, read_only
from mercer._metadata import Metadata, to_json
from mercer._page import Presentable
from mercer._report import Certificate, Report, report_of
from mercer.kernels import Kernel
from mercer.kernels._formulas import from_core

_PARAMETERS = """

    X is an array, or a pandas, polars or Arrow frame. Its columns may have numbers in any units,
    text, dates and missing values. It has `feature_importances_`, `kernel_`, `alpha_`, `report_`
    and `summary_`.

    Parameters
    ----------
    time_column : str or int, optional
        A column of dates or numbers, by its name or its place from 0. The error is then measured on
        the latest rows, and not on random ones.
    time_limit, budget, rank, memory_limit : optional
        As for the other estimators. They cover all of the fit.
    random_state, n_jobs : optional
        As for the other estimators.
    """


class Summary(Presentable):
    """How good an automatic model is, and what it depends on. Print it, or call `to_html`."""

    def __init__(self, page: str) -> None:
        self._page = page


class Automatic(BaseEstimator, metaclass=ABCMeta):
    n_features_in_: int
    summary_: Summary
    """It is kept by a pickle, but not by a model file."""

    _fitted: _core.Model

    def __init__(
        self,
        *,
        time_column: str | int | None = None,
        time_limit: float | str | None = None,
        budget: float | str | None = None,
        rank: int | None = None,
        memory_limit: float | str | None = None,
        random_state: _parameters.Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.time_column = time_column
        self.time_limit = time_limit
        self.budget = budget
        self.rank = rank
        self.memory_limit = memory_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __init_subclass__(cls, **settings: Any) -> None:
        super().__init_subclass__(**settings)
        cls.__doc__ = (cls.__doc__ or "").rstrip() + _PARAMETERS

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learns a kernel, fits a model with it, and measures that on held-out rows.

        Rows with the same label in `groups`, such as one customer's, are held out together. If the
        fit fails or is interrupted, the estimator stays as it was.
        """
        _parameters.check_parameters(vars(self))
        before = vars(self).copy()
        try:
            self._fit(X, y, sample_weight, groups)
        except BaseException:
            self.__dict__ = before
            raise
        for message in self.report_.warnings:
            warnings.warn(message, stacklevel=2)
        return self

    def certify(
        self,
        X: Matrix,
        y: ArrayLike,
        budget: float | str | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Certificate:
        """Bounds how far the model is from the best ridge regression with the kernel it learned."""
        _parameters.check_parameters({"budget": budget})
        x = self._rows(X)
        weights = _arrays.as_weights(sample_weight, x.rows)
        evaluations = _parameters.evaluations(budget, x.rows)
        targets = self._known_targets(y)
        return Certificate(
            **_core.certify(self._model, x, None, targets, weights, evaluations, *self._execution())
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model with its encoding, as one file for `mercer.load` and the command."""
        _core.save(self._model, path)

    @property
    def feature_importances_(self) -> Floats:
        """For each column of X, how much the predictions depend on it. They add up to 1."""
        return read_only(np.array(self._model.importances))

    @property
    def kernel_(self) -> Kernel:
        """The kernel that was learned, on the encoded features."""
        return from_core(self._model.problem.formula)

    @property
    def alpha_(self) -> float:
        """Ridge's alpha, which was learned with it."""
        return self._model.regularisation["alpha"]

    @property
    def report_(self) -> Report:
        """What the fit spent. Its `validation` is the held-out error, in the target's units."""
        report = report_of(self._model)
        if (found := report.validation) is None:
            return report
        unit = self._model.schema.target_scale
        found = replace(
            found, error=unit * found.error, low=unit * found.low, high=unit * found.high
        )
        return replace(report, validation=found)

    @property
    def _model(self) -> _core.Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first")
        return self._fitted

    def _fit(
        self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None, groups: ArrayLike | None
    ) -> None:
        started = time.perf_counter()
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        X = _tables.as_table(X, fewest_rows=2)
        names = _tables.column_names(X)
        columns = _tables.raw_columns(X, names or [""] * X.shape[1])
        self._note_columns(names, len(columns))
        targets, metadata = self._targets(y)
        check_consistent_length(columns[0][1], targets, groups)
        options = _core.AutoOptions()
        options.seed = _parameters.seed(self.random_state)
        options.time_column = self._time_name(names, len(columns))
        if groups is not None:
            numbers: dict[Any, int] = {}
            labels = column_or_1d(groups, dtype=object).tolist()
            options.groups = [numbers.setdefault(str(label), len(numbers)) for label in labels]
        target = getattr(y, "name", None)
        self._fitted, page = _core.fit_auto(
            columns,
            _tables.categorical_columns(X),
            targets,
            _arrays.as_weights(sample_weight, len(targets)),
            is_classifier(self),
            target if isinstance(target, str) else "",
            self._label_texts(),
            options,
            to_json(metadata),
            _options.limits(self, len(targets), time.perf_counter() - started),
            _parameters.threads(self.n_jobs),
        )
        self.summary_ = Summary(page)

    def _note_columns(self, names: list[str] | None, count: int) -> None:
        self.n_features_in_ = count
        self.__dict__.pop("feature_names_in_", None)
        if names:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _time_name(self, names: list[str] | None, count: int) -> str:
        given = self.time_column
        if given is None or isinstance(given, str):
            return given or ""
        if given not in range(count):
            raise ValueError(f"time_column must be a name or a place below {count}, not {given!r}")
        return names[given] if names else f"column {given + 1}"

    def _rows(self, X: Matrix) -> _core.Rows:
        """Named columns are found by their names, among any others."""
        model = self._model
        X = _tables.as_table(X, fewest_rows=1)
        if not model.schema.columns:  # The command fitted it to a LIBSVM file.
            return _arrays.as_rows(check_array(X, **_arrays.MATRIX_FORMAT))
        if not _tables.column_names(X) and not hasattr(self, "feature_names_in_"):
            validate_data(self, X, reset=False, skip_check_array=True)
        return model.encode(_tables.raw_columns(X, model.schema.columns))

    def _execution(self) -> tuple[int, int | None]:
        return _parameters.threads(self.n_jobs), _parameters.memory_bytes(self.memory_limit)

    def _restore(self, model: _core.Model, metadata: Metadata | None) -> Self:
        known = self.get_params()
        saved = metadata.parameters if metadata else {}
        self.set_params(**{name: value for name, value in saved.items() if name in known})
        self._fitted = model
        names = model.schema.columns
        self._note_columns(None if model.schema.positional else names, len(names) or model.features)
        return self

    def _label_texts(self) -> list[str]:
        return []

    @abstractmethod
    def _targets(self, y: ArrayLike) -> tuple[Floats, Metadata]:
        """y as the core takes it, and what a file must know to give it back."""

    @abstractmethod
    def _known_targets(self, y: ArrayLike) -> Floats:
        """y in the fitted model's terms."""


class AutoClassifier(ClassifierMixin, Automatic):
    """Classifies the rows of a raw table, with a kernel that it learns and nothing to choose."""

    classes_: _labels.Classes

    def predict(self, X: Matrix) -> NDArray[Any]:
        """The likeliest class."""
        winners: NDArray[np.intp] = self.predict_proba(X).argmax(axis=1)
        return self.classes_.take(winners)

    def predict_proba(self, X: Matrix) -> Floats:
        """A column for each of `classes_`. They were calibrated on held-out rows."""
        x = self._rows(X)
        return self._model.probabilities(x, None, *self._execution()).reshape(x.rows, -1)

    def _targets(self, y: ArrayLike) -> tuple[Floats, Metadata]:
        labels = column_or_1d(
            check_array(y, dtype=None, ensure_2d=False, input_name="y"), warn=True
        )
        self.classes_ = _labels.count(labels)[0]
        if len(self.classes_) < 2:
            raise ValueError(
                f"y has only one class, {labels[0]}, but a classifier needs two or more"
            )
        metadata = Metadata(self.get_params(), class_dtype=self.classes_.dtype.str)
        return _labels.encode(labels, self.classes_, _labels.numbers(self.classes_)), metadata

    def _known_targets(self, y: ArrayLike) -> Floats:
        return _labels.encode_new(y, self.classes_, self._model.classes)

    def _label_texts(self) -> list[str]:
        return _labels.texts(self.classes_)

    def _restore(self, model: _core.Model, metadata: Metadata | None) -> Self:
        self.classes_ = _labels.restore(model, metadata.class_dtype if metadata else None)
        return super()._restore(model, metadata)


class AutoRegressor(MultiOutputMixin, RegressorMixin, Automatic):
    """Predicts numbers from a raw table, with a kernel that it learns and nothing to choose."""

    _flat_targets: bool

    def predict(self, X: Matrix) -> Floats:
        """One number for each row, or a column for each target if y had two dimensions."""
        x = self._rows(X)
        return self._shaped(self._model.predict(x, None, *self._execution()))

    def predict_interval(self, X: Matrix, coverage: float = 0.9) -> Floats:
        """The two ends of a range around each prediction, along a further last axis.

        About that share of the true targets lie in their ranges, if the rows are like the held-out
        ones. The ends are infinite if too few rows were held out to tell.
        """
        _parameters.check_parameters({"coverage": coverage}, {"coverage": _parameters.FINITE})
        x = self._rows(X)
        threads, memory = self._execution()
        margins = self._shaped(_core.error_margins(self._model, x, coverage, threads))
        middles = self._shaped(self._model.predict(x, None, threads, memory))
        return np.stack([middles - margins, middles + margins], axis=-1)

    def _shaped(self, values: Floats) -> Floats:
        return values if self._flat_targets else values.reshape(-1, self._model.outputs)

    def _targets(self, y: ArrayLike) -> tuple[Floats, Metadata]:
        values = check_array(y, dtype=np.float64, ensure_2d=False, order="C", input_name="y")
        self._flat_targets = values.ndim == 1
        return values, Metadata(self.get_params(), flat_targets=self._flat_targets)

    def _known_targets(self, y: ArrayLike) -> Floats:
        schema = self._model.schema
        return (_arrays.as_floats(y, "y") - schema.target_centre) / schema.target_scale

    def _restore(self, model: _core.Model, metadata: Metadata | None) -> Self:
        self._flat_targets = metadata.flat_targets if metadata else model.outputs == 1
        return super()._restore(model, metadata)
