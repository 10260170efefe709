"""The paper's tables and tests, from the rows of `blank_measures` with a `participant`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ...stats import t_test
from .measures import BLANK, NO_BLANK, ROTATED, SAME, horizontal_measures, mean_traces

CELL = ["participant", *BLANK]
TESTED = ["drop_duration", "drop", "rise"]
HORIZONTAL = ["v80", "v_min", "v_ext", *TESTED]
SINGLE_TRIALS, MEAN_TRACE, CONTROLS = "single trials", "mean trace", "no-blank trials"


def horizontal_table(measures: pd.DataFrame, sums: pd.DataFrame) -> pd.DataFrame:
    """Each participant's horizontal measures of each blank, from three `source`s.

    Noise lowers a single trial's minimum. The mean trace has little, and no-blank trials show how much.
    """
    source = np.where(measures["condition"] == NO_BLANK, CONTROLS, SINGLE_TRIALS)
    cells = measures.assign(source=source).groupby([*CELL, "source"])
    of_trials = cells[HORIZONTAL].mean().assign(trials=cells.size()).reset_index()
    of_means = [
        dict(zip(CELL, key), source=MEAN_TRACE, trials=trace["n"].max())
        | {
            name: float(value)
            for name, value in horizontal_measures(
                trace["time"].to_numpy(), trace["vx"].interpolate().to_numpy(), *key[1:]
            ).items()
        }
        for key, trace in mean_traces(sums[sums["blank_duration"] > 0], CELL).groupby(CELL)
    ]
    table = pd.concat([of_trials, pd.DataFrame(of_means)]).sort_values(CELL, kind="stable", ignore_index=True)
    return table[[*CELL, "source", "trials", *HORIZONTAL]]


def designs(table: pd.DataFrame) -> list[tuple[str, float, pd.DataFrame]]:
    """The factor, the blank duration and the rows of each one-way design.

    The factor is the blank's duration if all blanks start together, and else its start, for each duration.
    """
    if table["blank_start"].nunique() == 1:
        return [("blank_duration", np.nan, table)]
    return [("blank_start", length, part) for length, part in table.groupby("blank_duration")]


def anovas(measures: pd.DataFrame) -> pd.DataFrame:
    """One-way ANOVAs over each participant's trials, and repeated-measures ANOVAs of the group's means."""
    rows = [
        {"measure": name, "factor": factor, "blank_duration": length, **result}
        for factor, length, part in designs(measures[measures["condition"] != NO_BLANK])
        for name in TESTED
        for result in _anovas(part.dropna(subset=name), factor, name)
    ]
    first = ["measure", "factor", "blank_duration", "over", "participant"]
    return pd.DataFrame(rows, columns=[*first, "F", "df1", "df2", "p", "note"])


def _anovas(trials: pd.DataFrame, factor: str, name: str) -> Iterator[dict[str, Any]]:
    import pingouin

    for participant, own in trials.groupby("participant"):
        row = {"over": "trials", "participant": participant}
        levels = [values.to_numpy(float) for _, values in own.groupby(factor)[name]]
        if not 1 < len(levels) < len(own) or not any(np.ptp(level) for level in levels):
            yield row | {"note": "needs two levels, and trials that vary"}
            continue
        f, p = stats.f_oneway(*levels)
        yield row | {"F": f, "df1": len(levels) - 1, "df2": len(own) - len(levels), "p": p, "note": ""}

    row = {"over": "participants"}
    means = trials.pivot_table(name, "participant", factor).dropna().astype(float)
    if len(means) < 3 or len(means.columns) < 2 or np.allclose(means.diff(axis=1).std().iloc[1:], 0):
        yield row | {"note": "needs two levels, and three participants with every level"}
        return
    with np.errstate(all="ignore"):  # Its test of sphericity, which is not used, fails on few participants.
        result = pingouin.rm_anova(means.rename(columns=str), correction=False).iloc[0]
    df1, df2 = result["eps"] * result["ddof1"], result["eps"] * result["ddof2"]
    note = "Greenhouse-Geisser" if means.shape[1] > 2 else ""
    yield row | {"F": result["F"], "df1": df1, "df2": df2, "p": stats.f.sf(result["F"], df1, df2), "note": note}


def initial_peaks(measures: pd.DataFrame) -> pd.Series:
    """Each participant's vertical velocity around 210 ms without a blank; NaN unless reliably upward."""
    controls = measures[measures["condition"] == NO_BLANK]
    trials = controls.drop_duplicates([name for name in ("participant", "session", "attempt") if name in controls])
    peak = trials.groupby("participant")["vertical_initial"].agg(["mean", "sem"])
    return peak["mean"].where(peak["mean"] > 2 * peak["sem"])


