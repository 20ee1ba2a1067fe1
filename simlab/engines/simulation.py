"""The engines of simulated problems: Monte Carlo, integrated and crossed."""

import itertools
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from simlab.common import limits
from simlab.common.arrays import Array
from simlab.common.errors import InputError
from simlab.engines.base import ENGINES, Engine, without_user_metrics
from simlab.engines.workload import Workload
from simlab.learners.base import LinearInTargets
from simlab.learners.fits import Task
from simlab.metrics import squared
from simlab.metrics.accumulator import KEPT_FITS, Accumulator, Observations
from simlab.metrics.base import Batch, Decomposition
from simlab.metrics.codes import SimulatedCodeDecomposition
from simlab.metrics.experiment import Experiment
from simlab.metrics.geometry import geometry_arrays
from simlab.metrics.plane import Plane
from simlab.metrics.samples import dataset_arrays, samples_of
from simlab.problems.integration.quadrature import power_of_two
from simlab.problems.points import Datasets


@ENGINES.add("monte_carlo")
class MonteCarlo(Engine):
    """Draws inputs and targets, and fits them. It works for any learner and any loss."""

    @cached_property
    def decomposition(self) -> Decomposition:
        if self.experiment.is_squared_simulation:
            return squared.SquaredDecomposition(self.experiment)
        return SimulatedCodeDecomposition(self.experiment)

    def check(self) -> None:
        experiment, problem = self.experiment, self.experiment.simulated
        if experiment.design:
            experiment.design.checked(problem.shown)
        super().check()
        size = experiment.learner.cost(experiment.task, 0).all_bytes
        what = f"a fit to {problem.N:,} points"
        limits.check_memory("N", size, what, "N, the size of the model or the length of the grid")

    def workload(self, rough: bool = False) -> Workload:
        experiment = self.experiment
        if experiment.in_weight_space and (rough or experiment.nodes.parts is None):
            return Workload.simulated(experiment, None)
        if rough:
            rule = experiment.simulated.node_rule(experiment.design, experiment.exact)
            return Workload.simulated(experiment, rule.effort.fewest)
        return Workload.simulated(experiment, len(experiment.nodes.weights))

    def _observe(self, draws: range) -> Observations:
        problem = self.experiment.simulated
        return self._fit(problem.datasets(draws), self.experiment.task, problem.fresh(draws))

    def _fit(self, data: Datasets, task: Task, fresh: Datasets) -> Observations:
        data = replace(data, batch_size=self._workload.batch)
        batch = Batch(self.experiment, self.experiment.learner.fit(data, task))
        batch.fresh = task.attach(fresh, fresh.indices)
        assert batch.shown is not None
        batch.predict(batch.test_set, batch.shown, batch.train, batch.fresh)
        return self._measure(batch)

    def _sample(self, run: Accumulator) -> Accumulator:
        experiment = self.experiment
        if not experiment.in_weight_space or experiment.test_set.parts is None:
            return run
        # Weight space has no parts, so a few draws are fitted again on nodes that have them. Their
        # number is a power of two, so that a run with rtol has to do this only now and then.
        draws = 1 if experiment.exact else power_of_two(int(np.clip(run.count // 16, 4, 256)))
        if draws not in self._samples:
            twin = without_user_metrics(self)
            twin.experiment.nodes = experiment.test_set
            self._samples[draws] = twin.accumulate(range(draws))
        return self._samples[draws]

    @cached_property
    def _samples(self) -> dict[int, Accumulator]:
        return {}

    def arrays(self, run: Accumulator, draws: range) -> dict[str, Array]:
        problem = self.experiment.simulated
        found = super().arrays(run, draws) | dataset_arrays(problem, self._first(draws))
        return found | geometry_arrays(self.experiment, self._first(draws))

    def _first(self, draws: range) -> range:
        """Return the draws that figures show one by one."""
        count = KEPT_FITS if self.experiment.exact else min(len(draws), KEPT_FITS)
        return range(draws.start, draws.start + count)


@ENGINES.add("integrated")
class Integrated(MonteCarlo):
    """Draws only the inputs X, and averages over the noise exactly.

    For y(x) = s(x)ᵀt, the mean given X is s(x)ᵀh(X), and the variance is Σ sₙ(x)² sdₙ².
    """

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        experiment.averages_noise = True

    @cached_property
    def decomposition(self) -> Decomposition:
        return squared.IntegratedDecomposition(self.experiment)

    @staticmethod
    def check_applies(experiment: Experiment) -> None:
        """Refuse an experiment whose noise cannot be averaged over exactly."""
        _require_squared(experiment, "integrated")
        if not isinstance(experiment.learner, LinearInTargets):
            raise InputError(
                "engine: integrated needs a fit that is known to be linear in t, as with ridge, "
                "bayes, kernel_ridge or plain knn. Use engine=monte_carlo."
            )
        if experiment.user_metrics or experiment.criteria:
            raise InputError(
                "metrics: need single fits, and engine=integrated has only their means over the "
                "noise. Use engine=monte_carlo."
            )
        if not experiment.simulated.family.is_known:
            raise InputError(
                "engine: integrated needs independent errors of a known size, and your own noise "
                "may be correlated. Use engine=monte_carlo."
            )

    def check(self) -> None:
        self.check_applies(self.experiment)
        super().check()
        # Only an estimator that is ready has shown whether it is linear in t.
        self.check_applies(self.experiment)

    def _observe(self, draws: range) -> Observations:
        experiment = self.experiment
        learner: Any = experiment.learner
        data = experiment.problem.datasets(draws)
        batch = Batch(experiment, learner.fit_mean(data, experiment.task))
        assert batch.shown is not None
        batch.predict(batch.test_set, batch.shown, batch.train)
        return self._measure(batch)

    def arrays(self, run: Accumulator, draws: range) -> dict[str, Array]:
        # The run holds means over the noise, and a picture of the variance needs real fits.
        experiment, first, size = self.experiment, self._first(draws), self._workload.batch
        parts = []
        for start in range(0, len(first), size):
            data = experiment.problem.datasets(first[start : start + size])
            batch = Batch(experiment, experiment.learner.fit(data, experiment.task))
            samples, plane = samples_of(batch), Plane(experiment)
            if plane.applies():
                samples |= plane.samples(batch)
            parts.append({name: each.values() for name, each in samples.items()})
        fits = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return super().arrays(run, draws) | fits


@ENGINES.add("crossed")
class Crossed(MonteCarlo):
    """Splits the variance among the inputs, the noise and the learner's seed.

    A draw crosses two of each. Its first fit is that of the Monte Carlo engine.
    """

    draw = "draw"

    @property
    def datasets_per_draw(self) -> int:
        return squared.CROSSED_FITS

    @cached_property
    def decomposition(self) -> squared.CrossedDecomposition:
        return squared.CrossedDecomposition(self.experiment)

    def check(self) -> None:
        _require_squared(self.experiment, "crossed")
        super().check()
        if self.experiment.method_gives:
            raise InputError(
                "engine: crossed splits only predictions, and no estimates. Remove it."
            )

    def workload(self, rough: bool = False) -> Workload:
        return super().workload(rough).times(squared.CROSSED_FITS)

    def _observe(self, draws: range) -> Observations:
        problem, task = self.experiment.simulated, self.experiment.task
        design = task.design
        second = replace(problem, streams=problem.streams.second)
        if design and not design.fixed:
            design = replace(design, streams=second.streams)
        problems, tasks = (problem, second), (task, replace(task, problem=second, design=design))
        inputs = [each.inputs.training(each.streams, draws, each.N) for each in problems]
        fresh = problem.fresh(draws)
        corners = [
            self._fit(of_noise.observed(draws, x), of_seed, fresh)
            for x, of_noise, of_seed in itertools.product(inputs, problems, tasks)
        ]
        return self.decomposition.combine(corners)


def _require_squared(experiment: Experiment, engine: str) -> None:
    if not experiment.is_squared_simulation:
        raise InputError(f"engine: {engine} needs a squared loss. Use engine=monte_carlo.")
