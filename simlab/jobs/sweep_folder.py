"""The folder of a plan: checked before any work, and for a sweep, the list of its jobs."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from simlab.common.keys import flatten, same, to_yaml
from simlab.config import aliases
from simlab.config.job import Plan, portable
from simlab.jobs.job_store import JobStore, new_record, other_configuration
from simlab.results.records import SweepJob, SweepRecord
from simlab.storage import files, folders, store


def fitted_to(plan: Plan, folder: Path) -> Plan:
    """Return the plan, grown by the jobs of any sweep in the folder. Other content is refused."""
    places = [folder]
    if plan.is_sweep:
        if plan.grown and folders.holds(folder, store.SWEEP):
            earlier = store.read_config(folder)
            _check_shared(plan, earlier, folder)
            plan = replace(plan.grown(earlier, folder), retry=plan.retry)
        places = [store.job_folder(folder, index) for index in range(len(plan.entries))]
    stores = [JobStore(e.job, at) for e, at in zip(plan.entries, places, strict=True) if e.job]
    # All are checked before any is changed, so that a refusal leaves finished jobs finished.
    for stored in stores:
        stored.check()
    for stored in stores if plan.retry else []:
        stored.reopen_if_failed()
    return plan


def _check_shared(plan: Plan, earlier: dict[str, Any], folder: Path) -> None:
    """Refuse new jobs that differ from the sweep's own in a setting that neither sweeps."""
    swept = {key for point in [*earlier["sweep"], *plan.config["sweep"]] for key in point}
    free = {*swept, *(aliases.TARGETS.get(key) for key in swept), "sweep"}
    free |= {"grid", "basis"} if swept & {"learner", "learner.of"} else set()
    shared, written = portable(earlier), flatten(plan.config)
    for job in plan.jobs:
        own = portable(job.config)
        for key in (key for key in shared if key in own and not {key, key.split(".")[0]} & free):
            is_derived = "${" in f"{shared[key]} {written.get(key)}"
            if not (same(key, own[key], shared[key]) or is_derived):
                raise other_configuration(folder, key, shared[key])


def register_sweep(plan: Plan, folder: Path) -> SweepRecord:
    """List the jobs. Both files only grow, so a stop between them loses nothing."""
    fields, jobs = new_record(), [SweepJob(name=e.name, point=e.point) for e in plan.entries]
    if is_known := (folder / store.CONFIG).exists():
        fields["started"] = store.read_sweep(folder).started
    record = SweepRecord(**fields, jobs=jobs)
    if not is_known:
        store.write_record(record, folder)
    files.write_text(folder / store.CONFIG, to_yaml(plan.config))
    store.write_record(record, folder)
    return record
