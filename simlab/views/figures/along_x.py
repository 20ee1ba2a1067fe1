"""The figures of one run along its inputs."""

from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from simlab.core.arrays import Array
from simlab.core.errors import InputError
from simlab.core.grid import read_grid
from simlab.core.terms import POINTWISE, TERMS
from simlab.results.run import Run
from simlab.views.figures import marks
from simlab.views.figures.canvas import Canvas, literal
from simlab.views.labels import SYMBOLS, grid_value, has_grid, loss_label, symbol, term_label

At = float | str | Sequence[float] | None

_MOST_BASIS_FUNCTIONS = 64
_POINTWISE = [name for name, term in TERMS.items() if term.drawn_along_x]
_MOST_PANELS = 12


def fits(canvas: Canvas, result: Run, at: At = None) -> None:
    """Sample fits and their mean against h, at a few grid values (PRML Figure 3.5)."""
    arrays, places = result.arrays, _places(canvas, result, at)
    h, several = arrays["h"], arrays["x"].shape[1] > 1
    x = h if several else arrays["x"][:, 0]
    thin = 0.4 * mpl.rcParams["lines.linewidth"]
    panels = canvas.layout(len(places), sharex=True, sharey=True)
    for panel, k in zip(panels, places, strict=True):
        samples, mean = arrays["fits"][:, k].T, arrays["mean_fit"][k]
        if several:
            lines = panel.plot(x, samples[:, :5], ".", color=marks.ORANGE, ms=3 * thin, alpha=0.5)
            (mean_line,) = panel.plot(x, mean, "x", color=marks.BLUE, ms=5 * thin, mew=thin)
        else:
            lines = panel.plot(x, samples, color=marks.ORANGE, linewidth=thin, alpha=0.55)
            (mean_line,) = panel.plot(x, mean, color=marks.BLUE)
        (truth,) = panel.plot(np.sort(x), h[np.argsort(x)], color=marks.BLACK, ls=(0, (3, 1.5)))
        canvas.name(f"fits to {len(lines)} datasets" if len(lines) > 1 else "fit", lines[0])
        canvas.name("mean fit", mean_line)
        canvas.name("h(x)", truth)
        _title(panel, result, k)
    limits = fit_limits(h, arrays["fits"][:, places])
    for panel in panels:
        panel.set_ylim(limits)
    canvas.label("h(x)" if several else "x", "y")


def fit_limits(h: Array, samples: Array) -> tuple[float, float]:
    """A range that shows h and most of the fits, whatever a wild one does."""
    finite = samples[np.isfinite(samples)]
    low, high = np.quantile(finite, [0.002, 0.998]) if len(finite) else (h.min(), h.max())
    reach = np.ptp(h) or 3 * np.median(np.abs(finite - h[0])) or 1.0
    low = max(min(low, h.min()), h.min() - reach)
    high = min(max(high, h.max()), h.max() + reach)
    return float(low - 0.08 * reach), float(high + 0.08 * reach)


def pointwise(canvas: Canvas, result: Run, at: At = None) -> None:
    """The terms along x, at a few grid values. For several inputs, against the first."""
    arrays, places = result.arrays, _places(canvas, result, at)
    x, several = arrays["x"][:, 0], arrays["x"].shape[1] > 1
    terms = [term for term in _POINTWISE if np.any(arrays.get(POINTWISE + term, 0))] or ["variance"]
    dots = {"linestyle": "", "markersize": 2, "markeredgewidth": 0}
    look = dots if several else {"marker": ""}
    panels, drawn = canvas.layout(len(places), sharex=True, sharey=True), []
    for panel, k in zip(panels, places, strict=True):
        for term, style in marks.term_pens(terms).items():
            rows = pd.DataFrame({"x": x, "estimate": arrays[POINTWISE + term][k], "term": term})
            sns.lineplot(rows, x="x", y="estimate", estimator=None, ax=panel, **(style | look))
            if panel.lines:
                canvas.name(term_label(term, result), panel.lines[-1])
            drawn.append(rows.assign(reliable=False, ci_high=np.nan))
        panel.set(xlabel="", ylabel="")
        _title(panel, result, k)
    # The scale follows the typical total, as every term may touch 0 somewhere.
    typical = np.median(arrays[POINTWISE + "expected_loss"][places], axis=1)
    total = drawn[0].assign(estimate=np.nanmin(typical, initial=np.inf), term="expected_loss")
    marks.scale_losses(panels, [*drawn, total], canvas.look.logy)
    canvas.label("x1" if several else "x", loss_label(result))


def basis(canvas: Canvas, result: Run) -> None:
    """The basis functions, without the constant."""
    if not has_basis(result):
        raise InputError("basis: is drawn only for one input and a learner that uses a basis.")
    (panel,) = canvas.layout()
    x, functions = result.arrays["x"][:, 0], result.arrays["basis"][:, 1:_MOST_BASIS_FUNCTIONS]
    for index, values in enumerate(functions.T):
        colour = marks.pen(index, functions.shape[1], ordered=True)["color"]
        panel.plot(x, values, color=colour, linewidth=0.7 * mpl.rcParams["lines.linewidth"])
    canvas.label("x", f"φⱼ(x), j = 1 … {functions.shape[1]}")


def has_basis(result: Run) -> bool:
    """Whether there are basis functions of one input to draw."""
    basis = result.arrays.get("basis")
    return basis is not None and basis.shape[1] > 1 and result.arrays["x"].shape[1] == 1


def _places(canvas: Canvas, result: Run, at: At) -> list[int]:
    """The grid's places nearest to the values asked for; by default its ends and the best."""
    if "fits" not in result.arrays:
        raise InputError("figure: this run has no curves along x. Ask for tradeoff or losses.")
    values, best = result.values, result.best_index
    if at is None and len(canvas.given) == 1:
        return [best]
    at, from_study = (result.config["plot"]["at"], True) if at is None else (at, False)
    if at is None:
        middle = best if 0 < best < len(values) - 1 else len(values) // 2
        places = sorted({0, middle, len(values) - 1})
        # From the simplest fit to the most flexible, as in the book.
        return places[::-1] if result.param in SYMBOLS else places
    wanted = at if isinstance(at, str) else np.ravel(at).tolist()
    asked = read_grid(wanted, "at")
    if len(asked) > _MOST_PANELS:
        raise InputError(f"at: gives {len(asked)} panels; the limit is {_MOST_PANELS}. Give fewer.")
    by_factor = result.param in SYMBOLS
    if by_factor and asked.min() < 0:
        raise InputError(f"at: takes {symbol(result)} itself. For its logarithm, write exp(...).")
    low, high = values[0], values[-1]
    if not from_study and (asked[0] < low - abs(low) / 10 or asked[-1] > high + abs(high) / 10):
        raise InputError(f"at: is off the grid. Give values from {low:.3g} to {high:.3g}.")
    position = (lambda v: np.log(v + 1e-300)) if by_factor else np.asarray
    places = sorted({int(np.abs(position(values) - position(value)).argmin()) for value in asked})
    return places[::-1] if by_factor else places


def _title(panel: Axes, result: Run, k: int) -> None:
    value = result.values[k]
    text = grid_value(result, value).rpartition("(")[2].rstrip(")") if has_grid(result) else ""
    if not result.term("variance")["reliable"][k]:
        text = f"{text} (unreliable mean)".strip()
    panel.set_title(literal(text.replace("= -", "= −")))
