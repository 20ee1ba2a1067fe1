"""Criteria that score each fit from its own data. They tune a learner, and estimate its error."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from simlab.common import limits
from simlab.common.arrays import Array, ratio
from simlab.common.curves import Curves
from simlab.common.errors import InputError
from simlab.common.losses import Squared
from simlab.common.notes import Events, join_events
from simlab.learners.base import HasLeverageFormula, Learner
from simlab.learners.fits import Fits, HasLeverages, Task
from simlab.learners.linear.ridge import Ridge
from simlab.problems.base import mean_loss, row_losses
from simlab.problems.points import Datasets, padded
from simlab.problems.simulated import has_known_noise
from simlab.problems.table import Table

_RESAMPLES = 50


class Score(NamedTuple):
    """A `value` (B, K) for each fit, of which less is better, and NaN where there is none.

    A mean over `parts` has their losses (B, K, F) and their weights (B, F), which give its error.
    """

    value: Array
    parts: tuple[Array, Array] | None = None
    events: Events = {}  # noqa: RUF012

    @classmethod
    def mean(cls, losses: Array, weights: Array, events: Events | None = None) -> "Score":
        """Average the losses of folds or of rows."""
        shares = weights / weights.sum(axis=-1, keepdims=True)
        return cls(Curves(losses).integral(shares), (losses, shares), events or {})

    @property
    def se(self) -> Array:
        """The standard error (B, K), as if the parts were independent."""
        assert self.parts is not None
        losses, shares = self.parts
        spread = Curves((losses - self.value[..., None]) ** 2).integral(shares)
        return np.sqrt(spread / (np.count_nonzero(shares, axis=-1, keepdims=True) - 1))


@dataclass(frozen=True)
class Criterion(ABC):
    """A way to score fits. `key` is the setting that asked for it, for messages."""

    name: ClassVar[str]
    # Whether the score estimates the expected loss, and whether it has a standard error.
    estimates_loss: ClassVar[bool] = True
    has_error: ClassVar[bool] = True

    key: str
    folds: int = 5
    validation_size: int | None = None

    def check(self, learner: Learner, task: Task) -> None:  # noqa: B027
        """Refuse a learner or a task for which the criterion is not defined."""

    def refits(self, learner: Learner, task: Task) -> int:
        """Return how many further fits each dataset takes."""
        return 0

    @abstractmethod
    def score(self, learner: Learner, fits: Fits) -> Score:
        """Score the fits that this learner made."""

    def _check_rows_are_independent(self, task: Task) -> None:
        """A tuning that leaks is still scored truly, but an estimate that leaks would mislead."""
        if (
            self.key == "metrics"
            and isinstance(task.problem, Table)
            and task.problem.has_related_rows
        ):
            raise self._refusal("would read too low, as this table has groups, copies or a time.")

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"{self.key}: {self.name} {reason} Use kfold.")


class KFold(Criterion):
    """The mean loss of each row under a fit to the other folds."""

    name = "kfold"

    def check(self, learner: Learner, task: Task) -> None:
        if (folds := self._count(task)) > task.N or task.N < 2:
            key = "folds" if self.key == "metrics" else "learner.folds"
            raise InputError(f"{key}: {folds} is over N = {task.N}. Use fewer.")
        learner.bind(replace(task, N=task.N + task.N // -folds))

    def _count(self, task: Task) -> int:
        return self.folds

    def refits(self, learner: Learner, task: Task) -> int:
        return self._count(task)

    def score(self, learner: Learner, fits: Fits) -> Score:
        task, losses, weights, events = fits.task, [], [], []
        for train, held in _folds(fits.data, self.folds):
            refits = learner.fit(train, task)
            (prediction,) = refits.predict(held)
            losses.append(mean_loss(task.problem, prediction.y, held.t, held.shares))
            weights.append(held.weights.sum(axis=-1))
            events += [refits.events, prediction.events]
        if not losses:
            return Score(np.full((len(fits.data.t), len(learner.rows(task.grid).values)), np.nan))
        return Score.mean(
            np.stack(losses, axis=-1),
            np.stack(np.broadcast_arrays(*weights), axis=-1),
            join_events(events),
        )


class LeaveOneOut(KFold):
    """Cross-validation with a fold for each row: from the leverages, or else by N more fits."""

    name = "loo"

    def check(self, learner: Learner, task: Task) -> None:
        self._check_rows_are_independent(task)
        if self.refits(learner, task) > limits.LEAVE_ONE_OUT_FITS:
            raise self._refusal(
                f"would fit this learner {task.N:,} times to each dataset, and the limit is "
                f"{limits.LEAVE_ONE_OUT_FITS:,}."
            )
        if task.N < 2:
            raise InputError("N: one point leaves nothing to fit to. Set N=2 or more.")
        if self.refits(learner, task):
            super().check(learner, task)

    def _count(self, task: Task) -> int:
        return task.N

    def refits(self, learner: Learner, task: Task) -> int:
        is_closed = isinstance(learner, HasLeverageFormula) and learner.has_residuals(task)
        return 0 if is_closed else task.N

    def score(self, learner: Learner, fits: Fits) -> Score:
        data, problem = fits.data, fits.task.problem
        if self.refits(learner, fits.task):
            return KFold(self.key, data.t.shape[1]).score(learner, fits)
        assert isinstance(learner, HasLeverageFormula)
        residuals, left = learner.residuals(fits)
        errors = residuals / left
        if isinstance(problem.loss, Squared):
            return Score.mean(errors**2, data.weights)
        left_out = Curves(data.t[:, None] - errors)
        return Score.mean(row_losses(problem, left_out, data.t), data.weights)


class Validation(Criterion):
    """The mean loss on new points from the training distribution: N, unless a size is given."""

    name = "validation"

    def check(self, learner: Learner, task: Task) -> None:
        if isinstance(task.problem, Table):
            raise self._refusal("needs new points, and a table has none.")

    def score(self, learner: Learner, fits: Fits) -> Score:
        problem, size = fits.task.problem, self.validation_size or fits.task.N
        held = problem.new_points(fits.data.indices, size, to_validate=True)
        (prediction,) = fits.predict(held)
        losses = row_losses(problem, prediction.y, held.t)
        return Score.mean(losses, held.weights, prediction.events)


class Bootstrap632(Criterion):
    """0.368 of the training error, and 0.632 of each row's loss under resamples without it."""

    name = "bootstrap632"

    def check(self, learner: Learner, task: Task) -> None:
        self._check_rows_are_independent(task)
        if len(learner.rows(task.grid).values) < len(task.grid):
            raise self._refusal("repeats rows, which would mislead the tuning inside the learner.")

    def refits(self, learner: Learner, task: Task) -> int:
        return _RESAMPLES

    def score(self, learner: Learner, fits: Fits) -> Score:
        data, problem, events = fits.data, fits.task.problem, []
        (B, n), total, count = data.t.shape, np.zeros(1), np.zeros(1)
        sizes = n if data.sizes is None else data.sizes[:, None]
        for resample in range(_RESAMPLES):
            uniform = problem.streams.uniform(f"resample {resample}", data.indices, n)
            rows = (uniform * sizes).astype(int)
            refits = learner.fit(data.take_each(rows, data.sizes), fits.task)
            (prediction,) = refits.predict(data)
            is_out = np.ones((B, n + 1), dtype=bool)
            np.put_along_axis(is_out, np.where(np.arange(n) < sizes, rows, n), False, axis=1)
            losses = row_losses(problem, prediction.y, data.t)
            total, count = total + losses * is_out[:, None, :n], count + is_out[:, :n]
            events += [refits.events, prediction.events]
        own = row_losses(problem, fits.predict(data)[0].y, data.t)
        losses = 0.368 * own + 0.632 * ratio(total, count[:, None])
        return Score.mean(losses, data.weights * (count > 0), join_events(events))


