"""Any term on any axis: formulas, the grid as a key, slopes, heat maps and paths."""

from functools import cache

import numpy as np
import pytest
from helpers import term

import simlab
from simlab import plots
from simlab.api.results import unwrap
from simlab.results.formulas import with_formula

pytestmark = pytest.mark.usefixtures("short_checks")


@cache
def sizes():
    return simlab.run("-m", "N=20,40,80", "grid=[0.1,1,10]", "L=60", "n_jobs=1")


def drawn(figure):
    """The points of each line with data, in the order of drawing."""
    lines = figure.axes[0].lines
    return [
        line.get_xydata() for line in lines if len(line.get_xdata()) > 2 and line.get_ls() != "None"
    ]


@pytest.mark.parametrize(
    ("formula", "same", "factor"),
    [
        ("bias2+variance", "excess_loss", 1),
        ("N*variance", "variance", 20),
        ("expected_loss/noise", "expected_loss", 1 / 0.09),
    ],
)
def test_a_formula_has_the_error_of_the_term_that_it_equals(formula, same, factor):
    run = unwrap(sizes()).runs[0]
    found = with_formula(run, "y", formula)
    for column in ("estimate", "se"):
        assert found.column(formula, column) == pytest.approx(
            factor * run.column(same, column), rel=1e-4
        )
    widths = [
        r.column(t, "ci_high") - r.column(t, "ci_low") for r, t in ((found, formula), (run, same))
    ]
    assert widths[0] == pytest.approx(factor * widths[1], rel=0.2)
    assert np.array_equal(found.column("train_error"), run.column("train_error"))


def test_the_interval_of_a_function_of_one_term_is_that_function_of_its_ends():
    run = unwrap(sizes()).runs[0]
    found = with_formula(run, "y", "lambda/sqrt(variance)")
    expected = run.values / np.sqrt(run.column("variance", "ci_high"))
    assert found.column("lambda/sqrt(variance)", "ci_low") == pytest.approx(expected)


def test_the_grid_can_be_a_key():
    figure = plots.curves(sizes(), x="N", hue="lambda", at="0.1,10,best", y="N*variance")
    variances = np.array([term(run, "variance") * run.config["N"] for run in sizes()])
    best = [variances[i, [0.1, 1, 10].index(run.best.value)] for i, run in enumerate(sizes())]
    assert [line[:, 1] for line in drawn(figure)] == [
        pytest.approx(v) for v in (*variances.T[::2], best)
    ]
    assert [t.get_text() for t in figure.legends[0].texts] == ["λ = 0.1", "λ = 10", "λ = best"]
    assert len(plots.best(sizes(), col="grid").axes) == 3


def test_a_term_can_be_on_x():
    run = sizes().runs[0]
    (line,) = drawn(plots.tradeoff(run, x="train_error", y="test_error"))
    assert pytest.approx(np.array([term(run, "train_error"), term(run, "test_error")])) == line.T
    (line,) = drawn(plots.best(sizes(), x="variance", y="bias2", at=1))
    assert sorted(line[:, 0]) == pytest.approx(sorted(term(r, "variance")[1] for r in sizes()))


def test_the_variance_of_a_mean_falls_with_the_slope_minus_one(cli):
    words = "N=10,40,160", "h=0", "learner=least_squares", "basis.M=1", "L=400", "figures=false"
    assert cli("run", "-m", *words, "out=s").status == 0
    out = cli("plot", "s", "--only", "best", "--y", "variance", "--slope").out
    slope, se = map(float, out.rpartition("slope ")[2].split(" ± "))
    assert abs(slope + 1) < 4 * se
    assert se == pytest.approx(np.sqrt(2 / 400) / np.sqrt(2) / np.log(4), rel=0.3)


def test_a_heat_map_over_two_keys_holds_each_runs_term():
    sweep = simlab.run("-m", "N=20,40,80", "basis=gaussian,linear", "grid=1", "L=26", "n_jobs=1")
    axes = plots.heatmap(sweep, x="basis", by="N", y="variance").axes[0]
    expected = np.reshape([term(run, "variance") for run in sweep], (3, 2))
    assert np.asarray(axes.collections[0].get_array()) == pytest.approx(expected)
    assert [label.get_text() for label in axes.get_xticklabels()] == ["Gaussian", "linear"]


def test_the_paths_are_the_records():
    run = sizes().runs[0]
    lines = drawn(plots.paths(run))
    assert lines[7][:, 1] == pytest.approx(run.records.query("dataset == 7")["loss"])
    assert lines[60][:, 1] == pytest.approx(run.records.query("dataset == 0")["train_error"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": "varance/noise"}, "no term or number varance. Did you mean variance"),
        ({"y": "__import__('os')"}, "has no term or number"),
        ({"y": "bias2", "terms": "variance"}, "both say what to show"),
        ({"hue": "lambda", "at": 500}, "is off the grid"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(simlab.InputError, match=message):
        plots.curves(sizes(), **options)
