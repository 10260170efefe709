"""A contour as edgelets, their pooling and their entropy: Renninger, Verghese and Coughlan (2007), Appendix A."""

from typing import NamedTuple

import numpy as np

from .outline import resampled, sides

ORIENTATIONS = 8
SLOPE, E2 = 0.1, 0.8
SPACING = 0.05


class Edgelets(NamedTuple):
    """Short pieces of a contour, from left to right. Orientation 0 is horizontal, and each step turns 22.5 deg."""

    x: np.ndarray
    y: np.ndarray
    orientation: np.ndarray


def edgelets_of(outline: np.ndarray, spacing: float = SPACING) -> Edgelets:
    corners = resampled(outline, spacing)
    step = sides(corners)
    orientation = np.rint(np.arctan2(step[:, 1], step[:, 0]) * ORIENTATIONS / np.pi).astype(np.int64)
    orientation %= ORIENTATIONS
    x, y = (corners + step / 2).T
    order = np.argsort(x)
    return Edgelets(x[order], y[order], orientation[order])


def pooling_radius(eccentricity: np.ndarray) -> np.ndarray:
    """Eq. A1."""
    return SLOPE * (eccentricity + E2)


def radii_from(edgelets: Edgelets, fixation: np.ndarray) -> np.ndarray:
    """Each edgelet's pooling radius while the eye is here."""
    return pooling_radius(np.sqrt((edgelets.x - fixation[0]) ** 2 + (edgelets.y - fixation[1]) ** 2))


def entropy(probabilities: np.ndarray) -> np.ndarray:
    """Each edgelet's entropy in bits (eq. A5)."""
    return -np.einsum("...z,...z->...", probabilities, np.log2(np.maximum(probabilities, 1e-300)))


def uncertainty_at_a_glance(outline: np.ndarray, fixation: np.ndarray) -> float:
    """The bits left after one fixation (eqs A2 and A6), for making stimuli without waiting for Numba to load."""
    x, y, orientation = edgelets_of(outline - fixation)
    # Squared distances, but for a term that is moved to the radius's side, are a product of two matrices.
    squares, pooled = x**2 + y**2, np.array([-2 * x, -2 * y, np.ones_like(x)])
    limits = pooling_radius(np.sqrt(squares)) ** 2 - squares
    alike = (np.column_stack([x, y, squares])[orientation == z] for z in range(ORIENTATIONS))
    counts = np.array([(group @ pooled <= limits).sum(axis=0, dtype=np.int32) for group in alike]).T
    return float(entropy(counts / counts.sum(axis=1, keepdims=True)).sum())