class _FromParameters(Criterion):
    """A correction of the mean squared training error, by the number of parameters d."""

    has_error = False

    def check(self, learner: Learner, task: Task) -> None:
        if not isinstance(task.problem.loss, Squared):
            raise self._refusal("is for the squared loss.")
        self._check_rows_are_independent(task)
        if _parameters(_trial(learner, task)) is None:
            raise self._refusal("needs the number of parameters, which this learner does not have.")

    def score(self, learner: Learner, fits: Fits) -> Score:
        data, d = fits.data, _parameters(fits)
        error = mean_loss(fits.task.problem, fits.predict(data)[0].y, data.t, data.shares)
        assert d is not None
        return Score(self._corrected(error, d, fits))

    @abstractmethod
    def _corrected(self, error: Array, d: Array, fits: Fits) -> Array: ...


class GeneralisedCrossValidation(_FromParameters):
    """The training error over (1 − d/N)²."""

    name = "gcv"

    def score(self, learner: Learner, fits: Fits) -> Score:
        if not (isinstance(learner, HasLeverageFormula) and learner.has_residuals(fits.task)):
            return super().score(learner, fits)
        # These keep their digits where a fit nearly interpolates.
        residuals, left = learner.residuals(fits, pooled=True)
        return Score(Curves((residuals / left) ** 2).integral(fits.data.shares))

    def _corrected(self, error: Array, d: Array, fits: Fits) -> Array:
        return _unless_interpolating(error / (1 - d / fits.data.t.shape[1]) ** 2, d, fits.data)


