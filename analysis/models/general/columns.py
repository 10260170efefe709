"""What is known of the trials' columns, and how they are labelled."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ...findings import with_unit
from ...report import Report
from ...sessions.description import Column
from ...words import level_name, listed, measure_in_words

POINT, MAPPED, CLOCK = "point", "mapped", "clock"  # The origins of an import's columns.
COURSE_MEAN = "course mean"  # The origin of a time course's `means`.
SHARE = "proportion"  # The unit of what is true or false.
FIRST_SACCADE = re.compile(r".+_first_(latency|amplitude|landing_[xy])$")


@dataclass(frozen=True)
class Columns:
    described: Mapping[str, Column] = field(default_factory=dict)
    """Those that a paradigm names."""
    units: Mapping[str, str] = field(default_factory=dict)
    origins: Mapping[str, str] = field(default_factory=dict)
    """Of those that an import's mapping made."""
    phrases: Mapping[str, str] = field(default_factory=dict)
    """What to call those that the analysis made."""

    def with_units(self, units: Mapping[str, str]) -> "Columns":
        return replace(self, units={**self.units, **units})

    def own_words(self, name: str) -> str:
        """If it is called by more than its name."""
        return self.phrases.get(name) or (self.described[name].words if name in self.described else "")

    def words(self, name: str) -> str:
        """For a sentence, without an article."""
        is_share = self.units.get(name) == SHARE and "." not in name
        return self.own_words(name) or f"{SHARE} " * is_share + measure_in_words(name)

    def unit(self, name: str) -> str:
        """As it follows a number."""
        return self.units.get(name, "").removeprefix(SHARE)

    def label(self, name: str) -> str:
        """For an axis."""
        words, unit = self.words(name), self.units.get(name, "")
        return f"{words} ({unit})" if unit and not (unit == SHARE and words.startswith(SHARE)) else words

    def condition(self, levels: Mapping[str, Any]) -> list[str]:
        """Such as `delay = 300 ms`, for each factor."""
        return [f"{self.words(name)} = {with_unit(str(level), self.unit(name))}" for name, level in levels.items()]

    def levels(self, column: pd.Series) -> pd.Categorical:
        """Numbers by size, then words in the paradigm's order, and a missing level as `none`."""
        listed = known.levels if (known := self.described.get(str(column.name))) else []

        def place(level: Any) -> tuple[int, float, str]:
            if not isinstance(level, str):
                return 0, level, ""
            return 1, listed.index(level) if level in listed else np.inf, level

        names = {level: level_name(level) for level in sorted(column.dropna().unique(), key=place)}
        order = dict.fromkeys([*names.values(), *["none"] * bool(column.isna().any())])
        return pd.Categorical(column.map(names).astype(object).fillna("none"), list(order))


def stored(names: Iterable[str], trials: pd.DataFrame) -> list[str]:
    """The columns that hold these names. A position is stored as two, and a name like one of ours has a prefix."""
    own = (f"recorded_{name}" if f"recorded_{name}" in trials else name for name in names)
    columns = dict.fromkeys(f"{name}{axis}" for name in own for axis in ("", "_x", "_y"))
    return [column for column in columns if column in trials and column != "participant" and trials[column].count()]


def numbers(report: Report, columns: pd.DataFrame) -> pd.DataFrame:
    """Those of the columns that have a mean."""
    found = columns.apply(pd.to_numeric, errors="coerce").astype(float).replace([np.inf, -np.inf], np.nan)
    for name in found:
        if found[name].count() and (others := columns[name].count() - found[name].count()):
            report.notice(f"{name} is no number in {others} of {columns[name].count()} trials, which its means omit.")
    if words := [name for name in found if not found[name].count()]:
        report.text(f"Text has no mean, so see measures.csv for {listed(words)}.")
    return found.dropna(axis=1, how="all")
