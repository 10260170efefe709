"""The paper's tests on the group. One that the data cannot support says so in its `note`."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ...stats import repeated_measures_f, t_test
from .behaviour import accuracy, final_values, pair_accuracy, slowing
from .fit import Fit
from .habits import beyond_last_outcome
from .terms import ALL_PAIRS, HIGH, LOW, NONE, A, B

VALUE_ORDER = {HIGH: 2, LOW: 1, NONE: 0}


def learning_tests(choices: pd.DataFrame) -> pd.DataFrame:
    """Each pair's share of better choices against chance; that of all; and what win-stay, lose-shift leaves of it."""
    shares = {**pair_accuracy(choices), ALL_PAIRS: accuracy(choices)}
    rows = [t_test(name, values, 0.5) for name, values in shares.items()]
    return pd.DataFrame([*rows, t_test("beyond win-stay, lose-shift", beyond_last_outcome(choices))])


def saccade_tests(shares: dict[str, pd.DataFrame]) -> list[dict[str, Any]]:
    """Looks at each two distractors against each other, and looks at the target with each against none."""
    target, distractor = shares["to_target"], shares["to_distractor"]
    levels = [level for level in target if level != NONE]
    return [
        *(t_test(f"to the distractor, {a} - {b}", distractor[a] - distractor[b]) for a, b in combinations(levels, 2)),
        *(t_test(f"to the target, {each} - {NONE}", target[each] - target[NONE]) for each in levels if NONE in target),
    ]


def condition_tests(means: pd.DataFrame, order: Mapping[str, float]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The repeated-measures ANOVA of the conditions (columns), and their Bonferroni contrasts.

    The ANOVA's linear trend runs over the conditions in `order`, by their rank there. Participants (rows) who lack
    a condition are left out of all tests.
    """
    means = means.dropna()
    rows = [t_test(f"{a} - {b}", means[a] - means[b]) for a, b in combinations(means, 2)]
    contrasts = pd.DataFrame(rows, columns=list(t_test("", [])))
    contrasts.insert(len(contrasts.columns) - 1, "p_bonferroni", (contrasts.p * len(contrasts)).clip(upper=1))
    ranks = pd.Series(order, dtype=float).filter(list(means)).rank(method="dense")
    line = t_test("linear trend", means[ranks.index].to_numpy() @ (ranks - ranks.mean()).to_numpy())
    trend = line | {"F": line["t"] ** 2, "df1": 1, "df2": line["df"]}
    if ranks.nunique() < 2:
        trend["note"] = "needs two conditions in an order"
    columns = ["test", "n", "F", "df1", "df2", "p", "p_greenhouse_geisser", "partial_eta_squared", "note"]
    tests = pd.DataFrame([{"test": "ANOVA", "n": len(means)} | _anova(means.to_numpy()), trend], columns=columns)
    tests["partial_eta_squared"] = tests.F * tests.df1 / (tests.F * tests.df1 + tests.df2)
    return tests, contrasts


def _anova(means: np.ndarray) -> dict[str, Any]:
    people, conditions = means.shape
    if people < 3 or conditions < 2:
        return {"note": "needs three participants" if people < 3 else "needs two conditions"}
    if np.diff(means).std(axis=0).max() <= 1e-12 * np.abs(means).max():
        return {"note": "the values do not vary"}
    (ratio, epsilon, _), df1, df2 = repeated_measures_f(means), conditions - 1, (conditions - 1) * (people - 1)
    p, corrected = special.fdtrc([df1, epsilon * df1], [df2, epsilon * df2], ratio)
    return {"F": ratio, "df1": df1, "df2": df2, "p": p, "p_greenhouse_geisser": corrected, "note": ""}


def capture_and_learning(fit: Fit, times: pd.DataFrame, estimate: str) -> pd.DataFrame:
    """A row a participant: the learning rates (`estimate` is median or mode), the controls and the slowing."""
    rates, table, slowed = fit.estimates(estimate), fit.choices.table, slowing(times)
    high, low = rates.alpha_high, rates.alpha_low
    of_ab = table[table.counted & table.chosen.isin([A, B]) & table.unchosen.isin([A, B])]
    columns = {
        "alpha_high": high,
        "alpha_low": low,
        "alpha_difference": high - low,
        "chose_a": (of_ab.chosen == A).groupby(of_ab.participant).mean(),
        "final_value_a": final_values(fit),
        **slowed,
        "slowing_difference": slowed.slowing_high - slowed.slowing_low,
    }
    return pd.DataFrame(columns, index=rates.index)


def correlations(people: pd.DataFrame) -> pd.DataFrame:
    """The paper's correlations, on the table that `capture_and_learning` gives."""
    differences = people[["alpha_difference", "slowing_difference"]].dropna()
    without_lowest = differences.sort_values("slowing_difference").iloc[1:]
    others = people.filter(regex="^slowing_").columns.drop(["slowing_high", "slowing_difference"])
    rows = [
        spearman(people, "alpha_high", "slowing_high", "alpha_low"),
        spearman(people, "alpha_low", "slowing_high", "alpha_high"),
        *(spearman(people, "alpha_high", other, "alpha_low") for other in others),
        spearman(people, "alpha_high", "slowing_high"),
        spearman(people, "chose_a", "slowing_high"),
        spearman(people, "final_value_a", "slowing_high"),
        spearman(differences, *differences),
        spearman(without_lowest, *differences) | {"sample": "without the lowest"},
    ]
    return pd.DataFrame(rows)


def spearman(people: pd.DataFrame, x: str, y: str, control: str = "") -> dict[str, Any]:
    """Spearman's correlation, two-sided; partial, if a column to control for is named."""
    ranks = people[[x, y, control] if control else [x, y]].dropna().rank().to_numpy().T
    count = ranks.shape[1]
    row = {"x": x, "y": y, "controlling_for": control, "sample": "all", "n": count, "rho": np.nan, "p": np.nan}
    if count < len(ranks) + 3:
        return row | {"note": f"needs {len(ranks) + 3} participants"}
    if not np.ptp(ranks, axis=1).all():
        return row | {"note": "the values do not vary"}
    matrix = np.corrcoef(ranks)
    with_control = matrix[2, :2] if control else np.zeros(2)
    if np.isclose(np.abs(with_control), 1).any():
        return row | {"note": "the control has the same ranks"}
    rho = np.clip((matrix[0, 1] - with_control.prod()) / np.sqrt((1 - with_control**2).prod()), -1, 1)
    half = (count - len(ranks)) / 2  # With no relation, (rho + 1) / 2 has a beta distribution: the usual t test.
    return row | {"rho": rho, "p": 2 * special.betaincc(half, half, (abs(rho) + 1) / 2), "note": ""}
