"""The options of figures. Each is declared once, as a field of `FigureOptions`.

The flags of `simlab plot` and `simlab report`, the keywords of `simlab.plots` and the keys of a
paper file are all derived from those fields. `--help` needs them, so matplotlib is not imported.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from simlab.common import limits
from simlab.common.errors import InputError, suggest
from simlab.common.formula import Formula
from simlab.common.grid import read_values
from simlab.common.keys import show
from simlab.common.terms import TERMS
from simlab.config.values import scalar, split
from simlab.text.catalogue import ENGLISH, LANGUAGES

FORMATS = ("png", "pdf", "svg", "gif")
ANIMATED = ("dataset", "fits")
# The kinds of tables in a paper file.
TABLES = ("compare", "summary", "weights")
_MOST_INCHES = 50
_PLACES = ("inside", "below", "right")
_YES_OR_NO = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


MOST_PANELS = 12


def read_formats(value: Any) -> list[str]:
    """Parse and check the file formats, such as `png,pdf`."""
    for kind in set(formats := split_names(value)) - set(FORMATS):
        raise InputError(f"format: there is no {kind}. Choose from: {', '.join(FORMATS)}.")
    return formats


def split_names(value: Any) -> list[str]:
    """Return names in lower case, from a list or from text with commas."""
    parts = value.split(",") if isinstance(value, str) else value
    return [str(name).strip().lower() for name in parts]


def _terms(value: Any) -> list[str]:
    """Parse names of terms. A user's metric may have any name, so they are checked later."""
    parts = [str(name).strip() for name in (value.split(",") if isinstance(value, str) else value)]
    return list(dict.fromkeys(name.lower() if name.lower() in TERMS else name for name in parts))


def _term(value: Any) -> str:
    return _terms([value])[0]


