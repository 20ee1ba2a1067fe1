"""Every released format opens whole. The folders under tests/stored/ are never made again."""

import json
import shutil
import warnings
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, assert_same_numbers, assert_same_terms, need_torch, snapshot, term

import simlab
from simlab.simulation.families import FAMILIES
from simlab.simulation.inputs import INPUTS
from simlab.study.config.provenance import Provenance
from simlab.study.storage import formats
from simlab.study.storage.known_terms import TERMS

STORED = ROOT / "tests" / "stored"
# These are studies of a method whose code is gone.
OF_METHODS = ["format6/methods", "format6/solution"]
FOLDERS = [f"{path.parent.name}/{path.name}" for path in sorted(STORED.glob("*/*"))]
FOLDERS = [name for name in FOLDERS if name not in OF_METHODS]
# These name a table or an object that is not stored with them.
CANNOT_BE_REPEATED = {"format1/table"}


def copy_of(name):
    """A stored folder, with its table's path made whole as in a real one."""
    folder = Path(shutil.copytree(STORED / name, Path(name).name)).resolve()
    config = folder / "config.yaml"
    config.write_text(
        config.read_text("utf-8").replace("rows.csv", str(folder / "rows.csv")), "utf-8"
    )
    return folder


def runs_of(result):
    return getattr(result, "runs", [result])


@pytest.fixture(params=["format1/run", "format3/run"])
def run(request):
    return copy_of(request.param).relative_to(Path.cwd().resolve())


@pytest.mark.parametrize("name", FOLDERS)
def test_a_stored_folder_opens_with_the_numbers_in_its_files(name):
    before = snapshot(STORED / name)
    for result in runs_of(simlab.load(STORED / name)):
        record = json.loads((result.path / "run.json").read_bytes())
        for key in ("format", "datasets", "warnings", "best"):
            assert result.info[key] == record[key]
        for frame in ("decomposition", "quantiles"):
            stored = pd.read_csv(result.path / f"{frame}.csv")
            pd.testing.assert_frame_equal(getattr(result, frame), stored, check_dtype=False)
        means = result.losses.groupby("value")["loss"].mean().to_numpy()
        assert term(result, record["dataset_loss"]) == pytest.approx(means)
        if "table" not in record:
            assert len(result.fits) == 201 * len(means) * min(
                result.losses["dataset"].nunique(), 20
            )
            assert {"bias2", "bias"} & set(result.pointwise["term"])
        assert "expected_loss" in str(result)
    assert snapshot(STORED / name) == before


@pytest.mark.parametrize(
    "name", [n for n in FOLDERS if n.endswith(("run", "sweep", "table", "groups", "tuned"))]
)
@pytest.mark.system
def test_a_stored_folder_works_with_every_command(cli, name, unsaved_figures):
    folder = copy_of(name)
    assert cli("compare", folder, STORED / "format3/run", "--out", "both").status == 0
    assert cli("report", folder).status == 0


@pytest.mark.parametrize("name", sorted(set(FOLDERS) - CANNOT_BE_REPEATED))
@pytest.mark.system
@pytest.mark.repeated
def test_a_stored_folder_can_be_extended(cli, name):
    if name.endswith("network"):
        need_torch()
    folder, earlier = copy_of(name), name.partition("/")[0]
    stored = simlab.load(folder)
    tables = [result.decomposition for result in runs_of(stored)]
    status, _, err = cli("resume", folder, "L=32", "figures=false")
    versions = runs_of(stored)[0].info["versions"]
    is_old = earlier != f"format{formats.FORMAT}" or bool(Provenance().changes_since({}, versions))
    assert (status, "It was computed again" in err) == (0, is_old)
    extended = simlab.load(folder)
    assert_same_numbers(extended, simlab.run(folder / "config.yaml"), rtol=1e-9)
    for result, table in zip(runs_of(extended), tables, strict=True) if is_old else []:
        assert simlab.load(result.path / "replaced" / "1").decomposition.equals(table)
        assert not (result.path / ".new").exists()


