"""Degrees to pixels and back, for stimuli and gaze alike.

Points are complex numbers, x + iy. Degrees and pixels both have their origin at the screen's centre, y up. Degrees are
angles at the eye, from its line of sight to that centre. Each axis is converted on its own by exact trigonometry,
so rows and columns stay straight, and a CRT's pixels need not be square.
"""

from collections.abc import Sequence
from math import atan2, degrees, radians, sqrt, tan
from typing import Any

import numpy as np

from .rig import Geometry

_WIDEST = 89.0  # deg; the tangent has no value at a right angle
_GRAZING = 0.01  # A line of sight that would miss the screen's plane is taken to meet it far out.


class _Axis:
    """One of the screen's two midlines, seen by an eye that is `distance` from the centre and `offset` along it."""

    def __init__(self, pixels: int, size: float, distance: float, offset: float | None) -> None:
        depth = sqrt(distance**2 - (offset or 0) ** 2)
        self.slant = (offset or 0) / depth
        self.scale = distance**2 / depth * pixels / size
        """Pixels per radian at the centre."""

    def pixels(self, slope: Any) -> Any:
        return self.scale * slope / np.maximum(1 + self.slant * slope, _GRAZING)

    def degrees(self, pixel: float) -> float:
        return degrees(atan2(pixel, self.scale - self.slant * pixel))

    def figure(self, offsets: np.ndarray, centre: float) -> np.ndarray:
        """The pixels of points on a figure that is flat and faces the eye, in degrees about its centre."""
        return self.pixels(tangent(centre) + stretch(centre, float(abs(offsets).max())) * offsets)


class Projection:
    """How one screen looks from the eye.

    >>> crt = Geometry(resolution=(800, 600), width="40 cm", height="30 cm", distance="60 cm", refresh="85 Hz")
    >>> round(Projection(crt).to_pixels(-10j).imag)
    -212
    >>> round(Projection(crt.model_copy(update={"eye_above_centre": 7.5})).to_pixels(-10j).imag)
    -218
    """

    def __init__(self, screen: Geometry) -> None:
        self.columns, self.rows = screen.resolution
        self._x = _Axis(self.columns, screen.width, screen.distance, screen.eye_right_of_centre)
        self._y = _Axis(self.rows, screen.height, screen.distance, screen.eye_above_centre)
        self.is_head_on = not (self._x.slant or self._y.slant)
        half = complex(self.columns, self.rows) / 2
        self.edges = low, high = self.to_degrees(-half), self.to_degrees(half)
        """The bottom left and the top right corner of the screen, in degrees."""
        self.corner = complex(min(-low.real, high.real), min(-low.imag, high.imag))
        """How far the screen reaches to both sides of its centre, in degrees."""
        self.density = max(self._x.scale, self._y.scale) * radians(1)
        """Pixels per degree at the centre, along the finer axis."""

    def to_pixels(self, point: complex) -> complex:
        return complex(self._x.pixels(tangent(point.real)), self._y.pixels(tangent(point.imag)))

    def to_degrees(self, pixel: complex) -> complex:
        return complex(self._x.degrees(pixel.real), self._y.degrees(pixel.imag))

    def to_tracker(self, point: complex) -> tuple[float, float]:
        """Pixels from the top left, y down, as a tracker or an image counts them: the first one's centre is 0."""
        pixel = self.to_pixels(point)
        return (self.columns - 1) / 2 + pixel.real, (self.rows - 1) / 2 - pixel.imag

    def from_tracker(self, column: float, row: float) -> complex:
        return self.to_degrees(complex(column - (self.columns - 1) / 2, (self.rows - 1) / 2 - row))

    def place(self, outline: Sequence[complex] | np.ndarray, at: complex) -> np.ndarray:
        """The pixels of a rigid figure, given in degrees about its centre, whose centre is put `at`.

        Its centre, its width and its height subtend the angles asked for, also far from the middle. Each of its points
        lies at the same degrees wherever the eye is, so gaze can be laid over a picture without knowing the rig.
        """
        points = np.asarray(outline, dtype=complex)
        return self._x.figure(np.real(points), at.real) + 1j * self._y.figure(np.imag(points), at.imag)


def tangent(angle: float) -> float:
    return tan(radians(min(max(angle, -_WIDEST), _WIDEST)))


def stretch(centre: float, reach: float) -> float:
    """The tangent that one degree of a flat figure takes, if it is to be seen `reach` to each side of `centre`."""
    reach = reach or 1e-6
    return (tangent(centre + reach) - tangent(centre - reach)) / (2 * reach)
