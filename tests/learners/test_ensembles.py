import numpy as np
import pytest
from helpers import datasets, engine_for, term
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.ensemble import BaggingRegressor, RandomForestRegressor, VotingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import simlab


def run(learner, *words, L=30):
    return simlab.run(*words, learner=learner, L=L, n_jobs=1)


def members_by_hand(ensemble, L):
    engine = engine_for(learner=ensemble)
    data, (x, weights) = (
        datasets(engine, range(L)),
        (engine.experiment.test_set.x, engine.experiment.test_set.weights),
    )
    members = [
        [member.predict(x) for member in clone(ensemble).fit(xs, t).estimators_]
        for xs, t in zip(data.x, data.t, strict=True)
    ]
    return np.array(members), engine.experiment.problem.h(x), weights


@pytest.mark.statistical
def test_diversity_of_unlike_members_against_its_definition():
    ensemble = VotingRegressor(
        [("a", LinearRegression()), ("b", DecisionTreeRegressor(max_depth=2))], weights=[1, 3]
    )
    (members, h, weights), shares = members_by_hand(ensemble, 30), np.array([0.25, 0.75])
    result, variance = run(ensemble), members.var(axis=0, ddof=1)
    mean = np.einsum("lmq,m->lq", members, shares)[:, None]
    expected = {
        "member_variance": variance,
        "member_bias2": (members.mean(0) - h) ** 2 - variance / 30,
        "diversity": ((members - mean) ** 2).mean(0),
    }
    for name, by_member in expected.items():
        assert term(result, name)[0] == pytest.approx(shares @ by_member @ weights, rel=1e-9)


@pytest.mark.parametrize(
    "ensemble",
    [
        BaggingRegressor(n_estimators=4, max_features=1),
        make_pipeline(StandardScaler(), RandomForestRegressor(4)),
    ],
)
def test_an_ensembles_loss_is_its_members_less_their_diversity(ensemble):
    words = ("inputs.dim=2", "h=x1+x2", "nodes=256")
    result = run(ensemble, *words, L=10)
    parts = sum(term(result, name) for name in ("noise", "member_bias2", "member_variance"))
    assert_allclose(parts - term(result, "diversity"), term(result, "expected_loss"))
    assert term(result, "diversity") > 0.01
    # Inside a subclass simlab does not look for members, and calls the ensemble's own predict.
    last = ensemble[-1] if hasattr(ensemble, "steps") else ensemble
    opaque = type("Opaque", (type(last),), {})(**last.get_params(deep=False))
    plain = run(
        make_pipeline(StandardScaler(), opaque) if last is not ensemble else opaque, *words, L=10
    )
    assert "diversity" not in plain.info["terms"]
    assert_allclose(term(plain, "excess_loss"), term(result, "excess_loss"))


@pytest.mark.parametrize(
    "pipeline",
    [
        make_pipeline(FunctionTransformer(), RandomForestRegressor(3)),
        make_pipeline(make_pipeline(Normalizer(), "passthrough"), BaggingRegressor(n_estimators=3)),
        make_pipeline(StandardScaler(), BaggingRegressor(n_estimators=3)).set_output(
            transform="pandas"
        ),
        make_pipeline(StandardScaler(), RandomForestRegressor(3)).set_output(transform="pandas"),
        make_pipeline(
            StandardScaler(), VotingRegressor([("a", LinearRegression()), ("b", "drop")])
        ).set_output(transform="pandas"),
    ],
    ids=["stateless", "nested", "frames, bagging", "frames, forest", "frames, voting"],
)
def test_members_are_reached_through_any_pipeline(pipeline):
    words = ("inputs.dim=2", "h=x1+x2", "nodes=256")
    last = pipeline[-1]
    opaque = type("Opaque", (type(last),), {})(**last.get_params(deep=False))
    hidden = clone(pipeline).set_params(**{pipeline.steps[-1][0]: opaque})
    result, plain = run(pipeline, *words, L=4), run(hidden, *words, L=4)
    assert "diversity" in result.info["terms"]
    assert not [warning for warning in result.warnings if "warned" in warning]
    assert_allclose(term(result, "excess_loss"), term(plain, "excess_loss"))
