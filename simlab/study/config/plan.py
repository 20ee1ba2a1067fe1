"""What the user asked for, as a plan whose jobs are all checked before any starts."""

import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from simlab.core import limits
from simlab.core.component import Trait
from simlab.core.errors import FixableError, InputError
from simlab.core.keys import LET, flatten, nest, show
from simlab.core.notes import Note
from simlab.core.user_code import plugins
from simlab.study.config import aliases, hydra_settings, sweeps
from simlab.study.config.build import auto_sizes, build_job
from simlab.study.config.command_line import Flags, read_words
from simlab.study.config.compose import compose
from simlab.study.config.hints import settings_as_advice, unknown_key
from simlab.study.config.job import Entry, Job, Plan
from simlab.study.config.layer import Layer
from simlab.study.config.moving import StoredFolder
from simlab.study.config.question import Question
from simlab.study.config.schema import keys_with
from simlab.study.config.settings import Settings
from simlab.study.config.study import find_study, read_study, read_sweep
from simlab.study.config.sweeps import Candidate

Point = dict[str, Any]

# The sizes of N=auto that a conclusion needs. A learner may be unable to fit the smaller ones.
_NEEDED_SIZES = 2
# It makes several jobs, whose errors come mostly from the rows and not from L.
_AUTO_L = 100
# The N at which a question without a range is checked.
_TRIAL_N = 100


def make_plan(line: Layer, flags: Flags) -> Plan:
    """Lay the command line over its study, expand the sweeps, and check every job."""
    plugins.begin_plan()
    return add_plan(line, flags)


def add_plan(line: Layer, flags: Flags) -> Plan:
    """Make a further plan of the same call, from the user's files as they were read for it."""
    return _Planner(line, flags).plan()


def plan_of(*words: str, **keywords: Any) -> Plan:
    """Return the plan of the words of `simlab run` and the keywords of `simlab.run`."""
    return make_plan(*read_words(words, keywords))


