"""A finished tally as a result."""

import warnings
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import pandas as pd

from simlab import incidents
from simlab.analysis import decomposition
from simlab.analysis.decomposition import Term
from simlab.analysis.diagnostics import Diagnosis, divergence
from simlab.analysis.ranking import best_value
from simlab.analysis.reliability import assess
from simlab.arrays import Array
from simlab.engines.base import Engine
from simlab.engines.monte_carlo import MonteCarlo
from simlab.engines.tally import Tally
from simlab.errors import RunError
from simlab.experiment import Experiment
from simlab.learners.base import Smoother
from simlab.results.result import Result

_TOO_FEW_TEST_ROWS = "No L would do, as the test rows set a floor. Raise data.test_size or rtol."
_LEVELS = np.array([0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1])


def conclude(experiment: Experiment, tally: Tally, info: dict[str, Any]) -> Result:
    """Read the terms, judge them, and gather what the figures need."""
    engine = experiment.engine
    if not tally.measures["loss"].count.any():
        raised = tally.incidents.get(incidents.RAISED)
        cause = raised.detail if raised else "no fit is finite"
        cause = divergence(tally) if incidents.DIVERGED in tally.incidents else cause
        first = tally.incidents[incidents.FAILED].first
        raise RunError(f"every {engine.draw} failed, from {engine.draw} {first} on: {cause}")

    with np.errstate(all="ignore"):
        estimates = decomposition.estimates(engine, tally)
        reliability = assess(engine, tally, may_draw_more=experiment.replay is None)
        terms = decomposition.judged(engine, tally, estimates, reliability)
        loss = estimates[engine.loss_term]
        best = best_value(engine.values, loss, terms[engine.loss_term].reliable)
        doubts = Diagnosis(engine, tally, estimates, reliability, best).warnings()
        arrays = {"values": engine.values, "deviations": loss.deviations} | _loss_arrays(tally)
        arrays |= engine.illustrations(tally, experiment.draws[: tally.count])

    failed = tally.incidents.get(incidents.FAILED)
    precision = _precision(experiment, tally)
    if precision and not precision["reached"]:
        needed = precision["datasets_needed"]
        fix = f"It would take about {needed:,} datasets." if needed else _TOO_FEW_TEST_ROWS
        doubts.append(
            f"rtol={experiment.rtol:g} was not reached: the relative error is "
            f"{precision['relative_error']:.2g} at the cap, L = {experiment.L:,}. {fix}"
        )
    info = info | {
        "status": "complete",
        "datasets": tally.count * engine.datasets_per_draw,
        "failed": {"count": failed.count, "first": failed.first} if failed else None,
        "exact": engine.exact,
        "could_integrate": isinstance(engine, MonteCarlo) and isinstance(engine.learner, Smoother),
        "rtol": precision,
        "best": asdict(best),
        "terms": list(terms),
        "dataset_loss": engine.loss_term,
        "warnings": [*experiment.notes, *doubts],
    }
    return Result(experiment.config, info, _table(engine, terms), arrays)


def _precision(experiment: Experiment, tally: Tally) -> dict[str, Any] | None:
    if experiment.rtol is None or tally.count < 2:
        return None
    precision = decomposition.Precision.of(experiment.engine, tally)
    error, factor = precision.error, precision.more_draws(experiment.rtol)
    datasets = tally.count * experiment.engine.datasets_per_draw
    needed = None if factor is None else int(float(f"{datasets * factor * 1.05:.2g}"))
    return {"reached": error < experiment.rtol, "relative_error": error, "datasets_needed": needed}


def _table(engine: Engine, terms: dict[str, Term]) -> pd.DataFrame:
    values = engine.values
    labels = {
        "param": engine.parameter,
        "value": np.repeat(values, len(terms)),
        "term": list(terms) * len(values),
    }
    columns = {
        column.name: np.column_stack(
            [getattr(term, column.name) for term in terms.values()]
        ).ravel()
        for column in fields(Term)
    }
    return pd.DataFrame(labels | columns)


def _loss_arrays(tally: Tally) -> dict[str, Array]:
    losses = tally.first["losses"]
    with warnings.catch_warnings(action="ignore"):  # a grid value at which every fit failed
        quantile = np.nanquantile if np.isnan(losses).any() else np.quantile
        return {
            "losses": losses,
            "levels": _LEVELS,
            "quantiles": quantile(losses, _LEVELS, axis=0).T,
        }
