import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import QUIET, start

from simlab.study.storage import folders


@pytest.mark.system
def test_two_processes_never_write_one_folder():
    with folders.locked(Path("run")), start("run", *QUIET) as second:
        assert "another simlab is writing" in second.communicate()[1]
    assert second.returncode == 2


def test_runs_of_the_same_second_get_their_own_folders():
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(folders.new_folder, ["../a b"] * 20))) == 20
    assert len(list(Path("outputs").iterdir())) == 20


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_disk_without_locks_is_named(refused, monkeypatch, code):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    assert "has no file locks" in refused("run", *QUIET)
