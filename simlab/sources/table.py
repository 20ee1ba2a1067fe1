"""Subsamples of a user's table, scored on rows that are set aside."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from simlab.core.errors import InputError
from simlab.core.losses import LOSSES, Loss, indicators
from simlab.core.settings import Settings
from simlab.core.streams import Streams
from simlab.sources.base import SOURCES, Datasets, DataSource, Description, Features, Form, Stored
from simlab.sources.inputs import Domain
from simlab.sources.measure import Measure

_LARGEST_ROUND = 15
_TEST_PARTS = 50
_MARKS = {",": "comma", ";": "semicolon", "\t": "tab", ".": "point", None: "point"}


@SOURCES.add("table")
@dataclass(frozen=True)
class Table(DataSource):
    """Rows of `inputs` (an array or a DataFrame) and `targets`, split into a pool and test rows.

    A draw is a round of training sets from the pool, which share no rows unless by the
    `bootstrap`. `reading` says how the rows were read.
    """

    loss: Loss
    N: int
    streams: Streams
    bootstrap: bool
    inputs: Any
    targets: np.ndarray
    classes: np.ndarray
    pool: np.ndarray
    test: np.ndarray
    reading: dict[str, Any]

    engine = "rounds"

    @classmethod
    def read(cls, settings: Settings, loss: Loss, form: Form) -> DataSource:
        # Imported here, so that a worker does not load pandas for a table that is an array.
        from simlab.sources.tables.origin import TableKeys
        from simlab.sources.tables.preparing import prepare

        keys, streams = settings.read(TableKeys, "data"), Streams(settings["seed"])
        if settings["engine"] != "monte_carlo":
            raise InputError(
                f"engine: {settings['engine']} needs the true noise, which a table lacks. "
                "Remove it."
            )
        why = "the data come from a table"
        settings.leave_unused("h", "inputs", "noise", "nodes", "engine", why=why)
        if keys.test_path:
            settings.leave_unused("data.test_size", why="data.test_path gives the test rows")
        rows = prepare(keys, loss, form, streams)
        pool, bootstrap = len(rows["pool"]), keys.sampling == "bootstrap"
        most = pool if bootstrap else max(pool // (2 if loss.quadratic else 5), 2)
        N = settings.values["N"] = settings["N"] or most
        if not bootstrap and pool < (fits := loss.fewest_fits) * N:
            raise InputError(
                f"N: {fits} disjoint subsamples of {N:,} need more than the {pool:,} rows that are "
                f"not test rows. Set N={pool // fits} or less, or data.sampling=bootstrap."
            )
        return cls(loss, N, streams, bootstrap, **rows)

    @property
    def domain(self) -> Domain:
        return Domain(0, 1, self.inputs.shape[1])

    @property
    def datasets_per_draw(self) -> int:
        if self.loss.quadratic:
            return 2
        room = _LARGEST_ROUND if self.bootstrap else min(len(self.pool) // self.N, _LARGEST_ROUND)
        # An odd number of votes cannot tie between two classes.
        return max(room - 1 + room % 2, 2)

    @property
    def record(self) -> dict[str, Any]:
        sizes = {"pool_rows": len(self.pool), "test_rows": len(self.test)}
        return {"table": self.reading | sizes | {"N": self.N, "round": self.datasets_per_draw}}

    def subsamples(self, draw: int) -> np.ndarray:
        """The rows (fits, N) of one round's training sets."""
        rng, shape = self.streams.generator("rows", draw), (self.datasets_per_draw, self.N)
        return self.pool[rng.choice(len(self.pool), shape, replace=self.bootstrap)]

    def datasets(self, draws: range) -> Iterator[Datasets]:
        for draw in draws:
            for index, rows in enumerate(self.subsamples(draw), draw * self.datasets_per_draw):
                x = self.inputs.take(rows, axis=0)
                batch = x[None] if isinstance(x, np.ndarray) else [x]
                yield Datasets(range(index, index + 1), batch, self.targets[rows][None])

    def measure(self, basis: Features | None) -> Measure:
        T, t = len(self.test), self.targets[self.test]
        return Measure(
            self.inputs.take(self.test, axis=0),
            weights=np.full(T, 1 / T),
            truth=indicators(t, self.classes) if self.loss.classifies else t[:, None],
            parts=np.arange(T) % _TEST_PARTS,
        )

    @classmethod
    def describe(cls, config: Stored, record: Stored, arrays: Stored) -> Description:
        table, data, loss = record["table"], config["data"], LOSSES[config["loss"]]
        rows = table["sha256"], table["kept_rows_sha256"]
        return Description(
            setup=_setup(table, data),
            method="resampling",
            prose=f"The loss is the {loss.label}.",
            draw_loss=f"mean loss of a round of {table['round']} fits",
            problem={"tables, or rows kept of one": rows, "targets": table["target"]},
            pairing=(config["seed"], config["replay"], rows, data.get("test_size")),
            scope=list(_scope(table, data, loss)),
        )


def _setup(table: Stored, data: Stored) -> dict[str, str]:
    setup = {"table": f"{Path(data['path']).name}, {table['rows']:,} rows"}
    if table["dropped_rows"]:
        setup["table"] += f" ({table['dropped_rows']:,} more dropped for missing values)"
    if "separator" in table:
        separator = _MARKS.get(table["separator"], repr(table["separator"]))
        decimal = _MARKS[table["decimal"]]
        setup["read as"] = f"{table['encoding']}, {separator}-separated, decimal {decimal}"
    setup["target"] = table["target"]
    if table["classes"]:
        setup["target"] += f", classes {', '.join(table['classes'][:10])}"
    kinds = defaultdict(list)
    for name, kind in table["columns"].items():
        kinds[kind].append(name)
    return setup | {
        "columns": "; ".join(f"{', '.join(names)}: {kind}" for kind, names in kinds.items()),
        "training": f"N = {table['N']:,} of {table['pool_rows']:,} rows, {data['sampling']}, "
        f"in rounds of {table['round']}",
        "test": f"{table['test_rows']:,} rows, {'given' if data['test_path'] else 'held out'}",
    }


def _scope(table: Stored, data: Stored, loss: Loss) -> Iterator[str]:
    yield (
        f"These terms are for training on N = {table['N']:,} rows, and do not carry over to "
        "another N. One table cannot separate the bias from the noise."
    )
    yield (
        "The errors cover the choice of subsamples and of test rows. They do not cover the rest of "
        "the table being one sample, or rows that depend on each other."
    )
    if data["sampling"] == "bootstrap":
        yield (
            "Bootstrap samples share rows, so the variance is not that of fresh data: for one "
            "nearest neighbour it reads about 0.6 of it."
        )
    if not loss.quadratic:
        yield (
            f"The main prediction comes from {table['round']} fits at a time, so the split between "
            "bias and variance is approximate beyond its errors; a smaller N allows more."
        )
