"""What a reader may want after the answer: remarks, other units, and what to raise."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from simlab.core.inference.estimate import NODES, TABLE, TEST_ROWS
from simlab.core.words import listed, short, with_error
from simlab.results.comparison import Comparison
from simlab.show.text.catalogue import ENGLISH, catalogue
from simlab.show.text.labels import has_root, key_label
from simlab.show.text.tables import cell
from simlab.study.storage.run import Run

_SOURCES = {
    NODES: "the nodes of the integrals. To narrow it, raise nodes above {:,}.",
    TEST_ROWS: "the {:,} test rows. Only more test rows would narrow it.",
    TABLE: "the table being one sample. Only more rows would narrow it.",
}


def of_run(run: Run) -> Iterator[str]:
    """Yield the details of one run."""
    record = run.record
    if has_root(run):
        root = np.sqrt(run.column(record.ranked_by)[run.best_index])
        yield f"The root of the loss is {short(root)}, in the target's units."
    if record.table and "all_rows_loss" in run.terms:
        yield from _other_sizes(run, record.table.pool_rows)
    if precision := record.rtol:
        outcome = "was reached after" if precision.reached else "was not reached within"
        yield f"rtol={run.config['rtol']:g} {outcome} {record.datasets:,} datasets."
        if not precision.reached and precision.datasets_needed:
            yield f"It would take about {precision.datasets_needed:,} datasets."


def _other_sizes(run: Run, pool: int) -> Iterator[str]:
    sizes = {"expected_loss": f"N = {run.config['N']:,} rows"}
    sizes["all_rows_loss"] = f"all {pool:,} training rows"
    if (table := run.record.table) and table.in_time and table.folds > 1:
        sizes["all_rows_loss"] = "all the earlier rows"
    own = sizes.pop(run.record.ranked_by)
    index = run.best_index
    ((term, other),) = sizes.items()
    root = f" (root {short(np.sqrt(run.column(term)[index]))})" if has_root(run) else ""
    yield f"The answer gives the loss with {own}."
    yield (
        f"With {other} the loss is {cell(run.row(term, index))}{root}; the best constant has "
        f"{cell(run.row('baseline_loss', index))}."
    )


def of_sweep(comparison: Comparison) -> Iterator[str]:
    """Yield the details of several runs."""
    if comparison.among and comparison.contests:
        yield f"Each verdict is among the runs with the same {rivals(comparison)}."
    baselines = {
        with_error(run.column("baseline_loss")[0], run.column("baseline_loss", "se")[0])
        for run in comparison.runs
        if "baseline_loss" in run.terms
    }
    if len(baselines) == 1:
        yield f"The best constant has the loss {baselines.pop()}."


def rivals(comparison: Comparison) -> str:
    """Name the keys on which the runs of each contest agree."""
    return ", ".join(map(key_label, comparison.among))


def remarks(runs: list[Run], lang: str = ENGLISH) -> list[str]:
    """What a reader should know about the fits, and in a sweep, about which runs."""
    named = defaultdict(list)
    for run in runs:
        for remark in run.record.notes_of("remark"):
            if not remark.qualifies_the_answer:
                named[catalogue(lang).translate_prose(str(remark))].append(run.name)
    return [
        text if len(names) == len(runs) else f"{listed(names, 3)}: {text}"
        for text, names in named.items()
    ]


def what_to_raise(runs: list[Run]) -> list[str]:
    """Where the draws are not the main error, a larger L would be wasted."""
    lines = []
    for source, advice in _SOURCES.items():
        if limited := [run for run in runs if run.record.main_error.source == source]:
            which = "" if len(runs) == 1 else f" for {listed([run.name for run in limited], 3)}"
            points = max(run.record.main_error.points for run in limited)
            lines.append(f"Most of the ± of the loss{which} comes from {advice.format(points)}")
    return lines
