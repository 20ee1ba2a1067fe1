"""What an engine is: it tallies datasets, and reads terms from the tally."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from simlab.arrays import Array
from simlab.engines.moments import Moments
from simlab.engines.tally import GROUPS, Observations, Tally
from simlab.engines.workload import Workload
from simlab.losses import Loss


class Engine(ABC):
    """The unit of work is a draw: one dataset or, from a table, a round of several."""

    loss: Loss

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

    @property
    def datasets_per_draw(self) -> int:
        """How many training sets a draw holds."""
        return 1

    @property
    def exact(self) -> bool:
        """Whether one draw gives the answer without error."""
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

    def record(self) -> dict[str, Any]:
        """What run.json says about the source of the data."""
        return {}

    def prepare(self) -> None:  # noqa: B027
        """Compute now what every worker needs."""

    def release(self) -> None:  # noqa: B027
        """Drop that again, as a long sweep would pile it up."""

    def tally(self, draws: range, position: int) -> Tally:
        """Observe a stretch of draws that starts at `position` in its run, a batch at a time."""
        tally = Tally()
        # Freeing one large block tells glibc to keep such blocks for reuse. Without it, each batch
        # pays for fresh pages from the kernel: a sixth of the time on the default problem.
        np.empty(30 * 2**20, dtype=np.uint8)
        with np.errstate(all="ignore"):
            while rest := draws[tally.count :]:
                size = min(len(rest), self.workload.batch)
                batch = rest[: size if size < GROUPS else size - size % GROUPS]
                tally.absorb(Tally.of(self.observe(batch), batch, position + tally.count))
        return tally
