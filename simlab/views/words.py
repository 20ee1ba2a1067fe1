"""Results in words, for the screen and for reports alike."""

import math
import shlex
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from simlab.learners.base import NO_PARAMETER
from simlab.results.comparison import Comparison
from simlab.results.result import Result
from simlab.settings import flatten, show, substance
from simlab.views.numbers import short, with_error

TERM_LABELS = {
    "bias2": "bias²",
    "bias2_plus_noise": "bias² + noise",
    "bias_plus_noise": "bias + noise",
    "bias2_plugin": "plug-in bias²",
    "variance_plugin": "plug-in variance",
    "variance_noise": "variance from noise",
    "variance_inputs": "variance from inputs",
    "member_bias2": "member bias²",
    "beta_ml": "maximum-likelihood β",
    "train_error": "training error",
}
PARTS = ("bias2", "bias", "bias2_plus_noise", "bias_plus_noise", "variance", "net_variance")
SYMBOLS = {"lambda": "λ", "alpha": "α"}

_LOSS_LABELS = {
    "squared": "squared error",
    "zero_one": "0–1 loss",
    "log": "log loss",
    "brier": "Brier score",
}
_OBJECTIVES = {
    "ridge": "w minimises the squared errors plus λ‖w‖²",
    "tuned": "w minimises the squared errors plus λ‖w‖², with λ picked on each dataset",
    "least_squares": "w minimises Σ(t − wᵀφ)²",
    "lasso": "w minimises Σ(t − wᵀφ)² + λ‖w‖₁",
    "gradient_descent": "w takes gradient steps from 0 on the mean of (t − wᵀφ)²",
    "bayes": "w is the posterior mean under the prior N(0, I/α)",
}


def term_label(term: str, beside: Collection[str] = ()) -> str:
    """A term as it is written in a figure, `beside` others."""
    if term == "excess_loss" and "bias2" in beside:
        return "bias² + variance"
    return TERM_LABELS.get(term, term.replace("_", " "))


def loss_label(result: Result) -> str:
    """The unit of the terms."""
    return _LOSS_LABELS[result.config["loss"]]


def symbol(result: Result) -> str:
    """The grid's parameter as it is written in text."""
    return SYMBOLS.get(result._param, result._param)


def has_grid(result: Result) -> bool:
    """Whether the run's rows are values of a parameter."""
    return result._param != NO_PARAMETER and result.config.get("grid") is not None


def grid_value(result: Result, value: float) -> str:
    """`λ = 0.741 (ln λ = -0.3)`, or `steps = 100`."""
    name = symbol(result)
    text = f"{name} = {short(value)}"
    if result._param in SYMBOLS and value > 0:
        text += f" (ln {name} = {round(math.log(value), 2):zg})"
    return text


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
        return [
            "The errors take the fits to be independent, and do not cover the choice of points."
        ]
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
            "bias and variance is approximate; a smaller N allows more."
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


def verdicts(comparison: Comparison) -> list[str]:
    """A comparison's outcome, in a few sentences."""
    table = comparison.table
    lines = [
        f"The best run is {row['run']}, with expected loss "
        f"{with_error(row['expected_loss'], row['se'])}."
        for _, row in table[table["verdict"] == "best"].iterrows()
    ]
    for verdict, opening in (
        ("tie", "Tied with it"),
        ("worse", "Worse"),
        ("unreliable", "Unreliable"),
    ):
        if names := table["run"][table["verdict"] == verdict].tolist():
            more = f" and {len(names) - 5} more" * (len(names) > 5)
            lines.append(f"{opening}: {'; '.join(names[:5])}{more}.")
    return lines


def findings(result: Result) -> list[str]:
    """The answer, in a few sentences."""
    best, info = result.best, result.info
    loss = result._term("expected_loss").set_index("value")
    row = loss.loc[best.value]
    amount = f"expected loss {with_error(row['estimate'], row['se'])}"
    amount += "" if best.reliable else ", but this mean is unreliable"
    if len(loss) == 1:
        where = f"At {grid_value(result, best.value)}" if has_grid(result) else "Result"
        lines = [f"{where}: {amount}."]
    else:
        lines = [f"Best {grid_value(result, best.value)}: {amount}."]
        if best.low < best.high:
            lines.append(
                f"Values from {short(best.low)} to {short(best.high)} cannot be told from it."
            )
        elif best.reliable:
            lines.append("Every other reliable grid value is worse.")
        if not best.reliable and loss["reliable"].any():
            sound = loss[loss["reliable"]]["estimate"].idxmin()
            lines.append(f"The best reliable value is {grid_value(result, float(sound))}.")
    if precision := info.get("rtol"):
        outcome = "was reached after" if precision["reached"] else "was not reached within"
        needed = (
            "" if precision["reached"] else f"; about {precision['datasets_needed']:,} would do"
        )
        lines.append(
            f"rtol={result.config['rtol']:g} {outcome} {info['datasets']:,} datasets{needed}."
        )
    if len(choices := result.choices):
        median = choices["lambda"][(choices["share"].cumsum() >= 0.5).idxmax()]
        fixed = choices.loc[choices["excess_loss"].idxmin()]
        factor = result._term("excess_loss")["estimate"][0] / fixed["excess_loss"]
        edge = result._term("edge_share")["estimate"][0]
        lines.append(
            f"The chosen λ has the median {short(median)}, and is on the grid's edge for "
            f"{edge:.1%} of datasets. Its excess loss is {short(factor)} times that of the best "
            f"fixed λ, {short(fixed['lambda'])}."
        )
    return lines


def command(result: Result) -> str:
    """A command that repeats the run, whatever the defaults are."""
    if result.config["data"]["kind"] == "predictions":
        return ""
    given = {k: v for k, v in substance(result.config).items() if v not in (None, [])}
    return shlex.join(["simlab", "run", *(f"{key}={show(value)}" for key, value in given.items())])
