"""The engines of simulations: Monte Carlo, integrated, crossed, and that of whole datasets."""

import itertools
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from simlab.core import limits
from simlab.core.arrays import Array
from simlab.core.errors import InputError
from simlab.core.inference.constants import JACKKNIFE_GROUPS, NODE_BLOCKS
from simlab.core.inference.estimate import Estimate
from simlab.core.points import Datasets
from simlab.core.problem import Need
from simlab.engines.accumulator import KEPT_FITS, Accumulator, Observations
from simlab.engines.base import Engine, without_user_metrics
from simlab.engines.experiment import Experiment
from simlab.engines.metrics.base import Batch, Decomposition
from simlab.engines.metrics.estimands.metric import EstimateDecomposition
from simlab.engines.workload import Workload, bytes_of_fit
from simlab.learners.base import LinearInTargets
from simlab.learners.fits import Task
from simlab.simulation.experiment import Simulation
from simlab.simulation.integration.blocks import Blocks
from simlab.simulation.integration.quadrature import power_of_two
from simlab.simulation.metrics.any_loss import (
    BrierInBlocks,
    KnownTruthDecomposition,
    NoisyTruthDecomposition,
    SimulatedCodeDecomposition,
)
from simlab.simulation.metrics.of_learners import Coverage, Members
from simlab.simulation.metrics.plane import Plane
from simlab.simulation.metrics.ridge_limits import RidgeTheory, StructuralError
from simlab.simulation.metrics.samples import Samples, dataset_arrays, geometry_arrays, samples_of
from simlab.simulation.metrics.sources import (
    CROSSED_FITS,
    CrossedDecomposition,
    IntegratedDecomposition,
)
from simlab.simulation.metrics.squared import BlockDecomposition, SquaredDecomposition
from simlab.simulation.metrics.test_error import TestError
from simlab.simulation.metrics.weights import WeightSpread


class MonteCarlo(Engine):
    """Draws inputs and targets, and fits them. It works for any learner and any loss."""

    experiment: Simulation
    metric_types = (
        Coverage,
        Members,
        Plane,
        Samples,
        StructuralError,
        TestError,
        RidgeTheory,
        *Engine.metric_types,
        WeightSpread,
    )

    @cached_property
    def decomposition(self) -> Decomposition:
        experiment = self.experiment
        if experiment.is_squared:
            kind = BlockDecomposition if experiment.has_blocks else SquaredDecomposition
            return kind(experiment)
        return (BrierInBlocks if experiment.has_blocks else SimulatedCodeDecomposition)(experiment)

    def check(self) -> None:
        experiment, problem = self.experiment, self.experiment.problem
        if experiment.design:
            experiment.design.checked(problem.shown)
        super().check()
        _check_fit(experiment, experiment.learner.cost(experiment.task, 0).all_bytes)

    def workload(self, rough: bool = False) -> Workload:
        experiment = self.experiment
        if experiment.in_weight_space and (rough or experiment.nodes.parts is None):
            nodes = None
        elif rough:
            nodes = experiment.problem.node_rule(experiment.design, experiment.exact).effort.fewest
        else:
            nodes = len(experiment.nodes.for_datasets(range(1)).weights)
        return Workload.of_datasets(experiment, nodes)

    @property
    def could_integrate(self) -> bool:
        return type(self) is MonteCarlo and _obstacle_to_integrating(self.experiment) is None

    def _observe(self, draws: range) -> Observations:
        problem = self.experiment.problem
        return self._fit(problem.datasets(draws), self.experiment.task, problem.fresh(draws))

    def _fit(self, data: Datasets, task: Task, fresh: Datasets) -> Observations:
        data = replace(data, batch_size=self._workload.batch)
        batch = Batch(self.experiment, self.experiment.learner.fit(data, task))
        batch.fresh = task.attach(fresh, fresh.indices)
        assert batch.shown is not None
        batch.predict(batch.test_set, batch.shown, batch.train, batch.fresh)
        return self._measure(batch)

    def estimates(self, run: Accumulator) -> dict[str, Estimate]:
        if isinstance(nodes := self.experiment.nodes, Blocks):
            at_nodes = run.measures.keys() & {"error", "member offsets"}
            by_block = {name: nodes.by_block(run.measures[name]) for name in at_nodes}
            run = replace(run, measures=run.measures | by_block)
        return super().estimates(run)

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
        found = super().arrays(run, draws) | dataset_arrays(self.experiment, self._first(draws))
        return found | geometry_arrays(self.experiment, self._first(draws))

    def _first(self, draws: range) -> range:
        """Return the draws that figures show one by one."""
        count = KEPT_FITS if self.experiment.exact else min(len(draws), KEPT_FITS)
        return range(draws.start, draws.start + count)


class Integrated(MonteCarlo):
    """Draws only the inputs X, and averages over the noise exactly.

    For y(x) = s(x)ᵀt, the mean given X is s(x)ᵀh(X), and the variance is Σ sₙ(x)² sdₙ².
    """

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        experiment.averages_noise = True

    @cached_property
    def decomposition(self) -> Decomposition:
        return IntegratedDecomposition(self.experiment)

    def check(self) -> None:
        self._check_applies()
        super().check()
        # Only an estimator that is ready has shown whether it is linear in t.
        self._check_applies()

    def _check_applies(self) -> None:
        if obstacle := _obstacle_to_integrating(self.experiment):
            raise InputError(f"{obstacle}. Use engine=monte_carlo.")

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
        experiment = self.experiment
        first = self._first(draws)
        size = self._workload.batch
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


