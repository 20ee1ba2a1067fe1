"""What was run, in words and in symbols."""

from typing import Any

from simlab.core.keys import CONFIG_GROUPS, differing, option_label, same, short_name
from simlab.core.terms import summands
from simlab.core.words import listed
from simlab.show.text.labels import loss_label, symbol, term_label
from simlab.study.config import catalog
from simlab.study.config.schema import defining_keys
from simlab.study.config.sweeps import label
from simlab.study.storage.run import Run, RunSet


def title(result: Run | RunSet) -> str:
    """Return a result's name. One without a name is called after what sets it apart."""
    if result.name != "default" or not result.runs:
        return result.name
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
    model = {name: option_label(config, name) for name in ("basis", "learner") if name in config}
    loss = {"loss": loss_label(run)} if "expected_loss" in run.terms else {}
    return run.problem.setup | model | loss | {"engine": f"{run.problem.method}, {amount}{seed}"}


def shared_table(runs: list[Run]) -> dict[str, str]:
    """How their table was read, as far as that is the same for all; nothing for simulations."""
    if not all(run.record.table for run in runs):
        return {}
    setups = [run.problem.setup for run in runs]
    varying = differing(setups)
    return {topic: text for topic, text in setups[0].items() if topic not in varying}


def prose(run: Run) -> str:
    """The setup as a paragraph."""
    sentences = [run.problem.prose]
    if learner := run.config.get("learner"):
        basis = (
            f" on the basis {option_label(run.config, 'basis')}" if "basis" in run.config else ""
        )
        along = f" at {len(run.values)} values of {symbol(run)}" if len(run.values) > 1 else ""
        is_tuned = learner["kind"] == "tuned"
        name = short_name((learner.get("of") or "ridge") if is_tuned else learner["kind"])
        tuned = ", and is tuned on each dataset" if is_tuned else ""
        sentences.append(f"The learner {name} is fitted{basis}{along}{tuned}.")
    return " ".join(sentences + run.problem.scope)


def formulas(run: Run) -> dict[str, str]:
    """The model, the fit and the terms in symbols."""
    found = dict(run.problem.formulas)
    if run.record.objective:
        found["fit"] = run.record.objective
    parts = " + ".join(term_label(term, run) for term in summands(run.terms))
    return found | {"identity": f"expected loss = {parts}"} if parts else found
