import itertools

import numpy as np
import pandas as pd
import pytest

from oculab.analysis.models import pursuit
from oculab.analysis.models.pursuit.model import Bar, respond
from oculab.analysis.models.pursuit.variability import single_trials
from oculab.analysis.session import load_session
from oculab.analysis.session_writer import RunWriter, create_session

LATE = [(1500, 600, length, turn, 400) for length in (0, 200, 400) for turn in (0, 90)]
EARLY = [(700 + length, start, length, 0, length) for length in (200, 400) for start in (None, 100, 140, 180)]


def write_session(path, pursuer, *, early=False, repeats=3, seed=0, spoil=None, **meta):
    """A session of the model's pursuit, with a 1 deg saccade in every trial. `spoil` may alter each trial."""
    rng = np.random.default_rng(seed)
    meta = {"participant": path.name, "session": 1, "source": "simulated", "parameters": {"speed": 8.4}} | meta
    create_session(path, meta)
    writer = RunWriter(path, durable=False)
    cells = itertools.product(range(repeats), EARLY if early else LATE, (45, 135), ("left", "right"))
    for attempt, (_, (duration, start, length, turn, expected), tilt, direction) in enumerate(cells, 1):
        time, speed = np.arange(-500.0, duration + 10), 8.4 if direction == "right" else -8.4
        bar = Bar(duration, start or 0, length if start else 0, turn, tilt, speed, expected)
        response = respond(bar, pursuer, time)
        gaze = single_trials(rng, time, response.vx + 1j * response.vy, 1)[0].cumsum() / 1000
        gaze += np.sign(speed) * (1 - np.cos(np.pi * np.clip((time - rng.uniform(300, duration)) / 24, 0, 1))) / 2
        x, y = rng.normal([gaze.real, gaze.imag], 0.01)
        row = {"participant": meta["participant"], "session": meta["session"], "block": 1, "attempt": attempt}
        row |= {"practice": False, "valid": True, "failure": None, "motion_onset": 5000.0 * attempt}
        row |= {"duration": duration, "blank_start": start, "blank_duration": length, "rotation": turn}
        row |= {"tilt": tilt, "direction": direction}
        time = time + row["motion_onset"]
        if spoil:
            spoil(row, x, y)
        writer.commit_attempt(row, {"samples": np.column_stack([time, x, y, np.ones_like(x), time])})
    writer.close()
    return load_session(path)


@pytest.fixture(scope="session")
def make_session():
    return write_session


@pytest.fixture(scope="session")
def join_sessions():
    def join(sessions):
        parts = [pursuit.measure(session, {}) for session in sessions]
        names = {name for part in parts for name in part}
        return {name: pd.concat([p[name] for p in parts if name in p], ignore_index=True) for name in names}

    return join
