"""Holds what a user's generator returns against what its `gives` promises, and makes it plain."""

from collections.abc import Mapping
from math import isnan
from pathlib import PurePath
from typing import Any

import numpy as np

from ...hardware.scene.colour import Colour
from .kinds import Mistake, described
from .schema import Generator
from .shown import Lettered
from .source import MOST_DEPTH


def given_values(generator: Generator, result: Any, shown: list[Lettered]) -> dict[str, Any]:
    """Its values as a session can store them. `shown` says in which fonts a text may show them."""
    if not isinstance(result, Mapping):
        example = ", ".join(f"{name!r}: ..." for name in generator.gives)
        raise Mistake(f"{generator.code} must return a dict such as {{{example}}}, not {described(result)}")
    if missing := generator.gives.keys() - result.keys():
        raise Mistake(f"{generator.code} did not give {', '.join(sorted(missing))}")
    values = {}
    for name, promised in generator.gives.items():
        try:
            values[name] = value = _storable(result[name], [each for each in shown if name in each.names], MOST_DEPTH)
            allowed = (str, int, float) if promised == "text" else (int, float)
            if value is not None and promised != "array" and not isinstance(value, allowed):
                raise Mistake(f"it is {described(value)}, and `gives` says {promised}")
        except Mistake as mistake:
            raise Mistake(f"{generator.code} gave a faulty {name}: {mistake}") from None
    return values


def _storable(value: Any, shown_in: list[Lettered], depth: int) -> Any:
    if depth == 0:
        raise Mistake(f"it is nested more than {MOST_DEPTH} levels deep")
    if hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
        array = np.asarray(value)  # Also of pandas's columns and PIL's pictures.
        if array.ndim and array.dtype.kind in "biufc":
            return array
        value = array.tolist()
    match value:
        case None | bool() | Colour():
            return value
        case float() if isnan(value):
            return None
        case int() | float() | complex():
            if not abs(value) < 1e300:
                raise Mistake("it is not a finite number")
            return value
        case str() | PurePath():
            for shown in shown_in:
                if shown.lacking(str(value)):
                    raise Mistake(shown.refusal(str(value)))
            return str(value)
        case list() | tuple() | range():
            return [_storable(item, shown_in, depth - 1) for item in value]
        case Mapping():
            return {str(key): _storable(item, shown_in, depth - 1) for key, item in value.items()}
    raise Mistake(f"a session cannot store a {type(value).__name__}. Give numbers, text, lists or arrays")
