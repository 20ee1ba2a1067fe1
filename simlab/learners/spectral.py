"""Learners that scale each singular direction of Φ by a gain."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from simlab import incidents
from simlab.arrays import EPSILON, Array, squared_norm, times_transpose, triangle_of
from simlab.learners.base import Smoother
from simlab.learners.batch import Batch, Curves, Expectation, Predictions, Sites
from simlab.learners.spectrum import Spectrum


class Spectral(Smoother):
    """w = V diag(gain) Uᵀt, where Φ = U diag(s) Vᵀ."""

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

    def row_scale(self, batch: Batch) -> Array:
        """The factor (B, N) on each row of Φ and t in the fit."""
        return np.ones((1, 1))

    def annotate(self, fits: Predictions, batch: Batch, spectrum: Spectrum) -> None:
        """Add this learner's own measures, curves and incidents."""

    def predict(self, batch: Batch) -> Predictions:
        return self._fits(batch, *self._factorise(batch), batch.data.t)

    def expect(self, batch: Batch) -> Expectation:
        spectrum, gains = self._factorise(batch)
        scale, sd, left = self.row_scale(batch), batch.data.sd, spectrum.left
        noise = _ModeNoise(left, sd * scale, gains)
        at_nodes = batch.nodes.values(spectrum.directions) * batch.nodes.scale
        at_train = (left * spectrum.singular[:, None] / scale[:, :, None]).swapaxes(1, 2)
        # Σ Var(yₙ − tₙ) = Σ Var yₙ − 2 Σ Cov(yₙ, tₙ) + Σ sdₙ²
        own = spectrum.singular * (sd[:, None] ** 2 @ left**2)[:, 0]
        covariance = (gains @ own[:, :, None])[..., 0]
        residual = noise.summed(at_train) - 2 * covariance + squared_norm(sd)[:, None]
        return Expectation(
            mean=self._fits(batch, spectrum, gains, batch.data.h),
            integrated=noise.summed(at_nodes),
            shown=noise.pointwise(spectrum.directions, batch.shown),
            residual=np.maximum(residual, 0) / sd.shape[1],
        )

    def _factorise(self, batch: Batch) -> tuple[Spectrum, Array]:
        design = batch.design * self.row_scale(batch)[:, :, None]
        N = design.shape[1]
        spectrum = Spectrum.of(design, self.free_intercept, self.penalty(batch.grid, N).min())
        return spectrum, self.gains(spectrum, batch.grid, N)

    def _fits(self, batch: Batch, spectrum: Spectrum, gains: Array, t: Array) -> Predictions:
        weights = spectrum.weights(gains, t * self.row_scale(batch))
        fits = batch.evaluate(weights)
        fits.measures["degrees_of_freedom"] = (gains @ spectrum.singular[:, :, None])[..., 0]
        fits.incidents.update(self.lost_rank(batch, spectrum))
        self.annotate(fits, batch, spectrum)
        return fits

    def lost_rank(self, batch: Batch, spectrum: Spectrum) -> incidents.Incidents:
        """The datasets on which a mode was lost to rounding that the fit would have used."""
        N = spectrum.left.shape[1]
        lost = spectrum.singular == 0
        at_cutoff = replace(spectrum, singular=np.where(lost, spectrum.cutoff, spectrum.singular))
        shrinkage = self.gains(at_cutoff, batch.grid[[0, -1]], N) * at_cutoff.singular[:, None]
        used = ((shrinkage > 1e-6) & lost[:, None]).any(axis=(1, 2))
        deficient = spectrum.rank < min(N, batch.basis_rank)
        return incidents.where(incidents.LOST_RANK, deficient & used, batch.data.indices)


class _ModeNoise:
    """The variance that noise of size sd (B, N) gives to Σⱼ gainⱼ (left[:, j]ᵀt) modeⱼ(x)."""

    def __init__(self, left: Array, sd: Array, gains: Array) -> None:
        # With one sd throughout, the modes are uncorrelated and a single product serves the grid.
        self._even = bool((np.ptp(sd, axis=1) <= 4 * EPSILON * sd[:, 0]).all())
        self._gains = gains * sd[:, :1, None] if self._even else gains
        self._root = left if self._even else triangle_of(left * sd[:, :, None])

    def pointwise(self, directions: Array, sites: Sites) -> Curves:
        """The variance at each site, given the modes' weights (B, r, M)."""
        (B, K, _), (P, M) = self._gains.shape, sites.design.shape[-2:]
        if self._even and sites.design.ndim == 2 and 2 * K * M < P:
            # On a short grid the weights' covariances are smaller than the modes' curves.
            frame, triangle = np.linalg.qr(sites.design)
            spread = self._gains[..., None] * times_transpose(directions, triangle)[:, None]
            products = np.einsum("pi,pj->ijp", frame, frame).reshape(-1, P)
            return Curves((spread.swapaxes(2, 3) @ spread).reshape(B, K, -1), products)
        modes = sites.values(directions)
        if self._even:
            return Curves(self._gains**2, np.square(modes, out=modes))
        spreads = ((self._root * gain[:, None]) @ modes for gain in self._gains.swapaxes(0, 1))
        return Curves(np.stack([np.einsum("brp,brp->bp", s, s) for s in spreads], axis=1))

    def summed(self, modes: Array) -> Array:
        """The same, summed over the sites: (B, K)."""
        if self._even:
            return (self._gains**2 @ squared_norm(modes)[:, :, None])[..., 0]
        coupling = (self._root.swapaxes(1, 2) @ self._root) * (modes @ modes.swapaxes(1, 2))
        return ((self._gains @ coupling) * self._gains).sum(axis=2)
