"""The paper's group tests. Each is a t test of one number a participant, and gives a row of a table."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ...stats import line, t_test
from .behaviour import correlation
from .fits import INFLUENCES, RIVALS, SHORT_LATENCY, WEIGHTS
from .trials import CELL, TASKS, checked

Rows = Iterator[dict[str, Any]]

GOAL_WEIGHT = {"STT": "w_target", "STM": "w_intermediate"}


def lines(table: pd.DataFrame, by: Sequence[str], x: str, y: str) -> pd.DataFrame:
    """The `slope` and `intercept` of y on x, for each group."""
    groups = table.groupby(list(by))
    xs, ys = table[x].to_numpy(float), table[y].to_numpy(float)
    keys = groups.size().index
    fitted = [line(xs[groups.indices[key]], ys[groups.indices[key]]) for key in keys]
    return pd.DataFrame(fitted, keys, ["slope", "intercept"], float).reset_index()


def slopes(table: pd.DataFrame, x: str, y: str, within: Sequence[str] = ()) -> pd.Series:
    """Each participant's slope of y on x: the mean of the slopes within the levels of `within`."""
    return _each(lines(table, ["participant", *within], x, y), "slope")


def latency_tests(medians: pd.DataFrame) -> Rows:
    """On the result of `latency_by_separation`."""
    paired = medians.dropna(subset="separation")
    alone = _each(medians[medians["separation"].isna()], "latency")
    fitted = lines(paired, ["participant", "task"], "separation", "latency")
    relative = lines(paired, ["participant", "task"], "separation", "relative_latency")
    fitted["intercept"] = relative["intercept"]
    least, most = paired["separation"].min(), paired["separation"].max()
    for task, rows in paired.groupby("task"):
        nearest = _each(rows[rows["separation"] == least], "latency")
        if len(alone):
            yield t_test(f"{task}: {least:g}° minus no distractor (ms)", nearest - alone)
        if most > least:
            widest = _each(rows[rows["separation"] == most], "latency")
            yield t_test(f"{task}: {most:g}° minus {least:g}° (ms)", widest - nearest)
            yield t_test(f"{task}: slope over separation (ms/°)", fitted["slope"][fitted["task"] == task])
            yield t_test(f"{task}: intercept (ms, relative)", fitted["intercept"][fitted["task"] == task])
    if paired["task"].nunique() < 2:
        return
    difference = _task_difference(paired, "latency", ["separation"])
    for separation, rows in difference.groupby("separation"):
        yield t_test(f"STT minus STM: at {separation:g}° (ms)", rows["latency"])
    if most > least:
        yield t_test("STT minus STM: slope (ms/°)", _task_difference(fitted, "slope")["slope"])
        yield t_test("STT minus STM: intercept (ms)", _task_difference(fitted, "intercept")["intercept"])
    if paired["separation"].nunique() > 2:
        wide = paired.pivot(index=["participant", "separation"], columns="task", values="latency")
        each = [correlation(rows) for _, rows in wide.groupby("participant")]
        yield t_test("Correlation between the tasks, over separations (r)", each)


def contrast_latency_tests(medians: pd.DataFrame) -> Rows:
    """On the result of `latency_by_contrast`. Slopes are per natural log unit of contrast."""
    fitted = lines(medians.assign(contrast=np.log(medians["contrast"])), CELL, "contrast", "latency")
    for (task, separation), rows in fitted.groupby(["task", "separation"]):
        yield t_test(f"{task} {separation:g}°: slope over log contrast (ms)", rows["slope"])
    for separation, rows in _task_difference(fitted, "slope", ["separation"]).groupby("separation"):
        yield t_test(f"STT minus STM: slope over log contrast at {separation:g}° (ms)", rows["slope"])


