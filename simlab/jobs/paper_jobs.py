"""Jobs kept by what they compute, so that any plan that asks for one finds it again."""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from simlab.common.errors import RunError
from simlab.common.keys import flatten
from simlab.config.job import TABLE_KEYS, Job, Plan, files_of, portable, table_of
from simlab.config.sweeps import key_of
from simlab.jobs.run_plan import outcomes_of, progress_bar, workers_for
from simlab.results.run import Run, RunSet
from simlab.storage import store


def place_of(job: Job, shelf: Path) -> Path:
    """A folder named after the job's settings, its table, its code's files and its extent."""
    tables = [flatten(job.config).get(key) for key in TABLE_KEYS]
    files = [Path(name) for name in files_of(job.config) if name not in tables]
    code = [file.read_bytes() for file in files if file.is_file()]
    identity = repr([key_of(portable(job.config)), table_of(job.engine.source.record), code])
    extent = f"{len(job.draws)}" + (f"-rtol{job.rtol}" if job.rtol else "")
    return shelf / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}-{extent}"


def missing(plans: Mapping[str, Plan], shelf: Path) -> dict[Path, Job]:
    """The jobs that are not finished there, each once."""
    return {
        place: job
        for place, job in _jobs(plans, shelf).items()
        if not (place / store.RUN).exists()
        or store.read_record(place / store.RUN)["status"] != "complete"
    }


def results_of(plans: Mapping[str, Plan], shelf: Path) -> dict[str, Run | RunSet]:
    """Each plan's results, after computing what is missing. The caller holds the lock."""
    if not plans:
        return {}
    for place, job in missing(plans, shelf).items():
        _start_from_shorter(job, place)
    places, jobs = zip(*_jobs(plans, shelf).items(), strict=True)
    chosen = min(plans.values(), key=lambda plan: (plan.cluster is None, plan.n_jobs < 0))
    with workers_for(chosen) as workers, progress_bar("make", jobs) as bar:
        found = outcomes_of(dict(enumerate(jobs)), dict(enumerate(places)), workers, bar.update)
    outcomes = {place: found[index] for index, place in enumerate(places)}
    results: dict[str, Run | RunSet] = {}
    for name, plan in plans.items():
        runs = []
        for entry, job in zip(plan.entries, plan.jobs, strict=True):
            if not isinstance(run := outcomes[place_of(job, shelf)], Run):
                raise RunError(
                    f"runs.{name}: the job {entry.name} {run.replace('unf', 'is unf', 1)}."
                )
            runs.append(replace(run, config=job.config, point=entry.point))
        results[name] = RunSet(plan.name, runs, config=plan.config) if plan.is_sweep else runs[0]
    return results


def _jobs(plans: Mapping[str, Plan], shelf: Path) -> dict[Path, Job]:
    jobs: dict[Path, Job] = {}
    for job in (job for plan in plans.values() for job in plan.jobs):
        jobs.setdefault(place_of(job, shelf), replace(job, notes=[]))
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
