"""scikit-learn's ensembles that average, and how far their members lie from that average."""

from typing import Any

import numpy as np

from simlab.common.arrays import Array
from simlab.learners.estimators.fits import EstimatorFits

# By exact class, as a subclass may combine its members in another way.
_ALIKE = ("BaggingRegressor", "RandomForestRegressor", "ExtraTreesRegressor")
# Its members are different learners, each with a bias of its own.
_UNALIKE = "VotingRegressor"


def averages(model: Any) -> bool:
    """Whether the prediction is a weighted mean of members' predictions."""
    kind = type(_steps(model)[-1])
    return kind.__module__.startswith("sklearn.") and kind.__name__ in (*_ALIKE, _UNALIKE)


class EnsembleFits(EstimatorFits):
    """Ensembles. They predict with the variance `diversity`, and any unlike members' offsets."""

    def _shapes(self) -> dict[str, tuple[int, ...]]:
        ensemble = _steps(self.templates[0].model)[-1]
        if type(ensemble).__name__ in _ALIKE:
            return {"y": (), "diversity": ()}
        members = sum(member != "drop" for _, member in ensemble.estimators)
        return {"y": (), "diversity": (), "offsets": (members,)}

    def _outputs(self, model: Any, row: int, x: Any) -> dict[str, Array]:
        *transformers, ensemble = _steps(model)
        for transformer in transformers:
            x = transformer.transform(x)
        if type(ensemble).__name__ in _ALIKE:
            members = _alike_members(ensemble, x)
            return {"y": members.mean(axis=1), "diversity": members.var(axis=1)}
        members = ensemble.transform(x)
        weights = (
            np.ones(len(ensemble.estimators)) if ensemble.weights is None else ensemble.weights
        )
        shares = np.asarray(weights)[[member != "drop" for _, member in ensemble.estimators]]
        mean = np.average(members, axis=1, weights=shares)
        offsets = (np.asarray(members) - mean[:, None]) * np.sqrt(shares / shares.sum())
        return {"y": mean, "diversity": (offsets**2).sum(axis=1), "offsets": offsets}


def _alike_members(ensemble: Any, x: Any) -> Array:
    """The predictions (P, m). The members were fitted to plain arrays, whatever x was."""
    from sklearn.utils import check_array

    x = check_array(x, accept_sparse="csr", dtype=None, ensure_all_finite=False)
    members = ensemble.estimators_
    columns = getattr(ensemble, "estimators_features_", [slice(None)] * len(members))
    return np.column_stack(
        [m.predict(x[:, used]) for m, used in zip(members, columns, strict=True)]
    )


def _steps(model: Any) -> list[Any]:
    """The steps of a Pipeline and of those nested in it; any other model is its only step."""
    if type(model).__module__ != "sklearn.pipeline" or not hasattr(model, "steps"):
        return [model]
    used = [step for _, step in model.steps if step not in (None, "passthrough")]
    return [inner for step in used for inner in _steps(step)]
