"""What each budget and each rank buys."""

import json
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from mercer import _arrays, _core, _options, _parameters
from mercer._base import KernelMachine, Posed
from mercer._cv import Tuned
from mercer._nu import OneClassSVM
from mercer._objects import Batch
from mercer._page import Presentable


@dataclass(frozen=True)
class FrontierPoint:
    """One fit, in which the held-out rows had no weight. What is unknown is None."""

    method: str
    """The one that was asked for."""
    budget: int | None
    rank: int | None
    """A point has one of these two, or neither if it is the exact fit."""
    error: float
    standard_error: float
    gap: float | None
    """The most that the objective is above its optimum, by the best lower bound of all the fits."""
    seconds: float
    memory_bytes: int | None
    """The most by which the process's resident memory was seen to grow in the fit."""
    kernel_evaluations: int
    size: int
    """The model's support vectors, landmarks and random features."""
    method_used: str
    stop_reason: str

    @property
    def params(self) -> dict[str, Any]:
        """The fit, as an estimator's `set_params` takes it."""
        return {"method": self.method, "budget": self.budget, "rank": self.rank}


@dataclass(frozen=True)
class Frontier(Presentable):
    """Print it, `plot()` it, or write it with `to_html`. `pandas.DataFrame` takes its `points`."""

    points: list[FrontierPoint] = field(repr=False)
    best: FrontierPoint | None
    """The point of the lowest error, or None if no fit finished in the time."""
    least_budget: FrontierPoint | None
    least_rank: FrontierPoint | None
    """The least of each whose error is within `slack` of the best, or None if there is none."""
    slack: float
    advice: list[str]
    """The same in sentences."""
    error_name: str
    constant_error: float
    lower_bound: float | None
    """At most the least objective on the rows that were fitted."""
    rows: int
    held_out_rows: list[int] = field(repr=False)
    seconds: float
    notes: list[str]
    warnings: list[str]
    _page: str = field(repr=False)
    auc: float | None = None
    log_loss: float | None = None
    constant_log_loss: float | None = None
    """These three are of the best point of a classifier, for up to ten classes."""


def frontier(
    estimator: KernelMachine,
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
    """Holds some rows out, and fits the rest once for each method and each budget or rank.

    Parameters
    ----------
    estimator : a classifier or regressor of Mercer's
        It gives the problem, the seed, the threads and each fit's memory limit, and is not changed.
        The sweep replaces its method, budget, rank and time limit. One that chooses its gamma by
        cross-validation must be fitted, and gives its choice. A model from the command takes the
        table's raw columns, and encodes them as it did.
    budgets, ranks : lists, optional
        Each as an estimator takes it. With neither, both rise in steps of about 3, each method
        until its fits take longer than the exact one and than two seconds.
    methods : list of str, or "all", optional
        By default Mercer's own, with "exact". "all" adds the learners from the literature.
    held_out : float or array, optional
        A share of the rows, or their numbers or mask. By default a fifth, up to 10,000 rows.
    slack : float, optional
        How far above the lowest error is still as good. By default, that error's standard error.
    gaps : bool
        Certify each model that is in the kernel's space, for evaluations beyond its budget.
    time_limit : float or str, optional
        For the whole sweep. By default 90 seconds, or none if budgets or ranks are given.
    """
    if isinstance(estimator, Tuned):
        estimator = estimator.best_estimator_
    if not isinstance(estimator, KernelMachine) or isinstance(estimator, OneClassSVM):
        kind = type(estimator)
        raise TypeError(
            "frontier takes one of Mercer's classifiers or regressors, such as mercer.SVC(), not "
            + ("a class" if isinstance(estimator, type) else f"{kind.__module__}.{kind.__name__}")
        )
    _parameters.check_parameters(vars(estimator), estimator._own_rules)
    _parameters.check_parameters(
        {"slack": slack, "gaps": gaps, "time_limit": time_limit},
        {"slack": _parameters.RULES["distance"], "gaps": _parameters.BOOL},
    )
    sweep = _core.Sweep()
    if getattr(estimator, "_foreign", False) and estimator._model.schema.columns:
        posed = _posed_as_encoded(estimator, X, y, sample_weight)
        sweep.target_scale = estimator._model.schema.target_scale
    else:
        posed, _, _ = clone(estimator)._posed(X, y, sample_weight)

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


def _posed_as_encoded(
    estimator: KernelMachine, X: Batch, y: ArrayLike, sample_weight: ArrayLike | None
) -> Posed:
    """The problem of a model from the command, whose gamma and C suit its encoded columns."""
    x = estimator._input(X).rows
    targets, weights = estimator._known_targets(y), _arrays.as_weights(sample_weight, x.rows)
    problem, limits = estimator._model.problem, _options.limits(estimator, x.rows)
    return Posed(
        x, None, targets, weights, problem, limits, _options.options(estimator, x.rows, None)
    )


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
