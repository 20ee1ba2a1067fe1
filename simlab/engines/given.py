"""Predictions that were made elsewhere."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from simlab.arrays import Array
from simlab.engines.base import Engine
from simlab.engines.moments import Moments
from simlab.engines.tally import GROUPS, Observations
from simlab.engines.terms import mean_of
from simlab.engines.workload import Workload
from simlab.learners.base import NO_PARAMETER
from simlab.learners.outputs import floored
from simlab.losses import Loss


@dataclass(frozen=True)
class Given(Engine):
    """`predictions` (fits, P, C) against `truth` (P, C), which is `noisy` if it was observed."""

    predictions: Array
    truth: Array
    loss: Loss
    noisy: bool

    draw = "fit"

    @property
    def parameter(self) -> str:
        return NO_PARAMETER

    @property
    def values(self) -> Array:
        return np.zeros(1)

    @property
    def workload(self) -> Workload:
        return Workload(32 * self.truth.size, GROUPS, GROUPS, batched=True)

    def observe(self, draws: range) -> Observations:
        predictions = self.predictions[draws.start : draws.stop]
        codes = self.loss.encode(predictions)
        losses = self.loss.of(codes, self.truth).mean(axis=1)
        measures = {"code": codes.reshape(len(draws), 1, -1), "loss": losses[:, None]}
        return Observations(None, measures, {}, floored(self.loss, predictions, self.truth, draws))

    def read(self, moments: Mapping[str, Moments]) -> dict[str, Array]:
        code, loss = moments["code"], mean_of(moments["loss"])
        mean_code = mean_of(code).reshape(*code.count.shape, *self.truth.shape)
        # The split is linear in the mean loss, so its average may stand in for it at each point.
        parts = self.loss.split(mean_code, loss, self.truth, code.count[..., None])
        names = {self.loss.bias: f"{self.loss.bias}_plus_noise"} if self.noisy else {}
        terms = {names.get(name, name): part.mean(axis=-1) for name, part in parts.items()}
        return terms | {"expected_loss": loss[..., 0]}
