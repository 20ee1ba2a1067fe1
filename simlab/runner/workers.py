"""Chunks of datasets fitted on this machine, through joblib."""

import functools
import gc
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass

import joblib

from simlab.core.errors import Interrupted
from simlab.core.terminal import forgive_output
from simlab.engines.base import Engine
from simlab.engines.tally import Tally
from simlab.runner.cluster import cluster_tallies

# Unless n_jobs names a number, workers are added only while their batches fit in this.
_WORKING_BYTES = 12 * 10**8


@dataclass(frozen=True)
class Workers:
    """So many cores here, or else a Dask cluster. Neither changes a number."""

    n_jobs: int
    cluster: str | None

    def tallies(self, engine: Engine, draws: range, done: int) -> Generator[Tally, None, None]:
        """The tally of each chunk of the draws after the first `done`, in order."""
        engine.prepare()
        chunks = engine.workload.chunks(done, len(draws))
        if self.cluster:
            return cluster_tallies(engine, draws, chunks, self.cluster)
        return _local_tallies(engine, draws, chunks, self.n_jobs)


def _local_tallies(
    engine: Engine, datasets: range, chunks: Iterable[range], n_jobs: int
) -> Generator[Tally, None, None]:
    workers = min(joblib.effective_n_jobs(n_jobs), len(datasets))
    if n_jobs < 0:
        workers = min(workers, max(_WORKING_BYTES // engine.workload.batch_bytes, 1))
    work: Callable[[range, int], Tally] = engine.tally
    if engine.workload.batched or workers == 1:
        # numpy releases the GIL on a batch, and threads start at once.
        parallel = joblib.Parallel(workers, backend="threading", return_as="generator")
    else:
        work = functools.partial(_tally_in_process, engine)
        with joblib.parallel_config("loky", inner_max_num_threads=1, initializer=_serve_parent):
            parallel = joblib.Parallel(workers, return_as="generator")
    tallies = parallel(joblib.delayed(work)(datasets[c.start : c.stop], c.start) for c in chunks)
    try:
        # Not `yield from`, which would close the generator outside the filter below.
        for tally in tallies:  # noqa: UP028
            yield tally
    except BrokenProcessPool:
        raise Interrupted(
            "a worker process died, as happens when memory runs out or an estimator crashes. "
            "Lower n_jobs, or look at the estimator."
        ) from None
    finally:
        # joblib warns of work left undone, which is the purpose of stopping early.
        with warnings.catch_warnings(action="ignore"):
            tallies.close()


def _tally_in_process(engine: Engine, datasets: range, start: int) -> Tally:
    _freeze_imports()
    return engine.tally(datasets, start)


@functools.cache
def _freeze_imports() -> None:
    """Without psutil, a loky worker collects garbage every second, at 7% of its time if it has to
    walk all of scikit-learn and pandas.
    """
    gc.freeze()


def _serve_parent() -> None:
    """Leave Ctrl-C to the parent process, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    forgive_output()
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
