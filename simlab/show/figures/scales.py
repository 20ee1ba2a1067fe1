"""Linear and logarithmic axes, with ticks that fit a panel of any size."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from simlab.core.arrays import Array, Mask
from simlab.show.text.labels import SYMBOLS
from simlab.show.text.wording import Wording

_SUMS = ("excess_loss", "expected_loss")
_ROUND_STEPS = [1, 2, 5, 10]


@dataclass(frozen=True)
class GridAxis:
    """An x axis for the values of a key. On a logarithmic one, 0 stands apart at the left."""

    key: str
    values: Array
    scale: str  # "ln", "log" or "linear"

    @classmethod
    def choose(cls, key: str, values: Array, log: bool | None) -> "GridAxis":
        """Choose the scale: by default ln λ for a penalty, and log for widely spread values."""
        values = np.unique(values)
        positive = values[values > 0]
        by_ln = log is None and key in SYMBOLS
        if log is None and len(positive):
            wide = positive[-1] >= 16 * positive[0] and np.median(positive) < 0.3 * positive[-1]
            log = by_ln or wide or _grow_by_factors(values)
        usable = log and len(positive) > 0 and values[0] >= 0
        return cls(key, values, "linear" if not usable else "ln" if by_ln else "log")

    def label(self, words: Wording) -> str:
        """Return the label of the axis."""
        name = words.key(self.key, on_axis=True)
        return f"ln {name}" if self.scale == "ln" else name

    def is_off_scale(self, values: Array) -> Mask:
        """Return a mask of the values that the scale cannot show: zeros, if it is logarithmic."""
        return (values == 0) & (self.scale != "linear")

    def position(self, values: Array) -> Array:
        """Return the x coordinate of each value."""
        if self.scale == "linear":
            return values
        low, high = self.ends
        stand_in = low / max((high / low) ** 0.16, 1.5)
        placed = np.where(values == 0, stand_in, values)
        return np.log(placed) if self.scale == "ln" else placed

    def apply(self, panel: Axes) -> None:
        """Set the scale and the ticks of a panel's x axis."""
        if self.scale == "log":
            panel.set_xscale("log")
            log_ticks(panel.xaxis, *self.ends)
            if self._has_few_whole_values:
                panel.set_xticks(self.values, [f"{value:g}" for value in self.values])
                panel.set_xticks([], minor=True)
        elif self.scale == "linear":
            whole = bool((self.values == np.round(self.values)).all())
            panel.xaxis.set_major_locator(
                ticker.MaxNLocator("auto", steps=_ROUND_STEPS, integer=whole)
            )
        if self.is_off_scale(self.values).any():
            self._set_zero_apart(panel)

    @property
    def _has_few_whole_values(self) -> bool:
        """Whether each value can be a tick of a log scale, with room for its label."""
        if not (1 < len(self.values) <= 6 and self.values[0] > 0 and self.values[-1] < 1e4):
            return False
        gaps = np.diff(np.log(self.values))
        return bool((self.values % 1 == 0).all() and gaps.min() > gaps.sum() / 8)

    def _set_zero_apart(self, panel: Axes) -> None:
        zero, low, high = self.position(np.array([0.0, *self.ends]))
        by_ln = self.scale == "ln"
        inner = ticker.MaxNLocator("auto", steps=_ROUND_STEPS) if by_ln else _LogTicks()
        zero_label = f"{SYMBOLS[self.key]} = 0" if by_ln else "0"
        panel.xaxis.set_major_locator(_TicksWithZero(inner, zero, low, high, 1.1 if by_ln else 0.7))
        panel.xaxis.set_major_formatter(
            lambda tick, _: zero_label if tick == zero else f"{tick:z.4g}".replace("-", "−")
        )
        panel.set_xticks([], minor=True)
        divide = (zero + low) / 2 if by_ln else np.sqrt(zero * low)
        panel.axvline(divide, color="0.8", linewidth=0.6, zorder=0)

    @property
    def ends(self) -> tuple[float, float]:
        """The smallest and the largest value that the scale can show."""
        placed = self.values[~self.is_off_scale(self.values)]
        return float(placed[0]), float(placed[-1])


def _grow_by_factors(values: Array) -> bool:
    """Return whether values are more evenly spaced on a log scale, as 20, 40, 80 are."""
    if len(values) < 3 or values[0] <= 0 or values[-1] < 4 * values[0]:
        return False
    linear, log = (np.std(gaps) / np.mean(gaps) for gaps in np.diff([values, np.log(values)]))
    return bool(log < linear / 2)


def _tick_capacity(axis: Any) -> float:
    """Estimate how many tick labels fit along an axis."""
    return max(axis.get_tick_space(), 2) * (1.0 if axis.axis_name == "x" else 1.3)


def round_log_values(low: float, high: float, room: float, only_powers: bool = False) -> Array:
    """Return round values for the ticks of a log scale, about `room` of them at most."""
    start, stop = np.log10(np.maximum([low, high], 1e-300))
    if stop - start < 0.5:
        return np.asarray(ticker.MaxNLocator(3, steps=_ROUND_STEPS).tick_values(low, high))
    least_gap = (stop - start) / room
    exponents = np.arange(np.floor(start), np.ceil(stop) + 1)
    for steps in [] if only_powers else [(1, 2, 3, 5), (1, 2, 5), (1, 3)]:
        if np.diff(np.log10([*steps, 10])).min() >= least_gap:
            return np.outer(10**exponents, steps).ravel()
    return 10 ** exponents[exponents % np.ceil(least_gap) == 0]


