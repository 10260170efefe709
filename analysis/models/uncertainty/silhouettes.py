"""Novel silhouettes, made by turning everyday objects and laying them over each other."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import contourpy
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy import ndimage

from ...errors import DataError
from . import outline as geometry

SIZE = 12.5
OBJECTS_IN_A_SHAPE = 4
# Perimeter squared over 4 pi area: 1 for a disc, 1.27 for a square.
LEAST_COMPLEXITY = 2.25
MOST_TRIES = 200

CANVAS = 192
HALF_COVERED = 127.5
_OBJECT_DIAGONAL = 180
_OVERSAMPLING = 2

# Such as a cloud, an umbrella, a cup, hands, chessmen, a flag, an anchor, scissors, pens, leaves and animals.
GLYPHS = (
    0x2601, 0x2602, 0x2603, 0x260E, 0x2615, 0x2618, 0x2619, 0x261B, 0x261D, 0x2620, 0x263D, 0x265A,
    0x265B, 0x265C, 0x265D, 0x265E, 0x265F, 0x2660, 0x2663, 0x2669, 0x266A, 0x266B, 0x2691, 0x2692,
    0x2693, 0x2696, 0x2698, 0x269C, 0x26B1, 0x26B7, 0x2701, 0x2702, 0x2708, 0x270C, 0x270D, 0x270F,
    0x2712, 0x2766, 0x1F42E, 0x1F431,
)  # fmt: skip


@cache
def built_in_objects() -> tuple[Image.Image, ...]:
    """Pictograms from DejaVu Sans, the freely licensed font that comes with Matplotlib."""
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), 300)
    objects = []
    for glyph in GLYPHS:
        page = Image.new("L", (500, 400))
        ImageDraw.Draw(page).text((250, 200), chr(glyph), fill=255, font=font, anchor="mm")
        objects.append(object_from(np.asarray(page) > HALF_COVERED))
    return tuple(objects)


def object_from(ink: np.ndarray) -> Image.Image:
    """The largest thing drawn, filled in, at the standard size in the middle of the canvas."""
    parts, _ = ndimage.label(filled(ink))
    body = Image.fromarray((parts == np.bincount(parts[parts > 0]).argmax()).astype(np.uint8) * 255)
    body = body.crop(body.getbbox())
    scale = _OVERSAMPLING * _OBJECT_DIAGONAL / np.hypot(*body.size)
    width, height = (max(1, round(side * scale)) for side in body.size)
    side = _OVERSAMPLING * CANVAS
    canvas = Image.new("L", (side, side))
    canvas.paste(body.resize((width, height)), ((side - width) // 2, (side - height) // 2))
    # A soft edge lets the outline run between pixels, so that its orientations show no staircase.
    return canvas.filter(ImageFilter.GaussianBlur(_OVERSAMPLING)).reduce(_OVERSAMPLING)


def filled(ink: np.ndarray) -> np.ndarray:
    """Everything that cannot be reached from outside. Several times faster than `binary_fill_holes`."""
    spaces, _ = ndimage.label(np.pad(~ink, 1, constant_values=True))
    return spaces[1:-1, 1:-1] != spaces[0, 0]


def turned(rng: np.random.Generator, picture: Image.Image) -> np.ndarray:
    return np.asarray(picture.rotate(rng.uniform(0, 360), Image.Resampling.BILINEAR))


def traced(cover: np.ndarray) -> np.ndarray:
    """The outer edge of the largest part, in pixels."""
    tracer = contourpy.contour_generator(z=cover, line_type=contourpy.LineType.Separate)
    lines = [np.asarray(line)[:-1] for line in tracer.lines(HALF_COVERED)]
    return max(lines, key=geometry.area, default=np.zeros((1, 2)))


def is_featureless(outline: np.ndarray) -> bool:
    return geometry.perimeter(outline) ** 2 <= LEAST_COMPLEXITY * 4 * np.pi * geometry.area(outline)


def superimposed(rng: np.random.Generator, objects: Sequence[Image.Image]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A shape of four objects: how far it covers each pixel (0-255), its outline, and the unused objects."""
    for _ in range(MOST_TRIES):
        used, unused = np.split(rng.permutation(len(objects)), [OBJECTS_IN_A_SHAPE])
        cover = np.maximum.reduce([turned(rng, objects[index]) for index in used])
        outline = traced(cover)
        if not is_featureless(outline):
            return cover, outline, unused
    raise DataError(f"These objects gave {MOST_TRIES} featureless shapes in a row: use less rounded ones")


def random_shape(rng: np.random.Generator) -> np.ndarray:
    """An outline like those of the experiment."""
    return geometry.scaled(superimposed(rng, built_in_objects())[1], SIZE)
