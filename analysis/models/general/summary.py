"""Means by condition, their tests and figures."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ...report import Report, TooLittleData
from .. import Tables
from .anova import report_tests
from .columns import Columns, crossed, guessed, numbers, stored, without_items
from .directions import unwrapped, wraps
from .figures import plot_distributions, plot_means
from .staircases import report_staircase

_ROLES = ("factors", "measures")
_STATISTICS = ("measure", "unit", "trials", "participants", "mean", "median", "sd", "se")


def summarise(tables: Tables, options: Mapping[str, Any], report: Report, other: Tables | None) -> None:
    """`options` may name other `factors` and `measures` than the paradigm's."""
    if other:
        report.notice("The general analysis compares no studies, so the second one is not used.")
    trials, roles = tables["measured"], tables["roles"].drop_duplicates()
    known = tables["columns"].groupby("name").last()
    columns = Columns(known.unit.dropna().to_dict(), known.origin.to_dict())
    for role, names in options.items():
        for name in (name for name in names if not stored([name], trials)):
            report.notice(f"{name} is named among the {role}, but no valid trial has a value for it.")
    report.data("measures", trials)
    several = trials.phase.nunique() > 1
    for phase, rows in trials.groupby("phase", sort=False):
        heading, prefix = f": {phase}" * several, f"{phase}_" * several
        means = None
        with report.step(f"Measures by condition{heading}"):
            factors, values = _chosen(report, rows, roles[roles.within == phase], options, columns.origins)
            means = _by_condition(report, rows[["participant", *factors]], values, columns, prefix)
        if means:
            with report.step(f"Tests{heading}"):
                report_tests(report, *means, f"{prefix}tests")
    tracks = roles[roles.role == "track"].set_index("within").name.to_dict()
    for _, role, name in roles[roles.role.str.endswith("staircase") & roles.name.isin(trials.columns)].to_numpy():
        own = trials[trials.groupby("phase")[name].transform("nunique") > 1]
        report_staircase(report, own, name, columns, tracks.get(name, "track"), log=role.startswith("log"))


def _chosen(
    report: Report, trials: pd.DataFrame, roles: pd.DataFrame, options: Mapping[str, Any], origins: Mapping[str, str]
) -> tuple[list[str], pd.DataFrame]:
    """One phase's factors, and the values of its measures."""
    default = (
        {role: list(roles.name[roles.role == role]) for role in _ROLES} if len(roles) else guessed(trials, origins)
    )
    if "measures" not in options and (empty := [name for name in default["measures"] if not stored([name], trials)]):
        report.notice(f"No valid trial has a value for {', '.join(empty)}.")
    # A phase that has none of the named columns keeps its own.
    named = {
        role: found for role in _ROLES if (found := stored(options.get(role, ()), trials)) or options.get(role) == []
    }
    factors, measures = (named.get(role, stored(default[role], trials)) for role in _ROLES)
    if "factors" not in named:
        factors = without_items(trials, [name for name in factors if name not in named.get("measures", ())])
    factors = crossed(report, trials, factors)
    if not len(roles) and "factors" not in options:
        report.text(
            f"These trials have no paradigm, so the factors are guessed: {', '.join(factors) or 'none'}. "
            '`oculab analyse --set "factors=[a, b]" --set "measures=[c]"` chooses others.'
        )
    return factors, trials[[name for name in measures if name not in factors]]


def _by_condition(
    report: Report, design: pd.DataFrame, measured: pd.DataFrame, columns: Columns, prefix: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Report the means. Return those that can be tested, and the design with its levels as labels."""
    values = numbers(report, measured)
    renamed = {name: f"{name}_level" if name in _STATISTICS else name for name in design.columns[1:]}
    design = design[["participant"]].assign(**{new: columns.levels(design[name]) for name, new in renamed.items()})
    factors = list(renamed.values())
    units = columns.units | {new: columns.units[name] for name, new in renamed.items() if name in columns.units}
    units |= {name: "proportion" for name in values if pd.api.types.infer_dtype(measured[name].dropna()) == "boolean"}
    columns = Columns(units, columns.origins)
    conditions = design.groupby(factors, observed=True).ngroup() if factors else pd.Series(0, design.index)
    linear, untested = _on_a_line(report, values, conditions, columns)
    if not linear.count().sum():
        raise TooLittleData("no valid trial has a measure that can be averaged.")
    keys = [design[name] for name in (*factors, "participant")]
    statistics = {"trials": "count", "mean": "mean", "median": "median", "sd": "std"}
    each = {name: linear[name].groupby(keys, observed=True).agg(**statistics).query("trials > 0") for name in linear}
    people = pd.concat(each, names=["measure"]).reset_index()
    people = people.astype({name: design[name].dtype for name in factors})
    order = pd.Series(pd.Categorical(people.measure, list(linear)), name="measure")
    group = people.groupby([order, *factors], observed=True)["mean"].agg(participants="size", mean="mean", se="sem")
    plot_means(report, people, factors, columns)
    plot_distributions(report, values, design[factors[0]] if factors else None, columns)
    report.table(f"{prefix}conditions", _with_units(group.reset_index(), factors, units), "The group, by condition")
    report.data(f"{prefix}participants", _with_units(people, factors, units))
    return people[~people.measure.isin(untested)], design


def _on_a_line(
    report: Report, values: pd.DataFrame, conditions: pd.Series, columns: Columns
) -> tuple[pd.DataFrame, list[str]]:
    """The values with directions unwrapped, and those directions that cannot be tested."""
    linear, untested = values.copy(), []
    for name in (name for name in values if wraps(values[name], columns)):
        linear[name], are_close = unwrapped(values[name], conditions)
        said = f"{name} is a direction, so each value is taken within 180 deg of its condition's circular mean."
        if scattered := conditions[values[name].notna() & linear[name].isna()].nunique():
            said += f" In {scattered} of {conditions.nunique()} conditions it points to no one side, and has no mean."
        if scattered or not are_close:
            untested.append(name)
            said += (
                " It is not tested, as it spreads round the circle. A difference from the target's direction can be."
            )
        (report.notice if name in untested else report.text)(said)
    return linear, untested


def _with_units(table: pd.DataFrame, factors: list[str], units: Mapping[str, str]) -> pd.DataFrame:
    table = table.assign(unit=[units.get(name, "") for name in table.measure])
    for name in (name for name in factors if name in units and f"{name}_unit" not in table):
        table.insert(list(table).index(name) + 1, f"{name}_unit", units[name])
    return table
