import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import pandas as pd
import pytest
from threadpoolctl import threadpool_info

import simlab
from simlab.config import catalog


def test_the_public_names():
    assert all(hasattr(simlab, name) for name in simlab.__all__)
    with pytest.warns(simlab.SimlabWarning, match="edge") as caught:
        assert isinstance(simlab.run(grid=[5, 10]), simlab.Result)
    assert caught[0].filename == __file__


@pytest.mark.slow
def test_runs_from_several_threads_give_the_serial_numbers_and_leave_no_state():
    def state():
        threads = [library["num_threads"] for library in threadpool_info()]
        return dict(matplotlib.rcParams), threads, list(warnings.filters)

    def run(basis, out=None):
        return simlab.run(basis=basis, grid=1, L=30, out=out).decomposition

    bases = ["fourier", "legendre", "tanh"]
    serial, before = [run(basis, f"{basis} alone") for basis in bases], state()
    catalog._composed_once.cache_clear()
    with ThreadPoolExecutor(3) as pool:
        assert all(map(pd.DataFrame.equals, pool.map(run, bases, bases), serial))
    assert state() == before
