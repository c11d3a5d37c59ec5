"""A 10 × 10 grid with 5 folds on a case's first rows, beside GridSearchCV over each peer.

All get the same folds and cores, and end with a fit on all those rows, which is then tested. The
grid is 2^-9 to 2^9 for gamma and 2^-5 to 2^13 for C, in steps of 4. The peers get a 2,000 MB cache,
and intelex gets float32.
"""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
from joblib.externals.loky import get_reusable_executor
from sklearn.model_selection import GridSearchCV, StratifiedKFold

import cases
import data_sets
import measure

GAMMAS = 2.0 ** np.arange(-9, 10, 2)
CS = 2.0 ** np.arange(-5, 14, 2)
SEARCHES = ("mercer", "mercer, unpruned", "intelex", "scikit-learn")


def run(name: str, jobs: int, X: Any, y: Any, X_test: Any, y_test: Any) -> tuple[float, str]:
    """In a process of its own, as two libraries' thread pools should not meet."""
    folds = StratifiedKFold(5)
    if name.startswith("mercer"):
        estimator = measure.find_estimator("mercer", "KernelClassifierCV")
        search = estimator(gammas=GAMMAS, Cs=CS, cv=folds, prune=name == "mercer", n_jobs=jobs)
    else:
        peer = measure.find_estimator(name, "SVC")(cache_size=2000)
        search = GridSearchCV(peer, {"gamma": GAMMAS, "C": CS}, cv=folds, n_jobs=jobs)
    if name == "intelex":
        X, X_test = X.astype(np.float32), X_test.astype(np.float32)
    start = time.perf_counter()
    search.fit(X, y)
    seconds = time.perf_counter() - start
    get_reusable_executor(reuse=True).shutdown()  # Idle workers would hold this process for 300 s.
    C = getattr(search, "C_", None) or search.best_params_["C"]
    return seconds, (
        f"gamma {search.best_params_['gamma']:g}, C {C:g}, "
        f"validation {search.best_score_:.4f}, test {search.score(X_test, y_test):.4f}"
    )


def main() -> None:
    parser = data_sets.make_parser(__doc__)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--searches", nargs="+", choices=SEARCHES, default=SEARCHES)
    arguments = data_sets.parse(parser, cases.needs(), ["covtype"])
    for name in arguments.cases:
        case = cases.load(name, arguments.data)
        data = case.X[: arguments.rows], case.y[: arguments.rows], case.X_test, case.y_test
        first = None
        for search in arguments.searches:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                seconds, choice = process.submit(run, search, arguments.jobs, *data).result()
            first = first or seconds
            print(
                f"{name}: {search:<17}{seconds:8.2f} s {seconds / first:6.1f}×  {choice}",
                flush=True,
            )


if __name__ == "__main__":
    main()
