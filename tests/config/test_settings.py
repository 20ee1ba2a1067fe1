"""Words, keywords and files become the configuration that the user meant."""

import codecs
from pathlib import Path

import numpy as np
import pytest
from hydra import compose, initialize

import simlab
from simlab.config import catalog
from simlab.config.plan import make_plan
from simlab.config.words import read_request
from simlab.settings import flatten, substance

STUDY = """# étude
h: x^2 + sin(6*x)
N: 050
L: 1e2
basis: spline
noise:
  beta: 25
grid: [1e-3, 0.5]
"""
WORDS = ["h=x^2 + sin(6*x)", "N=50", "L=100", "basis=spline", "noise.beta=25", "grid=[0.001,0.5]"]


def plan(*words, **values):
    return make_plan(read_request(words, values))


def config(*words, **values):
    return flatten(plan(*words, **values).work.config)


def study(text):
    Path("study.yaml").write_text(text, encoding="utf-8")
    return "study.yaml"


def jobs(*words):
    return [job.experiment.name for job in plan(*words).work.jobs]


@pytest.mark.parametrize(
    "content",
    [
        STUDY.encode(),
        codecs.BOM_UTF8 + STUDY.replace("\n", "\r\n").encode(),
        STUDY.encode("utf-16"),
        codecs.BOM_UTF16_BE + STUDY.encode("utf-16-be"),
        STUDY.replace("noise:\n  beta", "noise.beta").encode(),
        STUDY.replace("basis: spline", "basis: {kind: spline}").encode(),
        STUDY.replace(
            "basis: spline", "defaults:\n  - override /basis: spline\n  - _self_"
        ).encode(),
        f"---\n{STUDY}learner:\n\n".encode(),
    ],
    ids=[
        "plain",
        "BOM and CRLF",
        "UTF-16",
        "big-endian",
        "dotted",
        "kind",
        "defaults",
        "empty heading",
    ],
)
def test_a_file_as_it_is_saved(content):
    path = Path("mes études (2), v1") / "première étude.yml"
    path.parent.mkdir()
    path.write_bytes(content)
    read = plan(str(path)).work.config
    assert substance(read) == substance(plan(*WORDS).work.config)
    assert read["name"] == "première étude"


def test_keywords_are_the_same_settings():
    keywords = {"N": np.int64(50), "L": 1e2, "noise": {"beta": 25}, "grid": np.array([0.001, 0.5])}
    assert config("basis=spline", h="x^2 + sin(6*x)", **keywords) == config(*WORDS)


def test_the_command_line_wins_over_a_file():
    found = config(study(STUDY), "noise.sd=0.5", "N=9")
    assert (found["noise.sd"], found["noise.beta"], found["N"]) == (0.5, None, 9)
    found = config("noise.beta=4", study("noise: {sd: 1}"))
    assert (found["noise.sd"], found["noise.beta"]) == (None, 4)


def test_flags_may_stand_anywhere():
    assert jobs("N=5,6", "-m", "seed=1") == ["N=5", "N=6"]


def test_interpolation_spares_latex_in_a_name():
    found = config(study("N: 7\nname: ${\\lambda}$ at ${N}\nbasis:\n  M: ${N}"))
    assert (found["name"], found["basis.M"]) == ("${\\lambda}$ at 7", 7)


def test_a_name_stays_as_typed():
    assert config("name=007")["name"] == config(study("name: 007"))["name"] == "007"
    assert config("name=a, b=c")["name"] == "a, b=c"


def test_a_list_of_formulas_in_a_file():
    found = plan(study("grid: [0, logspace(-1,1,3)]\nsweep:\n  h: [sin(x), max(0,x)]"))
    assert found.work.jobs[1].experiment.engine.grid.tolist() == [0, 0.1, 1, 10]
    assert [job.point["h"] for job in found.work.jobs] == ["sin(x)", "max(0,x)"]


