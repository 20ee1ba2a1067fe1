"""Draw the figures of a result, and write them as files."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from simlab.core.notes import coded
from simlab.show.figures.animation import animate
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.draw import RUN_FIGURES, SWEEP_FIGURES, FigureKind, kind_of
from simlab.show.figures.options import ANIMATED, FigureOptions
from simlab.show.figures.style import size_notes
from simlab.show.figures.text import missing_glyph_notes
from simlab.study.jobs import forks
from simlab.study.storage import outputs
from simlab.study.storage.run import Run, RunSet

# In these figures, these options mean something else than in the others. So they count only where
# the user has named the figure.
ONLY_IF_NAMED = {"differences": ["by"], "heatmap": ["x"]}
ONLY_IF_NAMED |= {name: ["dataset"] for name in ("tradeoff", "curves", "best", "fits")}


@dataclass(frozen=True)
class SavedFiles:
    """The paths of the files that were written, and the notes that the user should see."""

    paths: list[Path]
    notes: list[str]
    findings: Sequence[str] = ()


@dataclass(frozen=True)
class FigureNotes:
    """What drawing a figure has shown: its notes, the labels it used, and the glyphs it lacks."""

    notes: list[str]
    used_labels: set[str]
    missing_glyphs: set[str]

    @classmethod
    def of(cls, canvas: Canvas) -> "FigureNotes":
        """Take them from a canvas that has been drawn on."""
        return cls(canvas.notes, canvas.words.used, canvas.missing_glyphs)


@dataclass(frozen=True)
class _Rendered:
    """One figure: the content of its file in each format, and what drawing it has shown."""

    name: str
    images: dict[str, bytes]
    notes: FigureNotes
    findings: list[str]


def draw_figures(
    result: Run | RunSet, options: FigureOptions, only: Sequence[str] = ()
) -> Iterator[tuple[FigureKind, Canvas]]:
    """Draw the figures named in `only`, or else the result's default figures."""
    for kind, own in _chosen(result, options, only):
        yield kind, kind.draw(result, own)


def _chosen(
    result: Run | RunSet, options: FigureOptions, only: Sequence[str]
) -> list[tuple[FigureKind, FigureOptions]]:
    """Return the figures to draw, each with the options that count for it."""
    of_sweep = isinstance(result, RunSet)
    only = only or (["solution"] if result.solution else [])
    chosen = [(kind_of("only", name, of_sweep), options) for name in dict.fromkeys(only)]
    if not result.runs:
        return []
    if chosen:
        return chosen
    every = SWEEP_FIGURES if of_sweep else RUN_FIGURES
    for kind in [kind for kind in every.values() if kind.is_default(result)]:
        own = options.without(*ONLY_IF_NAMED.get(kind.name, ()))
        # A term that only the other default figures have is no mistake.
        if kind.name == "pointwise" and set(own.terms or []) - set(result.runs[0].record.pointwise):
            own = own.without("terms")
        chosen.append((kind, own))
    return chosen


def save_figures(
    result: Run | RunSet,
    folder: Path,
    formats: Sequence[str] = ("png",),
    options: FigureOptions | None = None,
    only: Sequence[str] = (),
    n_jobs: int = -1,
) -> SavedFiles:
    """Write each figure in each format. All are drawn first, so bad options write nothing."""
    options = options or FigureOptions()
    stills = [suffix for suffix in formats if suffix != "gif"]
    chosen = _chosen(result, options, only) if stills else []
    # A figure is drawn where it is rendered, as forks must not share the open files of its fonts.
    figures = forks.call_all([partial(_still, result, *each, stills) for each in chosen], n_jobs)
    animated = (only or ANIMATED) if "gif" in formats else []
    figures += [_animation(result, name, options) for name in dict.fromkeys(animated)]
    files = {
        folder / f"{figure.name}.{suffix}": content
        for figure in figures
        for suffix, content in figure.images.items()
    }
    notes = [note for path, content in files.items() for note in outputs.write(path, content)]
    if options.along and not animated:
        notes.append("--along has no effect without --format gif.")
    # A still figure speaks for its animation.
    by_name: dict[str, _Rendered] = {}
    for figure in figures:
        by_name.setdefault(figure.name, figure)
    notes += [
        coded("no-effect", f"--{name} has no effect: none of these figures takes it.")
        for name in sorted(options.unused_by(*by_name))
    ]
    findings = [f"{name}: {text}" for name, each in by_name.items() for text in each.findings]
    notes += figure_notes([each.notes for each in by_name.values()], options)
    return SavedFiles(list(files), notes, findings)


def _still(
    result: Run | RunSet, kind: FigureKind, options: FigureOptions, formats: Sequence[str]
) -> _Rendered:
    canvas = kind.draw(result, options)
    images = {suffix: image(canvas.figure, suffix) for suffix in formats}
    return _Rendered(kind.name, images, FigureNotes.of(canvas), canvas.findings)


def _animation(result: Run | RunSet, name: str, options: FigureOptions) -> _Rendered:
    gif, last = animate(kind_of("only", name, isinstance(result, RunSet)), result, options)
    return _Rendered(name, {"gif": gif}, FigureNotes.of(last), last.findings)


def figure_notes(figures: Sequence[FigureNotes], options: FigureOptions) -> list[str]:
    """Return what the user should know about figures that were drawn with these options."""
    notes = list(dict.fromkeys(note for each in figures for note in each.notes))
    used = {name for each in figures for name in each.used_labels}
    missing_glyphs = set().union(*(each.missing_glyphs for each in figures))
    notes += size_notes(options) + missing_glyph_notes(missing_glyphs)
    return [coded("figure", note) for note in notes] + unused_label_notes(options.labels, used)


def unused_label_notes(names: Iterable[str], used: set[str]) -> list[str]:
    """Return a note on the labels that were given but never `used`, if there are any."""
    unused = ", ".join(dict.fromkeys(name for name in names if name not in used))
    text = f"labels has no effect for {unused}: nothing shown has that name."
    return [coded("no-effect", text)] if unused else []


def save(figure: Figure, path: Path) -> list[str]:
    """Write one figure in the format that the path's ending names. Return a note on any backup."""
    return outputs.write(path, image(figure, path.suffix[1:]))


def image(figure: Figure, format_: str, **keywords: Any) -> bytes:
    """Return the content of a figure's file. The `keywords` go to `savefig`."""
    file = io.BytesIO()
    figure.savefig(file, format=format_, **keywords)
    return file.getvalue()
