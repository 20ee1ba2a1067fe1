"""Bayesian linear regression with a known noise level."""

import numpy as np

from simlab.arrays import Array, squared_norm
from simlab.errors import InputError
from simlab.learners.base import Task, require_grid
from simlab.learners.batch import Batch, Curves, Predictions, Sites
from simlab.learners.ridge import shrinking_gains
from simlab.learners.spectral import Spectral
from simlab.learners.spectrum import Spectrum


class Bayes(Spectral):
    """The posterior mean S Φᵀβt, where S⁻¹ = αI + ΦᵀβΦ (eq. 3.53, 3.54); β may vary with x.

    The posterior variance of y(x) is φ(x)ᵀSφ(x).
    """

    @property
    def parameter(self) -> str:
        return "alpha"

    def check(self, task: Task) -> None:
        require_grid(
            task.grid > 0, task.grid, "a prior's precision α is above 0. Write 'grid=exp(...)'."
        )
        if not task.noise_known:
            raise InputError(
                "learner: bayes needs the true β, so a simulated problem with noise.sd above 0 at "
                "every x. Use learner=ridge, or learner=tuned learner.by=evidence."
            )

    def penalty(self, grid: Array, N: int) -> Array:
        return grid

    def row_scale(self, batch: Batch) -> Array:
        return 1 / batch.data.sd

    def gains(self, spectrum: Spectrum, grid: Array, N: int) -> Array:
        return shrinking_gains(spectrum, grid)

    def annotate(self, fits: Predictions, batch: Batch, spectrum: Spectrum) -> None:
        at_nodes = batch.nodes.integrate(_squares(spectrum, batch.nodes))
        unreached = at_nodes.shape[1] - spectrum.singular.shape[1]
        precision = np.pad(spectrum.singular**2, [(0, 0), (0, unreached)])[:, None]
        variances = 1 / (precision + batch.grid[:, None])
        fits.measures["posterior_variance"] = (variances @ at_nodes[:, :, None])[..., 0]
        fits.curves["posterior_variance"] = Curves(variances, _squares(spectrum, batch.shown))


def _squares(spectrum: Spectrum, sites: Sites) -> Array:
    """The squares (B, r, P) of φ(x) along each direction, and of any rest that no data reach."""
    along = sites.values(spectrum.directions)
    squares = np.square(along, out=along)
    if squares.shape[1] == spectrum.directions.shape[2]:
        return squares
    rest = np.maximum(squared_norm(sites.design) - squares.sum(axis=1), 0)
    return np.concatenate([squares, rest[:, None]], axis=1)
