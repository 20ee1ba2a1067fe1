"""A finished tally as a run."""

import warnings
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import pandas as pd

from simlab.common import events
from simlab.common.arrays import Array
from simlab.common.errors import RunError
from simlab.common.terms import POINTWISE, TERMS, summands
from simlab.common.uncertainty import DRAWS, REMEDIES
from simlab.config.job import Job
from simlab.engines.accumulator import Accumulator
from simlab.engines.base import Engine
from simlab.inference import decomposition
from simlab.inference.decomposition import Reported
from simlab.inference.diagnostics import Diagnosis, divergence
from simlab.inference.estimate import Estimate
from simlab.inference.ranking import best_value, lowest
from simlab.inference.reliability import assess
from simlab.results.arrays import Arrays
from simlab.results.run import AT_BEST, DEVIATIONS, Run

_LEVELS = np.array([0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1])


def build_result(job: Job, tally: Accumulator, info: dict[str, Any]) -> Run:
    """Read the terms, judge them, and gather what the figures need."""
    engine = job.engine
    if not tally.measures["loss"].count.any():
        raised = tally.incidents.get(events.RAISED)
        cause = raised.detail if raised else engine.not_finite
        cause = divergence(tally) if events.DIVERGED in tally.incidents else cause
        first = tally.incidents[events.FAILED].first
        raise RunError(f"every {engine.draw} failed, from {engine.draw} {first} on: {cause}")

    with np.errstate(all="ignore"):
        estimates = decomposition.estimates(engine, tally)
        reliability = assess(engine, tally, estimates, may_draw_more=job.replay is None)
        terms = decomposition.judged(engine, tally, estimates, reliability)
        loss = estimates[engine.loss_term]
        best = best_value(engine.values, loss, terms[engine.loss_term].reliable)
        found = Diagnosis(engine, tally, estimates, reliability, best).warnings()
        arrays = {"values": engine.values} | _deviations(estimates, engine)
        arrays |= _loss_arrays(tally)
        arrays |= _parts_at(lowest(loss.value), estimates)
        precision = _precision(job, tally, loss)
        arrays |= engine.illustrations(tally, job.draws[: tally.count])
        lean = Arrays.lean(arrays, job.datasets(tally.count))

    failed = tally.incidents.get(events.FAILED)
    if precision and not precision["reached"]:
        needed = precision["datasets_needed"]
        floor = {source: error.max() for source, error in loss.errors.items() if source != DRAWS}
        remedy = REMEDIES[max(floor, key=floor.__getitem__, default=DRAWS)]
        fix = f"No L would do: it needs {remedy}, or a larger rtol."
        fix = f"It would take about {needed:,} datasets." if needed else fix
        found.append(
            f"rtol={job.rtol:g} was not reached: the relative error is "
            f"{precision['relative_error']:.2g} at the cap, L = {job.L:,}. {fix}"
        )
    info = info | {
        "status": "complete",
        "datasets": job.datasets(tally.count),
        "failed": {"count": failed.count, "first": failed.first} if failed else None,
        "exact": engine.exact,
        "exact_terms": _exact_terms(engine, estimates),
        "main_error": _main_error(loss, lowest(loss.value), engine),
        "rounding_level": engine.rounding_level,
        "could_integrate": engine.could_integrate,
        "rtol": precision,
        "best": asdict(best),
        "terms": list(terms),
        "pointwise": [name.removeprefix(POINTWISE) for name in arrays if POINTWISE in name],
        "derived": lean.derived,
        "tuned": engine.tuned_parameter,
        "remarks": engine.remarks,
        "dataset_loss": engine.loss_term,
        "warnings": [*job.notes, *found],
    }
    return Run(job.config, info, _table(engine, terms), lean)


def _deviations(estimates: dict[str, Estimate], engine: Engine) -> dict[str, Array]:
    """Those of the expected loss. Without a known noise, the draws' deviations have more digits."""
    expected = estimates["expected_loss"]
    loss = estimates[engine.loss_term] if "noise" in engine.known_terms else expected
    others = {
        DEVIATIONS + source: each for source, each in expected.deviations.items() if source != DRAWS
    }
    return {"deviations": loss.deviations[DRAWS]} | others


def _parts_at(index: int, estimates: dict[str, Estimate]) -> dict[str, Array]:
    return {
        f"{AT_BEST}{name}.{source}": deviations
        for name in summands(estimates)
        for source, deviations in estimates[name].at(index).deviations.items()
    }


def _exact_terms(engine: Engine, estimates: dict[str, Estimate]) -> list[str]:
    """The terms that need no draws, and on which the nodes make no error."""
    return [
        name
        for name, estimate in estimates.items()
        if (engine.exact or name in engine.known_terms)
        and not TERMS[name].theory
        and not (estimate.se > engine.rounding_level).any()
    ]


def _main_error(loss: Estimate, index: int, engine: Engine) -> dict[str, Any]:
    """The largest source of error of the best loss, and the number of nodes or test rows."""
    errors = {source: error[index] for source, error in loss.errors.items()}
    source = max(errors, key=errors.__getitem__)
    real = errors[source] > engine.rounding_level
    return {"source": source if real else DRAWS, "points": engine.points}


def _precision(job: Job, tally: Accumulator, loss: Estimate) -> dict[str, Any] | None:
    if job.rtol is None or tally.count < 2:
        return None
    precision = decomposition.Precision.of(loss)
    error, factor = precision.error, precision.more_draws(job.rtol)
    datasets = job.datasets(tally.count)
    needed = None if factor is None else int(float(f"{datasets * factor * 1.05:.2g}"))
    return {"reached": error < job.rtol, "relative_error": error, "datasets_needed": needed}


def _table(engine: Engine, terms: dict[str, Reported]) -> pd.DataFrame:
    values = engine.values
    labels = {
        "param": engine.parameter,
        "value": np.repeat(values, len(terms)),
        "term": list(terms) * len(values),
    }
    columns = {
        name: np.column_stack([getattr(term, name) for term in terms.values()]).ravel()
        for name in (column.name for column in fields(Reported))
    }
    return pd.DataFrame(labels | columns)


def _loss_arrays(tally: Accumulator) -> dict[str, Array]:
    losses = tally.first["losses"]
    with warnings.catch_warnings(action="ignore"):  # a grid value at which every fit failed
        quantile = np.nanquantile if np.isnan(losses).any() else np.quantile
        return {
            "losses": losses,
            "levels": _LEVELS,
            "quantiles": quantile(losses, _LEVELS, axis=0).T,
        }
