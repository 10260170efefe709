"""Grey scenes of people and objects that stand in for photographs. Each figure fills its box exactly."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from ...analysis.models.decode.layout import BODY, FACE, random_layout

PIXELS = 640
_OVERSAMPLING = 2
_INK = 25


class _Pen:
    """Draws within one box, from (0, 0) at its top left to (1, 1)."""

    def __init__(self, canvas: Image.Image, left: float, bottom: float, right: float, top: float) -> None:
        self._draw, side = ImageDraw.Draw(canvas), canvas.width
        self._origin = float(0.5 + left) * side, float(0.5 - top) * side
        self._size = float(right - left) * side - 1, float(top - bottom) * side - 1

    def polygon(self, tone: int, *corners: float) -> None:
        points = self._points(corners)
        self._draw.polygon(points, tone)  # Its own wide outline would take a mask of the whole canvas.
        self._draw.line(points + points[:2], _INK, _OVERSAMPLING)

    def box(self, tone: int, *corners: float) -> None:
        self._draw.rectangle(self._points(corners), tone, _INK, _OVERSAMPLING)

    def oval(self, tone: int, *corners: float) -> None:
        self._draw.ellipse(self._points(corners), tone, _INK, _OVERSAMPLING)

    def cap(self, tone: int, start: float, end: float, *corners: float) -> None:
        self._draw.chord(self._points(corners), start, end, tone, _INK, _OVERSAMPLING)

    def line(self, *points: float) -> None:
        self._draw.line(self._points(points), _INK, 2 * _OVERSAMPLING, "curve")

    def _points(self, values: Sequence[float]) -> list[float]:
        return [self._origin[place % 2] + value * self._size[place % 2] for place, value in enumerate(values)]


def scene_layout(number: int) -> np.ndarray:
    """A scene's boxes, in a square from -0.5 to 0.5. A number gives the same scene to everyone."""
    return random_layout(np.random.default_rng([1967, number]))


def paint_scene(number: int) -> np.ndarray:
    rng, side = np.random.default_rng([2012, number]), PIXELS * _OVERSAMPLING
    depth, horizon = np.linspace(0, 1, side), rng.uniform(0.6, 0.78)
    room = np.where(depth < horizon, rng.uniform(165, 200) - 30 * depth, rng.uniform(70, 100) + 40 * depth)
    canvas = Image.fromarray(room.astype(np.uint8)[:, None]).resize((side, side), Image.Resampling.NEAREST)
    for region, *box in scene_layout(number):
        {FACE: _face, BODY: _body}.get(int(region), _object)(_Pen(canvas, *box), rng)
    return np.asarray(canvas.reduce(_OVERSAMPLING))


def _body(pen: _Pen, rng: np.random.Generator) -> None:
    top, lower, skin = rng.integers([40, 30, 150], [230, 130, 225]).tolist()
    pen.box(skin, 0.43, 0, 0.57, 0.06)
    for side in (-1, 1):
        x = [0.5 + side * offset for offset in (0.02, 0.07, 0.22, 0.26, 0.36, 0.38, 0.5)]
        pen.polygon(lower, x[0], 0.48, x[3], 0.48, x[2], 0.96, x[1], 0.96)
        pen.polygon(_INK, x[1], 0.96, x[2], 0.96, x[4], 1, x[1], 1)
        pen.oval(skin, min(x[5], x[6]), 0.45, max(x[5], x[6]), 0.53)
        pen.polygon(top, x[2], 0.05, x[4], 0.08, x[6], 0.46, x[5], 0.47, x[2], 0.17)
    pen.polygon(top, 0.24, 0.05, 0.42, 0.03, 0.58, 0.03, 0.76, 0.05, 0.75, 0.5, 0.25, 0.5)
    if rng.random() < 0.45:
        hem = rng.uniform(0.68, 0.88)
        pen.polygon(top, 0.27, 0.42, 0.73, 0.42, 0.88, hem, 0.12, hem)
    elif rng.random() < 0.5:
        pen.polygon(255 - top, 0.5, 0.04, 0.56, 0.27, 0.5, 0.32, 0.44, 0.27)
    else:
        for y in (0.12, 0.22, 0.32, 0.42):
            pen.oval(255 - top, 0.48, y, 0.52, y + 0.016)


def _face(pen: _Pen, rng: np.random.Generator) -> None:
    skin, hair = rng.integers([150, 20], [230, 130]).tolist()
    turn, smile = rng.uniform(-0.07, 0.07), rng.uniform(-0.04, 0.07)
    pen.oval(hair, 0, 0, 1, rng.uniform(0.7, 1))
    pen.oval(skin, 0.08, 0.1, 0.92, 1)
    pen.cap(hair, 195 + rng.uniform(0, 20), 345 - rng.uniform(0, 20), 0.04, 0, 0.96, 0.85)
    for x in (0.33 + turn, 0.67 + turn):
        pen.oval(250, x - 0.1, 0.42, x + 0.1, 0.53)
        pen.oval(_INK, x - 0.04 + turn / 2, 0.44, x + 0.04 + turn / 2, 0.51)
    x = 0.5 + turn
    pen.line(x, 0.54, x + turn, 0.67)
    pen.line(x - 0.16, 0.78, x - 0.07, 0.78 + smile, x + 0.07, 0.78 + smile, x + 0.16, 0.78)


def _object(pen: _Pen, rng: np.random.Generator) -> None:
    dark, light, kind = rng.integers([40, 190, 0], [120, 250, 6]).tolist()
    if kind == 0:  # A painting.
        pen.box(dark, 0, 0, 1, 1)
        pen.box(light, 0.12, 0.12, 0.88, 0.88)
        pen.polygon(dark + 40, 0.12, 0.88, 0.4, 0.35, 0.6, 0.65, 0.72, 0.52, 0.88, 0.88)
    elif kind == 1:  # A clock.
        pen.oval(dark, 0, 0, 1, 1)
        pen.oval(light, 0.1, 0.1, 0.9, 0.9)
        hour = rng.uniform(0, 2 * np.pi)
        pen.line(0.5, 0.17, 0.5, 0.5, 0.5 + 0.24 * np.sin(hour), 0.5 - 0.24 * np.cos(hour))
    elif kind == 2:  # A lamp.
        pen.box(dark, 0.45, 0.5, 0.55, 0.92)
        pen.box(dark, 0.22, 0.9, 0.78, 1)
        pen.polygon(light, 0.28, 0, 0.72, 0, 1, 0.52, 0, 0.52)
    elif kind == 3:  # A vase.
        pen.polygon(dark, 0.25, 0, 0.75, 0, 0.6, 0.35, 0.4, 0.35)
        pen.oval(dark, 0, 0.25, 1, 1)
        pen.line(0.1, 0.6, 0.3, 0.7, 0.5, 0.55, 0.7, 0.7, 0.9, 0.6)
    elif kind == 4:  # Books.
        for left, top in zip((0, 0.25, 0.5, 0.75), (0.15, 0, 0.25, 0.08)):
            pen.box(int(rng.integers(dark, light)), left, top, left + 0.25, 1)
            pen.box(light, left + 0.06, top + 0.12, left + 0.19, top + 0.25)
    else:  # A radio.
        pen.box(dark, 0, 0, 1, 1)
        pen.box(light, 0.1, 0.1, 0.9, 0.58)
        for x in (0.18, 0.62):
            pen.oval(light, x, 0.69, x + 0.2, 0.89)
