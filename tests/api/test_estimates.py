"""Estimates that were made elsewhere."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_numbers, term

import simlab


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product(
        [[10, 40], ["a", "b"], range(60)], names=["n", "how", "dataset"]
    )
    rows = index.to_frame(index=False)
    return rows.assign(mu=rng.normal(size=len(rows)) / rows["n"] ** 0.5, mu_se=rows["n"] ** -0.5)


def test_the_records_of_a_run_give_its_terms_again():
    def mean(data):
        return {"mu": data.mean(), "mu_se": data.std(ddof=1) / 5, "mu_df": 24}

    def draw(rng, n):
        return rng.exponential(size=n), {"mu": 1}

    own = simlab.run(data=draw, learner=mean, L=300, level=0.9, n_jobs=1)
    assert_same_numbers(simlab.decompose_estimates(own.records, {"mu": 1}, level=0.9), own)


@pytest.mark.system
@pytest.mark.usefixtures("unsaved_figures")
def test_methods_and_scenarios_make_a_sweep_that_is_stored_drawn_and_reported(frame, cli):
    sweep = simlab.decompose_estimates(frame, {"mu": 0}, "how", by="n", out="given")
    biases = sweep.decomposition.query("term == 'mu.bias'").set_index(["n", "how"])["estimate"]
    assert biases.tolist() == pytest.approx(frame.groupby(["n", "how"])["mu"].mean().tolist())
    assert simlab.load("given").findings == sweep.findings
    for words in (["plot", "given", "--only", "zip,nested_loop"], ["compare", "given"]):
        assert cli(*words).status == 0
    assert cli("report", "given").status == 0
    assert "made elsewhere" in Path("given/report.html").read_text("utf-8")


def test_the_order_of_the_rows_does_not_matter_and_a_lacking_row_is_missing(frame):
    one, other = (
        simlab.decompose_estimates(rows, {"mu": 0}, "how", by="n").decomposition
        for rows in (frame[3:], frame[3:].sample(frac=1, random_state=0))
    )
    one, other = (each.set_index(["n", "how", "term"]).sort_index() for each in (one, other))
    pd.testing.assert_frame_equal(one[["estimate", "se"]], other[["estimate", "se"]])
    assert one["estimate"][10, "a", "mu.missing"] == pytest.approx(3 / 60)


def test_a_lacking_row_is_named_without_advice_to_replay_it(frame):
    notes = simlab.decompose_estimates(frame[3:], {"mu": 0}, "how", by="n").notes
    text = notes.query("code == 'fits-failed'")["text"].item()
    assert "3 of 60" in text
    assert "replay" not in text


def test_the_truth_may_differ_by_row():
    frame = {"mu": np.arange(40) + 0.5, "true": np.arange(40)}
    assert term(simlab.decompose_estimates(frame, {"mu": "true"}), "mu.mse") == 0.25


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        ({}, {"truth": {"mean": 0}}, "no column mean"),
        ({}, {"truth": 0}, "must map names"),
        ({}, {"method": "method"}, "method: the frame has no column"),
        ({}, {"by": None}, "several rows for the dataset 0"),
        ({}, {"level": 95}, "level"),
        ({"mu": "0,5"}, {}, "must hold numbers"),
        ({"mu_p": 2}, {}, "p-values"),
        ({"how": None}, {}, "has gaps"),
    ],
)
def test_bad_input_is_named(frame, change, keys, message):
    keys = {"truth": {"mu": 0}, "method": "how", "by": "n"} | keys
    with pytest.raises(simlab.InputError, match=message):
        simlab.decompose_estimates(frame.assign(**change), **keys)


def test_columns_that_are_not_used_are_named(frame):
    with pytest.warns(simlab.SimlabWarning, match="not used: n, mu_lower"):
        simlab.decompose_estimates(
            frame.drop(columns="dataset").assign(mu_lower=0), {"mu": 0}, "how"
        )
