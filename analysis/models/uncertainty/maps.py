"""Prediction maps, and the two that follow from the edgelets' entropy (eqs A4 and A6)."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from . import outline as geometry
from .edgelets import E2, SLOPE, Edgelets, entropy, pooling_radius

GLOBAL_STEP = 0.25
LOCAL_STEP = 0.125
WINDOW = 1.0
_SHORTCUTS = 2048


class Map(NamedTuple):
    """`values[row, column]` belongs to the position `x[column], y[row]`. Both axes rise evenly."""

    x: np.ndarray
    y: np.ndarray
    values: np.ndarray

    def peak(self) -> np.ndarray:
        row, column = np.unravel_index(self.values.argmax(), self.values.shape)
        return np.array([self.x[column], self.y[row]])

    def score(self, positions: ArrayLike) -> np.ndarray:
        """The maximum within 1 deg of each position, with the map rescaled to 0-1. Off the map it is 0."""
        positions = np.asarray(positions, dtype=float)
        points = np.ascontiguousarray(positions.reshape(-1, 2))
        low, high = self.values.min(), self.values.max()
        best = _maxima(self.x, self.y, self.values, points, low).reshape(positions.shape[:-1])
        # A map that is flat but for rounding predicts nothing.
        return (best - low) / (high - low if high - low > 1e-9 else np.inf)


def grid(outline: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """The axes of a square as wide as the shape's diagonal, which holds the shape with room to spare."""
    half = max(1, round(geometry.diagonal(outline) / 2 / step))
    offsets = step * np.arange(-half, half + 1)
    x, y = geometry.centre(outline)
    return x + offsets, y + offsets


def local_map(edgelets: Edgelets, known: np.ndarray, fixation: np.ndarray, x: np.ndarray, y: np.ndarray) -> Map:
    """The resolution-dependent entropy: at each point, the bits within its pooling radius (eq. A4)."""
    radius = pooling_radius(np.sqrt((x - fixation[0]) ** 2 + (y[:, None] - fixation[1]) ** 2))
    # The radius changes by at most SLOPE a degree, which bounds how far away an edgelet can count.
    reach = pooling_radius(np.hypot(edgelets.x - fixation[0], edgelets.y - fixation[1])) / (1 - SLOPE)
    return Map(x, y, _pooled(edgelets.x, edgelets.y, entropy(known), reach, x, y, radius**2))


class GlobalMaps:
    """The bits that a fixation at each point of a grid would gain about one shape (eq. A6).

    As the eye moves away from an edgelet, its neighbours join its histogram one by one, nearest first.
    So an edgelet has only about a hundred possible histograms, and which one a grid point sees is the
    same for every map of the shape. A map computes each one's entropy once, and looks it up.
    """

    def __init__(self, edgelets: Edgelets, x: np.ndarray, y: np.ndarray) -> None:
        self.x, self.y = x, y
        across, down = (x - edgelets.x[:, None]) ** 2, (y - edgelets.y[:, None]) ** 2
        reach = pooling_radius(np.sqrt(across.max(axis=1) + down.max(axis=1)))
        packed = np.sort(_neighbours(*edgelets, reach), axis=1)
        apart, self._joining = (packed & ~7).view(float), (packed & 7).astype(np.uint8)
        self._sizes = np.isfinite(apart).sum(axis=1)
        # Eq. A1 inverted: the squared eccentricity at which each neighbour but the edgelet itself joins.
        joins = np.maximum(np.sqrt(apart[:, 1:]) / SLOPE - E2, 0) ** 2
        self._last = _last_pooled(across, down, joins)

    def __call__(self, known: np.ndarray) -> Map:
        before = entropy(known)
        bits = _entropies(np.ascontiguousarray(known), self._joining, self._sizes)
        after = _looked_up(bits, self._last, np.flatnonzero(before))
        return Map(self.x, self.y, before.sum() - after.reshape(len(self.y), len(self.x)))


