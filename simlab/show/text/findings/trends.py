"""What a growing number does to the terms, and which source of the variance is the largest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from simlab.core.arrays import Array
from simlab.core.inference.slope import log_log_slope
from simlab.core.terms import estimands_of, summands, terms_of_estimand
from simlab.show.text.findings.claims import Claim, Model, asked_terms
from simlab.simulation.metrics.sources import EFFECTS
from simlab.study.storage.run import Run

# A term follows a power of N if no value lies further than this factor from that line.
_NEAR_A_POWER = 1.25
_FEWEST_FOR_A_POWER = 4
_FACTORS = ("the inputs", "the noise", "the learner's seed")
# A part is "most" of a change in the loss if it has over this share of it.
_MOST = 2 / 3


def telling_terms(run: Run) -> list[str]:
    """Return the terms whose course explains a run: the study's own, or the parts of the loss."""
    usual = [part for part in summands(run.terms) if part != "noise"]
    if names := estimands_of(run.terms):
        own = terms_of_estimand(run.terms, names[0])
        spread = "empirical_se" if "empirical_se" in own else "variance"
        usual = [own[measure] for measure in ("power", "bias", "bias2", spread) if measure in own]
        return list(dict.fromkeys([*asked_terms(run), *usual]))[:3]
    return asked_terms(run) or usual


