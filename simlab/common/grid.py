"""The `grid` setting: the values of a learner's complexity parameter."""

import numbers
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from simlab.common import limits
from simlab.common.arrays import Array, Mask
from simlab.common.errors import InputError
from simlab.common.formula import FUNCTIONS, Formula, Functions

_TOO_LONG = f"may hold at most {limits.GRID_LENGTH:,} values. Use fewer."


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


def read_values(setting: Any, key: str) -> Array:
    """Distinct finite values, from a number, a list or a formula."""
    parts = setting if isinstance(setting, list) else [setting]
    if len(parts) > limits.GRID_LENGTH:
        raise InputError(f"{key}: {_TOO_LONG}")
    values = _join(*(_read_part(part, key) for part in parts))
    if len(values) > limits.GRID_LENGTH:
        raise InputError(f"{key}: {_TOO_LONG}")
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


def _read_part(part: Any, key: str) -> Array:
    is_word = isinstance(part, str) and part.isidentifier() and part not in ("pi", "e")
    if is_word or isinstance(part, bool) or not isinstance(part, str | numbers.Real):
        raise InputError(
            f"{key}: {part!r} is no number. Give a number, a list or a formula. Other "
            "values of a parameter can be swept: -m learner.params.NAME=a,b"
        )
    if isinstance(part, float):
        return np.array(part)
    return Formula(key, str(part)).evaluate({}, _GRID_FUNCTIONS)


def _join(*parts: Array) -> Array:
    return np.concatenate([np.empty(0), *map(np.atleast_1d, parts)])


def _spaced(spacing: Callable[..., Array]) -> Callable[..., Array]:
    def values(start: Array, stop: Array, count: float = 50) -> Array:
        if count > limits.GRID_LENGTH:
            raise ValueError(f"it {_TOO_LONG}")
        if count < 0 or count != int(count):
            raise ValueError("the third argument counts the values, so it is a whole number.")
        return spacing(float(start), float(stop), int(count))

    return values


def _arange(*bounds: Array) -> Array:
    start, stop, step = np.array((0, bounds[0], 1) if len(bounds) == 1 else (*bounds, 1)[:3])
    if not (stop - start) / step <= limits.GRID_LENGTH:
        raise ValueError(f"it {_TOO_LONG}")
    # The margin keeps the end out of arange(0.1, 0.4, 0.1), where rounding would let it in.
    return start + step * np.arange(max(np.ceil((stop - start) / step - 1e-9), 0))


_GRID_FUNCTIONS: Functions = {
    **FUNCTIONS,
    "linspace": (_spaced(np.linspace), 2, 3),
    "logspace": (_spaced(np.logspace), 2, 3),
    "geomspace": (_spaced(np.geomspace), 2, 3),
    "arange": (_arange, 1, 3),
    "range": (_arange, 1, 3),
    "unique": (np.unique, 1, 1),
    "[]": (_join, 0, limits.GRID_LENGTH),
}
