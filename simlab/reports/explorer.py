"""The data for the interactive explorer in report.html, which has a slider and two charts."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker

from simlab.common.arrays import Array
from simlab.common.keys import show
from simlab.figures import scales
from simlab.figures.aesthetics import numeric_keys, swept_keys, value_of
from simlab.figures.draw import along_x
from simlab.figures.marks import true_ranges
from simlab.figures.selection import chosen_terms
from simlab.figures.style import LineStyle
from simlab.results.run import Run
from simlab.text import labels
from simlab.text.rounding import with_error
from simlab.text.wording import Wording, settings_in_name

# Positions are whole thousandths of a panel, which is finer than a pixel and keeps the page small.
_UNITS = 1000
_MOST_VIEWS, _MOST_STEPS, _MOST_CURVES, _MOST_POINTS = 60, 121, 2_500, 200
_WORDS = Wording({}, str, str)
_FIT_STYLES = {
    "fit to the data shown": along_x.FIT,
    "other fits": along_x.SAMPLE_FIT,
    "mean fit": along_x.MEAN_FIT,
    "h(x)": along_x.TRUTH,
}


@dataclass(frozen=True)
class _View:
    """The steps of one slider: for each of the `values` of a key, a run and a grid index."""

    name: str
    key: str
    values: Array
    steps: list[tuple[Run, int]]

    @property
    def ranks(self) -> list[tuple[bool, float]]:
        """A sort key for each step: reliable steps come first, and then lower losses."""
        losses = (run.row(run.record.ranked_by, k) for run, k in self.steps)
        return [(not row["reliable"], np.nan_to_num(row["estimate"], nan=np.inf)) for row in losses]


def explorer_data(runs: list[Run]) -> dict[str, Any] | None:
    """Return the explorer's views in drawing coordinates, and the index of the first to show.

    Return None if the runs have nothing for a slider to move over.
    """
    views = _views_along_sweep(runs) if len(runs) > 1 else []
    if own := [run for run in runs if len(run.values) > 1 or (len(runs) > 1 and not views)]:
        along_grids = [
            _View(run.name, run.param, run.values, [(run, k) for k in range(len(run.values))])
            for run in own
        ]
        views = along_grids + views
    if not views:
        return None
    ranked = sorted(views, key=lambda view: min(view.ranks))[:_MOST_VIEWS]
    kept = [view for view in views if any(view is each for each in ranked)]
    return {
        "views": [_view_data(view, _MOST_CURVES // len(kept)) for view in kept],
        "first": next(index for index, view in enumerate(kept) if view is ranked[0]),
        "cut": len(views) - len(kept),
        "styles": {name: _style_data(style) for name, style in _FIT_STYLES.items()},
    }


def _views_along_sweep(runs: list[Run]) -> list[_View]:
    """Return a view along the main swept number, for each combination of the other keys."""
    key = next(iter(numeric_keys(runs)), None)
    if key is None or any(value_of(run, key) is None for run in runs):
        return []
    if any(len(run.values) > 1 for run in runs) and not settings_in_name(runs[0]):
        return []
    others, groups = [other for other in swept_keys(runs) if other != key], defaultdict(list)
    for run in runs:
        groups[show([run.point[other] for other in others])].append(run)
    views = []
    for group in groups.values():
        group.sort(key=lambda run: value_of(run, key))
        name = ", ".join(
            [f"along {key}", *(_WORDS.setting(o, group[0].point[o], group) for o in others)]
        )
        values = np.array([value_of(run, key) for run in group], dtype=float)
        views.append(_View(name, key, values, [(run, run.best_index) for run in group]))
    return views if all(len(view.steps) > 1 for view in views) else []


def _view_data(view: _View, most_curves: int) -> dict[str, Any]:
    ranks, total = view.ranks, len(view.steps)
    best = ranks.index(min(ranks))
    count = min(total, _MOST_STEPS, max(most_curves // 4, 2))
    kept = sorted({best, *np.linspace(0, total - 1, count).round().astype(int).tolist()})
    steps = [view.steps[index] for index in kept]
    has_fits = all("fits" in run.arrays for run, _ in steps)
    return {
        "name": view.name,
        "best": kept.index(best),
        "labels": [_step_label(view, *step) for step in steps],
        "terms": _terms_data(view, view.values[kept], steps),
        "fits": _fits_data(steps, min(most_curves // len(steps), 12)) if has_fits else None,
    }


def _step_label(view: _View, run: Run, k: int) -> str:
    swept = (
        [_WORDS.setting(view.key, value_of(run, view.key), [run])] if view.key in run.point else []
    )
    grid = [labels.grid_value(run, run.values[k])] if labels.has_grid(run) else []
    return ", ".join(swept + grid)


def _terms_data(view: _View, values: Array, steps: list[tuple[Run, int]]) -> dict[str, Any]:
    first = steps[0][0]
    terms = [t for t in chosen_terms(first, None) if all(t in run.terms for run, _ in steps)]
    rows = {t: pd.DataFrame(run.row(t, k) for run, k in steps).assign(term=t) for t in terms}
    low, high, log = scales.loss_range(rows.values(), None) or (0, 1, False)
    axis = scales.GridAxis.choose(view.key, view.values, None)
    placed, y = axis.position(values), _Scale(low, high, log)
    x = _Scale(placed.min(), placed.max(), axis.scale == "log")
    ticks = (
        x.ticks(whole=axis.scale == "linear" and not (values % 1).any()) if len(steps) > 1 else []
    )
    if axis.is_off_scale(values).any():
        first_place = x.positions(placed[1:2])[0] if len(steps) > 1 else _UNITS
        zero = f"{_WORDS.key(view.key)} = 0" if axis.scale == "ln" else "0"
        ticks = [(0, zero), *(tick for tick in ticks if tick[0] >= max(first_place - 1, 130))]
    unreliable = ~np.logical_and.reduce([each["reliable"] for each in rows.values()])
    at = np.array(x.positions(placed))
    edges = scales.cell_edges(at.astype(float), False) if len(at) > 1 else np.array([0, _UNITS])
    return {
        "x": at.tolist(),
        "ticks": [ticks, y.ticks()],
        "axes": [axis.label(_WORDS) if len(steps) > 1 else "", _WORDS.unit(terms, [first])],
        "unreliable": edges[true_ranges(unreliable)].tolist(),
        "series": [
            {
                "name": labels.term_label(term, first, terms),
                "style": _style_data(LineStyle.of_term(term)),
                "y": y.positions(each["estimate"].to_numpy()),
                "readouts": [_readout(row) for row in each.to_dict("records")],
            }
            for term, each in rows.items()
        ],
    }


def _fits_data(steps: list[tuple[Run, int]], samples: int) -> dict[str, Any]:
    runs, curves = list(dict.fromkeys(run for run, _ in steps)), []
    for run in runs:
        fits, mean = run.arrays["fits"][: max(samples, 1)], run.arrays["mean_fit"]
        curves += [(fits[:, k], mean[k]) for each, k in steps if each is run]
    across = np.concatenate([along_x.x_positions(run) for run in runs])
    h = np.concatenate([run.arrays["h"] for run in runs])
    points = [_dataset_points(run) for run in runs]
    t = np.concatenate([t for _, t in points])
    low, high = along_x.fit_limits(h, np.concatenate([fits.ravel() for fits, _ in curves]))
    x, y = _Scale(across.min(), across.max()), _Scale(t.min(initial=low), t.max(initial=high))
    stride, scenes = 1 if samples >= 10 else 2, [runs.index(run) for run, _ in steps]
    orders = [np.argsort(along_x.x_positions(run), kind="stable")[::stride] for run in runs]
    return {
        "ticks": [x.ticks(), y.ticks()],
        "axes": ["h(x)" if along_x.has_several_inputs(runs[0]) else "x", "t"],
        "scenes": [
            {
                "dots": along_x.has_several_inputs(run),
                "x": x.positions(along_x.x_positions(run)[order]),
                "truth": y.positions(run.arrays["h"][order]),
                "points": [x.positions(own_x), y.positions(own_t)],
            }
            for run, order, (own_x, own_t) in zip(runs, orders, points, strict=True)
        ],
        "steps": [
            {
                "scene": scene,
                "samples": y.positions(fits[:, orders[scene]]),
                "mean": y.positions(mean[orders[scene]]),
            }
            for scene, (fits, mean) in zip(scenes, curves, strict=True)
        ],
    }


def _dataset_points(run: Run) -> tuple[Array, Array]:
    """Return x and t for some points of the first dataset. Runs in format 1 store none."""
    if "dataset_x" not in run.arrays:
        return np.zeros(0), np.zeros(0)
    x, t = along_x.dataset_points(run, 0)
    step = -(-len(x) // _MOST_POINTS)
    return x[::step], t[::step]


def _readout(row: Any) -> str:
    return with_error(row["estimate"], row["se"]) + ("" if row["reliable"] else " (unreliable)")


def _style_data(style: LineStyle) -> dict[str, Any]:
    return {"colour": style.colour, "dashes": style.dashes, "width": style.width}


@dataclass(frozen=True)
class _Scale:
    low: float
    high: float
    log: bool = False

    def positions(self, values: Array) -> Any:
        """Return the positions of values as nested lists, with None where a value has none."""
        if self.log:
            usable = np.where(values > 1e-6 * self.low, values, np.nan)
            return _Scale(np.log(self.low), np.log(self.high)).positions(np.log(usable))
        span = self.high - self.low
        share = (values - self.low) / span if span > 0 else 0.5 + 0 * values
        whole = np.nan_to_num(np.clip(share, -2, 3) * _UNITS).round().astype(int)
        return np.ma.array(whole, mask=np.isnan(share)).tolist()

    def ticks(self, whole: bool = False) -> list[tuple[int, str]]:
        """Return the position and the label of each tick, at round values."""
        if self.log:
            values = scales.round_log_values(self.low, self.high, room=7)
        else:
            locator = ticker.MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole)
            values = np.asarray(locator.tick_values(self.low, self.high))
        ticks = zip(self.positions(values), values, strict=True)
        return [
            (at, f"{v:z.{5 if self.log else 10}g}".replace("-", "−"))
            for at, v in ticks
            if at is not None and 0 <= at <= _UNITS
        ]
