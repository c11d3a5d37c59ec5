"""The general estimators, with gamma and the regularisation chosen by cross-validation."""

from abc import abstractmethod
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.model_selection import LeaveOneOut, check_cv

from mercer import _core, _folds, _labels, _parameters, _ranks, _tuning
from mercer._arrays import Floats, read_only
from mercer._base import Posed
from mercer._docstrings import documented
from mercer._general import GeneralMachine, KernelClassifier, KernelRegressor
from mercer._kernels import Kernel
from mercer._landmarks import Landmarks
from mercer._metadata import Metadata
from mercer._objects import Batch
from mercer._options import with_options
from mercer._tuning import Trial, Tuning

Values: TypeAlias = ArrayLike | None


def _are_values(value: Any) -> bool:
    values = np.asarray(value)
    return values.dtype.kind in "iuf" and values.ndim == 1 and values.size > 0


_VALUES = _parameters.either(("a list of numbers", _are_values), _parameters.NONE)
_AXES = {"gammas": "gammas", "Cs": "cs", "lams": "lambdas", "alphas": "alphas"}


class Tuned(GeneralMachine):
    """What KernelClassifierCV and KernelRegressorCV share."""

    gammas: Values
    Cs: Values
    lams: Values
    alphas: Values
    cv: Any
    scoring: _folds.Scoring
    prune: bool

    tuning_: Tuning

    gamma, lam, warm_start, alpha_per_target = None, None, False, False
    _plain: ClassVar[type[GeneralMachine]]
    _own_rules: ClassVar[dict[str, _parameters.Rule]] = {
        **dict.fromkeys(_AXES, _VALUES),
        "prune": _parameters.BOOL,
        "alpha_per_target": _parameters.BOOL,
        "scoring": (
            "a scorer, the name of one or None",
            lambda value: value is None or isinstance(value, str) or callable(value),
        ),
    }

    def fit(  # type: ignore[override]  # A search has groups, and no checkpoint.
        self,
        X: Batch,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        comm: _ranks.Comm | None = None,
    ) -> Self:
        """Cross-validates the settings, and fits the best one on all the rows.

        If it fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X, y, sample_weight
            The training rows, their targets and their weights.
        groups : array of shape (n_rows,), optional
            Group labels, for a `cv` such as `GroupKFold()`.
        comm : mpi4py communicator, optional
            Fit on several MPI ranks. The first rank then searches on a sample of the rows, so `cv`
            must be None, and `scoring` None or "neg_log_loss".

        Returns
        -------
        self
        """

        def solve(posed: Posed) -> _core.Model:
            shown = self._as_given(posed.y)
            rows = X.tocsr() if sparse.issparse(X) else X
            search = self._search(posed.problem, rows, shown, groups)
            scoring = None if search.log_loss or self._follows_paths() else self.scoring
            scorer = _folds.scorer(scoring, rows, shown, posed.weights, self._stand_in)
            model, account, page = _core.tune(*posed, search, scorer, self._ranks)
            self.tuning_ = Tuning._from_json(account, page)
            return model

        with self._fitting_on(comm):
            self._fit_by(solve, X, y, sample_weight)
        return self

    @property
    def lam_(self) -> Any:
        """The chosen regularisation as λ."""
        return self._chosen("lam")

    @property
    def C_(self) -> Any:
        """The chosen regularisation as C. It is infinite if there is only a radius."""
        return self._chosen("C")

    @property
    def alpha_(self) -> Any:
        """The chosen regularisation as ridge's alpha."""
        return self._chosen("alpha")

    @property
    def best_params_(self) -> dict[str, float]:
        """The chosen setting, as parameters for the estimator without CV."""
        lam = {"lam": self.lam_}
        is_named = isinstance(self.kernel, str) and self._model.problem.has_gamma
        return {"gamma": self.gamma_, **lam} if is_named else lam

    @property
    def best_score_(self) -> float:
        """The chosen setting's mean score over the folds, or NaN if a limit left no best trial."""
        best = self._best()
        return np.nan if best is None or best.score is None else best.score

    @property
    def best_index_(self) -> int | None:
        """The chosen setting's position in `cv_results_`."""
        best = self._best()
        return None if best is None else self.tuning_.trials.index(best)

    @property
    def cv_results_(self) -> dict[str, Any]:
        """The trials, under GridSearchCV's column names, with a `status` for each.

        A dropped trial's mean is over the folds that it reached, and a setting that was never tried
        has no row.
        """
        self._best()
        return {
            name: read_only(column) for name, column in _tuning.as_columns(self.tuning_).items()
        }

    @property
    def best_estimator_(self) -> GeneralMachine:
        """The fitted model, as the estimator without CV. It is also what `save` writes."""
        plain = self._plain(**self._plain_parameters())
        own = {*self.get_params(deep=False), "tuning_"}
        plain.__dict__.update({key: value for key, value in vars(self).items() if key not in own})
        return plain

    def plot(self) -> Any:
        """Plots the scores against gamma and C, and returns the matplotlib Figure."""
        self._best()
        return self.tuning_.plot()

    def _best(self) -> Trial | None:
        self._model  # noqa: B018, for its NotFittedError.
        return self.tuning_.best

    def _plain_parameters(self) -> dict[str, Any]:
        known = self._plain().get_params(deep=False)
        given = self.get_params(deep=False)
        return {name: value for name, value in given.items() if name in known} | self.best_params_

    def _metadata(self) -> Metadata:
        return super()._metadata()._replace(parameters=self._plain_parameters())

    def _search(
        self, problem: _core.Problem, X: Batch, y: NDArray[Any], groups: ArrayLike | None
    ) -> _core.Search:
        search = _core.Search()
        search.prune = bool(self.prune)
        # The core's own also scores a fold that lacks a class, and races on each row's loss.
        search.log_loss = self.scoring == "neg_log_loss"
        search.alpha_per_target = bool(self.alpha_per_target)
        if self._follows_paths() and self.scoring is not None:
            if not isinstance(self.scoring, str):
                raise ValueError("with alpha_per_target, scoring must be a name or None")
            search.score_by(self.scoring)
        for name, axis in _AXES.items():
            if (values := getattr(self, name)) is not None:
                setattr(search, axis, np.asarray(values, dtype=float).tolist())
        if problem.has_gamma and not isinstance(self.kernel, str):
            if self.gammas is not None:
                raise ValueError("a kernel object has its own gamma, so gammas must be None")
            search.gammas = [problem.gamma]
        if self.cv is None:
            if groups is not None:
                raise ValueError("groups needs a cv that uses them, such as GroupKFold()")
        elif isinstance(self.cv, LeaveOneOut) and self._is_plain_ridge():
            search.leave_one_out = True
        else:
            splitter = check_cv(self.cv, y, classifier=is_classifier(self))
            _folds.add_folds(search, splitter.split(X, y, groups))
        return search

    def _follows_paths(self) -> bool:
        return self.alpha_per_target or self.scoring == "marginal_likelihood"

    def _chosen(self, form: str) -> Any:
        """The regularisation in that form, which may be one for each target."""
        first, alphas = self._model.regularisation, self._model.problem.alpha
        if len(alphas) < 2:
            return first[form]
        ratios = np.array(alphas) / alphas[0]
        return read_only(
            np.array(alphas)
            if form == "alpha"
            else first[form] * ratios ** (-1 if form == "C" else 1)
        )

    def _is_plain_ridge(self) -> bool:
        return self.loss == "squared" and all(
            value is None for value in (self.radius, self.rank, self.landmarks)
        )

    @abstractmethod
    def _as_given(self, targets: Floats) -> NDArray[Any]:
        """The core's labels or targets, as the user has them."""

    @abstractmethod
    def _stand_in(
        self, rows: int, predictions: Floats, outputs: Floats, probabilities: _folds.Deferred
    ) -> _folds.FoldClassifier | _folds.FoldRegressor: ...


