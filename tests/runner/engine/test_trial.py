import numpy as np
import pytest
from bench import camera, paradigm_of, play, trace
from hypothesis import given
from hypothesis import strategies as st

from oculab.hardware.display.emulated import Input

SACCADE = """
stimuli:
  spot: {type: circle, size: 1 deg}
  goal: {type: circle, size: 2 deg, at: [8 deg, 0]}
trial:
  hold:
    show: [spot]
    until:
      - {blink: true, fail: blink}
      - {gaze_leaves: spot, radius: 1.5 deg, fail: broke_fixation}
      - {saccade_starts: {distance: 1 deg}, fail: broke_fixation}
      - {after: 500 ms}
  go:
    show: [goal]
    until:
      - {blink: true, fail: blink}
      - {gap: 10 ms, fail: gap}
      - {saccade_starts: {from: spot.at}}
      - {after: 400 ms, fail: too_slow}
  flight:
    until:
      - {blink: true, fail: blink}
      - {saccade_ends: true, if: go.amplitude < 4 deg, fail: too_short}
      - {saccade_ends: true}
      - {after: 300 ms, fail: no_end}
record: {latency: go.latency, detected: go.detected, amplitude: go.amplitude, peak: go.peak_speed}
"""


def test_latency_runs_from_the_refresh_to_where_the_movement_began():
    result = play(SACCADE, trace((700, 8)))
    assert result.valid
    assert result.go_onset == 500
    assert result.latency == pytest.approx(200, abs=1)
    assert result.detected == 212  # The first sample beyond 1.5 deg.
    assert (result.amplitude, result.peak) == pytest.approx((8, 300), rel=0.01)


@pytest.mark.parametrize(
    ("moves", "faults", "failure"),
    [
        ([(300, 5)], {}, "broke_fixation"),
        ([(100, 2, 300)], {}, "broke_fixation"),  # A slow drift out of the window.
        ([(300, 0.45, 10), (700, 8)], {}, None),  # A microsaccade at 45 deg/s.
        ([(490, 8)], {}, "broke_fixation"),  # Decided by a sample that arrives after the go signal is shown.
        ([(497, 8)], {}, "too_early"),  # Begun before the go signal, and detected after it.
        ([(502, 8)], {}, None),
        ([(899, 8)], {}, None),  # Begun in time, and detected after the deadline.
        ([(903, 8)], {}, "too_slow"),
        ([], {}, "too_slow"),
        ([(700, 3)], {}, "too_short"),
        ([], {"lost": [(300, 400)]}, "blink"),
        ([(270, -6j)], {"lost": [(300, 400)]}, "blink"),  # The lid's sweep comes first.
        ([(700, -6j)], {"lost": [(760, 900)]}, "blink"),  # The same, taken for a whole response.
        ([(700, 8)], {"lost": [(900, 1000)]}, None),
        ([(700, 8)], {"lost": [(300, 304)]}, None),
        ([(700, 8)], {"missing": [(690, 710)]}, "gap"),
        ([(700, 8)], {"missing": [(698, 704)]}, "too_slow"),  # Its start was not seen, so it has no latency.
        ([(302, 0.9, 1), (700, 8)], {"missing": [(300, 305)]}, None),  # No speed is taken across a gap.
    ],
)
def test_verdicts(moves, faults, failure):
    assert play(SACCADE, trace(*moves, **faults)).failure == failure


def test_one_sample_between_two_refreshes_breaks_fixation():
    samples = [(t, 3.0 if t == 303 else x, y, p, k) for t, x, y, p, k in trace((700, 8))]
    assert play(SACCADE, samples).failure == "broke_fixation"


@pytest.mark.parametrize(("onset", "latency"), [(495, None), (498, None), (503, 3), (700, 200)])
def test_a_first_saccade_never_began_before_its_state(onset, latency):
    text = "trial: {a: {until: [{after: 500 ms}]}, b: {until: [{after: 400 ms}]}}\nrecord: {first: b.first_latency}"
    assert play(text, trace((onset, 8))).first == (latency and pytest.approx(latency, abs=1))


