"""A session's valid trials, with what each of their columns is."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...events import detect_events
from ...session import FIRST_COLUMNS, Gaze, Session
from .. import GAZE_MEASURES, Tables

MOST_LEVELS = 12


def measure(session: Session, options: Mapping[str, Any]) -> Tables:
    """`roles` names the paradigm's factors, what it records, and its staircases."""
    trials, paradigm = session.trials, session.meta.get("paradigm") or {}
    if "phase" not in trials:
        trials = trials.assign(phase="main")
    trials = trials[trials.valid & ~trials.practice]
    wanted = set(trials.attempt)
    gaze = [_gaze_measures(each) for each in session.gaze() if each.attempt in wanted]
    trials = trials.merge(
        pd.DataFrame(gaze, columns=["attempt", *GAZE_MEASURES]), "left", "attempt", suffixes=("", "_offline")
    )
    roles = []
    for phase, spec in (paradigm.get("phases") or {"main": paradigm}).items():
        factors, recorded = _declared(paradigm, spec) if "trial" in spec else _guessed(trials)
        roles += [(phase, "factors", name) for name in factors]
        roles += [(phase, "measures", name) for name in recorded + GAZE_MEASURES]
    for name, staircase in (paradigm.get("staircases") or {}).items():
        roles += [("", f"{staircase.get('scale', 'linear')} staircase", name)]
    return {"measured": trials, "roles": pd.DataFrame(roles, columns=["within", "role", "name"], dtype=str)}


def level_name(level: Any) -> str:
    return f"{level:.10g}" if isinstance(level, float) else str(level)


def _declared(paradigm: Mapping[str, Any], phase: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    design = phase.get("design") or {}
    factors = [*design.get("per_block", ()), *design.get("factors", ()), *(design.get("conditions") or [{}])[0]]
    return [*paradigm.get("per_session", ()), *factors], list(phase.get("record", ()))


def _guessed(trials: pd.DataFrame) -> tuple[list[str], list[str]]:
    """In an imported session, a column with a few values that repeat is a factor."""
    names = [name for name in trials if name not in (*FIRST_COLUMNS, *GAZE_MEASURES) and not name.endswith("_onset")]
    factors = [name for name in names if 1 < trials[name].nunique() <= min(MOST_LEVELS, len(trials) / 2)]
    return factors, [name for name in names if name not in factors and trials[name].nunique() > 1]


def _gaze_measures(gaze: Gaze) -> tuple[int, float, float, float]:
    events = detect_events(gaze.time, gaze.x, gaze.y)
    saccades, fixations = events[events.kind == "saccade"], events[events.kind == "fixation"]
    known = np.isfinite(gaze.x).any()
    return (gaze.attempt, len(saccades) if known else np.nan, saccades.amplitude.mean(), fixations.duration.mean())
