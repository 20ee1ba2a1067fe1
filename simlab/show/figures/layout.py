"""Lay out a whole figure: its size, its title, its legend and the wrapping of its labels."""

import logging
import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, ScalarFormatter

from simlab.show.figures.options import FigureOptions
from simlab.show.figures.style import STYLES, LineStyle
from simlab.show.figures.text import (
    add_fallback_fonts,
    drawn_length,
    figure_wording,
    has_minus_sign,
    wrapped,
)

_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_NO_DEFAULT_LAYOUT: Any = {"figure.autolayout": False, "figure.constrained_layout.use": False}
_MOST_COLUMNS = 3
# The inches by which a label may be longer than its panel.
_LABEL_OVERHANG = 0.06
# rcParams and the warning filters belong to the whole process.
_ONE_FIGURE_AT_A_TIME = threading.RLock()

LegendEntries = dict[str, LineStyle | Artist]

_BESIDE_AXES: dict[str, dict[str, Any]] = {
    "inside": {"loc": "best", "frameon": True, "framealpha": 0.9, "edgecolor": "0.85"},
    "below": {"loc": "upper center", "bbox_to_anchor": (0.5, -0.25), "ncols": 2, "frameon": False},
    "right": {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False},
}


class StyledFigure(Figure):
    """A figure that keeps its rcParams, as matplotlib reads many only when it draws or saves."""

    settings: dict[str, Any]

    def draw(self, renderer: Any) -> None:
        with style_context(self.settings):
            super().draw(renderer)

    def savefig(self, fname: Any, **keywords: Any) -> None:
        kind = keywords.get("format") or Path(str(fname)).suffix.lstrip(".")
        # fontTools would log each table of a font that a PDF does not need.
        logging.getLogger("fontTools.subset").setLevel(logging.ERROR)
        with style_context(self.settings), ExitStack() as stack:
            keywords.setdefault("metadata", _UNDATED.get(kind))
            if kind == "png":  # a tenth larger than by default, and a tenth quicker
                keywords.setdefault("pil_kwargs", {"compress_level": 3})
            # A change of the resolution would resize any window that shows the figure.
            if kind == "png" and self.canvas.manager is None:
                stack.enter_context(self._laid_out(keywords.get("dpi")))
            super().savefig(fname, **keywords)

    @contextmanager
    def _laid_out(self, dpi: float | str | None) -> Iterator[None]:
        """Fix the layout for pixels. matplotlib would draw the figure a second time to find it."""
        engine, own_dpi = self.get_layout_engine(), self.dpi
        dpi = dpi or mpl.rcParams["savefig.dpi"]
        with mpl.rc_context(_NO_DEFAULT_LAYOUT):
            try:
                self.dpi = own_dpi if dpi == "figure" else float(dpi)
                if isinstance(engine, ConstrainedLayoutEngine):
                    engine.execute(self)
                    self.set_layout_engine(None)
                yield
            finally:
                self.dpi = own_dpi
                self.set_layout_engine(engine)


class _TicksAsText(ScalarFormatter):
    """Sets only the common factor, such as ×10⁻⁶, as mathematics, which is slow to lay out."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return super().__call__(x, pos).removeprefix(r"$\mathdefault{").removesuffix("}$")


def default_columns(count: int) -> int:
    """Return the number of columns for `count` panels."""
    return 2 if count == 4 else min(count, _MOST_COLUMNS)


def default_size(rows: int, columns: int, wide: bool = False) -> tuple[float, float]:
    """Return a figure's width and height in inches, from the style's size for one panel."""
    width, height = mpl.rcParams["figure.figsize"]
    if columns > 1 or wide:
        # Two columns of a paper, or the width of a slide.
        width = max(width, min(2.06 * width, 0.88 * mpl.rcParams["font.size"], 12.5))
    return width, min(height * (0.2 + 0.68 * rows) if rows * columns > 1 else height, 50)


def size_for_squares(rows: int, columns: int) -> tuple[float, float]:
    """Return a figure's size for square panels, with room for their titles and a legend."""
    width, height = default_size(rows, columns)
    text = mpl.rcParams["font.size"] / 72
    side = (width - 4 * text) / columns - text
    side = min(side, 1.15 * height - 6 * text) if columns < 3 else side
    return width, rows * (side + 2 * text) + 8 * text


def characters_in(inches: float) -> float:
    """Estimate how many characters of the current font size fit in a length."""
    return inches * 72 / (0.62 * mpl.rcParams["font.size"])


def new_figure(size: tuple[float, float], settings: dict[str, Any], managed: bool) -> Figure:
    """Return an empty figure that keeps its rcParams. A `managed` one belongs to pyplot."""
    if managed:
        from matplotlib import pyplot

        figure = pyplot.figure(FigureClass=StyledFigure, figsize=size, layout="constrained")
    else:
        figure = StyledFigure(figsize=size, layout="constrained")
    figure.settings = settings  # type: ignore[attr-defined]
    return figure


