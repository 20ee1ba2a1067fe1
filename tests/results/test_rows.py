"""A table's terms by row and by segment."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, decompose, term
from sklearn.dummy import DummyRegressor

import simlab

pytestmark = pytest.mark.usefixtures("short_checks")


def towns(rows=300):
    rng = np.random.default_rng(0)
    x, town = rng.random(rows), rng.choice(["Busan", "Seoul", "$x_{"], rows, p=[0.5, 0.48, 0.02])
    noise = np.where(town == "Seoul", 1, 0.2) * rng.normal(size=rows)
    return pd.DataFrame({"x": x, "town": town, "id": np.arange(rows), "t": 2 * x + noise})


def stored(*words):
    towns().to_csv("a.csv", index=False)
    common = "data.path=a.csv", "data.target=t", "data.ignore=[id,town]", "grid=[0.01,100]"
    common += ("data.segments=[id,town]",)
    simlab.run(*common, *words, L=40, out="run", figures=False)
    return simlab.load("run")


def test_the_rows_and_the_segments_add_up_to_the_terms_at_the_best_value():
    result, frame = stored(), towns()
    rows = result.rows
    assert list(rows) == ["row", "target", "prediction", "variance", "loss"]
    assert rows["row"].tolist() == list(range(2, 302))
    assert rows["target"].to_numpy() == pytest.approx(frame["t"])
    assert rows["loss"].mean() == pytest.approx(term(result, "expected_loss")[0])
    for column in ("town", "x", "t", "ID"):
        for name, own in result.by(column).groupby("term"):
            mean = np.average(own["estimate"], weights=own["rows"])
            assert mean == pytest.approx(term(result, name)[0])
    losses = result.by("town").query("term == 'expected_loss'").set_index("segment")
    assert losses["estimate"].to_dict() == pytest.approx(
        rows["loss"].groupby(frame["town"]).mean().to_dict()
    )
    assert losses["reliable"].to_dict() == {"$x_{": False, "Busan": True, "Seoul": True}
    assert losses["ci_high"]["Busan"] < 0.1 < 0.5 < losses["ci_low"]["Seoul"]
    assert result.by("id")["segment"].unique()[:2].tolist() == ["0 to 59", "60 to 119"]


def test_a_segment_has_the_error_of_a_mean_over_its_rows():
    frame = towns(3000)
    zero = DummyRegressor(strategy="constant", constant=0)
    found = decompose(zero, frame[["x", "town"]], frame["t"], L=80).by("town")
    errors = found.query("term == 'expected_loss'").set_index("segment")["se"]
    expected = (frame["t"] ** 2).groupby(frame["town"]).sem()
    assert errors[1:].to_numpy() == pytest.approx(expected[1:].to_numpy(), rel=0.3)


def test_a_classifier_has_labels_and_a_run_without_a_split_has_no_variance():
    frame = towns()
    x, labels = frame[["t"]].assign(t=frame["t"].mask(frame["id"] < 20)), frame["town"]
    keys = {"loss": "zero_one", "grid": 2, "L": 30, "missing": "keep"}
    result = decompose("tree", x, labels, **keys)
    assert {"Busan", "Seoul"} == set(result.rows["prediction"])
    assert result.by("t")["segment"].iloc[-1] == "(missing)"
    assert result.by("y")["term"].unique().tolist()[:2] == ["bias_plus_noise", "variance"]
    whole = decompose("tree", x, labels, N=225, **keys)
    assert whole.rows["variance"].isna().all()
    assert set(whole.by("t")["term"]) == {"expected_loss"}


@pytest.mark.system
def test_the_figure_shows_the_numbers_of_a_stored_run(cli, refused):
    result = stored()
    (axes,) = simlab.plots.segments(result, by="town").axes
    assert [label.get_text() for label in axes.get_yticklabels()][1].startswith("Busan (")
    parts = result.by("town").query("term != 'expected_loss'").sort_values("term", kind="stable")
    assert [bar.get_width() for bar in axes.patches] == pytest.approx(list(parts["estimate"]))
    Path("a.csv").unlink()
    assert cli("plot", "run", "--only", "segments", "--by", "town").status == 0
    assert "Did you mean town?" in refused("plot", "run", "--only", "segments", "--by", "twon")


def test_runs_without_rows_say_why():
    assert simlab.run(L=2, grid=1).rows.empty
    with pytest.raises(simlab.InputError, match="only a run on a table"):
        simlab.run(L=2, grid=1).by("x")
    old = simlab.load(ROOT / "tests/stored/format3/tuned_table")
    assert old.advice is None
    with pytest.raises(simlab.InputError, match="Run it again"):
        old.by("x")


def test_a_segment_without_a_mistake_counts_its_groups_and_not_its_rows():
    patient = np.repeat(np.arange(40), 10)
    x = patient % 2 + np.random.default_rng(0).random(400) / 10
    X = pd.DataFrame({"x": x, "ward": np.where(patient < 20, "a", "b")})
    result = decompose("tree", X, patient % 2, groups=patient, loss="zero_one", grid=1, L=40, N=90)
    losses = result.by("ward").query("term == 'expected_loss'")
    assert (losses["estimate"] < 0.01).all()
    assert (losses["ci_high"] >= 3 / 20 - 1e-12).all()
