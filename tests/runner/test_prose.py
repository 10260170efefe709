import re

import pytest
from prose import CODE, prose
from publishing import SACCADES, edit_lines, run

from oculab.analysis import load_session
from oculab.runner.catalogue import built_in_paradigms
from oculab.runner.check.pitfalls.values import check_terms
from oculab.runner.describing.prose import account, account_of
from oculab.runner.errors import UserError
from oculab.runner.language.paradigm import load_paradigm

DEPARTURES = "Departures from the paper"


def of_file(folder, text, **settings):
    (folder / "own.yaml").write_text(text, encoding="utf-8")
    found = prose(folder / "own.yaml", **settings)
    assert not CODE.search(whole := " ".join(found.values())), (CODE.search(whole), whole)
    return found


def edited(name, old, new):
    text = built_in_paradigms()[name].read_text(encoding="utf-8")
    assert old in text
    return text.replace(old, new)


@pytest.mark.parametrize("name", built_in_paradigms())
def test_a_built_in_is_prose_without_any_expression(name):
    found = prose(name)
    assert {"Task", "Design", "Stimuli", "Instructions", "Procedure"} <= found.keys()
    assert not CODE.search(whole := " ".join(found.values())), (CODE.search(whole), whole)
    assert "GAP" not in found["Task"] + found["Design"] + found["Procedure"]
    assert "Compared with" not in whole and not re.search("(stimulus|region) “", whole)


@pytest.mark.parametrize("name", built_in_paradigms())
def test_a_built_in_describes_only_what_it_has(name):
    for part in load_paradigm(name).parts:
        terms, phases = part.spec.describe, [each.spec for each in part.phases.values()]
        regions = [region for each in part.spec.stimuli.values() for region in each.region_names]
        assert set(terms.states) <= {state for phase in phases for state in phase.trial}
        assert not list(check_terms(part))
        assert set(terms.stimuli) <= {*part.spec.stimuli, *regions}
        assert set(terms.paper) <= {*part.spec.parameters, "viewing_distance", "refresh_rate"}


@pytest.mark.parametrize(
    ("name", "settings", "said", "unsaid"),
    [
        ("antisaccade", {"eccentricity": "6.5 deg"}, "6.5 deg to the left or right of the centre", " 8 deg"),
        ("antisaccade", {"repeats": 3, "gap_duration": "150 ms"}, "48 trials in 4 blocks of 12", "200 ms"),
        ("saccade-target-middle", {"eccentricity": "11 deg"}, "was under 5.5 deg", "8 deg from"),
        ("saccade-target-middle", {"deadline": "0.5 s"}, "was 500 ms, whereas the paper has 400 ms", "than 400 ms"),
        ("saccade-target-middle", {"break_distance": "0 deg"}, "does not give", "whereas the paper has"),
        ("bar-blanking", {"sweep_time": "1200 ms"}, "for 200, 400 or 600 ms", "900 ms"),
        ("bar-blanking", {"repeat_missed_refreshes": True}, "a refresh was missed", "GAP"),
        ("bar-blanking", {"speed": "12 deg/s"}, "moved horizontally at 12 deg/s", "at 8.4"),
        ("bar-blanking-early", {}, "for 100, 120, 140, 160, 180, 900 or 1100 ms", "a refresh was missed"),
        ("reward-capture", {"block_size": 30}, "150 trials in 5 blocks of 30", "300 trials"),
        ("shape-learning", {"shape_size": "9 deg"}, "with a diagonal of 9 deg", "diagonal of 12.5"),
        ("yarbus", {"images": 8}, "The number of pictures was 8, whereas the paper has 64", "64 pictures"),
        ("pupil-oddball", {"oddballs": 5}, "5 (if the kind of tone was oddball; otherwise 20) times", "32"),
        ("oculomotor-battery", {}, "moving horizontally at 6 or 12 deg/s, starting 6.9 or 7.8 deg", "GAP"),
        ("reading-boundary", {}, "16 items, and 2 fillers", "GAP"),
        ("yarbus", {}, "“Strangers” and “Very well”, or “Very poor” and “Very rich”, at", "“”"),
        ("reward-capture", {}, "colour won (AB and 8; CD and 7; EF and 6)", "6, 7 or 8"),
        ("bar-blanking", {}, "The onset of the blank was 600 ms.", "crossed the onset"),
        ("shape-learning", {}, "came twice in a block", "2 times"),
    ],
)
def test_its_numbers_follow_the_parameters(name, settings, said, unsaid):
    whole = " ".join(prose(name, **settings).values())
    assert said in whole and unsaid not in whole, whole


