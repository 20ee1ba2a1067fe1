"""Tables of text, rounded to their errors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from simlab.core.inference.estimate import DRAWS, REMEDIES
from simlab.core.keys import short_name, show
from simlab.core.terms import (
    NAMES,
    biases_and_variances,
    estimands_of,
    in_order,
    main_terms,
    summands,
)
from simlab.core.user_code.plugins import plainly
from simlab.core.words import between, short, with_error
from simlab.engines.metrics.criteria import ERROR_ESTIMATES
from simlab.results.comparison import Comparison
from simlab.results.contest import Standing, best_first
from simlab.results.solutions import solved_runs, with_solved_term
from simlab.show.text.labels import SYMBOLS, has_grid, has_root, symbol
from simlab.show.text.wording import Wording
from simlab.study.storage.run import Run, RunSet

MARK = "!"
_MOST_OWN_COLUMNS = 6
# The columns whose cells are simlab's own words.
_IN_WORDS = (
    "verdict",
    "status",
    "paired",
    "meaning",
    "95% interval",
    "L to settle",
    "share of the loss",
)
_HEADINGS = ("run", "term", "estimate", "diff", "size", "datasets", *_IN_WORDS)
# The parts add up to the difference in the expected loss, and to no other.
_BEFORE_A_PART = {"expected_loss": "from", "excess_loss": "from", "all_rows_loss": "at N, more"}


def shown_terms(run: Run) -> list[str]:
    """Return a run's main terms. The missing share is there only if it is not 0."""
    shown = main_terms(run.terms, run.record.ranked_by)
    missing = [name for name in shown if run.terms[name].measure == "missing"]
    return [name for name in shown if name not in missing or run.column(name).any()]


def leading_terms(run: Run) -> list[str]:
    """Return the terms that a table with a row for each run or grid value shows.

    These are the terms of the estimands, or else the loss and its parts, and then the metrics and
    the terms in `plot.terms`.
    """
    shown = shown_terms(run)
    of_estimands = [name for name in shown if run.terms[name].estimand]
    losses = [*([] if of_estimands else biases_and_variances(run.terms)), "expected_loss"]
    metrics = [name for name in shown if name in ERROR_ESTIMATES]
    metrics += [name for name in shown if name not in NAMES and not run.terms[name].estimand]
    plotted = run.config["plot"]["terms"] or []
    names = [*of_estimands, *losses, *metrics[:_MOST_OWN_COLUMNS], *plotted]
    return [name for name in dict.fromkeys(names) if name in run.terms]


def _by_estimand(row: dict[str, str], run: Run, runs: Sequence[Run]) -> list[dict[str, str]]:
    """With several estimands, give each a row of its own, under the names of the measures."""
    if max(len(estimands_of(each.terms)) for each in runs) < 2:
        return [row]
    kinds = {name: run.terms[name] for name in row if name in run.terms}
    of_estimands = {name for name, kind in kinds.items() if kind.estimand}
    others = {name: text for name, text in row.items() if name not in of_estimands}
    names = {name: text for name, text in others.items() if name not in kinds and text}
    rows: list[dict[str, str]] = []
    for estimand in estimands_of(run.terms):
        own = {k.measure or "": row[name] for name, k in kinds.items() if k.estimand == estimand}
        rows.append({**names, "estimate": estimand, **own} | ({} if rows else others))
    return rows or [row]


def main_terms_table(result: Run, cited: Sequence[str] = ()) -> pd.DataFrame:
    """The loss, the terms that add up to it, and any `cited` terms, with what each means."""
    table = terms_table(result).set_index("term")
    table = table.loc[list(dict.fromkeys([*shown_terms(result), *cited]))]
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


