"""What fixations teach about the edgelets (eqs A2 and A3), and what each possible next one would (eq. A6)."""

import math

import numpy as np

from ...compiling import in_place
from .edgelets import E2, ORIENTATIONS, SLOPE, Edgelets, pooling_radius, radii_from
from .maps import Map

_STEPS, _RUN = 32768, 512
_BLOCK = 16


def flat_prior(edgelets: Edgelets) -> np.ndarray:
    return np.full((len(edgelets.x), ORIENTATIONS), 1 / ORIENTATIONS)


def posterior(edgelets: Edgelets, prior: np.ndarray, fixation: np.ndarray) -> np.ndarray:
    """Each edgelet's orientation probabilities, (n, 8), after one more fixation."""
    x, y, orientation = edgelets
    radius = radii_from(edgelets, fixation)
    known, counts = np.empty(prior.shape), np.zeros((ORIENTATIONS, len(x)))
    # The radius changes by at most SLOPE a degree, which bounds how far away an edgelet can count.
    _update(prior, x, y, orientation, radius**2, *_windows(x, radius / (1 - SLOPE)), counts, known)
    return known


class GlobalMaps:
    """The bits that a fixation at each point of a grid would gain about one shape.

    As the eye moves away from an edgelet, its neighbours join its histogram one by one, nearest first.
    So an edgelet has only about a hundred possible histograms, and which one a grid point sees is the
    same for every map of the shape. A map computes each one's entropy once, and looks it up.
    """

    def __init__(self, edgelets: Edgelets, x: np.ndarray, y: np.ndarray) -> None:
        self.x, self.y = x, y
        farthest = np.add(*(np.maximum(own - axis[0], axis[-1] - own) ** 2 for own, axis in zip(edgelets, (x, y))))
        packed, self._sizes = _neighbours(*edgelets, pooling_radius(np.sqrt(farthest)))
        packed.sort(axis=1)
        self._joining = packed
        count = np.arange(1.0, packed.shape[1] + 1)
        self._growth = count * np.log2(count) - (count - 1) * np.log2(np.maximum(count - 1, 1))
        self._last = _last_pooled(edgelets, x, y, packed, self._sizes, farthest)

    def __call__(self, known: np.ndarray) -> Map:
        logs = np.log2(np.maximum(known, 1e-300))
        uncertain = np.flatnonzero((known > 0) @ np.ones(ORIENTATIONS) > 1)
        starts = np.append(0, self._sizes[uncertain].cumsum())
        (weights, mean_logs), counts = np.empty((2, starts[-1])), np.zeros((len(known), ORIENTATIONS), np.uint32)
        _running_sums(known, logs, uncertain, self._joining, self._sizes, self._growth, counts, weights, mean_logs)
        bits = np.subtract(np.log2(weights, out=weights), mean_logs, out=weights)
        after = np.zeros(self._last.shape[1])
        _look_up(bits, starts, self._last, uncertain, after)
        return Map(self.x, self.y, -float(np.vdot(known, logs)) - after.reshape(len(self.y), len(self.x)))


@in_place
def _update(
    prior: np.ndarray, x: np.ndarray, y: np.ndarray, orientation: np.ndarray, limits: np.ndarray,
    firsts: np.ndarray, stops: np.ndarray, counts: np.ndarray, known: np.ndarray,
) -> None:  # fmt: skip
    """`known` becomes the prior times the count of each orientation within each edgelet's radius, normalised."""
    for j in range(len(x)):
        xj, yj, z = x[j], y[j], orientation[j]
        for i in range(firsts[j], stops[j]):
            counts[z, i] += (x[i] - xj) ** 2 + (y[i] - yj) ** 2 <= limits[i]
    for i in range(len(x)):
        total = 0.0  # It grows, since an edgelet pools itself, and so never rules out its true orientation.
        for z in range(ORIENTATIONS):
            total += prior[i, z] * counts[z, i]
        for z in range(ORIENTATIONS):
            known[i, z] = prior[i, z] * counts[z, i] / total


