"""Reading and writing single files: whole or not at all, and as data only."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import yaml

from simlab.core.errors import InputError, RunError, describe

PARTIAL = ".partial"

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
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise RunError(
            f"{path}: cannot be written ({error.strerror}). What was saved before is intact."
        ) from None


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


def write_text(path: Path, text: str) -> None:
    """As UTF-8."""
    with replacing(path) as file:
        file.write(text.encode("utf-8", "replace"))


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    """Indented, to be read by people too."""
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    """At full precision, and with no cell that a spreadsheet would take for a formula."""
    text_columns = frame.select_dtypes(exclude=["number", "bool"]).columns
    safe = frame.assign(**{name: frame[name].map(_inert) for name in text_columns})
    write_text(path, safe.to_csv(index=False, lineterminator="\n"))


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """As an .npz file."""
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_arrays(path: Path) -> dict[str, Any]:
    """Every array of an .npz file; their checksums are verified on the way."""
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        return dict(archive)


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@") else cell