class _Planner:
    def __init__(self, line: Layer, flags: Flags) -> None:
        path = find_study(flags.study) if flags.study else Path("default")
        study = read_study(path) if flags.study else Layer(Path.cwd())
        self._study = study
        self._line = line
        self._flags = flags
        self._launcher, multirun, self._hydra_notes = hydra_settings.take(study, line)
        self._question = Question.take(study, line)
        self._remove(line.removed)
        self._is_sweep = bool(flags.multirun or multirun or study.sweeps or line.sweeps)
        self._is_plain = not (self._is_sweep or flags.study or flags.config_dir)
        self._name = path.resolve().parent.name if path.stem == "config" else path.stem
        table = line.settings.get("data.path")
        if flags.study is None and isinstance(table, str):
            self._name = Path(table).stem
        _check_size(study.size * line.size)
        self._points = list(itertools.product(study.points(), line.points()))
        if question := self._question:
            self._is_sweep = True
            self._candidates = self._built(self._at_a_trial_value(question))
        else:
            self._candidates = self._built(self._points)

    def _at_a_trial_value(self, question: Question) -> list[tuple[Point, Point]]:
        """Return the points with the key of a question in the middle of its range."""
        key = question.key
        usual = self._composed(*self._points[0]).values
        default = usual.get(key)
        if isinstance(default, bool) or (isinstance(default, str) and key not in ("h", "grid")):
            raise InputError(f"--for: {key} is {show(default)[:40]}, which is no number. Name one.")
        low, high = question.within or (_TRIAL_N, _TRIAL_N)
        middle = math.sqrt(low * high) if low > 0 else (low + high) / 2
        value: float | None = round(middle) if low <= round(middle) <= high else middle
        if key == "N" and usual["data"] == "table":
            value = None
        return [(a, b | {key: value}) for a, b in self._points]

    def plan(self, earlier: list[Candidate] | None = None) -> Plan:
        """The plan of the jobs asked for, after any earlier ones."""
        settings = [each.settings for each in sweeps.distinct(self._candidates) if each.settings]
        first = settings[0]
        notes = [Note("no-effect", text) for text in _unused_notes(settings) + self._hydra_notes]
        if self._question:
            config, entries = self._to_solve(self._question)
        elif self._is_sweep:
            name = show((self._study.settings | self._line.settings).get("name") or self._name)
            candidates = sweeps.distinct(self._candidates, earlier or [])
            _check_size(len(candidates))
            config = sweeps.config_of(name, candidates)
            entries = sweeps.entries_of(name, candidates)
        else:
            job = self._candidates[0].job
            assert job is not None
            config = job.config | {"name": first["name"] or self._name}
            entries = [Entry(config["name"], {}, replace(job, config=config, notes=notes))]
        out = None if first["out"] is None else Path(first["out"]).expanduser()
        # Stored jobs may be finished, and then need no device.
        may_be_stored = self._flags.resuming or (first["out"] and out and out.exists())
        if not (first["cluster"] or self._launcher or may_be_stored):
            for entry in entries:
                if entry.job and entry.job.device_learner:
                    entry.job.device_learner.check_device()
        plan = Plan(
            config,
            entries,
            out,
            figures=first["figures"],
            n_jobs=first["n_jobs"],
            cluster=first["cluster"],
            launcher=self._launcher,
            notes=[*map(str, notes)],
            grown=self._grown,
            question=self._question,
        )
        return plan.with_flags(self._flags.keep, self._flags.retry)

    def _to_solve(self, question: Question) -> tuple[dict[str, Any], list[Entry]]:
        """Return a study that asks the question again, and an entry for each answer."""
        key = question.key
        found: dict[str, tuple[Candidate, tuple[Point, Point]]] = {}
        for each, points in zip(self._candidates, self._points, strict=True):
            if each.settings and key not in each.settings.applied:
                why = each.settings.unused.get(key, "not every job has that key")
                raise InputError(f"--for: {key} has no effect, as {why}. Name another key.")
            point = {name: value for name, value in each.point.items() if name != key}
            found.setdefault(each.identity, (replace(each, point=point), points))
        candidates = [candidate for candidate, _ in found.values()]
        given = self._study.settings | self._line.settings
        name = show(given.get("name") or self._name)
        stored = flatten(sweeps.config_of(name, candidates))
        stored |= {k: v for k, v in given.items() if isinstance(v, str) and "${" in v}
        searched = (key, aliases.TARGETS.get(key), *keys_with(Trait.EXTENT))
        config = {k: v for k, v in stored.items() if k not in searched} | question.settings
        if not any(config["sweep"]):
            del config["sweep"]
        entries = zip(sweeps.entries_of(name, candidates), found.values(), strict=True)
        return nest(config), [
            replace(e, varied=partial(self._varied, *at)) for e, (_, at) in entries
        ]

    def _varied(self, in_study: Point, on_line: Point, settings: Point) -> Job:
        return build_job(self._composed(in_study, on_line | settings))

    def _grown(self, config: dict[str, Any], folder: Path) -> Plan:
        """Return the plan of the sweep that is stored in a folder, and then of the new jobs.

        A stored job is built from today's settings at its own point, so the two must agree.
        """
        shared = flatten(config)
        stored = Layer(folder.resolve(), stored=StoredFolder.at(folder))
        for key in ("learner", "learner.of"):
            if shared.get(key) == "sklearn":
                shared[key] = shared.get("learner.estimator", "sklearn")
        for product in read_sweep(config["sweep"]):
            stored.add_sweep(product)
        points = stored.points()
        in_all = [key for key in points[0] if key != "name" and all(key in p for p in points)]
        self._candidates = [each.swept_also(in_all) for each in self._candidates]
        swept_now = {key for each in self._candidates for key in each.point} - {"name"}
        newly_swept = sweeps.set_among(swept_now, shared)
        asked = {sweeps.key_of(each.point): each for each in self._candidates}
        return self.plan([self._stored(newly_swept | point, asked) for point in points])

    def _stored(self, point: Point, asked: dict[str, Candidate]) -> Candidate:
        if found := asked.get(sweeps.key_of(point)):
            return replace(found, point=point)
        if plugins.is_placeholder(point):
            return Candidate(point)
        return replace(self._candidate({}, point, self._composed({}, point)), point=point)

    def _remove(self, keys: list[str]) -> None:
        known = self._composed(self._study.points()[0], {}).values if keys else {}
        for key in keys:
            size = self._study.size, len(self._study.settings)
            self._study.remove(key)
            was_set = size != (self._study.size, len(self._study.settings))
            if not was_set and key not in (*known, *aliases.TARGETS, "beta", "plot"):
                raise unknown_key(key, None, known, known)

    def _composed(self, in_study: Point, on_line: Point) -> Settings:
        # A scenario keeps its name, whatever the whole sweep is called.
        scenario = {key: value for key, value in in_study.items() if key == "name"}
        layers = [self._study.settings, in_study, self._line.settings | scenario | on_line]
        settings = compose(layers, self._flags.config_dir)
        idle = (key for key in in_study | on_line if key.startswith(LET))
        settings.leave_unused(*set(idle) - settings.names_used, why="no key uses that name")
        return settings

    def _built(self, points: list[tuple[Point, Point]]) -> list[Candidate]:
        swept = {key for a, b in points for key in a | b}
        if wrong := swept.intersection(keys_with(Trait.LABEL, Trait.RESOURCE)) - {"name"}:
            key = min(wrong)
            raise InputError(f"{key}: changes no result, so it cannot be swept. Give it one value.")
        composed = [self._composed(a, b) for a, b in points]
        # A key that only some of the swept options have is meant for those.
        for key, error in itertools.chain(*(settings.unknown.items() for settings in composed)):
            if not any(key in settings.given for settings in composed):
                raise error
        built = []
        for (a, b), settings in zip(points, composed, strict=True):
            is_auto = settings["N"] == "auto"
            built += self._learning_curve(a, b) if is_auto else [self._candidate(a, b, settings)]
        return sweeps.with_stored_points(built)

    def _learning_curve(self, in_study: Point, on_line: Point) -> list[Candidate]:
        self._is_sweep = True
        found = []
        with self._advising(in_study, on_line):
            sizes = auto_sizes(self._composed(in_study, on_line))
        for N in sizes:
            point = on_line | {"N": N}
            settings = self._composed(in_study, point)
            if "L" not in settings.given:
                settings.values["L"] = _AUTO_L
            try:
                found.append(self._candidate(in_study, point, settings))
            except InputError:
                if len(found) < _NEEDED_SIZES:
                    raise
                break
        return found[::-1]

    @contextmanager
    def _advising(self, in_study: Point, on_line: Point) -> Iterator[None]:
        """Add to an error the job that it is about, and settings that were tried and work."""
        try:
            yield
        except InputError as error:
            point = in_study | on_line
            where = f" (In the job {sweeps.label(point)}.)" if point else ""
            fixes = error.settings if isinstance(error, FixableError) else {}
            advice = self._tried(in_study, on_line, fixes) if fixes else ""
            raise InputError(f"{error}{where}{advice}") from error.__cause__

    def _tried(self, in_study: Point, on_line: Point, fixes: Point) -> str:
        attempts = [fixes]
        # Another loss may need another learner, unless the user chose one.
        if "learner" not in self._composed(in_study, on_line).given:
            attempts.append(fixes | {"learner": "tree"})
        for more in attempts:
            with suppress(InputError):
                settings = self._composed(in_study, on_line | more)
                if settings["N"] == "auto":
                    settings.values["N"] = None
                build_job(settings)
                if not settings.unknown:
                    return settings_as_advice(more, self._line.settings, self._is_plain)
        return ""

    def _candidate(self, in_study: Point, on_line: Point, settings: Settings) -> Candidate:
        point = in_study | on_line
        with self._advising(in_study, on_line):
            job = build_job(settings)
        applied = settings.applied
        overridden = self._line.settings.keys() - on_line.keys() - {"name"}
        keys = [key for key in point if key in applied and key not in overridden]
        return Candidate({key: point[key] for key in keys}, job, settings)


def _check_size(jobs: int) -> None:
    if jobs > limits.SWEEP_JOBS:
        raise InputError(
            f"sweep: has {jobs:,} jobs; the limit is {limits.SWEEP_JOBS:,}. "
            "Split it, or move a parameter to the grid."
        )


def _unused_notes(jobs: list[Settings]) -> list[str]:
    reasons: dict[str, str] = {}
    for job in jobs:
        unused = {key: why for key, why in job.unused.items() if key in job.given}
        for key in job.unknown:
            target = aliases.TARGETS.get(key, key)
            group = "learner" if target == "grid" else target.partition(".")[0]
            unused[key] = f"{sweeps.label({group: job.values.get(group)})} has no such key"
        reasons = unused | reasons
    used = {key for job in jobs for key in job.applied}
    return [
        f"{key} has no effect{' on some jobs' if key in used else ''}: {why}."
        for key, why in reasons.items()
    ]
