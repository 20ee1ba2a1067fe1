"""Figures with a row for each run."""

import pandas as pd
from matplotlib.axes import Axes

from simlab.results.comparison import Comparison
from simlab.results.run import RunSet
from simlab.views.figures import marks
from simlab.views.figures.along_grid import draw_intervals
from simlab.views.figures.canvas import Canvas
from simlab.views.labels import loss_label, term_label

_MOST_ROWS = 40


def differences(canvas: Canvas, comparison: Comparison) -> None:
    """Each run's difference from the best. A bar that reaches 0 is tied with it."""
    table = comparison.table.sort_values("diff", kind="stable").head(_MOST_ROWS)
    reliable = table["verdict"] != "unreliable"
    rows = pd.DataFrame({"estimate": table["diff"], "reliable": reliable})
    rows["ci_low"], rows["ci_high"] = (
        table["diff"] - table["margin"],
        table["diff"] + table["margin"],
    )
    labels = (table["run"] + " (" + table["verdict"] + ")").tolist()
    (panel,) = canvas.layout(rows_of_text=_text_rows(labels), wide=max(map(len, labels)) > 24)
    palette = {"best": marks.BLACK, "tie": marks.BLUE, "worse": marks.RED, "unreliable": marks.GREY}
    draw_intervals(canvas, panel, labels, rows, [palette[verdict] for verdict in table["verdict"]])
    panel.axvline(0, color=marks.GREY, linewidth=0.6, zorder=0)
    _spread_out(canvas, panel, rows["estimate"].abs())
    canvas.label("expected loss − the best run's", "")


def parts(canvas: Canvas, sweep: RunSet, terms: list[str]) -> None:
    """The terms of each run at its best grid value."""
    runs = sweep.runs[:_MOST_ROWS]
    labels = [run.name for run in runs]
    height = int(1.5 * _text_rows(labels)) + 1
    (panel,) = canvas.layout(rows_of_text=height, wide=max(map(len, labels)) > 24)
    table = pd.concat(run.at_best.assign(place=place) for place, run in enumerate(runs))
    draw_intervals(canvas, panel, labels, table[:0], [])
    for index, (term, style) in enumerate(marks.term_pens(terms).items()):
        rows = table[table["term"] == term]
        y = rows["place"] + 0.6 * ((index + 0.5) / len(terms) - 0.5)
        panel.hlines(y, rows["ci_low"], rows["ci_high"], color=style["color"])
        dots = style | {"linestyle": ""}
        canvas.name(term_label(term, runs[0], terms), panel.plot(rows["estimate"], y, **dots)[0])
        if (doubtful := ~rows["reliable"]).any():
            (hollow,) = panel.plot(rows["estimate"][doubtful], y[doubtful], mfc="white", **dots)
            canvas.name("hollow: unreliable mean", hollow)
    _spread_out(canvas, panel, table["estimate"][table["term"] == terms[-1]].abs())
    panel.set_xlim(left=min(0, panel.get_xlim()[0]))
    canvas.label(loss_label(runs[0]), "")


def _spread_out(canvas: Canvas, panel: Axes, sizes: pd.Series) -> None:
    """Keep one far value from pressing the others against 0."""
    sizes, log = sizes[sizes > 0], canvas.look.logx
    if len(sizes) and (log or (log is None and sizes.max() > 30 * sizes.quantile(0.25, "lower"))):
        threshold = marks.next_power_of_ten(sizes.quantile(0.25, "lower"))
        limits = max(panel.dataLim.x0, -threshold) - 0.1 * threshold, 1.5 * panel.dataLim.x1
        marks.log_x_through_zero(panel, threshold, *limits)
        panel.set_xlim(limits)


def _text_rows(labels: list[str]) -> int:
    return len(labels) * (1 + max(map(len, labels)) // 61)
