"""The estimators' parameters: what each may be, and what it means to the core."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from os import PathLike
from typing import Any, NamedTuple, TypeAlias

import joblib
import numpy as np

from mercer import _core
from mercer._ranks import Ranks

Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None
Rule: TypeAlias = tuple[str, Callable[[Any], bool]]
"""What a value must be: in words, and as a test."""

_INDEX_MAX = 2**63 - 1


def _is_real(value: Any) -> bool:
    return isinstance(value, float | int | Real) and not isinstance(value, bool)


def _is_integer(value: Any) -> bool:
    return isinstance(value, int | Integral) and not isinstance(value, bool)


def _is_alpha(value: Any) -> bool:
    values = np.asarray(value)
    return (
        values.dtype.kind in "iuf"
        and values.ndim <= 1
        and values.size > 0
        and bool(np.all((values >= 0) & np.isfinite(values)))
    )


def either(*rules: Rule) -> Rule:
    words = " or ".join(description for description, _ in rules)
    return words, lambda value: any(holds(value) for _, holds in rules)


def _word(word: str) -> Rule:
    return repr(word), lambda value: isinstance(value, str) and value == word


def _text(example: str) -> Rule:
    return f"a string such as {example!r}", lambda value: isinstance(value, str)


def integer(least: int, most: int = _INDEX_MAX) -> Rule:
    words = f"an integer ≥ {least}" if most == _INDEX_MAX else f"an integer from {least} to {most}"
    return words, lambda value: _is_integer(value) and least <= value <= most


NONE: Rule = "None", lambda value: value is None
BOOL: Rule = "a bool", lambda value: isinstance(value, bool | np.bool_)
_DICT: Rule = "a dict", lambda value: isinstance(value, dict)
FINITE: Rule = "a finite number", lambda value: _is_real(value) and math.isfinite(value)
_POSITIVE: Rule = "a finite number > 0", lambda value: _is_real(value) and 0 < value < math.inf
AMOUNT: Rule = "a finite number ≥ 0", lambda value: _is_real(value) and 0 <= value < math.inf
_GENERATOR: Rule = (
    "a NumPy generator",
    lambda value: isinstance(value, np.random.RandomState | np.random.Generator),
)


class Option(NamedTuple):
    """A line of the core's table of options, which include/mercer/options.h describes."""

    name: str
    kind: str
    form: str
    is_optional: bool
    default: Any
    help: str
    is_everywhere: bool


LIMITS = [Option(*line) for line in _core.Limits.table()]
OPTIONS = [Option(*line) for line in _core.Options.table()]


def _rule_for(option: Option) -> Rule:
    is_positive = option.form == "positive"
    by_form = {
        "evaluations": either(AMOUNT, _text("1%")),
        "bytes": either(AMOUNT, _text("2G")),
        "seconds": either(AMOUNT, _text("5m")),
    }
    by_kind: dict[str, Rule] = {
        "bool": BOOL,
        "choice": _text(option.default),
        "integer": integer(1 if is_positive else 0),
        "path": ("a path", lambda value: isinstance(value, str | PathLike)),
        "real": _POSITIVE if is_positive else AMOUNT,
    }
    rule = by_form.get(option.form) or by_kind[option.kind]
    return either(rule, NONE) if option.is_optional else rule


