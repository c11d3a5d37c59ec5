"""Test error against fitting time: Mercer under a time limit, beside scikit-learn's shortcuts.

Those are its Nystroem and RBFSampler in front of a linear model, and its exact estimator on a
random sub-sample, all with the case's parameters. Each doubles in size until a fit passes the cap.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

import cases
import data_sets
import problems

CASES = ("a9a", "ijcnn1", "covtype-100k", "kin40k-ridge", "california-ridge")
OURS = "Mercer"


class Point(NamedTuple):
    seconds: float
    error: float


Curves = dict[str, list[Point]]


def pipelines(case: Any, features: Callable[..., Any]) -> Iterator[Point]:
    params = case.params
    for count in (50 * 2**k for k in range(8)):
        if case.estimator == "SVC":
            linear = LinearSVC(C=params["C"], dual=False)
        else:
            linear = Ridge(params["alpha"], fit_intercept=False)
        mapping = features(gamma=params["gamma"], n_components=count, random_state=0)
        yield fit(make_pipeline(mapping, linear), case, slice(None))


def sub_samples(case: Any) -> Iterator[Point]:
    order = np.random.default_rng(0).permutation(len(case.y))
    for count in (500 * 2**k for k in range(int(np.ceil(np.log2(len(order) / 500))) + 1)):
        if case.estimator == "SVC":
            model = SVC(**case.params, cache_size=2000)
        else:
            model = KernelRidge(**case.params)
        yield fit(model, case, order[:count])


def time_limits(case: Any) -> Iterator[Point]:
    for limit in (0.02 * 1.5**k for k in range(30)):
        model = problems.estimator(case, time_limit=limit)
        yield fit(model, case, slice(None))
        if model.report_.stop_reason == "converged":
            return


def fit(model: Any, case: Any, rows: Any) -> Point:
    seconds = problems.timed_fit(model, case.X[rows], case.y[rows])
    return Point(seconds, problems.held_out_error(model, case))


def up_to(cap: float, points: Iterator[Point]) -> list[Point]:
    kept = []
    for point in points:
        kept.append(point)
        if point.seconds > cap:
            break
    return kept


def summary(name: str, curves: Curves) -> str:
    error, seconds, peer = min(
        (point.error, point.seconds, label)
        for label, points in curves.items()
        if label != OURS
        for point in points
    )
    theirs = f"{name:<18}{peer:<12}{error:>10.3f}{seconds:>10.2f}"
    if reached := [point.seconds for point in curves[OURS] if point.error <= error]:
        return f"{theirs}{min(reached):>10.2f}{seconds / min(reached):>9.1f}x"
    return f"{theirs}  not reached; its best is {min(point.error for point in curves[OURS]):.3f}"


def plot(results: dict[str, Curves], units: dict[str, str], path: Path) -> None:
    figure = Figure(figsize=(3 * len(results), 3.2), layout="constrained")
    panels = figure.subplots(1, len(results), squeeze=False)[0]
    for panel, (name, curves) in zip(panels, results.items(), strict=True):
        for label, points in curves.items():
            width = 2.5 if label == OURS else 1
            panel.semilogx(*zip(*points, strict=True), marker=".", linewidth=width, label=label)
        panel.set(title=name, xlabel="seconds to fit", ylabel=units[name])
        panel.grid(alpha=0.3)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = data_sets.make_parser(__doc__)
    parser.add_argument("--cap", type=float, default=4, help="seconds (4)")
    parser.add_argument("--plot", type=Path, help="draw the curves in this PNG or SVG file")
    arguments = data_sets.parse(parser, cases.needs(), CASES)
    print(f"{'case':<18}{'best peer':<12}{'error':>10}{'seconds':>10}{OURS:>10}{'faster':>10}")
    results, units = {}, {}
    for name in arguments.cases:
        case = cases.load(name, arguments.data)
        runs = {
            OURS: time_limits(case),
            "Nystroem": pipelines(case, Nystroem),
            "RBFSampler": pipelines(case, RBFSampler),
            "sub-sample": sub_samples(case),
        }
        results[name] = {label: up_to(arguments.cap, run) for label, run in runs.items()}
        units[name] = "test error, %" if case.estimator == "SVC" else "test RMSE"
        print(summary(name, results[name]), flush=True)
    if arguments.plot:
        plot(results, units, arguments.plot)


if __name__ == "__main__":
    main()
