"""What docs/architecture.md says that an addition takes is all that it takes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import engine_for, table, term
from scipy.special import xlogy
from scipy.stats import poisson

import simlab
from simlab.common.component import Trait
from simlab.common.losses import Loss
from simlab.common.terms import TERMS, Term
from simlab.config.schema import keys_with
from simlab.engines.simulation import MonteCarlo
from simlab.metrics.accumulator import Observations
from simlab.metrics.base import METRICS, Metric
from simlab.metrics.experiment import Experiment
from simlab.problems.families import Family


class Intercept(Metric):
    def measure(self, batch):
        weights = batch.fits.weights
        return Observations({"w0": weights.values[..., 0]} if weights else {})


@pytest.mark.parametrize(
    "words",
    [
        "h=3 noise.sd=0.01",
        "h=3 noise.sd=0.01 engine=integrated",
        "h=3 noise.sd=0.01 engine=crossed",
        "h=3 noise.sd=0.01 learner=tuned",
        "data.path=t.csv data.target=t",
        "data.path=t.csv data.target=t learner=tuned learner.of=lasso",
    ],
)
def test_a_new_quantity_is_a_metric_and_a_term(monkeypatch, words):
    monkeypatch.setitem(METRICS.classes, "w0", Intercept)
    monkeypatch.setitem(TERMS, "w0", Term("w₀", ("blue", 0), is_loss=False, tails=()))
    x, t = table(60)
    pd.DataFrame({"x": x[:, 0], "t": 3 + t / 100}).to_csv("t.csv", index=False)
    result = simlab.run(*words.split(), grid=100, L=32, n_jobs=1)
    assert term(result, "w0") == pytest.approx(3, abs=0.01)
    assert 0 <= term(result, "w0", "se") < 0.01
    (axes,) = simlab.plots.tradeoff(result, terms=["w0"]).axes
    assert axes.get_yticklabels()[0].get_text() == "w₀"


class Deviance(Loss):
    label, predicts = "deviance", "number"

    def encode(self, prediction):
        return np.log(prediction)

    def of(self, code, truth):
        return 2 * (xlogy(truth, truth) - truth * code - truth + np.exp(code))[..., 0]


class Counts(Family):
    def sample(self, data, streams, purpose):
        uniform = streams.uniform(purpose, data.indices, data.x.shape[1])
        return replace(data, t=poisson.ppf(uniform, data.h))

    def bayes_loss(self, loss, x, h):
        t = np.arange(60.0)[:, None]
        return (poisson.pmf(t, h) * loss.of(loss.encode(h[:, None]), t[..., None])).sum(axis=0)


def test_a_new_family_and_a_new_loss_need_no_change_to_an_engine():
    """The mean of 25 counts with the mean 3. The answers are sums over the Poisson distribution."""
    usual = engine_for("h=3", "learner=least_squares", "basis.M=1").experiment
    problem = replace(usual.problem, loss=Deviance(), family=Counts())
    engine = MonteCarlo(Experiment(usual.learner, replace(usual.task, problem=problem)))
    engine.check()
    found = engine.estimates(engine.accumulate(range(4000)))
    assert found["noise"].value == pytest.approx(1.094585, abs=1e-6)
    known = {"bias": 0.000136081, "variance": 0.0403194, "excess_loss": 0.0404555}
    for name, value in (known | {"test_error": 1.094585 + 0.0404555}).items():
        assert abs(found[name].value - value) < 4 * found[name].se, name


def test_traits_come_from_the_fields_of_every_group():
    assert {"h", "noise.sd", "learner.module", "metrics"} <= set(keys_with(Trait.CODE))
    assert set(keys_with(Trait.TABLE, Trait.MATRIX)) == {
        *("data.path", "data.test_path", "inputs.cov", "test.cov")
    }
