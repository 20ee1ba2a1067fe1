"""An estimator's predictions in the one shape that the losses take: (points, C)."""

from typing import Any

import numpy as np

from simlab import incidents
from simlab.arrays import Array
from simlab.losses import PROBABILITY_FLOOR, Log, Loss, one_hot


def fit_and_predict(
    model: Any, x: Any, t: np.ndarray, at: Any, loss: Loss, classes: np.ndarray
) -> Array:
    """Numbers (P, 1), or probabilities (P, C) of the sorted `classes`, of which t may lack some."""
    if not loss.classifies:
        model.fit(x, t)
        return np.asarray(model.predict(at), dtype=float).reshape(len(at), 1)
    if (t == t[0]).all():
        # Many classifiers refuse a single class, and there is only one thing to predict.
        return np.tile(indicators(t[:1], classes), (len(at), 1))
    model.fit(x, t)
    if not loss.needs_probabilities:
        return indicators(np.asarray(model.predict(at)).reshape(len(at)), classes)
    return np.asarray(model.predict_proba(at)) @ indicators(
        getattr(model, "classes_", np.unique(t)), classes
    )


def indicators(labels: np.ndarray, classes: np.ndarray) -> Array:
    """Each label as certainty of its class."""
    places = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
    if (unknown := classes[places] != labels).any():
        raise ValueError(f"{np.asarray(labels)[unknown][0]!r} is not one of the classes")
    return one_hot(places, len(classes))


def floored(loss: Loss, probabilities: Array, truth: Array, draws: range) -> incidents.Incidents:
    """The draws whose log loss depends on the floor under the probabilities (B, ..., P, C)."""
    if not isinstance(loss, Log):
        return {}
    ruled_out = (probabilities < PROBABILITY_FLOOR) & (truth > 1e-6)
    return incidents.where(incidents.FLOORED, ruled_out.reshape(len(draws), -1).max(axis=1), draws)
