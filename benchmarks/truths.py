"""Problems with standard normal inputs, and their terms by plain numpy and scikit-learn alone.

Each h depends on x through s = (x₁ + … + x_d)/√d, which is standard normal too.
"""

import numpy as np
from scipy.special import expit, log_expit, ndtri, xlogy
from sklearn.linear_model import LogisticRegression

SD = 0.3


def along(x):
    x = np.reshape(x, (len(x), -1))
    return x.sum(axis=1) / np.sqrt(x.shape[1])


def smooth(x):
    return np.sin(along(x))


def jump(x):
    return (along(x) > 0) * 1.0


def chance(x):
    """The probability of class 1. No linear classifier has it."""
    return expit(2 * along(x) + along(x) ** 2 - 1)


# The mean of h, its slope along s, and its variance.
MOMENTS = {smooth: (0, np.exp(-0.5), (1 - np.exp(-2)) / 2), jump: (0.5, (2 * np.pi) ** -0.5, 0.25)}


def least_squares(h, d, N, fits=40_000):
    """The integrals are closed forms in the weights."""
    rng, (level, slope, spread) = np.random.default_rng(1), MOMENTS[h]
    errors = np.empty((fits, d + 1))
    for row in errors:
        x = rng.normal(size=(N, d))
        design, t = np.c_[np.ones(N), x], h(x) + SD * rng.normal(size=N)
        row[:] = np.linalg.solve(design.T @ design, design.T @ t)
    errors -= np.r_[level, np.full(d, slope / np.sqrt(d))]
    structural, variance = spread - slope**2, errors.var(axis=0, ddof=1).sum()
    bias2 = structural + (errors.mean(axis=0) ** 2).sum() - variance / fits
    terms = {"bias2": bias2, "variance": variance, "structural_error": structural}
    return terms | {"expected_loss": bias2 + variance + SD**2}


def neighbours(h, d, N, k, batches=500, fits=20, points=500):
    """Each batch of fits is scored on fresh points."""
    rng, found = np.random.default_rng(2), []
    for _ in range(batches):
        at, x = rng.normal(size=(points, d)), rng.normal(size=(fits, N, d))
        t = h(x.reshape(-1, d)).reshape(fits, N) + SD * rng.normal(size=(fits, N))
        distances = (x**2).sum(axis=2)[:, None] - 2 * at @ x.swapaxes(1, 2)
        nearest = np.argpartition(distances, k, axis=2)[..., :k]
        y = np.take_along_axis(t[:, None], nearest, axis=2).mean(axis=2)
        found.append([y.var(axis=0, ddof=1).mean(), ((y - h(at)) ** 2).mean()])
    variance, excess = np.mean(found, axis=0)
    return {"bias2": excess - variance, "variance": variance, "expected_loss": excess + SD**2}


def logistic(d, N, fits=8_000, points=100_000):
    """The terms under each loss. The points are stratified along s."""
    rng, weights = np.random.default_rng(3), []
    for _ in range(fits):
        x = rng.normal(size=(N, d))
        model = LogisticRegression(C=0.1).fit(x, rng.random(N) < chance(x))
        weights.append(np.r_[model.intercept_, model.coef_[0]])
    at = rng.normal(size=(points, d))
    at += (ndtri((np.arange(points) + 0.5) / points) - along(at))[:, None] / np.sqrt(d)
    parts = [_split(np.array(weights), block) for block in np.array_split(at, points // 500)]
    return {
        loss: {name: np.mean([part[loss][name] for part in parts]) for name in parts[0][loss]}
        for loss in parts[0]
    }


def _split(weights, at):
    logits, p = weights[:, :1] + weights[:, 1:] @ at.T, chance(at)
    q, votes, central = expit(logits), (logits > 0).mean(axis=0), logits.mean(axis=0)
    log = -(log_expit(logits).mean(axis=0) - (1 - p) * central)
    log_of_central = -(log_expit(central) - (1 - p) * central)
    entropy = -xlogy(p, p) - xlogy(1 - p, 1 - p)
    return {
        "zero_one": {
            "bias": np.where(votes > 0.5, 1 - p, p) - np.minimum(p, 1 - p),
            "variance": np.minimum(votes, 1 - votes),
            "noise": np.minimum(p, 1 - p),
            "expected_loss": votes * (1 - p) + (1 - votes) * p,
        },
        "log": {
            "bias": log_of_central - entropy,
            "variance": log - log_of_central,
            "noise": entropy,
            "expected_loss": log,
        },
        "brier": {
            "bias2": (q.mean(axis=0) - p) ** 2,
            "variance": q.var(axis=0),
            "noise": p * (1 - p),
            "expected_loss": ((q - p) ** 2).mean(axis=0) + p * (1 - p),
        },
    }
