"""The figures of one run along its grid."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simlab.core.arrays import Array
from simlab.core.errors import InputError, suggest
from simlab.show.figures import marks, scales
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.scales import GridAxis
from simlab.show.figures.selection import chosen_terms, sample_index
from simlab.show.figures.style import BLACK, BLUE, COLOURS, GREY, RED, LineStyle, sequential_colours
from simlab.show.text.labels import has_grid, key_label, short_grid_value, weight_name
from simlab.study.storage.run import Run

_MOST_WEIGHTS = 32
_MOST_NAMED = 10
_MOST_PATHS = 100


def tradeoff(canvas: Canvas, result: Run) -> None:
    """Draw the terms along the grid, or side by side if the grid has one value."""
    rows = {term: result.term(term) for term in chosen_terms(result, canvas.options.terms)}
    table = pd.concat(each.assign(series=term) for term, each in rows.items())
    if len(result.values) == 1:
        _terms_side_by_side(canvas, result, table)
        canvas.describe_terms(list(rows), [result], "with 95% intervals")
        return
    how = f"against {key_label(result.param)}, with 95% intervals"
    canvas.describe_terms(list(rows), [result], how)
    (panel,) = canvas.make_panels()
    axis = grid_axis(canvas, result)
    styles = {term: LineStyle.of_term(result.terms[term]) for term in rows}
    for term, style in marks.draw_lines(panel, axis, table, styles).items():
        canvas.add_to_legend(canvas.words.term(term, result, styles), style)
    axis.apply(panel)
    names = {term: result.terms[term].label for term in rows}
    marks.draw_slopes(canvas, panel, axis, table, styles, names)
    marks.hatch_unreliable(canvas, panel, axis, table)
    marks.scale_losses(canvas, rows.values(), marks.draw_targets(canvas, panel, [result], rows))
    if canvas.options.dataset is None:
        _mark_best(canvas, panel, axis, result)
    canvas.label_axes(axis.label(canvas.words), canvas.words.unit(rows, [result]))


def losses(canvas: Canvas, result: Run) -> None:
    """Draw the distribution of the loss over datasets: quantiles, or a histogram."""
    (panel,) = canvas.make_panels()
    mean = result.term(result.record.dataset_loss)
    name = result.problem.draw_loss
    if len(mean) == 1:
        _histogram(canvas, panel, result.arrays["losses"][:, 0], mean["estimate"][0], name)
        return
    axis = grid_axis(canvas, result)
    by_level = dict(zip(result.arrays["levels"], result.arrays["quantiles"].T, strict=True))
    x = axis.position(result.values)
    apart = axis.is_off_scale(result.values)
    for low, high, opacity in ((0.05, 0.95, 0.18), (0.25, 0.75, 0.35)):
        keywords = {"color": BLUE, "alpha": opacity}
        bottom, top = by_level[low], by_level[high]
        band = panel.fill_between(x[~apart], bottom[~apart], top[~apart], linewidth=0, **keywords)
        panel.vlines(x[apart], bottom[apart], top[apart], linewidth=6, **keywords)
        canvas.add_to_legend(f"middle {high - low:.0%}", band)
    plain_mean = mean.assign(ci_low=np.nan, ci_high=np.nan)
    median = plain_mean.assign(estimate=by_level[0.5])
    styles = {"median": LineStyle.numbered(BLUE, 1), "mean": LineStyle.numbered(BLACK, 0)}
    both = pd.concat([median.assign(series="median"), plain_mean.assign(series="mean")])
    for label, style in marks.draw_lines(panel, axis, both, styles).items():
        canvas.add_to_legend(label, style)
    axis.apply(panel)
    marks.hatch_unreliable(canvas, panel, axis, mean)
    ends = [median.assign(estimate=by_level[level]) for level in (0.05, 0.95)]
    marks.scale_losses(canvas, [plain_mean, *ends])
    canvas.label_axes(axis.label(canvas.words), name)


def paths(canvas: Canvas, result: Run) -> None:
    """Draw a thin line along the grid for each dataset, and the mean of all as a thick one."""
    records = result.records.rename(columns={"loss": "expected_loss"})
    words = canvas.words
    K = len(result.values)
    present = [name for name in records.dropna(axis=1, how="all") if name in result.terms]
    terms = canvas.options.terms or present[:2]
    if wrong := set(terms) - set(present):
        term = min(wrong)
        raise InputError(f"terms: the records have no {term}. {suggest(term, present)}")
    if K == 1 or not terms:
        raise InputError("paths: needs a grid of several values, and a loss. Ask for losses.")
    (panel,) = canvas.make_panels()
    axis = grid_axis(canvas, result)
    order = np.argsort(result.values, kind="stable")
    ranges = []
    x = axis.position(result.values[order])
    colours = {term: LineStyle.of_term(result.terms[term]).colour for term in terms}
    colours |= {"expected_loss": RED, "train_error": BLUE}
    styles = {term: LineStyle(colours[term], width=1.5) for term in terms}
    for term, style in styles.items():
        each = records[term].to_numpy().reshape(K, -1)[order, :_MOST_PATHS]
        panel.plot(x, each, color=style.colour, lw=0.4, alpha=0.15)
        canvas.add_to_legend(words.term(term, result), style)
        quantiles = np.nanquantile(each, [0.02, 0.98], axis=1)
        ranges += [result.term(term).assign(estimate=q) for q in quantiles]
    means = pd.concat(result.term(term).assign(series=term) for term in terms)
    marks.draw_lines(panel, axis, means, styles)
    canvas.add_to_legend(words.say("single datasets"), LineStyle(GREY, width=0.4))
    axis.apply(panel)
    marks.hatch_unreliable(canvas, panel, axis, means)
    marks.draw_targets(canvas, panel, [result], terms)
    marks.scale_losses(canvas, ranges)
    canvas.label_axes(axis.label(words), words.unit(terms, [result]))


def choices(canvas: Canvas, result: Run) -> None:
    """Draw how often each grid value was chosen, and mark the value that is best on average."""
    table = result.choices
    if not result.record.tuned:
        raise InputError(
            "choices: only learner=tuned chooses a grid value. Ask for another figure."
        )
    (panel,) = canvas.make_panels()
    axis = GridAxis.choose(result.record.tuned, table["lambda"].to_numpy(), canvas.options.logx)
    x = axis.position(axis.values)
    name = canvas.words.key(axis.key)
    if len(x) > 1:
        edges = scales.cell_edges(x, axis.scale == "log")
    else:
        edges = x * [0.9, 1.1] + [-0.1, 0.1]
    bars = panel.bar(
        edges[:-1], table["share"], np.diff(edges), align="edge", color=BLUE, ec="white", lw=0.3
    )
    canvas.add_to_legend(f"chosen {name}", bars[0])
    axis.apply(panel)
    best = x[int(table[result.record.dataset_loss].argmin())]
    canvas.add_to_legend(f"best fixed {name}", panel.axvline(best, color=BLACK, linestyle="--"))
    canvas.label_axes(axis.label(canvas.words), "share of datasets")


def _terms_side_by_side(canvas: Canvas, result: Run, rows: pd.DataFrame) -> None:
    (panel,) = canvas.make_panels(rows_of_text=len(rows) + 1)
    terms = list(rows["term"])
    labels = [canvas.words.term(term, result, terms) for term in terms]
    colours = [LineStyle.of_term(result.terms[term]).colour for term in terms]
    marks.draw_intervals(canvas, panel, labels, rows, colours)
    have_targets = marks.draw_targets(canvas, panel, [result], terms, across=False)
    positive = rows["estimate"][rows["estimate"] > 0]
    log = canvas.options.logx
    wild = not rows["reliable"].all() and positive.max() > 100 * positive.min()
    if log or (log is None and wild):
        if 0 < len(positive) < len(rows):
            # A bias² can come out at or under 0.
            threshold = scales.next_power_of_ten(positive.min())
            scales.set_symlog_scale(panel, "x", threshold, *panel.dataLim.intervalx)
        else:
            panel.set_xscale("log")
            scales.log_ticks(panel.xaxis, positive.min(), positive.max())
    elif not have_targets:
        panel.set_xlim(left=min(0, panel.get_xlim()[0]))
    if has_grid(result):
        panel.set_title(grid_title(canvas, result, 0))
    canvas.label_axes(canvas.words.unit(terms, [result]), "")


def _histogram(canvas: Canvas, panel: Axes, values: np.ndarray, mean: float, name: str) -> None:
    values = values[np.isfinite(values)]
    log = canvas.options.logx
    log = (values.max() > 30 * np.median(values) if log is None else log) and values.min() > 0
    spacing = np.geomspace if log else np.linspace
    low, high = values.min(), values.max()
    edges = np.array([0.9 * low, 1.1 * high + 1e-300])
    if high - low > 1e-9 * high:
        edges = spacing(low, high, 41)
    panel.stairs(np.histogram(values, edges)[0], edges, fill=True, color=BLUE, alpha=0.5)
    panel.set_xscale("log" if log else "linear")
    median = panel.axvline(float(np.median(values)), color=BLUE, linestyle="--")
    canvas.add_to_legend("median", median)
    canvas.add_to_legend("mean", panel.axvline(mean, color=BLACK))
    canvas.label_axes(name, "datasets")


def grid_axis(canvas: Canvas, result: Run) -> GridAxis:
    """Return the x axis for a run's grid."""
    return GridAxis.choose(result.param, result.values, canvas.options.logx)


