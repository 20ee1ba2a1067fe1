"""The weights along the grid: the ridge trace."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simlab.common.arrays import Array
from simlab.common.errors import InputError
from simlab.figures import marks, scales
from simlab.figures.along_grid import grid_axis, grid_title
from simlab.figures.canvas import Canvas
from simlab.figures.dataset import sample_index
from simlab.figures.pens import BLACK, BLUE, COLOURS, Pen, shade
from simlab.results.run import Run
from simlab.text.labels import weight_name

_MOST_WEIGHTS, _MOST_NAMED = 32, 10


def weights(canvas: Canvas, result: Run, dataset: int | None = None) -> None:
    """Each weight's mean ± one standard deviation over datasets, or its value for one dataset."""
    if (mean := result.sample("weight_mean", "weights")) is None:
        raise InputError("weights: only a simulation on a basis has them. Ask for another figure.")
    sd, limit = result.arrays["weight_sd"], result.arrays.get("weight_limit")
    reliable, unit = result.column("weight_norm2", "reliable"), "weight (mean ± sd)"
    if dataset is not None:
        index = sample_index(result, dataset)
        mean, reliable, unit = result.arrays["weights"][index], reliable | True, "weight"
        sd, limit = 0 * mean, None if limit is None else result.arrays["limits"][index, 0]
    (panel,) = canvas.layout()
    if len(result.values) == 1:
        _side_by_side(canvas, panel, mean[0], sd[0], bool(reliable[0]))
        panel.set_title(grid_title(canvas, result, 0))
        canvas.label("index of the weight, j", unit)
        return
    shown = canvas.thinned(list(range(mean.shape[1])), _MOST_WEIGHTS, "weights")
    mean, sd, axis = mean[:, shown], sd[:, shown], grid_axis(canvas, result)
    rows = result.tidy("estimate", mean, {"series": np.array(shown)})
    rows = rows.assign(ci_low=(mean - sd).ravel(), ci_high=(mean + sd).ravel())
    few = len(shown) <= len(COLOURS)
    pens = {
        j: Pen.numbered(COLOURS[i], i) if few else Pen.numbered(shade(i, len(shown)), i % 3)
        for i, j in enumerate(shown)
    }
    drawn = marks.draw_lines(panel, axis, rows, pens, opacity=0.15 if few else 0.05)
    for j in shown[:: 1 if len(shown) <= _MOST_NAMED else -(-len(shown) // 5)]:
        canvas.name(weight_name(j), drawn[j])
    axis.apply(panel)
    marks.hatch_unreliable(
        canvas, panel, axis, pd.DataFrame({"value": result.values, "reliable": reliable})
    )
    sizes = np.abs(mean) + sd
    if limit is not None:
        sizes = np.vstack(
            [sizes, _mark_limit(canvas, panel, limit[shown], sizes, list(pens.values()))]
        )
    _spread_out(canvas, panel, np.nanmax(sizes[result.best_index]), np.nanmax(sizes))
    canvas.label(axis.label(canvas.words), unit)


def _side_by_side(canvas: Canvas, panel: Axes, mean: Array, sd: Array, reliable: bool) -> None:
    j = np.arange(len(mean))
    panel.axhline(0, color="0.8", linewidth=0.6)
    panel.vlines(j, mean - sd, mean + sd, color=BLUE, alpha=0.5)
    (points,) = panel.plot(j, mean, "o", color=BLUE, markerfacecolor=BLUE if reliable else "white")
    panel.locator_params(axis="x", integer=True)
    if not reliable:
        canvas.name(marks.UNRELIABLE, points)


def _mark_limit(canvas: Canvas, panel: Axes, limit: Array, sizes: Array, pens: list[Pen]) -> Array:
    """At the right edge, where the steps lead. Gives the sizes that the axis has to hold."""
    edge: Any = {
        "transform": panel.get_yaxis_transform(),
        "clip_on": False,
        "linestyle": "",
        "marker": "<",
    }
    is_near = np.abs(limit).max() < 1e6 * np.nanmax(sizes)
    for weight, pen in zip(limit, pens, strict=True) if is_near else []:
        panel.plot([1], [weight], color=pen.colour, **edge)
        panel.update_datalim([(1, weight)], updatex=False)
    name = "least squares" if is_near else "least squares (off the scale)"
    canvas.name(name, panel.plot([], [], "<", color=BLACK)[0])
    return np.abs(limit) * is_near


def _spread_out(canvas: Canvas, panel: Axes, usual: float, largest: float) -> None:
    """Keep the large weights of one end from pressing the others against 0."""
    log = canvas.look.logy
    if usual > 0 and (log or (log is None and largest > 30 * usual)):
        scales.log_through_zero(panel, "y", scales.next_power_of_ten(usual / 3), -largest, largest)
        panel.set_ylim(-2 * largest, 2 * largest)
    else:
        panel.autoscale_view(scalex=False)
