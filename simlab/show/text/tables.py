"""Tables of text, rounded to their errors."""

from typing import Any, cast

import numpy as np
import pandas as pd

from simlab.core.keys import show
from simlab.core.terms import (
    NAMES,
    biases_and_variances,
    estimands_of,
    in_order,
    main_terms,
    summands,
)
from simlab.core.words import between, short, with_error
from simlab.engines.metrics.criteria import ERROR_ESTIMATES
from simlab.results.comparison import Comparison
from simlab.results.sweep_ranking import SweepRanking
from simlab.show.text.labels import SYMBOLS, has_grid, has_root, symbol
from simlab.study.storage.run import Run

MARK = "!"
_MOST_OWN_COLUMNS = 6
# The parts add up to the difference in the expected loss, and to no other.
_BEFORE_A_PART = {"expected_loss": "from", "excess_loss": "from", "all_rows_loss": "at N, more"}


def leading_terms(run: Run) -> list[str]:
    """Return the terms that a table with a row for each run or grid value shows.

    These are the terms of the first estimand, or else the loss and its parts, and then the metrics
    and the terms in `plot.terms`.
    """
    shown = main_terms(run.terms, run.record.ranked_by)
    estimands = estimands_of(run.terms)
    of_first = [name for name in shown if estimands and run.terms[name].estimand == estimands[0]]
    losses = [*([] if of_first else biases_and_variances(run.terms)), "expected_loss"]
    metrics = [name for name in shown if name in ERROR_ESTIMATES]
    metrics += [name for name in shown if name not in NAMES and not run.terms[name].estimand]
    names = [*of_first, *losses, *metrics[:_MOST_OWN_COLUMNS], *(run.config["plot"]["terms"] or [])]
    return [name for name in dict.fromkeys(names) if name in run.terms]


def main_terms_table(result: Run) -> pd.DataFrame:
    """The loss, the terms that add up to it, and the test error, with what each means."""
    table = terms_table(result).set_index("term")
    table = table.loc[main_terms(result.terms, result.record.ranked_by)]
    meanings = {term: result.terms[term].meaning for term in table.index}
    if "expected_loss" in meanings and not summands(result.terms):
        meanings["expected_loss"] = "the mean loss on the test rows"
    return table.assign(meaning=pd.Series(meanings)).reset_index()


def terms_table(result: Run) -> pd.DataFrame:
    """Every term at the best grid value."""
    return pd.DataFrame(
        {"term": row["term"], "estimate ± se": cell(row), "95% interval": _interval(row, result)}
        for _, row in result.at_best.iterrows()
    )


def grid_table(result: Run, most_rows: int) -> pd.DataFrame:
    """The main terms along the grid, with the median and the 90% quantile where a mean misleads."""
    values = result.values
    reliable = result.term(result.record.ranked_by)["reliable"].to_numpy()
    shown = set(np.linspace(0, len(values) - 1, min(most_rows, len(values))).round().astype(int))
    shown |= {result.best_index, *np.flatnonzero(~reliable)[:1]}
    terms = {
        name: result.term(name) for name in (*leading_terms(result), "test_error", "all_rows_loss")
    }
    rows = []
    for index in sorted(shown):
        row = {symbol(result): short(values[index])} if has_grid(result) else {}
        if row and result.param in SYMBOLS:
            ln = np.log(values[index]) if values[index] > 0 else -np.inf
            row[f"ln {symbol(result)}"] = f"{ln:z.2f}"
        row |= {name: cell(term.iloc[index]) for name, term in terms.items() if len(term)}
        rows.append(row | (_quantiles(result, index) if not reliable.all() else {}))
    return pd.DataFrame(rows)