def finish_figure(figure: Figure, options: FigureOptions, entries: LegendEntries) -> set[str]:
    """Add the title and the legend, and return the characters that no installed font has."""
    across = characters_in(figure.get_figwidth())
    if options.title:
        title = figure_wording({}, options.math).own(options.title)
        figure.suptitle(wrapped(title, across * 5 / 6))
    if entries and options.legend == "inside":
        add_axes_legend(figure.axes[0], entries, "inside")
    elif entries and options.legend:
        extra = _add_figure_legend(figure, entries, str(options.legend), across)
        # A size that the user chose, even through a style file, stays as it is.
        if options.size is None and options.style in STYLES:
            figure.set_figheight(figure.get_figheight() + extra)
    for axis in (axis for panel in figure.axes for axis in (panel.xaxis, panel.yaxis)):
        if axis.isDefault_majfmt and type(axis.get_major_formatter()) is ScalarFormatter:
            axis.set_major_formatter(_TicksAsText())
    # Powers of ten are set as mathematics, which takes no second font.
    if not has_minus_sign(FontProperties()):
        for panel in figure.axes:
            panel.tick_params(which="both", labelfontfamily="DejaVu Sans")
            for axis in (panel.xaxis, panel.yaxis):
                axis.get_offset_text().set_fontfamily("DejaVu Sans")
    missing_glyphs = add_fallback_fonts(figure)
    _fit_labels(figure)
    return missing_glyphs


def _fit_labels(figure: Any) -> None:
    """Wrap the titles and labels that are longer than their panels, as matplotlib does not."""
    # A layout is slow, and seldom shrinks a panel below 0.6 of its size, so try without one.
    has_row_names = any(isinstance(p.yaxis.get_major_locator(), FixedLocator) for p in figure.axes)
    if not (has_row_names or any(any(_too_long(panel, 0.6)) for panel in figure.axes)):
        return
    for _ in range(3):
        figure.get_layout_engine().execute(figure)
        if not [text for panel in figure.axes for text in _too_long(panel) if _rewrap(*text)]:
            return


def _too_long(panel: Axes, shrunk: float = 1) -> Iterator[tuple[Text, float]]:
    """Yield each title or label that is too long for a panel, with the share of it that fits."""
    titles = [text for text in panel.get_children() if isinstance(text, Text)]
    for text in (*titles, panel.xaxis.label, panel.yaxis.label):
        if len(text.get_text()) > 10:
            side = "height" if text is panel.yaxis.label else "width"
            room = shrunk * getattr(panel.bbox, side) + _LABEL_OVERHANG * panel.figure.dpi
            if (share := room / getattr(text.get_window_extent(), side)) < 1:
                yield text, share


def _rewrap(text: Text, share: float) -> bool:
    before = text.get_text()
    longest = max(map(drawn_length, before.splitlines()))
    text.set_text(wrapped(before.replace("\n", " "), 0.97 * share * longest))
    return text.get_text() != before


@contextmanager
def style_context(settings: Any) -> Iterator[None]:
    """Apply these rcParams inside the block. Only one thread at a time may enter."""
    with _ONE_FIGURE_AT_A_TIME, mpl.rc_context(settings), warnings.catch_warnings():
        # matplotlib warns of each missing character; simlab says it once, with the fix.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _add_figure_legend(
    figure: Figure, entries: LegendEntries, place: str, characters: float
) -> float:
    """Add a legend outside the panels, and return the inches that it needs beyond two rows."""
    handles = list(map(_artist, entries.values()))
    if place == "right":
        labels = [wrapped(label, characters / 4) for label in entries]
        figure.legend(handles, labels, loc="outside right center")
        return 0
    labels = [wrapped(label, characters - 6) for label in entries]
    for rows in range(1, len(labels) + 1):
        columns = math.ceil(len(labels) / rows)
        legend = figure.legend(handles, labels, loc="outside lower center", ncols=columns)
        add_fallback_fonts(legend)
        if columns == 1 or legend.get_window_extent().width < 0.97 * figure.bbox.width:
            break
        legend.remove()
    return max(rows - 2, 0) * legend.get_window_extent().height / rows / figure.dpi


def add_axes_legend(panel: Axes, entries: LegendEntries, place: str | None) -> None:
    """Add the entries to one Axes as labelled artists, and draw its legend if `place` is set.

    As with seaborn, the legend also shows any labelled artists that the Axes already has.
    """
    present = panel.get_legend_handles_labels()[1]
    for label, handle in entries.items():
        artist = _artist(handle)
        if label in present:
            continue
        if isinstance(artist, Line2D):
            copy = Line2D([], [])
            copy.update_from(artist)
            artist = panel.add_line(copy)
        # matplotlib hides a label that starts with an underscore.
        artist.set_label(f"\u200b{label}" if label.startswith("_") else label)
    if place:
        legend = panel.legend(fontsize="small", **_BESIDE_AXES[place])
        legend.set_in_layout(place != "inside")


def _artist(handle: LineStyle | Artist) -> Artist:
    return handle.legend_handle() if isinstance(handle, LineStyle) else handle
