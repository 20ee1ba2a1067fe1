"""Which values to run next, until the answer is known.

A search first looks over the whole range with few datasets, to count the crossings. It then runs
pairs of values around the one crossing, with more and more datasets. It is a generator that yields
what it asks for and is sent the probes, so its course depends on nothing but their numbers.
"""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from simlab.core.inference.solving.local_fit import Root, root_near, scale_for
from simlab.core.inference.solving.probes import Goal, Probe, Span, best_at_each_value

Outcome = Literal[
    "solved", "always", "never", "several-crossings", "unreliable-near", "too-near-the-target"
]
_CLIMBED_AT_ONCE, _MOST_ROUNDS = 4, 14
# A bracket serves as the interval only if chance could hardly have made it.
_VERY_SURE = 3
# More datasets are of no use once they can remove under this share of the answer's variance.
_LEAST_REDUCIBLE = 0.25


class Request(NamedTuple):
    """Run the value `x` with so many `datasets`."""

    x: float
    datasets: int


class Crossing(NamedTuple):
    """How a search has ended. The goal may be met above the answer, or else below it.

    `nearest` is the value that came nearest to the target. `brackets` hold each crossing.
    """

    outcome: Outcome
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    is_met_above: bool = True
    is_precise: bool = True
    nearest: float = math.nan
    brackets: Sequence[tuple[float, float]] = ()


Returned = TypeVar("Returned")
Steps = Generator[list[Request], list[Probe], Returned]


