"""The model against its equations written out directly, and against shapes whose answer is plain."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist

from oculab.analysis.errors import DataError
from oculab.analysis.models.uncertainty import outline as geometry
from oculab.analysis.models.uncertainty.edgelets import edgelets_of, entropy
from oculab.analysis.models.uncertainty.maps import Map
from oculab.analysis.models.uncertainty.predictors import intended, toward_centroid
from oculab.analysis.models.uncertainty.silhouettes import random_shape
from oculab.analysis.models.uncertainty.strategies import Shape, predicted_fixations
from oculab.analysis.models.uncertainty.viewer import Viewer

SQUARE = np.array([(-4, -4), (4, -4), (4, 4), (-4, 4)], float)
# The square, with a saw along the middle of its top edge.
SAW = np.vstack([SQUARE[:3], [(1 - i / 5, 4 + 0.3 * (i % 2)) for i in range(11)], SQUARE[3:]])
seeds = st.integers(0, 2**32 - 1)


def star(rng, radius=1.5):
    angles = np.linspace(0, 2 * np.pi, rng.integers(3, 20), endpoint=False) + rng.uniform(0, 1)
    radii = rng.uniform(0.3, 1, len(angles)) * radius
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]) + rng.uniform(-5, 5, 2)


def direct_posterior(edgelets, fixations):
    places = np.column_stack([edgelets.x, edgelets.y])
    apart, product = cdist(places, places), np.full((len(places), 8), 1 / 8)
    for fixation in fixations:
        radius = 0.1 * (np.linalg.norm(places - fixation, axis=1) + 0.8)
        counts = (apart <= radius[:, None]) @ np.eye(8)[edgelets.orientation]
        product = product * counts / counts.sum(axis=1, keepdims=True)
    return product / product.sum(axis=1, keepdims=True)


def direct_bits(edgelets, fixations):
    return stats.entropy(direct_posterior(edgelets, fixations), base=2, axis=1)


def viewed(outline, fixations, pooling="mean"):
    view = Shape(outline, pooling).seen_from(fixations[0])
    for fixation in fixations[1:]:
        view = view.after(fixation)
    return view


@given(seeds, st.integers(1, 6))
def test_posterior_and_both_maps_follow_the_equations(seed, count):
    rng = np.random.default_rng(seed)
    fixations = list(rng.uniform(-12, 12, (count, 2)))
    view = viewed(star(rng), fixations)
    edgelets = view.shape.edgelets
    np.testing.assert_allclose(view.known, direct_posterior(edgelets, fixations), atol=1e-12)
    bits = direct_bits(edgelets, fixations)

    x, y, values = view.map("local")
    points = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    radius = 0.1 * (np.linalg.norm(points - fixations[-1], axis=1) + 0.8)
    within = cdist(points, np.column_stack([edgelets.x, edgelets.y])) <= radius[:, None]
    np.testing.assert_allclose(values.ravel(), within @ bits / np.maximum(within.sum(axis=1), 1), atol=1e-9)
    printed = viewed(view.shape.outline, fixations, "sum").map("local")
    np.testing.assert_allclose(printed.values.ravel(), within @ bits, atol=1e-9)

    x, y, values = view.map("global")
    for row, column in [(0, 0), (-1, -1), *rng.integers(len(x), size=(6, 2))]:
        left = direct_bits(edgelets, [*fixations, (x[column], y[row])]).sum()
        assert values[row, column] == pytest.approx(bits.sum() - left, abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_the_global_map_follows_the_equations_at_every_point(seed):
    rng = np.random.default_rng(seed)
    view = viewed(star(rng), fixations := [rng.uniform(-12, 12, 2)])
    x, y, values = view.map("global")
    left = [[direct_bits(view.shape.edgelets, [*fixations, (across, up)]).sum() for across in x] for up in y]
    np.testing.assert_allclose(values, view.uncertainty() - np.array(left), atol=1e-9)


@pytest.mark.parametrize("comb", [False, True], ids=["a shape of the experiment", "over 255 neighbours"])
def test_global_map_of_a_full_size_shape(comb):
    fixations = [(10.0, 0.0), (1.1, 0.2)]
    outline = np.vstack([SQUARE[:3], [(1 - i / 20, 4 - 1.5 * (i % 2)) for i in range(21)], SQUARE[3:]])
    view = viewed(geometry.scaled(outline, 12.5) if comb else random_shape(np.random.default_rng(1)), fixations)
    x, y, values = view.map("global")
    np.testing.assert_allclose([np.diff(x), np.diff(y)], 0.25)
    assert values.shape == (51, 51)
    for row, column in [(0, 50), (25, 25), (10, 31)]:
        left = direct_bits(view.shape.edgelets, [*fixations, (x[column], y[row])]).sum()
        assert values[row, column] == pytest.approx(view.uncertainty() - left, abs=1e-9)


@pytest.mark.parametrize("step", range(8))
def test_edgelets_take_the_orientation_of_their_side(step):
    angle = np.radians(22.5 * step + 5)
    bar = (SQUARE * [1, 0.01]) @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    for outline in (bar, bar[::-1]):
        edgelets = edgelets_of(outline)
        assert len(edgelets.x) == round(16.16 / 0.05)
        assert np.mean(edgelets.orientation == step) > 0.97


def test_a_straight_edge_is_certain_and_eight_equal_orientations_are_three_bits():
    view = Shape(SQUARE).seen_from((10, 0))
    x, y, _ = view.shape.edgelets
    assert not entropy(view.known)[np.minimum(abs(x), abs(y)) < 2].any()
    angles = np.linspace(0, 2 * np.pi, 400, endpoint=False)
    ring = Shape(2 * np.column_stack([np.cos(angles), np.sin(angles)])).seen_from((60, 0))
    np.testing.assert_allclose(entropy(ring.known), 3, atol=0.01)


@pytest.mark.parametrize("strategy", ["global", "local"])
def test_uncertainty_draws_the_eye_to_the_rough_part(strategy):
    view = viewed(SAW, list(SQUARE))
    assert np.hypot(*(view.map(strategy).peak() - (0, 4))) < 1.2
    assert view.after((0, 4)).uncertainty() < view.after((0, -4)).uncertainty() < view.uncertainty()


def test_the_local_strategy_has_a_second_mode_of_short_saccades_as_in_figure_9b():
    rng = np.random.default_rng(0)
    outlines = [random_shape(rng) for _ in range(40)]

    def amplitudes(pooling, weight):
        paths = [predicted_fixations(viewed(outline, [(10, 0)], pooling), "local", weight) for outline in outlines]
        return np.linalg.norm(np.diff(paths, axis=1), axis=2)

    short, between, long = np.histogram(amplitudes("mean", 0), [0, 2, 4, 6, 8])[0][[0, 1, 3]]
    assert between < short < long and short > 0.15 * 160
    assert 2.38 < amplitudes("mean", 0.25).mean() < 4.44  # The paper's observers, whom it finds this to match.
    assert amplitudes("sum", 0).min() > 1.5


def test_saliency_finds_corners_and_does_not_return():
    places = predicted_fixations(Shape(SQUARE).seen_from((10, 0)), "saliency")
    assert (cdist(SQUARE, places[:4]).min(axis=1) < 1).all()
    assert (cdist(places, places) + 2 * np.eye(5)).min() > 1


def test_saliency_finds_a_lone_spike_wherever_it_is():
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    for spike in (5, 20, 41):
        outline = 4 * np.column_stack([np.cos(angles), np.sin(angles)]) + (3, -2)
        outline[spike] += 0.4 * (outline[spike] - (3, -2))
        assert np.hypot(*(Shape(outline).saliency.peak() - outline[spike])) < 1.5


@given(seeds)
def test_a_score_is_the_rescaled_maximum_within_one_degree(seed):
    rng = np.random.default_rng(seed)
    x, y, values = np.arange(-3, 3, 0.25), np.arange(0, 4, 0.25), rng.normal(5, 2, (16, 24))
    positions = rng.uniform(-6, 6, (30, 2))
    unit = (values - values.min()) / np.ptp(values)
    expected = [unit[np.hypot(x - px, y[:, None] - py) <= 1].max(initial=0) for px, py in positions]
    np.testing.assert_allclose(Map(x, y, values).score(positions), expected)
    assert not Map(x, y, np.ones_like(values)).score(positions).any()
    assert np.isnan(Map(x, y, values).score((np.nan, 0)))


def test_the_centroid_is_the_centre_of_mass_and_equation_2_inverts():
    ell = np.array([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)], float)
    for outline in (ell, ell[::-1]):
        assert geometry.centroid(outline) == pytest.approx([5 / 6, 5 / 6])
        assert (geometry.area(outline), geometry.perimeter(outline)) == (3, 8)
    landing = toward_centroid(np.array([5.0, 1]), np.array([1.0, 1]), 0.25)
    assert landing.tolist() == [4, 1]
    assert intended(landing, np.array([1.0, 1]), 0.25).tolist() == [5, 1]


@pytest.mark.parametrize(
    ("outline", "message"),
    [
        ([(0, 0), (1, 1)], "three or more corners"),
        (SQUARE.T, "three or more corners"),
        ([(0, 0), (1, 1), (2, 2)], "no area"),
        ([(0, 0), (1, np.nan), (2, 0)], "missing or infinite"),
        (SQUARE * 40, "Is it in pixels"),
        ([("a", "b")] * 3, "must be numbers"),
    ],
)
def test_a_bad_outline_is_refused(outline, message):
    with pytest.raises(DataError, match=message):
        Shape(outline)


def test_bad_settings_are_refused():
    with pytest.raises(DataError, match="one of global, local, saliency, random, not 'best'"):
        Viewer("best")
    with pytest.raises(DataError, match="adherence must be from 0 to 1"):
        Viewer(adherence=80)
    with pytest.raises(DataError, match="A fixation is an x and a y"):
        Shape(SQUARE).seen_from((np.nan, 0))
