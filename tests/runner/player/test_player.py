import base64
import io
import re
import shutil
from contextlib import suppress

import numpy as np
import pytest
from bench import play, trace
from PIL import Image, ImageFilter
from publishing import SACCADES, edit_lines, imported, run
from support import oculab

from oculab.analysis import DataError, load_session
from oculab.analysis.bids import export_bids
from oculab.hardware.rig import Screen
from oculab.hardware.scene.snapshot import snapshot
from oculab.runner import import_recordings, player
from oculab.runner.errors import UserError
from oculab.runner.player import tracks, write_page
from oculab.runner.replay import paradigm_of, replay, stored_attempts

GALLERY = """
background: gray
design: {repeats: 1}
stimuli:
  bar: {type: rectangle, width: 1 deg, height: 6 deg, rotation: 30 deg, at: "xy(60 deg/s * t - 14 deg, 8 deg)"}
  ring: {type: circle, size: 3 deg + 20 deg/s * t, line_width: 0.5 deg, fill: blue, at: [12 deg, -7 deg], opacity: 0.6}
  cross: {type: cross, size: 4 deg, line_width: 0.6 deg, rotation: 20 deg, at: [-10 deg, -6 deg]}
  wedge: {type: polygon, points: [[0, 0], [5 deg, 0], [0, 3 deg]], at: [4 deg, 5 deg], rotation: 15 deg, colour: lime}
  noise: {type: noise, size: 8 deg, contrast: 0.9, grain: 1 deg, at: [-7 deg, 2 deg]}
  gabor: {type: gabor, size: 10 deg, frequency: 0.5 cpd, phase: 900 deg/s * t, rotation: 25 deg, at: [6 deg, -2 deg]}
  dots: {type: dots, size: 14 deg, count: 30, dot_size: 1 deg, speed: 40 deg/s, coherence: 0.5, rotation: 70 deg}
  photo: {type: image, file: photo.png, width: 20 deg, rotation: 20 deg/s * t}
  hole: {type: aperture, size: 9 deg, at: gaze, colour: black}
  words: {type: text, text: "Two\\nlines", height: 3 deg, at: [3 deg, 2 deg]}
  tone: {type: beep}
trial:
  shapes: {show: [bar, ring, cross, wedge, tone], until: [{after: 150 ms}]}
  textures: {show: [noise, gabor], until: [{after: 150 ms}]}
  motion: {show: [dots], until: [{after: 150 ms}]}
  viewing: {show: [photo, hole], until: [{after: 600 ms}]}
  reading: {show: [words], until: [{after: 50 ms}]}
observer: {with: {lapses: 0}}
"""
HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def saccades(tmp_path_factory):
    """Resumed once. To the left there is too little time."""
    paradigm = (
        SACCADES.replace("after: 800 ms", "after: 800 ms if side > 0 else 40 ms")
        .replace("Left or right", f"'{HOSTILE}'")
        .replace("side: [-1, 1]}", f"side: [-1, 1], word: ['{HOSTILE}']}}\n  failed_trials: drop")
    )
    folder = tmp_path_factory.mktemp("saccades")
    run(folder, paradigm, max_trials=1)
    return run(folder, paradigm, resume=True)


def show(page, path, attempt=1):
    page.goto(f"{path.as_uri()}#{attempt}")
    page.wait_for_selector(f"body[data-attempt='{attempt}']")


def canvas(page, name):
    address = page.evaluate("name => document.getElementById(name).toDataURL()", name)
    return Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))


def test_stimuli_that_move_and_change_are_drawn_as_the_engine_had_them(page, tmp_path):
    Image.fromarray(np.random.default_rng(1).integers(0, 256, (6, 8, 3), np.uint8)).resize((400, 300)).save(
        tmp_path / "photo.png"
    )
    session = run(tmp_path, GALLERY)
    (tmp_path / "photo.png").unlink()
    scenes, stored = [], next(stored_attempts(session))
    replay(session, paradigm_of(session), stored, lambda trial, _: scenes.append(trial.scene()))
    page.set_viewport_size({"width": 1600, "height": 900})
    show(page, write_page(session.path, jobs=1))
    assert page.evaluate("player.attempt.shapes.filter(shape => shape.picture?.[1] === 20).length") == 1
    screen = Screen.model_construct(**session.meta["screen"])

    def blurred(image):
        return np.asarray(image.convert("RGB").filter(ImageFilter.GaussianBlur(2)), int)

    for refresh in [0, 11, 14, 22, 27, 36, 40, 88, 92]:
        page.evaluate("refresh => go(player.attempt.refreshes[refresh])", refresh)
        drawn = canvas(page, "scene")
        expected = blurred(snapshot(scenes[refresh], screen, drawn.width))
        ink = (np.abs(expected - expected[0, 0]).max(axis=2) > 20).sum()
        wrong = (np.abs(blurred(drawn) - expected).max(axis=2) > 40).sum()
        state = stored.streams.frames[refresh][3]
        assert ink > 1000 and wrong < 0.02 * ink, (refresh, state, wrong, ink)


