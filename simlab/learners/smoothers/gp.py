"""Gaussian process regression, along a grid of length scales."""

from functools import partial

import numpy as np

from simlab.core.arrays import Array, squared_norm
from simlab.core.component import Positive
from simlab.core.errors import InputError
from simlab.core.points import Datasets
from simlab.core.problem import Need
from simlab.learners.base import LEARNERS, Cost, HasLeverageFormula, Learner
from simlab.learners.fits import Task
from simlab.learners.smoothers.base import Smoother, SmootherMatrix, along_grid
from simlab.learners.smoothers.kernel_functions import Kernel, kernels

# Of the amplitude, for one point. At this, rounding moves a fit by about a ten-thousandth.
_LEAST_NOISE = 1.5e-6
# For fewer points, one call for a whole batch is quicker than a call for each dataset.
_LEAST_FOR_BLAS = 100


@LEARNERS.add("gp")
class GaussianProcess(HasLeverageFormula, Smoother):
    """The posterior under the prior amplitude²·kernel, and `noise_sd` or else the true noise.

    Its mean is kᵀ(K + diag sd²)⁻¹t, and its variance is amplitude² − kᵀ(K + diag sd²)⁻¹k
    (Rasmussen and Williams, 2006, section 2.2).
    """

    kernel: Kernel
    amplitude: Positive
    noise_sd: Positive | None

    objective = "y is the posterior mean of a Gaussian process"
    parameter = "s"

    def bind(self, task: Task) -> Learner:
        task.require(task.grid > 0, "a length scale is above 0. Use a small one.")
        if self.noise_sd is None and not task.problem.offers(Need.KNOWN_NOISE):
            raise InputError(
                "learner.noise_sd: is not set, and gp finds no true noise level above 0 here. Set "
                "it, or use learner=kernel_ridge."
            )
        least = self.noise_sd or task.problem.least_noise
        limit = _LEAST_NOISE * self.amplitude * np.sqrt(task.N)
        if least < limit:
            raise InputError(
                f"learner.noise_sd: a noise of {least:.2g} is lost in the rounding of the kernel. "
                f"Set it to {2 * limit:.1g} or more, or lower learner.amplitude."
            )
        return self

    def cost(self, task: Task, points: int) -> Cost:
        N = task.N
        K = len(task.grid)
        return Cost(bytes=8 * (K + 6) * N * N, flops=K * (4 * N**3 + points * N * (400 + 4 * N)))

    def matrix(self, data: Datasets, grid: Array) -> SmootherMatrix:
        sd = data.sd if self.noise_sd is None else np.full((1, 1), self.noise_sd)
        return _Posterior(self, data, sd / data.row_scale, grid)


class _Posterior(SmootherMatrix):
    """For each length scale, root·rootᵀ = amplitude⁴(K + diag sd²)⁻¹.

    So the roots take kernels whose amplitude is 1.
    """

    def __init__(self, learner: GaussianProcess, data: Datasets, sd: Array, grid: Array) -> None:
        super().__init__(data)
        self._prior = learner.amplitude**2
        self._kernels = partial(kernels, learner.kernel, self.distances, scales=grid)
        self._noise = sd[:, None] ** 2
        self._roots = []
        own = []
        scale = learner.amplitude / sd
        in_units = scale[:, :, None] * scale[:, None]
        diagonal = np.arange(self.x.shape[1])
        for gram in self._kernels(self.x):
            # In units of the noise, where rounding cannot make the matrix singular.
            gram *= in_units
            gram[:, diagonal, diagonal] += 1
            root = _inverse_of_triangles(np.linalg.cholesky(gram)).mT
            own.append(np.maximum(1 - squared_norm(root), 0))
            self._roots.append(root * (self._prior / sd[:, :, None]))
        self._leverages = np.stack(own, axis=1)
        self._whitened = [(self.t[:, None] @ root)[:, 0] / self._prior for root in self._roots]

    def at_inputs(self) -> dict[str, Array] | None:
        # A row of the weight 0 has infinite noise.
        if np.isinf(self._noise).any():
            return None
        # The residuals are sd²(K + diag sd²)⁻¹t.
        pairs = zip(self._roots, self._whitened, strict=True)
        solved = np.stack([(root @ half[..., None])[..., 0] for root, half in pairs], axis=1)
        y = self.t[:, None] - self._noise * solved / self._prior
        return {"y": y, "posterior_variance": self._noise * self._leverages}

    def apply(self, x: Array, sd: Array | None) -> dict[str, Array]:
        found = []
        factors = zip(self._roots, self._whitened, strict=True)
        for values, (root, whitened) in zip(self._kernels(x), factors, strict=True):
            half = _times_triangles(values, root)
            if sd is None:
                sums = self.weighted_sums(half, whitened, None)
            else:
                sums = self.weighted_sums(half @ root.mT / self._prior, self.t, sd)
            left = np.maximum(self._prior - squared_norm(half), 0)
            found.append(sums | {"posterior_variance": left})
        return along_grid(found)

    @property
    def leverages(self) -> Array:
        return self._leverages


def _inverse_of_triangles(lower: np.ndarray) -> Array:
    """numpy's inverse of a batch does not know of triangles, and takes several times as long."""
    from scipy.linalg.lapack import dtrtri

    return np.stack([dtrtri(each, lower=True)[0] for each in lower])


def _times_triangles(rows: Array, upper: Array) -> Array:
    """Return rows @ upper for each dataset. BLAS skips the zeros, which halves a large product."""
    from scipy.linalg.blas import dtrmm

    if upper.shape[1] < _LEAST_FOR_BLAS:
        return rows @ upper
    pairs = zip(rows, upper, strict=True)
    return np.stack([dtrmm(1.0, own.T, each.T, lower=True).T for each, own in pairs])
