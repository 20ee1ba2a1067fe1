"""One dataset: its points, the distribution that they came from, and its fit."""

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from simlab.common.arrays import Array
from simlab.common.errors import InputError
from simlab.engines.coverage import Z_95
from simlab.figures import along_x
from simlab.figures.canvas import Canvas
from simlab.figures.pens import BLUE, GREY, RED, Pen
from simlab.results.run import Run, RunSet

_FIT, _RESIDUAL = Pen(RED), Pen(GREY, width=0.55)
_SHADES = mpl.colors.LinearSegmentedColormap.from_list("density", [(0, 0, 0, 0), (0, 0, 0, 0.2)])


def dataset(
    canvas: Canvas,
    result: Run | RunSet,
    at: along_x.At = None,
    dataset: int | None = None,
    residuals: bool = False,
    col: str | None = None,
    row: str | None = None,
) -> None:
    """As in PRML's Figures 1.4 and 3.8."""
    limits, panels = [], list(along_x.fit_panels(canvas, result, at, col, row))
    for panel, run, k in panels:
        index, arrays = sample_index(run, dataset), run.arrays
        several, t = along_x.has_several_inputs(run), arrays["dataset_t"][index]
        x, y = along_x.abscissa(run), arrays["fits"][index, k]
        points = arrays["dataset_h"][index] if several else arrays["dataset_x"][index, :, 0]
        size = mpl.rcParams["lines.markersize"] * min(1.1, 4 / len(t) ** 0.3)
        (circles,) = panel.plot(
            points, t, "o", color=BLUE, mfc="none", ms=size, mew=size / 5, zorder=3
        )
        canvas.name(canvas.words.say("data", "dataset"), circles)
        along_x.draw_truth(canvas, panel, run)
        if several:
            canvas.name("fit at new points", panel.plot(x, y, ".", color=RED, ms=0.6 * size)[0])
        else:
            panel.plot(x, y, **_FIT.line)
            canvas.name("fit", _FIT)
        if residuals:
            _draw_residuals(canvas, panel, run, points, t, y)
        if "bands" in arrays and not several:
            reach = Z_95 * np.sqrt(arrays["bands"][index, k] + arrays["sd"] ** 2)
            band = panel.fill_between(x, y - reach, y + reach, color=RED, alpha=0.15, linewidth=0)
            canvas.name("95% predictive band", band)
            y = np.concatenate([y - reach, y + reach])
        low, high = along_x.fit_limits(arrays["h"], y)
        likely = np.concatenate([t, *(arrays["h"] + z * arrays["sd"] for z in (-2, 2))])
        margin = 0.05 * (high - low)
        limits.append((min(low, likely.min() - margin), max(high, likely.max() + margin)))
        if len(t) < run.config["N"]:
            canvas.notes.append(f"A figure shows only {len(t):,} of a dataset's points.")
    along_x.finish_fits(canvas, result, limits, "t")
    for panel, run, _ in panels:
        _shade_targets(canvas, panel, run)


def sample_index(run: Run, dataset: int | None) -> int:
    """The place of a dataset among those that are stored; by default the first."""
    if (x := run.sample("dataset_x", "dataset")) is None:
        raise InputError("dataset: a run on a table stores no datasets. Ask for another figure.")
    index = 0 if dataset is None else dataset - run.first_dataset
    if not 0 <= index < len(x):
        last = run.first_dataset + len(x) - 1
        raise InputError(
            f"dataset: {dataset} is not stored. Choose from {run.first_dataset} to {last}, or run "
            f"it alone with replay={dataset}."
        )
    return index


def _draw_residuals(
    canvas: Canvas, panel: Axes, run: Run, points: Array, t: Array, y: Array
) -> None:
    if along_x.has_several_inputs(run):
        raise InputError("residuals: are drawn only for one input. Leave the option out.")
    fitted = np.interp(points, along_x.abscissa(run), y, left=np.nan, right=np.nan)
    panel.vlines(points, fitted, t, **_RESIDUAL.line)
    canvas.name("residuals", _RESIDUAL)


def _shade_targets(canvas: Canvas, panel: Axes, run: Run) -> None:
    """p(t | x), as a share of its peak at each x, so that it shows where the noise is wide too."""
    shape, h, sd = run.source.noise_shape, run.arrays["h"], run.arrays["sd"]
    if shape is None or not sd.any() or along_x.has_several_inputs(run):
        return
    x, limits = along_x.abscissa(run), (panel.get_xlim(), panel.get_ylim())
    t = np.linspace(*limits[1], 400)[:, None]
    density = (
        shape((t - h) / np.maximum(sd, 1e-6 * sd.max())) / shape(np.linspace(-3, 3, 601)).max()
    )
    place = {"extent": (x[0], x[-1], *limits[1]), "origin": "lower", "aspect": "auto", "zorder": 0}
    panel.imshow(density, cmap=_SHADES, vmin=0, vmax=1, interpolation="bilinear", **place)  # type: ignore[arg-type]
    panel.set(xlim=limits[0], ylim=limits[1])
    canvas.name("p(t | x)", panel.add_patch(Rectangle((x[0], h[0]), 0, 0, color="0.85", lw=0)))
