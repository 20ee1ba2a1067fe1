"""One fit that serves a whole grid, where each value still has the distribution of its own fit."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby, islice, pairwise
from typing import Any

import numpy as np

from simlab.core.arrays import Array
from simlab.core.losses import indicators, likeliest_index, one_hot
from simlab.learners.estimators import trees
from simlab.learners.estimators.templates import steps_of

# A tree is grown to this depth or to a higher power of two, whatever the grid holds.
_LEAST_GROWN = 8
# scikit-learn's distances may keep only half of their digits.
_TIE = 1e-7


class Path(ABC):
    """Stands in for an unfitted `model` at each of K rising `values` of one of its parameters.

    The model is an estimator or a Pipeline, which is set to the last value.
    """

    def __init__(self, model: Any, values: Sequence[Any]) -> None:
        self.model = model
        self.values = values
        *self._transformers, self.last = steps_of(model)

    @classmethod
    @abstractmethod
    def serves(cls, estimator: Any, param: str) -> bool:
        """Return whether one fit of this estimator gives every value of this parameter."""

    @classmethod
    def parts(cls, values: Sequence[Any]) -> list[range]:
        """Return the indices of the values that each fit serves."""
        return [range(len(values))]

    @classmethod
    def checked_values(cls, values: Sequence[Any]) -> list[Any]:
        """Return a few values at which the path must equal separate fits with the same seed."""
        return sorted({values[0], values[-1]})

    @abstractmethod
    def _stack(self, x: Any, method: str) -> Array:
        """Return what a method of the last step gives at each value, along a new first axis."""

    def fit(self, x: Any, t: Array, **weights: Array) -> None:
        """Make the one fit."""
        self.model.fit(x, t, **weights)

    @property
    def classes_(self) -> np.ndarray:
        """The labels that a classifier has seen."""
        return self.last.classes_

    def predict(self, x: Any) -> Array:
        """Return the predictions (K, P)."""
        return self._stack(self._transformed(x), "predict")

    def predict_proba(self, x: Any) -> Array:
        """Return the probabilities (K, P, C)."""
        return self._stack(self._transformed(x), "predict_proba")

    def estimator(self, unfitted: Any, fit: Callable[[Any], Any]) -> Any:
        """Return a real estimator, from an `unfitted` one that has one value and the same seed."""
        return fit(unfitted)

    def _transformed(self, x: Any) -> Any:
        for transformer in self._transformers:
            x = transformer.transform(x)
        return x


class Average(Path):
    """An ensemble whose prediction is the mean of its members'. A single tree is one of one."""

    def fit(self, x: Any, t: Array, **weights: Array) -> None:
        grown = None if weights or self._transformers else trees.grow_quickly(self.last, x, t)
        if grown is None:
            super().fit(x, t, **weights)
        self._classes = np.unique(t) if hasattr(self.last, "predict_proba") else None
        self._members = grown or getattr(self.last, "estimators_", [self.last])

    @property
    def classes_(self) -> np.ndarray:
        assert self._classes is not None
        return self._classes

    @abstractmethod
    def _moments(self, x: Any) -> tuple[Array, Array]:
        """Return the mean and the variance (K, P[, C]) of the members at a plain array."""

    def mean_and_variance(self, x: Any) -> tuple[Array, Array]:
        """Return the mean and the variance (K, P) of a regressor's members."""
        return self._moments(self._transformed(x))

    def _stack(self, x: Any, method: str) -> Array:
        mean, _ = self._moments(x)
        is_label = self._classes is not None and method == "predict"
        # Equal votes must stay equal, so that the first class wins as it does in scikit-learn.
        return self.classes_[likeliest_index(mean.round(12))] if is_label else mean


