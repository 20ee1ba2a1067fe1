"""What one run found, in sentences."""

import numpy as np

from simlab.common.terms import TERMS, summands
from simlab.results.run import Run
from simlab.text.estimands import estimand_findings
from simlab.text.labels import grid_value, has_grid, has_root, key_label
from simlab.text.phrases import Model, amount, exceeds, is_reliable, listed, the
from simlab.text.rounding import short, with_error
from simlab.text.tables import cell
from simlab.text.trends import Trend, error_estimates, largest_source, usual_terms

_REMEDIES = {
    "bias": "a more flexible model",
    "variance": "averaging, a smoother model or more data",
}


def answer(run: Run) -> list[str]:
    """Return the sentences on a run, the most important first."""
    best, K = (run, run.best_index), len(run.values)
    lines = [*_best(run), *estimand_findings(run), *_parts(best)]
    lines += [run.record.advice.text] if run.record.advice else []
    lines += _tuning(run, run.record.tuned) if run.record.tuned else []
    lines += error_estimates(best)
    if K == 1:
        source = largest_source(best)
        return lines + [f"The largest source of the variance is {source}."] * bool(source)
    trend = Trend(key_label(run.param), run.values.tolist(), [(run, k) for k in range(K)])
    return lines + trend.sources() + trend.sentence(usual_terms(run)) + _training_error(run)


def _best(run: Run) -> list[str]:
    best, term = run.best, run.record.ranked_by
    row = run.row(term, run.best_index)
    value = with_error(row["estimate"], row["se"]) + (
        "" if best.reliable else ", but this mean is unreliable"
    )
    if len(run.values) == 1:
        where = f"At {grid_value(run, best.value)}, the" if has_grid(run) else "The"
        return [f"{where} {run.terms[term].label} is {value}."] if term in TERMS else []
    ties = f"; values from {short(best.low)} to {short(best.high)} are statistically tied"
    lines = [
        f"The best value is {grid_value(run, best.value)}, where {the(term, run)} is "
        f"{value}{ties * (best.low < best.high)}."
    ]
    if not best.reliable and (reliable := run.column(term, "reliable")).any():
        sound = run.values[reliable][run.column(term)[reliable].argmin()]
        lines.append(f"The best reliable value is {grid_value(run, float(sound))}.")
    return lines


def _parts(model: Model) -> list[str]:
    """Split the loss, and in a simulation name the larger part with what can lower it."""
    run, k = model
    parts = summands(run.terms)
    if not parts or not all(is_reliable(part, model) for part in parts):
        return []
    told = listed([f"{the(part, run)} is {amount(part, model)}" for part in parts])
    start = f"With N = {run.config['N']:,} rows" if run.record.table else "Of that loss"
    if "noise" in parts and len(parts) == 3:
        for name, own, other in zip(_REMEDIES, parts[:2], parts[1::-1], strict=True):
            least, most = run.column(own, "ci_low")[k], run.column(other, "ci_high")[k]
            if least > max(most, run.record.rounding_level):
                told += (
                    f", so most of what can be avoided is {name}, which {_REMEDIES[name]} can lower"
                )
    return [f"{start}, {told}."]


def _training_error(run: Run) -> list[str]:
    """Say where the training error would lead, if that is clearly wrong."""
    if run.record.table or not np.isfinite(errors := run.column("train_error")).any():
        return []
    best, flattered = (run, run.best_index), (run, int(np.nanargmin(errors)))
    is_sound = all(is_reliable(term, flattered) for term in ("train_error", "expected_loss"))
    if not (
        is_sound
        and exceeds("expected_loss", flattered, best)
        and exceeds("train_error", best, flattered)
    ):
        return []
    return [
        f"The training error would mislead: it is lowest ({amount('train_error', flattered)}) at "
        f"{key_label(run.param)} = {short(run.values[flattered[1]])}, where the expected loss is "
        f"{amount('expected_loss', flattered)}."
    ]


def details(run: Run) -> list[str]:
    """Return what a reader may want after the answer."""
    record, lines = run.record, []
    if has_root(run):
        root = np.sqrt(run.column(record.ranked_by)[run.best_index])
        lines.append(f"The root of the loss is {short(root)}, in the target's units.")
    if record.table and "all_rows_loss" in run.terms:
        lines.append(_other_sizes(run, record.table.pool_rows))
    if precision := record.rtol:
        outcome = "was reached after" if precision.reached else "was not reached within"
        count = None if precision.reached else precision.datasets_needed
        needed = f"; about {count:,} would do" if count else ""
        lines.append(f"rtol={run.config['rtol']:g} {outcome} {record.datasets:,} datasets{needed}.")
    return lines


def _other_sizes(result: Run, pool: int) -> str:
    sizes = {"expected_loss": f"N = {result.config['N']:,} rows"}
    sizes["all_rows_loss"] = f"all {pool:,} training rows"
    if (table := result.record.table) and table.in_time and table.folds > 1:
        sizes["all_rows_loss"] = "all the earlier rows"
    own, index = sizes.pop(result.record.ranked_by), result.best_index
    ((term, other),) = sizes.items()
    root = f" (root {short(np.sqrt(result.column(term)[index]))})" if has_root(result) else ""
    return (
        f"The loss above is for {own}. With {other} the loss is "
        f"{cell(result.row(term, index))}{root}; the "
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
