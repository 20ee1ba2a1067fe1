"""The terms of the squared loss, read from moments of any leading shape."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from simlab.core.arrays import Array, ratio, squared_norm
from simlab.core.moments import Moments
from simlab.core.terms import BY_NODES, INGREDIENTS
from simlab.core.uncertainty import Deviations


def means(moments: Mapping[str, Moments]) -> dict[str, Array]:
    """The terms that are plain means over datasets."""
    names = (name for name in moments if name not in INGREDIENTS and not name.endswith(BY_NODES))
    return {name: moments[name].average[..., 0] for name in names}


def read_terms(
    moments: Mapping[str, Moments],
    known: Mapping[str, Array],
    remainder: Array | float,
    exact: bool,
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


def read_deviations(
    moments: Mapping[str, Moments],
    sample: Mapping[str, Moments],
    of_squares: Callable[[Array], Array],
    known: Deviations,
    exact: bool,
) -> Deviations:
    """The terms' deviations (D, K) from the nodes.

    `sample` holds some of the datasets, or all, with their integrals' deviations. `of_squares`
    gives those of ∫(y − h)² from the coordinates of an error.
    """

    def scaled(deviations: Array, whole: Array, part: Array) -> Array:
        """The sample gives an integral's relative error, and the run its size."""
        return np.nan_to_num(deviations.T * ratio(whole, part))

    error, few, shape = moments["error"], sample["error"], known["noise"].shape
    spread = sample[f"error{BY_NODES}"].mean - of_squares(few.mean)
    scatter = scaled(spread * few.count[:, None], error.scatter, few.scatter)
    moved = {"error": Moments(error.count, np.zeros((*shape, 0)), scatter)}
    for name in means(moments):
        if (deviations := sample.get(name + BY_NODES)) is not None:
            mean = scaled(deviations.mean, moments[name].mean[:, 0], sample[name].mean[:, 0])
            moved[name] = replace(moments[name], mean=mean[..., None])
    # The terms are linear in all of these, so the same reading turns deviations into theirs.
    return read_terms(moved, known, of_squares(error.mean).T, exact)
