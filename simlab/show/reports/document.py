"""The content of a report, independent of its format."""

import gc
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from simlab.core.terms import estimands_of
from simlab.results.comparison import Comparison, compare
from simlab.results.formulas import names_in
from simlab.show.figures import saving
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.draw import FigureKind, heatmap, methods
from simlab.show.figures.draw.anova import is_crossed
from simlab.show.figures.options import FigureOptions
from simlab.show.figures.saving import FigureNotes
from simlab.show.figures.selection import chosen_terms
from simlab.show.reports.playground.content import content
from simlab.show.text import description, details, tables
from simlab.show.text.findings.answer import Answer
from simlab.show.text.findings.sentences import percent
from simlab.show.text.repeat import Repeat
from simlab.show.text.study import paragraph
from simlab.show.text.warnings import warnings_of
from simlab.show.text.wording import Wording
from simlab.simulation.metrics.sources import EFFECTS
from simlab.study.storage.run import Run, RunSet

_GRID_ROWS = 13
_PHONE_PIXELS = 720
# A figure that is wider than this has text that cannot be read on a phone.
_PHONE_INCHES = 4.5
_RANKING = (
    "A tie means that chance could explain the difference. Paired runs saw the same datasets, "
    "which makes their difference more precise."
)
_PLAYGROUND_BYTES = 1_500_000
_DRAWN = 10


@dataclass(frozen=True)
class ReportTable:
    """A table of rounded text, with its caption and the `name` of its own file."""

    name: str
    caption: str
    cells: pd.DataFrame

    # In print, a longer cell may be cut between its letters.
    LONG = 28

    @property
    def least_width(self) -> int:
        """The width of the table in characters, if its cells are wrapped wherever possible."""
        width = 0
        for name, column in self.cells.items():
            cells = [str(name), *(str(c) if len(str(c)) <= self.LONG else 12 * "x" for c in column)]
            width += 2 + max(len(word) for cell in cells for word in re.split(" (?!±)", cell))
        return width


@dataclass(frozen=True)
class ReportFigure:
    """A figure's images, with its caption and the `name` of its own files."""

    name: str
    caption: str
    inches: float
    png: bytes
    pdf: bytes
    # The same panels, one under the other, for a phone.
    stacked_png: bytes | None
    notes: FigureNotes


@dataclass(frozen=True)
class Section:
    """The part of a report on one run, on one sweep, or on the comparison of several.

    The first of the `pictures` is the main figure. `terms` explains each term in the tables.
    """

    title: str
    answer: list[str]
    details: list[str]
    warnings: list[str]
    tables: list[ReportTable]
    pictures: list[ReportFigure]
    terms: dict[str, str]
    winners: ReportTable | None = None
    question: str | None = None
    prose: str = ""
    setup: dict[str, str] = field(default_factory=dict)
    repeat: Repeat | None = None
    playground: dict[str, Any] | None = None

    @property
    def every_table(self) -> list[ReportTable]:
        """The tables, with any that belongs to the answer."""
        return [*filter(None, [self.winners]), *self.tables]

    def numbered(self, number: int) -> "Section":
        """Return the section with a number before the names of its files."""

        def renamed(part: Any) -> Any:
            return part and replace(part, name=f"{number}-{part.name}")

        tables = [*map(renamed, self.tables)]
        pictures = [*map(renamed, self.pictures)]
        return replace(self, tables=tables, pictures=pictures, winners=renamed(self.winners))

    ERRORS = (
        "A number after ± is one standard error. It says how much the estimate would change if the "
        "study were repeated. A 95% interval is about twice as wide on each side."
    )


def sections(results: list[Run | RunSet], options: FigureOptions) -> list[Section]:
    """Return a section for each result. If there are several, a comparison comes first."""
    if len(results) == 1:
        return [_section(results[0], options)]
    found = [_section(each, options).numbered(n) for n, each in enumerate(results, start=1)]
    if any(result.solution for result in results):
        return found
    return [_comparison_section(results, options), *found]


def _section(result: Run | RunSet, options: FigureOptions) -> Section:
    if isinstance(result, Run):
        return _run_section(result, options)
    return (_solution_section if result.solution else _sweep_section)(result, options)


