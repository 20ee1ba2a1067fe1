"""A run limits the libraries to one thread, and then puts them back."""

import os
import subprocess
import sys

import pytest
from helpers import need_torch

pytestmark = [pytest.mark.system, pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")]


def in_new_process(script):
    """In this one, other tests have loaded the libraries already."""
    threads = {f"{name}_NUM_THREADS": "2" for name in ("OMP", "OPENBLAS", "MKL")}
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | threads, capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr.decode()


def test_a_blas_that_only_the_fit_needs_is_limited_too():
    in_new_process("""
import simlab, threadpoolctl
from simlab.learners.linear import lasso

def threads():
    return {p["num_threads"] for p in threadpoolctl.threadpool_info() if p["user_api"] == "blas"}

path, seen, before = lasso.lasso_path, set(), threads()
lasso.lasso_path = lambda *arguments: (path(*arguments), seen.update(threads()))[0]
simlab.run("learner=lasso", "grid=1", "basis.M=5", L=4, n_jobs=1)
assert seen <= {1} and threads() == before, (seen, threads())
assert seen or not before
""")


def test_a_network_leaves_pytorchs_threads_as_they_were():
    need_torch()
    in_new_process("""
import simlab, torch
before = torch.__config__.parallel_info()
simlab.run("learner=network", "learner.width=2", "grid=1", "nodes=64", L=4, n_jobs=1)
assert torch.__config__.parallel_info() == before, torch.__config__.parallel_info()
""")
