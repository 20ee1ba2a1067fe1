"""A figure of several lettered panels, with one legend."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from string import ascii_lowercase

from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec

from simlab.figures import legend, sheet
from simlab.figures.canvas import Canvas
from simlab.figures.look import Look

MOST_LETTERS = len(ascii_lowercase)

# Draws one panel in a cell, with the pens that the figure's labels have so far.
Draw = Callable[[SubplotSpec, dict[str, dict[str, int]]], Canvas]


def lettered(
    panels: Sequence[Draw], look: Look, columns: int | None
) -> tuple[Figure, list[Canvas]]:
    """The figure, and the canvas of each panel."""
    settings, pen_numbers = look.settings(), dict[str, dict[str, int]]()
    columns = min(columns or sheet.usual_columns(len(panels)), len(panels))
    rows = math.ceil(len(panels) / columns)
    with sheet.styled(settings):
        figure = sheet.new_figure(
            look.size or sheet.usual_size(rows, columns), settings, managed=False
        )
        grid = figure.add_gridspec(rows, columns)
        canvases = [draw(grid[divmod(i, columns)], pen_numbers) for i, draw in enumerate(panels)]
        entries, shown = {}, []
        for letter, canvas in zip(ascii_lowercase, canvases, strict=False):
            for index, panel in enumerate(canvas.panels):
                title = f"({letter}) " * (index == 0) + panel.get_title()
                panel.set_title("")
                panel.set_title(title.strip(), loc="left")
            entries[letter] = canvas.entries
            if canvas.look.legend not in (False, "inside"):
                shown.append(letter)
        place = look.legend if look.legend not in (False, "inside") else True
        unwritable = sheet.finish_figure(
            figure, replace(look, legend=place), legend.merged(entries, shown), None
        )
    canvases[0].unwritable = unwritable
    return figure, canvases
