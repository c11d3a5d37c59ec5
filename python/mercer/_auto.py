"""From a raw table to a model in one call."""

import time
import warnings
from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Sequence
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

from mercer import _arrays, _core, _labels, _options, _parameters, _progress, _tables
from mercer._arrays import Floats, Matrix, read_only
from mercer._docstrings import documented
from mercer._metadata import Metadata, to_json
from mercer._page import Presentable
from mercer._report import Certificate, Report, report_of
from mercer.kernels import Kernel
from mercer.kernels._formulas import from_core

_FLAGS = (
    "In Python, --categorical and --numeric are the parameters of those names. In place of any "
    "other flag, convert the column or drop it."
)

Columns = str | int | Sequence[str | int] | None

_RULES = {
    "time_column": ("None, a name or a place", lambda value: np.ndim(value) == 0),
    "scoring": ("None or the name of a score", lambda value: isinstance(value, str | None)),
    "verbose": ("None, True or False", lambda value: value in (None, True, False)),
}


class Summary(Presentable):
    """How good an automatic model is, and what it depends on. Print it, or call `to_html`."""

    def __init__(self, page: str) -> None:
        self._page = page


class Automatic(BaseEstimator, metaclass=ABCMeta):
    n_features_in_: int

    _fitted: _core.Model
    _summary: Summary | None = None

    def __init__(
        self,
        *,
        scoring: str | None = None,
        time_column: str | int | None = None,
        categorical: Columns = None,
        numeric: Columns = None,
        time_limit: float | str | None = None,
        budget: float | str | None = None,
        rank: int | None = None,
        memory_limit: float | str | None = None,
        random_state: _parameters.Seed = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self.scoring = scoring
        self.time_column = time_column
        self.categorical = categorical
        self.numeric = numeric
        self.time_limit = time_limit
        self.budget = budget
        self.rank = rank
        self.memory_limit = memory_limit
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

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
        """Learns a kernel, fits a model with it, and measures its error on held-out rows.

        If the fit fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : array or data frame
            The table, with its raw columns.
        y : array of shape (n_rows,)
            The labels or targets. A regressor also takes several columns, and pools their errors.
        sample_weight : array of shape (n_rows,), optional
            A weight for each row's loss.
        groups : array of shape (n_rows,), optional
            Rows with the same label here, such as one customer's, are held out together.

        Returns
        -------
        self
        """
        _parameters.check_parameters(vars(self), _RULES)
        before = vars(self).copy()
        try:
            with _progress.bar(self.verbose) as progress:
                self._fit(X, y, sample_weight, groups, progress)
        except BaseException as error:
            self.__dict__ = before
            if isinstance(error, ValueError) and " --" in str(error):
                error.add_note(_FLAGS)
            raise
        for message in self.report_.warnings:
            warnings.warn(f"{message} {_FLAGS}" if " --" in message else message, stacklevel=2)
        return self

    def certify(
        self,
        X: Matrix,
        y: ArrayLike,
        budget: float | str | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Certificate:
        """Bounds how far the model is from the best one with the kernel that it learned.

        Parameters
        ----------
        X, y, sample_weight
            The data that the model was fitted on.
        budget : int, float or str, optional
            Kernel evaluations. Those that the objective does not need go to raising the bound.

        Returns
        -------
        Certificate
        """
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
    def summary_(self) -> Summary:
        """The error, the importances and the effects, to print or plot. A model file lacks it."""
        if self._summary is None:
            raise AttributeError(
                "summary_ comes from fit: a pickle keeps it, and a model file does not"
            )
        return self._summary

    @property
    def kernel_(self) -> Kernel:
        """The kernel that was learned, on the encoded features."""
        return from_core(self._model.problem.formula)

    @property
    def alpha_(self) -> float:
        """The strength of the ridge penalty, which was learned with the kernel."""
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
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        progress: Callable[[str, float], None] | None,
    ) -> None:
        started = time.perf_counter()
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        X = _tables.as_table(X, fewest_rows=2)
        names = _tables.names_to_keep(X)
        columns = _tables.raw_columns(X, names or [""] * X.shape[1])
        self._note_columns(_tables.column_names(X), len(columns))
        targets, metadata = self._targets(y)
        check_consistent_length(columns[0][1], targets, groups)
        numbers: dict[str, int] = {}
        labels = [] if groups is None else column_or_1d(groups, dtype=object).tolist()
        options = _core.AutoOptions(
            self.scoring,
            [numbers.setdefault(str(label), len(numbers)) for label in labels],
            "".join(self._named(self.time_column, names, len(columns))),
            _parameters.seed(self.random_state),
        )
        target = getattr(y, "name", None)
        self._fitted, page = _core.fit_auto(
            columns,
            _tables.categorical_columns(X) + self._named(self.categorical, names, len(columns)),
            self._named(self.numeric, names, len(columns)),
            targets,
            _arrays.as_weights(sample_weight, len(targets)),
            is_classifier(self),
            target if isinstance(target, str) else "",
            self._label_texts(),
            options,
            to_json(metadata),
            _options.limits(self, len(targets), time.perf_counter() - started),
            _parameters.threads(self.n_jobs),
            progress,
        )
        self._summary = Summary(page)

    def _note_columns(self, names: list[str] | None, count: int) -> None:
        self.n_features_in_ = count
        self.__dict__.pop("feature_names_in_", None)
        if names:
            self.feature_names_in_ = np.array(names, dtype=object)

    @staticmethod
    def _named(given: Columns, names: list[str] | None, count: int) -> list[str]:
        """The core's names for some columns."""
        chosen = (
            [] if given is None else [given] if isinstance(given, str | int | np.integer) else given
        )
        known = names or [f"column {place}" for place in range(1, count + 1)]
        try:
            return [column if isinstance(column, str) else known[column] for column in chosen]
        except (IndexError, TypeError):
            raise ValueError(
                f"columns go by names or places below {count}, not {given!r}"
            ) from None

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


@documented
class AutoClassifier(ClassifierMixin, Automatic):
    """A classifier for a raw table. It encodes the columns and learns the kernel by itself.

    X is an array, or a pandas, polars or Arrow frame. Its columns may hold numbers in any units,
    text, dates, durations and missing values. The limits cover the whole fit, apart from encoding
    the table.

    Parameters
    ----------
    verbose : bool or None
        Whether to show a progress bar. By default there is one in a terminal or a notebook.
    scoring : str or None
        What the model aims for. "accuracy", "roc_auc" and "neg_log_loss" all give the usual model.
        "balanced_accuracy" weighs the classes equally in the fit, the probabilities and the error.
    """

    classes_: _labels.Classes

    def predict(self, X: Matrix) -> NDArray[Any]:
        """Predicts the most probable class of each row of X."""
        winners: NDArray[np.intp] = self.predict_proba(X).argmax(axis=1)
        return self.classes_.take(winners)

    def predict_proba(self, X: Matrix) -> Floats:
        """Predicts calibrated probabilities, with a column for each of `classes_`."""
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


@documented
class AutoRegressor(MultiOutputMixin, RegressorMixin, Automatic):
    """A regressor for a raw table. It encodes the columns and learns the kernel by itself.

    X is an array, or a pandas, polars or Arrow frame. Its columns may hold numbers in any units,
    text, dates, durations and missing values. The limits cover the whole fit, apart from encoding
    the table.

    Parameters
    ----------
    verbose : bool or None
        Whether to show a progress bar. By default there is one in a terminal or a notebook.
    scoring : str or None
        What the model aims for. "rmse" and "r2" give the usual model. "mae" uses the absolute loss,
        which aims for the median. scikit-learn's longer names work too.
    """

    _flat_targets: bool

    def predict(self, X: Matrix) -> Floats:
        """One number for each row, or a column for each target if y had two dimensions."""
        x = self._rows(X)
        return self._shaped(self._model.predict(x, None, *self._execution()))

    def predict_interval(self, X: Matrix, coverage: float = 0.9) -> Floats:
        """Predicts a range that should hold each row's true target.

        Parameters
        ----------
        X : array or data frame
            The rows to predict.
        coverage : float
            The share of true targets that the ranges should hold, on average over rows that are
            like the held-out ones.

        Returns
        -------
        array of shape (n_rows, 2) or (n_rows, n_targets, 2)
            The lower and upper ends. They are infinite if too few rows were held out to tell.
        """
        _parameters.check_parameters({"coverage": coverage}, {"coverage": _parameters.FINITE})
        x = self._rows(X)
        threads, memory = self._execution()
        margins = self._shaped(_core.error_margins(self._model, x, coverage, threads))
        if np.isinf(margins).any():
            warnings.warn("Too few rows were held out for a finite interval.", stacklevel=2)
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
