"""Held-out error against budget and rank, and the smallest of each that matches the best."""

import json
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from mercer import _arrays, _auto, _core, _options, _parameters
from mercer._auto import Automatic
from mercer._base import KernelMachine, Posed
from mercer._cv import Tuned
from mercer._nu import OneClassSVM
from mercer._objects import Batch
from mercer._page import Presentable


@dataclass(frozen=True)
class FrontierPoint:
    """One fit, in which the held-out rows had no weight. What is unknown is None.

    Attributes
    ----------
    method : str
        The method that was asked for.
    budget, rank : int or None
        Its limit. The exact fit has neither.
    error, standard_error : float
        The error on the held-out rows, and its standard error.
    gap : float or None
        The most that the objective is above its optimum, by the best lower bound of all the fits.
    seconds : float
        How long the fit took.
    memory_bytes : int or None
        The peak growth of the process's resident memory during the fit.
    kernel_evaluations : int
        How many kernel values the fit computed.
    size : int
        The model's support vectors, landmarks and random features.
    method_used, stop_reason : str
        As in the fit's report.
    """

    method: str
    budget: int | None
    rank: int | None
    error: float
    standard_error: float
    gap: float | None
    seconds: float
    memory_bytes: int | None
    kernel_evaluations: int
    size: int
    method_used: str
    stop_reason: str

    @property
    def params(self) -> dict[str, Any]:
        """The fit, as an estimator's `set_params` takes it."""
        return {"method": self.method, "budget": self.budget, "rank": self.rank}


@dataclass(frozen=True)
class Frontier(Presentable):
    """What `frontier` measured and recommends. Print it, or call `plot` or `to_html`.

    Attributes
    ----------
    points : list of FrontierPoint
        Every fit. `pandas.DataFrame` takes this list.
    best : FrontierPoint or None
        The fit with the lowest error, or None if none finished in time.
    least_budget, least_rank : FrontierPoint or None
        The recommendations: the smallest of each whose error matches the best, if any does.
    slack : float
        An error at most this far above the lowest matches it.
    advice : list of str
        The recommendations in words.
    error_name : str
        What the errors are, such as "error rate" or "RMSE".
    constant_error : float
        The error of the best constant prediction.
    lower_bound : float or None
        No model has a smaller objective on the rows that were fitted.
    rows : int
        The number of rows in X.
    held_out_rows : list of int
        The rows on which the errors were measured.
    seconds : float
        The time for all the fits.
    notes, warnings : list of str
        What was left out and why, and what may make the result misleading.
    auc, log_loss, constant_log_loss : float or None
        The best fit's scores and a constant's, for a classifier of up to ten classes.
    """

    points: list[FrontierPoint] = field(repr=False)
    best: FrontierPoint | None
    least_budget: FrontierPoint | None
    least_rank: FrontierPoint | None
    slack: float
    advice: list[str]
    error_name: str
    constant_error: float
    lower_bound: float | None
    rows: int
    held_out_rows: list[int] = field(repr=False)
    seconds: float
    notes: list[str]
    warnings: list[str]
    _page: str = field(repr=False)
    auc: float | None = None
    log_loss: float | None = None
    constant_log_loss: float | None = None


