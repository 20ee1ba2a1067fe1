"""What several runs found together."""

from collections.abc import Iterator, Mapping

from simlab.core.keys import differing
from simlab.core.terms import NAMES
from simlab.results.comparison import Comparison, swept_numbers
from simlab.results.learning_curve import learning_curves
from simlab.results.problems import different_aspects
from simlab.show.text.findings import of_contests, of_methods, of_runs, of_tables
from simlab.show.text.findings.claims import Claim, Model, asked_terms
from simlab.show.text.findings.trends import Trend, telling_terms
from simlab.study.config.sweeps import telling_keys
from simlab.study.storage.run import Run


def claims(comparison: Comparison, called: Mapping[str, str]) -> Iterator[Claim]:
    """Yield what the runs found, the most important first. Sentences have them `called` so."""
    runs = comparison.runs
    leader = _leader(comparison)
    winners = list(of_contests.winners(comparison, called))
    if curves := learning_curves(runs):
        yield from of_tables.of_curves(curves)
        yield from winners
        return
    diagnosis = of_tables.diagnosis(leader, is_named=True) if leader.record.table else []
    yield from of_methods.faults(comparison)
    if len(comparison.every_contest) == 1 and not comparison.contests:
        yield _repeats(runs)
        yield from diagnosis
        return
    # Two values of a number of the model are two rivals, and no curve.
    keys = comparison.along or (swept_numbers(runs) if len(runs) > 2 else [])
    trends = [_trend(runs, key, leader) for key in keys if key != "seed"]
    trends = [trend for trend in trends if len(trend.models) > 1]
    own = [name for name in asked_terms(leader) if name not in NAMES]
    if own and trends:
        yield from (claim for trend in trends[:2] for claim in trend.claim(own))
    elif own and comparison.is_one_contest:
        yield from _range(runs, own[0])
    yield from winners
    if not (winners or trends or comparison.contests):
        aspects = different_aspects(runs) or ["terms"]
        yield {"kind": "no-rivals", "count": len(runs), "aspects": aspects}
    yield from diagnosis
    yield from of_methods.assurances(comparison)
    for trend in trends:
        yield from _course(trend, own, is_alone=len(trends) == 1, is_ranked=bool(winners))
    if comparison.is_one_contest:
        powers = [name for name in telling_terms(leader) if leader.terms[name].measure == "power"]
        if powers and not (own or trends):
            yield from _range(runs, powers[0])
        worse = comparison.contests[0].with_verdict("worse")
        yield from map(of_contests.reason, worse[: 1 if trends else 2])
        yield from of_runs.criteria(Model.best_of(leader))
    else:
        yield from of_contests.clearest_reason(comparison)


def _course(trend: Trend, told: list[str], is_alone: bool, is_ranked: bool) -> Iterator[Claim]:
    """Describe the course along one number, without the terms that are `told` already."""
    first = trend.models[0]
    loss = trend.loss
    terms = [name for name in telling_terms(first.run) if name not in (*told, loss)]
    losses = [] if loss in told else [loss]
    if is_alone:
        yield from trend.sources()
    if not is_alone or (is_ranked and trend.peak(loss) is None):
        yield from trend.claim([*losses, *terms][:3])
        return
    yield from of_runs.criteria(first, trend.at(0))
    yield from trend.claim(losses)
    yield from trend.cause()
    yield from trend.avoided_peak()
    yield from trend.claim(terms)
    yield from trend.power_law()


def _repeats(runs: list[Run]) -> Claim:
    term = runs[0].record.ranked_by
    return next(_range(runs, term)) | {"kind": "repeats", "count": len(runs)}


def _range(runs: list[Run], term: str) -> Iterator[Claim]:
    models = [Model.best_of(run) for run in runs if term in run.terms]
    lowest, *_, highest = sorted([*models, models[0]], key=lambda model: model.value(term))
    # Equal values have no range, as where every test always rejects.
    if highest.value(term) > lowest.value(term) or term == runs[0].record.ranked_by:
        names = {"lowest": lowest.run.name, "highest": highest.run.name, "of": lowest.run.name}
        numbers = lowest.number(term, "least") | highest.number(term, "most")
        yield {"kind": "range", "term": term, **names, **numbers}


def _leader(comparison: Comparison) -> Run:
    """Return the run from which the trends start: the first that wins a contest, or the first."""
    runs = comparison.in_reading_order
    leading = [run for run in runs if comparison.standings[run].verdict == "best"]
    return (leading or runs)[0]


def _trend(runs: list[Run], key: str, start: Run) -> Trend:
    """Return the runs that differ from `start` only in a key."""
    points = [run.point for run in runs]
    held = {other: start.point[other] for other in differing(points) if other != key}
    own = [run for run in runs if all(run.point[other] == v for other, v in held.items())]
    own.sort(key=lambda run: run.point[key])
    where = {other: held[other] for other in telling_keys(points) if other != key}
    tuned = start.param if len(start.values) > 1 else None
    return Trend(key, [run.point[key] for run in own], [*map(Model.best_of, own)], where, tuned)
