"""One panel a measure: its means by condition, and its distribution."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from math import ceil
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ...report import DASHES, MARKERS, Report
from .columns import SHARE, Columns
from .spec import GAZE_MEASURES

MOST_PANELS = 36
_BINS, _COVARIATE_BINS, _ACROSS = 30, 8, 3
_LETTERS_ACROSS, _LETTERS_UP = 32, 28  # Of a label, before it takes another line.
_TICK_LETTERS = {1: 44, 2: 32, 3: 29, 4: 19}  # What fits along a panel, by the number of panels in a row.
# In inches of the files: a line of text, a letter's width, and the room for the ticks and labels of each axis.
_LINE, _LETTER, _LEFT, _BELOW = 0.125, 0.056, 0.64, 0.4


class _Panel(NamedTuple):
    across: str
    """The factor along x."""
    held: dict[str, str]
    """The levels of further factors that it is limited to."""


class _Room(NamedTuple):
    """What each panel needs beyond labels of one line, in inches."""

    left: float = 0
    above: float = 0
    below: float = 0


def plot_means(report: Report, people: pd.DataFrame, factors: list[str], columns: Columns) -> None:
    """The first factor runs along x, the second has a line for each level, and the rest have panels."""
    measures = list(people.measure.unique())
    caption = (
        "Means of the participants' means (dots), with standard errors." if factors else "Each participant's mean."
    )
    views = _views(people, factors, MOST_PANELS // len(measures))
    if factors[2:] and not views[0].held:
        caption += " Each panel is averaged over the factors that it does not show."
    if set(measures) & set(GAZE_MEASURES):
        caption += " Saccades (small ones too) and fixations are those of the whole trial."
    lines, width = people[factors[1]] if factors[1:] else None, 3 if len(views) in (1, 3, 5, 6, 9) else 4
    places = len(views) if len(views) < width else ceil(len(views) / width) * width  # No row is shared in part.
    turned = max(_turned_letters(_levels(people[view.across]), min(width, len(measures) * places)) for view in views)
    below = _LETTER * turned + _further_lines([columns.label(view.across) for view in views], _LETTERS_ACROSS)
    room = _Room(_further_lines(map(columns.label, measures), _LETTERS_UP), _LINE * len(views[0].held), below)
    with _panels(report, caption, len(measures) * places, lines, columns, room, width) as (panels, colours):
        for number, name in enumerate(measures):
            row, own = panels[number * places :][:places], people[people.measure == name]
            for axes, view in zip(row, views):
                _draw_means(axes, own, view, factors[1:2], colours)
                _label(axes, columns.label(view.across), columns.label(name))
                axes.set_title("\n".join(columns.condition(view.held)), fontsize="medium")
                if turned:
                    axes.tick_params("x", labelrotation=90)
                axes.ticklabel_format(axis="y", useOffset=False)
            spans = [axes.get_ylim() for axes in row[: len(views)]]
            limits = (-0.04, 1.04) if columns.units.get(name) == SHARE else (np.min(spans), np.max(spans))
            for place, axes in enumerate(row):
                axes.set(ylim=limits, visible=place < len(views))


def _views(people: pd.DataFrame, factors: list[str], most: int) -> list[_Panel]:
    """A panel for each combination of the further factors. Where those are too many, one for each of the factors."""
    if not factors[2:]:
        return [_Panel(factors[0] if factors else "participant", {})]
    combinations = people[factors[2:]].drop_duplicates().sort_values(factors[2:]).to_dict("records")
    if len(combinations) <= most:
        return [_Panel(factors[0], held) for held in combinations]
    return [_Panel(name, {}) for name in (factors[0], *factors[2:])]


def _draw_means(axes: Axes, people: pd.DataFrame, view: _Panel, lines: list[str], colours: dict[str, Any]) -> None:
    if view.across == "participant":
        _ticks(axes, list(people.participant))
        axes.plot(people["mean"].to_numpy(), "ko")
        return
    for factor, level in view.held.items():
        people = people[people[factor] == level]
    factors = [view.across, *lines]
    _lines(
        axes, people.groupby([*factors, "participant"], observed=True)["mean"].mean().reset_index(), factors, colours
    )


def plot_covariate(report: Report, values: pd.DataFrame, covariate: pd.Series, columns: Columns) -> None:
    """Each measure against a covariate, whose values are gathered into bins of equal size."""
    bins = (
        covariate if covariate.nunique() <= _COVARIATE_BINS else pd.qcut(covariate, _COVARIATE_BINS, duplicates="drop")
    )
    caption = f"The mean of the trials by {covariate.name}, over all conditions. The test fits a straight line."
    room = _Room(left=_further_lines(map(columns.label, values.columns), _LETTERS_UP))
    with _panels(report, caption, len(values.columns), None, columns, room) as (panels, _):
        for axes, name in zip(panels, values):
            axes.plot(
                covariate.groupby(bins, observed=True).mean(), values[name].groupby(bins, observed=True).mean(), "ko-"
            )
            _label(axes, columns.label(str(covariate.name)), columns.label(name))


def plot_distributions(report: Report, values: pd.DataFrame, factor: pd.Series | None, columns: Columns) -> None:
    """A measure with two values, such as true and false, has no distribution beyond its mean."""
    if not (measures := [name for name in values if values[name].nunique() > 2]):
        return
    caption = "The valid trials of all participants, in the same bins for all conditions."
    room = _Room(below=_further_lines(map(columns.label, measures), _LETTERS_ACROSS))
    with _panels(report, caption, len(measures), factor, columns, room) as (panels, colours):
        for axes, name in zip(panels, measures):
            known = values[name].dropna()
            if (known % 1 == 0).all() and np.ptp(known) <= _BINS:
                bins = np.arange(known.min() - 0.5, known.max() + 1)
                axes.locator_params("x", integer=True)
            else:
                bins = np.histogram_bin_edges(known, min(_BINS, ceil(np.sqrt(len(known))) + 3))
            for (level, colour), dash in zip(colours.items(), cycle(DASHES)):
                counts, _ = np.histogram(known if factor is None else known[factor == level], bins)
                shade = colour, 0.25 / len(colours)
                axes.stairs(counts, bins, fill=True, facecolor=shade, edgecolor=colour, linewidth=1, ls=dash)
            _label(axes, columns.label(name), "trials")
            axes.locator_params("x", nbins=5)
            axes.locator_params("y", integer=True)


@contextmanager
def _panels(
    report: Report,
    caption: str,
    count: int,
    factor: pd.Series | None,
    columns: Columns,
    room: _Room,
    width: int = _ACROSS,
) -> Iterator[tuple[list[Axes], dict[str, Any]]]:
    """The axes, and a colour for each level of the factor, under one legend.

    They are placed by rule, as Matplotlib's own layout would take longer than the drawing.
    """
    across = 2 if (count, width) == (4, _ACROSS) else min(count, width)
    rows, levels = ceil(count / across), [] if factor is None else _levels(factor)
    keys_across = max(1, min(len(levels), _LETTERS_ACROSS * max(across, 2) // (max(map(len, levels), default=0) + 10)))
    legend = 1.25 * _LINE * (ceil(len(levels) / keys_across) + 1.5) * bool(levels)
    with report.figure(caption, min(max(3 * across, 4.5), 10), 1) as figure:
        cell = np.array([figure.get_figwidth() / across, 2 + room.above + room.below])
        whole = cell * (across, rows) + (0, legend)
        figure.set(layout_engine="none", figheight=whole[1])
        margins = np.array([_LEFT + room.left, _BELOW + room.below])
        size = (cell - margins - (_LINE, 1.5 * _LINE + room.above)) / whole
        places = np.array([(number % across, rows - 1 - number // across) for number in range(count)])
        corners = (places * cell + margins) / whole
        panels = [figure.add_axes((*corner, *size)) for corner in corners]
        colours = {"": "black"} if factor is None else report.colours(str(factor.name), levels)
        yield panels, colours
        if factor is not None:
            keys = [Line2D([], [], color=colour, ls=dash) for colour, dash in zip(colours.values(), cycle(DASHES))]
            figure.legend(keys, levels, title=columns.label(str(factor.name)), loc="upper center", ncols=keys_across)


def _label(axes: Axes, x: str, y: str) -> None:
    axes.set(xlabel=fill(x, _LETTERS_ACROSS), ylabel=fill(y, _LETTERS_UP))


def _further_lines(labels: Iterable[str], letters: int) -> float:
    return _LINE * max(fill(label, letters).count("\n") for label in labels)


def _levels(column: pd.Series) -> list[str]:
    return list(map(str, column.cat.categories if column.dtype == "category" else column.unique()))


def _lines(axes: Axes, means: pd.DataFrame, factors: list[str], colours: dict[str, Any]) -> None:
    _ticks(axes, _levels(means[factors[0]]))
    for number, (level, colour) in enumerate(colours.items()):
        line = means[means[factors[1]] == level] if factors[1:] else means
        shift = (number - (len(colours) - 1) / 2) * 0.25 / len(colours)
        points = line.groupby(factors[0], observed=False)["mean"].agg(["mean", "sem"])
        axes.plot(line[factors[0]].cat.codes + shift, line["mean"], ".", color=colour, alpha=0.3, markeredgewidth=0)
        style = MARKERS[number % len(MARKERS)] + DASHES[number % len(DASHES)]
        axes.errorbar(np.arange(len(points)) + shift, points["mean"], points["sem"], fmt=style, color=colour, capsize=2)


def _ticks(axes: Axes, labels: list[str]) -> None:
    axes.set_xticks(range(len(labels)), labels)
    axes.set_xlim(-0.5, len(labels) - 0.5)


def _turned_letters(labels: list[str], across: int) -> int:
    """The length of the longest, if they are too crowded to lie side by side in one of so many panels."""
    longest = max(map(len, labels))
    return longest * (len(labels) * (longest + 1) > _TICK_LETTERS[across])
