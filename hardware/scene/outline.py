"""Where a shape ends. Gaze windows, clicks and interest areas go by this, and every view draws this.

Lengths are degrees, and points are complex numbers that count from the shape's own origin, with y up.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

_UNIT_CIRCLE = np.exp(2j * np.pi * np.arange(64) / 64)


def corners(width: float, height: float, turn: complex = 1) -> list[complex]:
    """A rectangle's corners about its centre: bottom right, bottom left, top left, top right."""
    return [complex(x * width / 2, y * height / 2) * turn for x, y in ((1, -1), (-1, -1), (-1, 1), (1, 1))]


@dataclass(frozen=True)
class Box:
    """A rectangle around `middle`. Every outline has these three values, for the box that holds it."""

    width: float
    height: float
    middle: complex = 0j

    def contains(self, point: complex) -> bool:
        point -= self.middle
        return abs(point.real) <= self.width / 2 and abs(point.imag) <= self.height / 2

    def turned(self, turn: complex = 1) -> np.ndarray:
        """Its points in order, turned about the origin by this number of length 1."""
        return np.array(corners(self.width, self.height, turn)) + self.middle * turn


@dataclass(frozen=True)
class Disc:
    """A circle whose diameter is `width`."""

    width: float
    middle = 0j

    @property
    def height(self) -> float:
        return self.width

    def contains(self, point: complex) -> bool:
        return abs(point) <= self.width / 2

    def turned(self, turn: complex = 1) -> np.ndarray:
        return self.width / 2 * _UNIT_CIRCLE


@dataclass(frozen=True)
class Contour:
    """Straight lines through `points`, and back to the first.

    >>> Contour((0, 4, 3j)).contains(3 + 2j)
    False
    """

    points: tuple[complex, ...]
    middle = 0j

    @cached_property
    def width(self) -> float:
        return 2 * float(abs(np.real(self._edges)).max())

    @cached_property
    def height(self) -> float:
        return 2 * float(abs(np.imag(self._edges)).max())

    def contains(self, point: complex) -> bool:
        """From a point inside, a line to the right crosses the outline an odd number of times."""
        starts, ends = self._edges - point
        crosses = (starts.imag > 0) != (ends.imag > 0)
        to_the_right = ((starts.conj() * ends).imag > 0) == (ends.imag > 0)
        return bool(np.count_nonzero(crosses & to_the_right) % 2)

    def turned(self, turn: complex = 1) -> np.ndarray:
        return self._edges[0] * turn

    @cached_property
    def _edges(self) -> np.ndarray:
        points = np.array(self.points, dtype=complex)
        return np.array([points, np.roll(points, -1)])


Outline = Box | Disc | Contour
AreaKind = Literal["word", "character", "region"]


class InnerArea(NamedTuple):
    """An interest area within a shape."""

    kind: AreaKind
    name: str
    """Its number from 1 in reading order, or a marked region's name."""
    label: str
    box: Box
    line: int
