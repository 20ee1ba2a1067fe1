"""Reading and writing single files: whole or not at all, and as data only."""

import json
import os
import shutil
import time
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import yaml

from simlab.core.errors import InputError, RunError, describe

PARTIAL = ".partial"
# The seconds between the tries to move a file: about five in all.
_PAUSES = [0.01 * 2**n for n in range(9)]

_DAMAGE = (
    *(OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, RuntimeError),
    *(zipfile.BadZipFile, zlib.error, yaml.YAMLError),
)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete."""
    partial = path.with_name(f".{path.name}{PARTIAL}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            move(partial, path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise RunError(
            f"{path}: cannot be written ({error.strerror}). What was saved before is intact."
        ) from None


def move(source: Path, target: Path) -> None:
    """Rename, with several tries: Windows refuses while another program reads either file."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder that gets the name `path` once it is complete."""
    partial = path.with_name(f"{path.name}{PARTIAL}")
    shutil.rmtree(partial, ignore_errors=True)
    yield partial
    move_folder(partial, path)


def move_folder(source: Path, target: Path) -> None:
    """Rename a folder in one step."""
    try:
        target.parent.mkdir(exist_ok=True)
        move(source, target)
    except OSError as error:
        raise RunError(f"{target}: cannot be written ({error.strerror}).") from None


def remove_folder(path: Path) -> None:
    """Remove a folder, if it is there, so that no part of it is left under its name."""
    if path.exists():
        shutil.rmtree(partial := path.with_name(f"{path.name}{PARTIAL}"), ignore_errors=True)
        move_folder(path, partial)
        shutil.rmtree(partial, ignore_errors=True)


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Name the file if anything in the block finds it missing or malformed."""
    try:
        yield path
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path}: is missing. Restore it, or repeat the run.") from None
    except _DAMAGE as error:
        cause = describe(error)[:120]
        raise InputError(f"{path}: is damaged ({cause}). Restore it, or repeat the run.") from None


def write_bytes(path: Path, content: bytes) -> None:
    """Write a whole file."""
    with replacing(path) as file:
        file.write(content)


def write_text(path: Path, text: str) -> None:
    """Write text as UTF-8."""
    write_bytes(path, text.encode("utf-8", "replace"))


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    """Write JSON that is indented, to be read by people too."""
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    """Write a frame as `csv_text` gives it."""
    write_text(path, csv_text(frame))


def csv_text(frame: pd.DataFrame) -> str:
    """Return CSV at full precision, with no cell that a spreadsheet would take for a formula."""
    text_columns = frame.select_dtypes(exclude=["number", "bool"]).columns
    safe = frame.assign(**{name: frame[name].map(_inert) for name in text_columns})
    return safe.to_csv(index=False, lineterminator="\n")


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Write arrays as an .npz file."""
    if any(np.asarray(array).dtype.hasobject for array in arrays.values()):
        raise ValueError("an array of Python objects cannot be stored as data")
    with replacing(path) as file:
        np.savez(file, **arrays)


def read_arrays(path: Path) -> dict[str, Any]:
    """Every array of an .npz file; their checksums are verified on the way."""
    with _archive(path) as archive:
        return dict(archive)


class LazyArrays(Mapping[str, Any]):
    """The arrays of .npz files. Those over `eager_bytes` are read each time they are wanted."""

    def __init__(self, paths: list[Path], eager_bytes: float) -> None:
        self._homes: dict[str, tuple[Path, int]] = {}
        self._held: dict[str, Any] = {}
        for path in paths:
            with reading(path), _archive(path) as archive:
                for name in archive.files:
                    entry = archive.zip.getinfo(f"{name}.npy")
                    self._homes[name] = path.absolute(), entry.CRC
                    self._held.pop(name, None)
                    if entry.file_size <= eager_bytes:
                        self._held[name] = archive[name]

    def __getitem__(self, name: str) -> Any:
        if name in self._held:
            return self._held[name]
        path, checksum = self._homes[name]
        with reading(path), _archive(path) as archive:
            if checksum != archive.zip.getinfo(f"{name}.npy").CRC:
                raise InputError(f"{path}: has changed since it was opened. Load the sweep again.")
            return archive[name]

    def __contains__(self, name: object) -> bool:
        return name in self._homes

    def __iter__(self) -> Iterator[str]:
        return iter(self._homes)

    def __len__(self) -> int:
        return len(self._homes)


@contextmanager
def _archive(path: Path) -> Iterator[Any]:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        yield archive


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@") else cell
