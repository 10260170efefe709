import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from publishing import SACCADES, imported, run

from oculab.analysis.measures.areas import Areas, chosen_areas
from oculab.analysis.measures.moments import find_moments
from oculab.analysis.sessions.areas import Area


def table(*areas):
    return pd.DataFrame(areas).assign(attempt=1)


def box(name, left, right, top=1, bottom=-1, kind="stimulus", shape="rectangle", **more):
    return Area(name, name, kind, shape, left, right, top, bottom, **more)


def test_the_smallest_area_has_a_point_and_neighbours_share_none():
    areas = table(box("face", -4, 4, 4, -4, shape="ellipse"), box("a", -1, 0), box("b", 0, 1))
    x, y = [-1, 0, 1, 3.9, 3.9, np.nan], [0, 0, 0, 0, 3.9, 0]
    assert Areas.of(areas).at(np.arange(6), x, y).tolist() == [1, 2, 0, 0, -1, -1]


def test_an_area_holds_gaze_only_where_and_while_it_is_shown():
    areas = table(box("dot", 0, 1, start=10, end=20), box("dot", 1, 2, start=20, end=30))
    assert Areas.of(areas).at([9, 10, 19, 20, 21, 30], [0.5, 0.5, 1.5, 0.5, 1.5, 1.5], np.zeros(6)).tolist() == [
        -1,
        0,
        -1,
        -1,
        1,
        -1,
    ]


@pytest.mark.parametrize("seed", range(5))
def test_polygons_hold_what_matplotlib_says(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(1, 5, 9) * np.exp(1j * np.sort(rng.uniform(0, 2 * np.pi, 9)))
    x, y = corners.real, corners.imag
    areas = table(box("star", x.min(), x.max(), y.max(), y.min(), shape="polygon", points=tuple(corners.view(float))))
    points = rng.uniform(-5, 5, (500, 2))
    inside = Path(np.column_stack([x, y])).contains_points(points)
    assert (Areas.of(areas).at(np.arange(500), *points.T) == 0).tolist() == inside.tolist()


@pytest.mark.parametrize(
    ("level", "expected"),
    [("word", "dot w1 q1"), ("character", "dot c1 q1"), ("region", "dot target ask"), ("stimulus", "dot text ask")],
)
def test_each_text_is_measured_at_one_level(level, expected):
    parts = [
        box(name, 0, 1, kind=kind, source="text", line=0)
        for name, kind in [("w1", "word"), ("c1", "character"), ("target", "region")]
    ]
    others = [box("ask", 0, 1, source="ask"), box("q1", 0, 1, kind="word", source="ask"), box("", 0, 1, kind="picture")]
    areas = table(box("dot", 0, 1, source="dot"), box("text", 0, 1, source="text"), *parts, *others)
    assert list(chosen_areas(areas, level).area) == expected.split()


def test_moments_of_our_own_sessions(tmp_path):
    session = run(tmp_path, SACCADES.replace("- {after: 200 ms}", "- {key: space}"), max_trials=2)
    states = session.states.set_index(["state", "attempt"])
    go = find_moments(session, "go")
    assert go.dropna().tolist() == states.start["go"].tolist()
    assert find_moments(session, "go + 0.2 s").equals(go + 200)
    assert find_moments(session, "go.end").dropna().tolist() == states.end["go"].tolist()
    assert find_moments(session, "response").dropna().tolist() == states.end["rest"].tolist()
    assert find_moments(session, "fixate", after=go).isna().all()
    assert find_moments(session, "nothing").isna().all()


def test_a_message_is_found_by_its_first_words(tmp_path):
    blocks = [(1000, "LEFT", 500, [500] * 50), (2000, "LEFT", 500, [500] * 100)]
    session = imported(tmp_path, blocks, messages=["SHOW picture_12.png", "A-1s"])
    start = find_moments(session, "TRIALID")
    for name in ("SHOW", "SHOW  picture_12", "*picture_*", "A-1s"):
        assert (find_moments(session, name) - start).tolist() == [98, 198]
    for name in ("SHOW picture_1", "SHO", "GAZE_COORDS", "response"):
        assert find_moments(session, name).isna().all()