def test_an_edited_number_is_a_departure_and_leaves_the_task(tmp_path):
    found = of_file(tmp_path, edited("bar-blanking", "size: 0.33 deg", "size: 0.5 deg"))
    assert "the size of the fixation point was 0.5 deg instead of 0.33 deg" in found[DEPARTURES]
    assert "GAP" not in found["Task"] + found[DEPARTURES]


def test_an_edited_task_is_not_told_in_the_built_ins_words(tmp_path):
    found = of_file(tmp_path, edited("bar-blanking", "- step), 0)", "- step), 3 deg)"))
    assert re.search(r"\[GAP: the task\..*tilted bar.*\]$", found["Task"])
    assert "horizontal path" not in found["Stimuli"] and "moving horizontally at 8.4 deg/s" in found["Stimuli"]
    assert "the position was changed" in found[DEPARTURES]


def test_a_variant_may_remove_what_its_base_describes(tmp_path):
    text = "extends: shape-learning\ntrial: {feedback: null, test: {until: [{key: [left, right]}]}}\n"
    found = of_file(tmp_path, text + "record: {correct: null}\nstimuli: {verdict: null}\ndescribe: {task: Blind.}")
    assert found["Task"].endswith("Blind.") and "the left or right arrow key was pressed" in found["Procedure"]
    assert "the feedback was removed" in found[DEPARTURES]


OWN = """
reference: A paper
design:
  factors: {set_kind: [very_easy, hard], my_side: [-1, 1]}
  draw: {wait_a: "300 ms + exponential(200 ms)", odd_one: "max(uniform(1 deg, 2 deg), 1.5 deg)"}
stimuli:
  my_dot: {type: circle, size: odd_one, colour: '#ff8000', at: "xy(3 deg * sin(t * 1 deg/s), 0)"}
  only_hard: {type: circle, size: 1 deg + my_side * 0.5 deg, at: [my_side * 2 deg, 0], if: my_side > 0}
  line_a:
    {type: text, text: "One [key:two] three", regions: [key], window: {left: 4, right: none, mask: ''}, at: [0, 3 deg]}
trial:
  first_one: {show: [my_dot, only_hard], until: [{after: wait_a}]}
  second_one:
    show: [line_a]
    until: [{key: space, if: "abs(x(gaze)) < 2 deg"}, {after: first_one.duration * 2}]
"""


def test_a_paradigm_that_describes_nothing_has_words_or_gaps(tmp_path):
    whole = " ".join(of_file(tmp_path, OWN).values())
    for expected in [
        "[GAP: what participants did.]",
        "the set kind (hard or very easy)",
        "for 300 ms plus 200 ms on average (drawn from an exponential distribution)",
        "in sRGB 255, 128, 0, [GAP: its position].",
        "a disc 1.5 deg in diameter, 2 deg to the right of the centre. It was presented only if the my side was over 0",
        "“One two three”",
        "4 characters to the left and all to the right",
        "the space bar was pressed and [GAP: a further condition]",
        "[GAP: how long] had passed",
        "[GAP: how the experiment differed from its paper.]",
    ]:
        assert expected in whole


