"""What is on the screen, as plain data. Sizes are degrees, times ms, and points complex numbers.

Each kind of shape is one class, which gives its outline and its picture. The engine and every view use those two.
"""

from cmath import rect
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from math import ceil, radians
from typing import Any, NamedTuple, Self

import numpy as np
from PIL import Image

from ..rig import Screen
from ..sound.speaker import Cue
from .colour import BLACK, Colour, srgb_to_linear, to_levels
from .flat import Flat
from .outline import Box, Contour, Disc, InnerArea, Outline
from .raster import Grid, Painted, Raster, to_image
from .text import areas
from .text.layout import Edges, Layout, Region, lay_out
from .text.pixels import coverage
from .text.shaping import Glyph, Style


@dataclass(frozen=True)
class Shape:
    """Something to show. A subclass gives its `outline`, and its picture by `paint`."""

    @cached_property
    def outline(self) -> Outline:
        raise NotImplementedError("a shape needs an `outline`")

    def paint(self, grid: Grid) -> Painted:
        """Its colour in linear light, and the share of each of the grid's pixels that it covers."""
        raise NotImplementedError("a shape needs `paint`")

    def picture(self, screen: Screen, density: float) -> Raster:
        """As this screen shows it, with `density` pixels per degree."""
        image = to_image(self.paint(Grid(self.outline, density)), screen, self.dithered_around)
        return Raster(image, image.width / density, image.height / density)

    @cached_property
    def inner_areas(self) -> tuple[InnerArea, ...]:
        """The interest areas within it, in reading order. Regions come last."""
        return ()

    def places(self, age: float) -> np.ndarray | None:
        """If its picture is shown in several places: where they are, `age` ms after its state began."""
        return None

    @property
    def plain_colour(self) -> Colour | None:
        """The one colour that fills its outline, if any."""
        return None

    @property
    def surround(self) -> Colour | None:
        """The colour that covers all the screen beyond its picture, if any."""
        return None

    @property
    def dithered_around(self) -> Colour | None:
        """Its mean, if it needs contrasts that are finer than the screen's levels."""
        return None

    def coarse(self) -> Self:
        """Nearly the same, but for its size. A replay needs few pictures of a shape that changes on each refresh."""
        return replace(self, **{name: _rounded(getattr(self, name)) for name in self.__match_args__})


def _rounded(value: Any) -> Any:
    if isinstance(value, Colour):
        return Colour(*map(_rounded, value))
    return float(f"{value:.2g}") if isinstance(value, float) else value


@dataclass(frozen=True)
class _Boxed(Shape):
    width: float
    height: float

    @cached_property
    def outline(self) -> Outline:
        return Box(self.width, self.height)


class _Round(_Boxed):
    @cached_property
    def outline(self) -> Outline:
        return Disc(self.width)


@dataclass(frozen=True)
class Rectangle(_Boxed):
    fill: Colour | None
    edge: Colour | None = None
    line_width: float = 0.1
    """The edge lies inside the shape's size."""

    @property
    def plain_colour(self) -> Colour | None:
        return self.fill

    def paint(self, grid: Grid) -> Painted:
        whole = self._cover(grid, 0)
        if self.edge is None:
            return self.fill or BLACK, whole * (self.fill is not None)
        inner = self._cover(grid, 2 * self.line_width)
        if self.fill is None:
            return self.edge, whole - inner
        return self.edge + np.subtract(self.fill, self.edge) * inner[..., None], whole

    def _cover(self, grid: Grid, less: float) -> np.ndarray:
        return grid.box(self.width - less, self.height - less)


class Circle(_Round, Rectangle):
    def _cover(self, grid: Grid, less: float) -> np.ndarray:
        return grid.disc(self.width - less)


@dataclass(frozen=True)
class Cross(_Boxed):
    colour: Colour
    line_width: float

    def paint(self, grid: Grid) -> Painted:
        return self.colour, np.maximum(grid.box(self.width, self.line_width), grid.box(self.line_width, self.height))


@dataclass(frozen=True)
class Polygon(Shape):
    points: tuple[complex, ...]
    fill: Colour

    @cached_property
    def outline(self) -> Outline:
        return Contour(self.points)

    @property
    def plain_colour(self) -> Colour:
        return self.fill

    def paint(self, grid: Grid) -> Painted:
        return self.fill, grid.polygon(self.outline.turned())

    def coarse(self) -> Self:
        points = self.outline.turned() * _rounded(self.outline.width) / self.outline.width
        return replace(super().coarse(), points=tuple(points.round(4).tolist()))


@dataclass(frozen=True)
class Trace(Shape):
    """A thin line along an outline, which shows it to the experimenter."""

    along: Outline
    colour: Colour

    @cached_property
    def outline(self) -> Outline:
        return self.along

    def paint(self, grid: Grid) -> Painted:
        return self.colour, grid.polygon(self.along.turned(), line_width=2 / grid.density)


