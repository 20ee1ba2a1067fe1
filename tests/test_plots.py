import matplotlib.pyplot as plt
import numpy as np
import pytest
from helpers import term
from numpy.testing import assert_allclose

import simlab
from simlab import plots

NAME = "<b>50% & $x_1$ #1</b>"


@pytest.fixture(scope="module")
def result():
    return simlab.run("grid=[0,exp(linspace(-3,3,13))]", "inputs=stratified", "basis.M=10")


@pytest.fixture(scope="module")
def sweep():
    return simlab.run(
        "-m", "N=10,20,40", "noise.sd=0.1,0.3", "basis.M=8", "grid=logspace(-2,1,7)", "L=100"
    )


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_the_tradeoff_draws_the_stored_numbers(result):
    figure = plots.tradeoff(result)
    (ax,) = figure.axes
    assert legend(figure) == [
        "bias²",
        "variance",
        "bias² + variance",
        "noise",
        "test error",
        "best",
    ]
    names = ["bias2", "variance", "excess_loss", "noise", "test_error"]
    lines, points, bands = ax.lines[0:10:2], ax.lines[1:10:2], ax.collections[0::2]
    for name, line, point, band in zip(names, lines, points, bands, strict=True):
        assert_allclose(line.get_xdata(), np.linspace(-3, 3, 13), atol=1e-12)
        assert_allclose([*point.get_ydata(), *line.get_ydata()], term(result, name))
        ends = {*term(result, name, "ci_low")[1:], *term(result, name, "ci_high")[1:]}
        assert set(band.get_paths()[0].vertices[:, 1]) == ends
    assert len({str(line._unscaled_dash_pattern) for line in lines}) == 5
    assert ax.get_xticklabels()[0].get_text() == "λ = 0"
    assert ax.get_xlim()[0] < ax.get_xticks()[0] == points[0].get_xdata()[0] < -3


def test_an_unreliable_stretch_is_marked_and_flattens_nothing():
    figure = plots.tradeoff(simlab.run("basis=polynomial", "grid=[0,logspace(-12,2,8)]"))
    assert "unreliable mean" in legend(figure)
    assert figure.axes[0].get_yscale() == "log"


@pytest.mark.slow
def test_fits_at_the_books_values():
    figure = plots.fits(simlab.run("prml"))
    assert [ax.get_title() for ax in figure.axes] == ["ln λ = 2.6", "ln λ = −0.31", "ln λ = −2.4"]
    assert [len(ax.lines) for ax in figure.axes] == [22] * 3


@pytest.mark.slow
def test_the_best_loss_against_a_swept_number(sweep):
    figure = plots.best(sweep, terms=["excess_loss"])
    assert [ax.get_title() for ax in figure.axes] == ["noise.sd=0.1", "noise.sd=0.3"]
    x, y = figure.axes[1].lines[0].get_data()
    assert list(x) == [10, 20, 40]
    assert_allclose(y, [term(run, "excess_loss").min() for run in sweep.runs[1::2]])


def test_the_heat_map_holds_the_losses(sweep):
    cells = plots.heatmap(sweep).axes[0].collections[0].get_array()
    assert_allclose(cells, [term(run, "excess_loss") for run in sweep.runs[::2]])


@pytest.mark.slow
def test_options_and_given_axes(result, sweep):
    before = dict(plt.rcParams)
    figure = plots.tradeoff(
        result,
        size=(5, 3),
        font="serif",
        font_size=12,
        title=NAME,
        xlabel="a",
        ylim=(0.01, 1),
        logy=True,
    )
    (ax,) = figure.axes
    assert (tuple(figure.get_size_inches()), ax.get_ylim(), ax.get_yscale()) == (
        (5, 3),
        (0.01, 1),
        "log",
    )
    assert (ax.get_xlabel(), ax.xaxis.label.get_fontsize(), ax.xaxis.label.get_fontfamily()[0]) == (
        "a",
        12,
        "serif",
    )
    assert figure.get_suptitle() == NAME.replace("$", r"\$")
    assert dict(plt.rcParams) == before
    mine, axes = plt.subplots(1, 7)
    for ax, draw in zip(
        axes, (plots.tradeoff, plots.fits, plots.pointwise, plots.losses, plots.basis), strict=False
    ):
        assert draw(result, ax) is mine
        assert ax.lines
    assert plots.differences(sweep, axes[5]) is plots.curves(sweep, axes[6]) is mine


def test_logx_shows_lambda_itself(result):
    (ax,) = plots.tradeoff(result, logx=True).axes
    assert (ax.get_xscale(), ax.get_xlabel()) == ("log", "λ")


def test_text_too_large_for_the_size_is_reported(result):
    with pytest.warns(simlab.SimlabWarning, match="font size to 11 or less"):
        plots.losses(result, style="slides", size=(3.4, 2.9))
