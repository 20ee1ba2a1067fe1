"""What was run, in words, in symbols and as a command."""

import shlex
from collections import defaultdict
from pathlib import Path

from simlab.results.result import Result
from simlab.settings import flatten, show, substance
from simlab.views.words import PARTS, loss_label, symbol, term_label

_OBJECTIVES = {
    "ridge": "w minimises the squared errors plus λ‖w‖²",
    "tuned": "w minimises the squared errors plus λ‖w‖², with λ picked on each dataset",
    "least_squares": "w minimises Σ(t − wᵀφ)²",
    "lasso": "w minimises Σ(t − wᵀφ)² + λ‖w‖₁",
    "gradient_descent": "w takes gradient steps from 0 on the mean of (t − wᵀφ)²",
    "bayes": "w is the posterior mean under the prior N(0, I/α)",
}


def option(result: Result, group: str) -> str:
    """`gaussian (M = 25)`: a group's option with the keys that it has set."""
    keys = flatten({group: result.config[group]})
    kind = show(keys.pop(group)).rpartition("/")[2]
    given = [f"{key.rpartition('.')[2]} = {show(v)}" for key, v in keys.items() if v is not None]
    return f"{kind} ({', '.join(given)})" if given else kind


def setup(result: Result) -> dict[str, str]:
    """What was run, by topic."""
    config, info = result.config, result.info
    if config["data"]["kind"] == "predictions":
        size = f"{info['datasets']:,} fits at {config['data']['points']:,} points"
        return {"data": f"given predictions, {size}", "loss": config["loss"]}
    if "table" in info:
        topics = _table_setup(result)
    else:
        topics = {
            "h": show(config["h"]),
            "inputs": f"N = {config['N']}, {option(result, 'inputs')}",
        }
    topics |= {
        name: option(result, name) for name in ("noise", "basis", "learner") if name in config
    }
    topics |= {"loss": config["loss"]} if config["loss"] != "squared" else {}
    amount = "exact from one fit" if info["exact"] else f"{info['datasets']:,} datasets"
    amount = amount if config["replay"] is None else f"replay of number {config['replay']} alone"
    return topics | {
        "engine": f"{config.get('engine', 'resampling')}, {amount}, seed {config['seed']}"
    }


def _table_setup(result: Result) -> dict[str, str]:
    table, data = result.info["table"], result.config["data"]
    dropped = f" ({table['dropped_rows']:,} more dropped for missing values)" * bool(
        table["dropped_rows"]
    )
    classes = f", classes {', '.join(table['classes'][:10])}" * bool(table["classes"])
    kinds = defaultdict(list)
    for name, kind in table["columns"].items():
        kinds[kind].append(name)
    marks = {",": "comma", ";": "semicolon", "\t": "tab", ".": "point", None: "point"}
    topics = {"table": f"{Path(data['path']).name}, {table['rows']:,} rows{dropped}"}
    if "separator" in table:
        separator = marks.get(table["separator"], repr(table["separator"]))
        topics["read as"] = (
            f"{table['encoding']}, {separator}-separated, decimal {marks[table['decimal']]}"
        )
    return topics | {
        "target": table["target"] + classes,
        "columns": "; ".join(f"{', '.join(names)}: {kind}" for kind, names in kinds.items()),
        "training": f"N = {table['N']:,} of {table['pool_rows']:,} rows, {data['sampling']}, "
        f"in rounds of {table['round']}",
        "test": f"{table['test_rows']:,} rows, {'given' if data['test_path'] else 'held out'}",
    }


def scope(result: Result) -> list[str]:
    """What the numbers are about, where that is less than the whole problem."""
    data = result.config["data"]
    if data["kind"] == "predictions":
        errors = (
            "The errors take the fits to be independent, and do not cover the choice of points."
        )
        noise = "If the truth was observed with noise, the bias holds that noise: pass noisy=True."
        return [errors] if data["noisy"] else [errors, noise]
    if "table" not in result.info:
        return []
    table = result.info["table"]
    lines = [
        f"These terms are for training on N = {table['N']:,} rows, and do not carry over to "
        "another N. One table cannot separate the bias from the noise.",
        "The errors cover the choice of subsamples and of test rows. They do not cover the rest of "
        "the table being one sample, or rows that depend on each other.",
    ]
    if data["sampling"] == "bootstrap":
        lines.append(
            "Bootstrap samples share rows, so the variance is not that of fresh data: for one "
            "nearest neighbour it reads about 0.6 of it."
        )
    if result.config["loss"] in ("zero_one", "log"):
        lines.append(
            f"The main prediction comes from {table['round']} fits at a time, so the split between "
            "bias and variance is approximate beyond its errors; a smaller N allows more."
        )
    return lines


def prose(result: Result) -> str:
    """The setup as a paragraph."""
    config, topics = result.config, setup(result)
    if config["data"]["kind"] != "simulated":
        return " ".join([f"The loss is the {loss_label(result)}.", *scope(result)])
    target = (
        f"Each target is h(x) plus {config['noise']['kind']} noise"
        if "noise" in config
        else "Each label is 1 with the probability h(x)"
    )
    basis = f" on the basis {topics['basis']}" if "basis" in config else ""
    along = f" at {len(result._arrays['values'])} values of {symbol(result)}" * (
        len(result._arrays["values"]) > 1
    )
    average = (
        "The noise is averaged out exactly"
        if config["engine"] == "integrated"
        else "The terms are averages over the datasets"
    )
    return (
        f"A dataset has {config['N']:,} points with {config['inputs']['kind']} inputs. {target}. "
        f"The learner {show(config['learner']['kind'])} is fitted{basis}{along}. {average}, and "
        "every integral is over the distribution of the inputs."
    )


def symbols(result: Result) -> dict[str, str]:
    """The model and the terms as formulas."""
    if "noise" not in result.config:
        parts = [t for t in result.info["terms"] if t in (*PARTS, "noise")]
        parts = [t for t in parts if t != "variance" or "net_variance" not in parts]
        return {"identity": f"expected loss = {' + '.join(map(term_label, parts))}"}
    fit = _OBJECTIVES.get(str(result.config["learner"]["kind"]))
    return {
        "model": "t = h(x) + ε, where ε has mean 0 and variance 1/β = sd²",
        **({"fit": f"y(x) = wᵀφ(x), where {fit}"} if fit else {}),
        "terms": "bias² = ∫(ȳ − h)², variance = ∫E[(y − ȳ)²], noise = ∫sd², where ȳ = E[y]",
        "identity": "expected loss = bias² + variance + noise",
    }


def command(result: Result) -> str:
    """A command that repeats the run, whatever the defaults are."""
    if result.config["data"]["kind"] == "predictions":
        return ""
    given = {k: v for k, v in substance(result.config).items() if v not in (None, [])}
    return shlex.join(["simlab", "run", *(f"{key}={show(value)}" for key, value in given.items())])