def test_a_deadline_falls_without_any_samples():
    result = play(SACCADE)
    assert (result.failure, result.trial.visits[1].end) == ("too_slow", 900)


def test_patience_stretches_deadlines_and_not_durations():
    result = play(SACCADE, trace((2500, 8)), patience=10)
    assert (result.valid, result.go_onset) == (True, 500)


@pytest.mark.parametrize(("latch", "longest"), [("late", 10 + 1), ("early", 20)])
def test_delay_from_the_deciding_sample_to_the_refresh(latch, longest):
    results = [play(SACCADE, trace((700 + phase, 8)), latch=latch) for phase in range(10)]
    delays = [result.flight_onset - (result.go_onset + result.detected + 2) for result in results]
    assert longest - 10 <= min(delays) < max(delays) <= longest


def test_display_lag_moves_onsets_and_so_latency():
    assert play(SACCADE, trace((700, 8)), display_lag="25 ms").latency == pytest.approx(175, abs=1)


TIMED = """
stimuli:
  bar: {type: rectangle, width: 1 deg, at: [10 deg/s * (now - move.start), 0]}
trial:
  move: {show: [bar], until: [{after: 104 ms}]}
  skipped: {until: [{after: 0 ms}]}
  blank: {until: [{after: 1 ms}]}
  again: {show: [bar], until: [{after: 96 ms}]}
"""


def test_durations_are_whole_refreshes_and_motion_is_placed_for_when_it_is_seen():
    result = play(TIMED)
    assert (result.skipped_onset, result.blank_onset, result.again_onset, result.end_onset) == (None, 100, 110, 210)
    assert all(scene.items[0].at == pytest.approx(time / 100) for time, scene in result.shown if scene.items)


def test_a_late_refresh_is_counted_and_does_not_stretch_the_trial():
    result = play(TIMED, stalls={30, 40})
    assert (result.missed_refreshes, result.end_onset) == (2, 210)
    strict = TIMED.replace("[{after: 104 ms}]", "[{missed_refresh: true, fail: late}, {after: 104 ms}]")
    assert play(strict, stalls={30}).failure == "late"
    assert play(strict, stalls={150}).valid


KEYS = """
stimuli:
  spot: {type: circle, size: 4 deg}
  scale: {type: slider, low: 1, high: 6, width: 10 deg, unsure: true, at: [0, -5 deg]}
trial:
  wait: {until: [{after: 100 ms}]}
  ask:
    show: [spot, scale]
    until:
      - {key: [f, j], then: end}
      - {key: space, gaze_on: spot, for: 50 ms, then: end}
      - {key: return, if: scale.answered, then: end}
      - {click: spot, then: end}
      - {after: 500 ms}
  too_slow: {until: [{after: 100 ms}]}
record: {key: ask.key, time: ask.latency, rating: scale.value, clicked: ask.clicked}
"""


@pytest.mark.parametrize(
    ("presses", "key", "time"),
    [
        ([(99, "f"), (300.5, "x"), (350.5, "j"), (351, "f")], "j", 250.5),
        ([(597, "f")], "f", 497),  # After the next screen was drawn, and before it was seen.
        ([(601, "f")], None, None),
        ([(120, "space"), (300, "space"), (480, "space")], "space", 380),  # Only while gaze is held on the spot.
        ([(300, "return")], None, None),
    ],
)
def test_keys_belong_to_the_state_that_was_on_the_screen(presses, key, time):
    result = play(KEYS, trace((200, 5), (380, -5)), [Input(when, "key", name) for when, name in presses])
    assert (result.key, result.time) == (key, time)


def test_sliders_and_clicks():
    drag = [Input(200, "click", "left", -2, -5), Input(220, "move", "", 3, -4), Input(230, "release", "left", 3, -4)]
    later = [Input(240, "move", "", -5, -5), Input(300, "key", "return")]
    assert play(KEYS, events=drag + later).rating == pytest.approx(5)
    unsure = play(KEYS, events=[*drag, Input(235, "click", "left", 6.8, -5), *later])
    assert (unsure.rating, unsure.key) == (None, "return")
    clicks = play(KEYS, events=[Input(200, "click", "left", 1.9, 1.9), Input(300, "click", "left", 1, 1)])
    assert (clicks.clicked, clicks.time) == ("spot", 200)


