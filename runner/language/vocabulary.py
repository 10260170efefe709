"""The names that the language itself gives a meaning."""

from typing import NamedTuple

from .kinds import ANGLE, ANY, NUMBER, POINT, SPEED, TEXT, TIME, Kind


class Builtin(NamedTuple):
    kind: Kind
    meaning: str


PUPIL, PUPIL_RESULTS = "pupil", (".pupil_mean", ".pupil_peak")
BUILTINS = {
    "slot": Builtin(NUMBER, "The participant's turn in the counterbalancing, from 1"),
    "session": Builtin(NUMBER, "The session's number, from 1"),
    "block": Builtin(NUMBER, "The block's number within its phase, from 1; 0 in practice"),
    "blocks": Builtin(NUMBER, "How many blocks the phase has"),
    "practice": Builtin(NUMBER, "True in practice"),
    "trial": Builtin(NUMBER, "One more than the number of valid trials so far in this block"),
    "index": Builtin(NUMBER, "Which of a stimulus's `copies` this is, from 0"),
    "failure": Builtin(TEXT, "Why the attempt has failed, or `none`"),
    "now": Builtin(TIME, "When the refresh being drawn will be seen"),
    "t": Builtin(TIME, "The same, counted from the present state's start"),
    "gaze": Builtin(POINT, "The newest gaze position; during a blink, the last one known"),
    "mouse": Builtin(POINT, "The mouse's position"),
    PUPIL: Builtin(NUMBER, "The [pupil's size](continuous.md#the-pupil) 60 ms ago; during a blink, the last one known"),
}
STATE_RESULTS = {
    "reached": Builtin(NUMBER, "Whether the trial got there"),
    "start": Builtin(TIME, "The refresh that first showed it"),
    "duration": Builtin(TIME, "From that refresh to the next state's first"),
    "latency": Builtin(
        TIME,
        "From that refresh to the event that ended it: a saccade's onset, a key press, the end of a `for`; "
        "`none` on a timeout",
    ),
    "detected": Builtin(TIME, "From that refresh to the sample at which the event was recognised"),
    "key": Builtin(ANY, "The key that ended it"),
    "clicked": Builtin(TEXT, "The stimulus whose click ended it"),
    "gaze": Builtin(POINT, "Gaze when it ended"),
    "mouse": Builtin(POINT, "The mouse when it ended"),
    "mouse_moved": Builtin(NUMBER, "Whether the mouse has moved during it"),
    "origin": Builtin(POINT, "Where the saccade that ended it began"),
    "landing": Builtin(POINT, "Where that saccade ended, once `saccade_ends` has seen it"),
    "amplitude": Builtin(ANGLE, "From its origin to its landing"),
    "first_latency": Builtin(TIME, "From its start to its first saccade of over 1.5 deg, whatever ended it"),
    "first_landing": Builtin(POINT, "Where that first saccade landed"),
    "peak_speed": Builtin(SPEED, "Its highest speed"),
    "pupil_mean": Builtin(NUMBER, "The pupil's mean size during the state, without blinks"),
    "pupil_peak": Builtin(NUMBER, "Its largest size"),
}
WHILE_IT_LASTS = ("mouse_moved", "first_latency", "first_landing", "pupil_mean", "pupil_peak")
"""The results that can change before their state has ended."""
_OF_A_FILE = {
    "start": Builtin(TIME, "When a sound or video starts; `none` until a state shows it. Its `moments` count likewise"),
    "end": Builtin(TIME, "When it will end, if it is left to play"),
    "duration": Builtin(TIME, "The length of its file"),
    "time": Builtin(TIME, "How far it has got at the refresh being drawn"),
}
STIMULUS_RESULTS = {
    "beep": {"start": Builtin(TIME, "When a beep starts, which may be after its state does")},
    "sound": _OF_A_FILE,
    "video": _OF_A_FILE | {"frame": Builtin(NUMBER, "A video's frame at that refresh, from 0")},
    "slider": {
        "value": Builtin(NUMBER, 'A slider\'s reading; `none` before a click and after "?"'),
        "answered": Builtin(NUMBER, 'Whether the slider or its "?" was clicked'),
    },
    "area": {
        "dwell": Builtin(TIME, "How long the eye has looked at an area, without saccades, in the states that show it"),
        "entered": Builtin(TIME, "When the first such look of 30 ms or more began; subtract a state's `start`"),
    },
}
REGION_PLACES = {
    "at": Builtin(POINT, "The middle of a text's region, with the space before it. It also has `dwell` and `entered`"),
    "left": Builtin(ANGLE, "Its left edge, as an x"),
    "right": Builtin(ANGLE, "Its right edge"),
    "top": Builtin(ANGLE, "Its top edge, as a y"),
    "bottom": Builtin(ANGLE, "Its bottom edge"),
    "boundary": Builtin(ANGLE, "The edge by which a reader enters it: `left`, or `right` in text from right to left"),
}
COLUMNS = {
    "participant",
    "attempt",
    "valid",
    "phase",
    "planned",
    "engine",
    "missed_refreshes",
    "longest_gap",
    "lost_samples",
}
"""Oculab's own columns of `.trials`, besides the names above and each state's onset."""
TIMING_COLUMNS = {"scan_start", "scheduled_time", "onset_error"}
"""Further ones, in a continuous block."""
ENGINE_FAILURES = ("too_early", "blink", "timed_out", "skipped")
