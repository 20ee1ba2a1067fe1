"""A learner on a table, and the rounds in which it is fitted."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from simlab.core.arrays import Array
from simlab.core.points import TestSet
from simlab.engines.experiment import Experiment
from simlab.engines.metrics.base import Metric

if TYPE_CHECKING:
    from simlab.tables.problem import Table


class Round(NamedTuple):
    """The rows of some training `sets`, and the rows on which their fits are tested."""

    sets: list[np.ndarray]
    test: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class TestRows(TestSet):
    """The P test rows of each of B datasets from a table, at `places` (B, P) among all tested rows.

    The weights and the parts are (B, P), and the truth is (B, 1, P, C). Padding has the weight 0.
    The mean of an integral over one repeat of the folds is the mean over all tested rows.
    """

    places: np.ndarray

    def integrate(self, values: Array) -> Array:
        return np.einsum("b...p,bp->b...", values, self.weights)

    def among_all(self, values: Array, tested: int) -> Array:
        """Put values (B, K, P, J) at their places (B, K, T, J) among all tested rows."""
        whole = np.zeros((*values.shape[:2], tested, values.shape[3]), values.dtype)
        for row, is_real in enumerate(self.weights > 0):
            whole[row][:, self.places[row, is_real]] = values[row][:, is_real]
        return whole


class Resampling(Experiment):
    """An experiment whose datasets are drawn from the rows of a table."""

    problem: "Table"

    def on(self, problem: "Table") -> "Resampling":
        """Return the same learner on a variant of the table, without the further metrics."""
        design = self.design and replace(self.design, domain=problem.domain)
        return Resampling(self.learner, replace(self.task, problem=problem, design=design))


class TableMetric(Metric):
    """A metric that needs the rows of a table."""

    experiment: Resampling
