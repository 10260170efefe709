"""What is known about a contour's orientations: Renninger, Verghese and Coughlan (2007), eqs A1-A3, A5."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike
from scipy.special import entr

from .outline import resampled, sides

ORIENTATIONS = 8
SLOPE, E2 = 0.1, 0.8
SPACING = 0.05


class Edgelets(NamedTuple):
    """Short pieces of a contour, sorted by orientation: 0 is horizontal, and each step turns 22.5 deg."""

    x: np.ndarray
    y: np.ndarray
    orientation: np.ndarray


def edgelets_of(outline: np.ndarray, spacing: float = SPACING) -> Edgelets:
    corners = resampled(outline, spacing)
    step = sides(corners)
    orientation = np.rint(np.arctan2(step[:, 1], step[:, 0]) * ORIENTATIONS / np.pi).astype(np.int64)
    orientation %= ORIENTATIONS
    order = np.argsort(orientation, kind="stable")
    x, y = (corners + step / 2).T
    return Edgelets(x[order], y[order], orientation[order])


def pooling_radius(eccentricity: np.ndarray) -> np.ndarray:
    """Eq. A1."""
    return SLOPE * (eccentricity + E2)


def flat_prior(edgelets: Edgelets) -> np.ndarray:
    return np.full((len(edgelets.x), ORIENTATIONS), 1 / ORIENTATIONS)


def posterior(edgelets: Edgelets, prior: np.ndarray, fixation: ArrayLike) -> np.ndarray:
    """Each edgelet's orientation probabilities, (n, 8), after one more fixation (eqs A2 and A3)."""
    x, y = np.asarray(fixation, dtype=float)
    radius = pooling_radius(np.hypot(edgelets.x - x, edgelets.y - y))
    starts = np.searchsorted(edgelets.orientation, np.arange(ORIENTATIONS + 1))
    # An edgelet lies in its own neighbourhood, so its true orientation is never ruled out.
    product = prior * _histograms(edgelets.x, edgelets.y, starts, radius)
    return product / product.sum(axis=1, keepdims=True)


def entropy(probabilities: np.ndarray) -> np.ndarray:
    """Each edgelet's entropy in bits (eq. A5)."""
    return entr(probabilities).sum(axis=-1) / np.log(2)


@njit(cache=True)
def _histograms(x: np.ndarray, y: np.ndarray, starts: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """The count of each orientation within each edgelet's radius."""
    counts = np.zeros((len(starts) - 1, len(x)))
    reach = radius * radius
    for orientation in range(len(counts)):
        row = counts[orientation]
        for j in range(starts[orientation], starts[orientation + 1]):
            xj, yj = x[j], y[j]
            for i in range(len(x)):
                row[i] += (x[i] - xj) ** 2 + (y[i] - yj) ** 2 <= reach[i]
    return counts.T
