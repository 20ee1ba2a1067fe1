"""The problem, from a job's settings."""

from simlab.core.errors import InputError
from simlab.core.losses import Loss, Squared
from simlab.core.problem import Form, Problem
from simlab.core.streams import Streams
from simlab.core.user_code.plugins import is_code
from simlab.simulation.any_data import GeneratedWhole
from simlab.simulation.families import FAMILIES, Bernoulli, Family
from simlab.simulation.functions import Function
from simlab.simulation.generated import Generated
from simlab.simulation.generators import check_generator, draw_whole, gives_one_object
from simlab.simulation.inputs import INPUTS, Distribution
from simlab.simulation.linear import LinearModel
from simlab.simulation.problem import Simulated
from simlab.simulation.samplers import OwnInputs, OwnNoise
from simlab.simulation.shift import AtPoints, shifted
from simlab.study.config.own_code import is_own
from simlab.study.config.schema import LinearKeys, ShiftKeys
from simlab.study.config.settings import Settings
from simlab.tables.problem import Table, learning_curve_sizes
from simlab.tables.reading.keys import TableKeys
from simlab.tables.table import SplitTable


def read_problem(settings: Settings, loss: Loss, form: Form) -> Problem:
    """Build the problem, for a learner that takes a table's columns in this form."""
    if is_own("data", settings["data"]):
        return _generated(settings, loss, form)
    if settings.choose("data", {"simulated": Simulated, "table": Table}) is Table:
        return _table(settings, loss, form)
    return _simulated(settings, loss)


def _points_in_a_dataset(settings: Settings) -> int:
    if settings["N"] is None:
        raise InputError("N: has no value. Give the number of points in a dataset.")
    return settings["N"]


def _simulated(settings: Settings, loss: Loss) -> Simulated:
    N = _points_in_a_dataset(settings)
    inputs = _inputs(settings)
    family = _family(settings, loss)
    h = _h(settings, inputs.dim)
    tested = _test(settings, inputs)
    return Simulated.of(h, N, inputs, family, loss, tested, settings["seed"], settings["nodes"])


def _inputs(settings: Settings) -> Distribution:
    inputs: Distribution
    if is_code(settings["inputs"]):
        keys = {key: settings[f"inputs.{key}"] for key in ("dim", "low", "high")}
        inputs = OwnInputs.read("inputs", settings.function("inputs"), keys, settings["N"])
        settings.values["inputs.dim"] = inputs.dim
    else:
        inputs = settings.read(settings.choose("inputs", INPUTS.classes), "inputs")
    inputs.check(settings["N"])
    return inputs


def _family(settings: Settings, loss: Loss) -> Family:
    if loss.classifies:
        settings.leave_unused("noise", why="a class is drawn with the probability h(x)")
        return Bernoulli()
    if not isinstance(loss, Squared) and settings["noise"] != "poisson":
        raise InputError(f"noise: the {loss.label} is for counts. Set noise=poisson.")
    if is_code(settings["noise"]):
        return OwnNoise.read(settings.function("noise"), settings["N"])
    return settings.read(settings.choose("noise", FAMILIES.classes), "noise")


def _h(settings: Settings, dim: int) -> Function:
    if isinstance(settings["h"], str) and settings["h"].strip() == "linear":
        keys = settings.read(LinearKeys, "h")
        return Function("h", LinearModel.read(keys.w, keys.norm, dim))
    settings.leave_unused(*{"h.w", "h.norm"} - settings.keywords, why="h is not linear")
    return Function.read("h", settings.function("h"), dim)


def _test(settings: Settings, inputs: Distribution) -> Distribution:
    """Return the p(x) of every integral. It is `inputs` itself unless a key under `test` is set."""
    tested = _test_as_given(settings, inputs)
    if isinstance(tested, OwnInputs) and not tested.is_random:
        raise InputError(
            f"{'inputs' if tested is inputs else 'test'}: the function gives the same points for "
            "any rng, so it is no p(x) to test under. Set test=uniform, or give points in test.at."
        )
    return tested


