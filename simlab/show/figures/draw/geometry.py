"""The geometry of a linear model: its objective over two weights, and the spectrum of ΦᵀΦ."""

from functools import partial
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes

from simlab.core.arrays import Array
from simlab.core.errors import InputError
from simlab.show.figures import scales
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.draw.along_grid import grid_title
from simlab.show.figures.selection import grid_indices, sample_index
from simlab.show.figures.style import BLACK, BLUE, COLOURS, GREEN, GREY, ORANGE, RED, LineStyle
from simlab.show.text.labels import weight_name
from simlab.simulation.metrics.samples import MOST_WEIGHTS
from simlab.study.storage.run import Run

_CONTOUR = LineStyle(GREY, width=0.5)
_PATH = LineStyle(RED)
_PENALTY = LineStyle(GREEN, (3, 1.5))
_WORST_CONDITION = 1e11
_MOST_MARKED = 60


def objective(canvas: Canvas, result: Run) -> None:
    """Draw one dataset's squared errors over two weights, its path, and all the solutions.

    Any other weights are at their best values for each pair.
    """
    arrays = result.arrays
    options = canvas.options
    if "dataset_triangle" not in arrays or "weights" not in arrays:
        raise InputError(
            f"objective: needs a simulation on a fixed basis of at most {MOST_WEIGHTS} weights, "
            "with more points than weights. Lower basis.M, or raise N."
        )
    index = sample_index(result, options.dataset)
    if index >= len(arrays["dataset_triangle"]):
        raise InputError("dataset: at this N, only the first has its objective stored. Choose 0.")
    R = arrays["dataset_triangle"][index]
    pair = _pair(result, options.weights)
    lowest, curvature = _profile(R, pair)
    path = arrays["weights"][index if len(arrays["weights"]) > 1 else 0][:, pair]
    solutions = arrays["solutions"] if len(arrays.get("solutions", ())) else arrays["weights"]
    places = grid_indices(result, options.at, only_best=True)
    best = arrays["best_weights"][pair]
    clouds = solutions[:, places][..., pair]
    shown = [*np.nanquantile(clouds, [0.005, 0.995], axis=0).reshape(-1, 2), *path, lowest, best]
    panels = canvas.make_panels(len(places), sharex=True, sharey=True, squares=True)
    size = mpl.rcParams["lines.markersize"]
    for panel, k, cloud in zip(panels, places, clouds.swapaxes(0, 1), strict=True):
        _frame(panel, np.array(shown))
        _draw_contours(canvas, panel, lowest, curvature)
        dots: Any = {"color": ORANGE, "ms": 0.7 * size, "mew": 0, "alpha": 0.5, "zorder": 1}
        canvas.plot(panel, f"solutions of {len(cloud):,} datasets", *cloud.T, ".", **dots)
        if len(path) > 1:
            marker = "." if len(path) <= _MOST_MARKED else ""
            panel.plot(*path.T, marker=marker, ms=0.9 * size, **_PATH.line)
            kind = "path of descent" if result.param == "steps" else "path along the grid"
            canvas.add_to_legend(kind, _PATH)
        _draw_penalty(canvas, panel, result, pair, path[k])
        canvas.plot(panel, "least squares", *lowest, "+", color=BLACK, ms=1.8 * size)
        mark = partial(canvas.plot, panel, mec="white")
        mark("this dataset's solution", *path[k], "o", color=RED, ms=1.6 * size)
        mark("mean solution", *arrays["weight_mean"][k, pair], "D", color=BLUE, ms=1.4 * size)
        mark("best weights", *best, "*", color=BLACK, mew=0.4, ms=2.8 * size)
        panel.set_title(grid_title(canvas, result, k))
    canvas.label_axes(*(weight_name(j) for j in pair))


def _pair(run: Run, asked: Any) -> list[int]:
    """Return the two weights to show: by default the last two of three, or else the first two."""
    free = np.flatnonzero(run.arrays["dataset_triangle"][0, :, :-1].any(axis=0)).tolist()
    if len(free) < 2:
        raise InputError("objective: needs two weights, and this model has one. Raise basis.M.")
    if asked is None:
        return free[1:] if len(free) == 3 else free[:2]
    if not set(asked) <= set(free):
        raise InputError(
            f"weights: this model has only {free[0]} to {free[-1]}. Choose two of them."
        )
    return list(asked)


def _profile(R: Array, pair: list[int]) -> tuple[Array, Array]:
    """Return the minimum (2,) of ‖R(w, −1)‖² and its curvature (2, 2), over a pair of weights."""
    used = np.flatnonzero(R[:, :-1].any(axis=0))
    if np.linalg.cond(R[:, used]) > _WORST_CONDITION:
        raise InputError(
            "objective: the basis functions depend on each other, so the squared errors have no "
            "single minimum. Use fewer weights, or another basis."
        )
    inverse = np.linalg.pinv(R[:, used], rcond=0)[np.searchsorted(used, pair)]
    return inverse @ R[:, -1], np.linalg.pinv(inverse @ inverse.T, rcond=0)


