"""The noise on the targets: a family with mean 0 and variance 1, and a level."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from simlab.common.arrays import Array
from simlab.common.component import Component, Number, Positive, Registry
from simlab.common.errors import InputError
from simlab.common.streams import standard_normal
from simlab.problems.functions import Function


@dataclass(frozen=True)
class NoiseLevel:
    """sd(x), given as itself or as the precision β(x) = 1/sd(x)²."""

    function: Function
    is_precision: bool

    def __call__(self, x: Array) -> Array:
        """The standard deviation at points (..., d)."""
        return self.function(x) ** -0.5 if self.is_precision else self.function(x)

    def checked(self, x: Array) -> Array:
        """The standard deviation at points (P, d), or an error that says where there is none."""
        values = self.function.checked(x)
        allowed = values > 0 if self.is_precision else values >= 0
        rule = "must be above 0" if self.is_precision else "must not be negative"
        if not allowed.any():
            raise InputError(
                f"{self.function.key}: {rule}, but is {values[0]:g}. For no noise, set noise.sd=0."
            )
        self.function.require(allowed, x, f"{rule}, but is {values[allowed.argmin()]:g}")
        return self(x)


class Noise(Component):
    """A family of noise. Exactly one of `sd`, `beta` and `snr` is set."""

    sd: Any
    beta: Any
    snr: Positive | None = None

    def level(self, dim: int, signal: Callable[[], float]) -> NoiseLevel:
        """The noise level as a function of `dim` inputs. `signal` gives the variance of h."""
        if self.snr is not None:
            if (variance := signal()) == 0:
                raise InputError("noise.snr: h is constant, so there is no signal. Set noise.sd.")
            # Rounded, so that every processor draws the same targets.
            sd = f"{np.sqrt(variance / self.snr):.13g}"
            return NoiseLevel(Function.read("noise.snr", sd, dim), is_precision=False)
        if self.beta is not None:
            return NoiseLevel(Function.read("noise.beta", self.beta, dim), is_precision=True)
        if self.sd is None:
            raise InputError("noise.sd: has no value. Set noise.sd or noise.beta.")
        return NoiseLevel(Function.read("noise.sd", self.sd, dim), is_precision=False)

    @abstractmethod
    def standard(self, uniform: Array) -> Array:
        """Draws with mean 0 and variance 1, from three uniform numbers each (the last axis)."""

    @abstractmethod
    def shape(self, z: Array) -> Array:
        """The density of those draws, up to a factor."""


NOISES = Registry[Noise]("simlab.problems")


@NOISES.add("gaussian")
class GaussianNoise(Noise):
    """Normal noise."""

    def standard(self, uniform: Array) -> Array:
        return standard_normal(uniform)

    def shape(self, z: Array) -> Array:
        return np.exp(-(z**2) / 2)


@NOISES.add("laplace")
class Laplace(Noise):
    """Double-exponential noise."""

    def standard(self, uniform: Array) -> Array:
        sign = np.sign(np.cos(2 * np.pi * uniform[..., 1]))
        return sign * -np.log1p(-uniform[..., 0]) / np.sqrt(2)

    def shape(self, z: Array) -> Array:
        return np.exp(-np.sqrt(2) * np.abs(z))


@NOISES.add("student_t")
class StudentT(Noise):
    """Student's t with `df` degrees of freedom."""

    df: Annotated[Number, Field(gt=2)]

    def standard(self, uniform: Array) -> Array:
        # A coordinate of the spherical bivariate t, whose radius has a closed-form quantile.
        radius2 = (self.df - 2) * np.expm1(-2 / self.df * np.log1p(-uniform[..., 0]))
        return np.sqrt(radius2) * np.cos(2 * np.pi * uniform[..., 1])

    def shape(self, z: Array) -> Array:
        return (1 + z**2 / (self.df - 2)) ** (-(self.df + 1) / 2)


@NOISES.add("bimodal")
class Bimodal(Noise):
    """An even mixture of two normals, at ± `separation` standard deviations."""

    separation: Annotated[Number, Field(ge=0, le=1)]

    def standard(self, uniform: Array) -> Array:
        mode = np.where(uniform[..., 2] < 0.5, -self.separation, self.separation)
        return mode + np.sqrt(1 - self.separation**2) * standard_normal(uniform)

    def shape(self, z: Array) -> Array:
        # Two single values would be too thin to see.
        variance = max(1 - self.separation**2, 1e-3)
        return sum(np.exp(-((z + s * self.separation) ** 2) / (2 * variance)) for s in (-1, 1))  # type: ignore[return-value]
