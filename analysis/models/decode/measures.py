"""From one session to small tables: features, fixations and pictures, or ratings, or judgements."""

import io
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from ...errors import DataError
from ...events import detect_events
from ...session import Session
from .. import Tables
from .features import PAPER, SPATIAL, TEMPORAL, further_features, paper_features, within
from .viewing import RATED_TASKS

VIEWING_STATE = "view"
WHOLE = "whole"
SHORTEST_FIXATION = 40.0
SHORTEST_SACCADE = 0.5  # Degrees. A smaller movement is part of its fixation.
LEAST_FIXATED = 0.5  # The share of the viewing time below which a trial counts as badly tracked.
_THUMBNAIL = 320


class Viewing(NamedTuple):
    """One trial's look at its picture. Times are ms from the picture's onset."""

    attempt: int
    duration: float
    fixations: np.ndarray  # Rows of start, end, x and y.
    saccades: np.ndarray  # Rows of start and amplitude.


def measure(session: Session, options: Mapping[str, Any]) -> Tables:
    measures = {"viewing": _measure_viewing, "rating": _measure_rating, "judges": _measure_judges}
    return measures[options.get("study", "viewing")](session)


def real_trials(session: Session, *columns: str) -> pd.DataFrame:
    """The valid trials outside practice, by attempt. They must have these columns."""
    trials = session.trials[session.trials["valid"] & ~session.trials["practice"]]
    if len(trials) and (absent := [name for name in columns if name not in trials]):
        raise DataError(f"{session.path} has no {', '.join(absent)} in its trials, which decoding needs")
    return trials.reindex(columns=trials.columns.union(columns, sort=False)).set_index("attempt", drop=False)


def viewings(session: Session, attempts: pd.Index) -> Iterator[Viewing]:
    """The eye movements of these attempts, while the picture was on."""
    states = session.states[session.states["state"] == VIEWING_STATE].drop_duplicates("attempt")
    periods = states.set_index("attempt")[["start", "end"]]
    if len(attempts.difference(periods.index)):
        raise DataError(f"{session.path} has trials without a state called {VIEWING_STATE!r}")
    for gaze in session.gaze():
        if gaze.attempt not in attempts:
            continue
        onset, offset = periods.loc[gaze.attempt]
        # A little before and after, so that events at the edges are seen whole.
        near = slice(*gaze.time.searchsorted([onset - 200, offset + 200]))
        events = detect_events(gaze.time[near] - onset, gaze.x[near], gaze.y[near], pursuit=False)
        fixations, saccades = fixations_and_saccades(events)
        yield Viewing(gaze.attempt, offset - onset, within(fixations, 0, offset - onset), saccades)


def fixations_and_saccades(events: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The rows of a `Viewing`. Fixations that only a microsaccade parts become one."""
    kind, start, duration, x, y, amplitude = (
        events[name].to_numpy() for name in ("kind", "start", "duration", "x", "y", "amplitude")
    )
    end, saccade = start + duration, (kind == "saccade") & (amplitude >= SHORTEST_SACCADE)
    after_gap = start - np.append(start[:1], end[:-1]) > SHORTEST_FIXATION
    stretch = np.cumsum(saccade | (kind == "blink") | (kind == "lost") | after_gap)
    parts = np.flatnonzero((kind == "fixation") & np.isfinite(x + y))
    first = np.flatnonzero(np.diff(stretch[parts], prepend=-1))
    time, *sums = (np.add.reduceat((duration * value)[parts], first) for value in (1, x, y))
    spans = start[parts][first], np.maximum.reduceat(end[parts], first)
    fixations = np.column_stack([*spans, *(total / time for total in sums)])
    return fixations[time >= SHORTEST_FIXATION], np.column_stack([start, amplitude])[saccade]


def _windows(duration: float) -> dict[str, tuple[float, float]]:
    parts = {"first 1 s": (0.0, 1000.0), "first 2 s": (0.0, 2000.0), "after 2 s": (2000.0, duration)}
    return {WHOLE: (0, duration)} | (parts if duration > 2100 else {})


def _measure_viewing(session: Session) -> Tables:
    trials = real_trials(session, "task", "image", "picture", "boxes", "width", "height")
    labels = trials[["participant", "session", "attempt", "image", "task"]].astype({"image": str})
    features, fixations = [], [np.empty((0, 5))]
    for attempt, duration, looks, saccades in viewings(session, trials.index):
        trial = trials.loc[attempt]
        boxes, size = session.asset(trial["boxes"]).reshape(-1, 5), (trial["width"], trial["height"])
        further = dict(zip(SPATIAL + TEMPORAL, further_features(looks, boxes, size)))
        for window, (start, end) in _windows(duration).items():
            amplitudes = saccades[(saccades[:, 0] >= start) & (saccades[:, 0] < end), 1]
            seven = dict(zip(PAPER, paper_features(within(looks, start, end), amplitudes, boxes, size)))
            row = {"attempt": attempt, "window": window, "length": end - start, **seven}
            features.append(row | further if window == WHOLE else row)
        fixations.append(np.insert(looks, 0, attempt, axis=1))

    def labelled(rows: Any, *columns: str) -> pd.DataFrame:
        table = pd.DataFrame(rows, columns=["attempt", *columns]).astype({"attempt": int})
        return labels.reset_index(drop=True).astype({"attempt": int}).merge(table, on="attempt")

    viewed = labels.join(trials.reindex(columns=["rating", "stand_in"]).astype(float))
    attempts = session.trials.reindex(columns=["attempt", "image"])
    shown = session.states["attempt"][session.states["state"] == VIEWING_STATE]
    attempts = attempts[attempts["attempt"].isin(shown)]
    viewed["seen_before"] = viewed["attempt"].isin(attempts["attempt"][attempts["image"].duplicated()])
    return {
        "viewed": viewed.reset_index(drop=True),
        "features": labelled(features, "window", "length", *PAPER, *SPATIAL, *TEMPORAL),
        "fixations": labelled(np.concatenate(fixations), "start", "end", "x", "y"),
        "pictures": _thumbnails(session, trials.drop_duplicates("image")),
    }


def _thumbnails(session: Session, trials: pd.DataFrame) -> pd.DataFrame:
    """Small copies for the figures. `picture` names the content, so that two pictures of one name show."""

    def shrink(asset: str) -> bytes:
        picture, content = Image.fromarray(session.asset(asset)).convert("L"), io.BytesIO()
        picture.thumbnail((_THUMBNAIL, _THUMBNAIL))
        picture.save(content, "jpeg", quality=80)
        return content.getvalue()

    table = trials[["participant", "image", "picture", "width", "height"]].astype({"image": str})
    return table.assign(jpeg=[shrink(asset) for asset in table["picture"]]).reset_index(drop=True)


def _measure_rating(session: Session) -> Tables:
    trials = real_trials(session, "image", *RATED_TASKS).astype(dict.fromkeys(RATED_TASKS, float))
    trials = trials.assign(stand_in=trials.reindex(columns=["stand_in"]).astype(float))
    kept = ["participant", "image", "stand_in"]
    return {"ratings": trials.melt(kept, list(RATED_TASKS), "task", "rating").astype({"image": str})}


def _measure_judges(session: Session) -> Tables:
    columns = ["participant", "image", "viewer", "viewing_time", "simulated_path", "task", "response"]
    return {"judgements": real_trials(session, *columns)[columns].reset_index(drop=True)}
