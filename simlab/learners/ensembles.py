"""The members of scikit-learn's ensembles that average."""

from typing import Any

import numpy as np

from simlab.arrays import Array

# By exact class, as a subclass may combine its members in another way.
_ALIKE = ("BaggingRegressor", "RandomForestRegressor", "ExtraTreesRegressor")
_UNALIKE = ("VotingRegressor",)


def averages(model: Any) -> bool:
    """Whether the prediction is a weighted mean of members' predictions."""
    return _kind(model) in _ALIKE + _UNALIKE


def members_differ(model: Any) -> bool:
    """Whether the members are different learners, each with a bias of its own."""
    return _kind(model) in _UNALIKE


def member_predictions(model: Any, x: Array) -> tuple[Array, Array]:
    """A fitted ensemble's weights (m,), which sum to 1, and its members' predictions (m, P)."""
    while _is_pipeline(model):
        x, model = model[:-1].transform(x) if len(model) > 1 else x, model[-1]
    members = model.estimators_
    columns = getattr(model, "estimators_features_", None)
    if columns is None:
        predictions = [member.predict(x) for member in members]
    else:
        predictions = [
            member.predict(x[:, used]) for member, used in zip(members, columns, strict=True)
        ]
    weights = np.ones(len(members))
    if getattr(model, "weights", None) is not None:
        kept = [member != "drop" for _, member in model.estimators]
        weights = np.asarray(model.weights, dtype=float)[kept]
    return weights / weights.sum(), np.reshape(predictions, (len(members), -1))


def _kind(model: Any) -> str:
    while _is_pipeline(model):
        model = model[-1]
    return type(model).__name__ if type(model).__module__.startswith("sklearn.") else ""


def _is_pipeline(model: Any) -> bool:
    return type(model).__module__ == "sklearn.pipeline" and hasattr(model, "steps")