def _run_section(result: Run, options: FigureOptions) -> Section:
    answer = Answer.of(result, options.lang)
    words = Wording.plain(options.lang)
    caption = "Every term at the best grid value." if len(result.values) > 1 else "Every term."
    shown = [_table("terms", caption, tables.terms_table(result), words)]
    if len(result.values) > 1 or not result.best.reliable:
        cells = tables.grid_table(result, _GRID_ROWS, answer.terms, answer.values_of(result.param))
        first = [cells.columns[0], "estimate", result.record.ranked_by]
        shown.append(_table("grid", "The main terms along the grid.", cells, words, first))
    further = [*map(words.prose, details.of_run(result)), *details.remarks([result], words.lang)]
    return Section(
        **_found(answer, further, warnings_of(result, words.lang), words),
        **_about(result, words),
        tables=shown + _shares(answer, words),
        pictures=_pictures(result, options),
        terms=_glossary(result.terms, [result], words),
        playground=_playground(compare([result]), options),
    )


def _sweep_section(sweep: RunSet, options: FigureOptions) -> Section:
    comparison = compare([sweep])
    words = Wording.plain(options.lang)
    answer = Answer.of(comparison, options.lang)
    first = sweep.runs[0]
    lost = [{"run": name, "verdict": failure.status} for name, failure in sweep.failures.items()]
    runs = pd.concat([tables.sweep_table(comparison, answer.terms), pd.DataFrame(lost)]).fillna("")
    has_grid = any(len(run.values) > 1 for run in sweep.runs)
    caption = "Each run at its best grid value." if has_grid else "The main terms of each run."
    ranked_by = first.record.ranked_by
    leading = ["run", "estimate", "verdict", ranked_by, first.terms[ranked_by].measure or ""]
    shown = [_table("runs", caption, runs, words, leading)]
    if comparison.contests:
        shown.append(_ranking(comparison, words))
    drawn = [*chosen_terms(first, None), *(EFFECTS if is_crossed(sweep) else ())]
    named = [name for run in sweep.runs for name in tables.leading_terms(run)]
    further = [*map(words.prose, [*details.of_sweep(comparison), *comparison.notes])]
    further += details.remarks(sweep.runs, words.lang)
    has_slope = any(finding.kind == "power-law" for finding in answer.findings)
    return Section(
        **_found(answer, further, warnings_of(sweep, words.lang), words),
        **_about(sweep, words),
        tables=shown + _shares(answer, words),
        pictures=_pictures(sweep, options, with_slope=has_slope),
        terms=_glossary([*named, *runs.columns, *drawn], sweep.runs, words),
        playground=_playground(comparison, options),
    )


def _solution_section(sweep: RunSet, options: FigureOptions) -> Section:
    assert sweep.solution is not None
    answer = Answer.of(sweep, options.lang)
    words = Wording.plain(options.lang)
    searched = tables.search_table(sweep)
    return Section(
        **_found(answer, [], warnings_of(sweep, words.lang), words),
        **_about(sweep, words),
        tables=[
            _table("solution", "Each answer.", tables.solution_table(sweep), words),
            _table("runs", "The runs of the search.", searched, words),
        ],
        pictures=_pictures(sweep, options),
        terms=_glossary(names_in(sweep.solution.term), sweep.runs, words),
    )


def _comparison_section(results: list[Run | RunSet], options: FigureOptions) -> Section:
    comparison = compare(results)
    words = Wording.plain(options.lang)
    answer = Answer.of(comparison, options.lang)
    runs = tables.sweep_table(comparison, answer.terms)
    settings = tables.settings_table(comparison)
    ranked_by = [each.rule.term for each in comparison.standings.values()]
    return Section(
        **_found(answer, [], [*map(words.prose, comparison.warnings)], words),
        title=words.say("Comparison"),
        tables=[
            _ranking(comparison, words),
            _table("runs", "The main terms of each run.", runs, words),
            _table("settings", "The settings that differ.", settings, words),
        ],
        pictures=_pictures(comparison.sweep, options, ["differences"]),
        terms=_glossary([*ranked_by, *comparison.parts], comparison.runs, words),
    )


def _found(
    answer: Answer, further: list[str], warnings: list[str], words: Wording
) -> dict[str, Any]:
    """Return the fields of a section that say what was found."""
    caption = words.prose("The best run in each setting. Several names are a tie.")
    has_table = answer.winners is not None
    return {
        "answer": [*map(str, answer.findings)],
        "details": [*map(str, answer.further), *further],
        "warnings": warnings,
        "winners": ReportTable("winners", caption, answer.winners) if has_table else None,
    }


