"""A real Dask scheduler and two worker processes, all on 127.0.0.1."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import assert_same_numbers, plan, term

import simlab
from simlab.api.calls import run_and_draw
from simlab.study.jobs import cluster, scheduling

pytestmark = pytest.mark.exhaustive

LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def dask(folder, *words):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [sys.executable, "-m", "dask", *words, *LOCAL], cwd=folder, **quiet
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def workers_and_address(tmp_path_factory):
    from distributed import Client

    folder = tmp_path_factory.mktemp("dask")
    file = folder / "scheduler.json"
    worker = ("worker", "--scheduler-file", file, "--nthreads", "1", "--no-nanny")
    with (
        dask(folder, "scheduler", "--port", "0", "--scheduler-file", file),
        dask(folder, *worker) as one,
        dask(folder, *worker) as two,
    ):
        with Client(scheduler_file=str(file), timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield (one, two), json.loads(file.read_text())["address"]


def test_a_slow_download_is_waited_for(workers_and_address, monkeypatch):
    class Slow:
        def __reduce__(self):
            time.sleep(0.5)
            return str, ("arrived",)

    monkeypatch.setattr(cluster, "_CHECK_SECONDS", 0.05)
    with cluster.Cluster(1, workers_and_address[1]) as workers:
        assert list(workers.side_by_side([(Slow,)], 1, [])) == ["arrived"]


@pytest.mark.parametrize("seeds", [1, 8])
def test_each_job_takes_its_own_modules_to_workers_that_lack_them(workers_and_address, seeds):
    for level in (1, 2):
        Path(f"v{level}").mkdir()
        Path(f"v{level}/utils.py").write_text(f"LEVEL = {level * seeds}\n")
        Path(f"v{level}/m.py").write_text(
            "def f(x, t):\n import utils\n return dict(a=utils.LEVEL)"
        )
    sweep = {"learner": ["v1/m.py:f", "v2/m.py:f"], "seed": [*range(seeds)]}
    ready = plan(sweep=sweep, L=4, cluster=workers_and_address[1])
    for level in (1, 2):
        shutil.rmtree(f"v{level}")
    runs = run_and_draw(ready, None)[0].runs
    assert [term(run, "a.mean").item() for run in runs] == [seeds] * seeds + [2 * seeds] * seeds


def test_a_python_object_takes_the_modules_that_it_imports(workers_and_address, monkeypatch):
    def method(x, t):
        import level_of_mine

        return {"a": level_of_mine.LEVEL}

    monkeypatch.syspath_prepend(Path.cwd())
    for level in (1, 22):
        Path("level_of_mine.py").write_text(f"LEVEL = {level}\n")
        result = simlab.run(learner=method, L=4, cluster=workers_and_address[1])
        assert term(result, "a.mean") == level
        del sys.modules["level_of_mine"]


@pytest.mark.parametrize("raised", [OSError, TimeoutError])
def test_an_error_of_the_users_code_is_not_blamed_on_the_scheduler(workers_and_address, raised):
    here = os.getpid()

    def h(x):
        if os.getpid() != here:
            raise raised("no file of mine")
        return x

    with pytest.raises(simlab.RunError, match="no file of mine"):
        simlab.run(h=h, L=30, cluster=workers_and_address[1])


def test_work_on_a_gpu_takes_one_process_of_a_machine(workers_and_address, monkeypatch):
    def report(*_):
        time.sleep(0.05)
        return os.getpid()

    (job,) = plan().jobs
    load = job.engine.workload()
    monkeypatch.setattr(cluster, "_accumulate", report)
    monkeypatch.setattr(type(job), "chunks", lambda *_: [()] * 12)
    with cluster.Cluster(1, workers_and_address[1]) as workers:
        for on_device, processes in ((False, 2), (True, 1)):
            guess = replace(load, on_device=on_device)
            monkeypatch.setattr(type(job.engine), "workload", lambda *_, g=guess, **__: g)
            assert workers.count([job]) == len(set(workers.accumulate(job, 0))) == processes


def test_each_machine_with_a_gpu_gets_work(monkeypatch):
    threads = dict.fromkeys(["tcp://a:1", "tcp://a:2", "tcp://b:1"], 4)
    monkeypatch.setattr(cluster.Cluster, "_threads", lambda _: threads)
    places = cluster.Cluster(1, "unused")._places(on_device=True)
    assert [place["workers"] for place in places] == ["tcp://a:2", "tcp://b:1"]


def test_a_cluster_through_the_loss_of_its_workers(workers_and_address, cli, monkeypatch):
    workers, address = workers_and_address

    def alive():
        time.sleep(0.2)
        return sum(worker.poll() is None for worker in workers)

    # The workers get the code with the work: the file is gone before they could read it.
    words = ("basis.M=8", "L=3000")
    Path("mine.py").write_text("def h(x): return x**2\n")
    local = simlab.run("h=mine.py:h", *words)
    connect = cluster._connect
    with monkeypatch.context() as patch:
        patch.setattr(
            cluster, "_connect", lambda address: (Path("mine.py").unlink(), connect(address))[1]
        )
        assert_same_numbers(simlab.run("h=mine.py:h", *words, cluster=address), local)

    # Whole jobs go to the workers, and their files come back.
    sweep = ("-m", "N=range(10,14)", "grid=[1,2]", "L=50", "figures=false")
    monkeypatch.setattr(scheduling, "_FEWEST_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.delattr(cluster.Cluster, "accumulate")
        patch.delattr(cluster.Workers, "accumulate")
        found = [simlab.run(*sweep, cluster=address, out=out) for out in (None, "s")]
    for each in (*found, simlab.load("s")):
        assert_same_numbers(each, simlab.run(*sweep))
    assert cli("resume", "s", "L=60", f"cluster={address}").status == 0

    victim, calls = workers[0].pid, []

    def kills_one(x):
        calls.append(1)
        if os.getpid() == victim and len(calls) % 3 == 0:
            os._exit(1)
        return x**2

    assert_same_numbers(simlab.run(*words, h=kills_one, cluster=address), local)
    assert alive() == 1

    monkeypatch.setattr(cluster, "NO_WORKER_SECONDS", 1)
    Path("fatal.py").write_text(
        f"import os\ndef h(x):\n    return os._exit(1) if os.getpid() == {workers[1].pid} else x\n"
    )
    status, _, err = cli("run", "h=fatal.py:h", f"cluster={address}", "figures=false")
    assert (status, alive()) == (1, 0)
    assert "killed them all" in err


def test_an_unreachable_scheduler_is_an_error(cli, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        status, _, err = cli("run", f"cluster=tcp://127.0.0.1:{unused.getsockname()[1]}")
    assert status == 1
    assert "no Dask scheduler answers" in err


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs POSIX signals")
def test_a_frozen_scheduler_is_an_error(cli, monkeypatch, tmp_path):
    file = tmp_path / "scheduler.json"
    with dask(tmp_path, "scheduler", "--port", "0", "--scheduler-file", file) as scheduler:
        while not (file.exists() and file.read_text()):
            time.sleep(0.05)
        wait = cluster.Cluster._result

        def freeze_and_wait(*arguments):
            scheduler.send_signal(signal.SIGSTOP)
            return wait(*arguments)

        monkeypatch.setattr(cluster.Cluster, "_result", freeze_and_wait)
        monkeypatch.setattr(cluster, "NO_ANSWER_SECONDS", 1)
        status, _, err = cli("run", f"cluster={json.loads(file.read_text())['address']}", "out=run")
    assert (status, "stopped answering" in err) == (1, True)
    assert json.loads(Path("run/run.json").read_text())["status"] == "running"
