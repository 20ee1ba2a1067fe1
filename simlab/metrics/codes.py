"""The split of any loss, from the fits' mean code at each point of the test set."""

from collections.abc import Mapping
from functools import cached_property
from typing import TypeVar

import numpy as np

from simlab.common.arrays import Array, Mask
from simlab.common.curves import Curves
from simlab.common.losses import PROBABILITY_FLOOR, Deviance, Log, Loss, Squared, ZeroOne
from simlab.common.moments import Moments
from simlab.common.notes import events_where
from simlab.common.terms import POINTWISE
from simlab.inference import votes
from simlab.inference.estimate import BiasBound, Bounds, Deviations, Estimate
from simlab.inference.intervals import as_squared_length
from simlab.metrics.accumulator import Accumulator, Observations
from simlab.metrics.base import (
    Batch,
    Decomposition,
    Estimates,
    Values,
    at_least_noise,
    with_bias_bounds,
)
from simlab.problems.base import codes_of
from simlab.problems.predictions import GivenPredictions
from simlab.problems.simulated import Simulated

Named = TypeVar("Named")

ON_THE_FLOOR = (
    f"Its infinite log loss is counted as that of {PROBABILITY_FLOOR:g}, so the terms depend on "
    "that floor."
)
_NO_COUNT = (
    "On {share}, a fit predicted a mean count of 0 or less where counts occur. Its infinite "
    f"deviance is counted as that of {PROBABILITY_FLOOR:g}, so the terms depend on that floor. Use "
    "a learner whose predictions stay above 0, such as sklearn.linear_model.PoissonRegressor."
)
_NO_PROBABILITY = (
    f"On {{share}}, a class that occurs was given no probability. {ON_THE_FLOOR} Use loss=brier, "
    "or a smoother classifier."
)


class CodeDecomposition(Decomposition):
    """Each draw is one fit, and the central prediction comes from all the draws."""

    def measure(self, batch: Batch) -> Observations:
        loss, nodes = self.experiment.problem.loss, batch.test_set
        codes = codes_of(loss, batch.at(nodes).y)
        excess = loss.of(codes, nodes.truth) - self._least
        seen = Observations({"code": _flat(codes), "loss": nodes.integrate(excess)})
        seen.events = events_where(floored(batch), batch.fits.data.indices, floor_warning(loss))
        if nodes.parts is not None:
            seen.deviations["loss"] = nodes.deviations(excess)
        return seen

    @cached_property
    def _least(self) -> Array:
        """The loss (Q,) of predicting the truth, which no fit can avoid."""
        return self.experiment.problem.loss.least(self.experiment.nodes.truth)

    def _split(self, code: Moments, excess: Array) -> dict[str, Array]:
        """Split the excess loss at each node. The split is linear, so an integral may stand in."""
        loss, truth = self.experiment.problem.loss, self.experiment.nodes.truth
        mean_code = code.average.reshape(*code.count.shape, *truth.shape)
        terms = loss.split(mean_code, excess[..., None] + self._least, truth, code.count[..., None])
        return _without(terms, self._least)

    def reduce(self, moments: Mapping[str, Moments], values: Values) -> dict[str, Array]:
        parts = self._split(moments["code"], values["loss"])
        return {name: self.experiment.nodes.integrate(part) for name, part in parts.items()}

    def _undecided(self, run: Accumulator, bias: Estimate, in_line: bool) -> dict[str, BiasBound]:
        nodes, code = self.experiment.nodes, run.pooled("code")
        shares = code.average.reshape(-1, *nodes.truth.shape)
        return votes.undecided(
            shares, run.pooled("loss"), nodes.truth, nodes.weights, bias, in_line
        )

    @property
    def _has_votes(self) -> bool:
        return isinstance(self.experiment.problem.loss, ZeroOne)


