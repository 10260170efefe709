"""Fits a model to each level of a factor on its own, and compares its estimates between the levels."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations
from textwrap import fill
from typing import TypeVar

import pandas as pd

from ..errors import DataError
from ..findings import ALPHA, Estimate, difference_of, mean_of, p_in_words
from ..models.contract import Model, Tables
from ..report import GREY, Report
from ..sessions.description import Column
from ..sessions.reader import Session
from ..stats import holm, t_test, welch_test
from ..words import count, level_name, spaced

Data = TypeVar("Data")

INDEX = "parts"
MOST_STATED, MOST_DRAWN, PANELS_A_ROW = 3, 12, 4
_PART = ["part_factor", "part_level"]


def measure_parts(model: Model, session: Session, whole: Tables, factors: Sequence[str]) -> Tables:
    """Each table of each part of a session, stacked as `part_NAME`. The table `parts` lists them.

    A phase that does not have the factor belongs to every part.
    """
    trials, stacks, index = session.trials[~session.trials["practice"]], dict[str, list[pd.DataFrame]](), []
    for factor in (name for name in factors if name in trials):
        shared = _lacks_factor(session, trials, factor)
        for level, rows in trials[~shared].groupby(trials[factor].map(level_name), sort=False):
            part = session.only([*rows["attempt"], *trials["attempt"][shared]])
            tables = model.measure_part(part, whole) if rows["valid"].any() else {}
            for name, table in tables.items():
                stacks.setdefault(f"part_{name}", []).append(table.assign(**dict(zip(_PART, (factor, level)))))
                index.append((factor, level, name))
    stacked = {name: pd.concat(tables, ignore_index=True) for name, tables in stacks.items()}
    return stacked | {INDEX: pd.DataFrame(index, columns=[*_PART, "table"], dtype=str)}


def _lacks_factor(session: Session, trials: pd.DataFrame, factor: str) -> pd.Series:
    phases = session.description.phases
    without = [name for name, phase in phases.items() if factor not in phase.columns]
    return trials.reindex(columns=["phase"])["phase"].isin(without if len(without) < len(phases) else [])


def report_parts(model: Model, tables: Tables, report: Report, factor: str, column: Column | None) -> None:
    """Add a section for each level, in the column's order, and write each of the model's tables as `NAME_by_FACTOR`."""
    order, unit = (list(map(level_name, column.levels)), column.unit) if column else ([], "")
    units = {**model.estimate_units, factor: unit}
    parts = {level: model.complete_part(part, tables) for level, part in _parts(tables, factor, order)}
    report_levels(report, factor, parts, lambda part, its_report: model.summarise(part, its_report, None), units)


def report_levels(
    report: Report,
    factor: str,
    levels: Mapping[str, Data],
    summarise: Callable[[Data, Report], pd.DataFrame | None],
    units: Mapping[str, str] | None = None,
) -> None:
    """The same for any data. `summarise` reports on one level's, and may return each participant's estimates.

    `units` has those of the factor and the estimates.
    """
    parts, estimates = dict[str, Report](), dict[str, pd.DataFrame]()
    for level, data in levels.items():
        part = parts[level] = Report(level)
        try:
            found = summarise(data, part)
        except DataError as reason:
            part.notice(f"Not done: {reason}")
            continue
        if found is not None:
            estimates[level] = found
    report.section(f"By {factor}")
    report.text(f"The results above pool the levels of {factor}. Here each is fitted on its own: {', '.join(parts)}.")
    if len(estimates) > 1:
        caption = "Each participant's estimates, compared between the levels; p_holm is corrected for all rows"
        differences = _differences(estimates, units or {})
        report.finding(_verdict(factor, differences))
        report.table(f"differences_by_{factor}", differences, caption)
        _draw(report, factor, estimates, units or {})
    report.include(parts, factor)


def _parts(tables: Tables, factor: str, order: list[str]) -> Iterator[tuple[str, Tables]]:
    index = tables[INDEX][tables[INDEX]["part_factor"] == factor]
    present = list(index["part_level"].unique())
    for level in [*(each for each in order if each in present), *sorted(set(present) - set(order))]:
        names = index["table"][index["part_level"] == level].unique()
        yield level, {name: _rows_of(tables[f"part_{name}"], factor, level) for name in names}


def _rows_of(stack: pd.DataFrame, factor: str, level: str) -> pd.DataFrame:
    own = (stack["part_factor"] == factor) & (stack["part_level"] == level)
    return stack[own].drop(columns=_PART).reset_index(drop=True)


def _unit(name: str, units: Mapping[str, str]) -> str:
    return units.get(name.partition(",")[0], "")


def _label(name: str, units: Mapping[str, str]) -> str:
    return fill(spaced(name) + (f" ({unit})" if (unit := _unit(name, units)) else ""), 22)


def _differences(estimates: dict[str, pd.DataFrame], units: Mapping[str, str]) -> pd.DataFrame:
    rows = []
    for (first, before), (second, after) in combinations(estimates.items(), 2):
        is_within = bool(len(before.index.intersection(after.index)))
        for name in before.columns.intersection(after.columns):
            test = f"{second} minus {first}"
            row = t_test(test, after[name] - before[name]) if is_within else welch_test(test, after[name], before[name])
            size = mean_of(after[name] - before[name]) if is_within else difference_of(after[name], before[name])
            rows.append({"estimate": name, **row, "low": size.low, "high": size.high})
    table = pd.DataFrame(rows)
    return table.assign(p_holm=holm(table["p"]), unit=[_unit(name, units) for name in table["estimate"]])


def _verdict(factor: str, differences: pd.DataFrame) -> str:
    tested = differences.dropna(subset="p_holm").sort_values("p_holm", kind="stable")
    pooled = f"These results pool the levels of {spaced(factor)}."
    if tested.empty:
        return f"{pooled} It cannot be tested whether those differ."
    found, family = tested[tested["p_holm"] < ALPHA], f"Holm's correction for {count(len(tested), 'comparison')}"
    if found.empty:
        least = p_in_words(tested["p_holm"].min(), "least p")
        return f"{pooled} No evidence that those differ ({least}, with {family})."
    said = [
        f"{spaced(row['estimate'])}, {row['test']} = "
        + Estimate(row["mean"], row["low"], row["high"]).said(row["unit"], p_in_words(row["p_holm"]))
        for row in found.head(MOST_STATED).to_dict("records")
    ]
    said += [f"and {len(found) - MOST_STATED} more"] * (len(found) > MOST_STATED)
    return f"{pooled} Those differ, with {family}: {'; '.join(said)}."


def _draw(report: Report, factor: str, estimates: dict[str, pd.DataFrame], units: Mapping[str, str]) -> None:
    table = pd.concat(estimates, axis=1).swaplevel(axis=1).astype(float).dropna(axis=1, how="all")
    if not (names := list(table.columns.unique(0))[:MOST_DRAWN]):
        return
    columns, rows = min(len(names), PANELS_A_ROW), -(-len(names) // PANELS_A_ROW)
    is_crowded = len("".join(estimates)) > 16
    caption = f"The estimates by {factor}: each participant's in grey, and their mean with its standard error"
    with report.figure(caption, max(2.25 * columns, 4), (2.1 + 0.7 * is_crowded) * rows + 0.3) as figure:
        for place, name in enumerate(names):
            values, levels = table[name].reindex(columns=list(estimates)), range(len(estimates))
            axes = figure.add_subplot(
                rows, columns, place + 1, xlabel=_label(factor, units), ylabel=_label(name, units)
            )
            axes.plot(levels, values.to_numpy().T, ".-", color=GREY, alpha=0.4, linewidth=0.6)
            axes.errorbar(levels, values.mean(), values.sem(), fmt="o", color="black")
            axes.set_xticks(levels, list(estimates), rotation=90 * is_crowded)
            axes.set_xlim(-0.5, len(estimates) - 0.5)
