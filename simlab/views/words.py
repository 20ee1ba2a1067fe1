"""Results in words, for the screen and for reports alike."""

import math
import shlex

from simlab.learners.base import NO_PARAMETER
from simlab.results.result import Result
from simlab.settings import flatten, show, substance
from simlab.views.numbers import short, with_error

TERM_LABELS = {
    "bias2": "bias²",
    "excess_loss": "bias² + variance",
    "bias2_plugin": "plug-in bias²",
    "variance_plugin": "plug-in variance",
    "variance_noise": "variance from noise",
    "variance_inputs": "variance from inputs",
    "member_bias2": "member bias²",
    "beta_ml": "maximum-likelihood β",
    "train_error": "training error",
}
SYMBOLS = {"lambda": "λ", "alpha": "α"}


def term_label(term: str) -> str:
    """A term as it is written in a figure."""
    return TERM_LABELS.get(term, term.replace("_", " "))


def loss_label(result: Result) -> str:
    """The unit of the terms."""
    return "squared error"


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
    """What was simulated, by topic."""
    config, info = result.config, result.info
    topics = {"h": show(config["h"]), "inputs": f"N = {config['N']}, {option(result, 'inputs')}"}
    topics |= {
        name: option(result, name) for name in ("noise", "basis", "learner") if name in config
    }
    amount = "exact from one fit" if info["exact"] else f"{info['datasets']:,} datasets"
    return topics | {"engine": f"{config['engine']}, {amount}, seed {config['seed']}"}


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
            f"The chosen λ has the median {short(median)}, and is on the grid's edge for {edge:.1%} "
            f"of datasets. Its excess loss is {short(factor)} times that of the best fixed λ, "
            f"{short(fixed['lambda'])}."
        )
    return lines


def command(result: Result) -> str:
    """A command that repeats the run, whatever the defaults are."""
    given = {key: value for key, value in substance(result.config).items() if value is not None}
    return shlex.join(["simlab", "run", *(f"{key}={show(value)}" for key, value in given.items())])
