"""The figures of one run along its grid."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simlab.common.errors import InputError, suggest
from simlab.common.terms import PARTS, TERMS
from simlab.figures import marks, scales
from simlab.figures.canvas import Canvas
from simlab.figures.pens import BLACK, BLUE, GREY, Pen
from simlab.figures.scales import GridAxis
from simlab.figures.text import wrapped
from simlab.results.run import Run
from simlab.text.findings import some
from simlab.text.labels import has_grid, short_grid_value


def chosen_terms(result: Run, terms: list[str] | None, with_noise: bool = True) -> list[str]:
    """The terms asked for, else the study's own, else the loss and its parts."""
    present = result.info["terms"]
    usual = [*PARTS, result.info["dataset_loss"], *(["noise", "test_error"] if with_noise else [])]
    usual += [term for term in present if TERMS[term].theory]
    usual += ["all_rows_loss", *near_baseline([result])] if with_noise else []
    for term in terms or []:
        if term not in present:
            raise InputError(f"terms: this run has no {term}. {suggest(term, present)}")
    wanted = terms or result.config["plot"]["terms"] or []
    found = [term for term in wanted if term in present] or [t for t in usual if t in present]
    # A noise floor of 0 would only hide the axis.
    return [t for t in found if terms or t != "noise" or result.term(t)["estimate"].any()]


def near_baseline(runs: Sequence[Run]) -> list[str]:
    """A table's baseline, unless it is so far above the losses that it would press them flat."""
    if not all("baseline_loss" in run.info["terms"] for run in runs):
        return []
    largest = max(np.nanmax(run.column("expected_loss")) for run in runs)
    return ["baseline_loss"] if runs[0].column("baseline_loss")[0] < 3 * largest else []


def terms_of_all(canvas: Canvas, runs: Sequence[Run], terms: list[str] | None) -> list[str]:
    """The terms asked for, else the parts of any of these runs' losses, and the loss itself."""
    if not terms:
        usual = dict.fromkeys(t for run in runs for t in chosen_terms(run, None, with_noise=False))
        if {"excess_loss", "expected_loss"} <= usual.keys():
            del usual["excess_loss"]
        return sorted(usual, key=lambda term: (TERMS[term].theory, term.endswith("_loss")))
    for term in terms:
        lacking = [run for run in runs if term not in run.info["terms"]]
        if len(lacking) == len(runs):
            chosen_terms(runs[0], [term])
        if lacking:
            names = some([run.name for run in lacking], 3)
            canvas.notes.append(f"A figure leaves out {term} for {names}, which has no such term.")
    return terms


def shared_loss(runs: Sequence[Run]) -> str:
    """The loss that all of these runs have."""
    return (
        "excess_loss"
        if all("excess_loss" in run.info["terms"] for run in runs)
        else "expected_loss"
    )


def tradeoff(canvas: Canvas, result: Run, terms: list[str] | None = None) -> None:
    """The terms against the grid, or side by side if it has one value."""
    rows = {term: result.term(term) for term in chosen_terms(result, terms)}
    if len(result.values) == 1:
        _side_by_side(canvas, result, pd.concat(rows.values()))
        return
    (panel,) = canvas.layout()
    axis = grid_axis(canvas, result)
    marks.draw_terms(canvas, panel, axis, result, pd.concat(rows.values()))
    marks.scale_losses(canvas, rows.values())
    _mark_best(canvas, panel, axis, result)
    canvas.label(axis.label(canvas.words), canvas.words.unit(rows, [result]))


def losses(canvas: Canvas, result: Run) -> None:
    """How the loss of single datasets is spread about its mean."""
    (panel,) = canvas.layout()
    mean, name = result.term(result.info["dataset_loss"]), result.source.draw_loss
    if len(mean) == 1:
        _histogram(canvas, panel, result.arrays["losses"][:, 0], mean["estimate"][0], name)
        return
    axis = grid_axis(canvas, result)
    by_level = dict(zip(result.arrays["levels"], result.arrays["quantiles"].T, strict=True))
    x, apart = axis.place(result.values), axis.apart(result.values)
    for low, high, opacity in ((0.05, 0.95, 0.18), (0.25, 0.75, 0.35)):
        look = {"color": BLUE, "alpha": opacity}
        bottom, top = by_level[low], by_level[high]
        band = panel.fill_between(x[~apart], bottom[~apart], top[~apart], linewidth=0, **look)
        panel.vlines(x[apart], bottom[apart], top[apart], linewidth=6, **look)
        canvas.name(f"middle {high - low:.0%}", band)
    plain_mean = mean.assign(ci_low=np.nan, ci_high=np.nan)
    median = plain_mean.assign(estimate=by_level[0.5])
    pens = {"median": Pen.numbered(BLUE, 1), "mean": Pen.numbered(BLACK, 0)}
    both = pd.concat([median.assign(series="median"), plain_mean.assign(series="mean")])
    for label, pen in marks.draw_lines(panel, axis, both, pens).items():
        canvas.name(label, pen)
    axis.apply(panel)
    marks.hatch_unreliable(canvas, panel, axis, mean)
    ends = [median.assign(estimate=by_level[level]) for level in (0.05, 0.95)]
    marks.scale_losses(canvas, [plain_mean, *ends])
    canvas.label(axis.label(canvas.words), name)