@dataclass
class Search:
    """Looks for the `goal` within the `span`, until the answer's half-width is `rtol` of it.

    It starts with `first` datasets at each value, and spends about the `budget` at most. Values
    that cannot be run give no probe. A climb ends once its caller knows that it `is_hopeless`.
    """

    goal: Goal
    span: Span
    rtol: float
    first: int
    budget: int
    probes: list[Probe] = field(default_factory=list)
    is_hopeless: bool = False

    def steps(self) -> Steps[Crossing]:
        """Yield each round's requests, and return the answer."""
        yield from self._scan()
        yield from self._look_at_turns()
        for datasets in (4 * self.first, 16 * self.first):
            yield from self._run([each.x for each in self._undecided()], datasets)
        if len(self.goal.brackets(self.probes)) == 1:
            return (yield from self._narrow())
        return self._without_answer()

    def _run(self, values: Sequence[float], datasets: int) -> Steps[None]:
        if values and (not self.probes or self._left > 0):
            datasets = min(datasets, max(self._left // len(values), self.first))
            self.probes += yield [Request(x, datasets) for x in dict.fromkeys(values)]

    @property
    def _left(self) -> int:
        return self.budget - sum(each.datasets for each in self.probes)

    def _scan(self) -> Steps[None]:
        values = self.span.first_values()
        size = _CLIMBED_AT_ONCE if self.span.climbs else len(values)
        for start in range(0, len(values), size):
            self.probes += yield [Request(x, self.first) for x in values[start : start + size]]
            # The climb goes some way past the first sure value, as a term may turn back.
            last = [self.goal.is_met(each) for each in self.probes[-2:] if each.reliable]
            is_crossed = self.goal.brackets(self.probes) and last in ([True] * 2, [False] * 2)
            if is_crossed or self.is_hopeless or (start and last == [True] * 2):
                return

    def _look_at_turns(self) -> Steps[None]:
        """Where the term turns towards the target and back, its peak may lie between the values."""
        for _ in range(2):
            seen, values = best_at_each_value(self.probes), []
            for before, turn, after in zip(seen, seen[1:], seen[2:], strict=False):
                gaps = np.array(
                    [each.estimate - self.goal.target for each in (before, turn, after)]
                )
                errors = np.hypot([before.se, after.se], turn.se if turn.reliable else 0)
                is_one_side = (gaps > 0).all() or (gaps < 0).all()
                if is_one_side and (np.abs(gaps[::2]) - abs(gaps[1]) > _VERY_SURE * errors).all():
                    values += [self._between(before, turn), self._between(turn, after)]
            yield from self._run([x for x in values if x not in (p.x for p in seen)], self.first)

    def _between(self, one: Probe, other: Probe) -> float:
        return self.span.nearest((self.span.position(one.x) + self.span.position(other.x)) / 2)

    def _undecided(self) -> list[Probe]:
        """Return the probes that may be on either side, and that no known crossing explains."""
        brackets = self.goal.brackets(self.probes)
        return [
            each
            for each in best_at_each_value(self.probes)
            if self.goal.is_met(each) is None
            and each.reducible > each.se / 2
            and not any(a.x < each.x < b.x for a, b in brackets)
        ]

    def _without_answer(self) -> Crossing:
        seen = best_at_each_value(self.probes)
        brackets = self.goal.brackets(self.probes)
        if not seen:
            return Crossing("unreliable-near")
        nearest = min(seen, key=lambda each: abs(self.goal.margin(each)))
        sides = {self.goal.is_met(each, sureness=1) for each in seen}
        outcome: Outcome = "always" if sides == {True} else "never"
        if brackets:
            outcome = "several-crossings"
        elif sides not in ({True}, {False}):
            outcome = "too-near-the-target"
        elif not nearest.reliable:
            outcome = "unreliable-near"
        return Crossing(outcome, nearest=nearest.x, brackets=[(a.x, b.x) for a, b in brackets])

    def _narrow(self) -> Steps[Crossing]:
        ((first, last),) = self.goal.brackets(self.probes)
        if self.span.low <= 0 < first.x:
            # Most terms are near a power of the key, which only a log scale makes straight.
            self.span = replace(self.span, low=min(p.x for p in self.probes if p.x > 0))
        span = self.span
        # A parabola is trusted as far as the next of the first values on each side.
        start = span.value(span.position(first.x) - 1.1 * span.step)
        end = span.value(span.position(last.x) + 1.1 * span.step)
        centre = self._interpolated(first, last)
        pair = math.inf, -math.inf
        datasets = self.first
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            near = [p for p in self.probes if start <= p.x <= end and p.reliable]
            root = root_near(centre, near, self.goal, span)
            below, above = self._tightest(first, last)
            centre = root.position if root else self._interpolated(below, above)
            tolerance = span.tolerance(centre, self.rtol)
            if span.position(above.x) - span.position(below.x) <= 2 * tolerance or (
                span.is_whole and above.x - below.x <= 1
            ):
                return self._answer(self._interpolated(below, above), below, above, None, True)
            # A root between distant probes rests on the shape of the curve.
            is_tested = pair[0] - tolerance <= centre <= pair[1] + tolerance
            if root and not root.is_open and is_tested:
                is_precise = root.half_width <= tolerance
                if is_precise or root.reducible < _LEAST_REDUCIBLE:
                    return self._answer(centre, below, above, root, is_precise)
            if self._left <= 0 or not rounds_left or not (below.reliable or above.reliable):
                break
            offset = 0.9 * tolerance if below.se == 0 else 2 * tolerance
            if root:
                offset = min(max(root.half_width, offset), max(span.step / 2, offset))
            if below.se:
                datasets = (
                    self._datasets_for(root, tolerance)
                    if is_tested
                    else max(datasets, 2 * self.first)
                )
            pair = centre - offset, centre + offset
            halving = [] if root else [self._between(below, above)]
            yield from self._run([*map(span.nearest, pair), *halving], datasets)
        return self._answer(
            centre, below, above, root if root and not root.is_open else None, False
        )

    def _tightest(self, first: Probe, last: Probe) -> tuple[Probe, Probe]:
        """Return the nearest probes around the crossing that are very sure of their sides."""
        inside = [each for each in best_at_each_value(self.probes) if first.x < each.x < last.x]
        sure = [each for each in inside if self.goal.is_met(each, _VERY_SURE) is not None]
        is_met = self.goal.margin(last) >= 0
        before = [each for each in sure if (self.goal.margin(each) >= 0) != is_met]
        below = [first, *before][-1]
        return below, next(each for each in [*sure, last] if each.x > below.x)

    def _interpolated(self, below: Probe, above: Probe) -> float:
        """Return the position at which a straight line between two probes reaches the target."""
        scale = scale_for(self.goal, [below, above])
        with np.errstate(all="ignore"):
            a, b, target = scale(np.array([below.estimate, above.estimate, self.goal.target]))[0]
            share = (target - a) / (b - a) if np.isfinite([a, b]).all() else 0.5
        start, end = self.span.position(below.x), self.span.position(above.x)
        return start + float(np.clip(share, 0, 1)) * (end - start)

    def _datasets_for(self, root: Root | None, tolerance: float) -> int:
        """Return the datasets for each of two probes, as a half-width falls with their root."""
        if root is None:
            return 2 * self.first
        # A guess from few datasets may be far too high, so their number grows by steps.
        growth = np.clip((root.half_width / tolerance) ** 2 - 1, 0.1, 2)
        return self.first * math.ceil(root.datasets * growth / 2 / self.first)

    def _answer(
        self, position: float, below: Probe, above: Probe, root: Root | None, is_precise: bool
    ) -> Crossing:
        """Give the answer from a `root`, or else with the bracket as its interval."""
        span, is_met_above = self.span, self.goal.margin(above) >= 0
        ends = (span.value(root.low), span.value(root.high)) if root else (below.x, above.x)
        numbers = np.array([span.value(position), *ends])
        if span.is_whole:
            # The answer is the first whole value that meets the goal, or else the last.
            numbers = np.ceil(numbers - 1e-9) if is_met_above else np.floor(numbers + 1e-9)
            inward = (below.x + 1, above.x) if is_met_above else (below.x, above.x - 1)
            numbers = numbers if root else np.clip(numbers, *inward)
        seen = best_at_each_value(self.probes)
        after = int(np.searchsorted([each.x for each in seen], span.value(position)))
        is_sound = all(each.reliable for each in seen[max(after - 1, 0) : after + 1])
        value, low, high = numbers.tolist()
        outcome: Outcome = "solved" if is_sound else "unreliable-near"
        return Crossing(outcome, value, low, high, is_met_above, is_precise, nearest=value)
