"""Regions, boundary changes, moving windows, fonts and pages, from a paradigm to the pixels and the stored session."""

import shutil

import numpy as np
import pytest
from PIL import Image
from support import oculab, screenshots

from oculab.analysis import load_session, read_recording
from oculab.analysis.sessions.reader import read_asset
from oculab.hardware.geometry import Projection
from oculab.hardware.rig import Rig
from oculab.hardware.scene.colour import BLACK, WHITE
from oculab.hardware.scene.snapshot import snapshot
from oculab.hardware.scene.text import fonts
from oculab.runner import run_session
from oculab.runner.check.walk import walk_through
from oculab.runner.engine.exits import Timing
from oculab.runner.engine.trial import Trial
from oculab.runner.errors import UserError
from oculab.runner.hooks.base import Watcher
from oculab.runner.language.paradigm import draft_paradigm, load_paradigm
from oculab.runner.language.scope import Scope
from oculab.runner.materials.loading import read_picture
from oculab.runner.player import write_page
from oculab.runner.replay import disagreements
from oculab.runner.rigs import load_rig, screen_for
from oculab.runner.run.pages import Pages

SERIF = fonts.default_font().path.with_name("DejaVuSerif.ttf")
BOUNDARY = """
font: own.ttf
design: {conditions: list.csv}
stimuli:
  line:
    type: text
    text: "{sentence}"
    anchor: left
    at: [-14 deg, 3 deg]
    width: 32 deg
    height: 1.2 deg
    regions: {target: {preview: "{preview}", stretch: 0.3}, first: {words: 1}, ending: {words: [-2, -1]}}
trial:
  start: {show: line, preview: true, until: [{gaze_on: first, for: 100 ms}, {after: 3 s, fail: slow}]}
  before: {show: line, preview: true, until: [{gaze_on: target.onward}, {after: 3 s, fail: slow}]}
  after: {show: line, until: [{after: 300 ms}]}
record: {edge: target.boundary, far: target.right, looked: target.dwell, unread: ending.dwell}
"""
WINDOW = """
parameters: {said: "one two six ten\\nall day for you", look: 0.1 deg, high: 0.5 deg}
stimuli:
  line:
    {type: text, text: "{said}", font: DejaVu Sans Mono, height: 2 deg, width: 30 deg, align: left,
     window: {left: 2, right: 4, at: "xy(look, high)"%s}}
  plain: {type: text, text: "%s", font: DejaVu Sans Mono, height: 2 deg, width: 30 deg, align: left}
trial: {moving: {show: line, until: [{after: 30 ms}]}, typed: {show: plain, until: [{after: 30 ms}]}}
"""
LOOK = "\ntrial: {look: {show: it, preview: true, until: [{key: space}]}}\n"


def written(folder, text):
    (folder / "task.yaml").write_text(text, encoding="utf-8")
    return folder / "task.yaml"


def boundary_task(folder):
    shutil.copy(SERIF, folder / "own.ttf")
    (folder / "list.csv").write_text(
        "sentence,preview\nAWAY the fine of[target:fice AV]A waffled far away.,iiii ill o\n"
    )
    return written(folder, BOUNDARY)


def screen_of(paradigm):
    return screen_for(paradigm, load_rig("headless"))


def trial_of(path, **overrides):
    paradigm = load_paradigm(path, overrides)
    return Trial(Scope(paradigm, paradigm.phases["main"], {}), Timing(10), None)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """On the EyeLink's double. Afterwards its font is gone."""
    folder = tmp_path_factory.mktemp("boundary")
    task = boundary_task(folder)
    rig = Rig(name="lab", display="none", screen=screen_of(load_paradigm(task)), tracker={"kind": "eyelink-double"})
    path = run_session(task, rig, "p1", folder / "study", seed=1, virtual=True).path
    (folder / "own.ttf").unlink()
    fonts.opened.cache_clear()
    return load_session(path)


def test_words_and_regions_are_stored_and_the_language_has_the_same_edges(session):
    trial = session.trials.query("valid").iloc[0]
    areas = session.areas.query("attempt == @trial.attempt")
    words, regions = areas.query("kind == 'word'"), areas.query("kind == 'region'").set_index("area")
    assert " ".join(words.label) == "AWAY the fine office AVA waffled far away."
    assert words.right.tolist()[:-1] == pytest.approx(words.left.tolist()[1:])
    assert words.left.iloc[0] == pytest.approx(-14, abs=0.01)
    assert regions.label.to_dict() == {"first": "AWAY", "target": "fice AV", "ending": "far away."}
    assert (trial.edge, trial.far) == pytest.approx((regions.left["target"], regions.right["target"]))
    assert trial.looked > 200 and trial.unread == 0
    crossing = session.states.query("attempt == @trial.attempt and state == 'before'").end.iloc[0]
    before, at = session.samples[session.samples.time <= crossing].x.iloc[-2:] - trial.correction_x
    assert before < trial.edge <= at


