"""The figure of a simulation with two inputs, over the plane."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes

from simlab.core.arrays import Array
from simlab.core.errors import InputError
from simlab.core.losses import LOSSES, one_hot
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.draw.along_grid import grid_title
from simlab.show.figures.draw.along_x import TRUTH, has_many_classes, mark_title_if_unreliable
from simlab.show.figures.selection import grid_indices, sample_index
from simlab.show.figures.style import BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY, LineStyle
from simlab.study.storage.run import Run

_COLOURS = (BLUE, RED, PINK, SKY, ORANGE, GREY)
_MARKERS = "o^sDvPX"
_SAMPLE = LineStyle(GREY, width=0.4)
_MOST_BOUNDARIES = 8


def has_plane(run: Run) -> bool:
    """Return whether a run has fits over the plane."""
    return "plane_axis" in run.arrays


def map(canvas: Canvas, result: Run) -> None:
    """Draw h, the mean fit, bias² and the variance; or for classes, the boundaries."""
    if not has_plane(result):
        has_two = "x" in result.arrays and result.arrays["x"].shape[1] == 2
        fix = "Run it again, to store the plane." if has_two else "Set inputs.dim=2."
        raise InputError(f"map: needs a simulation with two inputs. {fix}")
    (_boundaries if LOSSES[result.config["loss"]].classifies else _surfaces)(canvas, result)
    for panel in canvas.panels:
        ends = result.arrays["plane_axis"][[0, -1]]
        panel.set(xlim=ends, ylim=ends, aspect="equal")
        panel.spines[:].set_visible(True)
        panel.locator_params(nbins=3)
    canvas.label_axes("x₁", "x₂")


def _square(values: Array) -> Array:
    side = round(np.sqrt(values.shape[-1]))
    return values.reshape(*values.shape[:-1], side, side)


def _surfaces(canvas: Canvas, run: Run) -> None:
    arrays = run.arrays
    words = canvas.words
    places = grid_indices(run, canvas.options.at, only_best=True)
    panels = canvas.make_panels(4 * len(places), 4, sharex=True, sharey=True, squares=True)
    rows = np.reshape(np.array(panels, dtype=object), (-1, 4))
    h = arrays["plane_h"]
    errors = [arrays[f"plane_{n}"][places] for n in ("bias2", "variance")]
    low, high = np.nanmin(h), np.nanmax(h)
    of_fits: Any = {"cmap": "viridis", "vmin": low, "vmax": high if high > low else low + 1}
    # A few extreme corners would leave the rest of the plane blank.
    top = max(float(np.nanquantile(errors, 0.99)), 1e-300)
    of_errors: Any = {"cmap": "magma_r", "vmin": 0, "vmax": top}
    place: Any = {"extent": np.tile(arrays["plane_axis"][[0, -1]], 2), "origin": "lower"}
    place["interpolation"] = "bilinear"
    names = [words.say("h(x)", "h"), words.say("mean fit")]
    names += [words.term(term, run) for term in ("bias2", "variance")]
    for row, k, *own in zip(rows, places, *errors, strict=True):
        drawn = zip(row, (h, arrays["plane_mean"][k], *own), names, strict=True)
        images = []
        for column, (panel, values, name) in enumerate(drawn):
            shades = of_fits if column < 2 else of_errors
            images.append(panel.imshow(_square(values), **place, **shades))
            at = grid_title(canvas, run, k) if column == 1 else ""
            panel.set_title(", ".join(filter(None, [name, at])))
        mark_title_if_unreliable(canvas, row[3], run, k)
    bar: Any = {"location": "bottom", "shrink": 0.7, "aspect": 30}
    canvas.figure.colorbar(images[0], ax=list(rows[:, :2].flat), **bar)
    canvas.figure.colorbar(images[2], ax=list(rows[:, 2:].flat), extend="max", **bar)


def _boundaries(canvas: Canvas, run: Run) -> None:
    index = sample_index(run, canvas.options.dataset)
    places = grid_indices(run, canvas.options.at, canvas.has_one_panel)
    panels = canvas.make_panels(len(places), sharex=True, sharey=True, squares=True)
    x, t = run.arrays["dataset_x"][index], run.arrays["dataset_t"][index]
    size = mpl.rcParams["lines.markersize"] * min(1.0, 3.2 / len(t) ** 0.3)
    for panel, k in zip(panels, places, strict=True):
        truth, mean_fit, fits = _probabilities(run, k)
        for label in range(truth.shape[1]):
            colour = _COLOURS[label % len(_COLOURS)]
            marker = _MARKERS[label % len(_MARKERS)]
            look = {"color": colour, "ms": size, "mew": 0, "alpha": 0.75, "zorder": 3}
            canvas.plot(panel, f"class {label}", *x[t == label].T, marker, **look)
        for fit in fits:
            _draw_boundary(panel, run, fit, _SAMPLE, 0.6)
        mean = LineStyle(GREEN, width=1.3)
        _draw_boundary(panel, run, mean_fit, mean)
        _draw_boundary(panel, run, truth, TRUTH)
        canvas.add_to_legend("Bayes boundary", TRUTH)
        canvas.add_to_legend(f"fits to {len(fits)} datasets", _SAMPLE)
        canvas.add_to_legend("mean fit", mean)
        panel.set_title(grid_title(canvas, run, k))


def _probabilities(run: Run, k: int) -> list[Array]:
    """Return the probabilities (..., P, C) under h, under the mean fit and under the first fits."""
    arrays = run.arrays
    if has_many_classes(run):
        fits = one_hot(arrays["plane_class_fits"][:_MOST_BOUNDARIES, k], len(arrays["classes"]))
        return [arrays["plane_class_h"], arrays["plane_class_mean"][k], fits]
    own = arrays["plane_h"], arrays["plane_mean"][k], arrays["plane_fits"][:_MOST_BOUNDARIES, k]
    return [np.stack([1 - p, p], axis=-1) for p in own]


def _draw_boundary(
    panel: Axes, run: Run, chances: Array, style: LineStyle, alpha: float = 1
) -> None:
    """Draw the lines on which the likeliest class changes, from the probabilities (P, C)."""
    axis = run.arrays["plane_axis"]
    line = style.line
    look: Any = {"colors": [style.colour], "linewidths": line["linewidth"], "alpha": alpha}
    if not np.isfinite(chances).all():
        return
    # Each line is drawn once: between a class and the earlier ones, where no later class wins.
    for label in range(1, chances.shape[1]):
        lead = chances[:, label] - chances[:, :label].max(axis=1)
        lead = np.ma.masked_where(chances.argmax(axis=1) > label, lead)
        if lead.count() and lead.min() < 0 < lead.max():
            panel.contour(axis, axis, _square(lead), [0], linestyles=[line["linestyle"]], **look)
