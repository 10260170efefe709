"""Sounds and videos in a trial: their times, moments and areas, the check, and the study's store."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from bench import play
from media_files import performed, write_video
from PIL import Image
from support import oculab, screenshots

from oculab.analysis import DataError, load_session
from oculab.analysis.recording import read_recording
from oculab.hardware.display.emulated import Display, Input
from oculab.hardware.media import video
from oculab.runner import UserError, load_rig, run_session
from oculab.runner.commands import authoring
from oculab.runner.hooks.base import Watcher
from oculab.runner.player import write_page
from oculab.runner.replay import disagreements
from oculab.runner.storage.backup import back_up
from oculab.runner.storage.verify import verify_study

PERIOD = 1000 / 85
LEAD = 4 * PERIOD
SOUND = "stimuli: {speech: {type: sound, file: a.wav, moments: {word: 400 ms}}, dot: {type: circle, size: 1 deg}}\n"
WAIT = "before: {until: [{after: 200 ms}]}"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A sound of 1 s, and a card that needs four refreshes."""
    soundfile.write(tmp_path / "a.wav", np.zeros(8000), 8000)
    monkeypatch.setattr(Display, "open_speaker", lambda display: LEAD)
    return tmp_path


def logged(session, since):
    assert all(not found for _, found in disagreements(session))
    zero = session.trials[f"{since}_onset"][0]
    return [
        (text.split()[0], round(time - zero, 1)) for time, text in zip(session.messages.time, session.messages.text)
    ]


def rounded(*pairs):
    return [(text, round(time, 1)) for text, time in pairs]


def test_a_sound_is_cued_ahead_of_a_timed_state_plays_on_and_stops_with_the_last(folder, monkeypatch):
    drawn = []
    monkeypatch.setattr(Display, "draw", lambda display, scene: drawn.append((display.next_refresh(), scene.sounds)))
    trial = f"""trial: {{{WAIT}, first: {{show: [speech], until: [{{after: speech.word - now}}]}},
      second: {{show: [speech, dot], until: [{{after: 200 ms}}]}}, third: {{until: [{{after: 100 ms}}]}}}}
record: {{length: speech.duration, word: speech.word - first.start}}"""
    session = performed(folder, SOUND + trial)
    assert logged(session, "first") == [("speech.start", 0), ("speech.word", 400), ("speech.stop", 600)]
    row = session.trials.iloc[0]
    assert (row.length, row.word, row.second_onset - row.first_onset) == pytest.approx((1000, 400, 400))
    cued = [refresh for refresh, sounds in drawn if sounds]
    assert (cued[0], cued[-1] + PERIOD) == pytest.approx((row.first_onset - LEAD, row.third_onset - LEAD))
    assert len({sounds for _, sounds in drawn if sounds}) == 1


@pytest.mark.parametrize("until", ["speech.end - now", "speech.duration"])
def test_after_a_key_it_starts_on_the_first_refresh_that_it_can_make_and_is_heard_out(folder, until):
    trial = f"trial: {{ask: {{until: [{{key: f}}]}}, hear: {{show: [speech], until: [{{after: {until}}}]}}}}"
    expected = rounded(("speech.start", LEAD), ("speech.word", LEAD + 400), ("speech.end", LEAD + 1000))
    assert logged(performed(folder, SOUND + trial), "hear") == expected


def test_no_sound_is_cued_for_a_state_that_a_key_could_still_avert(folder):
    ask = "ask: {until: [{key: f, after: 9 s, then: end}, {after: 200 ms}]}"
    session = performed(folder, SOUND + f"trial: {{{ask}, hear: {{show: [speech], until: [{{after: 200 ms}}]}}}}")
    assert logged(session, "hear") == rounded(("speech.start", LEAD), ("speech.stop", 200))


def test_a_sound_starts_anew_after_even_one_refresh_without_it(folder):
    shown = "{show: [speech], until: [{after: 200 ms}]}"
    session = performed(folder, SOUND + f"trial: {{{WAIT}, a: {shown}, b: {{until: [{{after: 10 ms}}]}}, c: {shown}}}")
    assert [text for text, _ in logged(session, "a")] == ["speech.start", "speech.stop"] * 2


