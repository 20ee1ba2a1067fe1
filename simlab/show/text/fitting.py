"""Whether a model underfits or overfits, beside the other models for the same problem."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from simlab.core.inference.constants import AS_GOOD, Z_95
from simlab.core.terms import summands
from simlab.core.words import short
from simlab.show.text.phrases import Model
from simlab.study.storage.run import Run

# What too much bias means, and too much variance.
_FAULTS = ("underfits", "overfits")


def by_problem(runs: Sequence[Run]) -> list[list[Run]]:
    """Group the runs whose losses can be compared, as they have the same problem and N."""
    groups = defaultdict(list)
    for run in runs:
        functions = [setting for _, setting in run.problem.functions.values()]
        about = run.config.get("N"), run.config["loss"], run.problem.aspects, functions
        groups[json.dumps(about, sort_keys=True, default=str)].append(run)
    return list(groups.values())


class Leaders(NamedTuple):
    """Of the models for one problem: the `best` reliable one, and the one with the `lowest` loss.

    If no model is reliable, both are the one with the lowest loss.
    """

    best: Model
    lowest: Model

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Leaders":
        """Search every grid value of the runs."""
        models = [(run, k) for run in runs for k in range(len(run.values))]
        reliable = [model for model in models if _loss(model)["reliable"]]

        def estimate(model: Model) -> float:
            return np.nan_to_num(_loss(model)["estimate"], nan=np.inf)

        return cls(min(reliable or models, key=estimate), min(models, key=estimate))


def _loss(model: Model) -> dict[str, Any]:
    run, k = model
    return run.row("expected_loss" if "expected_loss" in run.terms else run.record.ranked_by, k)


def fit_verdict(model: Model, leaders: Leaders, has_rivals: bool) -> str:
    """Return one sentence on a model, or nothing if its loss is not split."""
    run, loss = model[0], _loss(model)
    parts = [part for part in summands(run.terms) if part != "noise"]
    if len(parts) != 2 or not all(set(parts) <= leader.terms.keys() for leader, _ in leaders):
        return ""
    names = [run.terms[part].label for part in parts]
    own, of_best, of_lowest = ([r.column(part)[k] for part in parts] for r, k in (model, *leaders))
    if not loss["reliable"]:
        # Many other causes make a mean unreliable, but none of them makes the variance this large.
        if own[1] > max(own[0], 2 * of_best[1]) and _loss(leaders.best)["reliable"]:
            return (
                "The model overfits: a few datasets give such wild fits that its mean loss is "
                "unreliable."
            )
        return "The loss of this model is unreliable."
    for leader, theirs, surely, whose in (
        (leaders.best, of_best, "", "the best model here"),
        (leaders.lowest, of_lowest, "probably ", "a model whose mean loss is lower but unreliable"),
    ):
        least = _loss(leader)["estimate"]
        room = max(AS_GOOD * least, Z_95 * loss["se"], run.record.rounding_level)
        if loss["estimate"] - least > room:
            cause = int(np.argmax(np.subtract(own, theirs)))
            return (
                f"The model {surely}{_FAULTS[cause]}: its {names[cause]} is {short(own[cause])}, "
                f"against {short(max(theirs[cause], 0))} for {whose}."
            )
    if not has_rivals:
        return f"Its {names[0]} is {short(own[0])}, and its {names[1]} is {short(own[1])}."
    cause = int(np.argmax(own))
    if "noise" in run.terms and own[cause] > max(loss["estimate"] / 2, run.record.rounding_level):
        return (
            f"The model {_FAULTS[cause]}: it is among the best here, but most of its loss is "
            f"{names[cause]}."
        )
    return "The model neither underfits nor overfits: it is about as good as the best model here."