def _windows(x: np.ndarray, reach: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The run of edgelets that x alone leaves within each one's reach. Unsigned indices spare Numba a test."""
    firsts, stops = np.empty(len(x), np.uint64), np.empty(len(x), np.uint64)
    _find_windows(x, reach, x[::_BLOCK].copy(), firsts, stops)
    return firsts, stops


@in_place
def _find_windows(x: np.ndarray, reach: np.ndarray, edges: np.ndarray, firsts: np.ndarray, stops: np.ndarray) -> None:
    """Whole blocks of edgelets are quicker both to find and to go through."""
    for i in range(len(x)):
        left, right, before, reached = x[i] - reach[i], x[i] + reach[i], 0, 0
        for block in range(len(edges)):
            before += edges[block] < left
            reached += edges[block] <= right
        firsts[i], stops[i] = _BLOCK * max(before - 1, 0), min(_BLOCK * reached, len(x))


def _neighbours(
    x: np.ndarray, y: np.ndarray, orientation: np.ndarray, reach: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each edgelet, the squared distances to those within its reach and then infinities, and their count.

    A distance's last three bits hold that neighbour's orientation, so that one plain sort orders both.
    """
    firsts, stops = _windows(x, reach)
    apart, sizes = np.full((len(x), int((stops - firsts).max()) + 1), np.inf), np.empty(len(x), np.int64)
    _find_neighbours(x, y, orientation, reach**2, firsts, stops, apart, apart.view(np.int64), sizes)
    return apart[:, : sizes.max() + 1].copy().view(np.int64), sizes


@in_place
def _find_neighbours(
    x: np.ndarray, y: np.ndarray, orientation: np.ndarray, limits: np.ndarray, firsts: np.ndarray, stops: np.ndarray,
    apart: np.ndarray, packed: np.ndarray, sizes: np.ndarray,
) -> None:  # fmt: skip
    """`apart` and `packed` are the same memory."""
    for i in range(len(x)):
        xi, yi, limit, size = x[i], y[i], limits[i], np.uint64(0)
        for j in range(firsts[i], stops[i]):
            apart[i, size] = squared = (x[j] - xi) ** 2 + (y[j] - yi) ** 2
            packed[i, size] = packed[i, size] & ~7 | orientation[j]
            size += np.uint64(squared <= limit)
        apart[i, size], sizes[i] = np.inf, size


def _last_pooled(
    edgelets: Edgelets, x: np.ndarray, y: np.ndarray, packed: np.ndarray, sizes: np.ndarray, farthest: np.ndarray
) -> np.ndarray:
    """For each edgelet and grid point, the place among its sorted neighbours of the last that is pooled."""
    last = np.empty((len(packed), len(y), len(x)), np.min_scalar_type(packed.shape[1]))
    work = np.empty(packed.shape[1]), np.empty(_STEPS + 2 * _RUN, last.dtype), np.empty(len(x), np.uint32)
    unsure = last.dtype.type(np.iinfo(last.dtype).max)
    _find_last_pooled(edgelets.x, edgelets.y, x, y, packed.view(np.float64), sizes, farthest, unsure, *work, last)
    return last.reshape(len(packed), -1)


@in_place
def _find_last_pooled(
    ex: np.ndarray, ey: np.ndarray, x: np.ndarray, y: np.ndarray, apart: np.ndarray, sizes: np.ndarray,
    farthest: np.ndarray, unsure: int, joins: np.ndarray, table: np.ndarray, across: np.ndarray, last: np.ndarray,
) -> None:  # fmt: skip
    """A `table` has the answer for each step of squared distance, but for the few in which a neighbour joins."""
    one, run = np.uint64(1), np.uint64(_RUN)
    for i in range(len(last)):
        xi, yi, scale, filled = ex[i], ey[i], _STEPS / farthest[i], np.uint64(0)
        # Eq. A1 inverted: the squared eccentricity at which each neighbour but the edgelet itself joins.
        for place in range(sizes[i]):
            joins[place] = max(math.sqrt(apart[i, place + 1]) / SLOPE - E2, 0.0) ** 2
        for place in range(sizes[i]):
            step = np.uint64(min(joins[place] * scale, _STEPS + 2))
            while filled < step:  # Runs of one length cost no wrong guesses of a branch. The next mends the excess.
                for entry in range(filled, filled + run):
                    table[entry] = place
                filled += run
            # A point's step is the sum of two that are rounded down, and so may be one too low.
            table[step], table[step + one], filled = unsure, unsure, step + one + one
        for column in range(len(x)):
            across[column] = (x[column] - xi) ** 2 * scale
        k = np.uint64(0)
        for row in range(len(y)):
            down = (y[row] - yi) ** 2
            answers, found = table[np.uint64(down * scale) + one :], last[i, row]
            for column in range(len(x)):
                answer = answers[across[column]]
                if answer != unsure:
                    k = np.uint64(answer)
                else:  # From the point before, which is near.
                    squared = (x[column] - xi) ** 2 + down
                    while joins[k] <= squared:
                        k += one
                    while k and joins[k - one] > squared:
                        k -= one
                found[column] = k


@in_place
def _running_sums(
    known: np.ndarray, logs: np.ndarray, uncertain: np.ndarray, joining: np.ndarray, sizes: np.ndarray,
    growth: np.ndarray, counts: np.ndarray, weights: np.ndarray, mean_logs: np.ndarray,
) -> None:  # fmt: skip
    """Fill in two terms of each uncertain edgelet's bits as each neighbour joins, run after run.

    With w = prior x count and Z its sum, entropy is log Z - sum(w log w) / Z, and a neighbour moves one w.
    `growth` is what that adds to count x log count. The logarithm is left to NumPy, which takes several at once.
    """
    place = np.uint64(0)
    for i in uncertain:
        weight, weighted_logs, own = 0.0, 0.0, np.uint64(i)
        for k in range(np.uint64(sizes[i])):
            z = np.uint8(joining[own, k] & 7)
            weight += known[own, z]
            weighted_logs += known[own, z] * (logs[own, z] + growth[counts[own, z]])
            counts[own, z] += 1
            weights[place], mean_logs[place] = weight, weighted_logs / weight
            place += np.uint64(1)


@in_place
def _look_up(bits: np.ndarray, starts: np.ndarray, last: np.ndarray, uncertain: np.ndarray, total: np.ndarray) -> None:
    odd = len(uncertain) % 4
    for n in range(odd):
        for point in range(len(total)):
            total[point] += bits[starts[n] + last[uncertain[n], point]]
    # Four edgelets a pass take half the time.
    for n in range(odd, len(uncertain), 4):
        a, b, c, d = bits[starts[n] :], bits[starts[n + 1] :], bits[starts[n + 2] :], bits[starts[n + 3] :]
        i, j, k, m = last[uncertain[n]], last[uncertain[n + 1]], last[uncertain[n + 2]], last[uncertain[n + 3]]
        for point in range(len(total)):
            total[point] += (a[i[point]] + b[j[point]]) + (c[k[point]] + d[m[point]])
