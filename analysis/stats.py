"""Group tests as rows of one tidy table. A test that the data cannot support says so in its `note`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special


def t_test(name: str, values: ArrayLike, against: float = 0.0) -> dict[str, Any]:
    """A two-sided t test of one value per participant. For a paired test, pass the differences."""
    values = np.asarray(values, dtype=float)
    values = values[np.isfinite(values)]
    n = len(values)
    row = {"test": name, "n": n, "mean": values.mean() if n else np.nan}
    row |= dict.fromkeys(["sd", "t", "df", "p"], np.nan)
    if n < 2:
        return row | {"note": "needs two participants"}
    sd = values.std(ddof=1)
    if sd <= 1e-12 * max(1.0, abs(row["mean"])):
        return row | {"sd": 0.0, "note": "the values do not vary"}
    t = (row["mean"] - against) / (sd / np.sqrt(n))
    return row | {"sd": sd, "t": t, "df": n - 1, "p": 2 * special.stdtr(n - 1, -abs(t)), "note": ""}


def mean_estimate(name: str, true: float, values: ArrayLike) -> dict[str, Any]:
    """A row of `oculab power`'s estimates: the mean over participants, with its 95% interval."""
    test = t_test(name, values)
    mean, margin = test["mean"], special.stdtrit(test["df"], 0.975) * test["sd"] / np.sqrt(max(test["n"], 1))
    return {"parameter": name, "true": true, "estimate": mean, "low": mean - margin, "high": mean + margin}


def line(x: ArrayLike, y: ArrayLike) -> tuple[float, float]:
    """The least-squares slope and intercept, or NaN where fewer than two different x have a value."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    known = np.isfinite(x) & np.isfinite(y)
    x, y = x[known], y[known]
    if len(x) < 2 or x.min() == x.max():
        return np.nan, np.nan
    centred = x - x.mean()
    slope = float(centred @ y / (centred @ centred))
    return slope, float(y.mean() - slope * x.mean())


def correlation(x: ArrayLike, y: ArrayLike) -> tuple[float, float]:
    """Pearson's r, and its two-sided p."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    r = float(np.corrcoef(x, y)[0, 1])
    return r, float(special.betaincc(0.5, len(x) / 2 - 1, r**2))


def welch_test(name: str, first: ArrayLike, second: ArrayLike) -> dict[str, Any]:
    """Welch's t test of two groups of participants, as a row like `t_test`'s. `mean` is the first minus the second."""
    first, second = (values[np.isfinite(values)] for values in (np.asarray(first, float), np.asarray(second, float)))
    row = {"test": name, "n": len(first) + len(second), **dict.fromkeys(["mean", "sd", "t", "df", "p"], np.nan)}
    if min(len(first), len(second)) < 2:
        return row | {"note": "needs two participants in each group"}
    row["mean"] = first.mean() - second.mean()
    if not first.std() + second.std():
        return row | {"note": "the values do not vary"}
    errors = np.array([values.var(ddof=1) / len(values) for values in (first, second)])
    t, df = (
        row["mean"] / np.sqrt(errors.sum()),
        errors.sum() ** 2 / (errors**2 / [len(first) - 1, len(second) - 1]).sum(),
    )
    return row | {"t": t, "df": df, "p": 2 * special.stdtr(df, -abs(t)), "note": ""}


def repeated_measures_f(means: np.ndarray) -> tuple[float, float, float]:
    """For complete rows of participants by levels: F, Greenhouse and Geisser's epsilon, and the error's mean square."""
    within = means - means.mean(axis=1, keepdims=True)
    covariance, df = np.cov(within.T), means.shape[1] - 1
    f = len(means) * (within.mean(axis=0) ** 2).sum() / covariance.trace()
    return f, covariance.trace() ** 2 / (df * (covariance**2).sum()), covariance.trace() / df


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's correction for testing all of these. NaN stays NaN, and does not count."""
    p_values = np.asarray(p_values, dtype=float)
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return corrected
