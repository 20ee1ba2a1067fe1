"""Learners that pick their grid value on each dataset."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np

from simlab.bases.base import Basis
from simlab.common.arrays import Array, squared_norm
from simlab.common.errors import InputError, RunError, suggest
from simlab.common.keys import show
from simlab.common.losses import Loss
from simlab.common.moments import Moments
from simlab.common.settings import Settings
from simlab.common.uncertainty import Deviations
from simlab.learners.base import LEARNERS, NO_PARAMETER, Learner, check_regression
from simlab.learners.fits import Curves, Fits, Task
from simlab.problems.base import Datasets, Form
from simlab.problems.points import Points, TestSet

# Those for which a leverage tells what leaving a point out would do. For knn it does not.
TUNABLE = ("ridge", "kernel_ridge", "gp", "local", "smoothing_spline", "pcr")
_OWN_KEYS = ("of", "by", "folds", "penalize_intercept", "scaling")
# Closer to interpolation than this, 1 − leverage is rounding.
_LEAST_LEFT = 1e-9


class Tuning(Learner):
    """Its one row is the tuned fit. It measures the `choice`, and each candidate's `fixed_loss`."""

    @property
    def parameter(self) -> str:
        return NO_PARAMETER

    def rows(self, grid: Array) -> Array:
        return np.zeros(1)

    def derive(
        self, terms: Mapping[str, Array], moments: Mapping[str, Moments]
    ) -> dict[str, Array]:
        best_fixed, shares = moments["fixed_loss"].average.min(axis=-1), moments["choice"].average
        return {
            "best_fixed_loss": best_fixed,
            "tuning_cost": terms["excess_loss"] - best_fixed,
            "edge_share": shares[..., sorted({0, shares.shape[-1] - 1})].sum(axis=-1),
        }

    def derive_deviations(
        self, deviations: Deviations, moments: Mapping[str, Moments], nodes: TestSet
    ) -> Deviations:
        # The best fixed value gives fits much like the tuned ones, so the nodes err alike on both.
        return {"best_fixed_loss": deviations["excess_loss"]}


def indicators_of(choice: np.ndarray, grid: Array) -> Array:
    """The measure `choice` (B, 1, K), from each dataset's place in the grid."""
    return (choice[:, None, None] == np.arange(len(grid))).astype(float)


class TunedSmoother(Tuning):
    """A smoother at the grid value with the lowest leave-one-out or GCV score."""

    smoother: Any
    by: Literal["loo", "gcv"]

    uses_basis = False

    @classmethod
    def read(cls, settings: Settings, loss: Loss) -> Learner:
        check_regression(settings, loss)
        name, by = show(settings["learner.of"]), show(settings["learner.by"])
        if name not in TUNABLE:
            raise InputError(f"learner.of: {name} cannot be tuned here. {suggest('', TUNABLE)}")
        if by not in ("loo", "gcv"):
            raise InputError(f"learner.by: {by} is not for {name}. Choose loo or gcv.")
        smoother = settings.read(LEARNERS.classes[name], "learner", _OWN_KEYS)
        return (_TunedOnBasis if smoother.uses_basis else cls)(smoother=smoother, by=by)  # type: ignore[arg-type]

    @property
    def tuned_parameter(self) -> str:
        return str(self.smoother.parameter)

    def unused_keys(self) -> dict[str, str]:
        return dict.fromkeys(_OWN_KEYS[2:], "learner.of is not ridge")

    def check(self, task: Task) -> None:
        self.smoother.check(task)

    def cautions(self, task: Task) -> list[str]:
        return list(self.smoother.cautions(task))

    def remarks(self, task: Task) -> list[str]:
        return list(self.smoother.remarks(task))

    def form(self, basis: Basis, grid: Array) -> Form:
        return self.smoother.form(basis, grid)

    def scratch(self, N: int, K: int) -> int:
        return int(self.smoother.scratch(N, K))

    def flops(self, N: int, K: int, points: int, dim: int) -> int:
        return int(self.smoother.flops(N, K, points, dim))

    def fit(self, data: Datasets, task: Task) -> Fits:
        fits = self.smoother.fit(data, task)
        residuals, left = (
            fits.predict(fits.train)[0].values() - data.t[:, None],
            1 - fits.leverages(),
        )
        left = left if self.by == "loo" else left.mean(axis=2, keepdims=True)
        is_sound = (left > _LEAST_LEFT).all(axis=2)
        if not is_sound.any(axis=1).all():
            raise RunError(
                f"grid: every value passes through some point exactly, so {self.by} has nothing to "
                "score. Add values that smooth more."
            )
        scores = np.where(is_sound, squared_norm(residuals / left), np.inf)
        return _Chosen(fits, scores.argmin(axis=1))


class _TunedOnBasis(TunedSmoother):
    uses_basis = True


class _Chosen(Fits):
    def __init__(self, candidates: Fits, choice: np.ndarray) -> None:
        super().__init__(candidates.data, candidates.task)
        self._candidates, self._choice, self._all = candidates, choice, dict[Points, Array]()
        self.terms["choice"] = indicators_of(choice, self.task.grid)
        self.terms["degrees_of_freedom"] = self._pick(candidates.terms["degrees_of_freedom"])

    @property
    def grid_values(self) -> Array:
        return self.task.grid[self._choice, None]

    def predict(self, *sets: Points) -> list[Curves]:
        found = [curves.values() for curves in self._candidates.predict(*sets)]
        self._all |= dict(zip(sets, found, strict=True))
        self.incidents |= self._candidates.incidents
        return [Curves(self._pick(y)) for y in found]

    def measures(self, measure: TestSet) -> dict[str, Array]:
        if measure not in self._all:
            self.predict(measure)
        losses = measure.squared_loss(measure.error(self._all.pop(measure)))
        return self.terms | {"fixed_loss": losses[:, None]}

    def _single(self, row: int, k: int) -> tuple[Callable[[Array], Array], Array | None]:
        return self._candidates._single(row, self._choice[row])

    def _pick(self, values: Array) -> Array:
        return values[np.arange(len(self._choice)) % len(values), self._choice, None]
