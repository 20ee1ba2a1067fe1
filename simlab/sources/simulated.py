"""Datasets drawn from a known problem: t = h(x) + ε, or a label with the probability h(x)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from simlab.core import limits
from simlab.core.arrays import Array
from simlab.core.component import Base, Options
from simlab.core.errors import InputError
from simlab.core.formula import Formula
from simlab.core.keys import option_label, show
from simlab.core.losses import Loss
from simlab.core.settings import Settings
from simlab.core.streams import Streams
from simlab.core.uncertainty import DRAWS, NODES
from simlab.sources import quadrature, sobol
from simlab.sources.base import SOURCES, Datasets, DataSource, Description, Features, Form, Stored
from simlab.sources.functions import Function
from simlab.sources.inputs import INPUTS, Domain, Inputs
from simlab.sources.measure import Measure
from simlab.sources.noise import NOISES, Noise, NoiseLevel
from simlab.sources.rules import USUAL_NODES, Rules

SHOWN_POINTS = 201
_FORMULAS = {
    "model": "t = h(x) + ε, where ε has mean 0 and variance 1/β = sd²",
    "terms": "bias² = ∫(ȳ − h)², variance = ∫E[(y − ȳ)²], noise = ∫sd², where ȳ = E[y]",
}


@SOURCES.add("simulated")
@dataclass(frozen=True)
class Simulated(DataSource):
    """Everything that dataset i depends on, apart from i."""

    loss: Loss
    N: int
    streams: Streams
    engine: str
    h: Function
    inputs: Inputs
    noise: Noise
    most_nodes: int | None

    classes = np.empty(0)

    @classmethod
    def read(cls, settings: Settings, loss: Loss, form: Form) -> DataSource:
        inputs = settings.read(settings.choose("inputs", INPUTS.classes), "inputs")
        noise = settings.read(settings.choose("noise", NOISES.classes), "noise")
        N, engine, kind = settings["N"], settings["engine"], cls
        if N is None:
            raise InputError("N: has no value. Give the number of points in a dataset.")
        inputs.check(N)
        if loss.classifies:
            if engine != "monte_carlo":
                raise InputError(f"engine: {engine} needs a squared loss. Use engine=monte_carlo.")
            settings.leave_unused("noise", why="a class is drawn with the probability h(x)")
            engine, kind = "classification", SimulatedClasses
        h, streams = Function.read("h", settings["h"], inputs.dim), Streams(settings["seed"])
        return kind(loss, N, streams, engine, h, inputs, noise, settings["nodes"])

    @property
    def domain(self) -> Domain:
        return self.inputs.domain

    @cached_property
    def noise_known(self) -> bool:
        return bool(self.sd(self.shown).all())

    @cached_property
    def sd(self) -> NoiseLevel:
        """The noise's standard deviation as a function of x."""
        return self.noise.level(self.inputs.dim)

    @cached_property
    def shown(self) -> Array:
        """The points (P, d) of the pointwise results."""
        if self.domain.dim == 1:
            return np.linspace(self.domain.low, self.domain.high, SHOWN_POINTS)[:, None]
        return sobol.shown_points(self.inputs, 256)[:SHOWN_POINTS]

    def datasets(self, draws: range) -> Iterator[Datasets]:
        yield self._observe(draws, self._inputs(draws), "noise")

    def test(self, draws: range, size: int) -> Datasets:
        """For each dataset, fresh points from p(x) with fresh noise."""
        uniform = self.streams.uniform("test inputs", draws, size, self.inputs.dim, 2)
        return self._observe(draws, self.inputs.sample(uniform), "test noise")

    def truth(self, x: Array) -> Array:
        """The best prediction (P, C) at points (P, d)."""
        return self.h(x)[:, None]

    def least_loss(self, x: Array) -> Array:
        """Its expected loss (P,)."""
        return self.sd(x) ** 2

    def measure(self, basis: Features | None) -> Measure:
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
        corners = np.repeat([[self.domain.low], [self.domain.high]], self.domain.dim, axis=1)
        values = self.checked(np.concatenate([corners, self.shown, self._inputs(range(1))[0]]))
        if not self.loss.classifies:
            limits.check_scale("h", np.abs(values).max())
        if self.inputs.dim > 1:
            self.checked(sobol.nodes(self.inputs, self.streams, USUAL_NODES))
        elif all(isinstance(each.rule, Formula) for each in (self.h, self.sd.function)):
            # The jobs of a sweep over N or the seed have this check in common.
            _check_poles_once(replace(self, N=1, streams=Streams(0)))
        else:
            _check_poles(self)

    def _inputs(self, draws: range) -> Array:
        return self.inputs.place(self.streams.uniform("inputs", draws, self.N, self.inputs.dim, 2))

    def _observe(self, draws: range, x: Array, purpose: str) -> Datasets:
        noise = self.noise.standard(self.streams.uniform(purpose, draws, x.shape[1], 3))
        h, sd = self.h(x), self.sd(x)
        return Datasets(draws, x, h + sd * noise, h, sd)

    @classmethod
    def describe(cls, config: Stored, record: Stored, arrays: Stored) -> Description:
        inputs, noise = _option(INPUTS, config["inputs"]), config.get("noise", {})
        setup = {"h": show(config["h"])}
        setup["inputs"] = f"N = {config['N']}, {option_label(config, 'inputs')}"
        target = "Each label is 1 with the probability h(x)"
        if noise:
            setup["noise"] = option_label(config, "noise")
            target = f"Each target is h(x) plus {noise['kind']} noise"
        family = {key: value for key, value in noise.items() if key not in ("sd", "beta")}
        return Description(
            setup=setup,
            method=config["engine"],
            prose=f"A dataset has {config['N']:,} points with {config['inputs']['kind']} inputs. "
            f"{target}. Every integral is over the distribution of the inputs.",
            draw_loss="excess loss of a dataset",
            problem={
                "true functions": _Plotted(config["h"], arrays["x"], arrays["h"]),
                "noise": (family, _Plotted(noise, arrays["x"], arrays["sd"])),
                "input distributions": inputs.distribution,
            },
            pairing={
                DRAWS: (config["seed"], config["replay"], config["N"], inputs.dim),
                NODES: (config["seed"], inputs.dim) if inputs.dim > 1 else (None, 1),
            },
            scope=list(_scope(config, record, inputs.dim)),
            formulas=_FORMULAS if noise else {},
            noise_shape=_option(NOISES, noise).shape if noise else None,
        )


