"""Whether a few rows of a table, or a few of its groups, hold much of a loss."""

import numpy as np

from simlab.common.arrays import Array, ratio
from simlab.engines.base import Dominance
from simlab.engines.subsample_rounds import SubsampleRounds

# Rows dominate if they hold this share of the loss, and each has so many times the others' mean.
_SHARE, _FACTOR = 0.3, 20
_FEW = 5
_MOST_ROWS_SCANNED = 20_000


def scan(engine: SubsampleRounds) -> Dominance | None:
    """Training rows count too, as they show what the test rows may have missed."""
    table, T = engine.source.table, engine.points
    rows = np.concatenate([table.test, table.pool[: max(_MOST_ROWS_SCANNED - T, 0)]])
    rows, losses = _unseen_losses(engine, rows)
    found = _either([among(engine, losses[:, :n], rows[:n]) for n in (len(rows), T)])
    return found if found.marked.any() else None


def among(engine: SubsampleRounds, losses: Array, rows: np.ndarray) -> Dominance:
    """In the losses (K, n) of these rows."""
    table, few = engine.source.table, max(_FEW, len(rows) // engine.points)
    marked, places, share = _largest(losses, few, engine.rounding_level)
    found = [Dominance(marked, table.row_names(rows[places]), share)]
    _, firsts, groups = np.unique(
        table.sampling.units(rows), return_index=True, return_inverse=True
    )
    if len(firsts) < len(rows):
        sums = np.array([np.bincount(groups, each) for each in losses], dtype=float)
        # Among few groups, the larger half would stand out by chance.
        marked, places, share = _largest(
            sums, min(few, len(firsts) // 10 + 1), engine.rounding_level
        )
        names = [f"{name} and its group" for name in table.row_names(rows[firsts[places]])]
        found.append(Dominance(marked, names, share))
    return _either(found)


def _either(found: list[Dominance]) -> Dominance:
    first = next((each for each in found if each.marked.any()), found[0])
    return first._replace(marked=np.any([each.marked for each in found], axis=0))


def _largest(
    losses: Array, few: int, rounding_level: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """Where (K,) up to `few` of the losses (K, n) dominate; and their places and their share."""
    order = np.argsort(-losses, axis=1)[:, :few]
    top, total = np.take_along_axis(losses, order, axis=1), losses.sum(axis=1)
    shares = ratio(top.cumsum(axis=1), total[:, None])
    counts, n = np.arange(1, top.shape[1] + 1), losses.shape[1]
    stand_out = shares * (n - counts) > _FACTOR * (1 - shares) * counts
    dominant = stand_out & (shares > _SHARE) & (total / n > rounding_level)[:, None]
    marked = dominant.any(axis=1)
    best = int(np.where(marked, total, np.inf).argmin())
    count = int(dominant[best].argmax()) + 1
    return marked, order[best, :count], float(shares[best, count - 1])


def _unseen_losses(engine: SubsampleRounds, rows: np.ndarray) -> tuple[np.ndarray, Array]:
    """The rows that some fit of the first round did not train on, and their losses (K, n)."""
    source, units = engine.source, engine.source.table.sampling.units
    sets = source.subsamples(0)
    # A lone set may hold all the training rows, so the halves score those.
    others = [half[0] for half in source.halves(0) if len(half[0])] if len(sets) == 1 else []
    total, fits = np.zeros((len(engine.values), len(rows))), np.zeros(len(rows))
    for index, seen in enumerate([*sets, *others]):
        unseen = ~np.isin(units(rows), units(seen))
        unseen[: engine.points] = index < len(sets)
        total += np.nan_to_num(engine.losses(engine.fit_rows(seen, rows, index)[0], rows)) * unseen
        fits += unseen
    return rows[fits > 0], ratio(total, fits)[:, fits > 0]
