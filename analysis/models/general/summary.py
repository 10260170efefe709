"""Means by condition, their tests and figures."""

from collections.abc import Mapping
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...report import Report, TooLittleData
from .. import Tables
from .measures import MOST_LEVELS
from .staircases import report_staircase

_STATISTICS = ("measure", "trials", "participants", "mean", "median", "sd", "se")


def summarise(tables: Tables, options: Mapping[str, Any], report: Report, other: Tables | None) -> None:
    if other:
        report.notice("The general analysis compares no studies, so the second one is not used.")
    trials, roles = tables["measured"], tables["roles"].drop_duplicates()
    report.data("measures", trials)
    several = trials.phase.nunique() > 1
    for phase, rows in trials.groupby("phase", sort=False):
        named = roles[roles.within == phase]
        factors, measures = (list(named.name[named.role == role]) for role in ("factor", "measure"))
        numbers = rows[[name for name in measures if name not in factors]].apply(pd.to_numeric, errors="coerce")
        for name in (name for name in factors if rows[name].nunique(False) > MOST_LEVELS):
            report.notice(f"{name} has over {MOST_LEVELS} levels, so the tables below pool over it.")
        factors = [name for name in factors if 1 < rows[name].nunique(False) <= MOST_LEVELS]
        data = pd.concat([rows[["participant", *factors]], numbers.astype(float).dropna(axis=1, how="all")], axis=1)
        renamed = {name: f"{name}_level" if name in _STATISTICS else name for name in factors}
        factors = list(renamed.values())
        _by_condition(report, _labelled(data.rename(columns=renamed), factors), factors, f"{phase}_" * several)
    for _, role, name in roles[roles.role.str.endswith("staircase")].itertuples(index=False):
        per = f"{name}_track" if f"{name}_track" in trials else None
        own = trials[trials.groupby("phase")[name].transform("nunique") > 1]
        report_staircase(report, own, name, per, log=role.startswith("log"))


def _labelled(data: pd.DataFrame, factors: list[str]) -> pd.DataFrame:
    """Each factor as ordered labels, with a missing level as `none`."""

    def labels(column: pd.Series) -> pd.Categorical:
        levels = sorted(column.dropna().unique(), key=lambda level: (isinstance(level, str), level))
        names = {level: f"{level:g}" if isinstance(level, float) else str(level) for level in levels}
        order = dict.fromkeys([*names.values(), *["none"] * bool(column.isna().any())])
        return pd.Categorical(column.map(names).astype(object).fillna("none"), list(order))

    return data.assign(**{name: labels(data[name]) for name in factors})


def _by_condition(report: Report, data: pd.DataFrame, factors: list[str], prefix: str) -> None:
    measures = [name for name in data if name not in ("participant", *factors)]
    with report.step(f"Measures by condition{f': {prefix[:-1]}' * bool(prefix)}"):
        if not measures:
            raise TooLittleData("no valid trial has a measure.")
        long = data.melt(["participant", *factors], measures, "measure", "(value)").dropna()
        cells = long.groupby(["measure", *factors, "participant"], observed=True, sort=False)["(value)"]
        people = cells.agg(trials="size", mean="mean", median="median", sd="std").reset_index()
        group = people.groupby(["measure", *factors], observed=True)["mean"].agg(
            participants="size", mean="mean", se="sem"
        )
        caption = "Means of the participants' means, with standard errors. True and false count as 1 and 0."
        with report.figure(caption, height=2.7 * ceil(len(measures) / 3)) as figure:
            for number, name in enumerate(measures, start=1):
                axes = figure.add_subplot(ceil(len(measures) / 3), min(len(measures), 3), number, title=name)
                _plot(axes, people[people.measure == name], factors[:2], legend=number == 1)
        with report.figure("The same measures over all valid trials", height=2.2 * ceil(len(measures) / 3)) as figure:
            for number, name in enumerate(measures, start=1):
                axes = figure.add_subplot(ceil(len(measures) / 3), min(len(measures), 3), number)
                _histogram(axes, data, name, factors[0] if factors else None, legend=number == 1)
        report.table(f"{prefix}conditions", group.reset_index(), "The group, by condition")
        report.data(f"{prefix}participants", people)
    with report.step(f"Tests{f': {prefix[:-1]}' * bool(prefix)}"):
        report.table(
            f"{prefix}tests",
            _anovas(data, measures, factors),
            "One repeated-measures ANOVA for each measure and factor, on the participants' means. "
            "The p values are Greenhouse-Geisser corrected, but not for their number.",
        )


def _plot(axes: Axes, people: pd.DataFrame, factors: list[str], *, legend: bool) -> None:
    if not factors:
        axes.bar(people.participant, people["mean"])
        return
    across, *others = factors
    means = people.groupby([*factors, "participant"], observed=True)["mean"].mean().reset_index()
    for level, line in means.groupby(others[0], observed=True) if others else [("", means)]:
        points = line.groupby(across, observed=False)["mean"].agg(["mean", "sem"])
        label = f"{others[0]} {level}" if others else None
        axes.errorbar(points.index.astype(str), points["mean"], points["sem"], marker="o", capsize=3, label=label)
    axes.set_xlabel(across)
    axes.margins(x=0.2)
    if others and legend:
        axes.legend()


def _histogram(axes: Axes, data: pd.DataFrame, name: str, factor: str | None, *, legend: bool) -> None:
    bins = np.histogram_bin_edges(data[name].dropna(), min(30, data[name].nunique()))
    for level, rows in data.groupby(factor, observed=True) if factor else [("", data)]:
        axes.hist(rows[name].dropna(), bins.tolist(), histtype="step", linewidth=1.4, label=f"{factor} {level}")
    axes.set(xlabel=name, ylabel="trials")
    if factor and legend:
        axes.legend(fontsize=7)


def _anovas(data: pd.DataFrame, measures: list[str], factors: list[str]) -> pd.DataFrame:
    rows = []
    for name in measures:
        for factor in factors:
            wide = data.pivot_table(name, "participant", factor, observed=True).dropna()
            contrasts = wide.sub(wide.mean(axis=1), axis=0)
            if len(wide) >= 3 and wide.shape[1] >= 2 and contrasts.std().max() > 1e-12:
                from pingouin import rm_anova

                found = rm_anova(wide.set_axis(wide.columns.astype(str), axis=1), correction=True).iloc[0]
                test = {"df1": found["ddof1"], "df2": found["ddof2"], "F": found["F"]}
                rows.append({"measure": name, "factor": factor, **test, "p": found.get("p_GG_corr", found["p_unc"])})
    if not rows:
        raise TooLittleData("a test needs three participants who each have every level of a factor.")
    return pd.DataFrame(rows)
