"""The performance measures of a method, against closed forms and against plain formulas."""

import runpy
from functools import partial

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, assert_within_errors, term
from scipy import stats
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import simlab


def run(**keys):
    return simlab.run(n_jobs=1, **keys)


def sample(rng, n, mu=0.0):
    return mu + rng.normal(size=n), {"mu": mu}


def t_interval(data):
    return {"mu": data.mean(), "mu_se": stats.tstd(data) / len(data) ** 0.5, "mu_df": len(data) - 1}


def codes(result):
    return set(result.notes["code"])


def test_the_t_interval_of_five_values():
    result = run(data=sample, learner=t_interval, N=5, L=4000)
    known = {"coverage": 0.95, "width": 2.3343, "model_se": 0.4472, "se_ratio": 1, "power": 0.05}
    for name, value in known.items():
        assert_within_errors(result, f"mu.{name}", value)
    assert "mu.relative_bias" not in result.info["terms"]


def test_the_measures_and_their_errors_are_those_of_morris_white_and_crowther():
    def shrunk(data):
        return {"mu": 0.8 * data.mean(), "mu_se": data.std() / len(data) ** 0.5}

    result = run(data=partial(sample, mu=2.0), learner=shrunk, N=20, L=3000)
    b, se, n = result.records["mu"], result.records["mu_se"], 3000
    half, sd = 1.959964 * se, b.std()
    model_se = np.sqrt(np.mean(se**2))

    def rate(holds):
        return holds.mean(), np.sqrt(holds.mean() * (1 - holds.mean()) / n)

    expected = {
        "bias": (b.mean() - 2, sd / np.sqrt(n)),
        "relative_bias": (b.mean() / 2 - 1, sd / 2 / np.sqrt(n)),
        "mse": (np.mean((b - 2) ** 2), stats.sem((b - 2) ** 2)),
        "model_se": (model_se, np.sqrt(np.var(se**2, ddof=1) / (4 * n * model_se**2))),
        "width": (2 * half.mean(), stats.sem(2 * half)),
        "coverage": rate(abs(b - 2) <= half),
        "centred_coverage": rate(abs(b - b.mean()) <= half),
    }
    for name, numbers in expected.items():
        found = [term(result, f"mu.{name}", column)[0] for column in ("estimate", "se")]
        assert found == pytest.approx(numbers, rel=1e-6), name
    assert term(result, "mu.se_ratio")[0] == pytest.approx(model_se / sd)
    # Their error of the empirical se is for normal estimates, which these are.
    assert term(result, "mu.empirical_se", "se")[0] == pytest.approx(sd / (2 * n) ** 0.5, rel=0.1)


def at_level(data, level=0.9):
    low, high = stats.t.interval(level, len(data) - 1, data.mean(), stats.sem(data))
    return {"mu_low": low, "mu_high": high}


@pytest.mark.parametrize("keys", [{"learner": t_interval, "level": 0.9}, {"learner": at_level}])
def test_a_level_is_a_key_or_an_argument_of_the_method(keys):
    result = run(data=sample, N=5, L=1500, **keys)
    assert_within_errors(result, "mu.coverage", 0.9)
    assert_within_errors(result, "mu.power", 0.1)
    assert "0.9 for intervals" in str(result)
    assert "undercovers" not in [each.kind for each in result.findings]
    assert ("mu.model_se" in result.info["terms"]) == (keys["learner"] is t_interval)


@pytest.mark.parametrize("null_value", [1, {"mu": 1}])
def test_a_test_is_against_the_null_value(null_value):
    result = run(
        data=partial(sample, mu=1.0), learner=t_interval, N=8, L=1500, null_value=null_value
    )
    assert_within_errors(result, "mu.power", 0.05)
    assert "type I error" in str(result)


def test_a_p_value_needs_no_estimate():
    def z_test(data):
        return {"mu_p": 2 * stats.norm.sf(abs(data.sum()) / len(data) ** 0.5)}

    result = run(data=partial(sample, mu=0.5), learner=z_test, N=16, L=1500)
    assert set(result.info["terms"]) == {"mu.power", "mu.missing"}
    assert_within_errors(result, "mu.power", stats.norm.cdf(2 - 1.96))


@pytest.mark.parametrize(("shrinks", "mse"), [(True, 2), (False, 10)])
def test_james_stein(shrinks, mse):
    def means(rng, n):
        return rng.normal(size=n), {"theta": np.zeros(n)}

    def estimate(data):
        factor = 1 - shrinks * (len(data) - 2) / (data @ data)
        return {"theta": factor * data, "theta_se": np.ones(len(data))}

    result = run(data=means, learner=estimate, N=10, L=2000)
    assert_within_errors(result, "theta.mse", mse)
    assert_within_errors(result, "theta.bias2", 0)
    parts = term(result, "theta.bias2") + term(result, "theta.variance")
    assert parts == pytest.approx(term(result, "theta.mse"))
    assert shrinks or assert_within_errors(result, "theta.coverage", 0.95) is None


