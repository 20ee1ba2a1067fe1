"""Tables of text, rounded to their errors."""

import numpy as np
import pandas as pd

from simlab.results.comparison import Comparison
from simlab.results.result import Result, Sweep
from simlab.settings import show
from simlab.views.numbers import rounded, short, with_error
from simlab.views.words import PARTS, SYMBOLS, has_grid, symbol

MARK = "!"
MARK_NOTE = f"{MARK} marks a mean that cannot be trusted."
_PARTS = (*PARTS, "expected_loss")


def terms_table(result: Result) -> pd.DataFrame:
    """Every term at the best grid value."""
    rows = result.decomposition[result.decomposition["value"] == result.best.value]
    return pd.DataFrame(
        {"term": row["term"], "estimate ± se": _cell(row), "95% interval": _interval(row)}
        for _, row in rows.iterrows()
    )


def grid_table(result: Result, most_rows: int) -> pd.DataFrame:
    """The main terms along the grid, with the median and the 90% quantile where a mean misleads."""
    values = result._arrays["values"]
    reliable = result._term("expected_loss")["reliable"].to_numpy()
    shown = set(np.linspace(0, len(values) - 1, min(most_rows, len(values))).round().astype(int))
    shown |= {*np.flatnonzero(values == result.best.value), *np.flatnonzero(~reliable)[:1]}
    terms = {name: result._term(name) for name in (*_PARTS, "test_error")}
    rows = []
    for index in sorted(shown):
        row = {symbol(result): short(values[index])} if has_grid(result) else {}
        if row and result._param in SYMBOLS:
            row[f"ln {symbol(result)}"] = (
                f"{np.log(values[index]):z.2f}" if values[index] > 0 else "-inf"
            )
        row |= {name: _cell(term.iloc[index]) for name, term in terms.items() if len(term)}
        rows.append(row | (_quantiles(result, index) if not reliable.all() else {}))
    return pd.DataFrame(rows)


def sweep_table(sweep: Sweep, comparison: Comparison) -> pd.DataFrame:
    """A row per run, at its best grid value."""
    rows = []
    any_unreliable = not all(run.best.reliable for run in sweep.runs)
    for run, verdict in zip(sweep.runs, comparison.table["verdict"], strict=True):
        index = int(np.flatnonzero(run._arrays["values"] == run.best.value)[0])
        row = {"run": run.name, "best at": _best_at(run) if has_grid(run) else ""}
        row |= {name: _cell(term.iloc[index]) for name in _PARTS if len(term := run._term(name))}
        rows.append(row | (_quantiles(run, index) if any_unreliable else {}) | {"verdict": verdict})
    return _without_empty_columns(pd.DataFrame(rows).fillna(""))


def comparison_table(comparison: Comparison) -> pd.DataFrame:
    """The runs from best to worst."""
    rows = [
        {
            "run": row["run"],
            "best at": ""
            if row["param"] == "none"
            else f"{SYMBOLS.get(row['param'], row['param'])} = {short(row['value'])}",
            "expected_loss": with_error(row["expected_loss"], row["se"]),
            "diff": "" if row["verdict"] == "best" else with_error(row["diff"], row["diff_se"]),
            "paired": "" if row["verdict"] == "best" else "yes" if row["paired"] else "no",
            "verdict": row["verdict"],
            "L to settle": ""
            if np.isnan(row["L_to_settle"])
            else f"about {row['L_to_settle']:,.0f}",
        }
        for _, row in comparison.table.sort_values("expected_loss", kind="stable").iterrows()
    ]
    return _without_empty_columns(pd.DataFrame(rows))


def settings_table(comparison: Comparison) -> pd.DataFrame:
    """The settings on which the runs differ."""
    table = comparison.table[["run", *comparison.keys]]
    return table.map(
        lambda cell: (
            "" if pd.isna(cell) else f"{cell:.12g}" if isinstance(cell, float) else show(cell)
        )
    )


def is_marked(table: pd.DataFrame) -> bool:
    """Whether some cell carries the mark of an unreliable mean."""
    return any(str(cell).endswith(f" {MARK}") for cell in table.to_numpy().ravel())


def _best_at(run: Result) -> str:
    return f"{symbol(run)} = {short(run.best.value)}"


def _cell(row: pd.Series) -> str:
    return with_error(row["estimate"], row["se"]) + ("" if row["reliable"] else f" {MARK}")


def _interval(row: pd.Series) -> str:
    if "±" not in with_error(row["estimate"], row["se"]):
        return "exact" if np.isfinite(row["se"]) else ""
    return " to ".join(
        rounded(row[end], row["se"], row["estimate"]) for end in ("ci_low", "ci_high")
    )


def _quantiles(result: Result, index: int) -> dict[str, str]:
    by_level = dict(zip(result._arrays["levels"], result._arrays["quantiles"][index], strict=True))
    median = "median excess" if result.info["dataset_loss"] == "excess_loss" else "median loss"
    return {median: short(by_level[0.5]), "90% quantile": short(by_level[0.9])}


def _without_empty_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, (table != "").any()]
