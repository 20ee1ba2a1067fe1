"""Bayesian linear regression with a known noise level."""

import numpy as np

from simlab.common.arrays import Array, squared_norm, times_transpose
from simlab.common.errors import InputError
from simlab.learners.base import LEARNERS, require_grid
from simlab.learners.fits import Curves, Task
from simlab.learners.linear.ridge import shrinking_gains
from simlab.learners.linear.shrinkage import Shrinkage, ShrunkFits
from simlab.learners.linear.spectrum import Spectrum
from simlab.problems.base import Datasets
from simlab.problems.points import Points, TestSet


@LEARNERS.add("bayes")
class Bayes(Shrinkage):
    """The posterior mean S Φᵀβt, where S⁻¹ = αI + ΦᵀβΦ (eq. 3.53, 3.54); β may vary with x."""

    objective = "y(x) = wᵀφ(x), where w is the posterior mean under the prior N(0, I/α)"
    has_posterior = True

    @property
    def parameter(self) -> str:
        return "alpha"

    def check(self, task: Task) -> None:
        require_grid(
            task.grid > 0, task.grid, "a prior's precision α is above 0. Write 'grid=exp(...)'."
        )
        if not task.source.noise_known:
            raise InputError(
                "learner: bayes needs the true β, so a simulated problem with noise.sd above 0 at "
                "every x. Use learner=ridge, or learner=tuned learner.by=evidence."
            )

    def penalty(self, grid: Array, N: int) -> Array:
        return grid

    def row_scale(self, data: Datasets) -> Array:
        return 1 / data.sd

    def gains(self, spectrum: Spectrum, grid: Array, N: int) -> Array:
        return shrinking_gains(spectrum, grid)

    def annotate(self, fits: ShrunkFits) -> None:
        fits.variances["posterior_variance"] = _Posterior(fits.spectrum, fits.task.grid)


class _Posterior:
    """φ(x)ᵀSφ(x), summed over the modes and over any rest that no data reach."""

    def __init__(self, spectrum: Spectrum, alpha: Array) -> None:
        self._directions = spectrum.directions
        self._has_rest = spectrum.directions.shape[1] < spectrum.directions.shape[2]
        precision = np.pad(spectrum.singular**2, [(0, 0), (0, int(self._has_rest))])
        self._variances = 1 / (precision[:, None] + alpha[:, None])

    def at(self, points: Points) -> Curves:
        return Curves(self._variances, self._squares(points))

    def integral(self, measure: TestSet) -> Array:
        return (self._variances @ measure.integrate(self._squares(measure))[:, :, None])[..., 0]

    def _squares(self, points: Points) -> Array:
        along = times_transpose(self._directions, points.features)
        squares = np.square(along, out=along)
        if not self._has_rest:
            return squares
        rest = np.maximum(squared_norm(points.features) - squares.sum(axis=1), 0)
        return np.concatenate([squares, rest[:, None]], axis=1)
