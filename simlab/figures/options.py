"""Figure options, read alike from flags, Python's keywords and the keys of a paper file."""

import re
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from simlab.common import limits
from simlab.common.errors import InputError, suggest
from simlab.common.formula import Formula
from simlab.common.grid import read_values
from simlab.common.keys import show
from simlab.common.terms import TERMS
from simlab.config.values import scalar, split
from simlab.figures.canvas import MOST_PANELS
from simlab.figures.look import Limits, Look

FORMATS = ("png", "pdf", "svg")
_PLACES = ("inside", "below", "right")
_YES_OR_NO = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def read_options(given: Mapping[str, Any]) -> tuple[Look, dict[str, Any]]:
    """How a figure looks, and what it shows. Each value may be text, as it is typed."""
    read = {key: read_option(key, value) for key, value in given.items() if value is not None}
    look = {field.name: read.pop(field.name) for field in fields(Look) if field.name in read}
    return Look(**look), read


def read_option(key: str, value: Any) -> Any:
    """One of them."""
    if key not in _READERS:
        raise InputError(f"{key}: there is no such option. {suggest(key, _READERS)}")
    try:
        return _READERS[key](value)
    except InputError:
        raise
    except (ValueError, TypeError) as error:
        raise InputError(f"{key}: {error}.") from None


def read_formats(value: Any) -> list[str]:
    """The endings of the files."""
    for kind in set(formats := names(value)) - set(FORMATS):
        raise InputError(f"format: there is no {kind}. Choose from: {', '.join(FORMATS)}.")
    return formats


def names(value: Any) -> list[str]:
    """From a list, or from text with commas."""
    parts = value.split(",") if isinstance(value, str) else value
    return [str(name).strip().lower() for name in parts]


def _terms(value: Any) -> list[str]:
    """They are checked against a run's own, which may be the user's metrics."""
    parts = [str(name).strip() for name in (value.split(",") if isinstance(value, str) else value)]
    return list(dict.fromkeys(name.lower() if name.lower() in TERMS else name for name in parts))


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


def _whole(value: Any) -> int:
    if not (number := _number(value)).is_integer() or number < 0:
        raise ValueError(f"must be a whole number from 0, but is {value}")
    return int(number)


def _yes_or_no(value: Any) -> bool:
    if isinstance(value, str) and value.lower() not in _YES_OR_NO:
        raise ValueError(f"must be true or false, but is {value[:40]}")
    return _YES_OR_NO[value.lower()] if isinstance(value, str) else bool(value)


def _size(value: Any) -> tuple[float, float]:
    text = value if isinstance(value, str) else "x".join(map(str, np.ravel(value)))
    match = re.fullmatch(r"(\d+\.?\d*) ?[x×,] ?(\d+\.?\d*) ?(in|cm|mm)?", text.strip())
    if match is None:
        raise ValueError("write the width and the height, as in 3.4x2.9 or 8.5x6cm")
    per_inch = {"cm": 2.54, "mm": 25.4}.get(match[3], 1)
    return float(match[1]) / per_inch, float(match[2]) / per_inch


def _limits(value: Any) -> Limits:
    try:
        ends = value.split(",") if isinstance(value, str) else value
        low, high = (None if scalar(str(end).strip()) is None else _number(end) for end in ends)
    except (ValueError, TypeError):
        raise ValueError("write two numbers with decimal points, as in 0,0.15") from None
    return low, high


def _at(value: Any) -> list[float]:
    parts = (
        split(value.strip().removeprefix("[").removesuffix("]"))
        if isinstance(value, str)
        else value
    )
    values = read_values(np.ravel(parts).tolist(), "at")
    if len(values) > MOST_PANELS:
        raise ValueError(f"gives {len(values)} panels; the limit is {MOST_PANELS}. Give fewer")
    return values.tolist()


def _legend(value: Any) -> bool | str:
    if isinstance(value, str) and value.lower() not in (*_PLACES, "none", *_YES_OR_NO):
        raise ValueError(f"must be false, {', '.join(_PLACES)}, but is {value[:40]}")
    word = str(value).lower()
    return word if word in _PLACES else word != "none" and _yes_or_no(value)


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


_READERS: dict[str, Callable[[Any], Any]] = {
    "style": str,
    **dict.fromkeys(("font", "title", "xlabel", "ylabel"), _text),
    **dict.fromkeys(("by", "x", "hue", "dash", "col", "row"), _text),
    **dict.fromkeys(("logx", "logy", "math", "residuals"), _yes_or_no),
    **{"size": _size, "font_size": _number, "xlim": _limits, "ylim": _limits},
    **{"labels": _labels, "legend": _legend, "curves": _curves},
    **{"terms": _terms, "term": lambda name: _terms([name])[0], "at": _at, "dataset": _whole},
}
NAMES = tuple(_READERS)
