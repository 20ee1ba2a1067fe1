import os
from pathlib import Path

import numpy as np
import pytest
from helpers import snapshot

from simlab.core.errors import RunError
from simlab.study.storage import files

FILE = Path("run.json")


def held_open(monkeypatch, tries):
    """As on Windows, where a file cannot be replaced while a reader has it."""
    replace, refusals = os.replace, iter(range(tries))

    def replace_if_free(*paths):
        if next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        replace(*paths)

    FILE.write_text("old")
    monkeypatch.setattr(os, "replace", replace_if_free)
    monkeypatch.setattr(files.time, "sleep", lambda _: None)


def test_a_file_is_replaced_once_its_reader_lets_go(monkeypatch):
    held_open(monkeypatch, 3)
    files.write_text(FILE, "new")
    assert snapshot(".") == {FILE: b"new"}


def test_a_file_that_stays_open_is_an_error(monkeypatch):
    held_open(monkeypatch, 1000)
    with pytest.raises(RunError, match="Access is denied"):
        files.write_text(FILE, "new")
    assert snapshot(".") == {FILE: b"old"}


def test_arrays_are_stored_alone_and_never_pickled():
    files.write_arrays(Path("a.npz"), {"x": np.arange(3)})
    assert list(files.read_arrays(Path("a.npz"))) == ["x"]
    with pytest.raises(ValueError, match="Python objects"):
        files.write_arrays(Path("a.npz"), {"x": np.array([{}])})
