"""Any learner, with its grid value picked on each dataset."""

from collections.abc import Collection
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, PrivateAttr

from simlab.bases.base import Basis
from simlab.common import plugins
from simlab.common.arrays import Array, Mask
from simlab.common.component import Trait, Whole
from simlab.common.curves import select
from simlab.common.errors import InputError, suggest
from simlab.common.grid import NO_PARAMETER, Grid
from simlab.common.keys import show
from simlab.common.losses import Loss
from simlab.common.notes import NOT_FINITE, Events, Note, events_where, join_events
from simlab.common.settings import Settings
from simlab.learners.base import LEARNERS, Cost, HasCriteria, Learner
from simlab.learners.fits import Fit, Fits, Prediction, Task, Weights
from simlab.learners.linear.ridge import Ridge
from simlab.learners.method import Method
from simlab.problems.base import mean_loss
from simlab.problems.points import Datasets, Points
from simlab.tables.table import Form

_UNSCORED = (
    "On {share}, {first}, a grid value could not be fitted to the folds, and so was not chosen. "
    "Run the learner without tuning to see why."
)


@LEARNERS.add("tuned")
class Tuned(Learner):
    """The learner named by `of`, at the grid value with the lowest score on the training set."""

    of: Annotated[Any, Trait.ESTIMATOR]
    by: Literal["loo", "gcv", "kfold", "evidence"] | None
    folds: Annotated[Whole, Field(ge=2)]

    _learner: Learner = PrivateAttr()

    @classmethod
    def read(cls, settings: Settings, loss: Loss, but: Collection[str] = ()) -> Learner:
        of, kinds = settings["learner.of"] or "ridge", dict(LEARNERS.classes)
        del kinds["tuned"]
        name = plugins.plainly(plugins.without_folder(show(plugins.storable(of))))
        if not (
            kind := Method
            if "learner.param" in settings.values and name not in kinds
            else kinds.get(name)
        ):
            raise InputError(f"learner.of: there is no learner {name}. {suggest(name, kinds)}")
        learner = kind.read(settings, loss, but=cls.model_fields)
        if learner.parameter is None:
            fix = (
                "Set learner.param and grid."
                if "learner.param" in settings.values
                else "Choose another learner."
            )
            raise InputError(f"learner.of: {name} has no grid to choose from. {fix}")
        criteria = [*(learner.criteria if isinstance(learner, HasCriteria) else ()), "kfold"]
        by = settings.values["learner.by"] = settings["learner.by"] or criteria[0]
        tuned = settings.read(cls, "learner", but=type(learner).model_fields)
        if by not in criteria:
            raise InputError(f"learner.by: {by} is not for {name}. Choose {' or '.join(criteria)}.")
        if by != "kfold":
            settings.leave_unused("learner.folds", why=f"learner.by is {by}, not kfold")
        tuned._learner = learner
        return tuned

    @property
    def parameter(self) -> str | None:  # type: ignore[override]
        return self._learner.parameter

    @property
    def uses_basis(self) -> bool:  # type: ignore[override]
        return self._learner.uses_basis

    @property
    def objective(self) -> str:  # type: ignore[override]
        inner = self._learner.objective
        return inner and f"{inner}, with the grid value picked on each dataset"

    def bind(self, task: Task) -> Learner:
        if task.N < 2:
            raise InputError("N: one point leaves nothing to tune on. Set N=2 or more.")
        if self.by == "kfold":
            if self.folds > task.N:
                raise InputError(f"learner.folds: {self.folds} is over N = {task.N}. Use fewer.")
            self._learner.bind(replace(task, N=task.N + task.N // -self.folds))
        elif isinstance(self._learner, Ridge):
            task.require(task.grid > 0, f"{self.by} scores only λ above 0. Use a small one.")
        ready = self.model_copy()
        ready._learner = self._learner.bind(task)
        if isinstance(ready._learner, Method) and not ready._learner.trial.predicts:
            raise InputError("learner.of: gives no predictions to score. Let it give predict too.")
        return ready

    def fit(self, data: Datasets, task: Task) -> Fits:
        candidates, events = self._learner.fit(data, task), Events()
        if self.by == "kfold":
            scores, events = self._cross_validate(candidates.data, task)
        else:
            assert self.by and isinstance(self._learner, HasCriteria)
            scores = self._learner.score(candidates, self.by)
        scores = np.where(np.isnan(scores), np.inf, scores)
        best = scores.min(axis=1, keepdims=True)
        # Error rates that are equal may differ by the rounding of their sums.
        is_best = scores <= best * (1 + 1e-12) if self.by == "kfold" else scores == best
        fits = TunedFits(candidates, is_best.argmax(axis=1), is_scored=best[:, 0] < np.inf)
        cause = f"{self.by} could score no grid value. Add values that smooth more"
        unscored = events_where(~fits.is_scored, data.indices, kind=NOT_FINITE, detail=cause)
        fits.events = join_events([candidates.events, events, unscored])
        return fits

    def _cross_validate(self, data: Datasets, task: Task) -> tuple[Array, Events]:
        """Return the mean loss (B, K) of each row under a fit to the other folds."""
        rows, total, events = np.arange(data.t.shape[1]), np.zeros(1), []
        for fold in range(min(self.folds, len(rows))):
            # Interleaved, so that a fold of evenly spaced inputs is not one gap.
            is_held = rows % self.folds == fold
            fits = self._learner.fit(data.take(rows[~is_held]), task)
            held = data.take(rows[is_held])
            (prediction,) = fits.predict(held)
            shares = data.shares[..., is_held]
            total = total + mean_loss(task.problem, prediction.y, held.t, shares)
            events += [fits.events, prediction.events]
        is_partial = np.isnan(total.sum(axis=1)) & np.isfinite(np.fmin.reduce(total, axis=1))
        events.append(events_where(is_partial, data.indices, _UNSCORED))
        return total, join_events(events)

    def rows(self, grid: Array) -> Grid:
        return Grid(NO_PARAMETER, np.zeros(1))

    def form(self, basis: Basis, grid: Array) -> Form:
        return self._learner.form(basis, grid)

    def cost(self, task: Task, points: int) -> Cost:
        cost, fits = self._learner.cost(task, points), 1 + self.folds * (self.by == "kfold")
        residuals = 32 * task.N * len(task.grid)
        return cost._replace(bytes=cost.bytes + residuals, flops=fits * cost.flops)

    def notes(self, task: Task) -> list[Note]:
        return self._learner.notes(task)


def untuned(learner: Learner) -> Learner:
    """Return the learner inside a tuned one, and any other learner itself."""
    return learner._learner if isinstance(learner, Tuned) else learner


class TunedFits(Fits):
    """One of the `candidates` for each dataset: that at the grid index `choice` (B,). K is 1.

    The fit to a dataset on which no candidate `is_scored` (B,) is a failed one.
    """

    def __init__(self, candidates: Fits, choice: np.ndarray, is_scored: Mask) -> None:
        super().__init__(candidates.data, candidates.task)
        self.candidates, self.choice, self.is_scored = candidates, choice, is_scored
        self.statistics = {name: select(v, choice) for name, v in candidates.statistics.items()}
        self.estimates = {name: select(v, choice) for name, v in candidates.estimates.items()}
        if weights := candidates.weights:
            self.weights = Weights(select(weights.values, choice), limit=weights.limit)

    def predict(self, *sets: Points) -> list[Prediction]:
        return [self._selected(each) for each in self.candidates.predict(*sets)]

    def _selected(self, whole: Prediction) -> Prediction:
        variances: Any = {
            name: lambda variance=variance: variance().select(self.choice)
            for name, variance in whole.variances.items()
        }
        offsets = None if whole.offsets is None else select(whole.offsets, self.choice)
        y = whole.y.select(self.choice)
        y.coefficients[~self.is_scored] = np.nan
        return Prediction(y, variances, offsets, whole.y, whole.events)

    def single(self, row: int, k: int) -> Fit | None:
        return self.candidates.single(row, self.choice[row]) if self.is_scored[row] else None
