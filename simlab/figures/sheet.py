"""A figure as a whole: its style, its size, its title and its legend."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator

from simlab.figures import fonts, legend
from simlab.figures.look import Look
from simlab.figures.text import drawn_length, wrapped

_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_MOST_COLUMNS = 3
# The inches by which a label may be longer than its panel.
_OVERHANG = 0.06
# rcParams and the warning filters belong to the whole process.
_ONE_FIGURE_AT_A_TIME = threading.RLock()


class StyledFigure(Figure):
    """Keeps its settings, many of which matplotlib reads only when it draws or saves."""

    settings: dict[str, Any]

    def draw(self, renderer: Any) -> None:
        with styled(self.settings):
            super().draw(renderer)

    def savefig(self, fname: Any, **options: Any) -> None:
        kind = options.get("format") or Path(str(fname)).suffix.lstrip(".")
        # It reports each table of a font that a PDF has no use for.
        logging.getLogger("fontTools.subset").setLevel(logging.ERROR)
        with styled(self.settings):
            options.setdefault("metadata", _UNDATED.get(kind))
            super().savefig(fname, **options)


def usual_columns(count: int) -> int:
    """For so many panels."""
    return 2 if count == 4 else min(count, _MOST_COLUMNS)


def usual_size(rows: int, columns: int, wide: bool = False) -> tuple[float, float]:
    """In inches, from the style's size for one panel."""
    width, height = mpl.rcParams["figure.figsize"]
    if columns > 1 or wide:
        # Two columns of a paper, or the width of a slide.
        width = max(width, min(2.06 * width, 0.88 * mpl.rcParams["font.size"], 12.5))
    return width, min(height * (0.2 + 0.68 * rows) if rows * columns > 1 else height, 50)


def characters_in(inches: float) -> float:
    """About how many fit in so much room."""
    return inches * 72 / (0.62 * mpl.rcParams["font.size"])


def new_figure(size: tuple[float, float], settings: dict[str, Any], managed: bool) -> Figure:
    """An empty figure that keeps its settings."""
    if managed:
        from matplotlib import pyplot

        figure = pyplot.figure(FigureClass=StyledFigure, figsize=size, layout="constrained")
    else:
        figure = StyledFigure(figsize=size, layout="constrained")
    figure.settings = settings  # type: ignore[attr-defined]
    return figure


def finish_figure(
    figure: Figure, look: Look, entries: legend.Entries, inside: Axes | None
) -> set[str]:
    """Add the title and the legend. Gives the characters that no font has."""
    across = characters_in(figure.get_figwidth())
    if look.title:
        figure.suptitle(wrapped(look.wording().own(look.title), across * 5 / 6))
    if entries and inside:
        legend.on_axes(inside, entries, "inside")
    elif entries and look.legend:
        extra = legend.on_figure(figure, entries, str(look.legend), across)
        if not look.sets_size:
            figure.set_figheight(figure.get_figheight() + extra)
    unwritable = fonts.add_fallbacks(figure)
    _fit_labels(figure)
    return unwritable


def _fit_labels(figure: Any) -> None:
    """Wrap the titles and labels that are longer than their panels, which a layout would let be."""
    # A layout takes long, and leaves most panels over 0.6 of their first size.
    has_row_names = any(isinstance(p.yaxis.get_major_locator(), FixedLocator) for p in figure.axes)
    if not (has_row_names or any(any(_too_long(panel, 0.6)) for panel in figure.axes)):
        return
    for _ in range(3):
        figure.get_layout_engine().execute(figure)
        if not [text for panel in figure.axes for text in _too_long(panel) if _rewrap(*text)]:
            return


def _too_long(panel: Axes, shrunk: float = 1) -> Iterator[tuple[Text, float]]:
    """Each such text, with the share of its length that there is room for."""
    titles = [text for text in panel.get_children() if isinstance(text, Text)]
    for text in (*titles, panel.xaxis.label, panel.yaxis.label):
        if len(text.get_text()) > 10:
            side = "height" if text is panel.yaxis.label else "width"
            room = shrunk * getattr(panel.bbox, side) + _OVERHANG * panel.figure.dpi
            if (share := room / getattr(text.get_window_extent(), side)) < 1:
                yield text, share


def _rewrap(text: Text, share: float) -> bool:
    before = text.get_text()
    longest = max(map(drawn_length, before.splitlines()))
    text.set_text(wrapped(before.replace("\n", " "), 0.97 * share * longest))
    return text.get_text() != before


@contextmanager
def styled(settings: Any) -> Iterator[None]:
    """Under these rcParams, one thread at a time."""
    with _ONE_FIGURE_AT_A_TIME, mpl.rc_context(settings), warnings.catch_warnings():
        # matplotlib warns of each missing character; simlab says it once, with the fix.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield
