"""The support vector machines that take nu: a bound on the share of rows that have a loss."""

from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OutlierMixin
from sklearn.utils.validation import _num_samples

from mercer import _arrays, _core, _parameters
from mercer._arrays import Floats, read_only
from mercer._docstrings import documented
from mercer._kernels import Kernel
from mercer._objects import Batch
from mercer._options import with_options
from mercer._ranks import Comm
from mercer._report import Certificate
from mercer._svm import SingleOutputMachine, SupportVectorClassifier, SupportVectorRegressor


@documented
@with_options
class NuSVC(SupportVectorClassifier):
    """Support vector classification, with `nu` in place of C.

    It takes the arguments of `sklearn.svm.NuSVC`
    and has its fitted attributes. It adds more kernels, limits on the work, and `report_`.
    Unlike scikit-learn's, it applies `class_weight`.

    Parameters
    ----------
    method : {"auto", "exact", "subsample"}
        How to keep within the limits. "auto" is exact where they allow, and otherwise sub-samples.
    """

    _saved_as = "NuSVC"

    def __init__(
        self,
        *,
        nu: float = 0.5,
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
        certified: bool = False,
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.nu = nu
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
        self.certified = certified
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def _pose(self, problem: _core.Problem, y: NDArray[Any]) -> Floats:
        problem.set_loss("hinge")
        problem.nu = self.nu
        return self._targets(problem, y)


@documented
@with_options
class NuSVR(SupportVectorRegressor):
    """Support vector regression that learns epsilon from `nu`.

    It takes the arguments of `sklearn.svm.NuSVR`
    and has its fitted attributes. It adds more kernels, limits on the work, and `report_`.

    Parameters
    ----------
    method : {"auto", "exact", "subsample"}
        How to keep within the limits. "auto" is exact where they allow, and otherwise sub-samples.
    """

    _saved_as = "NuSVR"

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        budget: float | str | None = None,
        rank: int | None = None,
        time_limit: float | str | None = None,
        memory_limit: float | str | None = None,
        method: str = "auto",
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
        self.nu = nu
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.budget = budget
        self.rank = rank
        self.time_limit = time_limit
        self.memory_limit = memory_limit
        self.method = method
        self.certified = certified
        self.warm_start = warm_start
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _pose(self, problem: _core.Problem, y: NDArray[Any]) -> Floats:
        problem.set_loss("epsilon_insensitive", 0)
        problem.nu = self.nu
        problem.c = self.C
        return _arrays.as_floats(y, "y")


@documented
@with_options
class OneClassSVM(OutlierMixin, SingleOutputMachine):
    """Outlier detection: tells rows that are like the training rows from those that are not.

    It takes the arguments of `sklearn.svm.OneClassSVM`
    and has its fitted attributes. It adds more kernels, limits on the work, and `report_`.

    Parameters
    ----------
    method : {"auto", "exact", "subsample"}
        How to keep within the limits. "auto" is exact where they allow, and otherwise sub-samples.
    """

    _saved_as = "OneClassSVM"

    def __init__(
        self,
        *,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        budget: float | str | None = None,
        rank: int | None = None,
        time_limit: float | str | None = None,
        memory_limit: float | str | None = None,
        method: str = "auto",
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
        self.nu = nu
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.budget = budget
        self.rank = rank
        self.time_limit = time_limit
        self.memory_limit = memory_limit
        self.method = method
        self.certified = certified
        self.warm_start = warm_start
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Batch,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        comm: Comm | None = None,
        checkpoint: str | PathLike[str] | None = None,
    ) -> Self:
        """Finds a region that leaves out at most the share nu of the weight. y is not used."""
        return super().fit(
            X, np.zeros(_num_samples(X)), sample_weight, comm=comm, checkpoint=checkpoint
        )

    def certify(
        self,
        X: Batch,
        y: ArrayLike | None = None,
        budget: float | str | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        comm: Comm | None = None,
    ) -> Certificate:
        """As `mercer.SVC.certify`. y is not used."""
        return super().certify(X, np.empty(0), budget, sample_weight=sample_weight, comm=comm)

    def predict(self, X: Batch) -> NDArray[np.intp]:
        """1 for each row whose decision value is above 0, and −1 for an outlier.

        Training rows on the boundary are inside it, so at most the share nu of them is left out.
        """
        return self._predict(self._input(X)).astype(np.intp)

    def decision_function(self, X: Batch) -> Floats:
        """Each row's score less `offset_`, in float64."""
        return self._decision_values(self._input(X))

    def score_samples(self, X: Batch) -> Floats:
        """Each row's kernel values with the support vectors, weighted by `dual_coef_`."""
        return self.decision_function(X) + self.offset_

    @property
    def offset_(self) -> Floats:
        """The score at the boundary, in an array of length 1."""
        return read_only(-self.intercept_)

    def _pose(self, problem: _core.Problem, y: NDArray[Any]) -> Floats:
        problem.set_loss("hinge")
        problem.nu = self.nu
        problem.is_one_class = True
        return np.empty(0)
