"""Verdicts on methods: validity first, then precision, for every estimate."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simlab

L = 1000


def estimates(seed=0, L=L, truth=0.0, **methods):
    """Each method turns the same standard normal errors into its columns."""
    errors = np.random.default_rng(seed).normal(size=(2, L))
    rows = [
        pd.DataFrame(method(truth + errors[0], errors[1])).assign(method=name, dataset=range(L))
        for name, method in methods.items()
    ]
    return pd.concat(rows)


def verdicts(frame, truth=None, by=None, **keys):
    sweep = simlab.decompose_estimates(frame, truth or {"mu": 0}, "method", **keys)
    table = simlab.compare(sweep, by=by)
    return dict(zip(table["run"].str.removeprefix("method="), table["verdict"], strict=True))


def valid(z, other):
    return {"mu": z, "mu_se": 1}


@pytest.mark.exhaustive
def test_an_unbiased_method_is_seldom_worse_in_bias():
    frames = (
        estimates(seed, 400, plain=valid, shifted=lambda z, _: {"mu": z - 0.016})
        for seed in range(40)
    )
    assert sum(verdicts(each, by="mu.bias")["plain"] == "worse" for each in frames) <= 2


def test_a_precise_method_with_invalid_intervals_cannot_win():
    frame = estimates(valid=valid, narrow=lambda z, _: {"mu": z / 2, "mu_se": 0.35})
    assert verdicts(frame) == {"valid": "best", "narrow": "undercovers"}


def test_each_level_is_its_own_target():
    def draw(rng, n):
        return rng.normal(size=n), {"mu": 0}

    def interval(data, level=0.95):
        half = stats.norm.ppf((1 + level) / 2) / len(data) ** 0.5
        return {"mu": data.mean(), "mu_low": data.mean() - half, "mu_high": data.mean() + half}

    sweep = simlab.run("-m", "learner.level=0.9,0.999", data=draw, learner=interval, L=L, n_jobs=1)
    assert set(simlab.compare(sweep)["verdict"]) == {"best", "tie"}


@pytest.mark.parametrize("order", [1, -1])
def test_every_estimate_is_judged_in_any_order(order):
    def method(factor):
        return lambda a, b: dict([("a", a), ("b", factor * b)][::order])

    truth = dict([("a", 0), ("b", 0)][::order])
    found = verdicts(estimates(plain=method(1), doubled=method(2)), truth)
    assert found == {"plain": "best", "doubled": "worse"}
    frame = estimates(one=lambda a, b: {"a": 2 * a, "b": b}, other=method(2))
    assert set(verdicts(frame, truth).values()) == {"mixed"}


def z_test(factor):
    return lambda z, _: {"mu_p": 2 * stats.norm.sf(factor * abs(z))}


def test_a_test_that_overrejects_fails_and_cannot_win_on_power():
    tests = {"exact": z_test(1), "liberal": z_test(1.23)}
    expected = {"exact": "best", "liberal": "overrejects"}
    assert verdicts(estimates(**tests), by="mu.power") == expected
    frame = pd.concat(estimates(truth=mu, **tests).assign(effect=mu) for mu in (0, 2))
    sweep = simlab.decompose_estimates(frame, {"mu": "effect"}, "method", by="effect")
    for by in (None, "mu.power"):
        table = simlab.compare(sweep, by=by)
        assert sorted(table["verdict"]) == ["best", "best", "overrejects", "overrejects"]
        assert table.query("verdict == 'best'")["run"].str.contains("exact").all()


def test_a_p_value_alone_is_ranked_by_its_rejections():
    frame = estimates(truth=2, strong=z_test(1), weak=z_test(0.7))
    assert verdicts(frame, {"mu": 2}) == {"strong": "best", "weak": "worse"}


@pytest.mark.parametrize(("spread", "verdict"), [(2, "worse"), (1.03, "tie")])
def test_a_few_failures_count_only_if_they_could_change_the_verdict(spread, verdict):
    def fragile(z, _):
        return {"mu": np.where(np.arange(len(z)) % 50, z, np.nan)}

    frame = estimates(L=400, fragile=fragile, steady=lambda z, _: {"mu": spread * z})
    assert verdicts(frame) == {"fragile": "best", "steady": verdict}
    findings = simlab.decompose_estimates(frame, {"mu": 0}, "method").findings
    (missing,) = (each for each in findings if each.kind == "missing")
    assert missing.values["terms"][0]["estimate"] == pytest.approx(0.02)


def test_a_low_coverage_from_few_datasets_is_in_doubt():
    frame = {"mu": [0, 0.1] * 27 + [3] * 6, "mu_se": 1}
    findings = simlab.decompose_estimates(frame, {"mu": 0}).findings
    assert "level-in-doubt" in [each.kind for each in findings]


def test_a_clear_bias_comes_first_even_for_the_lowest_error():
    frame = estimates(truth=1, plain=valid, shrunk=lambda z, _: {"mu": 0.7 * z, "mu_se": 0.8})
    first, *others = simlab.decompose_estimates(frame, {"mu": 1}, "method").findings
    assert (first.kind, [each["run"] for each in first.values["terms"]]) == (
        "bias",
        ["method=shrunk"],
    )
    assert [each.values["run"] for each in others if each.kind == "best"] == ["method=shrunk"]


def test_paired_differences_have_the_error_of_the_pairs():
    frame = estimates(one=valid, other=lambda z, e: {"mu": 1.2 * z + 0.1 * e, "mu_se": 1.2})
    table = simlab.compare(simlab.decompose_estimates(frame, {"mu": 0}, "method"))
    squares = frame.pivot(index="dataset", columns="method", values="mu") ** 2
    gaps = squares["other"] - squares["one"]
    assert table["diff"].max() == pytest.approx(gaps.mean())
    assert table["diff_se"].max() == pytest.approx(stats.sem(gaps), rel=0.3)


def test_methods_with_equal_estimates_are_ranked_by_their_intervals():
    frame = estimates(valid=valid, timid=lambda z, _: {"mu": z, "mu_se": 1.6})
    assert verdicts(frame) == {"valid": "best", "timid": "worse"}


def normal_mean(rng, n):
    return rng.normal(size=n), {"mu": 0}


def bare_interval(data, level=0.95, factor=1.0):
    half = factor * stats.norm.ppf((1 + level) / 2) / len(data) ** 0.5
    return {"mu_low": data.mean() - half, "mu_high": data.mean() + half}


@pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")
def test_widths_are_ranked_only_within_a_level():
    settings = {"data": normal_mean, "learner": bare_interval, "L": 400, "n_jobs": 1}
    levels = simlab.run("-m", "learner.level=0.8,0.95", **settings)
    assert set(simlab.compare(levels)["verdict"]) == {"no rival"}
    assert "best" not in [each.kind for each in levels.findings]
    both = simlab.run("-m", "learner.level=0.8,0.95", "learner.factor=1,1.2", **settings)
    assert list(simlab.compare(both)["verdict"]) == ["best", "worse", "best", "worse"]