def test_gaze_windows_and_velocity_are_where_the_samples_say(page, saccades, tmp_path):
    row = saccades.trials[saccades.trials["valid"]].iloc[-1]
    show(page, write_page(saccades.path, tmp_path, jobs=1), row["attempt"])
    samples = saccades.samples[saccades.samples["attempt"] == row["attempt"]]
    time, x, y = (np.array(page.evaluate(f"[...player.attempt.{name}]")) for name in ("time", "x", "y"))
    np.testing.assert_allclose(time, samples["time"] - row["fixate_onset"], atol=0.0051)
    judged = samples[["x", "y"]].to_numpy() - [row["correction_x"], row["correction_y"]]
    np.testing.assert_allclose([x, y], judged.T, atol=0.0051)
    speed = (samples["x"].to_numpy()[4:] - samples["x"].to_numpy()[:-4]) * 250
    np.testing.assert_allclose(page.evaluate("[...player.traces.velocity[0]]")[2:-2], speed, atol=2.6)

    def angles(colour):
        """Of the overlay's pixels of this colour."""
        pixels = np.asarray(canvas(page, "overlay"), int)
        rows, columns = np.nonzero((np.abs(pixels[..., :3] - colour).max(axis=2) < 50) & (pixels[..., 3] > 200))
        depth = pixels.shape[1] * 60 / 40
        offsets = columns + 0.5 - pixels.shape[1] / 2, pixels.shape[0] / 2 - rows - 0.5
        return np.degrees(np.arctan(np.array(offsets) / depth))

    np.testing.assert_allclose(np.hypot(*angles((0x2E, 0xE6, 0xA8))), 1.5, atol=0.12)
    page.evaluate("go(Infinity)")
    assert angles((0x2E, 0xE6, 0xA8)).size == 0
    across, up = angles((0xFF, 0xE1, 0x4D))
    assert np.hypot(across - x[-1], up - y[-1]).min() < 0.4 and x[-1] > 5


