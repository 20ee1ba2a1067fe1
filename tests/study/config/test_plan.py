import pytest
from helpers import config, jobs, need_torch, plan, study, trains_networks

from simlab.study.config import catalog
from simlab.study.config.schema import defining_keys


def test_interpolation_spares_latex_in_a_name():
    found = config(study("N: 7\nname: ${\\lambda}$ at ${N}\nbasis:\n  M: ${N}"))
    assert (found["name"], found["basis.M"]) == ("${\\lambda}$ at 7", 7)


@pytest.mark.parametrize(
    ("words", "note"),
    [
        ("learner=knn basis.M=5", "basis.M has no effect: learner=knn sees the raw inputs."),
        ("learner=least_squares grid=1", "grid has no effect"),
        ("learner=tuned learner.folds=3", "learner.folds has no effect"),
        ("inputs=grid engine=integrated L=5", "L has no effect"),
        ("learner=tree learner.params.random_state=1", "random_state has no effect"),
        ("learner=xgboost.XGBRegressor learner.params.seed=1", "seed has no effect"),
        ("hydra.job.chdir=true", "hydra.job.chdir has no effect"),
        ("choosing_lambda basis=spline", "basis.s has no effect: basis is spline."),
        ("-m basis=gaussian,spline basis.s=0.1", "basis.s has no effect on some jobs"),
    ],
)
def test_a_setting_without_effect_is_reported(words, note):
    (reported,) = plan(*words.split()).notes
    assert note in reported


@pytest.mark.parametrize("name", catalog.studies())
@pytest.mark.system
def test_shipped_studies_are_valid_and_ask_a_question(name):
    if trains_networks(name):
        need_torch()
    found = plan(name)
    assert found.notes == []
    assert found.config["question"].endswith("?")


def test_the_default_study_is_the_defaults():
    assert defining_keys(plan("default").config) == defining_keys(plan().config)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["h=sin(2*π*x),max(0,x)"], ["h=sin(2*π*x)", "h=max(0,x)"]),
        (["grid=[1,2],logspace(0,1,3)"], ["grid=[1,2]", "grid=logspace(0,1,3)"]),
        (["noise.sd=range(0.1,0.4,0.1)"], ["noise.sd=0.1", "noise.sd=0.2", "noise.sd=0.3"]),
        (["N=choice(5,6)"], ["N=5", "N=6"]),
        (["noise=glob(*l*)"], ["noise=bimodal", "noise=laplace"]),
        (
            ["basis=gaussian,polynomial", "basis.s=0.05,0.1"],
            ["basis=gaussian basis.s=0.05", "basis=gaussian basis.s=0.1", "basis=polynomial"],
        ),
        (
            ["learner=ridge,knn", "basis.M=3,4"],
            ["learner=ridge basis.M=3", "learner=ridge basis.M=4", "learner=knn"],
        ),
    ],
)
def test_sweeps(words, expected):
    assert jobs("-m", *words) == expected
