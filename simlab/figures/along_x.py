"""The figures of fits along their inputs: a panel for each grid value, and for each job."""

from collections.abc import Iterator

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simlab.common.arrays import Array
from simlab.common.errors import InputError, suggest
from simlab.common.grid import read_values
from simlab.common.terms import POINTWISE, TERMS
from simlab.figures import marks, pens
from simlab.figures.along_grid import grid_title
from simlab.figures.canvas import MOST_PANELS, Canvas
from simlab.figures.pens import MEAN_FIT, SAMPLE_FIT, TRUTH, Pen
from simlab.figures.relation import facets
from simlab.figures.roles import RUN, Roles, are_few_and_unlike
from simlab.results.run import Run, RunSet
from simlab.text.labels import SYMBOLS

At = list[float] | None

_MOST_BASIS_FUNCTIONS = 64
_POINTWISE = [name for name, term in TERMS.items() if term.drawn_along_x]


def fits(
    canvas: Canvas,
    result: Run | RunSet,
    at: At = None,
    col: str | None = None,
    row: str | None = None,
) -> None:
    """Sample fits and their mean against h, at a few grid values (PRML Figure 3.5)."""
    limits = []
    for panel, run, k in fit_panels(canvas, result, at, col, row):
        arrays, thin = run.arrays, SAMPLE_FIT.line["linewidth"]
        x, samples, mean = abscissa(run), arrays["fits"][:, k].T, arrays["mean_fit"][k]
        name = f"fits to {samples.shape[1]} datasets" if samples.shape[1] > 1 else "fit"
        if has_several_inputs(run):
            dots = panel.plot(x, samples[:, :5], ".", color=pens.ORANGE, ms=3 * thin, alpha=0.5)
            canvas.name(canvas.words.say(f"fits to {len(dots)} datasets", "fits"), dots[0])
            (crosses,) = panel.plot(x, mean, "x", color=pens.BLUE, ms=5 * thin, mew=thin)
            canvas.name("mean fit", crosses)
        else:
            panel.plot(x, samples, alpha=0.55, **SAMPLE_FIT.line)
            panel.plot(x, mean, **MEAN_FIT.line)
            canvas.name(canvas.words.say(name, "fits"), SAMPLE_FIT)
            canvas.name("mean fit", MEAN_FIT)
        draw_truth(canvas, panel, run)
        _say_if_unreliable(canvas, panel, run, k)
        limits.append(fit_limits(arrays["h"], samples))
    finish_fits(canvas, result, limits, "y")


def pointwise(canvas: Canvas, result: Run, at: At = None, terms: list[str] | None = None) -> None:
    """The terms along x, at a few grid values. For several inputs, against the first."""
    panels, arrays = list(fit_panels(canvas, result, at)), result.arrays
    for term in set(terms or []) - set(present := result.info["pointwise"]):
        raise InputError(f"terms: this run has no {term} along x. {suggest(term, present)}")
    terms = terms or [t for t in _POINTWISE if np.any(arrays.get(POINTWISE + t, 0))] or ["variance"]
    x, several, drawn = arrays["x"][:, 0], has_several_inputs(result), []
    for panel, _, k in panels:
        for term in terms:
            pen, y = Pen.of_term(term), arrays.along_x(term)[k]
            dots = pen.points | {"markersize": 2, "markeredgewidth": 0}
            (line,) = panel.plot(x, y, **(dots if several else pen.line))
            canvas.name(
                canvas.words.term(term, result, terms),
                line if several else Pen(pen.colour, pen.dashes),
            )
            drawn.append(
                pd.DataFrame({"estimate": y, "term": "", "reliable": False, "ci_high": np.nan})
            )
        _say_if_unreliable(canvas, panel, result, k)
    # The scale follows the typical total, as every term may touch 0 somewhere.
    typical = np.median(arrays.along_x("expected_loss")[[k for *_, k in panels]], axis=1)
    top = max(rows["estimate"].max() for rows in drawn)
    total = drawn[0].assign(estimate=np.nanmin(typical, initial=top), term="expected_loss")
    marks.scale_losses(canvas, [*drawn, total])
    canvas.label("x₁" if several else "x", canvas.words.unit(terms, [result]))


def basis(canvas: Canvas, result: Run) -> None:
    """The basis functions, without the constant."""
    if not has_basis(result):
        raise InputError("basis: is drawn only for one input and a learner that uses a basis.")
    (panel,) = canvas.layout()
    x, functions = result.arrays["x"][:, 0], result.arrays["basis"][:, 1:_MOST_BASIS_FUNCTIONS]
    for index, values in enumerate(functions.T):
        colour = pens.shade(index, functions.shape[1])
        panel.plot(x, values, color=colour, linewidth=0.7 * mpl.rcParams["lines.linewidth"])
    canvas.label("x", f"φⱼ(x), j = 1 … {functions.shape[1]}")


def has_basis(result: Run) -> bool:
    """Whether there are basis functions of one input to draw."""
    basis = result.arrays.get("basis")
    return basis is not None and basis.shape[1] > 1 and not has_several_inputs(result)


