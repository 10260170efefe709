import shutil
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import oculab

from oculab.analysis import load_study
from oculab.analysis.errors import DataError
from oculab.analysis.models import decode
from oculab.analysis.models.decode import viewing
from oculab.analysis.models.decode.measures import viewings
from oculab.analysis.models.decode.scans import Scans
from oculab.analysis.models.decode.spec import Decode
from oculab.analysis.report import Report
from oculab.analysis.sessions.format import read_lines
from oculab.analysis.study.files import REJECTIONS
from oculab.analysis.study.ledger import set_excluded
from oculab.experiments.yarbus.recorded import recorded_paths
from oculab.experiments.yarbus.scan_paths import draw_scan_path
from oculab.runner.errors import UserError
from oculab.runner.hooks.base import Watcher
from oculab.runner.language.paradigm import load_paradigm
from oculab.runner.rigs import load_rig
from oculab.runner.run.simulation import simulate
from oculab.runner.run.start import run_session

REFRESH = 1000 / 85
PARADIGMS = ["yarbus", "yarbus-long", "yarbus-rating", "yarbus-judges"]
SMALL = {
    "yarbus": {"images": 4, "viewing": "1 s"},
    "yarbus-long": {"images": 4, "viewing": "1 s"},
    "yarbus-rating": {"images": 4},
    "yarbus-judges": {"paths_per_task": 1},
}


def simulated(folder, name, participants=1, max_trials=None, **overrides):
    simulate(load_paradigm(name, overrides), participants, folder, seed=1, max_trials=max_trials, jobs=1)
    return load_study(folder)


def tables_of(study, kind):
    each = [Decode(study=kind).measure(session) for session in study.sessions]
    return {name: pd.concat([tables[name] for tables in each], ignore_index=True) for name in each[0]}


def summary(tables, other=None):
    report = Report("")
    Decode().summarise(tables, report, other)
    return report.tables, " ".join(part["text"] for part in report.parts)


@pytest.fixture(scope="module")
def viewers(tmp_path_factory):
    options = {"images": 8, "viewing": "3 s", "observer.task_effect": 3}
    return simulated(tmp_path_factory.mktemp("viewers"), "yarbus", 8, **options)


@pytest.fixture(scope="module")
def raters(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("raters"), "yarbus-rating", 3, images=8)


@pytest.fixture(scope="module")
def judges(tmp_path_factory, viewers):
    options = {"study": str(viewers.path), "paths_per_task": 3, "observer.insight": 0.8}
    return simulated(tmp_path_factory.mktemp("judges"), "yarbus-judges", 2, **options)


@pytest.mark.parametrize(("name", "images"), [("yarbus", 64), ("yarbus-long", 20)])
def test_four_viewers_make_a_balanced_latin_square(tmp_path, name, images):
    study = simulated(tmp_path, name, 4, viewing="100 ms")
    trials = study.trials.query("valid")
    assert pd.crosstab(trials["image"], trials["task"]).to_numpy().tolist() == [[1] * 4] * images
    assert (pd.crosstab(trials["image"], trials["participant"]) == 1).all(axis=None)
    assert trials.groupby(["participant", "block", "task"]).size().tolist() == [images / 4] * 16
    orders = trials.groupby("participant")["task"].unique()
    assert len({(order[place], order[place + 1]) for order in orders for place in range(3)}) == 12
    assert trials.groupby("participant")["image"].agg(tuple).nunique() == 4
    assert (trials["rating"].between(1, 6) == (trials["task"] != "memory")).all()
    assert trials["stand_in"].all()


@pytest.mark.parametrize(("name", "duration"), [("yarbus", 10_000), ("yarbus-long", 60_000)])
def test_a_picture_is_on_for_its_time(tmp_path, name, duration):
    frames = simulated(tmp_path, name, max_trials=1).sessions[0].frames
    onsets = frames.groupby("state")["time"].min()
    assert (frames["state"] == "view").sum() == round(duration / REFRESH)
    assert onsets["rate"] - onsets["view"] == pytest.approx(duration, abs=0.01)
    assert onsets["view"] - onsets["fixate"] >= 300


def test_the_eyelink_is_calibrated_every_eight_pictures(tmp_path):
    paradigm = load_paradigm("yarbus", {"viewing": "100 ms"})
    rig = load_rig("headless").model_copy(update={"tracker": load_rig("eyelink-double").tracker})
    run_session(paradigm, rig, "p1", tmp_path, seed=1, max_trials=18, virtual=True)
    (session,) = load_study(tmp_path).sessions
    kinds = [event["kind"] for event in read_lines(session.path / "run-1" / "log.jsonl")]
    assert session.trials["valid"].all()
    assert [kinds[:n].count("attempt") for n, kind in enumerate(kinds) if kind == "calibration"] == [0, 8, 16]


