"""A paper's table `summary`: the terms of each run, with the swept keys in rows and columns."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from simlab.core.errors import InputError
from simlab.core.words import with_errors_alike
from simlab.results.comparison import compare
from simlab.results.merging import RUN, Member, levels_of, value_of
from simlab.show.figures.aesthetics import TERM, checked_key
from simlab.show.figures.options import FigureOptions
from simlab.show.figures.selection import grid_indices_in_sweep
from simlab.show.reports.latex_tables import LEVELS
from simlab.show.text import labels, tables
from simlab.show.text.wording import Wording, settings_in_name
from simlab.study.config.sweeps import telling_keys
from simlab.study.storage.run import Run, RunSet

_GRID = "grid"


@dataclass(frozen=True)
class Factors:
    """The swept keys, and `term`, that make the `rows` and the `columns`, from the outside in."""

    rows: Sequence[str] = ()
    columns: Sequence[str] = ()

    @classmethod
    def read(cls, rows: Sequence[str], columns: Sequence[str], runs: Sequence[Member]) -> "Factors":
        """Check that each key is swept in the runs, and stands in one place."""
        given = {"rows": rows, "columns": columns}
        rows, columns = (
            [key if key == _GRID else checked_key(runs, side, key) for key in keys]
            for side, keys in given.items()
        )
        if twice := [key for key in (*rows, *columns) if [*rows, *columns].count(key) > 1]:
            raise InputError(f"rows and columns: name {twice[0]} twice. Keep one.")
        return cls(rows, columns)

    def completed(self, runs: list[Run], has_several_values: bool) -> "Factors":
        """Add what else tells the cells apart: keys to the rows, and the terms to the columns."""
        given = [*self.rows, *self.columns]
        are_settings = "name" in runs[0].point or all(map(settings_in_name, runs))
        keys = telling_keys([run.point for run in runs]) if are_settings or given else []
        keys = [] if RUN in given else keys or [RUN]
        # The problem goes outside, so that rivals stand next to each other.
        among = compare(runs).among if len(keys) > 1 else []
        keys = sorted(keys, key=lambda key: key not in among) + [_GRID] * has_several_values
        rows = [*self.rows, *(key for key in keys if key not in given)]
        return Factors(rows, [*self.columns, *([] if TERM in given else [TERM])])


def summary_cells(
    result: Run | RunSet, options: FigureOptions, factors: Factors, words: Wording
) -> tuple[pd.DataFrame, int]:
    """Return the table, and the number of its columns that name the rows."""
    runs = result.runs
    if wrong := set(options.terms or []).difference(*(run.terms for run in runs)):
        raise InputError(f"terms: these runs have no {min(wrong)}. Remove it.")
    factors = factors.completed(runs, any(len(run.values) > 1 for run in runs))
    usual = list(dict.fromkeys(term for run in runs for term in tables.shown_terms(run)))
    cells: dict[tuple[str, ...], dict[tuple[str, ...], str]] = {}
    models = [(run, k) for run in runs for k in grid_indices_in_sweep(run, options.at)]
    terms = list(options.terms or usual)
    texts = {term: _cells_of(term, models) for term in terms}
    for (run, k), term in itertools.product(models, terms):
        if term in run.terms:
            row = tuple(_label(key, run, k, term, words, runs) for key in factors.rows)
            column = tuple(_label(key, run, k, term, words, runs, True) for key in factors.columns)
            cells.setdefault(row, {})[column] = words.literal(texts[term][run, k])
    rows = _grouped(list(cells))
    columns = _grouped(list(dict.fromkeys(column for row in cells.values() for column in row)))
    headings = [
        words.say(key) if key in (RUN, TERM, _GRID) else words.key(key) for key in factors.rows
    ]
    headings += [LEVELS.join(filter(None, [", ".join(each[:-1]), each[-1]])) for each in columns]
    body = [[*row, *(cells[row].get(column, "") for column in columns)] for row in rows]
    return pd.DataFrame(body, columns=headings), len(factors.rows)


def _cells_of(term: str, models: list[tuple[Run, int]]) -> dict[tuple[Run, int], str]:
    """Return a term's cell for each run and grid index, all with the same decimals if they can."""
    rows = {(run, k): run.row(term, k) for run, k in models if term in run.terms}
    numbers = ([row[name] for row in rows.values()] for name in ("estimate", "se"))
    texts = zip(rows.items(), with_errors_alike(*numbers), strict=True)
    return {model: tables.marked(text, row["reliable"]) for (model, row), text in texts}


def _label(
    key: str, run: Run, k: int, term: str, words: Wording, runs: list[Run], heads: bool = False
) -> str:
    """Return a cell's value of one factor. A label that `heads` a column names its key too."""
    if key == TERM:
        return words.term(term, run)
    if key == RUN:
        return words.run(run)
    if key == _GRID:
        return words.literal(labels.short_grid_value(run, k))
    value = value_of(run, key)
    levels = levels_of(runs, key)
    # Two numbers that round to one label would share a cell.
    if len({labels.value_label(key, each, runs) for each in levels}) < len(levels):
        return words.literal(f"{key} = {value}" if heads else str(value))
    return (words.setting if heads else words.value)(key, value, runs)


def _grouped(names: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Sort labels by their first part and then their next, each in the order of its first use."""
    parts = list(zip(*names, strict=True))
    return sorted(names, key=lambda own: [parts[j].index(text) for j, text in enumerate(own)])
