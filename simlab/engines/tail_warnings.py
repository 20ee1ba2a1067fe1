"""The warnings that explain the verdicts of the tail check, and say what would help."""

from collections.abc import Iterator

import numpy as np

from simlab.core.arrays import Mask
from simlab.core.inference import constants
from simlab.core.notes import Note
from simlab.core.terms import OWN, main_terms
from simlab.engines.experiment import Experiment
from simlab.engines.tail_check import TailCheck
from simlab.learners.linear.ridge import LeastSquares
from simlab.learners.tuned import untuned

_MAY_BE_CHANCE = "A larger L would tell whether that is chance."
# The change of a grid's parameter that makes the fits steadier.
_STEADIER = {
    "lambda": "a larger λ",
    "alpha": "a larger α",
    "steps": "fewer steps",
    "components": "fewer components",
    "bandwidth": "a larger bandwidth",
    "n_neighbors": "more neighbours",
    "max_depth": "a smaller depth",
}


def tail_warnings(check: TailCheck) -> Iterator[Note]:
    """Warn of the unreliable terms that a summary shows."""
    shown = main_terms({name: check.terms[name] for name in check.drawn})
    loss = check.tails.get("loss")
    if check.with_too_few_datasets:
        yield Note("too-few-datasets", _of_too_few(check))
    if names := [name for name in check.dominated_by_noise if name in shown]:
        yield Note("heavy-noise", _of_noise(check, names))
    if loss and loss.is_heavy.any() and "variance" not in check.dominated_by_noise:
        yield Note("heavy-tail", _of_loss(check, loss.is_heavy))
    unchecked: dict[str, Mask] = {}
    for measure, tail in check.tails.items():
        # Where the loss is heavy, a warning about another measure would add nothing.
        heavy = tail.is_heavy & ~loss.is_heavy if loss else tail.is_heavy
        terms = set(check.resting_on(measure)) & set(shown)
        if heavy.any() and terms:
            term = min(terms, key=shown.index)
            yield Note("heavy-tail", _of_term(check, term, measure, heavy), subject=term)
        if terms and (where := check.unchecked(measure)).any():
            unchecked["the loss" if measure == "loss" else min(terms, key=shown.index)] = where
    if unchecked:
        # All of them have one cure, so one warning is enough.
        what = "the loss" if "the loss" in unchecked else ", ".join(unchecked)
        anywhere: Mask = np.logical_or.reduce([*unchecked.values()])
        yield _of_unchecked(check, what, unchecked.get(what, anywhere))
    elif not check.is_too_short and _rests_on_unknown_code(check, shown):
        yield _of_short_run(check)


def _rests_on_unknown_code(check: TailCheck, shown: list[str]) -> bool:
    """Return whether a term passed the check on few datasets, with a tail that may be any."""
    experiment = check.engine.experiment
    passed = (name for name, tail in check.tails.items() if not tail.is_heavy.all())
    terms = {term for name in filter(check.is_short, passed) for term in check.resting_on(name)}
    of_metrics = any(name.startswith(OWN) for term in terms for name in check.terms[term].tails)
    return of_metrics or (experiment.has_unknown_fits and not terms.isdisjoint(shown))


def _of_short_run(check: TailCheck) -> Note:
    datasets = check.run.count * check.engine.datasets_per_draw
    text = (
        f"{datasets:,} datasets cannot show whether a rarer dataset would give a far larger value, "
        f"so check the numbers with L={constants.FIRST_LOOK} before you publish them."
    )
    return Note("short-run", text, "remark", qualifies_the_answer=True)


def _of_unchecked(check: TailCheck, what: str, where: Mask) -> Note:
    datasets = check.run.count * check.engine.datasets_per_draw
    text = (
        f"A few datasets weigh much more than the rest in {what}"
        f"{check.engine.experiment.grid.at(where)}, and {datasets:,} datasets are too few to show "
        f"that its interval holds, so check it with L={constants.FIRST_LOOK}."
    )
    return Note("tail-unchecked", text, subject=what, qualifies_the_answer=True)


def _of_too_few(check: TailCheck) -> str:
    terms = check.with_too_few_datasets
    datasets = check.run.count * check.engine.datasets_per_draw
    subject = f"{' and '.join(terms)} {'is' if len(terms) == 1 else 'are'}"
    if check.is_too_short:
        subject = "the terms are"
    return (
        f"{datasets} datasets are too few to check the errors, so {subject} marked unreliable. "
        f"Set L={constants.FEWEST_DATASETS} or more."
    )


def _of_noise(check: TailCheck, terms: list[str]) -> str:
    advice = "Use expected_loss, which has the noise exactly."
    if "variance" in check.dominated_by_noise:
        advice = "engine=integrated averages over the noise exactly."
    return (
        "The noise has rare, huge values, which most runs miss. So these terms tend to read "
        f"low, and are marked unreliable: {', '.join(terms)}. {advice}"
    )


def _of_loss(check: TailCheck, heavy: Mask) -> str:
    experiment, train = check.engine.experiment, check.tails.get("train_error")
    advice = "A larger L may only raise the mean, so quote the median."
    if check.tails["loss"].count * check.engine.datasets_per_draw < constants.FIRST_LOOK:
        advice = _MAY_BE_CHANCE
    remedy = _for_steadier_fits(experiment)
    if train and train.is_heavy[heavy].all():
        remedy = "The training error has such outliers too, so they come from the noise or h."
    evidence = _evidence(check, "loss", "the loss", heavy)
    return f"The mean loss is unreliable{experiment.grid.at(heavy)}: {evidence}. {advice} {remedy}"


def _of_term(check: TailCheck, term: str, measure: str, heavy: Mask) -> str:
    where, advice = check.engine.experiment.grid.at(heavy), _MAY_BE_CHANCE
    if term == "test_error":
        advice = "Use expected_loss, which is the same quantity without the test noise."
    return f"{term} is unreliable{where}: {_evidence(check, measure, term, heavy)}. {advice}"


def _evidence(check: TailCheck, measure: str, what: str, heavy: Mask) -> str:
    """Return a clause such as "5 of 1,000 datasets hold 35% of the loss"."""
    tail = check.tails[measure]
    few, share = len(tail.few), tail.share_above(0)[heavy].max()
    # Beside a large constant, or with either sign, the share of the sum says nothing.
    if share < tail.heavy_share / 2 or (tail.smallest[heavy] < 0).any():
        share = tail.share_of_scatter[heavy].max()
        what = f"the variation in {what}"
    amount = "over 99%"
    if share < 0.995:
        amount = f"up to {share:.0%}" if heavy.sum() > 1 else f"{share:.0%}"
    hold = "holds" if few == 1 else "hold"
    further = " (simlab drew more than L for this check)" if tail.count > check.run.count else ""
    return f"{few:,} of {tail.count:,} {check.engine.draw}s {hold} {amount} of {what}{further}"


def _for_steadier_fits(experiment: Experiment) -> str:
    """Say what would make the fits steadier, in the terms of this learner."""
    design, learner = experiment.design, untuned(experiment.learner)
    changes = []
    if learner.parameter in _STEADIER:
        changes.append(_STEADIER[learner.parameter])
    elif isinstance(learner, LeastSquares):
        changes.append("a penalty (learner=ridge)")
    if design:
        changes.append("fewer inputs" if design.is_linear else "a smaller basis.M")
    if remedy := experiment.tails.remedy:
        changes.append(remedy)
    others = f"{', '.join(changes)} or " if changes else ""
    return f"For steadier fits, try {others}a larger N."
