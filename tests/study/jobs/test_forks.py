"""pytest's own processes have threads, so each test runs a program of its own."""

import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest
from helpers import start

from simlab.study.storage import store

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks"),
]

START = """
import multiprocessing, os, simlab
forks = []
os.register_at_fork(after_in_parent=lambda: forks.append(1))
"""


def succeeds(program):
    Path("program.py").write_text(START + textwrap.dedent(program))
    two_cores = os.environ | {"OMP_NUM_THREADS": "2", "LOKY_MAX_CPU_COUNT": "2"}
    command = [sys.executable, "program.py"]
    done = subprocess.run(command, env=two_cores, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return "Traceback" not in done.stderr


def test_forks_change_no_bit_of_a_run_a_sweep_or_a_figure():
    assert succeeds("""
        from pathlib import Path

        for n_jobs in (1, 2):
            simlab.run("learner=sklearn.svm.SVR", L=60, n_jobs=n_jobs, out=f"run{n_jobs}")
            keys = {"L": 4, "N": range(10, 20), "n_jobs": n_jobs, "figures": False}
            simlab.run("learner=sklearn.svm.SVR", **keys, out=f"sweep{n_jobs}")
            assert len(forks) == (0 if n_jobs == 1 else 6)
        for name, pattern in (("run", "*.png"), ("run", "*.csv"), ("sweep", "*.csv")):
            one, two = (sorted(Path(f"{name}{n}").rglob(pattern)) for n in (1, 2))
            assert one and [p.read_bytes() for p in one] == [p.read_bytes() for p in two]
        """)


def test_a_fork_can_use_openmp_after_its_parent_and_ends_with_an_early_stop():
    assert succeeds("""
        import numpy as np
        from sklearn.ensemble import HistGradientBoostingRegressor

        model = HistGradientBoostingRegressor(max_iter=3)
        x = np.random.default_rng(0).random((2000, 4))
        HistGradientBoostingRegressor(max_iter=3).fit(x, x[:, 0])
        result = simlab.run(learner=model, N=60, L=100_000, rtol=0.05, n_jobs=2)
        assert len(forks) == 2 and len(result.losses) < 1000
        assert not multiprocessing.active_children()
        """)


def test_neither_the_users_code_nor_a_process_with_threads_is_forked():
    assert succeeds("""
        import threading
        from simlab.study.config.plan import plan_of
        from simlab.study.jobs.workers import _may_fork

        def may_fork(**keys):
            return _may_fork(plan_of(**keys).jobs)

        assert may_fork(learner="sklearn.svm.SVR")
        assert not may_fork(learner="tree", h=lambda x: x)
        assert not may_fork(learner="lightgbm.LGBMRegressor")
        threading.Thread(target=threading.Event().wait, daemon=True).start()
        assert not may_fork(learner="sklearn.svm.SVR")
        """)


def test_an_error_in_a_fork_comes_back_in_its_turn():
    assert succeeds("""
        import pytest, time
        from simlab.study.jobs.forks import in_forks

        def inverse(n):
            time.sleep(0.1 * n)
            return 1 / n

        results = in_forks(2, inverse, [(4,), (1,), (0,), (2,)])
        assert [next(results), next(results)] == [0.25, 1]
        pytest.raises(ZeroDivisionError, next, results)
        assert not multiprocessing.active_children()
        """)


def test_work_that_forks_cannot_finish_is_done_here():
    assert succeeds("""
        from simlab.study.jobs.forks import call_all

        parent = os.getpid()
        work = [lambda: os.getpid() == parent or os._exit(1), lambda: 2]
        assert call_all(work, 2) == [True, 2] and len(forks) == 2

        def no_memory():
            raise OSError(12, "Cannot allocate memory")

        os.fork = no_memory
        assert call_all(work, 2) == [True, 2]
        """)


def children(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


@pytest.mark.parametrize(
    ("victim", "stop", "status", "message"),
    [
        ("worker", "SIGKILL", 1, "worker process died"),
        ("group", "SIGINT", 130, "simlab resume run"),
        ("group", "SIGTERM", 130, "simlab resume run"),
        ("parent", "SIGKILL", -9, ""),
    ],
)
@pytest.mark.repeated
def test_a_stopped_run_leaves_no_fork_and_resumes(cli, victim, stop, status, message):
    words = ("learner=sklearn.svm.SVR", "figures=false")

    def own_group():
        os.setpgrp()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with start("run", *words, "L=1000000", "n_jobs=2", "out=run", preexec_fn=own_group) as process:
        while not Path("run/checkpoint.npz").exists():
            assert process.poll() is None
            time.sleep(0.01)
        assert "another simlab is writing" in cli("resume", "run").err
        targets = {"worker": children(process)[-1], "group": -process.pid, "parent": process.pid}
        os.kill(int(targets[victim]), getattr(signal, stop))
        # The forks hold the pipes too, so this waits for them.
        _, err = process.communicate(timeout=60)
    assert (process.returncode, message in err, "Traceback" in err) == (status, True, False)
    L = store.read_job(Path("run")).datasets + 100
    assert cli("resume", "run", f"L={L}", "n_jobs=1").status == 0
