"""What a user does to a copy of a built-in study."""

import pytest
import yaml
from prose import prose

from oculab.runner import load_paradigm
from oculab.runner.catalogue import built_in_paradigms
from oculab.runner.check import storyboard
from oculab.runner.commands import authoring
from oculab.runner.errors import UserError

SURVEY = """
details: {age: {type: number, low: 18}}
phases:
  after: {trial: {ask: {show: survey, until: [{submitted: survey}]}}}
"""
FORM = "stimuli:\n  survey: {type: form, questions: {aim: {ask: Why}}}\n"
LANDING = built_in_paradigms()["saccade-target-middle"].read_text(encoding="utf-8")
COPY = LANDING.replace("\nstimuli:\n", f"\n{FORM}") + SURVEY


def written(folder, text):
    (folder / "own.yaml").write_text(text, encoding="utf-8")
    return folder / "own.yaml"


def moved_by_hand():
    whole = yaml.safe_load(COPY.replace("{-1: clockwise, 1: anticlockwise}", "{}"))
    whole["phases"] = {"main": {key: whole.pop(key) for key in ("design", "trial", "define", "record")}} | whole[
        "phases"
    ]
    return yaml.safe_dump(whole, sort_keys=False)


@pytest.mark.parametrize(
    "text", [COPY, f"extends: saccade-target-middle\n{FORM}{SURVEY}", moved_by_hand()], ids=["copy", "variant", "moved"]
)
def test_a_questionnaire_is_added_and_the_draft_says_only_that(tmp_path, text):
    assert list(load_paradigm(written(tmp_path, text)).phases) == ["main", "after"]
    found = prose(tmp_path / "own.yaml")
    changes = found["Departures from the paper"].partition("version of the study, ")[2].removesuffix(".").split("; ")
    assert set(changes) == {
        "the stimulus “survey” was added",
        "the after phase was added",
        "the record of the participants' details was added",
    }
    assert "GAP" not in " ".join(found.values()) and found["Design"].count("random order") == 1


def test_a_mistake_in_the_first_phase_keeps_its_line(tmp_path):
    line = COPY[: COPY.index("after: deadline")].count("\n") + 1
    with pytest.raises(UserError, match=f"own.yaml:{line}:.*dedline"):
        load_paradigm(written(tmp_path, COPY.replace("after: deadline", "after: dedline")))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (COPY.replace("  after: {trial", "  main: {trial"), "is the phase main. Rename"),
        ("extends: reward-capture\ntrial: {a: {until: [{key: x}]}}", "changed inside one of them"),
    ],
    ids=["name", "variant"],
)
def test_a_trial_beside_phases_is_refused_where_it_could_mean_something_else(tmp_path, text, said):
    with pytest.raises(UserError, match=said):
        load_paradigm(written(tmp_path, text))


def test_a_copy_keeps_its_comments_and_its_table(tmp_path):
    authoring.new(tmp_path / "mine", "reading-boundary")
    original = built_in_paradigms()["reading-boundary"]
    assert (tmp_path / "mine/paradigm.yaml").read_text("utf-8").endswith(original.read_text("utf-8"))
    assert (tmp_path / "mine/reading-boundary.csv").read_bytes() == original.with_suffix(".csv").read_bytes()


def test_a_copy_of_a_paradigm_whose_table_lies_elsewhere_holds_its_rows(tmp_path):
    (tmp_path / "words.csv").write_text("word\na\nb\n")
    (tmp_path / "old").mkdir()
    text = "design: {conditions: ../words.csv}\ntrial: {go: {until: [{key: x}]}}\nrecord: {same: word}"
    authoring.new(tmp_path / "far/mine", str(written(tmp_path / "old", text)))
    assert len(load_paradigm(tmp_path / "far/mine").spec.design.conditions) == 2


def test_a_key_of_the_general_observer_can_be_set():
    paradigm = load_paradigm("quest-threshold", {"observer.strength": "contrast / 0.04", "observer.lapses": 0})
    assert paradigm.spec.observer.strength.raw == "contrast / 0.04" and paradigm.spec.observer.options == {"lapses": 0}


SIZES = """
design: {factors: {size: [1 deg, 2 deg, 3 deg], word: [a, b]}}
stimuli: {dot: {type: circle, size: size}}
trial: {go: {show: dot, until: [{after: 50 ms}]}}
"""


def test_a_preview_draws_the_trial_that_is_asked_for(tmp_path, monkeypatch):
    titles, paradigm = [], str(written(tmp_path, SIZES))
    monkeypatch.setattr(storyboard.Figure, "savefig", lambda figure, *_, **__: titles.append(figure.get_suptitle()))
    for size in (1, 3):
        authoring.preview(paradigm, tmp_path / "a.png", where=[f"size={size} deg", "word=b"])
        assert titles[-1].endswith(f"size = {size}, word = b")
    for wrong, said in (("size=4", "no valid trial with size = 4. Choose from: 1, 2, 3"), ("wrod=a", "mean 'word'")):
        with pytest.raises(UserError, match=said):
            authoring.preview(paradigm, tmp_path / "a.png", where=[wrong])
