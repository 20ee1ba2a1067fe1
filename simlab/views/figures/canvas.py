"""A figure in the making: its panels, its legend and its finishing touches."""

import math
import textwrap
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simlab.core.errors import InputError
from simlab.views.figures import fonts
from simlab.views.figures.look import Limits, Look

Panels = Axes | Sequence[Axes] | np.ndarray | None

_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_MOST_COLUMNS = 3
# rcParams and the warning filters belong to the whole process.
_ONE_FIGURE_AT_A_TIME = threading.RLock()


class StyledFigure(Figure):
    """Keeps its settings, many of which matplotlib reads only when it draws or saves."""

    settings: dict[str, Any]

    def draw(self, renderer: Any) -> None:
        with _styled(self.settings):
            super().draw(renderer)

    def savefig(self, fname: Any, **options: Any) -> None:
        kind = options.get("format") or Path(str(fname)).suffix.lstrip(".")
        with _styled(self.settings):
            options.setdefault("metadata", _UNDATED.get(kind))
            super().savefig(fname, **options)


class Canvas:
    """Panels to draw on: the caller's Axes, or else those of a new figure in the chosen style.

    A `managed` figure belongs to pyplot, which shows it.
    """

    def __init__(self, look: Look, ax: Panels = None, managed: bool = False) -> None:
        self.look = look
        self.given: list[Axes] = [] if ax is None else list(np.ravel(np.array(ax, dtype=object)))
        self.unwritable: set[str] = set()
        self.panels: list[Axes] = []
        self._managed = managed
        self._settings = {} if self.given else look.settings()
        self._legend: dict[str, Any] = {}

    @contextmanager
    def drawing(self) -> Iterator["Canvas"]:
        """Draw inside this block; the figure is finished when it ends."""
        with _styled(self._settings):
            yield self
            self._finish()

    @property
    def figure(self) -> Figure:
        """The figure that holds the panels."""
        return self.panels[0].get_figure(root=True)  # type: ignore[return-value]

    def layout(
        self, count: int = 1, rows_of_text: int = 0, wide: bool = False, **sharing: Any
    ) -> list[Axes]:
        """Make `count` panels, tall enough for so many rows of text."""
        if self.given:
            if len(self.given) < count:
                raise InputError(f"ax: this figure has {count} panels. Pass as many Axes, or none.")
            self.panels = self.given[:count]
            return self.panels
        columns = 2 if count == 4 else min(count, _MOST_COLUMNS)
        rows = math.ceil(count / columns)
        width, height = mpl.rcParams["figure.figsize"]
        if columns > 1 or wide:
            # Two columns of a paper, or the width of a slide.
            width = max(width, min(2.06 * width, 0.88 * mpl.rcParams["font.size"], 12.5))
        line = 1.7 * mpl.rcParams["font.size"] / 72
        if rows_of_text:
            height = line * (rows_of_text + 5)
        elif count > 1:
            height *= 0.2 + 0.68 * rows
        figure = self._new_figure(self.look.size or (width, min(height, 50)))
        panels = figure.subplots(rows, columns, squeeze=False, **sharing).ravel()
        for spare in panels[count:]:
            spare.remove()
        for above_gap in panels[max(count - columns, 0) : count]:
            above_gap.tick_params(labelbottom=True)
        self.panels = list(panels[:count])
        return self.panels

    def name(self, label: str, handle: Artist | tuple[Artist, ...]) -> None:
        """Add an entry to the legend, unless it has one of that name."""
        self._legend.setdefault(label, handle)

    def label(self, x: str, y: str) -> None:
        """Label the outer panels, unless the user gave labels."""
        for index, panel in enumerate(self.panels):
            spec = panel.get_subplotspec()
            columns = 1 if self.given or spec is None else spec.get_gridspec().ncols
            if self.given or index >= len(self.panels) - columns:
                panel.set_xlabel(literal(x))
            panel.set_ylabel(literal(y) if index % columns == 0 else "")

    def _new_figure(self, size: tuple[float, float]) -> StyledFigure:
        if self._managed:
            from matplotlib import pyplot

            figure = pyplot.figure(FigureClass=StyledFigure, figsize=size, layout="constrained")
        else:
            figure = StyledFigure(figsize=size, layout="constrained")
        figure.settings = self._settings  # type: ignore[attr-defined]
        return figure  # type: ignore[return-value]

    def _finish(self) -> None:
        look = self.look
        for panel in self.panels:
            if look.xlabel is not None and panel.get_xlabel():
                panel.set_xlabel(literal(look.xlabel))
            if look.ylabel is not None and (panel.get_ylabel() or panel is self.panels[0]):
                panel.set_ylabel(literal(look.ylabel))
            _limit(panel, "x", look.xlim, panel.get_xscale())
            _limit(panel, "y", look.ylim, panel.get_yscale())
        if look.title and self.given:
            self.panels[0].set_title(literal(look.title))
        elif look.title:
            self.figure.suptitle(literal(look.title, self._characters_across() * 5 // 6))
        self._place_legend()
        self.unwritable = fonts.add_fallbacks(self.figure)

    def _characters_across(self) -> int:
        return int(self.figure.get_figwidth() * 72 / (0.62 * mpl.rcParams["font.size"]))

    def _place_legend(self) -> None:
        """Outside the panels, so never over data, in as many columns as fit."""
        if not self._legend:
            return
        handles = list(self._legend.values())
        labels = [literal(label, max(self._characters_across() - 6, 10)) for label in self._legend]
        if self.given:
            self.panels[-1].legend(
                handles, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False
            )
            return
        for rows in range(1, len(labels) + 1):
            columns = math.ceil(len(labels) / rows)
            legend = self.figure.legend(handles, labels, loc="outside lower center", ncols=columns)
            if columns == 1 or legend.get_window_extent().width < 0.97 * self.figure.bbox.width:
                break
            legend.remove()
        if not self.look.sets_size:
            # The style's height allows for two rows.
            extra = max(rows - 2, 0) * legend.get_window_extent().height / rows / self.figure.dpi
            self.figure.set_figheight(self.figure.get_figheight() + extra)


def _limit(panel: Axes, axis: str, limits: Limits | None, scale: str) -> None:
    if not limits:
        return
    if scale == "log" and any(end is not None and end <= 0 for end in limits):
        raise InputError(f"{axis}lim: a log scale has no 0. Raise it, or turn log{axis} off.")
    panel.set(**{f"{axis}lim": limits})


def literal(text: str, width: int | None = None) -> str:
    """Text that matplotlib will not read as mathematics, wrapped at `width` characters."""
    wrapped = textwrap.fill(text, width, break_on_hyphens=False) if width else text
    return wrapped.replace("$", r"\$")


@contextmanager
def _styled(settings: Any) -> Iterator[None]:
    with _ONE_FIGURE_AT_A_TIME, mpl.rc_context(settings), warnings.catch_warnings():
        # matplotlib warns of each missing character; simlab says it once, with the fix.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield
