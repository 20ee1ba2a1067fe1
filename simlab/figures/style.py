"""Colours, dashes and markers. Lines differ in their dashes too, to survive grey print."""

from dataclasses import dataclass, field
from typing import Any

import matplotlib as mpl
import seaborn as sns
from matplotlib.lines import Line2D

from simlab.common.terms import TERMS

BLUE, ORANGE, GREEN, RED, PINK, BROWN, *_, SKY = sns.color_palette("colorblind").as_hex()
GREY, BLACK = "#808080", "#1a1a1a"

_NAMED = {"blue": BLUE, "orange": ORANGE, "green": GREEN, "red": RED, "pink": PINK, "sky": SKY}
_NAMED |= {"brown": BROWN, "grey": GREY, "black": BLACK}
COLOURS = (BLUE, RED, GREEN, ORANGE, PINK, BLACK, SKY)
_DASHES: tuple[tuple[float, ...], ...] = (
    *((), (4, 1.5), (5, 1.3, 1, 1.3), (1, 1.2), (9, 2), (3, 1, 1, 1, 1, 1)),
    *((2.2, 1.2), (8, 1.3, 2.5, 1.3)),
)
_MARKERS = "osD^vPX<"


@dataclass(frozen=True)
class LineStyle:
    """How a series is drawn. `width` is a factor on the style's. Equal pens look alike."""

    colour: str
    dashes: tuple[float, ...] = ()
    marker: str = field(default="", compare=False)
    width: float = 1

    @classmethod
    def numbered(cls, colour: str, index: int) -> "LineStyle":
        """With the dashes and the marker that have this place in their lists."""
        return cls(colour, _DASHES[index % len(_DASHES)], _MARKERS[index % len(_MARKERS)])

    @classmethod
    def of_term(cls, term: str) -> "LineStyle":
        """A term has the same pen everywhere."""
        colour, index = TERMS[term].pen
        return (
            cls(_NAMED[colour], width=0.5)
            if TERMS[term].theory
            else cls.numbered(_NAMED[colour], index)
        )

    @property
    def line(self) -> dict[str, Any]:
        """matplotlib's keywords for a line without markers."""
        width = self.width * mpl.rcParams["lines.linewidth"]
        return {"color": self.colour, "linestyle": (0, self.dashes or None), "linewidth": width}

    @property
    def points(self) -> dict[str, Any]:
        """Those for markers without a line."""
        return {"color": self.colour, "linestyle": "", "marker": self.marker or "o"}

    def legend_handle(self) -> Line2D:
        """For a legend."""
        return Line2D([], [], marker=self.marker, **self.line)


def sequential_colour(index: int, count: int) -> str:
    """One of so many colours that have an order."""
    return mpl.colors.to_hex(mpl.colormaps["viridis"](0.85 * index / max(count - 1, 1)))


SAMPLE_FIT, MEAN_FIT, TRUTH = (
    LineStyle(ORANGE, width=0.4),
    LineStyle(BLUE),
    LineStyle(BLACK, (3, 1.5)),
)
