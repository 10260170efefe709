"""The paper's tests on the group. One that the data cannot support says so in its `note`."""

import warnings
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import pingouin

from ...stats import t_test
from .behaviour import final_values
from .fit import Fit


def condition_tests(means: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For three ordered conditions (columns): the ANOVA with its linear trend, and Bonferroni contrasts.

    Participants (rows) who lack a condition are left out of all of them.
    """
    means = means.dropna()
    contrasts = pd.DataFrame(t_test(f"{a} - {b}", means[a] - means[b]) for a, b in combinations(means, 2))
    contrasts.insert(len(contrasts.columns) - 1, "p_bonferroni", (contrasts.p * len(contrasts)).clip(upper=1))
    # Over three levels, the linear contrast is the first minus the last.
    ends = contrasts.iloc[1]
    trend = {"test": "linear trend", "n": len(means), "F": ends.t**2, "df1": 1, "df2": ends.df, "p": ends.p}
    anova = {"test": "ANOVA", "n": len(means), "note": ends.note}
    if len(means) < 3:
        anova["note"] = "needs three participants"
    elif contrasts.t.notna().any():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About Mauchly's test on very few participants, which is not used.
            result = pingouin.rm_anova(means.reset_index(drop=True), correction=True).iloc[0]
        anova |= {"F": result.F, "df1": result.ddof1, "df2": result.ddof2, "p": result.p_unc, "note": ""}
        anova["p_greenhouse_geisser"] = result.get("p_GG_corr", np.nan)
    columns = ["test", "n", "F", "df1", "df2", "p", "p_greenhouse_geisser", "partial_eta_squared", "note"]
    tests = pd.DataFrame([anova, trend | {"note": ends.note}], columns=columns)
    tests["partial_eta_squared"] = tests.F * tests.df1 / (tests.F * tests.df1 + tests.df2)
    return tests, contrasts


def capture_and_learning(fit: Fit, times: pd.DataFrame, accuracy: pd.DataFrame, estimate: str) -> pd.DataFrame:
    """A row a participant: the learning rates (`estimate` is median or mode), the controls and the slowing."""
    suffix = "_mode" if estimate == "mode" else ""
    rates = fit.participants.set_index("participant")
    high, low = rates[f"alpha_high{suffix}"], rates[f"alpha_low{suffix}"]
    columns = {
        "alpha_high": high,
        "alpha_low": low,
        "alpha_difference": high - low,
        "chose_a": accuracy["AB"],
        "final_value_a": final_values(fit),
        "slowing_high": times.high - times.none,
        "slowing_low": times.low - times.none,
        "slowing_difference": times.high - times.low,
    }
    return pd.DataFrame(columns, index=rates.index)


def correlations(people: pd.DataFrame) -> pd.DataFrame:
    """The paper's correlations, on the table that `capture_and_learning` gives."""
    differences = people[["alpha_difference", "slowing_difference"]].dropna()
    without_lowest = differences.sort_values("slowing_difference").iloc[1:]
    rows = [
        spearman(people, "alpha_high", "slowing_high", "alpha_low"),
        spearman(people, "alpha_low", "slowing_high", "alpha_high"),
        spearman(people, "alpha_high", "slowing_low", "alpha_low"),
        spearman(people, "alpha_high", "slowing_high"),
        spearman(people, "chose_a", "slowing_high"),
        spearman(people, "final_value_a", "slowing_high"),
        spearman(differences, *differences),
        spearman(without_lowest, *differences) | {"sample": "without the lowest"},
    ]
    return pd.DataFrame(rows)


def spearman(people: pd.DataFrame, x: str, y: str, control: str = "") -> dict[str, Any]:
    """Spearman's correlation, two-sided; partial, if a column to control for is named."""
    ranks = people[[x, y, control] if control else [x, y]].dropna().rank()
    row = {"x": x, "y": y, "controlling_for": control, "sample": "all", "n": len(ranks)}
    row |= {"rho": np.nan, "p": np.nan}
    fewest = len(ranks.columns) + 3
    if len(ranks) < fewest:
        return row | {"note": f"needs {fewest} participants"}
    if (ranks.nunique() < 2).any():
        return row | {"note": "the values do not vary"}
    if not control:
        result = pingouin.corr(ranks[x], ranks[y], method="spearman")
    elif np.isclose(ranks.corr()[control].abs(), 1).sum() > 1:
        return row | {"note": "the control has the same ranks"}
    else:
        result = pingouin.partial_corr(ranks, x, y, control, method="spearman")
    return row | {"rho": result.r.iloc[0], "p": result.p_val.iloc[0], "note": ""}
