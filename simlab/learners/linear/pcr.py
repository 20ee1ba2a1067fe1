"""Principal component regression."""

import numpy as np

from simlab.core.arrays import Array, ratio
from simlab.core.notes import EventWarning, Note, events_where
from simlab.core.points import Datasets
from simlab.learners.base import LEARNERS, Learner
from simlab.learners.fits import Task
from simlab.learners.linear.shrinkage import Shrinkage, ShrunkFits
from simlab.learners.linear.spectrum import Spectrum

_TIED = EventWarning(
    "tied-components",
    "On {share}, the last component that is kept is as large as the next, so rounding chose "
    "between them. Keep both or neither, or use random inputs.",
)


@LEARNERS.add("pcr")
class PrincipalComponents(Shrinkage):
    """The gain is 1/s on the constant and on the largest modes of the centred Φ, and else 0.

    See ESL section 3.5.1. Leaving out a row changes the components, so no formula gives its error.
    """

    objective = "y(x) = wᵀφ(x), where w minimises Σ(t − wᵀφ)² on the leading principal components"
    parameter = "components"

    @property
    def free_intercept(self) -> bool:
        return True

    def bind(self, task: Task) -> Learner:
        task.require_counts("components are whole numbers from 0. Write 'grid=range(9)'.")
        return self

    def notes(self, task: Task) -> list[Note]:
        assert task.design is not None
        most = task.design.most_slopes(task.N)
        note = f"There are only {most} components, so larger values all give least squares."
        return [Note("grid-past-limit", note, "remark")] if task.grid[-1] > most else []

    def fit(self, data: Datasets, task: Task) -> ShrunkFits:
        fits = super().fit(data, task)
        grid = task.grid
        sizes = -np.sort(-fits.spectrum.singular[:, fits.spectrum.free_modes :], axis=1)
        cuts = grid[(grid > 0) & (grid < sizes.shape[1])].astype(int)
        is_tied = np.any(sizes[:, cuts] > (1 - 1e-9) * sizes[:, cuts - 1], axis=1)
        fits.events |= events_where(is_tied, data.indices, _TIED)
        return fits

    def gains(self, spectrum: Spectrum, grid: Array, N: int) -> Array:
        sizes = spectrum.singular.copy()
        sizes[:, : spectrum.free_modes] = np.inf
        places = np.argsort(np.argsort(-sizes, axis=1, kind="stable"), axis=1)
        kept = places[:, None] < grid[:, None] + spectrum.free_modes
        return ratio(kept.astype(float), spectrum.singular[:, None])
