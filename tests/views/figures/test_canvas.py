from itertools import combinations

import matplotlib.pyplot as plt
import pytest
from matplotlib.text import Text

import simlab
from simlab.api.results import unwrap
from simlab.views.figures.look import Look
from simlab.views.figures.saving import drawn


def assert_legible(canvas):
    figure = canvas.figure
    figure.draw_without_rendering()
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


@pytest.mark.parametrize(
    ("style", "words"),
    [
        ("paper", "L=100"),
        ("slides", "grid=[0,logspace(-10,2,7)] basis=polynomial"),
        ("notebook", "learner=tuned L=100"),
        ("paper", "learner=least_squares basis=polynomial"),
        ("paper", "learner=least_squares basis=polynomial basis.M=16"),
        ("slides", "learner=least_squares basis=polynomial basis.M=20 L=100"),
        ("paper", "learner=least_squares"),
        ("paper", "-m learner=least_squares basis=polynomial,gaussian,spline,fourier L=100"),
        ("paper", "h=friedman1 inputs.dim=5 basis=linear grid=1 L=100"),
        ("paper", "learner=gradient_descent learner.rate=1 grid=[0,1,10,100,10000] L=100"),
        ("paper", "h=0 noise.sd=0 basis.M=1 grid=[1,2] L=30"),
        ("paper", "-m basis=gaussian,spline,fourier N=15,25,50 grid=[0.1,1,10] L=30"),
        ("slides", "-m h=sin(2*pi*x)+x^2/(1+x^4),x noise=gaussian,student_t grid=[0.1,1] L=30"),
        ("paper", "degree"),
    ],
)
@pytest.mark.slow
def test_no_text_is_clipped_or_overlapped(style, words):
    for _, _, canvas in drawn(unwrap(simlab.run(*words.split())), Look(style)):
        with plt.rc_context(canvas.figure.settings):
            assert_legible(canvas)
