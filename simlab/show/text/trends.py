"""What a growing number does to the terms, and which source of the variance is the largest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from simlab.core.arrays import Array
from simlab.core.inference.slope import log_log_slope
from simlab.core.terms import estimands_of, summands
from simlab.core.words import clauses, short
from simlab.show.text.phrases import Model, amount, exceeds, is_reliable, the
from simlab.simulation.metrics.sources import EFFECTS
from simlab.study.storage.known_terms import declared
from simlab.study.storage.run import Run

# A term follows a power of N if no value lies further than this factor from that line.
_NEAR_A_POWER, _FEWEST_FOR_A_POWER = 1.25, 4
_PLURALS = ("steps", "members", "components")
_FACTORS = ("the inputs", "the noise", "the learner's seed")
# A part is "most" of a change in the loss if it has over this share of it.
_MOST = 2 / 3


def usual_terms(run: Run) -> list[str]:
    """Return the terms whose course explains a run: the study's own, or the parts of the loss."""
    if names := estimands_of(run.terms):
        return [f"{names[0]}.{measure}" for measure in ("bias", "empirical_se", "coverage")]
    asked = run.config["plot"]["terms"] or []
    own = [term for term in asked if declared(term, [run]).role != "total"]
    return own[:3] or [part for part in summands(run.terms) if part != "noise"]


