"""Variations on the cases, for the regimes that those leave out."""

import copy
from typing import Any, NamedTuple

import numpy as np


class Regime(NamedTuple):
    case: str
    rows: int
    """Drawn at random. They are few enough for the peers to take seconds."""
    params: dict[str, Any]


REGIMES = {
    "linear-bits": Regime("a9a", 20_000, {"kernel": "linear", "C": 1}),
    "linear-text": Regime("news20", 6_000, {"kernel": "linear", "C": 1}),
    "linear-wide": Regime("fashion", 8_000, {"kernel": "linear", "C": 0.1}),
    "polynomial": Regime("fashion", 10_000, {"kernel": "poly", "degree": 3}),
    "large-C": Regime("cod-rna", 15_000, {"C": 1000}),
    "large-gamma": Regime("ijcnn1", 15_000, {"gamma": 100}),
    "real-wide": Regime("fashion", 15_000, {}),
}
NOT_QUANTISED = ("real-wide",)
"""These have a little noise added, so that they are not whole numbers in any unit."""


def vary(name: str, case: Any) -> Any:
    random = np.random.default_rng(0)
    rows = random.permutation(len(case.y))[: REGIMES[name].rows]
    varied = copy.copy(case)
    varied.X, varied.y, varied.params = (
        case.X[rows],
        case.y[rows],
        case.params | REGIMES[name].params,
    )
    if name in NOT_QUANTISED:
        varied.X = varied.X + random.normal(0, 0.002, varied.X.shape)
    return varied
