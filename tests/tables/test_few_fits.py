import numpy as np
import pytest

from simlab.core.losses import LOSSES, ZeroOne, one_hot
from simlab.tables.inference.few_fits import bias_indicators, few_fits_bounds, split_few


@pytest.mark.parametrize("fits", [3, 5, 15])
def test_few_votes_give_the_terms_of_many(fits):
    """Where the chance of a vote for the wrong class is uniform, the limits are known."""
    rng, points = np.random.default_rng(fits), 100_000
    votes = one_hot(rng.random((fits, points)) < rng.random(points), 2)
    parts = split_few(ZeroOne(), votes, np.array([1.0, 0.0]))
    for name, limit in {"variance": 1 / 4, "bias": 1 / 2, "net_variance": 0}.items():
        assert parts[name].mean() == pytest.approx(limit, abs=4 * parts[name].std() / points**0.5)


@pytest.mark.parametrize("fits", [3, 5, 15])
@pytest.mark.parametrize("sureness", [1 / 30, 1 / 8, 0.5, 3])
def test_few_votes_allow_for_what_they_cannot_tell(fits, sureness):
    """Each fit votes for class 1 with a known chance, from nearly a coin toss to nearly certain."""
    rng, loss = np.random.default_rng(0), LOSSES["zero_one"]
    z = 4 * rng.normal(size=40_000)
    chance, h = 1 / (1 + np.exp(-sureness * z)), 1 / (1 + np.exp(-z / 2))
    codes, truth = one_hot((rng.random((fits, len(z))) < chance) * 1, 2), np.c_[1 - h, h]
    true = {"bias": np.minimum(h, 1 - h), "variance": np.minimum(chance, 1 - chance)}
    split = split_few(loss, codes, truth)
    allowed = few_fits_bounds(
        loss, np.mean(bias_indicators(loss, codes, truth, split), axis=1), fits
    )
    for name, values in true.items():
        off = values - split[name]
        chance_part = 4 * off.std() / np.sqrt(len(z))
        assert -allowed[name].below - chance_part < off.mean() < allowed[name].above + chance_part
        if sureness == 3:
            assert sum(allowed[name]) < 0.02
