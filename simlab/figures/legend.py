"""Legends: of one figure, of several lettered panels, or on the caller's own Axes."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from simlab.figures.fonts import add_fallbacks
from simlab.figures.pens import Pen
from simlab.figures.text import wrapped

Entries = dict[str, Pen | Artist]

_BESIDE_AXES: dict[str, dict[str, Any]] = {
    "inside": {"loc": "best", "frameon": True, "framealpha": 0.9, "edgecolor": "0.85"},
    "below": {"loc": "upper center", "bbox_to_anchor": (0.5, -0.25), "ncols": 2, "frameon": False},
    "right": {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False},
}


def merged(panels: Mapping[str, Entries], shown: Collection[str]) -> Entries:
    """The entries of the `shown` letters. Those on which any panels disagree say whose they are."""
    letters, handles = defaultdict(list), dict[tuple[str, object], Pen | Artist]()
    for letter, entries in panels.items():
        for label, handle in entries.items():
            meaning = label, handle if isinstance(handle, Pen) else label
            letters[meaning].append(letter)
            handles.setdefault(meaning, handle)
    by_label = Counter(label for label, _ in letters)
    found: Entries = {}
    for (label, look), own in letters.items():
        rivals = (others for (_, theirs), others in letters.items() if theirs == look)
        is_clear = by_label[label] == 1 and all(others == own for others in rivals)
        if set(own) & set(shown):
            found[label if is_clear else f"{label} ({', '.join(own)})"] = handles[label, look]
    return found


def on_figure(figure: Figure, entries: Entries, place: str, characters: float) -> float:
    """Outside the panels, so never over data. Gives the inches that it takes beyond two rows."""
    handles = list(map(_artist, entries.values()))
    if place == "right":
        labels = [wrapped(label, characters / 4) for label in entries]
        figure.legend(handles, labels, loc="outside right center")
        return 0
    labels = [wrapped(label, characters - 6) for label in entries]
    for rows in range(1, len(labels) + 1):
        columns = math.ceil(len(labels) / rows)
        legend = figure.legend(handles, labels, loc="outside lower center", ncols=columns)
        add_fallbacks(legend)
        if columns == 1 or legend.get_window_extent().width < 0.97 * figure.bbox.width:
            break
        legend.remove()
    return max(rows - 2, 0) * legend.get_window_extent().height / rows / figure.dpi


def on_axes(panel: Axes, entries: Entries, place: str | None) -> None:
    """As seaborn does: the entries become labelled artists, and join any that the Axes has."""
    present = panel.get_legend_handles_labels()[1]
    for label, handle in entries.items():
        artist = _artist(handle)
        if label in present:
            continue
        if isinstance(artist, Line2D):
            copy = Line2D([], [])
            copy.update_from(artist)
            artist = panel.add_line(copy)
        # matplotlib hides a label that starts with an underscore.
        artist.set_label(f"\u200b{label}" if label.startswith("_") else label)
    if place:
        legend = panel.legend(fontsize="small", **_BESIDE_AXES[place])
        legend.set_in_layout(place != "inside")


def _artist(handle: Pen | Artist) -> Artist:
    return handle.sample() if isinstance(handle, Pen) else handle
