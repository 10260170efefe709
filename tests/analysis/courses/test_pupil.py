import numpy as np
import pytest
from real_pupils import FILES, PLACES, real_pupil, recovered

from oculab.analysis.measures.pupil import bridge, foreshortening, mean_of_eyes, without_blinks

TIME = np.arange(0.0, 3000, 2)
SIZE = 1000 + 100 * np.exp(-(((TIME - 1500) / 400) ** 2))


def lid(at, shut=100, depth=1.0, opening=50):
    """The share that is seen: it closes in 40 ms, and opens with this time constant."""
    closed = depth * np.minimum(np.clip((TIME - at + 40) / 40, 0, 1), np.exp(np.minimum(at + shut - TIME, 0) / opening))
    return np.where(closed > 0.7, np.nan, 1 - closed)


def repaired(size, time=TIME):
    return bridge(time, without_blinks(time, size, 2, is_diameter=False), 2)


def test_a_clean_pupil_and_a_light_reflex_are_left_alone():
    reflex = 1000 - 400 / (1 + np.exp((1000 - TIME) / 70))
    for size in (SIZE, reflex):
        assert (repaired(size) == size).all()


@pytest.mark.parametrize("seen", [lid(600), lid(1350), lid(1400, 0, 0.4), lid(500) * lid(800)], ids=range(4))
def test_whole_half_and_double_blinks_are_repaired_also_on_the_peak(seen):
    assert abs(repaired(SIZE * seen) - SIZE).max() < 10


@pytest.mark.parametrize("seen", [lid(-50), lid(-200), lid(2950), lid(3020), lid(1000, 1200)], ids=range(5))
def test_a_blink_at_an_edge_or_a_long_loss_is_missing_and_leaves_no_sweep(seen):
    error = abs(repaired(SIZE * seen) - SIZE)
    assert np.isnan(error).any() and np.nanmax(error) < 10


@pytest.mark.parametrize(("opening", "left"), [(80, 0.005), (120, 0.01)])
def test_a_slow_lid_gets_a_longer_margin_than_a_quick_one(opening, left):
    noisy = 1000 + np.random.default_rng(0).normal(0, 2, len(TIME))
    slow, quick = (without_blinks(TIME, noisy * lid(600, opening=each), 2, is_diameter=False) for each in (opening, 10))
    assert np.nanmin(slow / noisy) > 1 - left and np.isfinite(quick[TIME > 900]).all()


def test_no_curve_crosses_a_pause():
    size = repaired(SIZE * lid(1400), np.where(TIME < 1450, TIME, TIME + 100))
    assert np.isnan(size[(TIME > 1380) & (TIME < 1550)]).all()


def test_one_eye_stands_in_for_the_other_without_a_step():
    left, right = np.where(abs(TIME - 1500) < 300, np.nan, SIZE), np.where(TIME < 200, np.nan, SIZE + 300)
    assert mean_of_eyes(left, right) == pytest.approx(SIZE + 150)


def test_foreshortening_is_the_cosine_of_the_angle_to_the_camera():
    shown = foreshortening(np.zeros(2), np.array([-20, 40]), (0, -20), is_diameter=False)
    assert shown == pytest.approx([1, 0.5])


@pytest.mark.parametrize(
    "file", [FILES[1], *(pytest.param(each, marks=pytest.mark.stress) for each in FILES[::2] + FILES[3:])]
)
def test_a_known_response_comes_back_among_eight_times_the_real_blinks(real_data, tmp_path, file):
    pupil = real_pupil(real_data / file)
    conditions = {"few": (1 / 8, ["anywhere"]), "many": (1, ["anywhere"]), "awkward": (1, [*PLACES][1:])}
    conditions |= {place: (1, [place]) for place in ("peak", "edge") if file == FILES[3]}  # It has a slow lid.
    for condition, share in recovered(pupil, conditions, tmp_path, trials=36).items():
        assert share == pytest.approx(1, abs=0.1), condition
