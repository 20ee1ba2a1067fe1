"""Every finding rests on the numbers in the frames, over many kinds of run."""

import re

import numpy as np
import pytest
from helpers import ROOT, decompose, table

import simlab
from simlab.show.text.catalogue import LANGUAGES, catalogue

pytestmark = pytest.mark.usefixtures("short_checks")

SURVIVAL = ROOT / "experiments/survival.py"
MODELS = [
    "grid=logspace(-3,2,6)",
    "basis=polynomial learner=least_squares degree=1,3,7",
    "learner=ridge,knn",
    "learner=tuned",
    "basis=gaussian,spline grid=[0.1,1]",
    "learner=knn grid=[1,3,9]",
    "grid=[0.01,1] metrics=[loo]",
    "grid=1 engine=crossed",
    "h=sigmoid(6*x-3) loss=zero_one learner=knn grid=[1,7]",
]
PROBLEMS = ["", "N=15,30,60", "N=20,40 inputs=uniform,grid", "seed=1,2", "N=40"]
METHODS = [
    f"learner={SURVIVAL}:exponential",
    f"learner={SURVIVAL}:exponential,{SURVIVAL}:cox",
    f"learner={SURVIVAL}:exponential,{SURVIVAL}:cox data.shape=1,2 data.log_hr=0,-1",
    f"learner={SURVIVAL}:cox data.log_hr=-0.2,-0.6,-1 plot.terms=[log_hr.power]",
]


