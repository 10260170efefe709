"""The report's figures. Each function draws on a figure that it is given."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image

from ...plotting import heat_map
from ...report import BLUE, GREEN, GREY, MARKERS, ORANGE, PURPLE, RED, SKY
from .decoding import Decoding
from .features import FOVEA_RADIUS

CLASSIFIER_NAMES = {"lda": "LDA", "correlation": "Correlation", "svm": "Linear SVM"}
_CLASSIFIER_COLOURS = {"lda": BLUE, "correlation": RED, "svm": GREEN}
_CLASSIFIER_MARKERS = dict(zip(CLASSIFIER_NAMES, MARKERS))
_PATH_COLOURS = ("#ffe600", SKY, "white", ORANGE, PURPLE, "black")
_MOST_LABELS = 16
SHUFFLES_IN_WORDS = (
    "A bar runs from the mean of the shuffles to their 95th percentile. A point without one is not tested."
)


def accuracies(figure: Figure, table: pd.DataFrame, panels: str, groups: str) -> None:
    """A panel for each value of `panels`, with the classifiers side by side in each of `groups`."""
    parts = list(table.groupby(panels, sort=False))
    widths = [0.8 + part[groups].nunique() for _, part in parts]
    for axes, (name, part) in zip(figure.subplots(1, len(parts), squeeze=False, width_ratios=widths)[0], parts):
        places = {group: place for place, group in enumerate(part[groups].unique())}
        for shift, (classifier, rows) in enumerate(part.groupby("classifier", sort=False)):
            x = rows[groups].map(places) + 0.2 * (shift - (part["classifier"].nunique() - 1) / 2)
            colour = _CLASSIFIER_COLOURS[classifier]
            axes.vlines(x, 100 * rows["shuffled_mean"], 100 * rows["shuffled_95"], colour, lw=6, alpha=0.3)
            axes.plot(
                x,
                100 * rows["accuracy"],
                _CLASSIFIER_MARKERS[classifier],
                ms=4,
                color=colour,
                label=CLASSIFIER_NAMES[classifier],
            )
        chance = part.drop_duplicates(groups)
        x = chance[groups].map(places)
        axes.hlines(100 * chance["chance"], x - 0.45, x + 0.45, GREY, "dashed", lw=1, label="Chance")
        axes.set_xticks(list(places.values()), [textwrap.fill(group, 12) for group in places])
        axes.set(
            ylim=(0, min(102, 125 * table[["accuracy", "chance", "shuffled_95"]].max().max())), ylabel="Correct (%)"
        )
        axes.set_title(f"Leaving out one {name}" if panels == "scheme" else str(name).capitalize())
        axes.set_xlabel("Left out" if groups == "scheme" else "")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)


def confusions(figure: Figure, matrices: Mapping[str, pd.DataFrame]) -> None:
    top = max(50, *(100 * np.nanmax(matrix.to_numpy()) for matrix in matrices.values()))
    for axes, (title, matrix) in zip(figure.subplots(1, len(matrices), squeeze=False)[0], matrices.items()):
        shares, names = 100 * matrix.to_numpy(), [str(name)[:14] for name in matrix.index]
        cells = axes.imshow(shares, cmap="Greys", vmin=0, vmax=top, interpolation="nearest")
        axes.set(title=title, xlabel="Answer", ylabel="Truth", xticks=[], yticks=[])
        axes.spines[:].set_visible(True)
        if len(names) <= _MOST_LABELS:
            small = {"fontsize": "x-small"} if len(names) > 6 else {}
            axes.set_xticks(range(len(names)), names, rotation=90 if small else 30, **small)
            axes.set_yticks(range(len(names)), names, **small)
        if len(names) > 6:
            figure.colorbar(cells, label="% of the row", shrink=0.7)
            continue
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.6 * top else "black"
            axes.text(column, row, "" if np.isnan(share) else f"{share:.0f}", ha="center", va="center", c=colour)


def permutations(figure: Figure, decodings: Sequence[Decoding]) -> None:
    for axes, result in zip(figure.subplots(1, len(decodings), squeeze=False, sharex=True)[0], decodings):
        # Accuracy moves in whole trials, and bins that split them unevenly would look like a comb.
        correct = np.rint(result.shuffled * len(result.actual))
        step = np.ceil((np.ptp(correct) + 1) / 25)
        edges = np.arange(correct.min() - 0.5, correct.max() + step, step)
        axes.hist(
            100 * result.shuffled, 100 * edges / len(result.actual), color=BLUE, alpha=0.3, label="Tasks shuffled"
        )
        axes.axvline(100 * result.accuracy, color=BLUE, label="Observed")
        axes.axvline(100 * result.chance, color=GREY, ls="dashed", lw=1, label="Chance")
        axes.set(title=f"Leaving out one {result.scheme}", xlabel="Correct (%)", ylabel="Permutations")
        axes.locator_params("y", integer=True)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)


def images(figure: Figure, table: pd.DataFrame) -> None:
    """Each image's accuracy, lowest first, against its shuffles."""
    axes, rows = figure.subplots(), table.sort_values("accuracy", kind="stable")
    places, found = np.arange(len(rows)), (rows["p_corrected"] <= 0.05).to_numpy()
    shuffles = "Shuffled: mean to 95th percentile"
    axes.vlines(places, 100 * rows["shuffled_mean"], 100 * rows["shuffled_95"], BLUE, lw=3, alpha=0.3, label=shuffles)
    for chosen, face, label in [(~found, "white", "Observed"), (found, BLUE, "Significant after correction")]:
        axes.plot(places[chosen], 100 * rows["accuracy"][chosen], "o", ms=3, color=BLUE, mfc=face, mew=0.6, label=label)
    axes.set(xlabel="Images, by accuracy", ylabel="Correct (%)", ylim=(-2, 102), xticks=[])
    figure.legend(loc="outside lower center", ncols=3)


