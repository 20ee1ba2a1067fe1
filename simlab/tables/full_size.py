"""The fits to all the training rows of a table and to their halves, and the terms from those."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simlab.core import limits
from simlab.core.arrays import Array, ratio
from simlab.core.inference import constants
from simlab.core.inference.estimate import TABLE, TEST_ROWS, Estimate
from simlab.core.losses import Brier
from simlab.core.notes import NOT_FINITE, RAISED, Level, Note, cause_of_failure
from simlab.core.terms import OWN, Terms
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.metrics.base import Batch, Estimates, Values
from simlab.engines.workload import bytes_of_fit
from simlab.tables.decomposition import AVERAGE, ONE_FIT, RoundDecomposition
from simlab.tables.experiment import Resampling
from simlab.tables.inference.fold_losses import FoldLosses, mean_over_repeats
from simlab.tables.rounds import BRIER, RoundFitter, with_deviations
from simlab.tables.user_metrics import ALL_ROWS, UserTermsOnRows

# The term for which the pool is cut into so many parts.
_TERMS = {1: "all_rows_loss", 2: "gain"}
_KEPT = "first_rounds."
_LOSSES = ["expected_loss", AVERAGE, ONE_FIT]
# The fits are left out if each costs so much, and has so many times the rows of the run's own.
_DEAR_FLOPS = 10**12
_FAR_LARGER = 6
# A table with more rows than this needs only one repeat.
_ROWS_OF_ALL_REPEATS = 100_000


@dataclass(frozen=True)
class FullSize:
    """The first few rounds of a run make these fits too, unless they are the round's own."""

    experiment: Resampling

    @cached_property
    def repeats(self) -> int:
        """How many repeats have these fits. Their cost stays in proportion to that of the run."""
        problem = self.experiment.problem
        most = constants.FULL_SIZE_REPEATS
        in_proportion = round(most * 2 * problem.N / problem.folds.pool_rows)
        enough = _ROWS_OF_ALL_REPEATS // len(problem.table.targets)
        return max(min(most, max(in_proportion, constants.FEWEST_DRAWS), enough), 1)

    @cached_property
    def bytes(self) -> int:
        """The memory of a fit to all the training rows, or 0 if that fit is left out."""
        experiment = self.experiment
        N = self.experiment.problem.folds.pool_rows
        flops = experiment.learner.cost(replace(experiment.task, N=N), 0).flops
        is_dear = flops > _DEAR_FLOPS and N > _FAR_LARGER * experiment.task.N
        size = bytes_of_fit(experiment, N)
        return 0 if is_dear or size > limits.MEMORY_BYTES else size

    @cached_property
    def brier(self) -> RoundDecomposition | None:
        """Under the 0–1 loss, what scores these fits by their probabilities too."""
        problem = self.experiment.problem
        if problem.loss.predicts != "label":
            return None
        return RoundDecomposition(self.experiment.on(replace(problem, loss=Brier())))

    def are_own(self, parts: int) -> bool:
        """Return whether the run's own rounds are the fits to the pool in so many parts."""
        problem = self.experiment.problem
        return problem.is_pool_cut_in(parts) and problem.sets_per_round == parts

    def observe(self, fitter: RoundFitter, draws: range, own: Observations) -> Observations:
        """Make the fits that belong to these rounds. Keep their losses, and the rounds' `own`."""
        problem = self.experiment.problem
        wanted = max(constants.FULL_SIZE_REPEATS * problem.folds.count - draws.start, 0)
        seen = Observations(kept=_losses(own, "own", _LOSSES, wanted))
        if not self.bytes:
            return seen
        for parts, term in _TERMS.items():
            # With fixed folds, the whole pool is the same in every repeat.
            repeats = self.repeats if problem.rotates or parts > 1 else 1
            numbers = [i for i in draws if i < repeats * problem.folds.count]
            if not numbers or self.are_own(parts):
                continue
            rounds = [problem.pool_cut_in(parts, number) for number in numbers]
            # Of a few large groups, all may fall into one half.
            rounds = [
                r._replace(sets=[s if len(s) else max(r.sets, key=len) for s in r.sets])
                for r in rounds
            ]
            measure = self._measure if parts == 1 and self.experiment.user_metrics else None
            scoring = replace(fitter, measure=measure, brier=self.brier)
            found = scoring.observe(rounds, numbers[0], len(problem.folds.trainable) // parts)
            seen.kept |= {_KEPT + OWN + name: values for name, values in found.records.items()}
            seen.kept |= _losses(found, term, _LOSSES if parts > 1 else _LOSSES[:1], len(rounds))
            causes = found.events.keys() & {RAISED, NOT_FINITE}
            seen.events |= {f"{term} {kind}": found.events[kind] for kind in sorted(causes)}
        return seen

    def _measure(self, batch: Batch) -> Observations:
        seen = RoundDecomposition(self.experiment).measure(batch)
        seen.add(UserTermsOnRows(self.experiment).measure(batch))
        seen.events = batch.events
        return seen

    def estimates(self, run: Accumulator, expected_loss: Estimate) -> Estimates:
        """Return the terms. A replay of one round has none."""
        problem = self.experiment.problem
        whole = self._kept(run, 1)
        half = self._kept(run, 2)
        if whole is None or half is None:
            return {}
        all_rows = expected_loss if problem.is_pool_cut_in(1) else self._all_rows(run)
        gain = half.minus(whole)
        if self.are_own(2):  # every round has that loss
            gain = replace(gain, value=expected_loss.value - all_rows.value)
        # Two votes can tie, so labels are averaged over the run's own round.
        average = self._kept(run, 0 if problem.loss.predicts == "label" else 2, AVERAGE)
        assert average is not None
        averaging = average.minus(whole).negated()
        return {"all_rows_loss": all_rows, "gain": gain, "averaging_gain": averaging}

    def brier_estimates(self, run: Accumulator) -> Estimates:
        """Return the terms of the Brier score, with the halves as the fits to N rows, if any."""
        whole, half = (self._kept(run, parts, BRIER + "expected_loss") for parts in (1, 2))
        average = self._kept(run, 2, BRIER + AVERAGE)
        if whole is None or half is None or average is None:
            return {}
        # Two fits are each twice as far from the mean of all fits, in square, as from their own.
        variance = FoldLosses(
            2 * (half.values - average.values), 2 * (half.deviations - average.deviations)
        )
        bias = FoldLosses(half.values - variance.values, half.deviations - variance.deviations)
        return {
            "all_rows_loss": self._all_rows(run, BRIER),
            "gain": half.minus(whole),
            "averaging_gain": average.minus(whole).negated(),
            "expected_loss": half.estimate(),
            "variance": variance.estimate(),
            "bias2_plus_noise": bias.estimate(),
        }

    def metrics(self, run: Accumulator, found: Estimates, declared: Terms) -> Estimates:
        """Return each of the user's metrics for the fits to all rows, from those `found` for N."""
        problem = self.experiment.problem
        start = _KEPT + OWN
        names = [term.all_rows_of for term in declared.values() if term.all_rows_of]
        if problem.is_pool_cut_in(1):
            return {name + ALL_ROWS: found[name] for name in names}
        estimates = {}
        for name in names:
            mean = mean_over_repeats(run.first.get(start + name), problem.folds.count)
            if mean is None:
                continue
            # The halves of the table measure this error only for fits to N rows.
            others = {TABLE: found[name].deviations.get(TABLE)}
            others[TEST_ROWS] = self._metrics_from_test_rows.get(OWN + name)
            for source, deviations in others.items():
                if deviations is not None:
                    mean = mean.with_source(source, deviations)
            estimates[name + ALL_ROWS] = replace(mean, bounds=found[name].bounds)
        return estimates

    @cached_property
    def _metrics_from_test_rows(self) -> dict[str, Array]:
        return UserTermsOnRows(self.experiment).from_test_rows(all_rows=True)

    def one_fit(self, run: Accumulator) -> FoldLosses | None:
        """Return the loss of the first fit of each of the first rounds, if they fill a repeat."""
        return self._kept(run, 0, ONE_FIT)

    def table_error(self, run: Accumulator) -> Array | None:
        """Return the deviations that the training rows give to the loss over rotating folds."""
        problem = self.experiment.problem
        one_fit = self.one_fit(run)
        if one_fit is None or not problem.rotates:
            return None
        unseen = len(problem.table.targets) - min(problem.N, problem.folds.pool_rows)
        # Where a fit failed, the term is marked unreliable.
        return np.nan_to_num(one_fit.instability(len(problem.folds.tested), unseen))

    def _kept(self, run: Accumulator, parts: int, loss: str = "expected_loss") -> FoldLosses | None:
        """Return a loss of the fits to the pool in so many parts. 0 is for the round's own sets."""
        problem = self.experiment.problem
        fits = "own" if parts == 0 or self.are_own(parts) else _TERMS[parts]
        return FoldLosses.of(run.first.get(f"{_KEPT}{fits}.{loss}"), problem.folds.count)

    def _all_rows(self, run: Accumulator, score: str = "") -> Estimate:
        """Return the loss of the fits to the whole pool. The `score` may be `BRIER`."""
        problem = self.experiment.problem
        whole = self._kept(run, 1, score + "expected_loss")
        assert whole is not None
        loss = whole.estimate()
        if problem.rotates:
            unseen = len(problem.table.targets) - problem.folds.pool_rows
            return loss.with_source(TABLE, whole.instability(len(problem.folds.tested), unseen))
        # A fixed pool is one sample of rows, and its fit varies as those to its halves do.
        half = self._kept(run, 2, score + ONE_FIT)
        assert half is not None
        shrinking = np.fmin(ratio(loss.value, half.estimate().value), 1)
        return loss.with_source(TABLE, np.nan_to_num(half.spread() * shrinking))

    def notes(self, run: Accumulator, terms: Values) -> Iterator[Note]:
        """Say why a term is missing, or has failed."""
        if not self.bytes:
            text = (
                "all_rows_loss and gain are left out, as a fit to all the training rows would take "
                "far more time or memory than this run."
            )
            yield Note("all-rows-left-out", text, "remark")
        explained = np.array(False)
        for parts, term in _TERMS.items():
            if term not in terms:
                continue
            failed = ~np.isfinite(terms[term]) & ~explained
            if failed.any():
                start = "" if self.are_own(parts) else f"{term} "
                events = {
                    k.removeprefix(start): e for k, e in run.events.items() if k.startswith(start)
                }
                where = self.experiment.grid.at(failed)
                text = f"A fit for {term} failed{where} ({cause_of_failure(events)})."
                marked = [term, "gain", "averaging_gain"]
                level: Level = "warning" if parts == 1 else "remark"
                yield Note("all-rows-failed", text, level, marked, failed, subject=term)
                explained = failed


def _losses(seen: Observations, fits: str, names: list[str], rounds: int) -> dict[str, Array]:
    """Return each of these losses with its deviations, and the same with any Brier score."""
    present = [each for name in names for each in (name, BRIER + name) if each in seen.measures]
    return {f"{_KEPT}{fits}.{name}": with_deviations(seen, name)[:rounds] for name in present}
