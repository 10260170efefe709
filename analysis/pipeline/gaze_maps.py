"""The report's scan paths and heat maps, drawn over the pictures, words and outlines that were shown."""

from collections.abc import Mapping
from contextlib import suppress
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.patches import Ellipse, Patch, Polygon, Rectangle

from ..errors import DataError
from ..measures.displays import DISPLAY_FIXATIONS, DISPLAYS, MOST_TRIALS
from ..plotting import heat_map
from ..report import GREY, Report
from ..sessions.reader import Session
from ..words import count

WIDTH, TALLEST, TITLE = 9.0, 3.4, 0.3  # inches
MARGIN = 1.5  # deg around the areas
BLUR, BLUR_ON_WORDS = 0.7, 0.3  # SDs in deg
CELLS_AN_INCH = 50  # Of a heat map.
LARGEST_PICTURE = 800  # pixels on a side
PATH_COLOUR = "#8c510a"  # It stands for nothing else in any report.


def add_gaze_maps(report: Report, tables: Mapping[str, pd.DataFrame], sessions: list[Session], most: int) -> None:
    """For each of the displays that most trials had: one trial's scan path, and the heat map of all."""
    if DISPLAY_FIXATIONS not in tables or (fixations := tables[DISPLAY_FIXATIONS]).empty:
        return
    folders = {session.path.name: session for session in sessions}
    trials = fixations.drop_duplicates(["folder", "attempt"])["display"].value_counts(sort=False).sort_index()
    has_lines = bool((tables[DISPLAYS]["line"] > 0).any())
    report.section("Scan paths and heat maps")
    report.text(
        "A scan path has one trial's fixations, sized by duration, with a cross on the first. A heat map is darker "
        f"where more time was spent, in up to {MOST_TRIALS} valid trials a session. "
        + "In a passage, the path is as measured, and the heat map has each fixation on its line. " * has_lines
        + "What moves is drawn where it began. `--set displays=N` draws more displays."
    )
    for number, display in enumerate(trials.sort_values(ascending=False, kind="stable").index[:most], start=1):
        own = fixations[fixations["display"] == display]
        folder, attempt = own.iloc[0][["folder", "attempt"]]
        areas = tables[DISPLAYS][(tables[DISPLAYS]["display"] == display) & (tables[DISPLAYS]["folder"] == folder)]
        left, right, bottom, top = areas["left"].min(), areas["right"].max(), areas["bottom"].min(), areas["top"].max()
        own = own.assign(
            x=left + own["across"] * (right - left),
            y=bottom + own["up"] * (top - bottom),
            line_y=bottom + own["line_up"].fillna(own["up"]) * (top - bottom),
        )
        path = own[(own["folder"] == folder) & (own["attempt"] == attempt)]
        titles = (
            f"Scan path: {folder}, attempt {attempt}",
            f"Time spent: {count(trials[display], 'trial')}, {count(own['folder'].nunique(), 'session')}",
        )
        _draw(report, f"Display {number}", titles, areas, folders[folder], path, own)


