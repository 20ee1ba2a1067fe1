"""How much of p(x) a fit's 95% credible band holds h at."""

import numpy as np

from simlab.core.arrays import Array, Mask

Z_95 = 1.959963984540054


def covered(error: Array, band_variance: Array) -> Mask:
    """Whether the band round one fit holds h, at each point."""
    return error**2 <= Z_95**2 * band_variance


def chance_covered(error: Array, band_variance: Array, noise_variance: Array) -> Array:
    """The chance of that over normal noise, given the `error` of the mean fit."""
    from scipy.special import ndtr

    reach, spread = Z_95 * np.sqrt(band_variance), np.sqrt(noise_variance) + 1e-300
    return ndtr((reach - error) / spread) - ndtr((-reach - error) / spread)
