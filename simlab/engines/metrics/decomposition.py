"""The split of any loss, from the fits' mean code at each point of the test set."""

from collections.abc import Mapping
from functools import cached_property
from typing import TypeVar

import numpy as np

from simlab.core.arrays import Array, Mask
from simlab.core.inference import votes
from simlab.core.inference.estimate import BiasBound, Estimate
from simlab.core.losses import PROBABILITY_FLOOR, Deviance, Log, Loss, ZeroOne
from simlab.core.moments import Moments
from simlab.core.notes import EventWarning, events_where
from simlab.core.problem import codes_of
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.metrics.base import Batch, Decomposition, Values
from simlab.engines.metrics.split import WITH_NOISE

Named = TypeVar("Named")

ON_THE_FLOOR = (
    f"Its infinite log loss is counted as that of {PROBABILITY_FLOOR:g}, so the terms depend on "
    "that floor."
)
_NO_COUNT = EventWarning(
    "count-floor",
    "On {share}, a fit predicted a mean count of 0 or less where counts occur. Its infinite "
    f"deviance is counted as that of {PROBABILITY_FLOOR:g}, so the terms depend on that floor. Use "
    "a learner whose predictions stay above 0, such as sklearn.linear_model.PoissonRegressor.",
)
_NO_PROBABILITY = EventWarning(
    "probability-floor",
    f"On {{share}}, a class that occurs was given no probability. {ON_THE_FLOOR} Use loss=brier, "
    "or a smoother classifier.",
)


class CodeDecomposition(Decomposition):
    """Each draw is one fit, and the central prediction comes from all the draws."""

    def measure(self, batch: Batch) -> Observations:
        loss, nodes = self.experiment.problem.loss, batch.test_set
        codes = codes_of(loss, batch.at(nodes).y)
        excess = loss.of(codes, nodes.truth) - self._least
        seen = Observations({"code": flat_codes(codes), "loss": nodes.integrate(excess)})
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
        return without_least(terms, self._least)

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


def flat_codes(codes: Array) -> Array:
    """Return codes (B, K, P, C) as one vector for each fit."""
    return codes.reshape(*codes.shape[:2], -1)


def floor_warning(loss: Loss) -> EventWarning:
    """Return the warning for the datasets that `floored` marks."""
    return _NO_PROBABILITY if loss.classifies else _NO_COUNT


def floored(batch: Batch) -> Mask | bool:
    """Mark the datasets (B,) whose loss depends on the floor of the probabilities."""
    if not isinstance(batch.fits.task.problem.loss, Log | Deviance):
        return False
    y, truth = batch.at(batch.test_set).y.values(), batch.test_set.truth
    y = y if y.ndim == 4 else y[..., None]
    return np.any((y < PROBABILITY_FLOOR) & (truth > 1e-6), axis=(1, 2, 3))


def without_least(split: dict[str, Array], least: Array) -> dict[str, Array]:
    """Take the loss of predicting the truth out of the bias terms of a loss's own split."""
    biases = split.keys() & {"bias", "bias2", "bias2_plugin"}
    return split | {name: split[name] - least for name in biases}


def plus_noise(terms: dict[str, Named]) -> dict[str, Named]:
    """Rename the bias, for targets that were observed with noise."""
    return {WITH_NOISE.get(name, name): values for name, values in terms.items()}
