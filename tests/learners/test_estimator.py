import warnings
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_same_numbers, term
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import simlab

SHARED = ["bias2", "variance", "excess_loss", "test_error", "train_error"]


def run(learner, *words, L=30):
    return simlab.run(*words, learner=learner, L=L, n_jobs=1)


@pytest.mark.statistical
def test_sklearns_ridge_equals_ours():
    words = ("grid=[0.001,0.1]", "L=60", "n_jobs=1")
    ours = simlab.run("basis=polynomial", "basis.M=5", *words)
    steps = "[sklearn.preprocessing.PolynomialFeatures,sklearn.linear_model.Ridge]"
    theirs = simlab.run(
        "learner=sklearn",
        f"learner.estimator={steps}",
        "learner.params.polynomialfeatures__degree=4",
        "learner.param=ridge__alpha",
        *words,
    )
    for name in SHARED:
        assert_allclose(term(theirs, name), term(ours, name), rtol=1e-8)
        assert_allclose(term(theirs, name, "se"), term(ours, name, "se"), rtol=1e-7)


def test_the_callers_object_and_random_state_are_untouched():
    pipeline = make_pipeline(PolynomialFeatures(3), DecisionTreeRegressor(random_state=5))
    np.random.seed(3)
    run(pipeline, "learner.param=decisiontreeregressor__max_depth", "grid=[1,2]", L=5)
    assert np.random.random() == np.random.RandomState(3).random()
    assert (pipeline[-1].random_state, pipeline[-1].max_depth) == (5, None)
    assert not hasattr(pipeline[-1], "tree_")


class Line(RegressorMixin, BaseEstimator):
    """Least squares on a line, with one bad habit."""

    def __init__(self, habit=None):
        self.habit = habit

    def fit(self, x, t):
        self.line_ = np.polyfit(x[:, 0], t, 1) + getattr(self, "line_", 0)
        if self.habit == "resets the seed":
            np.random.seed(0)
        if self.habit == "overwrites its arguments":
            x[:], t[:] = 0, 0
        if self.habit == "warns":
            warnings.warn(f"only {t[0]:.3f} to go", UserWarning, stacklevel=2)
        return None if self.habit == "returns None" else self

    def predict(self, x):
        return np.polyval(self.line_, x if self.habit == "predicts a column" else x[:, 0])


@pytest.mark.parametrize(
    "habit",
    ["returns None", "predicts a column", "resets the seed", "overwrites its arguments", "warns"],
)
def test_bad_habits_change_nothing(habit):
    result, plain = run(Line(habit)), run("least_squares", "basis=linear")
    for name in SHARED:
        assert_allclose(term(result, name), term(plain, name), rtol=1e-9)
    warned = [warning for warning in result.warnings if "to go" in warning]
    assert [warning[:14] for warning in warned] == ["30 fits warned"] * (habit == "warns")


def test_a_warm_start_starts_cold():
    fitted = RandomForestRegressor(3, warm_start=True).fit([[0], [1]], [5, 9])
    assert_same_numbers(run(fitted, L=8), run(RandomForestRegressor(3), L=8))


class Guess(RegressorMixin, BaseEstimator):
    def __init__(self, random_state=0, use_global=False):
        self.random_state, self.use_global = random_state, use_global

    def fit(self, x, t):
        self.guess_ = (
            np.random if self.use_global else np.random.RandomState(self.random_state)
        ).normal()
        return self

    def predict(self, x):
        return np.full(len(x), self.guess_)


@pytest.mark.parametrize("use_global", [False, True])
def test_each_fit_has_a_seed_of_its_own(use_global):
    learner = make_pipeline(StandardScaler(), Guess(use_global=use_global))
    first, again = run(learner, L=20), run(learner, L=20)
    assert first.fits["y"].nunique() == 20
    assert first.fits.equals(again.fits)


@pytest.mark.system
def test_code_in_a_users_file_reaches_worker_processes():
    Path("mine.py").write_text(
        "import numpy as np\n"
        "def h(x): return 2 * x\n"
        "class Mean:\n"
        "    def fit(self, x, t): self.mean = t.mean()\n"
        "    def predict(self, x): return np.full(len(x), self.mean)\n"
    )
    theirs = simlab.run("h=mine.py:h", "learner=mine.Mean", L=40, n_jobs=2)
    ours = simlab.run("h=2*x", "basis.M=1", "learner=least_squares", L=40)
    assert_allclose(term(theirs, "variance"), term(ours, "variance"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("learner=sklearn.tree.DecisionTreeClassifier", "is a classifier"),
        ("learner=sklearn.preprocessing.StandardScaler", "has no predict"),
        ("learner=sklearn.tree.Nothing", "cannot import"),
        ("learner=nowhere.py:Model", "cannot import"),
        ("learner=sklearn", "learner.estimator: is not set"),
        ("learner=tree learner.param=max_dept", "Did you mean max_depth?"),
        ("learner=tree learner.params.max_dept=3", "learner.params.max_dept"),
        ("learner=forest learner.n_estimators=3", "learner.params.n_estimators"),
        ("learner=tree grid=[0,1]", "'max_depth' parameter"),
        ("learner=knn grid=30", "only N = 25"),
        ("learner=sklearn.svm.SVR grid=[1,2]", "learner.param: is not set"),
        ("learner=sklearn.svm.SVR learner.param=C", "grid: is not set"),
        ("learner=tree engine=integrated", "linear in t"),
        ("learner=tuned engine=integrated", "linear in t"),
        ("learner=lasso engine=integrated", "linear in t"),
        ("learner=bayes noise.sd=0", "true β"),
        ("learner=gradient_descent grid=1.5", "whole numbers"),
    ],
)
def test_refusals(refused, words, cause):
    assert cause in refused("run", *words.split())


def test_an_unknown_parameter_of_an_object():
    with pytest.raises(simlab.InputError, match=r"Ridge has no parameter alpah.* mean alpha"):
        run(Ridge(), "learner.param=alpah", "grid=1")


def test_a_one_that_may_be_a_count_or_a_share_is_refused(refused):
    assert "1.0 a share" in refused("run", "learner=tree", "learner.param=max_features", "grid=1.0")


def test_an_argument_that_is_not_stored_is_named():
    from sklearn.base import BaseEstimator

    class Careless(BaseEstimator):
        def __init__(self, degree=3):
            self.d = degree

        fit = predict = print

    for learner in (Careless, Careless()):
        with pytest.raises(simlab.InputError, match="store each argument under its own name"):
            simlab.run(learner=learner, L=3)
