"""What one run found, in sentences."""

from collections.abc import Iterator

import numpy as np

from simlab.core.terms import summands
from simlab.core.words import listed, short, with_error
from simlab.show.text.labels import grid_value, has_grid, has_root, key_label, symbol
from simlab.show.text.of_estimates import error_estimates, estimand_findings
from simlab.show.text.of_tables import diagnosis
from simlab.show.text.phrases import Model, amount, exceeds, is_reliable, the
from simlab.show.text.tables import cell
from simlab.show.text.trends import Trend, largest_source, usual_terms
from simlab.study.storage.run import Run

_REMEDIES = {"bias": "a more flexible model", "variance": "more data or a smoother model"}
# The best value of a grid has already traded the one for the other.
_REMEDIES_AFTER_A_GRID = {"bias": "another kind of model", "variance": "more data"}


def answer(run: Run) -> Iterator[str]:
    """Yield the sentences on a run, the most important first."""
    best, K = (run, run.best_index), len(run.values)
    trend = Trend(key_label(run.param), run.values.tolist(), [(run, k) for k in range(K)])
    yield from _best(run)
    yield from run.record.doubts
    yield from estimand_findings(run)
    yield from diagnosis(run) if run.record.table else _parts(best)
    if run.record.tuned:
        yield from _tuning(run, run.record.tuned)
    yield from error_estimates(best)
    if K > 1:
        yield from trend.sources()
        yield from trend.sentence(usual_terms(run))
        yield from _training_error(run)
    elif source := largest_source(best):
        yield f"The largest source of the variance is {source}."


def _best(run: Run) -> Iterator[str]:
    best, term = run.best, run.record.ranked_by
    row = run.row(term, run.best_index)
    value = with_error(row["estimate"], row["se"])
    if not best.reliable:
        value += ", but this mean is unreliable"
    if len(run.values) == 1:
        start = f"At {grid_value(run, best.value)}, the" if has_grid(run) else "The"
        if not run.terms[term].estimand:
            yield f"{start} {run.terms[term].label} is {value}."
        return
    ends = [
        f"{amount(term, (run, k))} at {symbol(run)} = {short(run.values[k])}"
        for k in (0, -1)
        if is_reliable(term, (run, k)) and not best.low <= run.values[k] <= best.high
    ]
    if ends and best.reliable:
        value += f", against {listed(ends)}"
    if best.low < best.high:
        value += f"; values from {short(best.low)} to {short(best.high)} are statistically tied"
    yield f"The best value is {grid_value(run, best.value)}, where {the(term, run)} is {value}."
    if not best.reliable and (reliable := run.column(term, "reliable")).any():
        sound = run.values[reliable][run.column(term)[reliable].argmin()]
        yield f"The best reliable value is {grid_value(run, float(sound))}."


def _parts(model: Model) -> Iterator[str]:
    """Split the loss of a simulation, and name the larger part with what can lower it."""
    run, k = model
    parts = summands(run.terms)
    if not parts or not all(is_reliable(part, model) for part in parts):
        return
    told = listed([f"{the(part, run)} is {amount(part, model)}" for part in parts])
    if "noise" in parts and len(parts) == 3:
        remedies = _REMEDIES_AFTER_A_GRID if len(run.values) > 1 or run.record.tuned else _REMEDIES
        bias, variance, _ = parts
        for name, own, other in (("bias", bias, variance), ("variance", variance, bias)):
            most = max(run.column(other, "ci_high")[k], run.record.rounding_level)
            if run.column(own, "ci_low")[k] > most:
                told += f", so most of what can be avoided is {name}"
                told += f", which {remedies[name]} can lower"
    if run.terms[run.record.ranked_by].estimand:
        yield f"The predictions have the expected loss {amount('expected_loss', model)}."
    yield f"Of that loss, {told}."


def _training_error(run: Run) -> Iterator[str]:
    """Say where the training error would lead, if that is clearly wrong."""
    if run.record.table or not np.isfinite(errors := run.column("train_error")).any():
        return
    best, lowest = (run, run.best_index), (run, int(np.nanargmin(errors)))
    is_sound = is_reliable("train_error", lowest) and is_reliable("expected_loss", lowest)
    if is_sound and exceeds("expected_loss", lowest, best) and exceeds("train_error", best, lowest):
        yield (
            "The training error would mislead, as it scores a fit on the points that the fit has "
            f"seen: it is lowest ({amount('train_error', lowest)}) at {key_label(run.param)} = "
            f"{short(run.values[lowest[1]])}, where the expected loss is "
            f"{amount('expected_loss', lowest)}."
        )


def _tuning(run: Run, parameter: str) -> Iterator[str]:
    choices = run.choices
    name = key_label(parameter)
    loss = run.record.dataset_loss
    median = choices["lambda"][(choices["share"].cumsum() >= 0.5).idxmax()]
    yield (
        f"The chosen {name} has the median {short(median)}, and is on the grid's edge for "
        f"{run.column('edge_share')[0]:.1%} of datasets."
    )
    if (least := choices[loss].min()) > 0:
        yield (
            f"The {run.terms[loss].label} is {short(run.column(loss)[0] / least)} times that of "
            f"the best fixed {name}, {short(choices['lambda'][choices[loss].idxmin()])}."
        )


def details(run: Run) -> Iterator[str]:
    """Yield what a reader may want after the answer."""
    record = run.record
    if has_root(run):
        root = np.sqrt(run.column(record.ranked_by)[run.best_index])
        yield f"The root of the loss is {short(root)}, in the target's units."
    if record.table and "all_rows_loss" in run.terms:
        yield _other_sizes(run, record.table.pool_rows)
    if precision := record.rtol:
        outcome = "was reached after" if precision.reached else "was not reached within"
        count = None if precision.reached else precision.datasets_needed
        needed = f"; about {count:,} would do" if count else ""
        yield f"rtol={run.config['rtol']:g} {outcome} {record.datasets:,} datasets{needed}."


def _other_sizes(run: Run, pool: int) -> str:
    sizes = {"expected_loss": f"N = {run.config['N']:,} rows"}
    sizes["all_rows_loss"] = f"all {pool:,} training rows"
    if (table := run.record.table) and table.in_time and table.folds > 1:
        sizes["all_rows_loss"] = "all the earlier rows"
    own, index = sizes.pop(run.record.ranked_by), run.best_index
    ((term, other),) = sizes.items()
    root = f" (root {short(np.sqrt(run.column(term)[index]))})" if has_root(run) else ""
    return (
        f"The answer gives the loss with {own}. With {other} the loss is "
        f"{cell(run.row(term, index))}{root}; the best constant has "
        f"{cell(run.row('baseline_loss', index))}."
    )
