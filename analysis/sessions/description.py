"""What a session's paradigm is, resolved: all that an analysis may know of it.

The runner writes this into session.json, with every default filled in. Numbers are in the units of tables: deg,
ms, deg/s and Hz. What can differ from trial to trial, such as a position, is in each attempt's `Arrangement`.
"""

import re
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from ..words import suggestion

MAIN_PHASE = "main"
MOST_LEVELS = 12  # A column of a trial list with more levels than this names items, not conditions.
CHANGE_LAG, FALSE_CHANGE = "change_lag", "false_change"  # What a state with a boundary records, after its name.
BETWEEN_CHOICES = "; "  # In the answer to a question that takes several.
ITEM_NAMES = ("item", "items", "item_id", "item_no", "item_number")

Origin = Literal[
    "counterbalance",
    "per_participant",
    "per_session",
    "per_block",
    "factors",
    "conditions",
    "lists",
    "balance",
    "variables",
    "staircases",
    "draw",
    "positions",
    "generate",
    "record",
]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Column(_Part):
    """A column of `.trials` that the paradigm names. A position is two, `NAME_x` and `NAME_y`."""

    origin: Origin
    """The key of the paradigm under which it stands."""
    unit: str = ""
    words: str = ""
    """What the paradigm's `describe` calls it."""
    levels: list[Any] = []
    """Its values in the paradigm's order, as far as the paradigm lists them."""
    formula: str = ""
    """As written, for people to read."""
    uses: list[str] = []
    """The names that it depends on, directly or through others."""
    random: bool = False
    """Whether it depends on a random draw."""
    is_direction: bool = False
    """Whether it comes from `direction(...)` or `wrap(...)`, so that it may wrap round."""


class Exit(_Part):
    """A line under `until`. Its numbers are in each attempt's `Arrangement`."""

    event: str
    """The key that names its event, such as `saccade_starts`; `gaze` for a window alone, or `time`."""
    then: str
    """The state that it leads to, or `end`."""
    fail: str | None = None
    gaze_on: str | None = None
    gaze_leaves: str | None = None
    keys: list[str] = []
    has_after: bool = False
    has_origin: bool = False
    """Whether a saccade's distance counts from a stated place, and not from where it began."""
    conditional: bool = False
    """Whether it has an `if`."""


class State(_Part):
    show: list[str] = []
    exits: list[Exit] = []


class Question(_Part):
    ask: str
    """Its wording, as written."""
    type: str
    choices: list[str] = []


class Stimulus(_Part):
    type: str
    moves: bool = False
    """Whether it, or something within it, can move while it is shown."""
    uses: list[str] = []
    """The names that stand in its definition."""
    regions: list[str] = []
    """Of a text."""
    moments: list[str] = []
    """Of a sound or a video. Each is a message, `NAME.MOMENT`."""
    questions: dict[str, Question] = {}
    """Of a form, by their columns."""


class Staircase(_Part):
    method: Literal["up_down", "quest"] = "up_down"
    correct: str | None = None
    """The column that says whether a trial was."""
    guess: float | None = None
    """The share that is correct by chance, if that is known."""
    scale: Literal["linear", "log"] = "linear"
    down: int | None = None
    up: int | None = None
    """The correct and the wrong answers in a row that make a step, if that is known."""
    per: str | None = None
    """The column that tells its tracks apart."""
    code: str | None = None
    """The user's own procedure, if it is no up-down staircase."""


class Lists(_Part):
    """A participant gets one list of the phase's items."""

    factors: list[str]
    """The columns of the table that are conditions, if the paradigm names them."""
    filler: str
    """The column that is true of the trials which are not to be analysed."""


class Phase(_Part):
    states: dict[str, State] = {}
    columns: dict[str, Column] = {}
    items: list[str] = []
    """The columns that name a trial's item, such as its word or picture. The first tells the items apart."""
    lists: Lists | None = None

    @property
    def factors(self) -> list[str]:
        """What the design varies on purpose within a participant, without the items."""
        found = [name for name, column in self.columns.items() if name not in self.items and _is_factor(column)]
        if self.lists and self.lists.factors:
            return [*self.lists.factors, *(name for name in found if self.columns[name].origin != "conditions")]
        return found


