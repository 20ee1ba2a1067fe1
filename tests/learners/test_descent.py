import re

import numpy as np
import pytest
from helpers import Case, term
from numpy.testing import assert_allclose

import simlab


@pytest.mark.parametrize("rate", [None, 0.05, 0.55])
def test_gradient_descent_against_a_loop(rate):
    case = Case("learner=gradient_descent", f"learner.rate={rate}", "grid=[0,1,2,7,300]")
    for (design, t), fits in zip(case.datasets, case.fits, strict=True):
        step, w, path = rate or len(t) / (2 * np.linalg.norm(design, 2) ** 2), np.zeros(25), []
        for _ in range(301):
            path.append(case.shown @ w)
            w = w - step * 2 / len(t) * design.T @ (design @ w - t)
        assert_allclose(fits, np.array(path)[[0, 1, 2, 7, 300]], atol=1e-9)


@pytest.mark.statistical
def test_a_diverging_rate_is_reported_with_one_that_is_stable():
    words = ("learner=gradient_descent", "grid=[1,10,10000]")
    result = simlab.run(*words, "learner.rate=1")
    (message,) = [warning for warning in result.warnings if "diverges" in warning]
    assert np.isfinite(term(result, "excess_loss")).tolist() == [True, True, False]
    stable = simlab.run(*words, re.search(r"learner.rate=[\d.]+", message)[0])
    assert not any("diverges" in warning for warning in stable.warnings)


def test_the_default_rate_is_stable_on_any_scale():
    result = simlab.run(
        "learner=gradient_descent",
        "basis=polynomial",
        "basis.M=4",
        "inputs=normal",
        "inputs.sd=30",
        L=200,
    )
    assert (np.diff(term(result, "train_error")) <= 0).all()