@dataclass(frozen=True)
class Trend:
    """The `models` at rising `values` of the number that is called `name`."""

    name: str
    values: Sequence[float]
    models: Sequence[Model]

    def reliable_for(self, terms: Sequence[str]) -> "Trend":
        """Keep the values at which all these terms are reliable."""
        kept = [i for i, m in enumerate(self.models) if all(is_reliable(t, m) for t in terms)]
        return Trend(self.name, [self.values[i] for i in kept], [self.models[i] for i in kept])

    def sentence(
        self, terms: Sequence[str], start: str = "As", after: Sequence[str] = ()
    ) -> Iterator[str]:
        """Describe the course of the terms. `after` are the terms of an earlier such sentence."""
        terms = [term for term in terms if any(is_reliable(term, model) for model in self.models)]
        sound = self.reliable_for(terms)
        if len(sound.models) < 2 or not terms:
            return
        if after and self.reliable_for(after).values == sound.values:
            start = f"Over that range of {self.name}"
        else:
            verb = "grow" if self.name in _PLURALS else "grows"
            first, last = short(sound.values[0]), short(sound.values[-1])
            start += f" {self.name} {verb} from {first} to {last}"
            if len(sound.models) < len(self.models):
                start += ", leaving out the unreliable means"
        courses = [f"{the(term, sound.models[0][0])} {sound._course(term)}" for term in terms]
        yield f"{start}, {clauses(courses)}."

    def at(self, i: int) -> str:
        """Name one of the values, as in "M = 38"."""
        return f"{self.name} = {short(self.values[i])}"

    def peak(self, term: str) -> int | None:
        """Return the index of the highest value that stands clearly over others on both sides."""
        return self._turn(term, 1)

    def _turn(self, term: str, sign: int) -> int | None:
        heights = sign * self._column(term)
        for i in np.argsort(-heights[1:-1], kind="stable") + 1:
            sides = int(heights[:i].argmin()), int(i + 1 + heights[i + 1 :].argmin())
            pairs = ((self.models[i], self.models[side])[::sign] for side in sides)
            # A small wiggle beside a large change is no turn.
            is_marked = heights[i] - heights[list(sides)].max() > 0.1 * np.ptp(heights)
            is_top = heights[i] >= heights[i - 1 : i + 2].max()
            if is_top and (is_marked or sign < 0) and all(exceeds(term, *pair) for pair in pairs):
                return int(i)
        return None

    def _column(self, term: str, column: str = "estimate") -> Array:
        return np.array([run.column(term, column)[k] for run, k in self.models])

    def _course(self, term: str) -> str:
        first, last = self.models[0], self.models[-1]
        start, end = amount(term, first), amount(term, last)
        if (i := self.peak(term)) is not None:
            rise = f"up to {amount(term, self.models[i])} at {self.at(i)} and ends at {end}"
            if exceeds(term, self.models[i], first):
                return f"goes from {start} {rise}"
            dip = int(self._column(term)[:i].argmin())
            low = f"{amount(term, self.models[dip])} at {self.at(dip)}"
            return f"goes from {start} down to {low}, then {rise}"
        if (i := self._turn(term, -1)) is not None and i == self._column(term).argmin():
            low = amount(term, self.models[i])
            return f"falls from {start} to {low} at {self.at(i)} and then rises to {end}"
        if exceeds(term, first, last):
            return f"falls from {start} to {end}{self._power(term)}"
        if exceeds(term, last, first):
            return f"rises from {start} to {end}"
        return f"does not change clearly ({start if start == end else f'{start} to {end}'})"

    def _power(self, term: str) -> str:
        x, y = np.array(self.values, float), self._column(term)
        # A loss that holds the noise tends to a floor, and follows no power.
        holds_noise = self.models[0][0].terms[term].holds_noise
        if holds_noise or self.name != "N" or len(x) < _FEWEST_FOR_A_POWER or y.min() <= 0:
            return ""
        line = log_log_slope(x, y, self._column(term, "se"))
        is_near = np.abs(np.log(line.factor * x**line.slope / y)).max() < np.log(_NEAR_A_POWER)
        return f" (about as N^{line.slope:.2f})" if is_near and line.slope < -0.25 else ""

    def cause(self) -> Iterator[str]:
        """Name the part that makes a peak of the expected loss, or else most of its change."""
        loss, parts = "expected_loss", summands(self.models[0][0].terms)
        sound = self.reliable_for([loss])
        if len(sound.models) < 2:
            return
        losses, peak = sound._column(loss), sound.peak(loss)
        low, high = sorted((0, len(losses) - 1), key=losses.__getitem__)
        if peak is not None:
            low, high = int(losses[:peak].argmin()), peak
        elif sound._turn(loss, -1) is not None:
            return
        top, bottom = sound.models[high], sound.models[low]
        for part in parts if exceeds(loss, top, bottom) else []:
            if not (is_reliable(part, top) and is_reliable(part, bottom)):
                continue
            change = top[0].column(part)[top[1]] - bottom[0].column(part)[bottom[1]]
            if change > _MOST * (losses[high] - losses[low]) and exceeds(part, top, bottom):
                what = "change" if peak is None else "peak"
                why = sound._interpolation(peak) if peak and part == "variance" else ""
                yield f"Most of that {what} comes from {the(part, top[0])}{why}."
                return

    def _interpolation(self, peak: int) -> str:
        """Return a clause if, next to the peak, the number of weights passes that of the points."""
        runs = [run for run, _ in self.models[peak - 1 : peak + 2]]
        if not all("weight_mean" in run.arrays for run in runs):
            return ""
        spare = [np.sign(_weights(run) - run.config["N"]) for run in runs]
        if spare[0] * spare[2] >= 0:
            return ""
        where = f"at {self.at(peak)}"
        if spare[1]:
            i = peak if spare[0] == spare[1] else peak - 1
            where = f"between {self.at(i)} and {short(self.values[i + 1])}"
        return f": {where}, the model has just enough weights to pass through every point"

    def sources(self) -> Iterator[str]:
        """Name the largest source of the variance at both ends, if the variance is split."""
        told = [
            f"{text} at {self.at(i)}"
            for i in dict.fromkeys((0, len(self.models) - 1))
            if (text := largest_source(self.models[i]))
        ]
        if told:
            yield f"The largest source of the variance is {clauses(told)}."


def _weights(run: Run) -> int:
    """Without a constant, the first weight is stored but not used."""
    return run.arrays["weight_mean"].shape[-1] - (not run.config["basis"].get("intercept", True))


def largest_source(model: Model) -> str:
    """Name the largest effect of a crossed run with its share, or two that cannot be told apart."""
    run, k = model
    if not all(is_reliable(name, model) for name in EFFECTS) or run.column("variance")[k] <= 0:
        return ""
    first, second = sorted(EFFECTS, key=lambda name: -run.column(name)[k])[:2]
    is_clear = run.column(first, "ci_low")[k] > run.column(second)[k]
    shares = (
        f"{_source(name)} ({min(run.column(name)[k] / run.column('variance')[k], 1):.0%})"
        for name in ([first] if is_clear else [first, second])
    )
    return " or ".join(shares)


def _source(effect: str) -> str:
    *others, last = (_FACTORS[place] for place in EFFECTS[effect])
    return f"{', '.join(others)} and {last} together" if others else last
