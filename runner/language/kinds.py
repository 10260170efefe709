"""What an expression gives, known before it runs: this is how wrong units are found."""

from typing import Any, NamedTuple

import numpy as np

from ...hardware import units
from ...hardware.units import Dimension
from ..errors import UserError
from .typed import plain


class Mistake(UserError):
    """Something wrong in a paradigm's values. `trail` leads to the part at fault, where that is known."""

    def __init__(self, message: str, trail: tuple[str | int, ...] = ()) -> None:
        super().__init__(message)
        self.trail = trail


class WrongKind(Mistake):
    """A value has another unit or kind than is needed."""


class NoWayOut(Mistake):
    """With this trial's values, a state would never end."""


class Kind(NamedTuple):
    name: str
    unit: Dimension | None = None
    """None fits any unit, as the number 0 does."""
    item: "Kind | None" = None

    def __str__(self) -> str:
        if self.name == "number":
            return f"a value in {units.unit_name(self.unit)}" if self.unit and any(self.unit) else "a plain number"
        return {"point": "a position", "text": "text", "any": "anything"}.get(self.name, f"a {self.name}")


ANY, TEXT, COLOUR = Kind("any"), Kind("text"), Kind("colour")
NUMBER, ANGLE, TIME = Kind("number", units.PLAIN), Kind("number", units.ANGLE), Kind("number", units.TIME)
SPEED, RATE, PER_ANGLE = (Kind("number", units.SPEED), Kind("number", units.RATE), Kind("number", units.PER_ANGLE))
LUMINANCE, ZERO = Kind("number", units.LUMINANCE), Kind("number")
POINT, LIST = Kind("point", units.ANGLE), Kind("list", item=ANY)


def common(first: Kind, second: Kind) -> Kind:
    """The kind that both have."""
    if first == ANY or second == ANY:
        return second if first == ANY else first
    if {first, second} <= {TEXT, COLOUR, LUMINANCE} and first != second and COLOUR in (first, second):
        return COLOUR
    if first.name != second.name or (None not in (first.unit, second.unit) and first.unit != second.unit):
        raise WrongKind(f"{first} and {second} do not go together")
    if first.item and second.item:
        return list_of([first.item, second.item])
    return first if first.unit is not None else second


def list_of(kinds: list[Kind]) -> Kind:
    """A list may mix words and numbers, but not numbers in different units."""
    known = [kind for kind in kinds if kind != ANY]
    item = ANY
    if len({kind.name for kind in known}) == 1:
        for kind in known:
            item = common(item, kind)
    return Kind("list", item=item)


def require(found: Kind, expected: Kind) -> None:
    if expected == COLOUR and found in (TEXT, LUMINANCE):
        return
    if expected == POINT and found.name == "list" and found.item in (ANGLE, ZERO):
        return
    try:
        common(found, expected)
    except Mistake:
        unit = units.unit_name(expected.unit) if expected.name == "number" and expected.unit else ""
        hint = f" Write the unit after the number, as in `2 {unit}`" if unit and found == NUMBER else ""
        raise WrongKind(f"expected {expected}, got {found}.{hint}".rstrip(".")) from None


class Key(str):
    """A key's name. It equals the same name in any letter case, and a digit key equals its number."""

    def __eq__(self, other: object) -> bool:
        return str(self) == (f"{other:.12g}" if isinstance(other, float) else str(other).lower())

    __hash__ = str.__hash__


def as_point(value: Any) -> Any:
    """`[x, y]`, or a row of a generator's array, serves wherever a position is needed."""
    if value is None or type(value) is complex:
        return value
    value = plain(value, to_calculate=True)
    if isinstance(value, list | tuple | np.ndarray) and len(value) == 2:
        return None if any(part is None for part in value) else complex(float(value[0]), float(value[1]))
    if value is None or isinstance(value, int | float | complex):
        return None if value is None else complex(value)
    raise TypeError(f"a position needs an x and a y, not {described(value)}")


def described(value: Any) -> str:
    """A value in a message."""
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    return f"the text {value!r:.60}" if isinstance(value, str) else "none" if value is None else f"{value!s:.60}"


def literal(raw: Any) -> tuple[Any, Kind]:
    """The value and kind of a parameter or a factor's level, where '8 deg' is a quantity and 'STT' is text."""
    if raw == "none":
        return None, ANY
    if isinstance(raw, str):
        parsed = units.quantity(raw)
        return (parsed[0], Kind("number", parsed[1])) if parsed else (raw, TEXT)
    if isinstance(raw, list | dict):
        pairs = [literal(item) for item in (raw.values() if isinstance(raw, dict) else raw)]
        values, kind = [value for value, _ in pairs], list_of([kind for _, kind in pairs])
        return dict(zip(raw, values)) if isinstance(raw, dict) else values, kind
    return raw, ANY if raw is None else ZERO if raw == 0 else NUMBER


def for_people(value: Any, kind: Kind) -> Any:
    """A value in the unit that tables and texts use."""
    if isinstance(value, list) and kind.item:
        return [for_people(item, kind.item) for item in value]
    return units.in_usual_unit(value, kind.unit) if kind.unit and isinstance(value, float) else value
