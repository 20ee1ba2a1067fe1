"""The workers of a Dask cluster, which need simlab installed and no shared disk."""

import itertools
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

import simlab
from simlab.common.arrays import Array
from simlab.common.errors import InputError, Interrupted, RunError
from simlab.config.job import Job
from simlab.engines.base import Engine, prepare
from simlab.jobs.workers import Call, Workers
from simlab.metrics.accumulator import Accumulator
from simlab.metrics.experiment import fingerprints_match

CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 30
NO_ANSWER_SECONDS = 30

# In a worker: the engine of the run in progress, unpickled once.
_engines: dict[int, Engine] = {}


@dataclass
class Cluster(Workers):
    """One connection, made when it is first needed, serves a whole plan."""

    address: str

    share_disk = False

    def __exit__(self, *_: object) -> None:
        if client := vars(self).pop("_client", None):
            with suppress(OSError):
                client.close(timeout=2)

    def count(self, jobs: Iterable[Job]) -> int:
        with self._answering():
            return max(self._threads(), 1)

    def accumulate(self, job: Job, done: int) -> Generator[Accumulator, None, None]:
        prepare(job.engine)
        with self._answering():
            # A task and not scattered data, so that the scheduler can restore it on a new worker.
            pickled = cloudpickle.dumps((job.engine, job.engine.experiment.stream_fingerprint()))
            payload = self._client.submit(bytes, pickled, pure=False)
            yield from self._results((_accumulate, payload, *chunk) for chunk in job.chunks(done))

    def side_by_side(
        self, calls: Iterable[Call], count: int, jobs: Iterable[Job]
    ) -> Generator[Any, None, None]:
        with self._answering():
            yield from self._results((_unpickled, cloudpickle.dumps(call)) for call in calls)

    @cached_property
    def _client(self) -> Any:
        return _connect(self.address)

    @contextmanager
    def _answering(self) -> Iterator[None]:
        try:
            yield
        except (OSError, CancelledError):
            self.__exit__()
            raise Interrupted(
                f"cluster: the Dask scheduler at {self.address} stopped answering."
            ) from None

    def _threads(self) -> int:
        return sum(self._client.nthreads(callback_timeout=NO_ANSWER_SECONDS).values())

    def _results(self, calls: Iterator[Call]) -> Iterator[Any]:
        """Yield the results in order, with a few calls waiting for each thread."""
        running = deque[Any]()
        while True:
            room = 4 * max(self._threads(), 1) - len(running)
            for call in itertools.islice(calls, max(room, 0)):
                running.append(self._client.submit(_checked, simlab.__version__, *call, pure=False))
            if not running:
                return
            yield self._result(running.popleft())

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        last_seen = time.monotonic()
        while True:
            try:
                return future.result(timeout=1)
            except KilledWorker:
                raise Interrupted(
                    "cluster: a chunk of datasets killed each worker that tried it."
                ) from None
            except TimeoutError:
                if self._threads():
                    last_seen = time.monotonic()
            if time.monotonic() - last_seen > NO_WORKER_SECONDS:
                raise Interrupted(
                    f"cluster: has had no worker for {NO_WORKER_SECONDS} s. None was started, or "
                    "the fits killed them all."
                )


def check_draws(engine: Engine, fingerprint: Array) -> None:
    """In a worker: refuse to go on with other random numbers than those of the run's machine."""
    if not fingerprints_match(engine.experiment.stream_fingerprint(), fingerprint):
        raise RunError(
            "cluster: a worker draws other random numbers than this machine. Install the same "
            "numpy and scipy on both."
        )


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "cluster: needs Dask. Install it: pip install 'dask[distributed]'."
        ) from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(
            f"cluster: no Dask scheduler answers at {address} ({error}). "
            "Check the address, as in tcp://host:8786."
        ) from None


def _checked(version: str, function: Callable[..., Any], *arguments: Any) -> Any:
    if version != simlab.__version__:
        raise RunError(f"cluster: a worker has simlab {simlab.__version__}. Install {version}.")
    return function(*arguments)


def _unpickled(call: bytes) -> Any:
    function, *arguments = cloudpickle.loads(call)
    # Not restored afterwards: another thread of this worker may still be fitting.
    threadpool_limits(1)
    return function(*arguments)


def _accumulate(payload: bytes, datasets: range, position: int) -> Accumulator:
    engine = _engines.get(hash(payload))
    if engine is None:
        engine, fingerprint = cloudpickle.loads(payload)
        check_draws(engine, fingerprint)
        _engines.clear()
        _engines[hash(payload)] = engine
        threadpool_limits(1)
    return engine.accumulate(datasets, position)
