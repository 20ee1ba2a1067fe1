"""Criteria that score each fit from its own data. They tune a learner, and estimate its error."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, TypeGuard

import numpy as np

from simlab.core import limits
from simlab.core.arrays import Array, ratio
from simlab.core.curves import Curves
from simlab.core.errors import InputError
from simlab.core.losses import Squared
from simlab.core.notes import Events, join_events
from simlab.core.points import Datasets
from simlab.core.problem import Need, mean_loss, row_losses
from simlab.learners.base import ChoosesGridValue, HasLeverageFormula, Learner
from simlab.learners.fits import Fits, HasLeverages, Task
from simlab.learners.folds import cross_validation_folds
from simlab.learners.linear.ridge import Ridge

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
    """A way to score fits. It either `tunes` a learner, or is reported as a metric."""

    name: ClassVar[str]
    # Whether the score has a standard error.
    has_error: ClassVar[bool] = True

    tunes: bool = False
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
        """Refuse a metric that would test a fit on rows that are related to its own."""
        # A tuning that leaks is still scored truly, but an estimate that leaks would mislead.
        if not self.tunes:
            self._require(Need.INDEPENDENT_ROWS, task)

    @property
    def _subject(self) -> str:
        return f"{'learner.by' if self.tunes else 'metrics'}: {self.name}"

    def _require(self, need: Need, task: Task) -> None:
        task.problem.require(need, self._subject, "Use kfold.")

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"{self._subject} {reason} Use kfold.")


class KFold(Criterion):
    """The mean loss of each row under a fit to the other folds (ESL section 7.10.1)."""

    name = "kfold"

    def check(self, learner: Learner, task: Task) -> None:
        if self.folds > task.N:
            key = "learner.folds" if self.tunes else "folds"
            raise InputError(f"{key}: {self.folds} is over N = {task.N}. Use fewer.")
        _check_smaller(learner, task, task.N - math.ceil(task.N / self.folds))

    def refits(self, learner: Learner, task: Task) -> int:
        return self.folds

    def score(self, learner: Learner, fits: Fits) -> Score:
        task = fits.task
        losses = []
        weights = []
        events = []
        for train, held in cross_validation_folds(fits.data, self.folds):
            refits = learner.fit(train, task)
            (prediction,) = refits.predict(held)
            losses.append(mean_loss(task.problem, prediction.y, held.t, held.shares))
            weights.append(held.weights.sum(axis=-1))
            events += [refits.events, prediction.events]
        if not losses:
            return Score(np.full((len(fits.data.t), len(learner.rows(task.grid).values)), np.nan))
        of_folds = np.stack(np.broadcast_arrays(*weights), axis=-1)
        return Score.mean(np.stack(losses, axis=-1), of_folds, join_events(events))


class LeaveOneOut(Criterion):
    """Cross-validation with a fold for each row: from the leverages, or else by N more fits.

    Without row n, its residual is divided by 1 − leverageₙ (ESL section 5.5.1).
    """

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
            _check_smaller(learner, task, task.N - 1)

    def refits(self, learner: Learner, task: Task) -> int:
        return 0 if _has_formula(learner, task) else task.N

    def score(self, learner: Learner, fits: Fits) -> Score:
        data = fits.data
        problem = fits.task.problem
        if not _has_formula(learner, fits.task):
            return KFold(folds=data.t.shape[1]).score(learner, fits)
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
        self._require(Need.NEW_POINTS, task)

    def score(self, learner: Learner, fits: Fits) -> Score:
        problem = fits.task.problem
        size = self.validation_size or fits.task.N
        held = problem.new_points(fits.data.indices, size, to_validate=True)
        (prediction,) = fits.predict(held)
        losses = row_losses(problem, prediction.y, held.t)
        return Score.mean(losses, held.weights, prediction.events)


class Bootstrap632(Criterion):
    """0.368 of the training error, and 0.632 of each row's loss under resamples without it.

    A resample holds 1 − 1/e = 0.632 of the rows (Efron, 1983; ESL section 7.11).
    """

    name = "bootstrap632"

    def check(self, learner: Learner, task: Task) -> None:
        self._check_rows_are_independent(task)
        if isinstance(learner, ChoosesGridValue) and len(task.grid) > 1:
            raise self._refusal("repeats rows, which would mislead the tuning inside the learner.")

    def refits(self, learner: Learner, task: Task) -> int:
        return _RESAMPLES

    def score(self, learner: Learner, fits: Fits) -> Score:
        data = fits.data
        problem = fits.task.problem
        events = []
        B, n = data.t.shape
        total = np.zeros(1)
        count = np.zeros(1)
        sizes = n if data.sizes is None else data.sizes[:, None]
        for resample in range(_RESAMPLES):
            uniform = problem.streams.uniform(f"resample {resample}", data.indices, n)
            rows = (uniform * sizes).astype(int)
            refits = learner.fit(data.take_each(rows, data.sizes), fits.task)
            (prediction,) = refits.predict(data)
            is_out = np.ones((B, n + 1), dtype=bool)
            np.put_along_axis(is_out, np.where(np.arange(n) < sizes, rows, n), False, axis=1)
            losses = row_losses(problem, prediction.y, data.t)
            total = total + losses * is_out[:, None, :n]
            count = count + is_out[:, :n]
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
        d = _parameters(fits)
        assert d is not None
        return Score(self._corrected(training_error(fits), d, fits))

    @abstractmethod
    def _corrected(self, error: Array, d: Array, fits: Fits) -> Array: ...


class GeneralisedCrossValidation(_FromParameters):
    """The training error over (1 − d/N)² (Craven and Wahba, 1979; ESL section 7.10.1)."""

    name = "gcv"

    def score(self, learner: Learner, fits: Fits) -> Score:
        if not _has_formula(learner, fits.task):
            return super().score(learner, fits)
        # These keep their digits where a fit nearly interpolates.
        residuals, left = learner.residuals(fits, pooled=True)
        return Score(Curves((residuals / left) ** 2).integral(fits.data.shares))

    def _corrected(self, error: Array, d: Array, fits: Fits) -> Array:
        return _unless_interpolating(error / (1 - d / fits.data.t.shape[1]) ** 2, d, fits.data)


class MallowsCp(_FromParameters):
    """The training error plus 2 d sd²/N, with the true noise (Mallows, 1973; ESL section 7.5).

    In general the correction is 2 Σ cov(yₙ, tₙ)/N, which for a linear fit is 2 Σ leverageₙ·sdₙ²/N.
    """

    name = "cp"

    def check(self, learner: Learner, task: Task) -> None:
        self._require(Need.KNOWN_NOISE, task)
        super().check(learner, task)
        noise_varies = np.ptp(task.problem.datasets(range(1)).sd) > 0
        if noise_varies and not isinstance(_trial(learner, task), HasLeverages):
            raise self._refusal("needs one level of noise, unless the fit is linear in t.")

    def _corrected(self, error: Array, d: Array, fits: Fits) -> Array:
        noise = fits.data.sd**2
        if isinstance(fits, HasLeverages):
            total = fits.leverages().integral(noise)
        else:
            total = d * noise[:, :1]
        return error + 2 * total / noise.shape[1]


class Akaike(_FromParameters):
    """N ln(training error) + 2d, which is for normal noise of an unknown level (Akaike, 1974)."""

    name = "aic"

    def _price(self, N: int) -> float:
        return 2

    def _corrected(self, error: Array, d: Array, fits: Fits) -> Array:
        N = fits.data.t.shape[1]
        return _unless_interpolating(N * np.log(error + 1e-300) + self._price(N) * d, d, fits.data)


class Schwarz(Akaike):
    """N ln(training error) + d ln N (Schwarz, 1978)."""

    name = "bic"

    def _price(self, N: int) -> float:
        return float(np.log(N))


class Evidence(Criterion):
    """The marginal likelihood of ridge's λ (PRML eq. 3.86), negated."""

    name = "evidence"
    has_error = False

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
        KFold,
        LeaveOneOut,
        Validation,
        Bootstrap632,
        GeneralisedCrossValidation,
        MallowsCp,
        Akaike,
        Schwarz,
        Evidence,
    )
}


