"""The data behind the slider of report.html."""

from typing import Any

import numpy as np

from simlab.core.arrays import Array
from simlab.results.run import Run
from simlab.views import labels
from simlab.views.figures import marks
from simlab.views.figures.along_grid import chosen_terms
from simlab.views.figures.along_x import fit_limits
from simlab.views.rounding import short, with_error

# Positions are whole thousandths of a panel, which is finer than a pixel and keeps the page small.
_UNITS = 1000
_MOST_RUNS, _MOST_STEPS, _MOST_CURVES = 60, 121, 2_500


def explorer_data(runs: list[Run]) -> list[dict[str, Any]]:
    """For each run with something to move, its panels in drawing coordinates."""
    runs = runs[:_MOST_RUNS] if len(runs) > 1 else [r for r in runs if len(r.values) > 1]
    return [_run(run, _MOST_CURVES // len(runs)) for run in runs]


def _run(result: Run, most_curves: int) -> dict[str, Any]:
    values, best = result.values, result.best_index
    count = min(len(values), _MOST_STEPS, max(most_curves // 4, 2))
    steps = sorted({best, *np.linspace(0, len(values) - 1, count).round().astype(int).tolist()})
    terms = {name: result.term(name).iloc[steps] for name in chosen_terms(result, None)}
    readouts = [[_readout(row) for _, row in rows.iterrows()] for rows in terms.values()]
    axis = marks.GridAxis.choose(result.param, values, None)
    x = axis.place(values[steps])
    heights = np.array([rows["estimate"] for rows in terms.values()])
    top, level = np.nanmax(heights), np.nanmax(np.nanmin(heights, axis=1))
    log = bool(top > 20 * level > 0)
    bottom = level / 100 if log else min(0.0, np.nanmin(heights))
    scale = (lambda v: np.log(np.maximum(v, bottom))) if log else np.asarray
    x = np.log(x) if axis.scale == "log" else x
    ends = [short(value) if labels.has_grid(result) else "" for value in values[[0, -1]]]
    samples = most_curves // len(steps)
    return {
        "name": result.name,
        "best": steps.index(best),
        "labels": [
            labels.grid_value(result, v) if labels.has_grid(result) else "" for v in values[steps]
        ],
        "terms": {
            "x": _positions(x, x.min(), x.max()),
            "ticks": [*ends, short(bottom), short(top)],
            "axes": [
                _axis_label(axis.name, axis.scale != "linear") if labels.has_grid(result) else "",
                _axis_label(labels.loss_label(result), log),
            ],
            "series": [
                {
                    "name": labels.term_label(name, result, terms),
                    "y": _positions(scale(y), scale(bottom), scale(top)),
                    "readouts": texts,
                }
                for name, y, texts in zip(terms, heights, readouts, strict=True)
            ],
        },
        "fits": _fits(result, steps, samples) if "fits" in result.arrays else None,
    }


def _readout(row: Any) -> str:
    return with_error(row["estimate"], row["se"]) + ("" if row["reliable"] else " (unreliable)")


def _axis_label(name: str, log: bool) -> str:
    return f"{name}, log scale" if log else name


def _fits(result: Run, steps: list[int], samples: int) -> dict[str, Any]:
    arrays = result.arrays
    h, several = arrays["h"], arrays["x"].shape[1] > 1
    x = h if several else arrays["x"][:, 0]
    order = np.argsort(x, kind="stable")[:: 1 if samples >= 10 else 2]
    fits = arrays["fits"][: min(samples, 12), steps][:, :, order]
    low, high = fit_limits(h, fits)
    return {
        "x": _positions(x[order], x.min(), x.max()),
        "ticks": [short(x.min()), short(x.max()), short(low), short(high)],
        "axes": ["h(x)" if several else "x", "y"],
        "dots": several,
        "truth": _positions(h[order], low, high),
        "mean": _positions(arrays["mean_fit"][steps][:, order], low, high),
        "samples": _positions(fits.swapaxes(0, 1), low, high),
    }


def _positions(values: Array, low: Any, high: Any) -> Any:
    """Nested lists of positions, with None where there is no value."""
    share = (values - low) / (high - low) if high > low else 0.5 + 0 * values
    whole = np.nan_to_num(np.clip(share, -2, 3) * _UNITS).round().astype(int)
    return np.ma.array(whole, mask=np.isnan(share)).tolist()
