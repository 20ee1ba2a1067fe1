"""Hydra's own entry point, for launchers, help and completion.

It takes over a process's arguments and logging, so it gets a process of its own.
"""

import argparse
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import cloudpickle
import hydra

from simlab.core.errors import RunError, describe
from simlab.study.config import catalog


def run_hydra(
    arguments: list[str],
    task: Callable[[Any], Any] = lambda _: None,
    waiting: Callable[[], Any] = lambda: None,
) -> str:
    """Run Hydra on conf/ with these arguments, and return what it prints.

    Hydra calls `task` with the config of each job. Meanwhile `waiting` is called every two seconds.
    """
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    environment = os.environ | {"PYTHONPATH": path, "PYTHONUTF8": "1", "HYDRA_FULL_ERROR": "1"}
    pipes: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-m", __name__, *arguments]
    sent = cloudpickle.dumps(task)
    with (
        subprocess.Popen(command, env=environment, **pipes) as process,
        ThreadPoolExecutor() as pool,
    ):
        ended = pool.submit(process.communicate, sent)
        try:
            while wait([ended], timeout=2).not_done:
                waiting()
        finally:
            process.terminate()
    out, err = (text.decode(errors="replace") for text in ended.result())
    if process.returncode:
        raise RunError(err.strip().rpartition("\n")[2] or f"exit status {process.returncode}")
    return out


def _serve() -> None:
    task = pickle.load(sys.stdin.buffer)
    sys.argv[0] = "simlab"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Python 3.14 checks help texts, and one of Hydra 1.3's is not a string.
    argparse.ArgumentParser._check_help = lambda *_: None  # type: ignore[attr-defined]
    try:
        hydra.main(str(catalog.CONF), "config", version_base="1.3")(lambda config: task(config))()
    except Exception as error:
        sys.exit(describe(error))


if __name__ == "__main__":
    _serve()
