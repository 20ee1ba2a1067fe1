"""What runs on a table answer: is the loss bias or variance, and would more rows help?"""

from collections.abc import Iterator

from simlab.core.inference.constants import NEGLIGIBLE_GAIN
from simlab.core.keys import differing
from simlab.core.terms import summands
from simlab.results.learning_curve import LearningCurve
from simlab.show.text.catalogue import sentences_of
from simlab.show.text.findings.claims import Claim, Model
from simlab.study.storage.run import Run
from simlab.tables.inference.advice import Interval


def diagnosis(run: Run, is_named: bool = False) -> Iterator[Claim]:
    """Yield a finding on each question, and then the advice."""
    yield _bias_or_variance(run, is_named)
    advice = run.record.advice
    # After a doubt, the answer has no room for the advice.
    if run.record.doubts or not (advice and advice.gives_the_gain):
        yield _more_rows(run)
    yield from _advice(run)


def of_curves(curves: list[LearningCurve]) -> Iterator[Claim]:
    """Say of each learning curve what its last step gained. One curve gets its advice too."""
    points = [curve.runs[-1].point for curve in curves]
    apart = [key for key in differing(points) if key != "N"]
    for curve, point in zip(curves, points, strict=True):
        advice = curve.advice if len(curves) == 1 else None
        # The advice to get more rows gives the last doubling itself.
        if not (advice and advice.gives_the_gain and curve.doubles_to_all_rows):
            yield _last_step(curve) | {"where": {key: point[key] for key in apart}}
    if len(curves) == 1:
        yield _bias_or_variance(curves[0].largest_split, is_named=False)
        yield from _advice(curves[0].largest_split)


def _advice(run: Run) -> Iterator[Claim]:
    if advice := run.record.advice:
        for text in sentences_of(advice.text):
            yield {"kind": "advice", "advice": advice.kind, "text": text}


def _bias_or_variance(run: Run, is_named: bool) -> Claim:
    """Say which part of the loss is the larger, with the share of the variance."""
    model = Model.best_of(run)
    parts = summands(run.terms)
    found = {"run": run.name if is_named else None, "rows": run.config["N"]}
    if not parts:
        return {"kind": "no-split", **found}
    if not all(map(model.is_reliable, (*parts, "expected_loss"))):
        return {"kind": "unreliable-split", **found}
    if (loss := model.value("expected_loss")) <= run.record.rounding_level:
        return {"kind": "no-loss", **found}
    share = _share(_interval(model, parts[1]), loss)
    kind = "loss-is-both"
    if share["low"] > 0.5 or share["high"] < 0.5:
        kind = "loss-is-variance" if share["low"] > 0.5 else "loss-is-bias"
    return {"kind": kind, **found, "terms": [model.clause(p, "part") for p in parts], **share}


def _more_rows(run: Run) -> Claim:
    """Say what the last doubling of rows gained."""
    model = Model.best_of(run)
    table = run.record.table
    if not (table and model.is_reliable("gain") and model.is_reliable("all_rows_loss")):
        return {"kind": "no-gain-known"}
    loss = model.value("all_rows_loss")
    gain = _interval(model, "gain")
    if min(loss, loss + gain.value) <= run.record.rounding_level:
        is_whole = loss <= run.record.rounding_level
        return {"kind": "rows-cannot-help", "rows": table.pool_rows // (1 if is_whole else 2)}
    return _gain(gain, loss + gain.value, table.pool_rows // 2, table.pool_rows)


def _last_step(curve: LearningCurve) -> Claim:
    before, last = curve.runs[-2:]
    gain = Interval.of(curve.last_step)
    if curve.doubles_to_all_rows and "gain" in before.terms and len(before.values) == 1:
        gain = _interval(Model(before, 0), "gain")
    loss = Model.best_of(before).value("expected_loss")
    if loss <= before.record.rounding_level:
        return {"kind": "rows-cannot-help", "rows": before.config["N"]}
    return _gain(gain, loss, before.config["N"], last.config["N"])


def _gain(gain: Interval, loss: float, before: int, rows: int) -> Claim:
    """Judge a gain, as a share of the `loss` before it."""
    sizes = {"before": before, "rows": rows}
    share = _share(gain, loss)
    # Where the rows change nothing, the gain is made of rounding.
    if max(-share["low"], share["high"]) <= 1e-6:
        return {"kind": "rows-change-nothing", **sizes}
    if share["high"] <= 0:
        raised = {"share": -share["share"], "low": -share["high"], "high": -share["low"]}
        return {"kind": "rows-harm", **sizes, **raised}
    kind = "rows-help" if share["high"] > NEGLIGIBLE_GAIN else "rows-hardly-help"
    return {"kind": kind if share["low"] > 0 else "rows-may-help", **sizes, **share}


def _interval(model: Model, term: str) -> Interval:
    return Interval(*(model.value(term, column) for column in ("estimate", "ci_low", "ci_high")))


def _share(part: Interval, loss: float) -> dict[str, float]:
    value, low, high = (float(each / loss) for each in part)
    # A part of a loss is at most the whole, however wide its own interval is.
    return {"share": value, "low": low, "high": max(min(high, 1), value)}
