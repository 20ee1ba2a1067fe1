"""Results as text for the screen."""

import re
from collections import defaultdict

import pandas as pd

from simlab.core.uncertainty import DRAWS
from simlab.results.comparison import Comparison, compare
from simlab.results.run import Run, RunSet
from simlab.views import description, tables
from simlab.views.findings import findings, some, what_to_raise

_GRID_ROWS = 7


def summary(result: Run | RunSet) -> str:
    """What was found, and where the files are."""
    parts = _sweep_parts(result) if isinstance(result, RunSet) else _run_parts(result)
    if result.path is not None:
        names = ("decomposition.csv", "sweep.csv", "figures/")
        present = [name for name in names if (result.path / name).exists()]
        parts.append(f"Files in {result.path}: {', '.join(present)}")
    return "\n\n".join(filter(None, parts))


def comparison_summary(comparison: Comparison) -> str:
    """The settings that differ, and the ranking."""
    differences = "The runs have the same settings."
    if comparison.keys:
        differences = f"Settings that differ:\n{_aligned(tables.settings_table(comparison))}"
    return f"{differences}\n\n{_aligned(tables.comparison_table(comparison))}"


def warnings_of(result: Run | RunSet) -> list[str]:
    """The warnings. In a sweep, those that differ only in their numbers are given once."""
    if isinstance(result, Run):
        return result.info["warnings"]
    alike = defaultdict(list)
    for run in result.runs:
        for warning in run.info["warnings"]:
            alike[re.sub(r"\d[\d.,e+-]*", "", warning)].append((run.name, warning))
    found = [f"{name}: {cause}." for name, cause in result.failures.items()]
    for (name, warning), *others in alike.values():
        likewise = f" (Likewise {some([other for other, _ in others], 3)}.)" if others else ""
        found.append(f"{name}: {warning}{likewise}")
    return found


def _run_parts(result: Run) -> list[str]:
    setup = description.setup(result)
    head = [result.name, *(f"  {topic:8} {text}" for topic, text in setup.items())]
    parts = ["\n".join(head)]
    along_grid = tables.grid_table(result, _GRID_ROWS)
    if len(along_grid) > 1 or not result.best.reliable:
        parts.append(_aligned(along_grid))
    at_best = tables.terms_table(result)
    parts += ["\n".join(findings(result)), _aligned(at_best)]
    notes = tables.notes(along_grid, at_best) + result.source.scope + what_to_raise([result])
    if result.info["could_integrate"] and result.info["main_error"]["source"] == DRAWS:
        notes.append("engine=integrated applies here, and needs fewer datasets for the same error.")
    return [*parts, "\n".join(notes)]


def _sweep_parts(sweep: RunSet) -> list[str]:
    parts = [
        f"{sweep.name}: {len(sweep.runs)} of {len(sweep.runs) + len(sweep.failures)} jobs done"
    ]
    if sweep.runs:
        comparison = compare(sweep.runs)
        table = tables.sweep_table(sweep, comparison)
        notes = tables.notes(table) + comparison.notes + what_to_raise(sweep.runs)
        parts += [_aligned(table), "\n".join(notes)]
    parts.append("\n".join(f"{name}: {cause}" for name, cause in sweep.failures.items()))
    return parts


def _aligned(table: pd.DataFrame) -> str:
    rows = [list(table.columns), *table.to_numpy().tolist()]
    widths = [max(len(row[column]) for row in rows) for column in range(table.shape[1])]
    lines = ("  ".join(map(str.ljust, row, widths)) for row in rows)
    return "\n".join(f"  {line}".rstrip() for line in lines)
