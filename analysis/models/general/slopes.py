"""How a measure changes along a numbered factor, in each of the other conditions: search slopes, for one."""

import numpy as np
import pandas as pd

from ...findings import Estimate, margin_of
from ...report import Report
from ...words import listed
from .columns import Columns
from .opening import MOST_MEANS


def report_slopes(
    report: Report,
    design: pd.DataFrame,
    values: pd.DataFrame,
    along: pd.Series,
    per: str,
    columns: Columns,
    prefix: str,
) -> None:
    """`design` has `participant` and the other factors, `values` the measures, and `per` is the unit of `along`."""
    factors, along = list(design.columns.drop("participant")), pd.to_numeric(along, errors="coerce").astype(float)
    if along.nunique() < 2:
        report.notice(f"There are no slopes along {along.name}, as it does not hold two different numbers.")
        return
    people = pd.concat({name: _lines(design, values[name], along) for name in values}, names=["measure"]).reset_index()
    people = people.dropna(subset="slope")
    if people.empty:
        report.notice(f"There are no slopes along {along.name}, as no participant has two of its levels.")
        return
    people["unit"] = [f"{columns.units.get(name, '')} per {per}".strip() for name in people["measure"]]
    group = people.groupby(["measure", *factors], observed=True, sort=False).agg(
        participants=("slope", "count"),
        intercept=("intercept", "mean"),
        slope=("slope", "mean"),
        se=("slope", "sem"),
        unit=("unit", "first"),
    )
    margin = margin_of(group.pop("se"), group["participants"] - 1)
    group.insert(3, "low", group["slope"] - margin)
    group.insert(4, "high", group["slope"] + margin)
    caption = (
        f"Slopes along {along.name}: the mean of the lines through each participant's means, with its 95% interval"
    )
    report.table(f"{prefix}slopes_{along.name}", group.reset_index(), caption)
    report.data(f"{prefix}participant_slopes_{along.name}", people)
    first = group.loc[[people["measure"].iloc[0]]].reset_index()
    said = [
        Estimate(row["slope"], row["low"], row["high"]).said(row["unit"])
        + f" at {', '.join(columns.condition({name: row[name] for name in factors}))}" * bool(factors)
        for row in first.to_dict("records")
    ]
    measure, factor = columns.words(first["measure"].iloc[0]), columns.words(str(along.name))
    report.finding(f"The slope of {measure} along {factor} is {listed(said, most=MOST_MEANS)}.")


def _lines(design: pd.DataFrame, values: pd.Series, along: pd.Series) -> pd.DataFrame:
    keys = [*design.columns.drop("participant"), "participant"]
    means = values.groupby([*(design[key] for key in keys), along.rename("(x)")], observed=True).mean().dropna()
    points = means.rename("y").reset_index("(x)").rename(columns={"(x)": "x"})
    centre = points.groupby(keys, observed=True).mean()
    apart = points - points.groupby(keys, observed=True).transform("mean")
    sums = apart.mul(apart["x"], axis=0).groupby(keys, observed=True).sum()
    slope = sums["y"] / sums["x"].replace(0, np.nan)
    return pd.DataFrame({"intercept": centre["y"] - slope * centre["x"], "slope": slope})
