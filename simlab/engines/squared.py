"""The terms of the squared loss, read from moments of any leading shape."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from simlab.common.arrays import Array, ratio, squared_norm
from simlab.common.moments import Moments
from simlab.common.terms import BY_NODES, CONTRAST, EFFECTS, INGREDIENTS, METRIC
from simlab.common.uncertainty import Deviations


def means(moments: Mapping[str, Moments]) -> dict[str, Array]:
    """The terms that are plain means over datasets."""
    names = (name for name in moments if name not in INGREDIENTS and not name.endswith(BY_NODES))
    return {name.removeprefix(METRIC): moments[name].average[..., 0] for name in names}


def read_terms(
    moments: Mapping[str, Moments],
    known: Mapping[str, Array],
    remainder: Array | float,
    exact: bool,
    fixed_basis: bool = False,
) -> dict[str, Array]:
    """Every term that the moments and the known terms determine.

    `remainder` is the part of ∫(y − h)² that the coordinates of `error` leave out.
    """
    error, terms = moments["error"], means(moments) | dict(known)
    plugin, scatter, count = _split(error, remainder)
    between = scatter / count if exact else error.variance
    within = (
        moments["within"].average[..., 0]
        if "within" in moments
        else terms.get("variance_noise", 0.0)
    )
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
    elif "within" in moments:
        terms |= _effects(moments)
    else:
        terms["bias2_plugin"], terms["variance_plugin"] = plugin, error.scatter / count
    inputs = terms.get("anova_inputs", terms.get("variance_inputs") if fixed_basis else None)
    if inputs is not None:
        terms["bias2_given_inputs"] = terms["bias2"] + inputs
        terms["variance_given_inputs"] = terms.get("variance_noise", terms["variance"] - inputs)
    if "structural_error" in terms:
        terms["estimation_error"] = terms["excess_loss"] - terms["structural_error"]
    return {name: np.broadcast_to(values, plugin.shape) for name, values in terms.items()}


def weight_terms(moments: Mapping[str, Moments], remainder: float, exact: bool) -> dict[str, Array]:
    """The same split of ‖ŵ − w‖², if the true weights are known."""
    if (error := moments.get("weight_error")) is None:
        return {}
    plugin, scatter, count = _split(error, remainder)
    between = scatter / count if exact else error.variance
    within = moments["weight_within"].average[..., 0] if "weight_within" in moments else 0.0
    return {"weight_bias2": plugin - between / count, "weight_variance": between + within}


def _split(error: Moments, remainder: Array | float) -> tuple[Array, Array, Array]:
    """The squared length of the mean, the scatter about it, and the count."""
    count = np.where(error.count > 0, error.count, np.nan)
    return squared_norm(error.average) + remainder, error.scatter, count


def _effects(moments: Mapping[str, Moments]) -> dict[str, Array]:
    """The contrast of the factors T has the mean square Σ V(S)/2^|S| over all S that hold T.

    Möbius's inversion of that gives each effect V(S) without bias.
    """
    if CONTRAST + "anova_all" not in moments:
        return {}
    squares = {set_: moments[CONTRAST + name].average[..., 0] for name, set_ in EFFECTS.items()}
    return {
        name: 2 ** len(own)
        * np.sum(
            [(-1) ** (len(T) - len(own)) * v for T, v in squares.items() if set(own) <= set(T)],
            axis=0,
        )
        for name, own in EFFECTS.items()
    }


def read_deviations(
    moments: Mapping[str, Moments],
    sample: Mapping[str, Moments],
    of_squares: Callable[[Array], Array],
    known: Deviations,
    exact: bool,
    fixed_basis: bool,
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
    for name in moments.keys() - {"error"}:
        if (deviations := sample.get(name + BY_NODES)) is not None:
            mean = scaled(deviations.mean, moments[name].mean[:, 0], sample[name].mean[:, 0])
            moved[name] = replace(moments[name], mean=mean[..., None])
    # The terms are linear in all of these, so the same reading turns deviations into theirs.
    return read_terms(moved, known, of_squares(error.mean).T, exact, fixed_basis)
