"""A sweep's jobs shared among its workers: small ones side by side, large ones cut into chunks."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from simlab.core.arrays import Array
from simlab.core.errors import Interrupted
from simlab.study.config.job import Job
from simlab.study.jobs.cluster import check_draws
from simlab.study.jobs.execute import Outcome, Progress, attempt
from simlab.study.jobs.job_store import JobStore
from simlab.study.jobs.workers import Call, Workers, is_light
from simlab.study.storage import folders, store
from simlab.study.storage.records import Failure
from simlab.study.storage.run import Run

# A whole job shows its progress only at its end.
_LONGEST_WHOLE_SECONDS = 5
# Less than this is done before processes have started.
_FEWEST_SECONDS = 1.5


def run_jobs(
    jobs: dict[int, Job], workers: Workers, places: Mapping[int, Path | None], progress: Progress
) -> dict[int, Outcome]:
    """The outcome of each job, by its place in the sweep."""
    outcomes: dict[int, Outcome] = {}
    # If a worker dies, the jobs that are left run in turn, which shows whose fault it was.
    with suppress(Interrupted):
        for index, outcome in _side_by_side(jobs, workers, places):
            outcomes[index] = outcome
            progress(jobs[index].datasets())
    for index in sorted(jobs.keys() - outcomes.keys()):
        outcomes[index] = attempt(jobs[index], workers, places[index], progress)
    return outcomes


def _side_by_side(
    jobs: dict[int, Job], workers: Workers, places: Mapping[int, Path | None]
) -> Iterator[tuple[int, Outcome]]:
    if len(jobs) < 2:
        return
    count = workers.count(jobs.values())
    calls: list[Call] = []
    for index in _small(jobs, count):
        job, place = jobs[index], places[index]
        if workers.share_disk:
            calls.append((_whole, index, job, place and place.absolute()))
        elif place is None or not (place / store.RUN).exists():
            fingerprint = job.engine.experiment.stream_fingerprint()
            calls.append((_whole_elsewhere, index, job, fingerprint, bool(place)))
    if not calls:
        return
    with closing(workers.side_by_side(calls, count, jobs.values())) as finished:
        for index, outcome, written in finished:
            if written and (place := places[index]):
                yield index, _saved(jobs[index], written, place)
            elif isinstance(outcome, Run):
                yield index, replace(outcome, path=places[index])
            else:
                yield index, outcome


def _small(jobs: dict[int, Job], workers: int) -> list[int]:
    """The jobs that are better run whole than cut, the longest first."""
    loads = {index: job.engine.workload(rough=True) for index, job in jobs.items()}
    seconds = {index: load.seconds(len(jobs[index].draws)) for index, load in loads.items()}
    total = sum(seconds.values())
    is_quick = total < _FEWEST_SECONDS and all(load.vectorized for load in loads.values())
    if workers == 1 or is_quick:
        return []
    small = []
    for index, load in loads.items():
        # An estimator's cost is only a guess, so it takes more jobs to be sure of even shares.
        share = total / workers / (0.8 if load.vectorized else 4)
        if seconds[index] <= min(_LONGEST_WHOLE_SECONDS, share) and is_light(jobs[index]):
            small.append(index)
    return sorted(small, key=lambda index: -seconds[index])


def _whole(index: int, job: Job, folder: Path | None) -> tuple[int, Outcome, dict[str, bytes]]:
    return index, attempt(job, Workers(1), folder, lambda _: None), {}


def _whole_elsewhere(
    index: int, job: Job, fingerprint: Array, is_stored: bool
) -> tuple[int, Outcome, dict[str, bytes]]:
    """On a machine that does not see the folder, the job's files go back with its outcome."""
    check_draws(job.engine, fingerprint)
    if not is_stored:
        return _whole(index, job, None)
    with tempfile.TemporaryDirectory() as folder:
        _whole(index, job, Path(folder))
        return index, Failure("unfinished"), store.contents_of(Path(folder))


def _saved(job: Job, written: dict[str, bytes], folder: Path) -> Outcome:
    with folders.locked(folder):
        JobStore(job, folder).install(written)
    return store.load_job(folder)
