"""The report's figures. Each function draws on an empty Matplotlib figure."""

from collections.abc import Iterator
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ...plotting import panels, ramp
from ...report import GREY
from ...stats import line
from .measures import BLANK, NO_BLANK, ROTATED, SAME, mean_traces, sliding_mean
from .model import HIGH_PREDICTION, LOW_PREDICTION, Bar, Pursuer, respond
from .statistics import CONTROLS, CROSS_VALIDATED, MEAN_TRACE, SINGLE_TRIALS

Blank = tuple[float, float]
Colours = dict[Blank, str]
"""By the start and the duration. A colour always means a blank, and all else is black or grey."""

PEOPLE_A_FIGURE, PEOPLE_A_ROW = 12, 3
EPOCH = 100, 400  # ms after the bar's onset or return
TIME_LABEL = "Time from the bar's onset (ms)"
MEASURE_LABELS = {"drop_duration": "Duration of the drop (ms)", "drop": "Drop (deg/s)", "rise": "Rise (deg/s)"}
SOURCE_STYLES = {
    CROSS_VALIDATED: ("o-", "black", "cross-validated (tested)"),
    SINGLE_TRIALS: ("d-.", "0.35", "literal, single trials"),
    MEAN_TRACE: ("s--", "0.35", "literal, mean trace"),
    CONTROLS: ("^:", "0.35", "literal, no-blank trials"),
}


class _Curve(NamedTuple):
    """One condition's mean velocity, and how to draw it."""

    start: float
    length: float
    time: np.ndarray
    vx: np.ndarray
    vy: np.ndarray
    style: dict[str, Any]


def pages(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, float]]:
    """The rows of as many participants as fit in one figure, and that figure's height in inches."""
    people = np.unique(table["participant"])
    for first in range(0, len(people), PEOPLE_A_FIGURE):
        shown = people[first : first + PEOPLE_A_FIGURE]
        yield table[table["participant"].isin(shown)], 0.9 + 1.8 * ceil(len(shown) / PEOPLE_A_ROW)


def blank_colours(studies: list[set[Blank]]) -> Colours:
    """From dark to light: by a blank's start, and also by its duration in a study whose blanks all start together."""
    starts = [{start for start, _ in blanks} for blanks in studies]
    only = {start for each in starts if len(each) == 1 for start in each}
    kinds = {(start, length): (start, length * (start in only)) for start, length in sorted(set().union(*studies))}
    order = sorted(set(kinds.values()))
    colours = dict(zip(order, ramp(len(order), "plasma")))
    return {blank: colours[kind] for blank, kind in kinds.items()}


def draw_traces(figure: Figure, means: pd.DataFrame, speed: float, palette: Colours) -> None:
    """The mean over participants of each condition's velocity."""
    horizontal, vertical, sliding = figure.subplots(1, 3, sharex=True)
    colours = _shown(means, palette)
    for curve in _curves(means, colours):
        horizontal.plot(curve.time, curve.vx, lw=0.8, **curve.style)
        vertical.plot(curve.time, curve.vy, lw=0.5, **curve.style)
        sliding.plot(*sliding_mean(curve.time, curve.vy), lw=1, **curve.style)
    figure.legend(handles=horizontal.get_lines(), loc="outside lower center", ncols=6)
    titles = {horizontal: "Horizontal", vertical: "Vertical", sliding: "Vertical, sliding 140 ms mean"}
    for axes, title in titles.items():
        axes.axhline(speed if axes is horizontal else 0, color=GREY, lw=0.5)
        axes.set(title=title, xlabel=TIME_LABEL)
        _mark_blanks(axes, colours)
    horizontal.set_ylabel("Eye velocity (deg/s)")