def grid_table(
    result: Run, most_rows: int, cited: Sequence[str] = (), at: Sequence[float] = ()
) -> pd.DataFrame:
    """The main terms along the grid, with the median and the 90% quantile where a mean misleads.

    The `cited` terms are among the columns, and the grid values `at` are among the rows.
    """
    values = result.values
    reliable = result.term(result.record.ranked_by)["reliable"].to_numpy()
    shown = set(np.linspace(0, len(values) - 1, min(most_rows, len(values))).round().astype(int))
    first_unreliable = np.flatnonzero(~reliable)[:1]
    shown |= {result.best_index, *first_unreliable, *np.flatnonzero(np.isin(values, at))}
    names = (*leading_terms(result), "test_error", "all_rows_loss", *cited)
    terms = {name: result.term(name) for name in names}
    rows = []
    for index in sorted(shown):
        row = {symbol(result): short(values[index])} if has_grid(result) else {}
        if row and result.param in SYMBOLS:
            ln = np.log(values[index]) if values[index] > 0 else -np.inf
            row[f"ln {symbol(result)}"] = f"{ln:z.2f}"
        row |= {name: cell(term.iloc[index]) for name, term in terms.items() if len(term)}
        row |= _quantiles(result, index) if not reliable.all() else {}
        rows += _by_estimand(row, result, [result])
    return pd.DataFrame(rows).fillna("")


def sweep_table(comparison: Comparison, cited: Sequence[str] = ()) -> pd.DataFrame:
    """A row per run, at its best grid value. The `cited` terms are among the columns."""
    rows = []
    runs = comparison.in_reading_order
    any_unreliable = not all(run.best.reliable for run in runs)
    terms = list(dict.fromkeys(name for run in runs for name in leading_terms(run)))
    # Runs with different losses have different parts, which go before their sum.
    terms = in_order(terms) if terms[0] in NAMES else terms
    if any("baseline_loss" in run.terms for run in runs):
        terms += ["train_error"] if "N" in comparison.along else ["all_rows_loss", "train_error"]
    verdicts = {s.run: s.verdict for contest in comparison.contests for s in contest.standings}
    for run in runs:
        index = run.best_index
        row = {"run": run.name, "verdict": verdicts.get(run, ""), "best at": _best_at(run, index)}
        row |= {t: cell(run.row(t, index)) for t in (*terms, *cited) if t in run.terms}
        if has_root(run):
            row["root of loss"] = short(np.sqrt(run.column(run.record.ranked_by)[index]))
        row |= _quantiles(run, index) if any_unreliable else {}
        rows += _by_estimand(row, run, runs)
    table = pd.DataFrame(rows)
    first = ["run", "estimate", "verdict", "best at", *terms]
    table = table[[name for name in dict.fromkeys([*first, *table]) if name in table]]
    return _without_empty_columns(table.fillna(""))


def comparison_table(comparison: Comparison) -> pd.DataFrame:
    """The runs of each problem from best to worst, with a row for each term that ranks them."""
    rows = []
    for contest in comparison.every_contest:
        overall = [comparison.standings[run] for run in contest.runs]
        by_rule = contest.by_rule if len(contest.by_rule) > 1 else [overall]
        for standings in by_rule:
            rows += [_standing_row(comparison, s, len(by_rule) > 1) for s in best_first(standings)]
    return _without_empty_columns(pd.DataFrame(rows).fillna(""))