def test_a_session_replays_and_is_drawn_without_its_font(session, tmp_path):
    assert "own.ttf" in session.meta["files"]
    assert [found for _, found in disagreements(session)] == [[]] * len(session.trials)
    assert write_page(session.path, tmp_path / "replay.html", jobs=1).exists()


def test_data_viewer_gets_the_words_and_regions(session):
    messages = read_recording(next(session.path.glob("run-1/*.asc"))).messages["text"]
    areas = [text.split()[4:] for text in messages if text.startswith("!V IAREA RECTANGLE")][:11]
    assert [area[4] for area in areas][6:] == ["far", "away.", "first", "target", "ending"]
    screen = session.meta["screen"]
    centimetres = (float(areas[9][0]) + 0.5 - screen["resolution"][0] / 2) * screen["width"] / screen["resolution"][0]
    assert np.degrees(np.arctan(centimetres / screen["distance"])) == pytest.approx(session.trials.edge[0], abs=0.02)


@pytest.mark.window
def test_a_boundary_change_leaves_every_other_pixel_and_words_hold_their_ink(x_display, tmp_path):
    session, shots = screenshots(x_display, boundary_task(tmp_path), tmp_path)
    (before,), (after,), trial = shots[1]["before"], shots[1]["after"], session.trials.iloc[0]
    changed = after.x[(before.pixels != after.pixels).any(axis=2)]
    assert len(changed) > 500 and trial.edge - 0.05 < changed.min() < changed.max() < trial.far + 0.05
    for word in session.areas.query("kind == 'word' and label in ('the', 'fine', 'waffled')").itertuples():
        ink = after.x[after.ink & (word.left < after.x) & (after.x < word.right + 0.2)]
        assert (
            0 < word.right - ink.max() < 0.08
        )  # The font's own margin. A box by plain proportion is 0.1 deg further off.


@pytest.mark.parametrize(
    ("keys", "look", "high", "seen"),
    [
        ("", "0.1 deg", "0.5 deg", r"xxx xwo six xxx\nxxx xxx xxx xxx"),
        (", spaces: filled", "-8.5 deg", "-9 deg", r"xxxxxxxxxxxxxxx\nall dxxxxxxxxxx"),
        (", mask: '', other_lines: shown", "11 deg", "9 deg", r"              n\nall day for you"),
    ],
)
def test_a_moving_window_looks_like_the_same_letters_typed_out(tmp_path, keys, look, high, seen):
    trial = trial_of(written(tmp_path, WINDOW % (keys, seen)), look=look, high=high)
    screen = screen_of(trial.scope.paradigm)
    moving, typed = (np.asarray(snapshot(scene, screen), int) for scene in trial.previews)
    assert np.ptp(typed) > 100 and (abs(moving - typed) > 40).sum() < 30


@pytest.mark.window
def test_so_it_does_in_the_window(x_display, tmp_path):
    _, shots = screenshots(x_display, written(tmp_path, WINDOW % ("", r"xxx xwo six xxx\nxxx xxx xxx xxx")), tmp_path)
    (moving,), (typed,) = shots[1]["moving"], shots[1]["typed"]
    # The textures are the same. The graphics driver rounds the corners of each piece, which shows in a letter's edges.
    assert typed.ink.sum() > 5000 and abs(moving.pixels - typed.pixels).max() <= 8


def test_a_moving_window_keeps_its_two_pictures_wherever_gaze_is(tmp_path):
    trial = trial_of(
        written(tmp_path, "stimuli: {it: {type: text, text: a b c d e, window: {left: 0, right: 1}}}" + LOOK)
    )
    prepared, clips = [(item.name, item.shape) for item in trial.previews[0].items], set()
    trial.aim(0)
    trial.shown(0, 0)
    for time, x in enumerate(np.linspace(-1.5, 1.5, 60)):
        trial.feed([(time, x, 0)])
        assert [(item.name, item.shape) for item in trial.scene().items] == prepared
        clips.add(trial.scene().items[0].clips)
    assert len(clips) == 9


def test_onward_follows_the_reading_order_from_right_to_left_and_down(tmp_path):
    text = 'stimuli: {it: {type: text, text: "אחת שתיים\\nאחת [word:ארבע] חמש\\nשש", regions: word}}'
    trial = trial_of(written(tmp_path, text + LOOK))
    edge, onward = trial.scope["word.boundary"], trial.stage.items("word.onward")
    assert edge == trial.scope["word.right"]
    points = {edge - 0.01: True, -20: True, 20 - 2j: True, edge + 0.01: False, -20 + 1j: False}
    assert {point: any(item.contains(point) for item in onward) for point in points} == points


