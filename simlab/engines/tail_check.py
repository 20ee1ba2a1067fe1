"""The tail check of a run: which means a few datasets dominate, and what would help."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from simlab.common.arrays import Array, Mask
from simlab.common.notes import Note
from simlab.common.terms import NEGATED, TERMS, main_terms
from simlab.engines.base import Engine
from simlab.inference import constants
from simlab.inference.estimate import Estimate
from simlab.inference.tails import Tail
from simlab.learners.base import LinearInTargets
from simlab.learners.linear.ridge import LeastSquares
from simlab.learners.linear.shrinkage import Shrinkage
from simlab.learners.smoothers.kernels import KernelSmoother
from simlab.learners.tuned import untuned
from simlab.metrics.accumulator import Accumulator
from simlab.metrics.experiment import Experiment
from simlab.problems.inputs import Uniform
from simlab.problems.simulated import Simulated

# Observes further draws, which enter no estimate.
DrawMore = Callable[[range], Accumulator]

# The change of a grid's parameter that makes the fits steadier.
_STEADIER = {
    "lambda": "a larger λ",
    "alpha": "a larger α",
    "steps": "fewer steps",
    "components": "fewer components",
    "bandwidth": "a larger bandwidth",
    "n_neighbors": "more neighbours",
    "max_depth": "a smaller depth",
}


@dataclass(frozen=True)
class TailCheck:
    """The `tails` of the measures behind a run's `drawn` terms. The `varying` ones are not 0."""

    engine: Engine
    run: Accumulator
    drawn: Collection[str]
    varying: Collection[str]
    tails: dict[str, Tail]

    @classmethod
    def of(
        cls, engine: Engine, run: Accumulator, drawn: Mapping[str, Estimate], more: DrawMore | None
    ) -> "TailCheck":
        """Gather the tails. A term with an upper bound has none that could mislead.

        A short run that missed the tail looks sound and is too low, which no check of that run
        alone can see. So a small linear model is checked on `more` datasets.
        """
        experiment, count = engine.experiment, run.count
        unbounded = [name for name, each in drawn.items() if np.isinf(each.bounds.high).all()]
        watched = {measure for name in unbounded for measure in TERMS[name].tails}
        tails = {} if experiment.exact else _tails_of(experiment, run, watched)
        if "loss" in tails and more and _is_small_and_linear(experiment):
            for datasets in (constants.FIRST_LOOK, constants.SECOND_LOOK):
                if count < (wanted := datasets // engine.datasets_per_draw):
                    further = _tails_of(experiment, more(range(count, wanted)), watched)
                    tails |= {name: tails[name] + tail for name, tail in further.items()}
                    count = wanted
                if not (tails["loss"].shape > constants.INFINITE_VARIANCE_SHAPE).any():
                    break
        # A term that is 0 in every draw, as an effect of an unused seed is, has no tail.
        varying = [name for name, each in drawn.items() if each.value.any() or each.se.any()]
        return cls(engine, run, list(drawn), varying, tails)

    def missed_spread(self, term: str) -> Array | float:
        """Return how many times (K,) the run understates a term's spread, by further datasets."""
        measure = next((name for name in TERMS[term].tails if name in self.tails), None)
        # A bias comes from the fits themselves, whose tail is far shorter than that of the losses.
        if measure is None or TERMS[term].squared_mean:
            return 1.0
        return self.tails[measure].missed_spread(self.run.pooled(measure))

    def notes(self) -> Iterator[Note]:
        """Mark every term that cannot be trusted, and warn of those that a summary shows."""
        if self.engine.experiment.exact:
            return
        yield from self._too_few()
        shown, warned = main_terms(self.drawn), np.array(False)
        if of_noise := self._dominated_by_noise():
            yield self._noise_note(of_noise, shown)
        for measure in sorted(self.tails, key=lambda name: name != "loss"):
            marked = [name for name in self.varying if measure in TERMS[name].tails]
            marked = [name for name in marked if name not in of_noise]
            heavy, text = self.tails[measure].is_heavy, ""
            if measure == "loss":
                warned = heavy
                text = (
                    self._loss_warning(heavy) if heavy.any() and "variance" not in of_noise else ""
                )
            elif (alone := heavy & ~warned).any() and (names := set(marked) & set(shown)):
                text = self._other_warning(min(names, key=shown.index), measure, alone)
            # A bias rests on the mean of the fits, and not on that of their squares.
            of_fits = [name for name in marked if TERMS[name].squared_mean]
            yield Note(text, unreliable=set(marked) - set(of_fits), where=heavy)
            yield Note("", unreliable=of_fits, where=self.tails[measure].root_is_heavy)

    def _dominated_by_noise(self) -> list[str]:
        """Return the terms that inherit a tail of the noise which is known to be heavy."""
        experiment = self.engine.experiment
        if not isinstance(problem := experiment.problem, Simulated) or experiment.averages_noise:
            return []
        if problem.family.tail_shape <= constants.HEAVY_SHAPE:
            return []
        measures = {"test_error", "train_error"}
        # Another learner may ignore an outlier, as a median does. Its own losses then decide.
        if isinstance(experiment.learner, LinearInTargets):
            measures |= {"loss", "weight_norm2"}
        inherit = (name for name in self.drawn if measures & set(TERMS[name].tails))
        return [name for name in inherit if not TERMS[name].squared_mean]

    def _noise_note(self, marked: list[str], shown: Collection[str]) -> Note:
        names = [name for name in marked if name in shown]
        advice = "Use expected_loss, which has the noise exactly."
        if "variance" in marked:
            advice = "engine=integrated averages over the noise exactly."
        text = (
            "The noise has rare, huge values, which most runs miss. So these terms tend to read "
            f"low, and are marked unreliable: {', '.join(names)}. {advice}"
        )
        return Note(text if names else "", unreliable=marked)

    def _too_few(self) -> Iterator[Note]:
        size, fewest = self.engine.datasets_per_draw, constants.FEWEST_DATASETS
        own = self.run.count * size
        seen = {name: max(tail.count * size, own) for name, tail in self.tails.items()}
        if self.run.count < constants.FEWEST_DRAWS or seen.get("loss", own) < fewest:
            marked, subject = list(self.drawn), "the terms are"
        else:
            few = {measure for measure, count in seen.items() if count < fewest}
            marked = [name for name in self.drawn if few & set(TERMS[name].tails)]
            subject = f"{' and '.join(marked)} {'is' if len(marked) == 1 else 'are'}"
        if marked:
            yield Note(
                f"{own} datasets are too few to check the errors, so {subject} marked unreliable. "
                f"Set L={fewest} or more.",
                unreliable=marked,
            )

    def _loss_warning(self, heavy: Mask) -> str:
        experiment, tail = self.engine.experiment, self.tails["loss"]
        advice = "A larger L may only raise the mean, so quote the median."
        if tail.count * self.engine.datasets_per_draw < constants.FIRST_LOOK:
            advice = "A larger L would tell whether that is chance."
        return (
            f"The mean loss is unreliable{experiment.grid.at(heavy)}: "
            f"{self._evidence('loss', 'the loss', heavy)}. {advice} {self._remedy(heavy)}"
        )

    def _other_warning(self, term: str, measure: str, heavy: Mask) -> str:
        where = self.engine.experiment.grid.at(heavy)
        advice = "A larger L would tell whether that is chance."
        if term == "test_error":
            advice = "Use expected_loss, which is the same quantity without the test noise."
        return f"{term} is unreliable{where}: {self._evidence(measure, term, heavy)}. {advice}"

    def _evidence(self, measure: str, what: str, heavy: Mask) -> str:
        """Return a clause such as "5 of 1,000 datasets hold 35% of the loss"."""
        tail = self.tails[measure]
        few, share = len(tail.few), tail.share_above(0)[heavy].max()
        # Beside a large constant, or with either sign, the share of the sum says nothing.
        if share < tail.heavy_share / 2 or (tail.smallest[heavy] < 0).any():
            share, what = tail.share_of_scatter[heavy].max(), f"the variation in {what}"
        amount = f"{share:.0%}" if share < 0.995 else "over 99%"
        amount = f"up to {amount}" if heavy.sum() > 1 and share < 0.995 else amount
        further = " (simlab drew more than L for this check)" * (tail.count > self.run.count)
        return (
            f"{few:,} of {tail.count:,} {self.engine.draw}s hold{'s' * (few == 1)} {amount} of "
            f"{what}{further}"
        )

    def _remedy(self, heavy: Mask) -> str:
        """Say what would make the fits steadier, in the terms of this learner."""
        experiment, learner = self.engine.experiment, untuned(self.engine.experiment.learner)
        own_rows = self.tails.get("train_error")
        if own_rows and own_rows.is_heavy[heavy].all():
            return "The training error has such outliers too, so they come from the noise or h."
        problem, design, changes = experiment.problem, experiment.design, []
        if learner.parameter in _STEADIER:
            changes.append(_STEADIER[learner.parameter])
        elif isinstance(learner, LeastSquares):
            changes.append("a penalty (learner=ridge)")
        if design:
            changes.append("fewer inputs" if design.is_linear else "a smaller basis.M")
        is_uniform = isinstance(problem, Simulated) and type(problem.inputs) is Uniform
        if is_uniform and problem.domain.dim == 1:
            changes.append("evenly spread inputs (inputs=stratified)")
        listed = ", ".join(changes) + " or " * bool(changes) + "a larger N"
        return f"For steadier fits, try {listed}."


def _tails_of(
    experiment: Experiment, run: Accumulator, watched: Collection[str]
) -> dict[str, Tail]:
    tails = {}
    for name in sorted(run.largest.keys() & watched):
        moments = run.pooled(name.removeprefix(NEGATED))
        if name.startswith(NEGATED):
            moments = replace(moments, mean=-moments.mean)
        # A measure is named after its term, as `contrast anova_all` is.
        term = TERMS["excess_loss" if name == "loss" else name.split()[-1]]
        floor = experiment.problem.rounding_level * term.is_loss
        tails[name] = Tail(moments, run.largest[name], run.smallest[name], floor)
    return tails


def _is_small_and_linear(experiment: Experiment) -> bool:
    """Such a model fits its whole grid by one small factorisation, and may be nearly singular.

    The rule depends on the problem and the model alone, so that no other setting moves a verdict.
    """
    problem, design, learner = experiment.problem, experiment.design, untuned(experiment.learner)
    if not (isinstance(problem, Simulated) and isinstance(learner, Shrinkage | KernelSmoother)):
        return False
    columns = design.size if design else problem.N
    has_few_nodes = experiment.in_weight_space or problem.domain.dim == 1
    return has_few_nodes and problem.N * columns <= constants.SMALL_MATRIX