def test_a_rating_stays_as_it_was_when_its_slider_left_the_screen():
    text = """
stimuli: {scale: {type: slider, low: 0, high: 10, width: 10 deg}}
trial: {ask: {show: [scale], until: [{click: scale}]}, thanks: {until: [{after: 300 ms}]}}
record: {rating: scale.value}
"""
    slip = [Input(101, "click", "left", 2, 0), Input(160, "move", "", -1, 0), Input(200, "release", "left", -1, 0)]
    assert play(text, events=slip).rating == pytest.approx(7)


def test_a_slider_in_a_group_is_refused():
    with pytest.raises(ValueError, match="A slider has no group and no copies"):
        play("stimuli: {it: {type: group, parts: [{type: slider, low: 0, high: 1}]}}\ntrial: {a: {until: [{key: f}]}}")


def test_a_hold_starts_again_after_a_break_and_ties_go_to_the_upper_line():
    text = """
stimuli: {spot: {type: circle, size: 3 deg}}
trial:
  wait:
    until:
      - {gaze_on: spot, for: 200 ms, fail: upper}
      - {gaze_on: spot, for: 200 ms, fail: lower}
      - {after: 2 s}
record: {time: wait.latency}
"""
    result = play(text, trace(lost=[(150, 180)]))
    assert (result.failure, result.time) == ("upper", 380)


def test_a_window_follows_the_newest_gaze_and_an_area_measures_dwell():
    text = """
stimuli:
  hole: {type: aperture, size: 4 deg, at: gaze}
  right: {type: area, width: 4 deg, at: [6 deg, 0]}
trial: {view: {show: [hole, right], until: [{after: 500 ms}]}}
record: {dwell: right.dwell, entered: right.entered - view.start}
"""
    result = play(text, trace((0, 10, 500)))
    assert (result.dwell, result.entered) == pytest.approx((200, 200), abs=1)
    ages = [time - scene.items[0].at.real * 50 for time, scene in result.shown[2:49]]
    assert max(ages) <= 2 + 1 + 1  # The link, the margin and a sample.


def test_an_attempt_cannot_outlast_the_time_limit():
    assert play("time_limit: 2 s\ntrial: {ask: {until: [{key: space}]}}").failure == "timed_out"


def test_the_adaptive_detector_is_quicker_and_ignores_noise():
    delays = {}
    for method in ("threshold", "adaptive"):
        text = SACCADE.replace("{from: spot.at}", f"{{method: {method}}}")
        results = []
        for seed in range(20):
            tracked = camera(seed, -50, microsaccade_rate="0 Hz")
            tracked.eye.saccade(700, 8)
            results.append(play(text, tracked.samples(1500)))
        assert all(result.latency == pytest.approx(200, abs=3) for result in results)
        delays[method] = np.mean([result.detected - 200 for result in results])
    assert delays["adaptive"] < 7 < 10 < delays["threshold"]


_SPANS = st.lists(st.tuples(st.integers(0, 1200), st.integers(1, 200)).map(lambda s: (s[0], s[0] + s[1])), max_size=2)
_MOVES = st.lists(
    st.tuples(st.integers(300, 1000), st.complex_numbers(min_magnitude=0.1, max_magnitude=12)), max_size=3
)
_PARADIGM = paradigm_of(SACCADE)


@given(_MOVES, _SPANS, _SPANS, st.sets(st.integers(0, 100).map(lambda n: 10 * n), max_size=4))
def test_any_gaze_ends_in_one_verdict_that_does_not_depend_on_the_latch(moves, lost, missing, stalls):
    samples = trace(*moves, lost=lost, missing=missing)
    late = play(_PARADIGM, samples, stalls=stalls)
    assert late.end_onset < 1500
    assert late.valid == (late.failure is None)
    if late.valid:
        assert 0 <= late.latency <= 400 and late.amplitude >= 4
        early = play(_PARADIGM, samples, stalls=stalls, latch="early")
        assert (early.latency, early.amplitude) == (late.latency, late.amplitude)