def _standing_row(comparison: Comparison, standing: Standing, names_term: bool) -> dict[str, str]:
    run = standing.run
    index = standing.index
    term = standing.rule.term
    gap = standing.contrast
    row = {"run": run.name, "term": term if names_term else "", "verdict": standing.verdict}
    row["best at"] = _best_at(run, index)
    row["estimate ± se" if names_term else term] = cell(run.row(term, index))
    missing = f"{run.terms[term].estimand}.missing"
    if run.column(missing).any():
        row["missing" if names_term else missing] = cell(run.row(missing, index))
    start = _BEFORE_A_PART.get(term)
    gaps = {"diff": marked(with_error(gap.diff, gap.se), run.column(term, "reliable")[index])}
    for part in comparison.parts if start else []:
        has_part = all(part in summands(each.terms) for each in (run, standing.leader))
        is_shown = has_part and (part != "noise" or standing.gap(part)[0])
        gaps[f"{start} {part}"] = with_error(*standing.gap(part)) if is_shown else ""
    gaps["paired"] = "yes" if DRAWS in standing.shared else "no"
    row |= dict.fromkeys(gaps, "") if run is standing.leader else gaps
    limit = comparison.limit(standing)
    row["L to settle"] = f"none: needs {REMEDIES[limit]}" if limit else ""
    if limit == DRAWS:
        needed = standing.datasets_to_settle
        row["L to settle"] = f"about {needed:,.0f}" if np.isfinite(needed) else ""
    return row


def solution_table(sweep: RunSet) -> pd.DataFrame:
    """A row for each answer of a search."""
    assert sweep.solution is not None
    rows = []
    for answer in sweep.solution.answers:
        value, low, high = map(answer.number, (answer.value, answer.low, answer.high))
        form = ",.0f" if answer.is_whole else ".4g"
        row = {key: short_name(v) for key, v in answer.point.items() if v is not None}
        row[sweep.solution.key] = "" if answer.value is None else f"{value:{form}}"
        row["95% interval"] = "" if answer.value is None else f"{low:{form}} to {high:{form}}"
        rows.append(row | {"datasets": f"{answer.datasets:,}", "status": answer.status})
    return _without_empty_columns(pd.DataFrame(rows).fillna(""))


def search_table(sweep: RunSet) -> pd.DataFrame:
    """A row for each run of a search, in the order of the key."""
    assert sweep.solution is not None
    key = sweep.solution.key
    rows = []
    for answer in sweep.solution.answers:
        runs = solved_runs(with_solved_term(sweep), answer)
        for run in sorted(runs, key=lambda run: run.point[key]):
            row = {name: short_name(v) for name, v in run.point.items() if v is not None}
            row[sweep.solution.term] = cell(run.row(sweep.solution.term, run.best_index))
            rows.append(row | {"datasets": f"{run.record.datasets:,}"})
    return pd.DataFrame(rows).fillna("")


def settings_table(comparison: Comparison) -> pd.DataFrame:
    """The settings on which the runs differ."""

    def text(value: Any) -> str:
        return f"{value:.12g}" if isinstance(value, float) else plainly(show(value))

    return pd.DataFrame(
        {"run": run.name} | {key: "" if v is None else text(v) for key, v in own.items()}
        for run, own in zip(comparison.runs, comparison.settings, strict=True)
    )


def translated(cells: pd.DataFrame, words: Wording) -> pd.DataFrame:
    """Return a table with simlab's own words in another language. Names of terms stay as keys."""
    said = cells.assign(**{name: cells[name].map(words.say) for name in _IN_WORDS if name in cells})
    headings = [name for name in cells if " " in name or name in _HEADINGS]
    return said.rename(columns={name: words.say(name) for name in headings})


def notes(*shown: pd.DataFrame) -> list[str]:
    """What the mark of an unreliable mean means, if some cell carries it."""
    cells = (str(text) for table in shown for text in table.to_numpy().flat)
    has_mark = any(text.endswith(f" {MARK}") for text in cells)
    return [f"{MARK} marks a mean that cannot be trusted."] if has_mark else []


def _best_at(run: Run, index: int) -> str:
    return f"{symbol(run)} = {short(run.values[index])}" if has_grid(run) else ""


def cell(row: Any) -> str:
    """An estimate with its error, and with the mark if it is unreliable."""
    return marked(with_error(row["estimate"], row["se"]), row["reliable"])


def marked(text: str, reliable: bool) -> str:
    """Return a number's text, with the mark if it is unreliable."""
    return text if reliable else f"{text} {MARK}"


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
