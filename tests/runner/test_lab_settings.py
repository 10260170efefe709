"""What labs set every day, from the files to the results, on the EyeLink's double and the simulated tracker."""

import json
from itertools import groupby
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import soundfile
from PIL import Image
from publishing import SACCADES, run

from oculab.analysis import detect_events, export_bids, load_session, read_recording
from oculab.analysis.methods.apparatus import describe_tracker
from oculab.analysis.methods.facts import methods_tables
from oculab.analysis.quality import quality_report
from oculab.hardware.clock import VirtualClock
from oculab.hardware.display.emulated import Display, Input
from oculab.hardware.rig import Rig, Screen
from oculab.hardware.scene.shapes import Picture
from oculab.hardware.trackers.calibration_target import read_sound
from oculab.hardware.trackers.eyelink import EyeLinkTracker
from oculab.hardware.trackers.eyelink.abort_menu import CHOICES, SETUP_CHOICES
from oculab.hardware.trackers.eyelink.double.host import Host
from oculab.hardware.trackers.mouse import MouseEye
from oculab.runner import UserError, import_recordings, load_paradigm, load_rig, simulate
from oculab.runner.hooks.base import Watcher
from oculab.runner.hooks.pilot import Pilot
from oculab.runner.replay import disagreements
from oculab.runner.rigs import screen_for, stored_rig

SCREEN = Screen(resolution=(1280, 1024), width="40 cm", height="30 cm", distance="57 cm", refresh="85 Hz")
DOUBLE = {"kind": "eyelink-double"}
QUICK = SACCADES.replace("points: 5", "points: 3")
STEADY = QUICK.replace("observer: {", "observer: {eye: {perfect: true, noise: 0.012 deg}, ")
BUTTONS = """
apparatus: {tracker: optional}
calibration: {points: 3}
design: {repeats: 2}
stimuli: {word: {type: text, text: Press}}
trial:
  ask: {show: [word], until: [{key: [button_2, button_3]}, {after: 150 ms, fail: too_slow}]}
record: {answer: ask.key, response_time: ask.latency}
observer: {with: {lapses: 0}}
"""


def logged(session, kind):
    return [event for event in session.log if event["kind"] == kind]


def exported(study, out):
    export_bids(study, out, jobs=1)
    (path,) = out.rglob("*_physio.tsv.gz")
    sidecar = json.loads(path.with_name(path.name.replace(".tsv.gz", ".json")).read_bytes())
    return pd.read_csv(path, sep="\t", names=sidecar["Columns"]), sidecar


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    """At 1000 Hz, with the pupil's area."""
    return run(tmp_path_factory.mktemp("usual"), STEADY)


@pytest.mark.parametrize("kind", ["eyelink-double", "simulated"])
@pytest.mark.parametrize("rate", [500, 2000])
def test_another_rate_gives_the_same_results_all_the_way(tmp_path, usual, kind, rate):
    session, step = run(tmp_path, STEADY, tracker={"kind": kind, "rate": f"{rate} Hz"}), 1000 / rate
    for _, samples in session.samples.groupby("attempt"):
        assert np.diff(samples["time"]) == pytest.approx(step) and set(np.diff(samples["tracker_time"])) == {step}
    trials = session.trials
    assert trials["valid"].all() and not trials["longest_gap"].any() and not logged(session, "link_losses")
    assert list(trials["latency"]) == pytest.approx(list(usual.trials["latency"]), abs=3)
    assert [line for _, lines in disagreements(session) for line in lines] == []

    for gaze, trial in zip(session.gaze(), trials.itertuples(), strict=True):
        assert np.diff(gaze.time) == pytest.approx(step)
        events = detect_events(gaze.time, gaze.x, gaze.y)
        saccade = events[(events["kind"] == "saccade") & (events["start"] > trial.go_onset)].iloc[0]
        assert saccade["start"] - trial.go_onset == pytest.approx(trial.latency, abs=6)
        assert saccade["amplitude"] == pytest.approx(8.5, abs=1.2)
    assert ("from the tracker's file" in "".join(session.gaze_notes)) == (kind != "simulated")

    facts = methods_tables(session)["methods_sessions"].iloc[0]
    assert (facts["rate"], facts["lost_samples"]) == (rate, 0) and quality_report(session)
    samples, sidecar = exported(session.path.parent, tmp_path / "bids")
    assert sidecar["SamplingFrequency"] == rate and samples["pupil_size"].count() == len(session.samples)