def test_a_vector_has_the_bias_of_its_shrinkage():
    def means(rng, n):
        return np.arange(3) + rng.normal(size=3), {"theta": np.arange(3)}

    result = run(data=means, learner=lambda data: {"theta": data / 2}, L=2000)
    assert_within_errors(result, "theta.bias2", 1.25)
    assert_within_errors(result, "theta.variance", 0.75)


@pytest.mark.parametrize("as_points", [True, False])
def test_a_frame_keeps_its_names_and_types(as_points):
    def patients(rng, n):
        frame = pd.DataFrame({"arm": pd.Categorical(rng.choice(["a", "b"], n)), "age": range(n)})
        t = rng.normal(size=n)
        return (frame, t, {"mu": 0}) if as_points else (frame.assign(t=t), {"mu": 0})

    def check(frame):
        assert [str(kind) for kind in frame.dtypes[["arm", "age"]]] == ["category", "int64"]
        return {"mu": frame["t"].mean()}

    learner = (lambda x, t: check(x.assign(t=t))) if as_points else check
    assert term(run(data=patients, learner=learner, L=30), "mu.missing") == 0


def test_a_method_that_predicts_gets_frames_at_the_test_points_too():
    def patients(rng, n):
        frame = pd.DataFrame({"arm": pd.Categorical(rng.choice(["a", "b"], n)), "age": range(n)})
        truth = {"h": lambda x: 2.0 * (x["arm"] == "b")}
        return frame, truth["h"](frame) + rng.normal(size=n), truth

    def group_means(x, t):
        means = pd.Series(t).groupby(x["arm"].cat.codes).mean()
        return lambda new: means[new["arm"].cat.codes].to_numpy()

    result = run(data=patients, learner=group_means, N=40, L=200, nodes=400)
    assert_within_errors(result, "bias2", 0)
    # Each arm has a binomial number n of patients, and its mean has the variance 1/n.
    counts = np.arange(1, 41)
    assert_within_errors(result, "variance", stats.binom.pmf(counts, 40, 0.5) @ (1 / counts))


def test_a_method_that_changes_its_data_changes_no_other_fit():
    def spoiling(data, shift=0.0):
        data += 1
        return {"mu": data.mean()}

    result = run(data=sample, learner=spoiling, L=30, grid=[0, 1, 2], **{"learner.param": "shift"})
    assert len(set(term(result, "mu.bias"))) == 1


def test_failures_are_a_term():
    def fragile(data):
        if data[0] > 2:
            raise ArithmeticError("no convergence")
        return {"mu": np.nan if data[0] < -2 else data[1:].mean()}

    result = run(data=sample, learner=fragile, L=2000)
    assert_within_errors(result, "mu.missing", 2 * stats.norm.sf(2))
    assert term(result, "mu.missing")[0] == pytest.approx(1 - result.records["mu"].count() / 2000)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"mean": 0.0}, "gives mean, and the true values have mu"),
        ({"mu": np.zeros(2)}, "shape"),
        ({"mu": 0.0, "mu_se": np.ones(2)}, "mu_se has 2 entries"),
        ({"mu_low": 0.0}, "only one end"),
        ({"mu_p": 3.0}, "is a p-value"),
    ],
)
def test_a_wrong_answer_is_refused_before_the_run(answer, message):
    calls = []
    with pytest.raises(simlab.InputError, match=message):
        run(data=sample, learner=lambda data: calls.append(1) or answer, L=1000)
    assert len(calls) < 10


def test_an_h_that_is_not_the_mean_of_t_is_refused():
    def line(rng, n):
        x = rng.normal(size=(n, 1))
        return x, x[:, 0] + 0.5 + rng.normal(size=n), {"h": lambda x: x[:, 0]}

    with pytest.raises(simlab.InputError, match="mean of t"):
        run(data=line, basis="linear", L=30)


def test_a_heavy_tail_that_few_datasets_cannot_show_is_named():
    def heavy(data):
        return {"mu": data[0] / np.sqrt(np.mean(data[1:] ** 2))}

    # The squares of Student's t with 3 degrees of freedom have a mean, but no variance.
    results = [run(data=sample, learner=heavy, N=4, L=100, seed=seed) for seed in range(20)]
    is_named = [bool(codes(each) & {"tail-unchecked", "heavy-tail"}) for each in results]
    assert np.mean(is_named) >= 0.8
    assert codes(run(data=sample, learner=t_interval, L=100)).isdisjoint({"tail-unchecked"})