def random_study(seed):
    rng = np.random.default_rng(seed)
    keys = {"L": int(rng.choice([30, 60])), "n_jobs": 1}
    if seed % 4 == 0:
        words = f"data={SURVIVAL}:trial N=150 {METHODS[seed // 4 % len(METHODS)]}"
    elif seed % 8 == 1:
        models = [{"a": "ridge"}, {"a": "ridge", "b": "knn"}][seed // 8 % 2]
        return decompose(models, *table(120, seed), grid=[1, 9], L=keys["L"])
    else:
        words = f"{MODELS[seed % len(MODELS)]} {rng.choice(PROBLEMS)}"
    words += "" if "seed=" in words else f" seed={seed}"
    return simlab.run("-m", *words.split(), **keys)


def clauses(values):
    if isinstance(values, dict):
        yield values
        values = list(values.values())
    for each in values if isinstance(values, list) else []:
        yield from clauses(each)


def is_among(number, rows):
    return np.isclose(rows["estimate"], number, rtol=1e-9, atol=1e-12).any()


def check_numbers(clause, frame):
    rows = frame[frame["term"] == clause.get("number", clause.get("term"))]
    if "estimate" in clause:
        own = rows[rows["run"] == clause["of"]] if "run" in rows else rows
        assert is_among(clause["estimate"], own)
    for name in clause.keys() & {"first", "last", "peak", "dip", "least", "most", "leader"}:
        assert is_among(clause[name], rows)


def check_direction(clause):
    c, kind = clause, clause.get("kind")
    holds = {
        "falls": lambda: c["first"] > c["last"],
        "rises": lambda: c["first"] < c["last"],
        "nears": lambda: abs(c["last"] - c["target"]) < abs(c["first"] - c["target"]),
        "leaves": lambda: abs(c["last"] - c["target"]) > abs(c["first"] - c["target"]),
        "peaks": lambda: c["peak"] > max(c.get("dip", c["first"]), c["last"]),
        "dips": lambda: c["dip"] < min(c["first"], c["last"]),
        "higher": lambda: c["estimate"] > c["leader"],
        "lower": lambda: c["estimate"] < c["leader"],
        "too-high": lambda: c["estimate"] > 0,
        "too-low": lambda: c["estimate"] < 0,
        "mostly-bias": lambda: c["terms"][0]["estimate"] > c["terms"][1]["estimate"],
        "mostly-variance": lambda: c["terms"][0]["estimate"] < c["terms"][1]["estimate"],
        "loss-is-variance": lambda: c["share"] > 0.5,
        "loss-is-bias": lambda: c["share"] < 0.5,
        "bias": lambda: all(abs(each["estimate"]) > 2 * each["se"] for each in c["terms"]),
        "undercovers": lambda: all(each["estimate"] < each["target"] for each in c["terms"]),
        "overrejects": lambda: all(each["estimate"] > each["target"] for each in c["terms"]),
    }
    assert holds.get(kind, lambda: True)(), clause


def check_verdict(clause, verdicts):
    expected = {"best": {"best"}, "best-reliable": {"best"}, "worse": {"worse"}}
    expected |= dict.fromkeys(("wins", "always-best"), frozenset({"best"}))
    expected |= dict.fromkeys(("ties", "always-tied"), frozenset({"best", "tie"}))
    if clause.get("kind") in expected:
        named = clause.get("runs", [clause.get("run")])
        assert set(verdicts[named]) <= expected[clause["kind"]]
        assert set(verdicts[clause.get("ties", [])]) <= {"tie"}


@pytest.mark.parametrize("seed", range(36))
@pytest.mark.statistical
def test_the_findings_agree_with_the_frames_and_with_compare(seed):
    result = random_study(seed)
    findings, frame = result.findings, result.decomposition
    assert 1 <= len(findings) <= 5
    is_sweep = isinstance(result, simlab.Sweep) and len(result.runs) > 1
    verdicts = simlab.compare(result).set_index("run")["verdict"] if is_sweep else None
    for finding in findings:
        assert finding.text in str(result)
        assert re.fullmatch(r"[^{}\[\]]*[^.]\.", finding.text)
        assert not re.search(r"\. [A-Z]|\b(nan|None|inf)\b", finding.text)
        for clause in clauses({"kind": finding.kind, **finding.values}):
            check_numbers(clause, frame)
            check_direction(clause)
            check_verdict(clause, verdicts)


def test_an_answer_leads_with_what_the_study_asked_for():
    def roughness(fit):
        return np.abs(fit.t).mean()

    first = simlab.run(metrics=[roughness], grid=1, L=30).findings[0]
    assert first.values["terms"][0]["term"] == "roughness"
    told = [clause for each in random_study(12).findings[:2] for clause in clauses(each.values)]
    assert [each["kind"] for each in told if each.get("term") == "log_hr.power"] == ["falls"]


def test_a_growing_negative_bias_moves_away_from_its_target():
    frame = {"n": np.repeat([1, 2, 3], 100), "b": np.random.default_rng(0).normal(0, 0.01, 300)}
    frame["b"] -= 0.065 + 0.035 * frame["n"]
    findings = simlab.decompose_estimates(frame, {"b": 0}, by="n").findings
    told = [clause for each in findings for clause in clauses(each.values) if "first" in clause]
    assert [each["kind"] for each in told if each["term"] == "b.bias"] == ["leaves"]


def test_a_difference_that_is_only_rounding_is_zero():
    words = "-m basis=polynomial degree=3,4 learner=least_squares inputs=grid engine=integrated"
    sweep = simlab.run(*words.split())
    assert not re.search(r"e-1\d", str(sweep) + simlab.compare(sweep).to_csv())


@pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")
def test_runs_of_different_problems_have_no_winner():
    runs = [simlab.run(N=N, grid=1, L=30) for N in (10, 100)]
    assert set(simlab.compare(*runs)["verdict"]) == {"no rival"}


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_every_template_has_its_translation_with_the_same_values(language):
    english, other = catalogue("en").templates, catalogue(language).templates
    assert other.keys() == english.keys()
    for kind, template in english.items():
        blanks = [set(re.findall(r"\{.*?\}", each)) for each in (template, other[kind])]
        assert blanks[0] == blanks[1], kind
        assert not re.search("[a-z]{2}", re.sub(r"\{.*?\}", "", other[kind])), kind