def _text(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise ValueError("must be text. Put quotes round text that has brackets, commas or ': '")
    if re.search(r"[\0-\t\v-\x1f]|\$[^$]*\n[^$]*\$", str(value)):
        raise ValueError("has a control character, as \\b is in double quotes. Use single quotes")
    if len(str(value)) > limits.LABEL_LENGTH:
        raise ValueError(f"is over {limits.LABEL_LENGTH:,} characters long. Shorten it")
    return str(value)


def _number(value: Any) -> float:
    number = scalar(value.strip()) if isinstance(value, str) else value
    if isinstance(number, bool) or not isinstance(number, int | float | np.number):
        raise ValueError(f"must be a number with a decimal point, but is {show(value)[:40]}")
    return float(number)


def _whole_number(value: Any) -> int:
    if not (number := _number(value)).is_integer() or number < 0:
        raise ValueError(f"must be a whole number from 0, but is {value}")
    return int(number)


def _one_of(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if (choice := str(value).strip().lower()) not in choices:
            raise ValueError(f"must be {' or '.join(choices)}, but is {str(value)[:40]}")
        return choice

    return parse


def _two_weights(value: Any) -> list[int]:
    pair = [*map(_whole_number, value.split(",") if isinstance(value, str) else np.ravel(value))]
    if len(set(pair)) != 2 or len(pair) != 2:
        raise ValueError("write the numbers of two different weights, as in 0,1")
    return pair


def _boolean(value: Any) -> bool:
    if isinstance(value, str) and value.lower() not in _YES_OR_NO:
        raise ValueError(f"must be true or false, but is {value[:40]}")
    return _YES_OR_NO[value.lower()] if isinstance(value, str) else bool(value)


def _size(value: Any) -> tuple[float, float]:
    text = value if isinstance(value, str) else "x".join(map(str, np.ravel(value)))
    match = re.fullmatch(r"(\d+\.?\d*) ?[x×,] ?(\d+\.?\d*) ?(in|cm|mm)?", text.strip())
    if match is None:
        raise ValueError("write the width and the height, as in 3.4x2.9 or 8.5x6cm")
    per_inch = {"cm": 2.54, "mm": 25.4}.get(match[3], 1)
    width, height = float(match[1]) / per_inch, float(match[2]) / per_inch
    if min(width, height) < 1 or max(width, height) > _MOST_INCHES:
        raise ValueError(f"each side must be 1 to {_MOST_INCHES} inches, as in 3.4x2.9")
    return width, height


def _font_size(value: Any) -> float:
    if not 1 <= (points := _number(value)) <= 100:
        raise InputError("font-size: must be 1 to 100 points.")
    return points


def _limits(value: Any) -> tuple[float | None, float | None]:
    try:
        ends = value.split(",") if isinstance(value, str) else value
        low, high = (None if scalar(str(end).strip()) is None else _number(end) for end in ends)
    except (ValueError, TypeError):
        raise ValueError("write two numbers with decimal points, as in 0,0.15") from None
    given = [end for end in (low, high) if end is not None]
    if not all(map(math.isfinite, given)) or (len(given) == 2 and given[0] >= given[1]):
        raise ValueError("must be two finite numbers, the lower one first")
    return low, high


def _grid_values(value: Any) -> list[float]:
    parts = (
        split(value.strip().removeprefix("[").removesuffix("]"))
        if isinstance(value, str)
        else value
    )
    # NaN stands for each run's own best value.
    parts = [
        part.strip() if isinstance(part, str) else part
        for part in np.ravel(np.array(parts, dtype=object))
    ]
    numbers = [part for part in parts if part != "best"]
    values = read_values(numbers, "at") if numbers or not parts else np.zeros(0)
    values = np.append(values, [np.nan] * (len(numbers) < len(parts)))
    if len(values) > MOST_PANELS:
        raise ValueError(f"gives {len(values)} panels; the limit is {MOST_PANELS}. Give fewer")
    return values.tolist()


def _legend(value: Any) -> bool | str:
    if isinstance(value, str) and value.lower() not in (*_PLACES, "none", *_YES_OR_NO):
        raise ValueError(f"must be false, {', '.join(_PLACES)}, but is {value[:40]}")
    word = str(value).lower()
    return word if word in _PLACES else word != "none" and _boolean(value)


def _pairs(
    value: Any, parts: Callable[[str], list[str]], pattern: str, example: str
) -> dict[str, str]:
    if isinstance(value, Mapping):
        return {show(name): _text(text) for name, text in value.items()}
    found = [re.fullmatch(pattern, part, re.DOTALL) for part in parts(_text(value))]
    if not all(found):
        raise ValueError(f"write pairs, as in {example}")
    return {match[1].strip(): match[2].strip() for match in found if match}


def _labels(value: Any) -> dict[str, str]:
    # A comma that no `name=` follows belongs to the text. A name may be a setting, such as N=15.
    parts = re.compile(r",(?=[^,=$]+=)").split
    return _pairs(value, parts, r"([^=]+(?:=[\w.+-]+(?==))?)=(.*)", "bias2=bias,variance=spread")


def _curves(value: Any) -> dict[str, Formula]:
    pairs = _pairs(value, split, r"(.+)(?<![<>=])=(?!=)(.+)", "theory=0.09/x")
    formulas = {label: Formula("curves", text) for label, text in pairs.items()}
    for formula in formulas.values():
        formula.evaluate({"x": np.ones(1)})
    return formulas


@dataclass(frozen=True)
class Option:
    """How one option is read and described, and where it applies.

    parse: Turns the given value, which may be text, into the field's value. It raises ValueError.
    metavar: The placeholder in `--help`. An option without one is a switch, as `--logx` is.
    figures: The figures that take the option. If none is named, every figure takes it.
    tables: The tables of a paper file that take the option.
    whole_figure: The option cannot differ between panels. A report takes these options.
    repeatable: The flag may be given several times, and its values add up.
    may_be_negative: The flag's value may begin with a minus sign.
    """

    parse: Callable[[Any], Any]
    metavar: str | None
    help: str
    figures: tuple[str, ...] = ()
    tables: tuple[str, ...] = ()
    whole_figure: bool = False
    repeatable: bool = False
    may_be_negative: bool = False

    def applies_to(self, *figures: str) -> bool:
        """Return whether any of the named figures takes the option."""
        return not self.figures or any(name in self.figures for name in figures)


def _option(*description: Any, default: Any = None, **traits: Any) -> Any:
    """Declare a field of `FigureOptions`, from the arguments of `Option` and a default."""
    metadata = {"option": Option(*description, **traits)}
    return field(default_factory=lambda: default, metadata=metadata)


_LINES = ("curves", "best")
_FACETED = (*_LINES, "heatmap", "anova", "fits", "dataset")


@dataclass(frozen=True)
class FigureOptions:
    """What a figure shows and how it looks. A value of None is chosen from the style and data."""

    style: str = _option(
        str, "NAME", "paper, slides, notebook or FILE.mplstyle", default="paper", whole_figure=True
    )
    size: tuple[float, float] | None = _option(
        _size, "WxH", "in inches, or as in 8.5x6cm", whole_figure=True
    )
    font: str | None = _option(_text, "FAMILY", "an installed font", whole_figure=True)
    font_size: float | None = _option(_font_size, "POINTS", "the size of text", whole_figure=True)
    lang: str = _option(
        _one_of(*LANGUAGES),
        "CODE",
        f"the language of simlab's own words: {' or '.join(LANGUAGES)}",
        default=ENGLISH,
    )
    title: str | None = _option(_text, "TEXT", "the title")
    xlabel: str | None = _option(_text, "TEXT", "the label of the x axis")
    ylabel: str | None = _option(_text, "TEXT", "the label of the y axis")
    labels: Mapping[str, str] = _option(
        _labels,
        "PAIRS",
        "text for terms, keys, values or runs: bias2=bias,N=size",
        default={},
        tables=TABLES,
        repeatable=True,
    )
    math: bool = _option(_boolean, None, "read $...$ as mathematics", default=False, tables=TABLES)
    legend: bool | str = _option(_legend, "PLACE", "inside, below, right or false", default=True)
    xlim: Sequence[float | None] | None = _option(
        _limits, "LOW,HIGH", "the range of x", may_be_negative=True
    )
    ylim: Sequence[float | None] | None = _option(
        _limits, "LOW,HIGH", "the range of y", may_be_negative=True
    )
    logx: bool | None = _option(_boolean, None, "a log scale for x")
    logy: bool | None = _option(_boolean, None, "a log scale for y")
    curves: Mapping[str, Formula] = _option(
        _curves, "PAIRS", "reference curves: theory=0.09/x", default={}, repeatable=True
    )
    terms: Sequence[str] | None = _option(
        _terms,
        "NAMES",
        "the terms to show, such as bias2,variance, or formulas of terms",
        figures=(*_LINES, "tradeoff", "pointwise", "paths"),
        tables=("summary",),
    )
    term: str | None = _option(_term, "NAME", "the one term to show", figures=("curves", "heatmap"))
    y: str | None = _option(
        _term,
        "FORMULA",
        "a term, or a formula of terms and keys",
        figures=(*_LINES, "tradeoff", "heatmap"),
    )
    slope: bool | None = _option(
        _boolean, None, "fit a line on log axes, and give its slope", figures=(*_LINES, "tradeoff")
    )
    at: Sequence[float] | None = _option(
        _grid_values,
        "VALUES",
        "the grid values to show, such as 0.1,1,best",
        figures=(*_LINES, "fits", "dataset", "pointwise", "map", "objective", "spectrum"),
        tables=("summary", "weights"),
        may_be_negative=True,
    )
    dataset: int | None = _option(
        _whole_number,
        "NUMBER",
        "which dataset",
        figures=(*_LINES, "tradeoff", "dataset", "fits", "weights", "map", "objective"),
        tables=("weights",),
    )
    residuals: bool | None = _option(_boolean, None, "draw the residuals", figures=("dataset",))
    weights: Sequence[int] | None = _option(
        _two_weights, "J,K", "the two weights on the axes", figures=("objective",)
    )
    along: str | None = _option(
        _one_of("dataset", "grid"),
        "WHAT",
        "a GIF has a frame for each dataset, or along the grid",
        figures=ANIMATED,
    )
    x: str | None = _option(
        _text,
        "KEY",
        "on the x axis: a swept key, a formula of keys, or a term",
        figures=(*_LINES, "tradeoff", "losses", "weights", "anova", "heatmap", "paths"),
    )
    hue: str | None = _option(_text, "KEY", "the swept key in colour", figures=_LINES)
    dash: str | None = _option(_text, "KEY", "the swept key in dashes", figures=_LINES)
    col: str | None = _option(_text, "KEY", "the swept key in columns of panels", figures=_FACETED)
    row: str | None = _option(_text, "KEY", "the swept key in rows of panels", figures=_FACETED)
    by: str | None = _option(
        _text,
        "KEY",
        "the main swept key, a table's column, or the term that ranks",
        figures=(*_LINES, "heatmap", "segments", "differences"),
        tables=("compare",),
    )
    maximize: bool | None = _option(
        _boolean,
        None,
        "the highest value of `by` ranks first",
        figures=("differences",),
        tables=("compare",),
    )

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> "FigureOptions":
        """Parse and check the given values. Each may be text, and None means the default."""
        values = {name: value for name, value in given.items() if value is not None}
        options = cls(**{name: read_option(name, value) for name, value in values.items()})
        if options.math:
            from simlab.figures.text import check_math

            check_math("title", [options.title])
            check_math("xlabel", [options.xlabel])
            check_math("ylabel", [options.ylabel])
            check_math("labels", options.labels.values())
            check_math("curves", options.curves)
        return options

    def unused_by(self, *figures: str) -> list[str]:
        """Return the names of the options that are set, but that none of these figures takes."""
        given = [name for name in OPTIONS if getattr(self, name) is not None]
        return [name for name in given if not OPTIONS[name].applies_to(*figures)]

    def without(self, *names: str) -> "FigureOptions":
        """Return a copy in which the named options are None."""
        return replace(self, **dict.fromkeys(names, None))  # type: ignore[arg-type]


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(FigureOptions)}


def read_option(name: str, value: Any) -> Any:
    """Parse the value of one option, or raise an InputError that names the option."""
    if name not in OPTIONS:
        raise InputError(f"{name}: there is no such option. {suggest(name, OPTIONS)}")
    try:
        return OPTIONS[name].parse(value)
    except InputError:
        raise
    except (ValueError, TypeError) as error:
        raise InputError(f"{name}: {error}.") from None
