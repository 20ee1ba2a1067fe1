import numpy as np
import pytest

from simlab.core.streams import Streams
from simlab.simulation.integration import sobol


def nodes(seed, count, dim=5):
    return sobol.nodes(dim, Streams(seed), count)


def test_each_set_has_one_point_in_each_cell():
    for points in nodes(0, 16 * 64).reshape(64, 16, 5).swapaxes(0, 1):
        assert (np.sort((64 * points).astype(int), axis=0) == np.arange(64)[:, None]).all()
        assert len(np.unique((8 * points[:, :2]).astype(int), axis=0)) == 64


def test_fewer_nodes_are_the_start_of_more():
    assert np.array_equal(nodes(1, 64), nodes(1, 1024)[:64])
    assert not np.isin(nodes(2, 64), nodes(1, 64)).any()


def test_the_sets_are_independent_and_have_no_bias():
    """∫ Π 3x² = 1. If the sets were related, their spread would not predict the mean's."""
    means = np.array(
        [
            (3 * nodes(seed, 256, 3) ** 2).prod(axis=1).reshape(-1, 16).mean(axis=0)
            for seed in range(100)
        ]
    )
    assert means.mean() == pytest.approx(1, abs=4 * means.std() / 40)
    assert means.mean(axis=1).std() == pytest.approx(means.std() / 4, rel=0.25)
