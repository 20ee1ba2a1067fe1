"""Estimates of error and degrees of freedom, against closed forms and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from helpers import datasets, decompose, engine_for, term, warned
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.model_selection import LeaveOneOut, PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsRegressor

import simlab
from simlab.learners.criteria import CRITERIA

LINEAR = "h=linear", "inputs=normal", "basis=linear", "noise.sd=1", "inputs.dim=10", "N=50"


def is_near(result, name, expected):
    return np.all(np.abs(term(result, name) - expected) < 3.5 * term(result, name, "se"))


def fits_of(*words, datasets=3, **keys):
    experiment = engine_for(*words, **keys).experiment
    data = experiment.problem.datasets(range(datasets))
    return experiment.learner, experiment.learner.fit(data, experiment.task)


@pytest.mark.statistical
def test_the_known_answers_of_least_squares():
    words = "learner=least_squares", "basis.intercept=false", "L=20000"
    result = simlab.run(*LINEAR, *words, metrics=["kfold", "loo", "gcv", "cp", "validation"])
    loss, answers = 1.256410, {"loo": 1.263158, "kfold": 1.344828, "gcv": 1.25, "cp": 1.2}
    assert is_near(result, "expected_loss", loss)
    for name, answer in (answers | {"validation": loss}).items():
        assert is_near(result, name, answer), name
        assert is_near(result, f"{name}.bias", answer - loss), name
    assert term(result, "loo.correlation", "ci_low") < 0.01
    assert term(result, "loo.correlation", "ci_high") < 0.04
    assert term(result, "validation.correlation") > 0.4


def test_the_terms_are_those_of_the_records():
    result = simlab.run("grid=[0.1,1]", "metrics=[kfold]", "folds=3", "L=200")
    for k, (_, own) in enumerate(result.records.groupby("value")):
        gap = own["kfold"] - own["loss"]
        expected = {"": own["kfold"].mean(), ".bias": gap.mean(), ".rmse": np.sqrt(np.mean(gap**2))}
        expected[".correlation"] = own["kfold"].corr(own["loss"])
        for end, value in expected.items():
            assert term(result, f"kfold{end}")[k] == pytest.approx(value)
    assert "kfold.rmse" in str(result)


@pytest.mark.parametrize(
    ("words", "model"),
    [
        (("learner=ridge", "inputs.dim=4", "grid=3"), Ridge(3)),
        (("learner=least_squares", "inputs.dim=4"), LinearRegression()),
        (("learner=least_squares", "inputs.dim=60"), LinearRegression()),
        (("learner=knn", "inputs.dim=4", "grid=3"), KNeighborsRegressor(3)),
    ],
)
@pytest.mark.parametrize("name", ["loo", "kfold"])
def test_cross_validation_is_that_of_scikit_learn(words, model, name):
    learner, fits = fits_of(*LINEAR[:4], "N=12", *words, datasets=1)
    cv = LeaveOneOut() if name == "loo" else PredefinedSplit(np.arange(12) % 4)
    folds = -cross_val_score(
        model, fits.data.x[0], fits.data.t[0], cv=cv, scoring="neg_mean_squared_error"
    )
    score = CRITERIA[name](folds=4).score(learner, fits)
    assert_allclose(score.value, folds.mean())
    assert_allclose(score.se, folds.std(ddof=1) / np.sqrt(len(folds)))


@pytest.mark.statistical
def test_the_632_bootstrap_is_that_of_a_plain_loop():
    learner, fits = fits_of(*LINEAR, "learner=ridge", "grid=3", datasets=60)
    rng, expected = np.random.default_rng(0), []
    for x, t in zip(fits.data.x, fits.data.t, strict=True):
        losses = np.full((50, 50), np.nan)
        for own in losses:
            rows = rng.integers(50, size=50)
            own[:] = (Ridge(3).fit(x[rows], t[rows]).predict(x) - t) ** 2
            own[rows] = np.nan
        train = np.mean((Ridge(3).fit(x, t).predict(x) - t) ** 2)
        expected.append(0.368 * train + 0.632 * np.nanmean(losses, axis=0).mean())
    gaps = CRITERIA["bootstrap632"]().score(learner, fits).value[:, 0] - expected
    assert abs(gaps.mean()) < 3.5 * gaps.std() / np.sqrt(60) < 0.05


@pytest.mark.parametrize(("by", "price"), [("aic", 2), ("bic", np.log(50))])
def test_information_criteria_choose_as_their_formula_does(by, price):
    grid = np.geomspace(1, 100, 12)
    keys = {"learner.of": "lasso", "learner.by": by, "grid": grid}
    _, fits = fits_of(*LINEAR, "h.w=j<=3", "learner=tuned", **keys)
    for x, t, choice in zip(fits.data.x, fits.data.t, fits.choice, strict=True):
        models = [Lasso(value / 100, tol=1e-10).fit(x, t) for value in grid]
        errors = np.array([np.mean((m.predict(x) - t) ** 2) for m in models])
        sizes = np.array([np.count_nonzero(m.coef_) + 1 for m in models])
        assert choice == np.argmin(50 * np.log(errors) + price * sizes)


@pytest.mark.parametrize(("of", "side"), [("ridge", -1), ("knn", -1), ("tree", 0), ("stepwise", 0)])
def test_the_one_se_rule_takes_the_simplest_value_within_an_error(of, side):
    words = "N=60", "learner=tuned", f"learner.of={of}", "learner.by=kfold"
    tuned, fits = fits_of(*words, "learner.rule=one_se", datasets=8)
    score = CRITERIA["kfold"](tunes=True).score(tuned._learner, fits.candidates)
    for values, errors, choice in zip(score.value, score.se, fits.choice, strict=True):
        assert choice == np.flatnonzero(values <= (values + errors)[values.argmin()])[side]
    assert (fits.choice != score.value.argmin(axis=1)).any()


@pytest.mark.parametrize("data", ["simulated", "own"])
@pytest.mark.repeated
def test_a_large_validation_set_finds_the_best_value_of_each_dataset(data):
    def own(rng, n):
        x = rng.random(n)
        return x, np.sin(6 * x) + 0.3 * rng.normal(size=n), {"h": lambda x: np.sin(6 * x)}

    keys = {"data": own if data == "own" else data, "basis": "gaussian", "L": 30, "n_jobs": 1}
    keys["grid"] = [0.01, 0.3, 10]
    oracle = simlab.run(**keys).records.groupby("dataset")["loss"].min()
    keys |= {"learner": "tuned", "learner.by": "validation"}
    large, small = (
        simlab.run(**keys, **{"learner.validation_size": size}).records["loss"]
        for size in (5000, 2)
    )
    assert_allclose(large, oracle, rtol=0.03)
    assert small.mean() > 1.1 * oracle.mean()


def test_a_tuned_learner_is_cross_validated_with_its_tuning():
    learner, fits = fits_of("learner=tuned", "grid=[0.01,1]", "N=10", datasets=1)
    data, task, errors = fits.data, fits.task, []
    for row in range(10):
        refit = learner.fit(data.take(np.delete(np.arange(10), row)), task)
        errors.append(refit.single(0, 0).predict(data.x[0, [row]])[0] - data.t[0, row])
    assert_allclose(CRITERIA["loo"]().score(learner, fits).value, np.mean(np.square(errors)))


def test_folds_keep_groups_together_so_that_tuning_does_not_reward_memory():
    rng = np.random.default_rng(0)
    firm = np.repeat(np.arange(60), 6)
    x, t = rng.random(60)[firm, None] + 1e-4 * rng.random((360, 1)), rng.normal(size=60)[firm]
    keys = {"learner.of": "knn", "grid": [1, 60], "groups": firm, "L": 8}
    result = decompose("tuned", x, t, metrics=["kfold"], **keys)
    assert result.choices["share"].tolist()[1] > 0.8
    assert term(result, "kfold") > 0.6 * term(result, "expected_loss")
    assert "kfold.rmse" not in set(result.decomposition["term"])
    assert decompose("tuned", x, t, groups=firm, L=8).config["learner"]["by"] == "kfold"
    for name in ("loo", "gcv", "bootstrap632"):
        with pytest.raises(simlab.InputError, match="would read too low"):
            decompose("ridge", x, t, groups=firm, metrics=[name])


def test_cp_has_no_bias_at_the_training_inputs_when_the_noise_varies():
    words = "noise.sd=0.02+x^6", "basis=polynomial", "degree=7", "grid=1e-9", "inputs=grid"
    result = simlab.run(*words, "N=11", "test.at=linspace(0,1,11)", "metrics=[cp]", "L=4000")
    assert is_near(result, "cp.bias", 0)


def test_folds_in_time_test_only_later_rows():
    gaps = []

    def mean(x, t):
        return lambda new: gaps.append(new["x"].min() - x["x"].max()) or np.full(len(new), t.mean())

    days = np.random.default_rng(0).permutation(200)
    pd.DataFrame({"x": days / 2, "day": days, "t": days % 7}).to_csv("t.csv", index=False)
    learner, fits = fits_of(
        "data.path=t.csv", "data.target=t", "data.time=day", learner=mean, datasets=1
    )
    gaps.clear()
    CRITERIA["kfold"]().score(learner, fits)
    assert len(gaps) == 5
    assert min(gaps) > 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("learner=tree metrics=[gcv]", "gcv needs the number of parameters"),
        ("learner=tuned learner.of=tree learner.by=aic", "learner.by: aic needs the number"),
        ("learner=tuned learner.of=lasso learner.by=evidence", "is only for ridge"),
        ("noise.sd=0 metrics=[cp]", "needs the true level of the noise"),
        ("h=0.5 loss=brier learner=knn metrics=[gcv]", "is for the squared loss"),
        ("learner=tree N=5000 metrics=[loo]", "5,000 times"),
        ("metrics=[bic]", "set learner=tuned learner.by=bic"),
        ("metrics=[kfold] folds=30", "folds: 30 is over N = 25"),
        ("learner=knn grid=24 metrics=[kfold]", "only N = 20 neighbours"),
        ("learner=tuned learner.by=gcv learner.rule=one_se", "needs a standard error"),
        ("learner=tuned metrics=[bootstrap632]", "would mislead the tuning"),
        ("learner=lasso noise.sd=0.1+x metrics=[cp]", "needs one level of noise"),
        ("metrics=[loo] engine=integrated", "need single fits"),
    ],
)
def test_a_criterion_that_does_not_apply_is_refused(refused, words, message):
    assert message in refused("run", *words.split())


def test_a_criterion_without_a_value_spoils_only_its_own_terms():
    result = simlab.run("learner=knn", "grid=[1,3]", "metrics=[gcv]", "L=50")
    assert warned(result, "gcv has no value on 50 of 50 datasets")
    assert term(result, "gcv", "reliable").tolist() == [False, True]
    assert term(result, "variance", "reliable").all()


def test_the_degrees_of_freedom_of_an_outside_linear_fit_are_its_trace():
    keys = {"noise.sd": "0.2+x", "N": 20, "L": 150, "n_jobs": 1}
    result = simlab.run(learner=KNeighborsRegressor(), param="n_neighbors", grid=[1, 4], **keys)
    assert is_near(result, "degrees_of_freedom", [20, 5])


@pytest.mark.statistical
def test_the_lasso_spends_its_nonzeros_and_the_best_subset_more_than_its_size():
    lasso = simlab.run(*LINEAR, "h.w=j<=3", "learner=lasso", "grid=[2,10,30]", "L=2000")
    assert is_near(lasso, "degrees_of_freedom", term(lasso, "nonzeros") + 1)
    best = simlab.run(*LINEAR, "h.w=0", "learner=best_subset", "grid=[0,2,5,10]", "L=2000")
    assert (term(best, "degrees_of_freedom", "ci_low")[1:3] > [4, 7]).all()
    assert_allclose(term(best, "degrees_of_freedom")[[0, 3]], [1, 11], atol=0.4)


@pytest.mark.statistical
def test_tuning_costs_degrees_of_freedom_as_the_optimism_shows():
    result = simlab.run("learner=tuned", "inputs=grid", "L=4000", "metrics=[cp]")
    assert term(result, "degrees_of_freedom", "ci_low") > 25 / 2 / 0.09 * (
        term(result, "cp") - term(result, "train_error")
    )


def test_leaving_one_out_finds_the_principal_components_again():
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LinearRegression
    from sklearn.model_selection import LeaveOneOut, cross_val_predict
    from sklearn.pipeline import make_pipeline

    words = [
        "learner=pcr",
        "grid=2",
        "basis=linear",
        "inputs.dim=5",
        "h=linear",
        "N=12",
        "metrics=[loo]",
    ]
    data = datasets(engine_for(*words), range(1))
    x, t = data.x[0], data.t[0]
    left_out = cross_val_predict(make_pipeline(PCA(2), LinearRegression()), x, t, cv=LeaveOneOut())
    found = simlab.run(*words, replay=0).records["loo"].item()
    assert found == pytest.approx(np.mean((left_out - t) ** 2), rel=1e-9)
