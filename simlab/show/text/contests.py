"""Which run wins a comparison, and why."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from simlab.core.inference.constants import Z_95
from simlab.core.terms import coverage_terms, summands
from simlab.core.words import clauses, listed, short, with_error
from simlab.results.comparison import Comparison
from simlab.results.sweep_ranking import SweepRanking
from simlab.show.text.labels import key_label
from simlab.show.text.names import condition, conditions, rival_names, run_names
from simlab.show.text.phrases import amount, is_reliable, rounding_of
from simlab.study.storage.run import Run

# The terms whose differences the parts of the loss explain.
_EXPLAINED = ("expected_loss", "excess_loss", "all_rows_loss")
_MOST_OUTCOMES, _MOST_MARGINS = 3, 5
# A share is given in whole percent only if its error is under this.
_SHARE_ERROR = 0.05


def verdicts(comparison: Comparison) -> Iterator[str]:
    """Yield a comparison's outcome: the best run, its ties, and the runs that are not ranked."""
    if comparison.are_repeats:
        yield repeats(comparison.runs)
        return
    table = comparison.table.assign(run=run_names(comparison))
    term = comparison.criterion.term
    names = {verdict: list(own["run"]) for verdict, own in table.groupby("verdict")}
    label = comparison.runs[0].terms[term].label
    lower = _lower_but_unreliable(comparison)
    start = "Of the reliable runs, the best is" if lower else "The best run is"
    for _, row in table[table["verdict"] == "best"].iterrows():
        ties = f", and it is tied with {listed(names['tie'], 3)}" if "tie" in names else ""
        value = with_error(row[term], row["se"])
        yield f"{start} {row['run']}, whose {label} is {value}{ties}."
    if lower:
        told = [f"{table['run'][i]} ({short(table[term][i])})" for i in lower]
        yield (
            f"The {label} looks better for {listed(told, 3)}, but such a mean is unreliable, so "
            "read the warnings before you choose."
        )
    others = table[table["verdict"] == "unreliable"].drop(index=lower)
    if len(others):
        yield f"No verdict is possible for {listed([*others['run']], 3)}, as a mean is unreliable."
    if undercovering := names.get("undercovers"):
        yield f"The intervals of {listed(undercovering, 3)} miss the truth too often."


def repeats(runs: list[Run]) -> str:
    """Return a sentence on runs that differ only in their seed."""
    term = runs[0].record.ranked_by
    losses = [run.column(term)[run.best_index] for run in runs]
    return (
        f"These {len(runs)} runs repeat one study under other seeds, so none is better than "
        f"another. By chance alone, the {runs[0].terms[term].label} ranges from "
        f"{short(min(losses))} to {short(max(losses))}."
    )


def margins(comparison: Comparison) -> Iterator[str]:
    """Yield a sentence on how far the worse runs are behind, if the reasons do not say it all."""
    worse = _worse(comparison)
    names = run_names(comparison)
    table = comparison.table
    if len(worse) <= len(list(reasons(comparison, 1))):
        return
    gaps = [f"{with_error(table['diff'][i], table['diff_se'][i])} for {names[i]}" for i in worse]
    start = "The gap to the best run is"
    if (target := comparison.criterion.target) is not None:
        start = f"The distance from {target:g} is larger by"
    yield f"{start} {listed(gaps, _MOST_MARGINS)}."


def reasons(comparison: Comparison, most: int = 3, names: Sequence[str] = ()) -> Iterator[str]:
    """Say why the nearest of the worse runs lose. They go by their `names`, if any are given."""
    names, best = names or run_names(comparison), _best(comparison)
    for place in _worse(comparison)[:most]:
        run, row = comparison.runs[place], comparison.table.iloc[place]
        gaps = _clear_gaps(comparison, place)
        higher = [_against(term, run, best, "higher") for term in gaps if gaps[term] > 0]
        lower = [_against(term, run, best, "lower") for term in gaps if gaps[term] < 0]
        if not higher:
            continue
        text = f"because {' and '.join(higher)}"
        if comparison.criterion.term == "all_rows_loss":
            text += f" at N = {run.config['N']:,}"
        if lower:
            text += f", although {' and '.join(lower)}"
        gap = with_error(row["diff"], row["diff_se"])
        yield f"The run {names[place]} is worse by {gap}, {text}."


def saving(comparison: Comparison) -> Iterator[str]:
    """For two runs, say what share the better one saves of the part that matters most."""
    if len(comparison.runs) != 2 or comparison.criterion.term == "all_rows_loss":
        return
    for place in _worse(comparison):
        gaps, row = _clear_gaps(comparison, place), comparison.table.iloc[place]
        term = next((term for term in gaps if term != "noise" and gaps[term] > 0), None)
        if term and row[f"{term}_diff_se"] < _SHARE_ERROR * row[term]:
            share = gaps[term] / row[term]
            name = comparison.runs[place].terms[term].label
            if 0.01 <= share <= 0.99:
                yield f"So the best run removes about {share:.0%} of that {name}."


