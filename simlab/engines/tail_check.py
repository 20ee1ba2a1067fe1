"""The tail check of a run: which means cannot be trusted, as a few datasets dominate them."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simlab.core.arrays import Array, Mask
from simlab.core.inference import constants
from simlab.core.inference.estimate import Estimate
from simlab.core.inference.tails import Tail
from simlab.core.notes import Note
from simlab.core.problem import Need
from simlab.core.terms import NEGATED, Terms
from simlab.engines.accumulator import Accumulator
from simlab.engines.base import Engine

# Observes further draws, which enter no estimate.
DrawMore = Callable[[range], Accumulator]


@dataclass(frozen=True)
class TailCheck:
    """The `tails` of the measures behind a run's `drawn` terms. The `varying` ones are not 0."""

    engine: Engine
    run: Accumulator
    terms: Terms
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
        terms = engine.terms(run.measures)
        watched = {measure for name in unbounded for measure in terms[name].tails}
        of_losses = {term.tails[0] for term in terms.values() if term.is_loss and term.tails}
        floors = {m: experiment.problem.rounding_level if m in of_losses else 0.0 for m in watched}
        tails = {} if experiment.exact else _tails_of(run, floors)
        if "loss" in tails and more and experiment.tails.is_quick:
            for datasets in (constants.FIRST_LOOK, constants.SECOND_LOOK):
                if count < (wanted := datasets // engine.datasets_per_draw):
                    further = _tails_of(more(range(count, wanted)), floors)
                    tails |= {name: tails[name] + tail for name, tail in further.items()}
                    count = wanted
                if not (tails["loss"].shape > constants.INFINITE_VARIANCE_SHAPE).any():
                    break
        # A term that is 0 in every draw, as an effect of an unused seed is, has no tail.
        varying = [name for name, each in drawn.items() if each.value.any() or each.se.any()]
        return cls(engine, run, terms, list(drawn), varying, tails)

    def missed_spread(self, term: str) -> Array | float:
        """Return how many times (K,) the run understates a term's spread, by further datasets."""
        measure = next((name for name in self.terms[term].tails if name in self.tails), None)
        # A bias comes from the fits themselves, whose tail is far shorter than that of the losses.
        if measure is None or self.terms[term].squared_mean:
            return 1.0
        return self.tails[measure].missed_spread(self.run.pooled(measure))

    def marks(self) -> Iterator[Note]:
        """Mark every term that cannot be trusted. These notes have no text."""
        yield Note("too-few-datasets", "", unreliable=self.with_too_few_datasets)
        yield Note("heavy-noise", "", unreliable=self.dominated_by_noise)
        for measure, tail in self.tails.items():
            for term in self.resting_on(measure):
                # A bias rests on the mean of the fits, and not on that of their squares.
                heavy = tail.root_is_heavy if self.terms[term].squared_mean else tail.is_heavy
                yield Note("heavy-tail", "", unreliable=[term], where=heavy)

    def is_short(self, measure: str) -> bool:
        """Return whether the check has seen so few datasets that it may have missed a tail."""
        datasets = self.tails[measure].count * self.engine.datasets_per_draw
        is_independent = self.engine.experiment.problem.offers(Need.INDEPENDENT_DATASETS)
        return is_independent and datasets < constants.FIRST_LOOK

    def unchecked(self, measure: str) -> Mask:
        """Return where (K,) a measure is so skewed that a short run may have missed its tail."""
        tail = self.tails[measure]
        if not (self.is_short(measure) and len(tail.largest) >= tail.count):
            return np.zeros_like(tail.is_heavy)
        return tail.may_be_heavy

    def resting_on(self, measure: str) -> list[str]:
        """Return the terms that the tail of this measure decides on."""
        undecided = (name for name in self.varying if name not in self.dominated_by_noise)
        return [name for name in undecided if measure in self.terms[name].tails]

    @property
    def is_too_short(self) -> bool:
        """Whether the run has too few datasets to check any term."""
        if self.engine.experiment.exact:
            return False
        return self.run.count < constants.FEWEST_DRAWS or self._has_too_few("loss")

    @property
    def with_too_few_datasets(self) -> list[str]:
        """The terms whose tails cannot be checked."""
        if self.is_too_short:
            return list(self.drawn)
        few = set(filter(self._has_too_few, self.tails))
        return [name for name in self.drawn if few & set(self.terms[name].tails)]

    def _has_too_few(self, measure: str) -> bool:
        draws = max(self.run.count, self.tails[measure].count if measure in self.tails else 0)
        return draws * self.engine.datasets_per_draw < constants.FEWEST_DATASETS

    @cached_property
    def dominated_by_noise(self) -> list[str]:
        """The terms that inherit a tail of the noise which is known to be heavy."""
        measures = set(self.engine.experiment.tails.heavy)
        inherit = (name for name in self.drawn if measures & set(self.terms[name].tails))
        return [name for name in inherit if not self.terms[name].squared_mean]


def _tails_of(run: Accumulator, floors: Mapping[str, float]) -> dict[str, Tail]:
    """Return the tail of each measure in `floors`, under which its values are rounding."""
    tails = {}
    for name in sorted(run.largest.keys() & floors.keys()):
        moments = run.pooled(name.removeprefix(NEGATED))
        if name.startswith(NEGATED):
            moments = replace(moments, mean=-moments.mean)
        tails[name] = Tail(moments, run.largest[name], run.smallest[name], floors[name])
    return tails