def _is_factor(column: Column) -> bool:
    if column.origin == "conditions":
        return 1 < len(column.levels) <= MOST_LEVELS
    if column.origin in ("per_session", "per_block"):
        return len(column.levels) > 1 or not column.random
    return column.origin == "factors" and len(column.levels) != 1


class Description(_Part):
    """A paradigm as an analysis sees it. That of an import which names no paradigm is empty.

    >>> session.description.phases["main"].factors
    ['task', 'separation', 'colour_pair']
    """

    name: str = ""
    title: str = ""
    reference: str = ""
    sessions: int = 1
    parameters: dict[str, Any] = {}
    phases: dict[str, Phase] = {}
    """A paradigm without `phases` has one, called `main`."""
    stimuli: dict[str, Stimulus] = {}
    staircases: dict[str, Staircase] = {}
    details: list[str] = []
    """The names of the participant's details, which are no columns of `.trials`."""
    analysis: dict[str, Any] = {}
    """The model's name under `model`, and its options."""
    calibration: str = ""
    """The rules for calibration and drift checks, in words."""
    validation_limit: float | None = None
    drift_limit: float | None = None
    included: dict[str, "Description"] = {}
    """The paradigms that it includes, each with its own phases, stimuli, staircases and analysis."""

    @property
    def columns(self) -> dict[str, Column]:
        """Those of all phases."""
        return {name: column for phase in self.phases.values() for name, column in phase.columns.items()}

    @property
    def between(self) -> list[str]:
        """The factors that differ between participants."""
        return [name for name, column in self.columns.items() if column.origin == "counterbalance"]

    @property
    def boundaries(self) -> list[str]:
        """The states that a boundary ends."""
        states = [each for phase in self.phases.values() for each in phase.states.items()]
        return list(dict.fromkeys(name for name, state in states for exit in state.exits if exit.event == "boundary"))

    @property
    def units(self) -> dict[str, str]:
        lags = {f"{state}_{CHANGE_LAG}": "ms" for state in self.boundaries}
        return lags | {name: column.unit for name, column in self.columns.items() if column.unit}

    def is_questionnaire(self, phase: str) -> bool:
        """Whether this phase only puts a form's questions, and varies nothing."""
        own, stimuli = self.phase(phase), self.owner(phase).stimuli
        shown = [stimuli[name] for state in own.states.values() for name in state.show if name in stimuli]
        is_plain = all(each.questions or each.type == "text" for each in shown) and not (own.factors or own.items)
        return is_plain and any(each.questions for each in shown)

    def moment_fault(self, moment: str) -> str | None:
        """Why this cannot be a moment of its sounds, where it is meant as one."""
        known = [f"{name}.{each}" for name, stimulus in self.stimuli.items() for each in stimulus.moments]
        name = re.split(r"[ +-]", moment)[0]
        if not known or name in known or "*" in name or any(name in phase.states for phase in self.phases.values()):
            return None
        if name in self.columns and name != "response":
            return f"{name!r} is a column, and no moment. Choose from: {', '.join(known)}."
        if name.partition(".")[0] in {each.partition(".")[0] for each in known}:
            return f"there is no moment {name!r}.{suggestion(name, known)}"
        return None

    def with_table_names(self, options: Any) -> Any:
        """A model's options, in which the paradigm's own `valid` has become its column, `recorded_valid`."""
        if isinstance(options, dict):
            return {key: self.with_table_names(value) for key, value in options.items()}
        if isinstance(options, list):
            return [self.with_table_names(value) for value in options]
        renamed = f"recorded_{options}"
        return renamed if renamed in self.columns or f"{renamed}_x" in self.columns else options

    def owner(self, phase: str | None) -> "Description":
        """The paradigm that says what this phase's stimuli are: an included one, or else itself."""
        return next((each for each in self.included.values() if phase in each.phases), self)

    def part(self, label: str) -> "Description":
        """An included paradigm, or for the empty label all that is not included."""
        own = {name: phase for name, phase in self.phases.items() if self.owner(name) is self}
        return self.included[label] if label else self.model_copy(update={"phases": own, "included": {}})

    def phase(self, name: str | None) -> Phase:
        """The phase that an attempt's row names. An import's row may name none."""
        return self.phases.get(name or MAIN_PHASE) or Phase()
