"""What is wrong with methods that estimate, and what is not: bias, level and lost answers."""

from collections.abc import Callable, Iterable, Iterator

from simlab.results.comparison import Comparison
from simlab.results.validity import LevelCheck
from simlab.show.text.findings.claims import Claim, Model
from simlab.study.config.sweeps import key_of
from simlab.study.storage.run import Run

# A run, and one of its terms.
Cell = tuple[Run, str]
_KINDS_OF_VALID = {
    "a little liberal": "a-little-liberal",
    "conservative": "conservative",
    "holds": "level-holds",
}


def faults(comparison: Comparison) -> Iterator[Claim]:
    """Yield any clear bias, and then any interval or test that fails or is in doubt."""
    if comparison.clear_biases:
        yield {"kind": "bias", "terms": _worst(comparison, comparison.clear_biases, _size)}
    checks = comparison.level_checks
    failed = _without_repeats([check for check in checks if check.state == "fails"])
    kinds = {
        "undercovers": [check for check in failed if check.is_coverage],
        "overrejects": [check for check in failed if not check.is_coverage],
        "level-in-doubt": [check for check in checks if check.state == "in doubt"],
    }
    for kind, own in kinds.items():
        if own:
            yield {"kind": kind, "terms": _clauses_of(comparison, own)}


def _without_repeats(checks: list[LevelCheck]) -> list[LevelCheck]:
    """Leave out each type I error that only repeats the misses of an interval among the checks."""

    def is_repeat(test: LevelCheck) -> bool:
        misses = (each.excess for each in checks if each.is_coverage and each.run is test.run)
        return any(abs(each - test.excess) < 1e-9 for each in misses)

    return [check for check in checks if check.is_coverage or not is_repeat(check)]


def assurances(comparison: Comparison) -> Iterator[Claim]:
    """Yield any lost answers, which method keeps its level best, and that no bias is seen."""
    cells = [(run, name) for run in comparison.runs for name in run.terms]
    lost = [cell for cell in cells if _measure(cell) == "missing" and _size(cell) > 0]
    if lost:
        yield {"kind": "missing", "terms": _worst(comparison, lost, _size)}
    checks = comparison.level_checks
    states = {check.state for check in checks}
    if "fails" in states:
        yield from _nearest_level(comparison, checks)
    elif len(comparison.runs) == 1:
        for state, kind in _KINDS_OF_VALID.items():
            if own := [check for check in checks if check.state == state]:
                yield {"kind": kind, "terms": _clauses_of(comparison, own)}
    elif checks and states <= {"holds", "conservative"}:
        yield {"kind": "level-holds", "terms": []}
    biases = [cell for cell in cells if _measure(cell) in ("bias", "bias2")]
    are_reliable = all(Model.best_of(run).is_reliable(name) for run, name in biases)
    if biases and are_reliable and not comparison.clear_biases:
        terms = _worst(comparison, biases, _size) if len(comparison.runs) == 1 else []
        yield {"kind": "no-bias", "terms": terms}


def _nearest_level(comparison: Comparison, checks: list[LevelCheck]) -> Iterator[Claim]:
    worst: dict[str, LevelCheck] = {}
    for check in sorted(checks, key=lambda each: each.excess):
        worst[_method(comparison, check.run)] = check
    if len(worst) > 1:
        least = min(worst.values(), key=lambda each: each.excess)
        (clause,) = _clauses_of(comparison, [least])
        yield {"kind": "nearest-level", "run": least.run.name, "terms": [clause | {"run": None}]}


def _clauses_of(comparison: Comparison, checks: list[LevelCheck]) -> list[Claim]:
    excess = {(check.run, check.term): check.excess for check in _without_repeats(checks)}
    return _worst(comparison, excess, excess.__getitem__, with_target=True)


def _worst(
    comparison: Comparison,
    cells: Iterable[Cell],
    badness: Callable[[Cell], float],
    with_target: bool = False,
) -> list[Claim]:
    """Return a clause for each method and term, in the setting in which it is worst."""
    worst: dict[tuple[str, str], Cell] = {}
    for run, term in sorted(cells, key=badness, reverse=True):
        worst.setdefault((_method(comparison, run), term), (run, term))
    clauses = []
    for run, term in worst.values():
        model = Model(run, comparison.standings[run].index)
        where = {key: run.point[key] for key in comparison.among}
        where |= model.at if len(run.values) > 1 else {}
        has_rivals = any(run in contest.runs for contest in comparison.contests)
        name = run.name if has_rivals or (len(comparison.runs) > 1 and not where) else None
        target = run.terms[term].target if with_target else None
        clauses.append(model.clause(term, where=where, run=name, target=target))
    return clauses


def _method(comparison: Comparison, run: Run) -> str:
    """Return what the runs of one method share, over all the problems."""
    return key_of({key: run.point[key] for key in comparison.within})


def _measure(cell: Cell) -> str | None:
    run, term = cell
    return run.terms[term].measure


def _size(cell: Cell) -> float:
    run, term = cell
    return abs(Model.best_of(run).value(term))