@pytest.mark.parametrize("seed", range(4))
def test_in_any_chain_of_states_the_log_is_what_the_speaker_was_told_in_time(folder, monkeypatch, seed):
    told, rng = {}, np.random.default_rng(seed)

    def draw(display, scene):
        for cue in scene.sounds:
            told.setdefault(cue.start, []).append(display.next_refresh())

    monkeypatch.setattr(Display, "draw", draw)
    exits, shown = ["after: 10 ms", "after: 30 ms", "after: 100 ms", "key: f"], ["dot", "speech"]
    states = (f"s{n}: {{show: [{rng.choice(shown)}], until: [{{{rng.choice(exits)}}}]}}" for n in range(14))
    session = performed(folder, SOUND + f"trial: {{{', '.join(states)}, last: {{until: [{{after: 1 s}}]}}}}")
    assert logged(session, "s0")
    starts, stops = (
        session.messages.time[session.messages.text.str.match(f"speech.({w})")] for w in ("start", "stop|end")
    )
    assert starts.tolist() == list(told) and len(stops) == len(starts)
    for (start, refreshes), stop in zip(told.items(), stops):
        assert refreshes[0] == pytest.approx(start - LEAD)
        assert stop in (pytest.approx(refreshes[-1] + PERIOD + LEAD), pytest.approx(start + 1000))


BEEP = "stimuli: {tone: {type: beep}, pair: {type: group, parts: [{type: beep}, {type: beep}]}}\n"


@pytest.mark.parametrize(("before", "late"), [("after: 200 ms", 0), ("key: f", LEAD), ("after: 24 ms", LEAD / 2)])
def test_a_beep_is_scheduled_and_logged_as_a_file_is(folder, monkeypatch, before, late):
    told = {}
    monkeypatch.setattr(Display, "draw", lambda d, scene: [told.setdefault(c, d.next_refresh()) for c in scene.sounds])
    trial = f"""trial: {{wait: {{until: [{{{before}}}]}},
      hear: {{show: [tone, pair], until: [{{after: tone.start + 200 ms - now}}]}},
      ask: {{show: [tone], until: [{{key: f}}]}}}}
record: {{rt: ask.start + ask.latency - tone.start}}"""
    session = performed(folder, BEEP + trial)
    assert logged(session, "hear") == rounded(("tone.start", late), ("pair.start", late))
    row, cued = session.trials.iloc[0], {cue: refresh for cue, refresh in told.items() if cue.start is not None}
    assert len(cued) == 3 and all(cue.start == pytest.approx(refresh + LEAD) for cue, refresh in cued.items())
    assert row.ask_onset - row.hear_onset == pytest.approx(200 + late)
    assert row.rt == pytest.approx(session.inputs.time.iloc[-1] - row.hear_onset - late)


def test_a_beep_sounds_anew_after_one_refresh_without_it_and_may_depend_on_a_response(folder):
    shown = "{show: [tone], until: [{after: 200 ms}]}"
    session = performed(folder, BEEP + f"trial: {{{WAIT}, a: {shown}, b: {{until: [{{after: 10 ms}}]}}, c: {shown}}}")
    assert logged(session, "a") == rounded(("tone.start", 0), ("tone.start", 200 + LEAD))
    chosen = BEEP.replace("beep}", "beep, frequency: 440 Hz if ask.key == f else 220 Hz}", 1)
    shutil.rmtree(folder / "study")
    session = performed(folder, chosen + f"trial: {{ask: {{until: [{{key: f}}]}}, {WAIT}, a: {shown}}}")
    assert logged(session, "a") == rounded(("tone.start", LEAD))


def test_a_response_chooses_between_two_prepared_sounds_and_one_may_stop_at_its_own_moment(folder):
    text = """
stimuli:
  right: {type: sound, file: a.wav, moments: {word: 400 ms}, if: ask.key == f and now < right.word}
  wrong: {type: sound, file: a.wav, if: ask.key != f}
  unused: {type: sound, file: none.wav, if: 1 > 2}
trial: {ask: {until: [{key: f}]}, hear: {show: [right, wrong, unused], until: [{after: 600 ms}]}}"""
    assert [text for text, _ in logged(performed(folder, text), "hear")] == ["right.start", "right.word", "right.stop"]


