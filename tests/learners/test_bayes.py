import numpy as np
import pytest
from helpers import Case
from numpy.testing import assert_allclose


@pytest.mark.parametrize("words", [("N=40", "basis.M=6"), ("N=7", "noise.sd=0.1+x")])
def test_bayes_against_the_posterior(words):
    case = Case("learner=bayes", "grid=[0.5,20]", *words)
    for k, alpha in enumerate(case.grid):
        variances = []
        for (design, t), beta, fits in zip(case.datasets, case.data.sd**-2, case.fits, strict=True):
            covariance = np.linalg.inv(alpha * np.eye(design.shape[1]) + design.T * beta @ design)
            assert_allclose(fits[k], case.shown @ covariance @ design.T @ (beta * t), atol=1e-9)
            variances.append(np.diag(case.shown @ covariance @ case.shown.T))
        curve = case.result.pointwise.query("term == 'posterior_variance' and value == @alpha")
        assert_allclose(curve["estimate"], np.mean(variances, axis=0), rtol=1e-8)
