"""The public functions."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simlab.api.estimates import plan_for
from simlab.api.predictions import read_predictions
from simlab.api.results import Result, Solution, Sweep, unwrap, wrap
from simlab.api.solving import solved
from simlab.core.errors import InputError, SimlabWarning, suggest
from simlab.core.keys import flatten
from simlab.core.losses import LOSSES
from simlab.core.user_code import importing
from simlab.engines.base import checked_engine
from simlab.engines.experiment import Experiment
from simlab.engines.predictions import GivenFits, GivenPredictions
from simlab.learners.fits import Task
from simlab.results import comparison
from simlab.show.figures.options import read_option
from simlab.show.text.catalogue import ENGLISH
from simlab.show.text.warnings import warnings_of
from simlab.study.config.command_line import read_words, shown_instead
from simlab.study.config.job import Entry, Job, Plan
from simlab.study.config.plan import make_plan, plan_of
from simlab.study.jobs.run_plan import run_plan
from simlab.study.storage import store
from simlab.study.storage.run import Run, RunSet, failure_notes, version_notes
from simlab.tables.reading.keys import ROLES, InMemory

Stored = Result | Sweep | Solution | str | os.PathLike[str]

# Hydra, BLAS's threads, the warning filters and joblib's workers belong to the whole process.
_ONE_RUN_AT_A_TIME = threading.RLock()


class _Default:
    def __repr__(self) -> str:
        return "default"


_DEFAULT: Any = _Default()


def run(
    *overrides: str | os.PathLike[str],
    h: str | float | Callable[..., Any] = _DEFAULT,
    N: int | str | Sequence[int] = _DEFAULT,
    L: int = _DEFAULT,
    inputs: str | Mapping[str, Any] = _DEFAULT,
    noise: str | Mapping[str, Any] = _DEFAULT,
    basis: Any = _DEFAULT,
    learner: Any = _DEFAULT,
    param: str | None = _DEFAULT,
    grid: Any = _DEFAULT,
    sweep: Mapping[str, Any] | list[Mapping[str, Any]] | None = None,
    loss: str = _DEFAULT,
    engine: str = _DEFAULT,
    seed: int = _DEFAULT,
    n_jobs: int = _DEFAULT,
    out: str | os.PathLike[str] | None = _DEFAULT,
    **values: Any,
) -> Any:
    """Simulate a study and return its `Result`, or a `Sweep` of them.

    Keywords set keys. A group takes a name or a mapping, as in `basis={"kind": "spline", "M": 10}`.

    Args:
        *overrides: The words of `simlab run`, such as "prml" or "lambda=0.1".
        h: The true function: a formula, "linear" or a callable. By default "sin(2*pi*x)".
        N: The points in a dataset (25). A list sweeps N. On a table, "auto" is the learning curve.
        L: The number of datasets (1000).
        inputs: "uniform", "grid", "stratified" or "normal"; with `low`, `high` and `dim`.
        noise: "gaussian" or another family, with `sd` (0.3) or the precision `beta`.
        basis: "gaussian", "polynomial", "spline" and others; with `M`.
        learner: "ridge", "least_squares", "tree" and others; a scikit-learn estimator; or a
            function of x and t, whose keyword arguments are keys: `{"kind": mine, "alpha": 2}`.
        param: The estimator's or the function's parameter that the grid varies.
        grid: The values of the learner's parameter.
        sweep: A run for each combination: `{"N": [10, 25], "learner": [model_a, model_b]}`.
        loss: "squared", "zero_one", "log", "brier" or "poisson".
        engine: "monte_carlo"; "integrated" averages the noise out; "crossed" splits the variance.
        seed: Runs with one seed share their datasets.
        n_jobs: The number of cores. By default all.
        out: A folder for the results. Nothing is written without it. Work in it is reused.
        **values: Any other key. `data` is a table or a function that draws a dataset. `test` says
            where the loss is taken, and `degree` is for polynomials. `let` names numbers for
            formulas, and `metrics` adds terms; `folds` is for the metric "kfold". `rtol` stops at
            a relative error, `replay` fits one dataset, and `nodes` sets the integrals' precision.
            `cluster` is the address of a Dask scheduler. `figures` and `plot` say what is drawn.
            `level` and `null_value` are those of your method's intervals and tests. `name` and
            `question` are for reports, and `lang` is the language of the findings.

    Returns:
        A `Result`, or a `Sweep` if any key has several values.

    Examples:
        >>> result = simlab.run(N=40, basis="spline", grid=[0.001, 0.1, 10], L=200)
        >>> result.best.value
        0.1
    """
    named = {"h": h, "N": N, "L": L, "inputs": inputs, "noise": noise, "basis": basis}
    named |= {"learner": learner, "param": param, "grid": grid, "sweep": sweep, "loss": loss}
    named |= {"engine": engine, "seed": seed, "n_jobs": n_jobs, "out": out}
    given = {key: value for key, value in named.items() if value is not _DEFAULT} | values
    for word in overrides:
        if not isinstance(word, str | os.PathLike):
            raise InputError(
                f"run: {word!r:.40} has no key. Give it one, as in learner=... or h=...."
            )
    lang = given.pop("lang", None)
    line, flags = read_words([os.fspath(word) for word in overrides], given)
    if shown := shown_instead(flags):
        raise InputError(f"{shown}: is for the command line only. Remove it.")
    return run_and_warn(lambda: make_plan(line, flags), flags.verbose, lang=lang or flags.lang)


def solve(
    *words: str | os.PathLike[str],
    key: str | None = None,
    until: str | None = None,
    within: Sequence[float] | str | None = None,
    **keys: Any,
) -> Solution:
    """Find the value of a key at which a term reaches a number, with its 95% interval.

    Args:
        *words: The words of `simlab run`. Other keys with several values give an answer for each.
        key: Any key that takes a number, such as "N" or "noise.sd". A study may name its own.
        until: A term, or a formula of terms, against a number: "effect.power>=0.8".
        within: The lowest and the highest value to try. For N, it is 10 to 10,000 by default.
        **keys: Settings, as for `run`. `rtol` (0.03) is the half-width of the interval, as a share
            of the answer. `L` (200,000) limits the datasets for each answer.

    Returns:
        The answers, with the runs behind them.

    Examples:
        >>> found = simlab.solve("grid=1", key="N", until="excess_loss<=0.02", within=(20, 200))
        >>> found.low <= found.value <= found.high, found.table["status"].item()
        (True, 'solved')
    """
    if not isinstance(within, str | None):
        within = ",".join(map(str, np.ravel(within)))
    asked = {"solve.for": key, "solve.until": until, "solve.within": within}
    lang = keys.pop("lang", None)
    keys |= {name: value for name, value in asked.items() if value is not None}
    line, flags = read_words(["-m", *(os.fspath(word) for word in words)], keys)
    return run_and_warn(
        lambda: with_question(make_plan(line, flags)), flags.verbose, lang=lang or flags.lang
    )


def with_question(plan: Plan) -> Plan:
    """Return a plan for `solve`, which must have a question."""
    if plan.question is None:
        raise InputError(
            "--for and --until: are missing. Write, for example, --for N "
            "--until 'excess_loss<=0.01'."
        )
    return plan


def decompose(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    X_test: Any = None,
    y_test: Any = None,
    test_size: float | None = None,
    sampling: str = "disjoint",
    missing: str = "error",
    param: str | None = None,
    **values: Any,
) -> Any:
    """Split an estimator's loss on a table, by fitting it to subsamples of N rows.

    The test rows rotate over four folds, unless you give one fixed split.

    Args:
        estimator: An estimator, the name of a learner, or a mapping of names to several.
        X: The inputs, as an array or a DataFrame.
        y: The targets.
        groups: A value for each row, or the name of a column. A group is never split.
        time: Each row's time, or the name of a column. A fit is then tested only on later rows.
        sample_weight: Each row's weight in the fit and in the loss, or the name of a column.
        X_test: The inputs of your own test rows.
        y_test: The targets of your own test rows.
        test_size: The share or the number of the rows in one fixed test set.
        sampling: "disjoint", or "bootstrap", which understates the variance.
        missing: What to do about gaps: "error", "drop" or "keep".
        param: The estimator's parameter that `grid` varies.
        **values: Top-level keys, such as `loss`, `N`, `L`, `grid`, `seed`, `n_jobs` and `out`.
            `data` takes the other keys of a table.

    Returns:
        A `Result`. Several estimators, a list as `N`, or `N="auto"` give a `Sweep`.

    Examples:
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.tree import DecisionTreeRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> simlab.decompose(DecisionTreeRegressor(), X, y, L=40, n_jobs=1).advice.kind
        'less_variance'
    """
    if (X_test is None) != (y_test is None):
        raise InputError("X_test and y_test: only one is given. Give both, or neither.")
    roles = {"group": groups, "time": time, "weight": sample_weight}
    names = {f"data.{role}": v for role, v in roles.items() if isinstance(v, str | int)}
    apart = {role: v for role, v in roles.items() if not isinstance(v, str | int | None)}
    for role in apart:
        if f"data.{role}" in flatten(values):
            raise InputError(f"{ROLES[role]} and data.{role}: both give the same thing. Keep one.")
    own = _models(estimator) | {
        "learner.param": param,
        "data.path": InMemory(X, y, apart),
        "data.test_path": None if X_test is None else InMemory(X_test, y_test, suffix="_test"),
        **names,
        "data.test_size": test_size,
        "data.sampling": sampling,
        "data.missing": missing,
    }
    keywords = {key: value for key, value in own.items() if value is not None} | flatten(values)
    return run_and_warn(lambda: plan_of(**keywords))


def _models(estimator: Any) -> dict[str, Any]:
    if not isinstance(estimator, Mapping):
        name = estimator if isinstance(estimator, str) else type(estimator).__name__
        return {"name": name, "learner": estimator}
    if not estimator:
        raise InputError("estimator: the mapping is empty. Give at least one name and its model.")
    sweep = [{"name": [str(name)], "learner": [model]} for name, model in estimator.items()]
    return {"name": "models", "sweep": sweep}


def decompose_predictions(
    predictions: Any,
    truth: Any,
    *,
    loss: str = "squared",
    noisy: bool = False,
    classes: Any = None,
    name: str = "predictions",
    out: str | os.PathLike[str] | None = None,
) -> Result:
    """Split the loss of predictions (fits, points) from fits to independent training sets.

    Args:
        predictions: An array (fits, points). For "log" and "brier" it holds probabilities: (fits,
            points, classes), or (fits, points) for the second of two classes.
        truth: The true value at each point.
        loss: "squared", "zero_one", "log", "brier" or "poisson".
        noisy: Whether `truth` holds observed targets. The bias then includes the noise.
        classes: The labels, in the order of the probabilities. By default they are sorted.
        name: The label in tables and figures.
        out: A folder for the results.

    Returns:
        The terms, with their errors.

    Examples:
        >>> result = simlab.decompose_predictions([[1.0], [3.0]] * 20, [0.0])
        >>> result.decomposition.set_index("term")["estimate"]["expected_loss"].round(6).item()
        5.0
    """
    if loss not in LOSSES:
        raise InputError(f"loss: there is no {loss}. {suggest(str(loss), LOSSES)}")
    made, true = read_predictions(predictions, truth, LOSSES[loss], classes)
    problem = GivenPredictions(LOSSES[loss], made, true, noisy)
    config = {"name": str(name), "loss": loss, "data": problem.keys}
    config["plot"] = {"at": None, "terms": None}
    experiment = Experiment(GivenFits(made=made), Task(problem, problem.N, np.zeros(1)))
    job = Job(config, checked_engine(experiment), len(made))
    return run_and_warn(
        lambda: Plan(config, [Entry(job.name, {}, job)], None if out is None else Path(out))
    )


def decompose_estimates(
    frame: Any,
    truth: Mapping[str, Any],
    method: str | None = None,
    by: str | Sequence[str] | None = None,
    *,
    level: float = 0.95,
    null_value: float | Mapping[str, float] = 0,
    name: str = "estimates",
    out: str | os.PathLike[str] | None = None,
) -> Any:
    """Give the bias, the coverage and the other terms of estimates that were made elsewhere.

    Args:
        frame: A row for each dataset and method, with the columns NAME, NAME_se, NAME_df, NAME_low,
            NAME_high or NAME_p. A column `dataset` pairs the methods.
        truth: Each NAME's true value: a number, the column that holds it, or None if it is unknown.
        method: The column that names the method.
        by: The column, or the columns, that name the scenario.
        level: The nominal level of the intervals and tests.
        null_value: What the tests are against: a number, or one for each NAME.
        name: The label in tables and figures.
        out: A folder for the results.

    Returns:
        A `Result`. With `method` or `by`, it is a `Sweep` whose frames have those columns.

    Examples:
        >>> frame = {"effect": [0.5, 1.5] * 20, "effect_se": [0.5] * 40}
        >>> result = simlab.decompose_estimates(frame, truth={"effect": 0.75})
        >>> result.decomposition.set_index("term")["estimate"]["effect.bias"].round(6).item()
        0.25
    """
    keys = {"level": level, "null_value": null_value}
    folder = None if out is None else Path(out)
    return run_and_warn(lambda: plan_for(frame, truth, method, by, keys, str(name), folder))


def load(folder: str | os.PathLike[str]) -> Any:
    """Open a stored run or sweep. No code that the folder names is run.

    Args:
        folder: The folder that was given as `out`.

    Returns:
        A `Result` or a `Sweep`.

    Examples:
        >>> _ = simlab.run(grid=1, L=50, out="stored", figures=False)
        >>> simlab.load("stored").config["L"]
        50
    """
    result = store.load(Path(folder).expanduser())
    _warn(failure_notes(result) + version_notes(result.runs))
    return wrap(result)


def compare(
    *results: Stored | Sequence[Stored], by: str | None = None, maximize: bool = False
) -> pd.DataFrame:
    """Rank the runs for each problem, each at its best grid value. Runs on one seed are paired.

    Args:
        *results: Results, sweeps or folders, or lists of them.
        by: The term that ranks the runs. By default it is their loss. A scorer and a power are
            best when they are high, and a bias or a coverage is best at its target.
        maximize: Whether the highest value of any other term wins.

    Returns:
        A row for each run, with its difference from the best run and a verdict.

    Examples:
        >>> sweep = simlab.run(sweep={"lambda": [0.5, 50]}, L=100)
        >>> simlab.compare(sweep)["verdict"].tolist()
        ['best', 'worse']
    """
    loaded = [
        unwrap(item) or store.load(Path(item).expanduser())  # type: ignore[arg-type]
        for given in results
        for item in (given if isinstance(given, list | tuple) else [given])
    ]
    found = comparison.compare(loaded, by, maximize)
    _warn(found.warnings)
    return found.table


def run_and_warn(
    planned: Callable[[], Plan],
    verbose: bool = False,
    warns_of_runs: bool = True,
    lang: str = ENGLISH,
) -> Any:
    """Make a plan and run it, and give its warnings to the caller."""
    read_option("lang", lang)
    with _ONE_RUN_AT_A_TIME:
        try:
            plan = planned()
            result, notes = run_and_draw(plan, plan.out)
        finally:
            # The caller's own imports must not get the modules that were read for this call.
            importing.forget()
        failures = failure_notes(result)
        _warn([*(warnings_of(result) if warns_of_runs else failures), *notes], depth=4)
    return wrap(result, verbose, lang)


def _warn(messages: Iterable[str], depth: int = 3) -> None:
    for message in messages:
        warnings.warn(message, SimlabWarning, stacklevel=depth)


def run_and_draw(plan: Plan, folder: Path | None) -> tuple[Run | RunSet, list[str]]:
    """Run the plan's jobs. Return the results, and any warnings that these do not hold."""
    draw = partial(_draw, n_jobs=plan.n_jobs)
    if plan.question is None:
        return run_plan(plan, folder, draw)
    result, notes = solved(plan, folder)
    if folder and plan.figures:
        notes += draw(result, folder / "figures")
    return result, notes


def _draw(result: Run | RunSet, folder: Path, n_jobs: int) -> list[str]:
    # matplotlib is slow to import, and many runs draw nothing.
    from simlab.show.figures.saving import save_figures

    return save_figures(result, folder, n_jobs=n_jobs).notes
