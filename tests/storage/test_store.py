import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, assert_same_numbers, assert_within_errors, need_torch, term

import simlab
from simlab.storage import store

STORED = ROOT / "tests" / "stored" / "format1"


def assert_as_in_format_1(new, stored, errors=("se",)):
    """Intervals have since been kept above 0, and errors cover more than the draws."""
    rows = new.decomposition[new.decomposition["term"].isin(stored.info["terms"])]
    for column in ("estimate", *errors):
        size = stored.decomposition["estimate"].abs() + stored.decomposition[column].abs()
        assert ((stored.decomposition[column] - rows[column].to_numpy()).abs() <= 1e-9 * size).all()


def copy_of(stored):
    """A stored folder, with its table's path made whole as in a real one."""
    folder = Path(shutil.copytree(stored, stored.name)).resolve()
    config = folder / "config.yaml"
    config.write_text(
        config.read_text("utf-8").replace("rows.csv", str(folder / "rows.csv")), "utf-8"
    )
    return folder


@pytest.fixture
def run():
    return Path(shutil.copytree(STORED / "run", "run"))


def test_a_format_1_run_opens_whole(run):
    result = simlab.load(run)
    assert (result.name, result.info["format"], result.info["datasets"]) == ("stored", 1, 4)
    assert term(result, "excess_loss") == pytest.approx(
        result.losses.groupby("value")["loss"].mean().to_numpy()
    )
    assert (len(result.fits), result.pointwise["x"].nunique()) == (2 * 4 * 201, 201)
    assert_as_in_format_1(simlab.run(run / "config.yaml"), result)


@pytest.mark.parametrize("name", ["run", "sweep", "table"])
@pytest.mark.slow
def test_format_1_folders_work_with_every_command(cli, name):
    shutil.copytree(STORED / name, name)
    assert cli("compare", name).status == cli("report", name).status == 0
    if name != "table":
        assert cli("resume", name, "L=9").status == 0
        assert_same_numbers(simlab.load(name), simlab.run(f"{name}/config.yaml"), rtol=1e-9)


def test_a_format_1_sweep_opens_whole():
    sweep = simlab.load(STORED / "sweep")
    assert sweep.decomposition.groupby("run")["N"].first().to_dict() == {"N=10": 10, "N=20": 20}


@pytest.mark.parametrize("name", ["run.json", "config.yaml", "decomposition.csv", "results.npz"])
@pytest.mark.parametrize("harm", ["missing", "empty", "cut short", "garbled"])
def test_a_damaged_file_is_named(run, refused, name, harm):
    content = (run / name).read_bytes()
    (run / name).unlink()
    half = len(content) // 2
    if harm != "missing":
        (run / name).write_bytes(
            {
                "empty": b"",
                "cut short": content[:half],
                "garbled": content[:half] + b"\xff\x00" * 9 + content[half + 18 :],
            }[harm]
        )
    assert name in refused("compare", run)


def test_resume_names_a_damaged_checkpoint_and_mends_damaged_results(run, cli, refused):
    (run / "results.npz").write_text("")
    assert cli("resume", run).status == 0
    assert_as_in_format_1(simlab.load(run), simlab.load(STORED / "run"))
    (run / "checkpoint.npz").write_text("")
    assert "checkpoint.npz: is damaged" in refused("resume", run, "L=9")


@pytest.mark.parametrize("command", ["plot", "resume", "compare", "report"])
def test_a_newer_format_is_refused(run, refused, command):
    (run / "run.json").write_text(json.dumps({"format": store.FORMAT + 1}))
    assert "Upgrade simlab" in refused(command, run)


@pytest.mark.parametrize(
    "name", [path.name for path in sorted(STORED.with_name("format2").iterdir())]
)
@pytest.mark.slow
def test_format_2_folders_load_resume_and_extend(cli, name):
    if name == "network":
        need_torch()
    folder = copy_of(STORED.with_name("format2") / name)
    stored, fresh = simlab.load(folder), simlab.run(folder / "config.yaml")
    assert_same_numbers(stored, fresh, rtol=1e-9)
    for old, new in zip(
        getattr(stored, "runs", [stored]), getattr(fresh, "runs", [fresh]), strict=True
    ):
        for frame in ("pointwise", "fits", "losses"):
            pd.testing.assert_frame_equal(getattr(old, frame), getattr(new, frame))
    assert cli("compare", folder).status == 0
    status, _, err = cli("resume", folder, "L=32")
    assert (status, "computed again" in err) == (0, False)
    assert_same_numbers(simlab.load(folder), simlab.run(folder / "config.yaml"), rtol=1e-9)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("ran").resolve(),)


@pytest.mark.slow
def test_opening_a_folder_runs_none_of_its_code(run, cli, refused):
    Path("run/trap.py").write_text("open('ran', 'w')\ndef h(x): return x\n")
    config = (run / "config.yaml").read_text("utf-8").replace("sin(2*pi*x)", "trap.py:h")
    (run / "config.yaml").write_text(
        config + "hydra: {callbacks: {a: {_target_: run.trap.h}}}\n", "utf-8"
    )
    assert cli("compare", run, run).status == cli("plot", run, "--only", "fits").status == 0
    (run / "config.yaml").write_text(config + "x: !!python/object/apply:os.mkdir [ran]\n", "utf-8")
    assert "config.yaml" in refused("compare", run)
    np.savez(run / "results.npz", values=np.array([Trap()]))
    assert "results.npz" in refused("compare", run)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "name", ["wavelet", "tuned", "integrated", "bagging", "classes", "two_inputs", "table_file"]
)
@pytest.mark.slow
def test_format_1_runs_of_every_kind_load_resume_and_extend(cli, name):
    folder = copy_of(STORED / name)
    config = folder / "config.yaml"
    stored = simlab.load(folder)
    fresh = simlab.run(config)
    if name == "two_inputs":
        # The nodes have changed, and the fits have not.
        assert fresh.fits["y"].to_numpy() == pytest.approx(stored.fits["y"].to_numpy())
        assert_within_errors(fresh, "excess_loss", term(stored, "excess_loss"))
    else:
        assert_as_in_format_1(fresh, stored, () if name in ("classes", "table_file") else ("se",))
    assert cli("resume", folder).status == 0
    assert simlab.load(folder).decomposition.equals(stored.decomposition)
    status, _, err = cli("resume", folder, "L=10")
    assert status == 0
    if name in ("two_inputs", "table_file"):
        assert "were computed again" in err
    assert_same_numbers(simlab.load(folder), simlab.run(config), rtol=1e-9)
