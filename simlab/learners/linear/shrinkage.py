"""Learners that scale each singular direction of Φ by a gain."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from simlab.common import events
from simlab.common.arrays import EPSILON, Array, squared_norm, times_transpose, triangle_of
from simlab.learners.base import Smoother
from simlab.learners.fits import Curves, Fits, Task, WeightFits
from simlab.learners.linear.spectrum import Spectrum
from simlab.problems.base import Datasets
from simlab.problems.points import Points, TestSet


class ShrunkFits(WeightFits):
    """w = V diag(gain) Uᵀt, where Φ = U diag(s) Vᵀ."""

    def __init__(self, learner: "Shrinkage", data: Datasets, task: Task) -> None:
        super().__init__(data, task)
        N, scale = data.t.shape[1], learner.row_scale(data)
        self.spectrum = spectrum = Spectrum.of(
            self.features * scale[:, :, None],
            learner.free_intercept,
            learner.penalty(task.grid, N).min(),
        )
        self.gains = learner.gains(spectrum, task.grid, N)
        self.weights = spectrum.weights(self.gains, data.t * scale)
        self.terms["degrees_of_freedom"] = (self.gains @ spectrum.singular[:, :, None])[..., 0]
        self.incidents |= learner.lost_rank(self, spectrum)
        learner.annotate(self)

    def leverages(self) -> Array:
        kept = self.gains * self.spectrum.singular[:, None]
        return times_transpose(kept, self.spectrum.left**2)


class Shrinkage(Smoother):
    """A subclass gives the gains."""

    @property
    def free_intercept(self) -> bool:
        """Whether w₀ is fitted apart from the other weights."""
        return False

    @abstractmethod
    def gains(self, spectrum: Spectrum, grid: Array, N: int) -> Array:
        """The gain (B, K, r) on each mode; 1/s would be least squares."""

    def penalty(self, grid: Array, N: int) -> Array:
        """The factor (K,) on ‖w‖² beside the sum of N squared errors."""
        return np.zeros_like(grid)

    def row_scale(self, data: Datasets) -> Array:
        """The factor (B, N) on each row of Φ and t in the fit."""
        return np.ones((1, 1))

    def annotate(self, fits: ShrunkFits) -> None:
        """Add this learner's own terms, variances and incidents."""

    def fit(self, data: Datasets, task: Task) -> Fits:
        return ShrunkFits(self, data, task)

    def expect(self, data: Datasets, task: Task) -> Fits:
        fits = ShrunkFits(self, replace(data, t=data.h), task)
        scale, sd = self.row_scale(data), data.sd
        left, singular = fits.spectrum.left, fits.spectrum.singular
        noise = _NoiseVariance(fits, sd * scale)
        fits.variances = {"variance_noise": noise, **fits.variances}
        fits.weight_noise = noise.along(fits.spectrum.directions).values()
        at_train = (left * singular[:, None] / scale[:, :, None]).swapaxes(1, 2)
        # Σ Var(yₙ − tₙ) = Σ Var yₙ − 2 Σ Cov(yₙ, tₙ) + Σ sdₙ²
        own = singular * (sd[:, None] ** 2 @ left**2)[:, 0]
        covariance = (fits.gains @ own[:, :, None])[..., 0]
        residual = noise.summed(at_train) - 2 * covariance + squared_norm(sd)[:, None]
        is_rounding = residual < 1e-12 * squared_norm(sd)[:, None]
        fits.terms["train_error"] = np.where(is_rounding, 0, residual) / sd.shape[1]
        return fits

    def lost_rank(self, fits: WeightFits, spectrum: Spectrum) -> events.Events:
        """The datasets on which a mode was lost to rounding that the fit would have used."""
        assert fits.task.design is not None
        N, ends = spectrum.left.shape[1], fits.task.grid[[0, -1]]
        lost = spectrum.singular == 0
        at_cutoff = replace(spectrum, singular=np.where(lost, spectrum.cutoff, spectrum.singular))
        shrinkage = self.gains(at_cutoff, ends, N) * at_cutoff.singular[:, None]
        used = ((shrinkage > 1e-6) & lost[:, None]).any(axis=(1, 2))
        deficient = spectrum.rank < min(N, fits.task.design.rank)
        return events.where(events.LOST_RANK, deficient & used, fits.data.indices)


class _NoiseVariance:
    """The variance that noise of size sd (B, N) gives to Σⱼ gainⱼ (left[:, j]ᵀt) modeⱼ(x)."""

    def __init__(self, fits: ShrunkFits, sd: Array) -> None:
        left, self._directions = fits.spectrum.left, fits.spectrum.directions
        # With one sd throughout, the modes are uncorrelated and a single product serves the grid.
        self._even = bool((np.ptp(sd, axis=1) <= 4 * EPSILON * sd[:, 0]).all())
        self._gains = fits.gains * sd[:, :1, None] if self._even else fits.gains
        self._root = left if self._even else triangle_of(left * sd[:, :, None])

    def at(self, points: Points) -> Curves:
        (B, K, r), (P, M) = self._gains.shape, points.features.shape[-2:]
        if self._even and points.features.ndim == 2 and 2 * K * M < P and B * r >= M * M:
            # On a short grid the weights' covariances are smaller than the modes' curves.
            frame, triangle = np.linalg.qr(points.features)
            spread = self._gains[..., None] * times_transpose(self._directions, triangle)[:, None]
            products = np.einsum("pi,pj->ijp", frame, frame).reshape(-1, P)
            return Curves((spread.swapaxes(2, 3) @ spread).reshape(B, K, -1), products)
        return self.along(times_transpose(self._directions, points.features))

    def along(self, modes: Array) -> Curves:
        """The variance at each point, given the modes (B, r, P) there."""
        if self._even:
            return Curves(self._gains**2, modes**2)
        spreads = ((self._root * gain[:, None]) @ modes for gain in self._gains.swapaxes(0, 1))
        return Curves(np.stack([np.einsum("brp,brp->bp", s, s) for s in spreads], axis=1))

    def integral(self, measure: TestSet) -> Array:
        return self.summed(times_transpose(self._directions, measure.features) * measure.scale)

    def summed(self, modes: Array) -> Array:
        """The variance (B, K) summed over points, given the modes (B, r, P) there."""
        if self._even:
            return (self._gains**2 @ squared_norm(modes)[:, :, None])[..., 0]
        coupling = (self._root.swapaxes(1, 2) @ self._root) * (modes @ modes.swapaxes(1, 2))
        return ((self._gains @ coupling) * self._gains).sum(axis=2)
