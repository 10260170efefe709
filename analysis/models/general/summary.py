"""Means by condition, their tests and figures."""

from collections.abc import Iterable, Mapping
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...errors import DataError
from ...report import Report, TooLittleData
from .. import GAZE_MEASURES, Tables
from .measures import MOST_LEVELS, level_name
from .staircases import report_staircase

_BINS = 30
_OPTIONS = ("factors", "measures")
_STATISTICS = ("measure", "trials", "participants", "mean", "median", "sd", "se")


def summarise(tables: Tables, options: Mapping[str, Any], report: Report, other: Tables | None) -> None:
    """`options` may name other `factors` and `measures` than the paradigm's."""
    if other:
        report.notice("The general analysis compares no studies, so the second one is not used.")
    trials, roles = tables["measured"], tables["roles"].drop_duplicates()
    _check(options, trials, report)
    report.data("measures", trials)
    several = trials.phase.nunique() > 1
    for phase, rows in trials.groupby("phase", sort=False):
        named = roles[roles.within == phase]
        factors, measures = (_columns(options.get(role, named.name[named.role == role]), rows) for role in _OPTIONS)
        for name in (name for name in factors if rows[name].nunique(False) > MOST_LEVELS):
            report.notice(f"{name} has over {MOST_LEVELS} levels, so the tables below pool over it.")
        factors = [name for name in factors if 1 < rows[name].nunique(False) <= MOST_LEVELS]
        numbers = _numbers(report, rows[[name for name in measures if name not in factors]])
        data = pd.concat([rows[["participant", *factors]], numbers], axis=1)
        renamed = {name: f"{name}_level" if name in _STATISTICS else name for name in factors}
        factors = list(renamed.values())
        _by_condition(report, _labelled(data.rename(columns=renamed), factors), factors, f"{phase}_" * several)
    for _, role, name in roles[roles.role.str.endswith("staircase") & roles.name.isin(trials.columns)].itertuples(
        index=False
    ):
        per = f"{name}_track" if f"{name}_track" in trials else None
        own = trials[trials.groupby("phase")[name].transform("nunique") > 1]
        report_staircase(report, own, name, per, log=role.startswith("log"))


def _check(options: Mapping[str, Any], trials: pd.DataFrame, report: Report) -> None:
    for key, names in options.items():
        if key not in _OPTIONS:
            raise DataError(f"The general analysis has no option {key!r}. It has {' and '.join(_OPTIONS)}")
        if not isinstance(names, list):
            raise DataError(f"The general analysis needs {key} as a list, such as [{names}]")
        for name in (name for name in names if not _columns([name], trials)):
            report.notice(f"{name} is named among the {key}, but no trial has it.")


def _columns(names: Iterable[str], trials: pd.DataFrame) -> list[str]:
    """A position is stored as two."""
    columns = dict.fromkeys(f"{name}{axis}" for name in names for axis in ("", "_x", "_y"))
    return [column for column in columns if column in trials and column != "participant"]


def _numbers(report: Report, measures: pd.DataFrame) -> pd.DataFrame:
    """The measures that have a mean."""
    numbers = measures.apply(pd.to_numeric, errors="coerce").astype(float).replace([np.inf, -np.inf], np.nan)
    numbers = numbers.dropna(axis=1, how="all")
    for name in numbers:
        if others := measures[name].count() - numbers[name].count():
            report.notice(f"{name} is no number in {others} of {measures[name].count()} trials, which its means omit.")
    return numbers


def _labelled(data: pd.DataFrame, factors: list[str]) -> pd.DataFrame:
    """Each factor as ordered labels, with a missing level as `none`."""

    def labels(column: pd.Series) -> pd.Categorical:
        levels = sorted(column.dropna().unique(), key=lambda level: (isinstance(level, str), level))
        names = {level: level_name(level) for level in levels}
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
        if set(measures) & set(GAZE_MEASURES):
            caption += " Saccades (small ones too) and fixations are those of the whole trial, in deg and ms."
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
            _anovas(people, factors),
            "One repeated-measures ANOVA for each measure and factor, on the participants who have every level. "
            "Each condition of the other factors weighs the same. The p values are corrected by Greenhouse and "
            "Geisser's epsilon, but not for their number.",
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
    values = data[name].dropna()
    if (values % 1 == 0).all() and np.ptp(values) <= _BINS:
        bins = np.arange(values.min() - 0.5, values.max() + 1)
        axes.locator_params("x", integer=True)
    else:
        bins = np.histogram_bin_edges(values, _BINS)
    for level, rows in data.groupby(factor, observed=True) if factor else [("", data)]:
        axes.hist(rows[name].dropna(), bins.tolist(), histtype="step", linewidth=1.4, label=f"{factor} {level}")
    axes.set(xlabel=name, ylabel="trials")
    if factor and legend:
        axes.legend(fontsize=7)


def _anovas(people: pd.DataFrame, factors: list[str]) -> pd.DataFrame:
    """On the conditions' means: pooled trials would turn uneven losses into an effect of another factor."""
    rows = []
    for name, cells in people.groupby("measure", sort=False):
        for factor in factors:
            wide = cells.pivot_table("mean", "participant", factor, observed=True).dropna()
            contrasts = wide.sub(wide.mean(axis=1), axis=0)
            if len(wide) >= 3 and wide.shape[1] >= 2 and contrasts.std().max() > 1e-12:
                from pingouin import rm_anova

                found = rm_anova(wide.set_axis(wide.columns.astype(str), axis=1), correction=True).iloc[0]
                test = {"participants": len(wide), "df1": found["ddof1"], "df2": found["ddof2"]}
                test |= {"epsilon": found["eps"], "F": found["F"]}
                rows.append({"measure": name, "factor": factor, **test, "p": found.get("p_GG_corr", found["p_unc"])})
    if not rows:
        raise TooLittleData("a test needs three participants who each have every level of a factor.")
    return pd.DataFrame(rows)
