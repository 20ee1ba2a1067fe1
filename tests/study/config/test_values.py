"""A value means the same on the command line, in a file, in Python and in a stored run."""

import shlex
from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import config, engine_for, jobs, plan, study

import simlab
from simlab.api.results import unwrap
from simlab.core.keys import to_yaml
from simlab.show.text.repeat import Repeat
from simlab.study.config.values import as_word

KEY = "learner.params.value"
LEARNER = "learner=mine.py:Mean"
QUICK = ("L=2", "n_jobs=1", "figures=false")


@pytest.fixture(autouse=True)
def own_estimator():
    Path("mine.py").write_text(
        "import numpy as np\n"
        "class Mean:\n"
        "    def __init__(self, value=None): self.value = value\n"
        "    def fit(self, x, t): self.mean = t.mean()\n"
        "    def predict(self, x): return np.full(len(x), self.mean)\n"
    )


def received(*words, **keys):
    """What each job's estimator gets, as text that shows every type."""
    learners = [job.engine.experiment.learner for job in plan(*words, **keys).jobs]
    return [repr(learner._templates[0].model.value) for learner in learners]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1", 1),
        ("1.000", 1.0),
        ("1e-5", 1e-5),
        ("-inf", -np.inf),
        ("nan", np.nan),
        ("True", True),
        ("(8, 8)", (8, 8)),
        ("(8,)", (8,)),
        ("()", ()),
        ("[8, 8.0]", [8, 8.0]),
        ("{0:1,1:5}", {0: 1, 1: 5}),
        ("{0: 1, '1': 5.0, true1: null}", {0: 1, "1": 5.0, "true1": None}),
        ("{a: (1, 2), b: [(3, 4), (5,)]}", {"a": (1, 2), "b": [(3, 4), (5,)]}),
        ("array([0.5,1.0])", np.array([0.5, 1.0])),
        ("(a|b)", "(a|b)"),
        ("reg:squarederror", "reg:squarederror"),
        ("rows.csv", "rows.csv"),
        *((f"'{text}'", text) for text in ("(1,0)", "None", "1e3", "inf", " ", "range(3)")),
    ],
    ids=repr,
)
@pytest.mark.system
def test_an_argument_arrives_as_typed(text, value):
    expected, stored = [repr(value)], plan(LEARNER, **{KEY: value}).config
    assert received(LEARNER, **{KEY: value}) == expected
    assert received(LEARNER, f"{KEY}={text}") == expected
    assert received(LEARNER, study(f"{KEY}: {text}")) == expected
    assert received(study(to_yaml(stored))) == expected
    assert received(LEARNER, as_word(KEY, stored["learner"]["params"]["value"])) == expected
    in_sweep = [*expected, "7"]
    assert received(LEARNER, sweep={KEY: [value, 7]}) == in_sweep
    assert received(LEARNER, "-m", f"{KEY}={text},7") == in_sweep
    assert received(LEARNER, f"sweep={{{KEY}: [{text}, 7]}}") == in_sweep
    assert received(LEARNER, study(f"sweep:\n  {KEY}:\n  - {text}\n  - 7")) == in_sweep
    # Inside YAML's own brackets, array([...]) is a syntax error.
    if not isinstance(value, np.ndarray):
        assert received(LEARNER, study(f"learner: {{params: {{value: {text}}}}}")) == expected
        assert received(LEARNER, study(f"sweep:\n  {KEY}: [{text}, 7]")) == in_sweep


def test_values_from_numpy():
    weights = dict(zip(np.arange(2), np.array([1.0, 5.0]), strict=True))
    assert received(LEARNER, **{KEY: weights}) == ["{0: 1.0, 1: 5.0}"]
    assert received(LEARNER, sweep={KEY: np.linspace(0.5, 1, 2)}) == ["0.5", "1.0"]
    rows = np.eye(2, dtype=np.float32)
    assert received(LEARNER, sweep={KEY: rows}) == [repr(row) for row in rows]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("linspace(0.25,1,4)", "0.25 0.5 0.75 1.0"),
        ("logspace(-1,1,3)", "0.1 1.0 10.0"),
        ("arange(1.0,3)", "1.0 2.0"),
        ("linspace(10,30,3)", "10 20 30"),
        ("2^range(3)", "1 2 4"),
    ],
)
def test_a_swept_range_has_one_type(text, values):
    assert received(LEARNER, "-m", f"{KEY}={text}") == values.split()