def grid_title(canvas: Canvas, result: Run, index: int) -> str:
    """Return a title that names one grid value. It is empty for a run without a grid."""
    return short_grid_value(result, index, canvas.words.key(result.param))


def _mark_best(canvas: Canvas, panel: Axes, axis: GridAxis, result: Run) -> None:
    x = axis.position(np.array([result.best.value]))[0]
    line = panel.axvline(x, color=GREY, linewidth=0.6, zorder=1)
    canvas.add_to_legend("best" if result.best.reliable else "lowest, but unreliable", line)
    canvas.describe(f"The thin upright line is at the best {key_label(result.param)}.")


def weights(canvas: Canvas, result: Run) -> None:
    """Draw each weight's mean ± one standard deviation, or its value for one dataset."""
    if (mean := result.sample("weight_mean", "weights")) is None:
        raise InputError("weights: only a simulation on a basis has them. Ask for another figure.")
    sd = result.arrays["weight_sd"]
    limit = result.arrays.get("weight_limit")
    reliable = result.column("weight_norm2", "reliable")
    unit = "weight (mean ± sd)"
    if canvas.options.dataset is not None:
        index = sample_index(result, canvas.options.dataset)
        mean = result.arrays["weights"][index]
        reliable = np.ones_like(reliable)
        unit = "weight"
        sd = 0 * mean
        limit = None if limit is None else result.arrays["limits"][index, 0]
    (panel,) = canvas.make_panels()
    if len(result.values) == 1:
        _weights_side_by_side(canvas, panel, mean[0], sd[0], bool(reliable[0]))
        panel.set_title(grid_title(canvas, result, 0))
        canvas.label_axes("index of the weight, j", unit)
        return
    shown = canvas.subsample(list(range(mean.shape[1])), _MOST_WEIGHTS, "weights")
    mean = mean[:, shown]
    sd = sd[:, shown]
    axis = grid_axis(canvas, result)
    rows = result.tidy("estimate", mean, {"series": np.array(shown)})
    rows = rows.assign(ci_low=(mean - sd).ravel(), ci_high=(mean + sd).ravel())
    few = len(shown) <= len(COLOURS)
    colours = COLOURS if few else sequential_colours(len(shown))
    styles = {j: LineStyle.numbered(colours[i], i if few else i % 3) for i, j in enumerate(shown)}
    drawn = marks.draw_lines(panel, axis, rows, styles, opacity=0.15 if few else 0.05)
    step = 1 if len(shown) <= _MOST_NAMED else math.ceil(len(shown) / 5)
    for j in shown[::step]:
        canvas.add_to_legend(weight_name(j), drawn[j])
    axis.apply(panel)
    reliability = pd.DataFrame({"value": result.values, "reliable": reliable})
    marks.hatch_unreliable(canvas, panel, axis, reliability)
    sizes = np.abs(mean) + sd
    if limit is not None:
        marked = _mark_least_squares(canvas, panel, limit[shown], sizes, colours)
        sizes = np.vstack([sizes, marked])
    _scale_weights(canvas, panel, np.nanmax(sizes[result.best_index]), np.nanmax(sizes))
    canvas.label_axes(axis.label(canvas.words), unit)