def test_moments_come_from_a_trial_list_and_reach_the_trackers_file(folder):
    (folder / "list.csv").write_text("item,word_onset (ms)\na,250\nb,\n")
    text = SOUND.replace("400 ms", "word_onset") + "design: {conditions: list.csv}\n"
    rig = load_rig("eyelink-double").model_copy(update={"display": "none"})
    session = performed(folder, text + f"trial: {{{WAIT}, hear: {{show: [speech], until: [{{after: 1 s}}]}}}}", rig=rig)
    row = session.trials.query("item == 'a'").iloc[0]
    words = session.messages.query("text == 'speech.word'")
    assert words[["attempt", "time"]].to_numpy().tolist() == [[row.attempt, pytest.approx(row.hear_onset + 250)]]
    host = read_recording(session.path / "run-1" / "tracker-double.asc").messages
    (word,), onsets = host.time[host.text == "speech.word"], host.time[host.text == "STATE hear"]
    assert word - onsets.iloc[row.attempt - 1] == pytest.approx(250, abs=2)


VIDEO = """
stimuli: {clip: {type: video, file: a.mp4, width: 16 deg, areas: areas.csv, regions: [ball], moments: {half: 500 ms}}}
observer: {looks: {ball: 1}, with: {lapses: 0}, eye: {perfect: true}}
record: {looked: ball.dwell}
"""
WATCH = f"trial: {{{WAIT}, watch: {{show: [clip], until: [{{after: clip.end - now}}]}}}}"
AREAS = """area;frame;left;top;right;bottom
ball;0;0;0;16;24
ball;30;30;0;46;24
ball;40;;;;
sun;10;48;24;64;48
sun;12;48;24;64;48"""


@pytest.fixture
def clip(folder):
    write_video(folder / "a.mp4", 60, click_at=0.5)
    (folder / "areas.csv").write_text(AREAS)
    return folder


def test_a_video_logs_each_refreshs_frame_and_its_areas_move_and_no_picture_is_decoded(clip, monkeypatch):
    monkeypatch.setattr(video, "_rgba", None)
    session = performed(clip, VIDEO + WATCH)
    assert logged(session, "watch") == [("clip.start", 0), ("clip.half", 500), ("clip.end", 2000)]
    frames, onset = session.video, session.trials.watch_onset[0]
    assert frames.time.tolist() == session.frames.query("state == 'watch'").time.tolist()
    firsts = frames.groupby("frame").time.min() - onset
    assert firsts.index.tolist() == [*range(60)] and abs(firsts - firsts.index * 1000 / 30).max() <= PERIOD / 2 + 0.01
    ball, sun = (session.areas.query(f"area == '{name}' and kind == 'region'") for name in ("ball", "sun"))
    # The picture is flat: a pixel's tangent is in proportion to its distance from the middle.
    left = np.degrees(np.arctan(np.tan(np.radians(8)) * (np.arange(31) - 32) / 32))
    assert ball.left.tolist() == pytest.approx(left, abs=1e-3) and ball.top.tolist() == pytest.approx([6] * 31)
    assert (ball.start - onset).tolist() == pytest.approx(firsts[:31].tolist())
    assert ball.end.iloc[-1] - onset == pytest.approx(firsts[40])
    assert (sun[["start", "end"]] - onset).to_numpy().tolist() == [pytest.approx([firsts[10], firsts[13]])]
    assert 700 < session.trials.looked[0] < 1334


def test_a_moving_area_is_a_gaze_window(clip):
    watch = "watch: {show: [clip], until: [{gaze_on: ball, for: 100 ms}, {after: 2 s, fail: missed}]}"
    text = VIDEO.replace("looks: {ball: 1}", "looks: {}").replace("looked: ball.dwell", "place: ball.at")
    session = performed(clip, text + f"trial: {{{watch}}}", max_trials=1)
    row, gaze = session.trials.iloc[-1], session.samples.iloc[-20]
    assert (
        row.valid
        and abs(gaze.x - row.place_x) < 2.3
        and -6 < row.place_x < -2
        and row.place_y == pytest.approx(3, abs=0.1)
    )
    assert all(not found for _, found in disagreements(session))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("a.mp4", "b.mp4", "b.mp4 cannot be read"),
        ("a.mp4", "a.wav", "holds no video"),
        ("a.mp4", "'{watch.key}.mp4'", "not known yet when the file is prepared"),
        ("500 ms", "3 s", "half is at 3000 ms, and a.mp4 lasts 2000 ms"),
        ("half", "end", "cannot be called 'end'"),
        ("sun;10", "sun;99", "row 5: it lies beyond the video"),
        ("sun;10", "sun;12", "row 6: its area has this time twice"),
        (";0;0;16;24", ";0;0;0.2;0.5", "not shares"),
        (";0;0;16;24", ";0;30;16;24", "no size"),
        ("frame", "time", "time_ms, time_s, frame"),
        ("\nball", "\nbal", "no area 'ball'. Did you mean 'bal'"),
        ("width: 16 deg", "width: 16 deg, copies: 2", "no group and no copies"),
        ("width: 16 deg", "width: 60 deg", "off this screen"),
        ("record:", "time_limit: 2 s\nrecord:", "Raise `time_limit`"),
        ("watch", "clip", "names a state too"),
    ],
)
def test_mistakes_are_found_before_the_session(clip, old, new, words):
    (clip / "areas.csv").write_text(AREAS.replace(old, new))
    with pytest.raises(UserError, match=words):
        performed(clip, (VIDEO + WATCH).replace(old, new))
    assert not (clip / "study").exists()


