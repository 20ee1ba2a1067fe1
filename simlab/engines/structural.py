"""The structural error: the loss of y∞, the fit to unlimited data from the training p(x)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simlab.common.arrays import Array, times_transpose
from simlab.common.uncertainty import BiasBound
from simlab.learners.base import Learner
from simlab.learners.fits import Task
from simlab.problems.integration.nodes import Rules
from simlab.problems.points import Points, TestSet
from simlab.problems.samplers import OwnInputs
from simlab.problems.simulated import Simulated

# y∞ of a larger linear model takes longer than the run.
_MOST_WEIGHTS = 2_000
# Student's t for 95%, with the 16 sets of nodes.
_ARM = 2.13


@dataclass(frozen=True)
class Unlimited:
    """y∞ of a learner. `nodes` are where it is tested, with the basis there."""

    learner: Learner
    task: Task
    source: Simulated

    def weights(self, nodes: TestSet, task: Task, draws: range) -> Array | None:
        """Its weights (B, K, M), if they are known."""
        design = task.design
        if design is None or (design.is_linear and design.size > _MOST_WEIGHTS):
            return None
        if not self.source.is_shifted:
            return self.learner.unlimited(nodes, task)
        if isinstance(self.source.inputs, OwnInputs) and not self.source.inputs.is_random:
            return None
        if design.fixed:
            return self.learner.unlimited(self._training.compressed(), task)
        # The error from sampled training nodes would have to be found for every dataset.
        exact = self._training.parts is None
        return self.learner.unlimited(task.attach(self._training, draws), task) if exact else None

    def error(self, weights: Array, nodes: TestSet, shown: Points) -> tuple[Array, Array]:
        """(y∞ − h)², integrated (B, K) and pointwise (B, K, P)."""
        return _loss(weights, nodes), (
            times_transpose(weights, shown.features) - self.source.h(shown.x)
        ) ** 2

    def allowance(self, error: Array, nodes: TestSet, sampled_nodes: int) -> BiasBound:
        """For the error that the training nodes give to y∞ itself."""
        assert self.task.design is not None
        M, training = self.task.design.size, self._training if self.source.is_shifted else None
        if training is None:
            # y∞ is fitted to the very nodes that measure it, which hides about M/Q of its error.
            return BiasBound(above=2 * M / max(sampled_nodes - M, 1) * error * bool(sampled_nodes))
        if training.parts is None:
            return BiasBound()
        parts, losses = np.unique(training.parts), []
        for part in parts:
            weights = (training.parts != part) * len(parts) / (len(parts) - 1)
            fitted = self.learner.unlimited(
                replace(training, weights=weights).compressed(), self.task
            )
            assert fitted is not None
            losses.append(_loss(fitted, nodes)[0])
        # The jackknife's error, and its estimate of the bias.
        arm = _ARM * np.sqrt(len(parts) - 1) * np.std(losses, axis=0)
        bias = (len(parts) - 1) * np.abs(np.mean(losses, axis=0) - error)
        return BiasBound(arm + bias, arm + bias)

    @cached_property
    def _training(self) -> TestSet:
        design = self.task.design
        assert design is not None
        measure = self.source.unshifted.measure(design)
        if not design.fixed:
            return measure
        if measure.parts is None or Rules(self.source.unshifted, design).on_panels:
            return self.task.attach(measure, range(1)).compressed()
        return measure.folded(design.checked)


def _loss(weights: Array, nodes: TestSet) -> Array:
    return nodes.squared_loss(nodes.error(times_transpose(weights, nodes.features)))
