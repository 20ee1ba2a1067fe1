"""Datasets from the user's own function, which draws a whole dataset and may state its truth."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from simlab.core import interruptions, limits
from simlab.core.arrays import Array, as_number
from simlab.core.errors import FAILURES, InputError, describe
from simlab.core.losses import LOSSES, Brier, Loss, Squared, are_probabilities, as_truth
from simlab.core.points import Datasets, TestSet, contrasts_of
from simlab.core.problem import Config, Description, Domain, Features, Need, Problem, rounding_of
from simlab.core.streams import Streams
from simlab.core.words import listed
from simlab.engines.base import Engine
from simlab.engines.experiment import Experiment
from simlab.simulation.descriptions import describe_generated
from simlab.simulation.engines import DatasetEngine
from simlab.simulation.integration.nodes import USUAL_NODES
from simlab.simulation.samplers import check_random, check_repeatable

_RULE = "It must take (rng, n), and give x (n, d), t (n,) and perhaps a mapping of true values."
# The test points come from at least so many datasets, which are the parts for their error.
_TEST_PARTS = 32
# With so many parts, chance exceeds this many standard errors about once in a million runs.
_SURE = 6
_TRIAL_POINTS, _MOST_TRIAL_DATASETS = 2_000, 20


class Drawn(NamedTuple):
    """One dataset: x (n, d), t (n,), its true values, and any true mean `h` at points (P, d)."""

    x: Array
    t: np.ndarray
    truth: dict[str, float]
    h: Callable[[Array], Array] | Array | None


@dataclass(frozen=True)
class Generated(Problem):
    """`function(rng, n)` gives each dataset, which has `N` rows. Most functions have N = n.

    Predictions are tested on `nodes` points from further datasets.
    """

    loss: Loss
    N: int
    streams: Streams
    function: Callable[..., Any]
    n: int
    nodes: int

    @classmethod
    def of(
        cls,
        function: Callable[..., Any],
        n: int,
        loss: Loss = LOSSES["squared"],
        seed: int = 0,
        nodes: int | None = None,
    ) -> "Generated":
        """Return the problem, after checking that its function can be repeated."""
        limits.check_memory("N", 48 * n, f"a dataset of {n:,} points", "N")

        def content(rng: np.random.Generator) -> bytes:
            drawn = _drawn(function, rng, n)
            return drawn.x.tobytes() + drawn.t.tobytes()

        check_repeatable("data", content)
        check_random("data", content, "dataset")
        first = _drawn(function, Streams(0).generator("trial", 0), n)
        if first.t.dtype.kind not in "fiub" and not loss.classifies:
            raise InputError("data: the targets are text. Set loss=zero_one, log or brier.")
        return cls(loss, len(first.t), Streams(seed), function, n, nodes or USUAL_NODES)

    def engine(self, experiment: Experiment, name: str) -> Engine:
        if name != "monte_carlo":
            self.require(Need.SEPARATE_NOISE, f"engine: {name}", "Remove it.")
        return DatasetEngine(experiment)

    @cached_property
    def lacks(self) -> dict[Need, str]:
        reasons = {
            Need.SEPARATE_NOISE: "needs h, inputs and noise apart, and your function draws them "
            "together",
            Need.KNOWN_NOISE: "needs the true level of the noise, which your function does not "
            "give",
        }
        if not self.knows_h:
            reasons[Need.TRUE_MEAN] = "needs the true mean h, which your function does not give"
        return reasons

    def describe(self, config: Config) -> Description:
        return describe_generated(config, self._trial[0].truth, self.knows_h)

    @property
    def knows_h(self) -> bool:
        """Whether the function gives the true mean of t."""
        return self._trial[0].h is not None

    @cached_property
    def _trial(self) -> list[Drawn]:
        """A few datasets that are the same for any seed."""
        count = int(np.clip(_TRIAL_POINTS // self.N, 2, _MOST_TRIAL_DATASETS))
        return self._draw(Streams(0), "trial", range(count))

    @cached_property
    def classes(self) -> np.ndarray:
        if not self.loss.classifies:
            return np.empty(0)
        # A rare class may be in none of the trial's datasets.
        drawn = [*self._trial, *self._draw(Streams(0), "classes", range(self.nodes // self.N))]
        labels = np.unique([each.t for each in drawn])
        if not 2 <= len(labels) <= limits.CATEGORIES or (
            labels.dtype.kind == "f" and (labels % 1).any()
        ):
            raise InputError(
                f"data: the targets have {len(labels):,} different values, which are no classes. "
                "Set loss=squared, or give labels."
            )
        return labels

    @cached_property
    def domain(self) -> Domain:
        x = np.concatenate([each.x for each in self._trial])
        known = x[np.isfinite(x)]
        return Domain.around(known if known.size else np.zeros(1), x.shape[1])

    @cached_property
    def rounding_level(self) -> float:
        return 0.0 if self.loss.classifies else rounding_of(np.nan_to_num(self._trial[0].t))

    def datasets(self, indices: range) -> Datasets:
        drawn = self._draw(self.streams, "data", indices)
        x = np.array([each.x for each in drawn])
        t = np.array([each.t for each in drawn])
        truths = [each.truth | {"h": each.h} if callable(each.h) else each.truth for each in drawn]
        return Datasets(x, indices=indices, t=t if self.loss.classifies else t * 1.0, truths=truths)

    def new_points(self, indices: range, count: int, to_validate: bool = False) -> Datasets:
        sets = math.ceil(count / self.N)
        purpose = "validation" if to_validate else "new points"
        drawn = self._draw(self.streams, purpose, range(indices.start * sets, indices.stop * sets))
        shape = len(indices), sets * self.N
        x = np.reshape([each.x for each in drawn], (*shape, drawn[0].x.shape[1]))
        t = np.reshape([each.t for each in drawn], shape)
        return Datasets(x[:, :count], indices=indices, t=t[:, :count])

    def _draw(self, streams: Streams, purpose: str, indices: range) -> list[Drawn]:
        drawn = [_drawn(self.function, rng, self.n) for rng in streams.generators(purpose, indices)]
        for index, each in zip(indices, drawn, strict=True):
            if each.x.shape != (self.N, drawn[0].x.shape[1]):
                raise InputError(
                    f"data: dataset {index} has the shape {each.x.shape}, and others have "
                    f"{self.N} rows. Give all one shape, and leave rows out in your method."
                )
        return drawn

    def fingerprint(self) -> Array:
        return np.nan_to_num(self._trial[0].x[:8, :1]).ravel()

    def test_set(self, basis: Features | None, exact: bool = False) -> TestSet:
        nodes = self._test_points
        if not (basis and basis.fixed and isinstance(self.loss, Squared)):
            return nodes
        if _TEST_PARTS * (basis.size + 1) >= nodes.size:
            return nodes
        # A fit then costs the same however many points there are. The weights must sum to 1.
        folded = nodes.folded(basis.checked)
        rows = len(folded.weights)
        features = folded.features * np.sqrt(rows)
        truth = folded.truth * np.sqrt(rows)
        return replace(folded, features=features, truth=truth, weights=folded.weights / rows)

    @cached_property
    def _test_points(self) -> TestSet:
        """Take equally many rows from each of several datasets, whose rows may be dependent."""
        self._check_one_population()
        count = max(math.ceil(self.nodes / self.N), _TEST_PARTS)
        size = math.ceil(self.nodes / count)
        rng = self.streams.generator("test rows", 0)
        taken = []
        for index in range(count):
            (each,) = self._draw(self.streams, "nodes", range(index, index + 1))
            rows = rng.permutation(self.N)[:size]
            h = each.h(each.x) if callable(each.h) else each.h
            taken.append((each.x[rows], each.t[rows], each.t[rows] if h is None else h[rows]))
        x, t, h = map(np.concatenate, zip(*taken, strict=True))
        parts = np.arange(len(t)) // size % _TEST_PARTS
        weights = np.full(len(t), 1 / len(t))
        truth, noise = self._truth_and_noise(t, h)
        contrasts = contrasts_of(parts, weights)
        nodes = TestSet(x, weights=weights, truth=truth, parts=parts, contrasts=contrasts)
        return replace(nodes, noise=float(noise.mean()), noise_deviations=nodes.deviations(noise))

    def _truth_and_noise(self, t: np.ndarray, h: Array) -> tuple[Array, Array]:
        """Return what the fits are compared with (Q, C), and the loss (Q,) of predicting that."""
        loss, observed = self.loss, as_truth(t, self.classes)
        if not loss.allows(observed).all():
            raise InputError(f"data: gave a target that the {loss.label} cannot score. Mend it.")
        if not self.knows_h:
            return observed, np.zeros(len(t))
        truth = h.reshape(len(t), -1)
        if loss.classifies and h.ndim == 1:
            truth = np.stack([1 - h, h], axis=1)
        is_valid = are_probabilities(truth) if loss.classifies else loss.allows(truth)
        if truth.shape != observed.shape or not is_valid.all():
            raise InputError(
                "data: h must be the mean of t, or the probability of the second of two classes, "
                "or a column for each class, in sorted order. Mend it, or leave it out."
            )
        if h.ndim == 2:
            self._check_order_of_classes(truth, observed)
        if loss.classifies:
            return truth, loss.least(truth)
        return truth, loss.of(loss.encode(truth), observed)

    def _check_order_of_classes(self, truth: Array, observed: Array) -> None:
        """Refuse probabilities whose Brier score on the labels is not the one that they imply."""
        brier = Brier()
        gaps = brier.of(truth, observed) - brier.least(truth)
        # Neighbouring rows come from one dataset, and may be dependent.
        means = np.array([each.mean() for each in np.array_split(gaps, _TEST_PARTS)])
        if means.mean() > _SURE * means.std(ddof=1) / np.sqrt(_TEST_PARTS) + 1e-9:
            raise InputError(
                "data: the labels do not follow the probabilities that h gives. Give its columns "
                f"in the sorted order of the labels: {listed([*map(str, self.classes)])}."
            )

    def _check_one_population(self) -> None:
        x = self._trial[0].x
        means = [each.h(x) for each in self._trial if callable(each.h)]
        if not all(np.allclose(each, means[0], equal_nan=True) for each in means):
            raise InputError(
                "data: h differs between datasets, so predictions have no one truth to be tested "
                "against. Draw the parameters of h once, outside the function."
            )


def _drawn(function: Callable[..., Any], rng: np.random.Generator, n: int) -> Drawn:
    try:
        answer = function(rng, n)
        if not isinstance(answer, tuple | list) or len(answer) not in (2, 3):
            raise TypeError(f"it gave {answer!r:.30}")
        t = np.asarray(answer[1])
        truth = dict(answer[2]) if len(answer) == 3 else {}
        given = np.empty((len(t), 0)) if answer[0] is None else np.asarray(answer[0], dtype=float)
        x = given[:, None] if given.ndim == 1 else given
        t = t[:, 0] if t.shape[1:] == (1,) else t
        if x.ndim != 2 or t.shape != x.shape[:1] or not len(t):
            raise ValueError(f"x has the shape {given.shape}, and t has {t.shape}")
        h = _true_mean(truth.pop("h"), given.ndim == 1, len(t)) if "h" in truth else None
        t = t.astype(str) if t.dtype.kind == "O" else t
        return Drawn(x, t, {name: as_number(name, value) for name, value in truth.items()}, h)
    except FAILURES as error:
        interruptions.raise_any(error)
        raise InputError(f"data: the function failed ({describe(error)}). {_RULE}") from error


def _true_mean(h: Any, is_flat: bool, n: int) -> Callable[[Array], Array] | Array:
    """Return h as a function of points (P, d), or as its values at the dataset's own points."""
    if not callable(h):
        return _by_row(h, n)

    def at(x: Array) -> Array:
        try:
            values = h(x[:, 0].copy() if is_flat else x.copy())
            return _by_row(values, len(x))
        except FAILURES as error:
            raise InputError(
                f"data: its h failed ({describe(error)}). It must take x, and give a value for "
                "each row."
            ) from error

    return at


def _by_row(values: Any, n: int) -> Array:
    """Return values (n,), or the probabilities (n, C) of several classes."""
    array = np.array(values, dtype=float)
    has_columns = array.ndim == 2 and len(array) == n and array.shape[1] > 1
    return array if has_columns else np.broadcast_to(array.ravel(), n).copy()
