"""The report's figures. Each function draws on an empty Matplotlib figure."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...report import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY
from ...stats import line
from .measures import BLANK, CONDITION, NO_BLANK, ROTATED, SAME, mean_traces, sliding_mean
from .model import HIGH_PREDICTION, LOW_PREDICTION, Bar, Pursuer, respond
from .statistics import CONTROLS, MEAN_TRACE, SINGLE_TRIALS

MOST_PANELS, PANELS_A_ROW = 12, 3
COLOURS = [BLUE, RED, GREEN, ORANGE, PURPLE, SKY]
TIME_LABEL = "Time from the bar's onset (ms)"
MEASURE_LABELS = {"drop_duration": "Duration of the drop (ms)", "drop": "Drop (deg/s)", "rise": "Rise (deg/s)"}
SOURCE_STYLES = {SINGLE_TRIALS: "o-", MEAN_TRACE: "s--", CONTROLS: "^:"}


def panel_rows(participants: int) -> int:
    return -(-min(participants, MOST_PANELS) // PANELS_A_ROW)


def draw_traces(figure: Figure, means: pd.DataFrame, speed: float) -> None:
    """The mean over participants of each condition's velocity, for trials of one duration."""
    horizontal, vertical, sliding = figure.subplots(1, 3, sharex=True)
    colours = _blank_colours(means)
    group = means.groupby([*CONDITION, "time"], as_index=False)[["vx", "vy"]].mean()
    for (_, start, length, rotated), trace in group.groupby(CONDITION):
        style: dict[str, Any] = {"color": colours.get((start, length), "black"), "ls": "--" if rotated else "-"}
        time, vy = trace["time"].to_numpy(), trace["vy"].interpolate().to_numpy()
        label = _blank_name(start, length) + (", rotated" if rotated else "")
        horizontal.plot(time, trace["vx"], lw=1.1, label=label, **style)
        vertical.plot(time, vy, lw=0.8, **style)
        sliding.plot(*sliding_mean(time, vy), lw=1.3, **style)
    titles = {horizontal: "Horizontal", vertical: "Vertical", sliding: "Vertical, sliding 140 ms mean"}
    for axes, title in titles.items():
        axes.axhline(speed if axes is horizontal else 0, color=GREY, lw=0.5)
        axes.set(title=title, xlabel=TIME_LABEL)
        for row, ((start, length), colour) in enumerate(colours.items()):
            height = [0.02 + 0.022 * row] * 2
            axes.plot([start, start + length], height, color=colour, lw=2.5, transform=axes.get_xaxis_transform())
        axes.margins(y=0.16)
    horizontal.set_ylabel("Eye velocity (deg/s)")
    figure.legend(loc="outside lower center", ncols=6)


def draw_horizontal(figure: Figure, table: pd.DataFrame, factor: str) -> None:
    for axes, (name, label) in zip(figure.subplots(1, 3), MEASURE_LABELS.items()):
        for _, own in table[table["source"] == SINGLE_TRIALS].groupby("participant"):
            axes.plot(own[factor], own[name], color=SKY, lw=0.7)
        for source, style in SOURCE_STYLES.items():
            mean = table[table["source"] == source].groupby(factor)[name].mean()
            colour = GREY if source == CONTROLS else "black"
            axes.plot(mean, style, color=colour, ms=4, label=source if name == "drop" else None)
        axes.set(xlabel=f"{factor.replace('_', ' ').capitalize()} (ms)", ylabel=label, ylim=(0, None))
        axes.set_xticks(table[factor].unique())
        axes.margins(x=0.1)
    figure.legend(loc="outside lower center", ncols=3)


def draw_bias(figure: Figure, vertical: pd.DataFrame, factor: str) -> None:
    colours = {SAME: BLUE, ROTATED: RED, NO_BLANK: GREY}
    shown = [name for name in colours if (vertical["condition"] == name).any()]
    levels, width = np.unique(vertical[factor]), 0.8 / len(shown)
    for axes, own in _participant_panels(figure, vertical):
        for place, name in enumerate(shown):
            rows = own[own["condition"] == name].dropna(subset="percent")
            x = np.searchsorted(levels, rows[factor]) + (place + 0.5) * width - 0.4
            errors = rows["percent_se"].fillna(0)
            bars = axes.bar(x, rows["percent"], width, color=colours[name], yerr=errors, error_kw={"lw": 0.8})
            axes.bar_label(bars, ["*" if p < 0.05 else "" for p in rows["p"]])
        axes.axhline(0, color="black", lw=0.5)
        axes.set_xticks(range(len(levels)), [f"{level:g}" for level in levels])
        axes.margins(y=0.15)
    figure.supxlabel(f"{factor.replace('_', ' ').capitalize()} (ms)", size=9)
    figure.supylabel("Change (% of the initial peak)", size=9)
    keys = [Line2D([], [], color=colours[name], lw=6, label=name) for name in shown]
    figure.legend(handles=keys, loc="outside upper center", ncols=3)