@dataclass(frozen=True)
class Text(_Boxed):
    """`width` is where lines wrap, and `height` is the font's size."""

    text: str
    colour: Colour
    style: Style = field(default_factory=Style)
    regions: tuple[Region, ...] = ()
    area_kinds: tuple[str, ...] = ()
    area_margin: float = 0.0

    @cached_property
    def layout(self) -> Layout:
        return lay_out(self.text, self.width / self.height, self.style, self.regions)

    @cached_property
    def outline(self) -> Outline:
        """The box around its ink. Words share a baseline, so that of "tall" lies higher than that of "gap"."""
        return areas.in_degrees(self.layout.ink, self.height)

    @cached_property
    def inner_areas(self) -> tuple[InnerArea, ...]:
        return areas.of_layout(self.layout, self.area_kinds, self.height, self.area_margin)

    @property
    def reach(self) -> complex:
        """How far its picture goes to each side of its origin."""
        return self.height * self.layout.reach

    def __reduce__(self) -> tuple[Any, ...]:
        """Without its layout, which holds open fonts."""
        return type(self), tuple(getattr(self, name) for name in self.__match_args__)

    def glyphs(self) -> Iterable[Glyph]:
        return self.layout.glyphs

    def picture(self, screen: Screen, density: float) -> Raster:
        cover = coverage(self.glyphs(), self.layout.reach, self.height * density)
        image = Image.new("RGB", cover.size, tuple(to_levels(self.colour, screen).tolist()))
        image.putalpha(cover)
        return Raster(image, image.width / density, image.height / density)

    def coarse(self) -> Self:
        return replace(self, colour=_rounded(self.colour))  # Another size could wrap elsewhere.


class Preview(Text):
    """A text before its boundary change. As a kind of its own, it has its own texture beside that of the text."""

    def glyphs(self) -> Iterable[Glyph]:
        return self.layout.previewed


@dataclass(frozen=True)
class Mask(Text):
    """A text with one letter in the place of each of its own."""

    letter: str = "x"
    fills_spaces: bool = False

    @cached_property
    def inner_areas(self) -> tuple[InnerArea, ...]:
        return ()

    def glyphs(self) -> Iterable[Glyph]:
        return self.layout.masked(self.letter, fill_spaces=self.fills_spaces)


@dataclass(frozen=True)
class Noise(_Round):
    """A disc of white noise, posterised into equally common tones around `mean`."""

    mean: Colour
    contrast: float
    tones: int
    grain: float
    seed: int

    def paint(self, grid: Grid) -> Painted:
        side = ceil((self.width + 6 / grid.density) / self.grain) + 1
        tones = np.resize(np.linspace(-1, 1, self.tones), side * side)
        grains = np.random.default_rng(self.seed).permutation(tones).reshape(side, side)
        column, row = (np.floor(axis / self.grain + side / 2).astype(int) for axis in (grid.x, grid.y))
        return _modulated(self.mean, self.contrast * grains[row, column]), grid.disc(self.width)

    def coarse(self) -> Self:
        return replace(self, contrast=_rounded(self.contrast))  # Another size would have other grains.


@dataclass(frozen=True)
class Gabor(_Round):
    """Upright stripes under a Gaussian window."""

    mean: Colour
    contrast: float
    frequency: float
    phase: float
    sigma: float

    def paint(self, grid: Grid) -> Painted:
        stripes = np.cos(2 * np.pi * self.frequency * grid.x + np.radians(self.phase))
        window = np.exp(-(grid.x**2 + grid.y**2) / (2 * self.sigma**2))
        return _modulated(self.mean, self.contrast * stripes * window), grid.disc(self.width)

    @property
    def dithered_around(self) -> Colour:
        return self.mean

    def coarse(self) -> Self:
        return replace(
            super().coarse(), mean=self.mean, frequency=self.frequency, phase=round(self.phase / 15) % 24 * 15
        )


def _modulated(mean: Colour, contrast: np.ndarray) -> np.ndarray:
    return np.array(mean) * (1 + contrast[..., None])


@dataclass(frozen=True)
class Bitmap(_Boxed):
    """Its pixels are given, in rows from the top. Two are the same only if they share one array."""

    pixels: np.ndarray = field(hash=False)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bitmap) and self.pixels is other.pixels and self.outline == other.outline


class Picture(Bitmap):
    """`pixels` holds sRGB levels as uint8: grey, RGB or RGBA."""

    def picture(self, screen: Screen, density: float) -> Raster:
        levels = to_levels(srgb_to_linear(np.arange(256)), screen).tolist()
        image = Image.fromarray(self.pixels).convert("RGBA").point(3 * levels + list(range(256)))
        return Raster(image, self.width, self.height)

    def coarse(self) -> Self:
        return replace(self, width=1.0, height=_rounded(self.height / self.width))


