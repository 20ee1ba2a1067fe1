"""One SVD per dataset, which serves every value of the grid."""

from dataclasses import dataclass, replace

import numpy as np

from simlab.common.arrays import EPSILON, Array, squared_norm
from simlab.learners.linear.svd import thin_svd


@dataclass(frozen=True)
class Spectrum:
    """Φ as r modes: Φ·directions[j] = singular[j]·left[:, j].

    A linear fit is w = Σⱼ gainⱼ (left[:, j]ᵀt) directions[j], and learners differ only in the
    gains. Singular values under the rounding error `cutoff` are stored as 0.
    With a free intercept, mode 0 is the constant and the others are orthogonal to it.
    """

    left: Array  # (B, N, r)
    singular: Array  # (B, r)
    directions: Array  # (B, r, M)
    cutoff: Array  # (B, 1)
    constant: Array | None  # (B, N): the column φ₀, if its weight is free

    @classmethod
    def of(cls, design: Array, free_intercept: bool, least_penalty: float = 0) -> "Spectrum":
        """Factorise design matrices (B, N, M) whose first column is φ₀."""
        if not design[:, :, 0].any():  # w₀ is held at 0
            rest = cls._plain(design[:, :, 1:], least_penalty)
            return replace(rest, directions=np.pad(rest.directions, [(0, 0), (0, 0), (1, 0)]))
        if not free_intercept:
            return cls._plain(design, least_penalty)

        constant = design[:, :, 0]
        norm = np.sqrt(squared_norm(constant))[:, None]
        means = constant[:, None] @ design[:, :, 1:] / norm[:, None] ** 2
        centred = design[:, :, 1:] - constant[:, :, None] * means
        left, singular, right = thin_svd(centred, least_penalty, centred=True)
        # Centring cancels digits, so the error is on the scale of Φ before it.
        scale = norm * np.sqrt(squared_norm(means))
        rounding = EPSILON * max(design.shape[1:])
        cutoff = rounding * np.maximum(scale, singular.max(axis=1, keepdims=True, initial=0))

        directions = np.zeros((len(design), 1 + singular.shape[1], design.shape[2]))
        directions[:, 0, 0] = 1
        directions[:, 1:, :1] = -right @ means.swapaxes(1, 2)
        directions[:, 1:, 1:] = right
        left = np.concatenate([(constant / norm)[:, :, None], left], axis=2)
        singular = np.concatenate([norm, singular * (singular > cutoff)], axis=1)
        return cls(left, singular, directions, cutoff, constant)

    @classmethod
    def _plain(cls, design: Array, least_penalty: float) -> "Spectrum":
        left, singular, directions = thin_svd(design, least_penalty)
        cutoff = EPSILON * max(design.shape[1:]) * singular.max(axis=1, keepdims=True)
        return cls(left, singular * (singular > cutoff), directions, cutoff, None)

    @property
    def rank(self) -> np.ndarray:
        """The numerical rank (B,)."""
        return np.count_nonzero(self.singular, axis=1)

    def penalties(self, penalty: Array) -> Array:
        """A penalty (K,) on each mode but a free intercept: (K, r)."""
        table = np.repeat(penalty[:, None], self.singular.shape[1], axis=1)
        if self.constant is not None:
            table[:, 0] = 0
        return table

    def project(self, t: Array) -> Array:
        """leftᵀt: (B, N) to (B, 1, r)."""
        if self.constant is None:
            return t[:, None] @ self.left
        # Taking the level out first keeps a large offset in t from leaking into other modes.
        level = (self.constant * t).sum(axis=1) / squared_norm(self.constant)
        coefficients = (t - level[:, None] * self.constant)[:, None] @ self.left
        coefficients[:, 0, 0] += level * self.singular[:, 0]
        return coefficients

    def weights(self, gains: Array, t: Array) -> Array:
        """The weights (B, K, M) for gains (B, K, r)."""
        return (gains * self.project(t)) @ self.directions
