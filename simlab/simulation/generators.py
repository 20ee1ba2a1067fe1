"""Calling the user's generator, and reading what it gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.core import interruptions, limits
from simlab.core.arrays import Array, as_numbers
from simlab.core.errors import FAILURES, InputError, describe
from simlab.core.streams import Streams
from simlab.simulation.samplers import check_random, check_repeatable

Generator = Callable[[np.random.Generator, int], Any]

_SEQUENCE = tuple, list
_RULE = (
    "It must take (rng, n). It gives x (n, d), t (n,) and perhaps a mapping of true values; or "
    "else any one object and that mapping."
)


@dataclass(slots=True)
class Drawn:
    """One dataset: x (n, d), t (n,), its true values, and any true mean `h` at points (P, d)."""

    x: Any
    t: np.ndarray
    truth: dict[str, Any]
    h: Callable[[Any], Array] | Array | None


def gives_one_object(function: Generator, n: int) -> bool:
    """Try a generator. Return whether it gives (data, truth), in place of x and t."""
    limits.check_memory("N", 48 * n, f"a dataset of {n:,} points", "N")
    return _is_whole(_read(tuple, function, Streams(0).generator("trial", 0), n))


def check_generator(draw: Callable[[np.random.Generator], Any]) -> None:
    """Refuse a generator whose data do not follow from its random numbers, or never change."""

    def content(rng: np.random.Generator) -> bytes:
        return content_of(draw(rng))

    check_repeatable("data", content)
    check_random("data", content, "dataset")


def content_of(data: Any) -> bytes:
    """Return bytes that are equal for two datasets from the same random numbers."""
    import cloudpickle

    try:
        return cloudpickle.dumps(data)
    except FAILURES as error:
        raise InputError(
            f"data: the function gave an object that cannot be copied ({describe(error)}). Give "
            "its content, such as arrays or a DataFrame."
        ) from None


def draw_whole(function: Generator, rng: np.random.Generator, n: int) -> tuple[Any, dict[str, Any]]:
    """Return a dataset of any shape, and its true values."""

    def read(answer: Any) -> tuple[Any, dict[str, Any]]:
        if not _is_whole(answer):
            raise TypeError("it gave one object and its true values only for some datasets")
        return answer[0], _true_values(answer[1])

    return _read(read, function, rng, n)


def draw_points(function: Generator, rng: np.random.Generator, n: int, as_frame: bool) -> Drawn:
    """Return a dataset of inputs and targets. With `as_frame`, a DataFrame of inputs stays one."""
    return _read(_points_in_a_frame if as_frame else _points, function, rng, n)


def _read(read: Callable[[Any], Any], function: Generator, rng: np.random.Generator, n: int) -> Any:
    try:
        answer = function(rng, n)
        if not isinstance(answer, _SEQUENCE) or len(answer) not in (2, 3):
            raise TypeError(f"it gave {answer!r:.30}")
        return read(answer)
    except FAILURES as error:
        interruptions.raise_any(error)
        raise InputError(f"data: the function failed ({describe(error)}). {_RULE}") from error


def _is_whole(answer: Any) -> bool:
    return len(answer) == 2 and isinstance(answer[1], Mapping)


def _true_values(given: Any) -> dict[str, Any]:
    return {name: as_numbers(name, value) for name, value in given.items()}


def _points(answer: Any) -> Drawn:
    t = np.asarray(answer[1])
    x = np.empty((len(t), 0)) if answer[0] is None else np.asarray(answer[0], dtype=float)
    return _drawn(x[:, None] if x.ndim == 1 else x, t, answer)


def _points_in_a_frame(answer: Any) -> Drawn:
    if not _is_frame(answer[0]):
        return _points(answer)
    # Each row's number is its place, as in the frames that are made from these rows.
    return _drawn(answer[0].reset_index(drop=True), np.asarray(answer[1]), answer)


def _is_frame(x: Any) -> bool:
    return hasattr(x, "columns") and hasattr(x, "iloc")


def _drawn(x: Any, t: np.ndarray, answer: Any) -> Drawn:
    if t.ndim == 2 and t.shape[1] == 1:
        t = t[:, 0]
    if x.ndim != 2 or t.ndim != 1 or not 0 < len(t) == len(x):
        raise ValueError(f"x has the shape {np.shape(answer[0])}, and t has {t.shape}")
    truth = dict(answer[2]) if len(answer) == 3 else {}
    h = _true_mean(truth.pop("h"), len(t), answer[0]) if "h" in truth else None
    return Drawn(x, t.astype(str) if t.dtype.kind == "O" else t, _true_values(truth), h)


def _true_mean(h: Any, n: int, given: Any) -> Callable[[Any], Array] | Array:
    """Return h as a function of points (P, d), or as its values at the dataset's own points.

    The function gets its points in the form of the `given` inputs: flat, or as a DataFrame.
    """
    if not callable(h):
        return _by_row(h, n)
    is_flat = np.ndim(given) == 1

    def on_frames(x: Any) -> Any:
        try:
            return h(type(given)(x, columns=given.columns, copy=True))
        except FAILURES:
            # As for a method, a function that is written for arrays gets an array.
            return h(np.array(x, dtype=float))

    def at(x: Any) -> Array:
        try:
            if _is_frame(given):
                return _by_row(on_frames(x), len(x))
            return _by_row(h(x[:, 0].copy() if is_flat else x.copy()), len(x))
        except FAILURES as error:
            raise InputError(
                f"data: its h failed ({describe(error)}). It must take x, and give a value for "
                "each row."
            ) from error

    return at


def _by_row(values: Any, n: int) -> Array:
    """Return values (n,), or the probabilities (n, C) of several classes."""
    array = np.array(values, dtype=float)
    has_columns = array.ndim == 2 and len(array) == n and array.shape[1] > 1
    return array if has_columns else np.broadcast_to(array.ravel(), n).copy()
