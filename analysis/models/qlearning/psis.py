"""Leave-one-out by Pareto-smoothed importance sampling (Vehtari, Gelman and Gabry 2017).

ArviZ gives the same numbers, but goes through the observations one by one, which takes longer than the fit.
"""

import numpy as np
from scipy.special import softmax


def psis_loo(log_likelihoods: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each observation's log predictive density and Pareto k, from (observation, nearly independent draw).

    Where the largest weights are tied, as for a first choice, there is no tail to smooth and k is NaN.
    """
    draws = log_likelihoods.shape[1]
    tail = int(np.ceil(min(draws / 5, 3 * np.sqrt(draws))))
    falling = np.sort(np.ascontiguousarray(log_likelihoods), axis=1)[:, ::-1]
    raw = np.exp(falling[:, -1:] - falling)
    cutoff = raw[:, -tail - 1, None]
    excess = raw[:, -tail:] - cutoff
    distinct = excess[:, tail // 4 - 1] > 1e-12
    shape, scale = _generalised_pareto(excess[distinct])
    quantiles = scale * np.expm1(-shape * np.log1p(-(np.arange(tail) + 0.5) / tail)) / shape
    weights, pareto_k = raw.copy(), np.full(len(raw), np.nan)
    weights[distinct, -tail:] = np.minimum(cutoff[distinct] + quantiles, 1)
    pareto_k[distinct] = shape[:, 0]
    return falling[:, -1] + np.log((weights / raw).sum(axis=1) / weights.sum(axis=1)), pareto_k


def _generalised_pareto(rising: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Zhang and Stephens' (2009) shape and scale for each sorted row, as columns. The shape leans to 0.5."""
    n = rising.shape[1]
    points = 30 + int(np.sqrt(n))
    quartile = rising[:, int(n / 4 + 0.5) - 1, None]
    grid = 1 / rising[:, -1:] + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile)
    shapes = np.column_stack([np.log1p(-point[:, None] * rising).mean(axis=1) for point in grid.T])
    ratio = (grid * softmax(n * (np.log(-grid / shapes) - shapes - 1), axis=1)).sum(axis=1, keepdims=True)
    shape = np.log1p(-ratio * rising).mean(axis=1, keepdims=True)
    return (n * shape + 5) / (n + 10), -shape / ratio
