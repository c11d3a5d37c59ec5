"""From the user's X to the core's rows, for each kind of kernel."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, assert_all_finite, check_array, check_X_y
from sklearn.utils.validation import validate_data

from mercer import _arrays, _core, _kernels, _mapped, _objects, _parameters, _support
from mercer._arrays import Matrix
from mercer._kernels import Custom, Kernel
from mercer._objects import Batch, Pool
from mercer._ranks import Ranks
from mercer._tables import raw_columns
from mercer.kernels._sequences import kind_of
from mercer.kernels._translation import as_formula


class Input(NamedTuple):
    rows: _core.Rows
    pools: Sequence[Pool] = ()
    """Where the rows are ids, the objects behind them and behind the model's."""


class KernelInputs(BaseEstimator):
    """The part of an estimator that checks X, and keeps what a model of the core's cannot."""

    kernel: Kernel

    n_features_in_: int
    _fitted: _core.Model
    _foreign: bool
    """Whether the model came from another program, whose column encoding it then applies."""
    _custom: Custom | None = None
    _kept: Pool | None = None
    """The objects behind the support vectors, where those are ids."""
    _ranks: Ranks | None = None
    """Only during a fit on several."""

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self._is_precomputed()
        return tags

    @property
    def _model(self) -> _core.Model:
        try:
            return self._fitted
        except AttributeError:
            name = type(self).__name__
            raise NotFittedError(f"This {name} is not fitted yet: call fit first") from None

    def _is_precomputed(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == "precomputed"

    def _custom_kernel(self) -> Custom | None:
        return _kernels.blockwise(self.kernel)

    def _kernel_problem(
        self, x: _core.Rows, gamma: float | str | None, coef0: float = 0, degree: float = 3
    ) -> _core.Problem:
        """A problem with only its kernel set. A kernel object has its own parameters."""
        problem = _core.Problem()
        if (formula := as_formula(self.kernel)) is not None:
            problem.formula = formula._in_core(getattr(self, "feature_names_in_", None))
            return problem
        kernel = self.kernel if isinstance(self.kernel, str) else "custom"
        problem.set_kernel(kernel, _parameters.gamma(gamma, x, kernel, self._ranks), coef0, degree)
        return problem

    def _target_format(self) -> dict[str, bool]:
        return {"y_numeric": True}

    def _training_set(self, X: Batch, y: ArrayLike) -> tuple[Matrix, NDArray[Any], list[Pool]]:
        """X as the core takes it, y as an array, and any objects that X then only numbers."""
        given = X
        X, y = self._lendable(X), _mapped.as_targets(y)
        if pools := self._training_objects(X):
            column = _objects.as_column(pools[0].ids)
            X, y = check_X_y(column, y, estimator=self, **self._target_format())
        elif self._takes_unchecked(X) and _arrays.is_plain_target(y, len(X)):
            self.n_features_in_ = X.shape[1]
        elif self._converts_in_blocks(X):
            X = self._validated(X, reset=True)
            X, y = check_X_y(X, y, estimator=self, **self._target_format(), **_arrays.MATRIX_FORMAT)
        else:
            X, y = validate_data(self, X, y, **self._target_format(), **_arrays.MATRIX_FORMAT)
        self._check_square(X)
        self._note_sequences(given)
        return X, _arrays.as_dense(y), pools

    def _training_rows(self, X: Batch) -> tuple[Matrix, list[Pool]]:
        """The same with no y."""
        given, X = X, self._lendable(X)
        if pools := self._training_objects(X):
            return _objects.as_column(pools[0].ids), pools
        X = self._validated(X, reset=True)
        self._check_square(X)
        self._note_sequences(given)
        return X, []

    def _converts_in_blocks(self, X: Matrix) -> bool:
        return getattr(self, "memory_limit", None) is not None and _mapped.needs_large_copy(X)

    def _validated(self, X: Matrix, *, reset: bool) -> Matrix:
        if not self._converts_in_blocks(X):
            return validate_data(self, X, reset=reset, **_arrays.MATRIX_FORMAT)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return _mapped.converted(X, lambda rows: check_array(rows, **_arrays.MATRIX_FORMAT))

    def _training_objects(self, X: Batch) -> list[Pool]:
        batch = self._prepared(X)
        if self._custom is None or _objects.is_float_matrix(batch):
            return []
        pool = _objects.numbered(_objects.as_batch(batch, "X"))
        self._note_columns(X if hasattr(X, "columns") else batch)
        return [pool]

    def _check_square(self, X: Matrix) -> None:
        if self._is_precomputed() and X.shape[0] != X.shape[1]:
            assert_all_finite(X, input_name="X")
            raise ValueError(
                f"X has the shape {X.shape}, but a precomputed kernel must be a square matrix to "
                f"fit: the shape {(X.shape[0], X.shape[0])}"
            )

    def _input(self, X: Batch, *, as_training: bool = False) -> Input:
        """New rows, checked against those of the fit. With `as_training`, they may be the same."""
        model = self._model
        if (kind := kind_of(model.problem.kernel)) and model.features == _core.sequence_columns:
            is_table = self._foreign and hasattr(X, "columns") and model.schema.columns
            if not is_table:
                return Input(_arrays.as_rows(kind._packed(X)))
        if self._foreign and (names := model.schema.columns):
            return Input(model.encode(raw_columns(X, names)))
        X = self._lendable(X)
        if model.libsvm_type:
            return Input(_rows_of_any_width(model, X))
        if self._kept is not None:
            return self._object_input(X, self._kept, as_training)
        if not (self._takes_unchecked(X) and X.shape[1] == self.n_features_in_):
            if model.problem.kernel == "precomputed":
                self._check_precomputed_width(X)
            X = self._validated(X, reset=False)
        x = _arrays.as_rows(X)
        if as_training and model.problem.kernel == "precomputed" and x.rows != x.columns:
            raise ValueError(
                f"X has the shape {X.shape}, but a certificate needs the precomputed kernel of "
                f"the training rows: the shape {(x.columns, x.columns)}"
            )
        return Input(x)

    def _callbacks(self, pools: Sequence[Pool], finite: bool = True) -> _kernels.Callbacks | None:
        if self._custom is None:
            return None

        def to_batch(rows: Matrix) -> Batch:
            return _objects.gather(pools, _objects.as_ids(rows)) if pools else rows

        return _kernels.callbacks(self._custom, to_batch, finite=finite, takes_ids=bool(pools))

    def _set_model(self, model: _core.Model, pools: Sequence[Pool]) -> None:
        """Keeps the model, and those of the objects that it refers to."""
        self._fitted = model
        self._kept = None
        if pools:
            ids = support_ids(model)
            self._kept = Pool(ids, _objects.gather(pools, ids))

    def _support_batch(self) -> Batch:
        """The support vectors, or the objects that they stand for."""
        vectors = _support.vectors(self._model)
        if (kind := kind_of(self._model.problem.kernel)) and sparse.issparse(vectors):
            return kind._unpacked(vectors)
        return _objects.gather([self._kept], _objects.as_ids(vectors)) if self._kept else vectors

    def _note_columns(self, batch: Batch) -> None:
        """Objects have features to count and name only if they are the rows of a table."""
        self.__dict__.pop("n_features_in_", None)
        self.__dict__.pop("feature_names_in_", None)
        if getattr(batch, "ndim", None) == 2:
            validate_data(self, batch, skip_check_array=True)

    def _note_sequences(self, X: Batch) -> None:
        """They have no features, but the command finds a column of texts by its name."""
        if not kind_of(self.kernel):
            return
        self._note_columns([])
        names = list(getattr(X, "columns", [getattr(X, "name", None)]))
        if len(names) == 1 and isinstance(names[0], str):
            self.feature_names_in_ = np.array(names, dtype=object)

    def _prepared(self, X: Batch) -> Batch:
        return X if self._custom is None else _kernels.prepared(self._custom, X)

    def _object_input(self, X: Batch, kept: Pool, as_training: bool) -> Input:
        batch = _objects.as_batch(X, "X")
        if isinstance(kept.batch, np.ndarray):
            batch = _objects.as_numbers_if_possible(batch)
        if hasattr(self, "n_features_in_") and not isinstance(batch, list):
            validate_data(self, X, reset=False, skip_check_array=True)
        pool = _objects.numbered(batch, first=int(kept.ids.max(initial=-1)) + 1)
        if as_training:
            # The model's coefficients give a lower bound only if the core knows their rows again.
            known = kept.ids[_objects.matches(kept, [_objects.numbered(batch)])]
            ids = pool.ids.copy()
            ids[known] = known
            pool = Pool(ids, batch)
        return Input(_core.Rows(_objects.as_column(pool.ids)), [kept, pool])

    def _check_precomputed_width(self, X: Matrix) -> None:
        shape = X.shape if hasattr(X, "shape") else np.asarray(X).shape
        wanted = self.n_features_in_
        if len(shape) == 2 and shape[1] != wanted:
            assert_all_finite(X, input_name="X")
            raise ValueError(
                f"X has {shape[1]} features, but {type(self).__name__} is expecting {wanted} "
                "features as input: a precomputed kernel needs a column for each training row, so "
                f"the shape {(shape[0], wanted)}"
            )

    def _lendable(self, X: Batch) -> Batch:
        """A function of the user's own gets its objects as they were given."""
        if kind := kind_of(self.kernel):
            return kind._packed(X)
        return _mapped.as_features(X) if self._custom is None else X

    def _takes_unchecked(self, X: Matrix) -> bool:
        return _arrays.is_plain(X) and not hasattr(self, "feature_names_in_")


def _rows_of_any_width(model: _core.Model, X: Matrix) -> _core.Rows:
    """A model from a LIBSVM file knows only the last column that it uses, not the last there is."""
    X = check_array(X, **_arrays.MATRIX_FORMAT)
    is_precomputed = model.problem.kernel == "precomputed"
    if X.shape[1] < model.features and (is_precomputed or not sparse.issparse(X)):
        raise ValueError(f"X has {X.shape[1]} features, but the model uses {model.features}")
    if X.shape[1] > model.features:
        X = X[:, : model.features] if is_precomputed else sparse.csr_matrix(X)
    return _arrays.as_rows(X)


def support_ids(model: _core.Model) -> _objects.Ids:
    """The ids that a model of objects refers to, in rising order."""
    return np.unique(_objects.as_ids(_support.vectors(model)))
