"""Quantities with units. Inside Oculab they are plain numbers in deg, ms, cm and cd/m2."""

import re
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, PlainSerializer, WithJsonSchema


class Dimension(NamedTuple):
    angle: int = 0
    time: int = 0
    length: int = 0
    luminance: int = 0

    def times(self, other: "Dimension", power: int = 1) -> "Dimension":
        return Dimension(*(mine + power * theirs for mine, theirs in zip(self, other)))


PLAIN, ANGLE, TIME = Dimension(), Dimension(angle=1), Dimension(time=1)
LENGTH, LUMINANCE = Dimension(length=1), Dimension(luminance=1)
SPEED, RATE, PER_ANGLE = Dimension(angle=1, time=-1), Dimension(time=-1), Dimension(angle=-1)

# The first unit of each dimension is the one in which tables and messages give it.
UNITS: dict[str, tuple[Dimension, float]] = {
    "deg": (ANGLE, 1),
    "°": (ANGLE, 1),
    "arcmin": (ANGLE, 1 / 60),
    "ms": (TIME, 1),
    "s": (TIME, 1000),
    "min": (TIME, 60_000),
    "deg/s": (SPEED, 1e-3),
    "°/s": (SPEED, 1e-3),
    "Hz": (RATE, 1e-3),
    "cpd": (PER_ANGLE, 1),
    "cm": (LENGTH, 1),
    "mm": (LENGTH, 0.1),
    "m": (LENGTH, 100),
    "cd/m2": (LUMINANCE, 1),
}
_LARGEST = 1e9
_USUAL = {dimension: (unit, scale) for unit, (dimension, scale) in reversed(UNITS.items())}
_BY_LOWER_CASE = {unit.lower(): meaning for unit, meaning in UNITS.items()}

NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
UNIT = f"(?i:{'|'.join(sorted(map(re.escape, UNITS), key=len, reverse=True))})"
_QUANTITY = re.compile(rf"\s*([-+]?{NUMBER})\s*({UNIT})\s*")


def quantity(text: str) -> tuple[float, Dimension] | None:
    """The value and dimension of a text such as '1.5 s', or None if it is no quantity."""
    if not (match := _QUANTITY.fullmatch(text)):
        return None
    dimension, scale = _BY_LOWER_CASE[match[2].lower()]
    return float(match[1]) * scale, dimension


def in_usual_unit(value: float, dimension: Dimension) -> float:
    """Speeds in deg/s and rates in Hz, although inside they are per ms."""
    scale = _USUAL.get(dimension, ("", 1))[1]
    return value if scale == 1 else float(f"{value / scale:.12g}")


def from_usual_unit(value: float, dimension: Dimension) -> float:
    return value * _USUAL.get(dimension, ("", 1))[1]


def unit_name(dimension: Dimension) -> str:
    if dimension in _USUAL:
        return _USUAL[dimension][0]
    powers = zip(("deg", "ms", "cm", "cd/m2"), dimension)
    return " ".join(unit if power == 1 else f"{unit}^{power}" for unit, power in powers if power)


def _field(dimension: Dimension, *, zero: bool = False, signed: bool = False) -> tuple[Any, ...]:
    """What makes a pydantic field read '85 Hz' as 85.0, and write it back with its unit."""
    unit = unit_name(dimension)

    def read(text: Any) -> float:
        parsed = quantity(text) if isinstance(text, str) else None
        if parsed is None or parsed[1] != dimension:
            example = text if isinstance(text, int | float) else 10
            raise ValueError(f"expected a number with a unit, such as '{example} {unit}', got {text!r}")
        if abs(parsed[0]) >= _LARGEST:
            raise ValueError(f"expected a size below {in_usual_unit(_LARGEST, dimension):,.0f} {unit}, got {text!r}")
        if not (signed or parsed[0] > 0 or (zero and parsed[0] == 0)):
            raise ValueError(f"expected a value {'of zero or more' if zero else 'above zero'}, got {text!r}")
        return in_usual_unit(*parsed)

    write = PlainSerializer(lambda value: f"{value:.12g} {unit}", return_type=str)
    return BeforeValidator(read), write, WithJsonSchema({"type": "string", "examples": [f"10 {unit}"]})


Centimetres = Annotated[float, *_field(LENGTH)]
SignedCentimetres = Annotated[float, *_field(LENGTH, signed=True)]
Degrees = Annotated[float, *_field(ANGLE)]
DegreesOrZero = Annotated[float, *_field(ANGLE, zero=True)]
SignedDegrees = Annotated[float, *_field(ANGLE, signed=True)]
Hertz = Annotated[float, *_field(RATE)]
HertzOrZero = Annotated[float, *_field(RATE, zero=True)]
Milliseconds = Annotated[float, *_field(TIME, zero=True)]
Candelas = Annotated[float, *_field(LUMINANCE, zero=True)]
