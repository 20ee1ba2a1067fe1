import numpy as np
import pytest
from helpers import engine_for
from numpy.testing import assert_allclose
from scipy import special
from sklearn.preprocessing import PolynomialFeatures, SplineTransformer

from simlab.core.points import Points

X = np.linspace(-1, 3, 41)[:, None]


U = (X + 1) / 4


CENTRES = np.linspace(-1, 3, 5)


def features(*words, x=X):
    design = engine_for("inputs.low=-1", "inputs.high=3", "h=1", *words).experiment.design(x)
    assert (design[:, 0] == 1).all()
    return design[:, 1:]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("basis=linear", X),
        ("basis=polynomial basis.M=4", X ** [1, 2, 3]),
        ("basis=legendre basis.M=4", special.eval_sh_legendre([1, 2, 3], U) * np.sqrt([3, 5, 7])),
        ("basis=gaussian basis.M=6", np.exp(-((X - CENTRES) ** 2) / 2)),
        ("basis=gaussian basis.M=6 basis.s=0.3", np.exp(-((X - CENTRES) ** 2) / 0.18)),
        ("basis=sigmoid basis.M=6 basis.s=0.3", special.expit((X - CENTRES) / 0.3)),
        ("basis=tanh basis.M=6", np.tanh(X - CENTRES)),
        ("basis=fourier basis.M=4", np.sin(2 * np.pi * U * [1, 1, 2] + [0, np.pi / 2, 0])),
        ("basis=spline basis.M=8", SplineTransformer(n_knots=5).fit_transform(X)),
        ("basis=spline basis.M=6 basis.degree=1", SplineTransformer(5, 1).fit_transform(X)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_basis_functions(words, expected):
    assert_allclose(features(*words.split()), expected, atol=1e-12)


def test_monomials_of_several_inputs():
    x = np.random.default_rng(0).normal(size=(9, 3))
    expected = PolynomialFeatures(3, include_bias=False).fit_transform(x)[:, :14]
    assert_allclose(features("basis=polynomial", "basis.M=15", "inputs.dim=3", x=x), expected)


@pytest.mark.parametrize("family", ["haar", "db2", "db4"])
def test_wavelets_are_orthonormal(family):
    x = -1 + 4 * (np.arange(2**14)[:, None] + 0.5) / 2**14
    design = np.c_[np.ones(len(x)), features("basis=wavelet", f"basis.family={family}", x=x)]
    assert_allclose(design.T @ design / len(x), np.eye(16), atol=1e-3)


def test_haar_runs_from_coarse_to_fine_and_keeps_its_right_end():
    expected = [[1, 2**0.5, 0], [1, -(2**0.5), 0], [-1, 0, -(2**0.5)]]
    assert_allclose(
        features("basis=wavelet", "basis.M=4", x=np.array([[-1], [0.5], [3]])), expected
    )


def test_random_fourier_features_approach_the_gaussian_kernel():
    phi = features("basis=random_fourier", "basis.M=4001", "basis.s=0.7", "nodes=64", "grid=1")
    assert_allclose(phi @ phi.T, np.exp(-((X - X.T) ** 2) / 0.98), atol=5 / np.sqrt(4000))


@pytest.mark.parametrize("redraw", [True, False])
def test_random_features_are_drawn_anew_only_on_request(redraw):
    design = engine_for("basis=random_relu", f"basis.redraw={redraw}").experiment.design
    first, second = np.broadcast_to(design.attach(Points(U), range(2)).features, (2, len(U), 25))
    assert np.array_equal(first, second) != redraw
