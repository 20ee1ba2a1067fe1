"""The split of any loss in a simulation, whose nodes have the true mean or observed targets."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from simlab.core.arrays import Array, squared_norm
from simlab.core.curves import Curves
from simlab.core.inference.estimate import Bounds, Deviations
from simlab.core.inference.intervals import as_squared_length
from simlab.core.losses import Squared
from simlab.core.moments import Moments
from simlab.core.problem import codes_of
from simlab.core.terms import POINTWISE
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.metrics.base import Batch, Estimates, Values, at_least_noise, with_bias_bounds
from simlab.engines.metrics.decomposition import (
    CodeDecomposition,
    flat_codes,
    plus_noise,
    without_least,
)
from simlab.engines.metrics.split import PLUGINS
from simlab.simulation.experiment import Simulation
from simlab.simulation.metrics.squared import BlockDecomposition

if TYPE_CHECKING:
    from simlab.simulation.problem import Simulated


class KnownTruthDecomposition(CodeDecomposition):
    """The true mean is known at the nodes. The loss of predicting it is the term `noise`."""

    @cached_property
    def constants(self) -> dict[str, Array]:
        return {"noise": np.full(len(self.experiment.grid.values), self.experiment.test_set.noise)}

    def reduce(self, moments: Mapping[str, Moments], values: Values) -> dict[str, Array]:
        return super().reduce(moments, values) | _losses(values["loss"], values["noise"])

    def deviations(self, run: Accumulator, sample: Accumulator, found: Values) -> Deviations:
        nodes = self.experiment.nodes
        code = run.pooled("code")
        if nodes.noise_deviations is None:
            return {}
        # Each part is a function of the mean code, plus a multiple of the mean loss.
        at_0, at_1 = (self._split(code, np.full(len(code.count), level)) for level in (0.0, 1.0))
        parts = {
            name: nodes.deviations(part).T + nodes.integrate(at_1[name] - part) * found["loss"]
            for name, part in at_0.items()
        }
        return parts | _losses(found["loss"], nodes.noise_deviations[:, None])

    def refine(self, run: Accumulator, estimates: Estimates) -> Estimates:
        found = at_least_noise(self, estimates)
        nodes = self.experiment.nodes
        if isinstance(self.experiment.problem.loss, Squared):
            groups = run.measures["code"]
            scale = nodes.scale
            mean = (groups.mean - nodes.truth[:, 0]) * scale
            errors = Moments(groups.count, mean, groups.scatter * scale[0] ** 2)
            found["bias2"] = as_squared_length(estimates["bias2"], errors, None)
        if not self._has_votes:
            return found
        # At a single test point, each fit is either right or wrong, and the loss is a rate.
        worst = nodes.integrate(1 - nodes.truth.min(axis=-1) - self._least)
        if not estimates["noise"].se.any():
            for name, least in (("excess_loss", 0.0), ("expected_loss", self.constants["noise"])):
                bounds = Bounds(least, least + worst)
                found[name] = estimates[name].as_rate(run.pooled("loss"), bounds)
        bounds_of_bias = self._undecided(run, estimates["bias"], self._nodes_are_in_line)
        return found | with_bias_bounds(estimates, bounds_of_bias)

    @property
    def _nodes_are_in_line(self) -> bool:
        return False


class NoisyTruthDecomposition(KnownTruthDecomposition):
    """The nodes have observed targets in place of the true mean, so the bias holds the noise."""

    loss_term = "expected_loss"

    @cached_property
    def constants(self) -> dict[str, Array]:
        return {}

    def reduce(self, moments: Mapping[str, Moments], values: Values) -> dict[str, Array]:
        return _of_noisy_targets(super().reduce(moments, {**values, "noise": np.zeros(1)}))

    def deviations(self, run: Accumulator, sample: Accumulator, found: Values) -> Deviations:
        return _of_noisy_targets(super().deviations(run, sample, found))

    def refine(self, run: Accumulator, estimates: Estimates) -> Estimates:
        if not self._has_votes:
            return {}
        bounds = self._undecided(run, estimates["bias_plus_noise"], in_line=False)
        return with_bias_bounds(estimates, plus_noise(bounds))


class SimulatedCodeDecomposition(KnownTruthDecomposition):
    """A simulation also has the split along x."""

    experiment: Simulation

    @property
    def _nodes_are_in_line(self) -> bool:
        return self.experiment.problem.node_rule(None).on_panels

    def measure(self, batch: Batch) -> Observations:
        seen = super().measure(batch)
        seen.add(measure_along_x(self.experiment.problem, batch))
        return seen

    def arrays(self, run: Accumulator, found: Values) -> dict[str, Array]:
        return split_along_x(self.experiment.problem, run)


class BrierInBlocks(BlockDecomposition):
    """The excess Brier score is the squared error of the probabilities, so blocks serve it too.

    The error of a fit has an entry for each class and each node of its block, class by class.
    """

    def measure(self, batch: Batch) -> Observations:
        nodes = batch.test_set
        differences = batch.at(nodes).y.values() - nodes.truth
        # Two classes have errors of the same size, and their score is halved.
        classes = differences[..., 1:] if differences.shape[3] == 2 else differences
        error = (classes.mT * nodes.scale).reshape(*classes.shape[:2], -1)
        seen = measure_along_x(self.experiment.problem, batch)
        seen.measures |= {"error": error, "loss": nodes.squared_loss(error)}
        seen.deviations["squared error"] = nodes.deviations(squared_norm(classes))
        return seen

    def _of_squares(self, error: Array) -> Array:
        nodes = self.experiment.test_set
        by_class = error.reshape(len(error), -1, len(nodes.weights))
        return nodes.error_deviations(by_class).sum(axis=1)

    def arrays(self, run: Accumulator, found: Values) -> dict[str, Array]:
        return split_along_x(self.experiment.problem, run)


def measure_along_x(problem: "Simulated", batch: Batch) -> Observations:
    """Return the codes, the losses and the curves of the fits at the shown points."""
    codes = codes_of(problem.loss, batch.at(batch.shown).y)
    losses = problem.loss.of(codes, problem.truth(problem.shown))
    curves = {"code": Curves(flat_codes(codes)), "loss": Curves(losses)}
    return Observations(curves=curves, spreads={"fit": batch.curve(batch.shown)})


def split_along_x(problem: "Simulated", run: Accumulator) -> dict[str, Array]:
    """Return the pointwise terms, from what `measure_along_x` gave."""
    losses = run.curves["loss"]
    truth = problem.truth(problem.shown)
    loss = losses.average[..., 0]
    mean_code = run.curves["code"].average.reshape(-1, *truth.shape)
    least = problem.loss.least(truth)
    terms = without_least(problem.loss.split(mean_code, loss, truth, losses.count), least)
    terms |= _losses(loss - least, problem.bayes_loss(problem.shown))
    return {POINTWISE + name: values for name, values in terms.items()}


def _losses(excess: Array, noise: Array) -> dict[str, Array]:
    return {"noise": noise + 0 * excess, "excess_loss": excess, "expected_loss": excess + noise}


def _of_noisy_targets(terms: dict[str, Array]) -> dict[str, Array]:
    unknown = ("noise", "excess_loss", *PLUGINS)
    return plus_noise({name: values for name, values in terms.items() if name not in unknown})
