import matplotlib.pyplot as plt
import numpy as np
import pytest
import seaborn as sns
from helpers import table, term
from legibility import assert_legible, legend
from numpy.testing import assert_allclose
from sklearn.neighbors import KNeighborsRegressor

import simlab
from simlab import plots

pytestmark = pytest.mark.usefixtures("short_checks")

NAME = "<b>50% & $x_1$ #1</b>"


@pytest.fixture(scope="module")
def result():
    return simlab.run("grid=[0,exp(linspace(-3,3,13))]", "inputs=stratified", "basis.M=10")


@pytest.fixture(scope="module")
def sweep():
    return simlab.run(
        "-m", "N=10,20,40", "noise.sd=0.1,0.3", "basis.M=8", "grid=logspace(-2,1,7)", "L=100"
    )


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
    lines, points, bands = ax.lines[:5], ax.lines[5:10], ax.collections[0::2]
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


@pytest.mark.system
def test_fits_at_the_books_values():
    figure = plots.fits(simlab.run("prml"))
    assert [ax.get_title() for ax in figure.axes] == ["ln λ = 2.6", "ln λ = −0.31", "ln λ = −2.4"]
    assert [len(ax.lines) for ax in figure.axes] == [22] * 3


@pytest.mark.system
def test_the_best_loss_against_a_swept_number(sweep):
    figure = plots.best(sweep, terms=["excess_loss"])
    assert [ax.get_title() for ax in figure.axes] == ["noise sd = 0.1", "noise sd = 0.3"]
    x, y = figure.axes[1].lines[0].get_data()
    assert_allclose(x, [10, 20, 40])
    assert figure.axes[1].get_xscale() == "log"
    assert_allclose(y, [term(run, "excess_loss").min() for run in sweep.runs[1::2]])


def test_the_heat_map_holds_the_losses(sweep):
    cells = plots.heatmap(sweep).axes[0].collections[0].get_array()
    assert_allclose(cells, [term(run, "excess_loss") for run in sweep.runs[::2]])


@pytest.mark.system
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


def data_lines(ax):
    return [line for line in ax.lines if line.get_linestyle() != "None" and len(line.get_xdata())]


@pytest.mark.system
def test_six_plots_on_a_small_grid_work_with_the_usual_recipes(result, sweep):
    figure, axes = plt.subplots(2, 3, figsize=(7, 4.5), layout="constrained")
    drawings = [(plots.tradeoff, result), (plots.losses, result), (plots.dataset, result)]
    drawings += [(plots.curves, sweep), (plots.weights, result)]
    for ax, (draw, shown) in zip(axes.flat, drawings, strict=False):
        draw(shown, ax)
    plots.best(sweep, axes[1, 2], hue="noise.sd")
    figure.draw_without_rendering()
    assert min(ax.get_position().width for ax in axes.flat) > 0.2
    assert axes[0, 0].get_legend_handles_labels()[1][:2] == ["bias²", "variance"]
    sns.move_legend(axes[0, 0], "upper left")
    for ax in axes.flat:
        ax.get_legend().remove()
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    assert_legible(figure)


def test_a_second_plot_on_one_axes_keeps_the_first_in_view(result):
    _, ax = plt.subplots()
    ax.plot([0, 1], [0.5, 2], label="mine")
    plots.tradeoff(result, ax, terms=["variance"])
    assert ax.get_ylim()[1] >= 2
    assert [text.get_text() for text in ax.get_legend().get_texts()][:2] == ["mine", "variance"]


def test_two_keys_get_colours_and_dashes(sweep):
    figure = plots.curves(sweep)
    assert legend(figure) == ["N = 10", "N = 20", "N = 40", "noise sd = 0.1", "noise sd = 0.3"]
    lines = data_lines(figure.axes[0])
    assert [
        len({get(line) for line in lines}) for get in (plt.Line2D.get_color, plt.Line2D.get_ls)
    ] == [3, 2]
    for line, run in zip(lines, sweep, strict=True):
        assert_allclose(line.get_ydata(), term(run, "excess_loss"))


