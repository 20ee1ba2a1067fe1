"""Columns that give the target away, identifiers, and what a folder keeps of ignored columns."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import decompose, on_file, snapshot, term, warned
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris

import simlab
from simlab.tables.reading import leaks


def test_a_column_that_gives_the_target_away_is_named():
    result = on_file("leak", "data.target=left", "loss=zero_one", "learner=tree", "grid=2")
    assert "The column status gives the target away" in str(result).split("\n\n")[1]
    assert "nothing to gain" not in str(result)


@pytest.mark.parametrize("kind", ["logarithm", "missing", "threshold"])
def test_other_ways_to_give_the_target_away(kind):
    rng = np.random.default_rng(0)
    x, amount = pd.DataFrame(rng.normal(size=(200, 3))), rng.lognormal(size=200)
    x["leak"] = np.where(amount > 2, amount, np.nan) if kind == "missing" else np.log(amount)
    t = pd.Series(amount if kind == "logarithm" else amount > 2)
    assert leaks.giving_target_away(x, t, classifies=kind != "logarithm") == ["leak"]


@pytest.mark.parametrize("load", [load_breast_cancer, load_diabetes, load_digits, load_iris])
def test_public_tables_are_not_blamed(load):
    (x, t), classifies = load(return_X_y=True, as_frame=True), load is not load_diabetes
    assert leaks.giving_target_away(x, t, classifies) == []
    assert leaks.repeated_identifiers(dict(x.items()), t, classifies) == []


def test_an_identifier_is_named_with_the_loss_that_its_key_gives():
    words = "visits", "data.target=y", "learner=tree", "grid=16"
    answer = str(on_file(*words)).split("\n\n")[1]
    told = re.search(r"data.group=subject, with which the loss is ([\d.]+),", answer)
    grouped = on_file(*words, "data.group=subject")
    assert float(told[1]) == pytest.approx(term(grouped, "all_rows_loss"), rel=0.1)
    assert float(told[1]) == pytest.approx(20, rel=0.15)
    assert "unstated-groups" not in set(grouped.notes["code"])


def test_an_ignored_identifier_is_named_only_if_the_model_profits():
    rng, patient = np.random.default_rng(0), np.arange(400) // 10
    x = pd.DataFrame(rng.normal(size=(40, 3))[patient] + 0.01 * rng.normal(size=(400, 3)))
    x["name"], t = [f"p{i}" for i in patient], rng.normal(size=40)[patient]
    t = t + 0.3 * rng.normal(size=400)
    for learner, is_named in (("knn", True), ("ridge", False)):
        result = decompose(learner, x, t, grid=3, L=8, data={"ignore": ["name"]})
        assert warned(result, "data.group=name") == is_named


def patients(rows=60):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.random(rows), "t": rng.random(rows)})
    frame["name"], frame["ssn"] = [f"Zqx{i}" for i in range(rows)], 987650000 + np.arange(rows) % 9
    return frame.assign(diagnosis=rng.choice(["Zqxitis", "Zqxosis"], rows))


def holds(folder, text):
    forms = [text.encode(), text.encode("utf-32-le")]
    return any(form in content for content in snapshot(folder).values() for form in forms)


def test_ignored_columns_leave_no_trace_unless_they_are_asked_for():
    patients().to_csv("a.csv")
    words = "data.path=a.csv", "data.target=t", "data.ignore=[name,ssn,diagnosis]", "grid=1", "L=8"
    result = simlab.run(*words, out="none", figures=False)
    assert not any(holds("none", text) for text in ("Zqx", "98765"))
    assert np.load("none/results.npz")["tested.names"].tolist() == ["t", "x"]
    with pytest.raises(simlab.InputError, match=r"data\.segments=\[diagnosis\]"):
        result.by("diagnosis")
    result = simlab.run(*words, "data.segments=[diagnosis]", out="one", figures=False)
    assert set(result.by("diagnosis")["segment"]) == {"Zqxitis", "Zqxosis"}
    assert (holds("one", "Zqxitis"), holds("one", "Zqx1")) == (True, False)


@pytest.mark.system
@pytest.mark.parametrize("from_elsewhere", [False, True])
@pytest.mark.repeated
@pytest.mark.usefixtures("unsaved_figures")
def test_a_report_holds_no_absolute_path(cli, monkeypatch, from_elsewhere):
    here = Path.cwd()
    for folder in ("a", "b", "elsewhere"):
        Path(folder).mkdir()
        patients()[["x", "t"]].to_csv(f"{folder}/t.csv", index=False)
    Path("m.py").write_text("def size(fit): return fit.t.mean()")
    words = "data.target=t", "metrics=[m.py:size]", "grid=[1,2]", "L=8", "figures=false"
    cli("run", "-m", "data.path=a/t.csv,b/t.csv", *words, "out=sweep")
    cli("run", "intervals", "L=30", "figures=false", "out=shipped")
    monkeypatch.chdir("elsewhere" if from_elsewhere else ".")
    for name in ("sweep", "shipped"):
        assert cli("report", here / name, "--out", f"of_{name}").status == 0
    text = "".join(path.read_text("utf-8") for path in Path().glob("of_*/report.*"))
    assert not any(path in text for path in (here.name, str(Path(simlab.__file__).parents[1])))
    assert "b/t.csv" in text
    code = re.search(r"experiments/\w+\.py:\w+", text)[0]
    assert "cannot import" not in cli("run", f"data={code}", "--dry-run").err
    assert "cannot import" in cli("run", f"data=other/{code}", "--dry-run").err
