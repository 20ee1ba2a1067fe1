"""How terms are drawn: their colours and dashes, their bands, and the scales under them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import ticker
from matplotlib.axes import Axes

from simlab.core.arrays import Array, Mask
from simlab.core.terms import TERMS
from simlab.results.run import Run
from simlab.views.figures.canvas import Canvas
from simlab.views.labels import SYMBOLS, term_label

BLUE, ORANGE, GREEN, RED, PINK, BROWN, *_, SKY = sns.color_palette("colorblind")
GREY, BLACK = "0.5", "0.1"

# Every pair differs in its dashes as well as its colour, to survive grey print.
_DASHES: list[Any] = [
    "-",
    (0, (4, 1.5)),
    (0, (5, 1.3, 1, 1.3)),
    (0, (1, 1.2)),
    (0, (9, 2)),
    (0, (3, 1, 1, 1, 1, 1)),
]
_MARKERS = "osD^vPX"
_COLOURS = {"blue": BLUE, "orange": ORANGE, "green": GREEN, "red": RED, "pink": PINK, "sky": SKY}
_COLOURS |= {"grey": GREY, "black": BLACK}
_HATCH: Any = {"facecolor": "0.96", "edgecolor": "0.8", "hatch": "///", "linewidth": 0}
_SUMS = ("excess_loss", "expected_loss")
_FEW_POINTS = 12


def pen(index: int, count: int = 0, ordered: bool = False) -> Any:
    """The line style of one of several series; shades of one scale if they are ordered."""
    palette = [BLUE, RED, GREEN, ORANGE, PINK, BLACK, SKY]
    colour = palette[index % len(palette)]
    if ordered:
        colour = mpl.colormaps["viridis"](0.85 * index / max(count - 1, 1))
    dashes, marker = _DASHES[index % len(_DASHES)], _MARKERS[index % len(_MARKERS)]
    return {"color": colour, "linestyle": dashes, "marker": marker}


def term_pens(terms: Iterable[str]) -> dict[str, Any]:
    """A term keeps its usual style, unless another in the same figure has taken those dashes."""
    pens: dict[str, dict[str, Any]] = {}
    free = list(range(len(_DASHES)))
    for term in sorted(terms, key=lambda name: TERMS[name].pen is None):
        usual, dashes = TERMS[term].pen or ("", -1)
        colour = _COLOURS.get(usual)
        if dashes not in free:
            dashes = free[-1] if free else len(pens) % len(_DASHES)
            colour = [BROWN, BLUE, RED, GREY, ORANGE, PINK][dashes]
        free = [index for index in free if index != dashes]
        pens[term] = pen(dashes) | {"color": colour}
    return {term: pens[term] for term in terms}


@dataclass(frozen=True)
class GridAxis:
    """Places values on the x axis: by their logarithm where that suits, with 0 set apart."""

    name: str
    values: Array
    scale: str  # "ln", "log" or "linear"

    @classmethod
    def choose(cls, param: str, values: Array, log: bool | None) -> "GridAxis":
        """By default ln λ for a penalty, and a log scale for values spread by factors."""
        values = np.unique(values)
        positive = values[values > 0]
        by_ln = log is None and param in SYMBOLS
        if log is None and len(positive):
            wide = positive[-1] >= 16 * positive[0] and np.median(positive) < 0.3 * positive[-1]
            log = by_ln or wide
        usable = log and len(positive) > 0 and values[0] >= 0
        scale = "linear" if not usable else "ln" if by_ln else "log"
        return cls(SYMBOLS.get(param, param), values, scale)

    @property
    def label(self) -> str:
        """The axis label."""
        return f"ln {self.name}" if self.scale == "ln" else self.name

    def apart(self, values: Array) -> Mask:
        """Which values have no place on the scale."""
        return (values == 0) & (self.scale != "linear")

    def place(self, values: Array) -> Array:
        """The position of each value."""
        if self.scale == "linear":
            return values
        low, high = self._range
        stand_in = low / max((high / low) ** 0.16, 1.5)
        placed = np.where(values == 0, stand_in, values)
        return np.log(placed) if self.scale == "ln" else placed

    def apply(self, panel: Axes) -> None:
        """Set the scale and the ticks."""
        if self.scale == "log":
            panel.set_xscale("log")
            plain_log_ticks(panel.xaxis, *self._range)
        elif self.scale == "linear" and (self.values == np.round(self.values)).all():
            panel.locator_params(axis="x", integer=True, steps=[1, 2, 5, 10])
        if not self.apart(self.values).any():
            return
        zero, low, high = self.place(np.array([0.0, *self._range]))
        round_steps = ticker.MaxNLocator(6, steps=[1, 2, 5, 10])
        locator = panel.xaxis.get_major_locator() if self.scale == "log" else round_steps
        ticks = [t for t in locator.tick_values(low, high) if low - 1e-9 <= t <= high + 1e-9]
        ticks = ticks or [low]
        labels = [f"{tick:z.4g}".replace("-", "−") for tick in ticks]
        zero_label = f"{self.name} = 0" if self.scale == "ln" else "0"
        panel.set_xticks([zero, *ticks], [zero_label, *labels])
        panel.set_xticks([], minor=True)
        divide = (zero + low) / 2 if self.scale == "ln" else np.sqrt(zero * low)
        panel.axvline(divide, color="0.8", linewidth=0.6, zorder=0)

    @property
    def _range(self) -> tuple[float, float]:
        positive = self.values[self.values > 0]
        return float(positive[0]), float(positive[-1])


def plain_log_ticks(axis: Any, low: float, high: float) -> None:
    """Over a few decades, label a log scale 1, 2, 5, 10 and not with powers."""
    if high <= 2000 * low and low >= 1e-4 and high <= 1e5:
        steps = (1, 2, 3, 5, 7) if high < 8 * low else (1, 2, 5) if high < 150 * low else (1,)
        axis.set_major_locator(ticker.LogLocator(subs=steps))
        axis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    axis.set_minor_formatter(ticker.NullFormatter())


def next_power_of_ten(size: float) -> float:
    """The least power of ten that is not under `size`."""
    return float(10 ** np.ceil(np.log10(size)))


def log_x_through_zero(panel: Axes, threshold: float, low: float, high: float) -> None:
    """A scale from `low` to `high` that is linear out to `threshold`, and logarithmic beyond."""
    decades = np.log10(np.maximum([-low / threshold, high / threshold], 1)).sum()
    # Few ticks, evenly spaced: matplotlib's own crowd together around 0.
    stride = max(np.ceil(decades / 3), 1)
    ticks = threshold * 10 ** np.arange(0, decades + 1, stride)
    panel.set_xscale("symlog", linthresh=threshold, linscale=stride)
    panel.xaxis.set_major_locator(ticker.FixedLocator([*-ticks[::-1], 0, *ticks]))
    panel.set_xticks([], minor=True)


def draw_estimates(panel: Axes, axis: GridAxis, rows: pd.DataFrame, style: Any) -> Any:
    """A line with its stored intervals as a band, and a point with a bar where there is no line."""
    values = rows["value"].to_numpy()
    x, apart = axis.place(values), axis.apart(values)
    apart |= (~apart).sum() == 1
    estimate, low, high = (rows[name].to_numpy() for name in ("estimate", "ci_low", "ci_high"))
    few = len(rows) <= _FEW_POINTS and np.ptp(estimate) != 0
    (line,) = panel.plot(x[~apart], estimate[~apart], **(style if few else style | {"marker": ""}))
    panel.fill_between(x[~apart], low[~apart], high[~apart], color=style["color"], alpha=0.2, lw=0)
    if apart.any():
        panel.vlines(x[apart], low[apart], high[apart], color=style["color"], alpha=0.5)
        (point,) = panel.plot(x[apart], estimate[apart], **(style | {"linestyle": ""}))
        return line, point
    return line


def draw_terms(
    canvas: Canvas, panel: Axes, axis: GridAxis, run: Run, terms: dict[str, pd.DataFrame]
) -> None:
    """Several terms on one panel, over a mark on the stretches where any is unreliable."""
    for term, style in term_pens(terms).items():
        canvas.name(term_label(term, run, terms), draw_estimates(panel, axis, terms[term], style))
    rows = pd.concat(terms.values()).groupby("value")["reliable"].all()
    x = axis.place(rows.index.to_numpy())
    axis.apply(panel)
    mark_unreliable(canvas, panel, x, ~rows.to_numpy())


def cell_edges(x: Array, log: bool) -> Array:
    """The points halfway between positions, and as far beyond the ends."""
    extended = np.pad(np.log(x) if log else x, 1, "reflect", reflect_type="odd")
    halfway = (extended[1:] + extended[:-1]) / 2
    return np.exp(halfway) if log else halfway


def mark_unreliable(canvas: Canvas, panel: Axes, x: Array, marked: Mask) -> None:
    """Hatch each stretch of marked positions, out to halfway to its neighbours."""
    limits = panel.get_xlim()
    edges = cell_edges(x, panel.get_xscale() == "log") if len(x) > 1 else limits
    for start, stop in np.flatnonzero(np.diff(np.pad(marked, 1))).reshape(-1, 2):
        canvas.name("unreliable mean", panel.axvspan(edges[start], edges[stop], zorder=0, **_HATCH))
    panel.set_xlim(limits)


def scale_losses(panels: list[Axes], frames: Iterable[pd.DataFrame], log: bool | None) -> None:
    """Fit the y axis to the curves, on a log scale if a linear one would flatten their minimum."""
    curves = [rows[np.isfinite(rows["estimate"])] for rows in frames]
    curves = [rows for rows in curves if len(rows)]
    if not curves:
        return
    top = max(np.nanmax([*rows["estimate"], *rows["ci_high"][rows["reliable"]]]) for rows in curves)
    lowest = min(rows["estimate"].min() for rows in curves)
    # The level that matters: the lowest point of the sum, or else of the highest curve.
    sums = [r["estimate"].min() for r in curves if r["term"].iloc[0] in _SUMS]
    level = min(sums) if sums else max(rows["estimate"].min() for rows in curves)
    if top > 0 and (log or (log is None and top > 20 * level > 0)):
        positive = pd.concat(curves).query("estimate > 0")["estimate"].min()
        bottom = max(positive, level / 100, top * 1e-24)
        pad = max((top / bottom) ** 0.04, 1.05)
        for panel in panels:
            panel.set_yscale("log")
            panel.set_ylim(bottom / pad, top * pad)
            plain_log_ticks(panel.yaxis, bottom, top)
    elif top > min(lowest, 0):
        for panel in panels:
            panel.set_ylim(min(1.05 * lowest, 0), top + 0.05 * abs(top))
