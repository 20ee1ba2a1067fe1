"""A learner on a problem, with the points at which its fits are measured."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from simlab.bases.design import Design
from simlab.common.arrays import Array, ratio
from simlab.common.grid import Grid
from simlab.common.losses import Squared
from simlab.learners.base import Learner
from simlab.learners.criteria import Criterion
from simlab.learners.fits import Fit, Task
from simlab.learners.method import Method
from simlab.learners.tuned import untuned
from simlab.problems.base import Problem
from simlab.problems.linear import WeightSpace
from simlab.problems.points import Points, TestSet
from simlab.problems.simulated import Simulated
from simlab.problems.table import Table

UserMetrics = Mapping[str, Callable[[Fit], Any]]


@dataclass(eq=False)
class Experiment:
    """What an engine runs, and what a metric may know of it.

    If the engine `averages_noise`, each fit is the mean of the real fits over the noise in t.
    """

    learner: Learner
    task: Task
    user_metrics: UserMetrics = field(default_factory=dict)
    criteria: Mapping[str, Criterion] = field(default_factory=dict)
    averages_noise: bool = False

    @property
    def problem(self) -> Problem:
        """Where the datasets come from."""
        return self.task.problem

    @property
    def simulated(self) -> Simulated:
        """The problem, for code that applies only to simulations."""
        assert isinstance(self.problem, Simulated)
        return self.problem

    @property
    def table(self) -> Table:
        """The problem, for code that applies only to tables."""
        assert isinstance(self.problem, Table)
        return self.problem

    @property
    def design(self) -> Design | None:
        """The basis, if the learner has one."""
        return self.task.design

    @property
    def grid(self) -> Grid:
        """The rows of the results."""
        return self.learner.rows(self.task.grid)

    @property
    def method_gives(self) -> list[str]:
        """The names of the estimates that the user's own method gave in its trial."""
        return method.trial.estimates if isinstance(method := untuned(self.learner), Method) else []

    @property
    def predicts(self) -> bool:
        """Whether the fits predict. The user's own method may only estimate."""
        return not isinstance(self.learner, Method) or self.learner.trial.predicts

    @property
    def fits_per_dataset(self) -> int:
        """How often the learner is fitted to a dataset, with the refits of any criteria."""
        return 1 + sum(each.refits(self.learner, self.task) for each in self.criteria.values())

    @property
    def fixed_basis(self) -> bool:
        """Whether every dataset has the same basis, or there is none."""
        return self.design is None or self.design.fixed

    @property
    def exact(self) -> bool:
        """Whether one draw gives the answer without error."""
        return self.averages_noise and self.simulated.inputs.fixed and self.fixed_basis

    @property
    def is_squared_simulation(self) -> bool:
        """Whether h is known and the loss is ∫(y − h)²."""
        return isinstance(self.problem, Simulated) and isinstance(self.problem.loss, Squared)

    @property
    def in_weight_space(self) -> bool:
        """Whether integrals can be taken from the weights, whatever the number of nodes."""
        return self.is_squared_simulation and self.design is not None and self.design.fixed

    @cached_property
    def test_set(self) -> TestSet:
        """The nodes or test rows, with the parts that show their error."""
        if not self.predicts:
            return TestSet(np.zeros((0, 1)), weights=np.zeros(0), truth=np.zeros((0, 1)))
        return self.problem.test_set(self.design, self.exact)

    @cached_property
    def nodes(self) -> TestSet:
        """The test set in the form that is quickest for the fits."""
        nodes = self.task.attach(self.test_set, range(1)) if self.fixed_basis else self.test_set
        return nodes.compressed() if self.in_weight_space else nodes

    @cached_property
    def shown(self) -> Points | None:
        """Where a simulation's pointwise results are taken."""
        if not (isinstance(self.problem, Simulated) and self.predicts):
            return None
        points = Points(self.problem.shown)
        return self.task.attach(points, range(1)) if self.fixed_basis else points

    @property
    def coordinates(self) -> dict[str, Array]:
        """The factors that give errors in weight space their meaning. They vary by processor."""
        if not self.in_weight_space or isinstance(nodes := self.nodes, WeightSpace):
            return {}
        return {"R": nodes.features, "c": nodes.truth, "remainder": np.array(nodes.remainder)}

    def adopt(self, coordinates: Mapping[str, Array]) -> None:
        """Go on in the coordinates of a checkpoint."""
        if coordinates:
            R, c, remainder = (coordinates[name] for name in ("R", "c", "remainder"))
            self.nodes = replace(self.nodes, features=R, truth=c, remainder=float(remainder))

    def within_reach(self, error: Array, is_of_fits: bool) -> Array | None:
        """Return the part of a mean error (K, J) that fits can change, or None if that is unknown.

        The error is that of the fits, or else of their weights.
        """
        if not (coordinates := self.coordinates):
            return error if self.exact else None
        R = coordinates["R"]
        if not is_of_fits or (size := np.abs(R.diagonal())).min() > 1e-6 * size.max():
            return error
        # Where the basis is nearly dependent, R's directions are rounding, and vary by processor.
        left, singular, _ = np.linalg.svd(R, full_matrices=False)
        return error @ left[:, singular > 1e-6 * singular[0]]

    def stream_fingerprint(self) -> Array:
        """Return a few numbers that change if a library draws other data or other features."""
        if not (design := self.design):
            return self.problem.fingerprint()
        # At irrational places, where no basis has a jump.
        fractions = np.outer(np.sqrt([2, 3, 5]), np.arange(1, design.domain.dim + 1)) % 1
        features = design(design.domain.low + design.domain.width * fractions)
        mixed = ratio(features @ np.cos(np.arange(design.size)), np.abs(features).sum(axis=1))
        return np.append(self.problem.fingerprint(), mixed)

    def fingerprint(self) -> Array:
        """Return a fingerprint of the random streams and the quadrature nodes.

        A checkpoint is reused only if it matches.
        """
        weights = self.test_set.weights
        nodes = np.array([self.test_set.size, weights @ np.cos(np.arange(len(weights)))])
        return np.append(self.stream_fingerprint(), nodes)


def fingerprints_match(one: Array, other: Array) -> bool:
    """Return whether two fingerprints are the same but for rounding."""
    return one.shape == other.shape and np.allclose(one, other, rtol=1e-9, atol=1e-9)
