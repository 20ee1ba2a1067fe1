"""Numbers as spreadsheets write them, with either decimal mark."""

import itertools
import re
from collections.abc import Iterable

import pandas as pd

from simlab.core.errors import InputError

_SPACES = "[ \u00a0\u202f'’]"
# 1,234 and 1.234 each mean two things.
_GROUPED = {mark: re.compile(rf"[-+−]?[1-9]\d{{0,2}}{re.escape(mark)}\d{{3}}") for mark in ".,"}
# With either mark.
NUMBER = r"[-+−]?[\d.,]*\d[\d.,]*(?:[eE][-+]?\d+)?"
# A percent sign or a currency. The range is Unicode's block of currencies, with €, ₩, ₹ and ₽.
UNIT = "[%‰$¢£¥฿\u20a0-\u20c0￥￦]"
# It stands before a number (and after its sign), or after the number.
_UNIT = rf"\s?({UNIT})\s?"
_WITH_UNIT = re.compile(rf"([-+−]?){_UNIT}([-+−]?[\d.,].*)|(.*[\d.,]){_UNIT}")


def without_unit(cell: str) -> tuple[str, str]:
    """Return the number in a cell and its unit, if it has one.

    >>> without_unit("-$1,200"), without_unit("7,5 %"), without_unit("3")
    (('-1,200', '$'), ('7,5', '%'), ('3', ''))
    """
    if not (found := _WITH_UNIT.fullmatch(cell)):
        return cell, ""
    sign, before, number, leading, after = found.groups("")
    return sign + number + leading, before + after


def is_number(cell: str) -> bool:
    """Whether the cell is a number with some decimal mark."""
    return len(cell) < 400 and bool(re.fullmatch(NUMBER, without_unit(cell)[0]))


def pattern(decimal: str | None) -> str:
    """A number with this decimal mark. With none known, a point and no thousands separator."""
    mark = re.escape(decimal or ".")
    separator = {".": f"(?:,|{_SPACES})", ",": rf"(?:\.|{_SPACES})", None: _SPACES}[decimal]
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{separator}\d{{3}})+)"
    return rf"[-+−]?(?:{whole}(?:{mark}\d*)?|{mark}\d+)(?:[eE][-+]?\d+)?"


def parse(cells: pd.Series, decimal: str | None) -> pd.Series:
    """Text as numbers, and NaN where it is none."""
    numbers = cells.where(cells.str.fullmatch(pattern(decimal), na=False))
    thousands = "." if decimal == "," else ","
    plain = numbers.str.replace(thousands, "").str.replace(_SPACES, "", regex=True)
    return plain.str.replace(",", ".").str.replace("−", "-").astype(float)


def decimal_mark(columns: Iterable[Iterable[str]], separator: str) -> str | None:
    """The mark that the cells show to be theirs; None if they show none and it does not matter."""
    votes = dict.fromkeys(".,", 0)
    unclear: dict[str, str] = {}
    point, comma = (re.compile(pattern(mark)) for mark in ".,")
    filled = [[without_unit(c)[0] for c in map(str.strip, cells) if c] for cells in columns]
    for cell in itertools.chain(*filled):
        readings = [mark for mark, rule in ((".", point), (",", comma)) if rule.fullmatch(cell)]
        if len(readings) == 1:
            votes[readings[0]] += 1
        elif readings:
            unclear |= {mark: cell for mark in ".," if _GROUPED[mark].fullmatch(cell)}
    # A semicolon is the separator where the comma is the decimal mark.
    if votes[","] > votes["."] and separator != ";":
        # Without one, a column of lists such as 1,2 is as likely as a column of thousands.
        dotted = (
            cells[0] for cells in filled if cells and all(map(_GROUPED["."].fullmatch, cells))
        )
        doubtful = next(dotted, None)
    elif any(votes.values()):
        doubtful = None
    else:
        doubtful = unclear.get(",") or (unclear.get(".") if separator == ";" else None)
    if doubtful:
        raise InputError(
            f"data.decimal: {doubtful} could be a decimal or a thousand. "
            "Set data.decimal=comma or data.decimal=point."
        )
    return max(votes, key=lambda mark: votes[mark]) if any(votes.values()) else None
