import numpy as np
import pytest

from simlab.core.losses import ZeroOne, one_hot


@pytest.mark.parametrize("fits", [3, 5, 15])
def test_few_votes_give_the_terms_of_many(fits):
    """Where the chance of a vote for the wrong class is uniform, the limits are known."""
    rng, points = np.random.default_rng(fits), 100_000
    votes = one_hot(rng.random((fits, points)) < rng.random(points), 2)
    parts = ZeroOne().split_few(votes, np.array([1.0, 0.0]))
    for name, limit in {"variance": 1 / 4, "bias": 1 / 2, "net_variance": 0}.items():
        assert parts[name].mean() == pytest.approx(limit, abs=4 * parts[name].std() / points**0.5)
