"""Results as text for the screen."""

import re
from collections import defaultdict

import pandas as pd

from simlab.inference.estimate import DRAWS
from simlab.results.comparison import Comparison
from simlab.results.learning_curve import learning_curves
from simlab.results.run import Run, RunSet, version_notes
from simlab.results.sweep_ranking import SweepRanking
from simlab.text import description, tables
from simlab.text.findings import findings, reasons, remarks, some, sweep_findings, what_to_raise

_GRID_ROWS, _VERBOSE_GRID_ROWS = 4, 7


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
    """The settings that differ, and the ranking."""
    differences = "The runs have the same settings."
    if comparison.keys:
        differences = f"Settings that differ:\n{_aligned(tables.settings_table(comparison))}"
    parts = [
        differences,
        _aligned(tables.comparison_table(comparison)),
        "\n".join(reasons(comparison)),
    ]
    return "\n\n".join(filter(None, parts))


def warnings_of(result: Run | RunSet) -> list[str]:
    """The warnings. In a sweep, those that differ only in their numbers are given once."""
    if isinstance(result, Run):
        return result.record.warnings
    alike = defaultdict(list)
    for run in result.runs:
        for warning in run.record.warnings:
            alike[re.sub(r"\d[\d.,e+-]*", "", warning)].append((run.name, warning))
    found = [f"{name}: {cause}." for name, cause in result.failures.items()]
    found += version_notes(result.runs)
    for (name, warning), *others in alike.values():
        likewise = f" (Likewise {some([other for other, _ in others], 3)}.)" if others else ""
        found.append(f"{name}: {warning}{likewise}")
    return found


def _run_parts(result: Run, verbose: bool) -> list[str]:
    parts = [result.name + _topics(description.setup(result))]
    along_grid = tables.grid_table(result, _VERBOSE_GRID_ROWS if verbose else _GRID_ROWS)
    if len(along_grid) > 1 or not result.best.reliable:
        parts.append(_aligned(along_grid))
    at_best = tables.terms_table(result) if verbose else tables.main_terms_table(result)
    parts += ["\n".join(findings(result)), _aligned(at_best)]
    notes = tables.notes(along_grid, at_best) + remarks([result])
    notes += result.problem.scope + what_to_raise([result])
    if not verbose:
        notes.append("± is one standard error. --verbose shows every term.")
    elif result.record.could_integrate and result.record.main_error.source == DRAWS:
        notes.append("engine=integrated applies here, and needs fewer datasets for the same error.")
    return [*parts, "\n".join(notes)]


def _sweep_parts(sweep: RunSet, verbose: bool) -> list[str]:
    parts = [
        f"{sweep.name}: {len(sweep.runs)} of {len(sweep.runs) + len(sweep.failures)} jobs done"
    ]
    if sweep.runs:
        parts[0] += _topics(description.shared_table(sweep.runs))
        ranking = SweepRanking.of(sweep)
        table = tables.sweep_table(ranking)
        notes = (
            tables.notes(table) + ranking.notes + remarks(sweep.runs) + what_to_raise(sweep.runs)
        )
        found = ["\n".join(sweep_findings(ranking)), "\n".join(notes)]
        # A learning curve ends in its conclusion.
        parts += [_aligned(table), *(found[::-1] if learning_curves(sweep.runs) else found)]
        for run in ranking.runs if verbose else []:
            parts.append(f"{run.name}\n{_aligned(tables.terms_table(run))}")
    parts.append("\n".join(f"{name}: {cause}" for name, cause in sweep.failures.items()))
    return parts


def _topics(setup: dict[str, str]) -> str:
    return "".join(f"\n  {topic:8} {text}" for topic, text in setup.items())


def _aligned(table: pd.DataFrame) -> str:
    rows = [list(table.columns), *table.to_numpy().tolist()]
    widths = [max(len(row[column]) for row in rows) for column in range(table.shape[1])]
    lines = ("  ".join(map(str.ljust, row, widths)) for row in rows)
    return "\n".join(f"  {line}".rstrip() for line in lines)