@pytest.mark.parametrize("kind", ["eyelink-double", "simulated"])
def test_a_pupils_diameter_is_stored_and_exported_as_one(tmp_path, usual, kind):
    session = run(tmp_path, STEADY, tracker={"kind": kind, "pupil": "diameter"}, max_trials=1)
    assert session.meta["rig"]["tracker"]["pupil"] == logged(session, "tracker")[0]["pupil"] == "diameter"
    area = usual.samples["pupil"].iloc[200]
    assert session.samples["pupil"].median() == pytest.approx(256 * np.sqrt(area / np.pi), rel=0.01)
    assert "pupil diameter," in exported(session.path.parent, tmp_path / "bids")[1]["pupil_size"]["Description"]
    for file in session.path.glob("run-1/*.asc"):
        assert {block.pupil for block in read_recording(file).blocks} == {"diameter"}


@pytest.mark.parametrize(("stated", "words"), [(["DIAMETER"], "diameter"), (["AREA", "DIAMETER"], "area or diameter")])
def test_an_imported_pupil_is_exported_as_its_file_says(tmp_path, stated, words):
    lines = ["MSG 1 DISPLAY_COORDS 0 0 999 799"]
    for start, measure in zip((1000, 2000), stated):
        lines += [f"MSG {start} TRIALID {start}", f"START {start} RIGHT SAMPLES", f"PUPIL\t{measure}"]
        lines += [f"{start + time}\t500.0\t400.0\t4000.0\t..." for time in range(50)] + [f"END {start + 50}"]
    (tmp_path / "p1.asc").write_text("\n".join(lines) + "\n")
    screen = {"resolution": [1000, 800], "width": "40 cm", "height": "30 cm", "distance": "57 cm", "refresh": "85 Hz"}
    (tmp_path / "rig.yaml").write_text(json.dumps({"screen": screen, "tracker": {"kind": "none"}}))
    import_recordings([tmp_path / "p1.asc"], tmp_path / "study", rig=tmp_path / "rig.yaml")
    description = exported(tmp_path / "study", tmp_path / "bids")[1]["pupil_size"]["Description"]
    assert description.partition(" (")[0] == f"Pupil {words}"


def test_a_simulation_takes_the_rigs_rate_and_pupil(tmp_path):
    (tmp_path / "task.yaml").write_text(STEADY)
    rig = Rig(name="lab", screen=SCREEN, tracker={"kind": "eyelink", "rate": "500 Hz", "pupil": "diameter"})
    (outcome,) = simulate(tmp_path / "task.yaml", 1, tmp_path / "study", rig=rig, max_trials=1, seed=1, jobs=1)
    session = load_session(outcome.path)
    assert session.samples["time"].diff().median() == 2 and session.meta["rig"]["tracker"]["pupil"] == "diameter"


def test_the_methods_name_remote_mode(tmp_path):
    session = run(tmp_path, STEADY, tracker=DOUBLE | {"remote": True, "rate": "500 Hz"}, max_trials=1)
    assert describe_tracker(session.meta | {"source": "eyelink"}, logged(session, "tracker")).mode == "remote"


def test_a_command_that_would_be_overridden_is_refused_at_its_line_but_not_in_an_old_session(tmp_path):
    lines = ["display: none", "tracker:", "  kind: eyelink-double", "  commands: [pupil_size_diameter = YES]"]
    (tmp_path / "rig.yaml").write_text("\n".join(lines))
    with pytest.raises(UserError, match=r"(?s)rig.yaml\D+4.*Set `pupil` under `tracker`"):
        load_rig(tmp_path / "rig.yaml")
    tracker = DOUBLE | {"commands": ["pupil_size_diameter = YES", "use_ellipse_fitter NO"]}
    old = stored_rig({"name": "old", "display": "none", "tracker": tracker}).tracker
    assert (old.pupil, old.commands) == ("area", ["use_ellipse_fitter NO"])


