"""Datasets drawn from a known problem: inputs from p(x), and targets from a family with mean h."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from simlab.core import limits
from simlab.core.arrays import Array
from simlab.core.formula import Formula
from simlab.core.losses import LOSSES, Loss, Squared
from simlab.core.points import FRESH_POINTS, SHOWN_POINTS, Datasets, TestSet
from simlab.core.problem import Config, Description, Domain, Features, Need, Problem, rounding_of
from simlab.core.streams import Streams
from simlab.engines.base import Engine
from simlab.engines.experiment import Experiment
from simlab.simulation.covariance import is_matrix_file
from simlab.simulation.descriptions import describe_simulation
from simlab.simulation.engines import ENGINES, DatasetEngine, check_memory
from simlab.simulation.experiment import Simulation
from simlab.simulation.families import (
    AdditiveNoise,
    Bernoulli,
    Categorical,
    Family,
    GaussianNoise,
    NoiseLevel,
)
from simlab.simulation.functions import Function
from simlab.simulation.inputs import Distribution, Inputs, Normal, Uniform
from simlab.simulation.integration import quadrature
from simlab.simulation.integration.nodes import USUAL_NODES, NodeRule
from simlab.simulation.linear import LinearModel, WeightSpace

_UNIT_INTERVAL = Uniform(low=0, high=1, dim=1)
_USUAL_NOISE = GaussianNoise(sd=0.3)


@dataclass(frozen=True)
class Simulated(Problem):
    """Fits are trained under the p(x) `inputs`, and their loss is taken under `tested`."""

    loss: Loss
    N: int
    streams: Streams
    h: Function
    inputs: Distribution
    tested: Distribution
    family: Family
    most_nodes: int | None

    @classmethod
    def of(
        cls,
        h: Any,
        N: int,
        inputs: Distribution = _UNIT_INTERVAL,
        family: Family = _USUAL_NOISE,
        loss: Loss = LOSSES["squared"],
        tested: Distribution | None = None,
        seed: int = 0,
        nodes: int | None = None,
    ) -> "Simulated":
        """Return the problem with this `h`, which is a formula, a callable or a `Function`.

        With a loss that classifies, h gives the probabilities of the classes, and so the family.
        """
        function = h if isinstance(h, Function) else Function.read("h", h, inputs.dim)
        if loss.classifies:
            (few,) = inputs.fresh(Streams(0), "trial", range(1), FRESH_POINTS)
            function = function.with_classes(few)
            family = Categorical(count=function.classes) if function.classes else Bernoulli()
        family = family.bind(function, inputs, N)
        return cls(loss, N, Streams(seed), function, inputs, tested or inputs, family, nodes)

    def engine(self, experiment: Experiment, name: str) -> Engine:
        simulation = Simulation.of(experiment)
        check_memory(simulation)
        self.check()
        simulation.try_method()
        if name == "monte_carlo" and not simulation.predicts:
            return DatasetEngine(simulation)
        return ENGINES[name](simulation)

    @cached_property
    def lacks(self) -> dict[Need, str]:
        if self.least_noise > 0:
            return {}
        return {Need.KNOWN_NOISE: "needs the true level of the noise, above 0 at every x"}

    @property
    def least_noise(self) -> float:
        return float(self.shown_sd.min()) if self.family.is_known else 0.0

    @property
    def has_fixed_inputs(self) -> bool:
        return self.inputs.fixed

    def true_mean(self, truth: Mapping[str, Any]) -> Function:
        return self.h

    def describe(self, config: Config) -> Description:
        # A config has only the name of a covariance's file, so a number stands for its content.
        both = (each for each in (self.inputs, self.tested) if isinstance(each, Normal))
        probe = np.cos(np.arange(self.inputs.dim))
        files = [f"{each.moments[1].of(probe):.9g}" for each in both if is_matrix_file(each.cov)]
        described = describe_simulation(config, type(self.family), files)
        if self.family.classes <= 2:
            return described
        # The stored curve of h is the probability of one class, so a number stands for the others.
        others = {"probabilities of classes": f"{self.checked(self.shown)[:, 0].mean():.9g}"}
        return described.model_copy(update={"aspects": described.aspects | others})

    @property
    def classes(self) -> np.ndarray:
        return np.arange(self.family.classes)

    @property
    def domain(self) -> Domain:
        return self.inputs.domain

    @cached_property
    def rounding_level(self) -> float:
        h, noise = self.checked(self.shown).T
        return rounding_of(h, np.mean(noise**2))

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
        """This problem, but tested where it is trained."""
        return replace(self, tested=self.inputs)

    @property
    def has_constant_noise(self) -> bool:
        """Whether the noise is added to h, with the same level at every x."""
        return isinstance(self.family, AdditiveNoise) and self.family.level.function.is_constant

    @cached_property
    def shown(self) -> Array:
        """The points (P, d) of the pointwise results."""
        if self.domain.dim == 1:
            domains = self.domain, self.tested.domain
            low = min(each.low for each in domains)
            high = max(each.high for each in domains)
            return np.linspace(low, high, SHOWN_POINTS)[:, None]
        if self.linear:  # Sobol's sequence is slow to set up in many dimensions
            return self.tested.fresh(Streams(0), "shown", range(1), SHOWN_POINTS)[0]
        return self.tested.shown(SHOWN_POINTS)

    @cached_property
    def shown_sd(self) -> Array:
        """The standard deviation (P,) of the noise at the shown points."""
        return self.family.spread(self.shown, self.h(self.shown))

    def datasets(self, indices: range) -> Datasets:
        return self.observed(indices, self.inputs.training(self.streams, indices, self.N))

    def fresh(self, indices: range, size: int = FRESH_POINTS) -> Datasets:
        """Return new test points with new targets, for each dataset."""
        # The user's own noise may hold an N × N covariance.
        size = size if self.family.is_known else self.N
        x = self.tested.fresh(self.streams, "test inputs", indices, size)
        return self.observed(indices, x, "test noise")

    def new_points(self, indices: range, count: int, to_validate: bool = False) -> Datasets:
        if not to_validate:
            return self.fresh(indices, count)
        x = self.inputs.fresh(self.streams, "validation inputs", indices, count)
        return self.observed(indices, x, "validation noise")

    def observed(self, indices: range, x: Array, purpose: str = "noise") -> Datasets:
        """Draw the targets of datasets with these inputs (B, n, d)."""
        h = self.h(x)
        return self.family.sample(Datasets(x, indices=indices, t=h, h=h), self.streams, purpose)

    def truth(self, x: Array) -> Array:
        """Return the best prediction (P, C) at points (P, d)."""
        return self.family.truth(self.h(x))

    def bayes_loss(self, x: Array) -> Array:
        """Return the expected loss (P,) of the best prediction at points (P, d)."""
        return self.family.bayes_loss(self.loss, x, self.h(x))

    def node_rule(self, basis: Features | None, exact: bool = False) -> NodeRule:
        """Return the rule for the nodes. Only the squared loss can make use of a basis."""
        return NodeRule(self, basis if isinstance(self.loss, Squared) else None, exact)

    def test_set(self, basis: Features | None, exact: bool = False) -> TestSet:
        rule = self.node_rule(basis, exact)
        nodes = rule.nodes()
        noise, deviations = self._integrated_noise(nodes)
        nodes = replace(nodes, noise=noise, noise_deviations=deviations)
        if nodes.parts is not None and rule.basis and rule.basis.fixed:
            return nodes.folded(rule.basis.checked)
        return nodes

    def _integrated_noise(self, nodes: TestSet) -> tuple[float, Array | None]:
        """Return the integral of the Bayes loss, and its deviations if the nodes have an error."""
        if isinstance(nodes, WeightSpace):
            if self.has_constant_noise or not self.family.is_known:
                return float(self.bayes_loss(self.shown[:1])[0]), None
            nodes = self.node_rule(None).nodes()
        noise = self.bayes_loss(nodes.x)
        level = float(nodes.integrate(noise))
        return level, None if nodes.parts is None else nodes.deviations(noise - level)

    def fingerprint(self) -> Array:
        return (self.shown[:8, 0] - self.domain.low) / self.domain.width

    def checked(self, x: Array) -> Array:
        """Return h and the noise at points (P, d) as two columns, or say where they fail."""
        h = self.h.checked(x)
        return np.column_stack([self.family.probe(h), self.family.checked(self.loss, x, h)])

    def check(self) -> None:
        """Refuse a problem whose terms do not exist."""
        x = [self.shown, self.inputs.training(self.streams, range(1), self.N)[0]]
        if isinstance(self.inputs, Inputs):
            x.insert(0, np.repeat([[self.domain.low], [self.domain.high]], self.domain.dim, axis=1))
        values = self.checked(np.concatenate(x))
        if not self.loss.classifies:
            limits.check_scale("h", np.abs(values).max())
        if self.linear and (self.has_constant_noise or not self.family.is_known):
            return
        if self.is_shifted:
            self.unshifted.check()
        if self.h.classes or not (isinstance(self.tested, Inputs) and self.tested.dim == 1):
            self.checked(self.tested.nodes(self.streams, USUAL_NODES))
            return
        levels = [self.family.level] if isinstance(self.family, AdditiveNoise) else []
        functions = self.h, *(level.function for level in levels)
        are_formulas = all(isinstance(each.rule, Formula) for each in functions)
        # The jobs of a sweep over N or the seed have this check in common.
        check_poles = _check_poles_once if are_formulas else _check_poles
        check_poles(self.tested, self.h, *levels)


def _check_poles(tested: Inputs, h: Function, *levels: NoiseLevel) -> None:
    def columns(x: Array) -> Array:
        return np.column_stack([h.checked(x), *(level.checked(x) for level in levels)])

    rule = quadrature.refine(tested, columns, quadrature.Effort())
    functions = h, *(level.function for level in levels)
    for function, values in zip(functions, columns(rule.x).T, strict=True):
        function.require(~rule.poles(values), rule.x, "is not finite, or is nearly so,")


_check_poles_once = lru_cache(maxsize=16)(_check_poles)
