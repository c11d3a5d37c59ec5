"""From an estimator's parameters to the core's Limits and Options, by the core's table of them."""

import functools
import inspect
from collections.abc import Callable
from os import PathLike
from typing import Any, TypeVar

from mercer import _core, _parameters
from mercer._parameters import LIMITS, OPTIONS, Option

Estimator = TypeVar("Estimator", bound=type[Any])

_AS_IN_SCIKIT_LEARN: dict[str, Callable[[Any], Any]] = {
    "cache_size": lambda megabytes: _parameters.count(megabytes * 2**20),
    "max_iter": lambda steps: None if steps == -1 else steps,
    "n_jobs": _parameters.threads,
    "probability": lambda wanted: not isinstance(wanted, str) and bool(wanted),
    "random_state": _parameters.seed,
}
"""The parameters that have its units and its special values."""
_BY_FORM: dict[str, Callable[[Any], Any]] = {
    "bytes": _parameters.memory_bytes,
    "seconds": _parameters.seconds,
}
_BY_KIND: dict[str, Callable[[Any], Any]] = {"bool": bool, "integer": int, "real": float}


def limits(estimator: object, rows: int, seconds_spent: float = 0) -> _core.Limits:
    values = _values(estimator, LIMITS, rows)
    if "time_limit" in values:
        values["time_limit"] = max(0.0, values["time_limit"] - seconds_spent)
    return _core.Limits(values)


def options(estimator: object, rows: int, checkpoint: str | PathLike[str] | None) -> _core.Options:
    return _core.Options(_values(estimator, OPTIONS, rows, checkpoint=checkpoint))


def with_options(estimator: Estimator) -> Estimator:
    """Adds a keyword parameter for each option that is for every estimator, if this one lacks it.

    Each default is an attribute of the class too, for pickles that lack the parameter.
    """
    init = estimator.__init__
    signature = inspect.signature(init)
    added = [
        option
        for option in LIMITS + OPTIONS
        if option.is_everywhere and option.name not in signature.parameters
    ]

    @functools.wraps(init)
    def init_with_options(self: Any, *args: Any, **kwargs: Any) -> None:
        for option in added:
            setattr(self, option.name, kwargs.pop(option.name, option.default))
        init(self, *args, **kwargs)

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter(one.name, keyword, default=one.default) for one in added]
    vars(init_with_options)["__signature__"] = signature.replace(
        parameters=[*signature.parameters.values(), *parameters]
    )
    estimator.__init__ = init_with_options
    for option in added:
        setattr(estimator, option.name, option.default)
    return estimator


def _values(estimator: object, table: list[Option], rows: int, **given: Any) -> dict[str, Any]:
    """An option that the estimator lacks, or that is None, keeps the core's default."""
    values = {}
    for option in table:
        value = given.get(option.name, getattr(estimator, option.name, None))
        if value is not None and (value := _translated(option, value, rows)) is not None:
            values[option.name] = value
    return values


def _translated(option: Option, value: Any, rows: int) -> Any:
    if option.kind == "choice":
        return value if isinstance(value, str) else None  # Landmarks that are rows or points.
    if option.form == "evaluations":
        return _parameters.evaluations(value, rows)
    convert = (
        _AS_IN_SCIKIT_LEARN.get(option.name)
        or _BY_FORM.get(option.form)
        or _BY_KIND.get(option.kind)
    )
    return convert(value) if convert else value
