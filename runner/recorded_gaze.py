"""A real recording as the eye of the EyeLink's test double."""

from pathlib import Path

import numpy as np

from ..analysis.errors import DataError
from ..analysis.recording import read_recording
from ..analysis.recording.degrees import block_edges
from ..hardware.geometry import Projection
from ..hardware.rig import Geometry
from ..hardware.tracker import Sample

LONGEST_BACKLOG = 10_000.0  # ms; like a tracker's queue, it forgets what nobody read


class RecordedGaze:
    """Plays one eye in a loop from `start`, with the recording's screen stretched over this one.

    It takes no notice of the stimuli. The pauses between the file's recordings become one lost sample each.
    """

    def __init__(self, path: str | Path, eye: str, screen: Geometry, start: float) -> None:
        recording = read_recording(path)
        table, projection = recording.samples, Projection(screen)
        eyes = [name for name in (eye, "left", "right") if f"{name}_x" in table]
        if not eyes or len(table) < 2 or any(block.units != "gaze" for block in recording.blocks):
            raise DataError(f"{path} holds no gaze samples in screen pixels, so the double cannot play it")
        time, x, y, pupil = table[["time", *(f"{eyes[0]}_{name}" for name in ("x", "y", "pupil"))]].to_numpy().T
        stated = next(iter(block_edges(recording)), None)
        left, top, right, bottom = stated or (0, 0, projection.columns - 1, projection.rows - 1)
        columns = (x - left) / (right - left) * (projection.columns - 1)
        rows = (y - top) / (bottom - top) * (projection.rows - 1)
        gaze = np.array([projection.from_tracker(*point) for point in zip(columns.tolist(), rows.tolist())])
        values = np.column_stack([np.real(gaze), np.imag(gaze), pupil])
        values[np.isnan(values).any(axis=1)] = np.nan

        steps = np.diff(time)
        step = float(np.median(steps))
        if step <= 0:
            raise DataError(f"The times of the samples in {path} do not rise, so the double cannot play it")
        breaks = np.append(np.flatnonzero((steps <= 0) | (steps > 1.5 * step)) + 1, len(time))
        self._values = np.insert(values, breaks, np.nan, axis=0)
        self._start, self._step, self._next = start, step, 0

    def samples(self, until: float) -> list[Sample]:
        stop = int((until - self._start) // self._step) + 1
        numbers = np.arange(max(self._next, stop - int(LONGEST_BACKLOG / self._step)), stop)
        self._next = max(self._next, stop)
        times, values = self._start + self._step * numbers, self._values[numbers % len(self._values)]
        return [(time, x, y, pupil, time) for time, (x, y, pupil) in zip(times.tolist(), values.tolist())]
