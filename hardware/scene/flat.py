"""Where the points of a flat picture are seen.

Its centre and size are the angles asked for, and its pixels are evenly spread. So halfway to the edge of a line
of 30 deg, a letter is seen 0.13 deg further out than its share of the width. That is the same on every rig.
"""

from math import atan, degrees

from ..geometry import stretch, tangent
from .outline import Box


class Flat:
    def __init__(self, reach: complex, at: complex, turn: complex) -> None:
        """A picture that reaches this far from its centre, which is put `at`. Points count in its own frame."""
        cos, sin = abs(turn.real), abs(turn.imag)
        self._at, self._turn = at, turn
        self._x = _Axis(at.real, cos * reach.real + sin * reach.imag)
        self._y = _Axis(at.imag, sin * reach.real + cos * reach.imag)

    def box(self, box: Box) -> Box:
        half = complex(box.width, box.height) / 2
        low, high = self.point(box.middle - half), self.point(box.middle + half)
        return Box((high - low).real, (high - low).imag, (low + high) / 2)

    def under(self, gaze: complex) -> complex:
        """The picture's point at this place on the screen."""
        return complex(self._x.under(gaze.real), self._y.under(gaze.imag)) / self._turn

    def point(self, point: complex) -> complex:
        point *= self._turn
        return (complex(self._x.seen(point.real), self._y.seen(point.imag)) - self._at) / self._turn


def centre_for(point: complex, place: complex, reach: complex, turn: complex) -> complex:
    """Where to put a picture's centre so that this point of it is seen at `place`."""
    centre = place
    for _ in range(4 if point else 0):  # Each round leaves a few hundredths of the error.
        centre = place - Flat(reach, centre, turn).point(point) * turn
    return centre


class _Axis:
    def __init__(self, centre: float, reach: float) -> None:
        self._centre, self._stretch = tangent(centre), stretch(centre, reach) or 1

    def seen(self, offset: float) -> float:
        return degrees(atan(self._centre + self._stretch * offset))

    def under(self, angle: float) -> float:
        return (tangent(angle) - self._centre) / self._stretch