@pytest.mark.parametrize(
    ("words", "note"),
    [
        ("learner=knn basis.M=5", "basis.M has no effect: learner=knn sees the raw inputs."),
        ("learner=least_squares grid=1", "grid has no effect"),
        ("learner=tuned learner.folds=3", "learner.folds has no effect"),
        ("inputs=grid engine=integrated L=5", "L has no effect"),
        ("learner=tree learner.params.random_state=1", "random_state has no effect"),
        ("hydra.job.chdir=true", "hydra.job.chdir has no effect"),
        ("choosing_lambda basis=spline", "basis.s has no effect: basis is spline."),
        ("-m basis=gaussian,spline basis.s=0.1", "basis.s has no effect on some jobs"),
    ],
)
def test_a_setting_without_effect_is_reported(words, note):
    (reported,) = plan(*words.split()).notes
    assert note in reported


@pytest.mark.parametrize("name", catalog.studies())
def test_shipped_studies_are_valid_and_ask_a_question(name):
    found = plan(name)
    assert found.notes == []
    assert found.work.config["question"].endswith("?")


def test_the_default_study_is_the_defaults():
    assert substance(plan("default").work.config) == substance(plan().work.config)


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


@pytest.mark.parametrize(
    "text",
    [
        "sweep:\n  N: [5, 6]",
        "sweep:\n  N: 5,6",
        "sweep: [{N: 5}, {N: 6}]",
        "hydra:\n  mode: MULTIRUN\n  sweeper:\n    params:\n      N: range(5,7)",
    ],
)
def test_sweeps_in_a_file(text):
    assert jobs(study(text)) == ["N=5", "N=6"]
    assert jobs(study(text), "-m", "N=8", "seed=1,2") == ["seed=1", "seed=2"]


@pytest.mark.parametrize(
    ("words", "key", "fix"),
    [
        ("beta=25", "beta", "noise.beta"),
        ("lambda=0.1", "lambda", "Did you mean grid?"),
        ("learner.lambda=0.1", "learner.lambda", "Did you mean grid?"),
        ("basis.degree=3", "basis.degree", "basis.M=4"),
        ("basis=polynomial basis.degree=3", "basis.degree", "basis.M=4"),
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


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("beta: 25", "Did you mean noise.beta?"),
        ("basis:\n  degree: 3", "basis.M=4"),
        ("noise:\n  sd: 0,3", "decimal takes a point"),
        ("basis:\n  s: 0,3", "decimal takes a point"),
        ("grid: 0,5", "decimal takes a point"),
        ("grid: [0,5, 1, 2]", "comma in 0,5 is ambiguous"),
        ("N: 5\nN: 6", "again on line 2"),
        ("noise: {sd: 1}\nnoise.sd: 2", "noise.sd: is given twice"),
        ("noise:\n  sd: 1\n  beta: 1", "Keep one"),
        ("noise:\n\tsd: 1", "line 2"),
        ("N=5", "key: value"),
        ("- 1", "holds no settings"),
        ("", "holds no settings"),
        ("N: [10, 20]", "-m N=10,20"),
        ("h: mine.py", "mine.py:name"),
        ("_target_: os.getcwd", "no such key"),
        ("N: !!python/object/apply:os.getcwd []", "tag"),
        ("a: &a [*a]", "nested too deeply"),
        (
            "a: &a [1,1,1,1,1,1,1,1,1]\n"
            + "".join(
                f"{b}: &{b} [{', '.join(['*' + a] * 9)}]\n"
                for a, b in zip("abcdefgh", "bcdefghi", strict=True)
            ),
            "too many values",
        ),
        ("#" * 2_000_000, "over 1,000,000 bytes"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_files(refused, text, message):
    assert message in refused("run", study(text))


def test_a_file_in_a_code_page_is_named(refused):
    Path("study.yaml").write_bytes(STUDY.encode("cp1252"))
    assert "Save it as UTF-8" in refused("run", "study.yaml")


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
