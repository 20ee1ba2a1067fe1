"""What a stored run on a table was, from its folder alone."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from simlab.common.losses import LOSSES, Loss
from simlab.common.plugins import plainly
from simlab.common.uncertainty import DRAWS, TABLE, TEST_ROWS
from simlab.problems.base import Description, Stored
from simlab.problems.subsamples import FITS_TO_ALL_ROWS

_MARKS = {",": "comma", ";": "semicolon", "\t": "tab", " ": "space", ".": "point", None: "point"}
_NO_INPUT = ("ignored", "the groups")
_MOST_NAMES, _LINE = 6, 110


def describe(config: Stored, record: Stored) -> Description:
    """The table itself is not opened."""
    table, data, loss = record["table"], config["data"], LOSSES[config["loss"]]
    rows = table["sha256"], table.get("sheet"), table["kept_rows_sha256"]
    strata = data.get("stratify") and table["target"]
    dealt = rows, data.get("group"), strata
    split = dealt if data["test_path"] else (dealt, config["seed"], data.get("test_size"))
    return Description(
        setup=_setup(table, data),
        method="resampling",
        prose=f"The loss is the {loss.label}.",
        draw_loss=f"mean loss of a round of {table['round']} fits"
        if table["round"] > 1
        else "loss of a fit",
        problem={
            "tables, or rows kept of one": rows,
            "targets": table["target"],
            "groups": data.get("group"),
        },
        pairing={DRAWS: (config["seed"], config["replay"], split), TEST_ROWS: split, TABLE: split},
        scope=list(_scope(table, data, loss, record["format"])),
        all_rows=None if data["sampling"] == "bootstrap" else table["pool_rows"],
    )


def no_longer_inputs(stored: Stored, record: Stored) -> list[str]:
    """The columns that a stored run took as inputs, and that today's `record` leaves out."""
    old, new = (each.get("table", {}).get("columns", {}) for each in (stored, record))
    inputs = (name for name, kind in old.items() if not kind.startswith(_NO_INPUT))
    return [name for name in inputs if new.get(name, "").startswith(_NO_INPUT)]


def _setup(table: Stored, data: Stored) -> dict[str, str]:
    setup = {"table": f"{plainly(Path(data['path']).name)}, {table['rows']:,} rows"}
    if table["dropped_rows"]:
        setup["table"] += f" ({table['dropped_rows']:,} more dropped for missing values)"
    if table.get("separator"):
        separator = _MARKS.get(table["separator"], repr(table["separator"]))
        decimal = _MARKS[table["decimal"]]
        setup["read as"] = f"{table['encoding']}, {separator}-separated, decimal {decimal}"
    if table.get("sheet"):
        setup["sheet"] = table["sheet"]
    setup["target"] = table["target"]
    if table["classes"]:
        setup["target"] += f", classes {', '.join(table['classes'][:10])}"
    setup |= _columns(table["columns"])
    pool, test = (
        f"{table[f'{part}_rows']:,} rows"
        + (f" in {table[f'{part}_groups']:,} groups" if f"{part}_groups" in table else "")
        for part in ("pool", "test")
    )
    how = [f"N = {table['N']:,} of {pool}", *(["stratified"] if data.get("stratify") else [])]
    if table["round"] > 1:
        how += [data["sampling"], f"in rounds of {table['round']}"]
    origin = "given" if data["test_path"] else "held out"
    return setup | {"training": ", ".join(how), "test": f"{test}, {origin}"}


def _columns(columns: dict[str, str]) -> dict[str, str]:
    """A line for the inputs, and one for the other columns. run.json has them all."""
    others = {n: k for n, k in columns.items() if k.startswith(_NO_INPUT)}
    inputs = {
        n: re.sub("^as given.*", "as given", k) for n, k in columns.items() if n not in others
    }
    # First the examples of the categories go, and then their numbers.
    for detail in (r"(?s) \(.*\)", r"^\d+ "):
        if len(_listed(inputs)) > _LINE:
            inputs = {name: re.sub(detail, "", kind) for name, kind in inputs.items()}
    return {"columns": _listed(inputs)} | ({"left out": _listed(others)} if others else {})


def _listed(columns: dict[str, str]) -> str:
    def few(names: list[str]) -> str:
        if len(names) <= _MOST_NAMES:
            return ", ".join(names)
        return f"{', '.join(names[:3])} and {len(names) - 3:,} more"

    kinds = defaultdict(list)
    for name, kind in columns.items():
        kinds[kind].append(name)
    return "; ".join(f"{few(names)}: {kind}" for kind, names in kinds.items())


def _scope(table: Stored, data: Stored, loss: Loss, format_: int) -> Iterator[str]:
    N, is_split = table["N"], table["round"] > 1
    if is_split:
        yield (
            f"These terms are for training on N = {N:,} rows, and do not carry over to another N. "
            "One table cannot separate the bias from the noise."
        )
    else:
        yield (
            f"The loss is not split, as the training rows do not hold {loss.fewest_fits} disjoint "
            f"sets of N = {N:,}. A smaller N gives bias and variance."
        )
    if table["pool_rows"] == N and not is_split:
        yield f"Every fit sees all the training rows, so at most {FITS_TO_ALL_ROWS} are made."
    if format_ == 1 or data["sampling"] == "bootstrap":
        yield (
            "The errors cover the choice of subsamples and of test rows. They do not cover the "
            "rest of the table being one sample, or rows that depend on each other."
        )
    else:
        yield (
            "The errors cover the choice of subsamples and of test rows, and the table being one "
            f"sample. They take its {'groups' if 'pool_groups' in table else 'rows'} to be "
            "independent."
        )
    if data["sampling"] == "bootstrap":
        yield (
            "Bootstrap samples share rows, so the variance is not that of fresh data: for one "
            "nearest neighbour it reads about 0.6 of it."
        )
    if is_split and not loss.quadratic:
        yield (
            f"The main prediction comes from {table['round']} fits at a time, so the split between "
            "bias and variance is approximate. A smaller N allows more fits."
        )
