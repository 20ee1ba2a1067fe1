"""The figures along the input x, with a panel for each grid value or for each run."""

from collections.abc import Iterator

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from simlab.core.arrays import Array, ratio
from simlab.core.errors import InputError, suggest
from simlab.core.inference.constants import Z_95
from simlab.core.terms import POINTWISE
from simlab.results.merging import RUN
from simlab.show.figures import marks
from simlab.show.figures.aesthetics import Aesthetics, are_best_shown_by_name
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.draw.along_grid import grid_title
from simlab.show.figures.facets import facet_panels
from simlab.show.figures.selection import grid_indices, grid_indices_in_sweep, sample_index
from simlab.show.figures.style import BLACK, BLUE, GREY, ORANGE, RED, LineStyle, sequential_colours
from simlab.simulation.families import STANDARD_ERRORS
from simlab.study.storage.known_terms import declared
from simlab.study.storage.run import Run, RunSet

_MOST_BASIS_FUNCTIONS = 64
_MOST_ROWS = 16
FIT = LineStyle(RED)
MEAN_FIT = LineStyle(BLUE)
TRUTH = LineStyle(BLACK, (3, 1.5))
SAMPLE_FIT = LineStyle(ORANGE, width=0.4)
_RESIDUAL = LineStyle(GREY, width=0.55)
_SHADES = mpl.colors.LinearSegmentedColormap.from_list("density", [(0, 0, 0, 0), (0, 0, 0, 0.2)])


def fits(canvas: Canvas, result: Run | RunSet) -> None:
    """Draw sample fits and their mean against h, at a few grid values (PRML Figure 3.5).

    With the option `dataset`, draw the fits up to that one, its points, and the mean of these.
    """
    limits = []
    for panel, run, k in _fit_panels(canvas, result):
        arrays = run.arrays
        thin = SAMPLE_FIT.line["linewidth"]
        x = x_positions(run)
        samples = arrays["fits"][:, k].T
        mean = arrays["mean_fit"][k]
        if canvas.options.dataset is not None:
            samples = samples[:, : sample_index(run, canvas.options.dataset) + 1]
            mean = samples.mean(axis=1)
            _draw_points(canvas, panel, run, samples.shape[1] - 1)
            if not has_several_inputs(run):
                panel.plot(x, samples[:, -1], zorder=2.5, **FIT.line)
                canvas.add_to_legend("this fit", FIT)
        name = f"fits to {samples.shape[1]} datasets" if samples.shape[1] > 1 else "fit"
        name = name if canvas.options.dataset is None else "earlier fits"
        if has_several_inputs(run):
            dots = panel.plot(x, samples[:, :5], ".", color=ORANGE, ms=3 * thin, alpha=0.5)
            canvas.add_to_legend(canvas.words.say(f"fits to {len(dots)} datasets", "fits"), dots[0])
            canvas.plot(panel, "mean fit", x, mean, "x", color=BLUE, ms=5 * thin, mew=thin)
        else:
            panel.plot(x, samples, alpha=0.55, **SAMPLE_FIT.line)
            panel.plot(x, mean, **MEAN_FIT.line)
            canvas.add_to_legend(canvas.words.say(name, "fits"), SAMPLE_FIT)
            canvas.add_to_legend("mean fit", MEAN_FIT)
        _draw_truth(canvas, panel, run)
        mark_title_if_unreliable(canvas, panel, run, k)
        limits.append(fit_limits(arrays["h"], samples))
    _finish_fits(canvas, result, limits, "y")


