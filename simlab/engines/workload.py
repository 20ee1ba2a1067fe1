"""How a run's datasets are cut up. The cuts follow from the configuration, never from n_jobs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from simlab import limits
from simlab.engines.tally import GROUPS
from simlab.errors import InputError
from simlab.learners.base import Learner
from simlab.problems.problem import SHOWN_POINTS, Problem

TEST_POINTS = 24

_BATCH_BYTES = 110 * 10**6
_CHUNK_FLOPS = 35 * 10**8
_CHUNK_FITS = 64


@dataclass(frozen=True)
class Workload:
    """A batch is fitted in one go. A chunk is handed to a worker, and saved when it is back."""

    dataset_bytes: int
    smallest_chunk: int
    largest_chunk: int

    @classmethod
    def of(
        cls, problem: Problem, learner: Learner, K: int, M: int, nodes: int | None
    ) -> "Workload":
        """Estimate the cost of a dataset. `nodes` is None where they are compressed."""
        N, dim = problem.N, problem.inputs.dim
        sites = N + TEST_POINTS + SHOWN_POINTS + (M if nodes is None else nodes)
        own_rows = N + TEST_POINTS if nodes is None else sites
        size = 8 * (own_rows * (3 * M + 8 * dim + 8) + 3 * M * min(N, M) + 2 * K * (sites + M))
        if not learner.batched:
            # The cost of a fit is unknown, so chunks start at one dataset and grow with the run.
            return cls(size, 1, max(_CHUNK_FITS // K, 1))
        flops = 30 * own_rows * M * min(own_rows, M) + 4 * K * sites * (M + 4) + 10**5
        largest = max(_CHUNK_FLOPS // flops, 1)
        return cls(size, min(max(largest // 4, 1), 2 * GROUPS), largest)

    @property
    def batch(self) -> int:
        """The most datasets to hold at once."""
        return max(_BATCH_BYTES // self.dataset_bytes, 1)

    @property
    def batch_bytes(self) -> int:
        """The memory that a worker needs."""
        return min(self.batch, self.largest_chunk) * self.dataset_bytes

    def chunks(self, done: int, total: int) -> Iterator[range]:
        """The positions done … total − 1, cut at places that depend on neither."""
        start = 0
        while start < total:
            size = int(np.clip(start // 32, self.smallest_chunk, self.largest_chunk))
            stop = start + (size if size < GROUPS else size - size % GROUPS)
            if stop > done < total:
                yield range(max(start, done), min(stop, total))
            start = stop


def check_memory(N: int, dim: int, M: int, K: int, nodes: int, compressed: bool) -> None:
    """Refuse a run whose one dataset, with the run's own moments, would not fit the limit."""
    dataset = N * (5 * M + 8 * dim + 2 * K + 8) + 3 * M * min(N, M)
    quadrature = nodes * (5 * M + 3 * dim)
    moments = 4 * GROUPS * K * (min(M, nodes) if compressed else nodes)
    size = 8 * (dataset + quadrature + moments)
    if size > limits.MEMORY_BYTES:
        keys = "N" if dataset == max(dataset, quadrature, moments) else "grid"
        keys = "basis.M" if M > max(N, K) else keys
        raise InputError(
            f"{keys}: one dataset with N = {N:,}, {M:,} weights and {K:,} grid values needs about "
            f"{size / 1e9:,.0f} GB of memory; the limit is {limits.MEMORY_BYTES / 1e9:g} GB. "
            "Lower N, basis.M, nodes or the length of the grid."
        )
