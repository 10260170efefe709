"""The time courses of the general analysis: by condition, with their tests and what they leave out."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ...errors import DataError
from ...findings import ALPHA, margin_of
from ...measures.courses.binning import GAZE, LOSS, TRIAL, VALUE, bin_columns, require_values, shortfalls
from ...measures.courses.course import MOST_FACTORS, Course
from ...report import Report, TooLittleData
from ...sessions.description import MOST_LEVELS, Description
from ...words import listed, suggestion
from ..contract import Tables
from .choosing import choose, fillers
from .columns import Columns
from .course_figures import plot_course, plot_side_effects
from .course_tests import departure_from_zero, effects_in_time
from .course_words import Tested, can_succeed, effect_name, findings
from .sample import Predictors
from .spec import COURSE_TABLE, General

MOST_AREAS_PAIRED = 4  # Of more, only the first is compared with each other.
NOTABLE_GAZE = 1.0  # deg. With the camera 30 deg from the line of sight, that is 1% of the pupil's area.
NOTABLE_LOSS = 0.1

_OURS = ("area", "time", "mean", "low", "high", "participants", "trials", "excluded", "left_out", "loss")
_EFFECTS = ("baseline", "zero")  # The tests of no factor have these names.
_CLUSTERS = ["area", "effect", "contrast", "start", "end", "mass", "p", "participants", "permutations", "exact"]


def report_courses(report: Report, tables: Tables, model: General, description: Description, columns: Columns) -> None:
    """Each course, in each phase in which its moment comes."""
    measured = tables["measured"]
    phases = model.by_phase(measured[~fillers(measured, description)].infer_objects())
    for name, course in model.time_courses.items():
        table = tables[COURSE_TABLE + name]
        parts = {phase: table.merge(trials[TRIAL], on=TRIAL) for phase, trials in phases.items()}
        shown = {phase: part for phase, part in parts.items() if (part.excluded == "").any()} or parts
        for phase, part in shown.items():
            title = f"{phase}_{name}" if len(shown) > 1 else name
            with report.step(f"Time course: {title}"):
                for other in parts.keys() - shown.keys():
                    report.text(f"It has no value in the phase {other}. {' '.join(shortfalls(parts[other]))}")
                predictors, _ = choose(Report(""), phases[phase], description, model, columns)  # Said already.
                _report_course(report, title, course, part, phases[phase], predictors, columns)


def _report_course(
    report: Report,
    name: str,
    course: Course,
    table: pd.DataFrame,
    trials: pd.DataFrame,
    predictors: Predictors,
    columns: Columns,
) -> None:
    """`table` is from `binned`, and has the rows of these `trials`."""
    try:
        require_values(table)
    except DataError as reason:
        raise TooLittleData(str(reason)) from None
    for sentence in shortfalls(table):
        report.notice(sentence)
    design = trials[TRIAL].assign(
        **{
            f"{each}_level" if each in (*_OURS, *_EFFECTS, *TRIAL) else each: columns.levels(trials[each])
            for each in _factors(report, course, trials, predictors)
        }
    )
    curves = _Curves(course, table, design, list(design.columns.drop(TRIAL)))
    tests, unit = curves.tests(), table.unit[table.excluded == ""].iloc[0]
    for sentence in findings(name, course, tests, columns):
        report.finding(sentence, is_caveat=not any(can_succeed(test) for _, test in tests))
    if absent := sorted({who for _, test in tests for who in test.left_out}):
        report.notice(f"Some tests leave out {listed(absent)}, for an empty condition. `factors` can name fewer.")
    if predictors.items and any(test.result for _, test in tests):
        report.text(f"Cluster tests do not generalise over {predictors.items}. The tests of a course's `means` do.")

    about, values = curves.channel(VALUE)
    means = curves.group_means(about, values, ["area", *curves.factors])
    plot_course(report, means, curves.factors, course, unit, _bars(course, tests), columns)
    report.data(f"{name}_course", means.assign(unit=unit))
    report.data(f"{name}_trials", pd.concat([about, values.round(5)], axis=1))
    if any(test.result for _, test in tests):
        clusters = _cluster_table(course, tests)
        caption = "Each test's heaviest cluster, and any other with p < 0.05. p is corrected for all bins, but not for "
        caption += "the other tests, except among a factor's pairs of levels"
        is_shown = (clusters.p < ALPHA) | ~clusters.duplicated(["area", "effect", "contrast"])
        report.table(f"{name}_clusters", clusters, caption, part=clusters[is_shown])
    _report_quality(report, name, curves)


@dataclass
class _Curves:
    course: Course
    table: pd.DataFrame
    design: pd.DataFrame
    factors: list[str]

    def channel(self, name: str, area: str | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The design of the trials that are used, and their bins."""
        rows = self.table[(self.table.channel == name) & (self.table.excluded == "")]
        rows = (rows if area is None else rows[rows.area == area]).reset_index(drop=True)
        about = rows[TRIAL].merge(self.design, "left", TRIAL)
        about["area"] = pd.Categorical(rows.area, self.course.areas or self.table.area.unique())
        return about, rows[bin_columns(self.course)]

    def group_means(self, about: pd.DataFrame, values: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
        """With 95% intervals over the participants, or over the trials if there is one participant."""
        people = values.groupby([about[key] for key in (*keys, "participant")]).mean()
        units = (
            people.groupby(keys) if about.participant.nunique() > 1 else values.groupby([about[key] for key in keys])
        )
        mean, number = units.mean(), units.count().to_numpy()
        margin = margin_of(units.sem().to_numpy(), number - 1)
        cells = mean.index.to_frame(index=False)
        columns = {
            "mean": mean,
            "low": mean - margin,
            "high": mean + margin,
            "participants": people.groupby(keys).count(),
        }
        long = cells.loc[cells.index.repeat(values.shape[1])].assign(time=np.tile(self.course.times, len(cells)))
        return long.assign(**{name: each.to_numpy().ravel() for name, each in columns.items()}).reset_index(drop=True)

    def tests(self) -> Tested:
        tests: Tested = []
        used = set(self.table.area[self.table.excluded == ""])
        areas = {
            area: self.channel(VALUE, area) for area in self.course.areas or self.table.area.unique() if area in used
        }
        has_zero = self.course.baseline or self.course.kind.toward is not None or self.course.toward is not None
        for area, (about, values) in areas.items():
            if factors := [name for name in self.factors if about[name].nunique() > 1]:
                tests += [(area, test) for test in effects_in_time(about, values.to_numpy(), factors)]
            elif has_zero:
                tests.append((area, departure_from_zero(about, values.to_numpy(), [])))
        pairs = list(combinations(areas, 2))
        for first, second in pairs if len(areas) <= MOST_AREAS_PAIRED else pairs[: len(areas) - 1]:
            (about, values), (other, others) = areas[first], areas[second]
            matched = others.set_axis(pd.MultiIndex.from_frame(other[TRIAL])).reindex(
                pd.MultiIndex.from_frame(about[TRIAL])
            )
            test = departure_from_zero(about, values.to_numpy() - matched.to_numpy(), self.factors)
            tests.append((f"{first} - {second}", test._replace(contrast=f"{first} - {second}")))
        return tests


def _factors(report: Report, course: Course, trials: pd.DataFrame, predictors: Predictors) -> list[str]:
    if course.factors is None:
        if pooled := predictors.factors[MOST_FACTORS:]:
            report.notice(f"This time course pools over {listed(pooled)}. Its own `factors` can choose others.")
        return predictors.factors[:MOST_FACTORS]
    for name in course.factors:
        if name not in trials:
            raise TooLittleData(f"its factor {name!r} is no column of the trials.{suggestion(name, trials)}")
        if (levels := trials[name].nunique()) > MOST_LEVELS:
            raise TooLittleData(f"its factor {name} has {levels} levels, over the limit of {MOST_LEVELS}.")
    return course.factors


def _bars(course: Course, tests: Tested) -> dict[str, list[slice]]:
    bars = {}
    for area, test in tests:
        if test.result and test.p < ALPHA:
            name = test.contrast if len(test.factors) < 2 and test.contrast else effect_name(course, area, test)
            found = [slice(each.first, each.last + 1) for each in sorted(test.result.clusters) if each.p < ALPHA]
            bars[f"{area}: {name}" if area and area != name else name] = found
    return bars


def _cluster_table(course: Course, tests: Tested) -> pd.DataFrame:
    """A test that found no cluster has one row, with a p of 1."""
    rows, edges = [], course.edges
    for area, test in tests:
        if result := test.result:
            found = [(edges[each.first], edges[each.last + 1], each.mass, each.p) for each in result.clusters]
            about, size = (area, effect_name(course, area, test), test.contrast), (result.permutations, result.is_exact)
            rows += [(*about, *each, test.participants, *size) for each in found or [(np.nan, np.nan, np.nan, 1.0)]]
    return pd.DataFrame(rows, columns=_CLUSTERS)


def _report_quality(report: Report, name: str, curves: _Curves) -> None:
    """Losses by condition, and for the pupil whether gaze differs between them."""
    course, factors = curves.course, curves.factors
    rows = curves.table[curves.table.channel == VALUE][[*TRIAL, "area", "excluded"]].merge(curves.design, "left", TRIAL)
    report.data(f"{name}_left_out", rows[rows.excluded != ""].rename(columns={"excluded": "reason"}))
    about, loss = curves.channel(LOSS)
    keys = ["area", *factors]
    counts = rows.assign(left_out=rows.excluded != "").groupby(keys).left_out.agg(trials="size", left_out="sum")
    shares = loss.mean(axis=1).groupby([about.area.astype(str), *(about[each] for each in factors)]).mean()
    counts = counts.assign(loss=shares)
    for cell in counts[counts.left_out == counts.trials].reset_index()[keys].to_dict("records"):
        condition = ", ".join(f"{key} = {level}" for key, level in cell.items() if level)
        report.notice(f"{name}: every trial with {condition} is left out.", at_top=True)
    caption = "The trials, those left out, and the share of the others' window that was lost or repaired"
    report.table(f"{name}_counts", counts.reset_index(), caption)

    means = {}
    for channel, label in {LOSS: "share lost", **{each: f"{each.replace('_', ' ')} (deg)" for each in GAZE}}.items():
        about, values = curves.channel(channel)
        if len(about):
            own = curves.group_means(about.assign(all=""), values, factors or ["all"])
            conditions = own[factors or ["all"]].astype(str).agg(", ".join, axis=1)
            means[label] = own[["time", "mean", "low", "high", "participants"]].assign(condition=conditions)
    if len(means) > 1 or shares.max() > NOTABLE_LOSS:
        plot_side_effects(report, means, ", ".join(factors), course)
    loss, *gaze = map(_spread, means.values())
    if gaze and loss.mean() > NOTABLE_LOSS:
        report.notice(
            f"The conditions differ in their blinks, by {loss.mean():.0%} of the time. Those are repaired, but the "
            "pupil itself often narrows for a second or two after one."
        )
    if gaze and not course.camera and (apart := np.hypot(*gaze).max()) > NOTABLE_GAZE:
        report.notice(
            f"{name}: gaze differs between the conditions, by up to {apart:.1f} deg. The camera then sees the pupil at "
            "another angle, which can change its area by 1% a degree. The time course's `camera` corrects that.",
            at_top=True,
        )


def _spread(means: pd.DataFrame) -> pd.Series:
    """In each bin, how far apart the conditions are. It is 0 where their intervals all overlap."""
    bins = means.groupby("time")
    return (bins["mean"].max() - bins["mean"].min()).mask(bins["low"].max() < bins["high"].min(), 0)
