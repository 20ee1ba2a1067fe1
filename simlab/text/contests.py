"""Which run wins a comparison, and why."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import cast

import numpy as np

from simlab.common.terms import estimands_of, summands
from simlab.config.sweeps import label, telling_keys
from simlab.inference.constants import Z_95
from simlab.results.comparison import Comparison
from simlab.results.run import Run
from simlab.results.sweep_ranking import SweepRanking
from simlab.text.phrases import amount, listed, quoted, rounding_of
from simlab.text.rounding import short, with_error

# The terms whose differences the parts of the loss explain.
_EXPLAINED = ("expected_loss", "excess_loss", "all_rows_loss")
_MOST_OUTCOMES, _MOST_MARGINS = 3, 5


def verdicts(comparison: Comparison) -> list[str]:
    """Return a comparison's outcome: the best run, its ties, and what sets the others back."""
    table, term = comparison.table, comparison.criterion.term
    if comparison.are_repeats:
        return [repeats(comparison.runs)]
    names = {verdict: [*map(quoted, own["run"])] for verdict, own in table.groupby("verdict")}
    lines, name = [], comparison.runs[0].terms[term].label
    for _, row in table[table["verdict"] == "best"].iterrows():
        ties = f", and it is tied with {listed(names['tie'], 3)}" if "tie" in names else ""
        lines.append(
            f"The best run is {quoted(row['run'])}, whose {name} is "
            f"{with_error(row[term], row['se'])}{ties}."
        )
    if "unreliable" in names:
        lines.append(
            f"No verdict is possible for {listed(names['unreliable'], 3)}, as a mean is unreliable."
        )
    if "undercovers" in names:
        lines.append(
            f"The intervals of {listed(names['undercovers'], 3)} miss the truth too often."
        )
    return lines


def margins(comparison: Comparison) -> list[str]:
    """Return a sentence on how far the worse runs are behind, if the reasons do not say it all."""
    worse = comparison.table.query("verdict == 'worse'").sort_values("diff", kind="stable")
    if comparison.are_repeats or len(worse) <= len(reasons(comparison, 1)):
        return []
    gaps = [
        f"{with_error(row['diff'], row['diff_se'])} for {quoted(row['run'])}"
        for _, row in worse.iterrows()
    ]
    target = comparison.criterion.target
    start = (
        "The gap to the best run is"
        if target is None
        else f"The distance from {target:g} is larger by"
    )
    return [f"{start} {listed(gaps, _MOST_MARGINS)}."]


def repeats(runs: list[Run]) -> str:
    """Return a sentence on runs that differ only in their seed."""
    term = runs[0].record.ranked_by
    losses = [run.column(term)[run.best_index] for run in runs]
    return (
        f"These {len(runs)} runs repeat one study under other seeds, so none is better than "
        f"another. By chance alone, the {runs[0].terms[term].label} ranges from "
        f"{short(min(losses))} to {short(max(losses))}."
    )


def reasons(comparison: Comparison, most: int = 3, names: Sequence[str] = ()) -> list[str]:
    """Say why the nearest of the worse runs lose. They go by their `names`, if any are given."""
    table, lines = comparison.table, list[str]()
    if comparison.are_repeats or comparison.criterion.term not in _EXPLAINED:
        return lines
    best = comparison.runs[int((table["verdict"] == "best").argmax())]
    for place, row in table[table["verdict"] == "worse"].nsmallest(most, "diff").iterrows():
        run, higher, lower = comparison.runs[cast(int, place)], list[str](), list[str]()
        gaps = {term: row[f"{term}_diff"] for term in summands(run.terms)}
        if not run.best.reliable or np.isnan(list(gaps.values())).any():
            continue
        for term in sorted(gaps, key=lambda term: -gaps[term]):
            floor = max(rounding_of(term, run), 1e-9 * row["expected_loss"])
            own, theirs = (amount(term, (each, each.best_index)) for each in (run, best))
            if abs(gaps[term]) > Z_95 * row[f"{term}_diff_se"] + floor:
                numbers = f" ({own} against {theirs})" * (own != theirs)
                side = "higher" if gaps[term] > 0 else "lower"
                clause = f"its {run.terms[term].label} is {side}{numbers}"
                (higher if gaps[term] > 0 else lower).append(clause)
        if higher:
            at = f" at N = {run.config['N']:,}" * (comparison.criterion.term == "all_rows_loss")
            despite = f", although {' and '.join(lower)}" * bool(lower)
            lines.append(
                f"The run {names[cast(int, place)] if names else quoted(row['run'])} is worse by "
                f"{with_error(row['diff'], row['diff_se'])}, because "
                f"{' and '.join(higher)}{at}{despite}."
            )
    return lines


