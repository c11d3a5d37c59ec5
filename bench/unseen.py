"""Six problems that are timed but never profiled, to show whether the speed carries over."""

from types import ModuleType
from typing import Any, NamedTuple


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


def load(name: str, cases: ModuleType) -> Any:
    """Standardised, with C = 10 and gamma = 1 / features."""
    table, estimator, rows = UNSEEN[name]
    X, y, X_test, y_test = cases.csv(table)
    split = X[:rows], y[:rows], X_test[:MOST_TEST_ROWS], y_test[:MOST_TEST_ROWS]
    params = {"kernel": "rbf", "C": 10, "gamma": 1 / X.shape[1]}
    return cases.Case(estimator, params, *cases.scaled(split, target=estimator == "SVR"))
