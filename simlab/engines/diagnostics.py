"""Which terms of a run can be trusted: failed fits, heavy tails, and nodes that are too few."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from simlab.core.arrays import Array, Mask
from simlab.core.codes import Code
from simlab.core.inference import constants
from simlab.core.inference.estimate import NODES, Estimate
from simlab.core.notes import FAILED, RAISED, Note, cause_of_failure
from simlab.core.problem import Need
from simlab.core.terms import Terms
from simlab.engines.accumulator import Accumulator
from simlab.engines.base import Engine, constants_of
from simlab.engines.tail_check import DrawMore, TailCheck
from simlab.engines.tail_warnings import tail_warnings

# How a stored warning names the command that goes on with its run.
RESUME = "simlab resume DIR"


class Diagnosis(NamedTuple):
    """A run's `terms`, its `notes`, and how many times (K,) it understates each term's spread.

    The gravest notes come first.
    """

    terms: Terms
    notes: list[Note]
    missed_spread: dict[str, Array | float]


def diagnose(
    engine: Engine, run: Accumulator, estimates: Mapping[str, Estimate], more: DrawMore | None
) -> Diagnosis:
    """Check a run. With `more`, the tail check may see datasets beyond the run's own."""
    drawn = [name for name in estimates if name not in constants_of(engine)]
    tails = TailCheck.of(engine, run, {name: estimates[name] for name in drawn}, more)
    notes = [*_failures(engine, run, drawn), *tail_warnings(tails), *tails.marks()]
    notes += _quadrature(engine, run, estimates, drawn, notes)
    notes += engine.notes(run, estimates)
    terms = {name: tails.terms[name] for name in estimates}
    return Diagnosis(terms, notes, {name: tails.missed_spread(name) for name in drawn})


def reliable(term: str, estimate: Estimate, notes: Collection[Note]) -> Mask:
    """Return where (K,) a term has an error, and no note marks it."""
    marked = ~np.isfinite(estimate.se)
    for note in notes:
        marked = marked | note.marks(term)
    return ~marked


def event_notes(engine: Engine, run: Accumulator) -> list[Note]:
    """Return a warning for each kind of event that has one."""
    return [
        Note(event.code, event.text(run.count, engine.draw), subject=kind)
        for kind, event in run.events.items()
        if event.code
    ]


def _failures(engine: Engine, run: Accumulator, drawn: list[str]) -> Iterator[Note]:
    if failed := run.events.get(FAILED):
        where, draw = run.fitted < run.count, engine.draw
        terms = engine.terms(run.measures)
        # An estimate's terms are those of the datasets with an answer, and have their own rule.
        marked = [name for name in drawn if not terms[name].estimand]
        is_grave = marked or (run.fitted < (1 - constants.MOST_MISSING) * run.count).any()
        outcome = "They are left out there, and the terms are marked unreliable."
        replay = f" To fit that one alone, run again with replay={failed.first}."
        yield Note(
            "fits-failed",
            f"{failed.count:,} of {run.count:,} {draw}s failed{engine.experiment.grid.at(where)}, "
            f"first on {draw} {failed.first} ({cause_of_failure(run.events)}). "
            f"{outcome if is_grave else 'They are left out there.'}"
            + (replay if engine.experiment.problem.offers(Need.REPLAY) else "")
            + (f" To try again: {RESUME} --retry" if RAISED in run.events else ""),
            unreliable=marked,
            where=where,
        )
    yield from event_notes(engine, run)


def _quadrature(
    engine: Engine,
    run: Accumulator,
    estimates: Mapping[str, Estimate],
    drawn: list[str],
    earlier: list[Note],
) -> list[Note]:
    experiment, loss_term = engine.experiment, engine.decomposition.loss_term
    code: Code = "coarse-quadrature"
    grid = experiment.grid
    fix = f"Raise nodes above {experiment.test_set.size:,}."
    coarse = {name: where for name, where in _coarse(engine, estimates).items() if where.any()}
    notes = [Note(code, "", unreliable=[name], where=where) for name, where in coarse.items()]
    text = ""
    if coarse:
        name = loss_term if loss_term in coarse else next(iter(coarse))
        text = (
            f"The quadrature is too coarse{grid.at(coarse[name])}: too few nodes hold most of "
            f"{name}, so it is marked unreliable, with the terms that depend on it. {fix}"
        )
    if "test_error" in estimates and run.count >= constants.FEWEST_FOR_A_STEADY_ERROR:
        # The test error is the expected loss without nodes, so it shows what all of them missed.
        test, expected = estimates["test_error"], estimates["expected_loss"]
        gap = test.minus(expected, shared=expected.deviations)
        rounding = constants.ROUTES * expected.value + experiment.problem.rounding_level
        allowed = constants.BEYOND_CHANCE * gap.se + rounding
        if (apart := (np.abs(gap.value) > allowed) & reliable("test_error", test, earlier)).any():
            on_nodes = [name for name in drawn if engine.terms(run.measures)[name].over_nodes]
            notes.append(Note(code, "", unreliable=on_nodes, where=apart))
            text = (
                f"test_error disagrees with expected_loss{grid.at(apart)}, so the quadrature is "
                f"too coarse for the fits, or these have rare spikes. {fix}"
            )
    return [*notes, Note(code, experiment.test_set.warning or text)]


def _coarse(engine: Engine, estimates: Mapping[str, Estimate]) -> dict[str, Mask]:
    """Return where (K,) the nodes are too few for each term.

    A large error from the nodes means that a few hold the integral, and that it is skewed.
    """
    problem = engine.experiment.problem
    by_nodes = [name for name, each in estimates.items() if NODES in each.deviations]
    if not by_nodes or problem.loss.bounded:
        return {}

    def large(name: str) -> Mask:
        term = estimates[name]
        allowed = constants.COARSE_SHARE * np.abs(term.value) + problem.rounding_level
        return term.errors.get(NODES, 0) > allowed

    loss = large(engine.decomposition.loss_term)
    coarse = dict.fromkeys(by_nodes, loss)
    coarse |= {name: large(name) for name in ("noise", "structural_error") if name in by_nodes}
    coarse["expected_loss"] = large("expected_loss")
    if structural := estimates.get("structural_error"):
        hidden = structural.bias_bound.above > structural.value + problem.rounding_level
        coarse["structural_error"] = coarse.get("structural_error", False) | hidden
        coarse["estimation_error"] = loss | coarse["structural_error"]
    return coarse
