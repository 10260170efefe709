"""One attempt's entry on the page: its samples, states and inputs, and why it ended as it did."""

import base64
import json
import math
import zlib
from itertools import chain
from typing import Any

import numpy as np

from ...analysis.sessions.types import Record, Row
from ...hardware.trackers.samples import gaze_points
from ..describing.wording import exit_in_words
from ..engine.exits import LONGEST_BLINK
from ..engine.trial import Trial
from ..engine.visit import Visit
from ..replay import Stored
from ..run.attempt import state_rows
from .film import STEP, TICK, Film, steps
from .scenery import Scenery

FARTHEST = 180.0  # deg

_FROM_OUTSIDE = ("interrupted", "skipped", "paradigm_error")
_OWN_REASONS = {
    "too_early": "A saccade began too early, {when}.",
    "blink": "The pupil was lost just after gaze had moved, so that movement was the lid and not the eye.",
    "timed_out": "The attempt ran into the paradigm's time limit.",
    "paradigm_error": "Something in the paradigm could not be worked out.",
    "skipped": "The operator skipped it.",
    "interrupted": "It was broken off, by the operator, a lost link or a crash.",
}


def attempt_entry(stored: Stored, film: Film | None, scenery: Scenery | None = None, warning: str = "") -> Record:
    """What the list of attempts shows, and under `tracks` the rest, which the page unpacks when it is needed."""
    record, streams = stored.record, stored.streams
    time, x, y = np.fromiter(chain.from_iterable(gaze_points(streams.samples)), float).reshape(-1, 3).T
    x, y = x - stored.offset.real, y - stored.offset.imag  # As the engine judged it.
    refreshes = np.array([frame.time for frame in streams.frames])
    starts = [state[1] for state in stored.states]
    zero = float(refreshes[0]) if len(refreshes) else min([*time[:1].tolist(), *starts], default=0.0)
    trial = film.trial if film else None

    def since(moment: float | None) -> float | None:
        return None if moment is None else round(moment - zero, 2)

    exits = [_exit_taken(visit) for visit in trial.visits] if trial and _agrees(stored, film) else []
    lost = ~np.isfinite(x + y)
    # A lost sample repeats the last position, which costs nothing to store.
    held = np.maximum.accumulate(np.where(lost, 0, np.arange(len(x))))
    why, moment = _why(record, trial if exits else None)
    tracks = {
        "time": steps(time - zero, TICK),
        **{
            name: steps(np.nan_to_num(axis[held]).clip(-FARTHEST, FARTHEST), STEP)
            for name, axis in (("x", x), ("y", y))
        },
        "lost": steps(np.flatnonzero(lost), 1),
        "refreshes": steps(refreshes - zero, TICK),
        "missed": [since(frame.time) for frame in streams.frames if frame.missed],
        "states": [
            {"name": name, "start": since(start), "end": since(end), "detected": since(detected), "way": exit}
            for (name, start, end, detected, _), exit in zip(stored.states, exits or [""] * len(starts))
        ],
        "inputs": [
            (
                since(at),
                kind,
                key,
                *(round(value, 2) if math.isfinite(value or 0) else 0 for value in (left or 0, up or 0)),
            )
            for at, kind, key, left, up, _ in streams.inputs
        ],
        "values": [(name, _text(value)) for name, value in record.items() if _is_shown(name, value)],
        "why": why,
        "failedAt": since(moment),
        "warning": warning or _warning(stored, film),
        **(film.tracks(zero) if film else {}),
        **(scenery.tracks(zero) if scenery else {}),
    }
    packed = zlib.compress(json.dumps(tracks, separators=(",", ":")).encode(), 4)
    return {
        **{name: record.get(name) for name in ("attempt", "phase", "block", "practice", "failure")},
        "tracks": base64.b64encode(packed).decode(),
    }


def _is_shown(name: str, value: Any) -> bool:
    return value is not None and name not in ("engine", "participant", "session") and not name.endswith("_onset")


def _text(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _agrees(stored: Stored, film: Film | None) -> bool:
    if not (film and film.trial) or film.states != [frame.state for frame in stored.streams.frames]:
        return False
    if stored.record["engine"].get("finished") and state_rows(film.trial) != stored.states:
        return False
    return stored.record["failure"] in (film.trial.failure, *_FROM_OUTSIDE)


def _warning(stored: Stored, film: Film | None) -> str:
    if film and film.mistake:
        return f"The replay stops at a mistake in the paradigm: {film.mistake}"
    if film and not _agrees(stored, film):
        return "The replay differs from what was stored, so do not trust this scene. Run `oculab replay --verify`."
    return ""


def _ended_by_loss(visit: Visit) -> bool:
    """Gaze that stays lost counts as having left its window, and the attempt may then be called a blink."""
    left = visit.taken and visit.taken.spec.gaze_leaves
    return bool(left) and (visit.detected_at or 0) - (visit.end or 0) >= LONGEST_BLINK - TICK


def _exit_taken(visit: Visit) -> str:
    """The line by which a state was left, with this attempt's own durations and radii."""
    if not (exit := visit.taken):
        return ""
    if _ended_by_loss(visit):
        return f"gaze was lost, and stayed so for {LONGEST_BLINK:g} ms"
    return exit_in_words(exit)


def _why(record: Row, trial: Trial | None) -> tuple[str, float | None]:
    """The reason for a failure in words, and its time if it has one."""
    if not (failure := record["failure"]):
        return "", None
    if not trial and failure not in _FROM_OUTSIDE:
        return "", None
    visits = [visit for visit in trial.visits if visit.taken] if trial else []
    for visit in visits:
        if (
            trial
            and visit.taken
            and (visit.taken.spec.fail == failure or (failure == "blink" and _ended_by_loss(visit)))
        ):
            moment = visit.start if visit.end is None else visit.end
            return f"At {_when(visit, moment)}, {_exit_taken(visit)}.{_detection(visit)}", _opening(visit)
    if failure not in _OWN_REASONS:
        return "A line of the paradigm failed it, in a state that was never on the screen.", None
    moves = [visit for visit in visits if visit.taken and visit.taken.spec.by_gaze]
    if not (moves and failure in ("too_early", "blink")):
        return _OWN_REASONS[failure].format(when="before its state was shown"), None
    last = moves[-1]
    why = _OWN_REASONS[failure].format(when=_when(last, last.end))
    if failure == "too_early" and last.taken:
        why += f" The earliest allowed is {last.taken.earliest:.0f} ms."
    return why + _detection(last), _opening(last)


def _when(visit: Visit, moment: float | None) -> str:
    after = (moment or 0) - (visit.start or 0)
    return f"{abs(after):.0f} ms {'into' if after >= 0 else 'before'} “{visit.name}”"


def _opening(visit: Visit) -> float | None:
    """The moment at which a failure is shown: for an eye movement its detection, when gaze was where the page says."""
    if visit.taken and visit.taken.spec.by_gaze and not _ended_by_loss(visit):
        return visit.detected_at
    return visit.start if visit.end is None else visit.end


def _detection(visit: Visit) -> str:
    moment, gaze = _opening(visit), visit.ending.gaze
    later = "" if visit.end is None or moment in (None, visit.end) else f" It was detected {_when(visit, moment)}."
    return later if gaze is None else f"{later} Gaze was last seen at ({gaze.real:.1f}, {gaze.imag:.1f}) deg."
