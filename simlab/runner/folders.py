"""Taking charge of a folder without harming what is in it."""

import itertools
import re
import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from simlab.errors import InputError
from simlab.results import files, store
from simlab.settings import differing, show, substance

_LOCK = ".simlab.lock"
_DESKTOP_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep")


def new_folder(name: str) -> Path:
    """A folder under outputs/ that no other run has, even one started in the same second."""
    label = re.sub(r"[^\w.]+", "-", name).strip("-.")[:40]
    stem = f"{time.strftime('%Y-%m-%d_%H%M%S')}_{label}".rstrip("_")
    with _usable(store.OUTPUTS):
        store.OUTPUTS.mkdir(exist_ok=True)
        for number in itertools.count(1):
            folder = store.OUTPUTS / (stem if number == 1 else f"{stem}_{number}")
            try:
                folder.mkdir()
            except FileExistsError:
                continue
            return folder
    raise AssertionError("unreachable")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only process that writes here. The system frees the lock if the process dies."""
    lock = FileLock(folder / _LOCK, blocking=False)
    with _usable(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"out: another simlab is writing {folder}. Wait for it, or choose another folder."
            ) from None
    try:
        yield
    finally:
        lock.release()


def check_free(folder: Path, record: str, config: dict[str, Any], extending: bool = False) -> None:
    """Refuse a folder unless it is empty or holds this configuration, or it with another L."""
    with _usable(folder):
        present = {path.name for path in folder.iterdir()} if folder.exists() else set()
    present = {n for n in present - {_LOCK, *_DESKTOP_LITTER} if not n.endswith(files.PARTIAL)}
    if not present:
        return
    if record not in present:
        other = {store.RUN: "a run", store.SWEEP: "a sweep"}
        held = next(
            (other[name] for name in present if name in other), "files that are not simlab's"
        )
        raise InputError(f"out: {folder} holds {held}. Choose a new or empty folder.")
    store.read_record(folder / record)
    # The record is written first, so a start that was cut short may have left no more.
    if present == {record}:
        return
    theirs, ours = substance(store.read_config(folder)), substance(config)
    if keys := [k for k in differing([theirs, ours]) if not (extending and k in ("L", "rtol"))]:
        key = keys[0]
        change = "other jobs" if key == "sweep" else f"{key}={show(theirs.get(key))}"
        fix = "Choose another folder."
        if keys == ["L"]:
            fix = f"To extend it: simlab resume {shlex.quote(str(folder))} L={ours.get('L')}"
        raise InputError(f"out: {folder} holds another configuration, with {change}. {fix}")


@contextmanager
def _usable(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"out: cannot use {folder} ({cause}). Choose another folder.") from None
