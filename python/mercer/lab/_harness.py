"""Running learners, the user's own included, through a metered oracle."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mercer import _core, _parameters
from mercer._arrays import Floats, Matrix, as_dense
from mercer.lab._instance import as_list, as_numbers, as_reals, check_setting
from mercer.lab._results import Findings, Measurement, findings_from, measurement_from
from mercer.lab._setting import Setting, setting_from

EXPERIMENTS = tuple(_core.lab_experiments())


class Oracle:
    """A learner's only view of an instance. It answers only during its own trial.

    `oracle(i, j)` and `oracle.block(rows, columns)` give kernel entries. Every entry counts each
    time that it is asked for, on the diagonal too. A query that would go over the budget raises
    BudgetExceeded, and is neither answered nor counted.

    Attributes
    ----------
    setting : Setting
        The problem, without its blocks.
    """

    __slots__ = ("_own", "setting")

    def __init__(self, own: _core.LabOracle) -> None:
        self._own = own
        self.setting = setting_from(own.setting())

    @property
    def m(self) -> int:
        """The rows are numbered from 0 to m − 1."""
        return self.setting.m

    @property
    def targets(self) -> Floats:
        """The target of each row."""
        return self._own.targets()

    @property
    def seed(self) -> int:
        """For the learner's own random choices. It is not the instance's."""
        return self._own.seed()

    @property
    def evaluations(self) -> int:
        """The kernel entries asked for so far."""
        return self._own.evaluations()

    @property
    def budget_left(self) -> int | None:
        """The kernel entries that may still be asked for, or None if there is no budget."""
        return self._own.budget_left()

    def __call__(self, rows: ArrayLike, columns: ArrayLike) -> Any:
        """K[rows, columns], as NumPy would index it: a float, or an array of them."""
        down, across = np.broadcast_arrays(as_numbers(rows, "rows"), as_numbers(columns, "columns"))
        return self._own.entries(down.flatten(), across.flatten()).reshape(down.shape)[()]

    def block(self, rows: ArrayLike, columns: ArrayLike) -> Floats:
        """Each of the rows with each of the columns. It can serve as a BlockKernel's function."""
        down, across = as_list(rows, "rows"), as_list(columns, "columns")
        return self._own.block(down, across).reshape(len(down), len(across))


@dataclass(frozen=True)
class FeatureMap:
    """Theorem 3's kind of learner, which gives features Φ in place of coefficients.

    Its coefficients are (ΦΦᵀ + λm/2·I)⁻¹y. The bound applies unless it reads `oracle.targets`.

    Parameters
    ----------
    function : callable
        `function(oracle)` returns Φ, with a row for each row of the instance.
    """

    function: Callable[[Oracle], Matrix]


Own: TypeAlias = Callable[[Oracle], ArrayLike] | FeatureMap


def _entrant(learner: Own, name: str | None = None) -> tuple[str, Callable[..., Any], bool]:
    gives_features = isinstance(learner, FeatureMap)
    function = learner.function if isinstance(learner, FeatureMap) else learner
    if not callable(function):
        raise ValueError(f"a learner must be a function of an Oracle, not {function!r}")

    def answer(oracle: _core.LabOracle) -> Floats | str:
        try:
            returned = function(Oracle(oracle))
        except _core.BudgetExceeded as exceeded:
            return str(exceeded)
        if gives_features:
            return as_reals(as_dense(returned), "a feature map's answer", 2)
        return as_reals(returned, "a learner's answer", 1)

    return name or getattr(function, "__name__", type(function).__name__), answer, gives_features


def _how(trials: int, random_state: _parameters.Seed, n_jobs: int | None) -> tuple[int, int, int]:
    _parameters.check_parameters(locals(), {"trials": _parameters.integer(2)})
    return trials, _parameters.seed(random_state), _parameters.threads(n_jobs)


def _names(values: str | Iterable[str], what: str) -> list[str]:
    names = (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )
    if not all(isinstance(name, str) for name in names):
        raise ValueError(f"{what} must be names, not {values!r}")
    return names


def measure(
    learner: str | Own,
    setting: Setting,
    *,
    trials: int = 20,
    random_state: _parameters.Seed = None,
    n_jobs: int | None = None,
) -> Measurement:
    """A learner's mean error on random instances, beside the bounds that apply to it.

    Parameters
    ----------
    learner : str, callable or FeatureMap
        One of the library's methods, "paper_subsample", "zero", or a function that takes an
        Oracle and returns a coefficient for each row. A function is called on this thread, one
        trial after another. What it raises reaches the caller, except for BudgetExceeded.
    setting : Setting
        The family of problems.
    trials : int
        The number of instances.
    random_state : int, optional
        Learners meet the same instances for the same setting and seed.
    n_jobs : int, optional
        Threads.

    Returns
    -------
    Measurement
    """
    check_setting(setting)
    entrant = (learner, None, False) if isinstance(learner, str) else _entrant(learner)
    fields, pages = _core.lab_measure(
        entrant, astuple(setting), *_how(trials, random_state, n_jobs)
    )
    return measurement_from(json.loads(fields), pages[0])


def run(
    experiments: str | Iterable[str] = EXPERIMENTS,
    *,
    methods: str | Iterable[str] | None = None,
    learners: Mapping[str, Own] | None = None,
    trials: int = 20,
    random_state: _parameters.Seed = None,
    n_jobs: int | None = None,
) -> Findings:
    """The experiments of `mercer lab`, each with its claims and whether this run bore them out.

    Parameters
    ----------
    experiments : names
        Some of `EXPERIMENTS`; by default, all.
    methods : names, optional
        The library's methods to run; by default, all. "zero" and "paper_subsample" always run.
    learners : dict, optional
        Your own by name, as `measure` takes them. A FeatureMap runs in "theorem3", and a function
        in the rest.
    trials, random_state, n_jobs
        As for `measure`.

    Returns
    -------
    Findings
    """
    chosen = _names(experiments, "experiments")
    if not chosen:
        raise ValueError(f"there is no experiment to run; choose from {', '.join(EXPERIMENTS)}")
    if learners is not None and not isinstance(learners, Mapping):
        raise ValueError(f"learners must be a dict from names to learners, not {learners!r}")
    fields, pages = _core.lab_run(
        chosen,
        None if methods is None else _names(methods, "methods"),
        [_entrant(learner, str(name)) for name, learner in (learners or {}).items()],
        *_how(trials, random_state, n_jobs),
    )
    return findings_from(json.loads(fields), pages)