class Depths(Average):
    """A tree grows greedily, so its first levels are a tree of less depth.

    Which random numbers a node gets, for its ties and its choice of inputs, depends on how deep the
    tree is grown. So a depth is always read from a tree of one fixed depth, whatever the grid is.
    """

    @classmethod
    def serves(cls, estimator: Any, param: str) -> bool:
        if param != "max_depth" or not _is_sklearns(estimator, *trees.TREES, *trees.FORESTS):
            return False
        # These look at the deeper nodes to shape the upper ones.
        shaped = estimator.max_leaf_nodes, estimator.ccp_alpha, estimator.monotonic_cst
        return not any(map(np.any, shaped)) and not trees.encodes_categories(estimator)

    @classmethod
    def parts(cls, values: Sequence[Any]) -> list[range]:
        groups = groupby(range(len(values)), key=lambda k: _grown_depth(values[k]))
        return [range(part[0], part[-1] + 1) for part in (list(each) for _, each in groups)]

    @classmethod
    def checked_values(cls, values: Sequence[Any]) -> list[Any]:
        # The root gets the first random numbers at any depth.
        return sorted({1, _grown_depth(values[0]), _grown_depth(values[-1])})

    def fit(self, x: Any, t: Array, **weights: Array) -> None:
        is_one_input = not self._transformers and x.shape[1] == 1
        has_no_choice = is_one_input and "Extra" not in type(self.last).__name__
        if not (has_no_choice or self.values[-1] == 1):
            self.last.max_depth = _grown_depth(self.values[-1])
        super().fit(x, t, **weights)

    def _moments(self, x: Any) -> tuple[Array, Array]:
        x = trees.as_inputs(x)
        depths = np.array(self.values)
        each = (trees.at_depths(member, x, depths) for member in self._members)
        if len(self._members) == 1:
            return next(each), np.zeros(1)
        return next(_running_moments(each, [len(self._members)]))

    def estimator(self, unfitted: Any, fit: Callable[[Any], Any]) -> Any:
        last = steps_of(unfitted)[-1]
        depth = last.max_depth
        last.max_depth = self.last.max_depth
        return trees.pruned(fit(unfitted), depth)


def _grown_depth(depth: int) -> int:
    return max(_LEAST_GROWN, 1 << (int(depth) - 1).bit_length())


class Sizes(Average):
    """The members of a forest or a bag are independent, so the first few are a smaller one."""

    @classmethod
    def serves(cls, estimator: Any, param: str) -> bool:
        is_average = _is_sklearns(estimator, *trees.FORESTS, "Bagging")
        return param == "n_estimators" and is_average and not trees.encodes_categories(estimator)

    def _moments(self, x: Any) -> tuple[Array, Array]:
        means, variances = zip(*_running_moments(self._of_members(x), self.values), strict=True)
        return np.stack(means), np.stack(variances)

    def _of_members(self, x: Any) -> Iterator[Array]:
        from sklearn.utils import check_array

        if not hasattr(self.last, "estimators_features_"):
            x = trees.as_inputs(x)
            yield from (trees.at_depths(member, x, None) for member in self._members)
            return
        # The members were fitted to plain arrays, whatever x was.
        x = check_array(x, accept_sparse="csr", dtype=None, ensure_all_finite=False)
        for member, used in zip(self._members, self.last.estimators_features_, strict=True):
            if self._classes is None:
                yield member.predict(x[:, used])
            elif hasattr(member, "predict_proba"):
                yield member.predict_proba(x[:, used]) @ one_hot(
                    member.classes_, len(self._classes)
                )
            else:
                yield one_hot(member.predict(x[:, used]), len(self._classes))


class Stages(Path):
    """Boosting never changes an earlier stage. A fit that stops early has stopped for good."""

    @classmethod
    def serves(cls, estimator: Any, param: str) -> bool:
        if _is_sklearns(estimator, "HistGradientBoosting"):
            return param == "max_iter"
        return param == "n_estimators" and _is_sklearns(estimator, "GradientBoosting", "AdaBoost")

    def _stack(self, x: Any, method: str) -> Array:
        stages = enumerate(getattr(self.last, f"staged_{method}")(x), 1)
        wanted = set(self.values)
        found = [np.array(stage) for size, stage in stages if size in wanted]
        if missing := len(self.values) - len(found):
            found += [getattr(self.last, method)(x)] * missing
        return np.stack(found)


class BoosterRounds(Path):
    """The first rounds of XGBoost or LightGBM are a smaller model, unless trees are dropped."""

    @classmethod
    def serves(cls, estimator: Any, param: str) -> bool:
        library = type(estimator).__module__.partition(".")[0]
        name = type(estimator).__name__
        if param != "n_estimators" or library not in ("xgboost", "lightgbm"):
            return False
        given = {key: v for key, v in estimator.get_params().items() if v is not None}
        kinds = {given.get(key) for key in ("booster", "boosting_type", "boosting", "boost")}
        others = ("drop", "early_stop", "no_change", "callbacks", "iter", "round", "num_tree")
        return (
            name in ("XGBRegressor", "XGBClassifier", "LGBMRegressor", "LGBMClassifier")
            and estimator.n_estimators > 0  # to both, no rounds mean all the rounds
            and kinds <= {None, "gbtree", "gbdt", "goss"}
            and not any(word in key for key in given for word in others)
        )

    def _stack(self, x: Any, method: str) -> Array:
        predict = getattr(self.last, method)
        if hasattr(self.last, "get_booster"):
            return np.stack([predict(x, iteration_range=(0, size)) for size in self.values])
        # LightGBM can score each stretch of rounds once, if its link is one of the usual ones.
        raw = partial(self.last.booster_.predict, x, raw_score=True)
        if self.last.booster_.current_iteration() == self.values[-1]:
            ends = pairwise([0, *self.values])
            scores = np.cumsum([raw(start, end - start) for start, end in ends], axis=0)
            whole = getattr(self.last, "predict_proba", predict)(x)
            for link in _links(whole.ndim == 2, scores.ndim == 3):
                found = link(scores)
                if np.allclose(found[-1], whole, rtol=1e-9, atol=0):
                    is_label = whole.ndim == 2 and method == "predict"
                    return self.classes_[likeliest_index(found)] if is_label else found
        return np.stack([predict(x, num_iteration=size) for size in self.values])


