"""From a recorded session to each trial's viewing, and its scores."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...errors import DataError
from ...events import renninger
from ...session import Gaze, Session
from .. import Tables
from .scoring import Viewing, aligned, score_viewings

# What the paradigm must record. The shape is on the screen from `preview` until `test`.
NEEDED = ["studied", "shape_x", "marker_x", "level", "correct", "preview_onset", "test_onset"]


def measure_session(session: Session, options: Mapping[str, Any]) -> Tables:
    trials = session.trials[session.trials.valid & ~session.trials.practice]
    missing = [name for name in NEEDED if name not in trials]
    if missing and len(trials):
        raise DataError(f"{session.path}: the uncertainty model needs trials with {', '.join(missing)}")
    trials = trials.reindex(columns=["attempt", *NEEDED]).set_index("attempt")

    seen = {
        gaze.attempt: fixations_between(gaze, *trials.loc[gaze.attempt, ["preview_onset", "test_onset"]], **options)
        for gaze in session.gaze()
        if gaze.attempt in trials.index
    }
    viewings = {
        attempt: Viewing(
            session.asset(trial["studied"]) + np.array([trial["shape_x"], 0]),
            np.array([trial["marker_x"], 0]),
            *seen.get(attempt, (np.empty((0, 2)), np.empty(0))),
        )
        for attempt, trial in trials.to_dict("index").items()
    }
    who = {"participant": str(session.meta["participant"]), "session": session.meta["session"]}
    tables = score_viewings(viewings, np.random.default_rng(zlib.crc32(repr(who).encode())))
    tables["viewings"] = tables["viewings"].join(trials[["level", "correct"]].astype(float), on="attempt")
    tables["example"] = _example(viewings, tables["fixations"])
    return {name: table.assign(**who)[[*who, *table]] for name, table in tables.items()}


def fixations_between(gaze: Gaze, start: float, end: float, **rule: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean position and the dwell time of each fixation, as far as it lies between two times."""
    first, stop = np.searchsorted(gaze.time, [start, end])
    if stop - first < 2:
        return np.empty((0, 2)), np.empty(0)
    time, x, y = (values[first:stop] for values in (gaze.time, gaze.x, gaze.y))
    spans = renninger(time, x, y, **rule)
    places = np.reshape([(x[i : j + 1].mean(), y[i : j + 1].mean()) for i, j in spans], (-1, 2))
    dwells = time[spans[:, 1]] - time[spans[:, 0]] + np.median(np.diff(time))
    # The rule merges nothing across lost samples, but a blink does not make a second choice of place.
    moved = np.hypot(*np.diff(places, axis=0, prepend=np.inf).T) > rule.get("merge_distance", 0.5)
    starts = np.flatnonzero(moved)
    total = np.add.reduceat(dwells, starts)
    return np.add.reduceat(places * dwells[:, None], starts) / total[:, None], total


def _example(viewings: Mapping[int, Viewing], fixations: pd.DataFrame) -> pd.DataFrame:
    """The outline of the first trial that has three exploring fixations, for the report to show."""
    attempts = fixations.attempt[fixations.fixation == 4]
    if attempts.empty:
        return pd.DataFrame({"attempt": np.empty(0, int), "x": np.empty(0), "y": np.empty(0)})
    x, y = aligned(viewings[attempts.iloc[0]]).outline.T
    return pd.DataFrame({"attempt": attempts.iloc[0], "x": x, "y": y})
