"""What a folder says about its work, and whether a job or a sweep may go on from it."""

import functools
import platform
import shlex
import time
from importlib import metadata
from pathlib import Path
from typing import Any

import simlab
from simlab.config.job import EXTENT, Job, Plan, fingerprint
from simlab.core import incidents
from simlab.core.errors import InputError
from simlab.core.keys import differing, show, to_yaml
from simlab.storage import checkpoint, files, folders, store


def new_record(**fields: Any) -> dict[str, Any]:
    """What run.json and sweep.json start with."""
    started = time.strftime("%Y-%m-%dT%H:%M:%S%z")
    record = {"format": store.FORMAT, "status": "running"} | fields
    return record | {"versions": _versions(), "started": started}


def job_record(job: Job) -> dict[str, Any]:
    """The record of a job that has not begun."""
    return new_record(datasets=0, warnings=[], seconds=0, **job.engine.source.record)


def check_plan(plan: Plan, folder: Path, extending: bool) -> None:
    """Refuse a folder unless it is empty or holds this plan; if `extending`, with any L."""
    if not plan.is_sweep:
        check_job(plan.jobs[0], folder, extending)
    elif folders.holds(folder, store.SWEEP):
        _check_config(plan.config, folder, extending)


def check_job(job: Job, folder: Path, extending: bool = True) -> None:
    """The same for one job."""
    if not folders.holds(folder, store.RUN):
        return
    _check_config(job.config, folder, extending)
    record = store.read_record(folder / store.RUN)
    if differing([fingerprint(job.config, record), job.fingerprint]):
        raise InputError(
            f"data.path: the table has changed since {folder} was started. Restore it, or run into "
            "a new folder."
        )
    if record["datasets"] > job.datasets():
        raise InputError(
            f"L: {folder} has {record['datasets']:,} datasets already. Give at least that L, or "
            "run into a new folder."
        )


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
    """Write every job's config before the first starts, so that any can be resumed."""
    if not (folder / store.CONFIG).exists():
        jobs = [{"name": job.name, "point": job.point} for job in plan.jobs]
        files.write_json(folder / store.SWEEP, new_record(jobs=jobs))
        files.write_text(folder / store.CONFIG, to_yaml(plan.config))
    places = [store.job_folder(folder, index) for index in range(len(plan.jobs))]
    # All are checked before any is changed, so that a refusal leaves finished jobs finished.
    for job, place in zip(plan.jobs, places, strict=True):
        with folders.locked(place):
            check_job(job, place)
    # The sweep takes a new L before its jobs do, so that after a stop it brings them all there.
    set_status(folder, "running")
    files.write_text(folder / store.CONFIG, to_yaml(plan.config))
    for job, place in zip(plan.jobs, places, strict=True):
        with folders.locked(place):
            register_job(job, place)
            if plan.retry:
                reopen_if_failed(place)


def reopen_if_failed(folder: Path) -> None:
    """Make a job start again if any of its datasets failed. A tally cannot replace just those."""
    if incidents.FAILED in checkpoint.load(folder).tally.incidents:
        record = store.read_record(folder / store.RUN)
        files.write_json(folder / store.RUN, record | {"status": "running", "datasets": 0})
        (folder / checkpoint.FILE).unlink()


def set_status(folder: Path, status: str) -> None:
    """Update sweep.json."""
    record = folder / store.SWEEP
    files.write_json(record, store.read_record(record) | {"status": status})


def same_extent(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Whether two configs go equally far."""
    return all(one.get(key) == other.get(key) for key in EXTENT)


def _check_config(config: dict[str, Any], folder: Path, extending: bool) -> None:
    stored = store.read_config(folder)
    theirs, fix = fingerprint(stored, {}), "Choose another folder."
    if keys := differing([theirs, fingerprint(config, {})]):
        change = "other jobs" if keys[0] == "sweep" else f"{keys[0]}={show(theirs.get(keys[0]))}"
    elif not (extending or same_extent(stored, config)):
        key = next(key for key in EXTENT if stored.get(key) != config.get(key))
        change = f"{key}={show(stored.get(key))}"
        fix = (
            f"To extend it: simlab resume {shlex.quote(str(folder))} {key}={show(config.get(key))}"
        )
    else:
        return
    raise InputError(f"out: {folder} holds another configuration, with {change}. {fix}")


@functools.cache
def _versions() -> dict[str, str]:
    versions = {"simlab": simlab.__version__, "python": platform.python_version()}
    return versions | {name: metadata.version(name) for name in ("numpy", "scipy", "scikit-learn")}
