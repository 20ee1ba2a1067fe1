import pytest
from helpers import datasets, engine_for
from scipy import stats


@pytest.mark.parametrize(
    ("noise", "cdf"),
    [
        ("gaussian", stats.norm.cdf),
        ("laplace", stats.laplace(scale=0.5**0.5).cdf),
        ("student_t", stats.t(5, scale=0.6**0.5).cdf),
        ("bimodal", lambda z: stats.norm.cdf(z[:, None], [-0.9, 0.9], 0.19**0.5).mean(1)),
    ],
)
def test_noise_has_its_distribution(noise, cdf):
    data = datasets(engine_for(f"noise={noise}", "noise.beta=1/(0.5+x)^2"), range(2000))
    assert stats.kstest(((data.t - data.h) / (0.5 + data.x[..., 0])).ravel(), cdf).pvalue > 1e-4
