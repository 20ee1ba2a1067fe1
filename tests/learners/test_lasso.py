from helpers import Case
from numpy.testing import assert_allclose
from sklearn.linear_model import LassoLars


def test_lasso_against_least_angle_regression():
    case = Case("learner=lasso", "basis.M=9", "grid=[0.1,1,5]")
    for (design, t), fits in zip(case.datasets, case.fits, strict=True):
        for penalty, fit in zip(case.grid, fits, strict=True):
            model = LassoLars(alpha=penalty / 50).fit(design[:, 1:], t)
            assert_allclose(fit, model.predict(case.shown[:, 1:]), atol=1e-4)
