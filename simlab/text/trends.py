"""What a growing number does to the terms, and which source of the variance is the largest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simlab.common.terms import EFFECTS, ERROR_ESTIMATES, estimands_of, summands
from simlab.inference.slope import log_log_slope
from simlab.results.run import Run
from simlab.text.phrases import Model, amount, exceeds, is_reliable, listed, the
from simlab.text.rounding import short, with_error

# A term follows a power of N if no value lies further than this factor from that line.
_NEAR_A_POWER, _FEWEST_FOR_A_POWER = 1.25, 4
_SOURCES = {
    "anova_inputs": "the inputs",
    "anova_noise": "the noise",
    "anova_seed": "the learner's seed",
    "anova_inputs_noise": "the inputs and the noise together",
    "anova_inputs_seed": "the inputs and the seed together",
    "anova_noise_seed": "the noise and the seed together",
    "anova_all": "the inputs, the noise and the seed together",
}


def usual_terms(run: Run) -> list[str]:
    """Return the terms whose course explains a run: the study's own, or the parts of the loss."""
    if names := estimands_of(run.terms):
        return [f"{names[0]}.{measure}" for measure in ("bias", "empirical_se", "coverage")]
    own = [term for term in run.config["plot"]["terms"] or [] if not term.endswith("_loss")]
    return own[:3] or [part for part in summands(run.terms) if part != "noise"]


@dataclass(frozen=True)
class Trend:
    """The `models` at rising `values` of the number that is called `name`."""

    name: str
    values: Sequence[float]
    models: Sequence[Model]

    def sentence(self, terms: Sequence[str], start: str = "As") -> list[str]:
        """Return a sentence on the terms, over the values at which all of them are reliable."""
        terms = [term for term in terms if any(is_reliable(term, model) for model in self.models)]
        kept = [
            i for i, model in enumerate(self.models) if all(is_reliable(t, model) for t in terms)
        ]
        if len(kept) < 2 or not terms:
            return []
        sound = Trend(self.name, [self.values[i] for i in kept], [self.models[i] for i in kept])
        clauses = [f"{the(term, sound.models[0][0])} {sound._course(term)}" for term in terms]
        ends = f"from {short(sound.values[0])} to {short(sound.values[-1])}"
        gaps = ", leaving out the unreliable means" * (len(kept) < len(self.models))
        joined = ", and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]]))
        return [f"{start} {self.name} grows {ends}{gaps}, {joined}."]

    def peak(self, term: str) -> int | None:
        """Return the index of the highest value that stands clearly over others on both sides."""
        return self._turn(term, 1)

    def _turn(self, term: str, sign: int) -> int | None:
        heights = sign * self._estimates(term)
        for i in np.argsort(-heights[1:-1], kind="stable") + 1:
            sides = int(heights[:i].argmin()), int(i + 1 + heights[i + 1 :].argmin())
            pairs = ((self.models[i], self.models[side])[::sign] for side in sides)
            # A small wiggle beside a large change is no turn.
            is_marked = heights[i] - heights[list(sides)].max() > 0.1 * np.ptp(heights)
            is_top = heights[i] >= heights[i - 1 : i + 2].max()
            if is_top and (is_marked or sign < 0) and all(exceeds(term, *pair) for pair in pairs):
                return int(i)
        return None

    def _estimates(self, term: str) -> np.ndarray:
        return np.array([run.column(term)[k] for run, k in self.models])

    def _course(self, term: str) -> str:
        first, last, estimates = self.models[0], self.models[-1], self._estimates(term)
        start, end = amount(term, first), amount(term, last)
        if (i := self.peak(term)) is not None:
            top = f"{amount(term, self.models[i])} at {self.name} = {short(self.values[i])}"
            return f"goes from {start} to a peak of {top} and ends at {end}"
        if (i := self._turn(term, -1)) is not None and i == estimates.argmin():
            low = f"{amount(term, self.models[i])} at {self.name} = {short(self.values[i])}"
            return f"falls from {start} to {low} and then rises to {end}"
        if exceeds(term, first, last):
            return f"falls from {start} to {end}{self._power(term)}"
        if exceeds(term, last, first):
            return f"rises from {start} to {end}"
        return (
            f"does not change clearly ({start})"
            if start == end
            else f"does not change clearly ({start} to {end})"
        )

    def _power(self, term: str) -> str:
        x, y = np.array(self.values, float), self._estimates(term)
        # A loss that holds the noise tends to a floor, and follows no power.
        holds_noise = (
            term in ("expected_loss", "all_rows_loss", *ERROR_ESTIMATES)
            or "noise" in term
            or term.endswith("t_error")
        )
        if holds_noise or self.name != "N" or len(x) < _FEWEST_FOR_A_POWER or y.min() <= 0:
            return ""
        line = log_log_slope(x, y, np.array([run.column(term, "se")[k] for run, k in self.models]))
        is_near = np.abs(np.log(line.factor * x**line.slope / y)).max() < np.log(_NEAR_A_POWER)
        return f" (about as N^{line.slope:.2f})" if is_near and line.slope < -0.25 else ""

    def sources(self) -> list[str]:
        """Return a sentence on the largest source of the variance at both ends, if it is split."""
        ends = dict.fromkeys((0, len(self.models) - 1))
        clauses = [
            f"{text} at {self.name} = {short(self.values[i])}"
            for i in ends
            if (text := largest_source(self.models[i]))
        ]
        return (
            [f"The largest source of the variance is {', and '.join(clauses)}."] if clauses else []
        )


def largest_source(model: Model) -> str:
    """Name the largest effect of a crossed run with its share, or two that cannot be told apart."""
    run, k = model
    if not all(is_reliable(name, model) for name in EFFECTS) or run.column("variance")[k] <= 0:
        return ""
    first, second = sorted(EFFECTS, key=lambda name: -run.column(name)[k])[:2]
    is_clear = run.column(first, "ci_low")[k] > run.column(second)[k]
    shares = (
        f"{_SOURCES[name]} ({min(run.column(name)[k] / run.column('variance')[k], 1):.0%})"
        for name in ([first] if is_clear else [first, second])
    )
    return " or ".join(shares)


def error_estimates(model: Model, where: str = "") -> list[str]:
    """Return a sentence on how the run's criteria compare with each fit's own loss."""
    run, k = model
    clauses = []
    for name in (name for name in ERROR_ESTIMATES if is_reliable(f"{name}.bias", model)):
        measures = [m for m in ("bias", "correlation") if is_reliable(f"{name}.{m}", model)]
        rows = {m: run.row(f"{name}.{m}", k) for m in measures}
        told = (f"a {m} of {with_error(row['estimate'], row['se'])}" for m, row in rows.items())
        clauses.append(f"{run.terms[name].label} has {listed(list(told))}")
    return [f"Against each fit's own loss{where}, {'; '.join(clauses)}."] if clauses else []
