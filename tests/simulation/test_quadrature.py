import numpy as np
import pytest
from helpers import term, warned
from scipy.integrate import quad

import simlab


@pytest.mark.parametrize(
    ("h", "mean", "mean_square"),
    [
        ("step", 0.5, 0.5),
        ("x > 0.3137", 0.6863, 0.6863),
        ("x > 0.9999", 1e-4, 1e-4),
        ("sin(200*x)", (1 - np.cos(200)) / 200, 0.5 - np.sin(400) / 800),
        ("sqrt(x)", 2 / 3, 1 / 2),
        ("exp(-((x-0.3)/0.001)^2)", 0.001 * np.sqrt(np.pi), 0.001 * np.sqrt(np.pi / 2)),
    ],
)
def test_rough_functions_are_integrated(h, mean, mean_square):
    result = simlab.run(
        "basis.M=1", "learner=least_squares", "inputs=grid", h=h, engine="integrated"
    )
    assert term(result, "structural_error")[0] == pytest.approx(mean_square - mean**2, rel=1e-6)
    assert not warned(result, "quadrature")


@pytest.mark.parametrize("M", [8, 256])
def test_the_haar_basis_is_integrated(M):
    """It averages over M cells: a line leaves 1/(12M²), and each cell's mean has variance σ²/4."""
    words = ("basis=wavelet", f"basis.M={M}", "learner=least_squares", "inputs=grid", "h=x")
    result = simlab.run(*words, N=4 * M, engine="integrated")
    assert term(result, "structural_error")[0] == pytest.approx(1 / (12 * M**2), rel=1e-9)
    assert term(result, "variance")[0] == pytest.approx(0.09 / 4, rel=1e-9)


def test_one_neighbour_on_a_line_is_integrated():
    result = simlab.run("learner=knn", "grid=1", "h=x", "inputs=grid", engine="integrated")
    assert term(result, "bias2")[0] == pytest.approx(1 / 24**2 / 12, rel=1e-3)


def test_noise_is_integrated_over_normal_inputs():
    result = simlab.run("inputs=normal", "inputs.mean=1", "noise.beta=1+x^2", "grid=1", L=30)
    expected = quad(lambda x: np.exp(-((x - 1) ** 2) / 2) / (1 + x**2), -np.inf, np.inf)[0]
    assert term(result, "noise")[0] == pytest.approx(expected / np.sqrt(2 * np.pi), rel=1e-8)


@pytest.mark.statistical
def test_a_quadrature_that_cannot_be_refined_warns():
    assert warned(simlab.run("h=sin(1e6*x)", "grid=1", L=30), "too coarse for h")
    assert warned(
        simlab.run("basis=fourier", "basis.M=101", "grid=1", nodes=64, L=30), "for the basis"
    )