class _LogTicks(ticker.LogLocator):
    def __init__(self, only_powers: bool = False) -> None:
        super().__init__()
        self._only_powers = only_powers

    def __call__(self) -> Any:
        assert self.axis is not None
        low, high = sorted(self.axis.get_view_interval())
        return round_log_values(low, high, min(_tick_capacity(self.axis), 11), self._only_powers)


class _TicksWithZero(ticker.Locator):
    """A tick for 0, and the `inner` ticks from `low` to `high` that are not too close to it."""

    def __init__(self, inner: Any, zero: float, low: float, high: float, clear: float) -> None:
        self._inner = inner
        self._zero = zero
        self._ends = (low, high)
        self._clear = clear

    def __call__(self) -> Any:
        axis: Any = self.axis
        self._inner.set_axis(axis)
        position = axis.get_transform().transform
        low, high = self._ends
        gap = self._clear * np.ptp(position(axis.get_view_interval())) / _tick_capacity(axis)
        ticks = np.array([t for t in self._inner() if low - 1e-9 * abs(low) <= t <= high + 1e-9])
        return [self._zero, *ticks[position(ticks) - position(np.array([self._zero])) >= gap]]


def log_ticks(axis: Axis, low: float, high: float) -> None:
    """Set the ticks of a log axis. Over a few decades they read 1, 2, 5, 10, without powers."""
    plain = high <= 2000 * low and low >= 1e-4 and high <= 1e5
    axis.set_major_locator(_LogTicks(only_powers=high > 100 * low and not plain))
    if plain or high <= 100 * low:
        axis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    axis.set_minor_formatter(ticker.NullFormatter())


def next_power_of_ten(size: float) -> float:
    """Return the smallest power of ten that is at least `size`."""
    return float(10 ** np.ceil(np.log10(size)))


def set_symlog_scale(panel: Axes, name: str, threshold: float, low: float, high: float) -> None:
    """Make the axis `x` or `y` linear up to ±`threshold`, and logarithmic beyond it."""
    decades = np.log10(np.maximum([-low / threshold, high / threshold], 1)).sum()
    # Few ticks, evenly spaced: matplotlib's own crowd together around 0.
    is_one_sided = low > -threshold * 1.2
    steps = 5 if name == "y" else 3 if is_one_sided else 2
    stride = max(np.ceil(decades / steps), 1)
    ticks = threshold * 10 ** np.arange(0, decades + 1, stride)
    getattr(panel, f"set_{name}scale")("symlog", linthresh=threshold, linscale=stride)
    axis = getattr(panel, f"{name}axis")
    axis.set_major_locator(ticker.FixedLocator([*-ticks[::-1], 0, *ticks]))
    axis.set_minor_locator(ticker.NullLocator())


def loss_range(
    frames: Iterable[pd.DataFrame], log: bool | None
) -> tuple[float, float, bool] | None:
    """Return the bottom and top of a y axis for these curves, and whether it is logarithmic.

    If `log` is None, the axis is logarithmic where a linear one would flatten the minimum.
    """
    curves = [rows[np.isfinite(rows["estimate"])] for rows in frames]
    curves = [rows for rows in curves if len(rows)]
    if not curves:
        return None
    top = max(np.nanmax([*rows["estimate"], *rows["ci_high"][rows["reliable"]]]) for rows in curves)
    lowest = min(rows["estimate"].min() for rows in curves)
    if lowest < -0.02 * top:  # a term with either sign, whose band must show too
        lowest = min(np.nanmin([lowest, *rows.get("ci_low", [])]) for rows in curves)
    # The level that matters: the lowest point of the sum, or else of the highest curve.
    sums = [r["estimate"].min() for r in curves if r["term"].iloc[0] in _SUMS]
    level = min(sums) if sums else max(rows["estimate"].min() for rows in curves)
    # If the level is 0 except for rounding, a log axis would show only rounding errors.
    is_real = level > 1e-20 * top or not all(rows["reliable"].all() for rows in curves)
    if top > 0 and (log or (log is None and is_real and top > 20 * level > 0)):
        positive = pd.concat(curves).query("estimate > 0")["estimate"].min()
        bottom = max(positive, level / 100, top * 1e-24)
        pad = max((top / bottom) ** 0.04, 1.05)
        return bottom / pad, top * pad, True
    return (min(1.05 * lowest, 0), top + 0.05 * abs(top), False) if top > min(lowest, 0) else None


def cell_edges(x: Array, log: bool) -> Array:
    """Return the edges (n + 1,) of cells around the positions x (n,), halfway between them."""
    extended = np.pad(np.log(x) if log else x, 1, "reflect", reflect_type="odd")
    halfway = (extended[1:] + extended[:-1]) / 2
    return np.exp(halfway) if log else halfway
