"""What every result with a page can do: print, plot and write itself."""

import io
import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from matplotlib import pyplot

import mercer

X = np.random.default_rng(0).normal(size=(150, 2))
Y = X[:, 0] * X[:, 1] > 0


@pytest.fixture(autouse=True)
def _without_a_screen():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def found():
    return mercer.frontier(mercer.SVC(), X, Y, budgets=[0.05, 0.2], methods=["exact", "subsample"])


def test_the_plot_has_the_result_s_own_numbers(found):
    error, gap = found.plot(charts=[0, 1]).axes
    exact, *limited = found.points
    lines = {line.get_label(): line for line in error.lines}
    assert lines["subsample"].get_xdata() == pytest.approx([5, 20])
    assert lines["subsample"].get_ydata() == pytest.approx([100 * point.error for point in limited])
    assert lines["exact"].get_ydata() == pytest.approx([100 * exact.error] * 2)
    assert gap.lines[0].get_ydata() == pytest.approx([point.gap for point in limited])
    assert (gap.get_xscale(), gap.get_yscale()) == ("log", "log")


def test_text_is_never_read_as_mathematics_and_what_a_scale_cannot_show_is_left_out(found):
    page = json.loads(found._page)
    chart = page["sections"][1]["charts"][1]
    chart["title"] = chart["x"]["label"] = chart["series"][0]["name"] = r"_cost in $\nonsense$"
    chart["note"], chart["shading"] = chart["title"], {"label": chart["title"], "low": 0, "high": 1}
    chart["series"][0] |= {"x": [1, 2, 3, 4], "y": [0, "inf", "nan", 2]}
    figure = replace(found, _page=json.dumps(page)).plot(charts=[1])
    figure.savefig(io.BytesIO(), dpi=20)  # It would fail on the unknown symbol.
    (axes,) = figure.axes
    assert axes.get_legend().get_texts()[0].get_text() == chart["title"]
    np.testing.assert_array_equal(axes.lines[0].get_ydata(), [np.nan, np.nan, np.nan, 2])


def test_a_chart_that_is_not_there_is_refused(found):
    with pytest.raises(ValueError, match="no chart 4: the page has 4"):
        found.plot(charts=[4])


def test_only_the_plot_needs_matplotlib(found, monkeypatch, tmp_path):
    monkeypatch.delitem(sys.modules, "mercer._plot", raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="plot needs matplotlib"):
        found.plot()
    assert found.to_html(tmp_path / "page.html") == (tmp_path / "page.html").read_text()
    assert "Chart.js v3" in found.to_html()
    assert " ".join(found.advice) in " ".join(str(found).split())
    with pytest.raises(mercer.FileError, match="missing"):
        found.to_html(tmp_path / "missing" / "page.html")


def lines_of(axes):
    return {line.get_label(): line for line in axes.lines}


def test_the_frontier_rings_its_recommendation_and_its_bars_are_standard_errors():
    found = mercer.frontier(
        mercer.SVC(), X, Y, budgets=[0.002, 0.05, 0.2], methods="subsample", slack=0.15
    )
    (axes,) = found.plot(charts=[0]).axes
    least = found.least_budget
    assert least is not found.points[0]
    ring = lines_of(axes)["recommended"].get_xydata()
    np.testing.assert_allclose(ring, [[100 * least.budget / 150**2, 100 * least.error]])
    bars = [segment[:, 1] / 100 for segment in axes.collections[0].get_segments()]
    ends = [[p.error - p.standard_error, p.error + p.standard_error] for p in found.points]
    np.testing.assert_allclose(bars, ends)
    assert "± 1 standard error, on 30 held-out rows" in axes.texts[0].get_text()


@pytest.mark.parametrize(
    ("search", "label", "penalty"),
    [
        (mercer.KernelClassifierCV(), "C", lambda trial: trial.C),
        (mercer.KernelClassifierCV(lams=[1e-4, 1e-2, 1]), "lambda", lambda trial: trial.lam),
        (mercer.KernelRegressorCV(loss="squared"), "alpha", lambda trial: 0.5 / trial.C),
    ],
)
def test_the_map_has_each_setting_once_by_its_fate_and_rings_the_choice(search, label, penalty):
    tuning = search.fit(X, Y * 1).tuning_
    (axes,) = tuning.plot(charts=[0]).axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("gamma", label)
    marks = {name: line.get_xydata() for name, line in lines_of(axes).items()}
    np.testing.assert_allclose(marks.pop("chosen"), [[tuning.best.gamma, penalty(tuning.best)]])
    settings = len({t.gamma for t in tuning.trials}) * len({t.C for t in tuning.trials})
    assert len({tuple(place) for places in marks.values() for place in places}) == settings
    assert len(marks.get("not tried", [])) == settings - len(tuning.trials)
    drawn = json.loads(tuning._page)["sections"][1]["charts"][0]["series"]
    shades = {series["name"]: series["shades"] for series in drawn}
    for name, status in (("scored in full", "complete"), ("dropped early", "dropped")):
        own = sorted((t for t in tuning.trials if t.status == status), key=lambda t: (t.gamma, t.C))
        np.testing.assert_allclose(marks.get(name, []), [[t.gamma, penalty(t)] for t in own])
        assert shades.get(name, []) == pytest.approx([trial.score for trial in own])


def test_the_map_rings_each_target_s_own_alpha():
    targets = np.column_stack([np.sin(X[:, 0]), np.random.default_rng(1).normal(size=150)])
    search = mercer.KernelRegressorCV(loss="squared", alpha_per_target=True).fit(X, targets)
    (axes,) = search.tuning_.plot(charts=[0]).axes
    assert lines_of(axes)["chosen for a target"].get_ydata() == pytest.approx(sorted(search.alpha_))


def test_a_stored_page_without_notes_or_shades_is_still_drawn(found):
    page = json.loads(found._page)
    for chart in page["sections"][1]["charts"]:
        del chart["note"], chart["shading"]
        for series in chart["series"]:
            del series["shades"]
    stored = replace(found, _page=json.dumps(page))
    assert len(stored.plot().axes) == stored.to_html().count("<figure") == 4
