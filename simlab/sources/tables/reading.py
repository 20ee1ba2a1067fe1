"""A delimited text file as a frame of numbers and text, indexed by its row numbers."""

import csv
import functools
import io
import itertools
import re
import unicodedata
import warnings
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer
import pandas as pd

from simlab.core import limits
from simlab.core.errors import InputError, suggest
from simlab.sources.tables import decimals

_HEAD_BYTES = 2**20
_SEPARATORS = "\t;,|"
# Left to choose among all, charset-normalizer takes many Windows files for old Mac or HP ones.
_WINDOWS = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "cp949", "gb18030", "cp950"]
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", *_WINDOWS]


@dataclass(frozen=True)
class Dialect:
    """How a file is written. What is None is found from the file."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None


def same_name(name: object) -> str:
    """A column's name without regard to letter case, spacing or the form of its accents."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def read_file(
    key: str, path: Path, target: str, given: Dialect, not_numbers: frozenset[str]
) -> tuple[pd.DataFrame, Dialect]:
    """The table whose header holds the name `target`, and the dialect that it was read in.

    A column is float if every cell is plainly a number or blank, and otherwise text as written.
    The columns named in `not_numbers` have no say in the decimal mark.
    """
    try:
        if path.stat().st_size > limits.TABLE_BYTES:
            raise InputError(f"{key}: {path} is over {limits.TABLE_BYTES:,} bytes. Take a sample.")
        encoding = given.encoding or _encoding(key, path)
        with path.open(encoding=encoding, newline="") as text:
            lines = text.readlines(_HEAD_BYTES)
        records, header, separator = _find_header(lines, target, given.separator)
        columns = itertools.zip_longest(*records[header : header + 2001], fillvalue="")
        sample = [cells for name, *cells in columns if same_name(name) not in not_numbers]
        decimal = given.decimal or decimals.decimal_mark(sample, separator)
        dialect = Dialect(separator, decimal, encoding)
        return _read_rows(key, path, dialect, header, records[header]), dialect
    except OSError as error:
        raise InputError(f"{key}: cannot read {path} ({error.strerror}). Check the path.") from None
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"data.encoding: cannot decode {path} ({error}). Name it, as in data.encoding=cp1252."
        ) from None


def _encoding(key: str, path: Path) -> str:
    content = path.read_bytes()
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b")):
        raise InputError(f"{key}: {path} is a workbook or another binary file. Save it as CSV.")
    match = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if match is None:
        raise UnicodeError("no common encoding fits")
    return match.encoding


def _find_header(
    lines: list[str], target: str, given: str | None
) -> tuple[list[list[str]], int, str]:
    """The first records, the place of the header among them, and the separator.

    The header is the row that names the target, which settles the separator and skips any title.
    """
    text = "".join(lines).removeprefix("\ufeff")
    found = []
    names: list[str] = []
    for separator in given or _SEPARATORS:
        try:
            stream = io.StringIO(text, newline="")
            reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
            records = list(itertools.islice(reader, 2100))
        except csv.Error:
            continue
        filled = [(place, r) for place, r in enumerate(records[:100]) if any(map(str.strip, r))]
        for (place, record), (_, below) in itertools.pairwise([*filled, (0, [])]):
            named = [cell.strip() for cell in record if cell.strip()]
            names = max(names, named, key=len)
            if len(named) > 1 and same_name(target) in map(same_name, named):
                merit = len(below) == len(record), len(named), -place
                found.append((merit, records, place, separator))
    if not found:
        fix = "Is it a table with a header? If its separator is unusual, set data.separator."
        if len(names) > 1:
            fix = suggest(target, [name[:40] for name in names[:30]])
            if not "".join(names).isascii():
                fix += " If letters look wrong, set data.encoding."
        raise InputError(f"data.target: no column is named {target}. {fix}")
    return max(found, key=lambda candidate: candidate[0])[1:]


def _read_rows(
    key: str, path: Path, dialect: Dialect, header: int, names: list[str]
) -> pd.DataFrame:
    read = functools.partial(
        pd.read_csv,
        path,
        sep=dialect.separator,
        encoding=dialect.encoding,
        decimal=dialect.decimal or ".",
        compression=None,
        skiprows=header + 1,
        header=None,
        names=range(len(names)),
        index_col=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        keep_default_na=False,
        na_values=[""],
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            warnings.simplefilter("error", pd.errors.ParserWarning)
            frame = read()
            if texts := [place for place in frame if frame[place].dtype.kind not in "if"]:
                frame[texts] = read(usecols=texts, dtype=str)
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        line = re.search(r"(?:line|row) \d+", str(error))
        raise InputError(
            f"{key}: {line[0] if line else 'a row'} of {path} has more cells than the header's "
            f"{len(names)}, or an unclosed quote. Quote cells that hold the separator, such as "
            "numbers with a decimal comma."
        ) from None
    frame.index = frame.index + header + 2
    frame.columns = pd.Index([name.strip() for name in names])
    return frame
