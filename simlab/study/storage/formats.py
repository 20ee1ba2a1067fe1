"""Runs of earlier formats, brought to the present one in memory. Their files stay as they are."""

import re
from collections import ChainMap, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from simlab.core.arrays import Array
from simlab.core.inference.estimate import DRAWS, TEST_ROWS
from simlab.core.problem import Description
from simlab.core.terms import POINTWISE, Term, own_term
from simlab.engines.metrics.estimands.measures import FALSE_NULL, declare_estimand
from simlab.engines.metrics.split import VARIANCE_OF_VOTES
from simlab.engines.predictions import describe_predictions
from simlab.learners.base import LEARNERS
from simlab.simulation import descriptions
from simlab.simulation.families import FAMILIES, STANDARD_ERRORS, AdditiveNoise, Bernoulli
from simlab.study.storage.arrays import pack
from simlab.study.storage.known_terms import TERMS
from simlab.study.storage.run import DEVIATIONS
from simlab.tables.description import describe_table
from simlab.tables.table import TableRecord

FORMAT = 6
_TEST_PARTS_OF_FORMAT_1 = 50
# Formats 1 and 2 lack these keys, or leave them out where they have these values.
_UNWRITTEN = {"basis": {"intercept": True}, "data": {"stratify": False, "na": []}}
_ONLY_THE_DRAWS = (
    "An earlier simlab made this run, and its errors cover only the draws. Run its config.yaml "
    "again for errors that also cover the nodes and any undecided votes."
)

Plain = dict[str, Any]


def upgrade_record(record: Plain, arrays: Mapping[str, Array]) -> tuple[Plain, Mapping[str, Array]]:
    """Bring run.json and the arrays of a finished run up to date, but for their descriptions."""
    if record["format"] == 1:
        record, arrays = _from_format_1(record, arrays)
    if record["format"] <= 3:
        arrays = ChainMap(_packed(record, arrays), arrays)  # type: ignore[arg-type]
    if record["format"] <= 4:
        record = record | {"terms": _declarations(record), "notes": _notes(record)}
    return record, arrays


def _declarations(record: Plain) -> dict[str, Term]:
    """Up to format 4, a term's name said what it is. Formats 3 and 4 store its words too."""
    names = record["terms"]
    terms = dict(TERMS)
    if "net_variance" in names:
        terms["variance"] = VARIANCE_OF_VOTES
    for name in names:
        estimand, _, measure = name.rpartition(".")
        if estimand and measure == "mean":
            measures = [
                name.rpartition(".")[2] for name in names if name.startswith(f"{estimand}.")
            ]
            terms = {**declare_estimand(estimand, [*measures, FALSE_NULL], level=0.95), **terms}
    found = {name: terms.get(name) or own_term(name) for name in names}
    for name, stored in names.items() if record["format"] > 2 else ():
        words = {"label": stored["label"], "meaning": stored.get("meaning", "")}
        best = "highest" if stored.get("maximize") else found[name].best
        found[name] = replace(found[name], **words, best=best)
    return found


def _notes(record: Plain) -> list[Plain]:
    """Up to format 4, a note was only its text."""
    texts = [("warning", record["warnings"]), ("remark", record["remarks"])]
    return [
        {
            "code": "earlier-release",
            "level": level,
            "text": text,
            "subject": re.sub(r"\d", "", text),
        }
        for level, own in texts
        for text in own
    ]


def _packed(record: Plain, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Up to format 3, the parts of the loss have deviations only at the best grid value."""
    is_best = arrays["values"] == record["best"]["value"]
    found = defaultdict[str, Plain](dict)
    for name in (name for name in arrays if name.startswith("at_best.")):
        _, term, source = name.split(".")
        found[term][source] = arrays[name] * is_best
    return pack(found)


def upgrade_description(
    record: Plain, config: Plain, arrays: Mapping[str, Array]
) -> tuple[Plain, Plain, Mapping[str, Array]]:
    """Describe the problem and the learner of a run of format 1 or 2, from its config."""
    if record["format"] > 2:
        return record, config, arrays
    learner = config.get("learner", {})
    noise = dict(config.get("noise", {}))
    kind = learner.get("of") or {"tuned": "ridge"}.get(learner.get("kind"), learner.get("kind"))
    added: Plain = {"problem": _description(record, config)}
    added["objective"] = getattr(LEARNERS.classes.get(kind), "objective", "")
    if family := FAMILIES.classes.get(noise.pop("kind", None)):
        density = family.model_construct(**noise).density(STANDARD_ERRORS)  # type: ignore[attr-defined]
        arrays = ChainMap({"noise_density": density}, arrays)  # type: ignore[arg-type]
    groups = ["basis"] if "basis" in config else []
    groups += ["data"] if "table" in record else []
    return record | added, config | {g: _UNWRITTEN[g] | config[g] for g in groups}, arrays


def _description(record: Plain, config: Plain) -> Description:
    if "table" in record:
        table = TableRecord(**record["table"])
        return describe_table(config, table, has_halves=record["format"] > 1)
    if config["data"]["kind"] == "predictions":
        return describe_predictions(config)
    family = AdditiveNoise if "noise" in config else Bernoulli
    found = descriptions.describe_simulation(config, family, record.get("covariances", []))
    if record["format"] == 1 and (config["inputs"]["dim"] > 1 or config["loss"] == "zero_one"):
        return found.model_copy(update={"scope": [_ONLY_THE_DRAWS, *found.scope]})
    return found


def _from_format_1(record: Plain, arrays: Mapping[str, Array]) -> tuple[Plain, Mapping[str, Array]]:
    """Format 1 stores every array, has all deviations in one, and says less in run.json."""
    exact: list[str] = []
    if "x" in arrays and arrays["x"].shape[1] == 1:
        exact = record["terms"] if record["exact"] else ["noise", "structural_error"]
    if "table" in record:
        parts = min(record["table"]["test_rows"], _TEST_PARTS_OF_FORMAT_1)
        both = arrays["deviations"]
        apart = {DEVIATIONS + TEST_ROWS: both[:parts], "deviations": both[parts:]}
        arrays = ChainMap(apart, arrays)  # type: ignore[arg-type]
    pointwise = [name.removeprefix(POINTWISE) for name in arrays if name.startswith(POINTWISE)]
    added: Plain = {"exact_terms": exact, "main_error": {"source": DRAWS}, "remarks": []}
    added["tuned"] = "lambda" if "choice" in arrays else None
    return record | added | {"derived": [], "pointwise": pointwise}, arrays
