"""The kinds of figures, and which of them a result gets."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from simlab.common.errors import InputError, suggest
from simlab.figures.aesthetics import Given, numeric_keys
from simlab.figures.canvas import Canvas
from simlab.figures.draw import along_grid, along_x, anova, sweeps
from simlab.results.reindex import FREEDOM, reindex_by_df
from simlab.results.run import Run, RunSet
from simlab.results.sweep_ranking import problem_numbers


@dataclass(frozen=True)
class FigureKind:
    """How a figure is drawn and what it shows. If it `suits` a result, it is drawn unasked.

    One that runs `along_grid` can take the degrees of freedom as its x.
    """

    draw: Callable[..., None]
    caption: str
    suits: Callable[[Any], bool] = lambda _: True
    along_grid: bool = False

    @property
    def options(self) -> set[str]:
        """Those that say what it shows."""
        return self._parameters | ({"x"} if self.along_grid else set())

    @property
    def _parameters(self) -> set[str]:
        _, _, *names = inspect.signature(self.draw).parameters
        return {*names, *Given.__annotations__} - {"given"} if "given" in names else set(names)

    def on(self, canvas: Canvas, result: Run | RunSet, content: Mapping[str, Any]) -> Canvas:
        """Draw it, with the content that it takes."""
        own = {key: value for key, value in content.items() if key in self.options}
        if self.along_grid and own.get("x") == FREEDOM:
            result = reindex_by_df(result)
            del own["x"]
        elif "x" in own.keys() - self._parameters:
            raise InputError(f"x: a figure of one run takes only {FREEDOM}. For a key, sweep it.")
        with canvas.drawing():
            self.draw(canvas, result, **own)
        return canvas


def _has(array: str) -> Callable[[Run], bool]:
    return lambda run: array in run.arrays


def _only_if_asked(_: RunSet) -> bool:
    return False


_FITS = "Fits to single datasets, their mean, and the true function."
_DATASET = "One dataset and its fit."
_ANOVA = FigureKind(anova.anova, "The variance, stacked by its sources.", anova.is_crossed, True)

RUN_FIGURES = {
    "tradeoff": FigureKind(
        along_grid.tradeoff, "The loss and its parts, with 95% intervals.", along_grid=True
    ),
    "fits": FigureKind(along_x.fits, _FITS, _has("fits")),
    "dataset": FigureKind(along_x.dataset, _DATASET, _has("dataset_x")),
    "pointwise": FigureKind(along_x.pointwise, "The terms at each x.", _has("fits")),
    "losses": FigureKind(
        along_grid.losses,
        "The spread of the loss over datasets.",
        lambda run: len(run.arrays["losses"]) > 1,
        along_grid=True,
    ),
    "weights": FigureKind(
        along_grid.weights, "The weights, and their spread.", _has("weight_mean"), True
    ),
    "anova": _ANOVA,
    "basis": FigureKind(along_x.basis, "The basis functions.", along_x.has_basis),
    "choices": FigureKind(along_grid.choices, "How often each value was chosen.", _has("choice")),
}
SWEEP_FIGURES = {
    "curves": FigureKind(
        sweeps.curves,
        "Each run's loss along its grid, with 95% intervals.",
        lambda sweep: bool(sweeps.runs_with_grid(sweep)),
        along_grid=True,
    ),
    "best": FigureKind(sweeps.best, "The loss and its parts at each run's best grid value."),
    "heatmap": FigureKind(
        sweeps.heatmap,
        "The loss over the grid and a swept key.",
        lambda sweep: sweeps.shares_grid(sweep) and bool(numeric_keys(sweep.runs)),
    ),
    "differences": FigureKind(
        sweeps.differences,
        "Differences from the best run, with 95% intervals that hold for all runs at once.",
        lambda sweep: len(sweep.runs) > 1 and not problem_numbers(sweep),
    ),
    "anova": _ANOVA,
    "fits": FigureKind(along_x.fits, _FITS, _only_if_asked),
    "dataset": FigureKind(along_x.dataset, _DATASET, _only_if_asked),
}


def kind_of(key: str, name: str, of_sweep: bool) -> FigureKind:
    """The figure that the option `key` names."""
    kinds = SWEEP_FIGURES if of_sweep else RUN_FIGURES
    if name not in kinds:
        what = "a sweep" if of_sweep else "a single run"
        raise InputError(f"{key}: {what} has no figure {name}. {suggest(name, kinds)}")
    return kinds[name]
