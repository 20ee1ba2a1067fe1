"""What an engine is: it tallies datasets, and reads terms from the tally."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar

import numpy as np

from simlab.bases.design import Design
from simlab.core.arrays import Array
from simlab.core.component import Options
from simlab.core.moments import Moments
from simlab.engines.tally import JACKKNIFE_GROUPS, Observations, Tally
from simlab.engines.workload import Workload
from simlab.learners.base import Learner
from simlab.learners.fits import Task
from simlab.sources.base import Source
from simlab.sources.measure import Measure


class Engine(ABC):
    """The unit of work is a draw: one dataset or, from a table, a round of several."""

    source: Source
    design: Design | None = None

    draw: ClassVar[str] = "dataset"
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

    @abstractmethod
    def observe(self, draws: range) -> Observations:
        """What each of these draws gives."""

    @abstractmethod
    def read(self, moments: Mapping[str, Moments]) -> dict[str, Array]:
        """The terms, from the measures' moments of any leading shape."""

    @cached_property
    def measure(self) -> Measure:
        """Where the loss is taken."""
        return self.source.measure(self.design)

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
    def rounding_level(self) -> float:
        """Losses under this come from rounding."""
        return 1e-20

    def further_deviations(self, tally: Tally) -> dict[str, Array]:
        """Jackknife deviations (groups, K) from a source of error other than the draws."""
        return {}

    def illustrations(self, tally: Tally, draws: range) -> dict[str, Array]:
        """The arrays that figures along x are drawn from."""
        return {}

    def prepare(self) -> None:
        """Compute now what every worker needs."""
        _ = self.measure, self.workload

    def release(self) -> None:
        """Drop that again, as a long sweep would pile it up."""
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), cached_property):
                del vars(self)[name]

    def tally(self, draws: range, position: int) -> Tally:
        """Observe a stretch of draws that starts at `position` in its run, a batch at a time."""
        tally = Tally()
        # Freeing one large block tells glibc to keep such blocks for reuse. Without it, each batch
        # pays for fresh pages from the kernel: a sixth of the time on the default problem.
        np.empty(30 * 2**20, dtype=np.uint8)
        with np.errstate(all="ignore"):
            while rest := draws[tally.count :]:
                size = min(len(rest), self.workload.batch)
                batch = rest[: size if size < JACKKNIFE_GROUPS else size - size % JACKKNIFE_GROUPS]
                tally.absorb(Tally.of(self.observe(batch), batch, position + tally.count))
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

    @property
    def parameter(self) -> str:
        return self.learner.parameter

    @property
    def values(self) -> Array:
        return self.learner.rows(self.task.grid)


ENGINES = Options[FittingEngine]("simlab.engines")
