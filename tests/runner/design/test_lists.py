"""Latin squares: each participant gets each item once, and all together get each in every condition."""

from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest

from oculab.analysis import analyse_study, load_session
from oculab.analysis.models import make_model
from oculab.runner import UserError, load_paradigm, load_rig, run_session
from oculab.runner.check.walk import walk_through
from oculab.runner.describing.design import whole_design
from oculab.runner.design.lists import list_for
from oculab.runner.design.plan import Identity, make_plan
from oculab.runner.rigs import screen_for

PARADIGM = """
design: {conditions: items.csv, %s}
stimuli: {it: {type: text, text: "{word}"}}
trial:
  wait: {until: [{after: 90 ms}]}
  read: {show: it, until: [{after: 90 ms}]}
record: {length: letters(word)}
"""
SQUARE = "lists: {item: set, condition: [prime, size]}"
ROWS = [f"{n},{p},{s},w{n}{p}{s},{'ab'[n % 2]}" for n in range(8) for p in ("same", "none") for s in (1, 2)]
TABLE = ["set,prime,size,word,kind", *ROWS, *(f",,,filler{n}," for n in range(4))]
READY = ["list,set,prime,word", "B,1,y,b", "A,1,x,a", "A,2,y,c", "B,2,x,d", ",9,,f"]


def checked(folder, design, table=TABLE, text=PARADIGM):
    (folder / "items.csv").write_text("\n".join(table))
    (folder / "p.yaml").write_text(text % design)
    paradigm = load_paradigm(folder / "p.yaml")
    walk_through(paradigm, screen_for(paradigm, load_rig("headless")))
    return paradigm


def planned(paradigm, slots):
    plans = {slot: make_plan(paradigm, Identity(3, f"p{slot}", 1, slot)) for slot in slots}
    return pd.DataFrame(block.values | trial for plan in plans.values() for block in plan for trial in block.trials)


def test_each_item_comes_once_a_participant_and_once_in_each_condition(tmp_path):
    design = "lists: {item: set, condition: [prime, size], between: kind}, blocks: 2, practice: 2"
    trials = planned(checked(tmp_path, design), range(1, 5))
    assert (trials.groupby("slot").word.nunique() == 12).all() and len(trials) == 48
    assert trials[trials.practice].is_filler.all() and list(trials.list_number) == list(trials.slot)
    items = trials[~trials.is_filler]
    assert sorted(items.word) == sorted(row.split(",")[3] for row in ROWS)
    assert set(items.groupby(["slot", "set"]).size()) == {1}
    assert set(items.groupby(["slot", "kind", "prime", "size"]).size()) == {1}
    assert set(items.groupby(["slot", "block", "prime", "size"]).size()) == {1}


def test_blocks_keep_a_listed_order_and_follow_exclude(tmp_path):
    listed = planned(checked(tmp_path, SQUARE + ", blocks: 3, order: listed"), [1])
    assert list(listed["set"][:8]) == list(range(8)) and list(listed.block) == [1] * 4 + [2] * 4 + [3] * 4
    parted = planned(checked(tmp_path, SQUARE + ", blocks: 2, exclude: is_filler != (block == 1)"), [1])
    assert list(parted.is_filler) == [True] * 4 + [False] * 8


def test_ready_made_lists_are_chosen_by_their_column(tmp_path):
    trials = planned(checked(tmp_path, "lists: {column: list, item: set, condition: prime}", READY), [1, 2, 3])
    assert ["".join(sorted(words)) for _, words in trials.groupby("slot").word] == ["acf", "bdf", "acf"]


def test_lists_are_crossed_with_the_counterbalancing_and_each_goes_in_turn():
    for lists, groups in product(range(1, 9), repeat=2):
        turns = [list_for(slot, 1, lists, groups) for slot in range(1, lists * groups + 1)]
        assert len({(turn, slot % groups) for slot, turn in enumerate(turns)}) == lists * groups
        assert all(len(set(turns[start : start + lists])) == lists for start in range(0, len(turns), lists))


