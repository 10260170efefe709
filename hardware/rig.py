"""A rig: the screen, the tracker and the room in which a paradigm runs."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, field_validator, model_validator

from .settings import Settings
from .tracker_settings import TrackerSettings
from .units import Candelas, Centimetres, Hertz, Milliseconds

Pixels = Annotated[int, Field(ge=100, le=16_384)]
Level = Annotated[int, Field(ge=0, le=255)]


class Geometry(Settings):
    """A screen's size, distance and refresh rate."""

    resolution: tuple[Pixels, Pixels]
    """Width and height in pixels."""
    width: Centimetres
    """The width of the picture, not of the glass."""
    height: Centimetres
    """The height of the picture."""
    distance: Centimetres
    """From the eye to the centre of the screen."""
    refresh: Annotated[Hertz, Field(ge=20, le=2000)]
    """The refresh rate."""
    white: Candelas | None = None
    """The luminance of full white."""


class Screen(Geometry):
    """The participant's screen."""

    number: NonNegativeInt = 0
    """Which of the computer's screens it is, counted from 0."""
    gamma: Literal["srgb", "linear"] = "srgb"
    """How the screen turns levels into light: `linear` if something else has linearised it."""
    luminance: dict[Level, Candelas] | None = None
    """Photometer readings of grey, by level from 0 to 255. They replace `gamma` and `white`."""
    latch: Literal["late", "early"] = "late"
    """`late` waits for gaze until just before each refresh. `early` is for drivers that cannot keep up."""
    latch_margin: Milliseconds = 1.2
    """The least time left for the swap when latching late. It grows by itself after a miss."""
    display_lag: Milliseconds = 0.0
    """From the swap's timestamp to light, by photodiode. It is added to every refresh time."""

    @field_validator("luminance")
    @classmethod
    def _rises_from_black_to_white(cls, table: dict[int, float] | None) -> dict[int, float] | None:
        if table is None:
            return None
        if len(table) < 5 or not {0, 255} <= set(table):
            raise ValueError("needs at least five readings, among them levels 0 and 255")
        readings = sorted(table.items())
        for (darker, less), (lighter, more) in pairwise(readings):
            if more <= less:
                raise ValueError(f"level {lighter} reads no brighter than level {darker}")
        return dict(readings)

    @property
    def brightest(self) -> float | None:
        return self.luminance[255] if self.luminance else self.white


class Rig(Settings):
    """Where a paradigm runs."""

    name: str
    """The name that sessions record."""
    description: str = ""
    """One line, for `oculab list`."""
    template: bool = False
    """A template can be checked and simulated on, but not run: nobody has measured it."""
    display: Literal["fullscreen", "window", "none"] = "fullscreen"
    """Only `fullscreen` is synchronised to a real refresh. The others emulate one."""
    screen: Screen | None = None
    """Without one, the rig takes the apparatus that the paradigm declares."""
    tracker: TrackerSettings
    """The eye tracker."""
    lighting: str | None = None
    """The room's lighting, for the methods section."""
    head_restraint: str | None = None
    """Chin rest, bite bar or none, for the methods section."""
    backup: str | None = None
    """A folder that gets a verified copy of each session."""

    @model_validator(mode="after")
    def _real_gaze_needs_a_real_screen(self) -> Self:
        if self.tracker.kind == "eyelink" and self.display != "fullscreen":
            raise ValueError(
                "an EyeLink needs `display: fullscreen`, since a window's timing is only emulated"
            )
        if self.display == "fullscreen" and self.screen is None:
            raise ValueError("a fullscreen rig needs its measured `screen`")
        return self

    @property
    def is_lab(self) -> bool:
        """Whether its sessions count as real participants' data."""
        return self.display == "fullscreen" and self.tracker.kind in ("eyelink", "none") and not self.template
