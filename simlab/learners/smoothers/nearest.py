"""k nearest neighbours for a whole batch and grid, with the numbers of scikit-learn's."""

from dataclasses import replace

import numpy as np

from simlab.core.arrays import EPSILON, Array
from simlab.core.curves import Curves
from simlab.core.losses import indicators, likeliest, one_hot
from simlab.core.points import Datasets, Points
from simlab.learners.base import Cost
from simlab.learners.fits import Fit, Fits, Prediction, Task
from simlab.learners.smoothers.base import RowByRow, Smoother, SmootherFits, SmootherMatrix

# For a dataset and a grid value: the points with a tie, and the neighbours that each of them gets.
_Ties = dict[tuple[int, int], tuple[np.ndarray, np.ndarray]]


def _most_sorted(dim: int) -> float:
    """Up to so many inputs, sorting all the distances is quicker than searching a tree."""
    return 150 * 1.6 ** min(dim, 100)


class BatchedNeighbours(Smoother):
    """The mean of the targets at the k nearest inputs, or their vote (ESL section 2.3.2)."""

    parameter = "n_neighbors"

    def cost(self, task: Task, points: int) -> Cost:
        dim = task.problem.domain.dim
        searched = int(min(task.N, _most_sorted(dim)))
        return Cost(flops=15 * 10**6 + points * searched * (200 + 4 * dim))

    def matrix(self, data: Datasets, grid: Array) -> SmootherMatrix:
        return _Nearest(data, grid.astype(int))

    def fit(self, data: Datasets, task: Task) -> Fits:
        if task.problem.loss.classifies:
            return _Votes(data, task)
        return _NeighbourFits(self.matrix(data, task.grid), data, task)


class _NeighbourFits(SmootherFits):
    def single(self, row: int, k: int) -> Fit | None:
        from sklearn.neighbors import KNeighborsRegressor

        model = KNeighborsRegressor(int(self.task.grid[k]))
        model.fit(self.data.of_dataset(row), self.data.t[row])
        return self._fit_of(row, k, model.predict, _estimator=lambda: model)


class _Votes(Fits):
    """The share of each class among the neighbours is the mean of the classes' indicators."""

    def __init__(self, data: Datasets, task: Task) -> None:
        super().__init__(data, task)
        votes = indicators(data.t, task.problem.classes)
        # Of two classes, the share of the second tells that of the first.
        counted = votes[..., 1] if votes.shape[2] == 2 else votes
        self._nearest = _Nearest(replace(data, t=counted), task.grid.astype(int))

    def predict(self, *sets: Points) -> list[Prediction]:
        shares = (self._nearest.at(points, None)["y"] for points in sets)
        return [Prediction(Curves(self._of_shares(each))) for each in shares]

    def _of_shares(self, shares: Array) -> Array:
        is_label = self.task.problem.loss.predicts == "label"
        if shares.ndim == 4:
            return likeliest(shares) if is_label else shares
        return one_hot(shares > 0.5, 2) if is_label else np.stack([1 - shares, shares], axis=-1)

    def single(self, row: int, k: int) -> Fit | None:
        from sklearn.neighbors import KNeighborsClassifier

        model = KNeighborsClassifier(int(self.task.grid[k]))
        model.fit(self.data.of_dataset(row), self.data.t[row])
        present = indicators(model.classes_, self.task.problem.classes)
        fit = self._fit_of(row, k, model.predict, _estimator=lambda: model)
        return replace(fit, _probabilities=lambda x: model.predict_proba(x) @ present)


