"""What a session's JSON holds. These stay plain dicts, as users read them; docs/session-format.md says more."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

Record = dict[str, Any]
Source = Literal["eyelink", "no-tracker", "imported", "mouse", "simulated"]


class Meta(TypedDict):
    """session.json, after the upgrade step."""

    format_version: int
    participant: str
    session: int
    slot: int
    seed: int
    source: Source
    simulated: bool
    created: str
    eye: Any
    """Whose gaze `x` and `y` are: `left`, `right` or `mean`. An import without samples has None."""
    channels: NotRequired[list[str]]
    """The columns of the samples."""
    streams: list[str]
    """Those that each of its runs has."""
    continuous: NotRequired[bool]
    """Whether Oculab recorded any of its blocks without a break."""
    screen: Any
    """The screen in force, in cm and Hz. An import without a rig has None."""
    trials_planned: int
    versions: NotRequired[dict[str, str]]
    rig: NotRequired[Record]
    paradigm: NotRequired[Record]
    """As written, for the runner. An analysis reads `description`."""
    description: NotRequired[Record]
    parameters: NotRequired[Record]
    details: NotRequired[Record]
    """The participant's. Nothing that is shared may have them unless asked."""
    units: NotRequired[dict[str, str]]
    files: NotRequired[dict[str, str]]
    defaults: NotRequired[Record]
    built_ins: NotRequired[dict[str, str]]
    checksums: NotRequired[dict[str, int]]
    recording: NotRequired[Record]
    """Only an import has it: its file, header and mapping."""


class Row(TypedDict, extra_items=Any):
    """A line of trials.jsonl. Its other keys are the paradigm's own columns."""

    participant: str
    session: int
    block: int
    attempt: int
    practice: bool
    valid: bool
    failure: str | None
    engine: Record
    """What a resumed run and a replay need."""
