"""How a worker process is set up. This imports little, so that it starts soon."""

import functools
import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from typing import Any

from simlab.core.shell import forgive_output


def serve_parent(*_: object) -> None:
    """Leave Ctrl-C to the parent process, and do not outlive it: a worker may hold a job's lock."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    forgive_output()
    # The garbage collector would search the modules again and again while they load.
    gc.set_threshold(50_000)
    number = os.getppid()
    parent = multiprocessing.parent_process()

    def watch() -> None:
        # On Windows the parent's number never changes, but there loky gives a handle to wait on.
        if parent and parent.sentinel is not None:
            parent.join()
        else:
            while os.getppid() == number:
                time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def in_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """Make one call in a worker process."""
    _freeze_imports()
    return function(*arguments)


@functools.cache
def _freeze_imports() -> None:
    """Hide the imported modules from the garbage collector.

    Without psutil, a loky worker collects garbage every second. That takes 7% of its time if it
    has to walk all of scikit-learn and pandas.
    """
    gc.freeze()
