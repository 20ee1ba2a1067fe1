"""A learner on a problem, with the points at which its fits are measured."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from simlab.core import limits
from simlab.core.arrays import Array, ratio
from simlab.core.curves import Curves
from simlab.core.grid import Grid
from simlab.core.points import Points, TestSet
from simlab.core.problem import Problem, codes_of
from simlab.learners.base import Learner
from simlab.learners.bases.design import Design
from simlab.learners.criteria import Criterion
from simlab.learners.estimators.estimator import Estimator
from simlab.learners.fits import Fit, Task
from simlab.learners.method import Method
from simlab.learners.tuned import untuned

UserMetrics = Mapping[str, Callable[[Fit], Any]]


# A fit's own number varies about as one from N points does. With 20 N test points, they add a
# twentieth to its variance.
_TEST_POINTS_PER_POINT, _FEWEST_TEST_POINTS = 20, 1_000


class Nominal(NamedTuple):
    """The `level` of a method's intervals and tests, and the value that its tests are against."""

    level: float = 0.95
    null_value: float | Mapping[str, float] = 0.0

    def null_of(self, estimand: str) -> float:
        """Return the null value of one estimand."""
        if isinstance(self.null_value, Mapping):
            return self.null_value.get(estimand, 0.0)
        return self.null_value


class KnownTails(NamedTuple):
    """What the tail check can know beyond the run.

    `heavy` are the measures that inherit a heavy tail from the noise. A model that `is_quick` is
    checked on further datasets. `remedy` is a change to the problem that would steady the fits.
    """

    heavy: Collection[str] = ()
    is_quick: bool = False
    remedy: str | None = None


@dataclass(eq=False)
class Experiment:
    """What an engine runs, and what a metric may know of it.

    A problem may add what is known of its own kind, in a subclass. If the engine
    `averages_noise`, each fit is the mean of the real fits over the noise in t.
    """

    learner: Learner
    task: Task
    user_metrics: UserMetrics = field(default_factory=dict)
    criteria: Mapping[str, Criterion] = field(default_factory=dict)
    nominal: Nominal = field(default_factory=Nominal)
    # The key test.size.
    test_size: int | None = None
    averages_noise: bool = False
    problem: Problem = field(init=False)

    def __post_init__(self) -> None:
        self.problem = self.task.problem

    @classmethod
    def of(cls, other: "Experiment") -> Self:
        """Return another experiment as one of this kind."""
        return cls(**{each.name: getattr(other, each.name) for each in fields(other) if each.init})

    def try_method(self) -> None:
        """Try the user's own method, if that is the learner. Only a trial shows what it gives."""
        if isinstance(self.learner, Method):
            self.learner = self.learner.bind(self.task)

    @property
    def design(self) -> Design | None:
        """The basis, if the learner has one."""
        return self.task.design

    @property
    def grid(self) -> Grid:
        """The rows of the results."""
        return self.learner.rows(self.task.grid)

    @property
    def method_gives(self) -> Mapping[str, Any]:
        """The estimates that the user's own method gave in its trial, by name."""
        return method.trial.estimates if isinstance(method := untuned(self.learner), Method) else {}

    @cached_property
    def truth(self) -> Mapping[str, Any]:
        """The true values of the first dataset, by name, without any true mean function."""
        given = self.problem.datasets(range(1)).truth_of(0)
        return {name: value for name, value in given.items() if not callable(value)}

    @property
    def points_for_metrics(self) -> int:
        """How many new points a metric gets to test a fit on."""
        most = min(limits.METRIC_POINTS // 10, 10**7 // max(self.problem.domain.dim, 1))
        usual = max(min(_TEST_POINTS_PER_POINT * self.task.N, most), _FEWEST_TEST_POINTS)
        return self.test_size or usual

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
        return self.averages_noise and self.problem.has_fixed_inputs and self.fixed_basis

    @property
    def in_weight_space(self) -> bool:
        """Whether integrals can be taken from the weights, whatever the number of nodes."""
        return False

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
        """Where the terms along x are taken, if there are any."""
        return None

    @property
    def plane_axis(self) -> Array:
        """The values (G,) that each of two inputs takes on the plane. It is empty without one."""
        return np.zeros(0)

    def expected_losses(self, nodes: TestSet, y: Curves) -> Array:
        """Return the expected loss (B, K) of each fit, from its values at the nodes."""
        loss = self.problem.loss
        excess = loss.of(codes_of(loss, y), nodes.truth) - loss.least(nodes.truth)
        return nodes.integrate(excess) / nodes.weights.sum(axis=-1, keepdims=True) + nodes.noise

    @property
    def has_unknown_fits(self) -> bool:
        """Whether the fits come from other people's code, and may be far from every target."""
        learner = untuned(self.learner)
        if isinstance(learner, Estimator):
            return not learner.averages_targets
        return isinstance(learner, Method) or type(learner).fit is Learner.fit

    @property
    def tails(self) -> KnownTails:
        """What is known of the tails of the measures, before any dataset is drawn."""
        return KnownTails()

    @property
    def coordinates(self) -> dict[str, Array]:
        """The arrays that give the measures their meaning, which a checkpoint must keep."""
        return {}

    def adopt(self, coordinates: Mapping[str, Array]) -> None:
        """Go on in the coordinates of a checkpoint."""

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
