"""The terms of the decomposition, read from moments of any leading shape."""

from collections.abc import Mapping

import numpy as np

from simlab.arrays import Array, squared_norm
from simlab.engines.moments import Moments

# Terms that are the mean over datasets of the measure of the same name.
_MEANS = (
    "test_error",
    "train_error",
    "variance_noise",
    "structural_error",
    "posterior_variance",
    "degrees_of_freedom",
    "beta_ml",
    "log_likelihood",
    "diversity",
)
# The start of the name of an array of pointwise values.
POINTWISE = "pointwise."
ORDER = (
    *("bias2", "bias", "bias2_plus_noise", "bias_plus_noise", "variance", "net_variance"),
    *("noise", "excess_loss", "expected_loss", "test_error", "train_error"),
    *("bias2_plugin", "variance_plugin", "structural_error", "estimation_error"),
    *("variance_noise", "variance_inputs", "posterior_variance"),
    *("degrees_of_freedom", "beta_ml", "log_likelihood"),
    *("member_bias2", "member_variance", "diversity"),
    *("best_fixed_loss", "tuning_cost", "edge_share"),
)


def read_terms(
    moments: Mapping[str, Moments], known: Mapping[str, Array], remainder: float, exact: bool
) -> dict[str, Array]:
    """Every term that the moments and the known terms determine.

    `remainder` is the part of ∫(y − h)² that the coordinates of `error` leave out.
    """
    error = moments["error"]
    count = np.where(error.count > 0, error.count, np.nan)
    terms = {name: mean_of(moments[name])[..., 0] for name in _MEANS if name in moments} | dict(
        known
    )

    plugin = squared_norm(mean_of(error)) + remainder
    between = error.scatter / count if exact else _sample_variance(error)
    within = terms.get("variance_noise", 0.0)
    terms["bias2"] = plugin - between / count
    terms["variance"] = between + within
    if "loss" in moments:
        terms["excess_loss"] = mean_of(moments["loss"])[..., 0]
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
    if "diversity" in terms and "loss" in moments:
        terms |= _member_terms(terms, moments.get("member_offsets"))
    if "choice" in moments:
        terms |= _tuning_terms(terms, moments)
    return {name: np.broadcast_to(values, plugin.shape) for name, values in terms.items()}


def _member_terms(terms: Mapping[str, Array], offsets: Moments | None) -> dict[str, Array]:
    """Members that are alike share the ensemble's mean, so all of their diversity is variance."""
    apart: Array | float = 0.0
    if offsets is not None:
        apart = squared_norm(offsets.mean) - _sample_variance(offsets) / offsets.count
    return {
        "member_bias2": terms["bias2"] + apart,
        "member_variance": terms["variance"] + terms["diversity"] - apart,
    }


def _tuning_terms(terms: Mapping[str, Array], moments: Mapping[str, Moments]) -> dict[str, Array]:
    best_fixed = mean_of(moments["fixed_loss"]).min(axis=-1)
    shares = mean_of(moments["choice"])
    return {
        "best_fixed_loss": best_fixed,
        "tuning_cost": terms["excess_loss"] - best_fixed,
        "edge_share": shares[..., sorted({0, shares.shape[-1] - 1})].sum(axis=-1),
    }


def mean_of(moments: Moments) -> Array:
    """The mean, and NaN where there was nothing to average."""
    return np.where(moments.count[..., None] > 0, moments.mean, np.nan)


def _sample_variance(moments: Moments) -> Array:
    return moments.scatter / np.where(moments.count > 1, moments.count - 1, np.nan)
