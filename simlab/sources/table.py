"""A user's table as a source: how it is read, and how it is described."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simlab.core.errors import InputError
from simlab.core.losses import LOSSES, Loss
from simlab.core.settings import Settings
from simlab.core.streams import Streams
from simlab.core.uncertainty import DRAWS, TABLE, TEST_ROWS
from simlab.sources.base import SOURCES, DataSource, Description, Form, Stored
from simlab.sources.subsamples import Subsamples

_MARKS = {",": "comma", ";": "semicolon", "\t": "tab", ".": "point", None: "point"}


@SOURCES.add("table")
@dataclass(frozen=True)
class Table(Subsamples):
    """`reading` says how the rows were read."""

    reading: dict[str, Any]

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
        settings.leave_unused("h", "inputs", "test", "noise", "nodes", "engine", why=why)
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
    def record(self) -> dict[str, Any]:
        sizes = {"pool_rows": len(self.pool), "test_rows": len(self.test)}
        return {"table": self.reading | sizes | {"N": self.N, "round": self.datasets_per_draw}}

    @classmethod
    def describe(cls, config: Stored, record: Stored, arrays: Stored) -> Description:
        table, data, loss = record["table"], config["data"], LOSSES[config["loss"]]
        rows = table["sha256"], table["kept_rows_sha256"]
        split = rows if data["test_path"] else (rows, config["seed"], data.get("test_size"))
        return Description(
            setup=_setup(table, data),
            method="resampling",
            prose=f"The loss is the {loss.label}.",
            draw_loss=f"mean loss of a round of {table['round']} fits",
            problem={"tables, or rows kept of one": rows, "targets": table["target"]},
            pairing={
                DRAWS: (config["seed"], config["replay"], split),
                TEST_ROWS: split,
                TABLE: split,
            },
            scope=list(_scope(table, data, loss, record["format"])),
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


def _scope(table: Stored, data: Stored, loss: Loss, format_: int) -> Iterator[str]:
    yield (
        f"These terms are for training on N = {table['N']:,} rows, and do not carry over to "
        "another N. One table cannot separate the bias from the noise."
    )
    if format_ == 1 or data["sampling"] == "bootstrap":
        yield (
            "The errors cover the choice of subsamples and of test rows. They do not cover the "
            "rest of the table being one sample, or rows that depend on each other."
        )
    else:
        yield (
            "The errors cover the choice of subsamples and of test rows, and the table being one "
            "sample. They take its rows to be independent."
        )
    if data["sampling"] == "bootstrap":
        yield (
            "Bootstrap samples share rows, so the variance is not that of fresh data: for one "
            "nearest neighbour it reads about 0.6 of it."
        )
    if not loss.quadratic:
        yield (
            f"The main prediction comes from {table['round']} fits at a time, so the split between "
            "bias and variance is approximate. A smaller N allows more fits."
        )
