import os
import platform
import subprocess

import numpy as np
import pytest
from helpers import QUIET, SIMLAB, assert_same_numbers

import simlab
from simlab.core import points
from simlab.simulation.integration import sobol

WAVELET = ("basis=wavelet", "N=200", "grid=[100]")


@pytest.fixture
def other_processor(monkeypatch):
    """From the call on, a QR has other signs, as it may with another LAPACK."""

    def switch():
        plain = points.triangle_of

        def flipped(matrices):
            triangle = plain(matrices)
            return triangle * (-1.0) ** np.arange(triangle.shape[-2])[:, None]

        monkeypatch.setattr(points, "triangle_of", flipped)

    return switch


@pytest.mark.parametrize(
    "words", [WAVELET, ("inputs.dim=3", "h=x1*x2", "basis=linear", "grid=1", "nodes=256")]
)
@pytest.mark.system
def test_a_checkpoint_keeps_its_coordinates(cli, other_processor, words):
    cli("run", *words, "L=100", *QUIET)
    other_processor()
    assert "computed again" not in cli("resume", "run", "L=200").err
    assert_same_numbers(simlab.load("run"), simlab.run(*words, L=200), rtol=1e-9)


def test_other_random_numbers_from_scipy_are_noticed(cli, monkeypatch):
    words = ("inputs.dim=2", "h=x1*x2", "basis=linear", "grid=1", "nodes=256")
    cli("run", *words, "L=30", *QUIET)
    plain = sobol.shown_points
    monkeypatch.setattr(sobol, "shown_points", lambda *given: plain(*given)[::-1])
    assert "computed again" in cli("resume", "run", "L=60").err
    assert simlab.load("run").pointwise.equals(simlab.run(*words, L=60).pointwise)


@pytest.mark.system
@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 kernel of OpenBLAS")
def test_an_extension_under_another_blas_kernel_equals_a_fresh_run(cli):
    cli("run", *WAVELET, "L=200", *QUIET)
    environment = os.environ | {"OPENBLAS_CORETYPE": "Sandybridge"}
    subprocess.run(
        [*SIMLAB, "resume", "run", "L=400"], env=environment, check=True, capture_output=True
    )
    assert_same_numbers(simlab.load("run"), simlab.run(*WAVELET, L=400), rtol=1e-9)
