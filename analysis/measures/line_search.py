"""The model behind `assign_lines`, and the search for its likeliest path.

The reader begins at the top, reads a line to near its end, and leaves it for the next with a return sweep. Gaze is off
its line by a sum of parts: an offset, smooth waves over the page, and a wander that is soon forgotten. Each path
through the lines has its own Kalman estimate of them. Heights are in line spacings, and widths in the longest line.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..compiling import compiled, in_place, inner

# The SDs of the error, in line spacings.
SCATTER, WANDER, OFFSET = 0.14, 0.2, 0.55
CREEP = 0.07  # What the offset gains with each fixation.
BEND = 0.16  # Of the broadest wave. Finer ones are smaller.
PULL = 0.015  # How much each fixation counts against an error of a whole line, which is rare.
WAVES_ACROSS, WAVES_DOWN, PAGE_HEIGHT = 5, 3, 12.0
MEMORY, LEAST_STEP = 0.37, 0.06  # The wander is forgotten as gaze travels so far, and a little with each fixation.

# A fixation is ordinary, or wild and no evidence of the error, or the first after the head has slipped.
ORDINARY, WILD, SLIPPED = range(3)
WILD_CHANCE, SLIP_CHANCE = 0.04, 0.005

SWEEP = 0.38  # A saccade back over this share of its line is as likely a return sweep as not.
SHORTEST_LINE, MARGIN = 0.3, 0.04  # The margin is how far beyond a line's end fixations still land.
REREADING = 0.045  # The chance that a return sweep stays on its line.
STRAYING = 0.001  # The chance of going to a neighbouring line without a sweep.
STARTS_AT_TOP, FINISHING = 0.95, 700.0  # A path that reaches the last line is so many times likelier.
LAST_STRETCH, BREAKING_OFF = 0.2, 0.05  # A line is read to within this of its end, but for this chance.
RESTARTING = 10.0  # A leap is so many times likelier to go to the first line than to another.

# Each path also learns a factor on the error's variance, and how often gaze leaps over lines as in searching.
# It knows the line that it has got to, which a look at the one above does not change, and how much is left of that.
NOISE, ROAMING, FINISHED, GOT_TO, UNREAD = range(5)
LEARNING, LEAST_NOISE = 0.04, 0.5

ON_LINE = 0.25  # If every fixation is this near a line, there is no drift to correct.
ERROR_BIN, ERROR_BINS = 0.4, 7
FURTHEST_MISS = 1.5
HOPELESS = 1e-7  # A path this much less likely than the best is given up. It may yet gain by how it ends.
NO_RIVAL = 1e-3  # One this much less likely than another in its cell raises no doubt.


class Lines(NamedTuple):
    """Each line's ends, and the height of its middle. `direction` is 1 if they are read rightward, and else -1."""

    left: np.ndarray
    right: np.ndarray
    middle: np.ndarray
    direction: float


class _Filter(NamedTuple):
    """A row for each fixation. None of it depends on the lines, so all paths share it."""

    basis: np.ndarray  # What each part adds to the error here. The offset is the first, and the wander the last.
    gains: np.ndarray  # How a miss corrects each part.
    variances: np.ndarray  # Of the miss.
    kept: np.ndarray  # The share of the wander that lasts until the next fixation.


_FINENESS = np.add.outer(np.arange(WAVES_ACROSS), np.arange(WAVES_DOWN)).ravel()[1:]
_PRIOR = np.diag(np.concatenate([[OFFSET], BEND / _FINENESS**1.5, [WANDER]]) ** 2)


