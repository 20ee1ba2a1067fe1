"""What holds for every option in conf/. A new file there is tested without an edit here."""

import numpy as np
import pytest
from helpers import assert_within_errors, engine_for, need_torch, term
from numpy.testing import assert_allclose

import simlab
from simlab.common.terms import TERMS
from simlab.config import catalog
from simlab.problems.points import TestSet

GROUPS = ("inputs", "noise", "basis", "learner")


OPTIONS = [f"{group}={name}" for group in GROUPS for name in catalog.options(group)]


NEEDS = {"learner=sklearn": ["learner.estimator=sklearn.svm.SVR"]}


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
@pytest.mark.slow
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
    if engine.design and engine.workload.batched:
        words.append("L=200")
    else:
        middle = engine.task.grid[len(engine.task.grid) // 2]
        words += ["L=30", "nodes=256", *([f"grid={middle}"] if engine.learner.uses_grid else [])]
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
    # An estimate may be under 0 where the truth, and so its interval, cannot.
    assert frame.eval("(ci_low <= estimate or ci_low == 0) and estimate <= ci_high").all()
    assert (frame["ci_low"][[not TERMS[name].signed for name in frame["term"]]] >= 0).all()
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