class SimulatedClasses(Simulated):
    """t = 1 with the probability h(x), and else 0. The `noise` has no part in it."""

    classes = np.array([0, 1])

    @cached_property
    def sd(self) -> NoiseLevel:
        return NoiseLevel(Function.read("noise.sd", 0, self.inputs.dim), is_precision=False)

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

    def _observe(self, draws: range, x: Array, purpose: str) -> Datasets:
        h = self.h(x)
        labels = self.streams.uniform(purpose, draws, x.shape[1], 3)[..., 0] < h
        return Datasets(draws, x, labels.astype(int), h)


def _option(options: Options[Base], stored: Stored) -> Base:
    keys = dict(stored)
    return options.classes[keys.pop("kind")](**keys)


def _check_poles(source: Simulated) -> None:
    rule = quadrature.refine(source.inputs, source.checked, quadrature.Effort())
    columns = source.checked(rule.x).T
    for function, values in zip((source.h, source.sd.function), columns, strict=True):
        function.require(~rule.poles(values), rule.x, "is not finite, or is nearly so,")


_check_poles_once = lru_cache(maxsize=16)(_check_poles)


def _scope(config: Stored, record: Stored, dim: int) -> Iterator[str]:
    if record["format"] == 1 and (dim > 1 or config["loss"] == "zero_one"):
        yield (
            "An earlier simlab made this run, and its errors cover only the draws. Run its "
            "config.yaml again for errors that also cover the nodes and any undecided votes."
        )
    if config.get("basis", {}).get("redraw") and "variance_inputs" in record["terms"]:
        yield "variance_inputs is from the inputs and the random features, as both are drawn anew."


@dataclass(frozen=True)
class _Plotted:
    """A function's setting, and its values at points x."""

    setting: Any
    x: Array
    values: Array

    def __eq__(self, other: Any) -> bool:
        """By the values where they can tell: one function has many names, and one name many."""
        if not isinstance(other, _Plotted):
            return False
        if not np.array_equal(self.x, other.x):
            return bool(self.setting == other.setting)
        return bool(np.abs(self.values - other.values).max() <= 1e-12 * np.abs(self.values).max())