def _draw(
    report: Report,
    caption: str,
    titles: tuple[str, str],
    areas: pd.DataFrame,
    session: Session,
    path: pd.DataFrame,
    fixations: pd.DataFrame,
) -> None:
    # The view takes in nearly all fixations, and does not shrink for a stray one.
    x, y = (fixations[name].quantile([0.03, 0.97]).to_numpy() for name in ("x", "y"))
    left, right = min(areas["left"].min(), x[0]) - MARGIN, max(areas["right"].max(), x[1]) + MARGIN
    bottom, top = min(areas["bottom"].min(), y[0]) - MARGIN, max(areas["top"].max(), y[1]) + MARGIN
    view, words = (left, right, bottom, top), areas[areas["kind"] == "word"]
    # A sentence needs the whole width.
    is_stacked = (words["source"].value_counts() > 4).any() or right - left > 3 * (top - bottom)
    room = (WIDTH, 1.5 * TALLEST) if is_stacked else (WIDTH / 2, TALLEST)
    scale = 0.97 * min(room[0] / (right - left), room[1] / (top - bottom))  # inches per deg
    height = (scale * (top - bottom) + TITLE + 0.05) * (1 + is_stacked)
    pictures = {}
    for name in set(areas["picture"]) - {""}:
        with suppress(DataError):  # The session's damage names it, and its outline stands in for it.
            pictures[name] = session.asset(name)
    with report.figure(f"{caption}, which is {right - left:.0f} deg wide as drawn", WIDTH, height) as figure:
        figure.set_layout_engine("none")
        size = scale * (right - left) / WIDTH, scale * (top - bottom) / height
        middles = [(0.5, 0.5), (0.5, 0.0)] if is_stacked else [(0.25, 0.0), (0.75, 0.0)]
        panels = [figure.add_axes((x - size[0] / 2, y + 0.02 / height, *size)) for x, y in middles]
        for axes, title in zip(panels, titles):
            _draw_display(axes, areas, pictures, scale * figure.get_figwidth() / WIDTH)
            axes.set(xlim=view[:2], ylim=view[2:], xticks=[], yticks=[])
            axes.set_title(title, pad=4)
            axes.spines[:].set(visible=True, color="#cccccc")
        panels[0].plot(path["x"], path["y"], color=PATH_COLOUR, linewidth=0.7, alpha=0.7, zorder=4)
        panels[0].scatter(path["x"], path["y"], path["duration"].clip(0, 1500) / 6, PATH_COLOUR, alpha=0.4, zorder=4)
        panels[0].plot(path["x"].iloc[0], path["y"].iloc[0], "k+", markersize=10, zorder=5)
        blur = BLUR_ON_WORDS if len(words) else BLUR
        cells = ceil(CELLS_AN_INCH * scale * (right - left)), ceil(CELLS_AN_INCH * scale * (top - bottom))
        heat = heat_map(fixations["x"], fixations["line_y"], fixations["duration"], view, blur, cells)
        # As pixels that the file takes unchanged: to enlarge them to 300 dpi took most of the drawing's time.
        pixels = colormaps["YlOrRd"](heat, 0.75 * np.sqrt(heat), bytes=True)
        panels[1].imshow(pixels, extent=view, origin="lower", aspect="auto", zorder=2, interpolation="none")


def _draw_display(axes: Axes, areas: pd.DataFrame, pictures: Mapping[str, np.ndarray], scale: float) -> None:
    is_text = areas["area"].isin(areas["source"][areas["kind"] == "word"]) & (areas["kind"] == "stimulus")
    sizes = (areas["right"] - areas["left"]) * (areas["top"] - areas["bottom"])
    backdrops, is_word = areas[areas["kind"] == "picture"], areas["kind"] == "word"
    # The largest first, so that nothing is hidden.
    for area in areas.assign(size=sizes)[~is_text & ~is_word].sort_values("size", ascending=False).itertuples():
        if area.picture in pictures:
            pixels = pictures[area.picture]
            step = max(pixels.shape[:2]) // LARGEST_PICTURE + 1
            box = area.left, area.right, area.bottom, area.top
            axes.imshow(pixels[::step, ::step], "gray", vmin=0, vmax=255, extent=box, aspect="auto", zorder=1)
        else:
            axes.add_artist(_outline(area))
    words = areas[is_word]
    axes.add_collection(PatchCollection([*map(_outline, words.itertuples())], match_original=True, zorder=1.5))
    if len(words) and backdrops.empty:  # A backdrop shows them itself.
        letter = ((words["right"] - words["left"]) / (words["label"].str.len() + 1)).quantile(0.15)
        points = 72 * scale * min(letter / 0.6, (words["top"] - words["bottom"]).min())
        for word in words.itertuples():
            at = (word.left + word.right) / 2, (word.top + word.bottom) / 2
            axes.text(*at, word.label, size=min(points, 16), family="monospace", ha="center", va="center", zorder=3)


def _outline(area: Any) -> Patch:
    width, height = area.right - area.left, area.top - area.bottom
    style: Any = {
        "linewidth": 0.6,
        "facecolor": area.colour or "none",
        "edgecolor": "#dddddd" if area.kind == "word" else GREY,
    }
    if area.shape == "polygon":
        return Polygon(np.array(area.points.split(), float).reshape(-1, 2), **style)
    if area.shape == "ellipse":
        return Ellipse((area.left + width / 2, area.bottom + height / 2), width, height, **style)
    return Rectangle((area.left, area.bottom), width, height, **style)
