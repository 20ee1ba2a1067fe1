"""Whether a method's intervals and tests keep their level, and whether its estimates are biased."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from simlab.core.inference.constants import CLEAR_LEVEL, DOUBTFUL_GAP, LEVEL, LIBERAL_FACTOR, Z_95
from simlab.core.keys import differing
from simlab.study.config.schema import defining_keys
from simlab.study.storage.run import Run

State = Literal["fails", "in doubt", "a little liberal", "holds", "conservative"]


class LevelCheck(NamedTuple):
    """A coverage or a type I error, the `term` of a `run` at a grid `index`, against its target."""

    run: Run
    index: int  # type: ignore[assignment]
    term: str
    state: State

    @property
    def is_coverage(self) -> bool:
        """Whether intervals are checked, and not a test."""
        return self.run.terms[self.term].measure == "coverage"

    @property
    def excess(self) -> float:
        """How much more often the method errs than it should."""
        gap = self.run.column(self.term)[self.index] - self.run.terms[self.term].target
        return -gap if self.is_coverage else gap


def level_checks(run: Run, index: int) -> list[LevelCheck]:
    """Check each coverage and type I error of a run.

    A method fails if it surely errs too often, and its rate is past Bradley's (1978) liberal limit.
    The checks of a run share one level, so a valid method fails in at most 2.5% of runs.
    """
    terms = [
        name
        for name, term in run.terms.items()
        if term.measure in ("coverage", "power") and term.target is not None
    ]
    estimands = len({run.terms[name].estimand for name in terms})
    return [LevelCheck(run, index, name, _state(run, index, name, estimands)) for name in terms]


def _state(run: Run, index: int, name: str, estimands: int) -> State:
    term = run.terms[name]
    row = run.row(name, index)
    numbers = np.array([row["estimate"], row["ci_low"], row["ci_high"], term.target])
    # In errors: the misses of an interval, or the rejections of a true null value.
    rate, *ends, allowed = 1 - numbers if term.measure == "coverage" else numbers
    low, high = sorted(ends)
    is_sure = rate - (rate - low) * _widening(estimands) > allowed
    if is_sure and rate > LIBERAL_FACTOR * allowed:
        return "fails"
    if not high <= allowed + DOUBTFUL_GAP:
        return "in doubt"
    if low > allowed:
        return "a little liberal"
    return "conservative" if high < allowed else "holds"


def _widening(checks: int, level: float = LEVEL) -> float:
    """Return the factor on 95% intervals with which so many of them hold at once (Bonferroni)."""
    from scipy.special import ndtri

    return float(ndtri(1 - (1 - level) / 2 / max(checks, 1)) / Z_95)


def clear_biases(runs: Sequence[Run]) -> list[tuple[Run, str]]:
    """Return each run and term of a bias that is surely not 0, among all those of the runs."""
    biases = [
        (run, name)
        for run in runs
        for name, term in run.terms.items()
        if term.measure in ("bias", "bias2")
    ]
    found = []
    for run, name in biases:
        row = run.row(name, run.best_index)
        low, high = row["estimate"] + _widening(len(biases), CLEAR_LEVEL) * np.array(
            [row["ci_low"] - row["estimate"], row["ci_high"] - row["estimate"]]
        )
        is_clear = low > 0 or (high < 0 and run.terms[name].signed)
        # An estimate that is always right differs from the truth by rounding.
        mean = run.column(f"{run.terms[name].estimand}.mean")[run.best_index :][:1].sum()
        if is_clear and row["reliable"] and abs(row["estimate"]) > 1e-12 * abs(mean):
            found.append((run, name))
    return found


def under_the_null(run: Run, term: str, rivals: Sequence[Run], others: Sequence[Run]) -> list[Run]:
    """Return the runs of the same method, nearest to this one, whose `term` is a type I error.

    The method is given by the settings in which the run differs from its `rivals`.
    """
    own = _settings(run)
    of_method = differing([_settings(each) for each in rivals])
    nulls = [each for each in others if term in each.terms and each.terms[term].target is not None]
    apart = {each: set(differing([own, _settings(each)])) for each in nulls}
    distance = {each: len(keys) for each, keys in apart.items() if keys.isdisjoint(of_method)}
    nearest = min(distance.values(), default=0)
    return [each for each, keys in distance.items() if keys == nearest]


def _settings(run: Run) -> dict[str, object]:
    keys = defining_keys(run.config) if run.problem.has_command else {}
    return keys | {key: value for key, value in run.point.items() if key != "name"}