def test_raters_answer_three_questions_on_every_picture(tmp_path):
    (session,) = simulated(tmp_path, "yarbus-rating").sessions
    trials = session.trials
    assert sorted(trials["image"]) == [f"scene-{number:02}" for number in range(1, 65)] != list(trials["image"])
    ratings = trials[list(viewing.TASKS[1:])]
    assert 0 < ratings.isna().mean(axis=None) < 0.15
    assert 1 <= ratings.min(axis=None) < ratings.max(axis=None) <= 6
    pressed = session.inputs.query("kind == 'click'").groupby("attempt")["time"].max()
    last = session.frames.query("state == 'rate'").groupby("attempt")["time"].max()
    assert (pressed - last).abs().max() <= REFRESH


def test_a_judge_sees_a_hundred_paths_and_clicks_on_a_task(tmp_path):
    (session,) = simulated(tmp_path, "yarbus-judges").sessions
    trials = session.trials
    assert trials["task"].value_counts().to_dict() == dict.fromkeys(viewing.TASKS, 25)
    assert set(trials["response"]) == set(viewing.TASKS)
    assert (trials["correct"] == (trials["task"] == trials["response"])).all()
    assert set(session.frames.query("state == 'pause'").groupby("attempt").size()) == {34}
    clicks = session.inputs.query("kind == 'click'")["time"].to_numpy()
    assert trials["response_time"].to_numpy() == pytest.approx(clicks - trials["judge_onset"])


def test_judges_see_the_recorded_paths_each_once_and_in_their_own_order(judges, viewers):
    trials = judges.trials
    assert not trials.duplicated(["participant", "viewer", "image"]).any()
    assert trials.groupby("participant")["picture"].agg(frozenset).nunique() == 2
    assert (
        len(trials.merge(viewers.trials.rename(columns={"participant": "viewer"})[["viewer", "image", "task"]])) == 24
    )
    shown = trials.iloc[0]
    source = next(session for session in viewers.sessions if session.meta["participant"] == shown["viewer"])
    trial = source.trials.set_index("image").loc[shown["image"]]
    (look,) = viewings(source, pd.Index([trial["attempt"]]))
    expected = draw_scan_path(source.asset(trial["picture"]), (24, 24), look.scan.fixations[:, 2:])
    assert (judges.sessions[0].asset(shown["picture"]) == expected).all()


def test_judges_see_nothing_that_the_study_excludes(viewers, tmp_path):
    study = shutil.copytree(viewers.path, tmp_path / "study")
    set_excluded(study, "sim01", "withdrew")
    (study / REJECTIONS).write_text("participant,session,attempt,reason\nsim02,1,3,slipped\n")
    shown = pd.Series([path.facts["viewer"] for paths in recorded_paths(study).values() for path in paths])
    assert shown.value_counts().to_dict() == {"sim02": 7} | {f"sim0{number}": 8 for number in range(3, 9)}


