import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import median_filter
from sklearn.metrics import cohen_kappa_score

from oculab.analysis import DataError, detect_events, read_recording
from oculab.analysis.events import METHODS, engbert_mergenthaler, renninger, velocity_acceleration
from oculab.analysis.events.smoothing import despiked


def step(time, onset, duration=40):
    """A minimum-jerk movement from 0 to 1."""
    share = np.clip((time - onset) / duration, 0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


def gaze(rate=1000, noise=0.01, length=2000):
    time = np.arange(0, length, 1000 / rate)
    return time, *np.random.default_rng(1).normal(0, noise, (2, len(time)))


def spans(events, kind):
    return events.loc[events["kind"] == kind, ["start", "end"]].to_numpy()


@pytest.mark.parametrize("rate", [200, 250, 500, 1000, 2000])
@pytest.mark.parametrize("noise", [0, 0.01, 0.05])
def test_the_default_marks_every_kind_at_any_rate(rate, noise):
    time, x, y = gaze(rate, noise, 3500)
    x += 8 * step(time, 500) - 5 * step(time, 2200) + np.clip(time - 2240, 0, None) * 0.01
    x -= (time > 540) * 0.8 * np.sin((time - 540) / 5) * np.exp(-np.clip(time - 540, 0, None) / 15)
    y += 10 * (step(time, 1330, 60) - step(time, 1200, 60))
    y *= -1
    x[(time > 1240) & (time < 1350)] = np.nan
    events = detect_events(time, x, y)
    slack = 8 + 1000 / rate
    np.testing.assert_allclose(spans(events, "saccade"), [[500, 540], [2200, 2240]], atol=slack)
    np.testing.assert_allclose(spans(events, "blink"), [[1200, 1390]], atol=slack + 5)
    np.testing.assert_allclose(spans(events, "pursuit"), [[2240, 3500]], atol=40)
    assert len(spans(events, "fixation")) == 3
    assert 530 < spans(events, "oscillation")[0, 0] < 555
    assert events.loc[events["kind"] == "saccade", "amplitude"].tolist() == pytest.approx([8, 5], abs=0.7)


def test_dropouts_and_spikes_neither_split_events_nor_make_them():
    time, x, y = gaze(500)
    x += 8 * step(time, 1000)
    x[[100, 300, 301]] += 2
    x[7::23] = np.nan
    assert detect_events(time, x, y)["kind"].tolist() == ["fixation", "saccade", "fixation"]


def test_a_lid_that_never_hides_the_pupil_is_a_blink():
    time, x, y = gaze()
    y += 8 * (step(time, 1050, 80) - step(time, 1000, 50))
    assert detect_events(time, x, y)["kind"].tolist() == ["fixation", "blink", "fixation"]


@pytest.mark.parametrize("method", METHODS)
def test_a_jump_between_blocks_is_no_saccade(method):
    time, x, y = gaze(noise=0)
    time[1000:] += 5000
    x[1000:] += 10
    events = detect_events(time, x, y, method)
    assert events[["kind", "start", "end"]].to_numpy().tolist() == [["fixation", 0, 999], ["fixation", 6000, 6999]]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rates", [(1000, 250), (500, 2000)])
def test_each_block_is_judged_at_its_own_rate(method, rates):
    blocks = [(time + 5000 * n, x + 8 * step(time, 500), y) for n, (time, x, y) in enumerate(map(gaze, rates))]
    time, x, y = np.hstack(blocks)
    events = detect_events(time, x, y, method)
    np.testing.assert_allclose(spans(events, "saccade"), [[500, 540], [5500, 5540]], atol=12)
    assert len(spans(events, "fixation")) == 4
    np.testing.assert_array_equal(time[events[["first", "last"]]], events[["start", "end"]])


@given(
    st.sampled_from(list(METHODS)),
    st.integers(0, 300),
    st.lists(st.tuples(st.integers(0, 300), st.integers(1, 120)), max_size=5),
    st.sampled_from([200, 1000, 2000]),
)
def test_every_sample_is_in_one_event_wherever_data_is_lost(method, count, losses, rate):
    time, x, y = (values[:count] for values in gaze(rate, 0.02))
    x += 6 * step(time, 60)
    for start, length in losses:
        y[start : start + length] = np.nan
    events = detect_events(time, x, y, method)
    assert [i for a, b in zip(events["first"], events["last"]) for i in range(a, b + 1)] == list(range(count))


def test_literal_engbert_mergenthaler_is_the_direct_formula():
    time, x, y = gaze()
    x += 9 * step(time, 700)
    average = [np.convolve(np.diff(axis) * 1000, np.ones(20) / 20, "valid") for axis in (x, y)]
    centred = [velocity - np.median(velocity) for velocity in average]
    outside = sum((v / (3 * np.sqrt(np.median(v**2)))) ** 2 for v in centred) > 1
    edges = np.flatnonzero(np.diff(outside, prepend=0, append=0)).reshape(-1, 2) + np.array([10, 9])
    expected = edges[edges[:, 1] - edges[:, 0] + 1 >= 20]
    np.testing.assert_array_equal(engbert_mergenthaler(time, x, y, redate=False), expected)
    assert expected[0, 0] < 696


@pytest.mark.parametrize("noise", [0, 0.01, 0.03])
def test_engbert_mergenthaler_does_not_date_onsets_early(noise):
    time, x, y = gaze(noise=noise)
    y += 9 * step(time, 700)
    np.testing.assert_allclose(engbert_mergenthaler(time, x, y), [[703, 737]], atol=2)


def test_renninger_merges_near_fixations_but_not_across_a_blink():
    time, x, y = gaze(noise=0)
    loop = 2 * np.pi * step(time, 800, 80)
    x += 5 * step(time, 400) + np.sin(loop) + 0.3 * step(time, 800, 80)
    y += np.cos(loop)
    x[1500:1600] = np.nan
    speed = abs(x[10:] - x[:-10]) * 100
    end, start = 5 + np.argmax(speed > 80) - 1, 425 + np.argmax(speed[420:] < 10)
    assert len(renninger(time, x, y, merge_distance=0.2)) == 4
    assert renninger(time, x, y).tolist() == [[0, end], [start, 1499], [1600, 1999]]


def test_catch_up_saccades_are_found_on_fast_pursuit_whose_onset_is_not_one():
    time, x, y = gaze()
    x += np.cumsum(30 * step(time, 300, 200)) / 1000 + 1.0 * step(time, 1000, 24)
    np.testing.assert_allclose(velocity_acceleration(time, x, y), [[1000, 1024]], atol=5)


@given(st.lists(st.integers(-5, 5), min_size=1, max_size=30), st.integers(1, 10))
def test_the_spike_filter_is_a_median_filter(values, reach):
    values = np.array(values, float)
    expected = median_filter(np.pad(values, reach, "edge"), 2 * reach + 1)[reach:-reach]
    np.testing.assert_array_equal(despiked(values, np.array([[0, len(values) - 1]]), reach), expected)


@pytest.mark.parametrize(
    ("time", "method", "message"),
    [
        ([0, 1, 1], "adaptive", "time must rise.*at sample 2"),
        ([0, 1], "adaptive", "equally long"),
        ([0, 0.002, 0.004], "adaptive", "Is it in seconds"),
        ([0, 1, 2], "ivt", "choose from adaptive"),
    ],
)
def test_bad_input_is_refused(time, method, message):
    with pytest.raises(DataError, match=message):
        detect_events(time, [0, 0, 0], [0, 0, 0], method)


def test_saccades_agree_with_the_lund_experts(real_data):
    tables = [pd.read_csv(path) for path in sorted((real_data / "lund2013").glob("*.csv"))]
    events = pd.concat([detect_events(table["time"], table["x"], table["y"]) for table in tables])
    ours = np.repeat(events["kind"] == "saccade", events["last"] - events["first"] + 1)
    assert np.mean([cohen_kappa_score(ours, pd.concat(tables)[coder] == 2) for coder in ("MN", "RA")]) > 0.89


@pytest.mark.parametrize("name", ["mono500", "mono1000", "mono2000", "bino250"])
@pytest.mark.parametrize("method", METHODS)
def test_onsets_are_near_the_trackers_own(real_data, name, method):
    recording = read_recording(real_data / "asc" / f"{name}.asc")
    eye, samples = recording.blocks[0].eyes[0], recording.samples
    events = detect_events(samples["time"], samples[f"{eye}_x"] / 35.2, samples[f"{eye}_y"] / -35.2, method)
    theirs = recording.events[(recording.events["eye"] == eye) & (recording.events["amplitude"] > 2)]["start"]
    assert len(theirs) >= 4
    assert abs(spans(events, "saccade")[:, :1] - theirs.to_numpy()).min(axis=0).max() <= 8


def test_pixels_are_not_taken_for_degrees():
    with pytest.raises(DataError, match=r"near 512\. Is it in pixels"):
        detect_events(np.arange(500), np.full(500, 512), np.full(500, 384))
