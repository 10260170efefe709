"""The few sentences with which the report opens."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
import pandas as pd

from ...findings import ALPHA, Estimate, mean_of, p_in_words, rounded, with_unit
from ...report import Report
from ...words import count, level_name, listed
from .columns import Columns
from .effects import FEWEST_PARTICIPANTS, Findings, Row
from .sample import Predictors
from .spec import GAZE_MEASURES, General

MOST_MEASURES, MOST_EFFECTS, MOST_MEANS = 3, 3, 6


def main_measures(measures: list[str], model: General) -> list[str]:
    """Chosen without a look at the results. What every trial has comes after what the study itself asks for."""
    asked = [name for name in measures if model.measures or name not in GAZE_MEASURES]
    return (asked if asked or model.time_courses else measures)[:MOST_MEASURES]


@dataclass
class Results:
    """Those of one phase. `design` has each trial's participant and predictors, and `values` its measures."""

    design: pd.DataFrame
    values: pd.DataFrame
    predictors: Predictors
    columns: Columns
    findings: Findings

    def sentences(self, main: Sequence[str]) -> list[str]:
        """A paragraph for each main measure, and one on how far to trust them."""
        said = [self._paragraph(name) for name in main]
        tests = self.findings.tests
        leading, others = ([row for row in tests if row["is_main"] == wanted] for wanted in (True, False))
        people, closing = self.design["participant"].nunique(), []
        if people < FEWEST_PARTICIPANTS and self.predictors.factors + self.predictors.covariates and said:
            closing.append(
                f"With {count(people, 'participant')} nothing is tested, and no effect is shown or ruled out."
            )
        if len(leading) > 1:
            closing.append(f"The p values are corrected for these measures' {len(leading)} tests (Holm).")
        if any("mixed model" in row["method"] for row in leading):
            closing.append(
                "A mixed model estimates its differences from the trials, so they need not match the means and d, "
                "in which each participant has the same weight."
            )
        if others:
            found = list(dict.fromkeys(row["measure"] for row in others if row["p_holm"] < ALPHA))
            named = found[:MOST_MEANS] + [f"{len(found) - MOST_MEANS} more"] * (len(found) > MOST_MEANS)
            outcome = f"there are effects on {listed(named)}" if found else "no effect is shown"
            closing.append(f"In {count(len(others), 'test')} of further measures, corrected for those, {outcome}.")
        return said + [" ".join(closing)] * bool(closing)

    def effect(self, row: Row) -> str:
        """One row of the tests as a sentence."""
        measure, (first, *others) = row["measure"], row["factor"].split(" * ")
        claim = f"{measure} depends on {first}"
        claim = f"the effect of {first} on {measure} depends on {listed(others)}" if others else claim
        chance = p_in_words(row["p_holm"])
        if row["p_holm"] < ALPHA:
            claim = claim[0].upper() + claim[1:] if others else claim
        elif row["p"] < ALPHA:
            claim, chance = f"It is uncertain whether {claim}", f"{chance}, but {p_in_words(row['p'], 'uncorrected p')}"
        else:
            claim = f"No evidence that {claim}"
        means = None if others or first in self.predictors.covariates else self._means(measure, first)
        size = _standardised(row, means)
        evidence = f"{size}, {chance}"
        if difference := row if "estimate" in row else self._last_minus_first(row, means):
            estimate = Estimate(difference["estimate"], difference["low"], difference["high"])
            unit = difference["unit"].replace("proportion", "").strip()
            evidence = f"{self._contrast(difference['contrast'], first)} {estimate.said(unit, size, chance)}"
        return f"{claim}: {evidence}" + ("." if means is None else f", with means of {self._levels(measure, means)}.")

    def _contrast(self, contrast: str, factor: str) -> str:
        """With numbers for levels, `6 - 1 = 0.4` would read as a wrong sum."""
        if not (levels := re.fullmatch(r"(-?[\d.]+) - (-?[\d.]+)", contrast)):
            return f"{contrast} ="
        return f"the difference from {levels[2]} to {with_unit(levels[1], self.columns.units.get(factor, ''))} is"

    def _paragraph(self, measure: str) -> str:
        tests = [row for row in self.findings.tests if row["measure"] == measure]
        if not tests:
            return self._untested(measure)
        ranked = sorted(tests, key=lambda row: row["p_holm"] >= ALPHA)
        stated = [row for row in ranked if row["p_holm"] < ALPHA or " * " not in row["factor"]][:MOST_EFFECTS]
        said = [self.effect(row) for row in stated]
        if rest := [row for row in tests if not any(row is each for each in stated)]:
            found = sum(row["p_holm"] < ALPHA for row in rest)
            further = f"The table has {count(found, 'further effect')} on {measure}."
            said.append(further if found else f"No {'further effect' if said else 'effect'} on {measure} is shown.")
        return " ".join(said)

    def _untested(self, measure: str) -> str:
        values, people = self.values[measure], self.design["participant"]
        if not (factors := self.predictors.factors[:MOST_EFFECTS]):
            mean = mean_of(values.groupby(people).mean())
            mean = mean.within(0, 1) if self.columns.units.get(measure) == "proportion" else mean
            return f"The mean of {measure} is {mean.said(self._unit(measure))}."
        means = "; ".join(f"by {name}, {self._levels(measure, self._means(measure, name))}" for name in factors)
        why = " It could not be tested." * (people.nunique() >= FEWEST_PARTICIPANTS)
        return f"The means of {measure}: {means}.{why}"

    def _means(self, measure: str, factor: str) -> pd.DataFrame:
        """A row for each participant and a column for each level, in which every condition has the same weight."""
        keys = [self.design[name] for name in dict.fromkeys(["participant", factor, *self.predictors.factors])]
        cells = self.values[measure].groupby(keys, observed=True).mean()
        return cells.groupby(["participant", factor], observed=True).mean().unstack().dropna(axis=1, how="all")

    def _levels(self, measure: str, means: pd.DataFrame) -> str:
        group, unit = means.mean(), self._unit(measure)
        shown = group if len(group) <= MOST_MEANS else group[[group.idxmin(), group.idxmax()]]
        of_level = self.columns.units.get(str(means.columns.name), "")
        said = [
            f"{with_unit(rounded(mean), unit)} ({with_unit(str(level), of_level)})" for level, mean in shown.items()
        ]
        return listed(said) if len(shown) == len(group) else " to ".join(said)

    def _unit(self, measure: str) -> str:
        return self.columns.units.get(measure, "").removeprefix("proportion")

    def _last_minus_first(self, test: Row, means: pd.DataFrame | None) -> Row | None:
        """Not the largest difference, whose interval would be too bold for having been picked."""
        if means is None:
            return None
        wanted = test["measure"], test["factor"], f"{means.columns[-1]} - {means.columns[0]}"
        rows = self.findings.contrasts
        return next((row for row in rows if (row["measure"], row["effect"], row["contrast"]) == wanted), None)


