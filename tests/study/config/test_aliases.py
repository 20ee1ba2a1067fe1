"""The field's words, and Hydra's habits."""

from pathlib import Path

import numpy as np
import pytest
from helpers import config, engine_for, jobs, plan, study

import simlab


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("beta=25", "noise.beta=25"),
        ("lambda=0.1", "grid=0.1"),
        ("lambda=logspace(-1,1,3) learner=lasso", "grid=logspace(-1,1,3) learner=lasso"),
        ("degree=9 basis=polynomial", "basis.M=10 basis=polynomial"),
        (
            "degree=2 basis=legendre inputs.dim=3 h=x1",
            "basis.M=10 basis=legendre inputs.dim=3 h=x1",
        ),
        ("+experiment=prml", "prml"),
        ("--config-name prml", "prml"),
        ("prml ~L", "prml L=1000"),
        ("prml ~learner", "prml learner.penalize_intercept=false"),
        ("learning_curve ~N", "learning_curve ~N N=25"),
    ],
)
def test_a_short_form_is_its_long_one(short, long):
    assert config(*short.split()) == config(*long.split())


@pytest.mark.parametrize("text", ["-18", "[-18,0]", "linspace(-18,0,3)"])
def test_ln_lambda(text):
    assert engine_for(f"ln_lambda={text}").experiment.grid.values[0] == pytest.approx(
        np.exp(-18), rel=1e-15
    )


def test_the_command_line_wins_over_a_studys_other_name():
    assert config(study("lambda: 5"), "grid=2")["grid"] == 2
    assert config(study("grid: 5"), "lambda=2")["grid"] == 2


def test_lambda_is_only_for_the_learners_that_have_one():
    found = plan("-m", "learner=ridge,knn", "lambda=0.5")
    assert [len(job.engine.experiment.grid.values) > 1 for job in found.jobs] == [False, True]
    assert found.notes == [
        "lambda has no effect on some jobs: learner=knn has no such key. [no-effect]"
    ]


def test_a_degree_counts_the_columns_of_a_table():
    x = np.random.default_rng(0).random((60, 2))
    assert (
        simlab.decompose("ridge", x, x[:, 0], basis="legendre", degree=3, L=4).config["basis"]["M"]
        == 10
    )


@pytest.mark.system
def test_a_sweep_over_the_degree_keeps_that_name(cli):
    words = ("-m", "degree=1,2,3", "basis=legendre", "ln_lambda=-18", "L=30", "out=s")
    sweep = simlab.run(*words, figures=False)
    assert sweep.decomposition["degree"].unique().tolist() == [1, 2, 3]
    figure = simlab.plots.best(sweep)
    assert "degree" in (figure.axes[0].get_xlabel(), figure.get_supxlabel())
    assert cli("resume", "s", "L=40").status == 0
    assert jobs("s/config.yaml") == ["degree=1", "degree=2", "degree=3"]


def own_option(name, text):
    Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
    Path("mine", name).write_text(text)
    return "--config-dir", "mine"


def test_an_option_with_only_a_kind_has_that_kinds_defaults():
    flag = own_option("basis/smooth.yaml", "kind: spline\n")
    assert config(*flag, "basis=smooth") == config("basis=spline")


def test_hydras_keys_in_an_option_are_reported_and_in_an_experiment_applied():
    sweep = "# @package _global_\nhydra:\n  sweeper:\n    params:\n      N: 10,20\n"
    flag = own_option("basis/wide.yaml", sweep + "basis: {kind: gaussian, s: 0.3}\n")
    assert "hydra in basis/wide.yaml has no effect" in plan(*flag, "basis=wide").notes[0]
    own_option("experiment/sizes.yaml", sweep)
    assert jobs(*flag, "+experiment=sizes") == ["N=10", "N=20"]


def test_a_flag_without_a_command(refused):
    assert "Write: simlab run -m N=10,20" in refused("-m", "N=10,20")
