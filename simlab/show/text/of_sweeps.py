"""What a sweep found, in sentences."""

from collections.abc import Iterator

from simlab.core.keys import differing
from simlab.core.words import listed, short, with_error
from simlab.results.learning_curve import learning_curves
from simlab.results.sweep_ranking import SweepRanking, swept_numbers
from simlab.show.text import contests, of_runs, of_tables
from simlab.show.text.labels import key_label
from simlab.show.text.names import condition, rival_names, run_names
from simlab.show.text.of_estimates import error_estimates
from simlab.show.text.of_tables import conclusions
from simlab.show.text.phrases import amount, is_reliable, the
from simlab.show.text.trends import Trend, usual_terms
from simlab.study.config.sweeps import telling_keys
from simlab.study.storage.run import Run


def answer(ranking: SweepRanking) -> list[str]:
    """Return who wins and why, and what each swept number does; the most important first."""
    runs = ranking.runs
    if len(runs) == 1:
        return list(of_runs.answer(runs[0]))
    if curves := learning_curves(runs):
        split = of_tables.bias_or_variance(curves[0].largest_split)
        return [*conclusions(curves), *[split] * (len(curves) == 1), *contests.winners(ranking)]
    if ranking.among == ["seed"] and not ranking.contests:
        return [contests.repeats(runs), *_diagnosis(runs[0], runs)]
    if not ranking.among and ranking.contests:
        return list(_one_contest(ranking))
    lines, leader = list(contests.winners(ranking)), _leader(ranking)
    for key in ranking.along:
        trend, start = _trend(runs, key, leader)
        if len(ranking.along) == 1 and not ranking.contests:
            lines += _curve(trend, start)
        else:
            lines += trend.sentence([leader.record.ranked_by, *usual_terms(leader)[:2]], start)
    apart = f"These {len(runs)} runs have different problems or terms, so they are not ranked."
    first, *others = lines or [apart]
    return [first, *_diagnosis(leader, runs), *others]


def _diagnosis(run: Run, runs: list[Run]) -> list[str]:
    """On a table, say of one of the runs whether its loss is bias or variance, and what helps."""
    if not run.record.table:
        return []
    first, *others = of_tables.diagnosis(run)
    return [f"For {rival_names(runs)[runs.index(run)]}: {first}", *others]


def _one_contest(ranking: SweepRanking) -> Iterator[str]:
    (contest,), runs, best = ranking.contests, ranking.runs, _leader(ranking)
    numbers = swept_numbers(runs)
    if best.record.advice:
        yield from contests.verdicts(contest)
        first, *others = of_tables.diagnosis(best)
        yield f"For {run_names(contest)[contest.runs.index(best)]}: {first}"
        yield from others
        yield from contests.reasons(contest, 1)
        yield from contests.margins(contest)
    elif contest.are_repeats or not numbers or len(runs) == 2:
        yield from contests.verdicts(contest)
        yield from contests.margins(contest)
        yield from contests.complexities(contest)
        yield from contests.reasons(contest, 2)
        yield from contests.saving(contest)
    else:
        yield from contests.verdicts(contest)
        for key in numbers:
            yield from _along_a_model(*_trend(runs, key, best))
        yield from _best_run(best, numbers)
        yield from contests.reasons(contest, 1)
        yield from error_estimates((best, best.best_index), " in the best run")


def _along_a_model(trend: Trend, start: str) -> Iterator[str]:
    """Describe the course along a number of the model. The loss is told only if it has a peak."""
    terms, loss = usual_terms(trend.models[0][0]), ["expected_loss"]
    yield from trend.sources()
    if len((sound := trend.reliable_for(loss)).models) > 2 and sound.peak(*loss) is not None:
        yield from trend.sentence(loss, start)
        yield from trend.cause()
        yield from trend.sentence(terms, start, after=loss)
    else:
        yield from trend.sentence(terms, start)


def _best_run(run: Run, swept: list[str]) -> Iterator[str]:
    model, basis = (run, run.best_index), run.config.get("basis", {})
    terms = [term for term in usual_terms(run) if is_reliable(term, model)]
    start = "In the best run"
    is_polynomial = basis.get("kind") == "polynomial" and run.config["inputs"]["dim"] == 1
    if "basis.M" in swept and is_polynomial:
        start += f", a polynomial of degree {basis['M'] - 1}"
    if terms:
        yield f"{start}, {listed([f'{the(t, run)} is {amount(t, model)}' for t in terms])}."


def _leader(ranking: SweepRanking) -> Run:
    """Return the run from which the trends start: the first that wins a contest, or the first."""
    winners = (run for run, verdict in ranking.verdicts.items() if verdict == "best")
    return next(winners, ranking.runs[0])


def _trend(runs: list[Run], key: str, start: Run) -> tuple[Trend, str]:
    """Return the runs that differ from `start` only in a key, and the first words on them."""
    points = [run.point for run in runs]
    held = {other: start.point[other] for other in differing(points) if other != key}
    own = [run for run in runs if all(run.point[other] == v for other, v in held.items())]
    own.sort(key=lambda run: run.point[key])
    trend = Trend(key_label(key), [run.point[key] for run in own], [(r, r.best_index) for r in own])
    words = []
    if named := condition({k: held[k] for k in telling_keys(points) if k != key}, runs):
        words.append(f"for {named}")
    if len(start.values) > 1:
        words.append(f"with the best {key_label(start.param)} for each run")
    text = ", ".join([*words, "as"])
    return trend, text[0].upper() + text[1:]


def _curve(trend: Trend, start: str) -> Iterator[str]:
    """Describe at length the course along the one swept number of the problem."""
    first = trend.models[0][0]
    loss = first.record.ranked_by
    yield from trend.sentence([loss], start)
    if loss == "expected_loss":
        yield from trend.cause()
    yield from trend.sentence(usual_terms(first), start, after=[loss])
    yield from _hidden_peak(trend, loss)
    yield from trend.sources()
    yield from error_estimates(trend.models[0], f" at {trend.at(0)}")


def _hidden_peak(trend: Trend, loss: str) -> Iterator[str]:
    """Name a peak that a fixed grid value has, and that the best values do not have."""
    runs = [run for run, _ in trend.models]
    if len({run.values.tobytes() for run in runs}) > 1 or trend.peak(loss) is not None:
        return
    for k in (0, -1):
        fixed = Trend(trend.name, trend.values, [(run, k) for run in runs])
        if (i := fixed.peak(loss)) is not None and is_reliable(loss, fixed.models[i]):
            yield (
                f"With {key_label(runs[0].param)} fixed at {short(runs[0].values[k])}, "
                f"{the(loss, runs[0])} first rises to {amount(loss, fixed.models[i])} at "
                f"{trend.at(i)}, and the best values avoid that peak."
            )
            return


def details(ranking: SweepRanking) -> Iterator[str]:
    """Yield what a reader may want after the answer."""
    if ranking.among and ranking.contests:
        yield f"Each verdict is among the runs with the same {contests.rivals(ranking)}."
    baselines = {
        with_error(run.column("baseline_loss")[0], run.column("baseline_loss", "se")[0])
        for run in ranking.runs
        if "baseline_loss" in run.terms
    }
    if len(baselines) == 1:
        yield f"The best constant has the loss {baselines.pop()}."
