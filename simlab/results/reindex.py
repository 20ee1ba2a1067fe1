"""Runs along their degrees of freedom, so that unlike learners can share an axis."""

from collections import ChainMap
from dataclasses import replace

import numpy as np

from simlab.common.errors import InputError
from simlab.results.run import Run, RunSet

FREEDOM = "degrees_of_freedom"


def reindex_by_df(result: Run | RunSet) -> Run | RunSet:
    """For figures only: the values may be out of order, or repeated."""
    if isinstance(result, RunSet):
        return replace(result, runs=[_run(run) for run in result.runs])
    return _run(result)


def _run(run: Run) -> Run:
    if FREEDOM not in run.info["terms"]:
        raise InputError(f"x: {run.name} has no {FREEDOM}, which a smoother has in a simulation.")
    values = run.column(FREEDOM)
    table = run.decomposition.assign(param=FREEDOM, value=np.repeat(values, len(run.info["terms"])))
    best = run.info["best"] | dict.fromkeys(("value", "low", "high"), values[run.best_index])
    arrays = replace(run.arrays, stored=ChainMap({"values": values}, run.arrays.stored))  # type: ignore[arg-type]
    return replace(run, decomposition=table, info=run.info | {"best": best}, arrays=arrays)
