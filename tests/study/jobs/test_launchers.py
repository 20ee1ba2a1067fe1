import os
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_same_numbers, snapshot, study, table
from omegaconf import OmegaConf

import simlab
from simlab.study.jobs.launchers import _core_share

pytestmark = pytest.mark.exhaustive


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
@pytest.mark.repeated
def test_launchers_give_the_same_numbers(cli, launcher):
    words = (
        "-m",
        "learner=gradient_descent",
        "grid=10000",
        "learner.rate=0.1,0.2,50",
        "L=300",
        "figures=false",
    )
    status, out, err = cli("run", *words, f"hydra/launcher={launcher}", "out=a sweep, é")
    assert status == 1, err
    assert "learner.rate=50: failed" in out
    assert_same_numbers(simlab.load("a sweep, é"), simlab.run(*words))
    assert not Path("a sweep, é/.launcher/jobs").exists()


def test_a_launchers_jobs_share_the_cores(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    monkeypatch.delenv("SLURM_CPUS_PER_TASK", raising=False)
    cases = [
        ({"n_jobs": -1}, 20, 1),
        ({"n_jobs": -1}, 2, 4),
        ({"n_jobs": 4}, 20, 2),
        ({"cpus_per_task": 3}, 20, 3),
        ({"cpus_per_task": None}, 20, 1),
    ]
    for launcher, jobs, share in cases:
        assert _core_share(OmegaConf.create(launcher), jobs) == share


@pytest.fixture
def submit(cli, monkeypatch):
    """Run a sweep under a stand-in for Slurm, which keeps the script and turns the jobs down."""
    if os.name != "posix":
        pytest.skip("needs a POSIX shell")
    Path("bin").mkdir()
    for name in ("sbatch", "srun"):
        Path("bin", name).write_text('#!/bin/sh\ncp "$1" submitted.sh\nexit 1\n')
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").resolve()), prepend=os.pathsep)
    return lambda *words: cli("run", *words, "hydra/launcher=submitit_slurm", "figures=false")


def test_each_job_is_sent_to_slurm_once(submit):
    np.savetxt("t.csv", np.column_stack(table(10_000)), delimiter=",", header="x,t", comments="")
    sizes = {}
    for jobs in (2, 8):
        submit("data.path=t.csv", "data.target=t", "-m", f"seed=range({jobs})", f"out={jobs}")
        sent = snapshot(f"{jobs}/.launcher")
        assert sum(path.suffix == ".pkl" and "jobs" not in path.parts for path in sent) == jobs
        sizes[jobs] = sum(map(len, sent.values()))
    assert sizes[8] < 4.1 * sizes[2]


@pytest.mark.parametrize("in_file", [False, True])
def test_a_launchers_settings_reach_slurm_as_typed(submit, in_file):
    settings = {
        "hydra.launcher.setup": r"""['cd "/tmp/\${SLURM_JOB_ID}"', 'printf a\t${USER}']""",
        "hydra.launcher.additional_parameters.mail-user": "${USER}@example.org",
        "hydra.launcher.comment": "${USER}",
    }
    if in_file:
        submit(study("\n".join(f"{key}: {value}" for key, value in settings.items())))
    else:
        submit(*(f"{key}={value}" for key, value in settings.items()))
    wanted = {
        'cd "/tmp/${SLURM_JOB_ID}"',
        r"printf a\t${USER}",
        "#SBATCH --mail-user='${USER}@example.org'",
        "#SBATCH --comment='${USER}'",
    }
    assert wanted <= set(Path("submitted.sh").read_text().splitlines())
