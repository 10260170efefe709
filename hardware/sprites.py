"""The PsychoPy stimuli that draw a scene's items. Each is changed only where its item has changed."""

from cmath import rect
from math import tau
from typing import Any

import numpy as np
from PIL import Image
from psychopy import visual

from .colour import Colour, to_levels
from .geometry import Projection
from .raster import rasterise
from .rig import Screen
from .scene import Aperture, Beep, Dots, Item, Polygon, Shape, corners
from .speaker import Speaker


class Sprite:
    stimulus: Any
    box: np.ndarray | None = None
    """Its bottom left and top right corner, in pixels from the centre, where they are known."""

    def __init__(self, window: Any, screen: Screen, projection: Projection) -> None:
        self._window, self._screen, self._projection = window, screen, projection
        self._item: Item | None = None

    def draw(self, item: Item) -> None:
        last = self._item
        if item is not last:
            reshaped = last is None or item.shape != last.shape
            if reshaped:
                self._build(item.shape)
            if reshaped or item != last:
                self._place(item)
            if item.opacity != self.stimulus.opacity:
                self.stimulus.opacity = item.opacity
            self._item = item
        self.stimulus.draw()

    def appeared(self) -> None:
        """The refresh that first shows it has just happened."""

    def _build(self, shape: Any) -> None:
        raise NotImplementedError

    def _place(self, item: Item) -> None:
        raise NotImplementedError

    def _levels(self, colour: Colour) -> list[int]:
        return to_levels(colour, self._screen).tolist()

    def _filled(self, outline: Any, colour: Colour) -> Any:
        return visual.ShapeStim(
            self._window,
            vertices=outline,
            fillColor=self._levels(colour),
            lineColor=None,
            colorSpace="rgb255",
            opacity=1.0,
            autoLog=False,
        )


class RasterSprite(Sprite):
    """A texture, which is smooth at its edges and so moves by fractions of a pixel."""

    def __init__(self, window: Any, screen: Screen, projection: Projection) -> None:
        super().__init__(window, screen, projection)
        blank = Image.new("RGBA", (2, 2))
        self.stimulus = visual.ImageStim(window, blank, size=1, interpolate=True, opacity=1.0, autoLog=False)

    def _build(self, shape: Shape) -> None:
        self.stimulus.image, self._width, self._height = rasterise(shape, self._screen, self._projection.density)

    def _place(self, item: Item) -> None:
        quad = self._projection.place(corners(self._width, self._height, item.turn), item.at)
        self.stimulus.vertices = points = _pairs(quad)
        self.box = np.array([points.min(axis=0), points.max(axis=0)])
        _ = self.stimulus.verticesPix  # Only reading this makes PsychoPy rebuild its display list.


class PolygonSprite(Sprite):
    """Cutting an outline into triangles is slow, so it happens again only for a new shape or rotation."""

    def _build(self, shape: Polygon) -> None:
        self._rotation = None

    def _place(self, item: Item) -> None:
        assert isinstance(item.shape, Polygon)
        if item.rotation != self._rotation:
            self._rotation = item.rotation
            outline = _pairs([point * item.turn for point in item.shape.points])
            self.stimulus, self._reach = (self._filled(outline, item.shape.fill), complex(*abs(outline).max(axis=0)))
        self._stretch(item)

    def _stretch(self, item: Item) -> None:
        centre, corner = self._projection.place([0j, self._reach], item.at)
        self.stimulus.pos = centre.real, centre.imag
        self.stimulus.size = ((corner - centre).real / self._reach.real, (corner - centre).imag / self._reach.imag)


class ApertureSprite(PolygonSprite):
    def _build(self, shape: Aperture) -> None:  # type: ignore[override]
        # One outline: round the cover, along a seam to the hole, round that the other way, and back.
        hole = [rect(shape.width / 2, tau * (step / 64 - 1 / 8)) for step in range(65)]
        cover = corners(6 * self._projection.corner.real, 6 * self._projection.corner.imag)
        self.stimulus = self._filled(_pairs([*cover, cover[0], *hole]), shape.colour)
        self._reach = complex(shape.width, shape.width) / 2

    def _place(self, item: Item) -> None:
        self._stretch(item)


class DotsSprite(Sprite):
    def _build(self, shape: Dots) -> None:
        size = self._projection.to_pixels(complex(shape.dot_size, shape.dot_size))
        self.stimulus = visual.ElementArrayStim(
            self._window,
            nElements=shape.count,
            sizes=[[size.real, size.imag]] * shape.count,
            colors=self._levels(shape.colour),
            colorSpace="rgb255",
            elementTex=None,
            elementMask="circle",
            autoLog=False,
        )

    def draw(self, item: Item) -> None:
        assert isinstance(item.shape, Dots)
        if self._item is None or item.shape != self._item.shape:
            self._build(item.shape)
        if self._item is None or (item.opacity, item.shape) != (self._item.opacity, self._item.shape):
            self.stimulus.opacities = item.opacity
        self._item = item
        radius = item.shape.width / 2
        centre, corner = self._projection.place([0j, complex(radius, radius)], item.at)
        dots = _pairs(item.shape.positions(item.age) * item.turn / radius)
        self.stimulus.xys = dots * _pairs([corner - centre]) + _pairs([centre])
        self.stimulus.draw()


class BeepSprite(Sprite):
    def __init__(self, window: Any, screen: Screen, projection: Projection) -> None:
        self._speaker = Speaker(required=bool(window.fullscr))

    def draw(self, item: Item) -> None:
        assert isinstance(item.shape, Beep)
        self._speaker.load(item.shape)

    def appeared(self) -> None:
        self._speaker.play()


def make_sprite(shape: Shape, window: Any, screen: Screen, projection: Projection) -> Sprite:
    special = {Polygon: PolygonSprite, Aperture: ApertureSprite, Dots: DotsSprite, Beep: BeepSprite}
    return special.get(type(shape), RasterSprite)(window, screen, projection)


def _pairs(points: Any) -> np.ndarray:
    return np.array(points, dtype=complex).view(float).reshape(-1, 2)