def _standardised(test: Row, means: pd.DataFrame | None) -> str:
    """Cohen's d of the participants' means for two levels, and else partial eta squared."""
    if means is not None and len(means.columns) == 2:
        first, second = (means[level] for level in means)
        if (spread := (second - first).std()) > 0:
            return f"dz = {(second - first).mean() / spread:z.2f}"
        squares = sum(((each - each.mean()) ** 2).sum() for each in (first, second))
        if not (second - first).count() and squares > 0:
            return f"d = {(second.mean() - first.mean()) / sqrt(squares / (means.count().sum() - 2)):z.2f}"
    explained = test["F"] * test["df1"]
    return f"partial η² {'=' if 'partial_eta2' in test else '≈'} {explained / (explained + test['df2']):.2f}"


def state_thresholds(report: Report, name: str, thresholds: pd.DataFrame, unit: str, *, log: bool) -> None:
    """`thresholds` has a row for each track: `participant`, `session`, the track's level if any, and `threshold`."""
    known = thresholds.dropna(subset="threshold")
    if known.empty:
        report.finding(f"The staircase of {name} gives no threshold: no whole track has settled, with four reversals.")
        return
    per, said = f"{name}_track", []
    for level, rows in known.groupby(per, dropna=False) if per in known else [("", known)]:
        values = rows["threshold"].map(np.log) if log else rows["threshold"]
        mean = mean_of(people := values.groupby(rows["participant"]).mean())
        mean = Estimate(*np.exp(mean)) if log else mean
        said.append(mean.said(unit, count(len(people), "participant")) + f" at {level_name(level)}" * (per in known))
    said[MOST_MEANS:] = [f"{len(said) - MOST_MEANS} more"] * (len(said) > MOST_MEANS)
    lacking = len(thresholds) - len(known)
    report.finding(
        f"The {'geometric ' * log}mean threshold of {name} is {listed(said)}."
        + f" Tracks without one: {lacking} of {len(thresholds)}." * bool(lacking)
    )
