"""The table and the plot of docs/performance.md, from the figures that compare.py wrote."""

import argparse
import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

COLUMNS = (
    *("Case", "Rows × features", "Fit, s", "Faster", "Predict, s", "Faster", "Score"),
    *("MB", "Peer's MB", "Entries", "Of peak"),
)


def ratio(figures: dict[str, Any] | None) -> str:
    if figures is None:
        return ""
    return f"{'over ' if figures['is_lower_bound'] else ''}{figures['value']:.1f}×"


def table_row(name: str, case: dict[str, Any], peak_flops: float) -> list[str]:
    ours = case["libraries"]["mercer"]
    peers = [run for run in case["libraries"].values() if run is not ours and run["peak_bytes"]]
    peer = min(peers, key=lambda run: min(run["fit_seconds"]), default=None)
    seconds, entries = min(ours["fit_seconds"]), ours["kernel_evaluations"]
    return [
        name,
        "{:,} × {:,}".format(*case["shape"]),
        f"{seconds:.3g}",
        ratio(case["ratios"]["fit"]),
        f"{min(ours['predict_seconds']):.2g}",
        ratio(case["ratios"]["predict"]),
        "" if ours["score"] is None else f"{ours['score']:.4f}",
        f"{ours['peak_bytes'] / 2**20:,.0f}",
        "" if peer is None else f"{peer['peak_bytes'] / 2**20:,.0f}",
        f"{entries:.1e}".replace("e+0", "e").replace("e+", "e"),
        f"{2 * case['stored_per_row'] * entries / seconds / peak_flops:.0%}",
    ]


def plot(cases: dict[str, Any], path: Path) -> None:
    figure = Figure(figsize=(8, 0.3 * len(cases) + 1), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True, squeeze=False)[0]
    for panel, stage in zip(panels, ("fit", "predict"), strict=True):
        ratios = [case["ratios"][stage] for case in cases.values()]
        beyond_one = [figures["value"] - 1 if figures else 0 for figures in ratios]
        bars = panel.barh(list(cases), beyond_one, left=1)
        panel.bar_label(bars, [ratio(figures) for figures in ratios], padding=3)
        panel.set_xscale("log")
        panel.xaxis.set_major_formatter("{x:g}×")
        panel.set(title=stage.capitalize(), xlabel="The fastest peer's time over Mercer's")
        panel.margins(x=0.2, y=0.01)
    panels[0].invert_yaxis()
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path, help="compare.py's JSON")
    parser.add_argument("--plot", type=Path, help="draw the ratios in this PNG or SVG file")
    arguments = parser.parse_args()
    figures = json.loads(arguments.figures.read_text())
    cases = {
        name: case
        for name, case in figures["cases"].items()
        if case["libraries"]["mercer"]["outcome"] == "ok"
    }
    rows = [table_row(name, case, figures["sgemm_flops"]) for name, case in cases.items()]
    for row in [COLUMNS, ["---"] * len(COLUMNS), *rows]:
        print("|", " | ".join(row), "|")
    compared = {name: case for name, case in cases.items() if case["ratios"]["fit"]}
    if arguments.plot and compared:
        plot(compared, arguments.plot)


if __name__ == "__main__":
    main()