@dataclass(frozen=True)
class Trend:
    """The `models` at rising `values` of a `key`, `where` the other swept keys are held.

    Each model may be at its own best value of a `tuned` parameter.
    """

    key: str
    values: Sequence[float]
    models: Sequence[Model]
    where: Mapping[str, Any] = field(default_factory=dict)
    tuned: str | None = None

    @property
    def loss(self) -> str:
        """The term that ranks the runs. As in the figures, it leaves out a noise that all share."""
        runs = [model.run for model in self.models]
        with_noise = [model for model in self.models if "noise" in model.run.terms]
        noises = {f"{model.value('noise'):.9g}" for model in with_noise}
        is_excess = len(noises) == 1 and all("excess_loss" in run.terms for run in runs)
        term = runs[0].record.ranked_by
        return "excess_loss" if term == "expected_loss" and is_excess else term

    def at(self, i: int) -> dict[str, float]:
        """Return one of the values, as a setting."""
        return {self.key: self.values[i]}

    def _reliable_for(self, terms: Sequence[str]) -> "Trend":
        """Keep the values at which all these terms are reliable."""
        kept = [i for i, model in enumerate(self.models) if all(map(model.is_reliable, terms))]
        return self._only(kept)

    def _only(self, kept: list[int]) -> "Trend":
        values = [self.values[i] for i in kept]
        models = [self.models[i] for i in kept]
        return replace(self, values=values, models=models)

    def claim(self, terms: Sequence[str]) -> Iterator[Claim]:
        """Describe the course of the terms, over the values at which they are all reliable."""
        terms = [term for term in terms if any(model.is_reliable(term) for model in self.models)]
        sound = self._reliable_for(terms)
        # A power is a type I error where the null value is true, and so has no one course there.
        kinds = [[model.run.terms[term].best for term in terms] for model in sound.models]
        kept = [i for i, own in enumerate(kinds) if own == kinds[-1] or self.key.endswith("level")]
        if len(kept) < 2 or not terms:
            return
        shown = sound._only(kept)
        yield {
            "kind": "trend",
            "where": dict(self.where),
            "key": self.key,
            "start": shown.values[0],
            "end": shown.values[-1],
            "tuned": self.tuned,
            "unreliable": len(self.models) - len(sound.models) or None,
            "courses": [*map(shown._course, terms)],
        }

    def peak(self, term: str) -> int | None:
        """Return the index of the highest reliable value that stands clearly over both sides."""
        sound = self._reliable_for([term])
        found = sound._turn(term, 1)
        return None if found is None else self.values.index(sound.values[found])

    def _turn(self, term: str, sign: int) -> int | None:
        heights = sign * self._column(term)
        for i in np.argsort(-heights[1:-1], kind="stable") + 1:
            sides = int(heights[:i].argmin()), int(i + 1 + heights[i + 1 :].argmin())
            pairs = ((self.models[i], self.models[side])[::sign] for side in sides)
            # A small wiggle beside a large change is no turn.
            is_marked = heights[i] - heights[list(sides)].max() > 0.1 * np.ptp(heights)
            is_top = heights[i] >= heights[i - 1 : i + 2].max()
            if is_top and (is_marked or sign < 0) and all(a.exceeds(b, term) for a, b in pairs):
                return int(i)
        return None

    def _column(self, term: str, column: str = "estimate") -> Array:
        return np.array([model.value(term, column) for model in self.models])

    def _point(self, term: str, name: str, i: int) -> Claim:
        return self.models[i].number(term, name) | {f"{name}_at": self.at(i)}

    def _course(self, term: str) -> Claim:
        first = self.models[0]
        last = self.models[-1]
        column = self._column(term)
        found = {"term": term, "of": last.run.name}
        found |= self._point(term, "first", 0) | self._point(term, "last", -1)
        if (i := self._turn(term, 1)) is not None:
            if not self.models[i].exceeds(first, term):
                found |= self._point(term, "dip", int(column[:i].argmin()))
            return {"kind": "peaks", **found, **self._point(term, "peak", i)}
        if (i := self._turn(term, -1)) is not None and i == column.argmin():
            return {"kind": "dips", **found, **self._point(term, "dip", i)}
        if not (first.exceeds(last, term) or last.exceeds(first, term)):
            return {"kind": "flat", **found}
        target = last.run.terms[term].target
        if target is None or target != first.run.terms[term].target:
            return {"kind": "falls" if column[0] > column[-1] else "rises", **found}
        before, after = column[[0, -1]] - target
        nearer = first if abs(before) < abs(after) else last
        is_on_target = nearer.value(term, "ci_low") <= target <= nearer.value(term, "ci_high")
        if before * after < 0 and not is_on_target:
            return {"kind": "falls" if before > after else "rises", **found}
        return {"kind": "nears" if nearer is last else "leaves", **found, "target": target}

    def power_law(self) -> Iterator[Claim]:
        """Give the rate at which a loss without noise falls with N, if it follows a power."""
        term = self.loss
        x = np.array(self.values, float)
        are_reliable = all(model.is_reliable(term) for model in self.models)
        if self.key != "N" or len(x) < _FEWEST_FOR_A_POWER or not are_reliable:
            return
        y = self._column(term)
        # A loss that holds the noise tends to a floor, and follows no power.
        if self.models[0].run.terms[term].holds_noise or y.min() <= 0:
            return
        line = log_log_slope(x, y, self._column(term, "se"))
        is_near = np.abs(np.log(line.factor * x**line.slope / y)).max() < np.log(_NEAR_A_POWER)
        if is_near and line.slope < -0.25:
            ends = {"start": self.values[0], "end": self.values[-1]}
            slope = {"slope": float(line.slope), "slope_se": float(line.se)}
            yield {"kind": "power-law", "term": term, **ends, **slope}

    def cause(self) -> Iterator[Claim]:
        """Name the part that makes a peak of the loss, or else most of its change."""
        loss = self.loss
        sound = self._reliable_for([loss])
        if len(sound.models) < 2 or loss not in ("expected_loss", "excess_loss"):
            return
        losses = sound._column(loss)
        peak = sound._turn(loss, 1)
        low, high = sorted((0, len(losses) - 1), key=losses.__getitem__)
        if peak is not None:
            low, high = int(losses[:peak].argmin()), peak
        elif sound._turn(loss, -1) is not None:
            return
        top, bottom = sound.models[high], sound.models[low]
        if not top.exceeds(bottom, loss):
            return
        for part in summands(top.run.terms):
            if not (top.is_reliable(part) and bottom.is_reliable(part)):
                continue
            change = top.value(part) - bottom.value(part)
            if change > _MOST * (losses[high] - losses[low]) and top.exceeds(bottom, part):
                kind = "cause-of-change" if peak is None else "cause-of-peak"
                more = sound._interpolation(peak) if peak and part == "variance" else {}
                yield {"kind": kind, "term": part} | more
                return

    def _interpolation(self, peak: int) -> Claim:
        """Say where, next to the peak, the number of weights passes that of the points."""
        runs = [model.run for model in self.models[peak - 1 : peak + 2]]
        if not all("weight_mean" in run.arrays for run in runs):
            return {}
        spare = [np.sign(_weights(run) - run.config["N"]) for run in runs]
        if spare[0] * spare[2] >= 0:
            return {}
        if not spare[1]:
            return {"kind": "peak-at-interpolation", "at": self.at(peak)}
        i = peak if spare[0] == spare[1] else peak - 1
        ends = {"start": self.values[i], "end": self.values[i + 1]}
        return {"kind": "peak-at-interpolation", "key": self.key, **ends}

    def avoided_peak(self) -> Iterator[Claim]:
        """Name a peak that a fixed grid value has, and that the best values do not have."""
        runs = [model.run for model in self.models]
        loss = self.loss
        if len({run.values.tobytes() for run in runs}) > 1 or self.peak(loss) is not None:
            return
        for k in (0, len(runs[0].values) - 1):
            fixed = replace(self, models=[Model(run, k) for run in runs])
            if (i := fixed.peak(loss)) is not None:
                grid = {"param": runs[0].param, "value": float(runs[0].values[k])}
                yield fixed.models[i].clause(loss, "avoided-peak", at=self.at(i), **grid)
                return

    def sources(self) -> Iterator[Claim]:
        """Name the largest source of the variance at both ends, if the variance is split."""
        told = [
            source | {"where": self.at(i)}
            for i in dict.fromkeys((0, len(self.models) - 1))
            if (source := largest_source(self.models[i]))
        ]
        if told:
            yield {"kind": "sources", "sources": told}


def _weights(run: Run) -> int:
    """Without a constant, the first weight is stored but not used."""
    return run.arrays["weight_mean"].shape[-1] - (not run.config["basis"].get("intercept", True))


def largest_source(model: Model) -> Claim | None:
    """Name the largest effect of a crossed run, or two that cannot be told apart."""
    if not all(map(model.is_reliable, EFFECTS)) or model.value("variance") <= 0:
        return None
    first, second = sorted(EFFECTS, key=model.value, reverse=True)[:2]
    whole = model.number("variance", "variance")
    found = model.clause(first, "source", source=_source(first), **whole)
    if model.value(first, "ci_low") > model.value(second):
        return found
    other = {"other": _source(second), "other_term": second, **model.number(second, "second")}
    return found | {"kind": "two-sources", **other}


def _source(effect: str) -> str:
    *others, last = (_FACTORS[place] for place in EFFECTS[effect])
    return f"{', '.join(others)} and {last} together" if others else last
