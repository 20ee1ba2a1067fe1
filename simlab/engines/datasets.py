"""The engine for the user's own datasets, and for a method that only estimates."""

from dataclasses import replace
from functools import cached_property

from simlab.common import limits
from simlab.engines.base import Engine
from simlab.engines.workload import Workload, bytes_of_fit
from simlab.metrics.accumulator import Observations
from simlab.metrics.base import Batch, Decomposition
from simlab.metrics.codes import KnownTruthDecomposition, NoisyTruthDecomposition
from simlab.metrics.estimands import EstimateDecomposition
from simlab.problems.generated import Generated


class DatasetEngine(Engine):
    """A draw is one dataset. Any predictions are tested on one large set of further points."""

    @cached_property
    def decomposition(self) -> Decomposition:
        if not self.experiment.predicts:
            return EstimateDecomposition(self.experiment)
        problem = self.experiment.problem
        knows_h = isinstance(problem, Generated) and problem.knows_h
        return (KnownTruthDecomposition if knows_h else NoisyTruthDecomposition)(self.experiment)

    def check(self) -> None:
        super().check()
        experiment, N = self.experiment, self.experiment.task.N
        # Each of the jackknife's groups has the mean prediction at every test point.
        moments = 2_000 * len(experiment.task.grid) * experiment.test_set.truth.size
        size, lower = bytes_of_fit(experiment, N) + moments, "N, nodes or the length of the grid"
        limits.check_memory("N", size, f"a fit to {N:,} points", lower)

    def workload(self, rough: bool = False) -> Workload:
        return Workload.simulated(self.experiment, self.experiment.test_set.truth.size)

    def _observe(self, draws: range) -> Observations:
        experiment = self.experiment
        data = replace(experiment.problem.datasets(draws), batch_size=self._workload.batch)
        batch = Batch(experiment, experiment.learner.fit(data, experiment.task))
        if experiment.predicts:
            batch.predict(batch.test_set, batch.train)
        return self._measure(batch)
