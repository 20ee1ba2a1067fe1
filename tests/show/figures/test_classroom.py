"""The figures map, objective and spectrum, animations, and figures in Korean."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import lacking, start, table
from matplotlib.text import Text
from numpy.testing import assert_allclose
from PIL import Image

import simlab
from simlab import plots
from simlab.show.figures.draw import RUN_FIGURES, SWEEP_FIGURES
from simlab.show.figures.text import installed_fonts
from simlab.show.reports.paper.paper import Paper
from simlab.show.text.catalogue import LANGUAGES, catalogue
from simlab.show.text.labels import value_label
from simlab.study.config import catalog
from simlab.study.storage.known_terms import TERMS

pytestmark = pytest.mark.usefixtures("short_checks")

PLANE = "h=linear", "h.w=[2,1]", "inputs.dim=2", "basis=linear", "N=12"


def first_dataset(result):
    rows = result.datasets.query("dataset == 0")
    return rows.filter(like="x").to_numpy(), rows["t"].to_numpy()


@pytest.mark.parametrize("engine", ["monte_carlo", "integrated", "crossed"])
def test_the_map_has_the_moments_of_a_linear_fit(engine):
    result = simlab.run(*PLANE, "grid=3", "L=4000", engine=engine)
    truth, mean, bias2, variance = (a.images[0].get_array() for a in plots.map(result).axes[:4])
    x1, x2 = np.meshgrid(*[np.linspace(0, 1, len(truth))] * 2)
    w = result.weights["mean"].to_numpy()
    assert_allclose(truth, 2 * x1 + x2, atol=1e-6)
    assert_allclose(mean, w[0] + w[1] * x1 + w[2] * x2, atol=1e-6)
    assert variance[0, 0] == pytest.approx(result.weights["sd"][0] ** 2, rel=1e-5)
    assert_allclose(bias2, (mean - truth) ** 2, atol=1e-4)


def test_the_map_of_a_classifier_has_the_bayes_boundary():
    words = "h=sigmoid(9*(x2-x1^2))", "inputs.dim=2", "loss=zero_one", "learner=tree", "grid=3"
    bayes = plots.map(simlab.run(*words, L=10, n_jobs=1)).axes[0].collections[-1]
    x1, x2 = bayes.get_paths()[0].vertices.T
    assert_allclose(x2, x1**2, atol=1e-3)


@pytest.mark.parametrize("intercept", [True, False])
def test_the_objective_has_contours_of_equal_error_and_the_path_of_ridge(intercept):
    result = simlab.run(*PLANE, f"basis.intercept={intercept}", "grid=[0,1,10]", "L=50")
    (x, t), lines = first_dataset(result), plots.objective(result, at=1).axes[0].lines
    x, t = (x - x.mean(axis=0), t - t.mean()) if intercept else (x, t)
    for contour in lines[:9]:
        errors = np.sum((contour.get_xydata() @ x.T - t) ** 2, axis=1)
        assert_allclose(errors, errors[0])
    cloud, path, penalty, *_, best = (line.get_xydata() for line in lines[9:])
    solutions = [np.linalg.solve(x.T @ x + value * np.eye(2), x.T @ t) for value in (0, 1, 10)]
    assert_allclose(path, solutions)
    assert_allclose(np.linalg.norm(penalty, axis=1), np.linalg.norm(solutions[1]))
    assert (len(cloud), cloud[0].tolist()) == (50, pytest.approx(solutions[1], rel=1e-6))
    assert_allclose(best, [[2, 1]])


def test_the_spectrum_has_the_eigenvalues_and_the_shares_of_ridge():
    words = "h=linear", "inputs.dim=8", "basis=linear", "basis.intercept=false", "N=5"
    result = simlab.run(*words, "grid=0.5", "L=2")
    (x, _), (left, right) = first_dataset(result), plots.spectrum(result).axes
    expected = np.maximum(np.linalg.eigvalsh(x.T @ x)[::-1], 0)
    points, zeros, lifted = (line.get_xydata() for line in left.lines)
    assert_allclose(points[:, 1], expected[:5])
    assert zeros[:, 0].tolist() == [6, 7, 8]
    assert_allclose(lifted[:, 1], expected + 0.5)
    assert_allclose(right.lines[0].get_ydata(), expected / (expected + 0.5), atol=1e-12)


@pytest.mark.parametrize(
    ("figure", "words", "options", "message"),
    [
        ("map", "grid=1", {}, "Set inputs.dim=2"),
        ("objective", "grid=1", {}, "more points than weights"),
        ("objective", "basis=spline basis.M=6 grid=1", {}, "depend on each other"),
        ("objective", "basis.M=3 grid=1", {"weights": "0,5"}, "only 0 to 2"),
        ("objective", "basis.M=3 grid=1", {"weights": "1,1"}, "two different weights"),
        ("spectrum", "learner=knn", {}, "Choose one of these learners"),
    ],
)
def test_an_unsuitable_run_is_refused_with_the_reason(figure, words, options, message):
    with pytest.raises(simlab.InputError, match=message):
        getattr(plots, figure)(simlab.run(*words.split(), L=4), **options)


def test_one_datasets_root_errors_are_those_of_its_fit():
    result = simlab.run("grid=[0.1,1,10]", "L=5")
    figure = plots.tradeoff(result, dataset=3, terms="sqrt(train_error),sqrt(expected_loss)")
    own = np.sqrt(result.records.query("dataset == 3")[["train_error", "loss"]].to_numpy())
    assert_allclose([line.get_ydata() for line in figure.axes[0].lines[:2]], own.T)


@pytest.mark.system
def test_an_animation_has_a_frame_for_each_dataset_or_grid_value(cli, refused):
    simlab.run("grid=[0.1,1,10]", "L=4", out="run", figures=False)
    for flags, frames in (([], 4), (["--along", "grid"], 3)):
        assert cli("plot", "run", "--format", "gif", "--size", "4x2", *flags).status == 0
        for name in ("dataset", "fits"):
            with Image.open(f"run/figures/{name}.gif") as image:
                assert image.n_frames == frames
    assert "only for dataset and fits" in refused(
        "plot", "run", "--format", "gif", "--only", "losses"
    )


def test_a_paper_files_defaults_yield_to_each_runs_own_settings():
    Path("paper.yaml").write_text(
        "defaults: {L: 30, N: 9, beta: 4, lambda: 2, basis: {kind: spline, degree: 2}}\n"
        "runs:\n  a: &a {seed: 3}\n  b: {<<: *a, noise.sd: 1, grid: 5, basis: fourier}\n"
        "  c: {study: prml, sweep: {N: [5, 6]}}\n"
    )
    a, b, c = (plan.jobs[0].config for plan in Paper.read(Path("paper.yaml")).plans.values())
    assert (a["N"], a["noise"]["beta"], a["grid"], a["basis"]["degree"]) == (9, 4, 2, 2)
    assert (b["seed"], b["noise"]["sd"], b["grid"], b["basis"]["kind"]) == (3, 1, 5, "fourier")
    assert (c["N"], c["L"], c["inputs"]["kind"]) == (5, 30, "grid")


# Symbols and abbreviations, which Korean texts keep.
KEPT = {"ln", "GCV", "Cp", "RMSE", "LOO", "ReLU", "SNR", "tanh", "sklearn"}


def english_in(texts):
    return {
        word for text in texts for word in re.findall("[A-Za-z]{2,}", re.sub(r"\$.*\$", "", text))
    } - KEPT


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_a_language_has_every_term_and_option(language):
    options = [
        value_label(g, name)
        for g in ("basis", "learner", "noise", "inputs")
        for name in catalog.options(g)
    ]
    words = catalogue(language)
    assert (
        english_in(map(words.translate, [*options, *(term.label for term in TERMS.values())]))
        == set()
    )
    for english, translation in words.phrases.items():
        assert set(re.findall(r"\{.*?\}", english)) == set(re.findall(r"\{.*?\}", translation))


@pytest.mark.system
def test_no_figure_in_korean_has_an_english_word():
    few = {"L": 40, "n_jobs": 1}
    results = [
        simlab.run("degree=9", "basis=polynomial", "N=14", "grid=[0,1e-9,1]", **few),
        simlab.run(*PLANE, "learner=gradient_descent", "grid=[1,9]", "engine=crossed", **few),
        simlab.run(
            "h=x1", "inputs.dim=2", "loss=zero_one", "learner=tuned", "learner.of=tree", **few
        ),
        simlab.run("learner=bayes", "grid=1", **few),
        simlab.decompose("ridge", *table(80), grid=[1, 9], **few),
        simlab.run("-m", "basis=gaussian,spline", "grid=[0.1,1]", **few),
        simlab.run("-m", "N=10,20,40", "noise=gaussian,laplace", "grid=[0.1,1]", **few),
        simlab.solve("grid=1", key="N", until="excess_loss<0.03", within=(10, 99), rtol=0.5),
        simlab.decompose_estimates({"b": np.arange(40) / 9, "b_se": 1}, {"b": 2}),
    ]
    drawn, texts = set(), []
    for result in results:
        names = {simlab.Result: RUN_FIGURES, simlab.Sweep: SWEEP_FIGURES}
        for name in names.get(type(result), ["solution"]):
            try:
                figure = getattr(plots, name)(result, lang="ko")
            except simlab.InputError:
                continue
            drawn.add(name)
            texts += [text.get_text() for text in figure.findobj(Text)]
            plots.pyplot.close(figure)
    assert drawn == {*RUN_FIGURES, *SWEEP_FIGURES}
    assert english_in(texts) == set()
    labelled = plots.tradeoff(results[0], lang="ko", labels={"variance": "noise"})
    assert {"noise", "잡음"} < {text.get_text() for text in labelled.legends[0].texts}


@pytest.mark.system
def test_a_font_without_a_minus_sign_still_has_negative_ticks():
    if "NanumGothic" not in installed_fonts():
        lacking("NanumGothic")
    simlab.run("grid=1", "L=4", out="run", figures=False)
    flags = "--only", "fits", "--font", "NanumGothic", "--style", "slides", "--format", "pdf"
    done = start("plot", "run", *flags)
    assert done.communicate()[1] == ""
