"""The stimuli that a paradigm can show: the keys of each, and the shapes or sounds that it becomes."""

import cmath
import math
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, cast

import numpy as np
from pydantic import ConfigDict, Field, WrapValidator

from ...hardware.scene import shapes as scene
from ...hardware.scene.shapes import Item, Shape
from ...hardware.sound import speaker
from .expression import Expression
from .fields import (
    Angle,
    Anything,
    Number,
    Paint,
    PerAngle,
    Point,
    Points,
    Rate,
    Speed,
    Template,
    Templates,
    Time,
    given,
)
from .forms import Entry, Form
from .kinds import Mistake, as_point, described
from .media import Sound, Video
from .stimulus import DRAW, LARGEST, Brush, Stimulus, items_of, sounds_of
from .text import Text, style_in


class _Outlined(Stimulus):
    line_width: Angle | None = None
    """With it, only an outline is drawn, inside the size."""
    fill: Paint | None = None
    """The colour within an outline."""

    def style(self, brush: Brush) -> tuple[Any, ...]:
        if self.line_width is None:
            return (brush.colour,)
        return self.fill and brush.paint(self.fill(brush.scope)), brush.colour, brush.size(self.line_width)


class _Box(Stimulus):
    width: Angle
    """Its width."""
    height: Angle | None = None
    """By default, the width."""

    def sides(self, brush: Brush) -> tuple[float, float]:
        return brush.size(self.width), brush.size(self.height or self.width)


class _Round(Stimulus):
    size: Angle
    """Its diameter."""

    def sides(self, brush: Brush) -> tuple[float, float]:
        return (size := brush.size(self.size)), size


class Circle(_Round, _Outlined):
    """A disc or a ring."""

    type: Literal["circle"]

    def shape(self, brush: Brush) -> Shape:
        return scene.Circle(*self.sides(brush), *self.style(brush))


class Rectangle(_Box, _Outlined):
    """A rectangle, a bar or a frame."""

    type: Literal["rectangle"]

    def shape(self, brush: Brush) -> Shape:
        return scene.Rectangle(*self.sides(brush), *self.style(brush))


class Area(_Box):
    """An invisible interest area. `NAME.dwell` and `NAME.entered` measure the gaze within it."""

    type: Literal["area"]

    def shapes(self, brush: Brush) -> Iterator[Item]:
        yield Item("", scene.Rectangle(*self.sides(brush), None), opacity=0, role="area")


class Line(Stimulus):
    """A line from `at` to another point."""

    type: Literal["line"]
    to: Point
    """Its far end, counted from `at`."""
    line_width: Angle = given("0.1 deg")
    """Its thickness."""

    def shapes(self, brush: Brush) -> Iterator[Item]:
        if end := self.to(brush.scope):
            # Rounded, so that a line which only turns keeps its shape and needs no new texture.
            bar = scene.Rectangle(min(round(abs(end), 6), LARGEST), brush.size(self.line_width), brush.colour)
            yield Item("", bar, end / 2, math.degrees(cmath.phase(end)))


class Cross(_Round):
    """A fixation cross."""

    type: Literal["cross"]
    line_width: Angle = given("0.08 deg")
    """The thickness of its arms."""

    def shape(self, brush: Brush) -> Shape:
        return scene.Cross(*self.sides(brush), brush.colour, brush.size(self.line_width))


class Polygon(Stimulus):
    """A filled outline."""

    type: Literal["polygon"]
    points: Points
    """A list of positions, or a generator's array of x and y in degrees."""
    scale: Number = given(1)
    """Multiplies every point."""

    def shape(self, brush: Brush) -> Shape:
        points = brush.value(self.scale, 1e-6, 1e6) * positions(self.points(brush.scope), brush.name)
        polygon = scene.Polygon(tuple(points.tolist()), brush.colour)
        width, height = polygon.outline.width, polygon.outline.height
        if not 0 < min(width, height) <= max(width, height) <= 2 * LARGEST:
            raise Mistake(f"{brush.name} is {width:g} by {height:g} deg, which cannot be drawn")
        return polygon


def positions(points: Any, name: str) -> np.ndarray:
    """Positions as complex numbers, from a list of positions or from rows of x and y."""
    try:
        array = np.asarray([as_point(point) for point in points] if isinstance(points, list | tuple) else points)
    except (TypeError, ValueError):
        array = np.empty(0)
    if array.dtype.kind not in "iufc" or array.ndim == 0 or array.shape[1:] not in ((), (2,)) or len(array) < 3:
        raise Mistake(f"{name} needs at least three points, each with an x and a y, not {described(points)}")
    return array @ [1, 1j] if array.ndim == 2 else array + 0j


