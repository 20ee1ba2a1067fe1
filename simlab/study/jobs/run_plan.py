"""A plan carried out: the folder claimed, the jobs run, the figures drawn."""

import time
from collections.abc import Callable
from pathlib import Path

from simlab.core.notes import coded
from simlab.study.config.job import Plan
from simlab.study.jobs.execute import Outcome
from simlab.study.jobs.plan_folder import claimed, examined_plan, register_sweep
from simlab.study.jobs.scheduling import Scheduler, scheduler_for
from simlab.study.storage import outputs, store
from simlab.study.storage.run import Run, RunSet

# Saves the figures of a result in a folder, and returns any warnings.
Draw = Callable[[Run | RunSet, Path], list[str]]


def run_plan(plan: Plan, folder: Path | None, draw: Draw) -> tuple[Run | RunSet, list[str]]:
    """Run the plan's jobs. Return the results, and any warnings that these do not hold."""
    with claimed(plan, folder):
        started = time.time()
        notes: list[str] = []
        if folder is not None:
            plan, notes = examined_plan(plan, folder)
        notes += plan.code_notes
        with scheduler_for(plan, folder) as scheduler:
            result = _sweep(plan, scheduler) if plan.is_sweep else scheduler.run(plan.jobs[0])
        stored = {str(note) for run in result.runs for note in run.record.notes}
        notes = [note for note in plan.notes if note not in stored] + notes
        if folder is not None and plan.figures:
            notes += draw(result, folder / "figures")
        if folder is not None:
            notes += _outdated(folder, result, started)
    return result, notes


def run_entries(plan: Plan, scheduler: Scheduler) -> dict[str, Outcome]:
    """List the entries in any folder as a sweep. Return the outcome of each job, by its number."""
    if scheduler.folder:
        register_sweep(plan, scheduler.folder)
    return scheduler.outcomes(plan.numbered_jobs)


def _sweep(plan: Plan, scheduler: Scheduler) -> RunSet:
    folder = scheduler.folder
    outcomes = run_entries(plan, scheduler)
    sweep = RunSet(plan.name, [], {}, folder, plan.config)
    for number, entry in enumerate(plan.entries):
        if folder and entry.job is None:
            outcome = store.load_job(folder / str(number))
        else:
            outcome = outcomes[str(number)]
        if isinstance(outcome, Run):
            sweep.runs.append(outcome.as_job(entry.name, entry.point))
        else:
            sweep.failures[entry.name] = outcome
    if folder:
        store.save_sweep(sweep, folder)
    return sweep


def _outdated(folder: Path, result: Run | RunSet, since: float) -> list[str]:
    """Name the figures and reports that are older than results which were computed just now."""
    tables = (run.path / store.TABLE for run in result.runs if run.path)
    if all(path.stat().st_mtime < since for path in tables):
        return []
    patterns = ("figures/*", "report.*", "comparison.csv")
    derived = [path for pattern in patterns for path in sorted(folder.glob(pattern))]
    old = [path.name for path in filter(outputs.is_output, derived) if path.stat().st_mtime < since]
    note = f"These show the results from before. Make them again: {', '.join(old)}."
    return [coded("old-outputs", note)] if old else []