def rivals(ranking: SweepRanking) -> str:
    """Name the keys on which the runs of each contest agree."""
    return " and ".join("scenario" if key == "name" else key for key in ranking.among)


def _names(contest: Comparison) -> list[str]:
    """Name the runs of a contest by what differs among them."""
    points = [run.point for run in contest.runs]
    keys = telling_keys(points)
    return [quoted(label({key: point[key] for key in keys})) for point in points]


def _setting(ranking: SweepRanking, contest: Comparison) -> str:
    return quoted(label({key: contest.runs[0].point[key] for key in ranking.among}))


def _joined(settings: list[str]) -> str:
    """List settings. Those that differ only in their last number share the rest."""
    numbers = defaultdict(list)
    for setting in settings:
        start, number = re.fullmatch(r"(.*?)((?<==)[-+.\de]+)?", setting, re.DOTALL).groups("")  # type: ignore[union-attr]
        numbers[start].append(number)
    return listed([start + listed(own, 7) for start, own in numbers.items()], 3)


def winners(ranking: SweepRanking) -> list[str]:
    """Return who wins the contests of a sweep, and why the clearest of them is won."""
    outcomes, total = defaultdict(list), len(ranking.contests)
    for contest in ranking.contests:
        pairs = zip(_names(contest), contest.table["verdict"], strict=True)
        leaders = tuple(name for name, verdict in pairs if verdict in ("best", "tie"))
        outcomes[leaders].append(_setting(ranking, contest))
    outcomes.pop((), None)
    lines = []
    for leaders in sorted(outcomes, key=lambda each: -len(outcomes[each]))[:_MOST_OUTCOMES]:
        where = (
            f"every {rivals(ranking)}"
            if len(outcomes[leaders]) == total > 1
            else _joined(outcomes[leaders])
        )
        outcome = (
            f"the best is {leaders[0]}"
            if len(leaders) == 1
            else f"{listed(leaders, 3)} are tied for the best"
        )
        lines.append(f"For {where}, {outcome}.")
    clearest = max(ranking.contests, key=_relative_lead)
    why = reasons(clearest, 1, _names(clearest))
    return (
        lines
        + _failed_intervals(ranking)
        + [f"For {_setting(ranking, clearest)}, t{each[1:]}" for each in why]
    )


def _relative_lead(contest: Comparison) -> float:
    worse = contest.table.query("verdict == 'worse'")
    shares = worse["diff"] / worse[contest.criterion.term].abs()
    return float(shares.min()) if len(worse) else 0.0


def _failed_intervals(ranking: SweepRanking) -> list[str]:
    coverages = defaultdict(list)
    for contest in ranking.contests:
        for name, run, verdict in zip(
            _names(contest), contest.runs, contest.table["verdict"], strict=True
        ):
            if verdict == "undercovers":
                terms = (f"{estimand}.coverage" for estimand in estimands_of(run.terms))
                coverages[name].append(
                    run.column(next(t for t in terms if t in run.terms))[run.best_index]
                )
    clauses = [
        f"{name} in {len(own)} of {len(ranking.contests)} settings (down to {min(own):.0%})"
        for name, own in coverages.items()
    ]
    return (
        [f"The 95% intervals surely hold the truth too rarely for {listed(clauses, 3)}."]
        if clauses
        else []
    )
