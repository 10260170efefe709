"""Cluster permutation tests along time, after Maris and Oostenveld (2007). docs/time-courses.md has their rates.

`scores` has a row for each participant, a column for each contrast of their conditions, and a layer for each bin.
NaN is a bin that a participant lacks.
"""

from collections.abc import Callable, Iterator
from itertools import combinations, pairwise, product
from math import factorial, prod
from typing import NamedTuple

import numpy as np
from scipy import special

PERMUTATIONS = 10_000
BIN_ALPHA = 0.05  # A bin joins a cluster if its own test would pass this.
FEWEST = 3  # Participants in a bin, for it to be tested.
_BINS_AT_ONCE = 500_000
_TINY = 1e-10  # Of the sum of squares: the least variance, so that identical participants give a finite statistic.


class Cluster(NamedTuple):
    first: int
    last: int
    mass: float
    """The sum of the statistic over its bins. It has a sign where one difference is tested."""
    p: float


class ClusterTest(NamedTuple):
    clusters: list[Cluster]
    """The heaviest first."""
    permutations: int
    is_exact: bool
    least_p: float
    """What the clearest possible effect would reach."""


def against_zero(scores: np.ndarray, permutations: int = PERMUTATIONS) -> ClusterTest:
    """Whether the mean score is 0 throughout, by turning over the signs of whole participants.

    Unlike a shuffle of the conditions' labels, that holds where the conditions have unequal numbers of trials.
    """
    people, contrasts, bins = scores.shape
    known = np.isfinite(scores.sum(axis=1))
    filled, count = np.where(known[:, None], scores, 0.0), known.sum(axis=0)
    # Scaled so that the squared sum is the share of the sum of squares that the mean explains.
    total = (filled**2).sum(axis=(0, 1)) * count
    scaled = filled * np.divide(1, np.sqrt(total), out=np.zeros(bins), where=(total > 0) & (count >= FEWEST))
    columns, spare = scaled.transpose(2, 1, 0).reshape(-1, people), np.maximum(count - 1, 1)[:, None]

    def statistic(signs: np.ndarray) -> np.ndarray:
        sums = columns @ signs.T
        if contrasts == 1:
            return sums * np.sqrt(spare / np.maximum(1 - sums * sums, _TINY))
        explained = (sums * sums).reshape(bins, contrasts, -1).sum(axis=1)
        return spare * explained / np.maximum(1 - explained, _TINY)

    # Turning everyone over changes nothing, so the first participant stays.
    if is_exact := 2 ** (people - 1) <= permutations:
        turned = (np.arange(2 ** (people - 1))[:, None] << 1) >> np.arange(people) & 1
    else:
        turned = np.random.default_rng(0).integers(2, size=(permutations, people))
        turned[0] = 0
    critical = special.fdtri(contrasts, contrasts * spare, 1 - BIN_ALPHA)
    clusters = _clusters(statistic, 1.0 - 2 * turned, np.sqrt(critical) if contrasts == 1 else critical)
    return ClusterTest(clusters, len(turned), is_exact, 1 / len(turned))


