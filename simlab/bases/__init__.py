"""Basis functions. Each is a class here and a file of the same name in conf/basis/."""

from simlab.bases.base import Basis
from simlab.bases.local import Gaussian, Sigmoid, Spline, Tanh
from simlab.bases.polynomial import Legendre, Linear, Polynomial
from simlab.bases.random import RandomFourier, RandomRelu
from simlab.bases.waves import Fourier, Wavelet

BASES: dict[str, type[Basis]] = {
    "linear": Linear,
    "polynomial": Polynomial,
    "legendre": Legendre,
    "gaussian": Gaussian,
    "sigmoid": Sigmoid,
    "tanh": Tanh,
    "fourier": Fourier,
    "spline": Spline,
    "wavelet": Wavelet,
    "random_fourier": RandomFourier,
    "random_relu": RandomRelu,
}