def test_a_description_may_be_added_during_a_study(tmp_path):
    first = run(tmp_path, max_trials=1)
    described = SACCADES + "describe: {task: 'They held gaze within {window}.', levels: {side: {-1: left, 1: right}}}"
    assert run(tmp_path, described, resume=True).trials.valid.sum() == 4
    second = run(tmp_path, described, "p2")
    whole = " ".join(text for _, text in account_of([first, second]))
    assert "They held gaze within 1.5 deg." in whole and "side (left or right)" in whole and "differed" not in whole
    with pytest.raises(UserError, match="window"):
        run(tmp_path, described.replace("window: 1.5 deg", "window: 2 deg"), "p3")


def test_a_slip_in_a_description_is_pointed_out(tmp_path):
    (tmp_path / "own.yaml").write_text(SACCADES + "describe: {task: 'Within {widnow}.', stimuli: {cros: a, gone: b}}")
    first, second = check_terms(load_paradigm(tmp_path / "own.yaml"))
    assert "Did you mean 'cross'?" in first and "Did you mean 'window'?" in second
    assert "Within [GAP: the widnow]." in prose(tmp_path / "own.yaml")["Task"]


def test_the_rig_is_held_against_the_paper():
    screens = [{"distance": 57.0, "refresh": 100.0}]
    whole = " ".join(text for _, text in account(load_paradigm("bar-blanking"), [], [], screens))
    assert "The viewing distance was 57 cm, whereas the paper has 43 cm." in whole and "refresh rate" not in whole


def test_a_continuous_session_that_was_interrupted_says_so(tmp_path):
    session = run(tmp_path, SACCADES.replace("  repeats: 2", "  repeats: 2\n  continuous: true"))
    assert "interrupted" not in str(account_of([session]))
    edit_lines(session.path / "run-1" / "log.jsonl", after=[{"kind": "pause", "time": 1.0}])
    assert "interrupted a session once" in str(account_of([load_session(session.path)]))


FORMS = """
stimuli:
  age_box: {type: entry, takes: whole number, low: 18, high: 99}
  last_form:
    type: form
    questions:
      tired_now: {ask: "How tired are you?", type: scale, labels: [Not at all, Very]}
      hand: {ask: "Which hand?", choices: [Left, Right], required: false}
trial:
  one: {show: [age_box], until: [{submitted: age_box}]}
  two: {show: [last_form], until: [{submitted: last_form}]}
"""


def test_typed_answers_forms_and_quest_are_worded(tmp_path):
    found = of_file(tmp_path, FORMS)
    assert "for typing a whole number from 18 up to 99" in found["Stimuli"]
    assert "“How tired are you?” was a rating from 1 to 7, labelled “Not at all” and “Very”" in found["Stimuli"]
    assert "one of “Left” or “Right” (optional)" in found["Stimuli"]
    assert "until the last form was filled in and submitted" in found["Procedure"]
    assert "set by QUEST+ (Watson, 2017) with a Weibull function" in prose("quest-threshold")["Design"]


def test_a_name_that_may_be_no_noun_is_quoted(tmp_path):
    found = of_file(tmp_path, FORMS.replace("age_box", "sure"))
    assert "The stimulus “sure” was a box" in found["Stimuli"]
    assert "The last form was a form with 2 questions" in found["Stimuli"]
    assert "until the stimulus “sure” was filled in" in found["Procedure"]


TEXTS = """
design:
  conditions: [{hue: amber, finger: thumb}, {hue: blue, finger: index}]
  factors: {score: "sequence(1, 20)"}
stimuli:
  label: {type: text, text: "{score * 0.5} points"}
  scale: {type: slider, low: 1, high: 5, labels: ["{score}", "{hue} is {finger}"]}
trial: {one: {show: [label, scale], until: [{after: 1 s}]}}
"""


def test_parts_that_change_together_keep_their_pairs_and_a_score_is_no_set_of_texts(tmp_path):
    said = of_file(tmp_path, TEXTS)["Stimuli"]
    assert "“[amber / blue] is [thumb / index]”" in said or "“[blue / amber] is [index / thumb]”" in said
    assert "The label was a text whose numbers varied, such as “1 points”" in said
