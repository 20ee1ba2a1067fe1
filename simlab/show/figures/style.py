"""The style of figures: colours, line styles, and matplotlib's rcParams."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib as mpl
import seaborn as sns
from matplotlib import font_manager, rcsetup
from matplotlib.lines import Line2D

from simlab.core.errors import InputError, nearest, suggest
from simlab.core.terms import Term
from simlab.show.figures.options import FigureOptions
from simlab.show.figures.text import installed_fonts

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


STYLES = {path.stem: path for path in sorted(Path(__file__).parent.glob("styles/*.mplstyle"))}
_COMMON = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "axes.formatter.use_mathtext": True,
    "figure.titlesize": "large",
    "legend.frameon": False,
    "legend.handlelength": 2.4,
    "legend.columnspacing": 1.2,
}
# Embedded outline fonts, and the same bytes each time. No style may undo these.
_FOR_PRINT = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.hashsalt": "simlab"}


@dataclass(frozen=True)
class LineStyle:
    """The colour, dashes, marker and relative width of a line.

    Lines differ in their dashes as well as their colours, so that they can be told apart in grey
    print. The marker is ignored when two styles are compared.
    """

    colour: str
    dashes: tuple[float, ...] = ()
    marker: str = field(default="", compare=False)
    width: float = 1

    @classmethod
    def numbered(cls, colour: str, index: int) -> "LineStyle":
        """Return a style of this colour, with the dash pattern and marker number `index`."""
        return cls(colour, _DASHES[index % len(_DASHES)], _MARKERS[index % len(_MARKERS)])

    @classmethod
    def of_term(cls, term: Term) -> "LineStyle":
        """Return the style that a term has in every figure."""
        colour, index = term.pen
        if term.theory:
            return cls(_NAMED[colour], width=0.5)
        return cls.numbered(_NAMED[colour], index)

    @property
    def line(self) -> dict[str, Any]:
        """The keywords of matplotlib's `plot` for a line without markers."""
        width = self.width * mpl.rcParams["lines.linewidth"]
        return {"color": self.colour, "linestyle": (0, self.dashes or None), "linewidth": width}

    @property
    def points(self) -> dict[str, Any]:
        """The keywords of matplotlib's `plot` for markers without a line."""
        return {"color": self.colour, "linestyle": "", "marker": self.marker or "o"}

    def legend_handle(self) -> Line2D:
        """Return an empty line in this style, for a legend."""
        return Line2D([], [], marker=self.marker, **self.line)


def sequential_colours(count: int) -> list[str]:
    """Return `count` colours from dark to light, for values that have an order."""
    viridis = mpl.colormaps["viridis"]
    return [mpl.colors.to_hex(viridis(0.85 * i / max(count - 1, 1))) for i in range(count)]


def rc_params(options: FigureOptions) -> dict[str, Any]:
    """Return a complete set of rcParams, so that a figure does not depend on the caller's."""
    settings: dict[Any, Any] = {
        k: v for k, v in mpl.rcParamsDefault.items() if k not in ("backend", "interactive")
    }
    settings["axes.prop_cycle"] = rcsetup.cycler(color=sns.color_palette("colorblind"))
    settings |= _COMMON | _read_style(STYLES.get(options.style, STYLES["notebook"]))
    if options.style not in STYLES:
        settings |= _read_style(Path(options.style).expanduser())
    if options.font_size:
        factor = options.font_size / settings["font.size"]
        for key in ("font.size", "legend.fontsize", "xtick.labelsize", "ytick.labelsize"):
            if not isinstance(settings[key], str):
                settings[key] *= factor
    if options.font:
        settings["font.family"] = [_installed(options.font), "DejaVu Sans"]
    return settings | _FOR_PRINT


def size_notes(options: FigureOptions) -> list[str]:
    """Return a note if the chosen size leaves too little room for the text."""
    if options.size is None:
        return []
    most = int(72 * min(options.size[0] / 22, options.size[1] / 15))
    note = f"size: leaves little room for text this large. Set the font size to {most} or less."
    return [note] if rc_params(options)["font.size"] > most else []


def _read_style(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError:
        fix = suggest(str(path), STYLES)
        raise InputError(f"style: {path} is neither a style nor an .mplstyle file. {fix}") from None
    except UnicodeError:
        raise InputError(f"style: {path} is not UTF-8 text. Save it as UTF-8.") from None
    settings: Any = mpl.RcParams()
    for number, line in enumerate(re.sub(r'("[^"\n]*")|#.*', r"\1", text).splitlines(), start=1):
        key, _, value = (part.strip() for part in line.partition(":"))
        try:
            if key not in ("", "backend"):
                settings[key] = re.sub('^"(.*)"$', r"\1", value)
        except (KeyError, ValueError) as error:
            raise InputError(f"style: {path}, line {number}: {error.args[0]} Correct it.") from None
    return dict(settings)


def _installed(font: str) -> str:
    names = [*font_manager.font_family_aliases, *installed_fonts()]
    match = nearest(font, names)
    if match is None or match.lower() != font.lower():
        fix = f"Did you mean {match}?" if match else "Install it, or use serif or sans-serif."
        raise InputError(f"font: {font} is not installed. {fix}")
    return match
