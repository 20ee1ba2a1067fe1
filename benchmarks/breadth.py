"""Every learner and loss beside its fastest peer, and the time that a given error takes.

A peer is a plain loop that fits scikit-learn's or statsmodels' model at each grid value, and
predicts at 1,000 test points. Each figure is the peer's time for a dataset over simlab's.

Usage: python benchmarks/breadth.py [NAME ...]
"""

import os
import time
from functools import partial
from itertools import product

import numpy as np
from measure import SIMLAB, Figure, command, main, seconds, time_ratio
from sklearn import ensemble, gaussian_process, linear_model, neighbors, svm, tree
from sklearn.decomposition import PCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from statsmodels.nonparametric.kernel_regression import KernelReg
from threadpoolctl import threadpool_limits

import simlab
from simlab.study.config.plan import plan_of

SIZES = {
    "N = 25, one input": "N=25",
    "N = 300, 10 inputs": "N=300 inputs.dim=10 h=friedman1 noise.sd=1",
}
CLASSES = {
    "N = 25, one input": "N=25 h=sigmoid(4*sin(2*pi*x))",
    "N = 300, 10 inputs": "N=300 inputs.dim=10 h=sigmoid(4*(x1+x2*x3-0.75))",
}
TEST_POINTS, SECONDS = 1000, float(os.environ.get("SECONDS_EACH", 1))


class LocalLine:
    def __init__(self, bandwidth):
        self.bandwidth = bandwidth

    def fit(self, x, t):
        self.model = KernelReg(t, x, "c" * x.shape[1], "ll", [self.bandwidth] * x.shape[1])
        return self

    def predict(self, x):
        return self.model.fit(x)[0]


class WithVariance(gaussian_process.GaussianProcessRegressor):
    def predict(self, x):
        return super().predict(x, return_std=True)


def _process(s, kind=gaussian_process.GaussianProcessRegressor):
    return kind(gaussian_process.kernels.RBF(s), alpha=0.09, optimizer=None)


# For each learner, the peer's model at a grid value.
PEERS = {
    "ridge": linear_model.Ridge,
    "least_squares": lambda _: linear_model.LinearRegression(),
    "bayes": linear_model.Ridge,
    "lasso": lambda penalty: linear_model.Lasso(penalty / 50),
    "pcr": lambda k: make_pipeline(PCA(int(np.clip(k, 1, 10))), linear_model.LinearRegression()),
    "kernel_ridge": lambda penalty: KernelRidge(penalty, kernel="rbf", gamma=12.5),
    "gp": _process,
    "local": LocalLine,
    "knn": lambda k: neighbors.KNeighborsRegressor(int(k)),
    "tree": lambda depth: tree.DecisionTreeRegressor(max_depth=int(depth)),
    "forest": lambda depth: ensemble.RandomForestRegressor(20, max_depth=int(depth)),
    "bagging": lambda size: ensemble.BaggingRegressor(n_estimators=int(size)),
    "boosting": lambda size: ensemble.GradientBoostingRegressor(n_estimators=int(size)),
    "sklearn.svm.SVR": lambda _: svm.SVR(),
}
CLASSIFIERS = {
    "knn": lambda k: neighbors.KNeighborsClassifier(int(k)),
    "tree": lambda depth: tree.DecisionTreeClassifier(max_depth=int(depth)),
    "sklearn.linear_model.LogisticRegression": lambda _: linear_model.LogisticRegression(),
}
TUNED = {
    "ridge": (linear_model.Ridge(), "alpha"),
    "kernel_ridge": (KernelRidge(kernel="rbf", gamma=12.5), "alpha"),
    "knn": (neighbors.KNeighborsRegressor(), "n_neighbors"),
    "tree": (tree.DecisionTreeRegressor(), "max_depth"),
}
# Nothing in scikit-learn or statsmodels fits these, so only their times are given.
WITHOUT_A_PEER = ["gradient_descent", "stepwise", "best_subset", "smoothing_spline"]


def _for_a_dataset(run):
    """The time that each further dataset takes. The part `commands` has the cost of the start."""
    run(4)
    start, L = seconds(partial(run, 4)), 12
    while (taken := seconds(partial(run, L)) - start) < max(SECONDS, start) / 2:
        L *= 4
    return taken / (L - 4)


def _ours(words):
    return _for_a_dataset(lambda L: simlab.run(*words, L=L, n_jobs=1))


def _theirs(words, models):
    """The time of the loop for one dataset. It gets the basis for nothing."""
    experiment = plan_of(*words).jobs[0].engine.experiment
    data = experiment.problem.datasets(range(1))
    x, t = data.x[0], data.t[0]
    points = np.random.default_rng(0).random((TEST_POINTS, x.shape[1]))
    if experiment.design:
        x, points = experiment.design(x), experiment.design(points)

    def loop():
        for model in models(experiment.task.grid):
            model.fit(x, t).predict(points)

    first = seconds(loop)
    return first if first > SECONDS / 2 else min(seconds(loop) for _ in range(2))


def _beside_its_peer(what, words, models):
    words = words.split()
    ours = _ours(words)
    return Figure(f"{what} ({1000 * ours:.3g} ms)", _theirs(words, models) / ours, least=2)


