"""The metrics of a method that estimates."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from simlab.core.arrays import Array
from simlab.core.inference.constants import MOST_MISSING
from simlab.core.inference.estimate import Estimate
from simlab.core.moments import Moments
from simlab.core.notes import Note
from simlab.core.problem import Need
from simlab.core.terms import UNANSWERED, Term, Terms, ranking_measure
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.experiment import Experiment
from simlab.engines.metrics.base import Batch, Decomposition, Estimates, Metric, Values
from simlab.engines.metrics.estimands import performance
from simlab.engines.metrics.estimands.answers import Answers, estimands_among, true_values
from simlab.engines.metrics.estimands.checks import unmatched
from simlab.engines.metrics.estimands.measures import (
    ANSWERED,
    PERFORMANCE,
    declare_estimand,
    measure_name,
    measures_by_estimand,
)
from simlab.learners.method import MethodFits

# The measures that are lost with an interval, a standard error or a p-value.
_OF_INFERENCE = ("model_se", "se_ratio", "coverage", "centred_coverage", "width", "power")


class EstimateDecomposition(Decomposition):
    """For a method that does not predict, the loss is the term that ranks its first estimand."""

    @cached_property
    def _first(self) -> tuple[str, str]:
        """The first estimand, and the performance measure that ranks it."""
        experiment = self.experiment
        name = estimands_among(experiment.method_gives, experiment.truth)[0]
        answers = Answers.of(name, experiment.method_gives, experiment.truth)
        has_truth = np.isfinite(np.asarray(experiment.truth.get(name, np.nan))).all()
        possible = {
            "mse": answers.estimate is not None and has_truth,
            "empirical_se": answers.estimate is not None and answers.entries == 1,
            "variance": answers.estimate is not None,
            "width": np.isfinite(np.array([answers.low, answers.high], dtype=float)).all(),
            "power": True,
        }
        return name, ranking_measure([each for each, has in possible.items() if has]) or "power"

    @property
    def loss_term(self) -> str:  # type: ignore[override]
        return ".".join(self._first)

    def measure(self, batch: Batch) -> Observations:
        assert isinstance(batch.fits, MethodFits)
        answered = np.where(batch.fits.has_answer, 0, np.nan)
        name, measure = self._first
        measures, _ = _observed(self.experiment, batch, name)
        loss = answered + measures.get(measure, 0)
        return Observations({"answered": answered, "loss": loss}, optional={"loss"})


def _observed(experiment: Experiment, batch: Batch, name: str) -> tuple[Values, Values]:
    """Return one estimand's measures, and any interval and true value for the records."""
    data, nominal = batch.fits.data, experiment.nominal
    answers = Answers.of(name, batch.fits.estimates, experiment.truth)
    shape = () if answers.estimate is None else answers.estimate.shape[2:]
    truth = true_values(name, data.truths or [{}] * len(data.t), shape)
    measures = answers.measures(truth, nominal.level, nominal.null_of(name))
    if shape:
        return measures, {"mse": measures["mse"]} if "mse" in measures else {}
    kept = {"truth": truth} if np.isfinite(truth).any() else {}
    if ends := answers.interval(nominal.level):
        kept |= {"low": ends[0], "high": ends[1]}
    return measures, kept


