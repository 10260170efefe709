"""What each model takes from a paradigm. This stands apart from the models, so that `check` stays quick."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool, StrictInt, TypeAdapter, ValidationError

_Number = Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)]
_Positive = Annotated[_Number, Field(gt=0)]
_NUMBER, _POSITIVE = (_Number, "a plain number from 0 up"), (_Positive, "a plain number above 0")
_COLUMNS = list[str], "a list of columns, such as `[side, latency]`"

OPTIONS: dict[str, dict[str, tuple[Any, str]]] = {
    "general": dict.fromkeys(["factors", "measures"], _COLUMNS),
    "mixture": dict.fromkeys(["fixation_window", "break_distance", "deadline", "eccentricity"], _POSITIVE),
    "uncertainty": dict.fromkeys(["saccade_speed", "fixation_speed", "window", "merge_distance"], _NUMBER),
    "pursuit": dict.fromkeys(["saccade_speed", "saccade_acceleration", "noise_ratio"], _POSITIVE),
    "qlearning": {
        "exclude_at_chance": (StrictBool, "true or false"),
        "fastest_search": _NUMBER,
        "sd_bounds": (tuple[_Number, _Positive], "two numbers, such as `[0.01, 1.5]`"),
        "estimate": (Literal["median", "mode"], "median or mode"),
        "seed": (Annotated[StrictInt, Field(ge=0)], "a whole number from 0 up"),
    },
    "decode": {"study": (Literal["viewing", "rating", "judges"], "viewing, rating or judges")},
}

# What each study's model expects a design to vary. It pools the levels of any other factor, and the report says so.
FACTORS = {
    "mixture": {"task", "separation", "contrast", "colour_pair"},
    "uncertainty": {"level", "marker_side"},
    "pursuit": {"blank_start", "blank_duration", "rotation", "tilt", "direction"},
    "qlearning": {"better_side", "distractor"},
    "decode": {"place", "task", "path"},
}


def option_faults(model: str, options: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each option that the model cannot take, and why."""
    known = OPTIONS[model]
    for name, value in options.items():
        if name not in known:
            yield name, f"The {model} model has no option {name!r}. It has: {', '.join(known)}."
            continue
        kind, expected = known[name]
        try:
            TypeAdapter(kind).validate_python(value)
        except ValidationError:
            yield name, f"{name}: expected {expected}, got {value!r:.60}."
