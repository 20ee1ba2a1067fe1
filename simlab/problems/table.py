"""A user's table as a problem: training sets drawn from its rows, and rows set aside to test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simlab.common.arrays import Array
from simlab.common.errors import InputError
from simlab.common.losses import Loss, as_truth
from simlab.common.settings import Settings
from simlab.common.streams import Streams
from simlab.inference.constants import SPLITS
from simlab.inference.few_fits import fewest_fits
from simlab.problems.base import PROBLEMS, Config, Description, Features, Problem, rounding_of
from simlab.problems.descriptions import describe_table
from simlab.problems.inputs import Domain
from simlab.problems.points import Datasets, Points, TestSet, sample_parts
from simlab.tables.table import Form, SplitTable, TableRecord

_LARGEST_ROUND = 15
_TEST_PARTS = 50
# N=auto halves the rows at least so often, and goes on while the sets are not tiny.
_FEWEST_HALVINGS, _MOST_HALVINGS, _SMALLEST_SET = 2, 5, 16


@PROBLEMS.add("table")
@dataclass(frozen=True)
class Table(Problem):
    """Training sets come from the pool in rounds, and share no rows within a round.

    With the `bootstrap` they do share rows. Where the pool has no room for enough disjoint sets, a
    round has one set, and the loss is not split.
    """

    loss: Loss
    N: int
    streams: Streams
    bootstrap: bool
    table: SplitTable

    @classmethod
    def read(cls, settings: Settings, loss: Loss, form: Form) -> "Table":
        """Read the table that the settings name, for a learner that takes inputs in this form."""
        table = _prepared(settings, loss, form)
        pool, bootstrap = len(table.pool), settings["data.sampling"] == "bootstrap"
        N = settings.values["N"] = settings["N"] or (pool if bootstrap else _default_N(table, loss))
        if not bootstrap and pool < N:
            raise InputError(
                f"N: {N:,} is more than the {pool:,} rows that are not test rows. Set N={pool} or "
                "less, or N=auto."
            )
        return cls(loss, N, Streams(settings["seed"]), bootstrap, table)

    def describe(self, config: Config) -> Description:
        return describe_table(config, self.record)

    @property
    def record(self) -> TableRecord:
        """What run.json says about the table."""
        return self.table.record.model_copy(update={"N": self.N, "round": self.sets_per_round})

    @property
    def classes(self) -> np.ndarray:
        return self.table.classes

    @property
    def domain(self) -> Domain:
        return Domain(0, 1, math.prod(self.table.inputs.shape[1:]))

    @cached_property
    def rounding_level(self) -> float:
        return rounding_of(self.truth(self.table.test))

    @cached_property
    def sets_per_round(self) -> int:
        """The number of training sets in a round."""
        most = 2 if self.loss.quadratic else _LARGEST_ROUND
        # An odd number of votes cannot tie between two classes.
        sizes = (size for size in (*range(most, 2, -2), 2) if size >= fewest_fits(self.loss))
        return next((n for n in sizes if self.bootstrap or self.table.largest_sets(n) >= self.N), 1)

    @property
    def uses_all_rows(self) -> bool:
        """Whether every training set is the whole pool."""
        return len(self.table.pool) == self.N and not self.bootstrap

    def subsamples(self, round_: int) -> list[np.ndarray]:
        """Return the rows of each training set of a round."""
        rng, table = self.streams.generator("rows", round_), self.table
        return table.sampling.sets(table.pool, self.sets_per_round, self.N, rng, self.bootstrap)

    @property
    def half_N(self) -> int:
        """The size of a training set in a half of the pool."""
        if (sets := self.sets_per_round) > 1:
            return int(np.clip(len(self.table.pool) // 2 // sets, 1, self.N))
        # A lone set keeps its share of the rows, so that a doubling is one in the halves too.
        return max(self.N // 2, 1)

    def halves(self, round_: int) -> list[list[np.ndarray]]:
        """Return a round's training sets in each of two disjoint halves of the pool."""
        pool, sampling, sets = self.table.pool, self.table.sampling, self.sets_per_round
        # The splits do not depend on the seed, so any two runs on one pool share them.
        splitter = Streams(0).generator("halves", round_ % SPLITS)
        rng = self.streams.generator("rows of halves", round_)
        halves = sampling.parted(pool, (len(pool) + 1) // 2, splitter)
        return [sampling.sets(half, sets, self.half_N, rng, bootstrap=False) for half in halves]

    def datasets(self, indices: range) -> Datasets:
        places = (divmod(index, self.sets_per_round) for index in indices)
        sets = [self.subsamples(round_)[place] for round_, place in places]
        return self.datasets_of(sets, indices.start, max(map(len, sets)))

    def datasets_of(self, sets: Sequence[np.ndarray], first: int, n: int = 0) -> Datasets:
        """Return sets of rows as datasets numbered from `first`, padded to at least n rows."""
        sizes, inputs = [len(rows) for rows in sets], self.table.inputs
        padded = np.array([np.resize(rows, n) if len(rows) < n else rows for rows in sets])
        return Datasets(
            inputs[padded] if isinstance(inputs, np.ndarray) else [inputs.take(r) for r in padded],
            indices=range(first, first + len(sets)),
            t=self.table.targets[padded],
            sizes=np.array(sizes) if min(sizes) < n else None,
        )

    def points(self, rows: np.ndarray) -> Points:
        """Return the inputs of these rows."""
        return Points(self.table.inputs.take(rows, axis=0))

    def truth(self, rows: np.ndarray) -> Array:
        """Return the targets (rows, C) of these rows, as the loss takes them."""
        return as_truth(self.table.targets[rows], self.classes)

    def fingerprint(self) -> Array:
        first = [self.table.test, self.subsamples(0)[0], *(sets[0] for sets in self.halves(0))]
        return np.concatenate([rows[:8] for rows in first], dtype=float)

    def test_set(self, basis: Features | None, exact: bool = False) -> TestSet:
        test = self.table.test
        _, units = np.unique(self.table.sampling.units(test), return_inverse=True)
        # In a sorted file, rows that are dealt out in turn would make all the parts alike. The
        # order does not depend on the seed, so that any two runs on these rows share the parts.
        units = Streams(0).generator("parts of test rows", 0).permutation(units.max() + 1)[units]
        return TestSet(
            self.points(test).x,
            weights=np.full(len(test), 1 / len(test)),
            truth=self.truth(test),
            **sample_parts(units, _TEST_PARTS),
        )


def learning_curve_sizes(settings: Settings, loss: Loss, form: Form) -> list[int]:
    """Return the values that N=auto stands for, from the largest down."""
    if settings.choose("data", PROBLEMS.classes) is not Table:
        raise InputError(
            "N: auto is for a table, whose rows it halves. For a simulation, sweep N: "
            "-m N=10,20,40,80."
        )
    pool = len(_prepared(settings, loss, form).pool)
    if settings["data.sampling"] == "bootstrap":
        raise InputError(
            "N: auto asks what new rows would bring, and the bootstrap only repeats rows. "
            "Remove data.sampling=bootstrap."
        )
    halved = [pool // 2**times for times in range(_MOST_HALVINGS + 1)]
    return [N for i, N in enumerate(halved) if (2 if i <= _FEWEST_HALVINGS else _SMALLEST_SET) <= N]


def _prepared(settings: Settings, loss: Loss, form: Form) -> SplitTable:
    # Imported here, so that a worker does not load pandas for a table that is an array.
    from simlab.tables.keys import TableKeys
    from simlab.tables.preparing import prepare

    keys = settings.read(TableKeys, "data")
    if settings["engine"] != "monte_carlo":
        raise InputError(
            f"engine: {settings['engine']} needs the true noise, which a table lacks. Remove it."
        )
    why = "the data come from a table"
    settings.leave_unused("h", "inputs", "test", "noise", "nodes", "engine", why=why)
    if keys.test_path:
        settings.leave_unused("data.test_size", why="data.test_path gives the test rows")
    if not loss.classifies:
        settings.leave_unused("data.stratify", why="the squared loss has no classes")
    table = prepare(keys, loss, form, Streams(settings["seed"]))
    if not table.record.sheet:
        settings.leave_unused("data.sheet", why="the table is no workbook")
    return table


def _default_N(table: SplitTable, loss: Loss) -> int:
    """Return an N with enough sets for a good split, or else the fewest, if groups allow that."""
    sets = 2 if loss.quadratic else 5
    usual = max(len(table.pool) // sets, 2)
    possible = (min(table.largest_sets(each), usual) for each in (sets, fewest_fits(loss)))
    return next((N for N in possible if max(usual / 2, 2) <= N), usual)