def _frame(panel: Axes, points: Array) -> None:
    """Show all these points (n, 2), with one scale for both axes if their ranges are alike."""
    points = points[np.isfinite(points).all(axis=1)]
    centre = (points.max(axis=0) + points.min(axis=0)) / 2
    half_width = 0.6 * np.ptp(points, axis=0)
    half_width = np.where(half_width > 0, half_width, half_width.max() or 1)
    half_width = (
        np.full(2, half_width.max()) if half_width.max() < 5 * half_width.min() else half_width
    )
    low, high = centre - half_width, centre + half_width
    panel.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    panel.set_box_aspect(1)


def _draw_contours(canvas: Canvas, panel: Axes, lowest: Array, curvature: Array) -> None:
    corners = np.stack(np.meshgrid(panel.get_xlim(), panel.get_ylim()), -1).reshape(-1, 2) - lowest
    farthest = np.sqrt(np.einsum("ni,ij,nj->n", corners, curvature, corners).max())
    sizes, directions = np.linalg.eigh(curvature)
    angles = np.linspace(0, 2 * np.pi, 721)
    ellipse = (np.column_stack([np.cos(angles), np.sin(angles)]) / np.sqrt(sizes)) @ directions.T
    for radius in farthest * np.linspace(0.22, 1, 9) ** 2:
        panel.plot(*(lowest + radius * ellipse).T, zorder=0, **_CONTOUR.line)
    canvas.add_to_legend("equal squared errors", _CONTOUR)


def _draw_penalty(canvas: Canvas, panel: Axes, run: Run, pair: list[int], w: Array) -> None:
    """Draw the weights with the same penalty as w, if the pair is all that is penalised."""
    learner = run.config["learner"]
    M = run.arrays["weight_mean"].shape[1]
    power = {"ridge": 2, "bayes": 2, "lasso": 1}.get(learner["kind"])
    has_w0 = learner.get("penalize_intercept", learner["kind"] == "bayes")
    first = 0 if has_w0 and run.config["basis"].get("intercept", True) else 1
    if power and sorted(pair) == list(range(first, M)):
        angles = np.linspace(0, 2 * np.pi, 361)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        shape = circle / np.linalg.norm(circle, power, axis=1, keepdims=True)
        panel.plot(*(np.linalg.norm(w, power) * shape).T, **_PENALTY.line)
        canvas.add_to_legend("equal penalty", _PENALTY)


def spectrum(canvas: Canvas, result: Run) -> None:
    """Draw the first dataset's eigenvalues of ΦᵀΦ, with λ, and the share that the fit keeps."""
    if not len(eigenvalues := result.arrays.get("eigenvalues", np.zeros(0))):
        raise InputError(
            "spectrum: needs a simulation with ridge, least_squares, bayes, pcr or "
            "gradient_descent. Choose one of these learners."
        )
    places = grid_indices(result, canvas.options.at, only_best=False)
    penalties = result.arrays["penalty"]
    left, right = canvas.make_panels(2, 2, sharex=True)
    j = np.arange(1, len(eigenvalues) + 1)
    is_zero = eigenvalues == 0
    levels = np.append(eigenvalues, penalties[places])
    low, high = levels[levels > 0].min(initial=1) / 5, levels.max(initial=1) * 3
    size = mpl.rcParams["lines.markersize"] * (1 if len(j) <= _MOST_MARKED else 0.4)
    canvas.plot(
        left, "eigenvalue", j[~is_zero], eigenvalues[~is_zero], "o", color=BLACK, ms=size, zorder=3
    )
    if is_zero.any():
        hollow: Any = {"color": BLACK, "mfc": "white", "mew": 0.7, "ms": size}
        heights = np.full(is_zero.sum(), 0.025)
        edge = left.get_xaxis_transform()
        canvas.plot(left, "eigenvalue 0", j[is_zero], heights, "v", transform=edge, **hollow)
    for number, k in enumerate(places):
        style = LineStyle.numbered(COLOURS[number % len(COLOURS)], number)
        if penalties[k] > 0:
            left.plot(j, eigenvalues + penalties[k], **style.line)
        right.plot(j, result.arrays["kept_share"][k], **style.line)
        if title := grid_title(canvas, result, k):
            canvas.add_to_legend(title, LineStyle(style.colour, style.dashes))
    left.set(yscale="log", ylim=(low, high))
    scales.log_ticks(left.yaxis, low, high)
    right.set_ylim(-0.03, max(1, result.arrays["kept_share"][places].max()) + 0.03)
    left.locator_params(axis="x", integer=True)
    title = "ΦᵀΦ (points), ΦᵀΦ + λI (lines)" if penalties[places].any() else "ΦᵀΦ"
    left.set_title(canvas.words.say(title))
    canvas.label_axes("direction", "eigenvalue")
    right.set_ylabel(canvas.words.say("share that the fit keeps"))
