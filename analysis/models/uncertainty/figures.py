"""The report's figures, after the paper's figures 3 to 12."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Rectangle

from ...plotting import panels
from ...report import BLUE, DASHES, GREEN, GREY, MARKERS, ORANGE, PURPLE, RED, SKY, Report
from ...words import level_name
from .maps import GLOBAL_STEP
from .predictors import CENTROID, Pooling
from .roc import roc_curve
from .scoring import BLIND_BASELINES, PREDICTED, SHORTEST_INFORMATIVE_DWELL, maps_of
from .strategies import Shape

COLOURS = dict(zip(PREDICTED, [BLUE, GREEN, ORANGE, PURPLE, "#bbbbbb", GREY, SKY]))
DASHES_OF = dict(zip(PREDICTED, cycle(DASHES)))
MOST_PANELS = 12
AMPLITUDES = np.arange(0, 14.1, 0.5)
DWELLS = np.arange(0, 801, 25)


def contour_areas(report: Report, areas: pd.DataFrame) -> None:
    caption = "Each strategy's ROC area against the contour baseline, with its 95% interval. Chance is 0.5."
    places = {name: place for place, name in enumerate(areas.participant.unique())}
    with report.figure(caption, width=min(10, 3.5 + 0.6 * len(places)), height=2.6) as figure:
        axes = figure.subplots()
        for shift, (strategy, rows) in enumerate(areas.groupby("strategy"), start=-1):
            x, margin = rows.participant.map(places) + 0.2 * shift, rows.high - rows.area
            axes.errorbar(
                x, rows.area, margin, fmt=MARKERS[shift], markersize=4, color=COLOURS[strategy], label=strategy
            )
        axes.axhline(0.5, linestyle=":", color=GREY, linewidth=1)
        axes.set_xticks(list(places.values()), list(places), rotation=90 if len(places) > MOST_PANELS else 0)
        axes.set(ylabel="ROC area", xlim=(-0.6, len(places) - 0.4))
        figure.legend(loc="outside right center")


def roc_curves(report: Report, scores: pd.DataFrame, areas: pd.DataFrame) -> None:
    for baseline in BLIND_BASELINES:
        caption = f"ROC curves against the {_words(baseline)} baseline, with their areas."
        with _panels(report, caption, areas[areas.baseline == baseline], "False alarms", "Hits") as people:
            for axes, name, rows in people:
                own = scores[scores.participant == name].dropna(subset=baseline)
                for row in rows.itertuples():
                    values = own[(own.strategy == row.strategy) & (own.weight == row.weight)]
                    label = f"{row.area:.2f}"
                    axes.plot(
                        *roc_curve(values.fixated, values[baseline]),
                        color=COLOURS[row.strategy],
                        ls=DASHES_OF[row.strategy],
                        label=label,
                    )
                axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.4)
                axes.legend(loc="lower right", fontsize="small", handlelength=1.6, borderpad=0)
            axes, _, rows = people[0]
            axes.figure.legend(axes.get_lines()[:-1], rows.strategy, loc="outside upper center", ncols=len(rows))


def sweep(report: Report, table: pd.DataFrame, global_areas: Mapping[str, float]) -> None:
    caption = (
        "The area against smart random for local uncertainty, once a centroid bias is taken off each fixation, with "
        "its 95% interval. It rises for anyone who lands inside the contour. For those found to have the bias, "
        "points are filled where they beat both its plain form (green, dashed) and the global strategy (blue)."
    )
    with _panels(report, caption, table, "Centroid weight", "ROC area") as people:
        for axes, name, rows in people:
            colour = COLOURS[CENTROID]
            axes.axhline(rows.area.iloc[0], color=COLOURS["local"], ls=DASHES_OF["local"])
            axes.axhline(global_areas[name], color=COLOURS["global"], ls=DASHES_OF["global"])
            axes.fill_between(rows.weight, rows.low, rows.high, color=colour, alpha=0.25, linewidth=0)
            faces = np.where(rows.above_local & rows.above_global, colour, "white")
            axes.scatter(rows.weight, rows.area, s=18, c=faces, edgecolors=colour, zorder=3)


def errors(report: Report, table: pd.DataFrame) -> None:
    caption = (
        "The distance from each exploring fixation to the nearest of five that a strategy predicts (95% intervals)."
    )
    with _panels(report, caption, table, "Fixation error (deg)", "", height=2.2) as people:
        for axes, _, rows in people:
            labels = rows.strategy.map(_words)
            axes.barh(labels, rows.error, color=rows.strategy.map(COLOURS))
            axes.hlines(labels, rows.low, rows.high, color="black")
            axes.set_ylim(len(rows) - 0.5, -0.5)


def behaviour(report: Report, levels: pd.DataFrame, fixations: pd.DataFrame) -> None:
    exploring = fixations[fixations.role == "exploring"]
    caption = (
        "Accuracy by the size of the change; the amplitudes of the exploring saccades, and the dwell times after them. "
        "A line is a participant."
    )
    with report.figure(caption, height=2.7) as figure:
        accuracy, amplitude, dwell = figure.subplots(1, 3)
        names = sorted({*levels.participant, *exploring.participant})
        for name, dashes, marker in zip(names, cycle(DASHES), cycle(MARKERS)):
            rows, own = levels[levels.participant == name], exploring[exploring.participant == name]
            accuracy.plot(rows.step, rows.percent_correct, f"k{marker}{dashes}", lw=0.8, markersize=3, label=name)
            for axes, values, edges in ((amplitude, own.amplitude, AMPLITUDES), (dwell, own.dwell, DWELLS)):
                axes.plot((edges[1:] + edges[:-1]) / 2, _percent(values, edges), f"k{dashes}", lw=0.8)
        accuracy.axhline(50, linestyle=":", color=GREY, linewidth=1)
        accuracy.set(xlabel="Level", ylabel="Correct (%)")
        if len(ticks := levels.drop_duplicates("step")) <= 10:
            accuracy.set_xticks(ticks.step, list(map(level_name, ticks.level)))
        amplitude.set(xlabel="Saccade amplitude (deg)", ylabel="Saccades (%)")
        dwell.set(xlabel="Dwell time (ms)", ylabel="Fixations (%)")
        if 0 < len(names) <= 7:
            dwell.legend(*accuracy.get_legend_handles_labels(), fontsize="small")


def fixation_maps(report: Report, fixations: pd.DataFrame) -> None:
    caption = (
        "Fixations from the shape's centre, mirrored so that the marker is on the right. Red ones first "
        "find the shape, and black ones explore it."
    )
    with _panels(report, caption, fixations, "x (deg)", "y (deg)", height=3) as people:
        for axes, _, rows in people:
            for role, colour in (("exploring", "black"), ("localising", RED)):
                _cloud(axes, rows[rows.role == role], colour)


def predictions(report: Report, table: pd.DataFrame) -> None:
    reach = np.ceil(max(7.0, table[["x", "y"]].abs().quantile(0.99).max()))
    caption = (
        "Each strategy's first five fixations on the same shapes, and the saccades between them. Each square is "
        f"{2 * reach:g} deg wide around the shape's centre, and darker where more fixations fall."
    )
    with report.figure(caption, height=3.2) as figure:
        columns = figure.subplots(2, len(PREDICTED), sharey="row", height_ratios=[3, 2]).T
        for (places, amplitudes), strategy in zip(columns, PREDICTED):
            rows, colour = table[table.strategy == strategy], COLOURS[strategy]
            _density(places, rows, colour, reach)
            places.set_title(_words(strategy))
            amplitudes.stairs(_percent(rows.amplitude, AMPLITUDES), AMPLITUDES, fill=True, color=colour)
            amplitudes.set_xticks([0, 10])
            amplitudes.yaxis.set_visible(strategy == PREDICTED[0])
        columns[0, 1].set_ylabel("Saccades (%)")
        figure.supxlabel("Amplitude (deg)")


def example(report: Report, outlines: pd.DataFrame, fixations: pd.DataFrame, pooling: Pooling) -> None:
    if outlines.empty:
        return
    trial = outlines[["participant", "session", "attempt"]].head(1)
    shape, path = Shape(outlines.merge(trial)[["x", "y"]], pooling), fixations.merge(trial)
    places = path[["x", "y"]].to_numpy()
    caption = (
        "Participant {}, session {}, attempt {}: each strategy's map (dark 0, bright 1) before the first "
        "three exploring fixations. The ring is the 1 deg window around the fixation that followed."
    ).format(*trial.iloc[0])
    with report.figure(caption, width=6.5, height=6.5) as figure:
        view = shape.seen_from(places[0])
        for index, column in enumerate(figure.subplots(3, 3).T, start=2):
            if path.dwell[index - 1] > SHORTEST_INFORMATIVE_DWELL:
                view = view.after(places[index - 1])
            ring = complex(*places[index]) + np.exp(2j * np.pi * np.linspace(0, 1, 40))
            for axes, (strategy, (x, y, values)) in zip(column, maps_of(view).items()):
                half = (x[1] - x[0]) / 2
                axes.imshow(values, origin="lower", extent=(x[0] - half, x[-1] + half, y[0] - half, y[-1] + half))
                axes.plot(*np.vstack([shape.outline, shape.outline[:1]]).T, color="white", linewidth=0.7)
                axes.plot(*places[:index].T, ".-", color="white", linewidth=0.7)
                axes.plot(ring.real, ring.imag, color="white", linewidth=1.5)
                axes.set(xlim=x[[0, -1]], ylim=y[[0, -1]], title=f"{strategy}, fixation {index - 1}")
                axes.set_axis_off()


@contextmanager
def _panels(
    report: Report, caption: str, table: pd.DataFrame, xlabel: str, ylabel: str, height: float = 2.5
) -> Iterator[list[tuple[Any, str, pd.DataFrame]]]:
    """Axes, a name and its rows for each participant, four abreast."""
    people = list(table.groupby("participant"))
    if len(people) > MOST_PANELS:
        caption += f" The first {MOST_PANELS} of {len(people)} participants are shown."
        people = people[:MOST_PANELS]
    columns, rows = min(len(people), 4), -(-len(people) // 4)
    with report.figure(caption, width=1 + 2 * columns, height=height * rows) as figure:
        grid = panels(figure, len(people), columns)
        for index, (axes, (name, _)) in enumerate(zip(grid, people)):
            axes.set(title=name, xlabel=xlabel, ylabel="" if index % columns else ylabel)
            axes.tick_params(labelbottom=True)
        yield [(axes, name, own) for axes, (name, own) in zip(grid, people)]


def _cloud(axes: Any, rows: pd.DataFrame, colour: str) -> None:
    opacity = float(np.clip(600 / max(len(rows), 1), 0.12, 0.7))
    axes.plot(rows.x, rows.y, ".", color=colour, markersize=3, markeredgewidth=0, alpha=opacity)
    reach = max(7.0, axes.get_ylim()[1] if len(axes.lines) > 1 else 0, rows.y.abs().quantile(0.99))
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect=1)


def _density(axes: Any, rows: pd.DataFrame, colour: str, reach: float) -> None:
    """The cells are centred on the places that the coarser maps can predict."""
    edges = np.arange(-reach - GLOBAL_STEP / 2, reach + GLOBAL_STEP, GLOBAL_STEP)
    counts = np.histogram2d(rows.y, rows.x, edges)[0]
    shades = LinearSegmentedColormap.from_list("", ["white", colour])
    axes.imshow(np.sqrt(counts), shades, vmin=0, origin="lower", extent=(edges[0], edges[-1]) * 2)
    axes.add_patch(Rectangle((0, 0), 1, 1, transform=axes.transAxes, fill=False, color="#cccccc", clip_on=False))
    axes.set_axis_off()


def _percent(values: pd.Series, edges: np.ndarray) -> np.ndarray:
    return 100 * np.histogram(values.dropna(), edges)[0] / max(values.count(), 1)


def _words(name: str) -> str:
    return name.replace("_", " ")
