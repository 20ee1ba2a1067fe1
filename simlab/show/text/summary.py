"""Results as text for the screen."""

from collections import defaultdict

import pandas as pd

from simlab.core.inference.estimate import DRAWS
from simlab.core.notes import coded
from simlab.core.words import listed
from simlab.results.comparison import Comparison
from simlab.results.sweep_ranking import SweepRanking
from simlab.show.text import description, tables
from simlab.show.text.findings import Findings, remarks, what_to_raise
from simlab.study.storage.run import Run, RunSet, version_notes

_GRID_ROWS, _VERBOSE_GRID_ROWS = 4, 7
_ERRORS = "± is one standard error."


def summary(result: Run | RunSet, verbose: bool = False) -> str:
    """What was found, and where the files are. If `verbose`, with every term."""
    parts = (
        _sweep_parts(result, verbose) if isinstance(result, RunSet) else _run_parts(result, verbose)
    )
    if result.path is not None:
        names = ("decomposition.csv", "records.csv", "sweep.csv", "figures/")
        present = [name for name in names if (result.path / name).exists()]
        parts.append(f"Files in {result.path}: {', '.join(present)}")
    return "\n\n".join(filter(None, parts))


def comparison_summary(comparison: Comparison) -> str:
    """The answer, the ranking, and the settings that differ."""
    differences = "The runs have the same settings."
    if comparison.keys:
        differences = f"Settings that differ:\n{_aligned(tables.settings_table(comparison))}"
    answer, details = map("\n".join, Findings.of(comparison))
    table = tables.comparison_table(comparison)
    notes = "\n".join([*filter(None, [details]), *tables.notes(table), _ERRORS])
    parts = [answer, _aligned(table), differences, notes]
    return "\n\n".join(filter(None, parts))


def warnings_of(result: Run | RunSet) -> list[str]:
    """Return the warnings with their codes. In a sweep, those that say the same are given once."""
    if isinstance(result, Run):
        return [*map(str, result.record.notes_of("warning"))]
    alike = defaultdict(list)
    for run in result.runs:
        for note in run.record.notes_of("warning"):
            alike[note.code, note.subject].append((run.name, note))
    found = [coded("job-left-out", f"{name}: {cause}.") for name, cause in result.failures.items()]
    found += version_notes(result.runs)
    for (name, note), *others in alike.values():
        likewise = f" (Likewise {listed([other for other, _ in others], 3)}.)" if others else ""
        found.append(str(note.model_copy(update={"text": f"{name}: {note.text}{likewise}"})))
    return found


def _run_parts(result: Run, verbose: bool) -> list[str]:
    answer, details = Findings.of(result)
    parts = [description.title(result), "\n".join(answer)]
    along_grid = tables.grid_table(result, _VERBOSE_GRID_ROWS if verbose else _GRID_ROWS)
    if len(along_grid) > 1 or not result.best.reliable:
        parts.append(_aligned(along_grid))
    at_best = tables.terms_table(result) if verbose else tables.main_terms_table(result)
    parts.append(_aligned(at_best))
    notes = details + tables.notes(along_grid, at_best) + remarks([result])
    notes += result.problem.scope + what_to_raise([result])
    if not verbose:
        notes.append(f"{_ERRORS} --verbose shows every term.")
    elif result.record.could_integrate and result.record.main_error.source == DRAWS:
        notes.append("engine=integrated applies here, and needs fewer datasets for the same error.")
    return [*parts, "\n".join(notes), "Setup:" + _topics(description.setup(result))]


def _sweep_parts(sweep: RunSet, verbose: bool) -> list[str]:
    total = len(sweep.runs) + len(sweep.failures)
    parts = [f"{description.title(sweep)}: {len(sweep.runs)} of {total} jobs done"]
    if sweep.runs:
        ranking = SweepRanking.of(sweep)
        answer, details = Findings.of(sweep, ranking)
        table = tables.sweep_table(ranking)
        notes = details + tables.notes(table) + ranking.notes + remarks(sweep.runs)
        notes += [*what_to_raise(sweep.runs), _ERRORS]
        parts += ["\n".join(answer), _aligned(table), "\n".join(notes)]
        for run in ranking.runs if verbose else []:
            parts.append(f"{run.name}\n{_aligned(tables.terms_table(run))}")
        if setup := description.shared_table(sweep.runs):
            parts.append("Setup:" + _topics(setup))
    parts.append("\n".join(f"{name}: {cause}" for name, cause in sweep.failures.items()))
    return parts


def _topics(setup: dict[str, str]) -> str:
    return "".join(f"\n  {topic:8} {text}" for topic, text in setup.items())


def _aligned(table: pd.DataFrame) -> str:
    rows = [list(table.columns), *table.to_numpy().tolist()]
    widths = [max(len(row[column]) for row in rows) for column in range(table.shape[1])]
    lines = ("  ".join(map(str.ljust, row, widths)) for row in rows)
    return "\n".join(f"  {line}".rstrip() for line in lines)
