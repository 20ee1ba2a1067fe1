"""Whether a figure needs touching up."""

from itertools import combinations

import matplotlib
from matplotlib.text import Text


def assert_legible(figure):
    with matplotlib.rc_context(getattr(figure, "settings", {})):
        figure.draw_without_rendering()
        _assert_apart(figure)


def _assert_apart(figure):
    everything = figure.findobj(Text)
    unused = {
        label
        for ax in figure.axes
        for axis in (ax.xaxis, ax.yaxis)
        for tick in {*axis.majorTicks, *axis.minorTicks} - set(axis._update_ticks())
        for label in (tick.label1, tick.label2)
    }
    texts = [
        text for text in everything if text.get_visible() and text.get_text() and text not in unused
    ]
    boxes = {text: text.get_window_extent() for text in texts}
    page = figure.bbox.padded(1)
    for text, box in boxes.items():
        assert page.contains(*box.min) and page.contains(*box.max), f"{text} is clipped"
    for one, other in combinations(texts, 2):
        assert not boxes[one].padded(-1).overlaps(boxes[other].padded(-1)), f"{one} is over {other}"
    for box in (legend.get_window_extent() for legend in figure.legends):
        assert not any(box.overlaps(ax.bbox) for ax in figure.axes)


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]