def has_several_inputs(run: Run) -> bool:
    """If so, fits are drawn against h(x)."""
    return bool(run.arrays["x"].shape[1] > 1)


def abscissa(run: Run) -> Array:
    """Where the shown points lie on a panel."""
    return run.arrays["h"] if has_several_inputs(run) else run.arrays["x"][:, 0]


def draw_truth(canvas: Canvas, panel: Axes, run: Run) -> None:
    """The true function."""
    x = abscissa(run)
    panel.plot(np.sort(x), run.arrays["h"][np.argsort(x)], **TRUTH.line)
    canvas.name(canvas.words.say("h(x)", "h"), TRUTH)


def fit_limits(h: Array, samples: Array) -> tuple[float, float]:
    """A range that shows h and most of the fits, whatever a wild one does."""
    finite = samples[np.isfinite(samples)]
    low, high = np.quantile(finite, [0.002, 0.998]) if len(finite) else (h.min(), h.max())
    reach = np.ptp(h) or 3 * np.median(np.abs(finite - h[0])) or 1.0
    low = max(min(low, h.min()), h.min() - reach)
    high = min(max(high, h.max()), h.max() + reach)
    return float(low - 0.08 * reach), float(high + 0.08 * reach)


def finish_fits(
    canvas: Canvas, result: Run | RunSet, limits: list[tuple[float, float]], y: str
) -> None:
    """Give the panels one range that holds all their limits, and their labels."""
    for panel in canvas.panels:
        canvas.limit_y(panel, np.min(limits), np.max(limits))
    several = {has_several_inputs(run) for run in result.runs}
    canvas.label(
        "x, or h(x) for several inputs" if len(several) > 1 else "h(x)" if True in several else "x",
        y,
    )


def fit_panels(
    canvas: Canvas, result: Run | RunSet, at: At, col: str | None = None, row: str | None = None
) -> Iterator[tuple[Axes, Run, int]]:
    """Titled panels, each with its run and its place in that run's grid."""
    runs = result.runs
    if not all("fits" in run.arrays for run in runs):
        raise InputError(
            "figure: a run on a table has no fits along x. Ask for tradeoff or losses."
        )
    roles, sharing = Roles.given(runs, {"col": col, "row": row}), {"sharey": True}
    sharing["sharex"] = len({(abscissa(run).min(), abscissa(run).max()) for run in runs}) == 1
    if isinstance(result, Run):
        places = grid_places(result, at, only_best=canvas.is_one_panel)
        for panel, k in zip(canvas.layout(len(places), **sharing), places, strict=True):
            panel.set_title(grid_title(canvas, result, k))
            yield panel, result, k
        return
    if at and len(at) > 1:
        raise InputError("at: a sweep has a panel for each job, so give one grid value.")
    if not roles.keys and are_few_and_unlike(runs):
        roles.col = [RUN]
    roles.fill(runs, [], [])
    for panel, rows in facets(
        canvas, runs, pd.DataFrame({RUN: range(len(runs))}), roles, **sharing
    ):
        for run in (runs[index] for index in rows[RUN][:1]):
            (k,) = grid_places(run, at if len(run.values) > 1 else None, only_best=True)
            value = grid_title(canvas, run, k) if len(run.values) > 1 else ""
            panel.set_title(", ".join(filter(None, [panel.get_title(), value])))
            yield panel, run, k


def grid_places(result: Run, at: At, only_best: bool) -> list[int]:
    """The grid's places nearest to the values asked for; by default its ends and the best."""
    values, best, from_study = result.values, result.best_index, result.config["plot"]["at"]
    by_factor = result.param in SYMBOLS
    if at is None and only_best:
        return [best]
    if at is None and from_study is None:
        middle = best if 0 < best < len(values) - 1 else len(values) // 2
        # From the simplest fit to the most flexible, as in the book.
        return sorted({0, middle, len(values) - 1}, reverse=by_factor)
    asked = read_values(from_study, "at")[:MOST_PANELS] if at is None else np.array(at)
    check_at(result.param, values, asked, must_be_near=at is not None)
    position = (lambda v: np.log(v + 1e-300)) if by_factor else np.asarray
    nearest = (int(np.abs(position(values) - position(value)).argmin()) for value in asked)
    return list(dict.fromkeys(nearest))


def check_at(param: str, values: Array, asked: Array, must_be_near: bool = True) -> None:
    """Refuse values that cannot be meant for this grid."""
    if param in SYMBOLS and asked.min() < 0:
        raise InputError(f"at: takes {SYMBOLS[param]} itself. For its logarithm, write exp(...).")
    low, high = values[0], values[-1]
    if must_be_near and (asked.min() < low - abs(low) / 10 or asked.max() > high + abs(high) / 10):
        if low == high:
            raise InputError(
                "at: this run has a single fit for each dataset. Leave the option out."
            )
        raise InputError(f"at: is off the grid. Give values from {low:.3g} to {high:.3g}.")


def _say_if_unreliable(canvas: Canvas, panel: Axes, run: Run, k: int) -> None:
    if not run.column("variance", "reliable")[k]:
        panel.set_title(f"{panel.get_title()} ({canvas.words.say(marks.UNRELIABLE)})".strip())
