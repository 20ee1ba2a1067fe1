"""What holds for every option in conf/. A new file there is tested without an edit here."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import (
    assert_within_errors,
    datasets,
    engine_for,
    fitted,
    need_torch,
    table,
    term,
)
from numpy.testing import assert_allclose

import simlab
from simlab.core.points import TestSet
from simlab.study.config import catalog
from simlab.study.storage.known_terms import declared

pytestmark = pytest.mark.usefixtures("short_checks")

GROUPS = ("inputs", "noise", "basis", "learner")


OPTIONS = [f"{group}={name}" for group in GROUPS for name in catalog.options(group)]


# Counts have no noise level to set, and tests of their own.
OPTIONS.remove("noise=poisson")
NEEDS = {"learner=best_subset": ["basis.M=9"]}
NEEDS |= {"learner=sklearn": ["learner.estimator=sklearn.svm.SVR"]}


def assert_test_error_agrees(result):
    """The test error uses no quadrature, so it checks the loss independently."""
    errors = term(result, "expected_loss", "se")
    assert_within_errors(result, "test_error", term(result, "expected_loss"), errors)


@pytest.mark.parametrize("words", ["learner=lasso grid=1", "learner=tree grid=3"])
def test_the_independent_check_can_fail(monkeypatch, words):
    loss = TestSet.squared_loss
    monkeypatch.setattr(TestSet, "squared_loss", lambda *arguments: 3 * loss(*arguments))
    with pytest.raises(AssertionError, match="test_error"):
        assert_test_error_agrees(simlab.run(*words.split(), L=30, nodes=256, n_jobs=1))


@pytest.mark.parametrize("dim", [1, 2])
@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.exhaustive
def test_contract(option, dim):
    words = [
        option,
        *NEEDS.get(option, []),
        f"inputs.dim={dim}",
        f"h=sin(3*x1) + x{dim}",
        "n_jobs=1",
    ]
    if option == "learner=network":
        need_torch()
    if (option, dim) == ("learner=smoothing_spline", 2):
        with pytest.raises(simlab.InputError, match="takes one input"):
            engine_for(*words)
        return
    engine = engine_for(*words)
    if engine.experiment.design and engine.workload().vectorized:
        words.append("L=200")
    else:
        middle = engine.experiment.task.grid[len(engine.experiment.task.grid) // 2]
        words += [
            "L=30",
            "nodes=256",
            *([f"grid={middle}"] if engine.experiment.learner.parameter else []),
        ]
    result = simlab.run(*words, out="run", figures=False)
    frame = result.decomposition

    assert list(frame) == [
        "param",
        "value",
        "term",
        "estimate",
        "se",
        "ci_low",
        "ci_high",
        "reliable",
    ]
    assert np.isfinite(frame[["estimate", "se", "ci_low", "ci_high"]]).all(axis=None)
    assert frame.eval("ci_low <= estimate <= ci_high").all()
    # An unbiased estimate may be under 0. Its interval then reaches down to it, and no further.
    unsigned = frame[[not declared(name).signed for name in frame["term"]]]
    assert (unsigned["ci_low"] >= unsigned["estimate"].clip(upper=0)).all()
    assert_allclose(
        term(result, "bias2") + term(result, "variance"), term(result, "excess_loss"), rtol=1e-10
    )
    assert_allclose(term(result, "noise"), 0.09, rtol=1e-9)
    assert_allclose(term(result, "expected_loss"), term(result, "excess_loss") + 0.09, rtol=1e-9)
    assert_test_error_agrees(result)
    inputs = ["x"] if dim == 1 else ["x1", "x2"]
    assert list(result.pointwise) == ["param", "value", *inputs, "term", "estimate"]

    loaded = simlab.load("run")
    for name in ("decomposition", "pointwise", "fits", "losses", "quantiles", "choices"):
        assert getattr(loaded, name).equals(getattr(result, name)), name
    assert (loaded.config, loaded.info) == (result.config, result.info)
    if dim == 1:
        assert simlab.run("run/config.yaml").decomposition.equals(frame)


# Two cheap grid values for each learner, and what it needs besides.
SMALL = {
    "sklearn": "learner.estimator=sklearn.svm.SVR learner.param=C grid=[0.1,3]",
    "gp": "learner.noise_sd=0.3 grid=[0.2,1]",
    "best_subset": "basis.M=2 grid=[0,1]",
    "forest": "learner.params.n_estimators=3 grid=[1,3]",
    "mlp": "learner.params.max_iter=20 grid=[0.01,1]",
    "network": "learner.width=4 grid=[2,30]",
    "least_squares": "",
    **dict.fromkeys(["ridge", "lasso", "bayes", "kernel_ridge", "local"], "grid=[0.1,2]"),
    "smoothing_spline": "grid=[0.001,1]",
}
# The terms that a learner has in a simulation and on a table, tuned or not.
OWN_TERMS = {
    **dict.fromkeys(["ridge", "least_squares", "pcr"], ("degrees_of_freedom", "weight_norm2")),
    **dict.fromkeys(["kernel_ridge", "local", "smoothing_spline"], ("degrees_of_freedom",)),
    **dict.fromkeys(["gp", "bayes"], ("degrees_of_freedom", "posterior_variance")),
    **dict.fromkeys(["bagging", "forest"], ("diversity",)),
    "lasso": ("nonzeros", "weight_norm2"),
}
REFUSED = {("least_squares", "tuned"): "has no grid", ("bayes", "table"): "needs the true β"}
LEARNERS = sorted(catalog.options("learner").keys() - {"tuned"})


def words_for(learner, data, mode):
    if learner == "network":
        need_torch()
    x, t = table(80)
    pd.DataFrame({"x": x[:, 0], "t": t}).to_csv("t.csv", index=False)
    words = [*SMALL.get(learner, "grid=[1,3]").split(), "n_jobs=1"]
    words += (
        ["learner=tuned", f"learner.of={learner}"] if mode == "tuned" else [f"learner={learner}"]
    )
    return words + (["data.path=t.csv", "data.target=t"] if data == "table" else ["nodes=128"])


def own_mean(fit):
    return np.mean(fit.predict(fit.x) - fit.t) ** 2 + fit.value


@pytest.mark.parametrize("mode", ["plain", "tuned"])
@pytest.mark.parametrize("data", ["simulation", "table"])
@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.exhaustive
def test_every_learner_on_every_problem(learner, data, mode):
    words = [*words_for(learner, data, mode), "L=6"]
    if message := REFUSED.get((learner, mode)) or REFUSED.get((learner, data)):
        with pytest.raises(simlab.InputError, match=message):
            simlab.run(*words)
        return
    result = simlab.run(*words, metrics=[own_mean], out="run", figures=False)
    frame, terms = result.decomposition, result.info["terms"]
    assert np.isfinite(frame[["estimate", "se", "ci_low", "ci_high"]]).all(axis=None)
    assert {"train_error", "own_mean", *OWN_TERMS.get(learner, ())} <= terms.keys()
    parts = [name for name in terms if declared(name).role in ("bias", "variance", "noise")]
    assert_allclose(sum(term(result, name) for name in parts), term(result, "expected_loss"))
    assert simlab.load("run").decomposition.equals(frame)

    # A metric changes no other term.
    others = frame[~frame["term"].isin(["own_mean", "own_mean.all_rows"])].reset_index(drop=True)
    pd.testing.assert_frame_equal(simlab.run(*words).decomposition, others, rtol=1e-9, atol=1e-14)

    if mode == "tuned":
        fixed, loss = (
            simlab.run(*words_for(learner, data, "plain"), "L=6"),
            result.info["dataset_loss"],
        )
        assert_allclose(result.choices[loss], term(fixed, loss), rtol=1e-7)
        assert result.choices["share"].sum() == pytest.approx(1)
        assert set(fixed.info["terms"]) - set(terms) <= {"structural_error", "estimation_error"}


@pytest.mark.parametrize("mode", ["plain", "tuned"])
@pytest.mark.parametrize("learner", LEARNERS)
def test_fit_is_pure_and_takes_any_rows(learner, mode):
    mode = "plain" if (learner, mode) in REFUSED else mode
    engine = engine_for(*words_for(learner, "simulation", mode))
    data, rows = datasets(engine, range(2)), np.arange(3, 20)
    part = replace(
        data, **{key: getattr(data, key)[:, rows].copy() for key in ("x", "t", "h", "sd")}
    )
    fits = fitted(engine, data.take(rows))
    first, again, anew = (
        each.predict(data)[0].y.values() for each in (fits, fits, fitted(engine, part))
    )
    assert np.isfinite(first).all()
    assert np.array_equal(first, again)
    assert_allclose(first, anew, rtol=1e-6, atol=1e-9)
    assert not np.allclose(first, fitted(engine, data).predict(data)[0].y.values())
    assert np.array_equal(data.t, datasets(engine, range(2)).t)
