"""What an engine is: it tallies datasets, and reads terms from the tally."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from simlab.bases.design import Design
from simlab.common.arrays import EPSILON, Array, Mask, ratio
from simlab.common.component import Registry
from simlab.common.moments import Moments
from simlab.common.uncertainty import BiasBound, Deviations
from simlab.engines.accumulator import JACKKNIFE_GROUPS, Accumulator, Observations
from simlab.engines.workload import Workload
from simlab.learners.base import Learner
from simlab.learners.fits import Fits, Task
from simlab.problems.base import Datasets, Source
from simlab.problems.points import TestSet


def agree(one: Array, other: Array) -> bool:
    """Whether two sets of landmarks are the same but for rounding."""
    return one.shape == other.shape and np.allclose(one, other, rtol=1e-9, atol=1e-9)


class Dominance(NamedTuple):
    """At the `marked` grid values, the named `rows` hold up to this `share` of the loss."""

    marked: Mask
    rows: list[str]
    share: float


class Doubt(NamedTuple):
    """These `terms` are unreliable at the `marked` grid values."""

    terms: list[str]
    marked: Mask
    warning: str | None


class Engine(ABC):
    """The unit of work is a draw: one dataset or, from a table, a round of several."""

    source: Source
    design: Design | None = None

    draw: ClassVar[str] = "dataset"
    # With fewer in the run itself, its terms are unreliable whatever the tail check finds.
    fewest_datasets: ClassVar[int] = 0
    # The term that is the mean of the measure `loss`.
    loss_term: ClassVar[str] = "expected_loss"

    @property
    @abstractmethod
    def parameter(self) -> str:
        """What the rows of the results vary."""

    @property
    @abstractmethod
    def values(self) -> Array:
        """Its value (K,) in each row."""

    @property
    @abstractmethod
    def workload(self) -> Workload:
        """The cost of a draw, from the configuration alone."""

    @property
    def rough_workload(self) -> Workload:
        """The same without preparing anything, to share out a sweep by."""
        return self.workload

    @abstractmethod
    def observe(self, draws: range) -> Observations:
        """What each of these draws gives."""

    @abstractmethod
    def read(self, moments: Mapping[str, Moments]) -> dict[str, Array]:
        """The terms, from the measures' moments of any leading shape."""

    @cached_property
    def measure(self) -> TestSet:
        """Where the loss is taken."""
        return self.source.measure(self.design)

    @property
    def points(self) -> int:
        """How many nodes or test rows that is."""
        return len(self.measure.weights)

    @property
    def exact(self) -> bool:
        """Whether one draw gives the answer without error."""
        return False

    @property
    def could_integrate(self) -> bool:
        """Whether the integrated engine would apply, and is not in use."""
        return False

    @property
    def known_terms(self) -> Mapping[str, Array]:
        """The terms (K,) that need no draws."""
        return {}

    @property
    def tuned_parameter(self) -> str | None:
        """The parameter that the learner picks on each dataset, if it does."""
        return None

    @property
    def metrics(self) -> list[str]:
        """The names of the user's own terms."""
        return []

    @property
    def rounding_level(self) -> float:
        """Losses under this come from rounding."""
        truth = self.measure.truth
        return float(1e-16 * truth.var() + (1e3 * EPSILON * truth.mean()) ** 2)

    @property
    def cautions(self) -> list[str]:
        """Warnings that follow from the problem, whatever the draws give."""
        return []

    @property
    def remarks(self) -> list[str]:
        """What a reader should know about the fit, though nothing is in doubt."""
        return []

    @property
    def record(self) -> dict[str, Any]:
        """What run.json says about the data and the fitting."""
        return self.source.record

    @property
    def not_finite(self) -> str:
        """What the user is told about a fit that is not finite."""
        return Learner.not_finite

    def check_machine(self) -> None:  # noqa: B027
        """Refuse what cannot be run here."""

    def further_deviations(self, tally: Accumulator) -> dict[str, Deviations]:
        """The terms' deviations from each source of error other than the draws."""
        return {}

    def allowances(self, tally: Accumulator) -> dict[str, BiasBound]:
        """The errors of terms that no deviations show."""
        return {}

    def doubts(self, terms: Mapping[str, Array]) -> Iterable[Doubt]:
        """Which of the run's terms cannot be trusted, for causes that the draws do not show."""
        return ()

    def dominant_rows(self, tally: Accumulator) -> Dominance | None:
        """The few rows of a table that hold much of the loss, if there are such."""
        return None

    def within_reach(self, error: Array) -> Array:
        """The part of an error's coordinates (K, J) that fits can change."""
        return error

    def illustrations(self, tally: Accumulator, draws: range) -> dict[str, Array]:
        """The arrays that figures along x are drawn from."""
        return {}

    def drawn_landmarks(self) -> Array:
        """A few numbers that change if a library draws other random numbers."""
        return np.zeros(0)

    def landmarks(self) -> Array:
        """Those, and a few that change with the nodes. Work fits together if they agree."""
        return self.drawn_landmarks()

    @property
    def frame(self) -> dict[str, Array]:
        """What gives a tally's coordinates their meaning, if it may differ between processors."""
        return {}

    def adopt(self, frame: Mapping[str, Array]) -> None:  # noqa: B027
        """Go on in the coordinates of a stored tally."""

    def prepare(self) -> None:
        """Compute now what every worker needs."""
        _ = self.measure, self.workload

    def release(self) -> None:
        """Drop that again, as a long sweep would pile it up."""
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), cached_property):
                del vars(self)[name]

    def tally(self, draws: range, position: int) -> Accumulator:
        """Observe a stretch of draws that starts at `position` in its run, a batch at a time."""
        tally = Accumulator()
        # Freeing one large block tells glibc to keep such blocks for reuse. Without it, each batch
        # pays for fresh pages from the kernel: a sixth of the time on the default problem.
        np.empty(30 * 2**20, dtype=np.uint8)
        with np.errstate(all="ignore"):
            while rest := draws[tally.count :]:
                size = min(len(rest), self.workload.batch)
                batch = rest[: size if size < JACKKNIFE_GROUPS else size - size % JACKKNIFE_GROUPS]
                tally.absorb(Accumulator.of(self.observe(batch), batch, position + tally.count))
        return tally


