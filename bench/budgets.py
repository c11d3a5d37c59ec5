"""What a limit buys: error and time on a ladder of doubling budgets, or of time limits.

Errors are means over the seeds, and times are the least, over the exact fit's. A rung is marked "!"
if its error is clearly above that of a smaller limit: by 5%, and by two standard errors of the test
set. The summary is of all the rungs.
"""

from dataclasses import dataclass, field
from statistics import geometric_mean, mean
from typing import Any

import numpy as np

import cases
import data_sets
import problems

LEFT_OUT = ("covtype", "letter-pca")
METHODS = ("subsample", "cells", "nystrom", "features", "average")
QUICK = 0.2
"""An exact fit of fewer seconds is mostly fixed costs, and stays out of the means of time."""


@dataclass
class Rung:
    """The fits of one method under one limit."""

    limit: float
    error: float
    standard_error: float
    seconds: float
    converged: bool
    intervals_hold: list[bool]


@dataclass
class Summary:
    times_at_one_percent: list[float] = field(default_factory=list)
    slowest: dict[str, float] = field(default_factory=dict)
    unconverged: list[str] = field(default_factory=list)
    over_best: dict[str, float] = field(default_factory=dict)
    steps_up: list[str] = field(default_factory=list)
    intervals_hold: list[bool] = field(default_factory=list)
    rungs: int = 0

    def show(self) -> None:
        if times := self.times_at_one_percent:
            print(f"auto's time at 1%, by geometric mean: {geometric_mean(times):.2f}")
        if self.slowest:
            slowest = ", ".join(f"{name} {ratio:.2f}" for name, ratio in self.slowest.items())
            print(f"auto's longest time: {slowest}")
        print(f"Not converged with ample limits: {', '.join(self.unconverged) or 'none'}")
        if ratios := self.over_best:
            worst = max(ratios, key=ratios.__getitem__)
            print(
                f"auto's error over the best method's: {geometric_mean(ratios.values()):.3f}, "
                f"and on {worst} {ratios[worst]:.3f}"
            )
        steps = ", ".join(self.steps_up) or "none"
        print(f"Clearly worse than a smaller limit, of {self.rungs} rungs: {steps}")
        if holds := self.intervals_hold:
            print(f"Intervals that hold the test error: {mean(holds):.1%} of {len(holds)}")


def climb(case: Any, seeds: int, limit: float, **settings: Any) -> Rung:
    errors, times, converged, holds = [], [], [], []
    for seed in range(seeds):
        model = problems.estimator(case, random_state=seed, **settings)
        times.append(problems.timed_fit(model, case.X, case.y))
        errors.append(problems.error_with_standard_error(model, case))
        converged.append(model.report_.stop_reason == "converged")
        if found := model.report_.validation:
            unit = 100 if case.estimator == "SVC" else 1
            holds.append(bool(found.low <= errors[-1][0] / unit <= found.high))
    error, standard_error = np.mean(errors, axis=0)
    return Rung(limit, error, standard_error, min(times), all(converged), holds)


def show_ladder(title: str, rungs: list[Rung], exact: Rung, summary: Summary) -> None:
    cells = []
    for place, rung in enumerate(rungs):
        best = min(rungs[: place + 1], key=lambda earlier: earlier.error)
        is_worse = rung.error > best.error + max(0.05 * best.error, 2 * best.standard_error)
        if is_worse:
            summary.steps_up.append(f"{title} at {rung.limit:.3g} ({rung.error / best.error:.2f})")
        summary.intervals_hold += rung.intervals_hold
        cells.append(
            f"{rung.error:8.3f}{'!' if is_worse else ' '}{rung.seconds / exact.seconds:5.2f}"
        )
    summary.rungs += len(rungs)
    print(f"{title:<27}" + "".join(cells), flush=True)


def measure(name: str, case: Any, arguments: Any, summary: Summary) -> None:
    model = problems.estimator(case)
    seconds = problems.timed_fit(model, case.X, case.y)
    for _ in range(arguments.seeds - 1 if seconds < 5 else 0):
        seconds = min(seconds, problems.timed_fit(model, case.X, case.y))
    exact = Rung(np.inf, *problems.error_with_standard_error(model, case), seconds, True, [])
    entries = model.report_.kernel_evaluations

    def rung(limit: float, method: str = "auto", seeds: int = arguments.seeds) -> Rung:
        budget = int(limit * len(case.y) ** 2)
        settings = {"time_limit": limit * seconds} if arguments.time else {"budget": budget}
        return climb(case, seeds, limit, method=method, **settings)

    if arguments.time:
        limits, ample = [2.0**k for k in range(-3, 2)], 4.0
        print(f"{name}: limits are the exact fit's {seconds:.2f} s times", *limits, ample)
    else:
        ample = 1.3 * entries / len(case.y) ** 2
        limits = [
            share for k in range(-3, 12) if (share := 0.01 * 2**k) < min(ample, arguments.most)
        ]
        print(
            f"{name}: the exact fit takes {seconds:.2f} s. Budgets are 0.125%, 0.25%, … {ample:.0%}"
        )
    ladder = [rung(limit) for limit in limits]
    if arguments.time or ample < arguments.most:
        ladder.append(rung(ample, seeds=1 if seconds > 5 else arguments.seeds))
        summary.unconverged += [] if ladder[-1].converged else [name]
    show_ladder(f"{name} auto", ladder, exact, summary)
    if seconds > QUICK and not arguments.time:
        summary.slowest[name] = max(one.seconds for one in ladder) / seconds
        summary.times_at_one_percent += [
            one.seconds / seconds for one in ladder if one.limit == 0.01
        ]

    compared = [limit for limit in limits if limit <= (1 if arguments.time else arguments.compared)]
    others = [[rung(limit, method) for limit in compared] for method in arguments.methods]
    for method, own in zip(arguments.methods, others, strict=True):
        show_ladder(f"{name} {method}", own, exact, summary)
    if others:
        summary.over_best[name] = geometric_mean(
            own.error / min(one.error for one in rivals)
            for own, *rivals in zip(ladder, *others, strict=False)
        )
        print(f"{name}: auto's error is {summary.over_best[name]:.3f} times the best method's")


def main() -> None:
    parser = data_sets.make_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="how many to take the mean of (3)")
    parser.add_argument("--time", action="store_true", help="time limits, in the place of budgets")
    parser.add_argument("--methods", nargs="*", default=METHODS, help="to compare auto with")
    parser.add_argument(
        "--compared", type=float, default=0.01, help="their largest budget, as a share (0.01)"
    )
    parser.add_argument("--most", type=float, default=np.inf, help="auto's largest budget")
    arguments = data_sets.parse(
        parser, cases.needs(), [name for name in cases.CASES if name not in LEFT_OUT]
    )
    summary = Summary()
    for name in arguments.cases:
        measure(name, cases.load(name, arguments.data), arguments, summary)
    summary.show()


if __name__ == "__main__":
    main()
