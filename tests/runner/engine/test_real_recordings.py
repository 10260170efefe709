"""The online criteria on five real gap-saccade recordings, against the tracker's own events."""

import numpy as np
import pytest
from bench import paradigm_of, play

from oculab.analysis import read_recording

PIXELS_PER_DEGREE = 35.2
FILES = {"mono500": 500, "mono1000": 1000, "mono2000": 2000, "bino250": 250, "bino1000": 1000}
PARADIGM = paradigm_of("""
parameters: {wait: 0 ms}
stimuli: {spot: {type: circle, size: 1 deg}}
trial:
  hold:
    until:
      - {gaze_leaves: spot, radius: 1.5 deg, fail: broke_fixation}
      - {saccade_starts: {distance: 1 deg, speed: 30 deg/s}, fail: broke_fixation}
      - {after: wait}
  go:
    until:
      - {saccade_starts: {distance: 1.5 deg, from: spot.at, speed: 30 deg/s}}
      - {after: 400 ms, fail: too_slow}
  flight: {until: [{saccade_ends: {speed: 30 deg/s}}, {after: 200 ms, fail: no_end}]}
record: {onset: go.start + go.latency, detected: go.start + go.detected, offset: flight.start + flight.latency}
""")


def target_saccades(path):
    """For each trial and eye: time and gaze, from the end of the last saccade of 0.5 deg or more; and its span."""
    recording = read_recording(path)
    samples = recording.samples
    for _, block in samples.groupby((samples.time.diff() > 50).cumsum()):
        time = block.time.to_numpy()
        for event in recording.events.query("kind == 'saccade' and @time[0] <= start < @time[-1]").itertuples():
            gaze = (block[f"{event.eye}_x"] + 1j * block[f"{event.eye}_y"]).to_numpy() / PIXELS_PER_DEGREE
            gaze -= gaze[np.searchsorted(time, event.start)]
            if abs(gaze[np.searchsorted(time, event.end)]) > 4:
                earlier = recording.events.query("kind == 'saccade' and amplitude >= 0.5 and end < @event.start")
                start = max([time[0], *(earlier.end + 20)])
                yield time[time >= start] - start, gaze[time >= start], event.start - start, event.end - start


@pytest.mark.parametrize(("name", "rate"), FILES.items())
def test_every_target_saccade_is_found_in_time_and_no_hold_breaks(real_data, name, rate):
    saccades, interval = list(target_saccades(real_data / "asc" / f"{name}.asc")), 1000 / rate
    assert len(saccades) == (8 if name.startswith("bino") else 4)
    for time, gaze, onset, offset in saccades:
        rows = [(t, p.real, p.imag, 1.0, t) for t, p in zip(time.tolist(), gaze.tolist())]
        result = play(PARADIGM, rows, rate=rate, values={"wait": onset - 50})
        assert result.failure is None
        crossing = time[(time >= onset) & (abs(gaze) > 1.5)][0]
        assert 0 <= result.detected - crossing <= 2 * interval
        assert abs(result.onset - onset) <= max(4, 2 * interval)
        assert onset + 20 < result.offset <= offset + 2 * interval
