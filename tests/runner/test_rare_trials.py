"""Files that only some trials need, by a block, a count or a score, which no walk through first trials would meet."""

import numpy as np
import pytest
import soundfile
from media_files import performed, write_video
from PIL import Image

from oculab.analysis import load_session
from oculab.hardware.display.emulated import Display
from oculab.runner import UserError

STUDY = """
parameters: {wanted: false}
design: {blocks: 2, repeats: 2}
stimuli: {rare: {%s}}
trial: {wait: {until: [{after: 100 ms}]}, show: {show: [rare], until: [{after: 100 ms}]}}
"""


@pytest.fixture
def speakers(tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(Display, "open_speaker", lambda display: opened.append(display) or 0.0)
    soundfile.write(tmp_path / "a2.wav", np.zeros(800), 8000)
    write_video(tmp_path / "a2.mp4", frames=6, click_at=0.1)
    write_video(tmp_path / "silent.mp4", frames=6)
    Image.new("RGB", (4, 4)).save(tmp_path / "a1.png")
    return opened


@pytest.mark.parametrize(
    ("stimulus", "is_heard"),
    [
        ("type: sound, file: a2.wav, if: trial == 2", True),
        ("type: sound, file: 'a{trial}.wav', if: trial == 2", True),
        ("type: video, width: 4 deg, file: 'a{trial}.mp4', if: trial == 2", True),
        ("type: video, width: 4 deg, file: silent.mp4, if: trial == 2", False),
        ("type: sound, file: absent.wav, if: wanted", False),
    ],
)
def test_the_speaker_is_opened_for_a_sound_that_only_a_later_trial_plays(tmp_path, speakers, stimulus, is_heard):
    session = performed(tmp_path, STUDY % stimulus)
    assert bool(speakers) == is_heard and session.trials.valid.all()


@pytest.mark.parametrize(
    ("stimulus", "file"),
    [
        ("type: sound, file: absent.wav, if: trial == 2", "absent.wav"),
        ("type: sound, file: 'a{block}.wav', if: block == 1 or wanted", "a1.wav"),
        ("type: image, width: 4 deg, file: absent.png, if: trial == 2", "absent.png"),
        ("type: image, width: 4 deg, file: 'a{block}.png'", "a2.png"),
        ("type: image, width: 4 deg, file: 'a{trial}.png'", "a2.png"),
        ("type: image, width: 4 deg, file: 'a{trial + block - 1}.png', if: block == 2", "a3.png"),
        ("type: sound, file: 'a{trial + 1}.wav'", "a3.wav"),
        ("type: group, if: trial == 2, parts: [{type: image, width: 4 deg, file: absent.png}]", "absent.png"),
    ],
)
def test_a_file_that_is_missing_is_named_before_the_session(tmp_path, speakers, stimulus, file):
    with pytest.raises(UserError, match=f"{file} cannot be read"):
        performed(tmp_path, STUDY % stimulus)
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize("condition", ["trial == 1", "seen == 0"])
def test_no_file_is_asked_for_that_no_trial_can_show(tmp_path, speakers, condition):
    text = STUDY % f"type: image, width: 4 deg, file: 'a{{trial}}.png', if: {condition}"
    assert performed(tmp_path, text + "variables: {seen: 0}\nupdate: {seen: seen + 1}").trials.valid.all()


def test_a_file_that_an_answer_names_is_named_when_missed_and_the_session_can_go_on(tmp_path, speakers):
    text = """
design: {repeats: 2}
stimuli: {it: {type: image, width: 4 deg, file: "a{2 if ask.key == f else 1}.png"}}
trial: {ask: {until: [{key: f}]}, show: {show: [it], until: [{after: 100 ms}]}}
record: {answer: ask.key}
"""
    with pytest.raises(UserError, match=r"in a row .*a2\.png cannot be read"):
        performed(tmp_path, text)
    stopped = load_session(tmp_path / "study" / "sub-a_ses-1")
    assert {(row["failure"], row["answer"]) for row in stopped.attempts} == {("paradigm_error", "f")}
    assert stopped.samples.attempt.nunique() == len(stopped.attempts) and not stopped.damage
    assert ["a2.png" in event["text"] for event in stopped.log if event["kind"] == "paradigm_error"] == [True] * 15
    Image.new("RGB", (4, 4)).save(tmp_path / "a2.png")
    assert performed(tmp_path, text, resume=True).trials.valid.sum() == 2
