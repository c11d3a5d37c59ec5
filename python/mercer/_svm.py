"""Support vector machines, with scikit-learn's conventions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import RegressorMixin

from mercer import _arrays, _core, _parameters, _support
from mercer._arrays import Floats, Matrix, read_only
from mercer._docstrings import documented
from mercer._expansion import KernelExpansion
from mercer._kernels import Kernel
from mercer._landmarks import Landmarks
from mercer._objects import Batch
from mercer._options import with_options
from mercer._probabilities import ProbabilisticClassifier
from mercer.kernels._sequences import kind_of


class SupportVectorMachine(KernelExpansion):
    """The options and fitted attributes that all of them share."""

    shrinking: bool
    cache_size: float

    @property
    def fit_status_(self) -> int:
        """0 if the fit converged, and 1 if it stopped short: `report_` says why."""
        return int(self.report_.stop_reason != "converged")

    @property
    def shape_fit_(self) -> tuple[int, ...]:
        """The shape of the training matrix, or the number of rows alone if they have no columns."""
        rows = self._model.training_rows
        return (rows, self.n_features_in_) if hasattr(self, "n_features_in_") else (rows,)

    def _dual_coefficients(self) -> Matrix:
        """As in scikit-learn, they are sparse after a fit on sparse rows."""
        coefficients = super()._dual_coefficients()
        is_sparse = sparse.issparse(_support.vectors(self._model)) and not kind_of(self.kernel)
        return sparse.csr_matrix(coefficients) if is_sparse else coefficients


class SupportVectorClassifier(ProbabilisticClassifier, SupportVectorMachine):
    """It has probabilities with `probability=True`."""

    probability: bool | str

    def _offers_probabilities(self) -> bool:
        return not isinstance(self.probability, str) and bool(self.probability)

    @property
    def probA_(self) -> Floats:
        """The slope A of each class pair's sigmoid. It is empty without `probability=True`.

        The pair's earlier class has the probability 1/(1 + exp(A·f + B)), where the decision value
        f is positive for that class.
        """
        return read_only(np.array(self._model.sigmoids[0]))

    @property
    def probB_(self) -> Floats:
        """The offset B of each class pair's sigmoid."""
        return read_only(np.array(self._model.sigmoids[1]))


class SingleOutputMachine(SupportVectorMachine):
    """A support vector machine that solves one problem."""

    @property
    def n_iter_(self) -> int:
        """The number of steps that the solver took."""
        return sum(self._model.iterations)


class SupportVectorRegressor(RegressorMixin, SingleOutputMachine):
    """What SVR and NuSVR share."""

    def predict(self, X: Batch) -> Floats:
        """Predicts the target of each row of X, as an array of shape (n_rows,)."""
        return self._predict(self._input(X))


@documented
@with_options
class SVC(SupportVectorClassifier):
    """Support vector classification. With several classes, each pair has a model and they vote.

    It takes the arguments of `sklearn.svm.SVC`
    and has its fitted attributes. It adds more kernels, limits on the work, and `report_`.
    """

    _saved_as = "SVC"

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool | str = "deprecated",
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: _parameters.Seed = None,
        budget: float | str | None = None,
        rank: int | None = None,
        time_limit: float | str | None = None,
        memory_limit: float | str | None = None,
        method: str = "auto",
        landmarks: Landmarks = None,
        certified: bool = False,
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.budget = budget
        self.rank = rank
        self.time_limit = time_limit
        self.memory_limit = memory_limit
        self.method = method
        self.landmarks = landmarks
        self.certified = certified
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def _pose(self, problem: _core.Problem, y: NDArray[Any]) -> Floats:
        problem.set_loss("hinge")
        problem.c = self.C
        return self._targets(problem, y)


@documented
@with_options
class SVR(SupportVectorRegressor):
    """Epsilon-support vector regression.

    It takes the arguments of `sklearn.svm.SVR`
    and has its fitted attributes. It adds more kernels, limits on the work, and `report_`.
    """

    _saved_as = "SVR"

    def __init__(
        self,
        *,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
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
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.C = C
        self.epsilon = epsilon
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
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

    def _pose(self, problem: _core.Problem, y: NDArray[Any]) -> Floats:
        problem.set_loss("epsilon_insensitive", self.epsilon)
        problem.c = self.C
        return _arrays.as_floats(y, "y")