def choices(canvas: Canvas, result: Run) -> None:
    """How often each λ was chosen, beside the one that is best on average."""
    table = result.choices
    if table.empty:
        raise InputError("choices: only learner=tuned chooses its λ. Ask for another figure.")
    (panel,) = canvas.layout()
    axis = GridAxis.choose(result.info["tuned"], table["lambda"].to_numpy(), canvas.look.logx)
    x, name = axis.place(axis.values), canvas.words.key(axis.key)
    edges = (
        scales.cell_edges(x, axis.scale == "log") if len(x) > 1 else x * [0.9, 1.1] + [-0.1, 0.1]
    )
    bars = panel.bar(
        edges[:-1], table["share"], np.diff(edges), align="edge", color=BLUE, ec="white", lw=0.3
    )
    canvas.name(f"chosen {name}", bars[0])
    axis.apply(panel)
    best = x[int(table["excess_loss"].argmin())]
    canvas.name(f"best fixed {name}", panel.axvline(best, color=BLACK, linestyle="--"))
    canvas.label(axis.label(canvas.words), "share of datasets")


def draw_intervals(
    canvas: Canvas, panel: Axes, labels: list[str], rows: pd.DataFrame, colours: list[object]
) -> None:
    """A labelled row for each estimate with its interval. An unreliable one is hollow."""
    for place, (colour, (_, row)) in enumerate(zip(colours, rows.iterrows(), strict=True)):
        panel.hlines(place, row["ci_low"], row["ci_high"], color=colour)
        fill = colour if row["reliable"] else "white"
        (point,) = panel.plot(row["estimate"], place, "o", color=colour, markerfacecolor=fill)
        if not row["reliable"]:
            canvas.name(marks.UNRELIABLE, point)
    width = min(60, 0.6 * canvas.characters(panel)[0])
    panel.set_yticks(range(len(labels)), [wrapped(label, width) for label in labels])
    panel.set_ylim(len(labels) - 0.5, -0.5)
    panel.grid(axis="y", color="0.92", linewidth=0.6)
    panel.set_axisbelow(True)
    # Long row labels leave little width for numbers.
    panel.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])


def _side_by_side(canvas: Canvas, result: Run, rows: pd.DataFrame) -> None:
    (panel,) = canvas.layout(rows_of_text=len(rows) + 1)
    terms = list(rows["term"])
    labels = [canvas.words.term(term, result, terms) for term in terms]
    draw_intervals(canvas, panel, labels, rows, [Pen.of_term(term).colour for term in terms])
    positive, log = rows["estimate"][rows["estimate"] > 0], canvas.look.logx
    wild = not rows["reliable"].all() and positive.max() > 100 * positive.min()
    if log or (log is None and wild):
        if 0 < len(positive) < len(rows):
            # A bias² can come out at or under 0.
            threshold = scales.next_power_of_ten(positive.min())
            scales.log_through_zero(panel, "x", threshold, *panel.dataLim.intervalx)
        else:
            panel.set_xscale("log")
            scales.log_ticks(panel.xaxis, positive.min(), positive.max())
    else:
        panel.set_xlim(left=min(0, panel.get_xlim()[0]))
    if has_grid(result):
        panel.set_title(grid_title(canvas, result, 0))
    canvas.label(canvas.words.unit(terms, [result]), "")


def _histogram(canvas: Canvas, panel: Axes, values: np.ndarray, mean: float, name: str) -> None:
    values = values[np.isfinite(values)]
    log = canvas.look.logx
    log = (values.max() > 30 * np.median(values) if log is None else log) and values.min() > 0
    spacing = np.geomspace if log else np.linspace
    low, high = values.min(), values.max()
    edges = np.array([0.9 * low, 1.1 * high + 1e-300])
    if high - low > 1e-9 * high:
        edges = spacing(low, high, 41)
    panel.stairs(np.histogram(values, edges)[0], edges, fill=True, color=BLUE, alpha=0.5)
    panel.set_xscale("log" if log else "linear")
    canvas.name("median", panel.axvline(float(np.median(values)), color=BLUE, linestyle="--"))
    canvas.name("mean", panel.axvline(mean, color=BLACK))
    canvas.label(name, "datasets")


def grid_axis(canvas: Canvas, result: Run) -> GridAxis:
    """The x axis for a run's grid."""
    return GridAxis.choose(result.param, result.values, canvas.look.logx)


def grid_title(canvas: Canvas, result: Run, index: int) -> str:
    """Nothing for a run without a grid."""
    name = canvas.words.key(result.param)
    return short_grid_value(result, index, name) if has_grid(result) else ""


def _mark_best(canvas: Canvas, panel: Axes, axis: GridAxis, result: Run) -> None:
    x = axis.place(np.array([result.best.value]))[0]
    line = panel.axvline(x, color=GREY, linewidth=0.6, zorder=1)
    canvas.name("best" if result.best.reliable else "lowest, but unreliable", line)