def ranked(figure: Figure, table: pd.DataFrame, chance: float, label: str) -> None:
    """Accuracies with their intervals, lowest first."""
    axes, rows = figure.subplots(), table.sort_values("accuracy", kind="stable")
    accuracy, low, high = (100 * rows[column] for column in ("accuracy", "low", "high"))
    places = np.arange(1, len(rows) + 1)
    axes.errorbar(places, accuracy, [accuracy - low, high - accuracy], fmt="ko", ms=3, ecolor="0.7", lw=1)
    axes.axhline(100 * chance, color=GREY, ls="dashed", lw=1)
    axes.set(xlabel=label, ylabel="Correct (%)", xlim=(0.5, len(rows) + 0.5), ylim=(0, None), xticks=[])


def rating_spread(figure: Figure, ratings: pd.DataFrame) -> None:
    tasks = list(ratings.dropna(subset="rating").groupby("task"))
    for axes, (task, rated) in zip(figure.subplots(1, len(tasks), squeeze=False, sharey=True)[0], tasks):
        means = rated.groupby("image")["rating"].mean().sort_values()
        place = pd.Series(np.arange(len(means)), means.index)
        axes.plot(rated["image"].map(place), rated["rating"], ".", ms=2, color="0.7")
        axes.plot(place, means, color="black")
        axes.set(title=str(task), xlabel="Images, by mean rating", ylabel="Rating", xticks=[])


def by_task(figure: Figure, picture: Any, fixations: pd.DataFrame, tasks: Sequence[str]) -> None:
    """One picture under each task: scan paths above, a colour a viewer, and heat maps below."""
    for (above, below), task in zip(figure.subplots(2, len(tasks), squeeze=False).T, tasks):
        looks = fixations[fixations["task"] == task]
        _show(above, picture, _pixels(picture).point(lambda level: 0.7 * level))
        for colour, (_, path) in zip(_PATH_COLOURS, looks.groupby(["participant", "session", "attempt"])):
            above.add_collection(LineCollection([path[["x", "y"]].to_numpy()], colors=colour, lw=0.5))
            above.plot(path["x"], path["y"], ".", ms=2.5, color=colour)
        above.set_title(task)
        _show(below, picture, _heated(picture, looks))


def contact_sheet(figure: Figure, pictures: pd.DataFrame, fixations: pd.DataFrame, columns: int) -> None:
    """Every picture under the heat map of all its viewers."""
    axes, by_image = figure.subplots(), fixations.groupby("image")
    for place, picture in enumerate(pictures.itertuples()):
        row, column = divmod(place, columns)
        half = 0.48 * np.array([picture.width, picture.height]) / max(picture.width, picture.height)
        extent = (column - half[0], column + half[0], -1.15 * row - half[1], -1.15 * row + half[1])
        axes.imshow(_heated(picture, by_image.get_group(picture.image), 128), extent=extent)
        axes.text(column, 0.51 - 1.15 * row, picture.image[:18], ha="center", fontsize="small")
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(-1.15 * ((len(pictures) - 1) // columns) - 0.5, 0.62))
    axes.set_axis_off()


def _pixels(picture: Any, longest: int = 320) -> Image.Image:
    image = Image.open(io.BytesIO(picture.jpeg), formats=["jpeg"])
    image.thumbnail((longest, longest), reducing_gap=1)
    return image.convert("RGB")


def _heated(picture: Any, fixations: pd.DataFrame, longest: int = 320) -> Image.Image:
    """The picture under its dwell times, blurred by a Gaussian of the fovea's radius."""
    image, x, y = _pixels(picture, longest), picture.width / 2, picture.height / 2
    dwell = fixations["end"].to_numpy() - fixations["start"].to_numpy()
    heat = heat_map(fixations["x"], fixations["y"], dwell, (-x, x, -y, y), FOVEA_RADIUS, image.size)[::-1]
    glow = colormaps["inferno"](0.15 + 0.85 * heat, alpha=0.75 * np.minimum(1, 3 * heat), bytes=True)
    image.paste(overlay := Image.fromarray(glow), mask=overlay)
    return image


def _show(axes: Axes, picture: Any, pixels: Image.Image) -> None:
    x, y = picture.width / 2, picture.height / 2
    axes.imshow(pixels, extent=(-x, x, -y, y))
    axes.set(xlim=(-x, x), ylim=(-y, y))
    axes.set_axis_off()
