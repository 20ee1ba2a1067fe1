import numpy as np
import pytest
from scipy import stats

from simlab.core.inference.tails import pareto_shape


@pytest.mark.parametrize("shape", [-0.3, 0.2, 0.7, 1.5])
def test_pareto_shape(shape):
    draws = stats.genpareto.rvs(shape, size=(10_000, 40), random_state=0)
    found = pareto_shape(draws, len(draws))
    assert found.mean() == pytest.approx(shape, abs=4 * found.std() / np.sqrt(40) + 0.01)
    top = np.sort(draws[:, 0])[-301:]
    assert found[0] == pytest.approx(stats.genpareto.fit(top[1:] - top[0], floc=0)[0], abs=0.05)
