"""Fitting and scoring Mercer on one of the cases."""

import time
import warnings
from typing import Any

import numpy as np

import mercer

TOO_LARGE_FOR_PEERS = ("covtype", "kin40k-ridge")
"""Hours for them, or more memory than there is. These stay out of the geometric means too."""


def estimator(case: Any, **settings: Any) -> Any:
    return getattr(mercer, case.estimator)(**case.params, **settings)


def timed_fit(model: Any, X: Any, y: Any) -> float:
    """Seconds. A fit that stops short warns, which here is the point of it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        start = time.perf_counter()
        model.fit(X, y)
        return time.perf_counter() - start


def error_with_standard_error(model: Any, case: Any) -> tuple[float, float]:
    """Percent wrong, or RMSE."""
    predicted = model.predict(case.X_test)
    classifies = case.estimator == "SVC"
    losses = 100.0 * (predicted != case.y_test) if classifies else (predicted - case.y_test) ** 2
    mean, spread = float(np.mean(losses)), float(np.std(losses)) / len(losses) ** 0.5
    return (mean, spread) if classifies else (mean**0.5, spread / (2 * mean**0.5))


def held_out_error(model: Any, case: Any) -> float:
    return error_with_standard_error(model, case)[0]