def test_check_finds_damage_within_a_video_and_in_a_sound_that_is_seldom_drawn(clip, monkeypatch):
    content = bytearray(write_video(clip / "a.mp4", 90, noisy=True).read_bytes())
    content[len(content) // 2 : len(content) // 2 + 600] = bytes(600)
    (clip / "a.mp4").write_bytes(content)
    (clip / "p.yaml").write_text(VIDEO + WATCH)
    with pytest.raises(UserError, match=r"a\.mp4 is damaged or cut short at about 1\."):
        authoring.check(str(clip / "p.yaml"))
    monkeypatch.setenv("DISPLAY", ":none")  # It is refused before any window opens.
    with pytest.raises(UserError, match=r"a\.mp4 is damaged"):
        performed(clip, VIDEO + WATCH, rig="eyelink-double")
    (clip / "a-1.wav").write_bytes(whole := (clip / "a.wav").read_bytes())
    (clip / "a-0.wav").write_bytes(whole[:9000])
    drawn = "design: {draw: {n: '0 if uniform(0, 1) < 1e-9 else 1'}}\n" + SOUND.replace("a.wav", "'a-{n}.wav'")
    with pytest.raises(UserError, match=r"a-0.wav is cut short"):
        performed(clip, drawn + "trial: {a: {show: [speech], until: [{after: 1 s}]}}")


STORING = """
design: {repeats: 2}
stimuli:
  speech: {type: sound, file: a.wav}
  clip: {type: video, file: a.mp4, width: 8 deg}
  photo: {type: image, file: a.png, width: 2 deg}
trial: {a: {show: [speech, clip, photo], until: [{after: 300 ms}]}}
record: {length: a.duration}
"""


@pytest.fixture
def stored(clip):
    Image.new("RGB", (800, 600), "teal").save(clip / "a.png")
    return performed(clip, STORING, max_trials=1)


def test_large_files_are_stored_once_and_a_changed_one_is_refused(clip, stored):
    other = performed(clip, STORING, "b")
    files = sorted((clip / "study" / "store").iterdir(), key=lambda path: path.suffix)
    assert [path.suffix for path in files] == [".gz", ".mp4", ".wav"]
    assert (
        files[1].read_bytes() == (clip / "a.mp4").read_bytes() and not (other.path / "assets" / files[0].name).exists()
    )
    assert other.asset(other.areas.set_index("area").picture["photo"].iloc[0]).shape == (600, 800, 3)
    soundfile.write(clip / "a.wav", np.zeros(8001), 8000)
    for name, resume in (("a", True), ("c", False)):
        with pytest.raises(UserError, match=r"a\.wav"):
            performed(clip, STORING, name, resume=resume)


def test_a_continuous_block_finds_its_large_pictures_in_the_store(tmp_path):
    class Store(Watcher):
        def before_trial(self, trial, schedule):
            found.append({path.name for path in tmp_path.glob("study/store/*.gz")})

    for colour in ("teal", "red"):
        Image.new("RGB", (800, 600), colour).save(tmp_path / f"{colour}.png")
    text = """design: {factors: {tint: [teal, red]}, continuous: true, before_block: ""}
stimuli: {photo: {type: image, file: "{tint}.png", width: 2 deg}}
trial: {a: {show: [photo], until: [{after: 20 ms}]}}
goodbye: ''"""
    (task := tmp_path / "p.yaml").write_text(text)
    found = []
    session = load_session(run_session(task, "headless", "a", tmp_path / "study", watchers=[Store()]).path)
    assert found == [{name for row in session.attempts for name in row["engine"]["stored"]}] * 2


def test_backup_verify_and_resume_know_the_store(clip, stored):
    (clip / "disk").mkdir()
    study = clip / "study"
    back_up(stored.path, clip / "disk")
    (picture,), (film,) = (study / "store").glob("*.gz"), (study / "store").glob("*.mp4")
    picture.unlink()
    film.write_bytes(film.read_bytes()[:-1] + b"!")
    damage = verify_study(study, restore=False).damage
    assert {(each.path, each.attempts) for each in damage} == {(picture, ()), (film, ())}
    with pytest.raises(UserError, match="is damaged in the study's store"):
        back_up(stored.path, clip / "disk")
    mended = verify_study(study)
    assert (len(mended.restored), mended.damage) == (2, []) and film.read_bytes() == (clip / "a.mp4").read_bytes()
    shutil.rmtree(study / "store")
    assert performed(clip, STORING, resume=True).damage == []


@pytest.mark.stress
def test_a_session_without_its_store_says_so_and_is_analysed(clip, stored):
    performed(clip, STORING, resume=True)
    shutil.rmtree(clip / "study" / "store")
    with pytest.raises(DataError, match="missing from the study's store"):
        write_page(stored.path, jobs=1)
    said = oculab("analyse", clip / "study", "--out", clip / "out", "--jobs", 1, succeeds=False)
    assert "missing from the study's store" in said
    assert load_session(stored.path).intact().trials.valid.all() and (clip / "out" / "report.html").exists()


@pytest.mark.stress
def test_the_replay_page_plays_the_sound_and_names_the_moments(clip, page):
    page.goto(write_page(performed(clip, VIDEO + WATCH).path, jobs=1).as_uri())
    page.wait_for_selector("body[data-attempt='1']")
    assert [text for _, text in page.evaluate("player.attempt.messages")][1:] == ["clip.half", "clip.end"]
    page.click("#play")
    page.wait_for_function("() => player.attempt.sounds[0].audio.currentTime > 0")
    page.evaluate("go(200 + 25.5 * 1000 / 30)")
    centre = "c => c.getContext('2d').getImageData(c.width / 2, c.height / 2, 1, 1).data[1]"
    assert page.eval_on_selector("#scene", centre) == pytest.approx(8 * 25, abs=3.5)


@pytest.mark.window
@pytest.mark.stress
def test_the_window_shows_the_frame_that_is_logged(clip, x_display):
    (clip / "p.yaml").write_text("design: {repeats: 2}\n" + VIDEO + WATCH.replace("clip.end - now", "150 ms"))
    session, shots = screenshots(x_display, clip / "p.yaml", clip, trials=2, refreshes=9)
    for attempt, frames in session.video.groupby("attempt"):
        levels = [shot.pixels[len(shot.pixels) // 2, shot.pixels.shape[1] // 2, 1] for shot in shots[attempt]["watch"]]
        assert levels == pytest.approx((8 * frames.frame[:9]).tolist(), abs=3) and levels[-1] > 12


@pytest.mark.window
def test_what_is_recorded_from_a_sound_server_starts_and_stops_as_logged(x_display, pulseaudio):
    script = Path(__file__).parents[2] / "benchmarks" / "sound.py"
    said = subprocess.check_output([sys.executable, script, "8"], env=x_display, text=True)
    found = {name: float(value) for name, _, value in (line.rpartition(": ") for line in said.splitlines())}
    assert found["sounds"] >= 3 and found["level, of 0.4"] == 0.4, said
    # Within half a refresh, so it is the right one. How near is for the benchmark to say, on a quiet computer.
    assert abs(found["onset after its log, median (ms)"]) < 8, said
    assert abs(found["middle of the fade after the logged stop, median (ms)"] + 2.5) < 8, said


def test_a_state_keeps_its_results_beside_a_beep_of_its_name():
    text = """
stimuli: {go: {type: beep}}
trial: {wait: {until: [{after: 200 ms}]}, go: {show: go, until: [{key: f}]}}
record: {rt: go.latency, pressed: go.key, began: go.start}
"""
    trial = play(text, events=[Input(530, "key", "f")])
    assert (trial.rt, trial.pressed, trial.began) == (330, "f", 200)
