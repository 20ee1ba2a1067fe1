"""Learners, metrics and samplers for the calibration, written as a user would write them."""

import numpy as np
from scipy.special import expit, ndtr


class Polynomial:
    """Least squares as an outside estimator, of which simlab sees only the run's own datasets."""

    def __init__(self, degree=3):
        self.degree = degree

    def fit(self, x, t):
        self.w = np.linalg.lstsq(np.vander(x[:, 0], self.degree + 1), t)[0]

    def predict(self, x):
        return np.polyval(self.w, x[:, 0])


class Discriminant:
    """Linear discriminant analysis with a ridge, and with a prior of one point in each class."""

    def __init__(self, ridge=1.0):
        self.ridge = ridge

    def fit(self, x, t):
        self.classes_, members = np.array([0, 1]), np.c_[t == 0, t == 1]
        counts = members.sum(axis=0) + 1
        means = members.T @ x / counts[:, None]
        within = x - members @ means
        covariance = within.T @ within / len(x) + self.ridge * np.eye(x.shape[1])
        self.w = np.linalg.solve(covariance, means[1] - means[0])
        self.b = np.log(counts[1] / counts[0]) - self.w @ means.mean(axis=0)

    def predict_proba(self, x):
        chance = expit(x @ self.w + self.b)
        return np.c_[1 - chance, chance]

    def predict(self, x):
        return (x @ self.w + self.b > 0) * 1


def mean_target(fit):
    """Exactly normal, if the inputs are a grid."""
    return fit.t.mean()


def _standard(fit):
    """Standard normal, for h = 0 and noise.sd = 1."""
    return fit.t.mean() * np.sqrt(len(fit.t))


def usual(fit):
    """A rate of 0.99, for h = 0 and noise.sd = 1."""
    return _standard(fit) < 2.326348


def often(fit):
    """A rate of 0.8, for h = 0 and noise.sd = 1."""
    return _standard(fit) < 0.841621


def left_skewed(fit):
    """Minus a chi-square with two degrees of freedom, for h = 0 and noise.sd = 1."""
    return -(fit.t[:2] ** 2).sum()


def heavy(fit):
    """100 plus a Pareto variable of shape 0.9, for h = 0 and noise.sd = 1."""
    return 100 + ndtr(_standard(fit)) ** -0.9


def normal_inputs(rng, n):
    return rng.normal(size=(n, 3))


def correlated_noise(rng, x):
    steps = np.arange(len(x))
    root = np.linalg.cholesky(0.8 ** abs(steps - steps[:, None]))
    return 0.3 * root @ rng.normal(size=len(x))
