"""What stops a run from outside is never stored as the result of a fit."""

import json
import os
import signal
import subprocess
import warnings
from pathlib import Path

import pytest
from helpers import QUIET, SIMLAB, assert_same_numbers, plan

import simlab
from simlab.api.results import unwrap
from simlab.show.figures.options import FigureOptions
from simlab.show.figures.saving import draw_figures
from simlab.study.jobs.job_store import JobStore

pytestmark = pytest.mark.usefixtures("short_checks")

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and devices")
WORDS = ("learner=model.py:Model", "L=30", "n_jobs=1")


def model(*trouble):
    """An estimator that meets this trouble on a few datasets, while the file `flag` exists."""
    Path("model.py").write_text(
        "import os, signal, sys\nfrom sklearn.linear_model import Ridge\n"
        "class Model(Ridge):\n"
        "    def fit(self, x, t):\n"
        "        if x[0, 0] < 0.2 and os.path.exists('flag'):\n"
        + "".join(f"            {line}\n" for line in trouble)
        + "        return super().fit(x, t)\n"
    )
    Path("flag").touch()


def status(folder="run"):
    return json.loads(Path(folder, "run.json").read_text("utf-8"))["status"]


def assert_resumes_whole(cli, *words):
    Path("flag").unlink()
    assert cli("resume", "run", *words).status == 0
    assert simlab.load("run").info["failed"] is None
    assert_same_numbers(simlab.load("run"), simlab.run(*WORDS))


@pytest.mark.parametrize(
    "trouble",
    [
        "raise MemoryError",
        "raise RuntimeError('CUDA error: out of memory')",
        "raise BrokenPipeError(32, 'Broken pipe')",
        "raise OSError(12, 'Cannot allocate memory')",
        "raise ValueError('all fits failed') from TimeoutError()",
    ],
)
@pytest.mark.system
def test_a_shortage_stops_the_run(cli, trouble):
    model(trouble)
    outcome = cli("run", *WORDS, *QUIET)
    assert (outcome.status, status()) == (1, "running")
    assert "the run was stopped" in outcome.err
    assert_resumes_whole(cli)


@posix
@pytest.mark.parametrize("raised", [KeyboardInterrupt, RuntimeError, SystemExit])
def test_a_signal_stops_the_run_even_if_the_fit_swallows_it(cli, raised):
    """MLPRegressor swallows Ctrl-C, and submitit's time limit raises a RuntimeError or exits."""

    def handler(*_):
        raise raised

    model("try: signal.raise_signal(signal.SIGUSR2)", "except BaseException: pass")
    before = signal.signal(signal.SIGUSR2, handler)
    try:
        with pytest.raises(raised):
            simlab.run(*WORDS, *QUIET)
        assert signal.getsignal(signal.SIGUSR2) is handler
    finally:
        signal.signal(signal.SIGUSR2, before)
    assert status() == "running"
    assert_resumes_whole(cli)


def test_failed_datasets_are_tried_again_only_when_asked(cli):
    model("raise ValueError('the licence server is down')")
    assert "--retry" in cli("run", *WORDS, *QUIET).err
    Path("flag").unlink()
    cli("resume", "run")
    assert simlab.load("run").info["failed"]
    Path("flag").touch()
    assert_resumes_whole(cli, "--retry")


@pytest.mark.system
def test_a_sweep_retries_only_its_jobs_with_failures(cli):
    model("if len(x) == 10: raise ValueError")
    cli("run", "-m", "N=10,20", *WORDS, *QUIET)
    Path("flag").unlink()
    written = Path("run/1/checkpoint.npz").stat().st_mtime_ns
    assert cli("resume", "run", "--retry").status == 0
    assert simlab.load("run/0").info["failed"] is None
    assert Path("run/1/checkpoint.npz").stat().st_mtime_ns == written


def test_an_estimator_that_exits_fails_its_job_alone(cli):
    Path("quits.py").write_text(
        "import sys\nfrom sklearn.linear_model import Ridge\n"
        "class Model(Ridge):\n    def fit(self, x, t): sys.exit(0)\n"
    )
    outcome = cli("run", "-m", "learner=quits.py:Model,ridge", "L=30", "n_jobs=1", *QUIET)
    assert (outcome.status, status("run/0"), status("run/1")) == (1, "failed", "complete")
    assert "SystemExit" in outcome.err


@pytest.mark.parametrize("code", ["import sys; sys.exit(0)", "def h(x): raise SystemExit"])
def test_a_function_that_exits_is_refused(refused, code):
    Path("quits.py").write_text(code)
    assert "SystemExit" in refused("run", "h=quits.py:h")


@posix
@pytest.mark.system
@pytest.mark.parametrize("output", ["2>&1 | true", ">&- 2>&-", ">/dev/full 2>&1"])
@pytest.mark.repeated
def test_a_run_outlives_its_output(output):
    if "full" in output and not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    model("print('fitting', flush=True)")
    command = " ".join([*SIMLAB, "run", *WORDS[:2], "n_jobs=2", *QUIET, output])
    assert subprocess.run(["bash", "-o", "pipefail", "-c", command], check=False).returncode == 0
    assert simlab.load("run").info["failed"] is None


@pytest.mark.system
def test_a_sweep_stopped_while_it_takes_a_new_L_still_reaches_it(cli, monkeypatch):
    cli("run", "-m", "N=10,20,30", "L=30", "grid=1", *QUIET)
    workplace = JobStore.workplace

    def stop_at_the_second(store):
        if store.folder.name == "1":
            raise KeyboardInterrupt
        return workplace(store)

    with monkeypatch.context() as patch:
        patch.setattr(JobStore, "workplace", stop_at_the_second)
        assert "simlab resume run L=60" in cli("resume", "run", "L=60").err
    assert cli("resume", "run").status == 0
    assert [run.info["datasets"] for run in simlab.load("run").runs] == [60, 60, 60]


def test_too_many_neighbours_are_refused_at_once():
    with pytest.raises(simlab.InputError, match=r"10,000 neighbours .* GB"):
        plan("learner=knn", "engine=integrated", "N=40000", "grid=[10000]", "L=2")


@pytest.mark.parametrize(
    "words",
    [
        ("learner=tuned", "learner.by=evidence", "h=0", "noise.sd=0"),
        pytest.param(("learner=gradient_descent", "learner.rate=100"), marks=pytest.mark.system),
    ],
)
def test_numpys_warnings_do_not_leak(cli, words):
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        assert cli("run", *words, "L=30", *QUIET).status == 0
        assert len(list(draw_figures(unwrap(simlab.load("run")), FigureOptions()))) > 3
        assert "NaN," not in simlab.play(simlab.load("run")).html.partition("</script>")[0]
