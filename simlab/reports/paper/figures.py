"""The `figures` of a paper file."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec

from simlab.common.errors import InputError
from simlab.config.places import Part
from simlab.figures import options
from simlab.figures.aesthetics import Given, XVariable, checked_key, swept_keys
from simlab.figures.canvas import Canvas
from simlab.figures.kinds import RUN_FIGURES, SWEEP_FIGURES, FigureKind, kind_of
from simlab.figures.look import STYLES, Look
from simlab.figures.multipanel import MOST_SUBFIGURES, draw_multipanel
from simlab.reports.paper.runs import Results, RunsByName, RunSelection
from simlab.results.reindex import FREEDOM

# These are for a figure as a whole.
_OF_WHOLE_FIGURE = ("style", "size", "font", "font_size")


def options_in(part: Part, keys: dict[str, Part], inherited: dict[str, Any]) -> dict[str, Any]:
    """The figure options among a part's keys, checked, over those from further out."""
    own = {key: each.value() for key, each in keys.items() if key in options.NAMES}
    with part.blamed():
        if own.get("style") not in (None, *STYLES):
            own["style"] = part.file.parent / str(own["style"])
        if own.get("labels") is not None:
            own["labels"] = inherited.get("labels", {}) | options.read_option(
                "labels", own["labels"]
            )
        options.read_options(inherited | own)[0].settings()
    return inherited | own


@dataclass(frozen=True)
class Panel:
    """One plot of some runs."""

    part: Part
    kind: FigureKind
    selection: RunSelection
    as_run: bool
    look: Look
    content: dict[str, Any]

    @classmethod
    def read(
        cls, part: Part, keys: dict[str, Part], given: dict[str, Any], known: RunsByName
    ) -> "Panel":
        """Check all that can be known before the runs are computed."""
        with part.blamed():
            for key in sorted({"plot", "of"} - keys.keys()):
                raise InputError(
                    f"{key}: is missing. Write, for example, {{plot: tradeoff, of: NAME}}."
                )
            name, selection = str(keys["plot"].value()), RunSelection.read("of", keys["of"], known)
            as_run = len(selection.jobs) == 1 and name in RUN_FIGURES
            of_sweep = selection.is_sweep and not as_run
            if name in RUN_FIGURES.keys() - SWEEP_FIGURES.keys() and of_sweep:
                raise InputError(
                    f"plot: {name} is of one run, and this is a sweep. Add a run for it."
                )
            kind, (look, content) = kind_of("plot", name, of_sweep), options.read_options(given)
            for key in content.keys() & keys.keys() - kind.options:
                raise InputError(f"{key}: is no option of {name}. Remove it.")
            panel = cls(
                part, kind, selection, as_run, look, _meant_for(selection, kind, content, keys)
            )
            selection.check(name, panel.content)
            panel._check_keys()
        return panel

    def draw(self, results: Results, cell: SubplotSpec | None = None, styles: Any = None) -> Canvas:
        """In a cell of a figure, or as a figure of its own."""
        with self.part.blamed():
            result = self.selection.result(results, self.as_run)
            return self.kind.on(
                Canvas(self.look, cell=cell, style_indices=styles), result, self.content
            )

    def _check_keys(self) -> None:
        jobs, content = self.selection.jobs, self.content
        for role in content.keys() & {"by", *Given.__annotations__}:
            checked_key(jobs, role, content[role])
        if "x" in content and content["x"] not in (*swept_keys(jobs), FREEDOM):
            XVariable.read(jobs, content["x"])


def _meant_for(
    selection: RunSelection, kind: FigureKind, content: dict[str, Any], own: dict[str, Part]
) -> dict[str, Any]:
    """A role that a panel inherits applies only if its runs sweep that key."""
    aesthetics, swept = Given.__annotations__, {*selection.jobs[0].point, "term", "run"}
    taken = {key: value for key, value in content.items() if key in kind.options}
    return {k: v for k, v in taken.items() if k in own or k not in aesthetics or v in swept}


@dataclass(frozen=True)
class PaperFigure:
    """A single plot, or lettered `panels` in so many `columns`."""

    panels: list[Panel]
    look: Look
    formats: list[str]
    columns: int | None

    @classmethod
    def read(
        cls, part: Part, inherited: dict[str, Any], formats: list[str], known: RunsByName
    ) -> "PaperFigure":
        """Its options are the defaults of its panels."""
        keys = part.mapping([*options.NAMES, "plot", "of", "panels", "columns", "format"])
        given = options_in(part, keys, inherited)
        with part.blamed():
            if "format" in keys:
                formats = options.read_formats(keys["format"].value())
            columns = keys["columns"].value() if "columns" in keys else None
            if columns is not None and columns not in map(str, range(1, MOST_SUBFIGURES + 1)):
                raise InputError(f"columns: must be a whole number from 1 to {MOST_SUBFIGURES}.")
            parts = keys["panels"].items() if "panels" in keys else [part]
            if not 0 < len(parts) <= MOST_SUBFIGURES:
                raise InputError(
                    f"panels: a figure has 1 to {MOST_SUBFIGURES}, and this has {len(parts)}."
                )
        shared = {key: keys[key] for key in ("plot", "of") if key in keys}
        # The figure's title stands over all of several panels.
        of_panels = given | {"title": None} if len(parts) > 1 else given
        panels = []
        for each in parts:
            own = keys if each is part else each.mapping([*options.NAMES, "plot", "of"])
            for key in own.keys() & set(_OF_WHOLE_FIGURE) if len(parts) > 1 else ():
                raise each.error(f"{key}: is for the whole figure. Move it there.")
            panels.append(Panel.read(each, shared | own, options_in(each, own, of_panels), known))
        return cls(panels, options.read_options(given)[0], formats, columns and int(columns))

    def draw(self, results: Results) -> tuple[Figure, list[Canvas]]:
        """The figure, and the canvas of each panel."""
        if len(self.panels) > 1:
            return draw_multipanel(
                [partial(p.draw, results) for p in self.panels], self.look, self.columns
            )
        canvas = self.panels[0].draw(results)
        return canvas.figure, [canvas]
