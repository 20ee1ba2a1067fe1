"""The figures `dataset` and `fits` as a GIF, with a frame for each dataset or each grid value."""

import io
import math
from dataclasses import replace
from typing import Any

import numpy as np

from simlab.core.errors import InputError
from simlab.show.figures.canvas import Canvas
from simlab.show.figures.draw import FigureKind
from simlab.show.figures.draw.along_x import drawn_targets, fit_limits
from simlab.show.figures.options import ANIMATED, FigureOptions
from simlab.show.figures.selection import grid_indices, sample_index
from simlab.show.text.labels import SYMBOLS
from simlab.study.storage.run import Run, RunSet

_MOST_FRAMES = 31
_DPI = 150
_FRAME_MILLISECONDS, _LAST_MILLISECONDS = 450, 2000


def check_animated(figure: str, is_one_panel: bool = True) -> None:
    """Refuse a GIF of a figure that has no frames."""
    if figure not in ANIMATED or not is_one_panel:
        names = " and ".join(ANIMATED)
        raise InputError(f"format: gif is only for {names}, each as a figure of its own.")


def animate(kind: FigureKind, result: Run | RunSet, options: FigureOptions) -> tuple[bytes, Canvas]:
    """Return the GIF, and the canvas of its last frame."""
    from PIL import Image

    check_animated(kind.name)
    sample_index(result.runs[0], options.dataset)
    frames = _grid_frames(result, options) if options.along == "grid" else _dataset_frames(result)
    options = replace(options, ylim=_limits(result, options))
    images = []
    first = None
    for changes in frames:
        canvas = kind.draw(result, replace(options, **changes))
        image = io.BytesIO()
        if first is not None:
            _lay_out_as(canvas, first)
        canvas.figure.savefig(image, format="png", dpi=_DPI)
        first = first or canvas
        images.append(Image.open(image).convert("RGB").quantize(dither=Image.Dither.NONE))
    gif = io.BytesIO()
    waits = [_FRAME_MILLISECONDS] * (len(images) - 1) + [_LAST_MILLISECONDS]
    images[0].save(gif, "gif", save_all=True, append_images=images[1:], duration=waits, loop=0)
    return gif.getvalue(), canvas


def _lay_out_as(canvas: Canvas, first: Canvas) -> None:
    """Give a frame the size and the layout of the first, so that only the fits move."""
    canvas.figure.set_layout_engine("none")
    canvas.figure.set_size_inches(*first.figure.get_size_inches())
    for panel, model in zip(canvas.panels, first.panels, strict=True):
        panel.set_position(model.get_position())


def _dataset_frames(result: Run | RunSet) -> list[dict[str, Any]]:
    count = min(len(run.arrays["dataset_t"]) for run in result.runs)
    return [{"dataset": result.runs[0].first_dataset + index} for index in range(count)]


def _grid_frames(result: Run | RunSet, options: FigureOptions) -> list[dict[str, Any]]:
    run = max(result.runs, key=lambda each: len(each.values))
    if len(run.values) == 1:
        raise InputError(
            "along: this run has a single grid value. Give it a grid, or leave it out."
        )
    # From the simplest fit to the most flexible.
    values = run.values[:: -1 if run.param in SYMBOLS else 1]
    values = values[:: math.ceil(len(values) / _MOST_FRAMES)]
    return [{"at": [value]} for value in options.at or values.tolist()]


def _limits(result: Run | RunSet, options: FigureOptions) -> tuple[float, float]:
    """Return one range of y that suits all the frames, as far as the user has set none."""
    ends = []
    for run in result.runs:
        is_along_grid = options.along == "grid"
        places = slice(None) if is_along_grid else grid_indices(run, None, only_best=False)
        ends += [*fit_limits(run.arrays["h"], run.arrays["fits"][:, places])]
        ends += [drawn_targets(run).min(), drawn_targets(run).max()]
    margin = 0.03 * np.ptp(ends)
    low, high = options.ylim or (None, None)
    return min(ends) - margin if low is None else low, max(ends) + margin if high is None else high
