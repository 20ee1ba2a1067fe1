"""What a metric's fit knows, metrics that give several numbers, and the records."""

import numpy as np
import pytest
from helpers import assert_same_numbers, decompose, table, term, warned

import simlab


@pytest.mark.parametrize("words", ["grid=[0.1,1]", "learner=tree grid=2 loss=log h=x"])
def test_a_fit_knows_its_dataset_its_loss_and_h(words):
    def known(fit):
        return {"number": fit.dataset, "own": fit.loss, "at": fit.h([0.25]), "u": fit.rng.random()}

    result = simlab.run(*words.split(), metrics=[known], L=30, n_jobs=1)
    records = result.records
    assert records["number"].equals(records["dataset"] * 1.0)
    assert records["own"].to_numpy() == pytest.approx(records["loss"])
    assert set(records["at"]) == {0.25 if "h=x" in words else 1}
    assert records["u"].nunique() == 30
    means = records.groupby("value").mean(numeric_only=True)
    for column, name in (("loss", "expected_loss"), ("train_error", "train_error"), ("u", "u")):
        assert means[column].to_numpy() == pytest.approx(term(result, name))


def test_a_fit_has_the_truth_and_the_estimates_and_on_a_table_its_test_loss():
    def error(fit):
        return fit.estimates["b"] - fit.truth["b"]

    def draw(rng, n):
        return None, (b := rng.normal()) + rng.normal(size=n), {"b": b}

    result = simlab.run(data=draw, learner=lambda x, t: {"b": t.mean()}, metrics=[error], L=40)
    assert term(result, "error") == pytest.approx(term(result, "b.bias"))
    assert term(result, "b.variance") == pytest.approx(result.records["error"].var())

    def own(fit):
        return fit.loss

    result = decompose("ridge", *table(80), grid=1, L=8, metrics=[own])
    assert term(result, "own") == pytest.approx(term(result, "expected_loss"))


def late(fit):
    return {"always": fit.t[0], "odd": 1 if fit.dataset % 2 else np.nan} | (
        {"late": fit.t[1]} if 50 <= fit.dataset < 70 else {}
    )


def test_a_number_that_is_missing_leaves_out_only_itself_however_the_run_is_cut():
    keys = {"metrics": [late], "grid": 1, "n_jobs": 1, "figures": False}
    result = simlab.run(L=100, **keys)
    reliable = result.decomposition.set_index("term")["reliable"]
    assert reliable[["always", "odd", "late"]].tolist() == [True, False, False]
    assert warned(result, "odd failed on 50% of the fits")
    assert warned(result, "late failed on 80% of the fits")
    assert result.records["late"].notna().tolist() == [50 <= i < 70 for i in range(100)]
    assert term(result, "late") == pytest.approx(result.records["late"].mean())
    simlab.run(L=43, out="run", **keys)
    resumed = simlab.run(L=100, out="run", **keys)
    assert_same_numbers(resumed, result, rtol=1e-9)
    assert simlab.load("run").records["late"].equals(result.records["late"])


def test_a_scorer_is_maximised_without_being_told():
    sweep = decompose({"line": "least_squares", "tree": "tree"}, *table(200), metrics=["r2"], L=32)
    found = simlab.compare(sweep, by="r2")
    assert found["verdict"].tolist() == ["worse", "best"]
    assert found["r2"][1] == term(sweep.runs[1], "r2").max()
    assert "r2" in str(sweep)
