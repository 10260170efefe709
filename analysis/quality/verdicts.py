"""Holds what the engine decided during a trial against the events that are found afterwards.

The engine sees each sample once, as it comes. Offline there is the whole trace, so a spike, a lid or a
saccade just under the live thresholds can be told from the real thing.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..defaults import SACCADE
from ..events.kinematics import median
from ..models import load_model
from ..session import Gaze, Session
from ..session_format import Record

NEAR = 40.0  # ms between an online decision and the offline event that explains it
HOLD = 150.0  # ms at the end of a fixation that show its offset
CLEARLY = 1.25  # An offline saccade must exceed the online distance by this factor to contradict it.

# The models with offline rules of their own, and the table in which each says why it `excluded` a trial.
MODEL_TABLES = {"mixture": "saccades", "pursuit": "pursuit_trials"}


class Events(NamedTuple):
    saccades: np.ndarray  # Rows of start, end, duration, amplitude and peak speed.
    blinks: np.ndarray  # Rows of start and end.


class Judge:
    def __init__(self, session: Session) -> None:
        self._paradigm = session.meta.get("paradigm") or {}
        self._parameters = session.meta.get("parameters") or {}
        self._rows = {row["attempt"]: row for row in session.attempts}
        self._visits = defaultdict(list)
        if session.meta.get("recording") is None:  # An imported trial's states were never judged by our engine.
            for visit in session.states.itertuples():
                self._visits[visit.attempt].append(visit)

    def difference(self, gaze: Gaze, events: Events) -> str:
        """Why the offline verdict differs, or ""."""
        row = self._rows[gaze.attempt]
        for visit, ways, taken in self._course(gaze.attempt):
            if row["valid"]:
                reason = self._overlooked(visit, ways, events) or _unfounded(visit, taken, gaze, events)
            else:
                reason = taken.get("fail") == row["failure"] and _unfounded(visit, taken, gaze, events)
            if reason:
                return f"{reason} in {visit.state}"
        return ""

    def fixation_offset(self, gaze: Gaze) -> tuple[float, float]:
        """Where gaze was when the engine first held it to a stimulus at the centre."""
        for visit, ways, taken in self._course(gaze.attempt):
            guarded = [way.get("gaze_leaves") for way in ways if way.get("fail") and visit.end - visit.start > HOLD]
            held = [] if taken.get("fail") else [taken.get("gaze_on")] if "for" in taken else guarded
            if any(map(self._is_central, filter(None, held))):
                rows = slice(*gaze.time.searchsorted([visit.end - HOLD, visit.end - NEAR]))
                if (tracked := np.isfinite(gaze.x[rows] + gaze.y[rows])).any():
                    return median(gaze.x[rows][tracked]), median(gaze.y[rows][tracked])
        return math.nan, math.nan

    def _is_central(self, name: str) -> bool:
        stimulus = self._paradigm.get("stimuli", {}).get(name)
        return stimulus is not None and not re.search(r"\w", re.sub("deg|0", "", str(stimulus.get("at", ""))))

    def _course(self, attempt: int) -> Iterator[tuple[Any, list[Record], Record]]:
        """Each visit to a state, with the state's ways out and the one taken."""
        phase = self._paradigm.get("phases", {}).get(self._rows[attempt].get("phase"), self._paradigm)
        for visit in self._visits[attempt]:
            ways = phase.get("trial", {}).get(visit.state, {}).get("until", [])
            yield visit, ways, ways[int(visit.exit) - 1] if 0 < visit.exit <= len(ways) else {}

    def _overlooked(self, visit: Any, ways: list[Record], events: Events) -> str:
        """Something that would have failed the attempt in this state."""
        for way in ways:
            if not way.get("fail") or {"if", "after", "gaze_on", "gaze_leaves"} & set(way):
                continue
            # Only events well inside the state: at its edges the engine's own rules on timing decide.
            start, end = visit.start + NEAR, visit.end - NEAR
            if way.get("blink") and len(_within(events.blinks, start, end)):
                return "a blink"
            if (rule := _saccade_rule(way)) is not None and "from" not in rule:
                amplitudes = _within(events.saccades, start, end)[:, 3]
                if (amplitudes > CLEARLY * self._degrees(rule.get("distance", SACCADE["distance"]))).any():
                    return f"a saccade of {np.nanmax(amplitudes):.1f} deg"
        return ""

    def _degrees(self, distance: Any) -> float:
        """A stated distance, or a parameter. No saccade is held against any other expression."""
        if isinstance(value := self._parameters.get(distance), int | float):
            return value
        match = re.fullmatch(r"(\d+\.?\d*) ?(deg|°)", str(distance))
        return float(match[1]) if match else math.inf


def _saccade_rule(way: Record) -> Record | None:
    rule = way.get("saccade_starts")
    return {} if rule is True else rule if isinstance(rule, dict) else None


def _unfounded(visit: Any, way: Record, gaze: Gaze, events: Events) -> str:
    """Whether the event on which the engine left this state is missing offline."""
    start, end = visit.end - NEAR, visit.end + NEAR
    # The recording of a failed attempt may stop before the movement does, which leaves nothing to judge.
    if _saccade_rule(way) is None or not gaze.time[-1] > end or len(_touching(events.saccades, start, end)):
        return ""
    if len(_touching(events.blinks, start, end)):
        return "" if way.get("fail") else "a blink taken for a saccade"
    return "no saccade where one was detected"


def _within(events: np.ndarray, start: float, end: float) -> np.ndarray:
    return events[(events[:, 0] >= start) & (events[:, 1] <= end)]


def _touching(events: np.ndarray, start: float, end: float) -> np.ndarray:
    return events[(events[:, 1] >= start) & (events[:, 0] <= end)]


def model_exclusions(session: Session) -> dict[int, str]:
    """The valid attempts that the study's own model leaves out, with its reasons."""
    options = dict((session.meta.get("paradigm") or {}).get("analysis") or {})
    if (name := options.pop("model", None)) not in MODEL_TABLES:
        return {}
    table = load_model(name).measure(session, options).get(MODEL_TABLES[name])
    valid = set(session.trials.loc[session.trials["valid"], "attempt"])
    pairs = () if table is None else zip(table["attempt"], table["excluded"])
    return {
        int(attempt): f"{reason.removeprefix('offline: ')}, by the {name} model"
        for attempt, reason in pairs
        if reason and attempt in valid
    }
