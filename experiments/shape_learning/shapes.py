"""Pairs of silhouettes that differ in one place, at five levels of difficulty."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from ...analysis.errors import DataError
from ...analysis.models.uncertainty import outline as geometry
from ...analysis.models.uncertainty import silhouettes
from ...analysis.models.uncertainty.edgelets import uncertainty_at_a_glance
from ...analysis.models.uncertainty.silhouettes import HALF_COVERED, MOST_TRIES, OBJECTS_IN_A_SHAPE, SIZE

LEVELS = 5
# The quintiles of the change in bits, from `quintiles(built_in_objects(), 10_000)`.
BUILT_IN_QUINTILES = (13.6, 29.7, 50.0, 77.3)
# Of the shape's area. A smaller change could not be seen in a 4 deg test shape.
SMALLEST_CHANGE = 0.005
CORNER_SPACING = 0.1
FIFTHS_TRIED = 4
MOST_OBJECTS = 2000
CALIBRATION_PAIRS = 500
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff")


class Pair(NamedTuple):
    """Two outlines on one scale, and the difference in their orientation entropy."""

    shape: np.ndarray
    partner: np.ndarray
    change: float


def shape_pair(
    rng: np.random.Generator, level: int, size: float = SIZE, test_size: float = 4.0, objects: str | None = None
) -> dict[str, Any]:
    """A new pair. Level 1 has the smallest changes and level 5 the largest.

    `studied` is one of the two at random; `match` is the same at the test's size, and `foil` the other.
    `objects` is a folder of pictures to use instead of the built-in ones.
    """
    if level not in range(1, LEVELS + 1):
        raise DataError(f"level must be a whole number from 1 to {LEVELS}, not {level!r}")
    pictures, limits = _folder(Path(objects)) if objects else (silhouettes.built_in_objects(), BUILT_IN_QUINTILES)
    for pair in islice(pairs(rng, pictures), MOST_TRIES):
        if np.searchsorted(limits, pair.change) + 1 == level:
            has_addition = bool(rng.integers(2))
            studied, foil = (pair.partner, pair.shape) if has_addition else (pair.shape, pair.partner)
            return {
                "studied": geometry.scaled(studied, size),
                "match": geometry.scaled(studied, test_size),
                "foil": geometry.scaled(foil, test_size),
                "change": pair.change,
                "has_addition": has_addition,
            }
    raise DataError(f"These objects gave no pair of level {level} in {MOST_TRIES} tries")


def pairs(rng: np.random.Generator, objects: Sequence[Image.Image]) -> Iterator[Pair]:
    """Pairs without end. Each protrusion of a fifth object gives a partner of its own."""
    barren = 0
    while barren < MOST_TRIES:
        barren += 1
        cover, pixels, unused = silhouettes.superimposed(rng, objects)
        middle, scale = geometry.centre(pixels), SIZE / geometry.diagonal(pixels)
        shape = geometry.resampled((pixels - middle) * scale, CORNER_SPACING)
        if silhouettes.is_featureless(shape):  # Resampling cuts corners.
            continue
        centroid = geometry.centroid(shape)
        before = uncertainty_at_a_glance(shape, centroid)
        fifths = (silhouettes.turned(rng, objects[index]) for index in unused[:FIFTHS_TRIED])
        for changed in _with_one_protrusion(rng, cover, fifths):
            outline = geometry.resampled((silhouettes.traced(changed) - middle) * scale, CORNER_SPACING)
            # A piece of the fifth object that lies in a hole, or does not touch the shape, changes nothing.
            grown = geometry.area(outline) / geometry.area(shape) - 1
            if grown >= SMALLEST_CHANGE and not silhouettes.is_featureless(outline):
                barren = 0
                yield Pair(shape, outline, abs(uncertainty_at_a_glance(outline, centroid) - before))
    raise DataError("A fifth object never sticks out of these objects' shapes: use more varied ones")


def quintiles(objects: Sequence[Image.Image], count: int) -> tuple[float, ...]:
    """The changes that divide the pairs of these objects into five equal levels."""
    changes = [pair.change for pair in islice(pairs(np.random.default_rng(0), objects), count)]
    return tuple(np.quantile(changes, np.arange(1, LEVELS) / LEVELS).tolist())


def _with_one_protrusion(
    rng: np.random.Generator, cover: np.ndarray, fifths: Iterable[np.ndarray]
) -> Iterator[np.ndarray]:
    smallest = SMALLEST_CHANGE * (cover > HALF_COVERED).sum()
    for fifth in fifths:
        parts = silhouettes.edges(np.minimum(fifth, 255 - cover))
        corners = [part.round().ravel().tolist() for part in parts]
        for chosen in rng.permutation(np.flatnonzero([geometry.area(part) >= smallest for part in parts])):
            # With its soft edge, but none of another protrusion.
            kept = Image.new("1", cover.shape)
            pen = ImageDraw.Draw(kept)
            pen.line(corners[chosen] + corners[chosen][:2], fill=1, width=5)
            for other in corners:
                pen.polygon(other, fill=0)
            pen.polygon(corners[chosen], fill=1)
            yield np.maximum(cover, fifth * np.asarray(kept))


@cache
def _folder(folder: Path) -> tuple[tuple[Image.Image, ...], tuple[float, ...]]:
    """A lab's own objects, and their quintiles."""
    if not folder.is_dir():
        raise DataError(f"The folder of objects {folder} does not exist")
    paths = sorted(
        (path for path in folder.glob("[!.]*") if path.suffix.lower() in PICTURE_SUFFIXES), key=lambda path: path.name
    )
    if not OBJECTS_IN_A_SHAPE < len(paths) <= MOST_OBJECTS:
        raise DataError(
            f"{folder} has {len(paths)} pictures ({', '.join(PICTURE_SUFFIXES)}), "
            f"and shapes need {OBJECTS_IN_A_SHAPE + 1} to {MOST_OBJECTS}"
        )
    objects = tuple(silhouettes.object_from(255 * _ink(path)) for path in paths)
    return objects, quintiles(objects, CALIBRATION_PAIRS)


def _ink(path: Path) -> np.ndarray:
    """Where a drawing differs from its background, be that light, dark or transparent."""
    try:
        with Image.open(path) as picture:
            layers = picture.convert("F"), picture.convert("RGBA").getchannel("A")
            grey, opacity = (np.asarray(layer.reduce(1 + max(layer.size) // 1024), float) for layer in layers)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise DataError(f"{path} cannot be read as a picture: {error}") from None
    values = opacity if opacity.min() < HALF_COVERED else grey
    contrast = np.abs(values - np.median(np.concatenate([values[[0, -1]], values[:, [0, -1]]], axis=None)))
    if contrast.max() < 32:
        raise DataError(f"{path} is blank")
    return contrast > contrast.max() / 4
