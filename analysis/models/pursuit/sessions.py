"""From a session's samples to the small tables of the group step."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...errors import DataError
from ...session import Session
from .. import Tables
from .measures import BLANK, Traces, blank_measures, trace_sums
from .traces import (
    FIRST_TIME,
    SACCADE_ACCELERATION,
    SACCADE_SPEED,
    catch_up_saccades,
    flip,
    noise,
    pursuit_latency,
    smooth_velocity,
)

ONSET, BLANK_EDGES = "motion_onset", ["blank_onset", "returned_onset"]
NEEDED = ["direction", "tilt", "speed", "duration", *BLANK]
DIRECTIONS = {"right": 1, "left": -1}
OPTIONS = {"saccade_speed": SACCADE_SPEED, "saccade_acceleration": SACCADE_ACCELERATION, "noise_ratio": 2.5}
MOST_BRIDGED = 0.5
MOST_LOST = 50
MOST_LATE = 6  # ms: over the half refresh by which a time is rounded, and under a whole one


def measure(session: Session, options: Mapping[str, Any]) -> Tables:
    settings = {**OPTIONS, **options}
    design = read_design(session)
    if design.empty:
        return {}
    traces, quality = _traces(session, design, settings)
    trials = design.join(quality)
    trials["excluded"] = outliers(trials, settings["noise_ratio"])
    turned_in_view = trials["rotated"] & (trials["blank_duration"] == 0)
    used = ((trials["excluded"] == "") & ~turned_in_view).to_numpy()
    traces = Traces(traces.time, *(part[used] for part in traces[1:]))
    tables = {
        "pursuit_trials": trials.drop(columns=ONSET),
        "blank_measures": blank_measures(trials[used], traces),
        "trace_sums": trace_sums(trials[used], traces),
    }
    who = {"participant": str(session.meta["participant"]), "session": session.meta["session"]}
    return {name: table.assign(**who)[[*who, *table]] for name, table in tables.items() if len(table)}


def read_design(session: Session) -> pd.DataFrame:
    """The stimulus of each valid trial, from its own values or the session's parameters. No blank is 0, 0."""
    trials = session.trials[session.trials["valid"] & ~session.trials["practice"]].reset_index(drop=True)
    if trials.empty:
        return trials
    values = {"rotation": 0, **session.meta.get("parameters", {}), **trials}
    missing = [name for name in (*NEEDED, ONSET) if name not in values]
    if missing:
        raise DataError(
            f"{session.path}: the pursuit model needs {', '.join(missing)}. Give the paradigm a state called "
            f"motion, and factors or parameters called {', '.join(NEEDED)}"
        )
    design = pd.DataFrame({name: values[name] for name in ("attempt", *NEEDED, "rotation", ONSET)})
    design["direction"] = design["direction"].map(lambda value: DIRECTIONS.get(value, value))
    design[BLANK] = design[BLANK].astype(object).where(design[BLANK].notna().all(axis=1), 0)
    for name in design.columns[1:]:
        numbers = pd.to_numeric(design[name], errors="coerce").astype(float)
        wrong = numbers.abs() != 1 if name == "direction" else numbers.isna()
        if wrong.any():
            expected = "left or right" if name == "direction" else "a number"
            attempt, value = design.loc[wrong.idxmax(), ["attempt", name]]
            raise DataError(f"{session.path}, attempt {attempt}: {name} must be {expected}, and is {value!r}")
        design[name] = numbers
    design.loc[design["blank_duration"] == 0, "blank_start"] = 0
    shown = trials.reindex(columns=BLANK_EDGES).sub(design[ONSET], axis=0)
    late = (shown - design[BLANK].cumsum(axis=1).to_numpy()).abs().max(axis=1)
    return design.assign(
        rotated=design.pop("rotation") % 180 != 0, timing_error=late.where(design["blank_duration"] > 0)
    )


def outliers(quality: pd.DataFrame, noise_ratio: float = OPTIONS["noise_ratio"]) -> np.ndarray:
    """Why each trial is an outlier, or "". Noise must be high in fixation and persist in pursuit."""
    levels = quality[["fixation_noise", "pursuit_noise"]]
    reasons = {
        "mistimed": quality["timing_error"] > MOST_LATE,
        "lost gaze": ~(quality["lost"] <= MOST_LOST),
        "mostly saccades": quality["bridged"] > MOST_BRIDGED,
        "noise": (levels > noise_ratio * levels.median()).all(axis=1),
    }
    return np.select(list(reasons.values()), list(reasons), "")


def _traces(session: Session, design: pd.DataFrame, settings: Mapping[str, float]) -> tuple[Traces, pd.DataFrame]:
    time = np.arange(design["duration"].max() + 1)
    vx, vy = np.full((2, len(design), len(time)), np.nan, np.float32)
    bridged = np.ones(vx.shape, bool)
    quality = np.full((len(design), 6), np.nan)
    trials = {trial.attempt: trial for trial in design.itertuples()}
    for gaze in session.gaze():
        if (trial := trials.get(gaze.attempt)) is None:
            continue
        since = gaze.time - getattr(trial, ONSET)
        near = (since >= 2 * FIRST_TIME) & (since <= trial.duration - FIRST_TIME)
        since, x, y = since[near], gaze.x[near], gaze.y[near]
        saccades = catch_up_saccades(since, x, y, settings["saccade_speed"], settings["saccade_acceleration"])
        velocity = flip(smooth_velocity(since, x, y, saccades, trial.duration), trial.direction, trial.tilt)
        moving = velocity.time >= 0
        cells = trial.Index, slice(moving.sum())
        vx[cells], vy[cells], bridged[cells] = (velocity.vx[moving], velocity.vy[moving], velocity.bridged[moving])
        quality[trial.Index] = (
            pursuit_latency(velocity.time, velocity.vx, trial.speed),
            ((saccades[:, 0] >= 0) & (saccades[:, 0] < trial.duration)).sum(),
            bridged[cells].mean(),
            velocity.lost[moving].sum(),
            *noise(velocity),
        )
    columns = ["latency", "saccades", "bridged", "lost", "fixation_noise", "pursuit_noise"]
    return Traces(time, vx, vy, bridged), pd.DataFrame(quality, columns=columns)
