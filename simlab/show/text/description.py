"""What was run, in words and in symbols."""

from typing import Any

from simlab.core.keys import CONFIG_GROUPS, differing, option_label, same
from simlab.core.terms import summands
from simlab.core.words import listed
from simlab.show.text.catalogue import catalogue
from simlab.show.text.labels import loss_label, term_label
from simlab.show.text.study import null_values
from simlab.show.text.wording import Wording
from simlab.study.config import catalog
from simlab.study.config.schema import defining_keys
from simlab.study.config.sweeps import label
from simlab.study.storage.run import Run, RunSet


def title(result: Run | RunSet, words: Wording | None = None) -> str:
    """Return a result's name. One without a name is called after what sets it apart."""
    words = words or Wording.plain()
    if result.name == "default" and result.runs:
        return words.say(_by_settings(result))
    if result.name in catalog.studies():
        return catalogue(words.lang).phrases.get(f"study {result.name}", result.name)
    return result.name


def _by_settings(result: Run | RunSet) -> str:
    if result.solution:
        return f"Solving for {result.solution.key}"
    if swept := differing([run.point for run in result.runs]):
        return f"Sweep over {listed(swept)}"
    run = result.runs[0]
    settings = defining_keys(run.config)
    if table := run.record.table:
        key = "learner.estimator" if settings["learner"] == "sklearn" else "learner"
        return f"Predicting {table.target} with {label({'learner': settings.get(key)})}"
    if named := [label({key: value}) for key, value in _unusual(settings).items()]:
        return f"Bias and variance with {listed(named, 3)}"
    return "Bias and variance of ridge on a sine"


def _unusual(settings: dict[str, Any]) -> dict[str, Any]:
    """Return the options that are not the default ones, and the keys that differ from theirs."""
    options = {group: settings.get(group) for group in CONFIG_GROUPS}
    usual = catalog.defaults({})
    shipped = {g: v for g, v in options.items() if isinstance(v, str) and v in catalog.options(g)}
    # These are mostly what the run itself composed, which Hydra then need not compose again.
    chosen = {group: option for group, option in shipped.items() if option != usual[group]}
    usual = catalog.defaults(chosen) | {group: usual[group] for group in CONFIG_GROUPS}
    known = {key: value for key, value in settings.items() if usual.get(key) is not None}
    return {key: value for key, value in known.items() if not same(key, value, usual[key])}


def setup(run: Run) -> dict[str, str]:
    """What was run, by topic."""
    config = run.config
    amount = f"{run.record.datasets:,} datasets"
    if run.record.exact:
        amount = "exact from one fit" if "bias2" in run.record.exact_terms else "from one fit"
    if config.get("replay") is not None:
        amount = f"replay of number {config['replay']} alone"
    seed = f", seed {config['seed']}" if "seed" in config else ""
    found = dict(run.problem.setup)
    found |= {name: option_label(config, name) for name in ("basis", "learner") if name in config}
    if "expected_loss" in run.terms:
        found["loss"] = loss_label(run)
    if "level" in config and any(term.measure == "power" for term in run.terms.values()):
        null = null_values(config["null_value"])
        found["level"] = f"{config['level']:g} for intervals and tests, with the null value {null}"
    return found | {"engine": f"{run.problem.method}, {amount}{seed}"}


def shared_setup(runs: list[Run], only_of_note: bool = False) -> dict[str, str]:
    """The topics on which all the runs agree. Only the level and a table's topics are of note."""
    setups = [setup(run) if only_of_note else formulas(run) | setup(run) for run in runs]
    varying = differing(setups)
    shared = {topic: text for topic, text in setups[0].items() if topic not in varying}
    of_note = ["level", *(runs[0].problem.setup if runs[0].record.table else ())]
    return {topic: text for topic, text in shared.items() if topic in of_note or not only_of_note}


def formulas(run: Run) -> dict[str, str]:
    """The model, the fit and the terms in symbols."""
    found = dict(run.problem.formulas)
    if run.record.objective:
        found["fit"] = run.record.objective
    parts = " + ".join(term_label(term, run) for term in summands(run.terms))
    return found | {"identity": f"expected loss = {parts}"} if parts else found
