"""Datasets drawn from a known problem: inputs from p(x), and targets from a family with mean h."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Annotated, Any

import numpy as np

from simlab.common import limits
from simlab.common.arrays import Array
from simlab.common.component import Component, Trait
from simlab.common.errors import InputError
from simlab.common.formula import Formula
from simlab.common.losses import Loss, Squared
from simlab.common.plugins import is_code
from simlab.common.settings import Settings
from simlab.common.streams import Streams
from simlab.problems.base import PROBLEMS, Config, Description, Features, Problem, rounding_of
from simlab.problems.covariance import is_matrix_file
from simlab.problems.descriptions import describe_simulation
from simlab.problems.families import FAMILIES, AdditiveNoise, Bernoulli, Family, NoiseLevel
from simlab.problems.functions import Function
from simlab.problems.inputs import FRESH_POINTS, INPUTS, Distribution, Domain, Inputs, Normal
from simlab.problems.integration import quadrature
from simlab.problems.integration.nodes import USUAL_NODES, NodeRule
from simlab.problems.linear import LinearModel, WeightSpace
from simlab.problems.points import Datasets, TestSet
from simlab.problems.samplers import OwnInputs, OwnNoise
from simlab.problems.shift import read_test
from simlab.tables.table import Form

SHOWN_POINTS = 201


class LinearKeys(Component):
    """The keys under `h`, for h=linear."""

    w: Annotated[Any, Trait.LIST, Trait.FORMULA]
    norm: Annotated[Any, Trait.FORMULA]


@PROBLEMS.add("simulated")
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
    def read(cls, settings: Settings, loss: Loss, form: Form) -> "Simulated":
        """Build and check the problem that the settings describe."""
        if (N := settings["N"]) is None:
            raise InputError("N: has no value. Give the number of points in a dataset.")
        inputs, family = _read_inputs(settings), _read_family(settings, loss)
        h, tested = _read_h(settings, inputs.dim), read_test(settings, inputs)
        family, streams = family.bind(h, inputs, N), Streams(settings["seed"])
        return cls(loss, N, streams, h, inputs, tested, family, settings["nodes"])

    def describe(self, config: Config) -> Description:
        # A config has only the name of a covariance's file, so a number stands for its content.
        both = (each for each in (self.inputs, self.tested) if isinstance(each, Normal))
        probe = np.cos(np.arange(self.inputs.dim))
        files = [f"{each.moments[1].of(probe):.9g}" for each in both if is_matrix_file(each.cov)]
        return describe_simulation(config, type(self.family), files)

    @property
    def classes(self) -> np.ndarray:
        return np.array(self.family.classes)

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
            low, high = min(each.low for each in domains), max(each.high for each in domains)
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
        return np.column_stack([h, self.family.checked(self.loss, x, h)])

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
        if not (isinstance(self.tested, Inputs) and self.tested.dim == 1):
            self.checked(self.tested.nodes(self.streams, USUAL_NODES))
            return
        levels = [self.family.level] if isinstance(self.family, AdditiveNoise) else []
        functions = self.h, *(level.function for level in levels)
        are_formulas = all(isinstance(each.rule, Formula) for each in functions)
        # The jobs of a sweep over N or the seed have this check in common.
        check_poles = _check_poles_once if are_formulas else _check_poles
        check_poles(self.tested, self.h, *levels)


def has_known_noise(problem: Problem) -> bool:
    """Return whether the datasets come with the sd of their noise, above 0 at every x."""
    if not (isinstance(problem, Simulated) and problem.family.is_known):
        return False
    return bool(problem.shown_sd.all())


def _read_inputs(settings: Settings) -> Distribution:
    inputs: Distribution
    if is_code(settings["inputs"]):
        keys = {key: settings[f"inputs.{key}"] for key in ("dim", "low", "high")}
        inputs = OwnInputs.read("inputs", settings.function("inputs"), keys, settings["N"])
        settings.values["inputs.dim"] = inputs.dim
    else:
        inputs = settings.read(settings.choose("inputs", INPUTS.classes), "inputs")
    inputs.check(settings["N"])
    return inputs


def _read_family(settings: Settings, loss: Loss) -> Family:
    if loss.classifies:
        settings.leave_unused("noise", why="a class is drawn with the probability h(x)")
        return Bernoulli()
    if not isinstance(loss, Squared) and settings["noise"] != "poisson":
        raise InputError(f"noise: the {loss.label} is for counts. Set noise=poisson.")
    if is_code(settings["noise"]):
        return OwnNoise.read(settings.function("noise"), settings["N"])
    return settings.read(settings.choose("noise", FAMILIES.classes), "noise")


def _read_h(settings: Settings, dim: int) -> Function:
    if isinstance(settings["h"], str) and settings["h"].strip() == "linear":
        keys = settings.read(LinearKeys, "h")
        return Function("h", LinearModel.read(keys.w, keys.norm, dim))
    settings.leave_unused(*{"h.w", "h.norm"} - settings.keywords, why="h is not linear")
    return Function.read("h", settings.function("h"), dim)


def _check_poles(tested: Inputs, h: Function, *levels: NoiseLevel) -> None:
    def columns(x: Array) -> Array:
        return np.column_stack([h.checked(x), *(level.checked(x) for level in levels)])

    rule = quadrature.refine(tested, columns, quadrature.Effort())
    functions = h, *(level.function for level in levels)
    for function, values in zip(functions, columns(rule.x).T, strict=True):
        function.require(~rule.poles(values), rule.x, "is not finite, or is nearly so,")


_check_poles_once = lru_cache(maxsize=16)(_check_poles)
