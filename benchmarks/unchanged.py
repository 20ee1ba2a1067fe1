"""Whether the working tree gives the numbers of an earlier commit.

Usage: python benchmarks/unchanged.py COMMIT
"""

import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from measure import Figure

ROOT = Path(__file__).resolve().parents[1]
FRAMES = ("decomposition", "pointwise", "fits", "losses", "quantiles", "choices", "weights")
SMOOTHERS = ("pcr", "kernel_ridge", "gp", "local", "smoothing_spline")
LOSSES = ("zero_one", "log", "brier")
TWO_INPUTS = "inputs.dim=2 h=sin(3*x1)+x2"
TABLE = "data.path=table.csv data.target=t"
LINEAR = "h=linear inputs=normal inputs.dim=6 basis=linear grid=[0.1,3]"
OWN_CODE = """
def clusters(rng, n):
    return rng.choice([0.2, 0.8], n) + 0.1 * rng.normal(size=n)

def drift(rng, x):
    return 0.2 * rng.normal(size=len(x)) + 0.1 * rng.normal()

def peak(fit):
    return fit.predict([0.2, 0.3]).max() + fit.value + fit.t[0]
"""


def options(group):
    return sorted(path.stem for path in (ROOT / "conf" / group).glob("*.yaml"))


def studies():
    """Every learner, basis, engine, source and loss."""
    for engine in ("monte_carlo", "integrated"):
        common = f"engine={engine} L=120"
        for basis in options("basis"):
            yield f"{common} basis={basis} grid=[0.01,1]"
            yield f"{common} basis={basis} grid=[0.01,1] {TWO_INPUTS}"
        for inputs in options("inputs"):
            yield f"{common} inputs={inputs} grid=[0,1] basis.M=6"
        for noise in options("noise"):
            spread = "h=2+x" if noise == "poisson" else "noise.sd=0.1+x/2"
            yield f"{common} noise={noise} {spread} grid=[0.1,1]"
        for learner in ("least_squares", "gradient_descent", "bayes"):
            yield f"{common} learner={learner} basis.M=8"
            yield f"{common} learner={learner} noise.beta=5+50*x N=10"
            yield f"{common} learner={learner} basis=random_fourier basis.redraw=true basis.M=6"
        yield f"{common} basis=random_relu basis.redraw=true grid=[0.1,1] {TWO_INPUTS}"
        yield f"{common} learner=gradient_descent learner.rate=0.8 grid=[1,10,10000]"
        yield f"{common} learner.scaling=mean learner.penalize_intercept=true rtol=0.2"
        yield f"engine={engine} replay=7 grid=[0.1,1]"
        yield f"engine={engine} L=30 learner=knn grid=[1,4] learner.params.weights=distance"
        yield f"engine={engine} L=30 learner=knn grid=[1,4] inputs=grid"
    for rule in ("loo", "gcv", "kfold", "evidence"):
        yield f"learner=tuned learner.by={rule} L=120"
    yield "learner=tuned basis=random_relu basis.redraw=true L=30"
    presets = {"tree": "[1,3]", "bagging": "[2,3]", "forest": 2, "boosting": 5, "knn": 3, "mlp": 1}
    for learner, grid in (presets | {"lasso": "[0.5,2]"}).items():
        common = f"learner={learner} grid={grid} L=26"
        yield from (common, f"{common} {TWO_INPUTS} nodes=256", f"{common} {TABLE}")
    for loss in LOSSES:
        for learner in ("tree", "knn", "bagging"):
            common = f"loss={loss} learner={learner} grid=[2,3] L=26"
            yield f"{common} h=sigmoid(4*sin(6*x))"
            yield f"{common} data.path=table.csv data.target=city"
        yield f"loss={loss} learner=tree grid=2 L=26 inputs.dim=2 h=x1*x2 nodes=256"
    for basis in options("basis"):
        yield f"{TABLE} basis={basis} basis.M={4 if basis == 'linear' else 26} grid=[0.1,1] L=30"
    for learner in ("least_squares", "gradient_descent", "tuned"):
        yield f"{TABLE} learner={learner} L=30"
    yield f"{TABLE} basis=random_relu basis.redraw=true grid=1 L=30"
    yield f"{TABLE} data.sampling=bootstrap grid=1 L=30 data.test_size=40"
    yield f"{TABLE} data.test_path=table.csv learner=sklearn.svm.SVR L=30"
    yield "data.path=firms.csv data.target=t data.group=firm learner=tree grid=[2,4] L=30"
    yield f"{TABLE} N=150 grid=1 L=30"
    yield f"{TABLE} learner=network grid=[5,20] L=30"
    yield f"{TABLE} learner=gp learner.noise_sd=0.3 grid=[0.3,1] L=30"
    yield "loss=log data.path=table.csv data.target=city data.stratify=true learner=network grid=9"
    for engine in ("monte_carlo", "integrated", "crossed"):
        common = f"engine={engine} L=64"
        for learner in (*SMOOTHERS, "knn"):
            yield f"{common} learner={learner}"
            yield f"{common} learner={learner} inputs=grid noise.sd=0.1+x/2 nodes=256"
        yield f"{common} learner=gp grid=[0.3,1] {TWO_INPUTS} nodes=256"
        yield f"{common} learner=bayes grid=[0.3,1] {TWO_INPUTS}"
        yield f"{common} {LINEAR}"
        yield f"{common} {LINEAR} inputs.cov=0.5^abs(i-j) noise.sd=0.2+abs(x1)"
        yield f"{common} grid=[0.1,1] test.low=0.5 test.high=1.2"
        yield f"{common} grid=[0.1,1] test.low=0.5 {TWO_INPUTS}"
        yield f"{common} grid=[0.1,1] test.at=[0.2,0.9]"
        yield f"{common} grid=[0.1,1] inputs=own.py:clusters"
        yield f"{common} basis=random_fourier basis.redraw=true grid=1 {TWO_INPUTS} nodes=256"
    for engine in ("monte_carlo", "crossed"):
        common = f"engine={engine} L=64"
        yield f"{common} grid=[0.1,1] noise=own.py:drift"
        yield f"{common} learner=network grid=[5,20]"
        yield f"{common} learner=bagging grid=3 {TWO_INPUTS} nodes=128"
        yield f"{common} learner=tuned {TWO_INPUTS}"
        for learner in (
            "grid=[0.1,1]",
            "learner=knn grid=3",
            "learner=tree grid=2",
            "learner=tuned",
        ):
            yield f"{common} {learner} metrics=[own.py:peak]"
    for learner in SMOOTHERS:
        yield f"learner=tuned learner.of={learner} L=40"
        yield f"learner=tuned learner.of={learner} learner.by=gcv L=40"
    yield f"{TABLE} learner=tuned learner.of=kernel_ridge learner.s=2 L=30"
    yield "loss=brier h=sigmoid(6*x-3) learner=network grid=[5,20] L=30"


