"""Workers that are forks of this process. They have its modules and its data, and start at once.

A fork also has the open files of this process, and the locks that other threads held. So only
code that is known to bear this may run in one: simlab's own, and that of the libraries it requires.

No pool of a library serves here. Python's cannot stop a call that has begun, and joblib's leaves a
thread behind, which would rule out the next forks.
"""

import gc
import itertools
import multiprocessing
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.pool import ExceptionWithTraceback  # type: ignore[attr-defined]
from typing import Any, TypeVar, cast

import cloudpickle
import joblib

from simlab.core.errors import Interrupted
from simlab.core.interruptions import watching_workers
from simlab.core.threads import one_thread
from simlab.study.jobs.in_worker import serve_parent

Result = TypeVar("Result")


def can_fork() -> bool:
    """Return whether this process may be forked. A notebook may not, as it has several threads."""
    is_worker = multiprocessing.parent_process() is not None
    # macOS's own libraries crash in a fork, and Windows has none.
    return sys.platform == "linux" and threading.active_count() == 1 and not is_worker


def call_all(functions: Sequence[Callable[[], Result]], n_jobs: int) -> list[Result]:
    """Return what each function returns. They share `n_jobs` cores, if this process can fork."""
    count = min(joblib.effective_n_jobs(n_jobs), len(functions))
    if count > 1 and can_fork():
        places = ((place,) for place in range(len(functions)))
        # The system may lack the memory for forks, and still have enough for this process alone.
        with suppress(OSError, Interrupted):
            return list(in_forks(count, lambda place: functions[place](), places))
    return [function() for function in functions]


def in_forks(
    count: int, function: Callable[..., Result], arguments: Iterable[tuple[Any, ...]]
) -> Generator[Result, None, None]:
    """Yield `function(*each)` for each of the arguments, in order, from `count` forks.

    The function is not pickled, so it may hold a large table. Closing the generator ends the forks.
    """
    with ExitStack() as ends, watching_workers():
        pipes = [_start(function, ends) for _ in range(count)]
        for result, error in _answers(pipes, arguments):
            if error:
                raise error
            yield result


def _start(function: Callable[..., Any], ends: ExitStack) -> Connection:
    """Return the pipe to a new fork, which lives until `ends` is closed."""
    ours, theirs = multiprocessing.Pipe()
    ends.enter_context(ours)
    context = multiprocessing.get_context("fork")
    fork = context.Process(target=_serve, args=(function, theirs), daemon=True)
    # Python warns of any native thread. The idle ones of BLAS and Arrow are ready for a fork.
    with theirs, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        fork.start()
    ends.callback(fork.join)
    ends.callback(fork.kill)
    return ours


def _answers(pipes: list[Connection], arguments: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
    """Give the next arguments to each fork that is free, and yield the answers in order."""
    numbered = enumerate(arguments)
    busy: dict[Any, int] = {}
    answers = {}

    def hand_out(pipe: Any) -> None:
        for number, each in itertools.islice(numbered, 1):
            pipe.send_bytes(cloudpickle.dumps(each))
            busy[pipe] = number

    try:
        for pipe in pipes:
            hand_out(pipe)
        for turn in itertools.count():
            while busy and turn not in answers:
                for ready in wait(busy):
                    answers[busy.pop(ready)] = cast(Connection, ready).recv()
                    hand_out(ready)
            if turn not in answers:
                return
            yield answers.pop(turn)
    except (EOFError, OSError) as error:
        raise BrokenExecutor from error


def _serve(function: Callable[..., Any], pipe: Connection) -> None:
    """Answer each call with its result and its error, of which one is None."""
    # The garbage collector would write to every object, and so make the system copy it.
    gc.freeze()
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
    serve_parent()
    # GNU OpenMP would wait for ever for the threads that it had before the fork.
    one_thread()
    # An estimator with n_jobs of its own gets threads, as in any worker of joblib.
    with joblib.parallel_config("threading"), suppress(EOFError, ConnectionError):
        while True:
            arguments = pipe.recv()
            try:
                answer = function(*arguments), None
            except BaseException as error:
                answer = None, ExceptionWithTraceback(error, error.__traceback__)
            pipe.send_bytes(cloudpickle.dumps(answer))
