"""What stops work from outside: a signal, a closed pipe, a time limit, a shortage of memory.

None of them says anything about a dataset, so none may be stored as a fit's result.
"""

import errno
import re
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from typing import Any

from simlab.core.errors import Interrupted, SimlabError, describe

_OUTSIDE = (BrokenPipeError, TimeoutError)
# PyTorch has no MemoryError. These are the words of its RuntimeErrors, on a GPU and on the CPU.
_NO_MEMORY = re.compile("OutOfMemoryError|out of memory|DefaultCPUAllocator")
_SHORTAGES = (errno.ENOMEM, errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.EAGAIN)

_raised_by_signals: list[BaseException] = []


@contextmanager
def watching_signals() -> Iterator[None]:
    """Remember what signal handlers raise, since a fit may swallow it, as MLPRegressor does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handlers = {number: signal.getsignal(number) for number in signal.valid_signals()}
    watchers = {number: _watcher(old) for number, old in handlers.items() if callable(old)}
    try:
        for number, watcher in watchers.items():
            signal.signal(number, watcher)
        yield
    finally:
        for number, watcher in watchers.items():
            if signal.getsignal(number) is watcher:
                signal.signal(number, handlers[number])
        _raised_by_signals.clear()


@contextmanager
def watching_workers() -> Iterator[None]:
    """Raise `Interrupted` if a worker process dies while the block waits for it."""
    try:
        yield
    except BrokenExecutor:
        raise Interrupted(
            "a worker process died, as happens when memory runs out or an estimator crashes. "
            "Lower n_jobs, or look at the estimator."
        ) from None


def raise_any(error: BaseException | None = None) -> None:
    """Raise again what a signal raised, or `Interrupted` if the error came from outside."""
    if _raised_by_signals:
        raise _raised_by_signals[0]
    if isinstance(error, Interrupted):
        raise error
    if error is None or isinstance(error, SimlabError):
        return
    for cause in _causes(error):
        is_memory = isinstance(cause, MemoryError) or (
            isinstance(cause, RuntimeError) and _NO_MEMORY.search(describe(cause))
        )
        if is_memory or isinstance(cause, _OUTSIDE) or getattr(cause, "errno", None) in _SHORTAGES:
            fix = " Free some memory, or lower n_jobs." if is_memory else ""
            raise Interrupted(f"the run was stopped ({describe(cause)}).{fix}") from error


def _causes(error: BaseException | None) -> list[BaseException]:
    """The error and those behind it, as libraries wrap one error in another."""
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def _watcher(handler: Callable[..., Any]) -> Callable[..., Any]:
    def watch(*arguments: Any) -> Any:
        try:
            return handler(*arguments)
        except BaseException as error:
            _raised_by_signals.append(error)
            raise

    return watch
