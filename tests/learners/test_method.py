"""The user's own method and data as plain functions: estimands, predictions and records."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from helpers import (
    assert_same_numbers,
    assert_same_terms,
    assert_within_errors,
    decompose,
    kinds,
    table,
    term,
    warned,
)
from sklearn.linear_model import LogisticRegression, Ridge

import simlab

MODEL = """
import numpy as np

def confounded(rng, n, rho=0.5, b=2):
    x = rng.normal(size=n)
    z = rho * x + np.sqrt(1 - rho**2) * rng.normal(size=n)
    return x, x + b * z + rng.normal(size=n), {"effect": 1.0}

def slope(x, t, alpha=0.0, stretch=1):
    x = x[:, 0]
    b = x @ t / (x @ x + alpha)
    return {"effect": b, "effect_se": stretch * np.std(t - b * x, ddof=1) / np.sqrt(x @ x)}
"""
WORDS = "data=model.py:confounded", "learner=model.py:slope", "n_jobs=1"


@pytest.fixture
def model():
    Path("model.py").write_text(MODEL, "utf-8")


def run(**keys):
    return simlab.run(n_jobs=1, **keys)


def normal(rng, n, sd=2.0):
    return None, sd * rng.normal(size=n), {"variance": sd**2, "mean": 0}


def moments(x, t):
    return {"variance": t.var(), "mean": t.mean(), "mean_se": t.std(ddof=1) / np.sqrt(len(t))}


def line(rng, n, with_h=True):
    x = rng.normal(size=(n, 3))
    truth = {"h": lambda x: x.sum(axis=1)} if with_h else {}
    return x, x.sum(axis=1) + rng.normal(size=n), truth


def least_squares(x, t):
    w = np.linalg.lstsq(x, t)[0]
    return lambda x: x @ w


@pytest.mark.statistical
def test_the_known_answers_and_their_monte_carlo_errors():
    n, L = 5, 10_000
    result = run(data=normal, learner=moments, N=n, L=L)
    assert_within_errors(result, "variance.bias", -4 / n)
    assert_within_errors(result, "variance.variance", 2 * (n - 1) * 16 / n**2)
    assert_within_errors(result, "mean.coverage", 0.878440)
    assert_within_errors(result, "mean.model_se", 2 / np.sqrt(n))
    spread, p = term(result, "mean.empirical_se"), term(result, "mean.coverage")
    assert term(result, "mean.bias", "se") == pytest.approx(spread / np.sqrt(L))
    assert term(result, "mean.empirical_se", "se") == pytest.approx(
        spread / np.sqrt(2 * (L - 1)), rel=0.05
    )
    assert term(result, "mean.coverage", "se") == pytest.approx(np.sqrt(p * (1 - p) / L))
    assert result.decomposition["reliable"].all()


def test_each_term_is_its_plain_formula_on_the_records():
    result = run(data=normal, learner=moments, N=8, L=130)
    b, se = result.records["mean"], result.records["mean_se"]
    expected = {
        "bias": b.mean(),
        "variance": b.var(),
        "empirical_se": b.std(),
        "mse": (b**2).mean(),
    }
    expected |= {"model_se": np.sqrt((se**2).mean()), "coverage": (b.abs() <= 1.96 * se).mean()}
    expected["power"] = 1 - expected["coverage"]
    assert {m: term(result, f"mean.{m}")[0] for m in expected} == pytest.approx(expected)
    assert list(result.records)[:6] == [
        "param",
        "value",
        "dataset",
        "loss",
        "train_error",
        "variance",
    ]
    assert not {"expected_loss", "variance.coverage", "mean_se.mean"} & set(result.info["terms"])


def test_a_keyword_is_a_key_and_the_confounded_slope_has_its_bias(model):
    sweep = simlab.run("-m", *WORDS, "data.rho=0,0.5", "data.b=3", "L=300")
    for rho, result in zip((0, 0.5), sweep, strict=True):
        assert_within_errors(result, "effect.bias", 3 * rho)
    assert list(sweep.records)[:3] == ["run", "data.rho", "param"]
    assert "bias" in kinds(sweep.runs[1])
    assert "no-bias" in kinds(sweep.runs[0])


def test_intervals_that_fail_get_another_verdict_and_any_term_ranks(model):
    sweep = simlab.run("-m", *WORDS, "data.rho=0", "learner.stretch=0.6,1,2", "N=100", "L=400")
    for keys, verdicts in [
        ({}, ["undercovers", "best", "worse"]),
        ({"by": "effect.coverage"}, ["worse", "best", "worse"]),
        ({"by": "effect.coverage", "maximize": True}, ["worse", "worse", "best"]),
        ({"by": "effect.power"}, ["undercovers", "best", "worse"]),
    ]:
        assert simlab.compare(sweep, **keys)["verdict"].tolist() == verdicts
    with pytest.raises(simlab.InputError, match=r"Did you mean effect\.power"):
        simlab.compare(sweep, by="effect.pwer")


def test_failures_and_nans_are_counted_and_spoil_only_their_own_terms():
    def shaky(x, t):
        if t[0] > 3:
            raise ArithmeticError("no convergence")
        found = {"mean": t.mean(), "mean_low": -1, "mean_high": np.nan if t[1] > 3 else 1}
        return found | ({"variance": t.var()} if t[2] > -1 else {})

    result = run(data=normal, learner=shaky, N=5, L=200)
    records = result.records
    failed = records["mean"].isna().sum()
    assert result.info["failed"]["count"] == failed > 0
    assert warned(result, "ArithmeticError: no convergence")
    assert warned(
        result, f"variance was NaN or missing on {records['variance'].isna().sum() - failed} of"
    )
    assert warned(
        result,
        f"or test of mean was NaN or missing on {records['mean_high'].isna().sum() - failed} ",
    )
    assert term(result, "variance.mean") == pytest.approx(records["variance"].mean())
    assert term(result, "mean.coverage") == pytest.approx(1)


def test_a_function_of_the_whole_grid_equals_one_call_for_each_value():
    calls = []

    def ridge(x, t, alpha):
        return Ridge(alpha).fit(x, t)

    def path(x, t, grid):
        calls.append(grid)
        return [{"predict": ridge(x, t, alpha).predict} for alpha in grid]

    expected = run(learner=Ridge(), param="alpha", grid=[1, 3], L=26)
    assert_same_terms(run(learner=ridge, param="alpha", grid=[1, 3], L=26), expected, rtol=1e-9)
    assert_same_terms(run(learner=path, grid=[1, 3], L=26), expected, rtol=1e-9)
    assert calls == [[1, 3]] * 27  # one is the trial


def test_a_function_works_on_a_table_tuned_and_as_a_classifier():
    def ridge(x, t, alpha=1, sample_weight=None):
        return Ridge(alpha).fit(x, t, sample_weight)

    x, t = table(80)
    keys = {"param": "alpha", "grid": [0.1, 9], "L": 8, "sample_weight": 1 + x[:, 0]}
    ours, theirs = (
        decompose("tuned", x, t, **keys, **{"learner.of": each}) for each in (ridge, Ridge())
    )
    assert_same_terms(ours, theirs, rtol=1e-9)

    def chance(x, t):
        return lambda at, model=LogisticRegression().fit(x, t): model.predict_proba(at)[:, 1]  # noqa: B008

    ours, theirs = (
        decompose(m, x, t > 0, loss="brier", L=8) for m in (chance, LogisticRegression())
    )
    assert_same_terms(ours, theirs, rtol=1e-9)


@pytest.mark.parametrize("learner", [least_squares, "least_squares"])
@pytest.mark.statistical
def test_predictions_on_generated_data_have_their_closed_form(learner):
    keys = {"learner": learner, "N": 30, "L": 400}
    keys |= {"basis.intercept": False} if isinstance(learner, str) else {}
    known, unknown = (run(data={"kind": line, "with_h": v}, **keys) for v in (True, False))
    for result, terms in ((known, {"bias2": 0, "noise": 1}), (unknown, {"bias2_plus_noise": 1})):
        for name, value in (terms | {"variance": 3 / 26, "expected_loss": 1 + 3 / 26}).items():
            assert_within_errors(result, name, value)
        assert result.decomposition["reliable"].all()
    assert not {"bias2", "noise"} & set(unknown.info["terms"])
    assert term(known, "variance") == pytest.approx(term(unknown, "variance"))
    assert known.records["loss"].mean() == pytest.approx(term(known, "expected_loss")[0])


@pytest.mark.parametrize("loss", ["zero_one", "log"])
@pytest.mark.parametrize("with_h", [True, False])
@pytest.mark.statistical
def test_generated_classes_agree_with_the_same_simulation(loss, with_h):
    def classes(rng, n):
        x = rng.random(n)
        return x, 1 * (rng.random(n) < x), {"h": x} if with_h else {}

    keys = {"learner": LogisticRegression(), "loss": loss, "N": 40, "L": 100}
    ours, theirs = run(data=classes, **keys), run(h="x", **keys)
    for name in ("expected_loss", "variance"):
        assert_within_errors(ours, name, term(theirs, name), term(theirs, name, "se"))


def test_random_numbers_follow_from_the_seed_however_they_are_drawn():
    class Answer(NamedTuple):
        own: float
        shared: float

    def noisy(x, t, rng):
        return Answer(rng.normal(), np.random.normal())

    state, whole = np.random.get_state()[1].copy(), run(learner=noisy, L=60)
    assert np.array_equal(np.random.get_state()[1], state)
    assert whole.records[["own", "shared"]].nunique().tolist() == [60, 60]
    alone = run(learner=noisy, replay=37).records
    pd.testing.assert_frame_equal(alone, whole.records[37:38].reset_index(drop=True))


@pytest.mark.system
@pytest.mark.usefixtures("unsaved_figures")
def test_a_study_works_with_every_command(cli, model):
    words = *WORDS[:2], "data.rho=0,0.5", "learner.stretch=1,2", "learner.param=alpha", "grid=[0,5]"
    status, out, _ = cli("run", "-m", *words, "L=40", "out=s")
    assert (status, "effect.coverage" in out) == (0, True)
    assert cli("resume", "s", "L=90", "figures=false").status == 0
    stored = simlab.load("s")
    assert_same_numbers(stored, simlab.run("-m", *words, "L=90"), rtol=1e-9)
    pd.testing.assert_frame_equal(pd.read_csv("s/0/records.csv"), stored.runs[0].records)
    assert_same_numbers(stored.runs[3], simlab.run("s/3/config.yaml"), rtol=1e-9)
    for command in (["compare", "s", "--by", "effect.bias"], ["report", "s"], ["report", "s/0"]):
        assert cli(*command).status == 0
    Path("paper.yaml").write_text(
        "runs: {s: {study: s}}\n"
        "figures:\n"
        "  map: {plot: heatmap, of: s, x: data.rho, y: effect.model_se/effect.empirical_se}\n"
        "tables: {best: {compare: s, by: effect.coverage}, all: {summary: s, terms: [effect.bias]}}"
    )
    assert cli("make", "paper.yaml").status == 0
    assert "coverage of effect" in Path("outputs/paper/tables/best.md").read_text("utf-8")
    Path("model.py").write_text(MODEL.replace("b=2", "b=4"), "utf-8")
    assert "data has changed" in cli("resume", "s", "figures=false").err


def test_the_keywords_of_every_kind_of_function_are_keys():
    def h(x, k=1):
        return k * x

    def inputs(rng, n, power=1):
        return rng.random(n) ** power

    def noise(rng, x, *, size):
        return size * rng.normal(size=len(x))

    def basis(x, top=1):
        return x[:, None] ** np.arange(1, top + 1)

    groups = {"h": {"kind": h, "k": 3}, "inputs": {"kind": inputs, "power": 2}}
    groups |= {"noise": {"kind": noise, "size": 0.5}, "basis": {"kind": basis, "top": 2}}
    expected = run(
        h="3*x",
        inputs=lambda rng, n: inputs(rng, n, 2),
        noise=lambda rng, x: noise(rng, x, size=0.5),
        basis=lambda x: basis(x, 2),
        grid=1,
        L=4,
    )
    assert_same_numbers(run(**groups, grid=1, L=4), expected)
    with pytest.raises(simlab.InputError, match=r"noise\.size: is not set"):
        run(noise=noise)
    with pytest.raises(simlab.InputError, match=r"Did you mean h\.k"):
        run(h={"kind": h, "K": 3})


def changing(rng, n):
    w = rng.normal()
    return rng.random(n), rng.random(n), {"h": lambda x: w * x}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"learner": lambda x, t: t.mean()}, "a mapping of estimates"),
        ({"learner": lambda x, t: {"w": "high"}}, "could not convert"),
        ({"learner": lambda x, t: {"a b": 1}}, "must consist of letters"),
        ({"learner": lambda x, t: 1 / 0}, "failed on each of 20 datasets .ZeroDivisionError"),
        ({"learner": moments, "grid": [1, 2]}, r"learner\.param: is not set"),
        ({"learner": moments, "param": "k", "grid": 1}, "has no argument k"),
        ({"learner": moments, "engine": "crossed"}, "splits only predictions"),
        ({"data": lambda rng, n: rng.random(n)}, r"It must take \(rng, n\)"),
        ({"data": lambda rng, n: (np.ones(n), np.ones(3))}, "x has the shape"),
        ({"data": lambda rng, n: (np.ones(n), np.random.rand(n))}, "two results for one generator"),
        ({"data": lambda rng, n: [np.ones(rng.integers(5, 9))] * 2}, "Give all one shape"),
        ({"data": changing}, "h differs between datasets"),
        ({"data": line, "engine": "integrated"}, "draws them together"),
    ],
)
def test_mistakes_are_named(keys, message):
    with pytest.raises(simlab.InputError, match=message):
        run(**keys, L=4)
