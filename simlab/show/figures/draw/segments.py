"""The figure of a table's terms by the segments of a column."""

import re
from typing import Any

import numpy as np

from simlab.core.terms import summands
from simlab.results.rows import by_segment
from simlab.show.figures import marks
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.draw.along_grid import grid_title
from simlab.show.figures.style import BLACK, LineStyle
from simlab.show.text.wording import Final
from simlab.study.storage.run import Run


def _name(segment: str) -> str:
    """Return a segment's name. A range is simlab's wording, but a category is never translated."""
    return segment if re.fullmatch(r"[-\d.,e+]+ to [-\d.,e+]+", segment) else Final(segment)


def segments(canvas: Canvas, result: Run) -> None:
    """Stack the parts of the loss for each segment of the column `by`, or else of the target."""
    table = result.record.table
    words = canvas.words
    column = canvas.options.by or (table.target if table else "")
    rows = by_segment(result, column)
    total = rows[rows["term"] == "expected_loss"]
    (panel,) = canvas.make_panels(rows_of_text=int(1.5 * len(total)) + 2)
    places = np.arange(len(total))
    left = np.zeros(len(total))
    parts = summands(result.terms)
    for term, hatch in zip(parts, ("", "..."), strict=False):
        widths = rows["estimate"][rows["term"] == term].to_numpy()
        colour = LineStyle.of_term(result.terms[term]).colour
        style: Any = {"color": colour, "alpha": 0.55, "hatch": hatch}
        # A negative part lies over the end of the other, and is thinner so that both show.
        heights = np.where(widths < 0, 0.35, 0.7)
        bars = panel.barh(places, widths, heights, left, edgecolor="white", linewidth=0, **style)
        canvas.add_to_legend(words.term(term, result), bars[0])
        left = left + widths
    sizes = zip(total["segment"], total["rows"], strict=True)
    labels = [f"{words.say(_name(segment))} ({count:,})" for segment, count in sizes]
    marks.draw_intervals(canvas, panel, labels, total, [BLACK] * len(total))
    canvas.plot(panel, words.term("expected_loss", result), [], [], "o-", color=BLACK)
    panel.set_xlim(left=min(0, panel.dataLim.x0))
    panel.set_title(grid_title(canvas, result, result.best_index))
    down = f"{words.say(Final(column))} ({words.say('rows')})"
    canvas.label_axes(words.unit(["expected_loss"], [result]), down)
