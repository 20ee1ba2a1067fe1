"""The engine for predictions that were made elsewhere."""

from collections.abc import Mapping

import numpy as np

from simlab.common import events
from simlab.common.arrays import Array
from simlab.common.losses import Loss
from simlab.common.moments import Moments
from simlab.common.uncertainty import BiasBound
from simlab.engines.accumulator import JACKKNIFE_GROUPS, Accumulator, Observations
from simlab.engines.base import Engine
from simlab.engines.votes import undecided_votes
from simlab.engines.workload import Workload
from simlab.learners.base import NO_PARAMETER
from simlab.problems.points import TestSet
from simlab.problems.predictions import Predictions


class Predicted(Engine):
    """A draw is the predictions of one fit."""

    source: Predictions

    draw, parameter, values = "fit", NO_PARAMETER, np.zeros(1)

    def __init__(self, source: Predictions) -> None:
        self.source = source

    @property
    def workload(self) -> Workload:
        size = 32 * self.source.truth.size
        return Workload(size, JACKKNIFE_GROUPS, JACKKNIFE_GROUPS, batched=True)

    def observe(self, draws: range) -> Observations:
        loss, truth = self.source.loss, self.source.truth
        made = self.source.made[draws.start : draws.stop]
        codes = loss.encode(made)
        losses = self.measure.integrate(loss.of(codes, truth))
        measures = {"code": codes.reshape(len(draws), 1, -1), "loss": losses[:, None]}
        floored = events.where(events.FLOORED, loss.floored(made, truth), draws)
        return Observations(None, measures, {}, floored)

    def read(self, moments: Mapping[str, Moments]) -> dict[str, Array]:
        loss, mean_loss = self.source.loss, moments["loss"].average[..., 0]
        terms = split_terms(loss, self.measure, moments["code"], mean_loss)
        if self.source.noisy:
            terms[f"{loss.bias}_plus_noise"] = terms.pop(loss.bias)
        return terms | {"expected_loss": mean_loss}

    def allowances(self, tally: Accumulator) -> dict[str, BiasBound]:
        found = undecided_votes(self.source.loss, self.measure, tally.measures["code"].pooled())
        return found | ({"bias_plus_noise": found["bias"]} if found else {})


def split_terms(loss: Loss, measure: TestSet, code: Moments, mean_loss: Array) -> dict[str, Array]:
    """The loss's split, from the moments of the fits' codes at all the measure's points."""
    parts = split_at_points(loss, measure, code, mean_loss)
    return {name: measure.integrate(part) for name, part in parts.items()}


def split_at_points(
    loss: Loss, measure: TestSet, code: Moments, mean_loss: Array
) -> dict[str, Array]:
    """What is integrated. It is linear in the mean loss, whose integral may stand in for it."""
    mean_code = code.average.reshape(*code.count.shape, *measure.truth.shape)
    return loss.split(mean_code, mean_loss[..., None], measure.truth, code.count[..., None])
