"""The paper's figures 3 to 9, drawn from the tables that the report writes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from ...report import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY, Report
from .fits import INFLUENCES, RIVALS, WEIGHTS, density
from .inference import lines
from .trials import TASKS

MOST_COLUMNS = 8
HISTOGRAM_BIN = 7.5  # deg
WIDTH = 9.0  # inches, like every length below

# The label, colour, marker and dashes. A simpler model has the colour of the one influence that it keeps.
_SERIES = {
    "STT": ("saccade to target (STT)", "black", "o", "-"),
    "STM": ("saccade to middle (STM)", "0.55", "s", "--"),
    "w_target": ("target", RED, "o", "-"),
    "w_intermediate": ("intermediate", GREEN, "s", "--"),
    "w_distractor": ("distractor", BLUE, "^", ":"),
    "w_goal": ("task goal", ORANGE, "o", "-"),
    "w_global": ("global effect", SKY, "s", "--"),
    "w_stimulus": ("stimulus capture", PURPLE, "^", ":"),
    "delta_aicc_global_only": ("global only", SKY, "s", "--"),
    "delta_aicc_capture_only": ("capture only", PURPLE, "^", ":"),
}
_SEPARATION, _LATENCY, _DELTA = "Separation (°)", "Latency (ms)", "ΔAICc"


def latencies(report: Report, medians: pd.DataFrame, factor: str, caption: str) -> None:
    """Figures 3 and 9: relative latency over separation or log contrast, and one task against the other."""
    by_contrast = factor == "contrast"
    paired = medians.dropna(subset="separation")
    if by_contrast and _too_many_panels(report, paired):
        return
    parts = list(paired.groupby("separation")) if by_contrast else [(None, paired)]
    columns = 1 + (paired["task"].nunique() == 2)
    with _panels(report, caption, len(parts), columns, height=2.5, shared=False) as axes:
        for row, (separation, part) in zip(axes, parts):
            levels = np.unique(part[factor])
            names = [f"{level:g}" for level in levels]
            for task, rows in _by_task(part):
                rows = rows.assign(x=np.log(rows[factor]) if by_contrast else rows[factor])
                _means(row[0], rows, "x", "relative_latency", task, joined=False)
                _trend(row[0], rows, task)
            if not by_contrast and len(alone := medians[medians["separation"].isna()]):
                levels, names = np.append(levels[0] - 15, levels), ["none", *names]
                for task, rows in _by_task(alone):
                    _means(row[0], rows.assign(x=levels[0]), "x", "relative_latency", task, joined=False)
            if len(levels) <= MOST_COLUMNS:
                row[0].set_xticks(np.log(levels) if by_contrast else levels, names)
            row[0].set(xlabel="Contrast (log scale)" if by_contrast else _SEPARATION)
            row[0].set(ylabel="Relative latency (ms)", title=f"{separation:g}°" if by_contrast else "")
            if columns == 2:
                _task_against_task(row[1], part, factor)


def histograms(report: Report, trials: pd.DataFrame, fits: pd.DataFrame, caption: str) -> None:
    """Figure 4."""
    reach = np.ceil((trials["separation"].max() + 30) / HISTOGRAM_BIN)
    edges = (np.arange(-4, reach + 2) - 0.5) * HISTOGRAM_BIN
    grid = np.linspace(edges[0], edges[-1], 300)
    for ax, task, rows in _cells(report, caption, trials, "Landing (°)", "share per 7.5°"):
        separation = rows["separation"].iloc[0]
        cell = fits[(fits["task"] == task) & (fits["separation"] == separation)]
        if len(cell):
            rows = rows[rows["participant"].isin(cell["participant"])]
            ax.plot(grid, HISTOGRAM_BIN * density(grid, cell).mean(axis=0), color="black", lw=0.8, label="full model")
        shares = [np.histogram(own, edges)[0] / len(own) for _, own in rows.groupby("participant")["landing"]]
        ax.stairs(np.mean(shares, axis=0), edges, fill=True, color="#cccccc", label="data")
        for place, weight in enumerate(WEIGHTS):
            label, colour, marker, _ = _SERIES[weight]
            ax.plot(place * separation / 2, 0, marker, color=colour, label=label, clip_on=False, zorder=3, ms=4)
        goal = separation / 2 * (task == "STM")
        ax.plot(goal, 1, "v", color=ORANGE, label="goal", transform=ax.get_xaxis_transform(), clip_on=False)


def main_fit(report: Report, fits: pd.DataFrame, caption: str) -> None:
    """Figure 5."""
    tasks, levels = _by_task(fits), np.unique(fits["separation"])
    with _panels(report, caption, len(tasks), 2, height=1.9, shared=False) as axes:
        for (left, right), (task, rows) in zip(axes, tasks):
            _rivals(left, rows, "separation")
            for weight in WEIGHTS:
                _means(right, rows, "separation", weight, weight)
            left.set(title=task, xlabel=_SEPARATION, ylabel=_DELTA)
            right.set(title=task, xlabel=_SEPARATION, ylabel="Weight", ylim=(-0.03, 1.03))
            if len(levels) <= MOST_COLUMNS:
                left.set_xticks(levels)
                right.set_xticks(levels)


def aicc_over_time(report: Report, bins: pd.DataFrame, caption: str) -> None:
    """Figure 6, with a last column for all separations together."""
    pooled = bins.groupby(["participant", "task", "latency"], as_index=False)[RIVALS].mean()
    table = pd.concat([bins, pooled.assign(separation=np.inf)])
    for ax, _, rows in _cells(report, caption, table, _LATENCY, _DELTA):
        _rivals(ax, rows, "latency")


def weights_over_time(report: Report, bins: pd.DataFrame, participants: int, caption: str) -> None:
    """Figure 7 A, B, E and F."""
    for ax, _, rows in _cells(report, caption, bins, _LATENCY, "weight"):
        for weight in WEIGHTS:
            _band(ax, rows, weight)
        present = rows.groupby("latency").size()
        shade = colormaps["Greys"](present.to_numpy() / participants)
        ax.scatter(present.index, np.full(len(present), 1.1), c=shade, marker="s", s=25, linewidths=0)
        ax.set(ylim=(-0.05, 1.16), yticks=[0, 0.5, 1])


def contrasts_over_time(report: Report, bins: pd.DataFrame, caption: str) -> None:
    """Figure 7 C and D."""
    levels = np.unique(bins["contrast"])
    for ax, _, rows in _cells(report, caption, bins, _LATENCY, "weight"):
        for contrast, part in rows.groupby("contrast"):
            means = part.groupby("latency")[WEIGHTS].mean()
            strength = (levels.searchsorted(contrast) + 1) / len(levels)
            for weight in WEIGHTS:
                _course(ax, means.index, means[weight], weight, strength)
        ax.set(ylim=(-0.05, 1.05))


def influences_over_time(report: Report, influences: pd.DataFrame, caption: str) -> None:
    """Figure 8."""
    for ax, _, rows in _cells(report, caption, influences.assign(task="STT"), _LATENCY, "weight"):
        for weight in INFLUENCES:
            _band(ax, rows, weight)
        if ax.get_ylabel():
            ax.set_ylabel("Weight")
        ax.update_datalim([(rows["latency"].iloc[0], 0), (rows["latency"].iloc[0], 1)])


@contextmanager
def _panels(
    report: Report, caption: str, rows: int, columns: int, *, height: float = 1.6, shared: bool = True
) -> Iterator[Any]:
    """Axes that are `shared` have one legend, and otherwise each column has its own.

    Fixed margins draw several times quicker than a layout engine.
    """
    top, bottom, left, right = 0.62, 0.5, 0.75, 0.2
    across, down = (0.15, 0.35) if shared else (0.9, 0.8)
    width = min((WIDTH - left - right - across * (columns - 1)) / columns, 3.7)
    whole = left + right + columns * (width + across) - across, top + bottom + rows * (height + down) - down
    whole = max(whole[0], 6.0), whole[1]
    with report.figure(caption, *whole) as figure:
        figure.set_layout_engine(None)
        margins = {"left": left / whole[0], "right": 1 - right / whole[0], "wspace": across / width}
        margins |= {"bottom": bottom / whole[1], "top": 1 - top / whole[1], "hspace": down / height}
        axes = figure.subplots(rows, columns, sharex=shared, sharey=shared, squeeze=False, gridspec_kw=margins)
        yield axes
        for ax in axes.flat:
            ax.set_title(ax.get_title(), y=1)  # A stated height spares measuring every label.
        for panels in [axes.ravel()] if shared else axes.T:
            entries = {label: handle for ax in panels for handle, label in zip(*ax.get_legend_handles_labels())}
            box = panels[0].get_position()
            place = (0.5 if shared else (box.x0 + box.x1) / 2, 1)
            spacing = {"columnspacing": 1, "handlelength": 3.2 if shared else 1.5, "handletextpad": 0.4}
            figure.legend(entries.values(), entries, loc="upper center", bbox_to_anchor=place, ncols=6, **spacing)


def _cells(
    report: Report, caption: str, table: pd.DataFrame, xlabel: str, ylabel: str
) -> Iterator[tuple[Axes, str, pd.DataFrame]]:
    """A panel for each task and separation that has rows, and those rows."""
    if _too_many_panels(report, table):
        return
    tasks, levels = _by_task(table), np.unique(table["separation"])
    with _panels(report, caption, len(tasks), len(levels)) as axes:
        axes[0, 0].xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 3, 5, 10]))
        axes[0, 0].yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        for row, (task, rows) in zip(axes, tasks):
            row[0].set_ylabel(f"{task}: {ylabel}")
            for ax, top, last, level in zip(row, axes[0], axes[-1], levels):
                top.set_title(f"{level:g}°" if np.isfinite(level) else "all")
                last.set_xlabel(xlabel)
                if len(cell := rows[rows["separation"] == level]):
                    yield ax, task, cell


def _too_many_panels(report: Report, table: pd.DataFrame) -> bool:
    count = table["separation"][np.isfinite(table["separation"])].nunique()
    if count > MOST_COLUMNS:
        report.notice(f"A figure is left out: it holds {MOST_COLUMNS} separations, and there are {count}.")
    return count > MOST_COLUMNS


def _by_task(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    return [(task, rows) for task in TASKS if len(rows := table[table["task"] == task])]


def _summary(rows: pd.DataFrame, x: str, y: str) -> Sequence[np.ndarray]:
    summary = rows.groupby(x)[y].agg(["mean", "sem"])
    return summary.index.to_numpy(), summary["mean"].to_numpy(), summary["sem"].to_numpy()


def _means(ax: Axes, rows: pd.DataFrame, x: str, y: str, series: str, *, joined: bool = True) -> None:
    label, colour, marker, dashes = _SERIES[series]
    levels, mean, error = _summary(rows, x, y)
    ax.plot(levels, mean, marker + dashes * joined, color=colour, label=label, ms=4)
    ax.vlines(levels, mean - error, mean + error, color=colour)


def _band(ax: Axes, rows: pd.DataFrame, y: str) -> None:
    latency, mean, error = _summary(rows, "latency", y)
    _course(ax, latency, mean, y)
    ax.fill_between(latency, mean - error, mean + error, color=_SERIES[y][1], alpha=0.15, linewidth=0)


def _course(ax: Axes, latency: ArrayLike, values: ArrayLike, series: str, strength: float = 1) -> None:
    """Only its ends have markers. In a small panel, more would hide the dashes that tell the lines apart in grey."""
    label, colour, marker, dashes = _SERIES[series]
    sizes: dict[str, Any] = {"lw": 0.3 + strength, "ms": 2 + 2.5 * strength, "mew": 0}
    ax.plot(latency, values, marker + dashes, color=colour, label=label, markevery=[0, -1], **sizes)


def _rivals(ax: Axes, rows: pd.DataFrame, x: str) -> None:
    """The simpler models against the full one at zero, over a strip with the marker of the best."""
    ax.axhline(0, color="black", label="full model", linewidth=0.8)
    for rival in RIVALS:
        _band(ax, rows, rival) if x == "latency" else _means(ax, rows, x, rival, rival)
    means = rows.groupby(x)[RIVALS].mean().assign(full=0.0).dropna()
    best, keys = means.to_numpy().argmin(axis=1), [*(_SERIES[rival][1:3] for rival in RIVALS), ("black", "o")]
    place = np.full(len(means), 0.035)
    for at, (colour, marker) in enumerate(keys):
        ax.plot(means.index[best == at], place[best == at], marker, c=colour, ms=4, transform=ax.get_xaxis_transform())
    ax.margins(y=0.12)


def _trend(ax: Axes, rows: pd.DataFrame, task: str) -> None:
    """The mean of the participants' lines, with its 95% interval."""
    slopes, intercepts = (part.dropna() for part in lines(rows, ["participant"], "x", ["relative_latency"]))
    if slopes.empty:
        return
    _, colour, _, dashes = _SERIES[task]
    x = np.linspace(rows["x"].min(), rows["x"].max(), 30)
    each = np.outer(slopes["relative_latency"], x) + intercepts[["relative_latency"]].to_numpy()
    mean = each.mean(axis=0)
    ax.plot(x, mean, dashes, color=colour, linewidth=1)
    if len(each) > 1:
        half = stdtrit(len(each) - 1, 0.975) * each.std(axis=0, ddof=1) / np.sqrt(len(each))
        ax.fill_between(x, mean - half, mean + half, color=colour, alpha=0.15, linewidth=0)


def _task_against_task(ax: Axes, medians: pd.DataFrame, factor: str) -> None:
    """A line for each participant, whose markers grow with the factor."""
    wide = medians.pivot(index=["participant", factor], columns="task", values="latency")
    wide = wide.reindex(columns=TASKS).dropna().reset_index()
    wide["size"] = 6 + 40 * wide[factor].rank(method="dense", pct=True) ** 2
    for _, rows in wide.groupby("participant"):
        ax.plot(rows["STT"], rows["STM"], color=GREY, linewidth=0.7, alpha=0.5, label="a participant")
    ax.scatter(wide["STT"], wide["STM"], s=wide["size"], color=GREY, alpha=0.6, linewidths=0)
    middle = medians["latency"].median()
    ax.axline((middle, middle), slope=1, color=GREY, linewidth=0.7, linestyle=":", label="equal latency")
    ax.set(xlabel="STT median latency (ms)", ylabel="STM median latency (ms)")