def _weights_side_by_side(
    canvas: Canvas, panel: Axes, mean: Array, sd: Array, reliable: bool
) -> None:
    j = np.arange(len(mean))
    panel.axhline(0, color="0.8", linewidth=0.6)
    panel.vlines(j, mean - sd, mean + sd, color=BLUE, alpha=0.5)
    (points,) = panel.plot(j, mean, "o", color=BLUE, markerfacecolor=BLUE if reliable else "white")
    panel.locator_params(axis="x", integer=True)
    if not reliable:
        canvas.add_to_legend(marks.UNRELIABLE, points)


def _mark_least_squares(
    canvas: Canvas, panel: Axes, limit: Array, sizes: Array, colours: Sequence[str]
) -> Array:
    """Mark the least-squares weights, the `limit` of gradient descent, at the right edge.

    Return the absolute values that the y axis must hold; zeros, if the marks are off the scale.
    """
    edge: Any = {"transform": panel.get_yaxis_transform(), "clip_on": False}
    is_near = np.abs(limit).max() < 1e6 * np.nanmax(sizes)
    if is_near:
        for weight, colour in zip(limit, colours, strict=False):
            panel.plot([1], [weight], "<", color=colour, **edge)
            panel.update_datalim([(1, weight)], updatex=False)
    name = "least squares" if is_near else "least squares (off the scale)"
    canvas.plot(panel, name, [], [], "<", color=BLACK)
    return np.abs(limit) * is_near


def _scale_weights(canvas: Canvas, panel: Axes, usual: float, largest: float) -> None:
    """Use a symmetric log scale if the largest weights would make the usual ones look like 0."""
    log = canvas.options.logy
    if usual > 0 and (log or (log is None and largest > 30 * usual)):
        scales.set_symlog_scale(panel, "y", scales.next_power_of_ten(usual / 3), -largest, largest)
        panel.set_ylim(-2 * largest, 2 * largest)
    else:
        panel.autoscale_view(scalex=False)
