"""Datasets drawn from a known problem: t = h(x) + ε, or a label with the probability h(x)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from simlab.common import limits
from simlab.common.arrays import Array
from simlab.common.errors import InputError
from simlab.common.formula import Formula
from simlab.common.losses import Loss
from simlab.common.settings import Settings
from simlab.common.streams import Streams
from simlab.problems import simulated_runs
from simlab.problems.base import PROBLEMS, Datasets, DataSource, Description, Features, Form, Stored
from simlab.problems.covariance import is_matrix_file
from simlab.problems.families import NOISES, Noise, NoiseLevel
from simlab.problems.functions import Function
from simlab.problems.inputs import INPUTS, Distribution, Domain, Inputs, Normal
from simlab.problems.integration import quadrature
from simlab.problems.integration.nodes import USUAL_NODES, Rules
from simlab.problems.linear import LinearModel
from simlab.problems.points import TestSet
from simlab.problems.samplers import OwnInputs, OwnNoise, is_own
from simlab.problems.shift import read_test

SHOWN_POINTS = 201
CROSSED_FITS = 8


@PROBLEMS.add("simulated")
@dataclass(frozen=True)
class Simulated(DataSource):
    """Everything that dataset i depends on, apart from i. The loss is taken under `tested`."""

    loss: Loss
    N: int
    streams: Streams
    engine: str
    h: Function
    inputs: Distribution
    tested: Distribution
    noise: Noise | OwnNoise
    most_nodes: int | None

    classes = np.empty(0)

    @classmethod
    def read(cls, settings: Settings, loss: Loss, form: Form) -> DataSource:
        N, engine, kind = settings["N"], settings["engine"], cls
        if N is None:
            raise InputError("N: has no value. Give the number of points in a dataset.")
        inputs, noise = _read_inputs(settings), _read_noise(settings)
        if loss.classifies:
            if engine != "monte_carlo":
                raise InputError(f"engine: {engine} needs a squared loss. Use engine=monte_carlo.")
            settings.leave_unused("noise", why="a class is drawn with the probability h(x)")
            engine, kind = "classification", SimulatedClasses
        elif isinstance(noise, OwnNoise):
            kind = WithOwnNoise
        h, tested = _read_h(settings, inputs.dim), read_test(settings, inputs)
        streams, nodes = Streams(settings["seed"]), settings["nodes"]
        return kind(loss, N, streams, engine, h, inputs, tested, noise, nodes)

    @classmethod
    def describe(cls, config: Stored, record: Stored, arrays: Stored) -> Description:
        return simulated_runs.describe(config, record, arrays)

    @property
    def domain(self) -> Domain:
        return self.inputs.domain

    @property
    def datasets_per_draw(self) -> int:
        return CROSSED_FITS if self.engine == "crossed" else 1

    @property
    def record(self) -> dict[str, Any]:
        """A config has only the name of a covariance's file, so a number stands for its content."""
        both = (each for each in (self.inputs, self.tested) if isinstance(each, Normal))
        probe = np.cos(np.arange(self.inputs.dim))
        found = [f"{each.moments[1].of(probe):.9g}" for each in both if is_matrix_file(each.cov)]
        return {"covariances": found} if found else {}

    @property
    def linear(self) -> LinearModel | None:
        """h, if it is the linear model."""
        return self.h.rule if isinstance(self.h.rule, LinearModel) else None

    @property
    def is_shifted(self) -> bool:
        """Whether the fits are tested elsewhere than they are trained."""
        return self.tested is not self.inputs

    @property
    def unshifted(self) -> "Simulated":
        """The same problem, tested where it is trained."""
        return replace(self, tested=self.inputs)

    @cached_property
    def noise_known(self) -> bool:
        return bool(self.sd(self.shown).all())

    @cached_property
    def sd(self) -> NoiseLevel:
        """The noise's standard deviation as a function of x."""
        assert isinstance(self.noise, Noise)
        return self.noise.level(self.inputs.dim, self._signal)

    @property
    def shown_sd(self) -> Array:
        """That at the shown points."""
        return self.sd(self.shown)

    @cached_property
    def shown(self) -> Array:
        """The points (P, d) of the pointwise results."""
        if self.domain.dim == 1:
            domains = self.domain, self.tested.domain
            low, high = min(each.low for each in domains), max(each.high for each in domains)
            return np.linspace(low, high, SHOWN_POINTS)[:, None]
        if self.linear:  # Sobol's sequence is slow to set up in many dimensions
            return self.tested.fresh(Streams(0), "shown", range(1), SHOWN_POINTS)[0]
        return self.tested.shown(SHOWN_POINTS)

    def datasets(self, draws: range) -> Iterator[Datasets]:
        yield self.observed(draws, self.inputs.training(self.streams, draws, self.N))

    def test(self, draws: range, size: int) -> Datasets:
        """For each dataset, fresh points from p(x) with fresh noise."""
        x = self.tested.fresh(self.streams, "test inputs", draws, size)
        return self.observed(draws, x, "test noise")

    def observed(self, draws: range, x: Array, purpose: str = "noise") -> Datasets:
        """Datasets at these inputs."""
        assert isinstance(self.noise, Noise)
        noise = self.noise.standard(self.streams.uniform(purpose, draws, x.shape[1], 3))
        h, sd = self.h(x), self.sd(x)
        return Datasets(draws, x, h + sd * noise, h, sd)

    def truth(self, x: Array) -> Array:
        """The best prediction (P, C) at points (P, d)."""
        return self.h(x)[:, None]

    def least_loss(self, x: Array) -> Array:
        """Its expected loss (P,)."""
        return self.sd(x) ** 2

    def measure(self, basis: Features | None) -> TestSet:
        return Rules(self, basis).measure()

    def landmarks(self) -> Array:
        return (self.shown[:8, 0] - self.domain.low) / self.domain.width

    def probe(self, x: Array) -> Array:
        """h and the noise at points (P, d), as the columns that nodes must resolve."""
        return self.checked(x)

    def checked(self, x: Array) -> Array:
        """The columns h and sd at points (P, d), or an error that says where they fail."""
        return np.column_stack([self.h.checked(x), self.sd.checked(x)])

    def check(self) -> None:
        """Refuse a problem whose terms do not exist."""
        x = [self.shown, self.inputs.training(self.streams, range(1), self.N)[0]]
        if isinstance(self.inputs, Inputs):
            x.insert(0, np.repeat([[self.domain.low], [self.domain.high]], self.domain.dim, axis=1))
        values = self.checked(np.concatenate(x))
        if not self.loss.classifies:
            limits.check_scale("h", np.abs(values).max())
        if self.linear and self.sd.function.is_constant and not self.loss.classifies:
            return
        if self.is_shifted:
            self.unshifted.check()
        are_formulas = all(isinstance(each.rule, Formula) for each in (self.h, self.sd.function))
        if not Rules(self, None).on_panels:
            self.checked(self.tested.nodes(self.streams, USUAL_NODES))
        elif are_formulas and not self.is_shifted and not isinstance(self.noise, OwnNoise):
            # The jobs of a sweep over N or the seed have this check in common.
            _check_poles_once(replace(self, N=1, streams=Streams(0)))
        else:
            _check_poles(self)

    def _signal(self) -> float:
        """Var h(x) over the training p(x). It is the same for any seed."""
        if self.linear and (moments := self.inputs.moments):
            return moments[1].of(self.linear.w)
        if isinstance(self.inputs, Inputs) and self.inputs.dim == 1:
            rule = quadrature.refine(
                self.inputs, lambda x: self.h.checked(x)[:, None], quadrature.Effort()
            )
            h, weights = self.h(rule.x), rule.weights
        else:
            count = quadrature.power_of_two(min(2**16, 2**24 // self.inputs.dim))
            h, weights = (
                self.h.checked(self.inputs.nodes(Streams(0), count)),
                np.full(count, 1 / count),
            )
        variance = float(weights @ (h - weights @ h) ** 2)
        return variance if variance > 1e-26 * np.abs(h).max() ** 2 else 0.0


class _WithoutLevel(Simulated):
    """The targets are not h plus a known level of noise."""

    @cached_property
    def sd(self) -> NoiseLevel:
        return NoiseLevel(Function.read("noise.sd", 0, self.inputs.dim), is_precision=False)


class WithOwnNoise(_WithoutLevel):
    """The noise is the user's, so an engine has to measure it on the test points."""

    noise: OwnNoise

    @cached_property
    def shown_sd(self) -> Array:
        return self.noise.rough_sd(self.shown)

    def test(self, draws: range, size: int) -> Datasets:
        return super().test(draws, self.N)

    def observed(self, draws: range, x: Array, purpose: str = "noise") -> Datasets:
        h = self.h(x)
        return Datasets(draws, x, h + self.noise.errors(self.streams, purpose, draws, x), h)

    def check(self) -> None:
        if self.engine == "integrated":
            raise InputError(
                "engine: integrated needs independent errors of a known size, and your own noise "
                "may be correlated. Use engine=monte_carlo."
            )
        super().check()
        self.noise.check(self.inputs.training(Streams(0), range(1), self.N))


class SimulatedClasses(_WithoutLevel):
    """t = 1 with the probability h(x), and else 0. The `noise` has no part in it."""

    classes = np.array([0, 1])

    def truth(self, x: Array) -> Array:
        h = self.h(x)
        return np.stack([1 - h, h], axis=-1)

    def least_loss(self, x: Array) -> Array:
        return self.loss.least(self.truth(x))

    def probe(self, x: Array) -> Array:
        # The Bayes error has a kink where h crosses ½.
        return np.column_stack([self.checked(x)[:, 0], self.least_loss(x)])

    def checked(self, x: Array) -> Array:
        columns = super().checked(x)
        if (outside := (columns[:, 0] < 0) | (columns[:, 0] > 1)).any():
            raise InputError(
                f"h: is {columns[outside][0, 0]:.3g} at x = {x[outside][0, 0]:.3g}, but with a "
                "classification loss it is the probability of class 1. Keep it within [0, 1], "
                "as in 'h=sigmoid(4*sin(2*pi*x))'."
            )
        return columns

    def observed(self, draws: range, x: Array, purpose: str = "noise") -> Datasets:
        h = self.h(x)
        labels = self.streams.uniform(purpose, draws, x.shape[1], 3)[..., 0] < h
        return Datasets(draws, x, labels.astype(int), h)


def _read_inputs(settings: Settings) -> Distribution:
    inputs: Distribution
    if is_own(settings["inputs"]):
        keys = {key: settings[f"inputs.{key}"] for key in ("dim", "low", "high")}
        inputs = OwnInputs.read("inputs", settings["inputs"], keys, settings["N"])
        settings.values["inputs.dim"] = inputs.dim
    else:
        inputs = settings.read(settings.choose("inputs", INPUTS.classes), "inputs")
    inputs.check(settings["N"])
    return inputs


def _read_noise(settings: Settings) -> Noise | OwnNoise:
    if is_own(settings["noise"]):
        return OwnNoise.read(settings["noise"], settings["N"])
    return settings.read(settings.choose("noise", NOISES.classes), "noise")


def _read_h(settings: Settings, dim: int) -> Function:
    if isinstance(settings["h"], str) and settings["h"].strip() == "linear":
        return Function("h", LinearModel.read(settings["h.w"], settings["h.norm"], dim))
    settings.leave_unused("h.w", "h.norm", why="h is not linear")
    return Function.read("h", settings["h"], dim)


def _check_poles(source: Simulated) -> None:
    assert isinstance(source.tested, Inputs)
    rule = quadrature.refine(source.tested, source.checked, quadrature.Effort())
    columns = source.checked(rule.x).T
    for function, values in zip((source.h, source.sd.function), columns, strict=True):
        function.require(~rule.poles(values), rule.x, "is not finite, or is nearly so,")


_check_poles_once = lru_cache(maxsize=16)(_check_poles)
