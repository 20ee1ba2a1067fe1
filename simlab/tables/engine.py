"""The engine of a table: rounds of disjoint subsamples, whose test rows rotate over folds."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from simlab.core import limits
from simlab.core.arrays import Array, ratio
from simlab.core.inference import constants
from simlab.core.inference.estimate import TABLE, TEST_ROWS, Estimate
from simlab.core.losses import Squared
from simlab.core.moments import Moments
from simlab.core.notes import Advice, Note
from simlab.core.problem import Need
from simlab.core.terms import in_order
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.base import Engine, Reliable
from simlab.engines.metrics.base import Estimates, Values
from simlab.engines.metrics.user import UserTerms
from simlab.engines.workload import FLOPS, Workload, bytes_of_fit
from simlab.tables.advice import advise, table_remarks
from simlab.tables.checks import table_notes
from simlab.tables.decomposition import RoundDecomposition, row_means
from simlab.tables.description import most_fits_to_all_rows
from simlab.tables.experiment import Resampling, Round
from simlab.tables.full_size import FullSize
from simlab.tables.inference import both_roles
from simlab.tables.inference.advice import BIAS_BOUNDS
from simlab.tables.inference.fold_losses import with_level_of_noise
from simlab.tables.inference.large_losses import missed_tail_factor
from simlab.tables.inference.split_half import HALVES, table_deviations, train_deviations
from simlab.tables.other_splits import notes_on_other_splits
from simlab.tables.references import Baseline, baseline_losses, reference_losses
from simlab.tables.rounds import BRIER, RoundFitter
from simlab.tables.user_metrics import UserTermsOnRows

if TYPE_CHECKING:
    from simlab.tables.problem import Table


# The terms that grow in proportion to the noise in the training rows.
_PROPORTIONAL = ("variance", "gain")


class TableEngine(Engine):
    """A draw is a round of training sets. Each metric is averaged over the fits of the round.

    The first rounds are also repeated at full size, and in two halves of the table.
    """

    experiment: Resampling
    metric_types = (
        Baseline,
        *(UserTermsOnRows if kind is UserTerms else kind for kind in Engine.metric_types),
    )
    draw, _test_set_error = "round", TEST_ROWS

    @property
    def datasets_per_draw(self) -> int:
        return self.experiment.problem.sets_per_round

    def draws_for(self, L: int) -> int:
        problem = self.experiment.problem
        folds = self.experiment.problem.folds.count
        # Only whole repeats test every row equally often.
        rounds = math.ceil(super().draws_for(L) / folds) * folds
        return min(rounds, most_fits_to_all_rows(folds)) if problem.is_pool_cut_in(1) else rounds

    @cached_property
    def decomposition(self) -> RoundDecomposition:
        return RoundDecomposition(self.experiment)

    @cached_property
    def _full_size(self) -> FullSize:
        return FullSize(self.experiment)

    def check(self) -> None:
        super().check()
        experiment = self.experiment
        if not experiment.predicts:
            experiment.problem.require(
                Need.INDEPENDENT_DATASETS, "learner:", "Let it give predict."
            )
        what = f"a round with N = {experiment.task.N:,}"
        lower = "N, the size of the model, the test rows or the length of the grid"
        limits.check_memory("N", self._bytes_of_round, what, lower)
        if experiment.design:
            experiment.design.checked(experiment.test_set.x)

    @property
    def _bytes_of_round(self) -> int:
        experiment, K = self.experiment, len(self.experiment.task.grid)
        predictions = 32 * self.datasets_per_draw // experiment.problem.folds.count
        by_row = (predictions + 64) * K * experiment.test_set.truth.size
        return bytes_of_fit(experiment, experiment.task.N) + by_row

    def workload(self, rough: bool = False) -> Workload:
        experiment = self.experiment
        sets = self.datasets_per_draw
        size = self._bytes_of_round
        N, K = experiment.task.N, len(experiment.task.grid)
        T = experiment.test_set.size // experiment.problem.folds.count
        cost = experiment.learner.cost(experiment.task, T)
        if cost.batch_size:
            # The sets are fitted together, and each has its own copies of where it predicts.
            copies = 32 * (T + N) * experiment.problem.domain.dim
            size += max(sets * (bytes_of_fit(experiment, N) + copies), self._full_size.bytes)
            seconds = sets * cost.flops / FLOPS
            return Workload.in_batches(cost.batch_size // sets, size, seconds, cost.on_device)
        largest = 1 if N > 2000 else max(64 // (sets * K * experiment.fits_per_dataset), 1)
        is_vectorized = cost.vectorized and not experiment.user_metrics
        return Workload(max(size, self._full_size.bytes), 1, largest, is_vectorized)

    def repeat(self, draws: range, position: int) -> Accumulator:
        return self._accumulate(self._observe_rounds, draws, position)

    @property
    def _fitter(self) -> RoundFitter:
        load = self._workload
        return RoundFitter(self.decomposition, load.batch if load.fixed_batch else 0, self._measure)

    def _observe_rounds(
        self, draws: range, brier: RoundDecomposition | None = None
    ) -> Observations:
        problem = self.experiment.problem
        fitter = replace(self._fitter, brier=brier)
        most_rows = len(problem.folds.trainable) if problem.is_pool_cut_in(1) else problem.N
        return fitter.observe([problem.round(i) for i in draws], draws.start, most_rows)

    def _observe(self, draws: range) -> Observations:
        problem, fitter = self.experiment.problem, self._fitter
        are_full_size = self._full_size.are_own(1) or self._full_size.are_own(2)
        seen = self._observe_rounds(draws, self._full_size.brier if are_full_size else None)
        seen.add(self._full_size.observe(fitter, draws, seen))
        for name in [name for name in seen.measures if name.startswith(BRIER)]:
            del seen.measures[name], seen.deviations[name]
        last = max(constants.HALVED_FITS // self.datasets_per_draw, 2 * constants.SPLITS)
        if not problem.bootstrap and draws.start < last:
            halved = zip(*(problem.in_halves(i) for i in draws if i < last), strict=True)
            halves = [self._terms_in_half(fitter, rounds, draws.start) for rounds in halved]
            for name in (name for name in halves[0] if name in halves[1]):
                seen.kept[HALVES + name] = np.stack([half[name] for half in halves], axis=2)
        return seen

    def _terms_in_half(self, fitter: RoundFitter, rounds: Sequence[Round], first: int) -> Values:
        """Return the terms (rounds, K) of each round in a half of the table."""
        N = self.experiment.task.N
        filler = self.experiment.problem.folds.trainable[:2]
        # A half may have too few groups to give every set one. Its round is then left out.
        is_whole = np.array([all(map(len, each.sets)) for each in rounds])
        filled = [r._replace(sets=[s if len(s) else filler for s in r.sets]) for r in rounds]
        measures = fitter.observe(filled, first, N).measures
        counts = np.ones(measures["loss"].shape) * is_whole[:, None]
        moments = {n: Moments(counts, np.atleast_3d(v), 0 * counts) for n, v in measures.items()}
        return self._reduce(moments, constants={})

    def estimates(self, run: Accumulator) -> dict[str, Estimate]:
        found, problem = super().estimates(run), self.experiment.problem
        terms = {name: estimate.value for name, estimate in found.items()}
        declared = self.terms(run.measures)
        by_row = row_means(run)["expected_loss"][..., 0]
        for name, deviations in self._table_deviations(run, terms, by_row).items():
            found[name] = found[name].with_source(TABLE, deviations)
        loss = found["expected_loss"]
        added = self._full_size.estimates(run, loss)
        found |= {name: self._bounded(name, estimate, run) for name, estimate in added.items()}
        found |= self._in_both_roles(run, found, by_row)
        found |= {
            name: self._bounded(name, each, run)
            for name, each in self._bias(found, problem).items()
        }
        losses = [name for name in found if declared[name].is_loss]
        for name in losses:
            found[name] = with_level_of_noise(found[name], loss, name in _PROPORTIONAL)
        if isinstance(problem.loss, Squared):
            targets = self.experiment.test_set.truth[:, 0]
            residuals = np.nan_to_num(targets - row_means(run)["code"][..., 0])
            factor = missed_tail_factor(residuals, targets)
            for name in losses:
                # A row adds its loss times its leverage to a variance, and both may be missed.
                power = 2 if name in _PROPORTIONAL else 1
                found[name] = replace(found[name], missed_tail=factor**power)
        if problem.loss.bounded:
            cases = problem.folds.sampling.count(problem.folds.tested)
            tested = [name for name in losses if name != "train_error"]
            found |= {name: found[name].with_rule_of_three(cases) for name in tested}
        found |= self._full_size.metrics(run, found, declared)
        return {name: found[name] for name in in_order(found)}

    def _brier_estimates(self, run: Accumulator) -> Estimates:
        """Return the terms of the Brier score of a run with the 0–1 loss, and else nothing."""
        found = self._full_size.brier_estimates(run)
        brier = self._full_size.brier
        return {**found, **self._bias(found, brier.experiment.problem)} if brier else {}

    def _in_both_roles(self, run: Accumulator, found: Estimates, by_row: Array) -> Estimates:
        """Return the losses with the error of rows that are both tested and trained on."""
        one_fit = self._full_size.one_fit(run)
        if one_fit is None or not self.experiment.problem.rotates:
            return {}
        slope = both_roles.training_slope(self.experiment, by_row, np.vstack([*one_fit.values]))
        losses = {name: found[name] for name in ("expected_loss", "all_rows_loss") if name in found}
        # The slope is that of the whole loss, so the bias takes the factor of the whole loss.
        losses |= {name: losses["expected_loss"] for name in found if name in BIAS_BOUNDS}
        return {
            name: found[name].scaled(TEST_ROWS, both_roles.widening(loss, slope))
            for name, loss in losses.items()
        }

    def _bias(self, found: Estimates, problem: "Table") -> Estimates:
        """Return a lower bound on the bias. It holds as no reference model beats the noise."""
        name = next((name for name in found if name in BIAS_BOUNDS), None)
        if name is None:
            return {}
        bias, rows = found[name], self.experiment.test_set
        losses = reference_losses(problem)[None]
        reference = Estimate(rows.integrate(losses), {TEST_ROWS: rows.deviations(losses).T})
        bound = replace(bias.minus(reference, [TEST_ROWS]), bias_bound=bias.bias_bound)
        return {BIAS_BOUNDS[name]: bound}

    def _table_deviations(self, run: Accumulator, terms: Values, by_row: Array) -> dict[str, Array]:
        """Return how much each term owes to the training rows being one sample."""
        problem, found = self.experiment.problem, {}
        in_halves = {name: run.first[HALVES + name] for name in terms if HALVES + name in run.first}
        if in_halves:
            of_constant = self._relative_error(baseline_losses(problem))
            # Few test rows understate the spread of the losses, so the larger of two is taken.
            of_fits = np.fmax(of_constant, self._relative_error(by_row))
            found["train_error"] = train_deviations(terms, in_halves.pop("train_error"), of_fits)
            found |= table_deviations(
                self.terms(run.measures), terms, in_halves, float(of_constant)
            )
        # The halves miss that a row with a large loss also raises the loss of its neighbours.
        if (of_loss := self._full_size.table_error(run)) is not None:
            found["expected_loss"] = of_loss
        return found

    def _relative_error(self, losses: Array) -> Array:
        """Return the relative error of a mean over the training rows of losses (..., T)."""
        folds = self.experiment.problem.folds
        spread = ratio(losses.std(axis=-1), losses.mean(axis=-1))
        return spread / np.sqrt(folds.sampling.count(folds.trainable))

    def notes(self, run: Accumulator, estimates: Estimates) -> list[Note]:
        experiment = self.experiment
        values = {name: estimate.value for name, estimate in estimates.items()}
        return [
            *table_notes(experiment, run, values, self.terms(run.measures)),
            *self._full_size.notes(run, values),
            *notes_on_other_splits(experiment, estimates, self._fitter.rounds_per_batch),
            *super().notes(run, estimates),
            *table_remarks(experiment, estimates),
        ]

    def advice(self, run: Accumulator, reliable: Reliable, estimates: Estimates) -> Advice:
        return advise(self.experiment, estimates, reliable, lambda: self._brier_estimates(run))
