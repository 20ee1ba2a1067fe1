import os
import threading
from pathlib import Path

import pytest
from helpers import plan

import simlab
from simlab.study.jobs import scheduling

WORDS = ("-m", "N=range(10,16)", "basis.M=5", "grid=[0.1,1]", "L=50", "figures=false")


@pytest.fixture
def always_side_by_side(monkeypatch):
    monkeypatch.setattr(scheduling, "_FEWEST_SECONDS", 0)


def small(workers, *words):
    return sorted(scheduling._small(dict(enumerate(plan("-m", *words).jobs)), workers))


def test_which_jobs_run_whole():
    assert small(16, "N=range(10,42)") == list(range(32))
    assert small(2, "L=1000,1e6", "seed=range(0,10)") == list(range(10))
    assert (
        small(2, "N=10,20") == small(1, "N=range(10,42)") == small(16, "learner=tree,forest") == []
    )


@pytest.mark.system
@pytest.mark.parametrize("out", [None, "s"])
@pytest.mark.repeated
def test_jobs_side_by_side_give_the_same_bits(always_side_by_side, out):
    marks = Path.cwd()

    def h(x):
        (marks / f"{os.getpid()}.pid").touch()
        return x**2

    shared = simlab.run(*WORDS, h=h, n_jobs=2, out=out)
    assert len(list(marks.glob("*.pid"))) > 1
    alone = simlab.run(*WORDS, h=h, n_jobs=1)
    assert shared.decomposition.equals(alone.decomposition)
    assert shared.runs[3].fits.equals(alone.runs[3].fits)


def test_a_function_that_cannot_be_sent_stays_here(always_side_by_side):
    lock = threading.Lock()

    def h(x):
        with lock:
            return x

    assert len(simlab.run(*WORDS, h=h, n_jobs=2)) == 6


@pytest.mark.system
def test_a_job_that_kills_its_worker_leaves_the_others_to_finish():
    Path("crash.py").write_text(
        "import os\nfrom sklearn.linear_model import Ridge\n"
        "class Model(Ridge):\n"
        "    def fit(self, x, t):\n"
        "        return os._exit(1) if len(x) == 12 else super().fit(x, t)\n"
    )
    sweep = simlab.run("-m", "N=range(10,20)", "learner=crash.py:Model", L=4, n_jobs=2)
    assert (len(sweep), list(sweep.failures)) == (9, ["N=12"])
