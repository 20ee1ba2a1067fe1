"""How well a method estimates a parameter (Morris, White and Crowther, 2019)."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from simlab.core.arrays import Array, ratio
from simlab.core.inference.constants import LEVEL, Z_95
from simlab.core.inference.estimate import DRAWS, Estimate
from simlab.core.moments import Moments
from simlab.core.notes import Note
from simlab.core.problem import Need
from simlab.core.terms import NEGATED, RECORD, Property, Term, Terms
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.metrics.base import Batch, Decomposition, Estimates, Metric, Values
from simlab.learners.method import MethodFits

_COMPANIONS = ("_se", "_low", "_high")
# The start of the name of a measure of one of a method's estimates.
_ESTIMATE = "estimate "
_Rate = partial(Property, unit="rate", most=1)
# The terms NAME.MEASURE of an estimate. Each has the tails of the measures in its `tails`.
_PERFORMANCE = {
    "mean": Property(
        "mean",
        ("black", 0),
        "the mean of the estimates",
        "the mean estimate",
        least=None,
        tails=("mean",),
    ),
    "bias": Property(
        "bias",
        ("blue", 1),
        "the mean of the estimate less the true value",
        "the mean estimate less the truth",
        least=None,
        best=0,
        tails=("mean",),
    ),
    "variance": Property(
        "variance",
        ("red", 2),
        "the variance of the estimate over datasets",
        "of the estimate",
        tails=("mse",),
    ),
    "empirical_se": Property(
        "empirical se",
        ("red", 2),
        "the standard deviation of the estimate over datasets",
        "the estimate's real standard deviation",
        tails=("mse",),
    ),
    "model_se": Property(
        "model se",
        ("orange", 4),
        "the standard error that the method itself reports",
        "the standard error that the method reports",
        tails=("model_se",),
    ),
    "mse": Property(
        "mean squared error",
        ("black", 0),
        "the mean squared distance of the estimate from the true value",
        "bias² + variance",
        tails=("mse",),
    ),
    "coverage": _Rate(
        "coverage",
        ("green", 0),
        "how often the method's interval holds the true value",
        "how often the interval holds the truth",
        best=LEVEL,
    ),
    "power": _Rate(
        "power",
        ("pink", 5),
        "how often the method's interval leaves out 0",
        "how often the interval leaves out 0",
        best="highest",
    ),
}


def declare_estimand(name: str, has_truth: bool) -> Terms:
    """Return the terms of one estimate. With a true value, its bias says more than its mean."""
    terms, not_shown = {}, ("variance", "mean") if has_truth else ("variance",)
    for measure, term in _PERFORMANCE.items():
        tails = [f"{_ESTIMATE}{name}.{each}" for each in term.tails]
        tails += [NEGATED + each for each in tails if term.signed]
        terms[f"{name}.{measure}"] = replace(
            term,
            label=f"{term.label} of {name}",
            estimand=name,
            measure=measure,
            part_of=f"{name}.mse" if has_truth and measure == "variance" else None,
            section=None if measure in not_shown else "estimates",
            mean_of=f"{_ESTIMATE}{name}.{measure}",
            tails=tuple(tails),
        )
    return terms


def estimands_among(names: Collection[str]) -> list[str]:
    """Return the estimates that are not the error or an interval's end of another."""
    companions = {name + end for name in names for end in _COMPANIONS}
    return [name for name in names if name not in companions]


class EstimateDecomposition(Decomposition):
    """For a method that does not predict, the loss is the squared error of its first estimand."""

    @cached_property
    def _first(self) -> tuple[str, bool]:
        """The first estimate with a true value, or else the first; and whether it has one."""
        names = estimands_among(self.experiment.method_gives)
        truth = self.experiment.problem.datasets(range(1)).truth_of(0)
        return next(((name, True) for name in names if name in truth), (names[0], False))

    @property
    def loss_term(self) -> str:  # type: ignore[override]
        name, has_truth = self._first
        return f"{name}.mse" if has_truth else f"{name}.empirical_se"

    def measure(self, batch: Batch) -> Observations:
        assert isinstance(batch.fits, MethodFits)
        answered = np.where(batch.fits.has_answer, 0, np.nan)
        name, has_truth = self._first
        error: Array | float = 0
        if has_truth:
            error = batch.fits.estimates.get(name, np.nan) - _true_values(batch, name)
        return Observations({"answered": answered, "loss": answered + error**2}, optional={"loss"})


