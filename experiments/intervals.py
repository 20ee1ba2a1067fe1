import numpy as np


def line(rng, n, fan=0, skew=0):
    """The noise grows as |x|^fan, and `skew` gives x a long tail."""
    z = rng.normal(size=n)
    x = np.expm1(skew * z) / skew if skew else z
    return x, 1 + 0.5 * x + np.abs(x) ** fan * rng.normal(size=n), {"slope": 0.5}


def slope(x, t, errors="classical"):
    """Least squares, with the classical standard error or a sandwich."""
    x, n = x[:, 0] - x.mean(), len(t)
    b = x @ t / (x @ x)
    residuals, leverages = t - t.mean() - b * x, 1 / n + x**2 / (x @ x)
    noise = {"classical": residuals @ residuals / (n - 2), "HC0": residuals**2}
    noise["HC3"] = (residuals / (1 - leverages)) ** 2
    return {"slope": b, "slope_se": np.sqrt(np.sum(x**2 * noise[errors])) / (x @ x)}