def vertical_table(measures: pd.DataFrame) -> pd.DataFrame:
    """The change in vertical velocity after the blank: in deg/s, in % of the initial peak, and its t test."""
    peaks = initial_peaks(measures)
    change = measures["vertical_after"] - measures["vertical_during"]
    rows = []
    for key, values in change.groupby([measures[name] for name in (*CELL, "condition")]):
        test, peak = t_test("", values), peaks.get(key[0], np.nan)
        rows.append(
            dict(zip([*CELL, "condition"], key))
            | {"trials": test["n"], "change": test["mean"], "percent": 100 * test["mean"] / peak}
            | {"percent_se": 100 * test["sd"] / np.sqrt(max(test["n"], 1)) / peak}
            | {name: test[name] for name in ("t", "p")}
        )
    return pd.DataFrame(rows)


def drop_and_bias(measures: pd.DataFrame, vertical: pd.DataFrame) -> pd.DataFrame:
    """Each participant's drop (deg/s) and aperture bias (%) for each blank: the points of the correlation.

    Where bars were rotated, the bias is half the difference of same and rotated, which cancels any drift.
    """
    drop = measures[measures["condition"] != NO_BLANK].groupby(CELL)["drop"].mean()
    percent = vertical.pivot(index=CELL, columns="condition", values="percent")
    same, rotated = (percent.get(name, np.nan) for name in (SAME, ROTATED))
    return drop.to_frame().assign(bias=(same - rotated) / 2 if ROTATED in percent else same).reset_index()


def group_tests(measures: pd.DataFrame, points: pd.DataFrame) -> pd.DataFrame:
    """For each blank, t tests over participants: of the drop against no-blank trials, and of the bias."""
    values = points.set_index(CELL)
    values["drop"] -= measures[measures["condition"] == NO_BLANK].groupby(CELL)["drop"].mean()
    return pd.DataFrame(
        dict(zip(BLANK, blank)) | t_test(label, part[name])
        for name, label in {"drop": "drop beyond no blank (deg/s)", "bias": "bias (%)"}.items()
        for blank, part in values.groupby(BLANK)
    )


def correlations(points: pd.DataFrame) -> pd.DataFrame:
    """Drop against bias: the paper's two tests, and one that counts each participant once."""
    import pingouin

    points = points.dropna().astype(dict.fromkeys([*BLANK, "drop", "bias"], float))
    covariates = [name for name in BLANK if points[name].nunique() > 1]
    partial = {"test": "partial, the blank's timing held", "n": len(points)}
    if covariates and _can_correlate(points, len(covariates)):
        result = pingouin.partial_corr(points, "drop", "bias", covar=covariates).iloc[0]
        partial |= {"r": result["r"], "p": result["p_val"], "note": ""}
    else:
        partial |= {"note": "needs three participants and two kinds of blank"}
    rows = [_pearson("all points", points), partial, participant_correlation(points)]
    return pd.DataFrame(rows, columns=["test", "n", "r", "p", "note"])


def participant_correlation(points: pd.DataFrame) -> dict[str, Any]:
    means = points.dropna().groupby("participant", as_index=False)[["drop", "bias"]].mean()
    return _pearson("participants' means", means)


def _pearson(name: str, points: pd.DataFrame) -> dict[str, Any]:
    row = {"test": name, "n": len(points)}
    if not _can_correlate(points):
        return row | {"r": np.nan, "p": np.nan, "note": "needs three participants who differ"}
    r, p = stats.pearsonr(points["drop"], points["bias"])
    return row | {"r": r, "p": p, "note": ""}


def _can_correlate(points: pd.DataFrame, covariates: int = 0) -> bool:
    vary = min(points["drop"].nunique(), points["bias"].nunique()) > 1
    return vary and points["participant"].nunique() >= 3 and len(points) >= 3 + covariates


def compare_studies(this: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """This study minus the other, for each column of two tables indexed by participant.

    Paired if both have the same participants. Else Welch's test, so that nobody is dropped.
    """
    rows = []
    for name in this:
        first, second = this[name].dropna(), other[name].dropna()
        if set(this.index) == set(other.index):
            first, second = first.align(second, join="inner")
            row = t_test("paired", first - second)
        elif min(len(first), len(second)) < 2:
            row = {"test": "Welch", "n": len(first) + len(second), "note": "needs two participants in each"}
        else:
            test = stats.ttest_ind(first, second, equal_var=False)
            row = {"test": "Welch", "n": len(first) + len(second), "t": test.statistic, "df": test.df}
            row |= {"p": test.pvalue, "note": ""}
        rows.append({"measure": name, "this_study": first.mean(), "other_study": second.mean()} | row)
    columns = ["measure", "this_study", "other_study", "test", "n", "t", "df", "p", "note"]
    return pd.DataFrame(rows, columns=columns)
