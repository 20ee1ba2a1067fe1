import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from legibility import assert_legible
from matplotlib.figure import Figure
from matplotlib.image import imread

import simlab
from simlab.api.results import unwrap
from simlab.show.figures.options import FigureOptions
from simlab.show.figures.saving import draw_figures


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
    ],
)
@pytest.mark.exhaustive
def test_no_text_is_clipped_or_overlapped(style, words):
    for _, canvas in draw_figures(unwrap(simlab.run(*words.split())), FigureOptions(style=style)):
        assert_legible(canvas.figure)


def test_the_check_can_fail():
    figure, ax = plt.subplots(figsize=(2, 2), layout="constrained")
    ax.set_xlabel("a label that is far too long for so small a figure")
    with pytest.raises(AssertionError, match="clipped"):
        assert_legible(figure)


@pytest.mark.parametrize("keywords", [{}, {"dpi": 70}, {"dpi": "figure"}, {"bbox_inches": "tight"}])
def test_a_png_is_the_one_that_matplotlib_lays_out_by_itself(keywords):
    result = unwrap(simlab.run(L=5, grid=[0.1, 1]))
    ours, plain = (next(draw_figures(result, FigureOptions()))[1].figure for _ in range(2))
    dpi, engine = ours.dpi, ours.get_layout_engine()
    ours.savefig("ours.png", **keywords)
    with mpl.rc_context(plain.settings):
        Figure.savefig(plain, "plain.png", **keywords)
    assert np.array_equal(imread("ours.png"), imread("plain.png"))
    assert (ours.dpi, ours.get_layout_engine()) == (dpi, engine)