@dataclass(frozen=True, eq=False)
class Drawing(Bitmap):
    """What a user's own shape gave, without its code. `pixels` holds linear red, green and blue, and cover."""

    given: Outline
    mean: Colour | None

    @cached_property
    def outline(self) -> Outline:
        return self.given

    def picture(self, screen: Screen, density: float) -> Raster:
        pixels = self.pixels.astype(np.float32)
        return Raster(to_image((pixels[..., :3], pixels[..., 3]), screen, self.mean), self.width, self.height)

    def coarse(self) -> Self:
        return self


@dataclass(frozen=True)
class Aperture(_Round):
    """Covers the whole screen, except for a round hole of this size."""

    colour: Colour

    def paint(self, grid: Grid) -> Painted:
        return self.colour, 1 - grid.disc(self.width)

    @property
    def surround(self) -> Colour:
        return self.colour


@dataclass(frozen=True)
class Dots(_Round):
    """Dots in a round field. The coherent ones move rightward; each of the others keeps a direction of its own."""

    colour: Colour
    count: int
    dot_size: float
    speed: float
    coherence: float
    lifetime: float
    seed: int

    def picture(self, screen: Screen, density: float) -> Raster:
        return Circle(self.dot_size, self.dot_size, self.colour).picture(screen, density)

    def places(self, age: float) -> np.ndarray:
        """Each dot is reborn at a random place when its lifetime ends."""
        births, heading, phase = self._draws
        life, lived = np.divmod(age + phase * self.lifetime, self.lifetime)
        born = births[life.astype(int) % len(births), np.arange(self.count)] / heading
        # Each dot wraps around on its own chord, which keeps the density even.
        half_chord = np.sqrt(np.maximum((self.width / 2) ** 2 - born.imag**2, 1e-12))
        along = (born.real + self.speed * lived + half_chord) % (2 * half_chord) - half_chord
        return (along + 1j * born.imag) * heading

    def coarse(self) -> Self:
        return self  # Its picture is one dot, whatever the size of the field.

    @cached_property
    def _draws(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rng = np.random.default_rng(self.seed)
        radius, turn = rng.random((2, 64, self.count))
        heading = np.exp(2j * np.pi * rng.random(self.count))
        heading[: round(self.coherence * self.count)] = 1
        return self.width / 2 * np.sqrt(radius) * np.exp(2j * np.pi * turn), heading, rng.random(self.count)


class Item(NamedTuple):
    """A shape in its place. Names are unique within a scene."""

    name: str
    shape: Shape
    at: complex = 0j
    rotation: float = 0.0
    """Anticlockwise."""
    opacity: float = 1.0
    role: str = ""
    age: float = 0.0
    """The time since its state began, for shapes that move within themselves."""
    clips: tuple[Edges, ...] | None = None
    """If given, its picture is shown only within these, which count in degrees from its origin."""

    @property
    def turn(self) -> complex:
        return rect(1, radians(self.rotation))

    @property
    def points(self) -> np.ndarray:
        """Those of its outline, on the screen."""
        return self.at + self.shape.outline.turned(self.turn)

    @property
    def inner_areas(self) -> tuple[InnerArea, ...]:
        """Those of its shape, as they are seen in this place."""
        return _seen_areas(self.shape, self.at, self.turn) if self.shape.inner_areas else ()

    @property
    def words(self) -> list[InnerArea]:
        """Or its characters, if it has no words."""
        return [area for area in self.inner_areas if area.kind == self.shape.inner_areas[0].kind != "region"]

    def contains(self, point: complex) -> bool:
        return self.shape.outline.contains((point - self.at) / self.turn if self.rotation else point - self.at)

    def regions(self) -> tuple["Item", ...]:
        """Those of its shape as interest areas, under their own names."""
        is_marked = self.shape.inner_areas and self.shape.inner_areas[-1].kind == "region"
        return _regions(self.shape, self.at, self.rotation) if is_marked else ()

    def area(self, name: str, box: Box) -> "Item":
        """An invisible item for a box that counts from this one."""
        return Item(
            name, Rectangle(box.width, box.height, None), self.at + box.middle * self.turn, self.rotation, 0, "area"
        )


@lru_cache(maxsize=1024)  # They are asked for again after the trial, for each frame of a video.
def _seen_areas(shape: Shape, at: complex, turn: complex) -> tuple[InnerArea, ...]:
    outline = shape.outline
    flat = Flat(shape.reach if isinstance(shape, Text) else complex(outline.width, outline.height) / 2, at, turn)
    return tuple(area._replace(box=flat.box(area.box)) for area in shape.inner_areas)


@lru_cache
def _regions(shape: Shape, at: complex, rotation: float) -> tuple[Item, ...]:
    text = Item("", shape, at, rotation)
    return tuple(text.area(area.name, area.box) for area in text.inner_areas if area.kind == "region")


class Scene(NamedTuple):
    background: Colour
    items: tuple[Item, ...] = ()
    """Later items cover earlier ones."""
    sounds: tuple[Cue, ...] = ()

    def areas(self) -> list[Item]:
        """Those whose `dwell` is measured."""
        return [area for item in self.items for area in ((item,) if item.role == "area" else item.regions())]
