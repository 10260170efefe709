"""Geometry, colour and rasters, against direct forms of their equations."""

import sys
from math import radians, tan
from unittest.mock import ANY, Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculab.hardware.clock import VirtualClock
from oculab.hardware.display.emulated import Input
from oculab.hardware.geometry import Projection
from oculab.hardware.rig import Screen
from oculab.hardware.scene.colour import Colour, from_lch, srgb_to_linear, to_levels
from oculab.hardware.scene.outline import Contour, corners
from oculab.hardware.scene.shapes import Dots, Gabor, Noise
from oculab.hardware.sound.speaker import RATE, Beep, Speaker
from oculab.hardware.trackers.mouse import MouseEye

SIZE = {"resolution": (1280, 1024), "width": "40 cm", "height": "300 mm", "distance": "0.6 m", "refresh": "85 Hz"}
CRT = Screen(**SIZE)
GREY = Colour(0.2, 0.2, 0.2)


def test_each_axis_has_its_own_pixels():
    centimetres = 60 * tan(radians(10))
    assert Projection(CRT).to_pixels(10 + 10j) == pytest.approx(complex(centimetres * 32, centimetres * 1024 / 30))
    assert Projection(CRT).to_tracker(0j) == (639.5, 511.5)


@given(st.complex_numbers(max_magnitude=30))
def test_degrees_come_back_and_a_size_holds_anywhere(point):
    projection = Projection(CRT)
    assert projection.from_tracker(*projection.to_tracker(point)) == pytest.approx(point, abs=1e-9)
    _, low, _, high = map(projection.to_degrees, projection.place(corners(2, 1), point))
    assert high - low == pytest.approx(2 + 1j, abs=0.002)


def test_lch_matches_known_srgb_values_and_gives_up_only_chroma():
    assert to_levels(from_lch(50, 0, 0)[0], CRT).tolist() == [119] * 3
    assert to_levels(from_lch(53.2408, 104.5518, 39.999)[0], CRT).tolist() == pytest.approx([255, 0, 0], abs=1)
    green, chroma = from_lch(50, 50, 170)
    assert chroma < 50 and np.dot(green, [0.2126, 0.7152, 0.0722]) == pytest.approx((66 / 116) ** 3, rel=1e-3)


@pytest.mark.parametrize("gamma", ["srgb", "linear"])
def test_noise_has_three_tones_at_its_michelson_contrast_in_light(gamma):
    pixels = np.asarray(Noise(2, 2, GREY, 0.33, 3, 0.1, 1).picture(Screen(**SIZE, gamma=gamma), 36).image)
    levels = np.unique(pixels[pixels[..., 3] == 255, 0]) / 255
    dark, middle, light = levels if gamma == "linear" else ((levels + 0.055) / 1.055) ** 2.4
    assert (middle, (light - dark) / (light + dark)) == pytest.approx((0.2, 0.33), abs=0.01)


def test_the_coherent_dots_move_at_their_speed_and_all_stay_in_the_field():
    dots = Dots(6, 6, GREY, count=400, dot_size=0.1, speed=0.005, coherence=0.25, lifetime=200, seed=1)
    steps = dots.places(1001) - dots.places(1000)
    assert np.isclose(steps, 0.005).mean() == pytest.approx(0.25, abs=0.02)  # Some wrap, or are reborn.
    assert np.median(abs(steps)) == pytest.approx(0.005)
    assert abs(dots.places(5000)).max() <= 3 and np.mean(abs(dots.places(5000)) < 3 / 2**0.5) == pytest.approx(
        0.5, abs=0.07
    )


def test_a_beep_has_its_pitch_and_length():
    sound = Beep(frequency=660, duration=100, volume=0.5).samples()
    assert (len(sound) / RATE, 10 * abs(np.fft.rfft(sound)).argmax(), sound.max()) == pytest.approx(
        (0.1, 660, 0.5), rel=1e-3
    )


@pytest.mark.parametrize(
    ("wasapi_device", "route"), [(7, {"device": 7, "extra_settings": {"auto_convert": True}}), (-1, {})]
)
def test_on_windows_beeps_go_by_wasapi_if_it_has_a_device(monkeypatch, wasapi_device, route):
    apis, stream = {"MME": 1, "Windows DirectSound": 4, "Windows WASAPI": wasapi_device}, Mock()
    listed = [{"name": name, "default_output_device": device} for name, device in apis.items()]
    portaudio = Mock(query_hostapis=lambda: listed, WasapiSettings=dict, OutputStream=stream)
    monkeypatch.setitem(sys.modules, "sounddevice", portaudio)
    stream.return_value.latency = 0.01
    monkeypatch.setattr(Speaker, "_settled_reach", lambda speaker: 0.0)
    Speaker(VirtualClock(), 10, required=True)
    stream.assert_called_once_with(RATE, channels=2, latency=0.04, callback=ANY, **route)


def test_a_slow_hand_gives_one_saccade_and_a_trembling_one_none():
    eye, samples = MouseEye(np.random.default_rng(1), 0), []
    for time in range(0, 2000, 8):
        place = 0.2 * (time % 48 < 24) if time < 800 else 8 * min(1, (time - 800) / 500)
        eye.handle(Input(time, "move", "", place, 0))
        samples += eye.samples(time)
    time, x, *_ = np.array(samples).T
    assert abs(x[time < 1300]).max() < 0.7 and abs(x[time > 1480] - 8).max() < 0.7


@pytest.mark.parametrize("contrast", [0.002, 0.005, 0.02, 0.5])
def test_a_gabor_finer_than_one_level_has_its_contrast_and_no_pedestal(contrast):
    image = Gabor(8, 8, GREY, contrast, 1, 0, 1e6).picture(CRT, 40).image
    light = srgb_to_linear(np.array(image)[:, 2:-2, 0]).mean(axis=0)
    stripes = np.cos(2 * np.pi * (np.arange(320) - 159.5) / 40)
    assert 2 * np.mean(light * stripes) / light.mean() == pytest.approx(contrast, rel=0.05)
    assert light.mean() == pytest.approx(srgb_to_linear(to_levels(GREY, CRT))[0], rel=0.001)


@given(st.integers(0, 1000))
def test_a_polygon_holds_the_points_that_matplotlib_says(seed):
    from matplotlib.path import Path

    corners, points = np.random.default_rng(seed).uniform(-1, 1, (2, 9, 2))
    polygon = Contour(tuple(corners @ [1, 1j]))
    assert [polygon.contains(point) for point in points @ [1, 1j]] == Path(corners).contains_points(points).tolist()


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("display_lag", "99999999 s", "below 1,000,000,000 ms"),
        ("eye_above_centre", "-1e999 cm", "below 1,000,000,000 cm"),
        ("display_lag", "-1 ms", "of zero or more"),
        ("distance", "0 cm", "above zero"),
    ],
)
def test_a_quantity_out_of_range_is_told_which_end_it_passed(key, value, words):
    with pytest.raises(ValueError, match=words):
        Screen(**SIZE | {key: value})
