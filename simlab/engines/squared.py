"""The terms of the squared loss, read from moments of any leading shape."""

from collections.abc import Mapping

import numpy as np

from simlab.core.arrays import Array, squared_norm
from simlab.core.moments import Moments
from simlab.core.terms import INGREDIENTS


def means(moments: Mapping[str, Moments]) -> dict[str, Array]:
    """The terms that are plain means over datasets."""
    return {name: each.average[..., 0] for name, each in moments.items() if name not in INGREDIENTS}


def read_terms(
    moments: Mapping[str, Moments], known: Mapping[str, Array], remainder: float, exact: bool
) -> dict[str, Array]:
    """Every term that the moments and the known terms determine.

    `remainder` is the part of ∫(y − h)² that the coordinates of `error` leave out.
    """
    error, terms = moments["error"], means(moments) | dict(known)
    count = np.where(error.count > 0, error.count, np.nan)
    plugin = squared_norm(error.average) + remainder
    between = error.scatter / count if exact else error.variance
    within = terms.get("variance_noise", 0.0)
    terms["bias2"] = plugin - between / count
    terms["variance"] = between + within
    if "loss" in moments:
        terms["excess_loss"] = moments["loss"].average[..., 0]
    else:
        terms["excess_loss"] = plugin + error.scatter / count + within
    terms["expected_loss"] = terms["excess_loss"] + terms["noise"]

    if "variance_noise" in terms:
        terms["variance_inputs"] = between
        terms["test_error"] = terms["expected_loss"]
    else:
        terms["bias2_plugin"], terms["variance_plugin"] = plugin, error.scatter / count
    if "structural_error" in terms:
        terms["estimation_error"] = terms["excess_loss"] - terms["structural_error"]
    return {name: np.broadcast_to(values, plugin.shape) for name, values in terms.items()}