def test_making_stimuli_and_observers_loads_no_heavy_library():
    code = """
import sys, numpy as np
from oculab.experiments.shape_learning import observer, shapes
from oculab.experiments.yarbus import observers, scan_paths
rng = np.random.default_rng(0)
shapes.shape_pair(rng, 3), observer.ShapeObserver(rng), scan_paths.scan_path(rng, "memory")
print(*{"pandas", "scipy", "numba", "matplotlib"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split() == []


def test_measured_features_are_those_of_the_planned_scan_path(tmp_path, monkeypatch):
    planned, scan = [], viewing.Viewer.scan

    def spy(self, rng, boxes, size, *rest):
        path = scan(self, rng, boxes, size, *rest)
        planned.append(decode.paper_features(path, np.hypot(*np.diff(path[:, 2:], axis=0).T), boxes, size))
        return path

    monkeypatch.setattr(viewing.Viewer, "scan", spy)
    # Microsaccades are in no plan, and the pupil's artefact moves a fixation across a box's edge.
    eye = {"eye.microsaccade_rate": "0 Hz", "eye.pupil_shift": "0 deg"}
    study = simulated(tmp_path, "yarbus", max_trials=3, **{"observer.lapses": 0}, **eye)
    measured = Scans(tables_of(study, "viewing")).whole.loc[:, "fixations":"objects"]
    assert measured.to_numpy()[:, :4] == pytest.approx(np.array(planned)[:, :4], rel=0.06)
    assert measured.to_numpy()[:, 4:] == pytest.approx(np.array(planned)[:, 4:], abs=0.05)


def test_the_analysis_finds_a_task_effect_and_joins_the_raters(viewers, raters):
    tables, text = summary(tables_of(viewers, "viewing"), tables_of(raters, "rating"))
    accuracy = tables["accuracy"].set_index(["target", "classifier", "scheme"])
    assert accuracy.loc[("task", "lda", "set"), "p_permutation"] < 0.01
    assert "The scan paths tell the task" in text
    assert "generated scenes" in text
    assert set(tables["accuracy_by_window"]["window"]) == {"first 1 s", "first 2 s", "last 1 s"}
    assert tables["features_by_task"].set_index("task")["faces"].idxmax() == "people"
    assert tables["accuracy_by_image"]["image"].nunique() == 8
    assert tables["rater_agreement"]["pairs"].tolist() == [3, 3, 3]
    clear = tables["image_subsets"].query("subset != 'unclear'")
    assert set(tables["accuracy_by_subset"].query("subset == 'clear'")["trials"]) == {8 * len(clear)}
    assert "on their halves. " in text and "The scan paths tell the task for “" in text
    methods = Decode().statistics(tables)
    assert all(step in methods for step in ("Latin squares", "permutations", "within each picture", "jackknife"))
    assert "judges" not in methods


def test_judges_are_compared_with_the_classifier(judges, viewers):
    tables, text = summary(tables_of(judges, "judges"), tables_of(viewers, "viewing"))
    assert tables["judges"]["accuracy"].mean() > 0.6
    assert tables["judges_and_classifier"]["r"][0] > 0.5
    assert "simulated scan paths" in text
    methods = Decode().statistics(tables)
    assert "judges' accuracy was tested" in methods and "confusions were correlated" in methods


@pytest.mark.parametrize("name", ["yarbus", "yarbus-rating", "yarbus-judges"])
@pytest.mark.parametrize("trials", [0, 1])
def test_too_little_data_gives_statements(tmp_path, name, trials):
    study = simulated(tmp_path, name, max_trials=trials, **SMALL[name])
    tables, text = summary(tables_of(study, {"yarbus": "viewing"}.get(name, name[7:])))
    assert "Not done" in text
    assert "accuracy" not in tables and "decoded" not in Decode().statistics(tables)


def test_badly_tracked_trials_are_left_out_and_unlike_sessions_refused(viewers, judges):
    tables = tables_of(viewers, "viewing")
    first = {name: table.head(4) for name, table in tables.items()}
    assert "4 of 4 trials" in summary(first | {"viewed": first["viewed"].assign(excluded="badly tracked")})[1]
    shorter = tables["viewed"].assign(length=lambda t: t["length"].mask(t["participant"] == "sim02", 1000))
    assert Scans(tables | {"viewed": shorter}).whole.equals(Scans(tables).features(0, 1000))
    other = tables["pictures"].assign(picture=lambda t: t["picture"].mask(t["participant"] == "sim03", "x"))
    with pytest.raises(DataError, match="sim01 and sim03 saw different pictures called scene-01"):
        summary(tables | {"pictures": other})


def test_check_finds_a_bad_picture_before_the_session(tmp_path):
    for name in "abcd":
        Image.new("L", (60, 40), 200).save(tmp_path / f"{name}.png")
    rows = "".join(f"{name}.png,face,5,5,25,25\n" for name in "abcd")
    (tmp_path / "boxes.csv").write_text("image,region,left,top,right,bottom\n" + rows)
    options = {"pictures": str(tmp_path), **SMALL["yarbus"]}
    trials = simulated(tmp_path / "study", "yarbus", **options).trials
    assert (set(trials["image"]), set(trials["height"]), set(trials["stand_in"])) == (set("abcd"), {16}, {False})
    (tmp_path / "d.png").write_text("not a picture")
    with pytest.raises(UserError, match=r"d\.png cannot be read"):
        simulated(tmp_path / "never", "yarbus", **options)
    with pytest.raises(UserError, match="fill the blocks evenly"):
        simulated(tmp_path / "never", "yarbus", images=22)
    assert not (tmp_path / "never").exists()


@pytest.mark.parametrize("name", PARADIGMS)
def test_a_resumed_session_is_the_unbroken_one(tmp_path, name):
    paradigm, rig = load_paradigm(name, SMALL[name]), load_rig("headless")
    run_session(paradigm, rig, "p1", tmp_path / "whole", seed=3, virtual=True)
    run_session(paradigm, rig, "p1", tmp_path / "parts", seed=3, max_trials=2, virtual=True)
    run_session(paradigm, rig, "p1", tmp_path / "parts", resume=True, virtual=True)
    whole, parts = (load_study(tmp_path / folder).trials for folder in ("whole", "parts"))
    same = whole.columns.intersection(["image", "picture", "task", "rating", "people", "response"])
    assert len(parts) == 4
    pd.testing.assert_frame_equal(whole[same], parts[same])


@pytest.mark.stress
@pytest.mark.parametrize("name", PARADIGMS)
@pytest.mark.timeout(1800)
def test_a_whole_session_has_flat_memory_and_replays(tmp_path, name):
    held = []

    class Meter(Watcher):
        def before_trial(self, trial, schedule):
            held.append(tracemalloc.get_traced_memory()[0])

    tracemalloc.start()
    try:
        options = {"seed": 1, "watchers": [Meter()], "virtual": True}
        outcome = run_session(load_paradigm(name), load_rig("headless"), "p1", tmp_path, **options)
    finally:
        tracemalloc.stop()
    # Keeping each trial's picture would add 0.4 MB a trial.
    assert max(held[-5:]) - max(held[2:7]) < 2e6
    oculab("replay", outcome.path, "--verify")


def test_two_viewing_studies_stand_side_by_side(viewers):
    tables = tables_of(viewers, "viewing")
    one_trial = {name: table.head(1) for name, table in tables.items()}
    accuracy = summary(one_trial, tables)[0]["accuracy_by_study"]
    assert set(accuracy["study"]) == {"other (3 s)"}
    assert set(accuracy["target"]) == {"task", "image", "participant"}
