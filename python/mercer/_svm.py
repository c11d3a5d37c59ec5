"""Support vector machines, with scikit-learn's conventions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import RegressorMixin

from mercer import _arrays, _core, _parameters, _support
from mercer._arrays import Floats, Matrix, read_only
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
        """Each pair's A: its earlier class has the probability 1/(1 + exp(A·f + B)).

        f is positive for that class. It is empty without `probability=True`.
        """
        return read_only(np.array(self._model.sigmoids[0]))

    @property
    def probB_(self) -> Floats:
        """Each pair's B: see `probA_`."""
        return read_only(np.array(self._model.sigmoids[1]))


class SingleOutputMachine(SupportVectorMachine):
    """A support vector machine that solves one problem."""

    @property
    def n_iter_(self) -> int:
        """The solver's steps."""
        return sum(self._model.iterations)


class SupportVectorRegressor(RegressorMixin, SingleOutputMachine):
    """What SVR and NuSVR share."""

    def predict(self, X: Batch) -> Floats:
        """The predicted target of each row."""
        return self._predict(self._input(X))


@with_options
class SVC(SupportVectorClassifier):
    """C-support vector classification, one class against another.

    It takes the arguments of `sklearn.svm.SVC` and has its fitted attributes. Beyond them:

    Parameters
    ----------
    kernel : str, BlockKernel or callable
        "rbf", "linear", "poly", "sigmoid", "laplacian", "matern12", "matern32", "matern52",
        "cosine", "chi2", "additive_chi2", "tanimoto" or "precomputed", or a function of two batches
        of rows.
    budget : int, float or str, optional
        The most kernel entries to compute. A float up to 1.0, or "1%", is a share of rows².
    rank : int, optional
        The most support vectors, landmarks or random features in the model.
    time_limit : float or str, optional
        Seconds, or a string such as "5m".
    memory_limit : int or str, optional
        Bytes of working memory beyond the data and the model, or a string such as "2G".
    method : {"auto", "exact", "subsample", "nystrom", "features", "cells", "average"}
        How to spend the limits. With no limit and no landmarks, the answer is the exact one, except
        that "features" never keeps a training row, and then draws 1,024 features.
        The learners from the literature run as they are, to compare with: "budget_perceptron",
        "forgetron", "batch_perceptron", "doubly_stochastic", "cur" and "early_stopping".
    landmarks : str or array, optional
        For "nystrom": a rule ("auto", "uniform", "rpcholesky", "greedy", "kmeans" or "labels"),
        a one-dimensional array of training rows, or a two-dimensional array of points.
    certified : bool
        Give a gap within the limits, whatever that costs in accuracy.
    warm_start : bool
        Resume from the last fit, and reuse the kernel entries that it paid for.
    random_state : int or NumPy generator, optional
        Seeds every random choice. None is the same as 0, so fits repeat.
    n_jobs : int, optional
        Threads. By default, as many as the process's cores, its CPU quota and OMP_NUM_THREADS
        allow. A number overrides that variable: -1 is all the cores, and -2 all but one.

    Attributes
    ----------
    report_ : Report
        What the fit spent, why it stopped, and how far it is from the optimum.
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


@with_options
class SVR(SupportVectorRegressor):
    """Epsilon-support vector regression.

    It takes the arguments of `sklearn.svm.SVR` and has its fitted attributes. The further kernels,
    the limits and `report_` are described under `mercer.SVC`.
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
