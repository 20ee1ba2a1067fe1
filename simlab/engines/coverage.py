"""How much of p(x) a fit's 95% credible band holds h at."""

import numpy as np

from simlab.common.arrays import Array

Z_95 = 1.959963984540054


def share_covered(error: Array, band_variance: Array) -> Array:
    """The share of the points at which the band round one fit holds h. It overwrites `error`."""
    error /= Z_95
    inside = np.less_equal(np.square(error, out=error), band_variance, out=error)
    return inside @ np.full(error.shape[-1], 1.0) / error.shape[-1]


def chance_covered(error: Array, band_variance: Array, noise_variance: Array) -> Array:
    """The chance of that over normal noise, given the `error` of the mean fit."""
    from scipy.special import ndtr

    reach, spread = Z_95 * np.sqrt(band_variance), np.sqrt(noise_variance) + 1e-300
    return ndtr((reach - error) / spread) - ndtr((-reach - error) / spread)