@njit(cache=True)
def _neighbours(ex: np.ndarray, ey: np.ndarray, orientation: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """For each edgelet, the squared distances to those within its reach, and then infinities.

    A distance's last three bits hold that neighbour's orientation, so that one plain sort orders both.
    """
    most = 0
    for i in range(len(ex)):
        size = 0
        for j in range(len(ex)):
            size += (ex[j] - ex[i]) ** 2 + (ey[j] - ey[i]) ** 2 <= reach[i] ** 2
        most = max(most, size)
    packed = np.full((len(ex), most + 1), np.inf).view(np.int64)
    for i in range(len(ex)):
        size = 0
        for j in range(len(ex)):
            squared = (ex[j] - ex[i]) ** 2 + (ey[j] - ey[i]) ** 2
            if squared <= reach[i] ** 2:
                packed[i, size] = np.float64(squared).view(np.int64) & ~7 | orientation[j]
                size += 1
    return packed


@njit(cache=True)
def _last_pooled(across: np.ndarray, down: np.ndarray, joins: np.ndarray) -> np.ndarray:
    """For each edgelet and grid point, how many of `joins` its squared eccentricity has reached."""
    last = np.empty((len(joins), down.shape[1], across.shape[1]), np.uint16)
    shortcut = np.empty(_SHORTCUTS + 2, np.uint16)
    for i, limits in enumerate(joins):
        # A table of where to start makes each search one step or none.
        scale = _SHORTCUTS / (across[i].max() + down[i].max())
        shortcut[:] = 0
        for limit in limits:
            shortcut[int(min(limit * scale, _SHORTCUTS)) + 1] += 1
        passed = 0
        for step in range(len(shortcut)):
            passed += shortcut[step]
            shortcut[step] = passed
        columns = across[i]
        for row, vertical in enumerate(down[i]):
            found = last[i, row]
            for column in range(len(columns)):
                squared = vertical + columns[column]
                k = np.uint64(shortcut[np.uint32(squared * scale)])
                while limits[k] <= squared:
                    k += np.uint64(1)
                found[column] = k
    return last.reshape(len(joins), -1)


@njit(cache=True)
def _entropies(known: np.ndarray, joining: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each edgelet's bits as each neighbour joins.

    With w = prior x count and Z its sum, entropy is log Z - sum(w log w) / Z, and a neighbour moves one w.
    """
    bits = np.zeros(joining.shape)
    count = np.arange(1.0, joining.shape[1] + 1)
    growth = count * np.log2(count) - (count - 1) * np.log2(np.maximum(count - 1, 1))
    counts, logs = np.empty(known.shape[1], np.uint32), np.empty(known.shape[1])
    for i, prior in enumerate(known):
        if np.count_nonzero(prior) == 1:
            continue
        for z in range(len(prior)):
            counts[z], logs[z] = 0, np.log2(prior[z]) if prior[z] > 0 else 0.0
        weight = weighted_logs = now = 0.0
        for k in range(sizes[i]):
            z = joining[i, k]
            if prior[z] > 0:
                weight += prior[z]
                weighted_logs += prior[z] * (logs[z] + growth[counts[z]])
                counts[z] += 1
                now = np.log2(weight) - weighted_logs / weight
            bits[i, k] = now
    return bits


@njit(cache=True)
def _looked_up(bits: np.ndarray, last: np.ndarray, uncertain: np.ndarray) -> np.ndarray:
    total = np.zeros(last.shape[1])
    odd = len(uncertain) % 4
    for i in uncertain[:odd]:
        total += bits[i][last[i]]
    # Four edgelets a pass take half the time.
    for a, b, c, d in uncertain[odd:].reshape(-1, 4):
        for point in range(len(total)):
            first = bits[a, last[a, point]] + bits[b, last[b, point]]
            total[point] += first + (bits[c, last[c, point]] + bits[d, last[d, point]])
    return total


@njit(cache=True)
def _pooled(
    ex: np.ndarray, ey: np.ndarray, bits: np.ndarray, reach: np.ndarray, x: np.ndarray, y: np.ndarray, limit: np.ndarray
) -> np.ndarray:
    total = np.zeros(limit.shape)
    for i in np.flatnonzero(bits):
        left, right = _span(x, ex[i], reach[i])
        for row in range(*_span(y, ey[i], reach[i])):
            down = (y[row] - ey[i]) ** 2
            for column in range(left, right):
                total[row, column] += bits[i] * (down + (x[column] - ex[i]) ** 2 <= limit[row, column])
    return total


@njit(cache=True)
def _maxima(x: np.ndarray, y: np.ndarray, values: np.ndarray, points: np.ndarray, low: float) -> np.ndarray:
    maxima = np.full(len(points), np.nan)
    for i, (px, py) in enumerate(points):
        if np.isnan(px + py):
            continue
        best = low
        left, right = _span(x, px, WINDOW)
        for row in range(*_span(y, py, WINDOW)):
            room = WINDOW**2 - (y[row] - py) ** 2
            for column in range(left, right):
                best = max(best, values[row, column] if (x[column] - px) ** 2 <= room else low)
        maxima[i] = best
    return maxima


@njit(cache=True)
def _span(axis: np.ndarray, middle: float, reach: float) -> tuple[np.uint32, np.uint32]:
    """The indices that cover `middle` +- `reach`. Unsigned ones spare Numba a test at every use."""
    start, stop = np.searchsorted(axis, middle - reach), np.searchsorted(axis, middle + reach, side="right")
    return np.uint32(start), np.uint32(stop)