def _test_as_given(settings: Settings, inputs: Distribution) -> Distribution:
    kind = settings["test"]
    given = {key: value for key, value in settings.read(ShiftKeys, "test") if value is not None}
    given.pop("size", None)
    if given.pop("dim", inputs.dim) != inputs.dim:
        raise InputError(f"test.dim: must be inputs.dim, which is {inputs.dim}. Remove it.")
    if kind is None and not given:
        return inputs
    if "at" in given:
        others = [f"test.{key}" for key in given if key != "at"]
        if kind is not None or others:
            other = others[0] if kind is None else "test"
            raise InputError(f"test.at and {other}: both say where to test. Keep one.")
        return AtPoints.of(given["at"], inputs.dim)
    if is_code(kind):
        for key in given:
            if f"test.{key}" not in settings.keywords:
                raise InputError(f"test.{key}: does not go with a function of your own. Remove it.")
        return OwnInputs.read("test", settings.function("test"), {"dim": inputs.dim}, settings["N"])
    tested = shifted(kind, inputs, given)
    tested.check(1, "test")
    return tested


def _generated(settings: Settings, loss: Loss, form: Form) -> Problem:
    n = _points_in_a_dataset(settings)
    function = settings.function("data")
    seed = settings["seed"]
    why = "your function draws the data"
    settings.leave_unused("h", "inputs", "test", "noise", "engine", why=why)
    del settings.unused["test.size"]
    if gives_one_object(function, n):
        settings.leave_unused("test", "nodes", why="your function gives no points to test on")
        check_generator(lambda rng: draw_whole(function, rng, n)[0])
        return GeneratedWhole(n, Streams(seed), function)
    takes_frames = form.kind not in ("array", "unit")
    return Generated.of(function, n, loss, seed, settings["nodes"], takes_frames)


def _table(settings: Settings, loss: Loss, form: Form) -> Table:
    table = _split_table(settings, loss, form)
    key = "data.rank_by"
    settings.defaults[key] = "expected_loss" if settings["N"] else "all_rows_loss"
    settings.values[key] = settings[key] or settings.defaults[key]
    bootstrap = settings["data.sampling"] == "bootstrap"
    problem = Table.of(table, loss, settings["N"], settings["seed"], bootstrap)
    settings.values["N"] = problem.N
    return problem


def _split_table(settings: Settings, loss: Loss, form: Form) -> SplitTable:
    # Imported here, as a simulation needs none of the readers.
    from simlab.tables.reading.preparing import prepare

    keys = settings.read(TableKeys, "data")
    why = "the data come from a table"
    settings.leave_unused("h", "inputs", "test", "noise", "nodes", "engine", why=why)
    if keys.test_path:
        why = "data.test_path gives the test rows"
        settings.leave_unused("data.test_size", "data.folds", why=why)
    elif keys.test_size:
        settings.leave_unused("data.folds", why="data.test_size gives one fixed split")
    if not loss.classifies:
        settings.leave_unused("data.stratify", why="the targets are no classes")
    table = prepare(keys, loss, form, Streams(settings["seed"]))
    if not table.record.in_time:
        settings.leave_unused("data.time_format", why="data.time is not set")
    if not table.record.sheet:
        settings.leave_unused("data.sheet", why="the table is no workbook")
    return table


def read_auto_sizes(settings: Settings, loss: Loss, form: Form) -> list[int]:
    """Return the values that N=auto stands for, from the largest down."""
    if settings["data"] != "table":
        raise InputError(
            "N: auto is for a table, whose rows it halves. For a simulation, sweep N: "
            "-m N=10,20,40,80."
        )
    pool = _split_table(settings, loss, form).folds.pool_rows
    if settings["data.sampling"] == "bootstrap":
        raise InputError(
            "N: auto asks what new rows would bring, and the bootstrap only repeats rows. "
            "Remove data.sampling=bootstrap."
        )
    return learning_curve_sizes(pool)
