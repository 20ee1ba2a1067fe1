"""The arguments of `decompose_predictions`, checked and turned into arrays."""

from typing import Any

import numpy as np

from simlab.core import limits
from simlab.core.arrays import Array
from simlab.core.errors import InputError
from simlab.core.losses import Loss, indicators, likeliest_index, one_hot


def read_predictions(predictions: Any, truth: Any, loss: Loss, classes: Any) -> tuple[Array, Array]:
    """Return the predictions (fits, P, C) and the truth (P, C)."""
    made = _array("predictions", predictions)
    true = _array("truth", truth)
    # A column would broadcast against a row, and give nonsense in silence.
    true = true[:, 0] if true.shape[1:] == (1,) else true
    made = made[..., 0] if made.shape[2:] == (1,) else made
    if true.ndim != 1 or len(true) == 0:
        raise InputError(f"truth: has the shape {true.shape}. Give one value for each point.")
    axes = (2, 3) if loss.classifies else (2,)
    if made.ndim not in axes or made.shape[1] != len(true) or len(made) < 2:
        raise InputError(
            f"predictions: has the shape {made.shape}. Give a row for each of at least 2 fits, "
            f"and a column for each of the {len(true):,} points."
        )
    if not loss.classifies:
        made = _numbers("predictions", made)
        true = _numbers("truth", true)
        limits.check_scale("predictions", max(np.abs(made).max(), np.abs(true).max()))
        return made[..., None], true[:, None]

    are_labels = made.ndim == 2 and loss.predicts == "label"
    labelled = {"truth": true, "predictions": made} if are_labels else {"truth": true}
    for name, labels in labelled.items():
        if labels.dtype.kind == "f" and (_numbers(name, labels) % 1).any():
            raise InputError(
                f"{name}: is continuous, and this loss takes labels. For numbers use "
                "loss='squared', and for predicted probabilities 'log' or 'brier'."
            )
    if are_labels and (made.dtype.kind in "US") != (true.dtype.kind in "US"):
        raise InputError("predictions: and truth mix text and numbers. Give both the same labels.")
    seen = np.unique(np.concatenate([true, made.ravel()]) if are_labels else true)
    listed = seen if classes is None else np.asarray(classes)
    order = np.argsort(listed)
    try:
        certain = indicators(true, listed[order])
        if are_labels:
            return indicators(made, listed[order]), certain
    except ValueError as error:
        raise InputError(f"classes: {error}. List them all.") from None
    probabilities = _probabilities(made, len(listed))[..., order]
    if loss.predicts == "label":
        return one_hot(likeliest_index(probabilities), len(listed)), certain
    return probabilities, certain


def _probabilities(made: np.ndarray, classes: int) -> Array:
    values = _numbers("predictions", made)
    values = np.stack([1 - values, values], axis=-1) if values.ndim == 2 else values
    if values.shape[2] != classes:
        raise InputError(
            f"predictions: are for {values.shape[2]} classes, and there are {classes}. Give an "
            "array (fits, points, classes), and name the classes in order with classes=[...]."
        )
    totals = values.sum(axis=-1, keepdims=True)
    if values.min() < 0 or np.abs(totals - 1).max() > 1e-3:
        raise InputError("predictions: are not probabilities that sum to 1. Apply a softmax first.")
    return values / totals


def _array(name: str, given: Any) -> np.ndarray:
    try:
        values = np.asarray(given)
        return np.array(values.tolist()) if values.dtype == object else values
    except ValueError:
        raise InputError(f"{name}: has rows of different lengths. Give a full matrix.") from None


def _numbers(name: str, values: np.ndarray) -> Array:
    if values.dtype.kind not in "biuf":
        raise InputError(f"{name}: must be numbers for this loss. For labels, use loss='zero_one'.")
    if not (finite := np.isfinite(values)).all():
        place = tuple(np.argwhere(~finite)[0].tolist())
        raise InputError(f"{name}: is not finite at {place}. Leave out that fit or point.")
    return values.astype(float, copy=False)
