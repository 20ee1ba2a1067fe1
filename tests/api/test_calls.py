import re
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_info, threadpool_limits

import simlab
from simlab.study.config import catalog


def test_the_public_names():
    assert all(hasattr(simlab, name) for name in simlab.__all__)
    with pytest.warns(simlab.SimlabWarning, match="edge") as caught:
        assert isinstance(simlab.run(grid=[5, 10]), simlab.Result)
    assert caught[0].filename == __file__


@pytest.mark.system
@threadpool_limits.wrap(2)
@pytest.mark.usefixtures("short_checks")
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


def test_a_sweep_over_callables_and_estimators():
    functions, models = [lambda x: x, lambda x: 3 * x], ["ridge", Ridge()]
    sweep = simlab.run(sweep={"h": functions, "learner": models}, L=30, n_jobs=1)
    assert sweep.decomposition["h"].nunique() == sweep.decomposition["learner"].nunique() == 2
    alone = simlab.run(h=functions[1], learner=Ridge(), L=30, n_jobs=1)
    assert sweep.runs[3].decomposition.equals(alone.decomposition)


def test_param_and_arrays_in_a_sweep():
    sweep = simlab.run(
        learner=Ridge(), param="alpha", grid=[1, 2], sweep={"N": np.array([5, 9])}, L=4, n_jobs=1
    )
    assert sweep.decomposition.groupby(["N", "param"])["value"].nunique().to_dict() == {
        (5, "alpha"): 2,
        (9, "alpha"): 2,
    }


def test_help_lists_every_key():
    keys = simlab.run(L=2, grid=1).config
    assert [key for key in keys if not re.search(rf"\b{key}\b", simlab.run.__doc__)] == []


def test_a_notebook_shows_a_mistake_in_one_line():
    with pytest.raises(simlab.InputError) as caught:
        simlab.run(Ridge())
    assert caught.value._render_traceback_() == [f"InputError: {caught.value}"]
