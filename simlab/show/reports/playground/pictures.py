"""The stored datasets and fits of runs, as positions in a picture."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import ticker

from simlab.core.arrays import Array
from simlab.core.losses import LOSSES
from simlab.show.figures.draw import along_x
from simlab.show.figures.draw.plane import has_plane
from simlab.study.storage.run import Run

# A position is a share of the picture from −1.5 to 2.5, in two of these digits. The last code is
# for a position outside that range. playground.js reads them back.
_DIGITS = np.frombuffer(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", "u1")
BYTES_OF_A_VALUE = 2
POINTS_OF_A_CURVE = 101
MOST_POINTS = 200


@dataclass(frozen=True)
class _Scale:
    low: float
    high: float

    def encode(self, values: Array) -> str:
        """Return the positions of the values, as text."""
        span = self.high - self.low or 1
        near = np.clip(np.ravel(values).astype(float), self.low - 1.5 * span, self.low + 2.5 * span)
        codes = np.nan_to_num(((near - self.low) / span + 1.5) * 1023.5, nan=4095).round()
        return _DIGITS[np.column_stack(np.divmod(codes.astype(int), 64))].tobytes().decode()

    def ticks(self) -> list[tuple[float, str]]:
        """Return the share and the label of each tick."""
        locator = ticker.MaxNLocator(5, steps=[1, 2, 5, 10])
        values = np.asarray(locator.tick_values(self.low, self.high))
        ticks = zip((values - self.low) / (self.high - self.low or 1), values, strict=True)
        return [
            (round(at, 4), f"{v:z.10g}".replace("-", "−"))
            for at, v in ticks
            if -1e-9 <= at <= 1.0001
        ]


def values_of_a_fit(run: Run) -> int:
    """Return how many values one fit of a run takes on the page."""
    # The page draws one curve, or one boundary between two classes.
    if "dataset_t" not in run.arrays or along_x.has_many_classes(run):
        return 0
    return len(run.arrays["plane_h"]) if has_plane(run) else POINTS_OF_A_CURVE


class Pictures:
    """The pictures of some runs, each with its first datasets and its fits to them.

    Runs with the same h share one of the `frames`, so that the axes stay as a control moves.
    Runs with the same data share one entry of `points`.
    """

    def __init__(self, runs: list[Run], datasets: int) -> None:
        groups = defaultdict(list)
        for run in filter(values_of_a_fit, runs):
            about = run.arrays["x"], run.arrays["h"], np.array(values_of_a_fit(run))
            groups[run.config["loss"], *(each.tobytes() for each in about)].append(run)
        self._datasets = datasets
        self.points = dict[str, int]()
        self._scales = [_scales(group) for group in groups.values()]
        self._place = {run: place for place, group in enumerate(groups.values()) for run in group}
        self.frames = [_frame(g[0], *s) for g, s in zip(groups.values(), self._scales, strict=True)]

    def of(self, run: Run, steps: list[int]) -> dict[str, Any] | None:
        """Return a run's first datasets, and its fits to them at these grid indices."""
        if (place := self._place.get(run)) is None:
            return None
        x, y = self._scales[place]
        arrays = run.arrays
        fits = arrays["plane_fits"] if has_plane(run) else arrays["fits"][..., _order(run)]
        t = arrays["dataset_t"][: min(self._datasets, len(fits))]
        across = arrays["dataset_x"][: len(t)]
        if along_x.has_several_inputs(run) and not has_plane(run):
            across = arrays["dataset_h"][: len(t), :, None]
        kept = slice(None, None, math.ceil(t.shape[1] / MOST_POINTS))
        points = x.encode(across[:, kept]) + y.encode(t[:, kept])
        return {
            "frame": place,
            "datasets": len(t),
            "points": self.points.setdefault(points, len(self.points)),
            "fits": y.encode(fits[: len(t), steps].swapaxes(0, 1)),
        }


def _order(run: Run) -> np.ndarray:
    return np.argsort(along_x.x_positions(run), kind="stable")[::2]


def _scales(runs: list[Run]) -> tuple[_Scale, _Scale]:
    """Return the scale of the inputs, and that of the fits and the targets."""
    arrays = runs[0].arrays
    x = arrays["plane_axis"] if has_plane(runs[0]) else along_x.x_positions(runs[0])
    if LOSSES[runs[0].config["loss"]].classifies:
        margin = 0 if has_plane(runs[0]) else 0.08
        return _Scale(x.min(), x.max()), _Scale(-margin, 1 + margin)
    if has_plane(runs[0]):
        h = arrays["plane_h"]
        return _Scale(x.min(), x.max()), _Scale(float(np.nanmin(h)), float(np.nanmax(h)))
    targets = [np.quantile(run.arrays["dataset_t"], [0.005, 0.995]) for run in runs]
    ends = np.append(targets, arrays["h"])
    margin = 0.08 * (np.ptp(ends) or 1)
    return _Scale(x.min(), x.max()), _Scale(ends.min() - margin, ends.max() + margin)


def _frame(run: Run, x: _Scale, y: _Scale) -> dict[str, Any]:
    if has_plane(run):
        axes = {"axes": ["x₁", "x₂"], "ticks": [x.ticks(), x.ticks()]}
        key = {"key": y.ticks(), "classifies": LOSSES[run.config["loss"]].classifies}
        return axes | key | {"kind": "plane", "h": y.encode(run.arrays["plane_h"])}
    several = along_x.has_several_inputs(run)
    order = _order(run)
    return {
        "kind": "dots" if several else "line",
        "axes": ["h(x)" if several else "x", "t"],
        "ticks": [x.ticks(), y.ticks()],
        "x": x.encode(along_x.x_positions(run)[order]),
        "h": y.encode(run.arrays["h"][order]),
    }
