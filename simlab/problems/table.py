"""A user's table as a source of training sets."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.streams import Streams


@dataclass(frozen=True)
class Table:
    """Rows of `inputs` (an array or a DataFrame) and `targets`, split into a pool and test rows.

    `classes` is empty for regression. `record` says how the rows were read.
    """

    inputs: Any
    targets: np.ndarray
    classes: np.ndarray
    pool: np.ndarray
    test: np.ndarray
    record: dict[str, Any]

    def rows(self, indices: np.ndarray) -> Any:
        """A copy of these rows of the inputs."""
        return self.inputs.take(indices, axis=0)

    def subsamples(
        self, streams: Streams, draw: int, count: int, N: int, bootstrap: bool
    ) -> np.ndarray:
        """The rows (count, N) of one round's training sets: disjoint, unless by the bootstrap."""
        rng = streams.generator("rows", draw)
        return self.pool[rng.choice(len(self.pool), (count, N), replace=bootstrap)]