def test_the_controls_find_a_failure_and_say_why(page, saccades, tmp_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    oculab("replay", saccades.path, "--out", tmp_path / "page.html")
    show(page, tmp_path / "page.html")
    assert page.locator("#attempts option").count() == 4
    first, second = saccades.trials.loc[saccades.trials["failure"] == "too_slow", "attempt"]
    page.select_option("#outcome", label="Failed: too slow (2)")
    page.wait_for_selector(f"body[data-attempt='{first}']")
    page.keyboard.press("ArrowDown")
    page.wait_for_selector(f"body[data-attempt='{second}']")
    assert f"Attempt {second} failed: too slow. At 40 ms into “go”, 40 ms had passed" in page.inner_text("#verdict")
    assert "go + 40.0 ms" in page.inner_text("#readout") and not page.inner_text("#warning")
    page.click("#states td:text-is('go')")
    page.keyboard.press("ArrowRight")
    assert "go + 11.8 ms" in page.inner_text("#readout")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    assert "fixate + " in page.inner_text("#readout")
    page.select_option("#span", label="500 ms")
    page.click("#play")
    page.wait_for_function("() => player.time === player.attempt.end && !player.playing")

    assert HOSTILE in page.inner_text("h1") and HOSTILE in page.inner_text("#values")
    assert page.locator("img").count() == 0 and len(requests) == 1
    assert "no person's gaze" in page.inner_text("body")


def test_a_link_opens_its_own_attempt_or_says_so_and_keys_outlast_a_click(page, saccades, tmp_path):
    valid = saccades.trials.loc[saccades.trials["valid"], "attempt"].iloc[-1]
    show(page, path := write_page(saccades.path, tmp_path, jobs=1))
    page.select_option("#outcome", label="Failed (2)")
    show(page, path, valid)
    assert not page.inner_text("#absent") and page.locator("#attempts option").count() == 4
    page.goto(f"{path.as_uri()}#99")
    page.wait_for_selector("#absent:has-text('Attempt 99 is not on this page')")
    page.click("#forward")
    page.keyboard.press("ArrowDown")
    page.wait_for_selector("body[data-attempt='2']")
    page.keyboard.press("Space")
    assert page.inner_text("#play") == "Pause" and not page.inner_text("#absent")


def test_an_excluded_trial_is_not_listed_as_valid(page, saccades, tmp_path):
    session = shutil.copytree(saccades.path, tmp_path / "study" / saccades.path.name)
    attempt = saccades.trials.loc[saccades.trials["valid"], "attempt"].iloc[0]
    (session.parent / "rejections.csv").write_text(f"participant,session,attempt,reason\np1,1,{attempt},a sneeze\n")
    show(page, write_page(session, jobs=1), attempt)
    assert page.inner_text("#verdict") == f"Attempt {attempt} is excluded: rejected by hand. a sneeze"
    assert page.locator("#outcome option").all_inner_texts()[1:3] == ["Valid (1)", "Excluded (1)"]


def test_an_early_saccade_has_its_latency_and_opens_where_its_sentence_says():
    go = "{saccade_starts: {earliest: 100 ms}}, {after: 500 ms, fail: too_slow}"
    result = play(f"trial: {{go: {{until: [{go}]}}}}", trace((60, 8)))
    why, opens = tracks._why({"failure": result.failure}, result.trial)
    began, detected, x = map(float, re.search(r"early, (\d+) ms .* 100 ms.* detected (\d+) ms.*\((.*),", why).groups())
    time, gaze = np.array(trace((60, 8)))[:, :2].T
    assert 58 <= began <= 65 < detected == opens and x == pytest.approx(np.interp(opens, time, gaze), abs=0.05)


def test_a_saccade_does_not_flatten_pursuit_and_a_drifting_grating_needs_few_pictures(page, tmp_path):
    paradigm = """
stimuli:
  dot: {type: circle, size: 0.5 deg, at: "xy(12 deg/s * t - 8 deg, 0 deg)", role: goal}
  patch: {type: gabor, size: 2 deg, frequency: 1 cpd, phase: 777 deg/s * t, at: [0, 6 deg]}
background: gray
trial: {follow: {show: [dot, patch], until: [{after: 1500 ms}]}}"""
    show(page, write_page(run(tmp_path, paradigm).path, jobs=1))
    assert page.evaluate("[player.attempt.targetSpeed, player.traces.fastest]") == [12, 24]
    assert page.evaluate("Object.keys(data.gallery).length") <= 26 < page.evaluate("player.attempt.shapes.length") / 4
    page.click("#pursuit")
    assert page.evaluate("player.traces.fastest === Infinity")


def test_an_altered_attempt_is_flagged_and_a_crashed_one_is_listed(page, tmp_path):
    trials = run(tmp_path).path / "run-1" / "trials.jsonl"

    def altered(row):
        row["engine"]["values"]["duration"] -= 100 * (row["attempt"] == 1)
        return row if row["attempt"] < 4 else None

    edit_lines(trials, altered)
    edit_lines(trials.with_name("log.jsonl"), lambda event: None if event["kind"] == "finished" else event)
    show(page, path := write_page(trials.parents[1], jobs=1))
    assert "differs from what was stored" in page.inner_text("#warning")
    show(page, path, 4)
    assert "failed: interrupted. It was broken off" in page.inner_text("#verdict")


def test_lost_gaze_is_not_explained_as_a_look_away(tmp_path):
    hold = "{gaze_leaves: cross, radius: 9 deg, fail: left}, {after: 900 ms}"
    session = run(tmp_path, f"stimuli: {{cross: {{type: cross, size: 1 deg}}}}\ntrial: {{hold: {{until: [{hold}]}}}}")
    stored = next(stored_attempts(session))
    stored.streams.samples[:] = [(time, np.nan, np.nan, 0, stamp) for time, *_, stamp in stored.streams.samples]
    trial = replay(session, paradigm_of(session), stored)
    assert "gaze was lost, and stayed so for 500 ms" in tracks._why({"failure": trial.failure}, trial)[0]


def test_an_imported_session_plays_without_a_scene(page, tmp_path):
    session = imported(tmp_path, [(1000, "LEFT", 500, [None] + [749.5] * 20 + [None] * 20)])
    show(page, write_page(session.path, jobs=1))
    page.click("#states td:text-is('go')")
    assert "go + 0.0 ms · gaze (11.31, 0.00) deg" in page.inner_text("#readout")
    page.evaluate("go(60)")
    assert "no gaze" in page.inner_text("#readout") and "imported" in page.inner_text("body")


def test_an_imported_session_shows_its_pictures_and_areas_while_they_last(page, tmp_path):
    Image.new("RGB", (8, 8), (200, 0, 0)).save(tmp_path / "red.png")
    lines = ["MSG 1 DISPLAY_COORDS 0 0 1000 800", "MSG 900 TRIALID 1", "START 1000 LEFT"]
    lines += ["MSG 1100 !V IMGLOAD TOP_LEFT red.png 0 0 500 400", "MSG 1300 !V IAREA 100 0 ELLIPSE 1 600 500 800 700"]
    lines += ["MSG 1400 !V CLEAR 0 0 0", "EFIX L 1000 1499 500 530 400 900", "END 1500 RES 30 30", ""]
    (tmp_path / "p1.asc").write_text("\n".join(lines))
    show(page, write_page(import_recordings(tmp_path / "p1.asc", tmp_path / "study")[0].path, jobs=1))
    look = """([time, x, y]) => {
        go(time);
        const canvas = element("scene"), { attempt } = player;
        const [red] = canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data;
        return [red, attempt.marks[attempt.marksAt[lastAtOrBefore(attempt.changes, time)]].length];
    }"""
    places = [(50, 0.48, 0.48), (150, 0.48, 0.48), (250, 0.52, 0.48), (450, 0.48, 0.48)]
    assert [page.evaluate(look, place) for place in places] == [[64, 0], [200, 0], [64, 1], [64, 0]]
    assert "gaze (1.00, 0.00) deg" in page.inner_text("#readout")


def test_the_page_is_the_same_however_it_is_shared_out_and_can_hold_fewer_attempts(saccades, tmp_path, monkeypatch):
    def listed(**options):
        text = write_page(saccades.path, tmp_path / "page.html", jobs=1, **options).read_text(encoding="utf-8")
        return text, [int(number) for number in re.findall(r'"attempt": (\d+)', text)]

    whole = listed()
    monkeypatch.setattr(player, "ATTEMPTS_A_JOB", 1)
    assert listed() == whole and whole[1] == [1, 2, 3, 4]
    assert listed(attempts={2, 4, 9})[1] == [2, 4]
    assert listed(failed=True)[1] == saccades.trials["attempt"][~saccades.trials["valid"]].tolist()
    monkeypatch.setattr(player, "LARGEST_PAGE", 1000)
    with pytest.raises(UserError, match="Choose fewer"):
        listed()


def test_it_writes_neither_into_a_session_nor_over_another_file(saccades, tmp_path):
    (tmp_path / "mine.html").write_text("mine")
    with pytest.raises(DataError, match="inside a session"):
        write_page(saccades.path, saccades.path)
    with pytest.raises(UserError, match="no replay page"):
        write_page(saccades.path, tmp_path / "mine.html")
    with pytest.raises(UserError, match="none is among"):
        write_page(saccades.path, tmp_path, attempts={99})
    assert "rising ranges" in oculab("replay", saccades.path, "--attempts", "5-2", succeeds=False)
    assert write_page(saccades.path, jobs=1) == saccades.path.parent / "replay" / "sub-p1_ses-1.html"
    assert write_page(saccades.path, tmp_path / "new", jobs=1) == tmp_path / "new" / "sub-p1_ses-1.html"
    assert len(load_session(saccades.path).trials) == 4 and (tmp_path / "mine.html").read_text() == "mine"


def test_an_attempt_that_could_not_be_built_is_explained_and_exported(page, tmp_path):
    (tmp_path / "once.py").write_text(
        "from pathlib import Path\n"
        "def make(rng):\n"
        "    log = Path(__file__).parent / 'study/sub-p1_ses-1/run-1/trials.jsonl'\n"
        "    assert not log.exists() or log.read_text().count('\\n') != 1\n"
        "    return {'size': 1}\n"
    )
    generate = "  generate: [{code: 'once.py:make', gives: {size: number}}]\n  draw:"
    with suppress(UserError):
        run(tmp_path, SACCADES.replace("  draw:", generate))
    session = load_session(tmp_path / "study" / "sub-p1_ses-1")
    assert session.trials["failure"][1] == "paradigm_error"
    show(page, write_page(session.path, jobs=1), 2)
    assert "could not be worked out" in page.inner_text("#verdict")
    export_bids(session.path, tmp_path / "bids", jobs=1)
    assert "paradigm_error" in next(tmp_path.glob("bids/**/*_events.tsv")).read_text()