class NeighbourCounts(Path):
    """The k nearest rows are the first of any larger number, unless the next row is as near."""

    @classmethod
    def serves(cls, estimator: Any, param: str) -> bool:
        is_plain = _is_sklearns(estimator, "KNeighbors") and estimator.weights == "uniform"
        return is_plain and param == "n_neighbors" and estimator.metric != "precomputed"

    def fit(self, x: Any, t: Array, **weights: Array) -> None:
        super().fit(x, t, **weights)
        self._rows = x, t

    def _stack(self, x: Any, method: str) -> Array:
        t, counts = self._rows[1], np.array(self.values)
        distances, nearest = self.last.kneighbors(x, min(counts[-1] + 1, len(t)))
        classifies = hasattr(self.last, "classes_")
        targets = indicators(t, self.classes_) if classifies else t[:, None]
        means = targets[nearest.T].cumsum(axis=0)[counts - 1] / counts[:, None, None]
        gaps = np.diff(distances, append=np.inf)[:, counts - 1]
        is_tied = gaps <= _TIE * distances.max(axis=1, keepdims=True)
        for k in np.flatnonzero(is_tied.any(axis=0)):
            tied = is_tied[:, k]
            means[k, tied] = self._fitted_alone(counts[k], x).reshape(means.shape[1:])[tied]
        if not classifies:
            return means[..., 0]
        return self.classes_[likeliest_index(means)] if method == "predict" else means

    def _fitted_alone(self, count: int, x: Any) -> Array:
        """Ask a fit of its own, as scikit-learn's choice at a tie depends on its kind of search."""
        from sklearn.base import clone

        model = clone(self.model)
        last = steps_of(model)[-1].set_params(n_neighbors=int(count))
        model.fit(*self._rows)
        return getattr(last, "predict_proba", last.predict)(x)


def path_for(models: Sequence[Any], param: str | None) -> type[Path] | None:
    """Return the kind of path that serves these models, which differ in one parameter."""
    if param is None:
        return None
    owner, _, name = param.rpartition("__")
    last = steps_of(models[0])[-1]
    if (models[0].get_params().get(owner) if owner else models[0]) is not last:
        return None
    kinds: list[type[Path]] = [Depths, Sizes, Stages, BoosterRounds, NeighbourCounts]
    return next((kind for kind in kinds if kind.serves(last, name)), None)


def alone(model: Any) -> Any:
    """Return an averaging ensemble as a path of one value, and any other model as it is."""
    last = steps_of(model)[-1]
    return Sizes(model, [last.n_estimators]) if Sizes.serves(last, "n_estimators") else model


def _links(classifies: bool, has_many_scores: bool) -> list[Callable[[Array], Array]]:
    """Return the usual ways from a booster's scores to its predictions or its probabilities."""
    from scipy.special import expit, softmax

    if not classifies:
        return [np.positive, np.exp]
    if has_many_scores:
        return [partial(softmax, axis=-1)]
    return [lambda score: expit(np.stack([-score, score], axis=-1))]


def _is_sklearns(estimator: Any, *names: str) -> bool:
    """Return whether an estimator has exactly such a class. A subclass may fit differently."""
    kind = type(estimator)
    name = kind.__name__.removesuffix("Regressor").removesuffix("Classifier")
    return kind.__module__.startswith("sklearn.") and name in names


def _running_moments(
    members: Iterator[Array], sizes: Sequence[int]
) -> Iterator[tuple[Array, Array]]:
    """Yield the mean and the variance of the first so many members, for each of the sizes."""
    first = next(members)
    # Sums about the first member lose no digits to a large mean.
    count = 1
    total = np.zeros(first.shape)
    squares = np.zeros(first.shape)
    for size in sizes:
        for member in islice(members, size - count):
            offset = member - first
            total += offset
            squares += offset**2
        count = size
        shift = total / size
        yield first + shift, np.maximum(squares / size - shift**2, 0)
