"""How a file is written, and what is asked of it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    """What is None is found from the file, or does not apply to it."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Wanted:
    """The table of the setting `key`, which has a column `target` and may have a `header`.

    The columns named in `not_numbers` have no say in the decimal mark.
    """

    key: str
    target: str
    header: bool | None
    dialect: Dialect
    not_numbers: frozenset[str]
