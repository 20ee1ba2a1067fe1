"""The content of a report, independent of its format."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from simlab.core.keys import differing
from simlab.core.terms import estimands_of
from simlab.core.words import listed
from simlab.results.comparison import compare
from simlab.results.merging import merge_results
from simlab.results.sweep_ranking import SweepRanking
from simlab.show.figures import saving
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.draw import FigureKind, heatmap
from simlab.show.figures.draw.anova import is_crossed
from simlab.show.figures.options import FigureOptions
from simlab.show.figures.saving import FigureNotes
from simlab.show.figures.selection import chosen_terms
from simlab.show.reports.playground.content import content
from simlab.show.text import description, tables
from simlab.show.text.contests import rivals
from simlab.show.text.findings import Findings, remarks
from simlab.show.text.repeat import Repeat
from simlab.show.text.summary import warnings_of
from simlab.simulation.metrics.sources import EFFECTS
from simlab.study.config.schema import defining_keys
from simlab.study.storage.run import Run, RunSet

_GRID_ROWS, _PHONE_PIXELS = 13, 720
_RANKING = (
    "A tie means that chance could explain the difference. Paired runs saw the same datasets, "
    "which makes their difference more precise."
)
_PLAYGROUND_BYTES, _DRAWN = 1_500_000, 10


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
    findings: Findings
    warnings: list[str]
    tables: list[ReportTable]
    pictures: list[ReportFigure]
    terms: dict[str, str]
    question: str | None = None
    prose: str = ""
    setup: dict[str, str] = field(default_factory=dict)
    repeat: Repeat | None = None
    playground: dict[str, Any] | None = None

    ERRORS = (
        "A number after ± is one standard error. It says how much the estimate would change if the "
        "study were repeated. A 95% interval is about twice as wide on each side."
    )


def sections(results: list[Run | RunSet], options: FigureOptions) -> list[Section]:
    """Return a section for each result. If there are several, a comparison comes first."""
    found = []
    for number, result in enumerate(results, start=1):
        prefix = f"{number}-" if len(results) > 1 else ""
        if isinstance(result, RunSet):
            found.append(_sweep_section(result, options, prefix))
        else:
            found.append(_run_section(result, options, prefix))
    return found if len(results) == 1 else [_comparison_section(results, options), *found]


def _run_section(result: Run, options: FigureOptions, prefix: str) -> Section:
    shown = [
        _table(f"{prefix}terms", "Every term at the best grid value.", tables.terms_table(result))
    ]
    along_grid = tables.grid_table(result, _GRID_ROWS)
    answer, details = Findings.of(result)
    if len(along_grid) > 1 or not result.best.reliable:
        shown.append(_table(f"{prefix}grid", "The main terms along the grid.", along_grid))
    return Section(
        title=description.title(result),
        findings=Findings(answer, details + remarks([result])),
        warnings=warnings_of(result),
        tables=shown,
        pictures=_pictures(result, options, prefix),
        terms=_glossary(result.terms, [result]),
        question=result.config.get("question"),
        prose=description.prose(result),
        setup=description.formulas(result) | description.setup(result),
        repeat=Repeat.of(result),
        playground=_playground([result], options),
    )


def _sweep_section(sweep: RunSet, options: FigureOptions, prefix: str) -> Section:
    ranking, first = SweepRanking.of(sweep), sweep.runs[0]
    setups = [description.formulas(run) | description.setup(run) for run in sweep.runs]
    varying = differing(setups)
    setup = {
        t: f"{text}, in the first run" if t in varying else text for t, text in setups[0].items()
    }
    swept = differing([defining_keys(run.config) for run in sweep.runs])
    lost = [{"run": name, "verdict": failure.status} for name, failure in sweep.failures.items()]
    runs = pd.concat([tables.sweep_table(ranking), pd.DataFrame(lost)]).fillna("")
    shown = [_table(f"{prefix}runs", "Each run at its best grid value.", runs)]
    if ranking.contests and len(sweep.runs) > 1:
        cells = pd.concat(map(tables.comparison_table, ranking.contests)).fillna("")
        among = f" with the same {rivals(ranking)}" if ranking.among else ""
        caption = f"Differences from the best run{among}. {_RANKING}"
        shown.append(_table(f"{prefix}ranking", caption, cells))
    answer, details = Findings.of(sweep, ranking)
    prose = description.prose(first)
    if swept:
        prose = f"The runs differ in {listed(swept)}. This is the first of them. {prose}"
    drawn = [*chosen_terms(first, None), *(EFFECTS if is_crossed(sweep) else ())]
    return Section(
        title=description.title(sweep),
        findings=Findings(answer, details + remarks(sweep.runs)),
        warnings=[*warnings_of(sweep), *ranking.notes],
        tables=shown,
        pictures=_pictures(sweep, options, prefix),
        terms=_glossary([*runs.columns, *drawn], sweep.runs),
        question=sweep.config.get("question"),
        prose=prose,
        setup=setup,
        repeat=Repeat.of(sweep),
        playground=_playground(sweep.runs, options),
    )


def _comparison_section(results: list[Run | RunSet], options: FigureOptions) -> Section:
    comparison = compare(results)
    ranking = tables.comparison_table(comparison)
    settings = tables.settings_table(comparison)
    return Section(
        title="Comparison",
        findings=Findings.of(comparison),
        warnings=comparison.notes,
        tables=[
            _table("ranking", f"Differences from the best run. {_RANKING}", ranking),
            _table("settings", "The settings that differ.", settings),
        ],
        pictures=_pictures(merge_results(results), options, "", ["differences"]),
        terms=_glossary([comparison.criterion.term, *comparison.parts], comparison.runs),
    )


def _playground(runs: list[Run], options: FigureOptions) -> dict[str, Any] | None:
    has_control = len(runs) > 1 or len(runs[0].values) > 1
    return content(runs, options, _PLAYGROUND_BYTES, _DRAWN) if has_control else None


def _table(name: str, caption: str, cells: pd.DataFrame) -> ReportTable:
    # On a narrow screen, only the first columns are in sight.
    first = [column for column in ("run", "verdict") if column in cells]
    cells = cells[[*first, *(column for column in cells if column not in first)]]
    return ReportTable(name, " ".join([caption, *tables.notes(cells)]), cells)


def _pictures(
    result: Run | RunSet, options: FigureOptions, prefix: str, only: list[str] | None = None
) -> list[ReportFigure]:
    drawn = saving.draw_figures(result, options, only or [])
    pictures = [_picture(result, kind, canvas, prefix) for kind, canvas in drawn]
    main = main_figure(result)
    return sorted(pictures, key=lambda picture: picture.name != prefix + main)


def _picture(result: Run | RunSet, kind: FigureKind, canvas: Canvas, prefix: str) -> ReportFigure:
    figure, stacked_png = canvas.figure, None
    png, pdf = saving.image(figure, "png"), saving.image(figure, "pdf")
    # A figure of a large sweep takes much memory, so only its images are kept.
    figure.clear()
    if len(canvas.panels) > 1:
        stacked = kind.draw(result, canvas.options, stacked=True).figure
        stacked_png = saving.image(stacked, "png", dpi=_PHONE_PIXELS / stacked.get_figwidth())
        stacked.clear()
    caption = " ".join([kind.caption, *dict.fromkeys(canvas.notes)])
    inches, notes = figure.get_figwidth(), FigureNotes.of(canvas)
    return ReportFigure(prefix + kind.name, caption, inches, png, pdf, stacked_png, notes)


def main_figure(result: Run | RunSet) -> str:
    """Return the name of the figure that stands beside the answer."""
    if is_crossed(result):
        return "anova"
    if isinstance(result, Run):
        return "tradeoff"
    return "heatmap" if estimands_of(result.runs[0].terms) and heatmap.suits(result) else "best"


def _glossary(names: Iterable[str], runs: list[Run]) -> dict[str, str]:
    """Explain those of the names that are terms of the runs."""
    terms = {name: term for run in runs for name, term in run.terms.items()}
    return {name: f"This is {terms[name].sentence}." for name in names if name in terms}
