"""What would lower a model's loss on a table, judged by what there is surely to gain."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from simlab.inference import constants
from simlab.inference.estimate import Estimate
from simlab.inference.intervals import interval

Kind = Literal["more_rows", "less_variance", "less_bias", "near_noise", "unclear"]
_TERMS: dict[Kind, str] = {"more_rows": "gain", "less_variance": "averaging_gain"}


class Interval(NamedTuple):
    """An estimate, and the ends of its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, estimate: Estimate, index: int = 0) -> "Interval":
        """Return the interval of an estimate at one grid value."""
        low, high = interval(estimate)
        return cls(float(estimate.value[index]), float(low[index]), float(high[index]))


@dataclass(frozen=True)
class Evidence:
    """The `loss` with all rows, and what each remedy has to gain, at one grid value.

    `more_rows` is the gain of the last doubling. `less_variance` is the gain from averaging fits
    to parts of the rows. `less_bias` is the lower bound on the bias, unless the fit to all rows is
    nearer than that to the reference model. `variance` is what all the rows leave of the variance.
    """

    loss: float
    amounts: dict[Kind, Interval]
    variance: Interval | None = None

    @classmethod
    def of(cls, terms: Mapping[str, Estimate], index: int) -> "Evidence":
        """Gather the evidence from those terms of a run that can be trusted."""
        all_rows, amounts = terms["all_rows_loss"], dict[Kind, Interval]()
        for kind, name in _TERMS.items():
            if name in terms:
                amounts[kind] = Interval.of(terms[name], index)
        for bias in ("bias", "bias2"):
            bound, whole = terms.get(f"{bias}_at_least"), terms.get(f"{bias}_plus_noise")
            if bound and whole:
                # A small training set may have a bias that all the rows remove.
                reference = whole.minus(bound, shared=whole.deviations)
                both = bound, all_rows.minus(reference, shared=reference.deviations)
                amounts["less_bias"] = Interval(*map(min, *(Interval.of(e, index) for e in both)))
        variance = terms.get("net_variance") or terms.get("variance")
        if variance is None or "expected_loss" not in terms:
            return cls(float(all_rows.value[index]), amounts)
        removed = max(terms["expected_loss"].value[index] - all_rows.value[index], 0)
        left = Interval(*(end - removed for end in Interval.of(variance, index)))
        return cls(float(all_rows.value[index]), amounts, left)

    @property
    def kind(self) -> Kind:
        """The remedy whose interval has the highest lower end, if that is above 0."""
        if not self.amounts:
            return "unclear"
        best = max(self.amounts, key=lambda kind: self.amounts[kind].low)
        surely, at_most = self.amounts[best].low, max(each.high for each in self.amounts.values())
        is_all_small = len(self.amounts) == 3 and at_most < constants.SMALL_GAIN * self.loss
        if is_all_small and surely < constants.NEGLIGIBLE_GAIN * self.loss:
            return "near_noise"
        if self.is_sure(best):
            return best
        # If much variance is sure, the better of its two remedies is the advice.
        if self.variance and self.variance.low > constants.SMALL_GAIN * self.loss:
            gains = {kind: self.amounts[kind].value for kind in _TERMS if kind in self.amounts}
            if max(gains.values(), default=0) > 0:
                return max(gains, key=gains.__getitem__)
        return "unclear"

    def is_sure(self, kind: Kind) -> bool:
        """Return whether the whole interval of a remedy's gain is above 0."""
        return self.amounts[kind].low > constants.ROUTES * self.loss