def compare_latencies(trials: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """Welch's tests of two groups' median latencies, in each condition that both studies ran."""
    by_contrast = all("contrast" in table and table["contrast"].count() for table in (trials, other))
    keys = ["task", "separation", *["contrast"] * by_contrast]
    here, there = (
        checked(table, [*keys, "participant", "latency"])
        .round({"contrast": 4})
        .dropna()
        .groupby([*keys, "participant"])["latency"]
        .median()
        .groupby(keys)
        .agg(n="size", mean="mean", sd="std")
        for table in (trials, other)
    )
    table = here.join(there.add_suffix("_other"), how="inner").reset_index()
    sides = [table[f"{name}{side}"].to_numpy(float) for side in ("", "_other") for name in ("mean", "sd", "n")]
    with np.errstate(all="ignore"):
        table["t"], table["p"] = stats.ttest_ind_from_stats(*sides, equal_var=False)
    return table


def accuracy_tests(accuracy: pd.DataFrame) -> Rows:
    """On the result of `accuracy`."""
    yield t_test("Mouse minus saccade: share near the goal", accuracy["mouse"] - accuracy["saccade"])
    yield t_test("Correlation of the mouse report's error with latency (r)", accuracy["r_error_latency"])


def model_comparison(fits: pd.DataFrame, within_participant: str = "sum") -> pd.DataFrame:
    """The mean and SE over participants of each simpler model's AICc, less the full model's."""
    both = [fits.assign(task="both")] if fits["task"].nunique() > 1 else []
    each = pd.concat([fits, *both]).dropna(subset=RIVALS).groupby(["task", "participant"])[RIVALS]
    totals = each.agg(within_participant).reset_index().melt(["task", "participant"], var_name="model")
    totals["model"] = totals["model"].map(lambda name: name.removeprefix("delta_aicc_"))
    return totals.groupby(["task", "model"])["value"].agg(n="size", delta_aicc="mean", se="sem").reset_index()


def weight_tests(weights: pd.DataFrame) -> Rows:
    """On the result of `fit_weights` or `fit_short_latencies`."""
    for task, rows in weights.groupby("task"):
        for weight in WEIGHTS:
            yield t_test(f"{task} {weight}: mean", _each(rows, weight))
            if rows["separation"].nunique() > 1:
                yield t_test(f"{task} {weight}: slope per °", slopes(rows, "separation", weight))
        for weight in dict.fromkeys([GOAL_WEIGHT[str(task)], "w_intermediate"]):
            yield from _at_each_separation(rows, weight, f"{task} {weight}:")
    for weight in WEIGHTS:
        difference = _task_difference(weights, weight, ["separation"])
        if len(difference):
            yield t_test(f"STT minus STM {weight}: mean", _each(difference, weight))
            yield from _at_each_separation(difference, weight, f"STT minus STM {weight}:")


def time_course_tests(bins: pd.DataFrame) -> Rows:
    """On the result of `fit_time_bins`."""
    for task, rows in bins.groupby("task"):
        for weight in WEIGHTS:
            yield from _over_time(rows, weight, f"{task} {weight}:", each=weight == GOAL_WEIGHT[str(task)])


def influence_time_tests(influences: pd.DataFrame) -> Rows:
    """On the decomposition of the time bins."""
    for weight in INFLUENCES:
        yield from _over_time(influences, weight, f"{weight}:", each=weight == "w_goal")


def influence_tests(influences: pd.DataFrame) -> Rows:
    """On the decomposition of `fit_weights` or `fit_short_latencies`."""
    levels = np.unique(influences["separation"])
    for weight in INFLUENCES:
        yield t_test(f"{weight}: mean", _each(influences, weight))
        yield from _at_each_separation(influences, weight, f"{weight}:")
        if len(levels) == 2:
            near, wide = (_each(influences[influences["separation"] == level], weight) for level in levels)
            yield t_test(f"{weight}: {levels[1]:g}° minus {levels[0]:g}°", wide - near)
        elif len(levels) > 2:
            yield t_test(f"{weight}: slope per °", slopes(influences, "separation", weight))
            wider = slopes(influences[influences["separation"] > levels[0]], "separation", weight)
            yield t_test(f"{weight}: slope per °, from {levels[1]:g}°", wider)


def contrast_time_tests(bins: pd.DataFrame) -> Rows:
    """On `fit_time_bins(trials, by=["contrast"])`: does a weight's time course change with log contrast?"""
    # An intercept at 0 ms, far from any saccade, would only restate the slope.
    bins = bins.assign(contrast=np.log(bins["contrast"]), latency=bins["latency"] - SHORT_LATENCY)
    for (task, separation), rows in bins.groupby(["task", "separation"]):
        for weight in WEIGHTS:
            courses = lines(rows, ["participant", "contrast"], "latency", weight)
            for part, name in (("slope", "slope per ms"), ("intercept", f"level at {SHORT_LATENCY:g} ms")):
                label = f"{task} {separation:g}° {weight}: change in {name}"
                yield t_test(label, slopes(courses, "contrast", part))


def _over_time(bins: pd.DataFrame, weight: str, label: str, *, each: bool) -> Rows:
    fitted = lines(bins, ["participant", "separation"], "latency", weight)
    yield t_test(f"{label} slope per ms", _each(fitted, "slope"))
    if each:
        yield from _at_each_separation(fitted, "slope", f"{label} slope per ms")


def _at_each_separation(table: pd.DataFrame, value: str, label: str) -> Rows:
    for separation, rows in table.groupby("separation"):
        yield t_test(f"{label} at {separation:g}°", rows[value])


def _each(table: pd.DataFrame, value: str) -> pd.Series:
    return table.groupby("participant")[value].mean()


def _task_difference(table: pd.DataFrame, value: str, keys: Sequence[str] = ()) -> pd.DataFrame:
    """STT minus STM, wherever a participant has both."""
    stt, stm = (table[table["task"] == task].set_index(["participant", *keys])[value] for task in TASKS)
    return (stt - stm).dropna().reset_index()
