"""Tiny jobs, where start-up is most of the time: a fit on 100 rows, and one row's prediction.

The rows are drawn from each SVM case. Each time is the best of a quarter of a second's repeats.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn import svm

import cases
import data_sets
import mercer
import problems

ROWS = 100


def microseconds(call: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < 0.25:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e6 * min(times)


def main() -> None:
    needs = {
        name: data
        for name, data in cases.needs().items()
        if hasattr(svm, cases.CASES[name].estimator) and name not in problems.TOO_LARGE_FOR_PEERS
    }
    arguments = data_sets.parse(data_sets.make_parser(__doc__), needs, needs)
    print(f"{'Microseconds':<17}{'fit':>9}{'scikit-learn':>14}{'one row':>9}{'scikit-learn':>14}")
    for name in arguments.cases:
        case = cases.load(name, arguments.data)
        rows = np.random.default_rng(0).permutation(len(case.y))[:ROWS]
        models = [getattr(library, case.estimator)(**case.params) for library in (mercer, svm)]
        fits = [microseconds(partial(model.fit, case.X[rows], case.y[rows])) for model in models]
        ones = [microseconds(partial(model.predict, case.X_test[:1])) for model in models]
        print(
            f"{name:<17}{fits[0]:>9.0f}{fits[1]:>14.0f}{ones[0]:>9.0f}{ones[1]:>14.0f}", flush=True
        )


if __name__ == "__main__":
    main()
