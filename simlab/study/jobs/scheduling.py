"""Where each of many jobs gets its outcome: from its folder, from a launcher, or from the workers.

The workers take small jobs whole and side by side, and large ones in chunks.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from simlab.core.arrays import Array
from simlab.core.errors import Interrupted, SimlabError
from simlab.engines.base import release
from simlab.study.config.job import Job, Plan
from simlab.study.jobs.cluster import Cluster, check_draws
from simlab.study.jobs.execute import Outcome, attempt, execute, failure_of, reuse
from simlab.study.jobs.job_store import JobStore
from simlab.study.jobs.launchers import launch
from simlab.study.jobs.workers import Call, Workers, is_light, sending_code
from simlab.study.storage import folders, store
from simlab.study.storage.records import Failure
from simlab.study.storage.run import Run

# A whole job shows its progress only at its end.
_LONGEST_WHOLE_SECONDS = 5
# Less than this is done before processes have started.
_FEWEST_SECONDS = 1.5


class _Bar(tqdm):  # type: ignore[type-arg]
    """A progress bar without a thread of its own, which would rule out forks."""

    monitor_interval = 0


@dataclass(frozen=True)
class Scheduler:
    """Carries out jobs in a `folder`, or in memory. `launcher` holds any overrides for Hydra."""

    folder: Path | None
    workers: Workers
    launcher: list[str]
    bar: _Bar

    def run(self, job: Job) -> Run:
        """Carry out a job that has the folder to itself, and whose error ends the command."""
        self._expect(job.datasets())
        return execute(job, self.workers, self.folder, self.bar.update)

    def outcomes(self, jobs: dict[str, Job]) -> dict[str, Outcome]:
        """Return each job's run, or why it has none. The keys name the jobs' own folders."""
        self._expect(sum(job.datasets() for job in jobs.values()))
        outcomes = dict(self._stored(jobs))
        left = {name: job for name, job in jobs.items() if name not in outcomes}
        if self.folder and self.launcher and left:
            progress = self.bar.update
            return outcomes | launch(self.launcher, left, self.folder, self.workers, progress)
        # If a worker dies, the jobs that are left run in turn, which shows whose fault it was.
        with suppress(Interrupted):
            for name, outcome in self._side_by_side(left):
                outcomes[name] = outcome
                self.bar.update(jobs[name].datasets())
        for name, job in left.items():
            if name not in outcomes:
                outcomes[name] = attempt(job, self.workers, self._place(name), self.bar.update)
        return outcomes

    def _expect(self, datasets: int) -> None:
        total = (self.bar.total or 0) + datasets
        self.bar.total = total
        self.bar.unit_scale = total > 9999

    def _place(self, name: str) -> Path | None:
        return self.folder and self.folder / name

    def _stored(self, jobs: dict[str, Job]) -> Iterator[tuple[str, Outcome]]:
        """Yield the outcomes of the jobs for which nothing is to be computed, or nothing can be."""
        for name, job in jobs.items():
            place = self._place(name)
            if place and place.exists():
                try:
                    if run := reuse(JobStore(job, place), lazy=True):
                        yield name, run
                        self.bar.update(job.datasets())
                except SimlabError as error:
                    yield name, failure_of(error)
                release(job.engine)

    def _side_by_side(self, jobs: dict[str, Job]) -> Iterator[tuple[str, Outcome]]:
        if len(jobs) < 2:
            return
        count = self.workers.count(jobs.values())
        calls: list[Call] = []
        for name in _small(jobs, count):
            job = jobs[name]
            place = self._place(name)
            if self.workers.share_disk:
                calls.append((_whole, name, job, place and place.absolute()))
            elif place is None or not (place / store.RUN).exists():
                fingerprint = job.engine.experiment.stream_fingerprint()
                calls.append((_whole_elsewhere, name, job, fingerprint, bool(place)))
        if not calls:
            return
        with closing(self.workers.side_by_side(calls, count, jobs.values())) as finished:
            for name, outcome, written in finished:
                place = self._place(name)
                if written and place:
                    yield name, _saved(jobs[name], written, place)
                elif isinstance(outcome, Run):
                    yield name, replace(outcome, path=place)
                else:
                    yield name, outcome


@contextmanager
def scheduler_for(plan: Plan, folder: Path | None) -> Iterator[Scheduler]:
    """Yield a scheduler with the plan's workers, which get the user's code in the plan's jobs."""
    workers = Cluster(plan.n_jobs, plan.cluster) if plan.cluster else Workers(plan.n_jobs)
    # The bar appears once the work has taken a while, and seldom redraws in a log.
    interval = 0.1 if sys.stderr.isatty() or "ipykernel" in sys.modules else 5
    look = {"desc": plan.name, "unit": " datasets", "smoothing": 0.05, "leave": False}
    bar = _Bar(total=0, delay=1.5, mininterval=interval, miniters=1, **look)  # type: ignore[call-overload]
    with bar, workers, sending_code(plan.jobs):
        yield Scheduler(folder, workers, plan.launcher, bar)


def _small(jobs: dict[str, Job], workers: int) -> list[str]:
    """The jobs that are better run whole than cut, the longest first."""
    loads = {name: job.engine.workload(rough=True) for name, job in jobs.items()}
    seconds = {name: load.seconds(len(jobs[name].draws)) for name, load in loads.items()}
    total = sum(seconds.values())
    is_quick = total < _FEWEST_SECONDS and all(load.vectorized for load in loads.values())
    if workers == 1 or is_quick:
        return []
    small = []
    for name, load in loads.items():
        # An estimator's cost is only a guess, so it takes more jobs to be sure of even shares.
        share = total / workers / (0.8 if load.vectorized else 4)
        if seconds[name] <= min(_LONGEST_WHOLE_SECONDS, share) and is_light(jobs[name]):
            small.append(name)
    return sorted(small, key=lambda name: -seconds[name])


def _whole(name: str, job: Job, folder: Path | None) -> tuple[str, Outcome, dict[str, bytes]]:
    return name, attempt(job, Workers(1), folder, lambda _: None), {}


def _whole_elsewhere(
    name: str, job: Job, fingerprint: Array, is_stored: bool
) -> tuple[str, Outcome, dict[str, bytes]]:
    """On a machine that does not see the folder, the job's files go back with its outcome."""
    check_draws(job.engine, fingerprint)
    if not is_stored:
        return _whole(name, job, None)
    with tempfile.TemporaryDirectory() as folder:
        _whole(name, job, Path(folder))
        return name, Failure("unfinished"), store.contents_of(Path(folder))


def _saved(job: Job, written: dict[str, bytes], folder: Path) -> Outcome:
    with folders.locked(folder):
        JobStore(job, folder).install(written)
    return store.load_job(folder)
