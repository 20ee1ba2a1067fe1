"""Principal component regression."""

import numpy as np

from simlab.common import events
from simlab.common.arrays import Array, ratio
from simlab.learners.base import LEARNERS, require_grid
from simlab.learners.fits import Task
from simlab.learners.linear.shrinkage import Shrinkage, ShrunkFits
from simlab.learners.linear.spectrum import Spectrum


@LEARNERS.add("pcr")
class PrincipalComponents(Shrinkage):
    """The gain is 1/s on the constant and on the largest modes of the centred Φ, and else 0."""

    objective = "y(x) = wᵀφ(x), where w minimises Σ(t − wᵀφ)² on the leading principal components"

    @property
    def parameter(self) -> str:
        return "components"

    @property
    def free_intercept(self) -> bool:
        return True

    def check(self, task: Task) -> None:
        whole = (task.grid >= 0) & (task.grid == np.round(task.grid))
        require_grid(
            whole, task.grid, "components are whole numbers from 0. Write 'grid=range(9)'."
        )

    def remarks(self, task: Task) -> list[str]:
        assert task.design is not None
        most = min(task.design.rank, task.source.N) - task.design.intercept
        note = f"There are only {most} components, so larger values all give least squares."
        return [note] if task.grid[-1] > most else []

    def annotate(self, fits: ShrunkFits) -> None:
        sizes = -np.sort(-fits.spectrum.singular[:, fits.spectrum.constant is not None :], axis=1)
        grid = fits.task.grid
        cuts = grid[(grid > 0) & (grid < sizes.shape[1])].astype(int)
        is_tied = np.any(sizes[:, cuts] > (1 - 1e-9) * sizes[:, cuts - 1], axis=1)
        fits.incidents |= events.where(events.TIED, is_tied, fits.data.indices)

    def gains(self, spectrum: Spectrum, grid: Array, N: int) -> Array:
        sizes, has_constant = spectrum.singular.copy(), spectrum.constant is not None
        if has_constant:
            sizes[:, 0] = np.inf
        places = np.argsort(np.argsort(-sizes, axis=1, kind="stable"), axis=1)
        kept = places[:, None] < grid[:, None] + has_constant
        return ratio(kept.astype(float), spectrum.singular[:, None])
