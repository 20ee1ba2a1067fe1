"""The `tables` of a paper file."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from simlab.core.errors import InputError
from simlab.core.terms import NAMES
from simlab.core.words import with_error
from simlab.results.comparison import Comparison, compare
from simlab.results.sweep_ranking import SweepRanking
from simlab.show.figures.options import OPTIONS, TABLES, FigureOptions
from simlab.show.figures.selection import grid_indices_in_sweep, sample_index
from simlab.show.figures.text import MATH, with_math
from simlab.show.reports import escaping
from simlab.show.reports.document import ReportTable
from simlab.show.reports.paper.figures import options_in
from simlab.show.reports.paper.runs import Results, RunsByName, RunSelection
from simlab.show.reports.rendering import render
from simlab.show.text import labels, tables
from simlab.show.text.wording import Wording
from simlab.study.config.places import Part
from simlab.study.storage.run import Run, RunSet

_MEDIA = {
    "tex": (escaping.latex, escaping.latex_math),
    "md": (escaping.markdown, escaping.markdown_math),
}


def _comparisons(result: Run | RunSet, options: FigureOptions) -> list[Comparison]:
    """Rank the runs. Those of a sweep over problems are ranked within each problem."""
    contests = SweepRanking.of(result).contests if isinstance(result, RunSet) else []
    if sum(len(contest.runs) for contest in contests) < len(result.runs):
        groups = [result.runs]
    elif options.by or options.maximize:
        groups = [contest.runs for contest in contests]
    else:
        return contests
    return [compare(runs, options.by, bool(options.maximize)) for runs in groups]


def _comparison_cells(comparisons: list[Comparison], words: Wording) -> pd.DataFrame:
    parts = [_ranking_cells(each, words) for each in comparisons]
    return pd.concat(parts, ignore_index=True).fillna("")


def _ranking_cells(comparison: Comparison, words: Wording) -> pd.DataFrame:
    cells = tables.comparison_table(comparison)
    cells = cells.drop(columns=["paired", "L to settle"], errors="ignore")
    by_name = dict(zip(comparison.table["run"], comparison.runs, strict=True))
    runs = [by_name[name] for name in cells["run"]]
    if "best at" in cells:
        values = comparison.table.set_index("run")["value"][cells["run"]]
        cells["best at"] = [*map(_best_value, runs, values)]
    return _with_labels(cells, words, runs[0], [words.run(run) for run in runs])


def _best_value(run: Run, value: float) -> str:
    index = run.values.tolist().index(value)
    return labels.short_grid_value(run, index) if labels.has_grid(run) else ""


def _summary_cells(result: Run | RunSet, options: FigureOptions, words: Wording) -> pd.DataFrame:
    rows = []
    for run in result.runs:
        terms = options.terms or tables.main_terms_table(run)["term"]
        for k in grid_indices_in_sweep(run, options.at):
            row = {"run": _fit_label(run, k, words, named=True)}
            found = {t: tables.cell(run.row(t, k)) for t in terms if t in run.terms}
            rows.append(row | found)
    cells = pd.DataFrame(rows).fillna("")
    if wrong := set(options.terms or []) - set(cells):
        term = min(wrong)
        raise InputError(f"terms: these runs have no {term}. Remove it.")
    return _with_labels(cells, words, result.runs[0], list(cells["run"]))


def _weight_cells(result: Run | RunSet, options: FigureOptions, words: Wording) -> pd.DataFrame:
    """Tabulate the weights, with a column for each run or grid value (PRML Table 1.1)."""
    columns = {}
    for run in result.runs:
        if (mean := run.sample("weight_mean", "weights")) is None:
            raise InputError(f"weights: {run.name} has none, as it is no simulation on a basis.")
        for k in grid_indices_in_sweep(run, options.at):
            if options.dataset is not None:
                own = run.arrays["weights"][sample_index(run, options.dataset), k]
                cells = [f"{w:z.2f}" if abs(w) >= 0.1 or w == 0 else f"{w:.2g}" for w in own]
            else:
                mark = "" if run.column("weight_norm2", "reliable")[k] else f" {tables.MARK}"
                pairs = zip(mean[k], run.arrays["weight_sd"][k], strict=True)
                cells = [with_error(*pair) + mark for pair in pairs]
            name = _fit_label(run, k, words, named=isinstance(result, RunSet))
            columns[name] = pd.Series([words.literal(cell) for cell in cells])
    table = pd.DataFrame(columns).fillna("")
    names = [words.say(labels.weight_name(j)) for j in table.index]
    table.insert(0, "", names, allow_duplicates=True)
    return table


def _fit_label(run: Run, k: int, words: Wording, named: bool) -> str:
    if len(run.values) == 1:
        return words.run(run)
    value = words.literal(labels.short_grid_value(run, k))
    return f"{words.run(run)}, {value}" if named else value


def _with_labels(cells: pd.DataFrame, words: Wording, run: Run, names: list[str]) -> pd.DataFrame:
    """Apply the user's labels to the cells and headings. The runs' `names` already have them."""

    def heading(name: str) -> str:
        start, _, term = name.rpartition(" ")
        if term not in NAMES and term not in run.terms:
            return words.say({"diff": "difference"}.get(name, name))
        return f"{words.say(start)} {words.term(term, run)}".strip()

    return cells.map(words.say).rename(columns=heading).assign(**{words.say("run"): names})


@dataclass(frozen=True)
class PaperTable:
    """A table of a paper file: its kind, its runs and its options."""

    part: Part
    kind: str
    selection: RunSelection
    options: FigureOptions

    @classmethod
    def read(cls, part: Part, inherited: dict[str, Any], known: RunsByName) -> "PaperTable":
        """Read and check a table. One of its keys names the kind, and has the runs as value."""
        of_tables = [name for name, option in OPTIONS.items() if option.tables]
        kinds = [key for key in part.mapping([*TABLES, *of_tables]) if key in TABLES]
        if len(kinds) != 1:
            raise part.error(f"needs one of {', '.join(TABLES)}, as in {{compare: [NAME]}}.")
        (kind,) = kinds
        keys = part.mapping([kind, *(name for name in of_tables if kind in OPTIONS[name].tables)])
        # The `terms` and `at` at the top of the file are meant for its figures.
        shared = {k: v for k, v in inherited.items() if k in of_tables and not OPTIONS[k].figures}
        own = {key: each for key, each in keys.items() if key != kind}
        with part.blamed():
            selection = RunSelection.read(kind, keys[kind], known)
            options = FigureOptions.read(options_in(part, own, shared))
            selection.check(kind, options)
        return cls(part, kind, selection, options)

    def texts(self, results: Results, used: set[str]) -> tuple[dict[str, str], list[str]]:
        """Return the table's text for `tex` and for `md`, and the notes on any comparison.

        The names of the labels that were applied are added to `used`.
        """
        notes: list[str] = []
        with self.part.blamed():
            result = self.selection.result(results)
            if self.kind == "compare":
                comparisons = _comparisons(result, self.options)
                notes += dict.fromkeys(note for each in comparisons for note in each.notes)
                cells = partial(_comparison_cells, comparisons)
            elif self.kind == "summary":
                cells = partial(_summary_cells, result, self.options)
            else:
                cells = partial(_weight_cells, result, self.options)
            texts = {medium: _text(cells(self._words(medium, used)), medium) for medium in _MEDIA}
        return texts, notes

    def _words(self, medium: str, used: set[str]) -> Wording:
        literal, math = _MEDIA[medium]

        def own(text: str) -> str:
            return _with_formulas(text, literal, math) if self.options.math else literal(text)

        return Wording(self.options.labels, literal, own, used)


def _text(cells: pd.DataFrame, medium: str) -> str:
    notes = tables.notes(cells)
    return render(f"table.{medium}", table=ReportTable("", "", cells), escaped=True, notes=notes)


def _with_formulas(text: str, literal: Callable[[str], str], math: Callable[[str], str]) -> str:
    pieces = re.split(f"({MATH.pattern}| +)", with_math(text))
    return "".join(
        math(piece[1:-1]) if MATH.fullmatch(piece) else literal(piece.replace(r"\$", "$")) or piece
        for piece in pieces
    )
