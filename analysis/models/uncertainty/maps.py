"""Prediction maps, and the local one that follows from the edgelets' entropy (eq. A4)."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...compiling import in_place, inner
from . import outline as geometry
from .edgelets import E2, SLOPE, Edgelets, entropy, radii_from
from .predictors import Pooling

GLOBAL_STEP = 0.25
LOCAL_STEP = 0.125
WINDOW = 1.0
_RUN = 16  # Points of a row. A processor takes a run of one length at once, which is three times as quick.


class _Arrays(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    values: np.ndarray


class Map(_Arrays):
    """`values[row, column]` belongs to the position `x[column], y[row]`. Both axes rise evenly."""

    def peak(self) -> np.ndarray:
        row, column = np.unravel_index(self.values.argmax(), self.values.shape)
        return np.array([self.x[column], self.y[row]])

    def score(self, positions: ArrayLike) -> np.ndarray:
        """The maximum within 1 deg of each position, with the map rescaled to 0-1. Off the map it is 0."""
        positions = np.asarray(positions, dtype=float)
        points = np.ascontiguousarray(positions.reshape(-1, 2))
        low, high = self._range
        best = np.full(positions.shape[:-1], np.nan)
        _find_maxima(self.x, self.y, self.values, points, low, best.reshape(-1))
        # A map that is flat but for rounding predicts nothing.
        return (best - low) / (high - low if high - low > 1e-9 else np.inf)

    @cached_property
    def _range(self) -> tuple[float, float]:
        """Kept, since `power` scores each map thousands of times."""
        return self.values.min(), self.values.max()


def grid(outline: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """The axes of a square as wide as the shape's diagonal, which holds the shape with room to spare."""
    half = max(1, round(geometry.diagonal(outline) / 2 / step))
    offsets = step * np.arange(-half, half + 1)
    x, y = geometry.centre(outline)
    return x + offsets, y + offsets


def local_map(
    edgelets: Edgelets, known: np.ndarray, fixation: np.ndarray, x: np.ndarray, y: np.ndarray, pooling: Pooling
) -> Map:
    """The resolution-dependent entropy: at each point, the bits of the edgelets within its pooling radius.

    Eq. A4 prints their sum, which grows with the radius, so that its peak is never near the eye. Their mean gives
    what the paper describes: isolated maxima, diffuse fixations, and a second mode of short saccades (figure 9B).
    """
    # The radius changes by at most SLOPE a degree, which bounds how far away an edgelet can count.
    reach = radii_from(edgelets, fixation) / (1 - SLOPE)
    wider = np.concatenate([x, np.zeros(_RUN)])  # A run that begins on the map may end beside it.
    (limits, total, counts), values = np.zeros((3, len(y), len(wider))), np.empty((len(y), len(x)))
    _fill_limits(x, y, fixation[0], fixation[1], limits)
    _pool(edgelets.x, edgelets.y, entropy(known), reach, x, wider, y, limits, total, counts)
    _divide(total, counts if pooling == "mean" else np.ones_like(counts), values)
    return Map(x, y, values)


@in_place
def _fill_limits(x: np.ndarray, y: np.ndarray, fx: float, fy: float, limits: np.ndarray) -> None:
    """The squared pooling radius at each point."""
    for row in range(len(y)):
        down = (y[row] - fy) ** 2
        for column in range(len(x)):
            limits[row, column] = (SLOPE * (math.sqrt((x[column] - fx) ** 2 + down) + E2)) ** 2


@in_place
def _pool(
    ex: np.ndarray, ey: np.ndarray, bits: np.ndarray, reach: np.ndarray, x: np.ndarray, wider: np.ndarray,
    y: np.ndarray, limits: np.ndarray, total: np.ndarray, counts: np.ndarray,
) -> None:  # fmt: skip
    for i in range(len(bits)):
        xi, yi, own = ex[i], ey[i], bits[i]
        (left, right), (bottom, top) = _span(x, xi, reach[i]), _span(y, yi, reach[i])
        for start in range(np.uint64(left), np.uint64(right), np.uint64(_RUN)):
            for row in range(bottom, top):
                down = (y[row] - yi) ** 2
                for column in range(start, start + np.uint64(_RUN)):
                    is_pooled = down + (wider[column] - xi) ** 2 <= limits[row, column]
                    total[row, column] += own * is_pooled
                    counts[row, column] += is_pooled


@in_place
def _divide(total: np.ndarray, counts: np.ndarray, values: np.ndarray) -> None:
    for row in range(len(values)):
        for column in range(values.shape[1]):
            values[row, column] = total[row, column] / max(counts[row, column], 1.0)


@in_place
def _find_maxima(
    x: np.ndarray, y: np.ndarray, values: np.ndarray, points: np.ndarray, low: float, maxima: np.ndarray
) -> None:
    for i in range(len(points)):
        px, py = points[i, 0], points[i, 1]
        if np.isnan(px + py):
            continue
        best = low
        left, right = _span(x, px, WINDOW)
        for row in range(*_span(y, py, WINDOW)):
            room = WINDOW**2 - (y[row] - py) ** 2
            for column in range(left, right):
                best = max(best, values[row, column] if (x[column] - px) ** 2 <= room else low)
        maxima[i] = best


@inner
def _span(axis: np.ndarray, middle: float, reach: float) -> tuple[np.uint32, np.uint32]:
    """The indices that cover `middle` +- `reach`. Unsigned ones spare Numba a test at every use."""
    step, most = axis[1] - axis[0], float(len(axis))
    start, stop = (
        (middle - reach - axis[0]) / step + 0.999,
        (middle + reach - axis[0]) / step + 1.001,
    )  # Room for rounding.
    start, stop = min(max(start, 0.0), most), min(max(stop, 0.0), most)
    return np.uint32(start), np.uint32(stop)
