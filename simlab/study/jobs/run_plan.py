"""A plan carried out: the folder claimed, the jobs run, the figures drawn."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from simlab.core.errors import InputError
from simlab.core.keys import flatten, same, to_yaml
from simlab.core.notes import coded
from simlab.core.words import listed
from simlab.study.config import aliases
from simlab.study.config.job import Job, Plan, portable
from simlab.study.jobs.execute import Outcome
from simlab.study.jobs.job_store import JobStore, OtherConfiguration, change_notes, new_record
from simlab.study.jobs.scheduling import Scheduler, scheduler_for
from simlab.study.storage import files, folders, outputs, store
from simlab.study.storage.records import SweepJob, SweepRecord
from simlab.study.storage.run import Run, RunSet

# Saves the figures of a result in a folder, and returns any warnings.
Draw = Callable[[Run | RunSet, Path], list[str]]


def run_plan(plan: Plan, folder: Path | None, draw: Draw) -> tuple[Run | RunSet, list[str]]:
    """Run the plan's jobs. Return the results, and any warnings that these do not hold."""
    with claimed(plan, folder):
        started = time.time()
        notes: list[str] = []
        if folder is not None:
            plan, notes = _examined_plan(plan, folder)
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


def claimed(plan: Plan, folder: Path | None) -> AbstractContextManager[None]:
    """Return the lock of any folder, if that is empty or holds the plan's kind of work."""
    if folder is None:
        if plan.launcher:
            raise InputError("out: a launcher's jobs need a folder that they all see. Give out=.")
        return nullcontext()
    # Once before the lock, so that a stranger's folder does not even get a lock file.
    folders.holds(folder, store.SWEEP if plan.is_sweep else store.RUN)
    return folders.locked(folder)


def _examined_plan(plan: Plan, folder: Path) -> tuple[Plan, list[str]]:
    """Return the plan, grown by any sweep in the folder, and notes on jobs that are out of date.

    A folder with other content is refused, and then nothing is written.
    """
    if plan.is_sweep and plan.grown and folders.holds(folder, store.SWEEP):
        earlier = store.read_config(folder)
        if "solve" in earlier:
            raise InputError(f"out: {folder} holds the work of solve. Choose another folder.")
        _check_shared(plan, earlier, folder)
        plan = plan.grown(earlier, folder)
    jobs = examined_jobs(plan, folder)
    backups = [note for at, job in jobs.items() for note in JobStore(job, at).back_up_config()]
    return plan.with_jobs(jobs.values()), change_notes(jobs) + backups + _unchecked(plan)


def examined_jobs(plan: Plan, folder: Path) -> dict[Path, Job]:
    """Return the plan's jobs by their folders, each with its changes since it was stored there."""
    places = [folder / number for number in plan.numbered_jobs] if plan.is_sweep else [folder]
    return {at: JobStore(job, at).examined() for at, job in zip(places, plan.jobs, strict=True)}


def _unchecked(plan: Plan) -> list[str]:
    names = [entry.name for entry in plan.entries if entry.job is None]
    note = (
        f"This call does not have the Python objects of {listed(names, 3)}, so the stored results "
        "are shown. If their code has changed, pass them again."
    )
    return [coded("objects-not-passed", note)] if names else []


def _check_shared(plan: Plan, earlier: dict[str, Any], folder: Path) -> None:
    """Refuse new jobs that differ from the sweep's own in a setting that neither sweeps."""
    swept = {key for point in [*earlier["sweep"], *plan.config["sweep"]] for key in point}
    free = {*swept, *(aliases.TARGETS.get(key) for key in swept), "sweep"}
    free |= {"grid", "basis"} if swept & {"learner", "learner.of"} else set()
    shared = portable(earlier)
    written = flatten(plan.config)
    for job in plan.jobs:
        own = portable(job.config)
        for key in shared:
            if key not in own or {key, key.split(".")[0]} & free:
                continue
            is_same_formula = isinstance(shared[key], str) and written.get(key) == shared[key]
            is_derived = is_same_formula or "${" in f"{shared[key]} {written.get(key)}"
            if not (same(key, own[key], shared[key]) or is_derived):
                raise OtherConfiguration(folder, key, shared[key])


def _register_sweep(plan: Plan, folder: Path) -> None:
    """List the jobs. Both files only grow, so a stop between them loses nothing."""
    fields = new_record()
    jobs = [SweepJob(name=e.name, point=e.point) for e in plan.entries]
    is_known = (folder / store.CONFIG).exists()
    if is_known:
        fields["started"] = store.read_sweep(folder).started
    record = SweepRecord(**fields, jobs=jobs)
    if not is_known:
        store.write_record(record, folder)
    files.write_text(folder / store.CONFIG, to_yaml(plan.config))
    store.write_record(record, folder)


def run_entries(plan: Plan, scheduler: Scheduler) -> dict[str, Outcome]:
    """List the entries in any folder as a sweep. Return the outcome of each job, by its number."""
    if scheduler.folder:
        _register_sweep(plan, scheduler.folder)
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
