"""Whether one model underfits or overfits, beside the best model for the same problem."""

from simlab.core.inference.constants import AS_GOOD
from simlab.core.terms import summands
from simlab.results.contest import Contest
from simlab.show.text.findings.claims import Claim, Model


def claim(model: Model, contest: Contest) -> Claim | None:
    """Return the finding on a model of a contest's run, or nothing if its loss is not split."""
    run = model.run
    leader = Model(*contest.best_model)
    parts = [part for part in summands(run.terms) if part != "noise"]
    if len(parts) != 2 or not set(parts) <= leader.run.terms.keys():
        return None
    bias, variance = parts
    if not model.is_reliable(run.record.ranked_by):
        return _unreliable(model, leader, bias, variance)
    found: Claim = {"bias_term": bias, "variance_term": variance}
    found |= model.number(bias, "bias") | model.number(variance, "variance")
    if len(contest.runs) == len(run.values) == 1:
        return {"kind": "model-alone", **found}
    if model == leader:
        return {"kind": "model-best", **found}
    found |= leader.number(bias, "leader_bias") | leader.number(variance, "leader_variance")
    found["leader"] = {"run": leader.run.name if len(contest.runs) > 1 else None, "at": leader.at}
    if contest.is_tied(*model):
        return {"kind": "model-tied", **found}
    least = leader.value(run.record.ranked_by)
    # A run whose lowest mean is unreliable is not ranked, and may have a lower loss elsewhere too.
    if (gap := model.value(run.record.ranked_by) - least) <= 0:
        return {"kind": "model-alone", **found}
    if gap <= AS_GOOD * least:
        return {"kind": "model-slightly-worse", **found}
    # The word must fit the bar, and the comparison too: its part is the larger one in both.
    largest = max(parts, key=model.value)
    furthest = max(parts, key=lambda part: model.value(part) - leader.value(part))
    if largest != furthest or model.value(largest) <= leader.value(largest):
        return {"kind": "model-worse", **found}
    return {"kind": "model-underfits" if largest == bias else "model-overfits", **found}


def _unreliable(model: Model, leader: Model, bias: str, variance: str) -> Claim:
    # Many other causes make a mean unreliable, but none of them makes the variance this large.
    is_wild = model.value(variance) > max(model.value(bias), 2 * leader.value(variance))
    if is_wild and leader.is_reliable(leader.run.record.ranked_by):
        return {"kind": "model-wild"}
    warnings = model.run.record.notes_of("warning")
    return {"kind": "model-unreliable", "reason": warnings[0].text if warnings else ""}