@pytest.mark.parametrize(
    ("design", "table", "complaint"),
    [
        (SQUARE, TABLE[:7] + TABLE[8:], r"p.yaml:2.*set 1 \(row 6 of items.csv\) lacks prime = none and size = 1"),
        (SQUARE, [*TABLE, ROWS[0]], r"set 0 \(row 2 of items.csv\) stands again with prime = same .* row 38"),
        (SQUARE, [*TABLE, "20,filler,1,x,a"], "row 38 .* has prime = filler and size = 1, which 8 of 9 items lack"),
        (SQUARE, [*TABLE, "20,same,,x,a"], "size is empty in row 38"),
        (SQUARE, [*TABLE, "1,,,x,a"], "has no condition there"),
        ("lists: {item: set, condition: pirme}", TABLE, "no column 'pirme'. Did you mean 'prime'"),
        (SQUARE + ", practice: 5", TABLE, "takes fillers, so that no item comes twice, and there are 4"),
        (SQUARE + ", factors: {side: [1, 2]}", TABLE, "several times"),
        ("lists: {column: list, item: set}", [*READY, "A,1,y,e"], "stands again in list A"),
        ("lists: {column: list, item: set, condition: prime}", [*READY, "C,1,x,e"], "list C lacks set 2"),
    ],
)
def test_check_finds_a_faulty_table(tmp_path, design, table, complaint):
    with pytest.raises(UserError, match=complaint):
        checked(tmp_path, design, table)


def test_power_simulates_the_square_with_its_items_and_without_fillers(tmp_path):
    design = whole_design(checked(tmp_path, SQUARE))
    phase = design.description.phases["main"]
    assert (phase.items[0], phase.factors) == ("set", ["prime", "size"])
    assert set(Counter(design.table(8).dropna(subset="set").word).values()) == {2}
    model = make_model({"model": "general"}, None)
    sizes = {**model.effects, **dict.fromkeys(model.spreads, 1), "item_sd": 300}
    study = model.simulate_study(np.random.default_rng(1), design, 12, None, sizes)
    assert list(study.p_values) == ["prime", "size", "prime * size"]
    # Each item is its own control, so their large differences cost nothing.
    assert all(abs(each["estimate"] - 20) < 3 and each["high"] - each["low"] < 8 for each in study.estimates)


@pytest.mark.parametrize(("state", "attempts"), [("wait", 3), ("read", 1)])
def test_a_failed_trial_comes_again_only_if_its_item_was_not_shown(tmp_path, state, attempts):
    failing = "".join(
        line.replace("[{after", "[{after: 10 ms, if: set == 3, fail: slip}, {after") if f" {state}:" in line else line
        for line in PARADIGM.splitlines(keepends=True)
    )
    paradigm = checked(tmp_path, SQUARE + ", max_attempts: 3", text=failing)
    run_session(paradigm, load_rig("headless"), "p1", tmp_path / "study", virtual=True)
    session = load_session(tmp_path / "study" / "sub-p1_ses-1")
    assert (session.trials["set"] == 3).sum() == attempts
    assert session.description.phases["main"].factors == ["prime", "size"]


@pytest.mark.parametrize(
    ("text", "place", "attempts"),
    [("{word}", "first.at", 3), ("{word}", "[set * 1 deg, 0]", 3), ("same", "[set * 1 deg, 0]", 1)],
)
def test_a_dot_gives_its_item_away_only_if_the_items_are_mere_places(tmp_path, text, place, attempts):
    paradigm = f"""
design: {{conditions: items.csv, lists: {{item: set, condition: [prime, size]}}, max_attempts: 3}}%s
stimuli:
  dot: {{type: circle, size: 0.4 deg, at: {place}}}
  it: {{type: text, text: "{text}", regions: {{first: {{words: 1}}}}}}
trial:
  wait: {{show: dot, until: [{{after: 10 ms, if: set == 3, fail: slip}}, {{after: 90 ms}}]}}
  read: {{show: it, until: [{{after: 90 ms}}]}}
"""
    paradigm = checked(tmp_path, "", TABLE[:-4], paradigm)
    run_session(paradigm, load_rig("headless"), "p1", tmp_path / "study", virtual=True)
    assert (load_session(tmp_path / "study" / "sub-p1_ses-1").trials["set"] == 3).sum() == attempts


@pytest.mark.stress
def test_the_analysis_compares_the_conditions_without_the_fillers(tmp_path):
    paradigm = checked(tmp_path, SQUARE)
    for number in range(4):
        run_session(paradigm, load_rig("headless"), f"p{number}", tmp_path / "study", virtual=True)
    course = {"signal": "x", "align": "read", "window": ["0 ms", "60 ms"], "bin": "20 ms"}
    analyse_study(tmp_path / "study", tmp_path / "out", options={"time_courses": {"gaze": course}})
    assert set(pd.read_csv(tmp_path / "out" / "gaze_course.csv", keep_default_na=False)["size"].astype(str)) == {
        "1",
        "2",
    }
    means = pd.read_csv(next((tmp_path / "out").rglob("participants.csv")), keep_default_na=False)
    assert list(means[means.measure == "length"].trials) == [2] * 16
