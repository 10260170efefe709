"""What all stimuli share: their common keys, and how one becomes items in their places."""

import cmath
import math
import zlib
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from ...hardware.scene.colour import BLACK, Colour
from ...hardware.scene.shapes import Item, Shape
from ...hardware.settings import Settings
from ...hardware.sound.speaker import Cue
from .expression import LIVE, Expression
from .fields import Angle, Condition, Number, Paint, Point, Template, expressions, given
from .kinds import Mistake, described
from .nodes import Scope

MOST_COPIES = 500
LARGEST = 120.0  # deg
DRAW = "(draw)"  # A hidden value: what gives the shape of a user's own stimulus.


class Brush(NamedTuple):
    """What a stimulus needs to become shapes."""

    scope: Scope
    name: str
    colour: Colour
    background: Colour
    paint: Callable[[Any], Colour]
    picture: Callable[[str], np.ndarray]
    previewing: bool = False
    """Whether texts show their previews."""

    @classmethod
    def dry(cls, scope: Scope, name: str) -> "Brush":
        """For a stimulus's places and times, where its colours and pictures do not matter."""
        return cls(scope, name, BLACK, BLACK, lambda _: BLACK, lambda _: np.empty(0))

    def value(self, field: Expression, low: float = -math.inf, high: float = math.inf) -> float:
        value = field(self.scope)
        if not isinstance(value, int | float) or not low <= value <= high or math.isinf(value):
            limits = f" from {low:g} to {high:g}" if high < math.inf else ""
            raise Mistake(
                f"`{field.raw}` gives {described(value)}, but {self.name} needs a number{limits}", field.trail
            )
        return value

    def size(self, field: Expression) -> float:
        return self.value(field, 0.001, LARGEST)

    def contrast(self, field: Expression) -> float:
        """Its light side must not need more than white, where the screen would clip it."""
        contrast, most = self.value(field, 0, 1), 1 / max(*self.background, 0.5) - 1
        if contrast > most + 1e-9:
            raise Mistake(f"{self.name} has contrast {contrast:g}, and this background allows {most:.2f}", field.trail)
        return contrast

    @property
    def seed(self) -> int:
        """Differs by trial and by stimulus, and is the same in a replay."""
        return zlib.crc32(self.name.encode(), self.scope["(seed)"])


class Stimulus(Settings):
    changes_by_itself: ClassVar[bool] = False
    """Whether it can change during a state, although none of its keys does."""
    animated: ClassVar[bool] = False
    """Whether its shapes move within themselves, and so need their `age`."""
    audible: ClassVar[bool] = False

    at: Point = given([0, 0])
    """Its centre. In a group, this counts from the group's centre and turns with it. At `none` it is not shown."""
    rotation: Angle = given(0)
    """Anticlockwise."""
    colour: Paint | None = None
    """A name, `'#rrggbb'`, `lch()`, `rgb()`, `grey()` or a luminance. By default the group's, or the foreground."""
    opacity: Number = given(1)
    """From 0 to 1."""
    when: Condition | None = Field(default=None, alias="if")
    """It is shown only while this holds."""
    copies: Number | None = None
    """Show this many, with `index` counting from 0."""
    role: Template | None = None
    """What it means to a simulated observer, such as `fixation`, `goal` or `distractor`."""

    def inner(self) -> list["Stimulus"]:
        """All the stimuli within it."""
        return []

    @property
    def single_as(self) -> str:
        """What to call it, if it can have no group and no copies."""
        return ""

    @property
    def region_names(self) -> Collection[str]:
        """Those of the regions among its shape's inner areas."""
        return ()

    @property
    def moment_names(self) -> list[str]:
        """Those of the times in it that become messages."""
        return ["start"] * self.is_audible

    @cached_property
    def is_animated(self) -> bool:
        return any(each.animated for each in (self, *self.inner()))

    @cached_property
    def is_audible(self) -> bool:
        return any(each.audible for each in (self, *self.inner()))

    @cached_property
    def rank(self) -> int:
        by_itself = any(each.changes_by_itself for each in (self, *self.inner()))
        return LIVE if by_itself else max(each.rank for _, each in expressions(self))

    @cached_property
    def used_names(self) -> tuple[str, ...]:
        """Those in all its expressions."""
        return tuple(dict.fromkeys(name for _, each in expressions(self) for name in each.names))

    def shapes(self, brush: Brush) -> Iterator[Item]:
        """Its items, about its own centre. Their names are suffixes."""
        yield Item("", self.shape(brush))

    def shape(self, brush: Brush) -> Shape:
        raise NotImplementedError

    def sounds(self, brush: Brush) -> Iterator[Cue]:
        yield from ()


def items_of(stimulus: Stimulus, brush: Brush) -> Iterator[Item]:
    """A stimulus's items in their places. They are named `NAME`, `NAME.PART` or `NAME.COPY`."""
    for copy in _copies(stimulus, brush):
        yield from _placed(stimulus, copy)


def sounds_of(stimulus: Stimulus, brush: Brush) -> Iterator[Cue]:
    """Whatever would hide a shape silences a sound."""
    for copy in _copies(stimulus, brush) if stimulus.is_audible else ():
        is_wanted = not stimulus.when or stimulus.when(copy.scope)
        if is_wanted and stimulus.at(copy.scope) is not None and copy.value(stimulus.opacity, 0, 1):
            yield from stimulus.sounds(copy)


def _copies(stimulus: Stimulus, brush: Brush) -> list[Brush]:
    if stimulus.copies is None:
        return [brush]
    indices = range(round(brush.value(stimulus.copies, 0, MOST_COPIES)))
    return [brush._replace(scope=_WithIndex(brush.scope, index), name=f"{brush.name}.{index}") for index in indices]


def _placed(stimulus: Stimulus, brush: Brush) -> Iterator[Item]:
    scope = brush.scope
    if (stimulus.when and not stimulus.when(scope)) or (at := stimulus.at(scope)) is None:
        return
    if stimulus.colour:
        brush = brush._replace(colour=brush.paint(stimulus.colour(scope)))
    rotation, opacity = brush.value(stimulus.rotation), brush.value(stimulus.opacity, 0, 1)
    turn, role = cmath.rect(1, math.radians(rotation)), stimulus.role(scope) if stimulus.role else ""
    for part in stimulus.shapes(brush):
        placed = at + part.at * turn, rotation + part.rotation, opacity * part.opacity
        yield Item(brush.name + part.name, part.shape, *placed, part.role or role, clips=part.clips)


class _WithIndex(dict[str, Any]):
    """A scope with one copy's `index`."""

    def __init__(self, outer: Any, index: int) -> None:
        super().__init__(index=index)
        self.outer, self.formulas = outer, outer.formulas

    def __missing__(self, name: str) -> Any:
        return self.formulas[name](self, as_typed=True) if name in self.formulas else self.outer[name]
