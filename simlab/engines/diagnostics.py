"""Which terms of a run can be trusted: failed fits, heavy tails, and nodes that are too few."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from simlab.common.arrays import Array, Mask
from simlab.common.notes import FAILED, RAISED, Note, cause_of_failure
from simlab.common.terms import TERMS
from simlab.engines.base import Engine, constants_of, without_user_metrics
from simlab.inference.estimate import NODES, Estimate
from simlab.inference.tails import HEAVY_SHAPE, tail_shape, tail_widening
from simlab.learners.linear.shrinkage import Shrinkage
from simlab.learners.smoothers.kernels import KernelSmoother
from simlab.learners.tuned import untuned
from simlab.metrics.accumulator import Accumulator
from simlab.metrics.experiment import Experiment
from simlab.problems.simulated import Simulated

# How a stored warning names the command that goes on with its run.
RESUME = "simlab resume DIR"
_FEWEST_DATASETS = 25
# The tail check of a small linear model sees so many datasets, and more if the shape is doubtful.
_FIRST_LOOK, _SECOND_LOOK, _DOUBTFUL_SHAPE = 1_000, 4_000, 0.45
# A linear model is small if the matrix that it factorises has at most so many entries.
_SMALL_MATRIX = 5_000
_COARSE_SHARE = 0.1
_HEAVY_TAIL = (
    "A larger L may only raise it, so quote the median. More regularisation, fewer weights, a "
    "larger N or evenly spread inputs would help."
)
_FEW_LOOKED_AT = "Among so few that may be chance, and a larger L would help to tell."


class Diagnosis(NamedTuple):
    """A run's `notes`, the gravest first, and the `widening` (K,) of each term's interval."""

    notes: list[Note]
    widening: dict[str, Array]


def diagnose(
    engine: Engine, run: Accumulator, estimates: Mapping[str, Estimate], may_draw_more: bool
) -> Diagnosis:
    """Check a run. If it `may_draw_more`, the tail check may see datasets beyond the run's own."""
    drawn = [name for name in estimates if name not in constants_of(engine)]
    tails = _tails(engine, run, may_draw_more)
    notes = [*_failures(engine, run, drawn), *_tail_notes(engine, run, tails, drawn)]
    notes += _quadrature(engine, run, estimates, drawn, notes)
    notes += engine.notes(run, {name: estimate.value for name, estimate in estimates.items()})
    widening = dict.fromkeys(estimates, np.ones(1))
    for name in drawn:
        shapes = [tails[each].shape for each in TERMS[name].tails if each in tails]
        shape = np.fmax.reduce([np.full_like(estimates[name].value, -np.inf), *shapes])
        # A bias comes from the mean of the fits, whose tail has half the shape of their squares'.
        widening[name] = tail_widening(shape / (2 if TERMS[name].squared_mean else 1))
    return Diagnosis(notes, widening)


def reliable(term: str, estimate: Estimate, notes: Collection[Note]) -> Mask:
    """Return where (K,) a term has an error, and no note marks it."""
    marked = ~np.isfinite(estimate.se)
    for note in notes:
        marked = marked | note.marks(term)
    return ~marked


def event_notes(engine: Engine, run: Accumulator) -> list[Note]:
    """Return a warning for each kind of event that has a message."""
    return [Note(each.text(run.count, engine.draw)) for each in run.events.values() if each.message]


def _failures(engine: Engine, run: Accumulator, drawn: list[str]) -> Iterator[Note]:
    if failed := run.events.get(FAILED):
        where, draw = run.pooled("loss").count < run.count, engine.draw
        yield Note(
            f"{failed.count:,} of {run.count:,} {draw}s failed{engine.experiment.grid.at(where)}, "
            f"first on {draw} {failed.first} ({cause_of_failure(run.events)}). They are left out "
            "there, and the terms are marked unreliable. To fit that one alone, run again with "
            f"replay={failed.first}."
            + (f" To try again: {RESUME} --retry" if RAISED in run.events else ""),
            unreliable=drawn,
            where=where,
        )
    yield from event_notes(engine, run)


class _Tail(NamedTuple):
    """The `shape` (K,) of a measure's tail, from so many `draws`; −∞ if they are too few."""

    shape: Array
    draws: int


