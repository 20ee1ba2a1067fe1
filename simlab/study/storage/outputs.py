"""Figures, reports and tables, which go into folders where people keep and edit files too."""

import hashlib
import itertools
import os
from contextlib import suppress
from pathlib import Path

from simlab.core.notes import coded
from simlab.study.storage import files

# A hidden folder beside the files, with the checksum of each as simlab last wrote it.
_CHECKSUMS = ".simlab-checksums"
_BACKUP = ".backup-"


def write(path: Path, content: bytes | str) -> list[str]:
    """Write a file. Keep any work of the user's there under a new name, and return a note on it."""
    content = content.encode("utf-8", "replace") if isinstance(content, str) else content
    record = path.parent / _CHECKSUMS / f"{path.name}.sha256"
    notes = []
    expected = {_checksum(content)}
    with suppress(OSError, ValueError):
        expected.add(record.read_text("utf-8"))
    if path.is_file() and _checksum(path.read_bytes()) not in expected:
        notes.append(write_with_backup(path, content))
    else:
        files.write_bytes(path, content)
    files.write_text(record, _checksum(content))
    return notes


def write_with_backup(path: Path, content: bytes) -> str:
    """Write a file, give the one that is there a new name, and return a note that says so."""
    names = (path.with_stem(f"{path.stem}{_BACKUP}{n}") for n in itertools.count(1))
    backup = next(name for name in names if not os.path.lexists(name))
    with files.replacing(path) as file:
        file.write(content)
        # A full disk shows here, before anything is moved.
        file.flush()
        files.move(path, backup)
    text = f"{path} was edited, or simlab has no record of writing it. It is kept as {backup.name}."
    return coded("backup", text)


def is_output(path: Path) -> bool:
    """Return whether a path among the outputs is neither a backup nor hidden."""
    return _BACKUP not in path.name and not path.name.startswith(".")


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
