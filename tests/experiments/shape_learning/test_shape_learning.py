"""The paradigm from end to end: its design, its screens, and a simulated study's analysis."""

from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path as Polygon
from support import oculab, screenshots

from oculab.analysis import load_study
from oculab.analysis.models.uncertainty.strategies import Shape
from oculab.analysis.pipeline.batch import analyse_study
from oculab.experiments.shape_learning.observer import ShapeObserver
from oculab.experiments.shape_learning.shapes import BUILT_IN_QUINTILES, shape_pair
from oculab.runner.design.plan import Identity, make_plan
from oculab.runner.language.paradigm import load_paradigm
from oculab.runner.replay import disagreements
from oculab.runner.rigs import load_rig
from oculab.runner.run.simulation import simulate
from oculab.runner.run.start import run_session

CELLS = {(level, side): 2 for level in range(1, 6) for side in (-1, 1)}


def simulated(folder, participants=1, **overrides):
    simulate(load_paradigm("shape-learning", overrides), participants, folder / "study", seed=1, jobs=1)
    return load_study(folder / "study")


def analysed(study, table):
    analyse_study(study.path, study.path.parent / "out", jobs=1)
    return pd.read_csv(study.path.parent / "out" / f"{table}.csv")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One block in each session."""
    observer = {"observer.strategy": "global", "observer.lapses": 0.3}
    return simulated(tmp_path_factory.mktemp("shapes"), block_count=2, **observer)


def test_the_plan_has_25_balanced_blocks_of_20_over_two_sessions():
    sessions = [make_plan(load_paradigm("shape-learning"), Identity(1, "p", number, 1)) for number in (1, 2)]
    assert [len(blocks) for blocks in sessions] == [13, 12]
    for block in sessions[0] + sessions[1]:
        assert Counter((trial["level"], trial["marker_side"]) for trial in block.trials) == CELLS


def test_simulated_blocks_are_balanced_despite_failures_and_no_shape_repeats(study):
    trials = study.trials
    assert {"blink", "broke_fixation"} <= set(trials.failure)
    valid = trials[trials.valid]
    assert [Counter(zip(rows.level, rows.marker_side)) for _, rows in valid.groupby("session")] == [CELLS] * 2
    assert pd.concat([trials.match, trials.foil]).is_unique
    assert (np.searchsorted(BUILT_IN_QUINTILES, trials.change) + 1 == trials.level).all()
    assert (valid.correct == (valid.response == valid.match_side.map({-1: "left", 1: "right"}))).all()
    assert set(valid.match_side) == {-1, 1}


def test_the_refresh_log_has_300_and_1200_ms(study):
    for session in study.sessions:
        frames = session.frames[session.frames.attempt.isin(session.trials.attempt[session.trials.valid])]
        states = frames.groupby(["attempt", "state"]).time
        onsets = states.min().unstack()[["preview", "study", "test"]]
        np.testing.assert_allclose(np.diff(onsets), [[300, 1200]] * 20)
        assert states.size().unstack()[["preview", "study", "feedback"]].values.tolist() == [[30, 120, 50]] * 20


def test_the_analysis_picks_out_the_observers_strategy(study):
    assert analysed(study, "strategy").strategy.tolist() == ["global"]
    person = pd.read_csv(study.path.parent / "out" / "participants.csv").iloc[0]
    assert person.trials == 40
    assert person.percent_correct == pytest.approx(100 * study.trials.correct[study.trials.valid].mean())
    assert 2 <= person.exploring_fixations <= 4


def test_the_default_observer_aims_inside_the_shape_as_often_as_the_papers_viewers_look_there():
    rng, habits = np.random.default_rng(0), load_paradigm("shape-learning").spec.observer.options
    viewer, scans, outside = ShapeObserver(rng, **habits).viewer, [], []
    for _ in range(20):
        shape = Shape(shape_pair(rng, 3)["studied"])
        for _ in range(4):
            scans.append(np.array(list(islice(viewer.scan(rng, shape, (10, 0)), 4))))
            outside.append(~Polygon(shape.outline).contains_points(scans[-1][1:]))
    assert 0.084 < np.mean(outside) < 0.276
    assert 2.38 < np.linalg.norm(np.diff(scans, axis=1), axis=2).mean() < 4.44


def test_a_resumed_session_shows_the_same_shapes_and_replays(study, tmp_path):
    paradigm, rig = load_paradigm("shape-learning"), load_rig("headless")
    run_session(paradigm, rig, "p", tmp_path / "whole", seed=2, max_trials=3, virtual=True)
    run_session(paradigm, rig, "p", tmp_path / "parts", seed=2, max_trials=1, virtual=True)
    run_session(paradigm, rig, "p", tmp_path / "parts", resume=True, max_trials=3, virtual=True)
    whole, parts = (load_study(tmp_path / name).sessions[0] for name in ("whole", "parts"))
    assert parts.trials.studied.tolist() == whole.trials.studied.tolist()
    for session in (parts, study.sessions[0]):
        assert not [found for _, found in disagreements(session) if found]


def test_check_names_a_missing_folder_of_objects_beside_the_paradigm(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: shape-learning\nparameters: {objects: drawings}\n")
    output = oculab("check", tmp_path / "mine.yaml", succeeds=False)
    assert str(tmp_path / "drawings") in output.replace("\n", "")


@pytest.mark.window
def test_the_pixels_show_the_papers_trial(x_display, tmp_path):
    session, shots = screenshots(x_display, "shape-learning", tmp_path, {"observer.lapses": 0})
    trial = session.trials.iloc[-1]
    seen = {state: pictures[0] for state, pictures in shots[trial.attempt].items()}
    marker, shape = 5.5 * trial.marker_side, -4.5 * trial.marker_side

    for state in ("fixate", "preview"):
        assert seen[state].box(seen[state].near(marker, 2)) == pytest.approx((marker, 0.25, 0.25), abs=0.04)
    assert not seen["fixate"].near(shape, 7).any()
    assert not seen["study"].near(marker, 2).any()

    for state, name, place, size in [
        ("preview", "studied", shape, 12.5),
        ("study", "studied", shape, 12.5),
        ("test", "match", marker + 2.5 * trial.match_side, 4),
        ("test", "foil", marker - 2.5 * trial.match_side, 4),
    ]:
        shot = seen[state]
        drawn = shot.near(place, size / 2 + 0.2)
        centre, width, height = shot.box(drawn)
        assert [centre, np.hypot(width, height)] == pytest.approx([place, size], abs=0.08)
        # What the analysis takes to be on the screen is what is there, the same way up.
        points = np.column_stack([shot.x[::3, ::3].ravel() - place, shot.y[::3, ::3].ravel()])
        stored = Polygon(session.asset(trial[name])).contains_points(points)
        assert (stored != drawn[::3, ::3].ravel()).sum() < 0.04 * stored.sum()
        assert np.median(shot.pixels[drawn]) == 255
        assert shot.pixels[0, 0] == pytest.approx([119] * 3, abs=3)
    assert seen["feedback"].near(marker, 2).any()


@pytest.mark.stress
@pytest.mark.parametrize(
    ("strategy", "weight", "expected"),
    [("local", 0, "local"), ("local", 0.25, "local + centroid"), ("saliency", 0, "saliency"), ("random", 0, "none")],
)
def test_every_other_strategy_is_picked_out_too(tmp_path, strategy, weight, expected):
    study = simulated(tmp_path, block_count=10, **{"observer.strategy": strategy, "observer.centroid_weight": weight})
    assert analysed(study, "strategy").strategy.tolist() == [expected]
    if strategy == "local":
        fitted = pd.read_csv(tmp_path / "out" / "centroid_weight.csv").fitted_weight
        assert fitted.tolist() == pytest.approx([weight], abs=0.02)