@pytest.mark.system
def test_a_sweep_keeps_the_types_as_it_is_stored_grown_resumed_and_repeated(cli):
    first, more = [1, (8, 8), {0: 1}], [1.0, True, [8, 8], {"0": 1}, np.array([8, 8])]
    simlab.run(LEARNER, *QUICK, sweep={KEY: first}, out="s")
    grown = simlab.run(LEARNER, *QUICK, sweep={KEY: more}, out="s")
    assert simlab.load("s").decomposition.equals(grown.decomposition)
    assert cli("resume", "s", "L=3").status == 0
    expected = [repr(value) for value in first + more]
    assert [received(f"s/{job}/config.yaml")[0] for job in range(8)] == expected
    command = Repeat.of(unwrap(simlab.load("s"))).command
    assert received("s/config.yaml") == received(*shlex.split(command)[2:]) == expected
    assert yaml.safe_load(Path("s/1/config.yaml").read_text())["learner"]["params"] == {
        "value": {"tuple": [8, 8]}
    }


def test_a_sweep_that_grows_keeps_a_null_that_replaced_a_default():
    words = ("-m", "learner=boosting", "grid=2", "N=9", *QUICK, "out=s")
    simlab.run(*words, "learner.params.max_depth=null")
    grown = simlab.run(*words, "learner.params.max_depth=2,3")
    assert [run.config["learner"]["params"]["max_depth"] for run in grown.runs] == [None, 2, 3]


@pytest.mark.parametrize("sweep", [(), ("-m", "N=5")])
def test_a_folder_with_one_is_no_folder_for_one_point_zero(sweep):
    simlab.run(LEARNER, *QUICK, *sweep, f"{KEY}=1", out="run")
    with pytest.raises(simlab.InputError, match="another configuration"):
        simlab.run(LEARNER, *QUICK, *sweep, f"{KEY}=1.0", out="run")


@pytest.mark.parametrize("name", ["None", "007", "1e3", "TRUE", "1.50"])
def test_a_columns_name_stays_text(name):
    rows = np.random.default_rng(0).random((30, 3))
    np.savetxt("t.csv", rows, delimiter=",", header=f"x,{name},y", comments="")
    as_target = plan("data.path=t.csv", f"data.target={name}").config
    assert config(study(to_yaml(as_target)))["data.target"] == name
    for words in (f"data.ignore=[{name}]", f"data.ignore={name}", study(f"data.ignore: [{name}]")):
        (job,) = plan("data.path=t.csv", "data.target=y", words).jobs
        assert job.table.columns == {"x": "number", name: "ignored"}


def test_a_list_as_N_is_a_sweep():
    assert jobs("N=[20,40]") == jobs("-m", "N=[20,40]") == ["N=20", "N=40"]
    assert len(jobs("N=[20,40]", "-m", "seed=1,2")) == 4


def test_a_formula_gives_as_many_test_points_as_a_list(refused):
    assert engine_for("test.at=linspace(0,1,5000)").experiment.problem.test_set(None).size == 5000
    assert "10,000" in refused("run", "test.at=linspace(0,1,10001)")


@pytest.mark.parametrize(
    ("words", "param", "values"),
    [
        ("learner=tree grid=[2,5,null]", "max_depth", [2, 5, None]),
        ("learner=tree grid=[arange(1,3),null]", "max_depth", [1, 2, None]),
        ("learner=knn param=weights grid=[uniform,distance]", "weights", ["uniform", "distance"]),
        ("learner=mlp param=hidden_layer_sizes grid=[(2,2),4]", "hidden_layer_sizes", [(2, 2), 4]),
    ],
)
def test_the_advice_on_a_grid_of_other_values_works(refused, words, param, values):
    advice = shlex.split(refused("run", *words.split()).partition("write: ")[2])
    learners = [job.engine.experiment.learner for job in plan(words.split()[0], *advice).jobs]
    assert [getattr(each._templates[0].model, param) for each in learners] == values


@pytest.mark.parametrize("key", ["noise.sd", "noise.snr", "sigma"])
def test_a_noise_function_has_no_level(refused, key):
    Path("m.py").write_text("def f(rng, x): return rng.normal(size=len(x))")
    assert f"set its size there, and remove {key}." in refused("run", "noise=m.py:f", f"{key}=0.5")