def learners():
    for (name, peer), (size, words) in product(PEERS.items(), SIZES.items()):
        yield _beside_its_peer(f"`{name}`, {size}", f"learner={name} {words}", partial(map, peer))
    for size, words in SIZES.items():
        what = f"`gp`, against a peer with the posterior variance too, {size}"
        models = partial(map, partial(_process, kind=WithVariance))
        yield _beside_its_peer(what, f"learner=gp {words}", models)
    for name, (size, words) in product(WITHOUT_A_PEER, SIZES.items()):
        if name != "smoothing_spline" or "inputs.dim" not in words:
            basis = ["basis.M=11"] if name == "best_subset" else []
            yield Figure(
                f"`{name}`, {size}",
                1000 * _ours([f"learner={name}", *basis, *words.split()]),
                " ms",
            )


def losses():
    for (name, peer), (size, words) in product(CLASSIFIERS.items(), CLASSES.items()):
        for loss in ("zero_one", "brier", "log"):
            what = f"`{name.rpartition('.')[2]}`, `{loss}`, {size}"
            yield _beside_its_peer(what, f"learner={name} loss={loss} {words}", partial(map, peer))
    for size, words in SIZES.items():
        words = (
            f"{words.replace('h=friedman1 noise.sd=1', '')} h=exp(x1) noise=poisson loss=poisson"
        )
        words += " learner=sklearn.linear_model.PoissonRegressor"
        models = partial(map, lambda _: linear_model.PoissonRegressor())
        yield _beside_its_peer(f"`PoissonRegressor`, `poisson`, {size}", words, models)


def tuned():
    def search(model, key, grid):
        values = grid.tolist() if key == "alpha" else grid.astype(int).tolist()
        return [GridSearchCV(model, {key: values}, scoring="neg_mean_squared_error")]

    for (name, peer), (size, words) in product(TUNED.items(), SIZES.items()):
        words = f"learner=tuned learner.of={name} learner.by=kfold {words}"
        yield _beside_its_peer(f"Tuned `{name}`, {size}", words, partial(search, *peer))


def tables():
    """Tables of 2.67 N rows, whose default subsamples have N rows. The peer gets the same."""
    for name, (size, words) in product(("ridge", "knn", "tree", "kernel_ridge"), SIZES.items()):
        words = words.split()
        N = int(words[0].removeprefix("N="))
        problem = plan_of(*words[1:], N=8 * N // 3 + 1).jobs[0].engine.experiment.problem
        data = problem.datasets(range(1))
        x, t = data.x[0], data.t[0]
        grid = plan_of(f"learner={name}").jobs[0].engine.experiment.task.grid
        keys = {"grid": grid, "N": N, "n_jobs": 1}
        ours = _for_a_dataset(lambda L: simlab.decompose(name, x, t, L=L, **keys))  # noqa: B023

        def loop(name=name, grid=grid, x=x, t=t, N=N):
            for value in grid:
                PEERS[name](value).fit(x[:N], t[:N]).predict(x[2 * N :])

        theirs = min(seconds(loop) for _ in range(3))
        yield Figure(f"`{name}` on a table, {size} ({1000 * ours:.3g} ms)", theirs / ours, least=2)


def commands():
    """What a user waits for, with the start and the figures, on all cores."""
    for name, (size, words) in product(("ridge", "knn", "tree", "gp"), SIZES.items()):
        run = partial(command, *SIMLAB, "run", f"learner={name}", *words.split(), "L=100")
        yield Figure(f"`simlab run learner={name} L=100`, {size}", seconds(run), " s")


def votes():
    """With several inputs, the 0–1 loss is tested on four times as many nodes by default."""
    for size, words in CLASSES.items():
        L = 3000 if "inputs.dim" not in words else 500
        run = partial(simlab.run, "learner=knn", *words.split(), L=L, n_jobs=1)
        for loss, nodes in product(("zero_one", "brier"), (None, 1024)):
            ratio = time_ratio(partial(run, loss=loss, nodes=nodes), partial(run, nodes=nodes), 3)
            what = f"Neighbours for classes, `{loss}`, against numbers, {size}, nodes={nodes}"
            yield Figure(what, ratio, most=1.5)


def precision():
    """Processor time × squared standard error, on a problem that nothing was tuned on.

    Each is the mean over three seeds. Run it at two commits to compare them. Lower is better.
    """
    problem = "N=200 inputs.dim=8 noise.sd=0.5 h=sin(3*x1*x2)+4*(x3-0.5)^2+2*x4+x5*x6"
    models = ["knn", "kernel_ridge learner.s=1", "gp grid=[0.5,1]", "sklearn.svm.SVR"]
    models += ["local grid=[0.1,0.4]", "forest"]
    for model, L in product(models, (30, 100, 1000)):
        words = f"learner={model} {problem}".split()
        simlab.run(*words, L=2, n_jobs=1)
        products = sum(_time_and_squared_errors(words, L, seed) for seed in range(3)) / 3
        for term, value in products.items():
            yield Figure(f"`{model}`, L = {L:,}, `{term}`", 1e6 * value, "·10⁻⁶ s")


def _time_and_squared_errors(words, L, seed):
    start = time.process_time()
    result = simlab.run(*words, L=L, seed=seed, n_jobs=1)
    taken = time.process_time() - start
    rows = result.decomposition[result.decomposition["value"] == result.best.value]
    return taken * rows.set_index("term")["se"][["excess_loss", "bias2", "variance"]] ** 2


if __name__ == "__main__":
    with threadpool_limits(1):
        main(learners, losses, tuned, tables, commands, votes, precision)