def _about(result: Run | RunSet, words: Wording) -> dict[str, Any]:
    """Return the fields of a section that say what was run."""
    setup = description.shared_setup(result.runs)
    repeat = Repeat.of(result)
    question = result.config.get("question")
    return {
        "title": description.title(result, words),
        "question": question and words.prose(question),
        "prose": " ".join(map(words.prose, paragraph(result))),
        "setup": {words.say(topic): words.say(text) for topic, text in setup.items()},
        "repeat": replace(repeat, note=words.prose(repeat.note)),
    }


def _ranking(comparison: Comparison, words: Wording) -> ReportTable:
    among = f" with the same {details.rivals(comparison)}" if comparison.among else ""
    caption = f"Differences from the best run{among}. {_RANKING}"
    cells = tables.comparison_table(comparison)
    return _table("ranking", caption, cells, words, ["run", "term", "verdict", "diff"])


def _shares(answer: Answer, words: Wording) -> list[ReportTable]:
    """Tabulate the shares of a table's loss that the answer gives, as no term is such a share."""
    rows = []
    for values in (each.values for each in answer.findings if "share" in each.values):
        name = "change from {before:,} to {rows:,} rows" if "before" in values else "variance"
        share, low, high = (percent(values[each]) for each in ("share", "low", "high"))
        rows.append([name.format_map(values), share, f"{low} to {high}"])
    cells = pd.DataFrame(rows, columns=["share of the loss", "size", "95% interval"])
    return [_table("shares", "The shares that the answer gives.", cells, words)] if rows else []


def _playground(comparison: Comparison, options: FigureOptions) -> dict[str, Any] | None:
    has_control = len(comparison.runs) > 1 or len(comparison.runs[0].values) > 1
    return content(comparison, options, _PLAYGROUND_BYTES, _DRAWN) if has_control else None


def _table(
    name: str, caption: str, cells: pd.DataFrame, words: Wording, first: Sequence[str] = ()
) -> ReportTable:
    """Return a table in the report's language. A narrow screen shows only the `first` columns."""
    cells = cells[[column for column in dict.fromkeys([*first, *cells]) if column in cells]]
    caption = words.prose(" ".join([caption, *tables.notes(cells)]))
    return ReportTable(name, caption, tables.translated(cells, words))


def _pictures(
    result: Run | RunSet, options: FigureOptions, only: Sequence[str] = (), with_slope: bool = False
) -> list[ReportFigure]:
    pictures = []
    main = main_figure(result)
    for kind, canvas in saving.draw_figures(result, options, only):
        if with_slope and kind.name == "best":
            canvas = kind.draw(result, replace(options, slope=True))
        pictures.append(_picture(result, kind, canvas))
    return sorted(pictures, key=lambda picture: picture.name != main)


def _picture(result: Run | RunSet, kind: FigureKind, canvas: Canvas) -> ReportFigure:
    figure = canvas.figure
    stacked_png = None
    png, pdf = saving.image(figure, "png"), saving.image(figure, "pdf")
    _free(figure)
    if len(canvas.panels) > 1 or figure.get_figwidth() > _PHONE_INCHES:
        stacked = kind.draw(result, canvas.options, stacked=True).figure
        stacked_png = saving.image(stacked, "png", dpi=_PHONE_PIXELS / stacked.get_figwidth())
        _free(stacked)
    caption = " ".join(map(canvas.words.prose, [*canvas.caption, *dict.fromkeys(canvas.notes)]))
    inches = figure.get_figwidth()
    notes = FigureNotes.of(canvas)
    return ReportFigure(kind.name, caption, inches, png, pdf, stacked_png, notes)


def _free(figure: Figure) -> None:
    """A figure of a large sweep takes much memory, and its parts refer to each other."""
    figure.clear()
    FigureCanvasBase(figure)  # in place of the canvas that holds the pixels
    gc.collect()


def main_figure(result: Run | RunSet) -> str:
    """Return the name of the figure that stands beside the answer."""
    if result.solution:
        return "solution"
    if is_crossed(result):
        return "anova"
    if isinstance(result, Run):
        return "zip" if methods.suits_zip(result) and len(result.values) == 1 else "tradeoff"
    if methods.suits_nested_loop(result):
        return "nested_loop"
    return "heatmap" if estimands_of(result.runs[0].terms) and heatmap.suits(result) else "best"


def _glossary(names: Iterable[str], runs: list[Run], words: Wording) -> dict[str, str]:
    """Explain those of the names that are terms of the runs."""
    terms = {name: term for run in runs for name, term in run.terms.items()}
    sentences = {name: f"This is {terms[name].sentence}." for name in names if name in terms}
    return {name: words.prose(sentence) for name, sentence in sentences.items()}
