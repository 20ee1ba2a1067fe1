"""A tidy frame of a sweep's terms as lines, in colours, dashes and panels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from simlab.common.keys import show
from simlab.figures import marks
from simlab.figures.aesthetics import (
    RUN,
    TERM,
    Aesthetics,
    XVariable,
    levels_of,
    numeric_keys,
    value_of,
)
from simlab.figures.canvas import Canvas
from simlab.figures.options import MOST_PANELS
from simlab.figures.scales import GridAxis
from simlab.figures.style import BLACK, COLOURS, LineStyle, sequential_colour
from simlab.results.run import Run

PARAM = "param"
_MOST_NAMED = 10
_DARK_GREY = "#555555"


def draw_sweep_lines(
    canvas: Canvas,
    runs: Sequence[Run],
    rows: pd.DataFrame,
    aesthetics: Aesthetics,
    x: XVariable | None,
) -> None:
    """`rows` are those of decompositions, with `run` as a place in `runs`."""
    words, terms = canvas.words, list(rows[TERM].unique())
    if aesthetics.hue is None and aesthetics.dash == TERM:
        aesthetics = replace(aesthetics, hue=TERM, dash=None)
    hue, dash = (_Levels(canvas, runs, rows, key) for key in (aesthetics.hue, aesthetics.dash))
    rows = rows.assign(series=hue.codes * len(dash.labels) + dash.codes)
    colours, dashes = hue.line_styles("hue"), dash.line_styles("dash")
    styles = {}
    for series in sorted(rows["series"].unique()):
        colour, own = colours[series // len(dashes)], dashes[series % len(dashes)]
        styles[series] = replace(own, colour=colour.colour) if aesthetics.dash else colour
    axes = {
        param: GridAxis.choose(str(param), own["value"].to_numpy(dtype=float), canvas.options.logx)
        for param, own in rows.groupby(PARAM)
    }
    one_scale, shown, labels = (
        TERM not in (*aesthetics.col, aesthetics.row),
        dict[int, LineStyle](),
        [],
    )
    panels = list(
        facet_panels(canvas, runs, rows, aesthetics, sharex=len(axes) == 1, sharey=one_scale)
    )
    for panel, own in panels:
        axis = axes[own[PARAM].iloc[0] if len(own) else next(iter(axes))]
        shown |= marks.draw_lines(panel, axis, own, styles) if len(own) else {}
        axis.apply(panel)
        labels.append(x.label(words) if x and [x.text] != x.keys else axis.label(words))
    has_markers = any(style.marker for style in shown.values())
    hue.add_to_legend(
        [replace(style, dashes=(), marker="") for style in colours] if aesthetics.dash else colours,
        has_markers,
    )
    dash.add_to_legend([replace(style, colour=_DARK_GREY) for style in dashes], has_markers)
    by_terms = {aesthetics.hue, aesthetics.dash} <= {TERM, None}
    for panel, own in panels:
        if len(own):
            mark = marks.hatch_unreliable if by_terms else marks.cross_unreliable
            mark(canvas, panel, axes[own[PARAM].iloc[0]], own)
    if one_scale:
        marks.scale_losses(canvas, (own for _, own in rows.groupby(["series", TERM])))
    unit = words.unit(terms, runs) if TERM in aesthetics.keys else words.term(terms[0], runs[0])
    is_tuned = x is not None and any(len(run.values) > 1 for run in runs)
    if is_tuned and len(panels) == 1 and canvas.owns_figure and not words.used:
        unit += " at the best grid value"
    canvas.label_axes(labels, unit)


def facet_panels(
    canvas: Canvas, runs: Sequence[Run], rows: pd.DataFrame, aesthetics: Aesthetics, **sharing: bool
) -> Iterator[tuple[Axes, pd.DataFrame]]:
    """Lay out the panels with their titles, and give each with its rows."""
    levels = [_Levels(canvas, runs, rows, key) for key in (aesthetics.row, *aesthetics.col)]
    codes = pd.Series(zip(*(each.codes for each in levels), strict=True), index=rows.index)
    groups = dict(list(rows.groupby(codes)))
    places, columns = sorted(groups), None
    if aesthetics.row:
        down, across = sorted({p[:1] for p in places}), sorted({p[1:] for p in places})
        across = canvas.subsample(across, MOST_PANELS // 2, "columns")
        down = canvas.subsample(down, 2 * MOST_PANELS // max(len(across), 2), "rows")
        places, columns = [first + rest for first in down for rest in across], len(across)
    else:
        places = canvas.subsample(places, MOST_PANELS, "panels")
    for panel, place in zip(
        canvas.make_panels(len(places), columns, **sharing), places, strict=True
    ):
        titles = (each.labels[code] for each, code in zip(levels, place, strict=True))
        if title := ", ".join(filter(None, titles)):
            panel.set_title(title)
        yield panel, groups.get(place, rows[:0])


class _Levels:
    """The values of a key in a frame: their `labels`, and each row's place among them."""

    def __init__(
        self, canvas: Canvas, runs: Sequence[Run], rows: pd.DataFrame, key: str | None
    ) -> None:
        self._canvas, self._key, words = canvas, key, canvas.words
        self._is_number = key in numeric_keys(runs)
        present = [runs[index] for index in sorted(rows[RUN].unique())]
        self._values: list[Any]
        if key is None:
            column, self._values, self.labels = 0 * rows[RUN], [0], [""]
        elif key in (TERM, PARAM):
            column, self._values = rows[key], list(rows[key].unique())
            self.labels = [
                words.term(v, runs[0], self._values) if key == TERM else "" for v in self._values
            ]
        elif key == RUN:
            column, self._values = rows[RUN], sorted(rows[RUN].unique())
            self.labels = [words.run(run) for run in present]
        else:
            column = rows[RUN].map(dict(enumerate(show(value_of(run, key)) for run in runs)))
            levels = levels_of(present, key)
            self._values, self.labels = (
                [*map(show, levels)],
                [words.setting(key, v) for v in levels],
            )
        self.codes = column.map({value: code for code, value in enumerate(self._values)})

    def line_styles(self, role: str) -> list[LineStyle]:
        """A label keeps its pen through the panels of a lettered figure, while there are enough."""
        count = len(self.labels)
        if self._key is None:
            return [LineStyle.numbered(BLACK, 0)]
        if self._key == TERM:
            return [LineStyle.of_term(term) for term in self._values]
        if role == "hue" and count > (4 if self._is_number else len(COLOURS)):
            return [
                LineStyle.numbered(sequential_colour(index, count), index) for index in range(count)
            ]
        known = self._canvas.style_indices.setdefault(role, {})
        numbers = [known.setdefault(label, len(known)) for label in self.labels]
        if len({number % len(COLOURS) for number in numbers}) < count:
            numbers = list(range(count))
        return [LineStyle.numbered(COLOURS[number % len(COLOURS)], number) for number in numbers]

    def add_to_legend(self, styles: list[LineStyle], has_markers: bool) -> None:
        """Add them to the legend; of many numbers, a few that show the scale."""
        step = (
            -(-len(styles) // _MOST_NAMED)
            if self._is_number or len(styles) > 3 * _MOST_NAMED
            else 1
        )
        for label, style in (
            list(zip(self.labels, styles, strict=True))[::step] if self._key else []
        ):
            self._canvas.add_to_legend(label, style if has_markers else replace(style, marker=""))
