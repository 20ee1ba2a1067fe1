"""Speed, as ratios of times in one run. Usage: python benchmarks/speed.py [NAME ...]"""

import statistics
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from measure import SIMLAB, Figure, command, main, repeated, seconds, time_ratio
from mlxtend.evaluate import bias_variance_decomp
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

import simlab

LAMBDAS = np.exp(np.linspace(-3, 3, 61))
# Whole calls of simlab.run are timed, with their set-up, errors and diagnostics.
one_core = partial(simlab.run, n_jobs=1)


def default_datasets(count, N=25):
    """The design matrices and the targets of the default problem."""
    rng = np.random.default_rng(0)
    x = rng.random((count, N))
    bumps = np.exp(-(((x[..., None] - np.linspace(0, 1, 24)) * 23) ** 2) / 2)
    targets = np.sin(2 * np.pi * x) + 0.3 * rng.normal(size=x.shape)
    return np.concatenate([np.ones((count, N, 1)), bumps], axis=2), targets


def ridge():
    L, few = 30_000, 30
    designs, targets = default_datasets(L)
    (test,), (truth,) = default_datasets(1, N=201)

    def svd():
        for batch in np.split(designs, L // 500):
            np.linalg.svd(batch, full_matrices=False)

    def loop():
        for design, t in zip(designs[:few], targets[:few], strict=True):
            for value in LAMBDAS:
                Ridge(value).fit(design[:, 1:], t).predict(test[:, 1:])

    def mlxtend():
        data = designs[0, :, 1:], targets[0], test[:, 1:], truth
        for value in LAMBDAS:
            bias_variance_decomp(Ridge(value), *data, loss="mse", num_rounds=few)

    ours = partial(one_core, L=L)
    one_core()
    yield Figure("Ridge at 61 values of λ, against the bare SVD", time_ratio(ours, svd), most=2)
    for name, rival in (("A loop over scikit-learn's Ridge", loop), ("mlxtend", mlxtend)):
        ratio = time_ratio(rival, ours) * L / few
        yield Figure(f"{name}, against ridge, per dataset", ratio, least=300)


def learners():
    plain = partial(one_core, L=15_000)
    plain()
    for what, words, most in (
        ("Gradient descent", "learner=gradient_descent grid=round(logspace(1,4,61))", 1.5),
        ("Bayes", "learner=bayes", 1.5),
        ("λ by leave-one-out", "learner=tuned learner.by=loo", 3),
        ("λ by GCV", "learner=tuned learner.by=gcv", 3),
        ("λ by the evidence", "learner=tuned learner.by=evidence", 3),
    ):
        ratio = time_ratio(partial(plain, *words.split()), plain)
        yield Figure(f"{what}, against ridge", ratio, most=most)


def many_inputs():
    words = ("h=linear", "inputs=normal", "inputs.dim=400", "N=200", "basis=linear")

    def run(L, rho=0.5):
        return partial(simlab.run, *words, f"inputs.cov={rho}^abs(i-j)", L=L, n_jobs=1)

    design = np.random.default_rng(0).normal(size=(200, 401))
    run(2)()
    with threadpool_limits(1):
        svd = partial(np.linalg.svd, design, full_matrices=False)
        ratio = time_ratio(run(200), lambda: [svd() for _ in range(200)], 5)
    yield Figure(
        "N = 200, 400 correlated inputs, 61 λ: a run, against the bare SVDs", ratio, most=1.3
    )
    setup = np.median([seconds(run(2, rho)) for rho in (0.1, 0.2, 0.3, 0.4, 0.6)])
    yield Figure("… a whole run at L = 2, with its set-up", setup, " s", most=0.5)


def smoothers():
    """Per dataset. With an argument that changes nothing, knn goes through scikit-learn."""
    grid, rbf = {"grid": np.logspace(-3, 1, 30)}, KernelRidge(kernel="rbf", gamma=12.5)
    cases = (
        (
            "Kernel ridge at 30 λ",
            {"learner": "kernel_ridge"} | grid,
            {"learner": rbf, "param": "alpha"} | grid,
            40,
        ),
        ("Neighbours at 10 k", {"learner": "knn"}, {"learner": "knn", "learner.params.p": 2}, 10),
    )
    for what, own, theirs, least in cases:
        one_core(**own, L=2)
        ratio = time_ratio(
            partial(one_core, **theirs, N=50, L=100), partial(one_core, **own, N=50, L=1000), 3
        )
        yield Figure(f"{what}: scikit-learn's, against simlab's own", 10 * ratio, least=least)


def integrated():
    """Each engine runs for as many datasets as it needs for one and the same standard error."""
    run = partial(one_core, "basis.s=0.1", "grid=exp(-0.3)")

    def variance_per_dataset(engine):
        # From the datasets' own losses, which measure it more finely than one run's error does.
        return np.var([run(engine=engine, L=10_000, seed=s).losses["loss"] for s in range(10)])

    fewer = variance_per_dataset("monte_carlo") / variance_per_dataset("integrated")
    L = 10_000
    ratio = time_ratio(partial(run, L=round(fewer * L)), partial(run, engine="integrated", L=L))
    yield Figure("Monte Carlo's datasets for an error, against the integrated engine's", fewer)
    yield Figure("Monte Carlo's time for that error, against the same", ratio, least=15)


def timed(estimator):
    """A subclass that adds up the time in its own fit and predict."""

    class Timed(estimator):
        spent = 0

        def fit(self, x, t):
            Timed.spent += seconds(partial(super().fit, x, t))
            return self

        def predict(self, x):
            fits, predict = [], super().predict
            Timed.spent += seconds(lambda: fits.append(predict(x)))
            return fits[0]

    return Timed


def estimators():
    for estimator, grid, L in (
        (DecisionTreeRegressor, "arange(1,9)", 3000),
        (GradientBoostingRegressor, [1, 2, 3], 100),
    ):
        model = timed(estimator)
        run = partial(one_core, "learner.param=max_depth", learner=model(), grid=grid)
        run(L=2)
        model.spent = 0
        ratio = seconds(partial(run, L=L)) / model.spent
        yield Figure(f"{estimator.__name__}, against its own fit and predict", ratio, most=1.15)


def functions():
    def line(rng, n):
        x = rng.normal(size=(n, 3))
        return x, x.sum(axis=1) + rng.normal(size=n), {"slope": 1}

    def least_squares(x, t):
        inverse = np.linalg.inv(x.T @ x)
        w = inverse @ x.T @ t
        noise = np.sum((t - x @ w) ** 2) / (len(t) - len(w))
        return {"slope": w[0], "slope_se": np.sqrt(noise * inverse[0, 0])}

    def loop(L):
        rng = np.random.default_rng(0)
        return [least_squares(*line(rng, 100)[:2]) for _ in range(L)]

    ours = partial(one_core, data=line, learner=least_squares, N=100)
    ours(L=2)
    for L in (10_000, 100_000):
        what = f"Least squares as a plain function, L = {L:,}, against a bare loop"
        yield Figure(what, time_ratio(partial(ours, L=L), partial(loop, L)), most=1.5)


def cores():
    """Whole commands, so that the workers' start counts."""
    for what, words in (
        ("Ridge, L = 400,000", "L=400000"),
        ("Trees, L = 140,000", "learner=tree L=140000"),
        ("Boosting, L = 100", "learner=boosting grid=[300,700,1500] L=100"),
        ("Less boosting, L = 100", "learner=boosting grid=[100,200,500] L=100"),
        ("XGBoost, L = 2,400", "learner=xgboost.XGBRegressor L=2400"),
    ):
        run = partial(command, *SIMLAB, "run", "figures=false", *words.split())
        pairs = [[seconds(partial(run, f"n_jobs={n}")) for n in (1, 2)] for _ in repeated(5)]
        alone = statistics.median(one for one, _ in pairs)
        ratio = statistics.median(one / two for one, two in pairs)
        yield Figure(f"{what}: one core ({alone:.0f} s), against two", ratio, least=1.75)


def ceiling():
    """What two cores can give here, where they share a cache and the memory bus."""
    run = partial(command, *SIMLAB, "run", "figures=false", "n_jobs=1")

    def halves():
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(run, ["L=200000"] * 2))

    what = "Ridge, L = 400,000: one core, against two separate commands with half each"
    yield Figure(what, time_ratio(partial(run, "L=400000"), halves, 5))


