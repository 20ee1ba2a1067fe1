"""A user's subclass of simlab.Learner gives the numbers of the same method, written plainly."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_numbers, table, term
from sklearn.neighbors import KNeighborsClassifier

import simlab


class OwnRidge(simlab.Learner):
    parameter, uses_basis = "lambda", True
    scale: float = 1.0

    def fit_batch(self, x, t, grid, sample_weight):
        weighted = x.mT * sample_weight[:, None]
        penalty = np.diag([0] + [self.scale] * (x.shape[2] - 1))
        systems = (weighted @ x)[:, None] + grid[:, None, None] * penalty
        return np.linalg.solve(systems, (weighted @ t[..., None])[:, None])[..., 0]


class KernelMean(simlab.Learner):
    parameter = "bandwidth"

    def fit_batch(self, x, t, grid):
        def predict(points):
            squares = ((points[:, :, None] - x[:, None]) ** 2).sum(axis=3)
            weights = np.exp(-squares[:, None] / (2 * grid[:, None, None] ** 2))
            return (weights * t[:, None, None]).sum(axis=3) / weights.sum(axis=3)

        return predict


class Neighbours(simlab.Learner):
    parameter, can_classify = "k", True

    def fit_batch(self, x, t, grid, classes):
        def predict(points):
            order = np.abs(points - x.mT).argsort(axis=2)
            votes = np.eye(classes)[np.take_along_axis(t[:, None], order, axis=2)]
            return np.stack([votes[:, :, : int(k)].mean(axis=2) for k in grid], axis=1)

        return predict


def assert_same_split(own, plain, names=("variance", "expected_loss", "train_error")):
    for name in names:
        assert term(own, name) == pytest.approx(term(plain, name), rel=1e-7)


@pytest.mark.parametrize(
    "words", ["", "inputs=grid", "engine=crossed", "metrics=[kfold,r2]", "inputs.dim=2 h=x1*x2"]
)
def test_weights_on_the_basis_give_the_numbers_of_ridge(words, short_checks):
    shared = {"grid": [0.1, 1], "L": 32}
    own = simlab.run(*words.split(), learner=OwnRidge, **shared)
    assert_same_split(own, simlab.run(*words.split(), learner="ridge", **shared))


@pytest.mark.parametrize("words", ["", "inputs=grid", "engine=crossed"])
def test_a_function_gives_the_numbers_of_a_local_constant(words):
    shared = {"grid": [0.1, 0.3], "L": 32}
    own = simlab.run(*words.split(), learner=KernelMean(), **shared)
    assert_same_split(
        own, simlab.run(*words.split(), learner="local", **{"learner.degree": 0}, **shared)
    )


@pytest.mark.parametrize("loss", ["zero_one", "brier"])
def test_a_classifier_gives_the_numbers_of_scikit_learn(loss):
    shared = {"h": "x", "loss": loss, "grid": [1, 5], "L": 16, "metrics": ["roc_auc"]}
    own = simlab.run(learner=Neighbours, **shared)
    plain = simlab.run(learner=KNeighborsClassifier(), param="n_neighbors", **shared)
    assert_same_split(own, plain, ("variance", "expected_loss", "roc_auc"))


def test_its_fields_are_checked_and_swept(short_checks):
    sweep = simlab.run(learner=OwnRidge, sweep={"learner.scale": [1, 10]}, grid=0.1, L=20)
    assert_same_split(sweep.runs[1], simlab.run(grid=1, L=20))
    assert_same_split(sweep.runs[1], simlab.run(learner=OwnRidge(scale=10), grid=0.1, L=20))
    with pytest.raises(simlab.InputError, match=r"learner\.scale: must be a number"):
        simlab.run(learner={"kind": OwnRidge, "scale": "large"}, grid=1)


def test_it_is_tuned_as_ridge_is(short_checks):
    own, plain = (
        simlab.run(learner={"kind": "tuned", "of": of, "by": "kfold"}, grid=[0.01, 0.1, 1], L=20)
        for of in (OwnRidge(scale=1), "ridge")
    )
    assert_same_split(own, plain)
    assert own.choices["share"].tolist() == plain.choices["share"].tolist()


def test_it_fits_a_table_with_weights():
    x, t = table(80)
    shared = {"sample_weight": np.linspace(1, 3, 80), "grid": [0.1, 1], "L": 16, "basis": "linear"}
    own, plain = (simlab.decompose(each, x, t, **shared) for each in (OwnRidge(), "ridge"))
    assert_same_split(own, plain, ("variance", "all_rows_loss", "gain"))
    with pytest.raises(simlab.InputError, match="no argument sample_weight"):
        simlab.decompose(KernelMean(), x, t, sample_weight=np.ones(80), grid=1)


def test_it_resumes_and_an_edit_is_noticed(cli, tmp_path):
    source = (
        "import simlab\n"
        "class Mean(simlab.Learner):\n"
        "    def fit_batch(self, x, t, grid):\n"
        "        return lambda z: t.mean(axis=1)[:, None, None] + 0 * z.mT + {}\n"
    )
    (tmp_path / "own.py").write_text(source.format(0))
    assert cli("run", "learner=own.py:Mean", "L=20", "out=a", "figures=false").status == 0
    assert "out of date" not in cli("resume", "a", "L=40", "figures=false").err
    assert_same_numbers(simlab.load("a"), simlab.run(learner="own.py:Mean", L=40), rtol=1e-9)
    (tmp_path / "own.py").write_text(source.format(1))
    assert "learner has changed" in cli("resume", "a", "figures=false").err
    assert term(simlab.load("a"), "bias2") > 1


def test_a_dataset_that_fails_takes_no_other_with_it():
    class Fussy(KernelMean):
        def fit_batch(self, x, t, grid):
            if (x[:, 0, 0] > 0.8).any():
                raise ValueError("too far out")
            return super().fit_batch(x, t, grid)

    fussy, whole = (simlab.run(learner=each, grid=0.2, L=20) for each in (Fussy, KernelMean))
    fails = whole.datasets.groupby("dataset")["x"].first() > 0.8
    assert 0 < fails.sum() == fussy.info["failed"]["count"]
    pd.testing.assert_series_equal(fussy.losses["loss"], whole.losses["loss"].mask(fails))


@pytest.mark.parametrize(
    ("level", "cause"),
    [
        (lambda t: t.mean() + 0 * t[:, :1, None], "another fit in a batch than alone"),
        (lambda t: np.random.normal(size=(len(t), 1, 1)), "an argument rngs"),
        (lambda t: t[:, :2, None], r"must give predictions \(B, K, P\)"),
    ],
)
def test_a_mistake_in_the_axes_is_refused(level, cause):
    class Wrong(simlab.Learner):
        def fit_batch(self, x, t, grid):
            fitted = level(t)
            return lambda points: fitted + 0 * points.mT

    with pytest.raises(simlab.InputError, match=cause):
        simlab.run(learner=Wrong)


def test_a_key_wins_over_the_field_of_an_instance(short_checks):
    sweep = simlab.run(learner=OwnRidge(scale=3), sweep={"learner.scale": [1, 10]}, grid=1, L=8)
    for run, penalty in zip(sweep, (1, 10), strict=True):
        assert_same_split(run, simlab.run(grid=penalty, L=8))


@pytest.mark.parametrize(
    ("body", "cause"),
    [("cost: float = 1", "uses that name"), ("def fit(self, x, t): ...", "define fit_batch")],
)
@pytest.mark.filterwarnings("ignore:Field name")
def test_a_name_that_the_base_class_uses_is_refused(body, cause, tmp_path, refused):
    (tmp_path / "own.py").write_text(f"import simlab\nclass Own(simlab.Learner):\n    {body}\n")
    assert cause in refused("run", "learner=own.py:Own")