def results():
    from sklearn.ensemble import VotingRegressor
    from sklearn.linear_model import Ridge
    from sklearn.tree import DecisionTreeRegressor

    import simlab

    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((200, 2)), columns=["a", "b"])
    table["city"] = np.array(["x", "y", "z"])[(2 * table["a"] + rng.random(200)).astype(int)]
    table["t"] = np.sin(5 * table["a"]) + 0.3 * rng.normal(size=200)
    table.to_csv("table.csv", index=False)
    table.assign(firm=np.arange(200) // 3).to_csv("firms.csv", index=False)
    Path("own.py").write_text(OWN_CODE)
    for words in studies():
        yield words, simlab.run(*words.split(), n_jobs=1)
    voting = VotingRegressor([("a", Ridge()), ("b", DecisionTreeRegressor())], weights=[1, 2])
    yield "voting", simlab.run(learner=voting, L=30, n_jobs=1)
    yield "voting on nodes", simlab.run(*TWO_INPUTS.split(), learner=voting, L=30, nodes=128)
    yield "callables", simlab.run(h=np.cos, basis=lambda x: np.c_[x, x**3], grid=1, L=60)
    yield "arrays", simlab.decompose(Ridge(), table[["a"]].to_numpy(), table["t"], L=30, n_jobs=1)
    for loss in ("squared", *LOSSES):
        chances, truth = rng.dirichlet(np.ones(3), (60, 20)), rng.integers(3, size=20)
        made = chances[..., 0] if loss == "squared" else chances
        yield f"predictions {loss}", simlab.decompose_predictions(made, truth, loss=loss)
        yield f"noisy {loss}", simlab.decompose_predictions(made, truth, loss=loss, noisy=True)


def record(file):
    warnings.simplefilter("ignore")
    frames = {
        name: {key: getattr(run, key) for key in FRAMES}
        | {"warnings": pd.DataFrame({"text": sorted(run.warnings)}, dtype=str)}
        for name, run in results()
    }
    pd.to_pickle(frames, file)


def recorded(tree, file):
    """The frames that the code in `tree` gives."""
    command = [sys.executable, Path(__file__).resolve(), "--record", file]
    subprocess.run(command, cwd=file.parent, env=os.environ | {"PYTHONPATH": str(tree)}, check=True)
    return pd.read_pickle(file)


def gaps(old, new):
    """The largest difference in each column, as a share of the frame's own numbers."""
    for name, before in old.items():
        after = new[name]
        if "term" in before:  # a later commit may have more terms
            after = after[after["term"].isin(before["term"])]
            before, after = (
                each.sort_values("term", kind="stable", ignore_index=True)
                for each in (before, after)
            )
        if before.shape != after.shape:
            yield name, np.inf
            continue
        for column in before:
            if before[column].dtype.kind != "f":
                yield f"{name}.{column}", 0 if before[column].equals(after[column]) else np.inf
                continue
            scale = np.fmax(before[column].abs(), before.get("estimate", before[column]).abs())
            gap = (before[column] - after[column]).abs() / (scale + 1e-6 * scale.median() + 1e-20)
            same_gaps = before[column].isna().equals(after[column].isna())
            yield f"{name}.{column}", gap.max() if same_gaps else np.inf


def compare(old, new):
    changed = 0
    for name in old:
        if moved := {column: gap for column, gap in gaps(old[name], new[name]) if gap > 1e-9}:
            changed += 1
            print(f"{name}: {', '.join(f'{column} {gap:.1g}' for column, gap in moved.items())}")
    print(Figure(f"Of {len(old)} runs, those that moved by over 1e-9", changed, "", most=0))
    return changed


def main(commit):
    with tempfile.TemporaryDirectory() as folder:
        earlier = Path(folder, "earlier")
        subprocess.run(["git", "clone", "-q", ROOT, earlier], check=True)
        subprocess.run(["git", "checkout", "-q", commit], cwd=earlier, check=True)
        old, new = (recorded(tree, Path(folder, "frames.pickle")) for tree in (earlier, ROOT))
    sys.exit(compare(old, new) > 0)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--record", path]:
            record(path)
        case [commit] if not commit.startswith("-"):
            main(commit)
        case _:
            sys.exit(__doc__)
