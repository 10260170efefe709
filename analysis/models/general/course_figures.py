"""A time course by condition, and what may distort it."""

from collections.abc import Mapping
from itertools import cycle
from math import ceil
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...measures.courses.course import Course
from ...report import DASHES, GREY, Report
from ...words import spaced
from .columns import Columns
from .course_words import moment_in_words, signal_in_words

MOST_PANELS = 12
_ACROSS = 3


def plot_course(
    report: Report,
    means: pd.DataFrame,
    factors: list[str],
    course: Course,
    unit: str,
    bars: Mapping[str, list[slice]],
    columns: Columns,
) -> None:
    """Lines are the areas, or else the first factor's levels. Further factors have panels.

    `means` has `area`, the factors, `time`, `mean`, `low`, `high` and `participants`.
    `bars` are the clusters' bins, by their test.
    """
    lines, *held = ["area", *factors] if means.area.nunique() > 1 or not factors else factors
    over = "the trials of one participant" if means.participants.max() == 1 else "the participants' means"
    interval = "" if means.participants.max() == 2 else ", with its 95% interval"
    caption = f"The mean of {over} in bins of {course.bin:g} ms{interval}."
    caption += " Each trial's mean over the shaded baseline is taken off." * bool(course.baseline)
    if course.toward is not None:
        toward = f"“{spaced(course.toward)}”" if isinstance(course.toward, str) else f"{course.toward:g} deg"
        caption += f" Above 0 is toward {toward}."
    caption += " Bars mark the clusters with p < 0.05. Their ends are not tested." * bool(bars)
    panels = list(means.groupby(held)) if held else [((), means)]
    caption += f" These are the first {MOST_PANELS} of {len(panels)} conditions." * (len(panels) > MOST_PANELS)
    panels = panels[:MOST_PANELS]
    colours = _colours(report, lines, means[lines])
    label = signal_in_words(course) + f" ({unit})" * bool(unit)
    across = 2 if len(panels) == 4 else min(len(panels), _ACROSS)
    heights = [2.8] * ceil(len(panels) / across) + [0.3 + 0.3 * len(bars)] * bool(bars)
    with report.figure(caption, 7.5 if across == 1 else 10, sum(heights) + 0.8) as figure:
        grid, first = figure.add_gridspec(len(heights), across, height_ratios=heights), None
        for number, (levels, own) in enumerate(panels):
            axes = figure.add_subplot(grid[divmod(number, across)], sharey=first)
            first = first or axes
            _draw(axes, own, lines, colours, course)
            axes.set_title(", ".join(columns.condition(dict(zip(held, levels)))))
            axes.set_ylabel(label * (number % across == 0))
        if first and course.signal == "looks" and not course.baseline:
            _as_shares(first)
        if bars:
            _draw_bars(figure.add_subplot(grid[-1, :]), bars, course)
        _legend(figure, columns.label(lines), colours)


def plot_side_effects(report: Report, means: Mapping[str, pd.DataFrame], factor: str, course: Course) -> None:
    """`means` has a table like `plot_course`'s for each axis label, with the levels of `factor` in `condition`."""
    caption = "What may distort it, by condition: the share of each bin that was lost or repaired"
    with report.figure(f"{caption}{', and where gaze was' * (len(means) > 1)}.", 1.5 + 3 * len(means), 2.9) as figure:
        colours = _colours(report, factor, next(iter(means.values())).condition)
        for axes, (label, own) in zip(figure.subplots(1, len(means), squeeze=False)[0], means.items()):
            _draw(axes, own, "condition", colours, course)
            axes.set_ylabel(label)
        _as_shares(figure.axes[0])
        _legend(figure, "", colours)


def _colours(report: Report, factor: str, levels: pd.Series) -> Mapping[str, Any]:
    """A single curve is black, as its colour would mean nothing."""
    names = list(levels.unique())
    return report.colours(factor, names) if names[1:] else dict.fromkeys(names, "black")


def _as_shares(axes: Axes) -> None:
    """An interval may reach beyond what a share can be."""
    top = min(max(axes.get_ylim()[1], 0.1), 1.02)
    axes.set_ylim(-0.02 * top, top)


def _draw(axes: Axes, means: pd.DataFrame, lines: str, colours: Mapping[str, Any], course: Course) -> None:
    for (level, colour), dashes in zip(colours.items(), cycle(DASHES)):
        own = means[means[lines] == level]
        low = own["low"].where(own["participants"] != 2)  # That of two people is so wide that it hides the curves.
        axes.fill_between(own["time"], low, own["high"], color=colour, alpha=0.18, linewidth=0)
        axes.plot(own["time"], own["mean"], color=colour, ls=dashes)
    if course.baseline:
        axes.axvspan(*course.baseline, color=GREY, alpha=0.1, linewidth=0)
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.set(xlim=course.window, xlabel=f"ms from {moment_in_words(course)}")


def _draw_bars(axes: Axes, bars: Mapping[str, list[slice]], course: Course) -> None:
    edges = course.edges
    for row, (name, clusters) in enumerate(bars.items()):
        for bins in clusters:
            axes.plot([edges[bins.start], edges[bins.stop]], [row, row], color=GREY, linewidth=4, solid_capstyle="butt")
        axes.annotate(name, (edges[clusters[0].start], row), (0, 4), textcoords="offset points", fontsize="medium")
    axes.set(xlim=course.window, ylim=(len(bars) - 0.6, -0.8), yticks=[])
    axes.spines["left"].set_visible(False)


def _legend(figure: Figure, title: str, colours: Mapping[str, Any]) -> None:
    if len(colours) > 1:
        keys = figure.axes[0].get_lines()[: len(colours)]
        figure.legend(keys, list(colours), title=title or None, loc="outside upper center", ncols=min(len(colours), 4))