def draw_correlation(figure: Figure, points: pd.DataFrame) -> None:
    axes, colours = figure.subplots(), _blank_colours(points)
    markers = dict(zip(np.unique(points["blank_duration"]), "os^v"))
    for (start, length), part in points.groupby(BLANK):
        style: dict[str, Any] = {"color": colours[start, length], "marker": markers.get(length, "d")}
        axes.scatter(part["drop"], part["bias"], s=22, label=_blank_name(start, length), **style)
    ends = np.array([points["drop"].min(), points["drop"].max()])
    axes.plot(ends, np.polyval(line(points["drop"], points["bias"]), ends), color="black", lw=1)
    axes.set(xlabel="Drop (deg/s)", ylabel="Bias (% of the initial peak)")
    figure.legend(loc="outside right upper")


def draw_fits(figure: Figure, sums: pd.DataFrame, fits: pd.DataFrame, speed: float) -> None:
    """Each participant's mean horizontal traces for trials of one duration, and the model fitted to each."""
    colours = _blank_colours(sums)
    bar = Bar(sums["duration"].iloc[0], speed=speed, expected_blank=sums["blank_duration"].max())
    fitted = fits.dropna(subset="c").fillna({"anticipation": 0}).set_index(["participant", *BLANK])
    for axes, own in _participant_panels(figure, mean_traces(sums, ["participant", *BLANK])):
        for (participant, start, length), trace in own.groupby(["participant", *BLANK]):
            colour = colours.get((start, length), "black")
            axes.plot(trace["time"], trace["vx"], color=colour, lw=2.2, alpha=0.3)
            if (participant, start, length) in fitted.index:
                pursuer = Pursuer(*fitted.loc[(participant, start, length), list(Pursuer._fields)])
                response = respond(bar._replace(blank_start=start, blank_duration=length), pursuer)
                axes.plot(response.time, response.vx, color=colour, lw=0.8)
    figure.supxlabel(TIME_LABEL, size=9)
    figure.supylabel("Horizontal velocity (deg/s)", size=9)
    keys = [Line2D([], [], color=colour, label=_blank_name(*blank)) for blank, colour in colours.items()]
    keys.append(Line2D([], [], color="black", lw=2.2, alpha=0.3, label=NO_BLANK))
    figure.legend(handles=keys, loc="outside upper center", ncols=5)


def draw_model(figure: Figure, bar: Bar, fitted: Pursuer | None) -> None:
    pursuers = {"Low prediction": Pursuer(LOW_PREDICTION), "High prediction": Pursuer(HIGH_PREDICTION)}
    pursuers |= {"Median fit": fitted} if fitted else {}
    grid = figure.subplots(4, len(pursuers), sharex=True, sharey="row")
    for (horizontal, vertical, weights, variances), (title, pursuer) in zip(grid.T, pursuers.items()):
        response = respond(bar, pursuer)
        for other, label, style in (
            (respond(bar._replace(blank_duration=0), pursuer), NO_BLANK, {"color": "black", "lw": 0.8}),
            (respond(bar._replace(rotation=90), pursuer), ROTATED, {"color": RED, "ls": "--"}),
            (response, SAME, {"color": BLUE}),
        ):
            horizontal.plot(other.time, other.vx, label=label, **style)
            vertical.plot(other.time, other.vy, **style)
        weights.plot(response.time, response.retinal_weight, color=GREEN, label="retinal")
        weights.plot(response.time, 1 - response.retinal_weight, color=PURPLE, label="extraretinal")
        variances.plot(response.time, response.retinal_variance, color=GREEN)
        variances.plot(response.time, response.extraretinal_variance, color=PURPLE)
        horizontal.set_title(f"{title}, c = {pursuer.c:,.0f} ms")
        variances.set_xlabel(TIME_LABEL)
    for axes in grid.flat:
        axes.axvspan(bar.blank_start, bar.blank_start + bar.blank_duration, color="0.92", zorder=0)
    labels = "Horizontal (deg/s)", "Vertical (deg/s)", "Weight", "Variance ((deg/s)\N{SUPERSCRIPT TWO})"
    for axes, label in zip(grid[:, 0], labels):
        axes.set_ylabel(label)
    figure.legend(handles=[*grid[0, 0].get_lines(), *grid[2, 0].get_lines()], loc="outside lower center", ncols=5)


def _participant_panels(figure: Figure, table: pd.DataFrame) -> Iterator[tuple[Axes, pd.DataFrame]]:
    people = list(table.groupby("participant"))[:MOST_PANELS]
    shape = panel_rows(len(people)), min(len(people), PANELS_A_ROW)
    panels = figure.subplots(*shape, sharex=True, sharey=True, squeeze=False).ravel()
    for axes in panels[len(people) :]:
        axes.remove()
    for axes, (participant, own) in zip(panels, people):
        axes.set_title(str(participant))
        yield axes, own


def _blank_colours(table: pd.DataFrame) -> dict[tuple[float, float], str]:
    """A colour for each blank: by its start where starts differ, and else by its duration."""
    blanks = sorted({(start, length) for start, length in table[BLANK].drop_duplicates().to_numpy() if length})
    starts = sorted({start for start, _ in blanks})
    return {
        blank: COLOURS[(starts.index(blank[0]) if len(starts) > 1 else place) % len(COLOURS)]
        for place, blank in enumerate(blanks)
    }


def _blank_name(start: float, length: float) -> str:
    return f"{start:g}\N{EN DASH}{start + length:g} ms" if length else NO_BLANK
