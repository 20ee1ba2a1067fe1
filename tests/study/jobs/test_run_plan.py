import json
from pathlib import Path

import pandas as pd
import pytest
from helpers import assert_same_numbers

import simlab

pytestmark = pytest.mark.usefixtures("short_checks")

SWEEP = ("-m", "basis=gaussian,polynomial", "basis.s=0.05,0.1", "grid=[0.1,1]", "L=100")


@pytest.mark.system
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
@pytest.mark.system
@pytest.mark.repeated
def test_a_sweeps_config_repeats_and_resumes_it(cli, words):
    first = simlab.run(*words, out="sweep", figures=False)
    assert simlab.run("sweep/config.yaml").decomposition.equals(first.decomposition)
    assert cli("resume", "sweep").status == 0
    assert simlab.load("sweep").decomposition.equals(first.decomposition)
    assert simlab.run(*words, out="sweep", figures=False).decomposition.equals(first.decomposition)


@pytest.mark.system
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


@pytest.mark.system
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