def sweep_table(ranking: SweepRanking) -> pd.DataFrame:
    """A row per run, at its best grid value."""
    rows, verdicts, runs = [], ranking.verdicts, ranking.runs
    any_unreliable = not all(run.best.reliable for run in runs)
    terms = list(dict.fromkeys(name for run in runs for name in leading_terms(run)))
    # Runs with different losses have different parts, which go before their sum.
    terms = in_order(terms) if terms[0] in NAMES else terms
    if any("baseline_loss" in run.terms for run in runs):
        terms += ["train_error"] if "N" in ranking.along else ["all_rows_loss", "train_error"]
    for run in runs:
        index = run.best_index
        row = {"run": run.name, "best at": _best_at(run, run.best.value)}
        row |= {t: cell(run.row(t, index)) if t in run.terms else "" for t in terms}
        if has_root(run):
            row["root of loss"] = short(np.sqrt(run.column(run.record.ranked_by)[index]))
        row |= _quantiles(run, index) if any_unreliable else {}
        rows.append(row | {"verdict": verdicts.get(run, "")})
    return _without_empty_columns(pd.DataFrame(rows).fillna(""))


def comparison_table(comparison: Comparison) -> pd.DataFrame:
    """The runs from best to worst."""
    rows, loss, table = [], comparison.criterion.term, comparison.table
    start = _BEFORE_A_PART.get(loss)
    for place, run in table.sort_values("diff", kind="stable").iterrows():
        own = comparison.runs[cast(int, place)]
        mark = "" if own.column(loss, "reliable")[own.values == run["value"]].all() else f" {MARK}"
        gaps = {"diff": with_error(run["diff"], run["diff_se"]) + mark}
        if start:
            gaps |= {f"{start} {term}": _share(run, term) for term in comparison.parts}
        gaps["paired"] = "yes" if run["paired"] else "no"
        row = {"run": run["run"], "best at": _best_at(own, run["value"])}
        row[loss] = with_error(run[loss], run["se"]) + mark
        row |= dict.fromkeys(gaps, "") if run["verdict"] == "best" else gaps
        rows.append(row | {"verdict": run["verdict"], "L to settle": _settling(run)})
    return _without_empty_columns(pd.DataFrame(rows))


def settings_table(comparison: Comparison) -> pd.DataFrame:
    """The settings on which the runs differ."""
    table = comparison.table[["run", *comparison.keys]].astype(object)
    table = table.where(table.notna(), "")
    return table.map(lambda value: f"{value:.12g}" if isinstance(value, float) else show(value))


def notes(*shown: pd.DataFrame) -> list[str]:
    """What the mark of an unreliable mean means, if some cell carries it."""
    marked = any(
        str(text).endswith(f" {MARK}") for table in shown for text in table.to_numpy().flat
    )
    return [f"{MARK} marks a mean that cannot be trusted."] if marked else []


def _settling(run: pd.Series) -> str:
    if np.isfinite(run["L_to_settle"]):
        return f"about {run['L_to_settle']:,.0f}"
    return "" if pd.isna(run["to_settle"]) else f"none: needs {run['to_settle']}"


def _share(run: pd.Series, term: str) -> str:
    diff, se = run[f"{term}_diff"], run[f"{term}_diff_se"]
    is_same_noise = term == "noise" and abs(diff) <= 1e-12 * run["expected_loss"]
    return "" if np.isnan(diff) or is_same_noise else with_error(diff, se)


def _best_at(run: Run, value: float) -> str:
    return f"{symbol(run)} = {short(value)}" if has_grid(run) else ""


def cell(row: Any) -> str:
    """An estimate with its error, and with the mark if it is unreliable."""
    return with_error(row["estimate"], row["se"]) + ("" if row["reliable"] else f" {MARK}")


def _interval(row: pd.Series, run: Run) -> str:
    if run.terms[row["term"]].theory:
        return "large-N limit"
    low, high = row["ci_low"], row["ci_high"]
    if high - low > 1e-10 * abs(row["estimate"]):
        return between(low, high)
    if not (np.isfinite(row["se"]) and row["reliable"]):
        return ""
    return "exact" if row["term"] in run.record.exact_terms else "no spread seen"


def _quantiles(result: Run, index: int) -> dict[str, str]:
    by_level = dict(zip(result.arrays["levels"], result.arrays["quantiles"][index], strict=True))
    if "expected_loss" not in result.terms:
        return {}
    median = "median excess" if result.record.dataset_loss == "excess_loss" else "median loss"
    return {median: short(by_level[0.5]), "90% quantile": short(by_level[0.9])}


def _without_empty_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, (table != "").any()]
