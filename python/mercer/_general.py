"""The general objective: any loss, with a penalty on the norm, a bound on it, or both."""

from typing import Any

from numpy.typing import NDArray

from mercer import _core, _parameters
from mercer._arrays import Floats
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


@with_options
class KernelClassifier(ProbabilisticClassifier, GeneralMachine):
    """Minimises (1/m) Σ w·loss(f(x) + b, y) + (lam/2)‖f‖², subject to ‖f‖ ≤ radius.

    With two classes, y is 1 for `classes_[1]` and −1 for the other. With more, each pair has such
    a problem on its own rows, in which y is 1 for the earlier class, and m counts all the rows.
    The kernels, the limits and the fitted attributes are those of `mercer.SVC`.

    Parameters
    ----------
    loss : str
        "hinge", "squared_hinge", "logistic", or any of KernelRegressor's, on targets of ±1. The
        logistic loss gives `predict_proba`.
    lam : float, optional
        By default 0 if there is a radius. Otherwise it is 1/m, as for C = 1, or for the squared
        loss 2/m, as for alpha = 1.
    radius : float, optional
    fit_intercept : bool
        Whether there is a b. It is not penalised.
    epsilon, tau : float
        The parameters of the epsilon-insensitive and quantile losses.
    class_weight : dict or "balanced", optional
        Multiplies the weights of each class's rows.
    tol : float, optional
        By default 1e-3, the largest violation of the optimality conditions, or for the squared
        loss 1e-6, the relative residual. In a ball, and for "nystrom" and "features", it bounds
        the gap relative to the objective.
    max_iter : int, optional
        The most steps for each class pair.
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


@with_options
class KernelRegressor(UncertainRegressor, GeneralMachine):
    """Minimises (1/m) Σ w·loss(f(x) + b, y) + (lam/2)‖f‖², subject to ‖f‖ ≤ radius, per target.

    The other parameters are those of `mercer.KernelClassifier`. `dual_coef_` has a row for each
    target, and `intercept_` an entry.

    Parameters
    ----------
    loss : {"squared", "absolute", "epsilon_insensitive", "quantile", "linear"}
        With u = f(x) + b and r = y − u: r², |r|, max(0, |r| − epsilon), max(tau·r, (tau − 1)·r)
        and y·u. The last is unbounded unless `fit_intercept` is False.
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
