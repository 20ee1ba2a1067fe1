import json
from pathlib import Path

import pandas as pd
import pytest
from helpers import assert_same_numbers
from omegaconf import OmegaConf

import simlab
from simlab.launch import _core_share

SWEEP = ("-m", "basis=gaussian,polynomial", "basis.s=0.05,0.1", "grid=[0.1,1]", "L=100")


def test_a_sweep_leaves_one_table_and_one_set_of_figures(cli):
    status, out, _ = cli("run", *SWEEP, "out=sweep")
    assert (status, out.count("verdict")) == (0, 1)
    table = pd.read_csv("sweep/sweep.csv")
    assert list(table)[:4] == ["run", "basis", "basis.s", "param"]
    assert table.groupby("basis")["basis.s"].nunique().to_dict() == {"gaussian": 2, "polynomial": 0}
    assert {path.parent for path in Path("sweep").rglob("*.png")} == {Path("sweep/figures")}
    pd.testing.assert_frame_equal(table, simlab.load("sweep").decomposition)
    assert (
        simlab.run(*SWEEP)
        .runs[1]
        .decomposition.equals(simlab.run("basis.s=0.1", *SWEEP[3:]).decomposition)
    )


@pytest.mark.parametrize(
    "words",
    [
        SWEEP,
        ("-m", "noise.beta=4,9", "grid=[1,2],[3,4]", "L=30"),
        ("-m", "learner=ridge,least_squares,knn", "basis.M=${N}", "N=10", "L=5", "n_jobs=1"),
        ("-m", "inputs=grid,uniform", "engine=integrated", "L=30"),
        ("-m", "N=5", "L=30"),
        ("early_stopping", "L=30"),
    ],
    ids=lambda words: words[1],
)
def test_a_sweeps_config_repeats_and_resumes_it(cli, words):
    first = simlab.run(*words, out="sweep", figures=False)
    assert simlab.run("sweep/config.yaml").decomposition.equals(first.decomposition)
    assert cli("resume", "sweep").status == 0
    assert simlab.load("sweep").decomposition.equals(first.decomposition)
    assert simlab.run(*words, out="sweep", figures=False).decomposition.equals(first.decomposition)


def test_a_sweep_can_be_extended(cli):
    cli("run", *SWEEP, "out=sweep", "figures=false")
    assert cli("resume", "sweep", "L=150").status == 0
    assert_same_numbers(simlab.load("sweep"), simlab.run(*SWEEP[:-1], L=150))


def test_a_dry_run_lists_the_jobs_and_writes_nothing(cli):
    status, out, _ = cli("run", *SWEEP, "--dry-run")
    assert status == 0
    assert "basis=gaussian basis.s=0.05" in out
    assert "3 jobs" in out
    assert list(Path().iterdir()) == []


def test_a_failed_job_leaves_the_others_to_finish(cli):
    Path("flaky.py").write_text(
        "import os\ndef h(x):\n"
        "    assert len(x) != 2500 or not os.path.exists('flag'), 'out of luck'\n    return x\n"
    )
    Path("flag").touch()
    status, out, _ = cli(
        "run", "-m", "h=flaky.py:h", "N=25,26", "L=100", "out=sweep", "figures=false"
    )
    assert status == 1
    assert "N=25: failed (the run failed: AssertionError: out of luck)" in out
    assert set(pd.read_csv("sweep/sweep.csv")["N"]) == {26}
    assert json.loads(Path("sweep/sweep.json").read_bytes())["status"] == "failed"
    with pytest.warns(simlab.SimlabWarning, match="N=25 is left out"):
        assert list(simlab.load("sweep").failures) == ["N=25"]
    Path("flag").unlink()
    assert cli("resume", "sweep").status == 0
    assert len(simlab.load("sweep")) == 2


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
