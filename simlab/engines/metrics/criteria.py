"""Estimates of the error, such as cross-validation, beside each fit's own expected loss."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from simlab.core.arrays import Array, ratio
from simlab.core.inference.estimate import Bounds, Deviations
from simlab.core.moments import Moments
from simlab.core.notes import Note
from simlab.core.problem import Need
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.metrics.base import Batch, Estimates, Metric, Values

_MEASURES = ("", ".bias", ".rmse", ".correlation")


class ErrorEstimates(Metric):
    """The terms NAME, NAME.bias, NAME.rmse and NAME.correlation of each criterion.

    On a table a fit's own loss is known only roughly, so the last two are left out.
    """

    def applies(self) -> bool:
        return bool(self.experiment.criteria)

    def measure(self, batch: Batch) -> Observations:
        seen = Observations()
        for name, criterion in self.experiment.criteria.items():
            estimate = criterion.score(self.experiment.learner, batch.fits).value
            error = estimate - batch.losses
            own = {name: estimate, f"{name}.bias": error}
            if self.experiment.problem.offers(Need.LOSS_OF_ONE_FIT):
                own |= {f"squared {name}.rmse": error**2, f"loss at {name}": estimate - error}
            seen.add(Observations(own, optional=set(own), records={name: name}))
        return seen

    def reduce(self, moments: Mapping[str, Moments], values: Values) -> dict[str, Array]:
        terms = {}
        for name in (name for name in self.experiment.criteria if f"loss at {name}" in moments):
            own, loss, gap = (
                moments[m].variance for m in (name, f"loss at {name}", f"{name}.bias")
            )
            terms[f"{name}.rmse"] = np.sqrt(values[f"squared {name}.rmse"])
            terms[f"{name}.correlation"] = ratio(own + loss - gap, 2 * np.sqrt(own * loss))
        return terms

    def deviations(self, run: Accumulator, sample: Accumulator, found: Values) -> Deviations:
        if (of_loss := found.get("expected_loss")) is None:
            return {}
        return {f"{name}.bias": -of_loss for name in self.experiment.criteria}

    def refine(self, run: Accumulator, estimates: Estimates) -> Estimates:
        names = {f"{name}.correlation" for name in self.experiment.criteria} & estimates.keys()
        return {name: replace(estimates[name], bounds=Bounds(-1, 1)) for name in names}

    def notes(self, run: Accumulator, terms: Values) -> list[Note]:
        notes = []
        for name in self.experiment.criteria:
            if (lost := run.pooled("loss").count - run.pooled(name).count).any():
                text = (
                    f"{name} has no value on {lost.max():,.0f} of {run.count:,} datasets"
                    f"{self.experiment.grid.at(lost > 0)}, as a fit passed through a point or a "
                    "refit failed. They are left out of its terms, which are marked unreliable."
                )
                notes.append(Note(text, unreliable=[name + m for m in _MEASURES], where=lost > 0))
        return notes
