"""A user's table as a source."""

from dataclasses import dataclass
from typing import Any

from simlab.common.errors import InputError
from simlab.common.losses import Loss
from simlab.common.settings import Settings
from simlab.common.streams import Streams
from simlab.problems.base import PROBLEMS, DataSource, Description, Form, Stored
from simlab.problems.subsamples import SplitTable, Subsamples
from simlab.problems.table_runs import describe

# N=auto halves the rows at least so often, and goes on while the sets are not tiny.
_FEWEST_HALVINGS, _MOST_HALVINGS, _SMALLEST_SET = 2, 5, 16


@PROBLEMS.add("table")
@dataclass(frozen=True)
class Table(Subsamples):
    """Read from a file, or passed from Python."""

    @classmethod
    def read(cls, settings: Settings, loss: Loss, form: Form) -> DataSource:
        table = _prepared(settings, loss, form)
        pool, bootstrap = len(table.pool), settings["data.sampling"] == "bootstrap"
        N = settings.values["N"] = settings["N"] or (pool if bootstrap else _default_N(table, loss))
        if not bootstrap and pool < N:
            raise InputError(
                f"N: {N:,} is more than the {pool:,} rows that are not test rows. Set N={pool} or "
                "less, or N=auto."
            )
        return cls(loss, N, Streams(settings["seed"]), bootstrap, table, table.classes)

    @classmethod
    def sizes(cls, settings: Settings, loss: Loss, form: Form) -> list[int]:
        pool = len(_prepared(settings, loss, form).pool)
        if settings["data.sampling"] == "bootstrap":
            raise InputError(
                "N: auto asks what new rows would bring, and the bootstrap only repeats rows. "
                "Remove data.sampling=bootstrap."
            )
        halved = [pool // 2**times for times in range(_MOST_HALVINGS + 1)]
        return [
            N
            for times, N in enumerate(halved)
            if (2 if times <= _FEWEST_HALVINGS else _SMALLEST_SET) <= N
        ]

    @property
    def record(self) -> dict[str, Any]:
        return {"table": self.table.record | {"N": self.N, "round": self.datasets_per_draw}}

    @classmethod
    def describe(cls, config: Stored, record: Stored, arrays: Stored) -> Description:
        return describe(config, record)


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
    if not table.record.get("sheet"):
        settings.leave_unused("data.sheet", why="the table is no workbook")
    return table


def _default_N(table: SplitTable, loss: Loss) -> int:
    """Enough sets for a good split, or else the fewest, unless large groups make them small."""
    sets = 2 if loss.quadratic else 5
    usual = max(len(table.pool) // sets, 2)
    possible = (min(table.largest_sets(each), usual) for each in (sets, loss.fewest_fits))
    return next((N for N in possible if max(usual / 2, 2) <= N), usual)
