"""Kernel ridge regression, with scikit-learn's conventions."""

from collections.abc import Sequence
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mercer import _arrays, _core, _mapped, _parameters, _support
from mercer._arrays import Floats, Matrix, read_only
from mercer._inputs import Input
from mercer._kernels import Custom, Kernel, pairwise
from mercer._landmarks import Landmarks
from mercer._metadata import Metadata
from mercer._objects import Batch, Pool
from mercer._options import with_options
from mercer._parameters import AMOUNT, NONE, either
from mercer._ranks import Ranks
from mercer._regressor import Regressor


@with_options
class KernelRidge(Regressor):
    """Kernel ridge regression: (K + alpha·I)c = y, with no m×m matrix where that is too large.

    It takes the arguments of `sklearn.kernel_ridge.KernelRidge` and has its fitted attributes. The
    further kernels, the limits and `report_` are described under `mercer.SVC`.

    Parameters
    ----------
    kernel : str, BlockKernel or callable
        A bare callable takes two single rows and `kernel_params`, as in scikit-learn.
    fit_intercept : bool
        Whether to add a constant, which is not penalised.
    tol : float
        The norm of the residual at which to stop, relative to that of the targets.
    """

    _saved_as = "KernelRidge"
    _training_matrix: Matrix | None
    """A copy of X, where an exact model holds only some of its rows."""
    _weights: Floats | None = None
    """The sample weights of those rows, or else of the support vectors."""

    def __init__(
        self,
        alpha: ArrayLike = 1,
        *,
        kernel: Kernel = "linear",
        gamma: float | str | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        fit_intercept: bool = False,
        tol: float = 1e-6,
        budget: float | str | None = None,
        rank: int | None = None,
        time_limit: float | str | None = None,
        memory_limit: float | str | None = None,
        method: str = "auto",
        landmarks: Landmarks = None,
        certified: bool = False,
        warm_start: bool = False,
        random_state: _parameters.Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.budget = budget
        self.rank = rank
        self.time_limit = time_limit
        self.memory_limit = memory_limit
        self.method = method
        self.landmarks = landmarks
        self.certified = certified
        self.warm_start = warm_start
        self.random_state = random_state
        self.n_jobs = n_jobs

    @overload
    def predict(self, X: Batch, return_std: Literal[False] = False) -> Floats: ...
    @overload
    def predict(
        self, X: Batch, return_std: Literal[True], *, amplitude: float | None = None
    ) -> tuple[Floats, Floats]: ...
    def predict(
        self, X: Batch, return_std: bool = False, *, amplitude: float | None = None
    ) -> Floats | tuple[Floats, Floats]:
        """The predicted targets of each row, with as many dimensions as y had.

        Parameters
        ----------
        return_std : bool
            Also return their standard deviations, in a Gaussian process whose prior is
            amplitude²·kernel and whose noise, which is not included, has the variance
            amplitude²·alpha/weight. Each such call factors the matrix of the training rows, within
            `memory_limit` or half the memory that the process may use.
        amplitude : float, optional
            In the target's units. By default each target has the one under which its training
            values are most likely. With 1, the prior is the kernel as it is.
        """
        _parameters.check_parameters({"amplitude": amplitude}, {"amplitude": either(AMOUNT, NONE)})
        values = super().predict(X)
        if not return_std:
            return values
        x = self._input(X)
        deviations = self._unit_deviations(x)
        deviations *= self._amplitudes(x) if amplitude is None else amplitude
        return values, deviations.reshape(values.shape)

    @property
    def X_fit_(self) -> Batch:
        """The rows that `dual_coef_` refers to: all of X after an exact fit, else the support.

        Where a linear kernel's coefficients would be lost in rounding, it has each target's weights
        instead, and `dual_coef_` is the identity.
        """
        if self._model.problem.kernel == "precomputed":
            raise AttributeError(
                "X_fit_ is not kept for a precomputed kernel: dual_coef_ has a row for each "
                "training row"
            )
        vectors = self._support_vectors("X_fit_")
        rows = self._training_matrix
        if rows is None or not self._is_on_training_rows():
            return read_only(vectors)
        return _arrays.read_only_twin(rows)

    @property
    def dual_coef_(self) -> Floats:
        """The coefficients of each row of `X_fit_`, with as many dimensions as y had."""
        self._require_whole("dual_coef_")
        self._require_support("dual_coef_")
        model = self._model
        coefficients = model.coefficients.reshape(model.outputs, len(model.support)).T
        has_all = self._training_matrix is not None or model.problem.kernel == "precomputed"
        if has_all and self._is_on_training_rows():
            held, coefficients = coefficients, np.zeros((model.training_rows, model.outputs))
            np.add.at(coefficients, model.support, held)
        return read_only(coefficients[:, 0] if self._flat_targets else coefficients)

    @property
    def intercept_(self) -> float | Floats:
        """Without `fit_intercept` it is 0, except in the constant that a tiny limit buys."""
        self._require_whole("intercept_")
        intercepts = self._model.intercepts
        return float(intercepts[0]) if self._flat_targets else read_only(intercepts)

    def _is_on_training_rows(self) -> bool:
        return bool((self._model.support >= 0).all())

    def _fit(self, X: Batch, y: ArrayLike, sample_weight: ArrayLike | None) -> Matrix:
        X = super()._fit(X, y, sample_weight)
        support = self._model.support
        if self._ranks:
            self._weights = _shared_weights(self._ranks, X.shape[0], sample_weight, support)
            return X
        holds_all = len(support) == X.shape[0] and np.array_equal(support, np.arange(len(support)))
        has_vectors = self._kept is None and not self._is_precomputed()
        if has_vectors and not holds_all and self.report_.method == "exact":
            self._training_matrix = X if _mapped.is_large(X) else X.copy()
        if (weights := _arrays.as_weights(sample_weight, X.shape[0])) is not None:
            has_all = self._training_matrix is not None
            self._weights = weights.copy() if has_all else weights[self._model.support]
        return X

    def _solved_rows(self) -> Matrix:
        """The rows that `_weights` are of."""
        if self._training_matrix is not None:
            return self._training_matrix
        model, report = self._model, self.report_
        rows = _support.vectors(model)
        is_solve = report.method in ("exact", "subsample") and self._is_on_training_rows()
        if not is_solve or not 0 < rows.shape[0] == report.rows_used:
            raise ValueError(
                "return_std needs all the rows that the model was solved on, which only a fit by "
                '"exact" or "subsample" keeps, and a file only if each is a support vector'
            )
        if self._foreign and not _core.is_known_unweighted(model):
            raise ValueError(
                "return_std needs the rows' weights, which only a fit from Python keeps: this "
                "model had some, or does not say"
            )
        return rows

    def _unit_deviations(self, x: Input) -> Floats:
        """At an amplitude of 1, with a column for each target."""
        rows, problem = _arrays.as_rows(self._solved_rows()), self._model.problem
        alphas, which = np.unique(problem.alpha, return_inverse=True)
        columns = []
        # The regularisation may be in another form than alpha, and is then the same for all.
        for alpha in [[value] for value in alphas] or [[]]:
            problem.alpha = alpha
            columns.append(
                _core.predictive_deviations(
                    rows,
                    self._callbacks(x.pools),
                    self._weights,
                    problem,
                    x.rows,
                    _parameters.memory_bytes(self.memory_limit),
                    _parameters.threads(self.n_jobs),
                )
            )
        chosen = np.broadcast_to(which if len(which) else 0, self._model.outputs)
        return np.column_stack(columns)[:, chosen]

    def _amplitudes(self, x: Input) -> Floats:
        return _core.fitted_amplitudes(
            self._model,
            self._callbacks(x.pools),
            self._support_weights(),
            _parameters.threads(self.n_jobs),
        )

    def _support_weights(self) -> Floats | None:
        if self._weights is None or self._training_matrix is None:
            return self._weights
        return self._weights[self._model.support]

    def _metadata(self) -> Metadata:
        weights = self._support_weights()
        listed = None if weights is None else weights.tolist()
        return super()._metadata()._replace(support_weights=listed)

    def _restore(self, model: _core.Model, metadata: Metadata | None, pools: list[Pool]) -> None:
        super()._restore(model, metadata, pools)
        if metadata and metadata.support_weights is not None:
            self._weights = _arrays.as_floats(metadata.support_weights, "the saved weights")

    def _set_model(self, model: _core.Model, pools: Sequence[Pool]) -> None:
        super()._set_model(model, pools)
        self._training_matrix = self._weights = None

    def _custom_kernel(self) -> Custom | None:
        return pairwise(self.kernel, self.kernel_params)

    def _pose(self, problem: _core.Problem, y: NDArray[Any]) -> Floats:
        problem.set_loss("squared")
        problem.alpha = np.ravel(self.alpha).tolist()
        problem.intercept = bool(self.fit_intercept)
        return self._targets(y)


def _shared_weights(
    ranks: Ranks, rows: int, sample_weight: ArrayLike | None, support: NDArray[np.int64]
) -> Floats | None:
    """The support vectors' weights, each from the rank that has its row."""
    weights = _arrays.as_weights(sample_weight, rows)
    counts, given = zip(*ranks.gather((rows, weights is not None)), strict=True)
    if not any(given):
        return None
    places = support - sum(counts[: ranks.rank])
    is_own = (places >= 0) & (places < rows)
    own = np.zeros(len(support))
    own[is_own] = 1 if weights is None else weights[places[is_own]]
    return np.frombuffer(ranks.sum(own.tobytes()))
