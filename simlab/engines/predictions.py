"""Predictions that were made elsewhere, by fits to independent training sets."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from simlab.core.arrays import Array
from simlab.core.curves import Curves
from simlab.core.inference.constants import JACKKNIFE_GROUPS
from simlab.core.inference.estimate import DRAWS
from simlab.core.losses import LOSSES, Loss
from simlab.core.moments import Moments
from simlab.core.points import Datasets, Points, TestSet
from simlab.core.problem import Config, Description, Domain, Features, Need, Problem, rounding_of
from simlab.core.streams import Streams
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.base import Engine
from simlab.engines.experiment import Experiment
from simlab.engines.metrics.base import Batch, Decomposition, Estimates, Values, with_bias_bounds
from simlab.engines.metrics.decomposition import CodeDecomposition, Named, plus_noise
from simlab.engines.workload import Workload
from simlab.learners.base import Learner
from simlab.learners.fits import Fits, Prediction, Task


@dataclass(frozen=True)
class GivenPredictions(Problem):
    """`made` (fits, P, C) against `truth` (P, C), which is `noisy` if it was observed.

    The training sets are not known, so a dataset is only the number of a fit.
    """

    loss: Loss
    made: Array
    truth: Array
    noisy: bool

    N, streams, domain = 0, Streams(0), Domain(0, 1, 0)

    def engine(self, experiment: Experiment, name: str) -> Engine:
        return PredictionEngine(experiment)

    @property
    def lacks(self) -> dict[Need, str]:
        needs = [need for need in Need if self.noisy or need is not Need.TRUE_MEAN]
        return dict.fromkeys(needs, "needs more than the predictions that are given")

    @property
    def classes(self) -> np.ndarray:
        return np.arange(self.truth.shape[1] if self.loss.classifies else 0)

    @property
    def rounding_level(self) -> float:
        return rounding_of(self.truth)

    @property
    def keys(self) -> dict[str, Any]:
        """The section `data` of the stored config."""
        keys = {"kind": "predictions", "points": len(self.truth), "noisy": self.noisy}
        arrays = {"sha256": self.made, "truth_sha256": self.truth}
        return keys | {key: hashlib.sha256(a.tobytes()).hexdigest() for key, a in arrays.items()}

    def datasets(self, indices: range) -> Datasets:
        return Datasets(None, indices=indices, t=np.zeros((len(indices), 0)))

    def test_set(self, basis: Features | None, exact: bool = False) -> TestSet:
        P = len(self.truth)
        return TestSet(None, weights=np.full(P, 1 / P), truth=self.truth)

    def describe(self, config: Config) -> Description:
        return describe_predictions(config)


def describe_predictions(config: Config) -> Description:
    """Describe predictions that were made elsewhere."""
    data = config["data"]
    scope = ["The errors take the fits to be independent, and do not cover the choice of points."]
    if not data["noisy"]:
        scope.append(
            "If the truth was observed with noise, the bias holds that noise: pass noisy=True."
        )
    return Description(
        setup={"data": f"given predictions at {data['points']:,} points"},
        method="given fits",
        prose=f"The loss is the {LOSSES[config['loss']].label}.",
        draw_loss="loss of a fit",
        aspects={"targets": data["truth_sha256"]},
        pairing={DRAWS: data["sha256"]},
        scope=scope,
        has_command=False,
    )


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
        return terms if self.experiment.problem.offers(Need.TRUE_MEAN) else plus_noise(terms)


class PredictionEngine(Engine):
    """A draw is the predictions of one fit."""

    draw = "fit"

    @cached_property
    def decomposition(self) -> Decomposition:
        return PredictionDecomposition(self.experiment)

    def workload(self, rough: bool = False) -> Workload:
        return Workload(32 * self.experiment.nodes.truth.size, JACKKNIFE_GROUPS, JACKKNIFE_GROUPS)

    def _observe(self, draws: range) -> Observations:
        experiment = self.experiment
        fits = experiment.learner.fit(experiment.problem.datasets(draws), experiment.task)
        return self._measure(Batch(experiment, fits))


class GivenFits(Learner):
    """The learner whose fits have `made` (fits, P, C) these predictions."""

    made: Any

    def fit(self, data: Datasets, task: Task) -> Fits:
        return _Made(data, task, self.made[data.indices.start : data.indices.stop, None])


class _Made(Fits):
    def __init__(self, data: Datasets, task: Task, made: Array) -> None:
        super().__init__(data, task)
        self._made = made if task.problem.loss.classifies else made[..., 0]

    def predict(self, *sets: Points) -> list[Prediction]:
        return [Prediction(Curves(self._made))]