class Estimands(Metric):
    """The terms NAME.bias, NAME.coverage and so on, of each estimate that a method gives.

    Each term is taken over the datasets with an answer, and NAME.missing is the share of the rest.
    """

    needs_predictions, names_its_terms = False, True

    @property
    def _has_spread(self) -> bool:
        """Datasets that share rows would understate the spread of an estimate."""
        return self.experiment.problem.offers(Need.INDEPENDENT_DATASETS)

    def declare(self, measures: Collection[str]) -> Terms:
        terms: dict[str, Term] = {}
        for name, own in measures_by_estimand(measures).items():
            terms |= declare_estimand(name, own, self.experiment.nominal.level)
        return terms

    def measure(self, batch: Batch) -> Observations:
        given, seen = batch.fits.estimates, Observations()
        columns = {name: values for name, values in given.items() if values.ndim == 2}
        for name in estimands_among(given, self.experiment.truth) if given else []:
            measures, kept = _observed(self.experiment, batch, name)
            if self._has_spread:
                columns |= {f"{name}.{column}": values for column, values in kept.items()}
            else:
                measures = {"mean": measures["mean"]} if "mean" in measures else {}
            seen.measures |= {measure_name(name, each): v for each, v in measures.items()}
        seen.records = columns
        seen.optional = set(seen.measures)
        return seen

    def _own_moments(
        self, moments: Mapping[str, Moments]
    ) -> Iterator[tuple[str, dict[str, Moments]]]:
        """Yield each estimand, with the moments of its measures."""
        by_estimand = measures_by_estimand(moments)
        truth = self.experiment.truth if by_estimand else {}
        for name in dict.fromkeys([*filter(by_estimand.get, truth), *by_estimand]):
            yield name, {each: moments[measure_name(name, each)] for each in by_estimand[name]}

    def reduce(self, moments: Mapping[str, Moments], values: Values) -> dict[str, Array]:
        terms: dict[str, Array] = {}
        for name, own in self._own_moments(moments):
            found = performance.terms_of(own)
            terms |= {f"{name}.{each}": found[each] for each in PERFORMANCE if each in found}
        return terms

    def refine(self, run: Accumulator, estimates: Estimates) -> Estimates:
        found: dict[str, Estimate] = {}
        for name, own in self._own_moments(run.measures) if self._has_spread else []:
            terms = {each: f"{name}.{each}" for each in PERFORMANCE}
            rough = {each: estimates[term] for each, term in terms.items() if term in estimates}
            refined = performance.refined(run, name, own, rough)
            found |= {f"{name}.{each}": estimate for each, estimate in refined.items()}
        return found

    def arrays(self, run: Accumulator, found: Values) -> dict[str, Array]:
        ranges = {}
        for name, own in self._own_moments(run.measures) if self._has_spread else []:
            for measure, ends in performance.if_all_had_answers(run, name, own).items():
                ranges[f"{UNANSWERED}{name}.{measure}"] = ends
        return ranges

    def notes(self, run: Accumulator, terms: Values) -> list[Note]:
        notes: list[Note] = []
        for name, own in self._own_moments(run.measures):
            notes += self._missing_notes(run, name, {m: v.pooled().count for m, v in own.items()})
        if self.experiment.method_gives and (text := unmatched(self.experiment)):
            notes.append(Note("no-true-value", text))
        level = self.experiment.nominal.level
        if level < 0.5 and any("power" in own for _, own in self._own_moments(run.measures)):
            text = (
                f"The level is {level:g}, so intervals should cover {level:.0%} of the time, and "
                f"tests reject at p ≤ {1 - level:g}. If you mean a significance level, give "
                "1 minus it, or call the method's argument alpha."
            )
            notes.append(Note("low-level", text, qualifies_the_answer=True))
        return notes

    def _missing_notes(self, run: Accumulator, name: str, counts: Values) -> Iterator[Note]:
        """Count the answers that are NaN. The terms are unreliable if too many answers are lost."""
        answered = counts[ANSWERED if self._has_spread else "mean"]
        every = [f"{name}.{each}" for each in PERFORMANCE if each != "missing"]
        yield self._missing(run, name, "estimate", answered, run.fitted, every)
        given = [counts[each] for each in ("model_se", "coverage", "power") if each in counts]
        complete = np.min([answered, *given], axis=0)
        of_inference = [f"{name}.{each}" for each in _OF_INFERENCE]
        yield self._missing(run, name, "interval or test", complete, answered, of_inference)
        if "width" in counts:
            endless = self._missing(
                run, name, "width", counts["width"], complete, [f"{name}.width"]
            )
            where = counts["width"] < complete
            text = f"Some intervals of {name} have an infinite end, so {name}.width is unreliable."
            yield replace(endless, text=text if where.any() else "", where=where)

    def _missing(
        self, run: Accumulator, name: str, part: str, count: Array, of: Array, terms: list[str]
    ) -> Note:
        """Note a part of an answer that only `count` (K,) `of` so many datasets have."""
        lost, too_many = of - count, count < (1 - MOST_MISSING) * run.count
        text = ""
        if lost.any():
            text = (
                f"The {part} of {name} was NaN or missing on {lost.max():,.0f} of {run.count:,} "
                f"datasets{self.experiment.grid.at(lost > 0)}. Its terms leave these datasets out."
            )
            text += " So many are lost that the terms are unreliable." if too_many.any() else ""
        return Note("estimate-missing", text, unreliable=terms, where=too_many, subject=part + name)
