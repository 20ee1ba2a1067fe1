"""The canvas that a figure is drawn on: its panels, axis labels and legend entries."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.lines import Line2D

from simlab.core.errors import InputError
from simlab.core.words import listed
from simlab.show.figures import layout
from simlab.show.figures.options import FigureOptions
from simlab.show.figures.style import GREY, LineStyle, rc_params
from simlab.show.figures.text import add_fallback_fonts, figure_wording, wrapped
from simlab.show.text.wording import Final, Wording
from simlab.study.storage.run import Run

Panels = Axes | Sequence[Axes] | np.ndarray | None


class Canvas:
    """The panels to draw on: the caller's Axes, a `cell` of a multi-panel figure, or a new figure.

    A `managed` figure belongs to pyplot, which shows it. Canvases that share `style_indices` give a
    label the same line style. A `stacked` figure is for a phone, and has one narrow column.
    """

    def __init__(
        self,
        options: FigureOptions,
        ax: Panels = None,
        managed: bool = False,
        cell: SubplotSpec | None = None,
        style_indices: dict[str, dict[str, int]] | None = None,
        stacked: bool = False,
    ) -> None:
        self.options = options
        self._stacked = stacked
        self.words = figure_wording(options.labels, options.math, options.lang)
        self.given: list[Axes] = [] if ax is None else list(np.ravel(np.array(ax, dtype=object)))
        if not all(isinstance(panel, Axes) for panel in self.given):
            raise InputError("ax: must be matplotlib Axes. Give the options as keywords.")
        self.style_indices = {} if style_indices is None else style_indices
        self.panels: list[Axes] = []
        self.legend_entries: layout.LegendEntries = {}
        self.notes: list[str] = []
        # Numbers that the figure has worked out, such as slopes.
        self.findings: list[str] = []
        # The sentences of a caption that says what was drawn.
        self.caption: list[str] = []
        self.missing_glyphs: set[str] = set()
        self._managed = managed
        self._cell = cell
        self._columns = 1
        self._has_text_rows = False
        self._settings = rc_params(options) if self.owns_figure else {}
        self._earlier = {
            panel: (list(panel.lines), panel.get_ylim()) for panel in self.given if panel.has_data()
        }

    def draw(self, function: Callable[["Canvas", Any], None], result: Any) -> None:
        """Call `function(self, result)` in the figure's style, and then finish the figure."""
        with layout.style_context(self._settings):
            function(self, result)
            self._finish()

    @property
    def figure(self) -> Figure:
        """The matplotlib figure that holds the panels."""
        return self.panels[0].get_figure(root=True)  # type: ignore[return-value]

    @property
    def owns_figure(self) -> bool:
        """Whether this canvas fills a figure that it has made itself."""
        return not self.given and self._cell is None

    @property
    def has_one_panel(self) -> bool:
        """Whether the caller has made room for only one panel."""
        return len(self.given) == 1 or self._cell is not None

    def make_panels(
        self,
        count: int = 1,
        columns: int | None = None,
        rows_of_text: int = 0,
        wide: bool = False,
        squares: bool = False,
        **sharing: Any,
    ) -> list[Axes]:
        """Make `count` panels. With `rows_of_text`, the figure is tall enough for that many."""
        self._has_text_rows = rows_of_text > 0
        if self.given:
            if len(self.given) < count:
                raise InputError(f"ax: this figure has {count} panels. Pass as many Axes, or none.")
            self.panels = self.given[:count]
            return self.panels
        self._columns = columns = 1 if self._stacked else columns or layout.default_columns(count)
        rows = math.ceil(count / columns)
        if self._cell is None:
            width, height = layout.default_size(rows, columns, wide and not self._stacked)
            if squares:
                width, height = layout.size_for_squares(rows, columns)
            if rows_of_text:
                height = min(1.7 * mpl.rcParams["font.size"] / 72 * (rows_of_text + 5) * rows, 50)
            size = (not self._stacked and self.options.size) or (width, height)
            figure = layout.new_figure(size, self._settings, self._managed)
            panels = figure.subplots(rows, columns, squeeze=False, **sharing).ravel()
        elif count == 1:
            panels = np.array([self._cell.get_gridspec().figure.add_subplot(self._cell)])  # type: ignore[attr-defined]
        else:
            grid = self._cell.subgridspec(rows, columns)
            panels = grid.subplots(squeeze=False, **sharing).ravel()
        for spare in panels[count:]:
            spare.remove()
        for above_gap in panels[max(count - columns, 0) : count]:
            above_gap.tick_params(labelbottom=True)
        self.panels = list(panels[:count])
        return self.panels

    def add_to_legend(self, label: str, handle: LineStyle | Artist) -> None:
        """Add an entry to the legend, unless it already has one with this label."""
        self.legend_entries.setdefault(self._relabelled(label), handle)

    def plot(self, panel: Axes, label: str, *data: Any, **keywords: Any) -> None:
        """Call `panel.plot`, and add its first line to the legend under `label`."""
        self.add_to_legend(label, panel.plot(*data, **keywords)[0])

    def describe(self, text: str) -> None:
        """Add some English sentences to the caption, unless it has them."""
        if text not in self.caption:
            self.caption.append(text)

    def describe_terms(self, terms: Sequence[str], runs: Sequence[Run], how: str) -> None:
        """Start the caption with the terms that are drawn, and `how`, such as "for each run"."""
        words = Wording.plain(labels=self.options.labels)
        having = {term: next((r for r in runs if term in r.terms), runs[0]) for term in terms}
        names = listed([words.term(term, run, terms) for term, run in having.items()], len(terms))
        self.caption.insert(0, f"The figure shows {names} {how}.")

    def label_axes(self, x: str | Sequence[str], y: str) -> None:
        """Label the axes of the outer panels. If the x labels differ, every panel gets its own."""
        each = [x] * len(self.panels) if isinstance(x, str) else x
        for index, (panel, own) in enumerate(zip(self.panels, each, strict=True)):
            is_lowest = self.given or index >= len(self.panels) - self._columns
            panel.set_xlabel(self._relabelled(own) if is_lowest or len(set(each)) > 1 else "")
            panel.set_ylabel(self._relabelled(y) if index % self._columns == 0 else "")

    def limit_y(self, panel: Axes, bottom: float, top: float) -> None:
        """Set the range of y, widened to hold whatever the caller's Axes showed before."""
        _, (low, high) = self._earlier.get(panel, ([], (bottom, top)))
        low = bottom if low <= 0 and panel.get_yscale() == "log" else low
        panel.set_ylim(min(low, bottom), max(high, top))

    def new_lines(self, panel: Axes) -> list[Line2D]:
        """Return the lines of a panel, without those that the caller drew earlier."""
        earlier, _ = self._earlier.get(panel, ([], None))
        return [line for line in panel.lines if line not in earlier]

    def subsample(self, items: list[Any], most: int, what: str) -> list[Any]:
        """Return at most `most` evenly spaced items, and add a note if any are left out."""
        kept = items[:: math.ceil(len(items) / most)]
        if len(kept) < len(items):
            self.notes.append(f"A figure shows only {len(kept)} of its {len(items)} {what}.")
        return kept

    def size_in_characters(self, panel: Axes) -> tuple[float, float]:
        """Estimate how many characters fit across a panel, and how many along its height."""
        width, height = panel.get_position(original=True).size * self.figure.get_size_inches()
        return 1.3 * layout.characters_in(width), 1.2 * layout.characters_in(height)

    def _relabelled(self, text: str) -> str:
        found = self.words.replaced(text)
        return self.words.translated(text) if found is None else found

    def _finish(self) -> None:
        options = self.options
        for panel in self.panels:
            _limit(panel, "x", options.xlim, panel.get_xscale())
            _limit(panel, "y", options.ylim, panel.get_yscale())
            self._draw_reference_curves(panel)
            if options.xlabel is not None and panel.get_xlabel():
                panel.set_xlabel(self.words.own(options.xlabel))
            if options.ylabel is not None and (panel.get_ylabel() or panel is self.panels[0]):
                panel.set_ylabel(self.words.own(options.ylabel))
        if self.owns_figure:
            self.missing_glyphs = layout.finish_figure(self.figure, options, self.legend_entries)
        else:
            self._finish_subfigure()

    def _finish_subfigure(self) -> None:
        """Add the title and the legend to panels that are only a part of their figure."""
        options = self.options
        first = self.panels[0]
        if options.title:
            below = first.get_title() if len(self.panels) > 1 else ""
            title = ": ".join(filter(None, [self.words.own(options.title), below]))
            first.set_title(title)
        if self.legend_entries and (self.given or options.legend == "inside"):
            place = "inside" if options.legend is True else options.legend or None
            layout.add_axes_legend(first, self.legend_entries, place)
        if self.given:
            for panel in self.panels:
                across, up = self.size_in_characters(panel)
                sides = {panel.title: across, panel.xaxis.label: across, panel.yaxis.label: up}
                for text, width in sides.items():
                    text.set_text(wrapped(text.get_text(), 0.85 * width))
            self.missing_glyphs = add_fallback_fonts(self.figure)

    def _draw_reference_curves(self, panel: Axes) -> None:
        limits = panel.get_ylim()
        spacing = np.geomspace if panel.get_xscale() == "log" else np.linspace
        x = spacing(*panel.get_xlim(), 400)
        if self._has_text_rows:
            # Where each estimate has a row, a curve can only be a number. Any two x tell that.
            x = np.array([0.3, 7.0])
        for index, (label, formula) in enumerate(self.options.curves.items()):
            style = replace(LineStyle.numbered(GREY, index + 4), marker="", width=0.7)
            y = np.broadcast_to(formula.evaluate({"x": x}), x.shape)
            if not self._has_text_rows:
                panel.plot(x, np.where(np.isfinite(y), y, np.nan), scalex=False, **style.line)
                panel.set_ylim(limits)
            elif y[0] == y[1]:
                panel.axvline(y[0], **style.line)
            else:
                self.notes.append(f"The curve {label} is left out, as this figure has no x.")
                continue
            self.add_to_legend(Final(self.words.own(label)), style)


def _limit(panel: Axes, axis: str, limits: Sequence[float | None] | None, scale: str) -> None:
    if not limits:
        return
    if scale == "log" and any(end is not None and end <= 0 for end in limits):
        raise InputError(f"{axis}lim: a log scale has no 0. Raise it, or turn log{axis} off.")
    panel.set(**{f"{axis}lim": limits})
