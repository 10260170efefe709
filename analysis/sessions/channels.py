"""Which eyes a session's samples are of, and how an EyeLink file's columns become its channels."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from .format import CHANNELS, channels_of
from .types import Meta, Record

if TYPE_CHECKING:
    from ..recording.degrees import Viewpoint

SIDES = ("left", "right")
CLOCKS = ("time", "tracker_time")

Channels = dict[str, np.ndarray]
"""Samples, as an array for each channel."""


def measures(channels: Iterable[str]) -> list[str]:
    """Those of the deciding gaze. Where there are two eyes, each has the same again, as `left_x` and so on."""
    return [name for name in channels if name not in CLOCKS and name.partition("_")[0] not in SIDES]


def with_each_eye(channels: tuple[str, ...] = CHANNELS) -> tuple[str, ...]:
    return (*channels, *(f"{side}_{name}" for side in SIDES for name in measures(channels)))


def has_two_eyes(meta: Meta) -> bool:
    return "left_x" in channels_of(meta)


def channel_of(meta: Meta, eye: str | None, measure: str) -> str:
    """The channel that holds this measure of one eye, or with None of the deciding gaze."""
    return f"{eye}_{measure}" if eye and has_two_eyes(meta) else measure


def deciding_eye(meta: Meta, row: Mapping[str, Any]) -> str | None:
    """Whose gaze an attempt's `x` and `y` are. An import's rows say so, but elsewhere `eye` is the paradigm's own."""
    return ("recording" in meta and row.get("eye")) or meta.get("eye")


def recorded_eyes(meta: Meta, row: Mapping[str, Any]) -> tuple[str, ...]:
    """Those of one attempt. Another program's recording may change them from trial to trial."""
    if has_two_eyes(meta):
        return tuple(row.get("engine", {}).get("eyes", SIDES))
    return (eye,) if (eye := deciding_eye(meta, row)) else ()


def log_of_eye(log: list[Record], eye: str | None) -> list[Record]:
    """The log with one eye's own validations and drift checks in place of the deciding gaze's."""
    if eye is None:
        return log
    return [event | event.get("eyes", {}).get(eye, {}) for event in log if eye in event.get("eyes", (eye,))]


def from_recording(
    columns: Mapping[str, np.ndarray], view: "Viewpoint", deciding: str, channels: Iterable[str]
) -> Channels:
    """`columns` are a recording's, in pixels and on the tracker's clock. A channel that they lack is NaN.

    As during a trial, the mean of two eyes is lost whenever either is.
    """
    found = dict(columns) | {"tracker_time": columns["time"]}
    for x, y in ((f"{side}_x", f"{side}_y") for side in SIDES if f"{side}_x" in columns):
        found[x], found[y] = view.degrees(columns[x], columns[y])

    def values(name: str) -> np.ndarray:
        return found[name] if name in found else np.full(len(found["time"]), np.nan)

    for name in measures(channels):
        if deciding == "mean":
            found[name] = (values(f"left_{name}") + values(f"right_{name}")) / 2
        else:
            found[name] = values(f"{deciding}_{name}")
    return {name: values(name) for name in channels}


def recording_columns(deciding: str, channels: Iterable[str]) -> set[str]:
    """Those that `from_recording` reads, if the recording has them."""
    sides = SIDES if deciding == "mean" else (deciding,)
    return {*channels, *(f"{side}_{name}" for side in sides for name in measures(channels))}