class KnownTruthDecomposition(CodeDecomposition):
    """The true mean is known at the nodes. The loss of predicting it is the term `noise`."""

    @cached_property
    def constants(self) -> dict[str, Array]:
        return {"noise": np.full(len(self.experiment.grid.values), self.experiment.test_set.noise)}

    def reduce(self, moments: Mapping[str, Moments], values: Values) -> dict[str, Array]:
        return super().reduce(moments, values) | _losses(values["loss"], values["noise"])

    def deviations(self, run: Accumulator, sample: Accumulator, found: Values) -> Deviations:
        nodes, code = self.experiment.nodes, run.pooled("code")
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
        found, nodes = at_least_noise(self, estimates), self.experiment.nodes
        if isinstance(self.experiment.problem.loss, Squared):
            groups, scale = run.measures["code"], nodes.scale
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
        problem = self.experiment.problem
        in_line = isinstance(problem, Simulated) and problem.node_rule(None).on_panels
        bounds_of_bias = self._undecided(run, estimates["bias"], in_line)
        return found | with_bias_bounds(estimates, bounds_of_bias)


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

    def measure(self, batch: Batch) -> Observations:
        seen, problem = super().measure(batch), self.experiment.simulated
        codes = codes_of(problem.loss, batch.at(batch.shown).y)
        losses = problem.loss.of(codes, problem.truth(problem.shown))
        seen.curves |= {"code": Curves(_flat(codes)), "loss": Curves(losses)}
        seen.spreads["fit"] = batch.curve(batch.shown)
        return seen

    def arrays(self, run: Accumulator, found: Values) -> dict[str, Array]:
        problem, losses = self.experiment.simulated, run.curves["loss"]
        truth, loss = problem.truth(problem.shown), losses.average[..., 0]
        mean_code = run.curves["code"].average.reshape(-1, *truth.shape)
        least = problem.loss.least(truth)
        terms = _without(problem.loss.split(mean_code, loss, truth, losses.count), least)
        terms |= _losses(loss - least, problem.bayes_loss(problem.shown))
        return {POINTWISE + name: values for name, values in terms.items()}


class PredictionDecomposition(CodeDecomposition):
    """The split of given predictions. If the truth is noisy, the bias holds that noise."""

    loss_term = "expected_loss"

    def reduce(self, moments: Mapping[str, Moments], values: Values) -> dict[str, Array]:
        return self._named(super().reduce(moments, values)) | {"expected_loss": values["loss"]}

    def refine(self, run: Accumulator, estimates: Estimates) -> Estimates:
        if not self._has_votes:
            return {}
        bias = estimates.get("bias") or estimates["bias_plus_noise"]
        return with_bias_bounds(estimates, self._named(self._undecided(run, bias, in_line=False)))

    def _named(self, terms: dict[str, Named]) -> dict[str, Named]:
        assert isinstance(self.experiment.problem, GivenPredictions)
        return plus_noise(terms) if self.experiment.problem.noisy else terms


def _flat(codes: Array) -> Array:
    return codes.reshape(*codes.shape[:2], -1)


def floor_warning(loss: Loss) -> str:
    """Return the message for the datasets that `floored` marks."""
    return _NO_PROBABILITY if loss.classifies else _NO_COUNT


def floored(batch: Batch) -> Mask | bool:
    """Mark the datasets (B,) whose loss depends on the floor of the probabilities."""
    if not isinstance(batch.fits.task.problem.loss, Log | Deviance):
        return False
    y, truth = batch.at(batch.test_set).y.values(), batch.test_set.truth
    y = y if y.ndim == 4 else y[..., None]
    return np.any((y < PROBABILITY_FLOOR) & (truth > 1e-6), axis=(1, 2, 3))


def _without(split: dict[str, Array], least: Array) -> dict[str, Array]:
    """Take the loss of predicting the truth out of the bias terms of a loss's own split."""
    return {name: part - least if name.startswith("bias") else part for name, part in split.items()}


def _losses(excess: Array, noise: Array) -> dict[str, Array]:
    return {"noise": noise + 0 * excess, "excess_loss": excess, "expected_loss": excess + noise}


def _of_noisy_targets(terms: dict[str, Array]) -> dict[str, Array]:
    unknown = ("noise", "excess_loss", "bias2_plugin", "variance_plugin")
    return plus_noise({name: values for name, values in terms.items() if name not in unknown})


def plus_noise(terms: dict[str, Named]) -> dict[str, Named]:
    """Rename the bias, for targets that were observed with noise."""
    return {f"{n}_plus_noise" if n in ("bias", "bias2") else n: v for n, v in terms.items()}
