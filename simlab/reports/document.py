"""The content of a report, independent of its format."""

import io
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from simlab.common.keys import differing, show
from simlab.config.schema import defining_keys
from simlab.figures import saving
from simlab.figures.canvas import Canvas
from simlab.figures.options import FigureOptions
from simlab.reports.playground.content import content
from simlab.results.comparison import compare
from simlab.results.merging import merge_results
from simlab.results.run import Run, RunSet
from simlab.results.sweep_ranking import SweepRanking
from simlab.text import description, tables
from simlab.text.findings import findings, remarks, rivals, sweep_findings, verdicts
from simlab.text.repeat import Repeat
from simlab.text.summary import warnings_of

_GRID_ROWS = 13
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
    """A drawn figure, with its caption and the `name` of its own file."""

    name: str
    caption: str
    canvas: Canvas

    @cached_property
    def png(self) -> bytes:
        """The figure as a PNG image. It is made once, for both its file and the HTML page."""
        image = io.BytesIO()
        self.canvas.figure.savefig(image, format="png")
        return image.getvalue()


@dataclass(frozen=True)
class Section:
    """The part of a report on one run, on one sweep, or on the comparison of several."""

    title: str
    findings: list[str]
    warnings: list[str]
    tables: list[ReportTable]
    pictures: list[ReportFigure]
    question: str | None = None
    prose: str = ""
    setup: dict[str, str] = field(default_factory=dict)
    repeat: Repeat | None = None
    playground: dict[str, Any] | None = None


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
    if len(along_grid) > 1 or not result.best.reliable:
        shown.append(_table(f"{prefix}grid", "The main terms along the grid.", along_grid))
    return Section(
        title=result.name,
        findings=findings(result) + remarks([result]),
        warnings=warnings_of(result),
        tables=shown,
        pictures=_pictures(result, options, prefix),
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
    swept = differing([defining_keys(run.config) for run in sweep.runs])
    shared = {key: value for key, value in defining_keys(first.config).items() if key not in swept}
    setup = {topic: text for topic, text in setups[0].items() if topic not in varying}
    setup["in common"] = ", ".join(f"{k} = {show(v)}" for k, v in shared.items() if v is not None)
    shown = [
        _table(f"{prefix}runs", "Each run at its best grid value.", tables.sweep_table(ranking))
    ]
    if ranking.contests:
        cells = pd.concat(map(tables.comparison_table, ranking.contests)).fillna("")
        among = f" with the same {rivals(ranking)}" if ranking.among else ""
        shown.append(_table(f"{prefix}ranking", f"Differences from the best run{among}.", cells))
    return Section(
        title=sweep.name,
        findings=sweep_findings(ranking) + remarks(sweep.runs),
        warnings=[*warnings_of(sweep), *ranking.notes],
        tables=shown,
        pictures=_pictures(sweep, options, prefix),
        question=sweep.config.get("question"),
        prose=f"{len(sweep.runs)} runs, which differ in {', '.join(swept) or 'nothing'}. "
        f"The first is as follows. {description.prose(first)}",
        setup=setup,
        repeat=Repeat.of(sweep),
        playground=_playground(sweep.runs, options),
    )


def _comparison_section(results: list[Run | RunSet], options: FigureOptions) -> Section:
    comparison = compare(results)
    ranking, settings = tables.comparison_table(comparison), tables.settings_table(comparison)
    return Section(
        title="Comparison",
        findings=verdicts(comparison),
        warnings=comparison.notes,
        tables=[
            _table("ranking", "Differences from the best run.", ranking),
            _table("settings", "The settings that differ.", settings),
        ],
        pictures=_pictures(merge_results(results), options, "", ["differences"]),
    )


def _playground(runs: list[Run], options: FigureOptions) -> dict[str, Any] | None:
    has_control = len(runs) > 1 or len(runs[0].values) > 1
    return content(runs, options, _PLAYGROUND_BYTES, _DRAWN) if has_control else None


def _table(name: str, caption: str, cells: pd.DataFrame) -> ReportTable:
    return ReportTable(name, " ".join([caption, *tables.notes(cells)]), cells)


def _pictures(
    result: Run | RunSet, options: FigureOptions, prefix: str, only: list[str] | None = None
) -> list[ReportFigure]:
    pictures = []
    for kind, canvas in saving.draw_figures(result, options, only or []):
        caption = " ".join([kind.caption, *dict.fromkeys(canvas.notes)])
        pictures.append(ReportFigure(prefix + kind.name, caption, canvas))
    return pictures