class _Nearest(RowByRow):
    def __init__(self, data: Datasets, counts: np.ndarray) -> None:
        super().__init__(data)
        x = self.x
        self._counts = counts
        self._most = min(counts[-1] + 1, x.shape[1])
        # Whether (K, k) the neighbour of each rank counts at each grid value.
        self._is_among = 1.0 * (np.arange(self._most) < counts[:, None])
        # Distances this close may be ranked in either order.
        centre = self.distances.centre
        spread = self.distances.longest[:, None, None]
        self._tolerance = 1e-13 * spread
        # scikit-learn's search loses the digits of inputs that lie far from 0.
        self._offset = centre * (centre**2 > 1e8 * spread)
        self._trees = []
        if x.shape[1] > _most_sorted(x.shape[2]):
            from scipy.spatial import KDTree

            self._trees = [KDTree(own) for own in x]
            self.width = self._most

    def apply(self, x: Array, sd: Array | None) -> dict[str, Array]:
        return self._means(*self._search(x), sd)

    def _means(self, nearest: np.ndarray, tied: _Ties, sd: Array | None) -> dict[str, Array]:
        B, N, _ = self.x.shape
        rows = (nearest + N * np.arange(B)[:, None, None]).swapaxes(1, 2)
        counts = self._counts[:, None]

        def sums(values: Array) -> Array:
            ranked = values.reshape(B * N, *values.shape[2:]).take(rows, axis=0)
            found = self._is_among @ ranked.reshape(B, self._most, -1)
            found = found.reshape(B, -1, *ranked.shape[2:])
            for (row, place), (points, chosen) in tied.items():
                found[row, place, points] = values[row, chosen].sum(axis=1)
            return found

        found = {"y": sums(self.t)}
        found["y"] /= counts if self.t.ndim == 2 else counts[..., None]
        return found if sd is None else found | {"variance_noise": sums(sd**2) / counts**2}

    def _at_some_inputs(self, part: slice) -> dict[str, Array]:
        nearest, tied = self._search(self.x[:, part], part.start)
        # A point is its own nearest, unless it is repeated.
        is_own = np.ones((len(nearest), len(self._counts), nearest.shape[1]))
        for (row, place), (points, chosen) in tied.items():
            is_own[row, place, points] = (chosen == part.start + points[:, None]).any(axis=1)
        return self._means(nearest, tied, None) | {"leverage": is_own / self._counts[:, None]}

    def _search(self, x: Array, first: int | None = None) -> tuple[np.ndarray, _Ties]:
        """Return the nearest inputs (B, P, k) in order, and scikit-learn's choice at each tie.

        The points may be the inputs from the `first` one on.
        """
        if self._trees:
            ranks = range(1, self._most + 1)
            found = [tree.query(own, list(ranks)) for tree, own in zip(self._trees, x, strict=True)]
            squares = np.stack([d for d, _ in found]) ** 2
            nearest = np.stack([i for _, i in found])
        else:
            squares, nearest = _smallest(self.distances.squares(x, first), self._most)
        # With all the inputs as neighbours, there is no choice to make.
        counts = self._counts[self._counts < self._most]
        share = max(1e-10, 4 * EPSILON * self.x.shape[1])
        is_tied = squares[..., counts] <= (1 + share) * squares[..., counts - 1] + self._tolerance
        tied = {}
        for row, place in np.argwhere(is_tied.any(axis=1)):
            from sklearn.neighbors import NearestNeighbors

            points = np.flatnonzero(is_tied[row, :, place])
            inputs = self.x[row] - self._offset[row]
            asked = x[row, points] - self._offset[row]
            search = NearestNeighbors(n_neighbors=self._counts[place]).fit(inputs)
            tied[row, place] = points, search.kneighbors(asked, return_distance=False)
        return nearest, tied


def _smallest(squares: Array, count: int) -> tuple[Array, np.ndarray]:
    """Return the `count` smallest of squares (..., N) in order, and their indices.

    Sorting numbers is three times as quick as sorting indices by them. So each square carries its
    index in its last bits, which changes the square by a share of under 2N·EPSILON.
    """
    N = squares.shape[-1]
    index_bits = (1 << N.bit_length()) - 1
    # Numbers that are not negative have the order of their bits.
    keys = squares.view(np.int64)
    keys &= ~index_bits
    keys |= np.arange(N)
    if 4 * count < N:
        keys.partition(count)
        keys = keys[..., :count].copy()
    keys.sort()
    keys = keys[..., :count]
    return (keys & ~index_bits).view(float), keys & index_bits