class Estimands(Metric):
    """The terms NAME.bias, NAME.coverage and so on, of each estimate that a method gives.

    An estimate that is NaN is left out of its own terms, and of no others.
    """

    needs_predictions, names_its_terms = False, True

    @property
    def _has_spread(self) -> bool:
        """Datasets that share rows would understate the spread of an estimate."""
        return self.experiment.problem.offers(Need.INDEPENDENT_DATASETS)

    def declare(self, measures: Collection[str]) -> Terms:
        terms: dict[str, Term] = {}
        for name in _estimands_in(measures):
            terms |= declare_estimand(name, has_truth=f"{_ESTIMATE}{name}.bias" in measures)
        return terms

    def measure(self, batch: Batch) -> Observations:
        given = batch.fits.estimates
        found = {f"{name}.mean": values for name, values in given.items()}
        for name in estimands_among(given) if self._has_spread else []:
            of_one = _performance(name, given, _true_values(batch, name))
            found |= {f"{name}.{measure}": values for measure, values in of_one.items()}
        measures = {_ESTIMATE + name: values for name, values in found.items()}
        records = {name: f"{_ESTIMATE}{name}.mean" for name in given}
        return Observations(measures, optional=set(measures), records=records)

    def reduce(self, moments: Mapping[str, Moments], values: Values) -> dict[str, Array]:
        terms: dict[str, Array] = {}
        for name in _estimands_in(moments):
            own = {
                m: moments[key]
                for m in _PERFORMANCE
                if (key := f"{_ESTIMATE}{name}.{m}") in moments
            }
            found = {measure: each.average[..., 0] for measure, each in own.items()}
            if self._has_spread:
                found["variance"] = own.get("bias", own["mean"]).variance
                found["empirical_se"] = np.sqrt(found["variance"])
            if "model_se" in found:
                found["model_se"] = np.sqrt(found["model_se"])
            terms |= {f"{name}.{m}": found[m] for m in _PERFORMANCE if m in found}
        return terms

    def refine(self, run: Accumulator, estimates: Estimates) -> Estimates:
        """Give each term the error of its formula, which is steadier than that of 50 groups."""
        if not self._has_spread:
            return {}
        found = {}
        for name in _estimands_in(run.measures):
            for measure, se in _errors(run, name, estimates).items():
                found[f"{name}.{measure}"] = _with_error(estimates[f"{name}.{measure}"], se)
        return found

    def notes(self, run: Accumulator, terms: Values) -> list[Note]:
        notes, answered = [], run.fitted
        for name in _estimands_in(run.measures):
            for what, measures in _BY_CAUSE.items():
                present = [m for m in measures if f"{_ESTIMATE}{name}.{m}" in run.measures]
                counts = [run.pooled(f"{_ESTIMATE}{name}.{m}").count for m in present]
                if present and (lost := answered - np.min(counts, axis=0)).any():
                    marked = [f"{name}.{m}" for m in (measures if what else _PERFORMANCE)]
                    text = (
                        f"{what}{name} was NaN or missing on {lost.max():,.0f} of {run.count:,} "
                        f"datasets{self.experiment.grid.at(lost > 0)}. They are left out of its "
                        "terms, which are marked unreliable."
                    )
                    notes.append(
                        Note(
                            "estimate-missing",
                            text,
                            unreliable=marked,
                            where=lost > 0,
                            subject=what + name,
                        )
                    )
                    break
        return notes


# The measures that are lost with an estimate, and with its interval, under the start of a warning.
_BY_CAUSE = {"": ("mean",), "The interval of ": ("model_se", "coverage", "power")}


def _estimands_in(measures: Collection[str]) -> list[str]:
    """Return the estimands whose measures `Estimands.measure` has named."""
    names = (re.fullmatch(rf"{_ESTIMATE}(.+)\.mean", measure) for measure in measures)
    return estimands_among([found[1] for found in names if found])


def _true_values(batch: Batch, name: str) -> Array:
    """Return the true value (B, 1) of each dataset, or NaN."""
    data = batch.fits.data
    return np.array([[data.truth_of(row).get(name, np.nan)] for row in range(len(data.t))])


def _performance(name: str, given: Values, truth: Array) -> dict[str, Array]:
    """Return what each dataset (B, K) adds to the terms of one estimate."""
    estimate, has_truth = given[name], np.isfinite(truth).any()
    found = {"bias": estimate - truth, "mse": (estimate - truth) ** 2} if has_truth else {}
    se, low, high = (given.get(name + end) for end in _COMPANIONS)
    if low is None or high is None:
        if se is None:
            return found
        low, high = estimate - Z_95 * se, estimate + Z_95 * se
    # An interval may have an infinite end, but no ends in the wrong order.
    known = np.where((low <= high) & np.isfinite(estimate), 1, np.nan)
    found["model_se"] = known * ((high - low) / (2 * Z_95) if se is None else se) ** 2
    found["power"] = known * ((low > 0) | (high < 0))
    if has_truth:
        found["coverage"] = known * ((low <= truth) & (truth <= high))
    return found


def _errors(run: Accumulator, name: str, estimates: Estimates) -> dict[str, Array]:
    """Return the Monte Carlo error (K,) of each measure of one estimate."""
    own = {
        m: run.pooled(key)
        for m in _PERFORMANCE
        if (key := f"{_ESTIMATE}{name}.{m}") in run.measures
    }
    errors = {}
    for measure, each in own.items():
        is_rate = _PERFORMANCE[measure].unit == "rate"
        spread = each.scatter / each.count if is_rate else each.variance
        errors[measure] = np.sqrt(spread / each.count)
    if "model_se" in own:
        errors["model_se"] = ratio(errors["model_se"], 2 * estimates[f"{name}.model_se"].value)
    variance, n = estimates[f"{name}.variance"].value, own["mean"].count
    # With a truth that varies, the records do not have the errors.
    if np.allclose(own["mean"].variance, variance, rtol=1e-6, atol=0):
        centred = np.ma.masked_invalid(run.first[RECORD + name] - own["mean"].mean[:, 0])
        kurtosis = ((centred**4).mean(axis=0) / (centred**2).mean(axis=0) ** 2).filled(3)
        relative = np.sqrt((kurtosis - (n - 3) / (n - 1)) / n)
        errors["variance"] = variance * relative
        errors["empirical_se"] = np.sqrt(variance) * relative / 2
    return errors


def _with_error(estimate: Estimate, se: Array) -> Estimate:
    deviations = estimate.deviations[DRAWS] * ratio(se, estimate.se)
    return replace(estimate, deviations={DRAWS: deviations})