def test_rows_and_columns(sweep):
    figure = plots.curves(sweep, row="noise.sd", col="N", labels={"noise.sd": "σ"}, legend=False)
    assert [ax.get_title() for ax in figure.axes[2:4]] == ["σ = 0.1, N = 40", "σ = 0.3, N = 10"]
    assert_allclose(data_lines(figure.axes[3])[0].get_ydata(), term(sweep.runs[1], "excess_loss"))
    assert not figure.legends


def test_x_may_be_a_formula_of_keys_beside_a_reference_curve(sweep):
    options = {"x": "basis.M/N", "hue": "noise.sd", "curves": {"theory": "0.09*x"}}
    (ax,) = plots.best(sweep, terms=["variance"], **options).axes
    *found, reference = data_lines(ax)
    assert_allclose([line.get_xdata() for line in found], [[0.2, 0.4, 0.8]] * 2)
    assert_allclose(reference.get_ydata(), 0.09 * reference.get_xdata())
    assert ax.get_xlabel() == "M/N"


@pytest.mark.parametrize("name", ["curves", "best", "heatmap", "differences", "fits", "dataset"])
@pytest.mark.system
def test_a_figure_of_a_sweep_takes_a_list_of_results(name):
    runs = [simlab.run(N=N, L=30, grid=[0.1, 1]) for N in (10, 20, 40)]
    figure = getattr(plots, name)(runs)
    assert_legible(figure)
    texts = {text.get_text() for text in figure.findobj(plt.Text)}
    assert any(text.startswith(("N = 10", "points per dataset")) for text in texts)


def test_a_bias_of_0_is_no_cliff():
    exact = ("h=x", "noise.sd=0.01", "inputs=grid", "engine=integrated", "learner=least_squares")
    figure = plots.best(simlab.run("-m", *exact, "basis=polynomial", "degree=0,1,2,3"))
    (ax,) = figure.axes
    assert ax.get_yscale() == "log"
    assert min(np.nanmin(line.get_ydata()) for line in data_lines(ax)) >= ax.get_ylim()[0]
    assert "0, or under the scale" in legend(figure)


@pytest.mark.system
def test_an_unreliable_bias_far_under_0_is_shown():
    words = "-m learner=least_squares basis=polynomial,gaussian,spline,fourier L=100"
    sweep = simlab.run(*words.split())
    least = min(term(run, "bias2")[0] for run in sweep)
    assert plots.best(sweep).axes[0].get_xlim()[0] < least < -1


def test_at_and_terms_are_drawn_as_asked(result):
    figure = plots.pointwise(result, at=[0, 20, 1], terms=["excess_loss"])
    titles = [ax.get_title().partition(" (")[0] for ax in figure.axes]
    assert (titles, legend(figure)) == (["λ = 0", "ln λ = 3", "ln λ = 0"], ["excess loss"])


@pytest.mark.system
def test_the_legend_says_which_terms_of_the_0_1_loss_add_up():
    result = simlab.run("loss=zero_one", "h=x", "learner=knn", "grid=[1,5]", L=30, n_jobs=1)
    assert {"bias + net variance", "variance (not in the sum)"} < set(
        legend(plots.tradeoff(result))
    )


def test_a_dollar_is_mathematics_only_if_asked(result):
    labels = {"bias2": "$b^2$"}
    assert legend(plots.tradeoff(result, labels=labels))[0] == r"\$b^2\$"
    assert legend(plots.tradeoff(result, labels=labels, math=True))[0] == "$b^2$"
    named = [simlab.run(name=name, L=30, grid=[1, 2], seed=len(name)) for name in ("$a$", "_b")]
    assert legend(plots.curves(named, math=True)) == [r"\$a\$", "_b"]
    with pytest.raises(simlab.InputError, match=r"title: \$\\lamda\$ is not mathematics"):
        plots.tradeoff(result, title=r"$\lamda$", math=True)


