import pytest
from helpers import assert_same_numbers
from omegaconf import OmegaConf

import simlab
from simlab.jobs.launchers import _core_share

pytestmark = pytest.mark.system


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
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
