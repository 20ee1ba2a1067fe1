"""The `tables` of a paper file."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from simlab.core.errors import InputError
from simlab.core.words import with_error
from simlab.results.comparison import Comparison, compare
from simlab.show.figures import parse
from simlab.show.figures.options import OPTIONS, TABLES, FigureOptions
from simlab.show.figures.selection import grid_indices_in_sweep, sample_index
from simlab.show.figures.text import MATH, with_math
from simlab.show.reports import escaping
from simlab.show.reports.document import ReportTable
from simlab.show.reports.latex_tables import LEVELS, latex_table
from simlab.show.reports.paper.figures import options_in
from simlab.show.reports.paper.runs import Results, RunsByName, RunSelection
from simlab.show.reports.paper.summary import Factors, summary_cells
from simlab.show.reports.rendering import render
from simlab.show.text import labels, tables
from simlab.show.text.study import paragraph
from simlab.show.text.wording import Wording
from simlab.study.config.places import Part
from simlab.study.storage.run import Run, RunSet

_SIDES = ("rows", "columns")
_MEDIA = {
    "tex": (escaping.latex, escaping.latex_math),
    "md": (escaping.markdown, escaping.markdown_math),
}


def _comparison_cells(comparison: Comparison, words: Wording) -> tuple[pd.DataFrame, int]:
    cells = tables.comparison_table(comparison)
    cells = cells.drop(columns=["paired", "L to settle"], errors="ignore")
    by_name = {run.name: run for run in comparison.runs}
    runs = [by_name[name] for name in cells["run"]]
    if "best at" in cells:
        cells["best at"] = [labels.short_grid_value(r, comparison.standings[r].index) for r in runs]

    def heading(name: str) -> str:
        start, _, term = name.rpartition(" ")
        if not (having := [run for run in runs if term in run.terms]):
            return words.say({"diff": "difference"}.get(name, name))
        return f"{words.say(start)} {words.term(term, having[0])}".strip()

    said = cells.map(words.say).assign(run=[words.run(run) for run in runs])
    if "term" in cells:
        said["term"] = [
            t and words.term(t, run) for t, run in zip(cells["term"], runs, strict=True)
        ]
    # In print, the verdict follows the numbers.
    said = said[[*(name for name in said if name != "verdict"), "verdict"]]
    return said.rename(columns=heading), 1 + ("term" in cells)


def _solution_cells(result: Run | RunSet, words: Wording) -> tuple[pd.DataFrame, int]:
    if not (isinstance(result, RunSet) and result.solution):
        raise InputError("solution: these runs are no search. Give the run the key solve.")
    answers = result.solution.answers
    cells = tables.solution_table(result).map(words.say)
    keys = [key for key in cells if key in answers[0].point]
    for key in keys:
        cells[key] = [words.value(key, each.point[key], result.runs) for each in answers]
    is_key = {*keys, result.solution.key}
    headings = [words.key(name) if name in is_key else words.say(name) for name in cells]
    return cells.set_axis(headings, axis=1), len(keys)


def _weight_cells(
    result: Run | RunSet, options: FigureOptions, words: Wording
) -> tuple[pd.DataFrame, int]:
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
                reliable = run.column("weight_norm2", "reliable")[k]
                pairs = zip(mean[k], run.arrays["weight_sd"][k], strict=True)
                cells = [tables.marked(with_error(*pair), reliable) for pair in pairs]
            name = _fit_label(run, k, words, named=isinstance(result, RunSet))
            columns[name] = pd.Series([words.literal(cell) for cell in cells])
    table = pd.DataFrame(columns).fillna("")
    names = [words.say(labels.weight_name(j)) for j in table.index]
    table.insert(0, "", names, allow_duplicates=True)
    return table, 1


def _fit_label(run: Run, k: int, words: Wording, named: bool) -> str:
    if len(run.values) == 1:
        return words.run(run)
    value = words.literal(labels.short_grid_value(run, k))
    return f"{words.run(run)}, {value}" if named else value


@dataclass(frozen=True)
class PaperTable:
    """A table of a paper file: its kind, its runs and its options."""

    part: Part
    kind: str
    selection: RunSelection
    options: FigureOptions
    factors: Factors

    @classmethod
    def read(cls, part: Part, inherited: dict[str, Any], known: RunsByName) -> "PaperTable":
        """Read and check a table. One of its keys names the kind, and has the runs as value."""
        of_tables = [name for name, option in OPTIONS.items() if option.tables]
        kinds = [key for key in part.mapping([*TABLES, *of_tables, *_SIDES]) if key in TABLES]
        if len(kinds) != 1:
            raise part.error(f"needs one of {', '.join(TABLES)}, as in {{compare: [NAME]}}.")
        (kind,) = kinds
        allowed = [name for name in of_tables if kind in OPTIONS[name].tables]
        keys = part.mapping([kind, *allowed, *(_SIDES if kind == "summary" else ())])
        # The `terms` and `at` at the top of the file are meant for its figures.
        shared = {k: v for k, v in inherited.items() if k in of_tables and not OPTIONS[k].figures}
        own = {key: each for key, each in keys.items() if key != kind}
        with part.blamed():
            selection = RunSelection.read(kind, keys[kind], known)
            options = FigureOptions.read(options_in(part, own, shared))
            selection.check(kind, options)
            rows, columns = (_names(keys[side]) if side in keys else [] for side in _SIDES)
            factors = Factors.read(rows, columns, selection.jobs)
        return cls(part, kind, selection, options, factors)

    def texts(self, results: Results, used: set[str]) -> tuple[dict[str, str], list[str]]:
        """Return the table's text for `tex` and for `md`, and the notes on any comparison.

        The names of the labels that were applied are added to `used`.
        """
        notes: list[str] = []
        with self.part.blamed():
            result = self.selection.result(results)
            if self.kind == "methods":
                text = " ".join(map(Wording.plain(self.options.lang).prose, paragraph(result)))
                return {medium: f"{literal(text)}\n" for medium, (literal, _) in _MEDIA.items()}, []
            if self.kind == "compare":
                comparison = compare([result], self.options.by, bool(self.options.maximize))
                notes += comparison.notes if comparison.contests else comparison.warnings
                cells = partial(_comparison_cells, comparison)
            elif self.kind == "solution":
                cells = partial(_solution_cells, result)
            elif self.kind == "summary":
                cells = partial(summary_cells, result, self.options, self.factors)
            else:
                cells = partial(_weight_cells, result, self.options)
            plain_words = Wording.plain(self.options.lang, self.options.labels)
            plain, stubs = cells(plain_words)
            (tex, _), (md, _) = (cells(self._words(medium, used)) for medium in _MEDIA)
        marks = [*map(plain_words.prose, tables.notes(plain))]
        md.columns = [name.replace(LEVELS, ", ") for name in md]
        as_markdown = render("table.md", table=ReportTable("", "", md), escaped=True, notes=marks)
        return {"tex": latex_table(plain, tex, marks, stubs), "md": as_markdown}, notes

    def _words(self, medium: str, used: set[str]) -> Wording:
        literal, math = _MEDIA[medium]

        def own(text: str) -> str:
            return _with_formulas(text, literal, math) if self.options.math else literal(text)

        return Wording(self.options.labels, literal, own, used, self.options.lang)


def _names(part: Part) -> list[str]:
    return [name for item in part.items() for name in parse.names(item.value())]


def _with_formulas(text: str, literal: Callable[[str], str], math: Callable[[str], str]) -> str:
    pieces = re.split(f"({MATH.pattern}| +)", with_math(text))
    return "".join(
        math(piece[1:-1]) if MATH.fullmatch(piece) else literal(piece.replace(r"\$", "$")) or piece
        for piece in pieces
    )
