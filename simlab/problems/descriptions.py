"""Simulations and tables in words. Only plain data is read, so no code or table is opened."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from simlab.common.keys import flatten, option_label, short_name, show
from simlab.common.losses import LOSSES, Loss
from simlab.common.plugins import plainly, without_folder
from simlab.inference.constants import FULL_SIZE_REPEATS
from simlab.inference.estimate import DRAWS, NODES, TABLE, TEST_ROWS
from simlab.inference.few_fits import fewest_fits
from simlab.problems.base import Config, Description
from simlab.problems.families import Family
from simlab.problems.inputs import INPUTS
from simlab.tables.table import TableRecord

SAME_ROWS = "tables, or rows kept of one"
_FORMULAS = {
    "model": "t = h(x) + ε, where ε has mean 0 and variance 1/β = sd²",
    "terms": "bias² = ∫(ȳ − h)², variance = ∫E[(y − ȳ)²], noise = ∫sd², where ȳ = E[y]",
}
_MARKS = {",": "comma", ";": "semicolon", "\t": "tab", " ": "space", ".": "point", None: "point"}
_NO_INPUT = ("ignored", "the ")
_MOST_NAMES, _LINE = 6, 110


def describe_simulation(config: Config, family: type[Family], files: list[str]) -> Description:
    """Describe a simulated problem. `files` has a checksum for each file of a covariance."""
    keys, noise, engine = flatten(config), config.get("noise", {}), config["engine"]
    setup = {"h": option_label(config, "h") if isinstance(config["h"], dict) else show(config["h"])}
    setup["inputs"] = f"N = {config['N']}, {option_label(config, 'inputs')}"
    if noise:
        setup["noise"] = option_label(config, "noise")
    test = {k: without_folder(v) for k, v in keys.items() if k.split(".")[0] == "test"}
    over = "the distribution of the inputs"
    if test:
        setup["test"] = (
            f"at {show(test['test.at'])}" if "test.at" in test else option_label(config, "test")
        )
        over = f"the test points, {setup['test']}"
    dim, seed, own_inputs = keys["inputs.dim"], config["seed"], keys["inputs"] not in INPUTS.classes
    scope = []
    if keys.get("basis.redraw") and engine == "integrated":
        scope = [
            "variance_inputs is from the inputs and the random features, as both are drawn anew."
        ]
    return Description(
        setup=setup,
        method=engine,
        prose=f"A dataset has {config['N']:,} points with {short_name(keys['inputs'])} inputs. "
        f"{family.sentence.format(name=short_name(keys.get('noise', '')))}. "
        f"Every integral is over {over}.",
        draw_loss=f"excess loss of {'eight crossed fits' if engine == 'crossed' else 'a dataset'}",
        functions={"true functions": ("h", config["h"]), "noise": ("sd", _given(noise))},
        aspects={
            "noise": {k: v for k, v in noise.items() if k not in ("sd", "beta", "snr")},
            "input distributions": _distribution(config["inputs"]),
            "test points": test,
            "covariance files": list(files),
        },
        pairing={
            DRAWS: [seed, config["replay"], config["N"], dim, own_inputs],
            NODES: [seed if dim > 1 or own_inputs or "test" in test else None, dim],
        },
        scope=scope,
        formulas=_FORMULAS if noise and config["loss"] == "squared" else {},
    )


def _given(keys: Config) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}


def _distribution(inputs: Config) -> dict[str, Any]:
    """Return the keys of p(x), without those that only place the training points or the basis."""
    if inputs["kind"] == "normal":
        return _given({**inputs, "low": None, "high": None})
    is_uniform = inputs["kind"] in ("grid", "stratified")
    return _given({**inputs, "kind": "uniform"} if is_uniform else inputs)


def most_fits_to_all_rows(folds: int) -> int:
    """Return a limit on L. Fits to one fixed pool differ only by their seeds and rows' order."""
    return 30 if folds == 1 else FULL_SIZE_REPEATS * folds


def describe_table(config: Config, table: TableRecord, has_halves: bool = True) -> Description:
    """Describe a table. Without `has_halves`, the errors leave out that it is one sample."""
    data, loss = config["data"], LOSSES[config["loss"]]
    # Formats 1 and 2 have a checksum of the rows' numbers, and not of their targets.
    rows: Any = [table.sha256, table.sheet, table.kept_rows_sha256]
    rows = table.kept_rows_sha256 if "rank_by" in data else rows
    dealt = [rows, bool(data.get("stratify")), table.folds, table.test_rows]
    is_random = not (data["test_path"] or table.in_time)
    split = [dealt, config["seed"]] if is_random else dealt
    of_round = f"mean loss of a round of {table.round} fits"
    return Description(
        setup=_table_setup(table, data),
        method="resampling",
        prose=f"The loss is the {loss.label}.",
        draw_loss=of_round if table.round > 1 else "loss of a fit",
        aspects={
            SAME_ROWS: rows,
            "groups": data.get("group"),
            "times": table.in_time or None,
            "gaps": table.gap or None,
            "weights": table.weighted or None,
        },
        pairing={DRAWS: [config["seed"], config["replay"], split], TEST_ROWS: split, TABLE: split},
        scope=list(_table_scope(table, data, loss, has_halves)),
        all_rows=None if data["sampling"] == "bootstrap" else table.pool_rows,
    )


