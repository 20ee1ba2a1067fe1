"""One job from start to finish, or from its checkpoint."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

from simlab.common import interruptions
from simlab.common.errors import FAILURES, Interrupted, RunError, SimlabError, describe
from simlab.config.job import Job
from simlab.engines.accumulator import Accumulator
from simlab.inference.decomposition import is_precise
from simlab.jobs import records, resuming
from simlab.jobs.build_result import build_result
from simlab.jobs.workers import Workers
from simlab.results.run import Run
from simlab.storage import checkpoint, files, folders, store

CHECKPOINT_SECONDS = 2.0
# With fewer, a standard error can be small by chance and stop the run too soon.
_FEWEST_FOR_RTOL = 100

Progress = Callable[[int], Any]


def attempt(job: Job, workers: Workers, folder: Path | None, progress: Progress) -> Run | str:
    """A sweep's job: its run, with the large arrays left in any folder, or why it has none."""
    try:
        with folders.locked(folder) if folder else nullcontext():
            run = execute(job, workers, folder, progress)
            return store.lightened(run) if folder else run
    except SimlabError as error:
        return outcome_of(error)
    finally:
        job.engine.release()


def outcome_of(error: SimlabError) -> str:
    """A job's error as its entry among a sweep's failures."""
    outcome = "unfinished" if isinstance(error, Interrupted) else "failed"
    return f"{outcome} ({str(error).rstrip('.')})"


def execute(job: Job, workers: Workers, folder: Path | None, progress: Progress) -> Run:
    """Compute what is missing. The caller holds the folder's lock."""
    # The last bits of a result vary with the number of BLAS threads.
    with ThreadpoolController().limit(limits=1), interruptions.watching_signals():
        if folder is None:
            return _Writer(job, None, records.job_record(job), Accumulator()).finish(
                workers, progress
            )
        if finished := resuming.finished_run(job, folder):
            progress(job.datasets())
            return finished
        tally, notes = resuming.stored_tally(job, folder)
        job = replace(job, notes=[*job.notes, *notes])
        info = records.register_job(job, folder)
        return _Writer(job, folder, info, tally).finish(workers, progress)


class _Writer:
    """The one writer: it merges tallies in order, and saves them as it goes."""

    def __init__(
        self, job: Job, folder: Path | None, info: dict[str, Any], tally: Accumulator
    ) -> None:
        self._job, self._folder, self._tally = job, folder, tally
        self._info = {key: info[key] for key in records.job_record(job) if key in info}
        self._info |= {"status": "running", "format": store.FORMAT}
        self._zero = time.monotonic() - info.get("seconds", 0)
        self._next_save = time.monotonic() + CHECKPOINT_SECONDS
        self._saved_count, self._merging = tally.count, False

    def finish(self, workers: Workers, progress: Progress) -> Run:
        try:
            with self._noting_failure():
                self._simulate(workers, progress)
                self._save()
                result = build_result(self._job, self._tally, self._record())
                interruptions.raise_any()
                result.info["seconds"] = self._record()["seconds"]
                return self._stored(result)
        except BaseException:
            with suppress(RunError):
                self._save()
            raise

    def _stored(self, result: Run) -> Run:
        if self._folder is None:
            return result
        if not (self._folder / checkpoint.SAMPLES).exists():  # resumed from format 1, with no more
            checkpoint.save(self._tally, self._job.engine, self._folder)
        return store.save_run(result, self._tally.first, self._folder)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        """An interruption passes through, and leaves the run unfinished."""
        try:
            yield
        except FAILURES as error:
            interruptions.raise_any(error)
            self._info |= {"status": "failed", "error": describe(error)}
            if isinstance(error, SimlabError):
                raise
            raise RunError(f"the run failed: {describe(error)}") from error

    def _simulate(self, workers: Workers, progress: Progress) -> None:
        job, tally = self._job, self._tally
        progress(job.datasets(tally.count))
        if tally.count < len(job.draws) and not self._precise_enough():
            with closing(workers.tallies(job, tally.count)) as tallies:
                for chunk in tallies:
                    interruptions.raise_any()
                    self._merging = True
                    tally.absorb(chunk)
                    self._merging = False
                    progress(job.datasets(chunk.count))
                    if self._precise_enough():
                        break
                    if time.monotonic() > self._next_save:
                        self._save()
        progress(job.datasets() - job.datasets(tally.count))

    def _precise_enough(self) -> bool:
        rtol = self._job.rtol
        if rtol is None or self._tally.count < _FEWEST_FOR_RTOL:
            return False
        return is_precise(self._job.engine, self._tally, rtol)

    def _record(self) -> dict[str, Any]:
        seconds = round(time.monotonic() - self._zero, 3)
        return self._info | {"datasets": self._job.datasets(self._saved_count), "seconds": seconds}

    def _save(self) -> None:
        if self._folder is None:
            return
        start = time.monotonic()
        try:
            # Half a merge is no state to go on from; the last checkpoint stands then.
            if self._tally.count > self._saved_count and not self._merging:
                checkpoint.save(self._tally, self._job.engine, self._folder)
                self._saved_count = self._tally.count
        finally:
            files.write_json(self._folder / store.RUN, self._record())
        now = time.monotonic()
        self._next_save = now + max(CHECKPOINT_SECONDS, 5 * (now - start))