class Image(Stimulus):
    """A picture from a file or a generator. Given both sides, it fits within them and keeps its proportions."""

    type: Literal["image"]
    file: Template | None = None
    """Its file, such as `pictures/{name}.jpg`. It must hold one still picture."""
    pixels: Anything | None = None
    """Instead of a file, a generator's array of uint8: grey, RGB or RGBA."""
    width: Angle
    """Its width."""
    height: Angle | None = None
    """Its greatest height."""

    def shape(self, brush: Brush) -> Shape:
        pixels = brush.picture(self.file(brush.scope)) if self.file else self.pixels and self.pixels(brush.scope)
        if not (isinstance(pixels, np.ndarray) and _is_picture(pixels)):
            raise Mistake(f"{brush.name} needs a `file`, or `pixels` that are an array of uint8: grey, RGB or RGBA")
        proportion = pixels.shape[0] / pixels.shape[1]
        width = min(brush.size(self.width), brush.size(self.height) / proportion if self.height else LARGEST)
        return scene.Picture(width, width * proportion, pixels)


def _is_picture(pixels: np.ndarray) -> bool:
    has_channels = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (2, 3, 4))
    return pixels.dtype == np.uint8 and pixels.size > 0 and has_channels


class Noise(_Round):
    """A disc of posterised white noise around the background's luminance, new in each trial."""

    type: Literal["noise"]
    contrast: Number
    """Michelson contrast between the lightest and the darkest tone: at most 1, or less on a light background."""
    tones: Number = given(3)
    """How many tones."""
    grain: Angle = given("0.1 deg")
    """The side of one square of noise."""

    def shape(self, brush: Brush) -> Shape:
        contrast, tones = brush.contrast(self.contrast), round(brush.value(self.tones, 2, 256))
        grain = brush.value(self.grain, brush.size(self.size) / 2000, LARGEST)
        return scene.Noise(*self.sides(brush), brush.background, contrast, tones, grain, brush.seed)


class Gabor(_Round):
    """A grating under a Gaussian window, around the background's luminance. Unrotated, its stripes are upright."""

    type: Literal["gabor"]
    frequency: PerAngle
    """Cycles per degree."""
    contrast: Number = given(1)
    """Michelson contrast: at most 1, or less on a light background."""
    phase: Angle = given(0)
    """At 0, the centre is light."""
    sigma: Angle | None = None
    """The window's SD; by default a sixth of the size."""

    def shape(self, brush: Brush) -> Shape:
        sides = self.sides(brush)
        wave = brush.contrast(self.contrast), brush.value(self.frequency, 0, 60), brush.value(self.phase)
        return scene.Gabor(*sides, brush.background, *wave, brush.size(self.sigma) if self.sigma else sides[0] / 6)


class Dots(_Round):
    """Random dots in a round field. The coherent ones move in the direction of `rotation`."""

    changes_by_itself = animated = True

    type: Literal["dots"]
    speed: Speed
    """Of every dot."""
    coherence: Number = given(1)
    """The share that moves together, from 0 to 1."""
    count: Number = given(100)
    """How many dots."""
    dot_size: Angle = given("0.12 deg")
    """The diameter of one."""
    lifetime: Time = given("200 ms")
    """After this, a dot is reborn elsewhere."""

    def shape(self, brush: Brush) -> Shape:
        dots = round(brush.value(self.count, 1, 10_000)), brush.size(self.dot_size), brush.value(self.speed)
        life = brush.value(self.coherence, 0, 1), brush.value(self.lifetime, 1, 1e7)
        return scene.Dots(*self.sides(brush), brush.colour, *dots, *life, brush.seed)


class Aperture(_Round):
    """Hides what is listed before it, except within a round window. By default it has the background's colour."""

    type: Literal["aperture"]

    def shape(self, brush: Brush) -> Shape:
        return scene.Aperture(*self.sides(brush), brush.colour if self.colour else brush.background)


class Beep(Stimulus):
    """A tone that [starts](media.md#when-a-sound-starts) with its state, and plays to its end."""

    audible = True

    type: Literal["beep"]
    frequency: Rate = given("880 Hz")
    """Its pitch."""
    duration: Time = given("100 ms")
    """Its length."""
    volume: Number = given(0.5)
    """From 0 to 1."""

    def shapes(self, brush: Brush) -> Iterator[Item]:
        yield from ()

    def sounds(self, brush: Brush) -> Iterator[speaker.Cue]:
        pitch, duration = 1000 * brush.value(self.frequency, 0.02, 20), brush.value(self.duration, 1, 10_000)
        yield speaker.Cue(brush.name, speaker.Beep(pitch, duration, brush.value(self.volume, 0, 1)))


