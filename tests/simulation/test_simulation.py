import numpy as np
import pytest
from helpers import datasets, engine_for, term
from numpy.testing import assert_allclose

import simlab


def ridge_weights(design, t, penalty, free):
    root = np.sqrt(penalty) * np.eye(design.shape[1])[free:]
    return np.linalg.lstsq(np.vstack([design, root]), np.r_[t, np.zeros(len(root))])[0]


@pytest.mark.parametrize("free", [True, False])
@pytest.mark.parametrize(
    "shape", [("N=40", "basis.M=6"), ("N=8", "basis.M=30")], ids=["tall", "wide"]
)
def test_every_term_against_a_plain_loop(shape, free):
    words = (*shape, "noise.sd=0.1+x/3", "grid=[0.01,1]", f"learner.penalize_intercept={not free}")
    L, engine = 137, engine_for(*words)
    result, data = simlab.run(*words, L=L), datasets(engine, range(L))
    x = (np.arange(10_000)[:, None] + 0.5) / 10_000
    basis, h = engine.experiment.design(x), np.sin(2 * np.pi * x[:, 0])
    for k, penalty in enumerate(engine.experiment.task.grid):
        w = np.array(
            [
                ridge_weights(engine.experiment.design(xs), t, penalty, free)
                for xs, t in zip(data.x, data.t, strict=True)
            ]
        )
        y = w @ basis.T
        limit = basis @ ridge_weights(basis, h, penalty * len(x) / data.t.shape[1], free)
        plugin, losses = np.mean((y.mean(0) - h) ** 2), ((y - h) ** 2).mean(1)
        expected = {
            "bias2_plugin": plugin,
            "variance_plugin": y.var(0).mean(),
            "variance": y.var(0, ddof=1).mean(),
            "bias2": plugin - y.var(0, ddof=1).mean() / L,
            "noise": np.mean((0.1 + x / 3) ** 2),
            "excess_loss": losses.mean(),
            "structural_error": np.mean((limit - h) ** 2),
            "train_error": np.mean(
                (np.einsum("lnm,lm->ln", engine.experiment.design(data.x), w) - data.t) ** 2
            ),
        }
        for name, value in expected.items():
            assert term(result, name)[k] == pytest.approx(value, rel=1e-5, abs=1e-11), name
        assert_allclose(result.losses.query("value == @penalty")["loss"], losses, rtol=1e-5)
        shown = w @ engine.experiment.design(engine.experiment.problem.shown).T
        pointwise = result.pointwise.query("value == @penalty and term == 'variance'")
        assert_allclose(pointwise["estimate"], shown.var(0, ddof=1), rtol=1e-8)
        assert_allclose(result.fits.query("value == @penalty")["y"], shown[:20].ravel(), atol=1e-9)


@pytest.mark.parametrize("engine", ["monte_carlo", "integrated"])
@pytest.mark.statistical
def test_a_large_offset_changes_no_term(engine):
    shifted, plain = simlab.run(h="1e8 + sin(2*pi*x)", engine=engine), simlab.run(engine=engine)
    assert_allclose(shifted.decomposition["estimate"], plain.decomposition["estimate"], rtol=1e-5)
    assert shifted.warnings == []


@pytest.mark.parametrize("engine", ["monte_carlo", "integrated"])
@pytest.mark.parametrize(
    "words", ["grid=[1,10] noise.sd=0.2+x/3", "grid=1", "grid=[1,2,3,4,5] N=20"]
)
@pytest.mark.statistical
def test_pointwise_terms_integrate_to_the_terms(engine, words):
    result = simlab.run("learner=bayes", *words.split(), engine=engine)
    for (name, value), curve in result.pointwise.groupby(["term", "value"]):
        expected = result.decomposition.set_index(["term", "value"])["estimate"][name, value]
        assert np.trapezoid(curve["estimate"], curve["x"]) == pytest.approx(expected, rel=0.01)
