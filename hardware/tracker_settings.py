"""What a rig says about its tracker, and what a paradigm asks of a calibration."""

from typing import Literal

from pydantic import Field, PositiveInt

from .settings import Settings
from .units import Degrees, Hertz


class TrackerSettings(Settings):
    """The eye tracker."""

    kind: Literal["eyelink", "eyelink-double", "simulated", "mouse", "none"]
    """Where gaze comes from."""
    address: str | None = None
    """The EyeLink Host PC's address. There is no default."""
    eye: Literal["left", "right"] = "right"
    """The eye to track, unless `--eye` names the other."""
    rate: Hertz = 1000.0
    """The sampling rate."""


class Calibration(Settings):
    """When and how the tracker is calibrated. Each run begins with a calibration."""

    points: Literal[5, 9, 13] = 9
    """The number of targets."""
    limit: Degrees = 1.0
    """The largest mean validation error that is accepted."""
    every: PositiveInt | None = None
    """Calibrate again after this many valid trials."""
    drift_check_every: PositiveInt | None = None
    """Check for drift after this many valid trials. Each block also begins with a check."""
    drift_limit: Degrees = 1.0
    """A larger offset in a drift check leads to a calibration."""
    after_failures: PositiveInt = 3
    """Check for drift after this many attempts in a row that failed for one of `failures`."""
    failures: list[str] = Field(default_factory=lambda: ["no_fixation", "broke_fixation"])
    """The reasons for failure that hint at drift."""
