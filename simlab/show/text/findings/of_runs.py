"""What one run found."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from simlab.core.inference.constants import SMALL_CORRELATION
from simlab.core.terms import NAMES, summands
from simlab.engines.metrics.criteria import ERROR_ESTIMATES
from simlab.results.comparison import Comparison
from simlab.results.rules import RankingRule, shared_terms
from simlab.show.text.findings import of_methods, of_tables
from simlab.show.text.findings.claims import Claim, Model, asked_terms
from simlab.show.text.findings.trends import Trend, largest_source, telling_terms
from simlab.study.storage.run import Run

_REMEDIES = {"bias": "a more flexible model", "variance": "more data or a smoother model"}
# The best value of a grid has already traded the one for the other.
_REMEDIES_AFTER_A_GRID = {"bias": "another kind of model", "variance": "more data"}


def claims(comparison: Comparison) -> Iterator[Claim]:
    """Yield what the one run of a comparison found, the most important first."""
    (run,) = comparison.runs
    best = Model.best_of(run)
    K = len(run.values)
    trend = Trend(run.param, run.values.tolist(), [Model(run, k) for k in range(K)])
    yield from of_methods.faults(comparison)
    yield from _value(best)
    yield from ({"kind": "doubt", "text": text} for text in run.record.doubts)
    yield from of_methods.assurances(comparison)
    yield from criteria(best)
    if K > 1:
        yield from trend.sources()
    elif source := largest_source(best):
        yield {"kind": "sources", "sources": [source]}
    yield from of_tables.diagnosis(run) if run.record.table else _parts(best)
    yield from _tuning(best)
    if K > 1:
        yield from _training_error(run)
        yield from trend.claim(telling_terms(run))


def _value(best: Model) -> Iterator[Claim]:
    """Give the user's own terms and the loss, at the best grid value."""
    run = best.run
    term = best.run.record.ranked_by
    own = [name for name in asked_terms(run) if name not in NAMES]
    losses = [*shared_terms([run]), *(["expected_loss"] * (term != "all_rows_loss"))]
    powers = [name for name, kind in run.terms.items() if kind.best == "highest" and kind.estimand]
    names = [name for name in dict.fromkeys([*own, *losses, *powers[:1]]) if name in run.terms]
    found: Claim = {"at": best.at, "terms": [best.clause(name) for name in names]}
    if len(run.values) == 1:
        yield {"kind": "value", **found}
        return
    if run.best.low < run.best.high:
        found |= {"tied_low": run.best.low, "tied_high": run.best.high}
    yield {"kind": "best-value", **found}
    k = None if run.best.reliable else RankingRule(term).best_reliable_index(run)
    if k is not None:
        yield {"kind": "best-reliable-value", "at": Model(run, k).at}


def _parts(model: Model) -> Iterator[Claim]:
    """Split the loss of a simulation, and name the larger part with what can lower it."""
    run = model.run
    parts = summands(model.run.terms)
    if not parts or not all(map(model.is_reliable, parts)):
        return
    found = {"kind": "parts", "terms": [model.clause(part, "part") for part in parts]}
    if "noise" in parts and len(parts) == 3:
        remedies = _REMEDIES_AFTER_A_GRID if len(run.values) > 1 or run.record.tuned else _REMEDIES
        bias, variance, _ = parts
        for name, own, other in (("bias", bias, variance), ("variance", variance, bias)):
            most = max(model.value(other, "ci_high"), run.record.rounding_level)
            if model.value(own, "ci_low") > most:
                found |= {"kind": f"mostly-{name}", "remedy": remedies[name]}
    yield found


def _training_error(run: Run) -> Iterator[Claim]:
    """If the study shows the training error, say where that would lead, if it is clearly wrong."""
    if "train_error" not in asked_terms(run) or not np.isfinite(run.column("train_error")).any():
        return
    best = Model.best_of(run)
    lowest = Model(run, int(np.nanargmin(run.column("train_error"))))
    is_sound = lowest.is_reliable("train_error") and lowest.is_reliable("expected_loss")
    if is_sound and lowest.exceeds(best, "expected_loss") and best.exceeds(lowest, "train_error"):
        terms = ["train_error", "expected_loss"]
        numbers = {k: v for term in terms for k, v in lowest.number(term, term).items()}
        yield {"kind": "training-error", "at": lowest.at, **numbers}


def _tuning(model: Model) -> Iterator[Claim]:
    if not (parameter := model.run.record.tuned):
        return
    median = model.run.choices["lambda"][(model.run.choices["share"].cumsum() >= 0.5).idxmax()]
    terms = [model.clause(t) for t in ("tuning_cost", "edge_share") if t in model.run.terms]
    yield {"kind": "tuning", "key": parameter, "median": float(median), "terms": terms}


def criteria(model: Model, where: dict[str, Any] | None = None) -> Iterator[Claim]:
    """Say whether each criterion is right on average, and if it cannot follow the single fit."""
    biases = []
    blind = {}
    for name in ERROR_ESTIMATES:
        if model.is_reliable(bias := f"{name}.bias"):
            low, high = model.value(bias, "ci_low"), model.value(bias, "ci_high")
            kind = "too-high" if low > 0 else "too-low" if high < 0 else "unbiased"
            biases.append(model.clause(bias, kind) | {"term": name, "number": bias})
        correlation = f"{name}.correlation"
        is_known = model.is_reliable(correlation)
        if is_known and model.value(correlation, "ci_high") < SMALL_CORRELATION:
            blind[name] = model.clause(correlation, where=where)
    if biases:
        yield {"kind": "criteria", "where": where, "criteria": biases}
    if blind:
        yield {"kind": "blind-criteria", "terms": list(blind), "correlations": [*blind.values()]}
