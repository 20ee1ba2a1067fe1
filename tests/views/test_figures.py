import re
import warnings
from itertools import combinations
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from helpers import term
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.text import Text
from numpy.testing import assert_allclose

import simlab
from simlab import plots
from simlab.views.figures import fonts
from simlab.views.figures.look import Look
from simlab.views.figures.saving import drawn
from simlab.views.numbers import with_error

NAME = "<b>50% & $x_1$ #1</b>"


@pytest.fixture(autouse=True)
def closing_figures():
    yield
    plt.close("all")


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


def test_fits_at_the_books_values():
    figure = plots.fits(simlab.run("prml"))
    assert [ax.get_title() for ax in figure.axes] == ["ln λ = 2.6", "ln λ = −0.31", "ln λ = −2.4"]
    assert [len(ax.lines) for ax in figure.axes] == [22] * 3


def test_the_best_loss_against_a_swept_number(sweep):
    figure = plots.best(sweep, terms=["excess_loss"])
    assert [ax.get_title() for ax in figure.axes] == ["noise.sd=0.1", "noise.sd=0.3"]
    x, y = figure.axes[1].lines[0].get_data()
    assert list(x) == [10, 20, 40]
    assert_allclose(y, [term(run, "excess_loss").min() for run in sweep.runs[1::2]])


def test_the_heat_map_holds_the_losses(sweep):
    cells = plots.heatmap(sweep).axes[0].collections[0].get_array()
    assert_allclose(cells, [term(run, "excess_loss") for run in sweep.runs[::2]])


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
def test_no_text_is_clipped_or_overlapped(style, words):
    for _, _, canvas in drawn(simlab.run(*words.split()), Look(style)):
        with plt.rc_context(canvas.figure.settings):
            assert_legible(canvas)


def test_files_repeat_to_the_byte_and_embed_their_fonts(cli):
    simlab.run(h=lambda x: x, L=30, out="run", figures=False)
    Path("run").rename("moved")
    for out in ("one", "two"):
        assert (
            cli(
                "plot", "moved", "--only", "tradeoff", "--format", "png,pdf,svg", "--out", out
            ).status
            == 0
        )
    files = {path.suffix: path.read_bytes() for path in Path("one").iterdir()}
    assert files == {path.suffix: path.read_bytes() for path in Path("two").iterdir()}
    assert b"/FontFile2" in files[".pdf"]
    assert not re.search(b"Type3|CreationDate", files[".pdf"])


def test_a_users_style_and_the_newest_run(cli):
    cli("run", "L=30", "figures=false")
    Path("my.mplstyle").write_bytes(
        "figure.figsize: 4, 3  # größe\r\nsavefig.dpi: 50\r\n".encode("utf-8-sig")
    )
    status, out, _ = cli("plot", "--style", "my.mplstyle", "--only", "tradeoff", "--xlim", "-2,2")
    assert (status, plt.imread(out.strip()).shape[:2]) == (0, (150, 200))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--style papr", "Did you mean paper?"),
        ("--style bad.mplstyle", "font.sise"),
        ("--format gif", "png, pdf, svg"),
        ("--font Nonesuch", "not installed"),
        ("--size 3,4x2,9", "3.4x2.9"),
        ("--size 900x900", "1 to 50"),
        ("--ylim 1,0", "lower one first"),
        ("--ylim 0,1 --logy", "log scale has no 0"),
        ("--only tradeof", "Did you mean tradeoff?"),
        ("--terms bias", "Did you mean bias2?"),
        ("--at -1", "exp("),
        ("--at 1000", "off the grid"),
    ],
)
def test_bad_options(cli, refused, words, message):
    cli("run", "L=30", "grid=[1,2]", "figures=false", "out=run")
    Path("bad.mplstyle").write_text("font.sise: 3\n")
    assert message in refused("plot", "run", *words.split())
    assert not Path("run/figures").exists()


def test_korean_uses_an_installed_font(result, program):
    if fonts.families_for("편")[1]:
        program("a font with Hangul")
    figure = plots.tradeoff(result, title="편향과 분산")
    # matplotlib warns of a missing glyph.
    with warnings.catch_warnings(action="error"):
        figure.texts[0].draw(RendererAgg(100, 100, 72))
    assert len(figure.texts[0].get_fontfamily()) == 2


def test_a_script_without_a_font_gets_one_message(cli, monkeypatch):
    monkeypatch.setattr(fonts, "installed_fonts", list)
    cli("run", "L=30", "figures=false", "out=run")
    status, _, err = cli("plot", "run", "--title", "편향과 분산", "--only", "tradeoff,losses")
    assert (status, err.count("\n")) == (0, 1)
    assert "fonts-noto-cjk" in err


@pytest.mark.parametrize(
    ("value", "se", "text"),
    [
        (0.038372, 0.00071, "0.0384 ± 0.0007"),
        (0.038372, 0.00012, "0.03837 ± 0.00012"),
        (1834.2, 460, "1800 ± 500"),
        (-0.00001, 0.003, "0.000 ± 0.003"),
        (7.123e-9, 4e-11, "7.12e-9 ± 0.04e-9"),
        (0.09, 0, "0.09"),
        (np.nan, np.nan, "–"),
    ],
)
def test_rounding_to_the_error(value, se, text):
    assert with_error(value, se) == text


def test_logx_shows_lambda_itself(result):
    (ax,) = plots.tradeoff(result, logx=True).axes
    assert (ax.get_xscale(), ax.get_xlabel()) == ("log", "λ")


def test_text_too_large_for_the_size_is_reported(result):
    with pytest.warns(simlab.SimlabWarning, match="font size to 11 or less"):
        plots.losses(result, style="slides", size=(3.4, 2.9))
