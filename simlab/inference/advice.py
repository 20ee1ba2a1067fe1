"""What would lower a model's loss on a table, judged by what there is surely to gain."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from simlab.inference import constants
from simlab.inference.estimate import BiasBound, Estimate
from simlab.inference.folds import paired_difference
from simlab.inference.intervals import interval

Kind = Literal["more_rows", "less_variance", "less_bias", "near_noise", "unclear"]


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

    `more_rows` is the gain of the last doubling. `less_variance` is how far the loss lies above
    that of the average of many smaller fits. `less_bias` is how far a reference model beats both
    that average and the fit to all rows.
    """

    loss: float
    amounts: dict[Kind, Interval]

    @classmethod
    def of(
        cls,
        index: int,
        all_rows: Estimate,
        gain: Estimate | None,
        bias_plus_noise: Estimate | None,
        bias_at_least: Estimate | None,
    ) -> "Evidence":
        """Gather the evidence from those terms of a run that can be trusted."""
        amounts: dict[Kind, Interval] = {"more_rows": Interval.of(gain, index)} if gain else {}
        if bias_plus_noise:
            below, above = bias_plus_noise.bias_bound
            variance = paired_difference(all_rows, bias_plus_noise)
            variance = replace(variance, bias_bound=BiasBound(above, below))
            amounts["less_variance"] = Interval.of(variance, index)
        if bias_plus_noise and bias_at_least:
            reference = bias_plus_noise.minus(bias_at_least, bias_plus_noise.deviations)
            # A small training set may have a bias that all the rows remove.
            both = bias_at_least, paired_difference(all_rows, reference)
            amounts["less_bias"] = Interval(*map(min, *(Interval.of(e, index) for e in both)))
        return cls(float(all_rows.value[index]), amounts)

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
        return best if surely > constants.ROUTES * self.loss else "unclear"
