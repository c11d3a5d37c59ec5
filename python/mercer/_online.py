"""The Perceptrons that keep to a number of rows, and can learn from a stream."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import column_or_1d

from mercer import _arrays, _core, _labels, _objects, _parameters
from mercer._arrays import Floats, read_only
from mercer._classifier import Classifier
from mercer._docstrings import documented
from mercer._inputs import Input
from mercer._kernels import Kernel
from mercer._objects import Batch
from mercer._options import with_options


@with_options
class OnlineClassifier(Classifier):
    """What BudgetPerceptron and Forgetron share: all but the way in which they forget."""

    tol = None
    certified = False
    warm_start = False

    def __init__(
        self,
        *,
        rank: int | None = 1000,
        fit_intercept: bool = True,
        class_weight: dict[Any, float] | str | None = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        kernel: Kernel = "rbf",
        gamma: float | str | None = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        budget: float | str | None = None,
        time_limit: float | str | None = None,
        memory_limit: float | str | None = None,
        random_state: _parameters.Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.rank = rank
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.budget = budget
        self.time_limit = time_limit
        self.memory_limit = memory_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def partial_fit(
        self,
        X: Batch,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learns from these rows in their order, resuming from any earlier `fit` or `partial_fit`.

        The first call fixes the kernel, the intercept and the class weights, so `gamma="scale"`
        follows the first batch alone, and warns if that has under 30 values. `support_` and
        `report_` cover the whole stream. If a call fails, the estimator stays as it was.

        It refuses a budget, a time or memory limit, a precomputed kernel,
        `class_weight="balanced"`, and a batch with no positive weight.

        Parameters
        ----------
        X, y, sample_weight
            The batch's rows, labels and weights.
        classes : array, optional
            Every label that will come. The first call needs it.

        Returns
        -------
        self
        """
        with self._fitting():
            for name in ("budget", "time_limit", "memory_limit"):
                if getattr(self, name) is not None:
                    raise ValueError(
                        f"{name} is for fit. partial_fit takes every row, so only rank limits it"
                    )
            start: _core.Model | tuple[str, _core.Problem, list[float]]
            if self.__sklearn_is_fitted__():
                start, x = self._model, self._later_batch(X, classes)
            else:
                problem, x = self._first_batch(X, y, classes)
                start = self.method, problem, _labels.numbers(self.classes_).tolist()
            positions = _labels.positions(column_or_1d(y, warn=True), self.classes_)
            model = _core.partial_fit(
                start,
                x.rows,
                self._callbacks(x.pools),
                _labels.numbers(self.classes_).take(positions),
                _arrays.as_weights(sample_weight, x.rows.rows),
                self.rank,
                _parameters.seed(self.random_state),
                _parameters.threads(self.n_jobs),
            )
            self._set_model(model, x.pools)
        return self

    @property
    def mistakes_(self) -> NDArray[np.signedinteger[Any]]:
        """For each pair of classes, the rows so far that it had wrong, or on its border."""
        return read_only(_arrays.as_counts(np.array(self._model.iterations, dtype=np.int64)))

    def _first_batch(
        self, X: Batch, y: ArrayLike, classes: ArrayLike | None
    ) -> tuple[_core.Problem, Input]:
        if classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        if isinstance(self.class_weight, str):
            raise ValueError(
                "class_weight='balanced' needs all the labels at once, so it is for fit; give "
                "partial_fit a dict"
            )
        self._foreign = False
        self._custom = self._custom_kernel()
        X, _, pools = self._training_set(X, y)
        x = _arrays.as_rows(X)
        problem = self._kernel_problem(x, self.gamma, self.coef0, self.degree)
        self._pose(problem, column_or_1d(classes))
        if self.gamma == "scale" and problem.has_gamma and x.rows * x.columns < 30:
            warnings.warn(
                f'gamma="scale" is fixed at {problem.gamma:.3g} by the first batch, which has too '
                "few values to tell their variance. Give gamma as a number, or more rows.",
                stacklevel=3,
            )
        return problem, Input(x, pools)

    def _later_batch(self, X: Batch, classes: ArrayLike | None) -> Input:
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes={classes!r} is not the same as before: {self.classes_!r}")
        x = self._input(X)
        if not x.pools:
            return x
        # As in a fit, an object's id is its place among all the rows.
        pool = _objects.numbered(x.pools[-1].batch, first=self._model.training_rows)
        return Input(_core.Rows(_objects.as_column(pool.ids)), [*x.pools[:-1], pool])

    def _pose(self, problem: _core.Problem, y: NDArray[Any]) -> Floats:
        problem.intercept = bool(self.fit_intercept)
        return self._targets(problem, y)


@documented
class BudgetPerceptron(OnlineClassifier):
    """Cavallanti, Cesa-Bianchi and Gentile's randomised budget Perceptron, for streams of rows.

    It keeps each row that it gets wrong. Once it has `rank` of them, it forgets one at random for
    each new one.

    `fit` makes one pass in a random order, and `partial_fit` takes rows as they come. `certify`
    measures the model against an SVC with C = 1.

    Parameters
    ----------
    rank : int or None
        The most rows to keep, for all the class pairs together. With None it forgets nothing.
    fit_intercept : bool
        Whether to add 1 to the kernel.
    class_weight : dict, "balanced" or None
        A factor for the weights of each class's rows. A row's weight is the size of its step.
    """

    _saved_as = "BudgetPerceptron"
    method = "budget_perceptron"


@documented
class Forgetron(OnlineClassifier):
    """Dekel, Shalev-Shwartz and Singer's self-tuned Forgetron, for streams of rows.

    It keeps each row that it gets wrong. Once it has `rank` of them, it forgets the oldest for each
    new one, after shrinking its model just enough for that to do little harm.

    `fit` makes one pass in a random order, and `partial_fit` takes rows as they come. `certify`
    measures the model against an SVC with C = 1.

    Parameters
    ----------
    rank : int or None
        The most rows to keep, for all the class pairs together. With None it forgets nothing.
    fit_intercept : bool
        Whether to add 1 to the kernel.
    class_weight : dict, "balanced" or None
        A factor for the weights of each class's rows. A row's weight is the size of its step.
    """

    _saved_as = "Forgetron"
    method = "forgetron"
