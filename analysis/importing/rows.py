"""Each trial's row: its variables, its states' onsets, and whether it is valid."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import DataError
from ..recording.degrees import Viewpoint
from ..sessions.tracker_events import TrackerEvent
from ..sessions.types import Record
from .mapping import ImportMapping
from .trials import Cut
from .variables import asset_path, join_table, mapped, truth, typed


class Trial(NamedTuple):
    cut: Cut
    samples: slice
    events: list[TrackerEvent]
    """The tracker's own."""
    block: int | None
    """That of the recording in which its gaze begins."""
    eye: str | None
    view: Viewpoint | None
    has_gaze: bool
    """Also true in a file without any, whose trials still have their variables."""


def trial_rows(
    trials: list[Trial], whose: Record, mapping: ImportMapping, folder: Path, phases: Sequence[str], notes: list[str]
) -> list[Record]:
    """`whose` has the participant and the session. An asset's cell holds its path, until that is stored."""
    recorded = typed([trial.cut.variables for trial in trials], mapping, notes)
    if mapping.table:
        join_table(recorded, folder / mapping.table, whose["participant"], whose["session"], notes)
    states = dict.fromkeys([*mapping.states, *(name for trial in trials for name in trial.cut.onsets)])
    results = [row["trial_result"] for row in recorded if isinstance(row.get("trial_result"), int)]
    is_habit = len(results) > 1 and max(results) < 0
    if is_habit:
        notes.append("Every TRIAL_RESULT is negative, so that is taken for the program's habit and fails no trial.")
    pairs: list[tuple[Record, Record]] = []
    for attempt, (trial, variables) in enumerate(zip(trials, recorded), start=1):
        try:
            values = mapped(variables, mapping, trial.view)
            verdict = _verdict(values, trial, mapping, by_result=not is_habit)
            if phases and verdict["valid"] and values.get("phase") not in phases:
                raise DataError(
                    f"the paradigm needs a variable `phase` that is {' or '.join(phases)}, and it is "
                    f"{values.get('phase')!r}. Give it under `variables`"
                )
            for name, template in mapping.assets.items() if verdict["valid"] else ():
                values[name] = asset_path(template, values, folder)
        except DataError as error:
            raise DataError(f"trial {variables['trial_id']}: {error}") from None
        row = whose | {"attempt": attempt, **verdict, "eye": trial.eye}
        pairs.append((row | {f"{name}_onset": trial.cut.onsets.get(name) for name in states}, values))
    return _side_by_side(pairs)


def _side_by_side(pairs: list[tuple[Record, Record]]) -> list[Record]:
    """A variable with one of our names is kept beside ours, unless it is the same in every trial."""
    differing = {"engine"} | {
        name for ours, theirs in pairs for name in ours.keys() & theirs.keys() if str(ours[name]) != str(theirs[name])
    }
    return [
        ours
        | {
            f"recorded_{name}" if name in differing else name: value
            for name, value in theirs.items()
            if name in differing or name not in ours
        }
        for ours, theirs in pairs
    ]


def _verdict(values: Record, trial: Trial, mapping: ImportMapping, *, by_result: bool) -> Record:
    """Only a negative TRIAL_RESULT is a failure: many programs put the button pressed there."""
    for name in ("valid", "practice"):
        if name in mapping.variables and values[name] is not None and truth(values[name]) is None:
            raise DataError(f"{name} must be true or false, and is {values[name]!r}. Translate it with `values`")
    absent = next((name for name in mapping.states if name not in trial.cut.onsets), None)
    result, block = values.get("trial_result"), values.get("block")
    # In a cueing task `valid` describes the cue. It is a verdict if the mapping says so, or beside a `failure`.
    valid = truth(values.get("valid")) if "valid" in mapping.variables or "failure" in values else None
    failures = {
        str(values.get("failure") or "invalid"): valid is False,
        "trial_error": by_result and isinstance(result, int) and result < 0 and valid is None,
        "no_samples": not trial.has_gaze,
        f"no_{absent}": absent is not None,
    }
    failure = next((name for name, applies in failures.items() if applies), None)
    return {
        "block": int(block) if isinstance(block, int | float) and block % 1 == 0 else 1,
        "practice": bool(truth(values.get("practice"))),
        "valid": failure is None,
        "failure": failure,
    }