def _tails(engine: Engine, run: Accumulator, may_draw_more: bool) -> dict[str, _Tail]:
    """Fit the tail of each watched measure.

    A short run that missed the tail looks sound and is too low, which no check of that run alone
    can see. So a small linear model is checked on further datasets, which enter no estimate.
    """
    experiment, size = engine.experiment, engine.datasets_per_draw
    if experiment.exact or run.count * size < engine.decomposition.fewest_datasets:
        return {}
    largest, count = dict(run.largest), run.count
    draws = dict.fromkeys(largest, count)
    looks_further = may_draw_more and _is_small_and_linear(experiment)
    for look in [_FIRST_LOOK // size, _SECOND_LOOK // size] if looks_further else [0]:
        if count < look:
            more = without_user_metrics(engine).accumulate(range(count, look), count).largest
            largest |= {name: np.concatenate([largest[name], rows]) for name, rows in more.items()}
            count, draws = look, draws | dict.fromkeys(more, look)
        tails = {name: _tail(experiment, name, largest[name], draws[name]) for name in largest}
        shape = tails["loss"].shape
        if not ((shape > _DOUBTFUL_SHAPE) & (shape <= HEAVY_SHAPE)).any():
            break
    return tails


def _tail(experiment: Experiment, measure: str, largest: Array, draws: int) -> _Tail:
    is_loss, problem = TERMS[_term_of(measure)].is_loss, experiment.problem
    if draws < _FEWEST_DATASETS or (is_loss and problem.loss.bounded):
        return _Tail(np.full(largest.shape[1], -np.inf), draws)
    return _Tail(tail_shape(largest, draws, problem.rounding_level * is_loss), draws)


def _term_of(measure: str) -> str:
    """Return the term that a watched measure is named after, as `contrast anova_all` is."""
    return "expected_loss" if measure == "loss" else measure.split()[-1]


def _is_small_and_linear(experiment: Experiment) -> bool:
    """Such a model fits its whole grid by one small factorisation, and may be nearly singular.

    The rule depends on the problem and the model alone, so that no other setting moves a verdict.
    """
    problem, design, learner = experiment.problem, experiment.design, untuned(experiment.learner)
    if not (isinstance(problem, Simulated) and isinstance(learner, Shrinkage | KernelSmoother)):
        return False
    columns = design.size if design else problem.N
    has_few_nodes = experiment.in_weight_space or problem.domain.dim == 1
    return has_few_nodes and problem.N * columns <= _SMALL_MATRIX


def _tail_notes(
    engine: Engine, run: Accumulator, tails: dict[str, _Tail], drawn: list[str]
) -> Iterator[Note]:
    if engine.experiment.exact:
        return
    size, grid = engine.datasets_per_draw, engine.experiment.grid
    few = {name for name, tail in tails.items() if tail.draws * size < _FEWEST_DATASETS}
    if few or not tails:
        fewest = max(_FEWEST_DATASETS, engine.decomposition.fewest_datasets)
        some = [_term_of(name) for name in sorted(few)] if tails and "loss" not in few else []
        yield Note(
            f"{run.count * size} datasets are too few to check the errors, so "
            f"{' and '.join(some) or 'the terms'} {'is' if len(some) == 1 else 'are'} marked "
            f"unreliable. Set L={fewest} or more.",
            unreliable=some or drawn,
        )
    for measure, (shape, draws) in sorted(tails.items(), key=lambda item: item[0] != "loss"):
        heavy, text = shape > HEAVY_SHAPE, ""
        alone = heavy & ~(tails["loss"].shape > HEAVY_SHAPE)
        if measure == "loss" and heavy.any():
            fix = _FEW_LOOKED_AT if draws < 200 else _HEAVY_TAIL
            text = (
                f"The mean loss is unreliable{grid.at(heavy)}: a few datasets dominate it (tail "
                f"shape up to {shape[heavy].max():.2f}). {fix}"
            )
        # No result rests on the size of the weights, so its mark in the table is enough.
        elif alone.any() and measure != "weight_norm2":
            text = f"{_term_of(measure)} is unreliable{grid.at(alone)}: a few datasets dominate it."
        yield Note(text, unreliable=[n for n in drawn if measure in TERMS[n].tails], where=heavy)


def _quadrature(
    engine: Engine,
    run: Accumulator,
    estimates: Mapping[str, Estimate],
    drawn: list[str],
    earlier: list[Note],
) -> list[Note]:
    experiment, loss_term = engine.experiment, engine.decomposition.loss_term
    grid, fix = experiment.grid, f"Raise nodes above {experiment.test_set.size:,}."
    coarse = {name: where for name, where in _coarse(engine, estimates).items() if where.any()}
    notes, text = [Note("", unreliable=[name], where=where) for name, where in coarse.items()], ""
    if coarse:
        name = loss_term if loss_term in coarse else next(iter(coarse))
        text = (
            f"The quadrature is too coarse{grid.at(coarse[name])}: too few nodes hold most of "
            f"{name}, so it is marked unreliable, with the terms that depend on it. {fix}"
        )
    if "test_error" in estimates and run.count >= 100:
        # The test error is the expected loss without nodes, so it shows what all of them missed.
        test, expected = estimates["test_error"], estimates["expected_loss"]
        gap = test.minus(expected, shared=expected.deviations)
        allowed = 6 * gap.se + 1e-3 * expected.value + experiment.problem.rounding_level
        if (apart := (np.abs(gap.value) > allowed) & reliable("test_error", test, earlier)).any():
            on_nodes = [name for name in drawn if TERMS[name].over_nodes]
            notes.append(Note("", unreliable=on_nodes, where=apart))
            text = (
                f"test_error disagrees with expected_loss{grid.at(apart)}, so the quadrature is "
                f"too coarse for the fits, or these have rare spikes. {fix}"
            )
    return [*notes, Note(experiment.test_set.warning or text)]


def _coarse(engine: Engine, estimates: Mapping[str, Estimate]) -> dict[str, Mask]:
    """A large error from the nodes means that a few hold the integral, and that it is skewed."""
    problem = engine.experiment.problem
    by_nodes = [name for name, each in estimates.items() if NODES in each.deviations]
    if not by_nodes or problem.loss.bounded:
        return {}

    def large(name: str) -> Mask:
        term = estimates[name]
        allowed = _COARSE_SHARE * np.abs(term.value) + problem.rounding_level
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
