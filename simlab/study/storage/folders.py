"""Taking charge of a folder without harming what is in it."""

import errno
import itertools
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from simlab.core.errors import InputError
from simlab.study.storage import files, store

_LOCK = ".simlab.lock"
_DESKTOP_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep")


def new_folder(name: str) -> Path:
    """A folder under outputs/ that no other run has, even one started in the same second."""
    label = re.sub(r"[^\w.]+", "-", name).strip("-.")[:40]
    stem = f"{time.strftime('%Y-%m-%d_%H%M%S')}_{label}".rstrip("_")
    folder = store.OUTPUTS / stem
    numbers = itertools.count(2)
    with _usable(store.OUTPUTS):
        store.OUTPUTS.mkdir(exist_ok=True)
        while True:
            with suppress(FileExistsError):
                folder.mkdir()
                return folder
            folder = store.OUTPUTS / f"{stem}_{next(numbers)}"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only process that writes here. The system frees the lock if the process dies."""
    # The fallback is a file that outlives a killed run, and then passes for a running one.
    lock = FileLock(folder / _LOCK, blocking=False, fallback_to_soft=False)
    with _usable(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"out: another simlab is writing {folder}. Wait for it, or choose another folder."
            ) from None
        except OSError as error:
            if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
                raise
            raise InputError(
                f"out: the disk of {folder} has no file locks ({error.strerror}), which keep two "
                "runs out of one folder. Choose a folder on another disk."
            ) from None
    try:
        yield
    finally:
        lock.release()


def holds(folder: Path, record: str) -> bool:
    """Whether work has begun here under this record. A folder with other content is refused."""
    with _usable(folder):
        present = {path.name for path in folder.iterdir()} if folder.exists() else set()
    present = {n for n in present - {_LOCK, *_DESKTOP_LITTER} if not n.endswith(files.PARTIAL)}
    if not present:
        return False
    if record not in present:
        kinds = {store.RUN: "a run", store.SWEEP: "a sweep"}
        found = (kinds[name] for name in present if name in kinds)
        held = next(found, "files that are not simlab's")
        grow = ", or add -m to add to it" if store.SWEEP in present else ""
        raise InputError(f"out: {folder} holds {held}. Choose a new or empty folder{grow}.")
    store.read_record(folder / record)
    # The record is written first, so a start that was cut short may have left no more.
    return present != {record}


@contextmanager
def _usable(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"out: cannot use {folder} ({cause}). Choose another folder.") from None
