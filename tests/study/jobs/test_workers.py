import subprocess
import sys
from pathlib import Path

import pytest

import simlab


@pytest.mark.parametrize(
    "words", [("L=3000",), ("L=1200", "engine=integrated"), ("learner=tree", "grid=[2,4]", "L=40")]
)
@pytest.mark.system
def test_n_jobs_changes_no_bit(words):
    one, *others = (simlab.run(*words, n_jobs=n_jobs) for n_jobs in (1, 2))
    for other in others:
        assert one.decomposition.equals(other.decomposition)
        assert one.pointwise.equals(other.pointwise)


ORPHAN = """
import multiprocessing, os, time
from simlab.study.jobs.in_worker import serve_parent

def work(ready):
    os.getppid = lambda: 1  # As on Windows, where it never changes.
    serve_parent()
    ready.send(True)
    time.sleep(20)
    print("still here", flush=True)

if __name__ == "__main__":
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("spawn").Process(target=work, args=[theirs]).start()
    print(ours.recv(), flush=True)
    os._exit(0)
"""


@pytest.mark.system
def test_a_worker_ends_with_a_parent_whose_number_stays():
    Path("parent.py").write_text(ORPHAN)
    assert subprocess.check_output([sys.executable, "parent.py"], text=True) == "True\n"
