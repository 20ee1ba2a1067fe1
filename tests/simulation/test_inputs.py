import numpy as np
import pytest
from helpers import datasets, engine_for
from scipy import stats


@pytest.mark.parametrize(
    ("words", "cdf"),
    [
        (("inputs.low=-2",), stats.uniform(-2, 3).cdf),
        (("inputs=stratified",), stats.uniform.cdf),
        (("inputs=normal", "inputs.sd=2"), stats.norm(0, 2).cdf),
    ],
)
def test_inputs_have_their_distribution(words, cdf):
    assert stats.kstest(datasets(engine_for(*words), range(1000)).x.ravel(), cdf).pvalue > 1e-4


def test_stratified_and_grid_inputs():
    x = datasets(engine_for("inputs=stratified", "inputs.dim=2", "h=x1"), range(3)).x
    assert (np.sort(np.floor(25 * x), axis=1) == np.arange(25)[:, None]).all()
    x = datasets(engine_for("inputs=grid", "inputs.dim=2", "h=x1", N=9), range(3)).x
    assert x.tolist() == [[[a, b] for a in (0, 0.5, 1) for b in (0, 0.5, 1)]]
