"""A page's charts in matplotlib, looking as src/report/page.js makes them look in a browser."""

import math
import textwrap
from typing import Any, TypeAlias

import numpy as np
from matplotlib import pyplot, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from mercer._arrays import Floats

Json: TypeAlias = dict[str, Any]

_COLOURS = (
    *("#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#832db6"),
    *("#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd"),
)
_MARKERS = "os^Dvx+><*"
_DASHES = ((4, 2), (1, 2), (5, 2, 1, 2), (8, 3), (5, 2, 1, 2, 1, 2), (1, 4))
_MOST_MARKED = 30
_MARKS = {
    "chosen": ("o", 15),
    "squares": ("s", 8),
    "discs": ("o", 5),
    "crosses": ("x", 5),
    "dots": ("o", 1),
}
"""The styles that have a shape and a size of their own, and no line."""
_AS_TEXT: Json = {"parse_math": False, "usetex": False}
"""A column's name may hold dollar signs."""


def draw(charts: list[Json]) -> Figure:
    columns = min(len(charts), 2)
    rows = math.ceil(len(charts) / columns)
    layout = ConstrainedLayoutEngine(wspace=0.06, hspace=0.06)
    figure = pyplot.figure(figsize=(5.4 * columns, 4.8 * rows), layout=layout)
    for place, chart in enumerate(charts, start=1):
        _draw_chart(figure.add_subplot(rows, columns, place), chart)
    return figure


def _draw_chart(axes: Axes, chart: Json) -> None:
    axes.set_title(textwrap.fill(chart["title"], 52), loc="left", fontsize=11, **_AS_TEXT)
    axes.set_xlabel(textwrap.fill(chart["x"]["label"], 60), **_AS_TEXT)
    axes.set_ylabel(textwrap.fill(chart["y"]["label"], 40), **_AS_TEXT)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    scale = _colour_bar(axes, chart["shading"]) if chart.get("shading") else None
    lines = [
        _draw_marks(axes, series, chart, scale)
        if series["style"] in _MARKS
        else _draw_series(axes, series, chart)
        for series in chart["series"]
    ]
    if any(np.isfinite(line.get_ydata()).any() for line in lines):
        if chart["x"]["is_logarithmic"]:
            axes.set_xscale("log")
            _label_plainly(axes.xaxis)
        if chart["y"]["is_logarithmic"]:
            axes.set_yscale("log")
            _label_plainly(axes.yaxis)
    names = [series["name"] for series in chart["series"]]
    if named := {name: line for name, line in zip(names, lines, strict=True) if name}:
        for text in _legend_below(axes, named).get_texts():
            text.set(**_AS_TEXT)
    if chart.get("note"):
        _note_below(axes, chart["note"])


def _colour_bar(axes: Axes, shading: Json) -> ScalarMappable:
    scale = ScalarMappable(Normalize(float(shading["low"]), float(shading["high"])), "viridis")
    bar = axes.figure.colorbar(scale, cax=axes.inset_axes((1.03, 0, 0.035, 1)), extend="min")
    bar.set_label(textwrap.fill(shading["label"], 40), **_AS_TEXT)
    return scale


def _draw_marks(axes: Axes, series: Json, chart: Json, scale: ScalarMappable | None) -> Line2D:
    x, y = _drawn(series["x"], chart["x"]), _drawn(series["y"], chart["y"])
    marker, size = _MARKS[series["style"]]
    is_ring = series["style"] == "chosen"
    (line,) = axes.plot(
        x,
        y,
        label=series["name"],
        linestyle="none",
        marker=marker,
        markersize=size,
        markerfacecolor="none",
        markeredgecolor=pyplot.rcParams["text.color"] if is_ring else "grey",
        markeredgewidth=1.4 if is_ring else 0.7,
        zorder=4 if is_ring else 2,
        clip_on=False,
    )
    if scale and series["shades"]:
        line.set(markevery=[], markerfacecolor=scale.cmap(0.6))  # It shows only in the legend.
        colours = scale.to_rgba(_drawn(series["shades"]))
        axes.scatter(
            x, y, s=size**2, c=colours, marker=marker, edgecolors="grey", linewidths=0.5, zorder=3
        )
    return line


def _draw_series(axes: Axes, series: Json, chart: Json) -> Line2D:
    x, y = _drawn(series["x"], chart["x"]), _drawn(series["y"], chart["y"])
    y[np.isnan(x)] = np.nan
    look, style = series["look"], series["style"]
    colour = (
        pyplot.rcParams["text.color"] if style == "reference" else _COLOURS[look % len(_COLOURS)]
    )
    is_few = len(x) <= _MOST_MARKED
    is_marked = style == "points" or (is_few and style == "line")
    known = np.pad(~np.isnan(y), 1)
    marks = known[1:-1] & (is_marked | ~(known[:-2] | known[2:]))
    (line,) = axes.plot(
        x,
        y,
        color=colour,
        label=series["name"],
        linestyle="none" if style == "points" else "solid",
        marker=_MARKERS[(look + look // len(_COLOURS)) % len(_MARKERS)] if marks.any() else "",
        markersize=5 if is_few else 3,
        markevery=marks,
    )
    if style == "reference":
        references = [other for other in chart["series"] if other["style"] == style]
        line.set_linewidth(1.1)
        line.set_dashes(_DASHES[references.index(series) % len(_DASHES)])
    if series["low"]:
        low, high = (np.where(np.isnan(y), np.nan, _drawn(series[end])) for end in ("low", "high"))
        if marks.any():
            axes.vlines(x[marks], low[marks], high[marks], color=colour, linewidth=1, alpha=0.6)
        if not is_marked:
            axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
    return line


def _drawn(numbers: list[float | str], axis: Json | None = None) -> Floats:
    """With NaN for those that the axis cannot show."""
    values = np.array([float(number) for number in numbers])
    least = 0 if axis and axis["is_logarithmic"] else -math.inf
    return np.where((values > least) & (values < math.inf), values, np.nan)


def _label_plainly(axis: Axis) -> None:
    """Plain numbers read better than powers of ten, which over a decade or two are too few."""
    least, most = axis.get_view_interval()
    if least < 1e-4 or most >= 1e5:
        return
    axis.set_major_formatter("{x:,g}")
    axis.set_minor_locator(ticker.NullLocator())
    if most < 100 * least:
        steps = (1, 2, 5) if most > 15 * least else (1, 1.5, 2, 3, 5, 7)
        is_long = most > 2.5 * least
        axis.set_major_locator(ticker.LogLocator(subs=steps) if is_long else ticker.AutoLocator())


def _note_below(axes: Axes, note: str) -> None:
    axes.annotate(
        textwrap.fill(note, 70),
        (0.5, 0),
        (0, -2),
        xycoords=axes.get_legend() or axes.xaxis.label,
        textcoords="offset points",
        ha="center",
        va="top",
        fontsize=8,
        alpha=0.7,
        **_AS_TEXT,
    )


def _legend_below(axes: Axes, lines: dict[str, Line2D]) -> Legend:
    """There it hides no point, however many series there are."""
    labels = [textwrap.fill(name, 50) for name in lines]
    return axes.legend(
        lines.values(),
        labels,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4,
        ncols=max(1, min(4, 62 // (7 + max(map(len, labels))))),
        columnspacing=1.2,
        fontsize=9,
        frameon=False,
    )
