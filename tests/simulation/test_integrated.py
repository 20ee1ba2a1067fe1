from dataclasses import replace

import numpy as np
import pytest
from helpers import assert_within_errors, datasets, engine_for, term
from numpy.testing import assert_allclose

import simlab
from simlab.study.config import catalog


@pytest.mark.parametrize(
    "words",
    [(f"basis={name}",) for name in catalog.options("basis")]
    + [
        (f"noise={name}", "noise.sd=0.1+x/2")
        for name in catalog.options("noise")
        if name != "poisson"
    ]
    + [
        ("noise=poisson", "h=3+2*x"),
        ("basis=random_fourier", "basis.redraw=true", "basis.M=8", "inputs=grid"),
        ("basis=wavelet", "basis.family=db3", "basis.M=8"),
        ("learner=gradient_descent", "noise.sd=0.1+x/2"),
        ("learner=bayes", "noise.beta=5+50*x"),
        ("inputs.dim=2", "h=x1*x2"),
    ],
    ids=" ".join,
)
@pytest.mark.statistical
@pytest.mark.repeated
def test_the_engines_agree(words):
    words = (*words, "grid=[1,10]", "L=1000")
    sampled, integrated = simlab.run(*words), simlab.run(*words, engine="integrated", seed=0)
    for name in ("bias2", "variance", "train_error", "test_error"):
        assert_within_errors(sampled, name, term(integrated, name), term(integrated, name, "se"))
    parts = term(integrated, "variance_noise") + term(integrated, "variance_inputs")
    assert_allclose(parts, term(integrated, "variance"), rtol=1e-12)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.statistical
def test_the_engines_agree_on_nearest_neighbours(weights):
    words = (
        "learner=knn",
        "grid=[3]",
        f"learner.params.weights={weights}",
        "noise.sd=0.1+x/2",
        "L=150",
        "n_jobs=1",
    )
    sampled, integrated = simlab.run(*words), simlab.run(*words, engine="integrated")
    for name in ("bias2", "variance", "train_error"):
        assert_within_errors(sampled, name, term(integrated, name), term(integrated, name, "se"))


@pytest.mark.parametrize("learner", ["ridge", "bayes", "gradient_descent"])
def test_integrated_noise_against_the_smoother_matrix(learner):
    """A linear fit to each unit vector gives the matrix, and the variance follows from it."""
    words = (f"learner={learner}", "inputs=grid", "N=12", "noise.sd=0.1+x", "grid=[3]")
    engine, result = engine_for(*words), simlab.run(*words, engine="integrated")
    data = replace(datasets(engine, range(12)), t=np.eye(12))
    with np.errstate(divide="ignore"):
        fits = engine.experiment.learner.fit(data, engine.experiment.task)
    shown, train = (p.y.values()[:, 0] for p in fits.predict(engine.experiment.shown, fits.data))
    sd2, h = data.sd[0] ** 2, data.h[0]
    pointwise = result.pointwise.query("term == 'variance'")["estimate"]
    assert_allclose(pointwise, sd2 @ shown**2, rtol=1e-9)
    residual = train - np.eye(12)
    assert_allclose(
        term(result, "train_error"), np.mean((h @ residual) ** 2 + sd2 @ residual**2), rtol=1e-9
    )