def test_the_hosts_abort_menu_repeats_skips_and_ends(tmp_path):
    tracker = DOUBLE | {"double": {"faults": {"abort_menu": {1: "repeat", 3: "skip", 4: "abort"}}}}
    first = run(tmp_path, STEADY, tracker=tracker)
    assert list(first.trials["failure"].fillna("")) == ["interrupted", "", "skipped", "interrupted"]
    assert first.trials["planned"][0] == first.trials["planned"][1]
    assert len(logged(first, "drift_check")) == 2 and logged(first, "quit") and "sha256" in logged(first, "edf")[-1]
    session = run(tmp_path, STEADY, tracker=tracker, resume=True)
    assert sorted(session.trials.query("valid")["side"]) == [-1, -1, 1, 1]
    assert [line for _, lines in disagreements(session) for line in lines] == []


def test_a_calibration_from_the_abort_menu_is_validated_before_the_trial_comes_again(tmp_path, monkeypatch):
    texts = []
    monkeypatch.setattr(Display, "draw", lambda _, scene: texts.extend(vars(i.shape).get("text") for i in scene.items))
    session = run(tmp_path, STEADY, tracker=DOUBLE | {"double": {"faults": {"abort_menu": {1: "setup"}}}}, max_trials=1)
    kinds = [event["kind"] for event in session.log if event["kind"] in ("host_menu", "calibration")]
    assert kinds == ["calibration", "host_menu", "host_menu", "calibration"]
    assert list(session.trials["failure"].fillna("")) == ["interrupted", ""]
    menus = [text for text, _ in groupby(text for text in texts if text in (CHOICES, SETUP_CHOICES))]
    assert menus == [CHOICES, SETUP_CHOICES, CHOICES]


def test_a_trial_that_ends_before_the_abort_is_noticed_does_not_count(tmp_path, monkeypatch):
    confirm, choices = EyeLinkTracker.confirm_trial, ["skip", "repeat"]

    def aborted_first(tracker):
        if choices:
            host = tracker.link.library.host
            host.open_menu(choices.pop())
            host.clock.wait_until(host.clock.now() + 30)
        confirm(tracker)

    monkeypatch.setattr(EyeLinkTracker, "confirm_trial", aborted_first)
    session = run(tmp_path, STEADY, tracker=DOUBLE, max_trials=1)
    assert list(session.trials["failure"].fillna("")) == ["interrupted", "skipped", ""]
    assert [line for _, lines in disagreements(session) for line in lines] == []


def test_the_hosts_buttons_answer_and_turn_pages(tmp_path, monkeypatch):
    hosts, start = [], Host.start
    monkeypatch.setattr(Host, "start", lambda host, **options: hosts.append(host) or start(host, **options))

    class Thumb(Watcher):
        """It presses a wrong button at once, and the right one three refreshes after the question."""

        def __init__(self):
            self.refreshes, self.pages = 0, []

        def refreshed(self, trial, time, new_state):
            self.refreshes = 0 if new_state else self.refreshes + 1
            if trial.visit.name == "ask" and self.refreshes in (0, 3):
                hosts[0].switch(3 if self.refreshes else 1, down=True)

        def page_shown(self, time):
            self.pages.append(time)

        def inputs(self, events, now):
            if self.pages and now > self.pages[-1] + 1000:
                hosts[0].switch(5, down=True)
                self.pages.clear()
            assert now < 60_000, "no button turns the page"
            return []  # The observer's keys.

    paradigm = BUTTONS.replace("{repeats: 2}", "{repeats: 2, instructions: [Press any button]}")
    session = run(tmp_path, paradigm, tracker=DOUBLE, watchers=[Thumb()])
    assert list(session.trials["answer"]) == ["button_3"] * 2
    period = 1000 / session.meta["screen"]["refresh"]
    assert list(session.trials["response_time"]) == pytest.approx([3 * period - 0.5] * 2, abs=0.55)
    assert [line for _, lines in disagreements(session) for line in lines] == []


