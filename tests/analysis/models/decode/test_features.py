import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculab.analysis.models.decode import further_features, paper_features
from oculab.analysis.models.decode.features import PAPER, SPATIAL, TEMPORAL, within
from oculab.analysis.models.decode.layout import BODY, FACE, OBJECT
from oculab.analysis.models.decode.measures import fixations_and_saccades

BOXES = np.array([[OBJECT, -6, -6, 6, 6], [BODY, -2, -6, 2, 3], [FACE, -1, 2, 1, 4], [FACE, 8, 8, 11, 11.0]])
PATH = np.array([[0, 100, 0, 2.5], [150, 350, 0, -1], [400, 700, 5, -1], [800, 1200, -10, 10.0]])


def test_the_seven_features_of_a_known_path():
    features = dict(zip(PAPER, paper_features(PATH, [3, 5, 10], BOXES, (24, 24))))
    expected = {"fixations": 4, "duration": 250, "amplitude": 6, "coverage": 100 * 4 * np.pi / 576}
    assert features == pytest.approx(expected | {"faces": 0.1, "bodies": 0.2, "objects": 0.3}, rel=2e-3)
    assert (paper_features(PATH, [], BOXES[::-1], (24, 24))[4:] == [0.1, 0.2, 0.3]).all()


@given(st.integers(0, 999))
def test_coverage_is_the_union_of_the_foveas_on_the_picture(seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform(-4.5, 4.5, (rng.integers(1, 30), 2))
    x, y = np.meshgrid(np.arange(-3.99, 4, 0.02), np.arange(-2.99, 3, 0.02))
    covered = np.any([(x - px) ** 2 + (y - py) ** 2 <= 1 for px, py in points], axis=0)
    fixations = np.column_stack([np.zeros(len(points)), np.ones(len(points)), points])
    assert paper_features(fixations, [], [], (8, 6))[3] == pytest.approx(100 * covered.mean(), abs=0.1)


def test_a_window_cuts_fixations_and_leaves_the_path_alone():
    assert within(PATH, 200, 800)[:, :2].tolist() == [[200, 350], [400, 700]]
    assert PATH[1, 0] == 150


def test_a_microsaccade_stays_within_its_fixation_and_a_blink_ends_one():
    rows = [
        ("fixation", 100, 1.0, 0),
        ("saccade", 10, 1.2, 0.4),
        ("fixation", 300, 1.4, 0),
        ("saccade", 30, 3.0, 4.0),
        ("oscillation", 10, 5.0, 0.6),
        ("fixation", 200, 5.0, 0),
        ("blink", 100, np.nan, np.nan),
        ("fixation", 20, 5.0, 0),
    ]
    events = pd.DataFrame(rows, columns=["kind", "duration", "x", "amplitude"])
    events = events.assign(start=events["duration"].cumsum() - events["duration"], y=0.0)
    fixations, saccades = fixations_and_saccades(events)
    assert fixations == pytest.approx(np.array([[0, 410, 1.3, 0], [450, 650, 5, 0]]))
    assert saccades.tolist() == [[410, 4]]
    assert fixations_and_saccades(events[events["kind"] == "blink"])[0].shape == (0, 4)
    assert fixations_and_saccades(events.head(0))[0].shape == (0, 4)


def test_no_fixation_gives_no_features_and_one_gives_all():
    assert np.isnan(paper_features(PATH[:0], [], BOXES, (24, 24))).all()
    assert np.isnan(further_features(PATH[:0], BOXES, (24, 24))).all()
    assert paper_features(PATH[:1], [], BOXES, (24, 24))[2] == 0
    assert np.isfinite(further_features(PATH[:1], BOXES[:0], (24, 24))).all()


def test_further_features_of_a_known_path():
    path = np.array([[0, 100, -9, 0], [1000, 1200, 0, 3], [2000, 2300, 9, 9], [3000, 3400, 0.5, 3]], float)
    features = dict(zip(SPATIAL + TEMPORAL, further_features(path, BOXES, (24, 24))))
    expected = {"mean_x": 2.0, "mean_y": 4.5, "cell_21": 0.1, "cell_22": 0.6, "cell_13": 0.3, "cell_31": 0}
    expected |= {"duration_slope": 100, "first_face": 1000, "returns": 1 / 4, "region_changes": 1 / 3}
    expected |= {"face_to_face": 2 / 3, "horizontal": 1, "onward": 1 / 2}
    assert {name: features[name] for name in expected} == pytest.approx(expected)
