"""The workers of a plan, on this machine. They take chunks of a job's draws, or whole jobs."""

import multiprocessing
import operator
import os
import pickle
import sys
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import cloudpickle
import joblib

from simlab.core.interruptions import watching_workers
from simlab.core.user_code import importing, plugins
from simlab.engines.base import prepare
from simlab.study.config.job import Job
from simlab.study.jobs.chunks import Chunk, compute_chunk
from simlab.study.jobs.forks import can_fork, in_forks
from simlab.study.jobs.in_worker import in_process, serve_parent

# Unless n_jobs names a number, workers are added only while their batches fit in this.
_WORKING_BYTES = 12 * 10**8
# Threads share their results without a copy, but only processes scale to many cores.
_WORTH_PROCESSES_SECONDS = 8
# Work of an unknown cost gets forks, or else new processes, if so much of it is left.
_WORTH_FORKS_SECONDS = 0.5
_WORTH_STARTING_SECONDS = 3
# A process gets a copy of the engine with each chunk, so a large table stays with threads.
_MOST_COPIED_BYTES = 10**7

Call = tuple[Callable[..., Any], *tuple[Any, ...]]
Arguments = Iterator[tuple[Any, ...]]


@dataclass
class Workers(AbstractContextManager["Workers"]):
    """`n_jobs` cores of this machine. Their number changes no result."""

    n_jobs: int

    # Whether they see the folder, and so can save a job themselves.
    share_disk: ClassVar[bool] = True

    def __exit__(self, *_: object) -> None:
        """joblib keeps its processes for the next plan, and ends them when they are idle."""

    def count(self, jobs: Iterable[Job]) -> int:
        """How many can work on these jobs at once."""
        cores = joblib.effective_n_jobs(self.n_jobs)
        loads = [job.engine.workload(rough=True) for job in jobs]
        if any(load.on_device for load in loads):
            return 1
        if self.n_jobs > 0:
            return cores
        largest = max(load.batch_bytes for load in loads)
        return min(cores, max(_WORKING_BYTES // largest, 1))

    def accumulate(self, job: Job, done: int) -> Generator[Chunk, None, None]:
        """Yield each chunk of draws after the first `done`, in order."""
        engine = job.engine
        count = self.count([job])
        prepare(engine)
        compute = partial(compute_chunk, engine, job.provenance.outside_code)
        chunks = job.chunks(done)
        load = engine.workload()
        left = len(job.draws) - done
        is_long = load.seconds(left) > _WORTH_PROCESSES_SECONDS
        # Each process would have to import PyTorch first.
        is_brief = load.fixed_batch and (left <= load.batch or not is_long)
        if left == 1 or count == 1 or is_brief:
            return (compute(*chunk) for chunk in chunks)
        if load.may_be_quick or (not load.vectorized and self._may_save_a_start(job)):
            return _here_if_quick(count, compute, chunks, left, job)
        if not load.vectorized or (is_long and is_light(engine)):
            return _in_processes(count, compute, chunks, [job])
        # numpy releases the GIL on a batch.
        threads = joblib.Parallel(count, backend="threading", return_as="generator")
        return _results(threads, compute, chunks)

    def _may_save_a_start(self, job: Job) -> bool:
        """Return whether to try a job here first. Outside code could crash this process."""
        start_at_once = bool(multiprocessing.active_children()) or _may_fork([job])
        return self.n_jobs < 0 and not start_at_once and not job.provenance.outside_code

    def side_by_side(
        self, calls: Iterable[Call], count: int, jobs: Iterable[Job]
    ) -> Generator[Any, None, None]:
        """Yield the results of the calls, in order."""
        return _in_processes(count, operator.call, iter(calls), list(jobs))


@contextmanager
def sending_code(jobs: list[Job]) -> Iterator[None]:
    """Send the user's modules to the workers by value, so that all of them run the same code.

    A module that cannot be pickled is left for the workers to import.
    """
    own = {tuple(job.provenance.code.values()): job for job in jobs if job.provenance.modules}
    modules = {name for job in jobs for name in job.provenance.modules}
    with plugins.sent_by_value(modules):
        if all(_size(job) is not None for job in own.values()):
            yield
            return
    # A worker cannot import these by their names.
    from_files = {name for name in modules if name.startswith(importing.FROM_FILE)}
    with plugins.sent_by_value(from_files | importing.shared_names):
        yield


def is_light(work: object) -> bool:
    """Return whether work can be sent to a process quickly. A user's function may hold a lock."""
    size = _size(work)
    return size is not None and size < _MOST_COPIED_BYTES


def _size(work: object) -> int | None:
    buffers: list[pickle.PickleBuffer] = []
    try:
        size = len(cloudpickle.dumps(work, buffer_callback=buffers.append))
    except (pickle.PicklingError, TypeError):
        return None
    return size + sum(memoryview(buffer).nbytes for buffer in buffers)


def _may_fork(jobs: list[Job]) -> bool:
    return can_fork() and all(job.provenance.has_only_known_code for job in jobs)


def _here_if_quick(
    count: int, compute: Callable[..., Chunk], chunks: Arguments, draws: int, job: Job
) -> Generator[Chunk, None, None]:
    """Work in this process, until the clock shows that other processes would end sooner."""
    worth = _WORTH_FORKS_SECONDS if _may_fork([job]) else _WORTH_STARTING_SECONDS
    start = time.monotonic()
    done = 0
    for arguments in chunks:
        chunk = compute(*arguments)
        yield chunk
        done += chunk.accumulator.count
        spent = time.monotonic() - start
        still_needed = spent * (draws / done - 1)
        # The first fits are slow, so a shorter time would tell little.
        if spent > worth / 10 and still_needed > worth:
            yield from _in_processes(count, compute, chunks, [job])


def _in_processes(
    count: int, function: Callable[..., Any], arguments: Arguments, jobs: list[Job]
) -> Generator[Any, None, None]:
    if _may_fork(jobs):
        return in_forks(count, function, arguments)
    # joblib keeps its processes until their set-up changes, and with them their imported modules,
    # their environment variables and their working folder.
    own = [job.provenance for job in jobs if job.provenance.outside_code]
    checksums = {digest for each in own for digest in (*each.code.values(), *each.files.values())}
    surroundings = [*os.environ.items(), Path.cwd(), *sys.path] if own else []
    setup = {"initializer": serve_parent, "initargs": (hash((*sorted(checksums), *surroundings)),)}
    with joblib.parallel_config("loky", inner_max_num_threads=1, **setup):
        parallel = joblib.Parallel(count, return_as="generator")
    return _results(parallel, partial(in_process, function), arguments)


def _results(
    parallel: joblib.Parallel, function: Callable[..., Any], arguments: Arguments
) -> Generator[Any, None, None]:
    results = parallel(joblib.delayed(function)(*each) for each in arguments)
    try:
        # Not `yield from`, which would close the generator outside the filter below.
        with watching_workers():
            for result in results:  # noqa: UP028
                yield result
    finally:
        # joblib warns of work left undone, which is the purpose of stopping early.
        with warnings.catch_warnings(action="ignore"):
            results.close()