def test_a_short_run_of_unknown_code_says_in_its_answer_what_it_cannot_show():
    def says_so(result):
        return any("cannot show whether a rarer" in each.text for each in result.findings)

    def first(fit):
        return fit.t[0]

    short = {"data": sample, "learner": t_interval, "L": 100}
    assert says_so(run(**short))
    assert str(run(**short)).count("cannot show whether") == 1
    assert says_so(simlab.run("-m", "N=10,20", **short))
    assert says_so(run(metrics=[first], grid=1, L=100))
    assert says_so(run(learner="sklearn.linear_model.LinearRegression", L=100))
    assert not says_so(run(**short | {"L": 1000}))
    assert not says_so(simlab.solve(data=sample, learner=t_interval, key="N", until="mu.mse<=0.1"))
    # simlab checks its small linear models on further datasets, and a tree averages its targets.
    assert not says_so(run(grid=1, L=100))
    assert not says_so(run(learner="tree", grid=2, L=100))


def test_the_shipped_survival_models_are_those_of_statsmodels():
    import statsmodels.api as sm

    code = runpy.run_path(str(ROOT / "experiments/survival.py"))
    data, _ = code["trial"](np.random.default_rng(0), 500, shape=1.5)
    x, died = sm.add_constant(data["treated"] * 1.0), data["died"] * 1.0
    cox = sm.PHReg(data["time"], x[:, 1:], status=died).fit()
    poisson = sm.GLM(died, x, sm.families.Poisson(), exposure=data["time"]).fit()
    for name, fit in (("cox", cox), ("exponential", poisson)):
        assert [*code[name](data).values()] == pytest.approx(
            [fit.params[-1], fit.bse[-1]], rel=1e-5
        )
    # With its shape known, the Weibull model is a Poisson regression, whose likelihood is profiled.
    shapes = np.linspace(1.2, 1.8, 61)
    fits = [
        sm.GLM(died, x, sm.families.Poisson(), exposure=data["time"] ** k).fit() for k in shapes
    ]
    best = np.argmax(
        [fit.llf + died.sum() * np.log(k) for fit, k in zip(fits, shapes, strict=True)]
    )
    assert code["weibull"](data)["log_hr"] == pytest.approx(fits[best].params[1], abs=1e-3)


class Distorted:
    """Predicts sigmoid(stretch · the true logit + shift), whatever its data."""

    def __init__(self, stretch=1.0, shift=0.0):
        self.stretch, self.shift = stretch, shift

    def fit(self, x, t):
        self.classes_ = np.array([0, 1])

    def predict_proba(self, x):
        p = expit(self.stretch * x[:, 0] + self.shift)
        return np.c_[1 - p, p]

    def predict(self, x):
        return (self.predict_proba(x)[:, 1] > 0.5) * 1


@pytest.mark.parametrize(
    ("model", "name", "value"),
    [(Distorted(stretch=2), "slope", 0.5), (Distorted(shift=0.7), "intercept", -0.7)],
)
def test_calibration_undoes_a_known_distortion(model, name, value):
    words = f"h=sigmoid(x) inputs=normal loss=log metrics=[calibration_{name}] test.size=5000"
    result = simlab.run(*words.split(), learner=model, L=40, n_jobs=1)
    assert_within_errors(result, f"calibration_{name}", value)


def test_the_calibration_slope_is_that_of_a_logistic_regression():
    def plain(fit):
        x, t, _ = fit.test
        z = logit(fit.predict_proba(x)[:, 1:])
        return LogisticRegression(C=1e12, tol=1e-10).fit(z, t).coef_[0, 0]

    words = [
        "h=sigmoid(x1-x2)",
        "inputs=normal",
        "inputs.dim=4",
        "loss=log",
        "N=100",
        "L=5",
        "n_jobs=1",
    ]
    result = simlab.run(*words, learner=LogisticRegression(), metrics=["calibration_slope", plain])
    assert term(result, "calibration_slope") == pytest.approx(term(result, "plain"), rel=1e-5)


@pytest.mark.parametrize(
    ("keys", "size"), [({"N": 25}, 1000), ({"N": 1200}, 24_000), ({"test.size": 77}, 77)]
)
@pytest.mark.parametrize("generated", [False, True])
def test_the_test_points_of_a_metric_grow_with_n(keys, size, generated):
    def points(fit):
        return len(fit.test[1])

    def line(rng, n):
        return rng.normal(size=(n, 1)), rng.normal(size=n)

    keys = keys | ({"data": line} if generated else {})
    assert term(run(metrics=[points], grid=1, L=2, **keys), "points") == size