def tables():
    X, y = make_friedman1(7500, noise=1, random_state=0)
    train, test = slice(5000), slice(5000, None)
    model, fits = DecisionTreeRegressor(), 700
    theirs = partial(bias_variance_decomp, model, X[train], y[train], X[test], y[test], "mse")
    given = {"X_test": X[test], "y_test": y[test], "sampling": "bootstrap"}
    ours = partial(simlab.decompose, model, X[train], y[train], **given, N=5000, L=fits, n_jobs=2)

    def halves():
        with ProcessPoolExecutor(2) as pool:
            list(pool.map(theirs, [fits // 2] * 2))

    times = np.array(
        [[seconds(each) for each in (ours, partial(theirs, fits), halves)] for _ in repeated(5)]
    )
    slow = times[:, 1]
    what = f"mlxtend on a table ({np.median(slow):.0f} s), against simlab on two cores"
    yield Figure(what, np.median(slow / times[:, 0]), least=1.8)
    yield Figure("The same, against two processes with half each", np.median(slow / times[:, 2]))


def start():
    run = partial(command, *SIMLAB, "run", "figures=false")
    imports = partial(command, sys.executable, "-c", "import numpy, pandas, hydra")
    run()
    what = "`simlab run figures=false`, against importing numpy, pandas and hydra"
    yield Figure(what, time_ratio(run, imports), most=3)
    with_figures = partial(command, *SIMLAB, "run")
    yield Figure(
        "`simlab run`, against `figures=false`", time_ratio(with_figures, run, 15), most=2.3
    )


def sweep():
    keys = {"N": [15, 25, 50], "basis.M": [10, 15, 25], "seed": [0, 1, 2, 3]}
    words = [f"{key}={','.join(map(str, values))}" for key, values in keys.items()]
    Path("idle.py").write_text(
        "import hydra\nhydra.main(version_base=None)(lambda config: None)()\n"
    )
    hydra = partial(command, sys.executable, "idle.py", "-m", *(f"+{word}" for word in words))
    ours = partial(command, *SIMLAB, "run", "-m", *words, "figures=false")

    def simulations():
        return sum(run.info["seconds"] for run in simlab.run("-m", *words))

    ratio = statistics.median(seconds(ours) / (seconds(hydra) + simulations()) for _ in range(3))
    what = "A sweep of 36 jobs, against an idle Hydra sweep plus the simulations"
    yield Figure(what, ratio, most=1.5)


def plotting():
    for L in (1000, 10**6):
        simlab.run(L=L, out=str(L), figures=False)
    long, short = (partial(command, *SIMLAB, "plot", str(L)) for L in (10**6, 1000))
    yield Figure("Plotting L = 1,000,000, against L = 1,000", time_ratio(long, short), most=1.15)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(
            ridge,
            learners,
            many_inputs,
            smoothers,
            integrated,
            estimators,
            functions,
            cores,
            ceiling,
            tables,
            start,
            sweep,
            plotting,
        )
