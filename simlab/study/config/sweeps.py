"""A sweep's jobs: told apart, named, and written as one study."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from simlab.core import limits
from simlab.core.component import Trait
from simlab.core.keys import differing, flatten, is_argument, nest, show
from simlab.core.user_code import plugins
from simlab.study.config import aliases
from simlab.study.config.job import Entry, Job
from simlab.study.config.schema import defining_keys, keys_with
from simlab.study.config.settings import Settings


@dataclass(frozen=True)
class Candidate:
    """The swept settings that have an effect, and the job that they give, if it can be built."""

    point: dict[str, Any]
    job: Job | None = None
    settings: Settings | None = None

    @property
    def identity(self) -> str:
        """What two candidates share if they are one job."""
        objects = key_of({k: v for k, v in self.point.items() if plugins.is_placeholder(v)})
        if self.job is None:
            return key_of(self.point)
        extent = keys_with(Trait.EXTENT)
        keys = {k: v for k, v in defining_keys(self.job.config).items() if k not in extent}
        code = sorted(self.job.provenance.code.items())
        table = self.job.table and self.job.table.sha256
        return repr([key_of(keys), objects, table, code, self.job.draws, self.job.rtol])

    def swept_also(self, keys: list[str]) -> "Candidate":
        """Add these keys to the point, though the job was given only one value of each."""
        known = self.settings.values | self.settings.applied if self.settings else {}
        more = plugins.storable(set_among(keys, known))
        return replace(self, point=more | self.point)


def set_among(keys: Iterable[str], values: dict[str, Any]) -> dict[str, Any]:
    """Return the values of those keys that are set. To an estimator, null is a value too."""
    return {k: values[k] for k in keys if k in values and (values[k] is not None or is_argument(k))}


def key_of(point: dict[str, Any]) -> str:
    """Return a text that is equal for equal settings, in any order."""
    return repr(sorted((k, v if is_argument(k) else _whole_as_int(v)) for k, v in point.items()))


def _whole_as_int(value: Any) -> Any:
    if isinstance(value, list):
        return [_whole_as_int(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def with_stored_points(candidates: list[Candidate]) -> list[Candidate]:
    """Put placeholders for the objects in each point. Objects with one name are numbered."""
    namesakes: defaultdict[str, list[int]] = defaultdict(list)

    def stored(value: Any) -> Any:
        if isinstance(value, list):
            return [stored(item) for item in value]
        plain = plugins.storable(value)
        if not (isinstance(plain, str) and plugins.is_placeholder(plain)):
            return plain
        if id(value) not in namesakes[plain]:
            namesakes[plain].append(id(value))
        number = namesakes[plain].index(id(value)) + 1
        return plain if number == 1 else f"{plain[:-1]} ({number})>"

    return [
        replace(each, point={k: stored(v) for k, v in each.point.items()}) for each in candidates
    ]


def distinct(candidates: list[Candidate], earlier: Sequence[Candidate] = ()) -> list[Candidate]:
    """The earlier ones, which keep their places, and each other job once."""
    kept = list(earlier)
    seen = {each.identity for each in earlier}
    for candidate in candidates:
        if (identity := candidate.identity) not in seen:
            seen.add(identity)
            kept.append(candidate)
    return kept


def config_of(name: str, candidates: list[Candidate]) -> dict[str, Any]:
    """A study that repeats the jobs."""
    configs = [flatten(each.job.config) for each in candidates if each.job]
    swept = {aliases.TARGETS.get(key, key) for each in candidates for key in each.point}
    unshared = {"name", *differing(configs), *(swept if len(configs) < len(candidates) else ())}
    # A formula stays as it was typed, so that it holds for jobs that are added later.
    typed = (each.settings for each in candidates if each.settings)
    unshared |= {key for each in typed for key in each.formulas}
    shared = {key: value for key, value in configs[0].items() if key not in unshared}
    given = {
        key: plugins.storable(value)
        for each in candidates
        for key, value in (each.settings.applied if each.settings else {}).items()
        if key not in each.point and aliases.TARGETS.get(key, key) not in shared
    }
    # Lists of one, so that a value which is itself a list is not taken for a sweep.
    listed = [{key: [value] for key, value in each.point.items()} for each in candidates]
    return nest(shared | given | {"name": name}) | {"sweep": listed}


def entries_of(name: str, candidates: list[Candidate]) -> list[Entry]:
    """The jobs under their own names if those tell them apart, and else under their points.

    The jobs of a named scenario start with its name, which is then a key of their points.
    """
    points = _with_named_learners([each.point for each in candidates])
    own_names = [each.job.name if each.job else each.point.get("name") for each in candidates]
    are_distinct = len(set(own_names)) == len(own_names) > 1 and all(own_names)
    # Estimators from Python have their names as the value of `learner`.
    are_scenarios = not are_distinct and any(
        p.get("name", p.get("learner")) != p.get("learner") for p in points
    )
    keys = [key for key in dict.fromkeys(itertools.chain(*points)) if key != "name"]
    keys = ["name", *keys] if are_scenarios else keys
    texts = _labels(points, keys, short=True)
    texts = texts if len(set(texts)) == len(texts) else _labels(points, keys, short=False)
    entries = []
    for each, point, own_name, text in zip(candidates, points, own_names, texts, strict=True):
        text = str(own_name) if are_distinct else text[: limits.NAME_LENGTH] or name
        job = each.job and each.job.named(text)
        # JSON would turn the numbers in {0: 1, 1: 5} into text, so a mapping is kept as typed.
        typed = {key: show(value) for key, value in point.items() if isinstance(value, dict)}
        entries.append(Entry(text, {key: (point | typed).get(key) for key in keys}, job))
    return entries


def _labels(points: list[dict[str, Any]], keys: list[str], short: bool) -> list[str]:
    """Name each point by any scenario, and by the keys that vary within that scenario."""
    scenarios = [point.get("name") if "name" in keys else None for point in points]
    shown = {}
    for scenario in set(scenarios):
        own = [point for point, its in zip(points, scenarios, strict=True) if its == scenario]
        varying = ["name", *differing(own)] if scenario else differing(own) or keys
        shown[scenario] = [key for key in keys if key in varying]
    return [
        label({key: point[key] for key in shown[scenario] if key in point}, short)
        for point, scenario in zip(points, scenarios, strict=True)
    ]


def _with_named_learners(points: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Where the names go one to one with estimators from Python, they stand for them."""
    pairs = {(point.get("name"), show(point.get("learner"))) for point in points}
    names, learners = map(set, zip(*pairs, strict=True))
    if None in names or not len(names) == len(learners) == len(pairs):
        return points
    has_object = any(map(plugins.is_placeholder, learners))
    return [point | {"learner": point["name"]} for point in points] if has_object else points


def label(point: dict[str, Any], short: bool = True) -> str:
    """`N=25 basis=spline`, after any scenario's name. A `short` label leaves out folders."""
    values = {key: plugins.without_folder(v) if short else v for key, v in point.items()}
    texts = {key: plugins.plainly(show(plugins.storable(v))) for key, v in values.items()}
    return " ".join(text if key == "name" else f"{key}={text}" for key, text in texts.items())


def telling_keys(points: list[dict[str, Any]]) -> list[str]:
    """Return the keys that tell jobs apart, without those that a scenario's name stands for."""
    implied = set_by_scenario(points)
    return [key for key in differing(points) if key not in implied]


def set_by_scenario(points: Sequence[dict[str, Any]]) -> list[str]:
    """Return the keys that a scenario's name stands for, as each has one value within it."""
    if not all(point.get("name") for point in points):
        return []
    scenarios = defaultdict(list)
    for point in points:
        scenarios[point["name"]].append(point)
    within = {key for own in scenarios.values() for key in differing(own)}
    return [key for key in points[0] if key not in within and key != "name"]
