"""A figure as a whole: its style, its size, its title and its legend."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simlab.views.figures import fonts, legend
from simlab.views.figures.look import Look
from simlab.views.figures.text import wrapped

_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_MOST_COLUMNS = 3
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
    # The legend is measured in the fonts that it will be drawn in.
    with mpl.rc_context(fonts.with_fallbacks(entries)):
        if entries and inside:
            legend.on_axes(inside, entries, "inside")
        elif entries and look.legend:
            extra = legend.on_figure(figure, entries, str(look.legend), across)
            if not look.sets_size:
                figure.set_figheight(figure.get_figheight() + extra)
    return fonts.add_fallbacks(figure)


@contextmanager
def styled(settings: Any) -> Iterator[None]:
    """Under these rcParams, one thread at a time."""
    with _ONE_FIGURE_AT_A_TIME, mpl.rc_context(settings), warnings.catch_warnings():
        # matplotlib warns of each missing character; simlab says it once, with the fix.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield
