"""One search of `simlab solve`: its range, the job for each value, and what each run shows."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from simlab.core.errors import InputError, RunError, suggest
from simlab.core.inference.estimate import DRAWS, TABLE
from simlab.core.inference.solving.probes import Goal, Probe, Span
from simlab.core.inference.solving.search import Crossing, Search
from simlab.core.keys import LET, flatten
from simlab.core.terms import Terms
from simlab.engines.base import release
from simlab.results.formulas import evaluate, names_in, with_formula
from simlab.study.config.job import Entry, Job, Plan
from simlab.study.config.question import Question
from simlab.study.config.schema import number_keys
from simlab.study.config.sweeps import label
from simlab.study.jobs.execute import Outcome
from simlab.study.storage.run import Run
from simlab.study.storage.solutions import SolvedValue

_USUAL_SIZES = 10, 10_000
# The datasets at each of the first values. On a table, most of the error is not from their number.
_FIRST_DATASETS = 100
_FIRST_FITS = 40
# Each job of a search has its own seed, from a block of so many.
_SEEDS = 1_000
_TRIAL_DRAWS = 3


class Searched:
    """The search for one `entry` of a plan, with its `runs` so far, and at last its `end`."""

    def __init__(self, question: Question, entry: Entry, search: Search) -> None:
        self.question = question
        self.entry = entry
        self.search = search
        self.runs: list[Run] = []
        self.end: Crossing | None = None
        # Why some values could not be run.
        self._failures: dict[float, str] = {}
        self._asked = 0
        self._steps = search.steps()
        self._requests = next(self._steps)

    def next_round(self) -> list[Entry]:
        """Build the jobs that are due. A value that the problem or learner refuses is left out."""
        assert self.entry.job and self.entry.varied
        key = self.question.key
        first = self.entry.job
        entries = []
        for x, datasets in self._requests:
            value = int(x) if self.search.span.is_whole else float(x)
            settings = {key: value, "L": datasets}
            # With one seed, a generator's datasets for two values of N may overlap unseen. A table
            # keeps its folds, and its runs declare what they share.
            if not first.table:
                settings["seed"] = first.config["seed"] * _SEEDS + self._asked
            self._asked += 1
            try:
                job = self.entry.varied(settings)
            except InputError as error:
                self._failures[x] = str(error)
                continue
            name = f"{self.entry.name} {label(settings)}" if self.entry.point else label(settings)
            job = replace(job.named(name), keep=first.keep, retry=first.retry)
            entries.append(Entry(name, self.entry.point | {key: value}, job))
        return entries

    def take(self, entries: list[Entry], outcomes: Mapping[str, Outcome]) -> None:
        """Read the term from each run of a round, at its best grid value, and take a step."""
        probes = []
        for entry in entries:
            assert entry.job is not None
            x = float(entry.point[self.question.key])
            outcome = outcomes[entry.name]
            if not isinstance(outcome, Run):
                self._failures[x] = outcome.cause
            elif all(run.name != entry.name for run in self.runs):
                run = outcome.as_job(entry.name, entry.point)
                if probe := _probe(x, entry.job.L, run, self.question.term):
                    self.runs.append(run)
                    probes.append(probe)
                else:
                    self._failures[x] = f"{self.question.term} has no value there."
        self.search.is_hopeless = self._noise() is not None
        try:
            self._requests = self._steps.send(probes)
        except StopIteration as stop:
            self.end = stop.value

    def _noise(self) -> float | None:
        """Return the noise, if the goal is a loss under it, which no N reaches."""
        question = self.question
        runs = self.runs
        if question.key != "N" or question.at_least or not runs or "noise" not in runs[-1].terms:
            return None
        is_whole_loss = question.term in ("expected_loss", "test_error")
        noise = runs[-1].row("noise", 0)
        return noise["estimate"] if is_whole_loss and question.target <= noise["ci_low"] else None

    def answer(self) -> SolvedValue:
        """Return what is stored of the search."""
        end = self.end
        assert end is not None
        probes = self.search.probes
        if not probes:
            cause = next(iter(self._failures.values()))
            raise RunError(f"solve: no value of {self.question.key} could be run. {cause}")
        lost = [x for x in self._failures if end.low <= x <= end.high]
        return SolvedValue.of(
            end._replace(outcome="unreliable-near") if lost else end,
            point=self.entry.point,
            runs=[run.name for run in self.runs],
            datasets=sum(run.record.datasets for run in self.runs),
            is_whole=self.search.span.is_whole,
            searched=(min(each.x for each in probes), max(each.x for each in probes)),
            noise=self._noise(),
            failures={f"{x:g}": cause for x, cause in self._failures.items()},
        )


def _probe(x: float, datasets: int, run: Run, term: str) -> Probe | None:
    try:
        run = with_formula(run, "--until", term)
    except InputError:
        return None
    row = run.row(term, run.best_index)
    if not np.isfinite([row["estimate"], row["se"]]).all():
        return None
    pairing = run.problem.pairing
    deviations = {}
    reducible = 0.0
    for source, each in run.estimate(term).at(run.best_index).deviations.items():
        # The error of a formula has no deviations. It is taken for that of any table, which all
        # the runs share, or else for that of this run's draws.
        taken_for = next(name for name in (source, TABLE, DRAWS) if name in pairing)
        deviations[f"{source} {json.dumps(pairing[taken_for])}"] = each[:, 0]
        if taken_for == DRAWS:
            reducible = math.hypot(reducible, *each[:, 0])
    numbers = row["estimate"], row["ci_low"], row["ci_high"], bool(row["reliable"])
    return Probe(x, datasets, *numbers, deviations, reducible)


def searches_for(plan: Plan) -> list[Searched]:
    """Check the question against each entry of a plan, and return the searches."""
    question = plan.question
    assert question is not None
    found = []
    for entry in plan.entries:
        assert entry.job is not None
        terms = _tried(entry.job)
        if terms is not None:
            _check_term(question.term, terms, entry.job)
        kind = (terms or {}).get(question.term)
        is_rate = kind is not None and kind.unit == "rate"
        if is_rate and not 0 <= question.target <= 1:
            raise InputError(
                f"--until: {question.term} is a share, from 0 to 1. Write 0.8 or 80%, for example."
            )
        goal = Goal(question.target, question.at_least, is_rate)
        first = _FIRST_FITS if entry.job.table else _FIRST_DATASETS
        search = Search(goal, _span(question, entry), question.rtol, first, question.budget)
        found.append(Searched(question, entry, search))
    return found


def _tried(job: Job) -> Terms | None:
    """Return a job's terms, which only a few draws can show; or None if all of these fail."""
    engine = job.engine
    try:
        with np.errstate(all="ignore"):
            run = engine.accumulate(range(min(_TRIAL_DRAWS, len(job.draws))))
            if not run.fitted.any():
                return None
            return {name: engine.terms(run.measures)[name] for name in engine.estimates(run)}
    finally:
        release(engine)


def _check_term(text: str, terms: Terms, job: Job) -> None:
    settings = [
        k.removeprefix(LET) for k, v in flatten(job.config).items() if type(v) in (int, float)
    ]
    known = [*terms, *settings, job.engine.experiment.grid.parameter]
    names = names_in(text)
    for name in names:
        if name not in known:
            raise InputError(f"--until: the run has no term {name}. {suggest(name, terms)}")
    if not set(names) & set(terms):
        alike = [name for name in terms if text in name] or list(terms)
        raise InputError(f"--until: {text[:60]} has no term. Name one, such as {alike[0]}.")
    with np.errstate(all="ignore"):
        evaluate("--until", text, dict.fromkeys(names, np.ones(1)))


def _span(question: Question, entry: Entry) -> Span:
    assert entry.job is not None
    low, high = question.within or _USUAL_SIZES
    if question.key == "N" and (table := entry.job.table):
        high = min(high, table.pool_rows) if question.within else table.pool_rows
        if low >= high:
            raise InputError(
                f"--within: the table has {table.pool_rows:,} training rows. Start lower."
            )
    if not _takes_fractions(question.key, entry, low, high):
        low, high = math.ceil(low), math.floor(high)
        if low >= high:
            raise InputError(f"--within: holds under two whole values of {question.key}. Widen it.")
        return Span(low, high, is_whole=True, climbs=question.within is None)
    return Span(low, high, is_whole=False)


def _takes_fractions(key: str, entry: Entry, low: float, high: float) -> bool:
    """Go by the key's declaration. The user's code has none, so it is tried on a fraction."""
    assert entry.varied is not None
    if key in number_keys():
        return number_keys()[key] is float
    middle = (low + high) / 2
    fraction = middle if middle % 1 else middle + min(0.5, (high - low) / 4)
    try:
        return _tried(entry.varied({key: fraction})) is not None
    except InputError:
        return False
