"""The engine for predictions that were made elsewhere."""

from functools import cached_property

import numpy as np

from simlab.common.curves import Curves
from simlab.engines.base import Engine
from simlab.engines.workload import Workload
from simlab.inference.constants import JACKKNIFE_GROUPS
from simlab.learners.base import Learner
from simlab.learners.fits import Fits, Prediction, Task
from simlab.metrics.accumulator import Observations
from simlab.metrics.base import Batch, Decomposition
from simlab.metrics.codes import PredictionDecomposition
from simlab.metrics.experiment import Experiment
from simlab.problems.points import Datasets, Points
from simlab.problems.predictions import GivenPredictions


class PredictionEngine(Engine):
    """A draw is the predictions of one fit."""

    draw = "fit"

    @classmethod
    def of(cls, problem: GivenPredictions) -> "PredictionEngine":
        """Return the engine for these predictions."""
        return cls(Experiment(_Given(), Task(problem, problem.N, np.zeros(1))))

    @cached_property
    def decomposition(self) -> Decomposition:
        return PredictionDecomposition(self.experiment)

    def workload(self, rough: bool = False) -> Workload:
        return Workload(32 * self.experiment.nodes.truth.size, JACKKNIFE_GROUPS, JACKKNIFE_GROUPS)

    def _observe(self, draws: range) -> Observations:
        experiment = self.experiment
        fits = experiment.learner.fit(experiment.problem.datasets(draws), experiment.task)
        return self._measure(Batch(experiment, fits))


class _Given(Learner):
    parameter, uses_basis = None, False

    def fit(self, data: Datasets, task: Task) -> Fits:
        return _GivenFits(data, task)


class _GivenFits(Fits):
    def predict(self, *sets: Points) -> list[Prediction]:
        problem, fits = self.task.problem, self.data.indices
        assert isinstance(problem, GivenPredictions)
        made = problem.made[fits.start : fits.stop, None]
        return [Prediction(Curves(made if problem.loss.classifies else made[..., 0]))]
