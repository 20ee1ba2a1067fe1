"""Parsers for the values of figure options, which come as text or as Python's own values.

Each returns the checked value. Otherwise it raises a ValueError that says what to write.
"""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from simlab.core import limits
from simlab.core.formula import Formula
from simlab.core.grid import read_values
from simlab.core.keys import show
from simlab.core.terms import NAMES
from simlab.study.config.values import scalar, split

_MOST_INCHES = 50
_PLACES = ("inside", "below", "right")
_YES_OR_NO = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def names(value: Any) -> list[str]:
    """Parse names, and put them in lower case."""
    return [str(name).strip().lower() for name in _items(value)]


def terms(value: Any) -> list[str]:
    """Parse names of terms. A user's metric may have any name, so they are checked later."""
    parts = [str(name).strip() for name in _items(value)]
    return list(dict.fromkeys(name.lower() if name.lower() in NAMES else name for name in parts))


def term(value: Any) -> str:
    """Parse the name of one term, or one formula of terms."""
    return terms([value])[0]


def text(value: Any) -> str:
    """Parse a label or a key."""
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


def whole_number(value: Any) -> int:
    """Parse a whole number from 0."""
    if not (number := _number(value)).is_integer() or number < 0:
        raise ValueError(f"must be a whole number from 0, but is {value}")
    return int(number)


def one_of(*choices: str) -> Callable[[Any], str]:
    """Return a parser that takes only these words."""

    def parse(value: Any) -> str:
        if (choice := str(value).strip().lower()) not in choices:
            raise ValueError(f"must be {' or '.join(choices)}, but is {str(value)[:40]}")
        return choice

    return parse


def two_weights(value: Any) -> list[int]:
    """Parse the numbers of two different weights."""
    pair = [*map(whole_number, np.ravel(_items(value)))]
    if len(set(pair)) != 2 or len(pair) != 2:
        raise ValueError("write the numbers of two different weights, as in 0,1")
    return pair


def boolean(value: Any) -> bool:
    """Parse true or false, yes or no, on or off."""
    if isinstance(value, str) and value.lower() not in _YES_OR_NO:
        raise ValueError(f"must be true or false, but is {value[:40]}")
    return _YES_OR_NO[value.lower()] if isinstance(value, str) else bool(value)


def size(value: Any) -> tuple[float, float]:
    """Parse a width and a height, and return them in inches."""
    typed = value if isinstance(value, str) else "x".join(map(str, np.ravel(value)))
    match = re.fullmatch(r"(\d+\.?\d*) ?[x×,] ?(\d+\.?\d*) ?(in|cm|mm)?", typed.strip())
    if match is None:
        raise ValueError("write the width and the height, as in 3.4x2.9 or 8.5x6cm")
    per_inch = {"cm": 2.54, "mm": 25.4}.get(match[3], 1)
    width, height = float(match[1]) / per_inch, float(match[2]) / per_inch
    if min(width, height) < 1 or max(width, height) > _MOST_INCHES:
        raise ValueError(f"each side must be 1 to {_MOST_INCHES} inches, as in 3.4x2.9")
    return width, height


def font_size(value: Any) -> float:
    """Parse a size of text, in points."""
    if not 1 <= (points := _number(value)) <= 100:
        raise ValueError("give 1 to 100 points")
    return points


def axis_limits(value: Any) -> tuple[float | None, float | None]:
    """Parse the two ends of an axis. An end that is left empty is None."""
    try:
        ends = _items(value)
        low, high = (None if scalar(str(end).strip()) is None else _number(end) for end in ends)
    except (ValueError, TypeError):
        raise ValueError("write two numbers with decimal points, as in 0,0.15") from None
    given = [end for end in (low, high) if end is not None]
    if not all(map(math.isfinite, given)) or (len(given) == 2 and given[0] >= given[1]):
        raise ValueError("must be two finite numbers, the lower one first")
    return low, high


def grid_values(value: Any) -> list[float]:
    """Parse grid values. The word `best` becomes NaN, which stands for each run's own best."""
    if isinstance(value, str):
        value = split(value.strip().removeprefix("[").removesuffix("]"))
    given = np.ravel(np.array(value, dtype=object))
    parts = [part.strip() if isinstance(part, str) else part for part in given]
    numbers = [part for part in parts if part != "best"]
    values = read_values(numbers, "at").tolist() if numbers or not parts else []
    if len(numbers) < len(parts):
        values.append(math.nan)
    if len(values) > limits.PANELS:
        raise ValueError(f"gives {len(values)} panels; the limit is {limits.PANELS}. Give fewer")
    return values


def legend(value: Any) -> bool | str:
    """Parse the place of the legend, or whether there is one."""
    word = str(value).lower()
    if word in _PLACES:
        return word
    if isinstance(value, str) and word not in ("none", *_YES_OR_NO):
        raise ValueError(f"must be false, {', '.join(_PLACES)}, but is {value[:40]}")
    return word != "none" and boolean(value)


def _pairs(
    value: Any, parts: Callable[[str], list[str]], pattern: str, example: str
) -> dict[str, str]:
    if isinstance(value, Mapping):
        return {show(name): text(each) for name, each in value.items()}
    found = [re.fullmatch(pattern, part, re.DOTALL) for part in parts(text(value))]
    if not all(found):
        raise ValueError(f"write pairs, as in {example}")
    return {match[1].strip(): match[2].strip() for match in found if match}


def labels(value: Any) -> dict[str, str]:
    """Parse pairs of a name and the text that is shown in its place."""
    # A comma that no `name=` follows belongs to the text. A name may be a setting, such as N=15.
    parts = re.compile(r",(?=[^,=$]+=)").split
    return _pairs(value, parts, r"([^=]+(?:=[\w.+-]+(?==))?)=(.*)", "bias2=bias,variance=spread")


def curves(value: Any) -> dict[str, Formula]:
    """Parse pairs of a label and a formula of x."""
    pairs = _pairs(value, split, r"(.+)(?<![<>=])=(?!=)(.+)", "theory=0.09/x")
    formulas = {label: Formula("curves", each) for label, each in pairs.items()}
    for formula in formulas.values():
        formula.evaluate({"x": np.ones(1)})
    return formulas


def _items(value: Any) -> Any:
    """Return the parts of a text with commas. Any other value is a list already."""
    return value.split(",") if isinstance(value, str) else value
