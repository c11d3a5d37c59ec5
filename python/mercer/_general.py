"""The general objective: any loss, with a penalty on the norm, a bound on it, or both."""

from typing import Any

from numpy.typing import NDArray

from mercer import _core, _parameters
from mercer._arrays import Floats
from mercer._docstrings import documented
from mercer._expansion import KernelExpansion
from mercer._kernels import Kernel
from mercer._landmarks import Landmarks
from mercer._options import with_options
from mercer._probabilities import ProbabilisticClassifier
from mercer._uncertainty import UncertainRegressor


class GeneralMachine(KernelExpansion):
    """The objective that KernelClassifier and KernelRegressor share."""

    loss: str
    lam: float | None
    radius: float | None
    fit_intercept: bool
    epsilon: float
    tau: float

    def _set_objective(self, problem: _core.Problem, tau: float) -> None:
        problem.set_loss(self.loss, self.epsilon, tau)
        problem.lam = self.lam
        problem.radius = self.radius
        problem.intercept = bool(self.fit_intercept)


@documented
@with_options
class KernelClassifier(ProbabilisticClassifier, GeneralMachine):
    """A kernel classifier with any loss.

    On m rows with weights w, it minimises (1/m) Σ w·loss(f(x) + b, y) + (lam/2)‖f‖², subject to
    ‖f‖ ≤ radius. With two classes, y is 1 for `classes_[1]` and −1 for the other. With more, each
    pair has such a problem on its own rows, in which y is 1 for the earlier class and m still
    counts all the rows.

    Parameters
    ----------
    loss : str
        "hinge", "squared_hinge" or "logistic", or any loss of KernelRegressor applied to targets of
        ±1. With "logistic", the decision values are log-odds and there is a `predict_proba`.
    """

    _saved_as = "KernelClassifier"

    def __init__(
        self,
        *,
        loss: str = "hinge",
        lam: float | None = None,
        radius: float | None = None,
        fit_intercept: bool = True,
        epsilon: float = 0.1,
        tau: float = 0.5,
        class_weight: dict[Any, float] | str | None = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        kernel: Kernel = "rbf",
        gamma: float | str | None = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        tol: float | None = None,
        max_iter: int | None = None,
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
        self.loss = loss
        self.lam = lam
        self.radius = radius
        self.fit_intercept = fit_intercept
        self.epsilon = epsilon
        self.tau = tau
        self.class_weight = class_weight
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol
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
        targets = self._targets(problem, y)
        problem.classifies = True
        self._set_objective(problem, oriented_tau(self.tau, len(self.classes_)))
        return targets

    def _offers_probabilities(self) -> bool:
        if self.__sklearn_is_fitted__():
            return self._model.has_probabilities
        return isinstance(self.loss, str) and _core.gives_probabilities(self.loss)


@documented
@with_options
class KernelRegressor(UncertainRegressor, GeneralMachine):
    """Kernel regression with any loss, on one target or several.

    For each target, on m rows with weights w, it minimises
    (1/m) Σ w·loss(f(x) + b, y) + (lam/2)‖f‖², subject to ‖f‖ ≤ radius.

    Parameters
    ----------
    loss : {"squared", "absolute", "epsilon_insensitive", "quantile", "linear"}
        With the prediction u and the residual r = y − u, these are `r²`, `|r|`,
        `max(0, |r| − epsilon)`, `max(tau·r, (tau − 1)·r)` and `y·u`. The last one needs
        `fit_intercept=False`.
    """

    _saved_as = "KernelRegressor"

    def __init__(
        self,
        *,
        loss: str = "squared",
        lam: float | None = None,
        radius: float | None = None,
        fit_intercept: bool = True,
        epsilon: float = 0.1,
        tau: float = 0.5,
        kernel: Kernel = "rbf",
        gamma: float | str | None = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        tol: float | None = None,
        max_iter: int | None = None,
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
        self.loss = loss
        self.lam = lam
        self.radius = radius
        self.fit_intercept = fit_intercept
        self.epsilon = epsilon
        self.tau = tau
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol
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
        problem.classifies = False
        self._set_objective(problem, self.tau)
        return self._targets(y)


def oriented_tau(tau: float, classes: int) -> float:
    """The core's tau for the estimator's, and the reverse.

    With two classes the core's y and f are the negatives of ours. That leaves every loss as it is
    but the quantile loss, whose two slopes change places.
    """
    return 1 - tau if classes == 2 else tau
