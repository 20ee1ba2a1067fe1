"""What a folder says about its work, and whether a job or a sweep may go on from it."""

import functools
import platform
import time
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

import simlab
from simlab.common import events
from simlab.common.errors import InputError
from simlab.common.keys import differing, flatten, show, to_yaml
from simlab.config import aliases
from simlab.config.job import EXTENT, Job, Plan, portable, table_of
from simlab.problems.table_runs import no_longer_inputs
from simlab.storage import checkpoint, files, folders, store


def new_record(**fields: Any) -> dict[str, Any]:
    """What run.json and sweep.json start with."""
    started = time.strftime("%Y-%m-%dT%H:%M:%S%z")
    record = {"format": store.FORMAT, "status": "running"} | fields
    return record | {"versions": _versions(), "started": started}


def job_record(job: Job) -> dict[str, Any]:
    """The record of a job that has not begun."""
    return new_record(datasets=0, warnings=[], seconds=0, **job.engine.record)


def fitted_to(plan: Plan, folder: Path) -> Plan:
    """The plan, grown by the jobs of any sweep in the folder. Other content is refused."""
    places = [folder]
    if plan.is_sweep:
        if plan.grown and folders.holds(folder, store.SWEEP):
            earlier = store.read_config(folder)
            _check_shared(plan, earlier, folder)
            plan = replace(plan.grown(earlier, folder), retry=plan.retry)
        places = [store.job_folder(folder, index) for index in range(len(plan.entries))]
    jobs = [
        (entry.job, place) for entry, place in zip(plan.entries, places, strict=True) if entry.job
    ]
    # All are checked before any is changed, so that a refusal leaves finished jobs finished.
    for job, place in jobs:
        _check_job(job, place)
    for _, place in jobs if plan.retry else []:
        _reopen_if_failed(place)
    return plan


def _check_shared(plan: Plan, earlier: dict[str, Any], folder: Path) -> None:
    """Refuse new jobs that differ from the sweep's own in a setting that neither sweeps."""
    swept = {key for point in [*earlier["sweep"], *plan.config["sweep"]] for key in point}
    free = {*swept, *(aliases.TARGETS.get(key) for key in swept), "sweep"}
    free |= {"grid", "basis"} if "learner" in swept else set()
    shared, written = portable(earlier), flatten(plan.config)
    for job in plan.jobs:
        own = portable(job.config)
        for key in (key for key in shared if key in own and not {key, key.split(".")[0]} & free):
            if own[key] != shared[key] and "${" not in f"{shared[key]} {written.get(key)}":
                raise _other_configuration(folder, key, shared[key])


def _check_job(job: Job, folder: Path) -> None:
    if not folders.holds(folder, store.RUN):
        return
    stored = portable(store.read_config(folder))
    if keys := differing([stored, portable(job.config)]):
        raise _other_configuration(folder, keys[0], stored.get(keys[0]))
    record = store.read_record(folder / store.RUN)
    if table_of(record) != table_of(job.engine.source.record):
        raise InputError(
            f"data.path: the table has changed since {folder} was started. Restore it, or run into "
            "a new folder."
        )
    if changed := no_longer_inputs(record, job.engine.source.record):
        raise InputError(
            f"out: {folder} was made by a release that took the column {changed[0]} as an input, "
            "and this one does not. Run into a new folder."
        )
    if record["datasets"] > job.datasets():
        raise InputError(
            f"L: {folder} has {record['datasets']:,} datasets already. Give at least that L, or "
            "run into a new folder."
        )


def _other_configuration(folder: Path, key: str, value: Any) -> InputError:
    held = f"another configuration, with {key}={show(value)}"
    return InputError(f"out: {folder} holds {held}. Choose another folder.")


def register_job(job: Job, folder: Path) -> dict[str, Any]:
    """Make the folder this job's, so that it can be resumed, and return its record."""
    stored = store.read_config(folder) if (folder / store.CONFIG).exists() else {}
    record = store.read_record(folder / store.RUN) if stored else job_record(job)
    if not stored or not same_extent(stored, job.config):
        record["status"] = "running"
        files.write_json(folder / store.RUN, record)
    if stored != job.config:
        files.write_text(folder / store.CONFIG, to_yaml(job.config))
    return record


def register_sweep(plan: Plan, folder: Path) -> None:
    """List the jobs. Both files only grow, so a stop between them loses nothing."""
    record = new_record(jobs=[{"name": each.name, "point": each.point} for each in plan.entries])
    if (folder / store.CONFIG).exists():
        record["started"] = store.read_record(folder / store.SWEEP)["started"]
    else:
        files.write_json(folder / store.SWEEP, record)
    files.write_text(folder / store.CONFIG, to_yaml(plan.config))
    files.write_json(folder / store.SWEEP, record)


def _reopen_if_failed(folder: Path) -> None:
    """Make a job start again if any of its datasets failed. A tally cannot replace just those."""
    if events.FAILED in checkpoint.load(folder).tally.incidents:
        record = store.read_record(folder / store.RUN)
        files.write_json(folder / store.RUN, record | {"status": "running", "datasets": 0})
        checkpoint.discard(folder)


def set_status(folder: Path, status: str) -> None:
    """Update sweep.json."""
    record = folder / store.SWEEP
    files.write_json(record, store.read_record(record) | {"status": status})


def extent_of(folder: Path) -> list[Any]:
    """How far the folder's work goes: its L, its rtol and its number of jobs."""
    config = store.read_config(folder) if (folder / store.CONFIG).exists() else {}
    return [*(config.get(key) for key in EXTENT), len(config.get("sweep", []))]


def same_extent(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Whether two configs go equally far."""
    return all(one.get(key) == other.get(key) for key in EXTENT)


@functools.cache
def _versions() -> dict[str, str]:
    versions = {"simlab": simlab.__version__, "python": platform.python_version()}
    return versions | {name: metadata.version(name) for name in ("numpy", "scipy", "scikit-learn")}
