"""`simlab solve`, on real jobs."""

from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, snapshot

import simlab
from simlab.api import solving

MODEL = """
import numpy as np

def draw(rng, n, effect=0.5):
    return effect + rng.normal(size=n), {"effect": effect}

def test(data):
    return {"effect": data.mean(), "effect_se": len(data) ** -0.5}
"""
METHOD = ["data=model.py:draw", "learner=model.py:test"]
POWER = {"key": "N", "until": "effect.power>=0.8", "within": (5, 200), "rtol": 0.1}
LEAST_SQUARES = ["h=x1", "inputs=normal", "inputs.dim=3", "basis=linear", "noise.sd=1", "grid=0"]
pytestmark = pytest.mark.usefixtures("short_checks")


@pytest.fixture(autouse=True)
def model():
    Path("model.py").write_text(MODEL, "utf-8")


def solve(*words, **keys):
    return simlab.solve(*words, **{"n_jobs": 1} | keys)


def assert_near(found, truth):
    """Twice the interval holds the truth in all but about one run of 10,000."""
    assert found.table["status"].item() == "solved"
    assert abs(found.value - truth) <= found.high - found.low + 1e-9


@pytest.mark.parametrize(
    ("keys", "truth"),
    [
        ({}, 32),
        ({"key": "data.effect", "within": (0.1, 2)}, 2.8016 / 5),
        ({"until": "effect.width<=0.5"}, 62),
        ({"until": "sqrt(effect.mse)<0.2"}, 25),
    ],
)
def test_known_answers_for_a_method(keys, truth):
    assert_near(solve(*METHOD, **POWER | keys), truth)


def test_a_rising_term_is_met_up_to_the_answer():
    words = [word for word in LEAST_SQUARES if word != "noise.sd=1"]
    words += ["N=44", "basis.intercept=false"]
    found = solve(*words, key="noise.sd", until="excess_loss<=0.03", within=(0.1, 3), rtol=0.1)
    assert_near(found, (0.03 * 40 / 3) ** 0.5)
    assert found.findings[0].kind == "solved-up-to"


@pytest.mark.system
@pytest.mark.usefixtures("unsaved_figures")
def test_several_values_of_another_key_give_a_table_that_is_stored_drawn_and_reported(cli):
    question = ["--for", "N", "--until", "effect.power>=0.8", "--within", "5,300", "rtol=0.2"]
    assert cli("solve", *METHOD, "data.effect=0.3,0.6", *question, "out=run").status == 0
    table = pd.read_csv("run/solution.csv")
    columns = ["data.effect", "key", "value", "ci_low", "ci_high", "datasets", "status"]
    assert list(table) == columns
    assert table["value"].tolist() == pytest.approx([88, 22], rel=0.4)
    pd.testing.assert_frame_equal(simlab.load("run").table, table, check_dtype=False)
    assert list(Path("run").rglob("solution.p*"))
    assert cli("report", "run").status == 0
    assert f"N = {table['value'][0]:.0f} on" in Path("run/report.html").read_text("utf-8")


def test_a_paper_file_draws_and_tabulates_a_solution(cli):
    Path("paper.yaml").write_text(
        """
runs:
  power:
    data: model.py:draw
    learner: model.py:test
    solve: {for: N, until: effect.power>=0.8, within: [5, 200]}
    rtol: 0.2
figures:
  size: {plot: solution, of: power}
tables:
  sizes: {solution: power}
""",
        "utf-8",
    )
    assert cli("make", "paper.yaml").status == 0
    assert list(Path().rglob("size.pdf"))
    assert "tabular" in next(Path().rglob("sizes.tex")).read_text("utf-8")


def test_a_stopped_search_resumes_and_a_finished_one_is_reused(monkeypatch):
    whole = solve(*METHOD, **POWER)
    rounds = iter(range(1))
    usual = solving.run_entries

    def stopping(*arguments):
        if next(rounds, None) is None:
            raise KeyboardInterrupt
        return usual(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(solving, "run_entries", stopping)
        with pytest.raises((KeyboardInterrupt, simlab.SimlabError)):
            solve(*METHOD, **POWER, out="run")
    first = {path: data for path, data in snapshot("run").items() if path.name == "run.json"}
    assert first
    for _ in range(2):
        pd.testing.assert_frame_equal(solve(*METHOD, **POWER, out="run").table, whole.table)
        assert first.items() <= snapshot("run").items()


@pytest.mark.system
def test_any_number_of_workers_gives_the_same_answer():
    tables = [solve(*METHOD, **POWER, n_jobs=n).table for n in (1, 2)]
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize(
    ("until", "status", "kind"),
    [
        ("expected_loss<=5", "always", "always"),
        ("excess_loss<=0.0001", "never", "never"),
        ("expected_loss<=0.9", "never", "under-the-noise"),
    ],
)
def test_it_never_extrapolates(until, status, kind):
    found = solve(*LEAST_SQUARES, key="N", until=until, within=(20, 100))
    assert (found.table["status"].item(), found.findings[0].kind) == (status, kind)
    assert found.table["value"].isna().all()


def test_double_descent_has_no_one_answer():
    words = ["h=x1", "inputs=normal", "inputs.dim=20", "basis=linear", "noise.sd=1", "grid=0.1"]
    found = solve(*words, key="N", until="excess_loss<=2.5", within=(3, 200))
    assert (found.table["status"].item(), found.findings[0].kind) == (
        "unreliable",
        "several-crossings",
    )


def test_on_a_table_n_ends_at_the_training_rows():
    words = [
        "data=table",
        f"data.path={ROOT}/tests/tables/files/idle.csv",
        "data.target=spend",
        "basis=linear",
        "grid=1",
    ]
    found = solve(*words, key="N", until="expected_loss<=1e-9")
    assert found.table["status"].item() == "never"
    assert found.sweep.decomposition["N"].max() == found.sweep.runs[0].info["table"]["pool_rows"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--for N --until excess_loss=0.1", "no condition"),
        ("--for N --until exces_loss<0.1", "excess_loss"),
        ("--for N --until excess_loss<small", "no number"),
        ("--for basis --until excess_loss<0.1 --within 1,2", "no number"),
        ("--for learner.scaling --until excess_loss<0.1 --within 1,2", "no number"),
        ("--for noise.sd --until excess_loss<0.1", "--within: is missing"),
        ("--for N --until excess_loss<0.1 --within 50,10", "no range"),
        ("--for N --until excess_loss<0.1 N=5", "what solve looks for"),
        ("--until excess_loss<0.1", "--for: is missing"),
    ],
)
def test_a_bad_question_is_refused_before_any_work(refused, words, message):
    assert message in refused("solve", *words.split(), "out=run")
    assert not Path("run").exists()


def test_an_invalid_method_is_named_before_its_answer():
    def bold(data):
        return {"effect": data.mean(), "effect_se": 0.6 * len(data) ** -0.5}

    found = solve(METHOD[0], learner=bold, **POWER)
    assert [each.kind for each in found.findings] == ["undercovers", "solved-from"]


@pytest.mark.parametrize(
    ("until", "message"), [("effect.power>=80", "share"), ("power>=0.8", "effect.power")]
)
def test_a_mistake_about_the_power_is_named(until, message):
    with pytest.raises(simlab.InputError, match=message):
        solve(*METHOD, key="N", until=until)
