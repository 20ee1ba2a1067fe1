"""The `grid` setting: the values of a learner's complexity parameter."""

import numbers
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from simlab.core import limits
from simlab.core.arrays import Array, Mask
from simlab.core.errors import InputError
from simlab.core.formula import FUNCTIONS, Formula, Functions
from simlab.core.keys import show

_TOO_LONG = "may hold at most {:,} values. Use fewer."

# The `param` of results that are a single row, with the value 0.
NO_PARAMETER = "none"


class Grid(NamedTuple):
    """The rows of a run's results: the `parameter` that they vary, and its `values` (K,)."""

    parameter: str
    values: Array

    def at(self, marked: Mask) -> str:
        """Name the marked values for a sentence, as in " at lambda = 0.1". One row has no name."""
        name, values = self.parameter, self.values[marked]
        if len(marked) == 1:
            return ""
        if len(values) == 1:
            return f" at {name} = {values[0]:.4g}"
        return f" at {len(values)} values of {name}, from {values[0]:.4g} to {values[-1]:.4g}"


def read_grid(setting: Any, key: str = "grid") -> Array:
    """The values in rising order."""
    return np.sort(read_values(setting, key))


def read_values(setting: Any, key: str, most: int = limits.GRID_LENGTH) -> Array:
    """Distinct finite values, from a number, a list or a formula."""
    parts = setting if isinstance(setting, list) else [setting]
    if len(parts) > most or len(values := _join(*(_read_part(p, key, most) for p in parts))) > most:
        raise InputError(f"{key}: {_TOO_LONG.format(most)}")
    if len(values) == 0:
        raise InputError(f"{key}: is empty. Give at least one value, as in [0.1,1,10].")
    if not np.isfinite(values).all():
        raise InputError(f"{key}: has a value that is not finite. Narrow its range.")
    distinct, counts = np.unique(values, return_counts=True)
    if counts.max() > 1:
        raise InputError(
            f"{key}: holds {distinct[counts.argmax()]:g} twice. Remove the repeat, or wrap "
            "the formula in unique(...). A decimal takes a point, not a comma."
        )
    return values


def typed_values(grid: Array) -> list[float]:
    """Return the values for the user's code. Counts such as max_depth must arrive as int."""
    whole = (grid == np.round(grid)).all() and np.abs(grid).max() < 2**53
    return (grid.astype(int) if whole else grid).tolist()


def is_numeric(part: Any) -> bool:
    """Whether a part of a grid is a number or a formula, and no word, tuple or list."""
    if isinstance(part, str):
        is_word = part.isidentifier() and part not in ("pi", "e")
        return not (is_word or re.fullmatch(r"\([^(]*,.*\)", part))
    return isinstance(part, numbers.Real) and not isinstance(part, bool)


def _read_part(part: Any, key: str, most: int) -> Array:
    if not is_numeric(part):
        fix = "Give a number, a list or a formula."
        if key == "grid":
            fix += (
                " Sweep an estimator's other values: -m learner.params.NAME=a,b learner.param=null"
            )
        raise InputError(f"{key}: {show(part)} is no number. {fix}")
    if isinstance(part, float):
        return np.array(part)
    return Formula(key, str(part)).evaluate({}, _functions(most))


def _join(*parts: Array) -> Array:
    return np.concatenate([np.empty(0), *map(np.atleast_1d, parts)])


def _spaced(
    spacing: Callable[..., Array], most: int, start: Array, stop: Array, count: float = 50
) -> Array:
    if count > most:
        raise ValueError(f"it {_TOO_LONG.format(most)}")
    if count < 0 or count != int(count):
        raise ValueError("the third argument counts the values, so it is a whole number.")
    return spacing(float(start), float(stop), int(count))


def _arange(most: int, *bounds: Array) -> Array:
    start, stop, step = np.array((0, bounds[0], 1) if len(bounds) == 1 else (*bounds, 1)[:3])
    if not (stop - start) / step <= most:
        raise ValueError(f"it {_TOO_LONG.format(most)}")
    # The margin keeps the end out of arange(0.1, 0.4, 0.1), where rounding would let it in.
    return start + step * np.arange(max(np.ceil((stop - start) / step - 1e-9), 0))


def _functions(most: int) -> Functions:
    return {
        **FUNCTIONS,
        "linspace": (partial(_spaced, np.linspace, most), 2, 3),
        "logspace": (partial(_spaced, np.logspace, most), 2, 3),
        "geomspace": (partial(_spaced, np.geomspace, most), 2, 3),
        "arange": (partial(_arange, most), 1, 3),
        "range": (partial(_arange, most), 1, 3),
        "unique": (np.unique, 1, 1),
        "[]": (_join, 0, most),
    }
