"""At which value of a key a term reaches its target."""

from collections.abc import Iterator

from simlab.results.solutions import nearest_run, solved_runs
from simlab.results.validity import level_checks
from simlab.show.text.findings.claims import Claim, Model
from simlab.study.storage.run import RunSet
from simlab.study.storage.solutions import SolvedValue

_MOST_TOLD = 4


def claims(sweep: RunSet) -> Iterator[Claim]:
    """Yield each answer. Of many, the table has the numbers, and only the doubts are told."""
    solution = sweep.solution
    assert solution is not None
    answers = solution.answers
    asked = {"term": solution.term, "key": solution.key, "target": solution.target}
    asked["side"] = "at least" if solution.at_least else "at most"
    yield from _invalid(sweep)
    values = [each.number(each.value) for each in answers if each.outcome == "solved"]
    if len(answers) > _MOST_TOLD and values:
        ends = {"least": min(values), "most": max(values)}
        yield {"kind": "solutions", **asked, **ends, "count": len(values), "total": len(answers)}
        answers = [each for each in answers if each.outcome != "solved"]
    for answer in answers:
        yield asked | _claim(sweep, answer)


def _invalid(sweep: RunSet) -> Iterator[Claim]:
    """Name the methods whose intervals or tests fail near their answers, which then mislead."""
    assert sweep.solution is not None
    clauses: dict[str, list[Claim]] = {}
    for answer in sweep.solution.answers:
        model = _nearest(sweep, answer)
        failed = [check for check in level_checks(*model) if check.state == "fails"]
        for check in failed[:1]:
            target = model.run.terms[check.term].target
            clause = model.clause(check.term, where=model.run.point, target=target)
            kind = "undercovers" if check.is_coverage else "overrejects"
            clauses.setdefault(kind, []).append(clause)
    for kind, terms in clauses.items():
        yield {"kind": kind, "terms": terms}


def _nearest(sweep: RunSet, answer: SolvedValue) -> Model:
    assert sweep.solution is not None
    return Model.best_of(nearest_run(solved_runs(sweep, answer), sweep.solution.key, answer))


def _claim(sweep: RunSet, answer: SolvedValue) -> Claim:
    assert sweep.solution is not None
    number = answer.number
    nearest = _nearest(sweep, answer)
    start, end = map(number, answer.searched)
    found = {"where": answer.point, "of": nearest.run.name, "start": start, "end": end}
    if answer.outcome == "solved":
        kind = "solved-from" if answer.is_met_above else "solved-up-to"
        ends = {"low": number(answer.low), "high": number(answer.high)}
        found["at"] = nearest.at if len(nearest.run.values) > 1 else {}
        return {"kind": kind, **found, "value": number(answer.value), **ends}
    if answer.outcome == "several-crossings":
        pairs = [
            {"kind": "between", "start": number(a), "end": number(b)} for a, b in answer.brackets
        ]
        return {"kind": answer.outcome, **found, "crossings": pairs}
    found |= {"nearest": number(answer.nearest), **nearest.number(sweep.solution.term)}
    if answer.outcome == "never" and answer.noise is not None:
        return {"kind": "under-the-noise", **found, "noise": answer.noise}
    return {"kind": answer.outcome, **found}
