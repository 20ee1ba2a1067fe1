"""Draw estimates as lines or points, with their intervals, slopes and marks of doubt."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from simlab.core.arrays import Array
from simlab.core.errors import InputError
from simlab.core.inference.slope import log_log_slope
from simlab.core.words import with_error
from simlab.show.figures import scales
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.scales import GridAxis
from simlab.show.figures.style import GREY, LineStyle
from simlab.show.figures.text import wrapped
from simlab.study.storage.run import Run

_HATCH: Any = {"facecolor": "0.96", "edgecolor": "0.8", "hatch": "///", "linewidth": 0}
_FEW_POINTS = 12
TARGET: Any = {"color": "0.25", "linewidth": 0.7, "linestyle": (0, (4, 2)), "zorder": 1}
UNRELIABLE = "unreliable mean"
_ZERO = "0, or under the scale"


def draw_lines(
    panel: Axes,
    axis: GridAxis,
    rows: pd.DataFrame,
    styles: Mapping[Any, LineStyle],
    opacity: float = 0.2,
) -> dict[Any, LineStyle]:
    """Draw a line and a band for each `series` of a tidy frame. A lone point gets an error bar.

    Return each series' style as a legend should show it: with a marker only if one was drawn.
    """
    rows = rows.sort_values("value", kind="stable", ignore_index=True)
    values = rows["value"].to_numpy(dtype=float)
    rows = rows.assign(x=axis.position(values), apart=axis.is_off_scale(values))
    rows["apart"] |= (~rows["apart"]).groupby(rows["series"]).transform("sum") == 1
    drawn = {name: styles[name] for name in styles if name in set(rows["series"])}
    _lineplot(panel, rows[~rows["apart"]], drawn)
    for name, own in rows.groupby("series", sort=False):
        style = drawn[name]
        joined = own[~own["apart"]]
        apart = own[own["apart"]]
        band = joined["x"], joined["ci_low"], joined["ci_high"]
        # On a log scale, a band that reaches an exact 0 would drop off the axis.
        is_bare = (joined["estimate"] == 0) & (joined["ci_high"] == 0)
        # The baseline is only a landmark, and its wide band would hide the other lines.
        is_bare |= name == "baseline_loss"
        panel.fill_between(*band, where=~is_bare, color=style.colour, alpha=opacity, linewidth=0)
        if len(apart):
            bars = apart["x"], apart["ci_low"], apart["ci_high"]
            panel.vlines(*bars, color=style.colour, alpha=0.5)
        is_few = len(own) <= _FEW_POINTS and own["estimate"].nunique() > 1
        marked = own if is_few and style.marker else apart
        if len(marked):
            panel.plot(marked["x"], marked["estimate"], **style.points)
        else:
            drawn[name] = replace(style, marker="")
    return drawn


def _lineplot(panel: Axes, rows: pd.DataFrame, styles: Mapping[Any, LineStyle]) -> None:
    dashes = {str(style.dashes): style.dashes or "" for style in styles.values()}
    # seaborn would join a line across a missing value.
    rows = rows.assign(segment=(~np.isfinite(rows["estimate"])).groupby(rows["series"]).cumsum())
    own = [styles[name] for name in rows["series"]]
    rows = rows.assign(dashes=[str(s.dashes) for s in own], width=[s.width for s in own])
    if not np.isfinite(rows["estimate"]).any():
        return
    labels = panel.get_xlabel(), panel.get_ylabel()
    colours = {name: style.colour for name, style in styles.items()}
    keywords = {"hue": "series", "palette": colours, "hue_order": list(colours)}
    keywords |= {"style": "dashes", "dashes": dashes, "units": "segment"}
    widths = {width: width * mpl.rcParams["lines.linewidth"] for width in rows["width"]}
    keywords |= {"size": "width", "sizes": widths}
    sns.lineplot(rows, x="x", y="estimate", estimator=None, legend=False, ax=panel, **keywords)
    panel.set_xlabel(labels[0], visible=True)
    panel.set_ylabel(labels[1], visible=True)


def draw_targets(
    canvas: Canvas, panel: Axes, runs: Iterable[Run], terms: Collection[str], across: bool = True
) -> list[float]:
    """Draw a line at the target of each term that has one, `across` the panel or upright.

    Return the targets, if every term has one.
    """
    kinds = [run.terms[term] for run in runs for term in terms if term in run.terms]
    targets = {kind.target: kind for kind in kinds if kind.target is not None}
    for target, kind in targets.items():
        draw_line = panel.axhline if across else panel.axvline
        canvas.add_to_legend("target", draw_line(target, **TARGET))
        canvas.describe(f"The dashed line at {target:g} is the target of the {kind.label}.")
    return list(targets) if all(kind.target is not None for kind in kinds) else []


def hatch_unreliable(canvas: Canvas, panel: Axes, axis: GridAxis, rows: pd.DataFrame) -> None:
    """Hatch each range of values that has unreliable rows, out to halfway to its neighbours."""
    reliable = rows.groupby("value")["reliable"].all()
    limits = panel.get_xlim()
    x = axis.position(reliable.index.to_numpy(dtype=float))
    edges = scales.cell_edges(x, axis.scale == "log") if len(x) > 1 else limits
    changes = np.flatnonzero(np.diff(np.pad(~reliable.to_numpy(), 1)))
    for start, stop in changes.reshape(-1, 2):
        span = panel.axvspan(edges[start], edges[stop], zorder=0, **_HATCH)
        canvas.add_to_legend(UNRELIABLE, span)
    panel.set_xlim(limits, auto=None)


def cross_unreliable(canvas: Canvas, panel: Axes, axis: GridAxis, rows: pd.DataFrame) -> None:
    """Put a cross on each unreliable estimate. Unlike hatching, it shows which line is meant."""
    if len(unreliable := rows[~rows["reliable"]]):
        x = axis.position(unreliable["value"].to_numpy(dtype=float))
        canvas.plot(panel, UNRELIABLE, x, unreliable["estimate"], "x", color=GREY, mew=0.6)


def scale_losses(
    canvas: Canvas, frames: Iterable[pd.DataFrame], targets: Collection[float] = ()
) -> None:
    """Choose the scale and the range of every panel's y axis, to fit the curves in `frames`.

    The axis of terms with `targets` holds those, and need not start at 0.
    """
    if targets and not canvas.options.logy:
        rows = pd.concat(frames)
        ends = [*targets, *rows["estimate"], *rows[rows["reliable"]][["ci_low", "ci_high"]].stack()]
        low, high = np.nanmin(ends), np.nanmax(ends)
        if high > low:
            for panel in canvas.panels:
                canvas.limit_y(panel, low - 0.05 * (high - low), high + 0.05 * (high - low))
        return
    if (found := scales.loss_range(frames, canvas.options.logy)) is None:
        return
    bottom, top, log = found
    for panel in canvas.panels:
        if log:
            panel.set_yscale("log")
            scales.log_ticks(panel.yaxis, bottom, top)
            _mark_zeros(canvas, panel, (canvas.options.ylim or (None,))[0] or bottom)
        canvas.limit_y(panel, bottom, top)


def _mark_zeros(canvas: Canvas, panel: Axes, bottom: float) -> None:
    """End each line where it falls to 0, which a log scale cannot show, and put markers there."""
    for line in canvas.new_lines(panel):
        if line.get_transform() is not panel.transData:
            continue
        x, y = (np.asarray(values, dtype=float) for values in line.get_data())
        if (zero := y < 1e-6 * bottom).any():
            line.set_ydata(np.where(y < bottom, np.nan, y))
            places: Array = x[y < bottom] if len(x) <= 2 * _FEW_POINTS else x[zero][::5]
            hollow = {"color": line.get_color(), "markerfacecolor": "white", "markeredgewidth": 0.7}
            heights = np.full_like(places, 0.025)
            edge = panel.get_xaxis_transform()
            canvas.plot(panel, _ZERO, places, heights, "v", transform=edge, **hollow)


def draw_intervals(
    canvas: Canvas, panel: Axes, labels: list[str], rows: pd.DataFrame, colours: list[str]
) -> None:
    """Draw a labelled row for each estimate and its interval. An unreliable point is hollow."""
    for place, (colour, (_, row)) in enumerate(zip(colours, rows.iterrows(), strict=True)):
        panel.hlines(place, row["ci_low"], row["ci_high"], color=colour)
        fill = colour if row["reliable"] else "white"
        (point,) = panel.plot(row["estimate"], place, "o", color=colour, markerfacecolor=fill)
        if not row["reliable"]:
            canvas.add_to_legend(UNRELIABLE, point)
    label_rows(canvas, panel, labels)


def label_rows(canvas: Canvas, panel: Axes, labels: list[str]) -> None:
    """Give a panel a row for each label, from the top down."""
    width = min(60, 0.6 * canvas.size_in_characters(panel)[0])
    panel.set_yticks(range(len(labels)), [wrapped(label, width) for label in labels])
    panel.set_ylim(len(labels) - 0.5, -0.5)
    panel.grid(axis="y", color="0.92", linewidth=0.6)
    panel.set_axisbelow(True)
    # Long row labels leave little width for numbers.
    panel.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])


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
    # The free corner is on the left: under falling lines, and over rising ones.
    is_falling = series[0][1].sort_values("value")["estimate"].diff().sum() < 0
    corner = 0.03, 0.03 if is_falling else 0.97
    for place, (name, own) in enumerate(series):
        x, y, se = (own[column].to_numpy(float) for column in ("value", "estimate", "se"))
        line = log_log_slope(x, y, se)
        colour = styles[name].colour
        ends = np.array([x.min(), x.max()])
        heights = line.factor * ends**line.slope
        panel.plot(axis.position(ends), heights, color=colour, lw=0.5, alpha=0.7)
        mark = "" if own["reliable"].all() else f" ({canvas.words.say('unreliable')})"
        text = f"{canvas.words.say('slope')} {with_error(line.slope, line.se)}{mark}"
        lines = (len(series) if is_falling else 0) - 1 - place
        offset: Any = {"xytext": (0, 1.3 * lines), "textcoords": "offset fontsize", "color": colour}
        panel.annotate(
            text.replace("-", "−"), corner, xycoords="axes fraction", va="bottom", **offset
        )
        which = ", ".join(filter(None, [panel.get_title(), names[name]]))
        canvas.findings.append(f"{which}: {text}" if which else text)
