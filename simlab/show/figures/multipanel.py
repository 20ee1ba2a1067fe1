"""A figure of several panels, marked (a), (b) and so on, with one legend."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from string import ascii_lowercase

from matplotlib.artist import Artist
from matplotlib.figure import Figure

from simlab.show.figures import layout
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.layout import LegendEntries
from simlab.show.figures.options import FigureOptions
from simlab.show.figures.style import LineStyle, rc_params

MOST_SUBFIGURES = len(ascii_lowercase)


def draw_multipanel(
    panels: Sequence[Callable[..., Canvas]], options: FigureOptions, columns: int | None
) -> tuple[Figure, list[Canvas]]:
    """Draw a multi-panel figure, and return it with the canvas of each panel.

    Each of `panels` is a function that draws, given `cell` and `style_indices` for its `Canvas`.
    """
    settings = rc_params(options)
    style_indices = dict[str, dict[str, int]]()
    columns = min(columns or layout.default_columns(len(panels)), len(panels))
    rows = math.ceil(len(panels) / columns)
    with layout.style_context(settings):
        size = options.size or layout.default_size(rows, columns)
        figure = layout.new_figure(size, settings, managed=False)
        grid = figure.add_gridspec(rows, columns)
        canvases = [
            draw(cell=grid[divmod(i, columns)], style_indices=style_indices)
            for i, draw in enumerate(panels)
        ]
        entries = {}
        shown = []
        for letter, canvas in zip(ascii_lowercase, canvases, strict=False):
            for index, panel in enumerate(canvas.panels):
                title = f"({letter}) {panel.get_title()}" if index == 0 else panel.get_title()
                panel.set_title("")
                panel.set_title(title.strip(), loc="left")
            entries[letter] = canvas.legend_entries
            if canvas.options.legend not in (False, "inside"):
                shown.append(letter)
        place = options.legend if options.legend not in (False, "inside") else True
        options = replace(options, legend=place)
        legend = _merged_legend(entries, shown)
        canvases[0].missing_glyphs = layout.finish_figure(figure, options, legend)
    return figure, canvases


def _merged_legend(panels: Mapping[str, LegendEntries], shown: Collection[str]) -> LegendEntries:
    """Merge the legend entries of the panels whose letters are in `shown`.

    If panels disagree on a label's style, or on a style's label, the entry names its panels.
    """
    letters = defaultdict(list)
    handles = dict[tuple[str, object], LineStyle | Artist]()
    for letter, entries in panels.items():
        for label, handle in entries.items():
            meaning = label, handle if isinstance(handle, LineStyle) else label
            letters[meaning].append(letter)
            handles.setdefault(meaning, handle)
    by_label = Counter(label for label, _ in letters)
    found: LegendEntries = {}
    for (label, style), own in letters.items():
        rivals = (others for (_, theirs), others in letters.items() if theirs == style)
        is_clear = by_label[label] == 1 and all(others == own for others in rivals)
        if set(own) & set(shown):
            found[label if is_clear else f"{label} ({', '.join(own)})"] = handles[label, style]
    return found