class Crossed(MonteCarlo):
    """Splits the variance among the inputs, the noise and the learner's seed.

    A draw crosses two of each. Its first fit is that of the Monte Carlo engine.
    """

    draw = "draw"

    @property
    def datasets_per_draw(self) -> int:
        return CROSSED_FITS

    @cached_property
    def decomposition(self) -> CrossedDecomposition:
        return CrossedDecomposition(self.experiment)

    def check(self) -> None:
        if not self.experiment.is_squared:
            raise InputError("engine: crossed needs a squared loss. Use engine=monte_carlo.")
        super().check()
        if self.experiment.method_gives:
            raise InputError(
                "engine: crossed splits only predictions, and no estimates. Remove it."
            )

    def workload(self, rough: bool = False) -> Workload:
        return super().workload(rough).times(CROSSED_FITS)

    def _observe(self, draws: range) -> Observations:
        problem, task = self.experiment.problem, self.experiment.task
        design = task.design
        second = replace(problem, streams=problem.streams.second)
        if design and not design.fixed:
            design = replace(design, streams=second.streams)
        problems = (problem, second)
        tasks = (task, replace(task, problem=second, design=design))
        inputs = [each.inputs.training(each.streams, draws, each.N) for each in problems]
        fresh = problem.fresh(draws)
        corners = [
            self._fit(of_noise.observed(draws, x), of_seed, fresh)
            for x, of_noise, of_seed in itertools.product(inputs, problems, tasks)
        ]
        return self.decomposition.combine(corners, draws)


# The options of the key `engine`.
ENGINES = {"monte_carlo": MonteCarlo, "integrated": Integrated, "crossed": Crossed}


def _obstacle_to_integrating(experiment: Simulation) -> str | None:
    """Say why the noise cannot be averaged over exactly, if it cannot."""
    if not experiment.is_squared:
        return "engine: integrated needs a squared loss"
    if not isinstance(experiment.learner, LinearInTargets):
        return (
            "engine: integrated needs a fit that is known to be linear in t, as with ridge, "
            "bayes, kernel_ridge or plain knn"
        )
    if experiment.user_metrics or experiment.criteria:
        return (
            "metrics: need single fits, and engine=integrated has only their means over the noise"
        )
    if not experiment.problem.family.is_known:
        return (
            "engine: integrated needs independent errors of a known size, and your own noise may "
            "be correlated"
        )
    return None


def _check_fit(experiment: Experiment, size: int) -> None:
    lower = "N, nodes, the size of the model or the length of the grid"
    limits.check_memory("N", size, f"a fit to {experiment.task.N:,} points", lower)


def check_memory(experiment: Simulation) -> None:
    """Refuse a simulation whose one dataset, with the run's own moments, is over the limit."""
    problem = experiment.problem
    task = experiment.task
    compressed = experiment.in_weight_space
    N, K, M = task.N, len(task.grid), task.design.size if task.design else 0
    rule = problem.node_rule(task.design, experiment.exact)
    effort = rule.effort
    dim = problem.domain.dim
    nodes = effort.most if compressed else effort.fewest
    dataset = N * (5 * M + 8 * dim + 2 * K + 8) + 3 * M * min(N, M)
    quadrature = nodes * (NODE_BLOCKS if rule.in_blocks else 1) * (5 * M + 3 * dim)
    moments = 4 * JACKKNIFE_GROUPS * K * (min(M, nodes) if compressed else nodes)
    key = "basis.M" if max(N, K) < M else "N" if dataset > quadrature + moments else "grid"
    what = f"one dataset with N = {N:,}, {M:,} weights and {K:,} grid values"
    if problem.most_nodes and 8 * dataset < limits.MEMORY_BYTES / 2:
        what = f"an integral over {nodes:,} nodes"
        limits.check_memory("nodes", 8 * (dataset + quadrature + moments), what, "nodes")
    lower = "N, basis.M, nodes or the length of the grid"
    limits.check_memory(key, 8 * (dataset + quadrature + moments), what, lower)


class DatasetEngine(Engine):
    """Runs the user's own datasets, or a method that only estimates.

    A draw is one dataset. Any predictions are tested on one large set of further points.
    """

    @cached_property
    def decomposition(self) -> Decomposition:
        if not self.experiment.predicts:
            return EstimateDecomposition(self.experiment)
        knows_h = self.experiment.problem.offers(Need.TRUE_MEAN)
        return (KnownTruthDecomposition if knows_h else NoisyTruthDecomposition)(self.experiment)

    def check(self) -> None:
        super().check()
        experiment, N = self.experiment, self.experiment.task.N
        # Each of the jackknife's groups has the mean prediction at every test point.
        moments = 2_000 * len(experiment.task.grid) * experiment.test_set.truth.size
        _check_fit(experiment, bytes_of_fit(experiment, N) + moments)

    def workload(self, rough: bool = False) -> Workload:
        return Workload.of_datasets(self.experiment, self.experiment.test_set.truth.size)

    def _observe(self, draws: range) -> Observations:
        experiment = self.experiment
        data = replace(experiment.problem.datasets(draws), batch_size=self._workload.batch)
        batch = Batch(experiment, experiment.learner.fit(data, experiment.task))
        if experiment.predicts:
            batch.predict(batch.test_set, batch.train)
        return self._measure(batch)