def frontier(
    estimator: KernelMachine | Automatic,
    X: Batch,
    y: ArrayLike,
    *,
    budgets: Iterable[float | str] | None = None,
    ranks: Iterable[int] | None = None,
    methods: Iterable[str] | str | None = None,
    held_out: float | ArrayLike | None = None,
    slack: float | None = None,
    gaps: bool = True,
    time_limit: float | str | None = None,
    sample_weight: ArrayLike | None = None,
) -> Frontier:
    """Measures how the error depends on the budget and the rank, and recommends one of each.

    It holds some rows out, and fits the rest once for each method and each budget or rank.

    Parameters
    ----------
    estimator : a classifier or regressor of Mercer's
        Every fit has its kernel, loss, regularisation, seed, threads and memory limit. It is not
        changed. KernelClassifierCV, KernelRegressorCV and the automatic models must be fitted, and
        give what they chose. An automatic model, or one loaded from the command's file, takes the
        table's raw columns and encodes them as it did before.
    budgets, ranks : lists, optional
        The values to try. With neither, both grow by factors of about 3, until a method's fits
        take longer than both the exact fit and two seconds.
    methods : list of str, or "all", optional
        By default "exact", "auto" and the five approximations. "all" adds the other learners.
    held_out : float or array, optional
        A share of the rows, or their numbers or mask. By default a fifth, up to 10,000 rows.
    slack : float, optional
        An error at most this far above the lowest matches it. By default, one standard error.
    gaps : bool
        Whether to compute each model's gap, which takes kernel evaluations beyond its budget.
    time_limit : float or str, optional
        For the whole sweep. By default 90 seconds, or none if budgets or ranks are given.
    """
    if isinstance(estimator, Tuned):
        estimator = estimator.best_estimator_
    if not isinstance(estimator, KernelMachine | Automatic) or isinstance(estimator, OneClassSVM):
        kind = type(estimator)
        raise TypeError(
            "frontier takes one of Mercer's classifiers or regressors, such as mercer.SVC(), not "
            + ("a class" if isinstance(estimator, type) else f"{kind.__module__}.{kind.__name__}")
        )
    _parameters.check_parameters(
        {"slack": slack, "gaps": gaps, "time_limit": time_limit},
        {"slack": _parameters.RULES["distance"], "gaps": _parameters.BOOL},
    )
    if held_out is None and getattr(estimator, "time_column", None) is not None:
        raise ValueError(
            "the model has a time_column, so random rows would understate its error: pass the "
            "latest rows as held_out"
        )
    sweep = _core.Sweep()
    posed, sweep.target_scale = _problem_of(estimator, X, y, sample_weight)

    counts = (_parameters.evaluations(one, posed.x.rows) for one in _listed("budget", budgets))
    sweep.budgets = [count for count in counts if count is not None]
    sweep.ranks = [int(rank) for rank in _listed("rank", ranks)]
    if isinstance(methods, str) and methods == "all":
        sweep.adds_learners = True
    else:
        for method in _listed("method", methods):
            sweep.add_method(method)
    _hold_out(sweep, held_out, posed.x.rows)
    sweep.slack = slack
    sweep.finds_gaps = bool(gaps)
    sweep.seconds = _parameters.seconds(time_limit)
    sweep.memory_bytes = _parameters.memory_bytes(estimator.memory_limit)
    account, page = _core.frontier(
        posed.x, posed.callbacks, posed.y, posed.weights, posed.problem, posed.options, sweep
    )

    fields = json.loads(account)
    fields["points"] = [FrontierPoint(**point) for point in fields["points"]]
    for name in ("best", "least_budget", "least_rank"):
        fields[name] = fields[name] and FrontierPoint(**fields[name])
    for message in fields["warnings"]:
        warnings.warn(message, stacklevel=2)
    return Frontier(**fields, _page=page)


def _listed(name: str, given: Any) -> list[Any]:
    if given is None:
        return []
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not values or any(value is None for value in values):
        raise ValueError(f"{name}s must list one {name} or more, or be None, not {given!r}")
    for value in values:
        _parameters.check_parameters({name: value})
    return values


def _problem_of(
    estimator: KernelMachine | Automatic, X: Batch, y: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[Posed, float]:
    """The fit to repeat, and the scale of its target.

    A model that encodes its own columns has a kernel and a C that suit only that encoding.
    """
    if isinstance(estimator, Automatic):
        _parameters.check_parameters(vars(estimator), _auto._RULES)
        x = estimator._rows(X)
    else:
        _parameters.check_parameters(vars(estimator), estimator._own_rules)
        is_foreign = getattr(estimator, "_foreign", False)
        # A file lacks a custom kernel's function, and LIBSVM's lacks C: the parameters have those.
        if not is_foreign or estimator._custom is not None or estimator._model.libsvm_type:
            return clone(estimator)._posed(X, y, sample_weight)[0], 1
        x = estimator._input(X, as_training=True).rows
    model = estimator._model
    targets, weights = estimator._known_targets(y), _arrays.as_weights(sample_weight, x.rows)
    limits, options = _options.limits(estimator, x.rows), _options.options(estimator, x.rows, None)
    posed = Posed(x, None, targets, weights, model.problem, limits, options)
    return posed, model.schema.target_scale


def _hold_out(sweep: _core.Sweep, held_out: float | ArrayLike | None, rows: int) -> None:
    if held_out is None:
        return
    if isinstance(held_out, Real):
        sweep.held_out_share = float(held_out)
        return
    numbers = np.asarray(held_out)
    if numbers.dtype == bool and numbers.shape == (rows,):
        numbers = np.flatnonzero(numbers)
    if numbers.dtype.kind not in "iu" or numbers.ndim != 1 or numbers.size == 0:
        raise ValueError(
            f"held_out must be a share, some row numbers or a mask of the {rows} rows, "
            f"not {held_out!r}"
        )
    sweep.held_out_rows = numbers.tolist()
