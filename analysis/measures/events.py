"""The events of each attempt of a session, with pursuit only where there was something to pursue.

Over a still picture, drift and noise can look like slow pursuit, and a fixation that is called pursuit is lost to
every measure of fixations.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..events import detect_events
from ..sessions.channels import deciding_eye
from ..sessions.description import Description
from ..sessions.reader import Session
from .microsaccades import MICROSACCADES, binocular_events

AFTER_MOTION = 300.0  # ms for which the eye may glide on.
# A glide is pursuit that drift and noise hardly ever imitate. Enough of them show that something moved.
SHORTEST_GLIDE, SMALLEST_GLIDE = 300.0, 2.0  # ms, deg
FEWEST_GLIDES, LEAST_GLIDING = 3, 0.1  # The share is of the time between saccades.


class SessionEvents(NamedTuple):
    by_attempt: dict[int, pd.DataFrame]
    """The table of `detect_events` for each attempt that has samples, and else any that the tracker gave."""
    pursuit_is_guessed: bool
    """Whether pursuit was detected on the evidence of the gaze alone."""


def session_events(
    session: Session, pursuit: bool | None = None, *, method: str = "adaptive", eye: str | None = None
) -> SessionEvents:
    """Detect the events in a session's gaze.

    By default pursuit is looked for while the paradigm shows a stimulus that moves. A recording without a paradigm
    gets it if its gaze glides often enough. `pursuit` set to true or false overrules both. No other `method` knows it.

    >>> events = session_events(session).by_attempt[1]
    """
    detected = _detected(session, pursuit, method, eye)
    if "recording" not in session.meta or "tracker_events" not in session.meta["streams"]:
        return detected
    if all(row["attempt"] in detected.by_attempt for row in session.attempts):
        return detected
    by_attempt = tracker_events(session, eye) | detected.by_attempt
    return detected._replace(by_attempt=dict(sorted(by_attempt.items())))


def tracker_events(session: Session, eye: str | None = None) -> dict[int, pd.DataFrame]:
    """By attempt, the tracker's own events of one eye: by default the analysed one, and for the mean the right."""
    analysed = {row["attempt"]: eye or deciding_eye(session.meta, row) for row in session.attempts}
    events = session.tracker_events
    own = events[events["eye"] == events["attempt"].map(analysed).replace("mean", "right")]
    tables = own.drop(columns="attempt").groupby(own["attempt"])
    return {int(attempt): table.reset_index(drop=True) for attempt, table in tables}


def _detected(session: Session, pursuit: bool | None, method: str, eye: str | None) -> SessionEvents:
    if method == MICROSACCADES:
        return SessionEvents(dict(binocular_events(session, eye)), False)
    if method != "adaptive":
        return SessionEvents({gaze.attempt: detect_events(*gaze[1:], method) for gaze in session.gaze(eye)}, False)
    if pursuit is None and not session.description.phases:
        return _on_evidence(session, eye)
    spans = _moving_spans(session) if pursuit is None else {}
    found = {
        attempt: detect_events(time, x, y, pursuit=spans.get(attempt, bool(pursuit)))
        for attempt, time, x, y in session.gaze(eye)
    }
    return SessionEvents(found, False)


def shows_pursuit(events: pd.DataFrame) -> bool:
    """Whether events that were detected with pursuit on are evidence that something moved."""
    slow = events[events.kind.isin(["fixation", "pursuit"])]
    glides = slow[(slow.kind == "pursuit") & (slow.duration >= SHORTEST_GLIDE) & (slow.amplitude >= SMALLEST_GLIDE)]
    return len(glides) >= FEWEST_GLIDES and glides.duration.sum() >= LEAST_GLIDING * slow.duration.sum()


def _on_evidence(session: Session, eye: str | None) -> SessionEvents:
    moving, still = {}, {}
    for attempt, time, x, y in session.gaze(eye):
        events = moving[attempt] = detect_events(time, x, y)
        still[attempt] = detect_events(time, x, y, pursuit=False) if (events.kind == "pursuit").any() else events
    is_pursuit = bool(moving) and shows_pursuit(pd.concat(moving.values()))
    return SessionEvents(moving if is_pursuit else still, is_pursuit)


def can_move(description: Description) -> bool:
    """Whether any stimulus does, of the paradigm or of one that it includes."""
    parts = [description, *description.included.values()]
    return any(stimulus.moves for part in parts for stimulus in part.stimuli.values())


def _moving_spans(session: Session) -> dict[int, list[tuple[float, float]]]:
    """When each attempt showed something that moves."""
    description = session.description
    if not can_move(description):
        return {}
    if "recording" in session.meta:  # Another program's messages need not mark the state that moves.
        return {row["attempt"]: [(-np.inf, np.inf)] for row in session.attempts}
    phases = {row["attempt"]: row.get("phase") for row in session.attempts}
    visits, spans = session.states, dict[int, list[tuple[float, float]]]()
    ends = visits.groupby("attempt")["start"].shift(-1).fillna(np.inf)
    for attempt, name, start, end in zip(visits["attempt"], visits["state"], visits["start"], ends):
        state, stimuli = description.phase(phases[attempt]).states.get(name), description.owner(phases[attempt]).stimuli
        if state and any(stimuli[each].moves for each in state.show):
            spans.setdefault(attempt, []).append((start, end + AFTER_MOTION))
    return spans