def test_a_label_for_nothing_is_reported(result):
    with pytest.warns(simlab.SimlabWarning, match="labels has no effect for bais2"):
        plots.tradeoff(result, labels="bais2=b,variance=v, or spread")


def test_the_dataset_figure_draws_the_stored_points_and_their_residuals(result):
    (ax,) = plots.dataset(result, at=1, dataset=3, residuals=True).axes
    points = result.datasets.query("dataset == 3")
    assert_allclose(ax.lines[0].get_xydata(), points[["x", "t"]])
    w = result.fitted_weights.query("dataset == 3 and value == 1")["weight"].to_numpy()
    phi = np.exp(-((points[["x"]].to_numpy() - np.linspace(0, 1, 9)) ** 2) * 32)
    ends = np.array(ax.collections[0].get_segments())[..., 1]
    assert_allclose(ends, np.column_stack([w[0] + phi @ w[1:], points["t"]]), atol=2e-3)


def test_bimodal_noise_is_shaded_on_both_sides():
    (ax,) = plots.dataset(simlab.run(h=0, noise="bimodal", grid=1, L=30)).axes
    density, t = ax.images[0].get_array()[:, 100], np.linspace(*ax.get_ylim(), 400)
    assert abs(t[density.argmax()]) == pytest.approx(0.27, abs=0.01)
    assert density[np.abs(t).argmin()] < 0.3 * density.max()


def test_the_predictive_band_is_that_of_the_posterior():
    result = simlab.run(learner="bayes", basis="linear", grid=2, N=4, L=30)
    design = np.vander(result.datasets.query("dataset == 0")["x"], 2, increasing=True)
    S = np.linalg.inv(2 * np.eye(2) + design.T @ design / 0.09)
    x, y = plots.dataset(result).axes[0].collections[0].get_paths()[0].vertices.T
    assert np.ptp(y[x == 0]) == pytest.approx(2 * 1.96 * np.sqrt(0.09 + S[0, 0]), rel=1e-4)


def test_the_weights_of_gradient_descent_lead_to_least_squares():
    words = ("basis=legendre", "degree=2", "L=40")
    (ax,) = plots.weights(simlab.run(*words, "learner=gradient_descent")).axes
    marks = [
        line.get_ydata()[0]
        for line in ax.lines
        if line.get_marker() == "<" and len(line.get_ydata())
    ]
    assert_allclose(marks, simlab.run(*words, "learner=least_squares").weights["mean"])
    assert_allclose([line.get_ydata()[-1] for line in data_lines(ax)], marks, atol=1e-6)


@pytest.mark.system
def test_no_run_drops_out_of_a_figure_in_silence():
    sweep = simlab.run("-m", "learner=ridge,knn", "basis.M=3,4", L=30, grid=[1, 5], n_jobs=1)
    assert len(plots.best(sweep).axes[0].get_yticklabels()) == 3
    with pytest.warns(simlab.SimlabWarning, match="leaves out learner=knn, which has no basis.M"):
        plots.best(sweep, x="basis.M")
    on_table = simlab.decompose(
        KNeighborsRegressor(), *table(80), param="n_neighbors", grid=[1, 5], L=30, n_jobs=1
    )
    both = [sweep.runs[2], on_table]
    lines = data_lines(plots.curves(both).axes[0])
    assert_allclose(
        [line.get_ydata() for line in lines], [term(run, "expected_loss") for run in both]
    )
    assert {"bias²", "bias² + noise", "expected loss"} < set(legend(plots.best(both)))


def test_the_theory_is_drawn_as_thin_lines():
    figure = plots.tradeoff(
        simlab.run(h="linear", inputs={"kind": "normal", "dim": 5}, basis="linear", L=30)
    )
    assert {"bias², theory", "variance, theory"} < set(legend(figure))
    widths = sorted(
        line.get_linewidth() for line in data_lines(figure.axes[0]) if len(line.get_xdata()) > 2
    )
    assert widths[1] == widths[2] / 2
