"""Estimates of the error, such as cross-validation, beside each fit's own expected loss."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from simlab.core.arrays import Array, ratio
from simlab.core.inference.estimate import Deviations
from simlab.core.moments import Moments
from simlab.core.notes import Note
from simlab.core.problem import Need
from simlab.core.terms import Error, Property, Term, Terms
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.metrics.base import Batch, Metric, Values

# The criteria that estimate the expected loss, each with its label and its pen.
ERROR_ESTIMATES = {
    "kfold": ("cross-validation", ("orange", 6)),
    "loo": ("leave-one-out", ("sky", 7)),
    "validation": ("validation error", ("green", 2)),
    "bootstrap632": (".632 bootstrap", ("red", 4)),
    "gcv": ("GCV", ("brown", 1)),
    "cp": ("Cp", ("pink", 2)),
}


def _terms_of(criterion: str) -> Terms:
    label, pen = ERROR_ESTIMATES[criterion]
    shared: dict[str, Any] = {"section": "asked for", "tails": (criterion, "loss")}
    return {
        criterion: Error(
            label,
            pen,
            f"an estimate of the expected loss that needs no true function: {label}",
            "estimates the expected loss",
            section="asked for",
            tails=(criterion,),
        ),
        f"{criterion}.bias": Term(
            f"bias of {label}",
            pen,
            "the mean of the estimate less the true value",
            "the estimate less a fit's true loss",
            least=None,
            best=0,
            **shared,
        ),
        f"{criterion}.rmse": Term(
            f"RMSE of {label}",
            pen,
            "the typical distance of the estimate from a fit's own expected loss",
            "its distance from a fit's true loss",
            over_nodes=False,
            **shared,
        ),
        f"{criterion}.correlation": Property(
            f"correlation of {label}",
            pen,
            "how closely the estimate follows a fit's own expected loss",
            "how well it follows a fit's true loss",
            least=-1,
            most=1,
            best="highest",
            **shared,
        ),
    }


class ErrorEstimates(Metric):
    """The terms NAME, NAME.bias, NAME.rmse and NAME.correlation of each criterion.

    On a table a fit's own loss is known only roughly, so the last two are left out.
    """

    terms: ClassVar[Terms] = {
        name: term for each in ERROR_ESTIMATES for name, term in _terms_of(each).items()
    }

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
            seen.add(Observations(own, optional=set(own), records={name: estimate}))
        return seen

    def reduce(self, moments: Mapping[str, Moments], values: Values) -> dict[str, Array]:
        terms = {}
        for name in self.experiment.criteria:
            if f"loss at {name}" not in moments:
                continue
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

    def notes(self, run: Accumulator, terms: Values) -> list[Note]:
        notes = []
        for name in self.experiment.criteria:
            if (lost := run.pooled("loss").count - run.pooled(name).count).any():
                text = (
                    f"{name} has no value on {lost.max():,.0f} of {run.count:,} datasets"
                    f"{self.experiment.grid.at(lost > 0)}, as a fit passed through a point or a "
                    "refit failed. They are left out of its terms, which are marked unreliable."
                )
                notes.append(
                    Note(
                        "criterion-missing",
                        text,
                        unreliable=[*_terms_of(name)],
                        where=lost > 0,
                        subject=name,
                    )
                )
        return notes
