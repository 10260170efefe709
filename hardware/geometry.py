"""Degrees to pixels and back, for stimuli and gaze alike.

Points are complex numbers, x + iy. Degrees and pixels both have their origin at the centre, y up.
Each axis is converted on its own by exact trigonometry, because a CRT's pixels need not be square.
"""

from math import atan, degrees, radians, tan

from .rig import Geometry

_WIDEST = 89.0  # deg; the tangent has no value at a right angle


class Projection:
    def __init__(self, screen: Geometry) -> None:
        self.columns, self.rows = screen.resolution
        self._depth_x = screen.distance * self.columns / screen.width
        self._depth_y = screen.distance * self.rows / screen.height
        self.corner = self.to_degrees(complex(self.columns, self.rows) / 2)
        """The top right corner of the screen, in degrees."""
        self.density = max(self._depth_x, self._depth_y) * radians(1)
        """Pixels per degree at the centre, along the finer axis."""

    def to_pixels(self, point: complex) -> complex:
        return complex(self._depth_x * _tan(point.real), self._depth_y * _tan(point.imag))

    def to_degrees(self, pixel: complex) -> complex:
        return complex(degrees(atan(pixel.real / self._depth_x)), degrees(atan(pixel.imag / self._depth_y)))

    def to_tracker(self, point: complex) -> tuple[float, float]:
        """Pixels from the top left, y down, as a tracker or an image counts them: the first one's centre is 0."""
        pixel = self.to_pixels(point)
        return (self.columns - 1) / 2 + pixel.real, (self.rows - 1) / 2 - pixel.imag

    def from_tracker(self, column: float, row: float) -> complex:
        return self.to_degrees(complex(column - (self.columns - 1) / 2, (self.rows - 1) / 2 - row))

    def place(self, outline: list[complex], at: complex) -> list[complex]:
        """The pixels of a rigid figure, given in degrees about its centre, whose centre is put `at`.

        Its centre, its width and its height subtend the angles asked for, also far from the middle.
        """
        reach = complex(max(abs(p.real) for p in outline) or 1e-6, max(abs(p.imag) for p in outline) or 1e-6)
        span = (self.to_pixels(at + reach) - self.to_pixels(at - reach)) / 2
        across, up, centre = span.real / reach.real, span.imag / reach.imag, self.to_pixels(at)
        return [centre + complex(point.real * across, point.imag * up) for point in outline]


def _tan(angle: float) -> float:
    return tan(radians(min(max(angle, -_WIDEST), _WIDEST)))
