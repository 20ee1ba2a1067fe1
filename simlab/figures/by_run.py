"""Figures with a row for each run."""

import pandas as pd
from matplotlib.axes import Axes

from simlab.figures import scales
from simlab.figures.along_grid import draw_intervals
from simlab.figures.canvas import Canvas
from simlab.figures.pens import BLACK, BLUE, GREY, RED, Pen
from simlab.results.comparison import compare
from simlab.results.run import RunSet

_MOST_ROWS = 40


def differences(canvas: Canvas, sweep: RunSet) -> None:
    """Each run's difference from the best. A bar that reaches 0 is tied with it."""
    table, words = compare(sweep.runs).table, canvas.words
    table = table.sort_values("diff", kind="stable").head(_MOST_ROWS)
    _note_cut(canvas, sweep)
    reliable = table["verdict"] != "unreliable"
    rows = pd.DataFrame({"estimate": table["diff"], "reliable": reliable})
    rows["ci_low"], rows["ci_high"] = (
        table["diff"] - table["margin"],
        table["diff"] + table["margin"],
    )
    verdicts = table["verdict"].items()
    labels = [f"{words.run(sweep.runs[i])} ({words.say(verdict)})" for i, verdict in verdicts]
    (panel,) = canvas.layout(rows_of_text=_text_rows(labels), wide=max(map(len, labels)) > 24)
    palette = {"best": BLACK, "tie": BLUE, "worse": RED, "unreliable": GREY}
    draw_intervals(canvas, panel, labels, rows, [palette[verdict] for verdict in table["verdict"]])
    panel.axvline(0, color=GREY, linewidth=0.6, zorder=0)
    _spread_out(canvas, panel, rows["estimate"].abs(), rows["estimate"].min())
    canvas.label("extra expected loss", "")


def parts(canvas: Canvas, sweep: RunSet, terms: list[str]) -> None:
    """The terms of each run at its best grid value."""
    lowest = sorted(sweep.runs, key=lambda run: run.column("expected_loss")[run.best_index])
    runs, words = [run for run in sweep.runs if run in lowest[:_MOST_ROWS]], canvas.words
    _note_cut(canvas, sweep)
    labels = [words.run(run) for run in runs]
    height = int(1.5 * _text_rows(labels)) + 1
    (panel,) = canvas.layout(rows_of_text=height, wide=max(map(len, labels)) > 24)
    table = pd.concat(run.at_best.assign(place=place) for place, run in enumerate(runs))
    draw_intervals(canvas, panel, labels, table[:0], [])
    for index, term in enumerate(terms):
        rows, dots = table[table["term"] == term], Pen.of_term(term).points
        y = rows["place"] + 0.6 * ((index + 0.5) / len(terms) - 0.5)
        panel.hlines(y, rows["ci_low"], rows["ci_high"], color=dots["color"])
        canvas.name(words.term(term, runs[0], terms), panel.plot(rows["estimate"], y, **dots)[0])
        if (doubtful := ~rows["reliable"]).any():
            (hollow,) = panel.plot(rows["estimate"][doubtful], y[doubtful], mfc="white", **dots)
            canvas.name("hollow: unreliable mean", hollow)
    sizes = table["estimate"][table["term"] == terms[-1]].abs()
    _spread_out(canvas, panel, sizes, table["estimate"][table["term"].isin(terms)].min())
    panel.set_xlim(left=min(0, panel.get_xlim()[0]))
    canvas.label(words.unit(terms, runs), "")


def _spread_out(canvas: Canvas, panel: Axes, sizes: pd.Series, least: float) -> None:
    """Keep one far value from pressing the others against 0."""
    sizes, log = sizes[sizes > 0], canvas.look.logx
    if len(sizes) and (log or (log is None and sizes.max() > 30 * sizes.quantile(0.25, "lower"))):
        threshold = scales.next_power_of_ten(sizes.quantile(0.25, "lower"))
        left = min(max(panel.dataLim.x0, -threshold) - 0.1 * threshold, 2 * least)
        limits = left, 2 * panel.dataLim.x1
        scales.log_through_zero(panel, "x", threshold, *limits)
        panel.set_xlim(limits)


def _note_cut(canvas: Canvas, sweep: RunSet) -> None:
    if len(sweep.runs) > _MOST_ROWS:
        canvas.notes.append(f"A figure shows only the best {_MOST_ROWS} of {len(sweep.runs)} runs.")


def _text_rows(labels: list[str]) -> int:
    return len(labels) * (1 + max(map(len, labels)) // 61)
