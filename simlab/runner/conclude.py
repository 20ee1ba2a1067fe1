"""A finished tally as a result."""

import warnings
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import pandas as pd

from simlab import incidents
from simlab.analysis import decomposition
from simlab.analysis.decomposition import Term
from simlab.analysis.diagnostics import Diagnosis
from simlab.analysis.ranking import best_value
from simlab.analysis.reliability import assess
from simlab.arrays import Array
from simlab.engines import Engine, Integrated
from simlab.engines.tally import Tally
from simlab.errors import RunError
from simlab.experiment import Experiment
from simlab.learners.base import Smoother
from simlab.results.result import POINTWISE, Result

_LEVELS = np.array([0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1])
_SHOWN_BASIS_FUNCTIONS = 64
_SHOWN_TRAINING_POINTS = 1_000


def conclude(experiment: Experiment, tally: Tally, info: dict[str, Any]) -> Result:
    """Read the terms, judge them, and gather what the figures need."""
    engine = experiment.engine
    if not tally.measures["excess_loss"].count.any():
        raised = tally.incidents.get(incidents.RAISED)
        cause = raised.detail if raised else "no fit is finite"
        if incidents.DIVERGED in tally.incidents:
            cause = "gradient descent diverges; learner.rate=null is stable"
        first = tally.incidents[incidents.FAILED].first
        raise RunError(f"every dataset failed, from dataset {first} on: {cause}")

    values = engine.learner.rows(engine.grid)
    with np.errstate(all="ignore"):
        estimates = decomposition.estimates(engine, tally)
        reliability = assess(engine, tally, may_draw_more=experiment.replay is None)
        terms = decomposition.judged(engine, tally, estimates, reliability)
        best = best_value(values, estimates["excess_loss"], terms["excess_loss"].reliable)
        doubts = Diagnosis(engine, tally, estimates, reliability, best).warnings()
        arrays = _arrays(experiment, tally)
    arrays |= {"values": values, "deviations": estimates["excess_loss"].deviations}

    failed = tally.incidents.get(incidents.FAILED)
    precision = _precision(experiment, tally)
    if precision and not precision["reached"]:
        doubts.append(
            f"rtol={experiment.rtol:g} was not reached: the relative error is "
            f"{precision['relative_error']:.2g} at the cap, L = {tally.count:,}. "
            f"It would take about {precision['datasets_needed']:,} datasets."
        )
    info = info | {
        "status": "complete",
        "datasets": tally.count,
        "failed": {"count": failed.count, "first": failed.first} if failed else None,
        "exact": engine.exact,
        "could_integrate": isinstance(engine.learner, Smoother)
        and not isinstance(engine, Integrated),
        "rtol": precision,
        "best": asdict(best),
        "terms": list(terms),
        "dataset_loss": "excess_loss",
        "warnings": [*experiment.notes, *doubts],
    }
    return Result(experiment.config, info, _table(engine, terms), arrays)


def _precision(experiment: Experiment, tally: Tally) -> dict[str, Any] | None:
    if experiment.rtol is None or tally.count < 2:
        return None
    error = decomposition.relative_error(tally)
    needed = int(float(f"{tally.count * (error / experiment.rtol) ** 2 * 1.05:.2g}"))
    return {"reached": error < experiment.rtol, "relative_error": error, "datasets_needed": needed}


def _table(engine: Engine, terms: dict[str, Term]) -> pd.DataFrame:
    values = engine.learner.rows(engine.grid)
    labels = {
        "param": engine.learner.parameter,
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


def _arrays(experiment: Experiment, tally: Tally) -> dict[str, Array]:
    engine, problem = experiment.engine, experiment.engine.problem
    fit, losses, x = tally.curves["fit"], tally.first["losses"], problem.shown
    example = problem.training(experiment.datasets[:1])
    # Evenly through the dataset, as inputs on a grid are in order.
    shown = slice(None, None, -(-problem.N // _SHOWN_TRAINING_POINTS))
    with warnings.catch_warnings(action="ignore"):  # a grid value at which every fit failed
        quantile = np.nanquantile if np.isnan(losses).any() else np.quantile
        quantiles = quantile(losses, _LEVELS, axis=0).T
    arrays = {
        "x": x,
        "h": problem.h(x),
        "sd": problem.sd(x),
        "mean_fit": np.where(fit.count > 0, fit.mean[..., 0], np.nan),
        "fits": engine.sample_fits(tally, experiment.datasets[: tally.count]),
        "losses": losses,
        "levels": _LEVELS,
        "quantiles": quantiles,
        "train_x": example.x[0, shown],
        "train_t": example.t[0, shown],
    }
    arrays |= {POINTWISE + k: v for k, v in decomposition.pointwise(engine, tally).items()}
    if engine.design:
        arrays["basis"] = engine.design(x)[:, :_SHOWN_BASIS_FUNCTIONS]
    if "choice" in tally.measures:
        arrays["candidates"] = engine.grid
        arrays |= {name: tally.measures[name].pooled().mean[0] for name in ("choice", "fixed_loss")}
    return arrays
