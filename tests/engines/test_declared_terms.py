"""What a term means comes from its declaration, and never from its spelling."""

import numpy as np
import pytest
from helpers import decompose, table, term
from sklearn.linear_model import Ridge

import simlab

pytestmark = pytest.mark.usefixtures("short_checks")

ESTIMATES = """
def mean(x, t):
    return {"m": t.mean()}

def median(x, t, kind="low"):
    return {"m": sorted(t)[len(t) // 2]}
"""


@pytest.mark.parametrize("sampling", ["disjoint", "bootstrap"])
@pytest.mark.parametrize("N", [20, 50])
def test_the_name_of_a_metric_changes_nothing(N, sampling):
    names = ["plain", "signal_plus_noise", "my_variance", "hinge_loss", "bias_of_it"]

    def several(fit):
        return dict.fromkeys(names, np.abs(fit.predict(fit.test.x) - fit.test.t).mean())

    result = decompose(Ridge(), *table(80), metrics=[several], N=N, L=32, sampling=sampling)
    rows = result.decomposition.set_index("term").loc[names, "estimate":]
    assert len(rows.drop_duplicates()) == 1
    assert rows["reliable"].all()


def test_methods_that_only_estimate_are_compared_on_the_default_problem(cli, tmp_path):
    (tmp_path / "e.py").write_text(ESTIMATES)
    words = "learner=e.py:mean,e.py:median", "L=40", "out=a", "figures=false"
    status, out, _ = cli("run", "-m", *words)
    assert (status, "The best run is “mean”" in out) == (0, True)
    assert cli("compare", "a/0", "a/1").status == cli("report", "a").status == 0


def test_an_argument_named_kind_gets_a_message_that_names_the_clash(refused, tmp_path):
    (tmp_path / "e.py").write_text(ESTIMATES)
    assert "rename any argument kind" in refused("run", "learner=e.py:median", "learner.kind=high")


def test_each_loss_has_its_own_parts():
    def draw(rng, n):
        x = rng.normal(size=n)
        return x, 2 * x + rng.normal(size=n), {"slope": 2, "h": lambda x: 2 * x}

    def line(x, t):
        slope = (x[:, 0] @ t) / (x[:, 0] @ x[:, 0])
        return {"slope": slope, "predict": lambda z: slope * z[:, 0]}

    result = simlab.run(data=draw, learner=line, grid=None, L=100)
    (split,) = (each for each in result.findings if each.kind.startswith(("parts", "mostly")))
    told = sum(part["estimate"] for part in split.values["terms"])
    assert told == pytest.approx(term(result, "expected_loss").item())
    parts = {name: each.get("part_of") for name, each in result.info["terms"].items()}
    assert (parts["slope.variance"], parts["variance"]) == ("slope.mse", "expected_loss")


def test_the_candidates_of_a_tuning_have_the_name_of_their_parameter():
    choices = simlab.run(learner={"kind": "tuned", "of": "tree"}, grid=[1, 3], L=2).choices
    assert choices["max_depth"].tolist() == choices["lambda"].tolist() == [1, 3]


def test_notes_have_codes_and_are_stored():
    result = simlab.run(learner="pcr", grid=[1, 2, 99], L=5, out="a", figures=False)
    notes = simlab.load("a").notes
    assert list(notes) == ["code", "level", "text"]
    assert notes.query("level == 'warning'")["text"].tolist() == result.warnings
    assert notes.set_index("code")["level"]["grid-past-limit"] == "remark"


def test_a_sweep_gives_each_kind_of_warning_once():
    with pytest.warns(simlab.SimlabWarning) as caught:
        sweep = simlab.run(N=[10, 20], learner="tree", grid=2, L=5)
    assert sweep.notes[["N", "code"]].to_numpy().tolist() == [
        [n, "too-few-datasets"] for n in (10, 20)
    ]
    (warning,) = caught
    assert str(warning.message).endswith("(Likewise N=20.) [too-few-datasets]")
