"""What was found, in sentences."""

from collections import defaultdict
from itertools import compress
from typing import cast

import numpy as np

from simlab.common.keys import differing
from simlab.common.terms import TERMS, summands
from simlab.config.sweeps import label
from simlab.inference.estimate import NODES, TABLE, TEST_ROWS
from simlab.results.comparison import Comparison
from simlab.results.learning_curve import learning_curves
from simlab.results.run import Run
from simlab.results.sweep_ranking import SweepRanking
from simlab.text.estimands import estimand_findings
from simlab.text.labels import grid_value, has_grid, has_root, key_label, term_label
from simlab.text.learning_curve import conclusions
from simlab.text.rounding import short, with_error
from simlab.text.tables import cell, leading_terms

_MOST_REASONS, _MOST_CONTESTS = 3, 6
_OUTCOMES = {"best": "the best is", "tie": "tied with", "undercovers": "intervals fail for"}
# The terms whose differences the parts of the loss explain.
_EXPLAINED = ("expected_loss", "excess_loss", "all_rows_loss")
_ADVICE = {
    NODES: "the nodes of the integrals. To lower it, raise nodes above {:,}.",
    TEST_ROWS: "the {:,} test rows. Only more test rows would lower it.",
    TABLE: "the table being one sample. Only more rows would lower it.",
}


