"""Many targets and many classes, beside scikit-learn. Each time is the best of a few."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn import kernel_ridge, svm

import mercer


def seconds(call: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def compare(title: str, models: list[Any], X: Any, y: Any, rows: Any, fits: int = 3) -> None:
    fitting = [seconds(partial(model.fit, X, y), fits) for model in models]
    predicting = [seconds(partial(model.predict, rows)) for model in models]
    for stage, (own, peer) in {"fit": fitting, "predict": predicting}.items():
        print(f"{title}, {stage}: {own:.3g} s against {peer:.3g} s, {own / peer:.2f} times as long")


def blobs(classes: int, each: int) -> tuple[Any, Any]:
    random = np.random.default_rng(0)
    y = np.arange(classes * each) % classes
    return 3 * random.normal(size=(classes, 10))[y] + random.normal(size=(len(y), 10)), y


def main() -> None:
    warnings.simplefilter("ignore")
    random = np.random.default_rng(0)
    X = random.normal(size=(1300, 1500)).astype(np.float32)
    for kernel, targets in ("linear", 1000), ("rbf", 3000):
        Y = random.normal(size=(1000, targets)).astype(np.float32)
        models = [library.KernelRidge(10, kernel=kernel) for library in (mercer, kernel_ridge)]
        compare(f"Ridge, {kernel}, {targets:,} targets", models, X[:1000], Y, X[1000:])

    points, y = blobs(2000, 2)
    compare("SVC, 2,000 classes", [mercer.SVC(), svm.SVC()], points, y, points[:1], fits=1)

    points, y = blobs(300, 10)
    model = mercer.SVC()
    fitting = seconds(partial(model.fit, points, y))
    certifying = seconds(partial(model.certify, points, y))
    compressing = seconds(partial(model.compress, 100))
    print(f"SVC, 300 classes: fit {fitting:.3g} s, ", end="")
    print(f"certify {certifying:.3g} s, compress {compressing:.3g} s")


if __name__ == "__main__":
    main()
