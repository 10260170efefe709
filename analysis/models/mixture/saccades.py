"""Each trial's response, found again offline in its samples, and the rules that exclude a trial."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...errors import DataError
from ...events import engbert_mergenthaler
from ...events.kinematics import Trace, as_trace
from ...session import Session
from .. import Tables
from .generative import wrap
from .trials import checked

NEEDED = ["task", "separation", "angle", "side", "go_onset"]
OPTIONAL = ["hold_onset", "contrast", "report", "latency", "landing"]
SHORTEST_HOLD = 200.0  # ms before the go signal that are judged when the start of the hold is unknown
LONGEST_FLIGHT = 300.0  # ms after the deadline in which a saccade is still sought
SHORTEST_BLINK = 10.0  # ms. A shorter loss matters only in the response itself.
RESTING = 10.0  # ms before a saccade, over which its starting point is averaged
SETTLING = (10.0, 30.0)  # ms after a saccade's end: late enough to pass its overshoot, before any correction


@dataclass(frozen=True)
class Criteria:
    """The paper's rules, in deg and ms. A session's parameters of the same names replace them."""

    fixation_window: float = 1.5
    break_distance: float = 1.0
    deadline: float = 400.0
    eccentricity: float = 8.0  # A saccade must cover half of it.


class Response(NamedTuple):
    """`direction` is the landing point's polar angle. `broken` names the first broken rule, or is empty."""

    latency: float = math.nan
    amplitude: float = math.nan
    direction: float = math.nan
    broken: str = ""


def find_response(
    time: np.ndarray, x: np.ndarray, y: np.ndarray, go: float, hold: float = math.nan, criteria: Criteria | None = None
) -> Response:
    """The first saccade to leave the fixation window, in gaze that is in deg from the fixation point."""
    criteria = criteria or Criteria()
    hold = hold if hold < go else go - SHORTEST_HOLD
    judged = slice(*np.searchsorted(time, [hold, go + criteria.deadline + LONGEST_FLIGHT]))
    trace = as_trace(time[judged], x[judged], y[judged])
    time, gaze = trace.time, trace.x + 1j * trace.y
    if not len(time) or not time[0] <= go <= time[-1]:
        return Response(broken="no samples")
    saccades = engbert_mergenthaler(time, trace.x, trace.y)
    outside = np.abs(gaze) > criteria.fixation_window
    leaving = np.flatnonzero(outside[saccades[:, 1]])
    if not len(leaving):
        lost = _longest_loss(trace, hold, go + criteria.deadline) >= SHORTEST_BLINK
        return Response(broken="lost data" if lost else "no saccade")

    first, last = map(int, saccades[leaving[0]])
    in_flight = _longest_loss(trace, time[first] - RESTING, time[last] + SETTLING[1])
    if in_flight > 0 or _longest_loss(trace, hold, time[first]) >= SHORTEST_BLINK:
        return Response(broken="lost data")
    if last == len(time) - 1:
        return Response(broken="no samples")
    following = saccades[leaving[0] + 1 :, 0]
    since = time[last : following[0] + 1 if len(following) else None] - time[last]
    settled = gaze[last + np.flatnonzero((since >= SETTLING[0]) & (since <= SETTLING[1]))]
    end = settled.mean() if len(settled) else gaze[last]
    start = gaze[max(0, first - trace.samples(RESTING)) : max(1, first)].mean()
    flight = slice(max(0, first - 1), last + 1)
    latency, amplitude = _onset(time[flight], np.abs(gaze[flight] - start)) - go, abs(end - start)
    earlier = saccades[: leaving[0]]
    jumps = np.abs(gaze[earlier[:, 1]] - gaze[earlier[:, 0]])[time[earlier[:, 0]] < go]
    rules = {
        "too early": latency < 0 and amplitude >= criteria.eccentricity / 2,
        "broke fixation": latency < 0 or outside[:first].any() or (jumps > criteria.break_distance).any(),
        "too slow": latency > criteria.deadline,
        "too short": amplitude < criteria.eccentricity / 2,
    }
    broken = next((rule for rule, is_broken in rules.items() if is_broken), "")
    return Response(latency, amplitude, math.degrees(cmath.phase(end)), broken)


