import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculab.analysis.models.pursuit.traces import catch_up_saccades, pursuit_latency, smooth_velocity

NO_SACCADES = np.empty((0, 2))


def cleaned(time, x, y, end):
    return smooth_velocity(time, x, y, catch_up_saccades(time, x, y), end)


@pytest.mark.parametrize(("hertz", "gain"), [(5, 1), (40, 0.5), (120, 0.01)])
def test_the_filter_is_a_second_order_butterworth_run_both_ways(hertz, gain):
    time = np.arange(-300.0, 1300)
    phase = 2 * np.pi * hertz / 1000
    velocity = smooth_velocity(time, np.sin(phase * time) / (1000 * phase), 0 * time, NO_SACCADES, 1200)
    assert velocity.vx[300:-100] == pytest.approx(gain * np.cos(phase * velocity.time[300:-100]), abs=0.01)


@pytest.mark.parametrize("step", [0.5, 1, 2, 4])
@pytest.mark.parametrize("size", [0.5, 3])
def test_a_saccade_leaves_no_mark_at_any_sampling_rate(step, size):
    time = np.arange(-300.25, 1100, step)
    saccade = size * (1 - np.cos(np.pi * np.clip((time - 500) / (20 + 2 * size), 0, 1))) / 2
    velocity = cleaned(time, 0.0084 * time + saccade, saccade / 4, 1000)
    assert velocity.bridged[velocity.time == 510] and velocity.bridged.sum() < 70
    assert velocity.vx == pytest.approx(8.4, abs=0.05)
    assert velocity.vy == pytest.approx(0, abs=0.05)


@given(st.integers(-400, 1100), st.integers(25, 2000), st.booleans())
def test_lost_and_missing_samples_are_marked_and_never_become_velocity(start, length, missing):
    time = np.arange(-300.0, 1100)
    gone = (time >= start) & (time < start + length)
    x = np.where(gone, np.nan, 0.005 * time)
    kept = ~gone if missing else slice(None)
    velocity = smooth_velocity(time[kept], x[kept], 0 * x[kept], NO_SACCADES, 1000)
    assert velocity.lost[np.isin(velocity.time, time[gone])].all()
    assert velocity.bridged.all() or velocity.vx == pytest.approx(5)


@pytest.mark.parametrize("latency", [70, 100, 163, 250])
def test_latency_is_where_the_two_lines_meet_despite_an_anticipatory_drift(latency):
    time = np.arange(-200.0, 600)
    vx = np.minimum(0.002 * (time + 200) + 0.05 * np.maximum(time - latency, 0), 8.4)
    assert pursuit_latency(time, vx) == latency


@pytest.mark.parametrize("slope", [0, 0.006, -0.05])
def test_there_is_no_latency_without_a_rise_in_slope(slope):
    time = np.arange(-200.0, 600)
    assert np.isnan(pursuit_latency(time, slope * (time + 200)))


@pytest.fixture
def dots(real_data):
    return [pd.read_csv(path) for path in sorted((real_data / "lund2013").glob("*_dots_*.csv"))]


def test_the_saccades_that_experts_saw_in_real_pursuit_are_removed(dots):
    removed, both = [], pd.concat(dots)
    for recording in dots:
        time, x, y = (recording[name].to_numpy() for name in ("time", "x", "y"))
        velocity = cleaned(time, x, y, time[-1])
        removed += list(np.interp(time, velocity.time, velocity.bridged) > 0.5)
    removed = np.array(removed)
    assert removed[both["MN"].isin([2, 3]) & both["RA"].isin([2, 3])].mean() > 0.98
    assert removed[(both["MN"] == 4) & (both["RA"] == 4)].mean() < 0.15


def test_real_pursuit_has_a_plausible_latency(dots):
    latencies = []
    for recording in dots:
        # The dots move down from the first sample, so the first 100 ms, mirrored, stand in for the baseline.
        x, y = (np.pad(recording[name], (50, 0), mode="reflect") for name in ("x", "y"))
        time = 2.0 * np.arange(-50, len(recording))
        velocity = cleaned(time, -y, x, 500)
        speed = np.median(velocity.vx[velocity.time > 300])
        latencies.append(pursuit_latency(velocity.time, velocity.vx, speed))
    assert sum(100 < latency < 300 for latency in latencies) >= 3
