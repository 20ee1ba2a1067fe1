"""The figure of the variance, stacked by its sources."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simlab.core.errors import InputError
from simlab.results.merging import RUN
from simlab.show.figures import marks
from simlab.show.figures.aesthetics import Aesthetics, XVariable, numeric_keys
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.facets import facet_panels
from simlab.show.figures.scales import GridAxis
from simlab.show.figures.style import BLACK, LineStyle
from simlab.show.figures.text import wrapped
from simlab.simulation.metrics.sources import EFFECTS
from simlab.study.storage.known_terms import declared
from simlab.study.storage.run import Run, RunSet

_HATCHES = dict(zip(EFFECTS, ("", "", "", "///", "\\\\\\", "...", "xxx"), strict=True))


def is_crossed(result: Run | RunSet) -> bool:
    """Return whether every run has the ANOVA terms of `engine=crossed`."""
    return all("anova_all" in run.terms for run in result.runs)


def anova(canvas: Canvas, result: Run | RunSet) -> None:
    """Stack the sources of variance along the grid or a swept number, or in a bar for each run."""
    if not is_crossed(result):
        raise InputError("anova: only engine=crossed splits the variance by its sources. Set it.")
    runs = result.runs
    words = canvas.words
    aesthetics = Aesthetics.read(runs, canvas.options)
    free = (key for key in numeric_keys(runs) if key not in aesthetics.keys)
    x = canvas.options.x or next(free, None)
    if x is None and any(len(run.values) == 1 for run in runs):
        _bars(canvas, runs)
        return
    along = XVariable.read(runs, x) if x else None
    frames = [run.decomposition.assign(run=i) for i, run in enumerate(runs)]
    if along:
        frames = [run.at_best.assign(run=i, value=along.values[i]) for i, run in enumerate(runs)]
    rows = pd.concat(frames, ignore_index=True)
    rows = rows[rows["term"].isin([*EFFECTS, "variance"]) & np.isfinite(rows["value"])]
    aesthetics.assign_remaining_keys(runs, along.keys if along else [], [])
    labels = []
    for panel, own in facet_panels(canvas, runs, rows, aesthetics, sharey=True):
        key = x or runs[own[RUN].iloc[0] if len(own) else 0].param
        values = (own if len(own) else rows)["value"].to_numpy()
        axis = GridAxis.choose(key, values, canvas.options.logx)
        if len(own):
            _stack(canvas, panel, axis, runs[0], own)
        labels.append(along.label(words) if along and [x] != along.keys else axis.label(words))
    for panel in canvas.panels:
        panel.set_ylim(bottom=0)
    canvas.label_axes(labels, words.term("variance", runs[0]))


def _nonzero_effects(rows: pd.DataFrame) -> pd.DataFrame:
    """Return a column for each effect that is not 0. A negative estimate is replaced by 0."""
    table = rows.pivot_table("estimate", "value", "term", dropna=False).clip(lower=0)
    return table[[name for name in EFFECTS if table[name].max() > 1e-9 * table["variance"].max()]]


def _variance(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of the variance, as reliable only where each of its sources is too."""
    total = rows[rows["term"] == "variance"]
    is_sound = rows[rows["term"].isin([*EFFECTS, "variance"])].groupby("value")["reliable"].all()
    return total.assign(reliable=total["value"].map(is_sound))


def _effect_style(name: str) -> dict[str, Any]:
    colour = LineStyle.of_term(declared(name)).colour
    return {"facecolor": colour, "edgecolor": "white", "linewidth": 0, "hatch": _HATCHES[name]}


def _stack(canvas: Canvas, panel: Axes, axis: GridAxis, run: Run, rows: pd.DataFrame) -> None:
    table = _nonzero_effects(rows)
    total = _variance(rows)
    x = axis.position(table.index.to_numpy())
    bottom = np.zeros(len(table))
    for name, heights in table.items():
        area = panel.fill_between(x, bottom, bottom + heights, alpha=0.85, **_effect_style(name))
        canvas.add_to_legend(canvas.words.term(name, run), area)
        bottom = bottom + heights.to_numpy()
    (style,) = marks.draw_lines(panel, axis, total.assign(series=0), {0: LineStyle(BLACK)}).values()
    canvas.add_to_legend(canvas.words.term("variance", run), style)
    axis.apply(panel)
    marks.cross_unreliable(canvas, panel, axis, total)


def _bars(canvas: Canvas, runs: list[Run]) -> None:
    runs = canvas.subsample(runs, 40, "runs")
    rows = pd.concat(run.at_best.assign(value=index) for index, run in enumerate(runs))
    table = _nonzero_effects(rows)
    total = _variance(rows)
    (panel,) = canvas.make_panels(rows_of_text=2 * len(runs) + 2)
    left = np.zeros(len(runs))
    for name, widths in table.items():
        bars = panel.barh(table.index, widths, 0.7, left, **_effect_style(name))
        canvas.add_to_legend(canvas.words.term(name, runs[0]), bars[0])
        left = left + widths.to_numpy()
    panel.hlines(total["value"], total["ci_low"], total["ci_high"], color=BLACK)
    for reliable, own in total.groupby("reliable"):
        fill = BLACK if reliable else "white"
        label = canvas.words.term("variance", runs[0]) if reliable else marks.UNRELIABLE
        canvas.plot(panel, label, own["estimate"], own["value"], "o", color=BLACK, mfc=fill)
    panel.set_yticks(range(len(runs)), [wrapped(canvas.words.run(run), 24) for run in runs])
    panel.set_ylim(len(runs) - 0.5, -0.5)
    canvas.label_axes(canvas.words.term("variance", runs[0]), "")
