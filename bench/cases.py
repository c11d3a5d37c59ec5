"""The benchmark problems: for each, a data set, its preparation, and an estimator's parameters.

They are in scikit-learn's terms, so that Mercer and its peers take them alike.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler, normalize

import data_sets
from data_sets import Split


@dataclass
class Case:
    estimator: str
    params: dict[str, Any]
    X: Any
    y: Any
    X_test: Any
    y_test: Any


def dense(split: Split) -> Split:
    return split._replace(X=split.X.toarray(), X_test=split.X_test.toarray())


def transformed(transformer: Callable[[], Any], split: Split) -> Split:
    transform = transformer().fit(split.X).transform
    return split._replace(X=transform(split.X), X_test=transform(split.X_test))


standard = partial(transformed, StandardScaler)
unit_range = partial(transformed, MinMaxScaler)
unit_rows = partial(transformed, Normalizer)


def standard_target(split: Split) -> Split:
    mean, deviation = split.y.mean(), split.y.std()
    return split._replace(y=(split.y - mean) / deviation, y_test=(split.y_test - mean) / deviation)


def class_2_or_not(split: Split) -> Split:
    """The task of covtype.binary in LIBSVM Data."""
    y, y_test = (np.where(labels == 2, 1, -1) for labels in (split.y, split.y_test))
    return split._replace(y=y, y_test=y_test)


def first(rows: int | None, test_rows: int, split: Split) -> Split:
    return Split(split.X[:rows], split.y[:rows], split.X_test[:test_rows], split.y_test[:test_rows])


def embeddings() -> Split:
    """Unit vectors in 20 classes. They are real numbers, which cannot be stored as integers."""
    rows, training_rows, width, factors, classes = 24_000, 20_000, 384, 60, 20
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(classes, width))
    y = rng.integers(classes, size=rows)
    loadings = rng.normal(size=(factors, width))
    signal = centres[y] + rng.normal(size=(rows, factors)) @ loadings
    X = normalize(0.12 * signal + 0.5 * rng.normal(size=(rows, width)))
    return Split(X[:training_rows], y[:training_rows], X[training_rows:], y[training_rows:])


class Recipe(NamedTuple):
    data: str | Callable[[], Split]
    """A data set's name, or what generates the rows."""
    steps: tuple[Callable[[Split], Split], ...]
    estimator: str
    params: dict[str, Any]
    """The kernel is the Gaussian."""


REGRESSION = (standard, standard_target)
COVTYPE = (unit_range, class_2_or_not)
COVTYPE_100K = (*COVTYPE, partial(first, 100_000, 20_000))

CASES = {
    "a9a": Recipe("a9a", (dense,), "SVC", {"C": 32, "gamma": 2**-7}),
    "ijcnn1": Recipe("ijcnn1", (dense,), "SVC", {"C": 32, "gamma": 2.0}),
    "cod-rna": Recipe("cod-rna", (dense, standard), "SVC", {"C": 10, "gamma": 0.125}),
    "letter": Recipe("letter", (standard,), "SVC", {"C": 10, "gamma": 0.25}),
    "usps": Recipe("usps", (), "SVC", {"C": 10, "gamma": 0.007}),
    "reuters": Recipe("reuters-moneyfx", (unit_rows,), "SVC", {"C": 10, "gamma": 1.0}),
    "news20": Recipe("news20", (unit_rows,), "SVC", {"C": 10, "gamma": 0.5}),
    "california": Recipe("california", REGRESSION, "SVR", {"C": 10, "gamma": 0.5, "epsilon": 0.1}),
    "casp": Recipe("casp", REGRESSION, "SVR", {"C": 3, "gamma": 2.0, "epsilon": 0.1}),
    "covtype-100k": Recipe("covtype", COVTYPE_100K, "SVC", {"C": 32, "gamma": 32.0}),
    "fashion": Recipe("fashion", (), "SVC", {"C": 10, "gamma": 0.01}),
    "magic": Recipe("magic", (standard,), "SVC", {"C": 10, "gamma": 0.2}),
    "credit": Recipe("credit", (standard,), "SVC", {"C": 1, "gamma": 0.04}),
    "pol": Recipe("pol", REGRESSION, "SVR", {"C": 10, "gamma": 0.2, "epsilon": 0.1}),
    "embeddings": Recipe(embeddings, (), "SVC", {"C": 3, "gamma": 1.0}),
    "covtype": Recipe("covtype", COVTYPE, "SVC", {"C": 32, "gamma": 32.0}),
    "california-ridge": Recipe(
        "california", REGRESSION, "KernelRidge", {"alpha": 0.3, "gamma": 0.5}
    ),
    "kin40k-ridge": Recipe("kin40k", REGRESSION, "KernelRidge", {"alpha": 0.01, "gamma": 0.2}),
    "letter-pca": Recipe("letter", (standard,), "KernelPCA", {"n_components": 16, "gamma": 0.06}),
}


def needs() -> dict[str, list[str]]:
    """Each case's data sets."""
    return {name: [] if callable(case.data) else [case.data] for name, case in CASES.items()}


def make(recipe: Recipe, folder: Path) -> Case:
    split = recipe.data() if callable(recipe.data) else data_sets.arrays(recipe.data, folder)
    for step in recipe.steps:
        split = step(split)
    return Case(recipe.estimator, {"kernel": "rbf", **recipe.params}, *split)


def load(name: str, folder: Path) -> Case:
    return make(CASES[name], folder)
