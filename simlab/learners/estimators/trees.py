"""Trees round their inputs to single precision, and do not split values within 10⁻⁷."""

from typing import Any

import numpy as np

from simlab.learners.estimators.libraries import is_from

_FAMILIES = ("sklearn.tree", "sklearn.ensemble._forest", "sklearn.ensemble._gb", "xgboost")
_SMALLEST_SPLIT = 1e-7


def is_tree(model: Any) -> bool:
    """Whether the model hands its raw inputs to trees. A Pipeline may rescale them first."""
    # Bagging and AdaBoost take trees unless they are given another estimator.
    if type(model).__module__.startswith("sklearn.ensemble") and hasattr(model, "n_estimators"):
        return getattr(model, "estimator", None) is None or is_tree(model.estimator)
    return is_from(model, *_FAMILIES)


def rounded_inputs(x: Any) -> list[str]:
    """A warning if that merges the values of a column of x, an array or a frame."""
    columns = x.items() if hasattr(x, "items") else ((f"x{i}", v) for i, v in enumerate(x.T, 1))
    for name, cells in columns:
        if cells.dtype.kind not in "fi":
            continue
        values = np.unique(np.asarray(cells, dtype=float))
        values = values[np.isfinite(values)]
        if len(values) < 2:
            continue
        step = max(np.abs(values).max() * 2.0**-24, _SMALLEST_SPLIT)
        if step > 1e-3 * np.ptp(values) and step > np.median(np.diff(values)) / 4:
            return [
                f"Trees see the input {name} only in steps of about {step:.1g}, and its values "
                f"span {np.ptp(values):.2g}, so the results show that rounding. Subtract the "
                "input's offset or rescale it, or put StandardScaler before the tree."
            ]
    return []
