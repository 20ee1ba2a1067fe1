"""What a tuned learner chose, and what choosing cost."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from simlab.core.arrays import Array
from simlab.core.inference import constants
from simlab.core.inference.estimate import Deviations
from simlab.core.moments import Moments
from simlab.core.notes import Note
from simlab.core.problem import codes_of
from simlab.core.terms import Term, Terms
from simlab.engines.accumulator import Accumulator, Observations
from simlab.engines.metrics.base import Batch, Metric, Values
from simlab.learners.tuned import Tuned, TunedFits


class Tuning(Metric):
    """Which grid value a tuned learner chose, and the loss that each value would have had."""

    terms: ClassVar[Terms] = {
        "best_fixed_loss": Term(
            "best fixed loss",
            ("brown", 4),
            "the loss of the one grid value that is best over all datasets",
            role="total",
            tails=(),
        ),
        "tuning_cost": Term(
            "tuning cost",
            ("pink", 6),
            "what choosing the value from the data adds to the best fixed loss",
            least=None,
        ),
        "edge_share": Term(
            "edge share",
            ("brown", 3),
            "how often the tuning chose an end of the grid",
            unit="rate",
            most=1,
            tails=(),
        ),
    }

    def applies(self) -> bool:
        return isinstance(self.experiment.learner, Tuned)

    def measure(self, batch: Batch) -> Observations:
        fits = batch.fits
        nodes = batch.test_set
        loss = self.experiment.problem.loss
        candidates = batch.at(nodes).candidates
        assert isinstance(fits, TunedFits) and candidates
        if self.experiment.in_weight_space:
            error = nodes.error(candidates)
            losses = nodes.squared_loss(error)
            deviations = None if nodes.parts is None else nodes.error_deviations(error)
        else:
            excess = loss.of(codes_of(loss, candidates), nodes.truth) - loss.least(nodes.truth)
            losses = nodes.integrate(excess)
            deviations = None if nodes.parts is None else nodes.deviations(excess)
        chosen = fits.choice[:, None] == np.arange(losses.shape[1])
        seen = Observations({"choice": chosen[:, None] * 1.0, "fixed loss": losses[:, None]})
        seen.measures["edge_share"] = 1.0 * (chosen[:, :1] | chosen[:, -1:])
        if deviations is not None:
            costs = deviations[chosen][:, None] - deviations
            seen.deviations["tuning costs"] = costs.reshape(len(costs), 1, -1)
        return seen

    def reduce(self, moments: Mapping[str, Moments], values: Values) -> dict[str, Array]:
        best_fixed = np.fmin.reduce(moments["fixed loss"].average, axis=-1)
        return {"best_fixed_loss": best_fixed, "tuning_cost": values["loss"] - best_fixed}

    def deviations(self, run: Accumulator, sample: Accumulator, found: Values) -> Deviations:
        if "tuning costs" not in sample.deviations:
            return {}
        losses = np.nan_to_num(run.pooled("fixed loss").mean[0], nan=np.inf)
        cost = sample.deviations["tuning costs"].mean.reshape(len(losses), -1, 1)[losses.argmin()]
        loss = found.get("excess_loss", found["expected_loss"])
        return {"tuning_cost": cost, "best_fixed_loss": loss - cost}

    def arrays(self, run: Accumulator, found: Values) -> dict[str, Array]:
        choice, losses = (run.pooled(name).mean[0] for name in ("choice", "fixed loss"))
        return {"candidates": self.experiment.task.grid, "choice": choice, "fixed_loss": losses}

    def notes(self, run: Accumulator, terms: Values) -> list[Note]:
        share, chosen = terms["edge_share"][0], run.pooled("choice").mean[0]
        side = "lower" if chosen[0] >= chosen[-1] else "upper"
        text = (
            f"The chosen value is on the grid's edge for {share:.0%} of datasets, mostly the "
            f"{side} one. Extend the grid there, if it can be."
        )
        notes = [Note("choice-on-edge", text, subject=side)] if share > constants.EDGE_SHARE else []
        if (failed := ~np.isfinite(run.pooled("fixed loss").mean[0])).any():
            text = (
                f"The fit at the grid value {self.experiment.task.grid[failed][0]:g} failed on "
                "some datasets, so the best fixed value is not known. Run the learner without "
                "tuning to see why."
            )
            notes.append(
                Note("candidate-failed", text, unreliable=["best_fixed_loss", "tuning_cost"])
            )
        return notes
