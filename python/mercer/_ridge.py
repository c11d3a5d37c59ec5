"""Kernel ridge regression, with scikit-learn's conventions."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mercer import _arrays, _core, _parameters
from mercer._arrays import Floats, read_only
from mercer._docstrings import documented
from mercer._kernels import Custom, Kernel, pairwise
from mercer._landmarks import Landmarks
from mercer._objects import Batch
from mercer._options import with_options
from mercer._uncertainty import UncertainRegressor


@documented
@with_options
class KernelRidge(UncertainRegressor):
    """Kernel ridge regression. It solves (K + alpha·I)c = y, without storing a large K.

    It takes the arguments of `sklearn.kernel_ridge.KernelRidge`
    and has its fitted attributes. It adds more kernels, limits on the work, and `report_`.

    Parameters
    ----------
    alpha : float or array of shape (n_targets,)
        The strength of the penalty. A larger alpha gives a smoother model.
    tol : float
        The norm of the residual at which to stop, relative to the norm of the targets.
    """

    _saved_as = "KernelRidge"
    _knows_weights = True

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
        """The constant term: 0 without `fit_intercept`, unless a limit left only a constant."""
        self._require_whole("intercept_")
        intercepts = self._model.intercepts
        return float(intercepts[0]) if self._flat_targets else read_only(intercepts)

    def _custom_kernel(self) -> Custom | None:
        return pairwise(self.kernel, self.kernel_params)

    def _pose(self, problem: _core.Problem, y: NDArray[Any]) -> Floats:
        problem.set_loss("squared")
        problem.alpha = np.ravel(self.alpha).tolist()
        problem.intercept = bool(self.fit_intercept)
        return self._targets(y)
