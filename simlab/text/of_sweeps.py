"""What a sweep found, in sentences."""

from simlab.common.keys import differing
from simlab.config.sweeps import label, telling_keys
from simlab.results.learning_curve import learning_curves
from simlab.results.run import Run
from simlab.results.sweep_ranking import SweepRanking
from simlab.text import contests, of_runs
from simlab.text.labels import key_label
from simlab.text.learning_curve import conclusions
from simlab.text.phrases import amount, is_reliable, the
from simlab.text.rounding import short, with_error
from simlab.text.trends import Trend, error_estimates, usual_terms


def answer(ranking: SweepRanking) -> list[str]:
    """Return who wins and why, and what each swept number does; the most important first."""
    runs, curves = ranking.runs, learning_curves(ranking.runs)
    if len(runs) == 1:
        return of_runs.answer(runs[0])
    if curves:
        return conclusions(curves) + (contests.winners(ranking) if ranking.contests else [])
    if ranking.among == ["seed"] and not ranking.contests:
        return [contests.repeats(runs)]
    if not ranking.among and ranking.contests:
        return _one_contest(ranking)
    lines = contests.winners(ranking) if ranking.contests else []
    start = _leader(ranking)
    for key in ranking.along:
        lines += _along(
            runs, key, start, at_length=len(ranking.along) == 1 and not ranking.contests
        )
    return lines or [_apart(runs)]


def _one_contest(ranking: SweepRanking) -> list[str]:
    (contest,), runs, best = ranking.contests, ranking.runs, _leader(ranking)
    points = [run.point for run in runs]
    keys = telling_keys(points)
    numbers = [key for key in keys if all(type(point[key]) in (int, float) for point in points)]
    lines = contests.verdicts(contest)
    if best.record.advice:
        advice = [f"For {best.name}: {best.record.advice}"]
        return lines + contests.reasons(contest, 1) + advice + contests.margins(contest)
    if contest.are_repeats or not numbers or len(runs) == 2:
        return lines + contests.margins(contest) + contests.reasons(contest, 2)
    for key in numbers:
        trend, start = _trend(runs, key, best)
        lines += trend.sources() + trend.sentence(usual_terms(best), start)
    return (
        lines
        + contests.reasons(contest, 1)
        + error_estimates((best, best.best_index), " in the best run")
    )


def _leader(ranking: SweepRanking) -> Run:
    """Return the run from which the trends start: the first that wins a contest, or the first."""
    return next(
        (run for run, verdict in ranking.verdicts.items() if verdict == "best"), ranking.runs[0]
    )


def _trend(runs: list[Run], key: str, start: Run) -> tuple[Trend, str]:
    """Return the runs that differ from `start` only in a key, and the first words on them."""
    points = [run.point for run in runs]
    held = {other: start.point[other] for other in differing(points) if other != key}
    own = [run for run in runs if all(run.point[other] == v for other, v in held.items())]
    own.sort(key=lambda run: run.point[key])
    trend = Trend(key_label(key), [run.point[key] for run in own], [(r, r.best_index) for r in own])
    named = {other: held[other] for other in telling_keys(points) if other != key}
    return trend, f"With {label(named)}, as" if named else "As"


def _along(runs: list[Run], key: str, start: Run, at_length: bool) -> list[str]:
    """Describe the course along a number of the problem."""
    (trend, words), loss = _trend(runs, key, start), start.record.ranked_by
    if not at_length:
        return trend.sentence([loss, *usual_terms(start)[:2]], words)
    has_grid = len(start.values) > 1
    tuned = f"With the best {key_label(start.param)} for each run, as" if has_grid else words
    lines = trend.sentence([loss], tuned) + _hidden_peak(trend, loss) + trend.sources()
    last = trend.models[-1]
    lines += error_estimates(last, f" at {trend.name} = {short(trend.values[-1])}")
    return lines + trend.sentence(usual_terms(start))


def _hidden_peak(trend: Trend, loss: str) -> list[str]:
    """Name a peak that a fixed grid value has, and that the best values do not have."""
    runs = [run for run, _ in trend.models]
    if len({run.values.tobytes() for run in runs}) > 1 or trend.peak(loss) is not None:
        return []
    for k in {0, len(runs[0].values) - 1}:
        fixed = Trend(trend.name, trend.values, [(run, k) for run in runs])
        if (i := fixed.peak(loss)) is not None and is_reliable(loss, fixed.models[i]):
            return [
                f"With {key_label(runs[0].param)} fixed at {short(runs[0].values[k])}, "
                f"{the(loss, runs[0])} has a peak of {amount(loss, fixed.models[i])} at "
                f"{trend.name} = {short(trend.values[i])}, which the best values avoid."
            ]
    return []


def _apart(runs: list[Run]) -> str:
    return f"These {len(runs)} runs have different problems or terms, so they are not ranked."


def details(ranking: SweepRanking) -> list[str]:
    """Return what a reader may want after the answer."""
    lines = []
    if ranking.among and ranking.contests:
        lines.append(f"Each verdict is among the runs with the same {contests.rivals(ranking)}.")
    baselines = {
        with_error(*(run.column("baseline_loss", name)[0] for name in ("estimate", "se")))
        for run in ranking.runs
        if "baseline_loss" in run.terms
    }
    return lines + [
        f"The best constant has the loss {each}." for each in baselines if len(baselines) == 1
    ]