def draw_vertical(figure: Figure, means: pd.DataFrame, everybody: pd.DataFrame, palette: Colours) -> None:
    """Each participant's vertical velocity in two epochs, side by side: after the bar's onset and after its return."""
    colours, keys = _shown(everybody, palette), {}
    longest = [start + length for start, length in colours if length == everybody["blank_duration"].max()]
    shift = EPOCH[1] - EPOCH[0] + 120
    for axes, own in _participant_panels(figure, means):
        for curve in _curves(own, colours):
            keys[curve.style["label"]] = axes.plot(*_epoch(curve, 0), lw=0.6, **curve.style)[0]
            if longest:
                time, vy = _epoch(curve, curve.start + curve.length if curve.length else longest[len(longest) // 2])
                axes.plot(time + shift, vy, lw=0.6, **curve.style)
        axes.axhline(0, color=GREY, lw=0.5)
        axes.axvspan(EPOCH[1], EPOCH[0] + shift, color="0.92")
        ticks = np.arange(EPOCH[0], EPOCH[1] + 1, 150)
        axes.set_xticks([*ticks, *(ticks + shift)], 2 * [f"{tick:g}" for tick in ticks])
    figure.supxlabel("Time (ms) from the bar's onset, on the left, and from its return, on the right")
    figure.supylabel("Vertical velocity (deg/s)")
    figure.legend(handles=list(keys.values()), loc="outside upper center", ncols=6)


def draw_early_over_late(figure: Figure, means: pd.DataFrame, speed: float, palette: Colours) -> None:
    horizontal, vertical = figure.subplots(1, 2, width_ratios=[2, 1])
    colours = _shown(means, palette)
    for curve in _curves(means[~means["rotated"]], colours):
        horizontal.plot(curve.time, curve.vx, lw=0.8, **curve.style)
        if curve.length:
            vertical.plot(*_epoch(curve, curve.start + curve.length, first=-100), lw=0.7, **curve.style)
    figure.legend(handles=horizontal.get_lines(), loc="outside lower center", ncols=4)
    horizontal.axhline(speed, color=GREY, lw=0.5)
    vertical.axhline(0, color=GREY, lw=0.5)
    _mark_blanks(horizontal, colours)
    horizontal.set(title="Horizontal", xlabel=TIME_LABEL, ylabel="Eye velocity (deg/s)")
    vertical.set(title="Vertical", xlabel="Time from the bar's return (ms)")


def draw_horizontal(figure: Figure, table: pd.DataFrame, factor: str) -> None:
    for axes, (name, label) in zip(figure.subplots(1, 3), MEASURE_LABELS.items()):
        for _, own in table[table["source"] == CROSS_VALIDATED].groupby("participant"):
            axes.plot(own[factor], own[name], color="0.8", lw=0.7)
        for source, (style, colour, key) in SOURCE_STYLES.items():
            mean = table[table["source"] == source].groupby(factor)[name].mean()
            axes.plot(
                mean,
                style,
                color=colour,
                ms=4,
                mfc="white" if source != CROSS_VALIDATED else None,
                label=key if name == "drop" else None,
            )
        axes.axhline(0, color=GREY, lw=0.5)
        axes.set(xlabel=f"{factor.replace('_', ' ').capitalize()} (ms)", ylabel=label)
        axes.set_xticks(table[factor].unique())
        axes.margins(x=0.1)
    figure.legend(loc="outside lower center", ncols=4)


def draw_bias(figure: Figure, vertical: pd.DataFrame, factor: str) -> None:
    colours = {SAME: "0.3", ROTATED: "0.7", NO_BLANK: "white"}
    shown = [name for name in colours if (vertical["condition"] == name).any()]
    levels, width = np.unique(vertical[factor]), 0.8 / len(shown)
    for axes, own in _participant_panels(figure, vertical):
        for place, name in enumerate(shown):
            rows = own[own["condition"] == name].dropna(subset="percent")
            x = np.searchsorted(levels, rows[factor]) + (place + 0.5) * width - 0.4
            errors = rows["percent_se"].fillna(0)
            bars = axes.bar(
                x, rows["percent"], width, color=colours[name], ec="black", lw=0.5, yerr=errors, error_kw={"lw": 0.8}
            )
            axes.bar_label(bars, ["*" if p < 0.05 else "" for p in rows["p"]])
        axes.axhline(0, color="black", lw=0.5)
        axes.set_xticks(range(len(levels)), [f"{level:g}" for level in levels])
        axes.margins(y=0.15)
    figure.supxlabel(f"{factor.replace('_', ' ').capitalize()} (ms)")
    figure.supylabel("Change (% of the initial peak)")
    keys = [Patch(fc=colours[name], ec="black", lw=0.5, label=name) for name in shown]
    figure.legend(handles=keys, loc="outside upper center", ncols=3)


def draw_correlation(figure: Figure, points: pd.DataFrame, palette: Colours) -> None:
    axes, colours = figure.subplots(), _shown(points, palette)
    markers = dict(zip(np.unique(points["blank_duration"]), "os^v"))
    for (start, length), part in points.groupby(BLANK):
        style: dict[str, Any] = {"color": colours[start, length], "marker": markers.get(length, "d")}
        axes.scatter(part["drop"], part["bias"], s=22, label=_blank_name(start, length), **style)
    ends = np.array([points["drop"].min(), points["drop"].max()])
    axes.plot(ends, np.polyval(line(points["drop"], points["bias"]), ends), color="black", lw=1)
    axes.set(xlabel="Drop (deg/s)", ylabel="Bias (% of the initial peak)")
    figure.legend(loc="outside right upper")


def draw_fits(figure: Figure, sums: pd.DataFrame, fits: pd.DataFrame, bar: Bar, palette: Colours) -> None:
    """Each participant's mean horizontal traces of conditions that were mixed, and the model fitted to each."""
    colours, bar = _shown(sums, palette), bar._replace(expected_blank=sums["expected_blank"].max())
    fitted = fits.dropna(subset="c").fillna({"anticipation": 0}).set_index(["participant", *BLANK])
    for axes, own in _participant_panels(figure, mean_traces(sums, ["participant", *BLANK])):
        for (participant, start, length), trace in own.groupby(["participant", *BLANK]):
            colour = colours.get((start, length), "black")
            axes.plot(trace["time"], trace["vx"], color=colour, lw=1.6, alpha=0.3)
            if (participant, start, length) in fitted.index:
                pursuer = Pursuer(*fitted.loc[(participant, start, length), list(Pursuer._fields)])
                response = respond(bar._replace(blank_start=start, blank_duration=length), pursuer)
                axes.plot(response.time, response.vx, color=colour, lw=0.8)
    figure.supxlabel(TIME_LABEL)
    figure.supylabel("Horizontal velocity (deg/s)")
    keys = [Line2D([], [], color=colour, label=_blank_name(*blank)) for blank, colour in colours.items()]
    keys.append(Line2D([], [], color="black", lw=1.6, alpha=0.3, label=NO_BLANK))
    figure.legend(handles=keys, loc="outside upper center", ncols=6)


def draw_model(figure: Figure, bars: list[Bar], fitted: Pursuer | None, palette: Colours) -> None:
    """The response to two blanks and to none, with the weights and variances behind it."""
    pursuers = {"High prediction": Pursuer(HIGH_PREDICTION), "Low prediction": Pursuer(LOW_PREDICTION)}
    pursuers |= {"Median fit": fitted} if fitted else {}
    colours = {blank: palette[blank] for blank in ((bar.blank_start, bar.blank_duration) for bar in bars)}
    grid = figure.subplots(4, len(pursuers), sharex=True, sharey="row")
    for (horizontal, vertical, weights, variances), (title, pursuer) in zip(grid.T, pursuers.items()):
        unblanked = respond(bars[0]._replace(blank_duration=0), pursuer)
        horizontal.plot(unblanked.time, unblanked.vx, color="black", lw=0.8)
        vertical.plot(unblanked.time, unblanked.vy, color="black", lw=0.8)
        for bar, colour in zip(bars, colours.values()):
            response, rotated = respond(bar, pursuer), respond(bar._replace(rotation=90), pursuer)
            horizontal.plot(response.time, response.vx, color=colour)
            vertical.plot(response.time, response.vy, color=colour)
            vertical.plot(rotated.time, rotated.vy, color=colour, ls="--", lw=1)
            weights.plot(response.time, response.retinal_weight, color=colour)
            weights.plot(response.time, 1 - response.retinal_weight, color=colour, ls=":")
            variances.plot(response.time, response.retinal_variance, color=colour)
            variances.plot(response.time, response.extraretinal_variance, color=colour, ls=":")
        _mark_blanks(horizontal, colours)
        horizontal.set_title(f"{title}, c = {pursuer.c:,.0f} ms")
        variances.set_xlabel(TIME_LABEL)
    labels = "Horizontal (deg/s)", "Vertical (deg/s)", "Weight", "Variance ((deg/s)\N{SUPERSCRIPT TWO})"
    for axes, label in zip(grid[:, 0], labels):
        axes.set_ylabel(label)
    keys = [Line2D([], [], color=colour, label=_blank_name(*blank)) for blank, colour in colours.items()]
    keys.append(Line2D([], [], color="black", lw=0.8, label=NO_BLANK))
    keys += [
        Line2D([], [], color=GREY, ls=style, label=name)
        for style, name in (("--", ROTATED), (":", "extraretinal (solid: retinal)"))
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=5)


def _curves(means: pd.DataFrame, colours: Colours) -> Iterator[_Curve]:
    """Each condition's mean over the participants in `means`."""
    group = means.groupby([*BLANK, "rotated", "time"])[["vx", "vy"]].mean().interpolate().reset_index()
    for (start, length, rotated), trace in group.groupby([*BLANK, "rotated"]):
        style = {"color": colours.get((start, length), "black"), "ls": "--" if rotated else "-"}
        style["label"] = _blank_name(start, length) + (", rotated" if rotated else "")
        time, vx, vy = trace[["time", "vx", "vy"]].to_numpy().T
        yield _Curve(start, length, time, vx, vy, style)


def _epoch(curve: _Curve, event: float, first: float = EPOCH[0]) -> tuple[np.ndarray, np.ndarray]:
    """The times from `event`, and the vertical velocity at them."""
    inside = (curve.time >= event + first) & (curve.time <= event + EPOCH[1])
    return curve.time[inside] - event, curve.vy[inside]


def _mark_blanks(axes: Axes, colours: Colours) -> None:
    for row, ((start, length), colour) in enumerate(colours.items()):
        height = [0.02 + 0.022 * row] * 2
        axes.plot([start, start + length], height, color=colour, lw=2.5, transform=axes.get_xaxis_transform())
    axes.margins(y=0.16)


def _participant_panels(figure: Figure, table: pd.DataFrame) -> Iterator[tuple[Axes, pd.DataFrame]]:
    people = list(table.groupby("participant"))
    columns = ceil(len(people) / ceil(len(people) / PEOPLE_A_ROW))
    for axes, (participant, own) in zip(panels(figure, len(people), columns), people):
        axes.set_title(str(participant))
        yield axes, own


def _shown(table: pd.DataFrame, palette: Colours) -> Colours:
    present = set(table[BLANK].drop_duplicates().itertuples(index=False, name=None))
    return {blank: colour for blank, colour in palette.items() if blank in present}


def _blank_name(start: float, length: float) -> str:
    return f"{start:g}\N{EN DASH}{start + length:g} ms" if length else NO_BLANK
