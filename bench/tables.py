"""The ratios and the printed tables of a comparison."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import geometric_mean

from measure import Result

Results = dict[str, Result]
"""One case's, by library."""

_ROW = "{:<17}{:<13}{:>10}{:>11}{:>8}{:>9}{:>10}{:>14}{:>12}{:>9}{:>9}  {}"
HEADER = _ROW.format(
    *("case", "library", "fit s", "predict s", "score", "peak MB", "over data"),
    *("dual", "evaluations", "gap/P", "differs", ""),
).rstrip()


@dataclass
class Ratio:
    """The fastest peer's time over Mercer's."""

    value: float
    is_lower_bound: bool = False
    """The time is that at which a peer was stopped, so the true ratio is larger."""

    def __str__(self) -> str:
        return f"{'over ' if self.is_lower_bound else ''}{self.value:.2f}x"


def fit_ratio(results: Results) -> Ratio | None:
    peers = _peers(results)
    times = [(min(peer.fit_seconds), False) for peer in peers if peer.fit_seconds]
    times += [(peer.fit_over, True) for peer in peers if peer.fit_over is not None]
    if not times or results["mercer"].outcome != "ok":
        return None
    seconds, was_stopped = min(times)
    return Ratio(seconds / min(results["mercer"].fit_seconds), was_stopped)


def predict_ratio(results: Results) -> Ratio | None:
    """Among the peers that got as far as predicting."""
    times = [min(peer.predict_seconds) for peer in _peers(results) if peer.predict_seconds]
    if not times or results["mercer"].outcome != "ok":
        return None
    return Ratio(min(times) / min(results["mercer"].predict_seconds))


def mean_ratio(ratios: Iterable[Ratio | None]) -> tuple[Ratio | None, int]:
    """The geometric mean of the ratios that are known, and how many those are."""
    known = [ratio for ratio in ratios if ratio is not None]
    if not known:
        return None, 0
    mean = geometric_mean(ratio.value for ratio in known)
    return Ratio(mean, any(ratio.is_lower_bound for ratio in known)), len(known)


def row(case: str, library: str, result: Result) -> str:
    over = "" if result.fit_over is None else f"over {result.fit_over:.4g}"
    return _ROW.format(
        case,
        library,
        over or _figure(min(result.fit_seconds, default=None), ".3f"),
        _figure(min(result.predict_seconds, default=None), ".4f"),
        _figure(result.score, ".4f"),
        _figure(result.peak_bytes, ",.0f", unit=2**20),
        _figure(result.working_bytes, ",.0f", unit=2**20),
        _figure(result.dual_objective, ",.3f"),
        _figure(result.kernel_evaluations, ".2e"),
        _figure(result.relative_gap, ".1e"),
        _figure(result.difference, ".1e"),
        "" if result.outcome == "ok" else result.outcome,
    ).rstrip()


def summary(cases: dict[str, Results], groups: dict[str, list[str]]) -> str:
    lines = ["The fastest peer's time over Mercer's", f"{'case':<17}{'fit':>12}{'predict':>12}"]
    for name, results in cases.items():
        fit, predict = fit_ratio(results) or "-", predict_ratio(results) or "-"
        absent = [
            library
            for library, result in results.items()
            if result.fit_over is not None and library != "mercer"
        ]
        note = f"  (no prediction time for {' or '.join(absent)})" if absent else ""
        lines.append(f"{name:<17}{fit!s:>12}{predict!s:>12}{note}")
    for group, names in groups.items():
        for stage, ratio in (("Fitting", fit_ratio), ("Predicting", predict_ratio)):
            mean, count = mean_ratio(ratio(cases[name]) for name in names)
            if mean:
                lines.append(f"{stage}: {mean}, geometric mean of {count} of {len(names)} {group}")
    return "\n".join(lines)


def serial_share(speed_up: float, threads: int) -> float:
    """The share of one thread's time that Amdahl's law would give that speed-up."""
    return (threads / speed_up - 1) / (threads - 1)


def scaling(cases: dict[str, Results], threads: int) -> str:
    lines = [f"\n{'case':<17}{'one thread, s':>14}{'speed-up':>10}{'serial share':>14}"]
    for name, results in cases.items():
        if alone := results["mercer"].one_thread_seconds:
            gain = alone / min(results["mercer"].fit_seconds)
            lines.append(
                f"{name:<17}{alone:>14.2f}{gain:>9.2f}x{serial_share(gain, threads):>14.0%}"
            )
    return "\n".join(lines) if len(lines) > 1 else ""


def _peers(results: Results) -> list[Result]:
    return [result for library, result in results.items() if library != "mercer"]


def _figure(value: float | None, style: str, unit: int = 1) -> str:
    return "-" if value is None else format(value / unit, style)