def line_support(x: np.ndarray, y: np.ndarray, lines: Lines) -> np.ndarray:
    """By fixation and line, how likely the best path through there is beside the best of all, which has 1.

    It takes at least one fixation and two lines, in any one unit.
    """
    steps = np.sort(abs(lines.middle[1:] - lines.middle[:-1]))
    spacing, width, edge = steps[(len(steps) - 1) // 2], (lines.right - lines.left).max(), lines.left.min()
    x, left, right = ((values - edge) / width for values in (x, lines.left, lines.right))
    y, middle = ((values - lines.middle[0]) / spacing for values in (y, lines.middle))
    distances = abs(y[:, None] - middle)
    if (distances < ON_LINE).any(axis=1).all():
        return np.eye(len(middle))[distances.argmin(axis=1)]
    across = np.cos(np.arange(WAVES_ACROSS)[:, None] * (np.pi / right.max() * x))
    down = np.cos(np.arange(WAVES_DOWN)[:, None] * (np.pi / PAGE_HEIGHT * y))
    basis, kept = np.ones((len(x), len(_PRIOR))), np.ones(len(x))
    basis[:, :-1] = (across[:, None] * down).reshape(-1, len(x)).T
    kept[:-1] = np.exp(-(LEAST_STEP + abs(x[1:] - x[:-1])) / MEMORY)
    kalman = _Filter(basis, np.zeros_like(basis), np.zeros(len(x)), kept)
    _fill_gains(kalman, _PRIOR.copy())
    return _search(x, y, Lines(left, right, middle, lines.direction), kalman)


@partial(in_place, fastmath=True)
def _fill_gains(kalman: _Filter, covariance: np.ndarray) -> None:
    basis, gains, variances, kept = kalman
    count, parts = basis.shape
    for i in range(count):
        variance = SCATTER**2
        for part in range(parts):
            shared = 0.0
            for other in range(parts):
                shared += covariance[part, other] * basis[i, other]
            gains[i, part] = shared
            variance += shared * basis[i, part]
        for part in range(parts):
            gain = gains[i, part] / variance
            for other in range(parts):
                covariance[part, other] -= gain * gains[i, other]
        for part in range(parts):
            gains[i, part] /= variance
            covariance[part, -1] *= kept[i]
            covariance[-1, part] *= kept[i]
        covariance[-1, -1] += (1 - kept[i] ** 2) * WANDER**2
        covariance[0, 0] += CREEP**2
        variances[i] = variance


@compiled(fastmath=True, error_model="numpy")
def _search(x: np.ndarray, y: np.ndarray, lines: Lines, kalman: _Filter) -> np.ndarray:
    """A beam search. Paths on one line with much the same error share a cell, and only the likeliest goes on."""
    basis, gains, variances, kept = kalman
    left, right, middle, direction = lines
    count, parts = basis.shape
    cells = len(middle) * ERROR_BINS
    chances, errors, traits = np.zeros(cells), np.zeros((2, cells, parts)), np.zeros((2, cells, 5))
    in_cell, offers, misses = np.zeros((2, cells), np.int64), np.zeros((count, cells)), np.zeros(cells)
    # The fixation, the cell before, the cell, and the chance offered. The first is only for its type.
    links = [(0, 0, 0, 0.0)]
    offered_by, kinds = np.empty(cells, np.int32), np.empty(cells, np.int32)
    paths, chances[0], traits[0, 0, NOISE], traits[0, 0, UNREAD] = 1, 1.0, 1.0, right[0] - left[0]
    for i in range(count):
        old, new, best = i % 2, 1 - i % 2, 0.0
        learnt = 1 - SCATTER**2 / variances[i]
        for path in range(paths):
            error, before = 0.0, in_cell[old, path] // ERROR_BINS
            spread = np.sqrt(variances[i] * traits[old, path, NOISE])
            for part in range(parts):
                error += errors[old, path, part] * basis[i, part]
            if i:
                length = max(right[before] - left[before], SHORTEST_LINE)
                up, same, down, other = _moves(direction * (x[i] - x[i - 1]) / length, traits[old, path, ROAMING])
            else:
                up = down = other = (1 - STARTS_AT_TOP) / (len(middle) - 1)
                same = STARTS_AT_TOP
            for line in range(len(middle)):
                miss = y[i] - error - middle[line]
                if abs(miss) > FURTHEST_MISS and line != before:
                    continue
                move = same if line == before else down if line == before + 1 else up if line == before - 1 else other
                move *= RESTARTING if line == 0 and before > 1 else 1.0
                move *= _leaving(traits[old, path, UNREAD]) if line > traits[old, path, GOT_TO] else 1.0
                beyond = max(0.0, left[line] - x[i], x[i] - right[line]) / MARGIN
                so_far = chances[path] * move / (1 + beyond * beyond + PULL * error * error)
                if so_far <= HOPELESS * best * spread:
                    continue
                for kind in range(3):
                    chance = so_far * _fit(kind, miss, spread)
                    if chance > HOPELESS * best:
                        corrected = error + miss * (learnt if kind == ORDINARY else 1.0 if kind == SLIPPED else 0.0)
                        cell = line * ERROR_BINS + int(np.floor(corrected / ERROR_BIN + 0.5)) % ERROR_BINS
                        if chance > NO_RIVAL * offers[i, cell]:
                            links.append((i, in_cell[old, path], cell, chance))
                        if chance > offers[i, cell]:
                            offers[i, cell], offered_by[cell], misses[cell], kinds[cell] = chance, path, miss, kind
                            best = max(best, chance)
        paths = 0
        for cell in range(cells):
            if offers[i, cell] > HOPELESS * best:
                path, line = offered_by[cell], cell // ERROR_BINS
                chances[paths], in_cell[new, paths] = offers[i, cell] / best, cell
                noise, roaming = traits[old, path, NOISE], traits[old, path, ROAMING]
                surprise = min(misses[cell] ** 2 / variances[i], 4 * noise)
                has_leapt = i > 0 and abs(line - in_cell[old, path] // ERROR_BINS) > 1
                traits[new, paths, NOISE] = max(LEAST_NOISE, noise + LEARNING * (surprise - noise))
                traits[new, paths, ROAMING] = roaming + LEARNING * (has_leapt - roaming)
                traits[new, paths, FINISHED] = 1.0 if line == len(middle) - 1 else traits[old, path, FINISHED]
                got_to, unread = traits[old, path, GOT_TO], traits[old, path, UNREAD]
                if line != got_to - 1:
                    rest = max(0.0, right[line] - x[i] if direction > 0 else x[i] - left[line])
                    got_to, unread = line, min(unread, rest) if line == got_to else rest
                traits[new, paths, GOT_TO], traits[new, paths, UNREAD] = got_to, unread
                miss = misses[cell] if kinds[cell] == ORDINARY else 0.0
                for part in range(parts):
                    errors[new, paths, part] = errors[old, path, part] + gains[i, part] * miss
                errors[new, paths, 0] += misses[cell] if kinds[cell] == SLIPPED else 0.0
                errors[new, paths, -1] *= kept[i]
                paths += 1
    through, support, best = np.zeros((count, cells)), np.zeros((count, len(middle))), 0.0
    for path in range(paths):
        chances[path] *= FINISHING if traits[count % 2, path, FINISHED] else 1.0
        chances[path] *= _leaving(traits[count % 2, path, UNREAD])
        best = max(best, chances[path])
    for path in range(paths):
        through[-1, in_cell[count % 2, path]] = chances[path] / best
    for link in range(len(links) - 1, 0, -1):  # Backward, each cell learns how good the best path through it is.
        i, before, cell, chance = links[link]
        support[i, cell // ERROR_BINS] = max(support[i, cell // ERROR_BINS], through[i, cell])
        if i:
            through[i - 1, before] = max(through[i - 1, before], through[i, cell] * chance / offers[i, cell])
    return support


@partial(inner, fastmath=True)
def _moves(advance: float, roaming: float) -> tuple[float, float, float, float]:
    """After a saccade over this share of a line, the chances of the line before, the same, the next and any other."""
    odds = (advance / SWEEP) ** 4
    is_sweep = odds / (1 + odds)
    up = STRAYING + (0.4 * is_sweep if advance > 0 else 0.0)
    down = STRAYING + ((1 - REREADING) * is_sweep if advance < 0 else 0.0)
    same, other = 1 + 2 * STRAYING - up - down, STRAYING / 5 + 0.01 * is_sweep
    reading, anywhere = 1 - roaming, roaming / PAGE_HEIGHT
    return reading * up + anywhere, reading * same + anywhere, reading * down + anywhere, reading * other + anywhere


@partial(inner, fastmath=True)
def _leaving(unread: float) -> float:
    """How likely a reader is to have done with a line, with so much of it left."""
    return BREAKING_OFF + (1 - BREAKING_OFF) / (1 + (unread / LAST_STRETCH) ** 4)


@partial(inner, fastmath=True)
def _fit(kind: int, miss: float, spread: float) -> float:
    """The likelihood of a miss. Student's t with 31 degrees of freedom is nearly normal, and quicker."""
    if kind == ORDINARY:
        return 1 / (spread * (1 + (miss / spread) ** 2 / 31) ** 16)
    return WILD_CHANCE / (1 + miss * miss) if kind == WILD else SLIP_CHANCE / (1 + miss * miss) ** 4
