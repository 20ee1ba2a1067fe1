"""Kernel methods and smoothers, against other libraries and exact answers."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import (
    assert_same_numbers,
    assert_same_terms,
    assert_within_errors,
    datasets,
    engine_for,
    fitted,
    table,
    term,
    warned,
)
from legibility import assert_legible
from numpy.testing import assert_allclose
from scipy.interpolate import make_smoothing_spline
from sklearn.decomposition import PCA
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import simlab
from simlab.core.points import Points
from simlab.learners.smoothers.distances import Distances
from simlab.learners.smoothers.nearest import BatchedNeighbours

KERNELS = {"rbf": RBF} | {f"matern{n}2": lambda s, n=n: Matern(s, nu=n / 2) for n in (1, 3, 5)}
SMOOTHERS = ("kernel_ridge", "gp", "local", "smoothing_spline", "pcr")
EXACT = ("inputs=grid", "engine=integrated")


def assert_fits_as(other, *words, dim=1, atol=1e-8, **keys):
    """`other(x, t, at, value)` predicts. The points reach beyond the data."""
    engine = engine_for(*words, f"inputs.dim={dim}", "h=sin(5*x1)", **keys)
    data = datasets(engine, range(3))
    at = np.random.default_rng(0).uniform(-0.2, 1.2, (40, dim))
    (found,) = fitted(engine, data).predict(Points(at))
    for x, t, rows in zip(data.x, data.t, found.y.values(), strict=True):
        assert_allclose(
            rows, [other(x, t, at, value) for value in engine.experiment.task.grid], atol=atol
        )


def repeated(rng, n):
    return rng.integers(0, 6, (n, 1)) / 5


@pytest.mark.parametrize("dim", [1, 3])
@pytest.mark.parametrize("name", KERNELS)
def test_kernel_ridge_and_the_gaussian_process_against_scikit_learn(name, dim):
    def ridge(x, t, at, value):
        return KernelRidge(value, kernel=KERNELS[name](0.3)).fit(x, t).predict(at)

    def process(x, t, at, s):
        prior, noise = ConstantKernel(4) * KERNELS[name](s), (0.1 + x[:, 0]) ** 2
        return GaussianProcessRegressor(prior, alpha=noise, optimizer=None).fit(x, t).predict(at)

    kernel = f"learner.kernel={name}"
    assert_fits_as(
        ridge, "learner=kernel_ridge", kernel, "learner.s=0.3", "grid=[0.001,1]", dim=dim
    )
    assert_fits_as(
        process,
        "learner=gp",
        kernel,
        "learner.amplitude=2",
        "noise.sd=0.1+x1",
        "grid=[0.1,2]",
        dim=dim,
    )


@pytest.mark.parametrize("seed", range(8))
def test_large_kernel_matrices_against_plain_inverses(seed):
    """From 64 points on, kernel ridge has no eigenvectors unless it is asked for them."""
    rng = np.random.default_rng(seed)
    N, dim, s = rng.integers(64, 130), rng.integers(1, 9), np.exp(rng.uniform(-4, 1.5))
    grid = [1e-4, 0.1, 30, 1e12]
    keys = {"N": int(N), "grid": grid, "inputs.dim": int(dim), "learner.s": float(s)}
    engine = engine_for("learner=kernel_ridge", "h=x1", "noise.sd=0.1+x1", **keys)
    data, experiment = datasets(engine, range(2)), engine.experiment
    if seed % 2:
        data = replace(data, row_weights=rng.integers(0, 4, data.t.shape) * 1.0)
    fits = experiment.learner.fit(data, experiment.task)
    at = rng.uniform(-0.2, 1.2, (30, dim))
    at_points, at_inputs = (each.y.values() for each in fits.predict(Points(at), data))
    for row, k in np.ndindex(2, len(grid)):
        x, t = data.x[row], data.t[row]
        weights = np.diag(np.broadcast_to(data.weights, data.t.shape)[row])
        inverse = np.linalg.solve(weights @ RBF(s)(x) + grid[k] * np.eye(N), weights)
        hat = RBF(s)(x) @ inverse
        assert_allclose(at_points[row, k], RBF(s)(at, x) @ inverse @ t, atol=1e-8)
        assert_allclose(at_inputs[row, k], hat @ t, atol=1e-8)
        assert_allclose(fits.leverages().values()[row, k], hat.diagonal(), atol=1e-8)
        assert_allclose(fits.statistics["degrees_of_freedom"][row, k], hat.trace(), rtol=1e-8)


@pytest.mark.parametrize("s", [0.2, 0.4, 0.6])
def test_kernel_interpolation_averages_the_targets_of_a_repeated_point(s):
    def pairs(rng, n):
        return rng.random((n, 6)).repeat(2, axis=0)[:n]

    def interpolant(x, t, at, _):
        return RBF(s)(at, x[::2]) @ np.linalg.solve(RBF(s)(x[::2]), (t[::2] + t[1::2]) / 2)

    words = ("learner=kernel_ridge", f"learner.s={s}", "grid=0")
    assert_fits_as(interpolant, *words, dim=6, inputs=pairs, N=80)


@pytest.mark.parametrize(
    "words",
    [
        "learner=kernel_ridge learner.s=0.1 N=70 grid=[5e-11,1]",
        "learner=gp inputs.dim=3 h=x1 N=30 grid=[0.24,0.25,0.26,0.27,0.28]",
    ],
)
def test_the_way_to_a_fit_does_not_depend_on_its_batch(words):
    engine = engine_for(*words.split())
    at = Points(engine.experiment.problem.shown[:16])

    def y(draws):
        return fitted(engine, datasets(engine, draws)).predict(at)[0].y.values()

    assert np.array_equal(y(range(12)), np.concatenate([y(range(i, i + 1)) for i in range(12)]))


def test_a_process_at_its_own_inputs_against_scikit_learn():
    words = ("learner=gp", "learner.amplitude=2", "noise.sd=0.1+x1", "h=x1", "inputs.dim=3")
    engine = engine_for(*words, grid=[0.1, 2])
    data = datasets(engine, range(1))
    (found,) = fitted(engine, data).predict(data)
    for k, s in enumerate([0.1, 2]):
        model = GaussianProcessRegressor(4 * RBF(s), alpha=data.sd[0] ** 2, optimizer=None)
        mean, sd = model.fit(data.x[0], data.t[0]).predict(data.x[0], return_std=True)
        assert_allclose(found.y.values()[0, k], mean)
        assert_allclose(found.variances["posterior_variance"]().values()[0, k], sd**2)


def test_the_posterior_variance_and_the_coverage_of_a_process():
    result, x = simlab.run("learner=gp", "grid=0.2", *EXACT), np.linspace(0, 1, 25)[:, None]
    model = GaussianProcessRegressor(RBF(0.2), alpha=0.09, optimizer=None).fit(x, 0 * x)
    along = result.pointwise.query("term == 'posterior_variance'")
    assert_allclose(
        along["estimate"], model.predict(along[["x"]].to_numpy(), return_std=True)[1] ** 2
    )
    drawn = simlab.run("learner=gp", "grid=0.2", "inputs=grid", nodes=256, L=400)
    assert_within_errors(drawn, "coverage", term(result, "coverage"))


@pytest.mark.parametrize("inputs", ["uniform", repeated])
def test_the_smoothing_spline_against_scipy(inputs):
    def spline(x, t, at, value):
        knots, place, counts = np.unique(x[:, 0], return_inverse=True, return_counts=True)
        curve = make_smoothing_spline(knots, np.bincount(place, t) / counts, counts, value)
        inside = np.clip(at[:, 0], knots[0], knots[-1])
        return curve(inside) + curve(inside, 1) * (at[:, 0] - inside)

    assert_fits_as(spline, "learner=smoothing_spline", "grid=[1e-5,0.01]", inputs=inputs, atol=1e-6)


@pytest.mark.parametrize(("degree", "dim"), [(0, 1), (1, 1), (3, 1), (1, 3), (2, 2)])
def test_local_polynomials_against_weighted_least_squares(degree, dim):
    def local(x, t, at, bandwidth):
        found = []
        for point in at:
            root = np.exp(-((x - point) ** 2).sum(axis=1) / (4 * bandwidth**2))
            design = PolynomialFeatures(degree).fit_transform(x - point)
            found.append(np.linalg.lstsq(design * root[:, None], t * root)[0][0])
        return found

    assert_fits_as(local, "learner=local", f"learner.degree={degree}", "grid=[0.15,1]", dim=dim)


@pytest.mark.parametrize(("N", "dim"), [(25, 6), (70, 90)])
def test_principal_components_against_scikit_learn(N, dim):
    def pcr(x, t, at, count):
        model = make_pipeline(PCA(int(count), svd_solver="full"), LinearRegression())
        return model.fit(x, t).predict(at)

    assert_fits_as(pcr, "learner=pcr", "basis=linear", "grid=[1,4]", dim=dim, N=N)


@pytest.mark.parametrize(
    ("N", "dim", "inputs"),
    [
        (25, 1, "uniform"),
        (10, 3, "normal"),
        (200, 2, "uniform"),
        (200, 20, "uniform"),
        (30, 1, repeated),
        (200, 1, repeated),
    ],
)
def test_neighbours_against_scikit_learn_with_ties_too(N, dim, inputs):
    def knn(x, t, at, k):
        return KNeighborsRegressor(int(k)).fit(x, t).predict(at)

    assert_fits_as(knn, "learner=knn", "grid=[1,2,10]", dim=dim, N=N, inputs=inputs, atol=1e-12)


@pytest.mark.parametrize("engine", ["monte_carlo", "integrated"])
@pytest.mark.parametrize("inputs", ["uniform", repeated])
def test_batched_neighbours_give_the_terms_of_the_estimator(engine, inputs):
    keys = {"grid": [1, 4], "L": 12, "n_jobs": 1, "engine": engine, "inputs": inputs, "nodes": 256}
    quick, slow = (
        simlab.run("learner=knn", *words, **keys) for words in ([], ["learner.params.p=2"])
    )
    assert engine_for("learner=knn", **keys).workload().vectorized
    # An outside estimator's degrees of freedom are estimated, unless the noise is averaged out.
    for name in slow.info["terms"].keys() - (
        {"degrees_of_freedom"} if engine == "monte_carlo" else set()
    ):
        assert_allclose(term(quick, name), term(slow, name), atol=1e-12)


@pytest.mark.parametrize(
    ("words", "bias2", "variance"),
    [
        ("learner=kernel_ridge grid=0.01", 3.7727556e-5, 0.023165272),
        ("learner=kernel_ridge grid=1", 0.016248714, 0.010183423),
        ("learner=smoothing_spline grid=0.001", 0.0028048816, 0.014843248),
        (
            "N=100 h=2*x learner=local grid=0.1 test.at=0 learner.degree=0",
            0.023490164,
            0.0050094255,
        ),
        ("N=100 h=2*x learner=local grid=0.1 test.at=0", 0, 0.014925091),
    ],
)
def test_exact_answers(words, bias2, variance):
    result = simlab.run(*words.split(), *EXACT)
    assert_allclose(
        [*term(result, "bias2"), *term(result, "variance")], [bias2, variance], rtol=1e-6
    )
    if "spline" in words:
        assert_allclose(term(result, "degrees_of_freedom"), 5.5603813, rtol=1e-6)


@pytest.mark.parametrize("sd", ["0.3", "0.1+x"])
@pytest.mark.parametrize(
    ("name", "value"), list(zip(SMOOTHERS, (0.1, 0.2, 0.1, 0.001, 6), strict=True))
)
@pytest.mark.statistical
@pytest.mark.repeated
def test_the_two_engines_agree(name, value, sd):
    words = (f"learner={name}", f"grid={value}", f"noise.sd={sd}", "inputs=stratified", "N=15")
    drawn, other = simlab.run(*words, L=400), simlab.run(*words, L=100, engine="integrated")
    for each in ("bias2", "variance", "train_error", "degrees_of_freedom"):
        assert_within_errors(drawn, each, term(other, each), term(other, each, "se"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("learner=kernel_ridge grid=0", "lost rank"),
        ("learner=smoothing_spline grid=0", "lost rank"),
        ("learner=local grid=1e-9", "too few distinct points"),
        ("learner=local grid=1e-9 learner.degree=0", ""),
        ("learner=gp grid=[1e-9,1e9] noise.sd=1e-3", ""),
        ("learner=pcr grid=[5,500]", "only 24 components"),
        ("learner=smoothing_spline grid=1 N=1", ""),
        ("learner=kernel_ridge grid=1 learner.s=1e-4", "far under"),
    ],
)
@pytest.mark.statistical
def test_hard_cases_give_a_sound_answer_or_their_cause(words, cause):
    result = simlab.run(*words.split(), inputs=repeated, L=30, nodes=256, test="uniform")
    assert np.isfinite(result.decomposition["estimate"]).all() and not result.info["failed"]
    assert warned(result, cause) or cause in str(result)
    if "grid=0" in words or "local" in words:
        # Each is the mean of the targets at a repeated input.
        plain = simlab.run("learner=local", "learner.degree=0", "grid=1e-3", inputs=repeated, L=30)
        assert_allclose(term(result, "train_error"), term(plain, "train_error"), rtol=1e-6)


@pytest.mark.parametrize("by", ["loo", "gcv"])
@pytest.mark.parametrize("name", ["kernel_ridge", "smoothing_spline", "local", "gp"])
def test_tuning_picks_what_a_plain_loop_would(name, by):
    from dataclasses import replace

    plain = engine_for(f"learner={name}", "inputs=stratified", N=12)
    tuned = engine_for(
        "learner=tuned", f"learner.of={name}", f"learner.by={by}", "inputs=stratified", N=12
    )
    data = datasets(plain, range(4))

    def predicted(data, at):
        return fitted(plain, data).predict(Points(at))[0].y.values()

    if by == "loo":
        others = [data.take(np.delete(np.arange(12), n)) for n in range(12)]
        y = np.concatenate([predicted(part, data.x[:, [n]]) for n, part in enumerate(others)], 2)
        scores = ((y - data.t[:, None]) ** 2).sum(axis=2)
    else:
        units = [replace(data, t=np.tile(unit, (4, 1))) for unit in np.eye(12)]
        trace = sum(predicted(each, data.x)[..., n] for n, each in enumerate(units))
        scores = ((predicted(data, data.x) - data.t[:, None]) ** 2).sum(axis=2) / (12 - trace) ** 2
    assert fitted(tuned, data).choice.tolist() == scores.argmin(axis=1).tolist()


@pytest.mark.parametrize("name", ["local", "pcr"])
@pytest.mark.system
@pytest.mark.repeated
def test_a_tuned_smoother_has_the_loss_of_its_best_fixed_value(cli, name):
    assert cli("run", "learner=tuned", f"learner.of={name}", "L=30", "out=run").status == 0
    fixed = term(simlab.run(learner=name, L=30), "excess_loss")
    assert_allclose(simlab.load("run").choices["excess_loss"], fixed)
    assert "λ" not in str(simlab.load("run"))


@pytest.mark.statistical
def test_they_work_on_a_table():
    x, t = table(200)
    np.savetxt("t.csv", np.column_stack([x, t]), delimiter=",", header="x,t", comments="")
    words = ("data.path=t.csv", "data.target=t", "L=8", "N=40", "n_jobs=1")
    own = simlab.run(*words, "learner=kernel_ridge", "grid=0.1")
    theirs = simlab.run(*words, learner=KernelRidge(0.1, kernel="rbf", gamma=12.5))
    assert_same_terms(own, theirs, rtol=1e-8)
    for more in (
        "gp learner.noise_sd=0.3",
        "local",
        "smoothing_spline",
        "pcr basis=gaussian",
        "tuned learner.of=local",
    ):
        assert term(simlab.run(*words, *f"learner={more}".split()), "expected_loss").min() < 0.2


@pytest.mark.statistical
def test_metrics_and_the_crossed_engine():
    def middle(fit):
        return fit.predict([0.5])

    result = simlab.run(learner="local", grid=[0.1, 0.2], metrics=middle, L=16, nodes=64)
    assert_allclose(
        term(result, "middle"), result.fits.query("x == 0.5").groupby("value")["y"].mean()
    )
    crossed = simlab.run(*EXACT[:1], learner="kernel_ridge", grid=1, engine="crossed", nodes=256)
    assert_within_errors(crossed, "anova_noise", 0.010183423)


@pytest.mark.system
def test_unlike_learners_share_the_axis_of_their_degrees_of_freedom():
    sweep = simlab.run("-m", "learner=kernel_ridge,knn,least_squares", "basis.M=5", L=30)
    figure = simlab.plots.curves(sweep, x="degrees_of_freedom")
    (ax,) = figure.axes
    assert_allclose(ax.lines[1].get_xdata(), 25 / np.arange(10, 0, -1))
    assert_allclose(ax.lines[1].get_ydata(), term(sweep.runs[1], "excess_loss")[::-1])
    for draw in (simlab.plots.tradeoff, simlab.plots.losses):
        assert_legible(figure := draw(sweep.runs[0], x="degrees_of_freedom"))
        assert figure.axes[0].get_xlabel() == "degrees of freedom"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("learner=kernel_ridge N=50000", "GB of memory"),
        ("learner=gp noise.sd=0", "learner.noise_sd"),
        ("learner=gp learner.noise_sd=1e-8", "lost in the rounding"),
        ("learner=tuned learner.of=local lambda=1", "local has no λ"),
        ("learner=local grid=0", "above 0"),
        ("learner=local learner.degree=3 inputs.dim=20 h=x1", "the limit is 66"),
        ("learner=local degree=2", "learner.degree"),
        ("learner=pcr grid=1.5", "whole numbers"),
        ("learner=tuned learner.of=tree learner.by=gcv", "needs the number of parameters"),
        ("learner=tuned learner.of=local learner.by=evidence", "evidence is only for ridge"),
    ],
)
def test_what_cannot_be_fitted_is_refused(refused, words, message):
    assert message in refused("run", *words.split())


def test_an_offset_in_the_inputs_does_not_move_the_neighbours():
    words = ("learner=knn", "grid=[3,13]", "L=10")
    far = simlab.run(*words, "inputs.low=1e8", "inputs.high=100000001", "h=sin(2*pi*(x-1e8))")
    assert_allclose(term(far, "bias2"), term(simlab.run(*words), "bias2"), rtol=1e-2)


def test_tied_components_are_named():
    words = ("learner=pcr", "inputs.dim=2", "h=x1", "basis=linear", *EXACT)
    assert [warned(simlab.run(*words, grid=k), "as large as the next") for k in (1, 2)] == [
        True,
        False,
    ]


def test_a_tuned_run_repeats_with_another_learner():
    simlab.run("learner=tuned", "learner.of=local", "grid=[0.1,0.3]", L=4, out="run", figures=False)
    assert simlab.run("run/config.yaml", "learner.of=gp").info["tuned"] == "s"
    assert simlab.run("run/config.yaml", "learner=ridge").info["tuned"] is None


@pytest.mark.parametrize("bandwidth", [0.12, 0.2, 1])
def test_a_local_line_on_many_inputs_is_weighted_least_squares(bandwidth):
    """The narrowest bandwidth takes most points past the normal equations."""
    engine = engine_for("learner=local", "inputs.dim=8", "h=x1*x2", "N=60", grid=bandwidth)
    data, points = datasets(engine, range(1)), np.random.default_rng(0).random((50, 8))
    found = fitted(engine, data).predict(Points(points))[0].y.values()[0, 0]
    for x, y in zip(points, found, strict=True):
        offsets = data.x[0] - x
        roots = np.exp(-(offsets**2).sum(axis=1) / 4 / bandwidth**2)
        # With its heavy rows first, a QR keeps the digits of the light ones.
        order = np.argsort(-roots)
        q, r = np.linalg.qr((roots[:, None] * np.c_[np.ones(60), offsets])[order])
        assert y == pytest.approx(np.linalg.solve(r, q.T @ (roots * data.t[0])[order])[0], abs=1e-6)


@pytest.mark.parametrize("loss", ["zero_one", "brier", "log"])
def test_the_votes_of_neighbours_are_scikit_learns(loss):
    def chances(x):
        return np.c_[x[:, 0], 1 - x[:, 0], x[:, 1] / 9] / (1 + x[:, 1:] / 9)

    keys = {
        "h": chances,
        "loss": loss,
        "grid": [1, 2, 6],
        "L": 12,
        "metrics": ["accuracy"],
        "n_jobs": 1,
    }
    words = "learner=knn", "inputs.dim=2", "nodes=128", "test.size=50"
    assert type(engine_for(*words, **keys).experiment.learner).__name__ == "BatchedNeighbours"
    plain = simlab.run(*words, "learner.params.leaf_size=30", **keys)
    assert_same_numbers(simlab.run(*words, **keys), plain, rtol=1e-9)


@pytest.mark.parametrize("dim", [1, 3, 40])
def test_squared_distances_keep_their_digits_for_near_points_and_far_from_0(dim):
    rng = np.random.default_rng(dim)
    x = 1e4 + rng.normal(size=(2, 30, dim)) * np.geomspace(1, 1e3, dim)
    near = x[:, :10] + 1e-7 * rng.normal(size=(2, 10, dim))
    points = np.concatenate([x[:, 10:15], near, 1e4 + 300 * rng.normal(size=(2, 20, dim))], axis=1)
    expected = ((points[:, :, None] - x[:, None]) ** 2).sum(axis=3)
    np.testing.assert_allclose(Distances(x).squares(points), expected, rtol=1e-11)
    x[:, 4] = x[:, 3] + 1e-7
    among_inputs = ((x[:, 2:9, None] - x[:, None]) ** 2).sum(axis=3)
    assert_allclose(Distances(x).squares(x[:, 2:9], first=2), among_inputs, rtol=1e-11)


@pytest.mark.parametrize(("N", "dim"), [(300, 1), (300, 10), (64, 30)])
@pytest.mark.parametrize("loss", ["squared", "brier"])
def test_each_way_of_finding_neighbours_gives_scikit_learns_fits(N, dim, loss):
    from sklearn.neighbors import KNeighborsRegressor

    engine = engine_for("learner=knn", "h=x1", f"inputs.dim={dim}", N=N, loss=loss, grid=[1, 7, N])
    assert isinstance(engine.experiment.learner, BatchedNeighbours)
    data = datasets(engine, range(3))
    points = np.random.default_rng(0).random((50, dim))
    found = fitted(engine, data).predict(Points(points))[0].y.values()
    found = found if loss == "squared" else found[..., 1]
    for x, t, own in zip(data.x, data.t, found, strict=True):
        expected = [KNeighborsRegressor(k).fit(x, t).predict(points) for k in (1, 7, N)]
        np.testing.assert_allclose(own, expected, atol=1e-12)
