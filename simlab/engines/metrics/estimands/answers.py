"""What a method's answer says of each estimand, and what each dataset adds to its terms."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from simlab.core.arrays import Array
from simlab.core.errors import InputError
from simlab.engines.metrics.estimands.measures import ANSWERED, ERROR, FALSE_NULL


def estimands_among(names: Collection[str], truth: Collection[str]) -> list[str]:
    """Return what a method with these names estimates or tests, in the order of the true values.

    >>> estimands_among(["time", "b", "b_se", "b_df", "a_p"], truth=["a", "b"])
    ['a', 'b', 'time']
    """
    found = dict.fromkeys(name if name in truth else _owner(name, names) for name in names)
    return [name for name in truth if name in found] + [n for n in found if n not in truth]


def _owner(name: str, names: Collection[str]) -> str:
    """Return the estimand that a name such as b_se belongs to, or else the name itself."""
    stem, _, end = name.rpartition("_")
    has_both_ends = f"{stem}_low" in names and f"{stem}_high" in names
    belongs = {
        "se": stem in names,
        "df": stem in names and f"{stem}_se" in names,
        "low": stem in names or has_both_ends,
        "high": stem in names or has_both_ends,
        "p": bool(stem),
    }
    return stem if belongs.get(end) else name


@dataclass(frozen=True)
class Answers:
    """What a method gave for one estimand: numbers (B, K), or vectors (B, K, J).

    Each field but the `estimate` is the end of a name in the answer, as `se` is in NAME_se.
    """

    estimate: Array | None = None
    se: Array | None = None
    df: Array | None = None
    low: Array | None = None
    high: Array | None = None
    p: Array | None = None

    @classmethod
    def of(cls, name: str, given: Mapping[str, Any], truth: Collection[str]) -> "Answers":
        """Pick the parts of one estimand from all that a method has given."""
        ends = {field.name: f"{name}_{field.name}" for field in fields(cls)[1:]}
        own = {end: key for end, key in ends.items() if key in given and key not in truth}
        parts = {end: given[key] for end, key in own.items() if _owner(key, given) == name}
        return cls(given.get(name), **parts)

    @property
    def entries(self) -> int:
        """How many numbers the estimate of a single answer has."""
        return 1 if self.estimate is None else np.size(self.estimate)

    def interval(self, level: float) -> tuple[Array, Array] | None:
        """Return the ends that the method gave, or else those from its standard error."""
        from scipy.special import ndtri, stdtrit

        if self.low is not None and self.high is not None:
            return self.low, self.high
        if self.estimate is None or self.se is None:
            return None
        upper = (1 + level) / 2
        quantile = ndtri(upper)
        if self.df is not None:
            # The quantile is slow, and most methods have few different degrees of freedom.
            distinct, places = np.unique(self.df, return_inverse=True)
            quantile = stdtrit(distinct, upper)[places].reshape(self.df.shape)
            quantile = quantile[..., None] if quantile.ndim < self.se.ndim else quantile
        return self.estimate - quantile * self.se, self.estimate + quantile * self.se

    def measures(self, truth: Array, level: float, null_value: float) -> dict[str, Array]:
        """Return what each dataset adds to the terms. `truth` (B, 1[, J]) is NaN if unknown."""
        ends = self.interval(level)
        if self.estimate is not None and self.estimate.ndim == 3:
            return _of_vectors(self.estimate, ends, truth)
        found: dict[str, Array] = {}
        if self.estimate is not None:
            found |= _of_estimates(self.estimate, truth)
        if ends is not None:
            found |= _of_intervals(*ends, truth, null_value)
        if self.se is not None:
            found["model_se"] = np.where(self.se >= 0, self.se**2, np.nan)
        if self.p is not None:
            # The rounding of 1 − level must not move a p-value such as 1/20 across the cut.
            rejects = self.p <= round(1 - level, 12)
            found["power"] = np.where((self.p >= 0) & (self.p <= 1), rejects, np.nan)
        first = next(found[each] for each in ("mean", "power") if each in found)
        answered = np.where(np.isfinite(first), 0, np.nan)
        if "power" in found and not np.allclose(truth, null_value, rtol=1e-9, atol=1e-15):
            found[FALSE_NULL] = np.zeros_like(answered)
        return {ANSWERED: answered} | {name: answered + each for name, each in found.items()}


def _of_estimates(estimate: Array, truth: Array) -> dict[str, Array]:
    found = {"mean": estimate}
    if np.isfinite(truth).any():
        found |= {"bias": estimate - truth, "mse": (estimate - truth) ** 2}
    if np.nan_to_num(truth).any():
        found["relative_bias"] = found["bias"] / np.where(truth == 0, np.nan, truth)
    return found


def _of_intervals(low: Array, high: Array, truth: Array, null_value: float) -> dict[str, Array]:
    found = {"power": 1 - holds(low, high, np.array(null_value))}
    if np.isfinite(truth).any():
        found["coverage"] = holds(low, high, truth)
    if np.isfinite(high - low).any():
        found["width"] = np.where(low <= high, high - low, np.nan)
    return found


def holds(low: Array, high: Array, value: Array) -> Array:
    """Return 1 where an interval holds a value, 0 where it does not, and NaN without either.

    An interval may have an infinite end, but no ends in the wrong order.
    """
    is_known = (low <= high) & np.isfinite(value)
    return np.where(is_known, (low <= value) & (value <= high), np.nan)


def _of_vectors(
    estimate: Array, ends: tuple[Array, Array] | None, truth: Array
) -> dict[str, Array]:
    has_truth = np.isfinite(truth).any()
    error = estimate - truth if has_truth else estimate
    answered = np.where(np.isfinite(error).all(axis=2), 0, np.nan)
    found = {ANSWERED: answered, ERROR: error + answered[..., None]}
    if has_truth:
        found["mse"] = answered + (error**2).sum(axis=2)
    if has_truth and ends is not None:
        found["coverage"] = answered + holds(*ends, truth).mean(axis=2)
    return found


def true_values(name: str, truths: Sequence[Mapping[str, Any]], shape: tuple[int, ...]) -> Array:
    """Return one estimand's true value (B, 1[, J]) in each dataset, or NaN."""
    unknown = np.full(shape, np.nan) if shape else np.nan
    try:
        values = np.array([truth.get(name, unknown) for truth in truths], dtype=float)
        return values.reshape(len(truths), 1, *shape)
    except ValueError:
        raise InputError(
            f"data: the true value of {name} has another shape in some datasets. Give it one shape."
        ) from None