def pointwise(canvas: Canvas, result: Run) -> None:
    """Draw the terms along x, at a few grid values. With several inputs, x is the first."""
    panels = list(_fit_panels(canvas, result))
    arrays = result.arrays
    terms = canvas.options.terms
    if unknown := sorted(set(terms or []) - set(present := result.record.pointwise)):
        fix = suggest(unknown[0], present)
        raise InputError(f"terms: this run has no {unknown[0]} along x. {fix}")
    usual = [name for name, term in result.terms.items() if term.drawn_along_x]
    terms = terms or [t for t in usual if np.any(arrays.get(POINTWISE + t, 0))] or ["variance"]
    x = arrays["x"][:, 0]
    several = has_several_inputs(result)
    drawn = []
    for panel, _, k in panels:
        for term in terms:
            style = LineStyle.of_term(declared(term, [result]))
            y = arrays.along_x(term)[k]
            dots = style.points | {"markersize": 2, "markeredgewidth": 0}
            (line,) = panel.plot(x, y, **(dots if several else style.line))
            handle = line if several else LineStyle(style.colour, style.dashes)
            canvas.add_to_legend(canvas.words.term(term, result, terms), handle)
            curve = {"estimate": y, "term": "", "reliable": False, "ci_high": np.nan}
            drawn.append(pd.DataFrame(curve))
        mark_title_if_unreliable(canvas, panel, result, k)
    # The scale follows the typical total, as every term may touch 0 somewhere.
    typical = np.median(arrays.along_x("expected_loss")[[k for *_, k in panels]], axis=1)
    top = max(rows["estimate"].max() for rows in drawn)
    total = drawn[0].assign(estimate=np.nanmin(typical, initial=top), term="expected_loss")
    marks.scale_losses(canvas, [*drawn, total])
    canvas.label_axes("x₁" if several else "x", canvas.words.unit(terms, [result]))


