"""The playground as one HTML page that works offline."""

from simlab.core import limits
from simlab.core.errors import InputError
from simlab.engines.accumulator import KEPT_FITS
from simlab.results.comparison import compare
from simlab.show.figures.options import FigureOptions
from simlab.show.reports.paths import without_folders
from simlab.show.reports.playground.content import BYTES_OF_A_STEP, content
from simlab.show.reports.playground.pictures import BYTES_OF_A_VALUE, MOST_POINTS, POINTS_OF_A_CURVE
from simlab.show.reports.rendering import render
from simlab.show.text import description
from simlab.show.text.wording import Wording
from simlab.study.config.job import Job, Plan
from simlab.study.storage.run import Run, RunSet

# What `simlab play` shows if it is given no settings.
DEFAULT_WORDS = (
    *("N=10,20,40,80", "noise.sd=0.1,0.3,0.6", "degree=range(10)", "basis=polynomial"),
    *("lambda=[0,1e-6,1e-4,0.001,0.01,0.1,1,10]", "inputs=stratified", "L=500"),
)


def page(result: Run | RunSet, options: FigureOptions) -> str:
    """Return the page for a run or a sweep."""
    if not result.runs:
        cause = next(iter(result.failures.values()), "it has no jobs")
        raise InputError(f"play: no job has finished, so there is nothing to show ({cause}).")
    (result,) = without_folders([result])
    words = Wording.plain(options.lang)
    question = result.config.get("question")
    is_named = result.name != "default"
    title = description.title(result, words) if is_named else words.say("Bias and variance")
    return render(
        "play.html",
        title=options.title or (words.prose(question) if question else title),
        lang=options.lang,
        playground=content(compare([result]), options, limits.PAGE_BYTES, drawn=1, teaches=True),
    )


def check_size(plan: Plan) -> None:
    """Refuse, before any work, a sweep that is too large for a page."""
    size = sum(map(_bytes_of, plan.jobs))
    if size <= limits.PAGE_BYTES:
        return
    share = limits.PAGE_BYTES / size
    jobs = len(plan.jobs)
    values = max(len(job.engine.experiment.grid.values) for job in plan.jobs)
    fits = []
    if jobs * share >= 1:
        fits.append(f"{int(jobs * share):,} jobs")
    if values * share >= 2:
        fits.append(f"a grid of {int(values * share):,} values")
    raise InputError(
        f"play: {jobs:,} jobs with {values:,} grid values would make a page of "
        f"{size / 1e6:,.0f} MB, and the limit is {limits.PAGE_BYTES / 1e6:.0f} MB. There is "
        f"room for {', or for '.join(fits) or 'only a few jobs'}."
    )


def _bytes_of(job: Job) -> int:
    experiment = job.engine.experiment
    per_fit = len(experiment.plane_axis) ** 2 or POINTS_OF_A_CURVE
    per_value = 0 if experiment.shown is None else KEPT_FITS * BYTES_OF_A_VALUE
    steps = len(experiment.grid.values) * (BYTES_OF_A_STEP + per_value * per_fit)
    return steps + per_value * 2 * min(experiment.task.N, MOST_POINTS)
