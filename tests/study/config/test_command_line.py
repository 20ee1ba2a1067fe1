from pathlib import Path

import pytest
from helpers import config, jobs, plan, study

from simlab.core.grid import read_grid


def test_flags_may_stand_anywhere():
    assert jobs("N=5,6", "-m", "seed=1") == ["N=5", "N=6"]


def test_a_name_stays_as_typed():
    assert config("name=007")["name"] == config(study("name: 007"))["name"] == "007"
    assert config("name=a, b=c")["name"] == "a, b=c"


@pytest.mark.parametrize(
    ("words", "key", "fix"),
    [
        ("beta=25 noise.beta=4", "noise.beta", "given twice"),
        ("lambda=0.1 grid=1", "grid and lambda", "Keep one"),
        ("lambda=0.1 learner=knn", "lambda", "has no λ"),
        ("ln_lambda=1 learner=least_squares", "ln_lambda", "learner=ridge"),
        ("learner.lambda=0.1", "learner.lambda", "Write lambda=0.1"),
        ("learner=gradient_descent learner.lambda=0.1", "learner.lambda", "has no λ"),
        ("degree=3", "degree", "Add basis=polynomial"),
        ("degree=2.5 basis=legendre", "degree", "whole number"),
        ("basis=polynomial basis.degree=3", "basis.degree", "degree=3"),
        ("grid=[rbf,linear]", "grid", "-m learner.params.NAME="),
        ("nodes=1e8 inputs.dim=2 h=x1", "nodes", "Lower nodes."),
        ("~Nn", "Nn", "no such key"),
        ("noise.bta=3", "noise.bta", "noise.beta"),
        ("n=3", "n", "Did you mean N?"),
        ("M=3", "M", "basis.M"),
        ("+sede=3", "sede", "Did you mean seed?"),
        ("basis=polynomial basis.s=1", "basis.s", "basis.M"),
        ("basis=gausian", "basis", "Did you mean gaussian?"),
        ("noise=0.3", "noise", "noise.sd=0.3"),
        ("engine=integrate", "engine", "Did you mean integrated?"),
        ("noise.beta=0", "noise.beta", "above 0"),
        ("noise.beta=-1", "noise.beta", "above 0"),
        ("noise.sd=x-0.5", "noise.sd", "at x = 0"),
        ("noise.sd=1 noise.beta=1", "noise.beta and noise.sd", "Keep one"),
        ("noise=student_t noise.df=2", "noise.df", "greater than 2"),
        ("grid=[-1,1]", "grid", "cannot be negative"),
        ("grid=[]", "grid", "empty"),
        ("grid=0.1,1", "grid", "grid=[0.1,1]"),
        ("N=0", "N", "greater than or equal to 1"),
        ("N=2.5", "N", "whole number"),
        ("N=true", "N", "number"),
        ("N=5 N=6", "N", "twice"),
        ("L=10.000", "L", "write 10000 or 10"),
        ("L=1,000", "L", "no separator"),
        ("-m L=1,000", "L", "no separator"),
        ("L=1e10", "L", "less than or equal"),
        ("n_jobs=0", "n_jobs", "-1 for all"),
        ("noise.sd=0,3", "noise.sd", "decimal takes a point"),
        ("-m noise.sd=0,1,0,2", "noise.sd", "decimal takes a point"),
        ("h=log(x)", "h", "not finite at x = 0"),
        ("h=sqrt(x) inputs=normal", "h", "not finite"),
        ("h=1/(x-0.3137)", "h", "x = 0.3137"),
        ("h=friedman1", "h", "inputs.dim=5"),
        ("inputs.dim=2", "h", "x1"),
        ("inputs.low=2", "inputs.low", "below inputs.high"),
        ("inputs=grid inputs.dim=2 h=x1 N=30", "N", "N=25"),
        ("basis=spline basis.M=3", "basis.M", "basis.M=5"),
        ("basis=linear basis.M=3", "basis.M", "at most"),
        ("basis=polynomial inputs.high=1e9", "basis", "overflow"),
        ("N=1e9", "N", "the limit is 4 GB"),
        ("basis.M=1e7", "basis.M", "the limit is 4 GB"),
        ("basis.M=${nothing}", "basis.M", "nothing"),
        ("-m N=5,0", "N", "In the job N=0"),
        ("-m N=range(1,100) seed=range(1,100)", "sweep", "the limit is 2,000"),
        ("-m n_jobs=1,2", "n_jobs", "cannot be swept"),
        ("-m hydra/launcher=nothing", "hydra/launcher", "joblib"),
        ("plot.terms=bais2", "plot.terms", "Did you mean bias2?"),
        ("prlm", "prlm", "Did you mean prml?"),
    ],
)
def test_bad_words(cli, words, key, fix):
    status, out, err = cli("run", *words.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith(f"simlab: error: {key}: ")
    assert fix in err
    assert list(Path().iterdir()) == []


def test_an_unquoted_formula(refused):
    assert "Quote a value" in refused("run", "h=x^2", "+", "sin(x)")


@pytest.mark.parametrize("flags", [(), ("-m", "N=5")])
def test_a_spaced_list_of_grid_values_is_no_sweep(flags):
    (job,) = plan("plot.at=logspace(-1,1,3)", *flags).jobs
    assert read_grid(job.config["plot"]["at"]).tolist() == [0.1, 1, 10]
