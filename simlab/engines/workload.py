"""How a run's draws are cut up. The cuts follow from the configuration, never from n_jobs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from simlab.core.inference.constants import JACKKNIFE_GROUPS
from simlab.core.points import FRESH_POINTS, SHOWN_POINTS
from simlab.engines.accumulator import in_whole_groups
from simlab.engines.experiment import Experiment

_BATCH_BYTES = 110 * 10**6
# In a second, on one core.
FLOPS = 35 * 10**9
_CHUNK_FLOPS = FLOPS // 10
_CHUNK_FITS, _QUICK_CHUNK_FITS = 64, 1_000
_QUICK_CHUNKS = 16
# A learner that asks for its batch may take more.
_ASKED_BYTES = 10**9


@dataclass(frozen=True)
class Workload:
    """A batch is fitted in one go. A chunk is handed to a worker, and saved when it is back.

    `vectorized` work is done in numpy calls on whole batches, which threads can share. If the
    learner asks for a `fixed_batch` of some size, a chunk is one batch. Work `on_device` is done
    by a GPU, which more processes would only crowd.
    """

    draw_bytes: int
    smallest_chunk: int
    largest_chunk: int
    vectorized: bool = True
    fixed_batch: int = 0
    on_device: bool = False
    chunk_seconds: float = 0.1
    # The memory of one dataset's fitted models, which are dropped once they are measured.
    model_bytes: int = 0
    # Whether only the clock can tell if the work is worth starting processes.
    may_be_quick: bool = False

    @classmethod
    def in_batches(cls, size: int, draw_bytes: int, seconds: float, on_device: bool) -> "Workload":
        """Return the workload of fixed batches of about `size` draws, of so many `seconds` each."""
        asked = max(size, 1)
        size = in_whole_groups(max(min(size, _ASKED_BYTES // draw_bytes), 1))
        return cls(draw_bytes, size, size, False, asked, on_device, size * seconds)

    @classmethod
    def of_datasets(cls, experiment: Experiment, nodes: int | None) -> "Workload":
        """Guess the cost of a drawn dataset. `nodes` is None in weight space."""
        task, dim = experiment.task, experiment.problem.domain.dim
        N, K, M = task.N, len(task.grid), task.design.size if task.design else 0
        sites = N + FRESH_POINTS + SHOWN_POINTS + (M if nodes is None else nodes)
        sites += len(experiment.plane_axis) ** 2
        own_rows = N + FRESH_POINTS if nodes is None else sites
        modes = (3 * M + SHOWN_POINTS) * min(N, M)
        cost = experiment.learner.cost(task, sites)
        size = 8 * (own_rows * (3 * M + 8 * dim + 8) + modes + 2 * K * (sites + M))
        size += cost.bytes + 32 * K * N * len(experiment.criteria)
        fits = experiment.fits_per_dataset
        if cost.batch_size:
            return cls.in_batches(cost.batch_size, size, cost.flops / FLOPS, cost.on_device)
        if cost.may_be_quick:
            largest = max(_QUICK_CHUNK_FITS // (K * fits), 1)
            return cls(size, 1, largest, False, chunk_seconds=0.5, may_be_quick=True)
        if experiment.user_metrics or not cost.vectorized:
            # The cost of a fit is unknown, so chunks start at one dataset and grow with the run.
            largest = max(_CHUNK_FITS // (K * fits), 1)
            return cls(size, 1, largest, False, model_bytes=cost.model_bytes)
        flops = 30 * own_rows * M * min(own_rows, M) + 4 * K * sites * (M + 4) + 10**5 + cost.flops
        largest = max(_CHUNK_FLOPS // (fits * flops), 1)
        return cls(size, min(max(largest // 4, 1), 2 * JACKKNIFE_GROUPS), largest)

    def times(self, fits: int) -> "Workload":
        """Return the workload of draws that each hold so many of these datasets."""
        size = fits * self.draw_bytes
        if self.fixed_batch:
            # Each of the datasets is in a batch of its own. At full size, a run would be one chunk.
            seconds = fits * self.chunk_seconds / self.largest_chunk
            return self.in_batches(self.fixed_batch // 2, size, seconds, self.on_device)
        smallest, largest = (max(n // fits, 1) for n in (self.smallest_chunk, self.largest_chunk))
        return replace(self, draw_bytes=size, smallest_chunk=smallest, largest_chunk=largest)

    @property
    def batch(self) -> int:
        """The most draws to hold at once."""
        if self.fixed_batch:
            return self.largest_chunk
        return max(_BATCH_BYTES // (self.draw_bytes + self.model_bytes), 1)

    @property
    def batch_bytes(self) -> int:
        """The memory that a worker needs."""
        return min(self.batch, self.largest_chunk) * self.draw_bytes

    @property
    def growth(self) -> int:
        """How far chunks outgrow `largest_chunk` in a long run. Slow fits allow none."""
        return 5 if self.vectorized or self.may_be_quick else 1

    def seconds(self, draws: int) -> float:
        """Guess the time on one core, by which work is shared out."""
        return 0.03 + self.chunk_seconds * draws / self.largest_chunk

    def chunks(self, done: int, total: int) -> Iterator[range]:
        """Yield the positions done … total − 1, cut at places that do not depend on `done`."""
        start = 0
        while max(done, start) < total:
            # Small at first, so that a short run is shared evenly.
            share = 8 if self.vectorized or self.may_be_quick else 32
            size = max(start // share, self.smallest_chunk)
            if self.may_be_quick:
                # Each chunk costs as much as 50 quick fits, so they soon grow to an even share.
                size = max(size, min(3 * start, total // _QUICK_CHUNKS))
            # Far into a run they grow again, so that one process can merge the work of many.
            growth = min(max(start // (32 * self.largest_chunk), 1), self.growth)
            size = min(size, self.largest_chunk * growth)
            stop = start + in_whole_groups(size)
            if stop > done:
                yield range(max(start, done), min(stop, total))
            start = stop


def bytes_of_fit(experiment: Experiment, N: int) -> int:
    """Return the memory that a fit to N rows of a table needs."""
    width = experiment.design.size if experiment.design else experiment.problem.domain.dim
    return 48 * N * width + experiment.learner.cost(replace(experiment.task, N=N), 0).all_bytes
