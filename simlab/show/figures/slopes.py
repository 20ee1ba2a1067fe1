"""Straight lines on log axes, whose slopes are rates of convergence."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simlab.core.errors import InputError
from simlab.core.inference.slope import log_log_slope
from simlab.core.words import with_error
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.scales import GridAxis
from simlab.show.figures.style import LineStyle


def draw_slopes(
    canvas: Canvas,
    panel: Axes,
    axis: GridAxis,
    rows: pd.DataFrame,
    styles: Mapping[Any, LineStyle],
    names: Mapping[Any, str],
) -> None:
    """If the option `slope` is set, fit a line to each `series`, and write its slope by it."""
    if not canvas.options.slope:
        return
    rows = rows[(rows["value"] > 0) & (rows["estimate"] > 0) & np.isfinite(rows["se"])]
    series = [(name, own) for name, own in rows.groupby("series") if own["value"].nunique() > 1]
    if not series:
        raise InputError("slope: needs a line with two points above 0. Sweep a number, such as N.")
    for place, (name, own) in enumerate(series):
        x, y, se = (own[column].to_numpy(float) for column in ("value", "estimate", "se"))
        line, colour = log_log_slope(x, y, se), styles[name].colour
        ends = np.array([x.min(), x.max()])
        panel.plot(
            axis.position(ends), line.factor * ends**line.slope, color=colour, lw=0.5, alpha=0.7
        )
        mark = "" if own["reliable"].all() else f" ({canvas.words.say('unreliable')})"
        text = f"{canvas.words.say('slope')} {with_error(line.slope, line.se)}{mark}"
        # The free corner is on the left: under falling lines, and over rising ones.
        is_falling = series[0][1].sort_values("value")["estimate"].diff().sum() < 0
        if is_falling:
            corner, lines = (0.03, 0.03), len(series) - 1 - place
        else:
            corner, lines = (0.03, 0.97), -1 - place
        offset: Any = {"xytext": (0, 1.3 * lines), "textcoords": "offset fontsize", "color": colour}
        panel.annotate(
            text.replace("-", "−"), corner, xycoords="axes fraction", va="bottom", **offset
        )
        which = ", ".join(filter(None, [panel.get_title(), names[name]]))
        canvas.findings.append(f"{which}: {text}" if which else text)
