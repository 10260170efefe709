"""The functions that an expression may call. Nothing else of Python can be reached."""

import cmath
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...hardware.colour import Colour, from_lch, from_srgb
from .kinds import ANGLE, ANY, COLOUR, LIST, NUMBER, POINT, RATE, SPEED, TEXT, ZERO, Kind, Mistake, common, require

LONGEST_SEQUENCE = 100_000
SAME, ITEM = Kind("same"), Kind("item")  # Numbers in any one unit; and whatever the first argument holds.


class Function(NamedTuple):
    usage: str
    meaning: str
    takes: tuple[Kind, ...]
    gives: Kind
    call: Callable[..., Any]
    needs: str | None = None
    """A hidden value of the scope, which is passed first."""

    def kind(self, arguments: Sequence[Kind]) -> Kind:
        if len(arguments) != len(self.takes):
            raise Mistake(f"write it as `{self.usage}`")
        same = ZERO
        for found, expected in zip(arguments, self.takes):
            if expected == SAME:
                same = common(same, found)
            else:
                require(found, expected)
        if self.call in (round, math.floor) and same in (SPEED, RATE):
            raise Mistake("divide a speed or rate by its unit first, as in `round(speed / 1 deg/s)`")
        if self.gives == ITEM:
            return arguments[0].item or ANY
        return same if self.gives == SAME else arguments[0] if self.gives == LIST else self.gives


def _sequence(first: float, last: float) -> list[int]:
    if last - first > LONGEST_SEQUENCE:
        raise Mistake(f"a sequence may have at most {LONGEST_SEQUENCE:,} numbers")
    return list(range(round(first), round(last) + 1))


def _lch(note: Callable[[str], None], lightness: float, chroma: float, hue: float) -> Colour:
    if not (0 <= lightness <= 100 and 0 <= chroma <= 200):
        raise Mistake("lightness runs from 0 to 100, and chroma from 0 to 200")
    colour, fitted = from_lch(lightness, chroma, hue)
    if fitted < chroma:
        note(f"lch({lightness:g}, {chroma:g}, {hue:g}) is outside sRGB: its chroma is reduced to {fitted:.1f}.")
    return colour


def _shuffled(rng: np.random.Generator, items: Sequence[Any]) -> list[Any]:
    return [items[index] for index in rng.permutation(len(items))]


RNG, NOTE, FILE = "(rng)", "(note)", "(file)"  # No user's name has brackets.

_ALL = [
    Function("xy(x, y)", "A position; `[x, y]` in YAML is the same", (ANGLE, ANGLE), POINT, complex),
    Function(
        "polar(distance, direction)",
        "A position; directions run anticlockwise from rightward",
        (ANGLE, ANGLE),
        POINT,
        lambda distance, direction: cmath.rect(distance, math.radians(direction)),
    ),
    Function("x(position)", "Its horizontal part", (POINT,), ANGLE, lambda point: point.real),
    Function("y(position)", "Its vertical part", (POINT,), ANGLE, lambda point: point.imag),
    Function("length(position)", "Its distance from the centre", (POINT,), ANGLE, abs),
    Function("direction(position)", "From -180 to 180 deg", (POINT,), ANGLE, lambda p: math.degrees(cmath.phase(p))),
    Function(
        "wrap(angle)", "The same direction, from -180 to 180 deg", (ANGLE,), ANGLE, lambda a: (a + 180) % 360 - 180
    ),
    Function("sin(angle)", "Sine", (ANGLE,), NUMBER, lambda angle: math.sin(math.radians(angle))),
    Function("cos(angle)", "Cosine", (ANGLE,), NUMBER, lambda angle: math.cos(math.radians(angle))),
    Function("sqrt(number)", "Square root", (NUMBER,), NUMBER, lambda n: math.sqrt(n) if n >= 0 else None),
    Function("exp(number)", "Exponential", (NUMBER,), NUMBER, math.exp),
    Function("log(number)", "Natural logarithm", (NUMBER,), NUMBER, lambda n: math.log(n) if n > 0 else None),
    Function("abs(value)", "Its size", (SAME,), SAME, abs),
    Function("sign(value)", "-1, 0 or 1", (SAME,), NUMBER, lambda value: (value > 0) - (value < 0)),
    Function("round(value)", "The nearest whole number", (SAME,), SAME, round),
    Function("floor(value)", "The whole number at or below it", (SAME,), SAME, math.floor),
    Function("min(a, b)", "The smaller", (SAME, SAME), SAME, min),
    Function("max(a, b)", "The larger", (SAME, SAME), SAME, max),
    Function("count(list)", "How many items it has", (LIST,), NUMBER, len),
    Function(
        "sequence(first, last)",
        "Whole numbers, both ends included",
        (NUMBER, NUMBER),
        Kind("list", item=NUMBER),
        _sequence,
    ),
    Function(
        "without(list, other)",
        "The items that the other list lacks",
        (LIST, LIST),
        LIST,
        lambda items, others: [item for item in items if item not in others],
    ),
    Function(
        "lch(lightness, chroma, hue)",
        "A CIE LCh colour; out of gamut, chroma is reduced",
        (NUMBER,) * 3,
        COLOUR,
        _lch,
        NOTE,
    ),
    Function("rgb(red, green, blue)", "An sRGB colour, each from 0 to 255", (NUMBER,) * 3, COLOUR, from_srgb),
    Function("grey(share)", "Grey with this share of white's luminance", (NUMBER,), COLOUR, lambda s: Colour(s, s, s)),
    Function(
        "file(name)",
        "The full path of a file or folder, for a generator",
        (TEXT,),
        TEXT,
        lambda find, name: str(find(name)),
        FILE,
    ),
    Function(
        "uniform(low, high)",
        "Random, evenly spread",
        (SAME, SAME),
        SAME,
        lambda rng, a, b: a + (b - a) * rng.random(),
        RNG,
    ),
    Function(
        "normal(mean, sd)", "Random, Gaussian", (SAME, SAME), SAME, lambda rng, mean, sd: rng.normal(mean, sd), RNG
    ),
    Function(
        "exponential(mean)", "Random, with a flat hazard", (SAME,), SAME, lambda rng, mean: rng.exponential(mean), RNG
    ),
    Function("chance(probability)", "Randomly true", (NUMBER,), NUMBER, lambda rng, p: rng.random() < p, RNG),
    Function(
        "choice(list)", "One item at random", (LIST,), ITEM, lambda rng, items: items[rng.integers(len(items))], RNG
    ),
    Function("shuffled(list)", "Its items in random order", (LIST,), LIST, _shuffled, RNG),
]

FUNCTIONS = {function.usage.partition("(")[0]: function for function in _ALL}
