"""The distribution p(x), and how a dataset's inputs are placed."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from simlab.core import limits
from simlab.core.arrays import Array
from simlab.core.component import Component, Count, Number, Options, Positive
from simlab.core.errors import InputError
from simlab.core.streams import standard_normal


@dataclass(frozen=True)
class Domain:
    """The box [low, high]^dim on which a basis is laid out."""

    low: float
    high: float
    dim: int

    @property
    def width(self) -> float:
        """high − low."""
        return self.high - self.low

    def unit(self, x: Array) -> Array:
        """u = (x − low)/(high − low)."""
        return (x - self.low) / self.width


class Inputs(Component):
    """Independent, identically distributed coordinates."""

    dim: Annotated[Count, Field(le=limits.INPUT_DIMENSIONS)]

    fixed: ClassVar[bool] = False

    @property
    @abstractmethod
    def domain(self) -> Domain:
        """Where the basis is laid out and the curves are shown."""

    @property
    @abstractmethod
    def support(self) -> tuple[float, float]:
        """The interval that holds all of a coordinate's probability."""

    @property
    @abstractmethod
    def distribution(self) -> tuple[object, ...]:
        """What p(x) is, whichever way the training inputs are placed."""

    @abstractmethod
    def density(self, x: Array) -> Array:
        """One coordinate's density, up to a factor."""

    @abstractmethod
    def quantile(self, probability: Array) -> Array:
        """The inverse of one coordinate's distribution function."""

    def sample(self, uniform: Array) -> Array:
        """Independent draws (B, n, d) from p(x), given uniform numbers (B, n, d, 2)."""
        return self.quantile(uniform[..., 0])

    def place(self, uniform: Array) -> Array:
        """The training inputs, given the same."""
        return self.sample(uniform)

    def check(self, N: int) -> None:
        """Refuse settings that cannot give N points."""
        domain = self.domain
        if not 0 < domain.width < limits.MAGNITUDE:
            raise InputError(
                f"inputs.low: {domain.low:g} and inputs.high = {domain.high:g} make no usable "
                "interval. Set inputs.low below inputs.high."
            )


INPUTS = Options[Inputs]("simlab.sources")


@INPUTS.add("uniform")
class Uniform(Inputs):
    """Independent uniform points."""

    low: Number
    high: Number

    @property
    def domain(self) -> Domain:
        return Domain(self.low, self.high, self.dim)

    @property
    def support(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def distribution(self) -> tuple[object, ...]:
        return "uniform", self.low, self.high, self.dim

    def density(self, x: Array) -> Array:
        return np.ones_like(x)

    def quantile(self, probability: Array) -> Array:
        return self.low + (self.high - self.low) * probability


@INPUTS.add("grid")
class Grid(Uniform):
    """The same evenly spaced points, ends included, in every dataset."""

    fixed = True

    def place(self, uniform: Array) -> Array:
        N = uniform.shape[1]
        axis = np.linspace(self.low, self.high, round(N ** (1 / self.dim)))
        # With N = 1 there may be more inputs than numpy allows axes, so no meshgrid.
        strides = len(axis) ** np.arange(self.dim)[::-1]
        return axis[np.arange(N)[:, None] // strides % len(axis)][None]

    def check(self, N: int) -> None:
        super().check(N)
        side = round(N ** (1 / self.dim))
        if side**self.dim != N:
            raise InputError(
                f"N: {N} points do not fill a grid in {self.dim} dimensions. "
                f"Set N={max(side, 2) ** self.dim}, or use inputs=stratified."
            )


@INPUTS.add("stratified")
class Stratified(Uniform):
    """One uniform point in each of N equal cells; a Latin hypercube for several inputs."""

    def place(self, uniform: Array) -> Array:
        cells = np.argsort(uniform[..., 1], axis=1)
        return self.quantile((cells + uniform[..., 0]) / uniform.shape[1])


@INPUTS.add("normal")
class Normal(Inputs):
    """Independent normal points. `low` and `high` place the basis; they do not truncate."""

    mean: Number
    sd: Positive
    low: Number | None
    high: Number | None

    @property
    def domain(self) -> Domain:
        low = self.mean - 3 * self.sd if self.low is None else self.low
        high = self.mean + 3 * self.sd if self.high is None else self.high
        return Domain(low, high, self.dim)

    @property
    def support(self) -> tuple[float, float]:
        return self.mean - 10 * self.sd, self.mean + 10 * self.sd

    @property
    def distribution(self) -> tuple[object, ...]:
        return "normal", self.mean, self.sd, self.dim

    def density(self, x: Array) -> Array:
        return np.exp(-(((x - self.mean) / self.sd) ** 2) / 2)

    def quantile(self, probability: Array) -> Array:
        from scipy.special import ndtri

        return self.mean + self.sd * ndtri(probability)

    def sample(self, uniform: Array) -> Array:
        return self.mean + self.sd * standard_normal(uniform)
