"""A search for the value of a key, as rounds of ordinary jobs."""

from dataclasses import replace
from pathlib import Path

from simlab.api.searches import searches_for
from simlab.core.errors import InputError, Interrupted
from simlab.study.config.job import Entry, Job, Plan
from simlab.study.jobs.execute import Outcome
from simlab.study.jobs.job_store import change_notes
from simlab.study.jobs.run_plan import claimed, examined_jobs, run_entries
from simlab.study.jobs.scheduling import Scheduler, scheduler_for
from simlab.study.storage import store
from simlab.study.storage.records import Failure
from simlab.study.storage.run import RunSet
from simlab.study.storage.solutions import SolutionRecord


def solved(plan: Plan, folder: Path | None) -> tuple[RunSet, list[str]]:
    """Answer the plan's question for each of its entries. Return the runs, and any warnings."""
    assert plan.question is not None
    searches = searches_for(plan)
    examined: dict[Path, Job] = {}
    with claimed(plan, folder), scheduler_for(plan, folder) as scheduler:
        # A round of every search runs at once, so that all cores have work.
        while asked := {each: each.next_round() for each in searches if each.end is None}:
            entries = [entry for own in asked.values() for entry in own]
            grown = _after_stored_jobs(plan, entries, folder)
            if folder:
                jobs = examined_jobs(grown, folder)
                examined |= jobs
                grown = grown.with_jobs(jobs.values())
            outcomes = _outcomes_by_name(grown, scheduler)
            for each, own in asked.items():
                each.take(own, outcomes)
        solution = SolutionRecord.of(plan.question, [each.answer() for each in searches])
        runs = [run for each in searches for run in each.runs]
        result = RunSet(plan.name, runs, {}, folder, plan.config, solution)
        if folder:
            store.save_sweep(result, folder)
    return result, [*plan.notes, *change_notes(examined), *plan.code_notes]


def _after_stored_jobs(plan: Plan, entries: list[Entry], folder: Path | None) -> Plan:
    """Return the plan of the sweep in any folder, grown by entries. A job is known by its name."""
    stored = []
    if folder and (folder / store.CONFIG).exists():
        if "solve" not in store.read_config(folder):
            raise InputError(f"out: {folder} holds a sweep. Choose a new or empty folder.")
        stored = [Entry(job.name, job.point, None) for job in store.read_sweep(folder).jobs]
    by_name = {entry.name: entry for entry in stored + entries}
    return replace(plan, entries=list(by_name.values()))


def _outcomes_by_name(plan: Plan, scheduler: Scheduler) -> dict[str, Outcome]:
    outcomes = run_entries(plan, scheduler)
    for outcome in outcomes.values():
        if isinstance(outcome, Failure) and outcome.status != "failed":
            raise Interrupted(outcome.cause)
    return {job.name: outcomes[number] for number, job in plan.numbered_jobs.items()}