def some(names: list[str], most: int) -> str:
    """The first few names, and how many more there are."""
    listed = "; ".join(names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed


def verdicts(comparison: Comparison) -> list[str]:
    """A comparison's outcome, in a few sentences."""
    table, term = comparison.table, comparison.criterion.term
    if comparison.are_repeats:
        return [_repeats(comparison.runs)]
    lines = [
        f"The best run is {row['run']}, with {'the ' * (term != 'expected_loss')}"
        f"{comparison.runs[0].terms[term].label} {with_error(row[term], row['se'])}."
        for _, row in table[table["verdict"] == "best"].iterrows()
    ]
    openings = {"tie": "Tied with it", "worse": "Worse", "unreliable": "Unreliable"}
    openings["undercovers"] = "With intervals that miss the truth too often"
    for verdict, opening in openings.items():
        if names := table["run"][table["verdict"] == verdict].tolist():
            lines.append(f"{opening}: {some(names, 5)}.")
    return lines + reasons(comparison)


def _repeats(runs: list[Run]) -> str:
    term = runs[0].record.ranked_by
    losses = [run.column(term)[run.best_index] for run in runs]
    return (
        f"These {len(runs)} runs repeat one study under other seeds, so none is better than "
        f"another. By chance alone, the {runs[0].terms[term].label} ranges from "
        f"{short(min(losses))} to {short(max(losses))}."
    )


def reasons(comparison: Comparison) -> list[str]:
    """Why the nearest of the worse runs lose."""
    table, lines = comparison.table, list[str]()
    if comparison.are_repeats or comparison.criterion.term not in _EXPLAINED:
        return lines
    for index, row in (
        table[table["verdict"] == "worse"].nsmallest(_MOST_REASONS, "diff").iterrows()
    ):
        run = comparison.runs[cast(int, index)]
        gaps = {term: row[f"{term}_diff"] for term in summands(run.terms)}
        clear = {term: gap for term, gap in gaps.items() if abs(gap) > 2 * row[f"{term}_diff_se"]}
        if not run.best.reliable or np.isnan(list(gaps.values())).any():
            continue
        more = [term_label(t, run) for t in sorted(clear, key=lambda t: -clear[t]) if clear[t] > 0]
        less = [term_label(t, run) for t in clear if clear[t] < 0]
        if more:
            despite = f", although it has less {' and '.join(less)}" if less else ""
            at = (
                ""
                if comparison.criterion.term != "all_rows_loss"
                else f" at N = {run.config['N']:,}"
            )
            lines.append(
                f"{row['run']} is worse because of more {' and more '.join(more)}{at}{despite}."
            )
    return lines


def sweep_findings(ranking: SweepRanking) -> list[str]:
    """The winner of a contest, or how the loss runs along a number of the problem."""
    baselines = {
        with_error(*(run.column("baseline_loss", name)[0] for name in ("estimate", "se")))
        for run in ranking.runs
        if "baseline_loss" in run.terms
    }
    baseline = [f"The best constant has the loss {min(baselines)}."] if len(baselines) == 1 else []
    if not (curves := learning_curves(ranking.runs)):
        return _sweep_findings(ranking) + baseline + _advice_for_the_best(ranking)
    contests = _sweep_findings(ranking) if ranking.contests else []
    return contests + baseline + conclusions(curves)


def rivals(ranking: SweepRanking) -> str:
    """Name the keys on which the runs of each contest agree."""
    return " and ".join("scenario" if key == "name" else key for key in ranking.among)


def _winners(ranking: SweepRanking) -> list[str]:
    """Return the outcome of each contest, if they are few."""
    lines = []
    for contest in ranking.contests if len(ranking.contests) <= _MOST_CONTESTS else []:
        points, verdicts = [run.point for run in contest.runs], contest.table["verdict"]
        names = [label({key: point[key] for key in differing(points)}) for point in points]
        clauses = [
            f"{wording} {some(list(compress(names, verdicts == verdict)), 3)}"
            for verdict, wording in _OUTCOMES.items()
            if verdict in set(verdicts)
        ]
        where = label({key: points[0][key] for key in ranking.among})
        lines.append(f"With {where}, {', '.join(clauses)}.")
    return lines


def _advice_for_the_best(ranking: SweepRanking) -> list[str]:
    best = [run for run, verdict in ranking.verdicts.items() if verdict == "best"]
    if len(best) != 1 or not best[0].record.advice:
        return []
    return [f"{best[0].name}: {best[0].record.advice}"]


def _sweep_findings(ranking: SweepRanking) -> list[str]:
    if not ranking.among:
        return verdicts(ranking.contests[0]) if len(ranking.runs) > 1 and ranking.contests else []
    keys = " and ".join(ranking.along)
    if ranking.contests:
        return [
            f"Each verdict is among the runs with the same {rivals(ranking)}.",
            *_winners(ranking),
        ]
    if not ranking.along:
        return [_repeats(ranking.runs)] if ranking.among == ["seed"] else []
    if len(ranking.among) > 1:
        return [f"Read this as a curve along {keys}, not as a contest."]
    ends, changes = (ranking.runs[0], ranking.runs[-1]), []
    for term in leading_terms(ends[0]):
        if term in ends[1].terms and all(run.best.reliable for run in ends):
            first, last = (short(run.column(term)[run.best_index]) for run in ends)
            changes += [f"{term_label(term, ends[0])} goes from {first} to {last}"] * (
                first != last
            )
    low, high = (run.point[keys] for run in ends)
    course = f" From {keys} = {low:g} to {high:g}, {'; '.join(changes)}." if changes else ""
    return [f"Read this as a curve along {keys}, not as a contest.{course}"]


def remarks(runs: list[Run]) -> list[str]:
    """What a reader should know about the fits, and in a sweep, about which runs."""
    named = defaultdict(list)
    for run in runs:
        for remark in run.record.remarks:
            named[remark].append(run.name)
    return [
        text if len(names) == len(runs) else f"{some(names, 3)}: {text}"
        for text, names in named.items()
    ]


def findings(result: Run) -> list[str]:
    """The answer, in a few sentences."""
    best, record, term = result.best, result.record, result.record.ranked_by
    loss = result.term(term).set_index("value")
    row = loss.loc[best.value]
    amount = f"{result.terms[term].label} {with_error(row['estimate'], row['se'])}"
    amount += "" if best.reliable else ", but this mean is unreliable"
    if len(loss) == 1:
        where = f"At {grid_value(result, best.value)}" if has_grid(result) else "Run"
        lines = [f"{where}: {amount}."] if term in TERMS else []
    else:
        lines = [f"Best {grid_value(result, best.value)}: {amount}."]
        if best.low < best.high:
            lines.append(
                f"Values from {short(best.low)} to {short(best.high)} are statistically tied."
            )
        elif best.reliable:
            lines.append("Every other reliable grid value is worse.")
        if not best.reliable and loss["reliable"].any():
            sound = loss[loss["reliable"]]["estimate"].idxmin()
            lines.append(f"The best reliable value is {grid_value(result, float(sound))}.")
    lines += estimand_findings(result)
    if has_root(result):
        lines.append(f"Its root is {short(np.sqrt(row['estimate']))}, in the target's units.")
    if record.table and "all_rows_loss" in result.terms:
        lines.append(_other_sizes(result, record.table.pool_rows))
    if record.advice:
        lines.append(record.advice.text)
    if precision := record.rtol:
        outcome = "was reached after" if precision.reached else "was not reached within"
        count = None if precision.reached else precision.datasets_needed
        needed = f"; about {count:,} would do" if count else ""
        lines.append(
            f"rtol={result.config['rtol']:g} {outcome} {record.datasets:,} datasets{needed}."
        )
    return lines + _tuning(result, record.tuned) if record.tuned else lines


def _other_sizes(result: Run, pool: int) -> str:
    sizes = {"expected_loss": f"N = {result.config['N']:,} rows"}
    sizes["all_rows_loss"] = f"all {pool:,} training rows"
    if (table := result.record.table) and table.in_time and table.folds > 1:
        sizes["all_rows_loss"] = "all the earlier rows"
    own, index = sizes.pop(result.record.ranked_by), result.best_index
    ((term, other),) = sizes.items()
    root = f" (root {short(np.sqrt(result.column(term)[index]))})" if has_root(result) else ""
    return (
        f"That is for {own}. With {other} the loss is {cell(result.row(term, index))}{root}; the "
        f"best constant has {cell(result.row('baseline_loss', index))}."
    )


def _tuning(result: Run, parameter: str) -> list[str]:
    choices, name, loss = result.choices, key_label(parameter), result.record.dataset_loss
    median = choices["lambda"][(choices["share"].cumsum() >= 0.5).idxmax()]
    line = (
        f"The chosen {name} has the median {short(median)}, and is on the grid's edge for "
        f"{result.column('edge_share')[0]:.1%} of datasets."
    )
    if (least := choices[loss].min()) > 0:
        line += (
            f" The {result.terms[loss].label} is {short(result.column(loss)[0] / least)} times "
            f"that of the best fixed {name}, {short(choices['lambda'][choices[loss].idxmin()])}."
        )
    return [line]


def what_to_raise(runs: list[Run]) -> list[str]:
    """Where the draws are not the main error, a larger L would be wasted."""
    lines = []
    for source, advice in _ADVICE.items():
        if limited := [run for run in runs if run.record.main_error.source == source]:
            which = "" if len(runs) == 1 else f" of {some([run.name for run in limited], 3)}"
            points = max(run.record.main_error.points for run in limited)
            lines.append(f"Most of the loss's error{which} comes from {advice.format(points)}")
    return lines