def test_a_digit_stands_for_a_button_in_a_pilot_and_a_lab_without_buttons_refuses(tmp_path):
    (tmp_path / "task.yaml").write_text(BUTTONS)
    paradigm = load_paradigm(tmp_path / "task.yaml")
    with pytest.raises(UserError, match="ask waits for an EyeLink's response buttons"):
        screen_for(paradigm, Rig(name="keys", screen=SCREEN, tracker={"kind": "none"}))
    pilot = Pilot(MouseEye(np.random.default_rng(0), 0), Display(SCREEN, VirtualClock()))
    exits = [SimpleNamespace(spec=SimpleNamespace(keys=["button_2", "button_3", "3"]))]
    pilot.refreshed(SimpleNamespace(visit=SimpleNamespace(exits=exits)), 0, new_state=True)
    assert [event.key for event in pilot.inputs([Input(0, "key", key) for key in "123"], 0)] == ["1", "button_2", "3"]


@pytest.mark.parametrize("kind", ["eyelink-double", "simulated"])
def test_a_drift_check_away_from_the_centre_measures_the_offset_there(tmp_path, kind):
    paradigm = STEADY.replace("points: 3", "points: 3, drift_at: [-12 deg, 6 deg], drift_check_every: 1")
    paradigm = paradigm.replace("perfect: true", "perfect: true, offset: 0.4 deg")
    session = run(tmp_path, paradigm, tracker={"kind": kind}, max_trials=2)
    (check,) = logged(session, "drift_check")
    assert check["accepted"] and [check["x"], check["y"], *check["at"]] == pytest.approx([0.4, 0, -12, 6], abs=0.05)
    assert list(session.trials["correction_x"]) == pytest.approx([0.4, 0.4], abs=0.05)
    assert "Drift was checked at (-12 deg, 6 deg)" in session.description.calibration


@pytest.fixture
def toy(tmp_path):
    frames = [Image.new("RGB", (40, 20), colour) for colour in ("red", "blue")]
    frames[0].save(tmp_path / "toy.gif", save_all=True, append_images=frames[1:], duration=[40, 80], loop=0)
    soundfile.write(tmp_path / "toy.wav", np.full((2205, 2), 0.25), 22_050)
    return STEADY.replace("points: 3", "points: 3, target: {picture: toy.gif, sound: toy.wav, size: 2 deg}")


def test_an_animation_and_its_sound_are_the_target_at_the_host_and_in_the_validation(tmp_path, toy, monkeypatch):
    drawn = []
    monkeypatch.setattr(Display, "draw", lambda display, scene: drawn.append((display.clock.now(), scene)))
    session = run(tmp_path, toy, tracker=DOUBLE, max_trials=1)
    targets = [[]]
    for time, (_, items, sounds) in drawn:
        if any(cue.sound.file.name == "toy.wav" for cue in sounds):
            picture = items[0].shape
            assert isinstance(picture, Picture) and (picture.width, picture.height) == (2, 1)
            targets[-1].append((time, bool(picture.pixels[0, 0, 0])))
        elif targets[-1]:
            targets.append([])
    # Each has a picture without sound before it, so that the sound starts anew.
    assert len(targets[:-1]) == 4 + 4 and all({red for _, red in each} == {True, False} for each in targets[:-1])
    assert np.mean([red for each in targets[4:] for _, red in each]) == pytest.approx(1 / 3, abs=0.1)
    assert {"toy.gif", "toy.wav"} <= set(session.meta["files"])
    assert "Each was a picture, 2 deg wide, with a sound." in session.description.calibration


def test_a_targets_sound_keeps_its_pitch_and_length(tmp_path):
    soundfile.write(tmp_path / "a.flac", 0.5 * np.sin(2 * np.pi * 440 * np.arange(11_025) / 22_050), 22_050)
    heard = read_sound(tmp_path / "a.flac").samples()[:, 0]
    assert np.argmax(abs(np.fft.rfft(heard, 48_000))) == 440 and len(heard) == 24_000


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("toy.gif", "gone.gif", "gone.gif cannot be read as a picture"),
        ("toy.wav", "toy.gif", "toy.gif holds no sound"),
        ("size: 2 deg", "size: 9 deg", "outer targets reach off this screen"),
        ("points: 3", "points: 3, drift_at: [40 deg, 0 deg]", "drift check's target is off this screen"),
    ],
)
def test_a_target_that_cannot_be_shown_is_refused_before_a_session_exists(tmp_path, toy, old, new, words):
    with pytest.raises(UserError, match=words):
        run(tmp_path, toy.replace(old, new))
    assert not (tmp_path / "study").exists()
