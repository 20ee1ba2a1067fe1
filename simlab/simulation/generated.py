"""Datasets from the user's own function, which draws a whole dataset and may state its truth."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from simlab.core import limits
from simlab.core.arrays import Array
from simlab.core.errors import InputError
from simlab.core.inference.residuals import clear_mean_residual
from simlab.core.losses import LOSSES, Loss, Squared, are_probabilities, as_truth
from simlab.core.points import Datasets, TestSet, contrasts_of
from simlab.core.problem import Config, Description, Domain, Features, Need, Problem, rounding_of
from simlab.core.streams import Streams
from simlab.core.words import listed
from simlab.engines.base import Engine
from simlab.engines.experiment import Experiment
from simlab.simulation.descriptions import describe_generated
from simlab.simulation.engines import DatasetEngine
from simlab.simulation.generators import Drawn, check_generator, draw_points
from simlab.simulation.integration.nodes import USUAL_NODES

# The test points come from at least so many datasets, which are the parts for their error.
_TEST_PARTS = 32
_MOST_CHECKED_INPUTS = 20
_TRIAL_POINTS, _MOST_TRIAL_DATASETS = 2_000, 20


@dataclass(frozen=True)
class Generated(Problem):
    """`function(rng, n)` gives each dataset, which has `N` rows. Most functions have N = n.

    Predictions are tested on `nodes` points from further datasets. Inputs that come as a DataFrame
    stay one if the problem `has_frames`, and are else made an array.
    """

    loss: Loss
    N: int
    streams: Streams
    function: Callable[..., Any]
    n: int
    nodes: int
    has_frames: bool = False

    @classmethod
    def of(
        cls,
        function: Callable[..., Any],
        n: int,
        loss: Loss = LOSSES["squared"],
        seed: int = 0,
        nodes: int | None = None,
        takes_frames: bool = True,
    ) -> "Generated":
        """Return the problem, after checking that its function can be repeated."""
        first = draw_points(function, Streams(0).generator("trial", 0), n, as_frame=True)
        has_frames = not isinstance(first.x, np.ndarray)
        if has_frames and not takes_frames and (text := _columns_of_text(first.x)):
            raise InputError(
                f"data: the column {text[0]} holds no numbers, and this learner takes only "
                "numbers. Encode it in your function, or choose a learner that takes a DataFrame."
            )
        has_frames &= takes_frames

        def inputs_and_targets(rng: np.random.Generator) -> tuple[Any, np.ndarray]:
            drawn = draw_points(function, rng, n, has_frames)
            return drawn.x, drawn.t

        check_generator(inputs_and_targets)
        if first.t.dtype.kind not in "fiub" and not loss.classifies:
            raise InputError("data: the targets are text. Set loss=zero_one, log or brier.")
        return cls(loss, len(first.t), Streams(seed), function, n, nodes or USUAL_NODES, has_frames)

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
        x = np.concatenate([_numbers_in(each.x) for each in self._trial])
        known = x[np.isfinite(x)]
        return Domain.around(known if known.size else np.zeros(1), self._trial[0].x.shape[1])

    @cached_property
    def rounding_level(self) -> float:
        return 0.0 if self.loss.classifies else rounding_of(np.nan_to_num(self._trial[0].t))

    def datasets(self, indices: range) -> Datasets:
        drawn = self._draw(self.streams, "data", indices)
        inputs = [each.x for each in drawn]
        x = inputs if self.has_frames else np.array(inputs)
        t = np.array([each.t for each in drawn])
        truths = [each.truth | {"h": each.h} if callable(each.h) else each.truth for each in drawn]
        return Datasets(x, indices=indices, t=t if self.loss.classifies else t * 1.0, truths=truths)

    def new_points(self, indices: range, count: int, to_validate: bool = False) -> Datasets:
        sets = math.ceil(count / self.N)
        purpose = "validation" if to_validate else "new points"
        drawn = self._draw(self.streams, purpose, range(indices.start * sets, indices.stop * sets))
        own = (drawn[start : start + sets] for start in range(0, len(drawn), sets))
        x = [self.joined([each.x for each in some])[:count] for some in own]
        t = np.reshape([each.t for each in drawn], (len(indices), -1))[:, :count]
        return Datasets(x if self.has_frames else np.array(x), indices=indices, t=t)

    def joined(self, inputs: Sequence[Any]) -> Any:
        if not self.has_frames:
            return np.concatenate(inputs)
        first = inputs[0]
        columns = {name: np.concatenate([each[name] for each in inputs]) for name in first}
        # The categories of a column may differ between the frames.
        types = dict(first.dtypes) | dict.fromkeys(first.select_dtypes("category"), "category")
        return type(first)(columns).astype(types)

    def _draw(self, streams: Streams, purpose: str, indices: range) -> list[Drawn]:
        generators = streams.generators(purpose, indices)
        drawn = [draw_points(self.function, rng, self.n, self.has_frames) for rng in generators]
        columns = drawn[0].x.shape[1] if drawn else 0
        for index, each in zip(indices, drawn, strict=True):
            if each.x.shape != (self.N, columns):
                raise InputError(
                    f"data: dataset {index} has the shape {each.x.shape}, and others have "
                    f"{self.N} rows. Give all one shape, or give (data, truth) with any data."
                )
        return drawn

    def fingerprint(self) -> Array:
        return np.nan_to_num(_numbers_in(self._trial[0].x)[:8, :1]).ravel()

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
            stated = each.t if h is None else h
            taken.append((each.x.take(rows, axis=0), each.t[rows], stated[rows]))
        inputs, targets, means = zip(*taken, strict=True)
        x = self.joined(inputs)
        t = np.concatenate(targets)
        h = np.concatenate(means)
        parts = np.arange(len(t)) // size % _TEST_PARTS
        weights = np.full(len(t), 1 / len(t))
        truth, noise = self._truth_and_noise(t, h)
        if self.knows_h:
            self._check_h(x, truth, as_truth(t, self.classes), parts)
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
        if loss.classifies:
            return truth, loss.least(truth)
        return truth, loss.of(loss.encode(truth), observed)

    def _check_h(self, x: Any, h: Array, observed: Array, parts: np.ndarray) -> None:
        """Refuse an h (Q, C) that is clearly not the mean of the observed targets (Q, C)."""
        inputs = np.nan_to_num(_numbers_in(x)[:, :_MOST_CHECKED_INPUTS])
        for stated, seen in zip(h.T, observed.T, strict=True):
            residuals = seen - stated
            # A rare class or event may be missing from the sample, and an exact h leaves rounding.
            if not np.ptp(seen) or np.abs(residuals).max() <= 1e-6 * np.abs(seen).max():
                continue
            gap = clear_mean_residual(residuals, np.column_stack([stated, inputs]), parts)
            if gap is not None and h.shape[1] > 1:
                raise InputError(
                    "data: the labels do not follow the probabilities that h gives. Give the "
                    "probability of the second of two classes, or columns in the sorted order of "
                    f"the labels: {listed([*map(str, self.classes)])}."
                )
            if gap is not None:
                raise InputError(
                    f"data: h is not the mean of t, as t − h has the mean {gap:.2g} over some of "
                    "the points. Mend h, or leave it out."
                )

    def _check_one_population(self) -> None:
        x = self._trial[0].x
        means = [each.h(x) for each in self._trial if callable(each.h)]
        if not all(np.allclose(each, means[0], equal_nan=True) for each in means):
            raise InputError(
                "data: h differs between datasets, so predictions have no one truth to be tested "
                "against. Draw the parameters of h once, outside the function."
            )


def _numbers_in(x: Any) -> Array:
    """Return those inputs (n, d) that are numbers, as an array."""
    if isinstance(x, np.ndarray):
        return x
    return x.drop(columns=_columns_of_text(x)).to_numpy(dtype=float, na_value=np.nan)


def _columns_of_text(frame: Any) -> list[Any]:
    """Return the columns of a DataFrame whose values, or whose categories, are no numbers."""
    return [
        name for name in frame if np.array(frame[name].dropna().tolist()).dtype.kind not in "biuf"
    ]