@pytest.mark.parametrize("name", ["format1/run", "format2/run", "format2/linear"])
def test_the_estimates_of_a_stored_run_still_come_out_and_pair_with_it(name):
    """Only the estimates: the method of an interval may improve."""
    folder = copy_of(name)
    stored, fresh = simlab.load(folder), simlab.run(folder / "config.yaml", n_jobs=1)
    assert_same_terms(fresh, stored, rtol=1e-9)
    with warnings.catch_warnings(record=True, action="always") as caught:
        table = simlab.compare(stored, fresh)
    assert table["paired"].all()
    assert list(table)[-1].endswith("_diff_se")  # no setting differs
    assert not [each for each in caught if "runs have different" in str(each.message)]


def test_a_fixed_quarter_gives_the_estimates_of_an_earlier_release():
    folder = copy_of("format2/groups")
    stored, fresh = simlab.load(folder), simlab.run(folder / "config.yaml", "data.test_size=0.25")
    assert_same_terms(fresh, stored, rtol=1e-9)
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert set(simlab.compare(stored, fresh)["ranked_by"]) == {"expected_loss"}
    assert not [each for each in caught if "different tables" in str(each.message)]


def test_an_old_run_stays_readable_until_it_has_been_computed_again(cli, monkeypatch):
    folder = copy_of("format2/run")
    stored = simlab.load(folder).decomposition
    with monkeypatch.context() as patch:
        patch.setattr("simlab.study.jobs.execute.build_result", Mock(side_effect=KeyboardInterrupt))
        assert cli("resume", folder).status == 130
    assert simlab.load(folder).decomposition.equals(stored)
    assert cli("resume", folder, "figures=false").status == 0
    assert simlab.load(folder).info["format"] == formats.FORMAT


def test_a_run_describes_itself_without_todays_classes(monkeypatch):
    before = str(simlab.load(STORED / "format3/run"))
    for registry in (FAMILIES, INPUTS):
        monkeypatch.setitem(vars(registry), "classes", {})
    monkeypatch.setitem(TERMS, "bias2", replace(TERMS["bias2"], label="new", meaning="new"))
    assert str(simlab.load(STORED / "format3/run")) == before
    assert "the average fit is wrong" in before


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
    if (name, harm) == ("config.yaml", "cut short") and b'"config"' in (
        run / "run.json"
    ).read_bytes():
        # The half is still YAML, so it counts as an edit, and run.json has the true settings.
        assert simlab.load(run).config == simlab.load(STORED / "format3/run").config
    else:
        assert name in refused("compare", run)


def test_resume_names_a_damaged_checkpoint_and_mends_damaged_results(cli, refused):
    stored = simlab.run("grid=1", L=30, out="run", figures=False)
    Path("run/results.npz").write_text("")
    assert cli("resume", "run").status == 0
    assert simlab.load("run").decomposition.equals(stored.decomposition)
    Path("run/checkpoint.npz").write_text("")
    assert "checkpoint.npz: is damaged" in refused("resume", "run", "L=60")


@pytest.mark.parametrize("command", ["plot", "resume", "compare", "report"])
def test_a_newer_format_is_refused(run, refused, command):
    (run / "run.json").write_text(json.dumps({"format": formats.FORMAT + 1}))
    assert "Upgrade simlab" in refused(command, run)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("ran").resolve(),)


@pytest.mark.system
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


@pytest.mark.parametrize("name", OF_METHODS)
@pytest.mark.system
def test_a_stored_study_of_a_method_opens_whole(cli, name):
    folder = copy_of(name)
    stored = simlab.load(folder)
    if isinstance(stored, simlab.Solution):
        table = pd.read_csv(folder / "solution.csv")
        pd.testing.assert_frame_equal(stored.table, table, check_dtype=False)
    for result in getattr(stored, "sweep", stored).runs:
        for frame in ("decomposition", "records"):
            table = pd.read_csv(result.path / f"{frame}.csv")
            pd.testing.assert_frame_equal(getattr(result, frame), table, check_dtype=False)
    assert cli("report", folder).status == 0
