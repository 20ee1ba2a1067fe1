"""Chunks of datasets fitted by Dask workers, which need simlab installed and no shared disk."""

import itertools
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

import simlab
from simlab.core.errors import InputError, Interrupted, RunError
from simlab.engines.base import Engine
from simlab.engines.tally import Tally

CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 30
NO_ANSWER_SECONDS = 30

# In a worker: the engine of the run in progress, unpickled once.
_engines: dict[int, Engine] = {}


def cluster_tallies(
    engine: Engine, datasets: range, chunks: Iterable[range], address: str
) -> Generator[Tally, None, None]:
    """The tally of each chunk of positions in `datasets`, in order."""
    with _connection(address) as client:
        # A task rather than scattered data, so that the scheduler can restore it on a new worker.
        payload = client.submit(bytes, cloudpickle.dumps((engine, engine.landmarks())), pure=False)
        remaining, running = iter(chunks), deque[Any]()
        while True:
            room = 4 * max(_threads(client), 1) - len(running)
            for chunk in itertools.islice(remaining, max(room, 0)):
                some = datasets[chunk.start : chunk.stop]
                task = (_tally, payload, simlab.__version__, some, chunk.start)
                running.append(client.submit(*task, pure=False))
            if not running:
                return
            yield _result(client, running.popleft())


@contextmanager
def _connection(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "cluster: needs Dask. Install it: pip install 'dask[distributed]'."
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(
            f"cluster: no Dask scheduler answers at {address} ({error}). "
            "Check the address, as in tcp://host:8786."
        ) from None
    try:
        yield client
    except (OSError, CancelledError):
        raise Interrupted(f"cluster: the Dask scheduler at {address} stopped answering.") from None
    finally:
        with suppress(OSError):
            client.close(timeout=2)


def _threads(client: Any) -> int:
    return sum(client.nthreads(callback_timeout=NO_ANSWER_SECONDS).values())


def _result(client: Any, future: Any) -> Tally:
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
            if _threads(client):
                last_seen = time.monotonic()
        if time.monotonic() - last_seen > NO_WORKER_SECONDS:
            raise Interrupted(
                f"cluster: has had no worker for {NO_WORKER_SECONDS} s. None was started, or the "
                "fits killed them all."
            )


def _tally(payload: bytes, version: str, datasets: range, position: int) -> Tally:
    if version != simlab.__version__:
        raise RunError(f"cluster: a worker has simlab {simlab.__version__}. Install {version}.")
    engine = _engines.get(hash(payload))
    if engine is None:
        _engines.clear()
        engine, landmarks = cloudpickle.loads(payload)
        if not engine.recognises(landmarks):
            raise RunError(
                "cluster: a worker draws other random numbers than this machine. Install the same "
                "numpy and scipy on both."
            )
        _engines[hash(payload)] = engine
        # Not restored afterwards: another thread of this worker may still be fitting.
        threadpool_limits(1)
    return engine.tally(datasets, position)
