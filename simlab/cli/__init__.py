"""The `simlab` command."""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
import threading
from collections.abc import Sequence

import simlab
from simlab.core.errors import InputError, RunError, suggest

COMMANDS = {
    "run": "simulate a study: simlab run [STUDY] [key=value ...] [-m]",
    "resume": "finish an interrupted run or sweep, or extend it",
    "compare": "rank runs or sweeps, paired where they share datasets",
    "plot": "draw the figures again, in any style and format",
    "report": "write report.html, report.md and report.tex",
    "list": "show the studies, functions, bases, learners and past runs",
}
_MODULES = {"list": "listing"}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0 done, 1 a job failed, 2 bad input, 130 interrupted."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if arguments is None and threading.current_thread() is threading.main_thread():
        # A batch system's request to stop saves the work, as Ctrl-C does.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # Python would spend a third of a second collecting the imported modules on its way out.
        atexit.register(gc.freeze)
    try:
        status = _dispatch(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
    except (InputError, RunError) as error:
        print(f"simlab: error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("simlab: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status


def _dispatch(arguments: list[str]) -> int:
    command, *words = arguments or ["--help"]
    if command in ("--help", "-h", "help"):
        print("usage: simlab COMMAND [--help] ...\n")
        print("\n".join(f"  {name:9}{purpose}" for name, purpose in COMMANDS.items()))
        return 0
    if "--version" in arguments:
        print(f"simlab {simlab.__version__}")
        return 0
    if {"-sc", "--shell-completion"} & set(arguments):
        command, words = "completion", arguments
    elif command not in COMMANDS:
        fix = f"Write: simlab run {command}" if "=" in command else suggest(command, COMMANDS)
        raise InputError(f"there is no command {command}. {fix}")
    return importlib.import_module(f"simlab.cli.{_MODULES.get(command, command)}").main(words)
