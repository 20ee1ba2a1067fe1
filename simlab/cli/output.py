"""What the commands share: warnings on standard error, and the folders that they use."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from simlab.core.errors import InputError
from simlab.core.shell import command
from simlab.study.storage import folders, store
from simlab.study.storage.run import Run, RunSet


def warn(messages: Iterable[str]) -> None:
    """Print each message as a warning, on standard error."""
    sys.stdout.flush()
    for message in messages:
        print(f"simlab: warning: {message}", file=sys.stderr)


def newest() -> Path:
    """The latest run or sweep under outputs/."""
    past = store.past_runs()
    if not past:
        raise InputError(f"DIR: there is no run under {store.OUTPUTS}/. Name a folder, or run one.")
    return past[0]


def with_results(folder: Path) -> Run | RunSet:
    """The run or the sweep in a folder, if there is something in it to show."""
    result = store.load(folder)
    if not result.runs:
        resume = command("simlab", "resume", folder)
        raise InputError(f"{folder}: has no finished job. Finish it with: {resume}")
    return result


def check_out_folder(out: Path) -> None:
    """Refuse an `--out` that names a file."""
    if out.exists() and not out.is_dir():
        raise InputError(f"--out: {out} is a file. Name a folder.")


@contextmanager
def destination(out: Path | None, sources: list[Path], label: str) -> Iterator[Path]:
    """Yield the folder to write into: `out`, or else a lone source, locked, or else a new one."""
    if out is not None:
        check_out_folder(out)
        yield out
    elif len(sources) == 1:
        with folders.locked(sources[0]):
            yield sources[0]
    else:
        yield folders.new_folder(label)
