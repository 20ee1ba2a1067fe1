from unittest.mock import Mock

import numpy as np
import pytest
from helpers import term
from numpy.testing import assert_allclose

import simlab
from simlab.learners.linear.spectrum import thin_svd


@pytest.mark.parametrize("engine", ["monte_carlo", "integrated"])
@pytest.mark.parametrize(
    "words",
    [
        "basis.s=0.3",
        "basis=polynomial basis.M=13 learner.penalize_intercept=true",
        "basis=wavelet noise.sd=0.1+x",
        "basis=spline learner=bayes noise.sd=1",
    ],
)
@pytest.mark.parametrize("least", [0.003, 0.01, 0.03, 0.1, 1])
@pytest.mark.statistical
def test_a_tiny_penalty_on_the_grid_changes_no_other_row(words, least, engine):
    """Without one, the quicker factorisation serves from some penalty on."""
    alone, beside = (
        simlab.run(*words.split(), grid=grid, engine=engine, replay=3)
        for grid in ([least], [1e-30, least])
    )
    for name in ("excess_loss", "train_error", "degrees_of_freedom"):
        assert_allclose(term(alone, name), term(beside, name)[1:], rtol=1e-11)


def test_a_batch_mixes_both_factorisations_and_a_broken_matrix():
    matrices = np.random.default_rng(0).normal(size=(3, 8, 5)) * np.c_[[1, 1e3, np.nan]][:, None]
    left, singular, right = thin_svd(matrices, least_penalty=1)
    assert_allclose(left * singular[:, None] @ right, matrices, rtol=1e-10)
    assert_allclose(np.sort(singular[:2]), np.sort(np.linalg.svdvals(matrices[:2])))


def test_an_svd_that_does_not_converge_is_done_another_way(monkeypatch):
    expected = simlab.run(grid=[0, 1], basis="fourier", replay=0)
    monkeypatch.setattr(np.linalg, "svd", Mock(side_effect=np.linalg.LinAlgError))
    result = simlab.run(grid=[0, 1], basis="fourier", replay=0)
    assert_allclose(term(result, "excess_loss"), term(expected, "excess_loss"), rtol=1e-9)