class MallowsCp(_FromParameters):
    """The training error plus 2 d sd²/N, with the true noise. If it varies, leverages weigh it."""

    name = "cp"

    def check(self, learner: Learner, task: Task) -> None:
        if not has_known_noise(task.problem):
            raise self._refusal("needs the true level of the noise, above 0 at every x.")
        super().check(learner, task)
        noise_varies = np.ptp(task.problem.datasets(range(1)).sd) > 0
        if noise_varies and not isinstance(_trial(learner, task), HasLeverages):
            raise self._refusal("needs one level of noise, unless the fit is linear in t.")

    def _corrected(self, error: Array, d: Array, fits: Fits) -> Array:
        noise = fits.data.sd**2
        total = (
            fits.leverages().integral(noise) if isinstance(fits, HasLeverages) else d * noise[:, :1]
        )
        return error + 2 * total / noise.shape[1]


class Akaike(_FromParameters):
    """N ln(training error) + 2d, which is for normal noise of an unknown level."""

    name, estimates_loss = "aic", False

    def _price(self, N: int) -> float:
        return 2

    def _corrected(self, error: Array, d: Array, fits: Fits) -> Array:
        N = fits.data.t.shape[1]
        return _unless_interpolating(N * np.log(error + 1e-300) + self._price(N) * d, d, fits.data)


class Schwarz(Akaike):
    """N ln(training error) + d ln N."""

    name = "bic"

    def _price(self, N: int) -> float:
        return float(np.log(N))


class Evidence(Criterion):
    """The marginal likelihood of ridge's λ (eq. 3.86), negated."""

    name, estimates_loss, has_error = "evidence", False, False

    def check(self, learner: Learner, task: Task) -> None:
        if not isinstance(learner, Ridge):
            raise self._refusal("is only for ridge.")
        task.require(task.grid > 0, "evidence scores only λ above 0. Use a small one.")

    def score(self, learner: Learner, fits: Fits) -> Score:
        assert isinstance(learner, Ridge)
        return Score(learner.negated_evidence(fits))


CRITERIA: dict[str, type[Criterion]] = {
    kind.name: kind
    for kind in (
        *(KFold, LeaveOneOut, Validation, Bootstrap632),
        *(GeneralisedCrossValidation, MallowsCp, Akaike, Schwarz, Evidence),
    )
}


def _trial(learner: Learner, task: Task) -> Fits:
    with np.errstate(all="ignore"):
        return learner.bind(task).fit(task.problem.datasets(range(1)), task)


def _parameters(fits: Fits) -> Array | None:
    """Return the trace (B, K) of a linear fit, or the number of a sparse fit's weights."""
    if "nonzeros" in fits.statistics and fits.task.design:
        return fits.statistics["nonzeros"] + fits.task.design.intercept
    return fits.statistics.get("degrees_of_freedom")


def _unless_interpolating(score: Array, d: Array, data: Datasets) -> Array:
    return np.where(d < data.t.shape[1] - 1e-6, score, np.nan)


def _folds(data: Datasets, count: int) -> Iterator[tuple[Datasets, Datasets]]:
    """Yield the rows to fit to, and the rows to test on.

    The rows of a group stay in one fold, and rows in time are tested after those that are fitted.
    """
    B, n = data.t.shape
    if data.times is None and (data.units is None or _are_distinct(data.units)):
        for fold in range(min(count, n)):
            # Interleaved, so that a fold of evenly spaced inputs is not one gap.
            is_held = np.arange(n) % count == fold
            yield data.take(np.flatnonzero(~is_held)), data.take(np.flatnonzero(is_held))
        return
    sizes = np.full(B, n) if data.sizes is None else data.sizes
    keys = data.units if data.times is None else data.times
    ranks = [
        _ranks(key[:size], data.times is not None) for key, size in zip(keys, sizes, strict=True)
    ]
    for fold in range(count):
        if data.times is None:
            masks = [(rank % count != fold, rank % count == fold) for rank in ranks]
        else:
            periods = (rank * (count + 1) // len(rank) for rank in ranks)
            masks = [(period <= fold, period == fold + 1) for period in periods]
        if all(train.any() and held.any() for train, held in masks):
            train, held = (
                [np.flatnonzero(mask) for mask in side] for side in zip(*masks, strict=True)
            )
            yield data.take_each(*padded(train)), data.take_each(*padded(held))


def _are_distinct(units: np.ndarray) -> bool:
    return bool(np.diff(np.sort(units, axis=1), axis=1).all())


def _ranks(keys: np.ndarray, by_value: bool) -> np.ndarray:
    """Number the rows alike if their keys are equal: by value, or else as they first appear."""
    if by_value:
        return np.searchsorted(np.sort(keys), keys)
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[places]
