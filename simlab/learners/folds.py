"""The folds into which cross-validation cuts each training set."""

from collections.abc import Iterator

import numpy as np

from simlab.core.arrays import Mask
from simlab.core.points import Datasets, padded


def cross_validation_folds(data: Datasets, count: int) -> Iterator[tuple[Datasets, Datasets]]:
    """Yield the rows to fit to, and the rows to test on.

    The rows of a group stay in one fold, and rows in time are tested after those that are fitted.
    """
    if data.times is not None:
        return _forward_in_time(data, count)
    if data.units is not None and not _are_distinct(data.units):
        return _by_group(data, count)
    return _by_row(data, count)


def _by_row(data: Datasets, count: int) -> Iterator[tuple[Datasets, Datasets]]:
    n = data.t.shape[1]
    for fold in range(min(count, n)):
        # Interleaved, so that a fold of evenly spaced inputs is not one gap.
        is_held = np.arange(n) % count == fold
        yield data.take(np.flatnonzero(~is_held)), data.take(np.flatnonzero(is_held))


def _by_group(data: Datasets, count: int) -> Iterator[tuple[Datasets, Datasets]]:
    folds = [_in_order_of_appearance(units) % count for units in _unpadded(data, data.units)]
    for fold in range(count):
        yield from _split(data, [own != fold for own in folds], [own == fold for own in folds])


def _forward_in_time(data: Datasets, count: int) -> Iterator[tuple[Datasets, Datasets]]:
    ranks = [np.searchsorted(np.sort(times), times) for times in _unpadded(data, data.times)]
    periods = [rank * (count + 1) // len(rank) for rank in ranks]
    for held in range(1, count + 1):
        yield from _split(data, [own < held for own in periods], [own == held for own in periods])


def _split(
    data: Datasets, train: list[Mask], held: list[Mask]
) -> Iterator[tuple[Datasets, Datasets]]:
    """Yield the two sets of rows of one fold, unless some dataset has no rows in one of them."""

    def rows(masks: list[Mask]) -> Datasets:
        return data.take_each(*padded([np.flatnonzero(mask) for mask in masks]))

    if all(mask.any() for mask in (*train, *held)):
        yield rows(train), rows(held)


def _unpadded(data: Datasets, values: np.ndarray) -> list[np.ndarray]:
    """Return each dataset's values (B, n) without its padding."""
    if data.sizes is None:
        return list(values)
    return [own[:size] for own, size in zip(values, data.sizes, strict=True)]


def _are_distinct(units: np.ndarray) -> bool:
    return bool(np.diff(np.sort(units, axis=1), axis=1).all())


def _in_order_of_appearance(units: np.ndarray) -> np.ndarray:
    """Number each row's group, from 0 for the group that appears first."""
    _, first, places = np.unique(units, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[places]
