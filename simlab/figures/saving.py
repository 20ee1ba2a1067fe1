"""A result's figures as files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from simlab.figures.canvas import Canvas
from simlab.figures.kinds import RUN_FIGURES, SWEEP_FIGURES, FigureKind, kind_of
from simlab.figures.look import Look
from simlab.figures.text import missing_glyph_notes
from simlab.results.run import Run, RunSet
from simlab.storage import files


@dataclass(frozen=True)
class SavedFiles:
    """The files written, and what the user should know about them."""

    paths: list[Path]
    notes: list[str]


def draw_figures(
    result: Run | RunSet, look: Look, only: Sequence[str] = (), **content: Any
) -> Iterator[tuple[str, FigureKind, Canvas]]:
    """The figures named in `only`, or else all that suit. Each gets the `content` that it takes."""
    of_sweep = isinstance(result, RunSet)
    kinds = {name: kind_of("only", name, of_sweep) for name in only}
    if not result.runs:
        return
    every = SWEEP_FIGURES if of_sweep else RUN_FIGURES
    for name, kind in (kinds or {n: k for n, k in every.items() if k.suits(result)}).items():
        own = content
        if (
            name == "pointwise"
            and not only
            and set(content.get("terms", [])) - set(result.runs[0].info["pointwise"])
        ):
            own = content | {"terms": None}
        yield name, kind, kind.on(Canvas(look), result, own)


def save_figures(
    result: Run | RunSet,
    folder: Path,
    formats: Sequence[str] = ("png",),
    look: Look | None = None,
    only: Sequence[str] = (),
    **content: Any,
) -> SavedFiles:
    """Write each figure in each format. All are drawn first, so bad options write nothing."""
    look = look or Look()
    figures = list(draw_figures(result, look, only, **content))
    paths = [
        save(canvas.figure, folder / f"{name}.{kind}")
        for name, _, canvas in figures
        for kind in formats
    ]
    left = sorted(content.keys() - {key for _, kind, _ in figures for key in kind.options})
    unused = [f"--{key} has no effect: none of these figures takes it." for key in left]
    return SavedFiles(paths, unused + figure_notes([canvas for *_, canvas in figures], look))


def figure_notes(canvases: Sequence[Canvas], look: Look) -> list[str]:
    """What the user should know about figures that were drawn with these options."""
    notes = list(dict.fromkeys(note for canvas in canvases for note in canvas.notes))
    used = {name for canvas in canvases for name in canvas.words.used}
    notes += unused_label_notes(look.labels, used)
    missing_glyphs = set().union(*(canvas.missing_glyphs for canvas in canvases))
    return notes + look.advice() + missing_glyph_notes(missing_glyphs)


def unused_label_notes(names: Iterable[str], used: set[str]) -> list[str]:
    """A note, if some labels were for nothing."""
    unused = ", ".join(dict.fromkeys(name for name in names if name not in used))
    return [f"labels has no effect for {unused}: nothing shown has that name."] if unused else []


def save(figure: Figure, path: Path) -> Path:
    """Write one figure in the format that the path's ending names."""
    with files.replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:])
    return path