@documented
@with_options
class KernelClassifierCV(Tuned, KernelClassifier):
    """A KernelClassifier that chooses its gamma and C by cross-validation.

    After the search it fits the best setting on all the rows, and the limits cover both steps. It
    has `predict_proba` with any loss, calibrated on the rows that the search held out.

    Parameters
    ----------
    scoring : str, scorer or None
        A scikit-learn scorer or its name, such as "neg_log_loss" or "roc_auc". It may call only
        `predict`, `decision_function` or `predict_proba`, on the rows that it is given. The default
        is accuracy, with the rows weighted as in the fit.
    """

    _plain = KernelClassifier

    def __init__(
        self,
        *,
        gammas: Values = None,
        Cs: Values = None,
        lams: Values = None,
        alphas: Values = None,
        cv: Any = None,
        scoring: _folds.Scoring = None,
        prune: bool = True,
        loss: str = "hinge",
        radius: float | None = None,
        fit_intercept: bool = True,
        epsilon: float = 0.1,
        tau: float = 0.5,
        class_weight: dict[Any, float] | str | None = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        kernel: Kernel = "rbf",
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
        random_state: _parameters.Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.gammas = gammas
        self.Cs = Cs
        self.lams = lams
        self.alphas = alphas
        self.cv = cv
        self.scoring = scoring
        self.prune = prune
        self.loss = loss
        self.radius = radius
        self.fit_intercept = fit_intercept
        self.epsilon = epsilon
        self.tau = tau
        self.class_weight = class_weight
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.kernel = kernel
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
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _as_given(self, targets: Floats) -> NDArray[Any]:
        return self.classes_.take(_labels.numbers(self.classes_).searchsorted(targets))

    def _stand_in(
        self, rows: int, predictions: Floats, outputs: Floats, probabilities: _folds.Deferred
    ) -> _folds.FoldClassifier:
        model = _folds.FoldClassifier()
        model.classes_, model.predictions = self.classes_, self._as_given(predictions)
        model.decisions = lambda: self._decisions(outputs.reshape(rows, -1))
        model.probabilities = lambda: probabilities().reshape(rows, -1)
        return model

    def _offers_probabilities(self) -> bool:
        return not self.__sklearn_is_fitted__() or super()._offers_probabilities()


@documented
@with_options
class KernelRegressorCV(Tuned, KernelRegressor):
    """A KernelRegressor that chooses its gamma and its regularisation by cross-validation.

    After the search it fits the best setting on all the rows, and the limits cover both steps.

    Parameters
    ----------
    scoring : str, scorer or None
        A scikit-learn scorer or its name. The default is minus the mean squared error, or minus the
        mean loss if that is "absolute" or "quantile". With the squared loss it may also be
        "marginal_likelihood", which holds no row out.
    alpha_per_target : bool
        Whether each target gets its own best alpha, which needs the squared loss. `alpha_`, `lam_`
        and `C_` are then arrays, and `best_score_` is optimistic, because each target chose by it.
        The targets always share gamma.
    """

    _plain = KernelRegressor

    def __init__(
        self,
        *,
        gammas: Values = None,
        Cs: Values = None,
        lams: Values = None,
        alphas: Values = None,
        cv: Any = None,
        scoring: _folds.Scoring = None,
        prune: bool = True,
        alpha_per_target: bool = False,
        loss: str = "squared",
        radius: float | None = None,
        fit_intercept: bool = True,
        epsilon: float = 0.1,
        tau: float = 0.5,
        kernel: Kernel = "rbf",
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
        random_state: _parameters.Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.gammas = gammas
        self.Cs = Cs
        self.lams = lams
        self.alphas = alphas
        self.cv = cv
        self.scoring = scoring
        self.prune = prune
        self.alpha_per_target = alpha_per_target
        self.loss = loss
        self.radius = radius
        self.fit_intercept = fit_intercept
        self.epsilon = epsilon
        self.tau = tau
        self.kernel = kernel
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
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _as_given(self, targets: Floats) -> NDArray[Any]:
        return targets

    def _stand_in(
        self, rows: int, predictions: Floats, outputs: Floats, probabilities: _folds.Deferred
    ) -> _folds.FoldRegressor:
        model = _folds.FoldRegressor()
        model.predictions = predictions if self._flat_targets else predictions.reshape(rows, -1)
        return model
