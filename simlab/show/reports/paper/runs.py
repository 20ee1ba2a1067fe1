"""The runs that a paper's figures and tables refer to, checked before they are computed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simlab.core.arrays import Array
from simlab.core.errors import InputError, suggest
from simlab.core.keys import flatten
from simlab.core.terms import NAMES
from simlab.engines.accumulator import KEPT_FITS
from simlab.learners.base import LEARNERS
from simlab.learners.linear.shrinkage import Shrinkage
from simlab.results.formulas import NAME, names_in
from simlab.results.merging import merge_results, points_of
from simlab.show.figures.aesthetics import AESTHETICS, XVariable, checked_key, swept_keys
from simlab.show.figures.draw.heatmap import NO_TWO_AXES
from simlab.show.figures.options import FigureOptions
from simlab.show.figures.selection import check_at
from simlab.study.config.job import Plan
from simlab.study.config.places import Part
from simlab.study.storage.run import Run, RunSet

RunsByName = Mapping[str, Plan | Run | RunSet]
Results = Mapping[str, Run | RunSet]

# The figures check their stored arrays, which do not exist yet. So these tell from the settings.
_REQUIREMENTS: dict[str, tuple[str, Callable[[dict[str, Any]], bool]]] = {
    **dict.fromkeys(("fits", "dataset", "pointwise"), ("a simulation", lambda keys: "h" in keys)),
    **dict.fromkeys(
        ("weights", "basis", "objective"),
        ("a simulation on a basis", lambda keys: {"h", "basis"} <= keys.keys()),
    ),
    "map": ("a simulation with two inputs", lambda keys: keys.get("inputs.dim") == 2),
    "spectrum": (
        "a simulation with ridge, least_squares, bayes, pcr or gradient_descent",
        lambda keys: (
            "h" in keys and issubclass(LEARNERS.classes.get(keys["learner"], object), Shrinkage)
        ),
    ),
    "choices": ("a run of learner=tuned", lambda keys: keys["learner"] == "tuned"),
    "anova": ("a run of engine=crossed", lambda keys: keys.get("engine") == "crossed"),
}


@dataclass(frozen=True)
class PlannedRun:
    """The settings and the grid of a run, which is either stored or still to be computed."""

    name: str
    config: dict[str, Any]
    point: dict[str, Any]
    param: str
    values: Array


@dataclass(frozen=True)
class RunSelection:
    """The runs that a panel or a table shows: their `names` in the file, and all their `jobs`."""

    names: list[str]
    jobs: list[PlannedRun]
    is_sweep: bool

    @classmethod
    def read(cls, key: str, part: Part, known: RunsByName) -> "RunSelection":
        """Read the name of one run, or a list of names. An error blames `key`."""
        names = list(dict.fromkeys(str(item.value()) for item in part.items()))
        for name in names or [""]:
            if name not in known:
                fix = suggest(name, known) if known else "Add it under runs."
                raise InputError(f"{key}: there is no run {name}. {fix}")
        jobs = [job for name in names for job in _planned(known[name])]
        if len(names) > 1:
            points = points_of(jobs)
            jobs = [replace(job, point=point) for job, point in zip(jobs, points, strict=True)]
        first = known[names[0]]
        is_sweep = first.is_sweep if isinstance(first, Plan) else isinstance(first, RunSet)
        return cls(names, jobs, is_sweep or len(names) > 1)

    def check(self, shown: str, options: FigureOptions) -> None:
        """Refuse the figure or table `shown` if these runs cannot give it with these options."""
        for term in {*(options.terms or []), *filter(None, [options.term])} - set(NAMES):
            if not self._has_own_terms and NAME.fullmatch(term):
                raise InputError(f"terms: there is no term {term}. {suggest(term, NAMES)}")
        need, is_met = _REQUIREMENTS.get(shown, ("", None))
        for job in self.jobs:
            if is_met and not is_met(flatten(job.config)):
                raise InputError(f"{shown}: needs {need}, which {job.name} is not.")
            if options.at is not None and len(job.values) > 1:
                try:
                    check_at(job.param, job.values, np.array(options.at))
                except InputError as error:
                    raise InputError(f"{error} (In the job {job.name}.)") from None
            if (options.dataset or 0) >= KEPT_FITS and job.config.get("replay") is None:
                raise InputError(
                    f"dataset: only 0 to {KEPT_FITS - 1} are stored. Choose one of them."
                )
        grids = {(job.param, job.values.tobytes()) for job in self.jobs}
        if shown == "heatmap" and len(grids) > 1 and len(swept_keys(self.jobs)) < 2:
            raise InputError(NO_TWO_AXES)

    @property
    def _has_own_terms(self) -> bool:
        """Whether the user's code names terms, which only a run can show."""
        keys = (flatten(job.config) for job in self.jobs)
        return any(
            each.get("metrics") or ("learner.param" in each and "learner.estimator" not in each)
            for each in keys
        )

    def check_swept_keys(self, shown: str, options: FigureOptions) -> None:
        """Refuse an option that names a key which these runs do not sweep."""
        for name in AESTHETICS if shown in ("segments", "differences") else ("by", *AESTHETICS):
            if (key := getattr(options, name)) not in (None, "grid", *(j.param for j in self.jobs)):
                checked_key(self.jobs, name, key)
        names = names_in(options.x or "")
        may_be_term = self._has_own_terms or any(name in NAMES for name in names)
        if options.x is not None and options.x not in swept_keys(self.jobs) and not may_be_term:
            XVariable.read(self.jobs, options.x)

    def result(self, results: Results, as_run: bool = False) -> Run | RunSet:
        """Return the computed runs as one result. With `as_run`, return a sweep's only run."""
        found: Sequence[Run | RunSet] = [results[name] for name in self.names]
        whole = merge_results(found) if self.is_sweep else found[0]
        return whole.runs[0] if as_run else whole


def _planned(source: Plan | Run | RunSet) -> list[PlannedRun]:
    if not isinstance(source, Plan):
        return [PlannedRun(r.name, r.config, r.point, r.param, r.values) for r in source.runs]
    return [
        PlannedRun(entry.name, job.config, entry.point, *job.engine.experiment.grid)
        for entry, job in zip(source.entries, source.jobs, strict=True)
    ]
