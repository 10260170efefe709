"""A session's valid trials, with the measures that come from its gaze."""

import numpy as np
import pandas as pd

from ...measures.drift import attempt_offsets
from ...measures.events import session_events
from ...measures.pursuit_gain import session_gains
from ...sessions.damage import DAMAGED
from ...sessions.format import run_number
from ...sessions.reader import Session
from ...study.register import registered_runs
from ..contract import VERDICTS, Tables
from .areas import with_area_measures
from .columns import CLOCK, FIRST_SACCADE, MAPPED, POINT
from .spec import GAIN, GAZE_MEASURES, General

SMALLEST_RESPONSE = 1.5  # deg, as for a paradigm's `first_latency`
_GAZE_UNITS = dict(zip(GAZE_MEASURES, ("", "deg", "ms")))


def measure(session: Session, model: General) -> Tables:
    """`measured` has the valid trials, and `tracks` every step of the staircases, excluded or not.

    `columns` has the units and origins that the description lacks, and `sessions` the description itself.
    """
    trials = session.trials[~session.trials.practice]
    if "phase" not in trials:
        trials = trials.assign(phase="main")
    asked_for = model.details_among(session.details)
    valid = trials[trials.valid].assign(**{name: session.details[name] for name in asked_for})
    events = session_events(session.only(valid.attempt), model.pursuit)
    # An import has no online measures, so it gets the first saccade of each state that its mapping names.
    states = dict(list(session.states.groupby("attempt"))) if "recording" in session.meta else {}
    offsets = attempt_offsets(session) if states else pd.DataFrame()
    rows = [
        {"attempt": each, **_whole_trial(own)}
        | (_first_saccades(own, states[each], offsets.loc[each]) if each in states else {})
        for each, own in events.by_attempt.items()
    ]
    gaze = pd.DataFrame(rows) if rows else pd.DataFrame(columns=["attempt", *GAZE_MEASURES])
    if gains := session_gains(session.only(valid.attempt), events.by_attempt):
        gaze[GAIN] = gaze.attempt.map(gains)
    about = {"participant": str(session.meta["participant"]), "pursuit_is_guessed": events.pursuit_is_guessed}
    landed = gaze.attempt[gaze.filter(regex="_first_landing_x$").notna().any(axis=1)]
    about["keeps_offset"] = any(offsets.basis[each] == "none" for each in landed)
    tables = {
        "measured": valid.merge(gaze, "left", "attempt", suffixes=("", "_offline")),
        "tracks": _tracks(session, trials),
        "columns": _columns(session, list(gaze)),
        "sessions": pd.DataFrame([about | {"description": session.description.model_dump_json()}]),
        VERDICTS: valid[["attempt"]].assign(excluded=""),
    }
    return with_area_measures(tables, session, model, events)


def _tracks(session: Session, trials: pd.DataFrame) -> pd.DataFrame:
    """A staircase stepped after every trial that was valid as it ran, whatever a rule excluded later.

    A damaged attempt's level is still known. If it had failed, it repeats the next level, which adds no reversal.
    """
    stepped = trials.attempt.isin([row["attempt"] for row in session.stored_attempts if row["valid"]])
    stepped |= (trials.failure == DAMAGED) & trials.filter(session.description.staircases).notna().all(axis=1)
    staircases = session.description.staircases.items()
    names = dict.fromkeys(column for name, each in staircases for column in (name, f"{name}_track", each.correct))
    steps = trials[stepped & bool(names)].filter(["participant", "session", "phase", "valid", *names])
    return steps.assign(is_broken=bool(names) and _has_lost_steps(session))


def _has_lost_steps(session: Session) -> bool:
    """Whether damage has taken attempts, after the opening practice, of which not even the level is known."""
    runs, trials = session.runs, session.trials
    last_run = max((run_number(run.folder) for run in runs.runs), default=0)
    if not runs.is_finished and registered_runs(session.path, session.meta) > last_run:
        return True
    known = trials.attempt[trials.filter(session.description.staircases).notna().all(axis=1)]
    practised = max(trials.attempt[trials.practice.cummin()], default=0)
    lost = {attempt for each in runs.damage for attempt in each.attempts} - set(known)
    return any(attempt > practised for attempt in lost)


def _columns(session: Session, from_gaze: list[str]) -> pd.DataFrame:
    mapping = session.meta.get("recording", {}).get("mapping", {})
    rows = [(name, unit, "") for name, unit in _GAZE_UNITS.items()]
    rows += [(name, "ms" if name.endswith("latency") else "deg", "") for name in filter(FIRST_SACCADE.match, from_gaze)]
    rows += [(f"{name}_{part}", "deg", POINT) for name in mapping.get("points", ()) for part in ("x", "y", "angle")]
    rows += [(name, "", MAPPED) for name in mapping.get("variables", ())]
    rows += [(name, "", CLOCK) for name in session.meta.get("recording", {}).get("clocks", ())]
    return pd.DataFrame(rows, columns=["name", "unit", "origin"])


def _is_saccade(events: pd.DataFrame) -> np.ndarray:
    """Among the tracker's own events, each blink comes wrapped in one."""
    is_saccade = events["kind"].to_numpy() == "saccade"
    return is_saccade & ~events["holds_blink"].to_numpy(bool) if "holds_blink" in events else is_saccade


def _whole_trial(events: pd.DataFrame) -> dict[str, float]:
    kinds = events["kind"].to_numpy()
    amplitudes = events["amplitude"].to_numpy(float)[_is_saccade(events)]
    durations = events["duration"].to_numpy(float)[kinds == "fixation"]
    number = len(amplitudes) if set(kinds) - {"blink", "lost"} else np.nan
    return dict(zip(GAZE_MEASURES, (number, _mean(amplitudes), _mean(durations))))


def _mean(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return known.mean() if len(known) else np.nan


def _first_saccades(events: pd.DataFrame, states: pd.DataFrame, offset: pd.Series) -> dict[str, float]:
    """That of each state. The tracker's offset is taken off where it lands."""
    saccades, row = events[_is_saccade(events)], {}
    for state, start, end in states[["state", "start", "end"]].to_numpy():
        found = saccades[saccades.start.between(start, end) & (saccades.amplitude > SMALLEST_RESPONSE)]
        for onset, amplitude, x, y in found[["start", "amplitude", "end_x", "end_y"]].to_numpy()[:1]:
            first = {
                "latency": onset - start,
                "amplitude": amplitude,
                "landing_x": x - offset.x,
                "landing_y": y - offset.y,
            }
            row |= {f"{state}_first_{name}": value for name, value in first.items()}
    return row
