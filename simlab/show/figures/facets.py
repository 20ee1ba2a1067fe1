"""Split the rows of a sweep by its swept keys, into panels (facets), colours and dashes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simlab.core import limits
from simlab.results.merging import RUN, level_indices, levels_of
from simlab.show.figures.aesthetics import TERM, Aesthetics, numeric_keys
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.style import BLACK, COLOURS, LineStyle, sequential_colours
from simlab.study.storage.known_terms import declared
from simlab.study.storage.run import Run

PARAM = "param"
_MOST_NAMED = 10


def facet_panels(
    canvas: Canvas, runs: Sequence[Run], rows: pd.DataFrame, aesthetics: Aesthetics, **sharing: Any
) -> Iterator[tuple[Axes, pd.DataFrame]]:
    """Make a titled panel for each value of `col` and `row`, and yield each with its rows."""
    levels = [Levels(canvas, runs, rows, key) for key in (aesthetics.row, *aesthetics.col)]
    codes = pd.Series(zip(*(each.codes for each in levels), strict=True), index=rows.index)
    groups = dict(list(rows.groupby(codes)))
    places = sorted(groups)
    columns = None
    if aesthetics.row:
        down = sorted({p[:1] for p in places})
        across = sorted({p[1:] for p in places})
        across = canvas.subsample(across, limits.PANELS // 2, "columns")
        down = canvas.subsample(down, 2 * limits.PANELS // max(len(across), 2), "rows")
        places = [first + rest for first in down for rest in across]
        columns = len(across)
    else:
        places = canvas.subsample(places, limits.PANELS, "panels")
    panels = canvas.make_panels(len(places), columns, **sharing)
    for panel, place in zip(panels, places, strict=True):
        titles = (each.labels[code] for each, code in zip(levels, place, strict=True))
        if title := ", ".join(filter(None, titles)):
            panel.set_title(title)
        yield panel, groups.get(place, rows[:0])


class Levels:
    """The distinct values that one key takes in a frame.

    `labels` has a text for each value, and `codes` has the index of each row's value.
    """

    def __init__(
        self, canvas: Canvas, runs: Sequence[Run], rows: pd.DataFrame, key: str | None
    ) -> None:
        self._canvas = canvas
        self._runs = runs
        self._key = key
        self._is_number = key in numeric_keys(runs)
        words = canvas.words
        run_codes, indices = pd.factorize(rows[RUN], sort=True)
        present = [runs[index] for index in indices]
        if key is None:
            self.codes = np.zeros_like(run_codes)
            self.labels = [""]
        elif key in (TERM, PARAM):
            self.codes, self._names = pd.factorize(rows[key])
            names = list(self._names)
            self.labels = [words.term(n, runs[0], names) if key == TERM else "" for n in names]
        elif key == RUN:
            self.codes = run_codes
            self.labels = [words.run(run) for run in present]
        else:
            self.codes = np.take(level_indices(present, key), run_codes)
            self.labels = [words.setting(key, v, present) for v in levels_of(present, key)]

    def line_styles(self, aesthetic: str) -> list[LineStyle]:
        """Return a line style for each value, for the aesthetic `hue` or `dash`.

        A label keeps its style in all panels of a multi-panel figure, while there are enough
        colours.
        """
        count = len(self.labels)
        if self._key is None:
            return [LineStyle.numbered(BLACK, 0)]
        if self._key == TERM:
            return [LineStyle.of_term(declared(term, self._runs)) for term in self._names]
        if aesthetic == "hue" and count > (4 if self._is_number else len(COLOURS)):
            return [LineStyle.numbered(c, i) for i, c in enumerate(sequential_colours(count))]
        known = self._canvas.style_indices.setdefault(aesthetic, {})
        numbers = [known.setdefault(label, len(known)) for label in self.labels]
        if len({number % len(COLOURS) for number in numbers}) < count:
            numbers = list(range(count))
        return [LineStyle.numbered(COLOURS[number % len(COLOURS)], number) for number in numbers]

    def add_to_legend(self, styles: list[LineStyle], has_markers: bool) -> None:
        """Add the values to the legend. If there are many, add an evenly spaced few."""
        if self._key is None:
            return
        is_subsampled = self._is_number or len(styles) > 3 * _MOST_NAMED
        step = math.ceil(len(styles) / _MOST_NAMED) if is_subsampled else 1
        for label, style in zip(self.labels[::step], styles[::step], strict=True):
            self._canvas.add_to_legend(label, style if has_markers else replace(style, marker=""))