def training_error(fits: Fits) -> Array:
    """Return the mean loss (B, K) of each fit on its own rows."""
    data = fits.data
    return mean_loss(fits.task.problem, fits.predict(data)[0].y, data.t, data.shares)


def _check_smaller(learner: Learner, task: Task, rows: int) -> None:
    """Refuse a learner that cannot be fitted to the rows that cross-validation leaves."""
    try:
        learner.bind(replace(task, N=rows))
    except InputError as error:
        error.args = (f"{error} Cross-validation fits to {rows:,} of the {task.N:,} rows.",)
        raise


def _has_formula(learner: Learner, task: Task) -> TypeGuard[HasLeverageFormula]:
    """Return whether the leverages give the error of leaving out each row."""
    return isinstance(learner, HasLeverageFormula) and learner.has_residuals(task)


def _trial(learner: Learner, task: Task) -> Fits:
    with np.errstate(all="ignore"):
        return learner.bind(task).fit(task.problem.datasets(range(1)), task)


def _parameters(fits: Fits) -> Array | None:
    """Return the trace (B, K) of a linear fit, or the number of a sparse fit's weights.

    See ESL section 7.6 for the trace, and Zou, Hastie and Tibshirani (2007) for the lasso.
    """
    if "nonzeros" in fits.statistics and fits.task.design:
        return fits.statistics["nonzeros"] + fits.task.design.intercept
    return fits.statistics.get("degrees_of_freedom")


def _unless_interpolating(score: Array, d: Array, data: Datasets) -> Array:
    return np.where(d < data.t.shape[1] - 1e-6, score, np.nan)
