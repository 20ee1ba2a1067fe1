from pathlib import Path

import pytest
from helpers import config, term
from hydra import compose, initialize

import simlab
from simlab.study.config import catalog


@pytest.mark.system
def test_simlab_runs_inside_another_hydra_application():
    with initialize(version_base="1.3"):
        catalog._composed_once.cache_clear()
        assert simlab.run(L=30).info["datasets"] == 30
        assert compose(overrides=["+theirs=1"]).theirs == 1
    assert list(Path().iterdir()) == []


def test_options_in_a_folder_of_the_users_own():
    Path("my conf/basis").mkdir(parents=True)
    Path("my conf/basis/narrow.yaml").write_text("kind: gaussian\nM: 9\ns: 0.01\n")
    assert config("--config-dir", "my conf", "basis=narrow")["basis.s"] == 0.01


def test_an_option_whose_estimator_is_a_list_can_classify():
    steps = "[sklearn.preprocessing.StandardScaler, sklearn.tree.DecisionTreeRegressor]"
    Path("conf/learner").mkdir(parents=True)
    Path("conf/learner/scaled.yaml").write_text(
        f"# @package _global_\nlearner: {{kind: sklearn, estimator: {steps}, param: null}}\n"
    )
    words = ("h=x", "loss=brier", "L=5", "n_jobs=1")
    own = simlab.run("--config-dir", "conf", "learner=scaled", *words)
    plain = simlab.run("learner=tree", "learner.param=null", *words)
    assert term(own, "variance") == pytest.approx(term(plain, "variance"))