@pytest.mark.parametrize(
    ("keys", "shown", "labels"),
    [
        ("text: 'a [b:c] <d> e|f'", "a [b:c] <d> e|f", ["a", "[b:c]", "<d>", "e|f"]),
        ("text: '[1] a [b: c d ]e', regions: b", "[1] a c d e", ["[1]", "a", "c", "d", "e", "c d"]),
        ("text: a, regions: {b: {optional: true}}, areas: characters", "a", ["a"]),
        ("text: 'ab|c d', word_separator: '|'", "ab\u200bc d", ["ab", "c", "d"]),
    ],
)
def test_only_what_is_declared_is_markup(tmp_path, keys, shown, labels):
    (item,) = trial_of(written(tmp_path, f"stimuli: {{it: {{type: text, {keys}}}}}" + LOOK)).previews[0].items
    assert item.shape.text == shown and [part.label for part in item.inner_areas] == labels


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("text: a, font: DejaVu Sanz", "no font called 'DejaVu Sanz' is installed. Did you mean 'DejaVu Sans'"),
        ("text: a, font: absent.ttf", "absent.ttf cannot be read: No such file"),
        ("text: a, font: bad.otf", "bad.otf cannot be read: it is no TrueType"),
        ("text: שלום, font: DejaVu Serif", "no U\\+05E9 HEBREW LETTER SHIN in DejaVu Serif. These installed fonts"),
        ("text: שלום, font: '{face}'", "no U\\+05E9 HEBREW LETTER SHIN in DejaVu Serif"),
        ("text: '[b:a]', regions: {b: {preview: 猫}}", "no U\\+732B"),
        ("text: '[traget:a]', regions: target", "marks no region of this text. Did you mean 'target'"),
        ("text: '{said}', regions: b, window: {left: 1, right: 1}", "the region b is missing: 'c'"),
        ("text: '[b:a', regions: b", "must mark b once"),
        ("text: a b, regions: {b: {words: 3}}", "has no such word"),
        ("text: '[b:mm]', regions: {b: {preview: ii}}", "'ii' is 29% as wide as 'mm'"),
        ("text: '[look:a]', regions: look", "'look' also names a stimulus, a state"),
        ("text: '[b:a]', regions: b, copies: 2", "no group and no copies"),
        ("text: '[b:a]', regions: b, at: b.at", "depends on itself"),
        ("text: a, window: {left: 1, right: 1, mask: xo}", "a mask is one letter"),
    ],
)
def test_check_refuses(tmp_path, monkeypatch, keys, message):
    monkeypatch.setattr("oculab.runner.check.walk.WALKS", 1)
    (tmp_path / "bad.otf").write_text("no font")
    design = "design: {factors: {face: [DejaVu Sans, DejaVu Serif], said: ['[b:a]', c]}}\n"
    draft = draft_paradigm(written(tmp_path, f"{design}stimuli: {{it: {{type: text, {keys}}}}}" + LOOK))
    with pytest.raises(UserError, match=f"task.yaml:2:.*{message}"):
        walk_through(draft, screen_of(draft))


def test_markup_needs_no_glyph(tmp_path):
    paradigm = load_paradigm(written(tmp_path, "stimuli: {it: {type: text, text: a猫b, word_separator: 猫}}" + LOOK))
    assert walk_through(paradigm, screen_of(paradigm)).trials


def test_a_page_has_its_picture_between_its_texts_and_check_opens_that_of_every_block(tmp_path):
    Image.new("RGB", (3000, 3000), "red").save(tmp_path / "1.png")
    design = "design: {blocks: 2, before_block: {text: שלום, picture: '{block}.png'}}\n"
    paradigm = load_paradigm(written(tmp_path, design + "stimuli: {it: {type: circle, size: 1 deg}}" + LOOK))
    screen, phase = screen_of(paradigm), paradigm.phases["main"]
    pages = Pages(WHITE, BLACK, Projection(screen), lambda name: read_picture(tmp_path / name))
    scene = pages.scene(phase.spec.design.before_block, Scope(paradigm, phase, {"block": 1}), waits=True)
    pixels = np.asarray(snapshot(scene, screen))
    red, white = (np.flatnonzero(found.any(axis=1)) for found in (pixels[..., 0] > pixels[..., 1], pixels[..., 1] > 0))
    assert 0 < white.min() < red.min() < red.max() < white.max() < len(pixels) - 1 and not {*red} & {*white}
    with pytest.raises(UserError, match=r"task\.yaml:1:.*2\.png cannot be read"):
        walk_through(paradigm, screen)


def test_a_copy_of_a_paradigm_has_its_font(tmp_path):
    oculab("new", tmp_path / "copy", "--from", boundary_task(tmp_path))
    assert (tmp_path / "copy" / "own.ttf").read_bytes() == SERIF.read_bytes()


def test_a_lost_font_is_named_and_costs_no_attempt(session, tmp_path):
    copy = shutil.copytree(session.path, tmp_path / session.path.name)
    (font,) = (copy / "assets").iterdir()
    font.unlink()
    assert [(each.path, each.attempts) for each in load_session(copy).damage] == [(font, ())]


def test_a_font_is_stored_before_its_first_trial_and_so_delays_no_later_onset(tmp_path):
    class Assets(Watcher):
        def before_trial(self, trial, schedule):
            sizes.extend(read_asset(path).size for path in tmp_path.glob("study/*/assets/*"))

    sizes, task = [], boundary_task(tmp_path)
    run_session(task, "headless", "p1", tmp_path / "study", seed=1, virtual=True, watchers=[Assets()])
    assert sizes == [SERIF.stat().st_size]