def between_groups(
    scores: np.ndarray, groups: np.ndarray, strata: np.ndarray | None = None, permutations: int = PERMUTATIONS
) -> ClusterTest:
    """Whether the groups, numbered from 0, have the same mean score throughout. Of two, the first is subtracted.

    Participants change places within their stratum. That takes the groups to be alike in spread and skew, and finds too
    much where they are not. So each group is also resampled from itself, about its own mean, and the larger p counts.
    """
    people, contrasts, bins = scores.shape
    levels = int(groups.max()) + 1
    compared = contrasts * (levels - 1)
    members = [np.arange(people)] if strata is None else [np.flatnonzero(strata == each) for each in np.unique(strata)]
    known = np.isfinite(scores.sum(axis=1))
    centred, level = _centred(scores, known, members), np.arange(levels)[:, None, None]
    sizes = [np.bincount(groups[own], minlength=levels).tolist() for own in members]
    ways = prod(factorial(sum(each)) // prod(map(factorial, each)) for each in sizes)
    labels, rng = np.tile(groups, (min(ways, permutations), 1)), np.random.default_rng(0)
    if is_exact := ways <= permutations:
        others = (np.concatenate(each) for each in product(*(list(_labellings(each)) for each in sizes)))
        order = np.concatenate(members)
        labels[1:, order] = np.reshape([each for each in others if (each != groups[order]).any()], (-1, people))
    else:
        for own in members:
            labels[1:, own] = rng.permuted(labels[1:, own], axis=1)
    critical = special.chdtri(compared, BIN_ALPHA)
    threshold = np.full((bins, 1), np.sqrt(critical) if compared == 1 else critical)
    clusters = _clusters(lambda some: _welch(centred, known, 1.0 * (level == some.T)), labels, threshold)
    if clusters:
        by_group = [np.flatnonzero(groups == each) for each in range(levels)]
        residuals, draws = _centred(centred, known, by_group), np.empty((permutations, people))
        for own in by_group:
            draws[:, own] = rng.multinomial(len(own), np.full(len(own), 1 / len(own)), permutations)
        is_in = level == groups[:, None]
        heaviest = _each_heaviest(lambda some: _welch(residuals, known, is_in * some.T), draws, threshold)
        clusters = [each._replace(p=max(each.p, _share_as_heavy(heaviest, each.mass))) for each in clusters]
    # Groups of one size can swap their names, which changes nothing.
    alike = prod(map(factorial, np.unique(np.transpose(sizes), axis=0, return_counts=True)[1].tolist()))
    least_p = max(alike / ways, 1 / len(labels), _share_without_spread(np.bincount(groups)))
    return ClusterTest(clusters, len(labels), is_exact, least_p)


def _share_without_spread(sizes: np.ndarray) -> float:
    """The resamples in which two groups or more each repeat one participant. They outweigh any real effect."""
    alone = sizes ** (1.0 - sizes)
    in_one = sum(chance * np.delete(1 - alone, group).prod() for group, chance in enumerate(alone))
    return float(1 - (1 - alone).prod() - in_one)


def _centred(scores: np.ndarray, known: np.ndarray, sets: list[np.ndarray]) -> np.ndarray:
    """Less the mean of each one's set of participants, and 0 where it is not known."""
    centred = np.where(known[:, None], scores, 0.0)
    for own in sets:
        centred[own] -= known[own, None] * centred[own].sum(axis=0) / np.maximum(known[own].sum(axis=0), 1)
    return centred


def _welch(centred: np.ndarray, known: np.ndarray, times_in: np.ndarray) -> np.ndarray:
    """By bin and arrangement. `times_in` says how often each group has each participant, in each arrangement.

    Its degrees of freedom change with the arrangement, so it is put on one scale, as z or chi-squared.
    """
    levels, contrasts, squares = len(times_in), centred.shape[1], (centred**2).sum(axis=1)
    compared = contrasts * (levels - 1)
    count = known.T @ times_in  # By group, bin and arrangement.
    is_testable, count = (count >= 2).all(axis=0), np.maximum(count, 2)
    means = centred.transpose(1, 2, 0)[:, None] @ times_in / count
    variance = (squares.T @ times_in - count * (means**2).sum(axis=0)) / (count - 1)
    weights = count / np.maximum(variance, _TINY * squares.sum(axis=0)[:, None] + 1e-100)
    shares = weights / weights.sum(axis=0)
    centre = (shares * means).sum(axis=1, keepdims=True)
    welch = (weights * (means - centre) ** 2).sum(axis=(0, 1)) / (levels - 1)
    spare = contrasts * (levels**2 - 1) / (3 * ((1 - shares) ** 2 / (count - 1)).sum(axis=0))
    chi_squared = is_testable * _as_chi_squared(welch, compared, spare)
    return np.sign(means[0, 1] - means[0, 0]) * np.sqrt(chi_squared) if compared == 1 else chi_squared


def _labellings(sizes: list[int]) -> Iterator[np.ndarray]:
    """Every way to put participants into groups of these sizes."""
    *earlier, last = sizes
    if not earlier:
        yield np.zeros(last, int)
        return
    for rest in _labellings(earlier):
        for places in combinations(range(sum(sizes)), last):
            yield np.insert(rest, np.array(places, int) - np.arange(last), len(earlier))


def _as_chi_squared(f: np.ndarray, df1: int, df2: np.ndarray) -> np.ndarray:
    """The chi-squared with about the same p, by Bartlett's correction of the likelihood ratio."""
    return (df2 + df1 / 2 - 1) * np.log1p(df1 * f / df2)


def _clusters(
    statistic: Callable[[np.ndarray], np.ndarray], arrangements: np.ndarray, threshold: np.ndarray
) -> list[Cluster]:
    """`statistic` gives a row for each bin and a column for each arrangement. The first is the one observed."""
    observed = statistic(arrangements[:1])[:, 0]
    sides = np.sign(observed) * (abs(observed) > threshold[:, 0])
    edges = np.flatnonzero(np.diff(sides, prepend=0, append=0)).tolist()
    spans = [(first, stop) for first, stop in pairwise(edges) if sides[first]]
    if not spans:
        return []
    heaviest, found = _each_heaviest(statistic, arrangements, threshold), []
    for first, stop in spans:
        mass = float(observed[first:stop].sum())
        found.append(Cluster(first, stop - 1, mass, _share_as_heavy(heaviest, mass)))
    return sorted(found, key=lambda cluster: -abs(cluster.mass))


def _share_as_heavy(heaviest: np.ndarray, mass: float) -> float:
    as_heavy = np.count_nonzero(heaviest >= abs(mass) * (1 - 1e-7))  # Rounding must not break a tie.
    return max(1, int(as_heavy)) / len(heaviest)


def _each_heaviest(
    statistic: Callable[[np.ndarray], np.ndarray], arrangements: np.ndarray, threshold: np.ndarray
) -> np.ndarray:
    pieces = min(len(arrangements), len(arrangements) * len(threshold) // _BINS_AT_ONCE + 1)
    return np.concatenate([_heaviest(statistic(piece), threshold) for piece in np.array_split(arrangements, pieces)])


def _heaviest(values: np.ndarray, threshold: np.ndarray) -> np.ndarray:
    """The greatest mass of a cluster in each column."""
    column, row = np.nonzero((abs(values) > threshold).T)
    heaviest, passed = np.zeros(values.shape[1]), values[row, column]
    if len(passed):
        goes_on = (np.diff(column) == 0) & (np.diff(row) == 1) & (passed[1:] * passed[:-1] > 0)
        firsts = np.flatnonzero(np.append(True, ~goes_on))
        np.maximum.at(heaviest, column[firsts], abs(np.add.reduceat(passed, firsts)))
    return heaviest
