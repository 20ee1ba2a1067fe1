"""What docs/architecture.md says that an addition takes is all that it takes."""

import pandas as pd
import pytest
from helpers import table, term

import simlab
from simlab.core.component import Trait
from simlab.core.terms import Property
from simlab.engines.accumulator import Observations
from simlab.engines.metrics.base import Metric
from simlab.simulation.engines import MonteCarlo
from simlab.study.config.schema import keys_with
from simlab.tables.engine import TableEngine


class Intercept(Metric):
    terms = {"w0": Property("w₀", ("blue", 0), "the weight of the constant")}  # noqa: RUF012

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
def test_a_new_quantity_is_one_metric(monkeypatch, words):
    for engine in (MonteCarlo, TableEngine):
        monkeypatch.setattr(engine, "metric_types", (*engine.metric_types, Intercept))
    x, t = table(60)
    pd.DataFrame({"x": x[:, 0], "t": 3 + t / 100}).to_csv("t.csv", index=False)
    result = simlab.run(*words.split(), grid=100, L=32, n_jobs=1)
    assert term(result, "w0") == pytest.approx(3, abs=0.01)
    assert 0 <= term(result, "w0", "se") < 0.01
    (axes,) = simlab.plots.tradeoff(result, terms=["w0"]).axes
    assert axes.get_yticklabels()[0].get_text() == "w₀"


def test_traits_come_from_the_fields_of_every_group():
    assert {"h", "noise.sd", "learner.module", "metrics"} <= set(keys_with(Trait.CODE))
    assert set(keys_with(Trait.TABLE, Trait.MATRIX)) == {
        *("data.path", "data.test_path", "inputs.cov", "test.cov")
    }
