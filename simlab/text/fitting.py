"""Whether a model underfits or overfits, beside the other models for the same problem."""

import json
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from simlab.common.terms import summands
from simlab.inference.constants import AS_GOOD, Z_95
from simlab.results.run import Run
from simlab.text.phrases import Model
from simlab.text.rounding import short


def by_problem(runs: Sequence[Run]) -> list[list[Run]]:
    """Group the runs whose losses can be compared, as they have the same problem and N."""
    groups = defaultdict(list)
    for run in runs:
        functions = [setting for _, setting in run.problem.functions.values()]
        about = run.config.get("N"), run.config["loss"], run.problem.aspects, functions
        groups[json.dumps(about, sort_keys=True, default=str)].append(run)
    return list(groups.values())


def best_model(runs: Sequence[Run]) -> Model:
    """Return the reliable model with the lowest loss, or else the one with the lowest loss."""

    def rank(model: Model) -> tuple[bool, float]:
        run, k = model
        row = run.row("expected_loss" if "expected_loss" in run.terms else run.record.ranked_by, k)
        return not row["reliable"], np.nan_to_num(row["estimate"], nan=np.inf)

    return min(((run, k) for run in runs for k in range(len(run.values))), key=rank)


def fit_verdict(model: Model, best: Model, has_rivals: bool) -> str:
    """Return one sentence on a model, or nothing if its loss is not split."""
    (run, k), (leader, place) = model, best
    parts = [part for part in summands(run.terms) if part != "noise"]
    if len(parts) != 2 or not set(parts) <= leader.terms.keys():
        return ""
    own, theirs = ([each.column(part)[i] for part in parts] for each, i in (model, best))
    names, loss = [run.terms[part].label for part in parts], run.row("expected_loss", k)
    if not loss["reliable"]:
        # Many other causes make a mean unreliable, but none of them makes the variance this large.
        if (
            own[1] > max(own[0], 2 * theirs[1])
            and leader.column("expected_loss", "reliable")[place]
        ):
            return (
                "The model overfits: a few datasets give such wild fits that its mean loss is "
                "unreliable."
            )
        return "The loss of this model is unreliable."
    least = leader.row("expected_loss", place)
    gap = loss["estimate"] - least["estimate"]
    room = AS_GOOD * least["estimate"], Z_95 * loss["se"], run.record.rounding_level
    cause = int(np.argmax(np.subtract(own, theirs) if gap > max(room) else own))
    start = f"The model {('underfits', 'overfits')[cause]}"
    if gap > max(room):
        return (
            f"{start}: its {names[cause]} is {short(own[cause])}, against "
            f"{short(max(theirs[cause], 0))} for the best model here."
        )
    if not has_rivals:
        return f"Its {names[0]} is {short(own[0])}, and its {names[1]} is {short(own[1])}."
    if "noise" in run.terms and own[cause] > max(loss["estimate"] / 2, run.record.rounding_level):
        return f"{start}: it is among the best here, but most of its loss is {names[cause]}."
    return "The model neither underfits nor overfits: it is about as good as the best model here."
