"""The options that every figure takes, and the matplotlib settings that follow from them."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypedDict

import matplotlib as mpl
import seaborn as sns
from matplotlib import font_manager, rcsetup

from simlab.common.errors import InputError, nearest, suggest
from simlab.common.formula import Formula
from simlab.figures.text import check_math, installed_fonts, literal, with_math
from simlab.text.wording import Wording

STYLES = {path.stem: path for path in sorted(Path(__file__).parent.glob("styles/*.mplstyle"))}
_MOST_INCHES = 50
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

Limits = tuple[float | None, float | None]


class Options(TypedDict, total=False):
    """The fields of `Look`, as keyword arguments."""

    style: str | Path
    size: tuple[float, float] | str | None
    font: str | None
    font_size: float | None
    title: str | None
    xlabel: str | None
    ylabel: str | None
    xlim: Limits | None
    ylim: Limits | None
    logx: bool | None
    logy: bool | None
    labels: Mapping[Any, str]
    legend: bool | Literal["inside", "below", "right"]
    math: bool
    curves: Mapping[str, str | float]


@dataclass(frozen=True)
class Look:
    """How figures look. What is None is chosen from the style and the data."""

    style: str | Path = "paper"
    size: tuple[float, float] | None = None
    font: str | None = None
    font_size: float | None = None
    title: str | None = None
    xlabel: str | None = None
    ylabel: str | None = None
    xlim: Limits | None = None
    ylim: Limits | None = None
    logx: bool | None = None
    logy: bool | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    legend: bool | str = True
    math: bool = False
    curves: Mapping[str, Formula] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.size and not all(1 <= side <= _MOST_INCHES for side in self.size):
            raise InputError(f"size: each side must be 1 to {_MOST_INCHES} inches, as in 3.4x2.9.")
        if self.font_size is not None and not 1 <= self.font_size <= 100:
            raise InputError("font-size: must be 1 to 100 points.")
        for name, limits in (("xlim", self.xlim), ("ylim", self.ylim)):
            ends = [end for end in limits or () if end is not None]
            if not all(map(math.isfinite, ends)) or (len(ends) == 2 and ends[0] >= ends[1]):
                raise InputError(f"{name}: must be two finite numbers, the lower one first.")
        texts = {"title": [self.title], "xlabel": [self.xlabel], "ylabel": [self.ylabel]}
        texts |= {"labels": [*self.labels.values()], "curves": [*self.curves]}
        for key, given in texts.items() if self.math else []:
            for text in filter(None, given):
                check_math(key, text)

    def wording(self) -> Wording:
        """How text is written in a figure."""
        return Wording(self.labels, literal, with_math if self.math else literal)

    @property
    def sets_size(self) -> bool:
        """Whether the size is the user's own, and so must not be adjusted."""
        return self.size is not None or str(self.style) not in STYLES

    def advice(self) -> list[str]:
        """Say so if the size leaves the text no room."""
        if self.size is None:
            return []
        most = int(72 * min(self.size[0] / 22, self.size[1] / 15))
        note = f"size: leaves little room for text this large. Set the font size to {most} or less."
        return [note] if self.settings()["font.size"] > most else []

    def settings(self) -> dict[str, Any]:
        """A complete set of rcParams, so that a figure does not depend on the caller's."""
        style = str(self.style)
        settings: dict[Any, Any] = {
            k: v for k, v in mpl.rcParamsDefault.items() if k not in ("backend", "interactive")
        }
        settings |= {
            "axes.prop_cycle": rcsetup.cycler(color=sns.color_palette("colorblind"))
        } | _COMMON
        settings |= _read_style(STYLES.get(style, STYLES["notebook"]))
        if style not in STYLES:
            settings |= _read_style(Path(style).expanduser())
        if self.font_size:
            factor = self.font_size / settings["font.size"]
            for key in ("font.size", "legend.fontsize", "xtick.labelsize", "ytick.labelsize"):
                if not isinstance(settings[key], str):
                    settings[key] *= factor
        if self.font:
            settings["font.family"] = [_installed(self.font), "DejaVu Sans"]
        return settings | _FOR_PRINT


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
