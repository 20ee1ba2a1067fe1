"""t = h(x) + ε: the source of datasets."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simlab.arrays import Array
from simlab.errors import InputError
from simlab.problems import quadrature
from simlab.problems.functions import Function
from simlab.problems.inputs import Inputs
from simlab.problems.noise import Noise, NoiseLevel
from simlab.streams import Streams

SHOWN_POINTS = 201


@dataclass(frozen=True)
class Datasets:
    """A batch: x is (B, n, d); h, sd and the targets t are (B, n)."""

    indices: range
    x: Array
    h: Array
    sd: Array
    t: Array


@dataclass(frozen=True)
class Problem:
    """Everything that dataset i depends on, apart from i."""

    h: Function
    inputs: Inputs
    noise: Noise
    N: int
    streams: Streams

    @cached_property
    def sd(self) -> NoiseLevel:
        """The noise's standard deviation as a function of x."""
        return self.noise.level(self.inputs.dim)

    @cached_property
    def shown(self) -> Array:
        """The points (P, d) of the pointwise results."""
        domain = self.inputs.domain
        if domain.dim == 1:
            return np.linspace(domain.low, domain.high, SHOWN_POINTS)[:, None]
        return quadrature.sobol_points(self.inputs, 256)[:SHOWN_POINTS]

    def training(self, datasets: range) -> Datasets:
        """The training sets with these indices."""
        return self._observe(datasets, self._inputs(datasets), "noise")

    def test(self, datasets: range, size: int) -> Datasets:
        """For each dataset, fresh points from p(x) with fresh noise."""
        uniform = self.streams.uniform("test inputs", datasets, size, self.inputs.dim, 2)
        return self._observe(datasets, self.inputs.sample(uniform), "test noise")

    def truth(self, x: Array) -> Array:
        """The columns h and sd at points (P, d), checked."""
        return np.column_stack([self.h.checked(x), self.sd.checked(x)])

    def check(self) -> None:
        """Refuse a problem whose terms do not exist."""
        domain = self.inputs.domain
        corners = np.repeat([[domain.low], [domain.high]], domain.dim, axis=1)
        self.truth(np.concatenate([corners, self.shown, self._inputs(range(1))[0]]))
        rule = quadrature.refine(self.inputs, self.truth, quadrature.Effort())
        for function, values in zip((self.h, self.sd.function), self.truth(rule.x).T, strict=True):
            function.require(~rule.poles(values), rule.x, "is not finite, or is nearly so,")

    def _inputs(self, datasets: range) -> Array:
        uniform = self.streams.uniform("inputs", datasets, self.N, self.inputs.dim, 2)
        return self.inputs.place(uniform)

    def _observe(self, datasets: range, x: Array, purpose: str) -> Datasets:
        noise = self.noise.standard(self.streams.uniform(purpose, datasets, x.shape[1], 3))
        h, sd = self.h(x), self.sd(x)
        return Datasets(datasets, x, h, sd, h + sd * noise)


class LabelProblem(Problem):
    """t = 1 with probability h(x), and else 0. The `noise` has no part in it."""

    @cached_property
    def sd(self) -> NoiseLevel:
        return NoiseLevel(Function.read("noise.sd", 0, self.inputs.dim), is_precision=False)

    def truth(self, x: Array) -> Array:
        truth = super().truth(x)
        if (outside := (truth[:, 0] < 0) | (truth[:, 0] > 1)).any():
            raise InputError(
                f"h: is {truth[outside][0, 0]:.3g} at x = {x[outside][0, 0]:.3g}, but with a "
                "classification loss it is the probability of class 1. Keep it within [0, 1], "
                "as in 'h=sigmoid(4*sin(2*pi*x))'."
            )
        return truth

    def _observe(self, datasets: range, x: Array, purpose: str) -> Datasets:
        h = self.h(x)
        labels = self.streams.uniform(purpose, datasets, x.shape[1], 3)[..., 0] < h
        return Datasets(datasets, x, h, self.sd(x), labels.astype(float))