RULES: dict[str, Rule] = {
    # `landmarks` may be rows or points too. Where scikit-learn has a rule, it follows and wins.
    **{one.name: _rule_for(one) for one in LIMITS + OPTIONS if one.name != "landmarks"},
    "C": ("a number > 0", lambda value: _is_real(value) and value > 0),
    "alpha": ("a finite number ≥ 0, or one for each target", _is_alpha),
    "break_ties": BOOL,
    "cache_size": _POSITIVE,
    "class_weight": either(_DICT, _word("balanced"), NONE),
    "coef0": FINITE,
    "copy_X": BOOL,
    "decision_function_shape": either(_word("ovr"), _word("ovo")),
    "degree": ("a number from 0 to 2³¹", lambda value: _is_real(value) and 0 <= value < 2**31),
    "distance": either(AMOUNT, NONE),
    "eigen_solver": either(*map(_word, ("auto", "dense", "arpack", "randomized"))),
    "epsilon": AMOUNT,
    "fit_intercept": BOOL,
    "fit_inverse_transform": BOOL,
    "gamma": either(AMOUNT, _word("scale"), _word("auto"), NONE),
    "iterated_power": either(integer(0), _word("auto")),
    "kernel": either(
        (
            "the name of a kernel",  # The core has these names for functions and objects.
            lambda value: isinstance(value, str) and value not in ("custom", "composite"),
        ),
        ("a function", callable),
    ),
    "kernel_params": either(_DICT, NONE),
    "lam": either(AMOUNT, NONE),
    "loss": _text("squared"),
    "max_iter": either(integer(-1), NONE),
    "n_components": integer(1),
    "n_jobs": either(
        ("an integer other than 0", lambda value: _is_integer(value) and 0 < abs(value) < 2**31),
        NONE,
    ),
    "nu": ("a number above 0 and at most 1", lambda value: _is_real(value) and 0 < value <= 1),
    "probability": ("a bool", either(BOOL, _word("deprecated"))[1]),
    "radius": either(_POSITIVE, NONE),
    "random_state": either(integer(0, 2**64 - 1), _GENERATOR, NONE),
    "remove_zero_eig": BOOL,
    "tau": ("a number between 0 and 1", lambda value: _is_real(value) and 0 < value < 1),
    "verbose": either(BOOL, integer(0)),
    "warm_start": BOOL,
}


def check_parameters(values: Mapping[str, Any], own: Mapping[str, Rule] | None = None) -> None:
    """Raises ValueError for the first parameter among `values` that breaks its rule, or `own`."""
    for name, value in values.items():
        if rule := (own and own.get(name)) or RULES.get(name):
            description, holds = rule
            if not holds(value):
                raise ValueError(f"{name} must be {description}, not {_brief(value)}")


def _brief(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 100 else f"that {type(value).__name__}"


def gamma(
    given: float | str | None, x: _core.Rows, kernel: str, ranks: Ranks | None = None
) -> float:
    if given is not None and not isinstance(given, str):
        return given
    if ranks and given == "scale":
        ranks.gather(None)  # None may enter the core unless all do.
        return _core.choose_gamma(given, x, kernel, ranks)
    return _core.choose_gamma(given, x, kernel, None)


def evaluations(budget: float | str | None, rows: int) -> int | None:
    """The count that `budget` stands for. Only a float up to 1.0 is a share of rows²."""
    if budget is None:
        return None
    if isinstance(budget, str):
        return _core.parse_budget(budget, rows)
    if _is_integer(budget) or budget > 1:
        return count(budget)
    return _core.parse_budget(repr(float(budget)), rows)


def seconds(time_limit: float | str | None) -> float | None:
    if isinstance(time_limit, str):
        return _core.parse_seconds(time_limit)
    return None if time_limit is None else float(time_limit)


def memory_bytes(memory_limit: float | str | None) -> int | None:
    if isinstance(memory_limit, str):
        return _core.parse_bytes(memory_limit)
    return None if memory_limit is None else count(memory_limit)


def count(amount: float) -> int:
    """`amount` rounded down, and cut to what the core's 64-bit sizes hold."""
    return min(int(amount), _INDEX_MAX)


def threads(n_jobs: int | None) -> int:
    """The core's thread count. Its default, 0, keeps within CPU quotas and OMP_NUM_THREADS."""
    if n_jobs is None:
        return 0
    check_parameters({"n_jobs": n_jobs})
    return int(n_jobs if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs))


def seed(random_state: Seed) -> int:
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(8), "little")
    return int(random_state or 0)
