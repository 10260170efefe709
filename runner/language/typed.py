"""Values that keep the way they were typed, and how any value is spelt in a text."""

from math import isclose
from typing import Any, Self

import numpy as np

TYPED = "$typed"
"""In a stored paradigm or trial, the key of the mapping that stands for a `Typed`."""


class Typed(str):
    """A cell such as `2.00`, `TRUE` or `none`: this text wherever it is shown, and `value` in a calculation."""

    value: Any
    is_text: bool
    """Whether its column is one of text. Then tables and generators get the text too."""

    def __new__(cls, text: str, value: Any, is_text: bool) -> Self:
        self = super().__new__(cls, text)
        self.value, self.is_text = value, is_text
        return self

    def __getnewargs__(self) -> tuple[str, Any, bool]:  # type: ignore[override]
        return str(self), self.value, self.is_text

    def __bool__(self) -> bool:
        return bool(self.value)


def value_of(value: Any) -> Any:
    """What a calculation takes."""
    return value.value if type(value) is Typed else value


def plain(value: Any, *, to_calculate: bool = False) -> Any:
    """Without any `Typed`, for whatever lies outside the language. An empty cell is None."""
    if type(value) is Typed:
        return (str(value) or None) if value.is_text and not to_calculate else value.value
    if type(value) is list:
        return [plain(item, to_calculate=to_calculate) for item in value]
    if type(value) is dict:
        return {key: plain(item, to_calculate=to_calculate) for key, item in value.items()}
    return value


def equal(a: Any, b: Any) -> bool:
    """`==`. A typed `none` equals both `none` and `'none'`, while the words `true` and `TRUE` differ."""
    if type(a) is Typed and type(b) is Typed:
        return a.strip() == b.strip() if a.is_text and b.is_text else equal(a.value, b.value)
    if type(a) is Typed:
        return equal(a.value, b) or equal(str(a), b)
    if type(b) is Typed:
        return equal(b, a)
    return a is b if a is None or b is None else bool(a == b) or differ_by_rounding(a, b)


def differ_by_rounding(a: Any, b: Any) -> bool:
    """As `2.01 s` and `2010 ms` do, in their last bit."""
    are_numbers = isinstance(a, int | float) and isinstance(b, int | float)
    return are_numbers and (isinstance(a, float) or isinstance(b, float)) and isclose(a, b, rel_tol=5e-16)


def spelt(value: Any, spec: str = "") -> str:
    """As a participant reads it. `spec` is a number's format, such as `.2f`. No number gets an exponent.

    >>> spelt(1234567.0), spelt(1 / 3), spelt(0.00005), spelt(0.5, ".0%")
    ('1234567', '0.333333', '0.00005', '50%')
    """
    if spec and isinstance(value_of(value), int | float):
        text = format(value_of(value), spec)
        return text if "e" not in text else _digits(float(text))
    if isinstance(value, int | float):
        return _digits(value)
    if isinstance(value, complex):
        return spelt([value.real, value.imag])
    if isinstance(value, list | np.ndarray):
        return ", ".join(map(spelt, value if isinstance(value, list) else value.ravel().tolist()))
    return "\N{EN DASH}" if value is None else str(value)


def _digits(number: float) -> str:
    """Six significant digits, or all those before the point."""
    if isinstance(number, int) or abs(number) >= 1e5:
        return f"{number:.0f}"
    # Rounded first, so that what is left of 0.1 + 0.2 - 0.3 is 0. Adding 0 turns -0 into 0.
    return np.format_float_positional(round(number, 12) + 0.0, precision=6, fractional=False, trim="-")