def _longest_loss(trace: Trace, start: float, stop: float) -> float:
    """The length in ms of the longest blink or gap that reaches into this time."""
    firsts, lasts = trace.time[trace.stretches()].T
    begins = np.append(trace.time[0] - trace.interval, lasts)
    ends = np.append(firsts, trace.time[-1] + trace.interval)
    return float((ends - begins - trace.interval)[(ends > start) & (begins < stop)].max(initial=0).round(3))


def _onset(time: np.ndarray, distance: np.ndarray) -> float:
    """When the eye left rest. A speed threshold is always late, by more at a lower sampling rate.

    At first the distance grows as the square of time, so 2% of the way takes half as long as 8%.
    """
    root = np.sqrt(np.maximum.accumulate(distance))
    early, later = np.interp(root[-1] * np.sqrt([0.02, 0.08]), root, time)
    return float(2 * early - later)


def measure(session: Session, options: Mapping[str, Any]) -> Tables:
    """`saccades`: a row for each attempt after practice. `excluded` is empty, or the stage and the rule."""
    trials = session.trials[~session.trials["practice"]].set_index("attempt")
    valid = trials[trials["valid"]]
    _check(valid, session)
    trials = trials.reindex(columns=list(dict.fromkeys([*trials, *NEEDED, *OPTIONAL])))
    settings = {**session.meta.get("parameters", {}), **options}
    criteria = Criteria(**{f.name: float(settings[f.name]) for f in fields(Criteria) if f.name in settings})
    # A pilot with the mouse runs with longer deadlines, and its log says by how much.
    patience = max((event.get("deadline_factor", 1) for event in session.log), default=1)
    criteria = replace(criteria, deadline=criteria.deadline * patience)
    onsets = dict(zip(valid.index, trials.loc[valid.index, ["go_onset", "hold_onset"]].to_numpy(float)))
    found = dict.fromkeys(valid.index, Response(broken="no samples"))
    for attempt, time, x, y in session.gaze():
        if attempt in onsets:
            go, hold = onsets[attempt]
            found[attempt] = find_response(time, x, y, go, hold, criteria)
    responses = pd.DataFrame(list(found.values()), valid.index, Response._fields).reindex(trials.index)
    failures = trials["failure"].fillna("invalid").to_dict()
    online = [session.excluded.get(attempt, f"online: {why}".replace("_", " ")) for attempt, why in failures.items()]
    offline = [rule and f"offline: {rule}" for rule in responses["broken"].fillna("")]
    numbers = {name: trials[name].astype(float) for name in ["separation", "contrast", "report"]}
    side = trials["side"].astype(float).fillna(1)
    table = trials[["participant", "session", "block", "task"]].assign(
        **numbers,
        latency=responses["latency"].astype(float),
        amplitude=responses["amplitude"].astype(float),
        landing=wrap(side * (responses["direction"].astype(float) - trials["angle"].astype(float))),
        online_latency=trials["latency"].astype(float),
        online_landing=trials["landing"].astype(float),
        excluded=np.where(trials["valid"], offline, online),
    )
    return {"saccades": table.reset_index().astype({"task": "str", "excluded": "str"})}


def _check(valid: pd.DataFrame, session: Session) -> None:
    if valid.empty:
        return
    try:
        checked(valid, NEEDED)
        sided = valid["side"].isin([1, -1]) | valid["separation"].isna()
        timed = valid[["angle", "go_onset"]].apply(pd.to_numeric, errors="coerce").notna().all(axis=1)
        if len(wrong := valid.index[~(sided & timed)]):
            raise DataError(f"attempt {wrong[0]} needs numbers for angle and go_onset, and a side of 1 or -1")
    except DataError as error:
        raise DataError(f"{session.path} cannot be analysed with the mixture model: {error}") from None
