"""Where a table starts among the first rows of a file, and what its columns are named."""

import itertools
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from simlab.core.errors import InputError, nearest, suggest
from simlab.tables.reading.columns import MISSING
from simlab.tables.reading.decimals import is_number


@dataclass(frozen=True)
class Dialect:
    """How a file is written. A field that is None is found from the file, or does not apply."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Wanted:
    """The table of the setting `key`, which has a column `target` and may have a `header`.

    The columns named in `not_numbers` have no say in the decimal mark. The column of the `time` is
    read as it was typed.
    """

    key: str
    target: str
    header: bool | None
    dialect: Dialect
    not_numbers: frozenset[str]
    time: str | None = None


# So many of a file's first records are searched for its header and its dialect.
HEAD_RECORDS = 2100
_MOST_TITLE_ROWS = 100
_LONGEST_NAME = 255
_MOST = 0.8

Record = list[str]


def same_name(name: object) -> str:
    """A column's name without regard to letter case, spacing or the form of its accents."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def matching(name: str, names: list[Any]) -> list[Any]:
    """Return the name if it is among the `names`, and else those that are the `same_name`."""
    if name in names:
        return [name]
    return [each for each in names if same_name(each) == same_name(name)]


@dataclass(frozen=True)
class Header:
    """The data start at `records[start]`. `separator` is the one that gave these records."""

    names: list[str]
    start: int
    records: list[Record]
    separator: str = ""

    @cached_property
    def rows(self) -> list[Record]:
        """The first rows of data."""
        return [record for record in self.records[self.start :] if _filled(record)]

    def fits(self, extra: int = 0) -> bool:
        """Whether most rows have a cell for each name, and so many more."""
        matching = sum(len(row) == len(self.names) + extra for row in self.rows)
        return matching >= _MOST * len(self.rows)

    @property
    def merit(self) -> tuple[bool, int, int]:
        """A rank among possible headers. A title may name the target too, but it is shorter."""
        as_long = bool(self.rows) and len(self.rows[0]) == len(self.names)
        return as_long, len(_filled(self.names)), -self.start

    @property
    def is_first(self) -> bool:
        """Whether only titles stand above it."""
        above = self.records[: self.start - 1]
        return all(len(_filled(record)) < len(_filled(self.names)) for record in above)

    @property
    def looks_like_data(self) -> bool:
        """Whether the names are like the cells under them."""
        columns = itertools.zip_longest(*self.rows or self.records, fillvalue="")
        pairs = [(name, _filled(cells)) for name, cells in zip(self.names, columns, strict=False)]
        if any(_is_word(name) and _are_numbers(cells) for name, cells in pairs):
            return False
        if self.is_first and _counts_up([name for name in self.names if is_number(name)]):
            return False
        return bool(self.rows) and any(is_number(name) or name in cells for name, cells in pairs)

    @property
    def lacks_row_names(self) -> bool:
        """Whether each row starts with its own name, in a column without one, as R writes it."""
        if not self.rows or any(len(row) != len(self.names) + 1 for row in self.rows):
            return False
        firsts = [row[0].strip() for row in self.rows]
        if len(set(firsts)) < len(firsts) or not any(row[-1].strip() for row in self.rows):
            return False
        # A decimal comma without quotes gives one more cell too.
        return self.separator != "," or _counts_up(firsts) or not _are_numbers(firsts)


def naming(target: str, records: list[Record], separator: str, is_sure: bool) -> list[Header]:
    """The rows that could be a header with this name. If it `is_sure`, they may look like data."""
    return [
        header
        for header in first_rows(records, separator)
        if same_name(target) in map(same_name, header.names)
        and (header.is_first or not is_number(target))
        and (is_sure or not header.looks_like_data)
    ]


def first_rows(records: list[Record], separator: str) -> list[Header]:
    """Each of the first rows as a header, if it has several cells."""
    return [
        Header([cell.strip() for cell in record], place + 1, records, separator)
        for place, record in enumerate(records[:_MOST_TITLE_ROWS])
        if len(_filled(record)) > 1
    ]


def numbered(records: list[Record], separator: str) -> Header | None:
    """The names 1, 2, …, if most rows have the same number of cells."""
    widths = Counter(len(record) for record in records if _filled(record))
    width = max(widths, key=widths.__getitem__, default=0)
    start = next((place for place, record in enumerate(records) if len(record) > 1), 0)
    header = Header([str(place + 1) for place in range(width)], start, records, separator)
    return header if width > 1 and header.fits() else None


def no_such_column(target: str, headers: list[Header], encoding: str | None) -> InputError:
    """The error for a target that none of these rows names."""
    if not headers:
        return InputError(
            "data.separator: no row has several cells. Is it a table? If its separator is "
            "unusual, name it. A workbook or a compressed file needs its ending, such as .xlsx."
        )
    header = max(headers, key=lambda each: (each.fits(), *each.merit))
    if header.looks_like_data:
        return InputError(
            f"data.header: the first row ({', '.join(header.names[:4])[:60]}) looks like data. If "
            "it is, set data.header=false, which names the columns 1, 2, …. If it holds the "
            "names, set data.header=true."
        )
    return unknown_column("data.target", target, _filled(header.names), encoding)


def unknown_column(key: str, name: str, names: list[str], encoding: str | None) -> InputError:
    """The error for a name that the table lacks."""
    near = nearest(name, [each[:_LONGEST_NAME] for each in names])
    fix = suggest(name, [near] if near else [each[:40] for each in names[:30]])
    if encoding and not encoding.startswith("utf") and not "".join(names).isascii():
        other = "cp1250" if encoding == "cp1252" else "cp1252"
        fix += (
            f" The file was read as {encoding}. If letters look wrong, name its encoding, as in "
            f"data.encoding={other}."
        )
    return InputError(f"{key}: no column is named {name}. {fix}")


def _filled(cells: Record | tuple[str, ...]) -> list[str]:
    return [cell for cell in map(str.strip, cells) if cell]


def _is_word(cell: str) -> bool:
    return bool(cell) and not is_number(cell) and cell.lower() not in MISSING


def _are_numbers(cells: list[str]) -> bool:
    return 2 * sum(map(is_number, cells)) > len(cells)


def _counts_up(cells: list[str]) -> bool:
    """Return whether names count up, as 0, 1, 2 do, or years, or wavelengths."""
    if len(cells) < 2 or not all(cell.isdecimal() for cell in cells):
        return False
    steps = {int(b) - int(a) for a, b in itertools.pairwise(cells)}
    return steps == {1} or (len(steps) == 1 and len(cells) > 3 and min(steps) > 0)
