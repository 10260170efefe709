"""Which cluster tests a time course gets, given its design."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...clusters import FEWEST, PERMUTATIONS, Cluster, ClusterTest, against_zero, between_groups
from .cells import Cells, combined
from .effects import ALPHA

MOST_LEVELS_PAIRED = 5


class CourseTest(NamedTuple):
    factors: tuple[str, ...]
    """Those of the effect. With none, the course is tested against 0."""
    contrast: str
    """The difference that a positive mass stands for, if there is one."""
    participants: int
    left_out: list[str]
    result: ClusterTest | None
    """None if too few participants have the conditions."""
    is_follow_up: bool = False

    @property
    def heaviest(self) -> Cluster | None:
        return self.result.clusters[0] if self.result and self.result.clusters else None

    @property
    def p(self) -> float:
        return self.heaviest.p if self.heaviest else 1.0 if self.result else np.nan


def effects_in_time(
    design: pd.DataFrame, values: np.ndarray, factors: list[str], permutations: int = PERMUTATIONS
) -> list[CourseTest]:
    """Every effect, and then the pairs of levels of each main effect that is found, with Bonferroni's correction.

    `design` has `participant` and the factors as categorical columns, and `values` a row of bins for each of its rows.
    """
    tests = list(_effects(design, values, factors, permutations))
    for (name,) in [test.factors for test in tests if len(test.factors) == 1 and test.p < ALPHA]:
        levels = design[name].cat.remove_unused_categories().cat.categories
        pairs = list(combinations(levels, 2)) if 2 < len(levels) <= MOST_LEVELS_PAIRED else []
        for pair in pairs:
            own = design[name].isin(pair).to_numpy()
            for test in _effects(design[own], values[own], factors, permutations, only=(name,)):
                if test.result:
                    corrected = [each._replace(p=min(1, each.p * len(pairs))) for each in test.result.clusters]
                    tests.append(test._replace(result=test.result._replace(clusters=corrected), is_follow_up=True))
    return tests


def departure_from_zero(design: pd.DataFrame, values: np.ndarray, factors: list[str]) -> CourseTest:
    """Of the mean over each participant's conditions."""
    by_cell = pd.DataFrame(values, design.index).groupby([design[name] for name in ("participant", *factors)]).mean()
    means = by_cell.groupby("participant").mean().dropna(how="all")
    return CourseTest((), "", len(means), [], against_zero(means.to_numpy()[:, None]) if len(means) >= FEWEST else None)


def _effects(
    design: pd.DataFrame, values: np.ndarray, factors: list[str], permutations: int, only: tuple[str, ...] | None = None
) -> Iterator[CourseTest]:
    """Those within participants, and each of them and the mean with one factor between participants."""
    person, names = pd.factorize(design.participant)
    varies = design.groupby("participant")[factors].nunique().max() > 1
    between = {name: design[name].groupby(person).first() for name in factors if not varies[name]}
    cells = Cells(design[[name for name in factors if varies[name]]], {})
    places = pd.RangeIndex(len(names) * cells.count)
    means = pd.DataFrame(values).groupby(person * cells.count + cells.of_trial).mean().reindex(places).to_numpy()
    means = means.reshape(len(names), cells.count, -1)
    parts: list[tuple[tuple[str, ...], str, np.ndarray]] = [((), "", np.full((1, cells.count), 1 / cells.count))]
    for effect in (each for each in cells.effects() if len(each.weights)):
        contrast, weights = cells.difference(effect) or ("", effect.weights)
        parts.append((effect.factors, contrast, np.atleast_2d(weights)))
    for within, contrast, weights in parts:
        involved = (abs(weights) > 1e-9).any(axis=0)
        scores = weights[:, involved] @ means[:, involved]
        used = np.isfinite(scores).all(axis=1).any(axis=1)
        people = int(used.sum()), list(map(str, names[~used]))
        if within and only in (None, within):
            result = against_zero(scores[used], permutations) if used.sum() >= FEWEST else None
            yield CourseTest(within, contrast, *people, result)
        for name in (name for name in between if only in (None, (name, *within))):
            groups = between[name][used].cat.remove_unused_categories()
            codes, levels = groups.cat.codes.to_numpy(), groups.cat.categories
            if len(levels) < 2 or np.bincount(codes).min() < FEWEST:
                yield CourseTest((name, *within), "", *people, None)
                continue
            others = [each[used].cat.codes.to_numpy() for other, each in between.items() if other != name]
            result = between_groups(scores[used], codes, combined(others, len(codes)), permutations)
            named = f"{levels[1]} - {levels[0]}" * (len(levels) == 2 and len(weights) == 1)
            yield CourseTest(
                (name, *within), f"({named}) * ({contrast})" if named and within else named, *people, result
            )