def complexities(comparison: Comparison) -> Iterator[str]:
    """Give the degrees of freedom of runs whose grids cannot be compared in any other way."""
    term = "degrees_of_freedom"
    best = _best(comparison)
    worse = _worse(comparison)
    models = [(run, run.best_index) for run in comparison.runs]
    has_numbers = all(len(run.values) > 1 and is_reliable(term, (run, k)) for run, k in models)
    are_precise = has_numbers and all(
        run.column(term, "se")[k] <= _SHARE_ERROR * run.column(term)[k] for run, k in models
    )
    are_unlike = len({run.param for run in comparison.runs}) > 1
    if are_precise and are_unlike and len(worse) == len(models) - 1:
        theirs = listed([amount(term, models[place]) for place in worse])
        yield (
            f"The best run has {amount(term, (best, best.best_index))} degrees of freedom, and "
            f"every other run is worse even at its own best number ({theirs})."
        )


def _best(comparison: Comparison) -> Run:
    return comparison.runs[int((comparison.table["verdict"] == "best").argmax())]


def _lower_but_unreliable(comparison: Comparison) -> list[int]:
    """Return the places of the unreliable runs that would win by their estimates."""
    table = comparison.table.query("verdict == 'unreliable' and diff < 0")
    return list(table.sort_values("diff", kind="stable").index)


def _worse(comparison: Comparison) -> list[int]:
    """Return the places of the runs that are worse, the nearest first."""
    worse = comparison.table.query("verdict == 'worse'").sort_values("diff", kind="stable")
    return [] if comparison.are_repeats else list(worse.index)


def _clear_gaps(comparison: Comparison, place: int) -> dict[str, float]:
    """Return the parts in which a run differs from the best, beyond error and rounding."""
    run, row = comparison.runs[place], comparison.table.iloc[place]
    if comparison.criterion.term not in _EXPLAINED or not run.best.reliable:
        return {}
    gaps = {term: row[f"{term}_diff"] for term in summands(run.terms)}
    if np.isnan(list(gaps.values())).any():
        return {}

    def is_clear(term: str) -> bool:
        floor = max(rounding_of(term, run), 1e-9 * row["expected_loss"])
        return abs(gaps[term]) > Z_95 * row[f"{term}_diff_se"] + floor

    return {term: gaps[term] for term in sorted(gaps, key=lambda t: -gaps[t]) if is_clear(term)}


def _against(term: str, run: Run, best: Run, side: str) -> str:
    own, theirs = (amount(term, (each, each.best_index)) for each in (run, best))
    text = f"its {run.terms[term].label} is {side}"
    return text if own == theirs else f"{text} ({own} against {theirs})"


def rivals(ranking: SweepRanking) -> str:
    """Name the keys on which the runs of each contest agree."""
    return " and ".join(map(key_label, ranking.among))


def winners(ranking: SweepRanking) -> Iterator[str]:
    """Say who wins the contests of a sweep, and why the clearest of them is won."""
    if not ranking.contests:
        return
    yield from _coverages(ranking)
    outcomes = defaultdict(list)
    for contest in ranking.contests:
        pairs = zip(rival_names(contest.runs), contest.table["verdict"], strict=True)
        if leaders := [name for name, verdict in pairs if verdict in ("best", "tie")]:
            best = "best reliable run" if _lower_but_unreliable(contest) else "best"
            outcome = f"the {best} is {leaders[0]}"
            if len(leaders) > 1:
                outcome = f"{listed(leaders, 3)} are tied for the {best}"
            outcomes[outcome].append(_condition(ranking, contest))
    commonest = sorted(outcomes, key=lambda each: -len(outcomes[each]))[:_MOST_OUTCOMES]
    for outcome in (each for each in outcomes if each in commonest):
        is_always = len(outcomes[outcome]) == len(ranking.contests) > 1
        where = f"every {rivals(ranking)}" if is_always else conditions(outcomes[outcome])
        yield f"For {where}, {outcome}."
    clearest = max(ranking.contests, key=_relative_lead)
    for reason in reasons(clearest, 1, rival_names(clearest.runs)):
        yield f"For {_condition(ranking, clearest)}, {reason[0].lower()}{reason[1:]}"


def _condition(ranking: SweepRanking, contest: Comparison) -> str:
    return condition({key: contest.runs[0].point[key] for key in ranking.among}, ranking.runs)


def _relative_lead(contest: Comparison) -> float:
    worse = contest.table.query("verdict == 'worse'")
    shares = worse["diff"] / worse[contest.criterion.term].abs()
    return float(shares.min()) if len(worse) else 0.0


def _coverages(ranking: SweepRanking) -> Iterator[str]:
    """Say how often each method's intervals hold the truth, and where that is surely too rare."""
    shares, failures = defaultdict(list), defaultdict[str, int](int)
    for contest in ranking.contests:
        rows = zip(rival_names(contest.runs), contest.runs, contest.table["verdict"], strict=True)
        for name, run, verdict in rows:
            for term in coverage_terms(run.terms):
                shares[name].append(run.column(term)[run.best_index])
                failures[name] += verdict == "undercovers"
    if not shares:
        return
    ranges = [f"{_percent_range(own)} for {name}" for name, own in shares.items()]
    yield f"The share of the 95% intervals that hold the truth is {listed(ranges)}."
    failed = [
        f"for {name} in {count} of {len(shares[name])} settings"
        for name, count in failures.items()
        if count
    ]
    if failed:
        sound = [name for name, count in failures.items() if not count]
        choice = f", so the intervals of {listed(sound, 3)} hold best" if sound else ""
        yield f"That is surely too low {clauses(failed)}{choice}."


def _percent_range(shares: list[float]) -> str:
    return " to ".join(dict.fromkeys(f"{share:.0%}" for share in (min(shares), max(shares))))
