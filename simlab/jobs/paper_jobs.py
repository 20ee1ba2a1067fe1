"""Jobs kept by what they compute, so that any plan that asks for one finds it again."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from simlab.common.errors import RunError
from simlab.config.job import Job, Plan
from simlab.jobs.job_store import JobStore, job_key
from simlab.jobs.run_plan import outcomes_of, progress_bar, workers_for
from simlab.results.run import Run, RunSet
from simlab.storage import store


def place_of(job: Job, home: Path) -> Path:
    """Return the job's folder, which is named after its key and its extent."""
    extent = f"{len(job.draws)}" + (f"-rtol{job.rtol}" if job.rtol else "")
    return home / f"{job_key(job)}-{extent}"


def missing(plans: Mapping[str, Plan], home: Path) -> dict[Path, Job]:
    """Return the jobs that are not finished in the folder `home`, each once."""
    return {
        place: job
        for place, job in _jobs(plans, home).items()
        if not (place / store.RUN).exists() or store.read_job(place).status != "complete"
    }


def results_of(plans: Mapping[str, Plan], home: Path) -> dict[str, Run | RunSet]:
    """Return each plan's results, after computing what is missing. The caller holds the lock."""
    if not plans:
        return {}
    for place, job in missing(plans, home).items():
        _start_from_shorter(job, place)
    places, jobs = zip(*_jobs(plans, home).items(), strict=True)
    for place, job in zip(places, jobs, strict=True):
        JobStore(job, place).check()
    chosen = min(plans.values(), key=lambda plan: (plan.cluster is None, plan.n_jobs < 0))
    with workers_for(chosen) as workers, progress_bar("make", jobs) as bar:
        found = outcomes_of(dict(enumerate(jobs)), dict(enumerate(places)), workers, bar.update)
    outcomes = {place: found[index] for index, place in enumerate(places)}
    results: dict[str, Run | RunSet] = {}
    for name, plan in plans.items():
        runs = []
        for entry, job in zip(plan.entries, plan.jobs, strict=True):
            if not isinstance(run := outcomes[place_of(job, home)], Run):
                verb = "" if run.status == "failed" else "is "
                raise RunError(f"runs.{name}: the job {entry.name} {verb}{run}.")
            runs.append(replace(run, config=job.config, point=entry.point))
        results[name] = RunSet(plan.name, runs, config=plan.config) if plan.is_sweep else runs[0]
    return results


def _jobs(plans: Mapping[str, Plan], home: Path) -> dict[Path, Job]:
    jobs: dict[Path, Job] = {}
    for job in (job for plan in plans.values() for job in plan.jobs):
        jobs.setdefault(place_of(job, home), replace(job, notes=[]))
    return jobs


def _start_from_shorter(job: Job, place: Path) -> None:
    """Go on from a copy of the same job at a smaller L, which the file may still ask for."""
    stem, extent = place.name.split("-", 1)
    done = {
        int(n): other
        for other in place.parent.glob(f"{stem}-*")
        if (n := other.name[len(stem) + 1 :]).isdigit()
    }
    shorter = [count for count in done if count < len(job.draws)]
    if shorter and extent.isdigit() and not place.exists():
        copy = place.with_name(f".{place.name}")
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(done[max(shorter)], copy).rename(place)
