"""The user's own metrics: functions of a single fit, whose means become terms."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.common import plugins
from simlab.common.arrays import Array
from simlab.common.errors import InputError
from simlab.common.keys import show
from simlab.common.terms import BY_NODES, INGREDIENTS, TERMS

Metrics = Mapping[str, Callable[["Fit"], Any]]


@dataclass(frozen=True)
class Fit:
    """A fit to the inputs `x` (N, d) and the targets `t` (N,), at one `value` of the grid.

    It has `weights` (M,), with w₀ first, or the fitted `estimator`.
    """

    x: Array
    t: Array
    value: float
    _predict: Callable[[Array], Any]
    weights: Array | None = None
    estimator: Any = None

    def predict(self, x: Any) -> Array:
        """The fit (n,) at points (n, d), or (n,) for one input."""
        points, dim = np.asarray(x, dtype=float), self.x.shape[1]
        if points.shape[-1:] != (dim,) and (dim > 1 or points.ndim > 1):
            raise ValueError(f"predict takes points of the shape (n, {dim}), not {points.shape}")
        return np.ravel(self._predict(points.reshape(-1, dim)))


def read_metrics(settings: list[Any]) -> Metrics:
    """Each function under its own name."""
    metrics: dict[str, Callable[[Fit], Any]] = {}
    for setting in settings:
        function = plugins.resolve("metrics", setting) if plugins.is_reference(setting) else setting
        if not callable(function):
            raise InputError(f"metrics: {show(setting)[:60]} is no function. Write file.py:name.")
        name = name_of(setting)
        if not name.isidentifier():
            raise InputError(
                "metrics: a function needs a name, which its term gets. Write it with def."
            )
        if name in (*TERMS, *INGREDIENTS, *metrics) or name.endswith(BY_NODES):
            raise InputError(f"metrics: the name {name} is taken. Give the function another.")
        metrics[name] = function
    return metrics


def name_of(setting: Any) -> str:
    """The name of a metric's term."""
    if isinstance(setting, str):
        return setting.rpartition(":")[2].rpartition(".")[2]
    return getattr(setting, "__name__", "")


def evaluate(metrics: Metrics, fit: Fit) -> list[float]:
    """The value of each."""
    values = []
    for name, metric in metrics.items():
        value = np.asarray(metric(fit), dtype=float)
        if value.size != 1 or not np.isfinite(value).all():
            raise ValueError(
                f"the metric {name} must give one finite number, but gave {value!s:.40}"
            )
        values.append(value.item())
    return values
