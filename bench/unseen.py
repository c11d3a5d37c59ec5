"""Six problems that are timed but never profiled, to show whether the speed carries over."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import cases


class Unseen(NamedTuple):
    table: str
    estimator: str
    rows: int | None = None
    """The first so many, or all."""


UNSEEN = {
    "abalone": Unseen("abalone", "SVR"),
    "churn-4k": Unseen("churn", "SVC", 4_000),
    "covtype-7": Unseen("covtype", "SVC", 4_500),
    "houses": Unseen("houses", "SVR"),
    "adult": Unseen("adult", "SVC"),
    "beijing": Unseen("beijing", "SVR"),
}
MOST_TEST_ROWS = 20_000


def load(name: str, folder: Path) -> cases.Case:
    """Standardised, with C = 10 and gamma = 1 / features."""
    table, estimator, rows = UNSEEN[name]
    scaling = cases.REGRESSION if estimator == "SVR" else (cases.standard,)
    steps = (partial(cases.first, rows, MOST_TEST_ROWS), *scaling)
    case = cases.make(cases.Recipe(table, steps, estimator, {"C": 10}), folder)
    case.params["gamma"] = 1 / case.X.shape[1]
    return case