class FittingEngine(Engine):
    """Fits a learner to the datasets of a task's source."""

    def __init__(self, learner: Learner, task: Task) -> None:
        self.learner, self.task = learner, task
        self.source, self.design = task.source, task.design
        self.check()
        self.learner = learner.prepared(task)

    @abstractmethod
    def check(self) -> None:
        """Refuse, before any work, what cannot be run."""

    def fit(self, data: Datasets, task: Task | None = None, batch: int | None = None) -> Fits:
        """Fit datasets of which a full `batch` has so many; by default, one for each draw."""
        return self.learner.fit(
            data, replace(task or self.task, batch=batch or self.workload.batch)
        )

    @property
    def parameter(self) -> str:
        return self.learner.parameter

    @property
    def values(self) -> Array:
        return self.learner.rows(self.task.grid)

    @property
    def tuned_parameter(self) -> str | None:
        return self.learner.tuned_parameter

    @property
    def metrics(self) -> list[str]:
        return list(self.task.metrics)

    @property
    def cautions(self) -> list[str]:
        return self.learner.cautions(self.task)

    @property
    def remarks(self) -> list[str]:
        return self.learner.remarks(self.task)

    @property
    def record(self) -> dict[str, Any]:
        return self.source.record | self.learner.record

    @property
    def not_finite(self) -> str:
        return self.learner.not_finite

    def check_machine(self) -> None:
        self.learner.check_machine()

    def drawn_landmarks(self) -> Array:
        found = [self.task.source.landmarks()]
        if self.design:
            # At irrational places, where no basis has a jump.
            domain = self.design.domain
            fractions = np.outer(np.sqrt([2, 3, 5]), np.arange(1, domain.dim + 1)) % 1
            features = self.design(domain.low + domain.width * fractions)
            mixed = features @ np.cos(np.arange(self.design.size))
            found.append(ratio(mixed, np.abs(features).sum(axis=1)))
        return np.concatenate(found)


ENGINES = Registry[FittingEngine]("simlab.engines")
