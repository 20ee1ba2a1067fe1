"""Runs along their degrees of freedom, so that unlike learners can share an axis."""

from collections import ChainMap
from dataclasses import replace

import numpy as np

from simlab.common.errors import InputError
from simlab.inference.ranking import Best
from simlab.results.run import Run, RunSet

FREEDOM = "degrees_of_freedom"


def reindex_by_df(result: Run | RunSet) -> Run | RunSet:
    """Put the degrees of freedom in place of the grid values.

    This is for figures only: the values may be out of order, or repeated.
    """
    if isinstance(result, RunSet):
        return replace(result, runs=[_run(run) for run in result.runs])
    return _run(result)


def _run(run: Run) -> Run:
    if FREEDOM not in run.terms:
        raise InputError(f"x: {run.name} has no {FREEDOM}, which only a linear smoother has.")
    values = run.column(FREEDOM)
    table = run.decomposition.assign(param=FREEDOM, value=np.repeat(values, len(run.terms)))
    value = values[run.best_index]
    best = Best(value, value, value, run.best.reliable)
    arrays = replace(run.arrays, stored=ChainMap({"values": values}, run.arrays.stored))  # type: ignore[arg-type]
    record = run.record.model_copy(update={"best": best})
    return replace(run, decomposition=table, record=record, arrays=arrays)