class Slider(Stimulus):
    """A scale to click or drag on. `NAME.value` is its reading, and `NAME.answered` says whether it was used."""

    changes_by_itself = True

    type: Literal["slider"]
    low: Number
    """The value at its left end."""
    high: Number
    """The value at its right end."""
    width: Angle = given("14 deg")
    """Its length."""
    labels: Templates = given([])
    """Spread evenly below it."""
    unsure: bool = False
    """Add a "?" button, which answers without a value."""

    @property
    def single_as(self) -> str:
        return "A slider"

    def shapes(self, brush: Brush) -> Iterator[Item]:
        width, value = brush.size(self.width), brush.scope[f"{brush.name}.value"]
        yield Item("", scene.Rectangle(width + 1, 1.2, None), opacity=0, role="slider")
        yield Item(".track", scene.Rectangle(width, 0.08, brush.colour))
        for place, label in zip(np.linspace(-width / 2, width / 2, len(self.labels)).tolist(), self.labels):
            yield Item(f".tick{place}", scene.Rectangle(0.06, 0.4, brush.colour), place)
            words = scene.Text(6, 0.5, label(brush.scope), brush.colour, style_in(brush.scope))
            yield Item(f".label{place}", words, place - 0.8j)
        low, high = brush.value(self.low), brush.value(self.high)
        if low == high:
            raise Mistake(f"{brush.name} needs different `low` and `high`")
        place = 0 if value is None else width * ((value - low) / (high - low) - 0.5)
        yield Item(".knob", scene.Circle(0.6, 0.6, brush.colour), place, opacity=float(value is not None))
        if self.unsure:
            chosen = value is None and brush.scope[f"{brush.name}.answered"]
            frame = scene.Rectangle(1.1, 1.1, None, brush.colour, 0.22 if chosen else 0.05)
            yield Item(".unsure", frame, width / 2 + 1.8, role="unsure")
            yield Item(".mark", scene.Text(2, 0.6, "?", brush.colour), width / 2 + 1.8)


class Group(Stimulus):
    """Several stimuli that share a place, rotation and colour."""

    type: Literal["group"]
    parts: list["AnyStimulus"]
    """Later parts cover earlier ones."""

    def inner(self) -> list[Stimulus]:
        return [each for part in self.parts for each in (part, *part.inner())]

    def shapes(self, brush: Brush) -> Iterator[Item]:
        for number, part in enumerate(self.parts):
            for item in items_of(part, brush._replace(name=f"{brush.name}.{number}")):
                yield item._replace(name=item.name.removeprefix(brush.name))

    def sounds(self, brush: Brush) -> Iterator[speaker.Cue]:
        for number, part in enumerate(self.parts):
            yield from sounds_of(part, brush._replace(name=f"{brush.name}.{number}"))


class Own(Stimulus):
    """A shape from the user's Python file, such as `type: shapes.py:Ring`. Its other keys are that class's fields."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Anything]  # type: ignore[assignment]

    type: str

    @property
    def own_keys(self) -> dict[str, Expression]:
        return self.__pydantic_extra__

    def shape(self, brush: Brush) -> Shape:
        values = {key: expression(brush.scope) for key, expression in self.own_keys.items()}
        if missing := [key for key, value in values.items() if value is None]:
            raise Mistake(f"{brush.name} has no value for {missing[0]}", self.own_keys[missing[0]].trail)
        if not callable(draw := brush.scope[DRAW]):
            raise Mistake(f"{self.type} is not run here")
        return cast(Shape, draw(self, brush, values))


def _own_or_built_in(raw: Any, built_in: Callable[[Any], Stimulus]) -> Stimulus:
    names_code = isinstance(raw, dict) and (".py" in (name := str(raw.get("type"))) or ":" in name)
    return Own.model_validate(raw) if names_code else built_in(raw)


def _allow_own(schema: dict[str, Any]) -> None:
    schema["oneOf"].append({"type": "object", "required": ["type"], "properties": {"type": {"pattern": ":"}}})


AnyStimulus = Annotated[
    Circle
    | Rectangle
    | Line
    | Cross
    | Polygon
    | Text
    | Image
    | Noise
    | Gabor
    | Dots
    | Aperture
    | Beep
    | Sound
    | Video
    | Slider
    | Entry
    | Form
    | Area
    | Group,
    Field(discriminator="type", json_schema_extra=_allow_own),
    WrapValidator(_own_or_built_in),
]
