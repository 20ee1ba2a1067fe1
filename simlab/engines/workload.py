"""How a run's draws are cut up. The cuts follow from the configuration, never from n_jobs."""

from collections.abc import Iterator
from dataclasses import dataclass

from simlab.common import limits
from simlab.engines.accumulator import JACKKNIFE_GROUPS
from simlab.learners.base import Batching, Learner
from simlab.problems.simulated import SHOWN_POINTS

TEST_POINTS = 24

_BATCH_BYTES = 110 * 10**6
# In a second, on one core.
FLOPS = 35 * 10**9
_CHUNK_FLOPS = FLOPS // 10
_CHUNK_FITS = 64
# A learner that asks for its batch may take more.
_ASKED_BYTES = 10**9


@dataclass(frozen=True)
class Workload:
    """A batch is fitted in one go. A chunk is handed to a worker, and saved when it is back.

    `batched` work is done in numpy calls on whole batches, which threads can share. If the
    learner has `asked` for its batch, a chunk is one batch.
    """

    dataset_bytes: int
    smallest_chunk: int
    largest_chunk: int
    batched: bool
    asked: Batching | None = None
    chunk_seconds: float = 0.1

    @classmethod
    def as_asked(cls, asked: Batching, draw_bytes: int, draw_seconds: float) -> "Workload":
        """Of batches of about `asked.size` draws."""
        size = max(min(asked.size, _ASKED_BYTES // draw_bytes), 1)
        size -= size % JACKKNIFE_GROUPS if size > JACKKNIFE_GROUPS else 0
        return cls(draw_bytes, size, size, False, asked, size * draw_seconds)

    @classmethod
    def simulated(
        cls, N: int, dim: int, K: int, M: int, nodes: int | None, learner: Learner, batched: bool
    ) -> "Workload":
        """Estimate the cost of a dataset. `nodes` is None where they are compressed."""
        sites = N + TEST_POINTS + SHOWN_POINTS + (M if nodes is None else nodes)
        own_rows = N + TEST_POINTS if nodes is None else sites
        modes = (3 * M + SHOWN_POINTS) * min(N, M)
        size = 8 * (own_rows * (3 * M + 8 * dim + 8) + modes + 2 * K * (sites + M))
        size += 8 * learner.scratch(N, K) * (not M)
        if asked := learner.batching(N, K):
            return cls.as_asked(asked, size, learner.flops(N, K, sites, dim) / FLOPS)
        if not batched:
            # The cost of a fit is unknown, so chunks start at one dataset and grow with the run.
            return cls(size, 1, max(_CHUNK_FITS // K, 1), batched)
        flops = 30 * own_rows * M * min(own_rows, M) + 4 * K * sites * (M + 4) + 10**5
        flops += learner.flops(N, K, sites, dim)
        largest = max(_CHUNK_FLOPS // flops, 1)
        return cls(size, min(max(largest // 4, 1), 2 * JACKKNIFE_GROUPS), largest, batched)

    @property
    def batch(self) -> int:
        """The most draws to hold at once."""
        return self.largest_chunk if self.asked else max(_BATCH_BYTES // self.dataset_bytes, 1)

    @property
    def batch_bytes(self) -> int:
        """The memory that a worker needs."""
        return min(self.batch, self.largest_chunk) * self.dataset_bytes

    @property
    def growth(self) -> int:
        """How far chunks outgrow `largest_chunk` in a long run. An unknown cost allows none."""
        return 5 if self.batched else 1

    def seconds(self, draws: int) -> float:
        """A rough guess at the time on one core, by which work is shared out."""
        return 0.03 + self.chunk_seconds * draws / self.largest_chunk

    @property
    def cheap(self) -> bool:
        """Whether a thousand draws take well under a second."""
        return self.batched and self.largest_chunk >= 250

    @property
    def on_device(self) -> bool:
        """Whether a GPU does the work, which more processes would only crowd."""
        return self.asked is not None and self.asked.on_device

    def chunks(self, done: int, total: int) -> Iterator[range]:
        """The positions done … total − 1, cut at places that depend on neither."""
        start = 0
        while done < total > start:
            # Small at first, so that a short run is shared evenly and rtol stops near its mark.
            size = max(start // (8 if self.batched else 32), self.smallest_chunk)
            # Far into a run they grow again, so that one process can merge the work of many.
            size = min(
                size,
                self.largest_chunk * min(max(start // (32 * self.largest_chunk), 1), self.growth),
            )
            stop = start + (size if size < JACKKNIFE_GROUPS else size - size % JACKKNIFE_GROUPS)
            if stop > done:
                yield range(max(start, done), min(stop, total))
            start = stop


def check_memory(
    N: int, dim: int, M: int, K: int, nodes: int, compressed: bool, nodes_given: bool
) -> None:
    """Refuse a run whose one dataset, with the run's own moments, would not fit the limit."""
    dataset = N * (5 * M + 8 * dim + 2 * K + 8) + 3 * M * min(N, M)
    quadrature = nodes * (5 * M + 3 * dim)
    moments = 4 * JACKKNIFE_GROUPS * K * (min(M, nodes) if compressed else nodes)
    key = "basis.M" if max(N, K) < M else "N" if dataset > quadrature + moments else "grid"
    what = f"one dataset with N = {N:,}, {M:,} weights and {K:,} grid values"
    if nodes_given and 8 * dataset < limits.MEMORY_BYTES / 2:
        what = f"an integral over {nodes:,} nodes"
        limits.check_memory("nodes", 8 * (dataset + quadrature + moments), what, "nodes")
    limits.check_memory(
        key,
        8 * (dataset + quadrature + moments),
        what,
        "N, basis.M, nodes or the length of the grid",
    )
