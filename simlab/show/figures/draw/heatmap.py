"""A term in colour: over the grid and a swept key, or over two swept keys."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps, colors
from matplotlib.axes import Axes

from simlab.core.errors import InputError
from simlab.core.terms import coverage_terms, estimands_of
from simlab.core.words import rounded
from simlab.results.merging import RUN, level_indices, levels_of, value_of
from simlab.show.figures import marks, scales
from simlab.show.figures.aesthetics import Aesthetics, checked_key, numeric_keys, swept_keys
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.draw.along_grid import grid_axis
from simlab.show.figures.facets import facet_panels
from simlab.show.figures.selection import chosen_terms, shared_loss
from simlab.show.figures.style import BLACK
from simlab.show.figures.text import wrapped
from simlab.show.text.labels import key_label
from simlab.study.storage.known_terms import declared
from simlab.study.storage.run import Run, RunSet

_MOST_TICKS = 10
_MOST_IN_PIXELS = 4
_MOST_WRITTEN = 6
_PALE_ERRORS = 10
NO_TWO_AXES = (
    "heatmap: needs several runs with one grid, or two swept keys. Ask for curves or best."
)


def heatmap(canvas: Canvas, sweep: RunSet) -> None:
    """Draw a term over the swept key `by`, and over the grid or the swept key `x`."""
    runs = sweep.runs
    options = canvas.options
    words = canvas.words
    aesthetics = Aesthetics.read(runs, options)
    x = options.x and checked_key(runs, "x", options.x)
    by = options.by and checked_key(runs, "by", options.by)
    keys = dict.fromkeys([*numeric_keys(runs), *swept_keys(runs)])
    free = [key for key in keys if key not in (*aesthetics.keys, x, by)]
    if not (x or shares_grid(sweep)):
        if len(free) < (1 if by else 2):
            raise InputError(NO_TWO_AXES)
        x = free.pop(0 if by else 1)
    by = by or next(iter(free), RUN)
    term = options.term or _usual_term(runs)
    aesthetics.assign_remaining_keys(runs, [by, x] if x else [by], [])
    for run in runs:
        chosen_terms(run, [term])
    frames = (run.term(term).iloc[[run.best_index]] if x else run.term(term) for run in runs)
    rows = pd.concat((own.assign(run=i) for i, own in enumerate(frames)), ignore_index=True)
    targets = {run.terms[term].target for run in runs}
    target = targets.pop() if len(targets) == 1 else None
    shading = _shading(rows, target, declared(term, runs).unit == "rate")
    for panel, own in facet_panels(canvas, runs, rows, aesthetics, sharex=True):
        if x:
            mesh = _over_two_keys(canvas, panel, runs, own, (x, by), shading)
        else:
            present = [runs[i] for i in own[RUN].unique()]
            mesh = _over_the_grid(canvas, panel, present, term, by, shading)
    bar = canvas.figure.colorbar(mesh, ax=canvas.panels, label=words.term(term, runs[0]), aspect=30)
    if isinstance(norm := shading["norm"], colors.LogNorm):
        scales.log_ticks(bar.ax.yaxis, norm.vmin, norm.vmax)  # type: ignore[arg-type]
    keys_shown = f"{key_label(x or runs[0].param)} and {key_label(by)}"
    canvas.describe_terms([term], runs, f"in colour, over {keys_shown}")
    if target is not None:
        bar.ax.axhline(target, **marks.TARGET | {"zorder": 3})
        canvas.describe(f"White is the target, {target:g}.")
    across = words.key(x, on_axis=True) if x else grid_axis(canvas, runs[0]).label(words)
    canvas.label_axes(across, words.key(by, on_axis=True))


def suits(sweep: RunSet) -> bool:
    """Return whether a sweep gets a heat map when the user names no figure."""
    if shares_grid(sweep):
        return bool(numeric_keys(sweep.runs))
    has_term = all(_usual_term(sweep.runs) in run.terms for run in sweep.runs)
    return has_term and bool(estimands_of(sweep.runs[0].terms)) and len(swept_keys(sweep.runs)) == 2


def shares_grid(sweep: RunSet) -> bool:
    """Return whether a sweep has several runs, all with the same grid of several values."""
    first = sweep.runs[0]
    alike = (r.param == first.param and np.array_equal(r.values, first.values) for r in sweep.runs)
    return len(sweep.runs) > 1 and len(first.values) > 1 and all(alike)


def _usual_term(runs: list[Run]) -> str:
    coverage = coverage_terms(runs[0].terms)
    return next((t for t in coverage if all(t in run.terms for run in runs)), shared_loss(runs))


def _shading(rows: pd.DataFrame, target: float | None, is_rate: bool) -> dict[str, Any]:
    """Return the colours. A term with a target, such as a bias, is white there."""
    values = rows["estimate"][rows["reliable"] | ~rows["reliable"].any()]
    if target is not None:
        # A gap that chance could make must stay pale.
        gap = max((values - target).abs().max(), _PALE_ERRORS * rows["se"].median(), 1e-12)
        top = min(target + gap, 1) if is_rate else target + gap
        # Equal distances on both sides have equally strong colours.
        shades = colormaps["RdBu"](np.linspace(0, (1 + (top - target) / gap) / 2, 256))
        return {"norm": colors.Normalize(target - gap, top), "cmap": colors.ListedColormap(shades)}
    is_wide = values.max() > 10 * values.min() > 0
    norm = (colors.LogNorm if is_wide else colors.Normalize)(values.min(), values.max())
    return {"norm": norm, "cmap": colormaps["viridis_r"]}


def _over_the_grid(
    canvas: Canvas, panel: Axes, runs: list[Run], term: str, by: str, shading: dict[str, Any]
) -> Any:
    axis = grid_axis(canvas, runs[0])
    x = axis.position(axis.values)
    if by in numeric_keys(runs):
        runs = sorted(runs, key=lambda run: value_of(run, by) or 0)
    edges = scales.cell_edges(x, axis.scale == "log"), np.arange(len(runs) + 1) - 0.5
    # In a PDF, each panel that is drawn as pixels holds an image of the whole figure in memory.
    as_pixels = len(canvas.panels) <= _MOST_IN_PIXELS
    keywords: Any = {"rasterized": True} if as_pixels else {"edgecolors": "face", "linewidth": 0.2}
    mesh = panel.pcolormesh(*edges, [run.column(term) for run in runs], **shading, **keywords)
    y, k = np.nonzero([~run.column(term, "reliable") for run in runs])
    if len(y):
        canvas.plot(panel, marks.UNRELIABLE, x[k], y, "x", color="0.6", ms=2.5, zorder=3)
    lowest = axis.position(np.array([run.best.value for run in runs]))
    canvas.plot(panel, "best of its row", lowest, range(len(runs)), "o", color="white", mec=BLACK)
    labels = [canvas.words.value(by, value_of(run, by), runs) for run in runs]
    panel.set_yticks(*_ticks(labels, canvas.size_in_characters(panel)[1] / 3.5, 20))
    axis.apply(panel)
    return mesh


def _over_two_keys(
    canvas: Canvas,
    panel: Axes,
    runs: list[Run],
    rows: pd.DataFrame,
    keys: tuple[str, str],
    shading: dict[str, Any],
) -> Any:
    words = canvas.words
    across, down = ([words.value(key, v, runs) for v in levels_of(runs, key)] for key in keys)
    places = np.transpose([level_indices(runs, key) for key in keys])
    cells = np.full((len(down), len(across)), np.nan)
    is_small = max(cells.shape) <= _MOST_WRITTEN
    for row in rows.to_dict("records"):
        x, y = places[row[RUN]]
        cells[y, x] = row["estimate"]
        *colour, _ = shading["cmap"](shading["norm"](row["estimate"]))
        ink = "white" if np.dot(colour, [0.3, 0.6, 0.1]) < 0.5 else BLACK
        if is_small:
            text = rounded(row["estimate"], row["se"]).replace("-", "−")
            panel.text(x, y, text, color=ink, ha="center", va="center", size="small")
        if not row["reliable"]:
            canvas.plot(panel, marks.UNRELIABLE, x + 0.35, y + 0.3, "x", color="0.5", ms=3)
    edges = (np.arange(len(levels) + 1) - 0.5 for levels in (across, down))
    border = 0.5 if is_small else 0.0
    mesh = panel.pcolormesh(*edges, cells, **shading, edgecolors="white", linewidth=border)
    width, height = canvas.size_in_characters(panel)
    panel.set_xticks(*_ticks(across, width / 6, max(0.7 * width / len(across), 8)))
    panel.set_yticks(*_ticks(down, height / 3.5, 20))
    panel.tick_params(length=0)
    panel.spines[:].set_visible(False)
    if keys[1] not in numeric_keys(runs):  # names are read from the top
        panel.yaxis.set_inverted(True)
    return mesh


def _ticks(labels: list[str], room: float, width: float) -> tuple[range, list[str]]:
    step = math.ceil(len(labels) / min(_MOST_TICKS, max(int(room), 2)))
    return range(0, len(labels), step), [wrapped(label, width) for label in labels[::step]]
