"""The figures of a sweep along its grid and its swept keys."""

import numpy as np
import pandas as pd
from matplotlib import colors
from matplotlib.axes import Axes

from simlab.core.errors import InputError
from simlab.results.run import RunSet
from simlab.views.figures import by_run, facets, marks
from simlab.views.figures.along_grid import chosen_terms
from simlab.views.figures.canvas import Canvas, literal
from simlab.views.figures.facets import checked_key, faceted, numeric_keys, swept_keys
from simlab.views.figures.marks import GridAxis
from simlab.views.labels import loss_label, term_label

_MOST_LINES = 10


def curves(canvas: Canvas, sweep: RunSet, by: str | None = None, term: str | None = None) -> None:
    """A term along the grid: a colour for each value of `by`, and a panel for the other keys.

    A run without a grid is a level line.
    """
    runs = facets.with_grid(sweep)
    if not runs:
        raise InputError("curves: no run of this sweep has a grid. Ask for best or differences.")
    (term,) = chosen_terms(runs[0], [term or _loss_term(sweep)])
    keys = swept_keys(sweep)
    if len({run.param for run in runs}) > 1 or (by is None and len(runs) <= 6):
        # Few runs share a panel, unless their grids are of different parameters.
        groups = facets.grouped(runs, lambda run: run.param)
        series, titled = {run.name: run.name for run in runs}, False
    else:
        by = by or min(keys, key=lambda key: (len(keys[key]) > _MOST_LINES, -len(keys[key])))
        by = checked_key(by, keys)
        groups, titled = faceted(runs, by, keys), True
        series = {run.name: facets.setting_label(run, by) or f"no {by}" for run in runs}
    labels = facets.distinct(series.values())
    ordered = len(labels) > 4 and (by or next(iter(keys), "")) in numeric_keys(sweep)
    named = labels if len(labels) <= _MOST_LINES else labels[:: -(-len(labels) // _MOST_LINES)]
    panels = canvas.layout(len(groups), sharey=True)
    for panel, (title, members) in zip(panels, groups.items(), strict=True):
        values = np.concatenate([run.values for run in members])
        axis = GridAxis.choose(members[0].param, values, canvas.look.logx)
        for run in members:
            label, rows = series[run.name], run.term(term)
            style = marks.pen(labels.index(label), len(labels), ordered)
            handle = marks.draw_estimates(panel, axis, rows, style)
            if label in named:
                canvas.name(label, handle)
            _cross_out(canvas, panel, axis, rows)
        axis.apply(panel)
        panel.set_title(literal(title if titled else "", 34))
        if panel is panels[0]:
            canvas.label(axis.label, term_label(term, runs[0]))
        if not titled:
            panel.set_xlabel(literal(axis.label))
    levels = [run for run in sweep.runs if len(run.values) == 1][: _MOST_LINES // 2]
    for index, run in enumerate(levels, start=len(labels)):
        row, style = run.term(term).iloc[0], marks.pen(index) | {"marker": ""}
        for panel in panels:
            name = run.name if row["reliable"] else f"{run.name} (unreliable mean)"
            canvas.name(name, panel.axhline(row["estimate"], **style))
            panel.axhspan(row["ci_low"], row["ci_high"], color=style["color"], alpha=0.2, lw=0)
    drawn = [*runs, *levels]
    marks.scale_losses(panels, [run.term(term) for run in drawn], canvas.look.logy)


def best(
    canvas: Canvas, sweep: RunSet, by: str | None = None, terms: list[str] | None = None
) -> None:
    """Each run's best loss and its parts, against a swept number or else run by run."""
    numeric = numeric_keys(sweep)
    by = checked_key(by, swept_keys(sweep)) if by else next(iter(numeric), None)
    shown = chosen_terms(sweep.runs[0], terms, with_noise=False)
    if by not in numeric or by is None or len(sweep.runs) == 2:
        by_run.parts(canvas, sweep, shown)
        return
    runs = [run for run in sweep.runs if run.point[by] is not None]
    groups = faceted(runs, by, swept_keys(sweep))
    panels = canvas.layout(len(groups), sharex=True, sharey=True)
    drawn: list[pd.DataFrame] = []
    values = np.array([run.point[by] for members in groups.values() for run in members], float)
    axis = GridAxis.choose(by, values, canvas.look.logx)
    for panel, (title, members) in zip(panels, groups.items(), strict=True):
        table = pd.concat(run.at_best.assign(value=float(run.point[by])) for run in members)
        rows = {term: table[table["term"] == term].sort_values("value") for term in shown}
        rows = {term: found for term, found in rows.items() if len(found)}
        marks.draw_terms(canvas, panel, axis, members[0], rows)
        panel.set_title(literal(title, 34))
        drawn += rows.values()
    marks.scale_losses(panels, drawn, canvas.look.logy)
    tuned = " at the best grid value" if facets.with_grid(sweep) and len(panels) == 1 else ""
    canvas.label(axis.label, loss_label(sweep.runs[0]) + tuned)


def heatmap(canvas: Canvas, sweep: RunSet, by: str | None = None, term: str | None = None) -> None:
    """A term over the grid and a swept key, with the best value of each row."""
    if not facets.shares_grid(sweep):
        raise InputError("heatmap: needs several runs with one grid. Ask for curves or best.")
    keys, first = swept_keys(sweep), sweep.runs[0]
    by = checked_key(by or next(iter([*numeric_keys(sweep), *keys])), keys)
    (term,) = chosen_terms(first, [term or _loss_term(sweep)])
    axis = GridAxis.choose(first.param, first.values, canvas.look.logx)
    x = axis.place(axis.values)
    everything = pd.concat(run.term(term) for run in sweep.runs)
    sound = everything["estimate"][everything["reliable"] | ~everything["reliable"].any()]
    wide = sound.max() > 10 * sound.min() > 0
    norm = (colors.LogNorm if wide else colors.Normalize)(sound.min(), sound.max())
    groups = faceted(sweep.runs, by, keys)
    panels = canvas.layout(len(groups), sharex=True)
    for panel, (title, members) in zip(panels, groups.items(), strict=True):
        if by in numeric_keys(sweep):
            members = sorted(members, key=lambda run: run.point[by] or 0)
        rows = [run.term(term) for run in members]
        cells = np.array([found["estimate"] for found in rows])
        edges = marks.cell_edges(x, axis.scale == "log"), np.arange(len(rows) + 1) - 0.5
        mesh = panel.pcolormesh(*edges, cells, norm=norm, cmap="viridis_r", rasterized=True)
        y, k = np.nonzero([~found["reliable"] for found in rows])
        if len(y):
            canvas.name("unreliable mean", panel.plot(x[k], y, "x", color="0.6", markersize=2.5)[0])
        lowest = axis.place(np.array([run.best.value for run in members]))
        (points,) = panel.plot(lowest, range(len(rows)), "o", color="white", mec=marks.BLACK)
        canvas.name("best of its row", points)
        step = -(-len(rows) // _MOST_LINES)
        labels = [literal(facets.value_label(run.point[by]), 20) for run in members[::step]]
        panel.set_yticks(range(0, len(rows), step), labels)
        axis.apply(panel)
        panel.set_title(literal(title, 34))
    canvas.figure.colorbar(mesh, ax=panels, label=term_label(term, first), aspect=30)
    canvas.label(axis.label, by)


def _cross_out(canvas: Canvas, panel: Axes, axis: GridAxis, rows: pd.DataFrame) -> None:
    doubtful = rows[~rows["reliable"]]
    if len(doubtful):
        x = axis.place(doubtful["value"].to_numpy())
        (crosses,) = panel.plot(x, doubtful["estimate"], "x", color=marks.GREY, mew=0.6)
        canvas.name("unreliable mean", crosses)


def _loss_term(sweep: RunSet) -> str:
    return sweep.runs[0].info["dataset_loss"]
