import errno
import json
import os
import signal
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import QUIET, assert_same_numbers, start

import simlab
from simlab.core.moments import Moments
from simlab.engines.base import Engine
from simlab.study.jobs import execute as runner

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def record(folder="run"):
    return json.loads(Path(folder, "run.json").read_text("utf-8"))


@pytest.fixture
def fitted(monkeypatch):
    """The indices of the datasets that this process fits."""
    seen, tally = [], Engine.accumulate

    def counting(self, draws, position=0):
        seen.extend(draws)
        return tally(self, draws, position)

    monkeypatch.setattr(Engine, "accumulate", counting)
    return seen


@posix
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
@pytest.mark.system
@pytest.mark.repeated
def test_a_stopped_run_resumes_to_the_same_numbers(cli, fitted, stop):
    # The run crawls while the flag is there, so the signal finds it unfinished on any machine.
    Path("slow.py").write_text(
        "import os, time\ndef h(x):\n"
        "    time.sleep(0.05 * os.path.exists('flag'))\n    return x**2\n"
    )
    Path("flag").touch()
    words = ("h=slow.py:h", "basis.M=5", "grid=[1,2]", "L=200000", "n_jobs=1")
    with start(
        "run", *words, *QUIET, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while not Path("run/checkpoint.npz").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(getattr(signal, stop))
        _, err = process.communicate(timeout=60)
    if stop == "SIGINT":
        assert process.returncode == 130
        assert "simlab resume run" in err
        assert "Traceback" not in err
    Path("flag").unlink()
    done = int(np.load("run/checkpoint.npz")["count"])
    assert (record()["status"], 0 < done < 200_000) == ("running", True)
    assert "simlab resume run" in cli("plot", "run").err

    assert cli("resume", "run").status == 0
    assert fitted == [*range(done, 200_000)]
    assert simlab.load("run").decomposition.equals(simlab.run(*words).decomposition)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.system
def test_interruptions_at_random_places(monkeypatch, seed):
    """Even one that lands in the middle of a merge or of a write."""
    monkeypatch.setattr(runner, "CHECKPOINT_SECONDS", 0)
    rng, words = np.random.default_rng(seed), ("grid=[0.1,1]", "basis.M=6", "L=3000", "n_jobs=1")
    expected = simlab.run(*words)

    def interrupting(function, chance):
        def wrapped(*arguments, **options):
            if rng.random() < chance:
                raise KeyboardInterrupt
            return function(*arguments, **options)

        return wrapped

    monkeypatch.setattr(Moments, "__add__", interrupting(Moments.__add__, 0.03))
    monkeypatch.setattr(os, "fsync", interrupting(os.fsync, 0.1))
    interruptions = 0
    while True:
        try:
            result = simlab.run(*words, *QUIET)
            break
        except KeyboardInterrupt:
            interruptions += 1
    assert interruptions > 0
    assert result.decomposition.equals(expected.decomposition)


def test_a_full_disk_keeps_the_last_checkpoint(cli, monkeypatch):
    monkeypatch.setattr(runner, "CHECKPOINT_SECONDS", 0)
    words = ("run", "grid=[0.1,1]", "L=3000", *QUIET)

    def full(_):
        if Path("run/checkpoint.npz").exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        status, _, err = cli(*words)
    assert status == 1
    assert "No space left" in err
    assert not list(Path("run").glob(".*partial"))
    assert cli(*words).status == 0
    assert simlab.load("run").decomposition.equals(simlab.run(*words[1:3]).decomposition)


@pytest.mark.system
def test_a_dead_worker_stops_the_run_and_keeps_its_work(cli):
    Path("crash.py").write_text(
        "import os\nfrom sklearn.linear_model import Ridge\n"
        "class Model(Ridge):\n"
        "    def fit(self, x, t):\n"
        f"        if x[0, 0] < 0.02 and os.path.exists({str(Path('flag').resolve())!r}):\n"
        "            os._exit(1)\n"
        "        return super().fit(x, t)\n"
    )
    Path("flag").touch()
    status, _, err = cli("run", "learner=crash.py:Model", "L=200", "n_jobs=2", *QUIET)
    assert (status, record()["status"]) == (1, "running")
    assert "worker process died" in err
    assert 0 < record()["datasets"] < 200
    Path("flag").unlink()
    assert cli("resume", "run", "n_jobs=1").status == 0
    assert_same_numbers(simlab.load("run"), simlab.run("learner=crash.py:Model", L=200, n_jobs=1))


@pytest.mark.parametrize(
    ("first", "words"), [(100, ()), (37, ("engine=integrated",)), (130, ("learner=tuned",))]
)
@pytest.mark.system
@pytest.mark.repeated
def test_an_extended_run_equals_a_fresh_one(cli, first, words):
    cli("run", *words, f"L={first}", *QUIET)
    assert cli("resume", "run", "L=200").status == 0
    extended, fresh = simlab.load("run"), simlab.run(*words, L=200, figures=False)
    assert_same_numbers(extended, fresh)
    pd.testing.assert_frame_equal(extended.losses, fresh.losses, rtol=1e-12)
    assert extended.config == fresh.config


def test_the_same_command_computes_nothing_again(cli, fitted):
    first = cli("run", *QUIET)
    fitted.clear()
    assert cli("run", *QUIET, "n_jobs=1") == first
    assert fitted == []


def test_another_function_of_the_same_name_is_computed_again():
    simlab.run(*QUIET, h=lambda x: x)
    assert simlab.run(*QUIET, h=lambda x: x).info["datasets"] == 1000
    with pytest.warns(UserWarning, match="h has changed"):
        simlab.run(*QUIET, h=lambda x: x**2)
    with pytest.raises(simlab.InputError, match="passed from Python"):
        simlab.run("run/config.yaml")


def test_changed_code_is_noticed_without_a_checkpoint():
    simlab.run(*QUIET, h=lambda x: x, grid=1)
    Path("run/checkpoint.npz").unlink()
    with pytest.warns(UserWarning, match="h has changed"):
        simlab.run(*QUIET, h=lambda x: x**2, grid=1)


def test_a_run_in_which_every_fit_failed_starts_again(cli):
    source = "from sklearn.linear_model import Ridge\nclass Model(Ridge):\n    {}\n"
    Path("mine.py").write_text(source.format("def fit(self, x, t): raise ValueError"))
    assert cli("run", "learner=mine.py:Model", "L=30", "n_jobs=1", *QUIET).status == 1
    Path("mine.py").write_text(source.format("pass"))
    assert cli("resume", "run").status == 0
    assert (record()["datasets"], record()["failed"]) == (30, None)
