"""Results as text for the screen."""

import pandas as pd

from simlab.core.inference.estimate import DRAWS
from simlab.results.comparison import Comparison, compare
from simlab.show.text import description, details, tables
from simlab.show.text.catalogue import ENGLISH
from simlab.show.text.findings.answer import Answer
from simlab.study.storage.run import Run, RunSet

_GRID_ROWS, _VERBOSE_GRID_ROWS = 4, 7
ERRORS = "± is one standard error."


def summary(result: Run | RunSet, verbose: bool = False, lang: str = ENGLISH) -> str:
    """What was found, and where the files are. If `verbose`, with every term.

    The findings are in the language `lang`.
    """
    if isinstance(result, RunSet) and result.solution:
        parts = _solution_parts(result, verbose, lang)
    elif isinstance(result, RunSet):
        parts = _sweep_parts(result, verbose, lang)
    else:
        parts = _run_parts(result, verbose, lang)
    if result.path is not None:
        names = ("solution.csv", "decomposition.csv", "records.csv", "sweep.csv", "figures/")
        present = [name for name in names if (result.path / name).exists()]
        parts.append(f"Files in {result.path}: {', '.join(present)}")
    return "\n\n".join(filter(None, parts))


def comparison_summary(comparison: Comparison) -> str:
    """The answer, the ranking, and the settings that differ."""
    differences = "The runs have the same settings."
    if comparison.settings[0]:
        differences = f"Settings that differ:\n{aligned(tables.settings_table(comparison))}"
    answer = Answer.of(comparison)
    table = tables.comparison_table(comparison)
    notes = "\n".join([*map(str, answer.further), *tables.notes(table), ERRORS])
    parts = [*_answer_parts(answer), aligned(table), differences, notes]
    return "\n\n".join(filter(None, parts))


def _answer_parts(answer: Answer) -> list[str]:
    winners = [] if answer.winners is None else [aligned(answer.winners)]
    return ["\n".join(map(str, answer.findings)), *winners]


def _run_parts(result: Run, verbose: bool, lang: str) -> list[str]:
    answer = Answer.of(result, lang)
    parts = [description.title(result), *_answer_parts(answer)]
    rows = _VERBOSE_GRID_ROWS if verbose else _GRID_ROWS
    along_grid = tables.grid_table(result, rows, at=answer.values_of(result.param))
    if len(result.values) > 1 or not result.best.reliable:
        parts.append(aligned(along_grid))
    at_best = (
        tables.terms_table(result) if verbose else tables.main_terms_table(result, answer.terms)
    )
    parts.append(aligned(at_best))
    notes = [*map(str, answer.further), *details.of_run(result)]
    notes += tables.notes(along_grid, at_best) + details.remarks([result])
    notes += result.problem.scope + details.what_to_raise([result])
    if not verbose:
        notes.append(f"{ERRORS} --verbose shows every term.")
    elif result.record.could_integrate and result.record.main_error.source == DRAWS:
        notes.append("engine=integrated applies here, and needs fewer datasets for the same error.")
    return [*parts, "\n".join(notes), _setup(description.setup(result))]


def _sweep_parts(sweep: RunSet, verbose: bool, lang: str) -> list[str]:
    total = len(sweep.runs) + len(sweep.failures)
    parts = [f"{description.title(sweep)}: {len(sweep.runs)} of {total} jobs done"]
    if sweep.runs:
        comparison = compare([sweep])
        answer = Answer.of(comparison, lang)
        table = tables.sweep_table(comparison, answer.terms)
        notes = [*map(str, answer.further), *details.of_sweep(comparison), *tables.notes(table)]
        notes += comparison.notes + details.remarks(sweep.runs)
        notes += [*details.what_to_raise(sweep.runs), ERRORS]
        parts += [*_answer_parts(answer), aligned(table), "\n".join(notes)]
        if verbose:
            runs = comparison.in_reading_order
            parts += [f"{run.name}\n{aligned(tables.terms_table(run))}" for run in runs]
        if setup := description.shared_setup(sweep.runs, only_of_note=True):
            parts.append(_setup(setup))
    parts.append("\n".join(f"{name}: {cause}" for name, cause in sweep.failures.items()))
    return parts


def _solution_parts(sweep: RunSet, verbose: bool, lang: str) -> list[str]:
    answer = Answer.of(sweep, lang)
    parts = [description.title(sweep), *_answer_parts(answer)]
    parts += [aligned(tables.solution_table(sweep)), "\n".join(map(str, answer.further))]
    if verbose:
        parts += [aligned(tables.search_table(sweep)), ERRORS]
    return parts


def _setup(setup: dict[str, str]) -> str:
    return "Setup:" + "".join(f"\n  {topic:8} {text}" for topic, text in setup.items())


def aligned(table: pd.DataFrame) -> str:
    """Return a table of text with its columns under each other."""
    rows = [list(table.columns), *table.to_numpy().tolist()]
    widths = [max(len(row[column]) for row in rows) for column in range(table.shape[1])]
    lines = ("  ".join(map(str.ljust, row, widths)) for row in rows)
    return "\n".join(f"  {line}".rstrip() for line in lines)
