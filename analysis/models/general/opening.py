"""The few sentences with which the report opens."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
import pandas as pd

from ...findings import ALPHA, Estimate, mean_of, p_in_words, rounded, with_unit
from ...report import Report
from ...sessions.description import Staircase
from ...words import count, level_name, listed, upper_first
from .columns import SHARE, Columns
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
            found = list(dict.fromkeys(self.columns.words(row["measure"]) for row in others if row["p_holm"] < ALPHA))
            outcome = f"there are effects on {listed(found, most=MOST_MEANS)}" if found else "no effect is shown"
            closing.append(f"In {count(len(others), 'test')} of further measures, corrected for those, {outcome}.")
        return said + [" ".join(closing)] * bool(closing)

    def effect(self, row: Row) -> str:
        """One row of the tests as a sentence."""
        factor, *others = row["factor"].split(" * ")
        measure, first, *rest = map(self.columns.words, (row["measure"], factor, *others))
        claim = f"the {measure} depends on {first}"
        if rest:
            claim = f"the effect of {first} on the {measure} depends on {listed(rest)}"
        if row["p_holm"] >= ALPHA:
            claim = f"It is uncertain whether {claim}" if row["p"] < ALPHA else f"No evidence that {claim}"
        means = self._means_of(row)
        levels = "" if means is None else f", with means of {self._levels(row['measure'], means)}"
        return f"{upper_first(claim)}{self._evidence(row)}{levels}."

    def _evidence(self, row: Row) -> str:
        """What follows the factor's name. With over two levels, the test is of all, and so stands apart."""
        factor, means = row["factor"].split(" * ")[0], self._means_of(row)
        test = f"{_standardised(row, means)}, {p_in_words(row['p_holm'])}"
        if row["p"] < ALPHA <= row["p_holm"]:
            test += f", but {p_in_words(row['p'], 'uncorrected p')}"
        if "estimate" in row:
            return f": {self._difference(row, factor, test)}"
        ends = self._last_minus_first(row, means)
        return f" ({test})" + (f": {self._difference(ends, factor)}" if ends else "")

    def _difference(self, row: Row, factor: str, *remarks: str) -> str:
        """With numbers for levels, `6 - 1 = 0.4` would read as a wrong sum."""
        size = Estimate(row["estimate"], row["low"], row["high"]).said(row["unit"].replace(SHARE, "").strip(), *remarks)
        if not (levels := re.fullmatch(r"(-?[\d.]+) - (-?[\d.]+)", row["contrast"])):
            return f"{row['contrast']} = {size}"
        return f"the difference from {levels[2]} to {with_unit(levels[1], self.columns.unit(factor))} is {size}"

    def _paragraph(self, measure: str) -> str:
        tests, words = [row for row in self.findings.tests if row["measure"] == measure], self.columns.words(measure)
        if not tests:
            return self._untested(measure)
        ranked = sorted(tests, key=lambda row: (row["p_holm"] >= ALPHA, row["p"] >= ALPHA))
        stated = [row for row in ranked if row["p_holm"] < ALPHA or " * " not in row["factor"]][:MOST_EFFECTS]
        absent = [row for row in stated if row["p"] >= ALPHA]
        said = list(map(self.effect, stated))
        if len(absent) > 1:  # They share a sentence, and leave their means to the figure.
            each = [f"on {self.columns.words(row['factor'])}{self._evidence(row)}" for row in absent]
            said[-len(absent) :] = [f"No evidence that the {words} depends {'; or '.join(each)}."]
        if rest := [row for row in tests if not any(row is each for each in stated)]:
            found = sum(row["p_holm"] < ALPHA for row in rest)
            further = f"The table has {count(found, 'further effect')} on the {words}."
            said.append(further if found else f"No {'further effect' if said else 'effect'} on the {words} is shown.")
        return " ".join(said)

    def _untested(self, measure: str) -> str:
        values, people, words = self.values[measure], self.design["participant"], self.columns.words
        if not (factors := self.predictors.factors[:MOST_EFFECTS]):
            mean = mean_of(values.groupby(people).mean())
            mean = mean.within(0, 1) if self.columns.units.get(measure) == SHARE else mean
            return f"The {words(measure)} has a mean of {mean.said(self.columns.unit(measure))}."
        means = "; ".join(f"by {words(name)}, {self._levels(measure, self._means(measure, name))}" for name in factors)
        why = " It could not be tested." * (people.nunique() >= FEWEST_PARTICIPANTS)
        return f"The means of {words(measure)}: {means}.{why}"

    def _means_of(self, test: Row) -> pd.DataFrame | None:
        """An interaction has none, and nor has a covariate."""
        has_levels = " * " not in test["factor"] and test["factor"] not in self.predictors.covariates
        return self._means(test["measure"], test["factor"]) if has_levels else None

    def _means(self, measure: str, factor: str) -> pd.DataFrame:
        """A row for each participant and a column for each level, in which every condition has the same weight."""
        keys = [self.design[name] for name in dict.fromkeys(["participant", factor, *self.predictors.factors])]
        cells = self.values[measure].groupby(keys, observed=True).mean()
        return cells.groupby(["participant", factor], observed=True).mean().unstack().dropna(axis=1, how="all")

    def _levels(self, measure: str, means: pd.DataFrame) -> str:
        group, unit = means.mean(), self.columns.unit(measure)
        shown = group if len(group) <= MOST_MEANS else group[[group.idxmin(), group.idxmax()]]
        of_level = self.columns.unit(str(means.columns.name))
        said = [
            f"{with_unit(rounded(mean), unit)} ({with_unit(str(level), of_level)})" for level, mean in shown.items()
        ]
        return listed(said) if len(shown) == len(group) else " to ".join(said)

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


def state_thresholds(
    report: Report, name: str, thresholds: pd.DataFrame, staircase: Staircase, columns: Columns
) -> None:
    """`thresholds` has a row for each track: `participant`, `session`, the track's level if any, and `threshold`."""
    known, words, log = thresholds.dropna(subset="threshold"), columns.words(name), staircase.scale == "log"
    if known.empty:
        report.finding(f"The staircase of {words} gives no threshold: no whole track has settled, with four reversals.")
        return
    per, said = f"{name}_track", []
    for level, rows in known.groupby(per, dropna=False) if per in known else [("", known)]:
        values = rows["threshold"].map(np.log) if log else rows["threshold"]
        mean = mean_of(people := values.groupby(rows["participant"]).mean())
        mean = Estimate(*np.exp(mean)) if log else mean
        where = f" at {with_unit(level_name(level), columns.unit(staircase.per or per))}" * (per in known)
        said.append(mean.said(columns.unit(name), count(len(people), "participant")) + where)
    lacking = len(thresholds) - len(known)
    report.finding(
        f"By the reversals, the {'geometric ' * log}mean threshold of {words} is {listed(said, most=MOST_MEANS)}."
        + f" Tracks without one: {lacking} of {len(thresholds)}." * bool(lacking)
    )
