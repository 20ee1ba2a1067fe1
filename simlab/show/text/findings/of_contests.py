"""Which run wins, and why the others lose."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from simlab.core.keys import show
from simlab.results.comparison import Comparison
from simlab.results.contest import LEADING, Contest, Standing
from simlab.show.text.findings.claims import Claim, Model

_MOST_OUTCOMES = 3


def outcome(contest: Contest, where: Mapping[str, Any] | None = None) -> Iterator[Claim]:
    """Yield the best run with its ties, and then the runs whose means cannot be ranked."""
    unreliable = contest.with_verdict("unreliable")
    lower = [each for each in unreliable if each.contrast.diff < 0]
    if leading := contest.with_verdict(*LEADING):
        best, *ties = (each.run for each in leading)
        own = (each for standings in contest.by_rule for each in standings if each.run is best)
        yield {
            "kind": "best-reliable" if lower else "best",
            "where": where,
            "run": best.name,
            "terms": [Model(best, each.index).clause(each.rule.term) for each in own],
            "ties": [run.name for run in ties],
        }
    elif contest.with_verdict("mixed"):
        firsts = (standings[0] for standings in contest.by_rule)
        leaders = [{"kind": "leads", "run": s.leader.name, "term": s.rule.term} for s in firsts]
        yield {"kind": "mixed", "leaders": leaders}
    if lower:
        names = [each.run.name for each in lower]
        yield {"kind": "lower-but-unreliable", "term": lower[0].rule.term, "runs": names}
    if others := [each.run.name for each in unreliable if each not in lower]:
        yield {"kind": "unreliable", "runs": others}


def reason(standing: Standing, where: Mapping[str, Any] | None = None) -> Claim:
    """Say by how much a run is worse than the best one, and which parts of its loss make it so."""
    run = standing.run
    term = standing.rule.term
    gap = standing.contrast
    found = {"where": where, "run": run.name, "of": run.name, "term": term}
    numbers = {"diff": gap.diff, "diff_se": gap.se}
    if not isinstance(standing.rule.best(run), str):
        return {"kind": "further-from-target", **found, **numbers}
    own = Model(run, standing.index)
    leader = Model(standing.leader, standing.leader_index)
    gaps = standing.clear_gaps() if run.best.reliable else {}
    sides: Claim = {"higher": [], "lower": []}
    if any(each > 0 for each in gaps.values()):
        for part in gaps:
            side = "higher" if gaps[part] > 0 else "lower"
            sides[side].append(own.clause(part, side, **leader.number(part, "leader")))
    # On a table, the parts are those of fits to N rows.
    rows = run.config["N"] if term == "all_rows_loss" and sides["higher"] else None
    return {"kind": "worse", **found, **numbers, **sides, "rows": rows}


def condition(comparison: Comparison, contest: Contest) -> dict[str, Any]:
    """Return the settings that set a contest apart from the others."""
    return {key: contest.runs[0].point[key] for key in comparison.among}


def leaders_of(contest: Contest) -> list[str]:
    """Return the names of the best run and of its ties, in the order of the runs."""
    return [each.run.name for each in contest.standings if each.verdict in LEADING]


def winners(comparison: Comparison, called: Mapping[str, str]) -> Iterator[Claim]:
    """Say who wins the contests of a sweep. Runs that are `called` alike are one model."""
    contests = comparison.contests
    keys = comparison.among
    decided = [contest for contest in contests if leaders_of(contest)]
    if len(contests) == 1:
        yield from outcome(contests[0], condition(comparison, contests[0]))
    if len(contests) == 1 or not decided or not keys:
        return
    outcomes = defaultdict(list)
    for contest in decided:
        outcomes[tuple(called[name] for name in leaders_of(contest))].append(contest)
    terms = list(dict.fromkeys(own[0].rule.term for each in contests for own in each.by_rule))
    found = {"terms": terms, "keys": keys}
    if len(outcomes) == 1 and decided == contests:
        kind = "always-best" if len(leaders_of(contests[0])) == 1 else "always-tied"
        yield {"kind": kind, **found, "runs": [n for each in contests for n in leaders_of(each)]}
    elif len(keys) == 1 and len(outcomes) <= _MOST_OUTCOMES:
        clauses = [_where_it_wins(keys[0], own) for own in outcomes.values()]
        yield {"kind": "best-where", **found, "outcomes": clauses}
    else:
        names = [name for contest in decided for name in leaders_of(contest)]
        counts = Counter(called[name] for name in names)
        one_of = {called[name]: name for name in reversed(names)}
        clauses = [
            {"kind": "leads-in", "run": one_of[model], "count": count, "total": len(contests)}
            for model, count in counts.most_common()
        ]
        yield {"kind": "best-varies", **found, "counts": clauses}


def _where_it_wins(key: str, contests: list[Contest]) -> Claim:
    values = {show(each.runs[0].point[key]): each.runs[0].point[key] for each in contests}
    return {
        "kind": "wins" if len(leaders_of(contests[0])) == 1 else "ties",
        "runs": [name for contest in contests for name in leaders_of(contest)],
        "key": key,
        "values": list(values.values()),
    }


def clearest_reason(comparison: Comparison) -> Iterator[Claim]:
    """Explain the contest in which the nearest of the worse runs is furthest behind."""

    def relative_gap(own: Standing) -> float:
        return own.contrast.diff / (abs(own.run.column(own.rule.term)[own.index]) or 1)

    nearest = {own: each for each in comparison.contests for own in each.with_verdict("worse")[:1]}
    if nearest:
        standing = max(nearest, key=relative_gap)
        yield reason(standing, condition(comparison, nearest[standing]))