def basis(canvas: Canvas, result: Run) -> None:
    """Draw the basis functions, without the constant."""
    if not has_basis(result):
        raise InputError("basis: is drawn only for one input and a learner that uses a basis.")
    (panel,) = canvas.make_panels()
    x = result.arrays["x"][:, 0]
    functions = result.arrays["basis"][:, 1:_MOST_BASIS_FUNCTIONS]
    name = f"φⱼ(x), j = 1 … {functions.shape[1]}"
    # Waves would hide each other, so each gets a row of its own.
    if result.config["basis"]["kind"] in ("fourier", "wavelet", "random_fourier"):
        functions = functions[:, :_MOST_ROWS]
        rows = np.arange(1, functions.shape[1] + 1)
        functions = rows + 0.45 * ratio(functions, np.abs(functions).max(axis=0))
        name = "φⱼ(x)"
        named = rows[:: 1 + len(rows) // 9]
        panel.set_yticks(named, [f"j = {j}" for j in named])
        if len(rows) < result.arrays["basis"].shape[1] - 1:
            canvas.notes.append(f"A figure shows only the first {len(rows)} basis functions.")
    for values, colour in zip(functions.T, sequential_colours(functions.shape[1]), strict=True):
        panel.plot(x, values, color=colour, linewidth=0.7 * mpl.rcParams["lines.linewidth"])
    canvas.label_axes("x", name)


def has_basis(result: Run) -> bool:
    """Return whether a run has basis functions of one input to draw."""
    basis = result.arrays.get("basis")
    return basis is not None and basis.shape[1] > 1 and not has_several_inputs(result)


def has_several_inputs(run: Run) -> bool:
    """Return whether a run has several inputs, so that its fits are drawn against h(x)."""
    return bool(run.arrays["x"].shape[1] > 1)


def x_positions(run: Run) -> Array:
    """Return the x coordinates (P,) of the stored fits: x, or h(x) for several inputs."""
    return run.arrays["h"] if has_several_inputs(run) else run.arrays["x"][:, 0]


def dataset_points(run: Run, index: int) -> tuple[Array, Array]:
    """Return the position on the x axis (N,) and the target (N,) of a stored dataset's points."""
    several = has_several_inputs(run)
    x = run.arrays["dataset_h"][index] if several else run.arrays["dataset_x"][index, :, 0]
    return x, drawn_targets(run)[index]


def has_many_classes(run: Run) -> bool:
    """Return whether a run has more than two classes. Its curves are then those of class 1."""
    return "classes" in run.arrays


def drawn_targets(run: Run) -> Array:
    """Return the stored datasets' targets. Of many classes, class 1 is 1 and any other is 0."""
    t = run.arrays["dataset_t"]
    return 1.0 * (t == 1) if has_many_classes(run) else t


def _draw_truth(canvas: Canvas, panel: Axes, run: Run) -> None:
    """Draw the true function h."""
    x = x_positions(run)
    panel.plot(np.sort(x), run.arrays["h"][np.argsort(x)], **TRUTH.line)
    canvas.add_to_legend(canvas.words.say("h(x)", "h"), TRUTH)


def fit_limits(h: Array, samples: Array) -> tuple[float, float]:
    """Return a range of y that shows h and most of the fits, even if one fit is extreme."""
    finite = samples[np.isfinite(samples)]
    low, high = np.quantile(finite, [0.002, 0.998]) if len(finite) else (h.min(), h.max())
    span = np.ptp(h) or 3 * np.median(np.abs(finite - h[0])) or 1.0
    low = max(min(low, h.min()), h.min() - span)
    high = min(max(high, h.max()), h.max() + span)
    return float(low - 0.08 * span), float(high + 0.08 * span)


def _finish_fits(
    canvas: Canvas, result: Run | RunSet, limits: list[tuple[float, float]], y: str
) -> None:
    """Give all panels one range of y that holds all the `limits`, and label their axes."""
    for panel in canvas.panels:
        canvas.limit_y(panel, np.min(limits), np.max(limits))
    several = {has_several_inputs(run) for run in result.runs}
    x = "x, or h(x) for several inputs" if len(several) > 1 else "h(x)" if True in several else "x"
    canvas.label_axes(x, "p(t = 1 | x)" if any(map(has_many_classes, result.runs)) else y)


def _fit_panels(canvas: Canvas, result: Run | RunSet) -> Iterator[tuple[Axes, Run, int]]:
    """Make titled panels, and yield each with its run and its index in that run's grid."""
    runs = result.runs
    at = canvas.options.at
    if not all("fits" in run.arrays for run in runs):
        raise InputError(
            "figure: only a simulation with h, inputs and predictions has fits along x. Ask for "
            "tradeoff or losses."
        )
    aesthetics = Aesthetics.read(runs, canvas.options)
    sharing = {"sharey": True}
    sharing["sharex"] = len({(x_positions(run).min(), x_positions(run).max()) for run in runs}) == 1
    if isinstance(result, Run):
        places = grid_indices(result, at, only_best=canvas.has_one_panel)
        for panel, k in zip(canvas.make_panels(len(places), **sharing), places, strict=True):
            panel.set_title(grid_title(canvas, result, k))
            yield panel, result, k
        return
    if at and len(at) > 1:
        raise InputError("at: a sweep has a panel for each job, so give one grid value.")
    if not aesthetics.keys and are_best_shown_by_name(runs):
        aesthetics.col = [RUN]
    aesthetics.assign_remaining_keys(runs, [], [])
    each_run = pd.DataFrame({RUN: range(len(runs))})
    for panel, rows in facet_panels(canvas, runs, each_run, aesthetics, **sharing):
        for run in (runs[index] for index in rows[RUN][:1]):
            (k,) = grid_indices_in_sweep(run, at)
            value = grid_title(canvas, run, k) if len(run.values) > 1 else ""
            panel.set_title(", ".join(filter(None, [panel.get_title(), value])))
            yield panel, run, k


def mark_title_if_unreliable(canvas: Canvas, panel: Axes, run: Run, k: int) -> None:
    """Say in a panel's title if the variance at this grid index is unreliable."""
    if not run.column("variance", "reliable")[k]:
        panel.set_title(f"{panel.get_title()} ({canvas.words.say(marks.UNRELIABLE)})".strip())


def dataset(canvas: Canvas, result: Run | RunSet) -> None:
    """Draw one dataset's points, h and the fit (PRML Figures 1.4 and 3.8)."""
    limits = []
    panels = list(_fit_panels(canvas, result))
    for panel, run, k in panels:
        index = sample_index(run, canvas.options.dataset)
        arrays = run.arrays
        several = has_several_inputs(run)
        points, t = dataset_points(run, index)
        x = x_positions(run)
        y = arrays["fits"][index, k]
        size = _draw_points(canvas, panel, run, index)
        _draw_truth(canvas, panel, run)
        if several:
            canvas.plot(panel, "fit at new points", x, y, ".", color=RED, ms=0.6 * size)
        else:
            panel.plot(x, y, **FIT.line)
            canvas.add_to_legend("fit", FIT)
        if canvas.options.residuals:
            _draw_residuals(canvas, panel, run, points, t, y)
        if "bands" in arrays and not several:
            half_width = Z_95 * np.sqrt(arrays["bands"][index, k] + arrays["sd"] ** 2)
            band = panel.fill_between(
                x, y - half_width, y + half_width, color=RED, alpha=0.15, linewidth=0
            )
            canvas.add_to_legend("95% predictive band", band)
            y = np.concatenate([y - half_width, y + half_width])
        low, high = fit_limits(arrays["h"], y)
        likely = np.concatenate([t, *(arrays["h"] + z * arrays["sd"] for z in (-2, 2))])
        margin = 0.05 * (high - low)
        limits.append((min(low, likely.min() - margin), max(high, likely.max() + margin)))
        if len(t) < run.config["N"]:
            canvas.notes.append(f"A figure shows only {len(t):,} of a dataset's points.")
    _finish_fits(canvas, result, limits, "t")
    for panel, run, _ in panels:
        _shade_targets(canvas, panel, run)


def _draw_points(canvas: Canvas, panel: Axes, run: Run, index: int) -> float:
    """Draw a stored dataset's points, and return their size."""
    points, t = dataset_points(run, index)
    size = mpl.rcParams["lines.markersize"] * min(1.1, 4 / len(t) ** 0.3)
    circles = {"color": BLUE, "mfc": "none", "ms": size, "mew": size / 5, "zorder": 3}
    canvas.plot(panel, canvas.words.say("data", "dataset"), points, t, "o", **circles)
    return float(size)


def _draw_residuals(
    canvas: Canvas, panel: Axes, run: Run, points: Array, t: Array, y: Array
) -> None:
    if has_several_inputs(run):
        raise InputError("residuals: are drawn only for one input. Leave the option out.")
    fitted = np.interp(points, x_positions(run), y, left=np.nan, right=np.nan)
    panel.vlines(points, fitted, t, **_RESIDUAL.line)
    canvas.add_to_legend("residuals", _RESIDUAL)


def _shade_targets(canvas: Canvas, panel: Axes, run: Run) -> None:
    """Shade p(t | x) as a share of its peak at each x, so that wide noise is visible too."""
    shape = run.arrays.get("noise_density")
    h = run.arrays["h"]
    sd = run.arrays["sd"]
    if shape is None or not sd.any() or has_several_inputs(run):
        return
    panel.set_ylim(*canvas.options.ylim or panel.get_ylim())
    x = x_positions(run)
    limits = (panel.get_xlim(), panel.get_ylim())
    t = np.linspace(*limits[1], 400)[:, None]
    z = (t - h) / np.maximum(sd, 1e-6 * sd.max())
    density = np.interp(z, STANDARD_ERRORS, shape / shape.max(), left=0, right=0)
    place = {"extent": (x[0], x[-1], *limits[1]), "origin": "lower", "aspect": "auto", "zorder": 0}
    panel.imshow(density, cmap=_SHADES, vmin=0, vmax=1, interpolation="bilinear", **place)  # type: ignore[arg-type]
    panel.set(xlim=limits[0], ylim=limits[1])
    swatch = panel.add_patch(Rectangle((x[0], h[0]), 0, 0, color="0.85", lw=0))
    canvas.add_to_legend("p(t | x)", swatch)
