"""The jobs of a paper file, kept by what they compute, so that any plan finds its own again."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from simlab.core.errors import RunError
from simlab.core.keys import same
from simlab.core.user_code.origins import distinct_ending
from simlab.study.config.job import Entry, Job, Plan, code_files, portable
from simlab.study.config.sweeps import key_of
from simlab.study.jobs.job_store import JobStore, change_notes
from simlab.study.jobs.scheduling import scheduler_for
from simlab.study.storage import files, store
from simlab.study.storage.run import Run, RunSet


class PaperJobs:
    """The distinct `jobs` of some `plans`, each by its folder under `home`.

    The paper file lies in the folder `project`.
    """

    def __init__(self, plans: Mapping[str, Plan], home: Path, project: Path) -> None:
        self.plans = plans
        self.home = home
        every = [job for plan in plans.values() for job in plan.jobs]
        named = (path for job in every for path in code_files(job.config))
        paths = {Path(path) for path in named if Path(path).is_absolute()}
        self._names = {path: _name_of(path, project.resolve(), paths) for path in paths}
        self.jobs: dict[Path, Job] = {}
        for job in every:
            place = self._place(job)
            if place not in self.jobs:
                self.jobs[place] = JobStore(replace(job, notes=[]), place).examined()
        own = dict.fromkeys(note for job in self.jobs.values() for note in job.provenance.notes)
        self.notes = [*change_notes(self.jobs), *own]
        self.missing = [
            job for at, job in self.jobs.items() if not JobStore(job, at).finished(lazy=True)
        ]

    def _place(self, job: Job) -> Path:
        extent = f"{len(job.draws)}" + (f"-rtol{job.rtol}" if job.rtol else "")
        return self.home / f"{self._key(job)}-{extent}"

    def place_of_search(self, plan: Plan) -> Path:
        """Return the folder for a plan with a question. Its other questions share the folder."""
        keys = [self._key(job) for job in plan.jobs]
        names = [entry.name for entry in plan.entries if entry.point]
        return self.home / f"{_digest([keys, names])}-search"

    def _key(self, job: Job) -> str:
        """Hash the table, the settings that are no defaults, and the names of the job's files."""

        def is_default(key: str, value: Any) -> bool:
            return key in job.defaults and same(key, value, job.defaults[key])

        settings = {k: v for k, v in portable(job.config).items() if not is_default(k, v)}
        paths = map(Path, code_files(job.config))
        names = [self._names[path] for path in paths if path in self._names]
        return _digest([key_of(settings), job.table and job.table.sha256, names])

    def results(self) -> dict[str, Run | RunSet]:
        """Compute what is missing, and return each plan's results. The caller holds the lock."""
        if not self.plans:
            return {}
        for place, job in self.jobs.items():
            _start_from_shorter(job, place)
        chosen = min(self.plans.values(), key=lambda plan: (plan.cluster is None, plan.n_jobs < 0))
        jobs = {place.name: job for place, job in self.jobs.items()}
        entries = [Entry(name, {}, job) for name, job in jobs.items()]
        whole = replace(chosen, config={"name": "make"}, entries=entries)
        with scheduler_for(whole, self.home) as scheduler:
            outcomes = scheduler.outcomes(jobs)
        results: dict[str, Run | RunSet] = {}
        for name, plan in self.plans.items():
            runs = []
            for entry, job in zip(plan.entries, plan.jobs, strict=True):
                run = outcomes[self._place(job).name]
                if not isinstance(run, Run):
                    verb = "" if run.status == "failed" else "is "
                    raise RunError(f"runs.{name}: the job {entry.name} {verb}{run}.")
                runs.append(replace(run, config=job.config, point=entry.point))
            sweep = RunSet(plan.name, runs, config=plan.config)
            results[name] = sweep if plan.is_sweep else runs[0]
        return results


def _digest(identity: list[Any]) -> str:
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:16]


def _name_of(path: Path, project: Path, paths: Collection[Path]) -> str:
    """Tell a file from the others by a name that stays the same when the project moves."""
    if path.is_relative_to(project):
        return path.relative_to(project).as_posix()
    return f"../{distinct_ending(path, paths)}"


def _start_from_shorter(job: Job, place: Path) -> None:
    """Start a new folder from a copy of the same job at a smaller L, which stays as it is."""
    key, extent = place.name.split("-", 1)
    if place.exists() or not extent.isdigit():
        return
    counts = (other.name.removeprefix(f"{key}-") for other in place.parent.glob(f"{key}-*"))
    shorter = [int(count) for count in counts if count.isdigit() and int(count) < int(extent)]
    if not shorter:
        return
    source = place.with_name(f"{key}-{max(shorter)}")
    if (source / store.CONFIG).exists() and not JobStore(job, source).examined().changes:
        with files.new_folder(place) as copy:
            store.copy_run(store.current(source), copy)
