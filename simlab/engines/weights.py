"""The weights of fits on a basis: their size, and their mean and spread over datasets."""

import numpy as np

from simlab.common.arrays import Array, squared_norm
from simlab.engines.accumulator import Accumulator, Observations
from simlab.learners.fits import Curves, Fits, WeightFits


def observe_weights(seen: Observations, fits: Fits, true: Array | None) -> None:
    """Add what the fits' weights give, if they have any. The `true` ones (d,) may be known."""
    if not isinstance(fits, WeightFits):
        return
    seen.weights, norm2 = fits.weights, squared_norm(fits.weights[..., 1:])
    if fits.weight_noise is not None:
        seen.curves["weight_noise"] = Curves(fits.weight_noise)
        norm2 = norm2 + fits.weight_noise[..., 1:].sum(axis=-1)
    if fits.weight_limit is not None:
        seen.curves["weight_limit"] = Curves(np.ones((*norm2.shape, 1)), fits.weight_limit)
    seen.measures["weight_norm2"] = norm2
    if true is not None:
        seen.measures["weight_error"] = fits.weights[..., 1:] - true[: fits.weights.shape[2] - 1]
        if fits.weight_noise is not None:
            seen.measures["weight_within"] = fits.weight_noise[..., 1:].sum(axis=-1)


def weight_arrays(tally: Accumulator, exact: bool) -> dict[str, Array]:
    """Each weight's mean and standard deviation (K, M), and the mean (M,) of any limit."""
    if (weights := tally.curves.get("weights")) is None:
        return {}
    variance = 0 * weights.scatter if exact else weights.variance
    if noise := tally.curves.get("weight_noise"):
        variance = variance + noise.average[..., 0]
    arrays = {"weight_mean": weights.average[..., 0], "weight_sd": np.sqrt(variance)}
    if limit := tally.curves.get("weight_limit"):
        arrays["weight_limit"] = limit.average[limit.count.argmax(), :, 0]
    return arrays