def _table_setup(table: TableRecord, data: Config) -> dict[str, str]:
    setup = {"table": f"{plainly(Path(data['path']).name)}, {table.rows:,} rows"}
    if table.dropped_rows:
        setup["table"] += f" ({table.dropped_rows:,} more dropped for missing values)"
    if table.separator:
        separator = _MARKS.get(table.separator, repr(table.separator))
        decimal = _MARKS[table.decimal]
        setup["read as"] = f"{table.encoding}, {separator}-separated, decimal {decimal}"
    if table.sheet:
        setup["sheet"] = table.sheet
    setup["target"] = table.target
    if table.classes:
        setup["target"] += f", classes {', '.join(table.classes[:10])}"
    if table.positive is not None:
        setup["target"] += f"; the positive class is {table.positive}"
    setup |= _columns(table.columns)
    pool = _rows_in_groups(table.pool_rows, table.pool_groups)
    test = _rows_in_groups(table.test_rows, table.test_groups)
    how = [f"N = {table.N:,} of {pool}"]
    if data.get("stratify"):
        how.append("stratified")
    if table.round > 1:
        how += [data["sampling"], f"in rounds of {table.round}"]
    origin = "given" if data["test_path"] else "held out"
    if table.folds > 1:
        origin = f"in {table.folds} {'periods' if table.in_time else 'rotating folds'}"
    if table.in_time:
        origin += ", each later than its training rows"
        origin += f", after a gap of {table.gap:,} times" if table.gap else ""
    return setup | {"training": ", ".join(how), "test": f"{test}, {origin}"}


def _rows_in_groups(rows: int, groups: int | None) -> str:
    return f"{rows:,} rows in {groups:,} groups" if groups else f"{rows:,} rows"


def _columns(columns: dict[str, str]) -> dict[str, str]:
    """Return a line for the inputs, and one for the other columns. run.json lists every column."""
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


def _table_scope(table: TableRecord, data: Config, loss: Loss, has_halves: bool) -> Iterator[str]:
    N, is_split = table.N, table.round > 1
    if is_split:
        yield (
            f"The split is for training on N = {N:,} rows, and does not carry over to another N. "
            "One table cannot wholly separate the bias from the noise."
        )
    else:
        yield (
            f"The loss is not split, as the training rows do not hold {fewest_fits(loss)} disjoint "
            f"sets of N = {N:,}. A smaller N gives bias and variance."
        )
    if table.pool_rows == N and not is_split and not (table.in_time and table.folds > 1):
        most = most_fits_to_all_rows(table.folds)
        yield f"Every fit sees all the training rows, so at most {most} are made."
    if table.in_time:
        yield "The losses are those of the tested periods. A later period may be harder to predict."
    elif not has_halves or data["sampling"] == "bootstrap":
        yield (
            "The errors cover the choice of subsamples and of test rows. They do not cover the "
            "rest of the table being one sample, or rows that depend on each other."
        )
    else:
        yield (
            "The errors cover the choice of subsamples and of test rows, and the table being one "
            f"sample. They take its {'groups' if table.pool_groups else 'rows'} to be "
            "independent."
        )
    if data["sampling"] == "bootstrap":
        yield (
            "Bootstrap samples share rows, so the variance is not that of fresh data: for one "
            "nearest neighbour it reads about 0.6 of it."
        )
    if is_split and not loss.quadratic:
        yield (
            f"The main prediction comes from {table.round} fits at a time, so the split between "
            "bias and variance is approximate. A smaller N allows more fits."
        )


def describe_generated(config: Config, truth: Mapping[str, float], knows_h: bool) -> Description:
    """Describe datasets from the user's own function. `truth` is that of one dataset."""
    data, drawn = config["data"], [config["seed"], config["N"]]
    setup = {"data": f"N = {config['N']}, {option_label(config, 'data')}"}
    if truth or knows_h:
        setup["truth"] = ", ".join([*truth, "h"] if knows_h else truth)
    return Description(
        setup=setup,
        method="monte_carlo",
        prose=f"The function {short_name(data['kind'])} draws each dataset, "
        f"with n = {config['N']:,}.",
        draw_loss="loss of a dataset",
        aspects={"data generators": data},
        # Any two functions get the same random numbers, and mostly make like use of them.
        pairing={DRAWS: ["generated", *drawn, config["replay"]], NODES: ["generated", *drawn]},
    )


def describe_predictions(config: Config) -> Description:
    """Describe predictions that were made elsewhere."""
    data = config["data"]
    scope = ["The errors take the fits to be independent, and do not cover the choice of points."]
    if not data["noisy"]:
        scope.append(
            "If the truth was observed with noise, the bias holds that noise: pass noisy=True."
        )
    return Description(
        setup={"data": f"given predictions at {data['points']:,} points"},
        method="given fits",
        prose=f"The loss is the {LOSSES[config['loss']].label}.",
        draw_loss="loss of a fit",
        aspects={"targets": data["truth_sha256"]},
        pairing={DRAWS: data["sha256"]},
        scope=scope,
        has_command=False,
    )
