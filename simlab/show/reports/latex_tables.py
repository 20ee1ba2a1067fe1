"""Tables in LaTeX, with numbers aligned on the decimal point, and no wider than the page.

They need only booktabs. Widths are in em, and are estimated from the plain text of the cells.
"""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from simlab.show.reports import escaping
from simlab.show.reports.rendering import render

# The text width of the class article at any font size, and that of a report.
ARTICLE, REPORT = 33.0, 49.0
# In a heading, this stands between the heading of a group of columns and a column's own.
LEVELS = "\n"
_GAP = 0.9
_WIDEST_TEXT = 13.0
_NARROW_TEXT = 6.0
# The em of each size of type, as a share of the usual one.
_SIZES = {"": 1.0, r"\small": 0.925, r"\footnotesize": 0.85}
# The sizes that are tried in turn, each with whether the names of the rows are wrapped tightly. The
# last is that of a table in several blocks.
_LAYOUTS = (
    ("", False),
    (r"\small", False),
    (r"\footnotesize", False),
    (r"\footnotesize", True),
    (r"\footnotesize", False),
)
_NUMBER = re.compile(r"([-−]?[\d,]+)([.\de+-]*(?: ± [.\de-]+)?(?: !)?)")
_WIDTHS = {"iljtfr.,:;!()[]' ": 0.37, "mwMW%": 0.9, "±=−+-<>": 0.78}


@dataclass(frozen=True)
class _Column:
    """The LaTeX of a column's `group`, `heading` and `cells`, with its `width` and its `form`."""

    group: str
    heading: str
    cells: list[str]
    width: float
    form: str
    group_width: float


def latex_table(
    plain: pd.DataFrame,
    escaped: pd.DataFrame | None = None,
    notes: Sequence[str] = (),
    stubs: int = 1,
    page: float = ARTICLE,
) -> str:
    """Return a table, from its `plain` text and the same as LaTeX if that is not just `escaped`.

    The first `stubs` columns name the rows. Columns that do not fit go into further blocks below.
    """
    if escaped is None:
        escaped = plain.map(escaping.latex).set_axis([*map(escaping.latex, plain)], axis=1)
    for size, is_narrow in _LAYOUTS:
        width = page / _SIZES[size]
        widest = _NARROW_TEXT if is_narrow else min(_WIDEST_TEXT, 0.55 * width / max(stubs, 1))
        columns = [
            _column(plain.iloc[:, j], escaped.iloc[:, j], widest if j < stubs else _WIDEST_TEXT)
            for j in range(plain.shape[1])
        ]
        if _span(columns) <= width:
            break
    names = columns[:stubs]
    room = width - sum(each.width + _GAP for each in columns[:stubs])
    blocks = [_block(names, own) for own in _in_blocks(columns[stubs:], room)]
    note_width = min(page, max(map(_width, notes), default=0))
    return render("table.tex", size=size, blocks=blocks, notes=notes, note_width=note_width)


def _width(text: str) -> float:
    def of_one(character: str) -> float:
        if unicodedata.east_asian_width(character) in "WF":
            return 1.0
        usual = 0.76 if character.isupper() else 0.5 if character.isdigit() else 0.53
        return next((width for kind, width in _WIDTHS.items() if character in kind), usual)

    return sum(map(of_one, text))


def _longest_word(texts: Sequence[str]) -> float:
    return max((_width(word) for text in texts for word in text.split()), default=0)


def _column(plain: pd.Series, escaped: pd.Series, widest: float) -> _Column:
    texts = [*map(str, plain)]
    plain_group, _, name = str(plain.name).rpartition(LEVELS)
    group, _, heading = str(escaped.name).rpartition(LEVELS)
    numbers = [_NUMBER.fullmatch(text) for text in texts]
    is_numeric = any(numbers) and all(
        n or t in ("", "–") for n, t in zip(numbers, texts, strict=True)
    )
    cells = [*map(str, escaped)]
    width = max(map(_width, texts), default=0)
    if is_numeric:
        cells, width = _aligned(numbers, cells)
    elif width > widest:
        width = max(min(widest, width), min(_longest_word(texts), 1.5 * widest))
        cells = [_wrapped(cell, width, "t", "raggedright") for cell in cells]
    # A heading may take three lines.
    width = max(width, _longest_word([name]), _width(name) / 2.5)
    if _width(name) > 1.3 * width:
        heading = _wrapped(heading, width, "b", "raggedleft" if is_numeric else "raggedright")
    else:
        width = max(width, _width(name))
    form = "r" if is_numeric else "l"
    return _Column(group, heading, cells, width, form, _width(plain_group))


def _wrapped(text: str, width: float, line: str, ragged: str) -> str:
    return rf"\parbox[{line}]{{{width:.1f}em}}{{\{ragged} {text}\strut}}" if text else ""


def _aligned(numbers: list[re.Match[str] | None], cells: list[str]) -> tuple[list[str], float]:
    """Pad each number with invisible text after its end. Return the cells and their width."""
    wholes, rests = ([number[part] for number in numbers if number] for part in (1, 2))
    longest = max(rests, key=_width)
    aligned = [
        cell + _invisible(_lacking(number[2], longest)) if number else cell
        for number, cell in zip(numbers, cells, strict=True)
    ]
    return aligned, max(map(_width, wholes)) + _width(longest)


def _lacking(text: str, longest: str) -> str:
    """Return the characters of the `longest` text that another lacks. All digits are one width."""
    own, wanted = (
        Counter(re.sub(r"\d", "0", each).replace(" ± ", "±")) for each in (text, longest)
    )
    return "".join((wanted - own).elements()).replace("±", " ± ")


def _invisible(text: str) -> str:
    return rf"\phantom{{{escaping.latex(text)}}}" if text else ""


def _in_blocks(columns: list[_Column], room: float) -> Iterator[list[_Column]]:
    """Cut the columns into blocks that fit. A group stays whole, unless it alone is too wide."""
    pieces: list[list[_Column]] = []
    for group, members in itertools.groupby(columns, lambda each: each.group):
        own = list(members)
        pieces += [own] if group and _span(own) <= room else [[each] for each in own]
    block: list[_Column] = []
    for piece in pieces:
        if block and _span(block + piece) > room:
            yield block
            block = []
        block += piece
    yield block


def _span(columns: list[_Column]) -> float:
    return sum(each.width + _GAP for each in columns) - _GAP


def _block(names: list[_Column], columns: list[_Column]) -> dict[str, object]:
    every = [*names, *columns]
    groups = []
    first = 1
    for group, members in itertools.groupby(every, lambda each: each.group):
        own = list(members)
        if own[0].group_width > _span(own):
            group = _wrapped(group, _span(own), "b", "centering")
        groups.append({"text": group, "first": first, "last": first + len(own) - 1})
        first += len(own)
    rows = [list(row) for row in zip(*(each.cells for each in every), strict=True)]
    # A name that only repeats the row above is left out, as are the names before it.
    shown = [
        [
            "" if j < len(names) - 1 and row[: j + 1] == above[: j + 1] else cell
            for j, cell in enumerate(row)
        ]
        for above, row in zip([[], *rows], rows, strict=False)
    ]
    return {
        "form": "".join(each.form for each in every),
        "groups": groups if any(each.group for each in every) else [],
        "headings": [each.heading for each in every],
        "rows": shown,
    }
