"""A paradigm that includes others runs each as it would run alone, in one session."""

import json
import shutil
from collections import Counter

import pandas as pd
import pytest
from PIL import Image
from storing import command

from oculab.analysis import analyse_study, load_session
from oculab.runner import UserError, load_paradigm, load_rig, run_session, simulate
from oculab.runner.check.walk import walk_through
from oculab.runner.commands.authoring import new
from oculab.runner.describing.description import describe
from oculab.runner.design.plan import Identity, make_plan, slots_to_try
from oculab.runner.replay import disagreements
from oculab.runner.rigs import screen_for

TASK = """
parameters: {size: 1 deg}
counterbalance: {hand: [left, right]}
variables: {total: %(start)s}
staircases: {level: {start: %(start)s, step: 1, lowest: 0, highest: 99, correct: true, down: 1}}
design: {conditions: list.csv, before_block: ""}
stimuli:
  it: {type: image, file: face.png, width: size}
trial:
  ask: {show: it, until: [{key: [f, j]}]}
update: {total: total + n}
record: {key: ask.key, seen: size, latency: ask.latency}
observer: {answer: %(key)s, strength: 100, delay: %(delay)s, with: {lapses: 0}}
analysis: {measures: [%(measure)s]}
"""
BATTERY = """
parameters: {wide: 3 deg}
counterbalance: {order: [[one, two], [two, one]]}
phase_order: order
goodbye: "You began with {order[0]}."
stimuli: {it: {type: circle, size: 1 deg}}
phases:
  one: {include: a/task.yaml, parameters: {size: wide}}
  rest: {trial: {ask: {show: it, until: [{after: 50 ms}]}}, record: {lasted: ask.duration}}
  two: {include: b/task.yaml}
"""


@pytest.fixture
def folder(tmp_path):
    tasks = {
        "a": {"start": 10, "key": "f", "delay": "0 ms", "measure": "latency"},
        "b": {"start": 50, "key": "j", "delay": "2 s", "measure": "seen"},
    }
    for shade, (name, values) in enumerate(tasks.items(), start=1):
        (own := tmp_path / "files" / name).mkdir(parents=True)
        (own / "task.yaml").write_text(TASK % values)
        (own / "list.csv").write_text("n\n" + f"{shade}\n" * 3)
        Image.new("L", (4, 4), 100 * shade).save(own / "face.png")
    Image.new("L", (4, 4), 7).save(tmp_path / "files" / "face.png")
    (tmp_path / "files" / "battery.yaml").write_text(BATTERY)
    return tmp_path / "files"


def checked(folder, overrides=None):
    paradigm = load_paradigm(folder / "battery.yaml", overrides)
    walk_through(paradigm, screen_for(paradigm, load_rig("headless")))
    return paradigm


def edit(path, old, changed):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, changed))


def test_each_keeps_its_own_names_files_and_observer_and_the_session_stands_alone(folder):
    paradigm, study = checked(folder, {"two.size": "2 deg"}), folder.with_name("study")
    options = {"seed": 1, "virtual": True}
    run_session(paradigm, load_rig("headless"), "p1", study, max_trials=5, **options)
    path = run_session(paradigm, load_rig("headless"), "p1", study, resume=True, **options).path
    shutil.rmtree(folder)
    session = load_session(path)
    one, rest, two = (rows for _, rows in session.trials.groupby("phase", sort=False))
    assert (list(one.total), list(one.level), set(one.seen), set(one.key)) == ([10, 11, 12], [10, 9, 8], {3}, {"f"})
    assert (list(two.total), list(two.level), set(two.seen), set(two.key)) == ([50, 52, 54], [50, 49, 48], {2}, {"j"})
    assert one.latency.max() < 2000 < two.latency.min() and len(rest) == 1
    assert set(session.trials.order) == {"one two"}
    shown = [
        session.asset(*row["engine"]["pictures"].values()).max() for row in session.attempts if row["phase"] != "rest"
    ]
    assert shown == [100] * 3 + [200] * 3
    assert set(session.meta["files"]) == {"one: face.png", "two: face.png"}
    assert [event["kind"] for event in session.log if event["run"] == 1].count("calibration") == 1
    assert not any(found for _, found in disagreements(session))


def test_the_order_of_phases_is_crossed_with_their_own_counterbalancing(folder):
    paradigm = checked(folder)
    plans = [make_plan(paradigm, Identity(1, "p", 1, slot)) for slot in slots_to_try(paradigm)]
    seen = Counter((" ".join(block.phase for block in plan), plan[0].values["hand"]) for plan in plans)
    assert seen == {(order, hand): 1 for order in ("one rest two", "two rest one") for hand in ("left", "right")}


def test_a_battery_may_be_included_and_written_out(folder):
    (folder / "outer.yaml").write_text("phases: {x: {include: battery.yaml}, y: {include: a/task.yaml}}")
    paradigm = load_paradigm(folder / "outer.yaml", {"x.two.size": "5 deg"})
    walk_through(paradigm, screen_for(paradigm, load_rig("headless")))
    assert list(paradigm.phases) == ["x_one", "x_rest", "x_two", "y"] and paradigm.plain_parameters["x_two.size"] == 5
    (folder / "whole.yaml").write_text(paradigm.as_yaml())
    assert load_paradigm(folder / "whole.yaml").source.data == paradigm.source.data


@pytest.mark.parametrize(
    ("file", "old", "changed", "complaint"),
    [
        ("b/task.yaml", "width: size", "width: sise", r"1 mistake:\n.*b.task.yaml:8:.*'sise' is not defined"),
        ("b/task.yaml", "size: 1 deg", "size: 90 deg", r"b.task.yaml:8:.*off this screen"),
        ("b/task.yaml", "design: {", "design: {repeats: 0.5, ", r"1 mistake:\n.*b.task.yaml:6:.*whole number"),
        ("b/task.yaml", "[seen]", "[sene]", r"b.task.yaml:14:.*'sene' is no column"),
        ("b/task.yaml", "face.png", "gone.png", r"b.task.yaml:8:.*gone.png"),
        ("b/task.yaml", "\nparameters", "\nsessions: 2\nparameters", "battery.yaml:10:.*task has 2 sessions"),
        ("b/task.yaml", "hand:", "order:", "battery.yaml:10:.*task has a order too"),
        ("battery.yaml", "{size: wide}", "{sise: wide}", "battery.yaml:8:.*no parameter 'sise'. Did you mean 'size'"),
        ("battery.yaml", "b/task.yaml}", "b/task.yaml, desing: {}}", "battery.yaml:10:.*Unknown key 'desing'"),
        ("battery.yaml", "b/task.yaml", "c.yaml", "battery.yaml:10:.*neither a file nor a built-in"),
        ("battery.yaml", "b/task.yaml", "battery.yaml", "circle: battery.yaml includes battery.yaml"),
        ("battery.yaml", "[two, one]", "[two, two]", "battery.yaml:4:.*a list of different phases"),
        ("b/task.yaml", "\nparameters", "\nphases: {z: {include: ../battery.yaml}}\nparameters", "task.yaml:2.*circle"),
    ],
)
def test_a_mistake_is_reported_where_it_stands(folder, file, old, changed, complaint):
    edit(folder / file, old, changed)
    with pytest.raises(UserError, match=complaint):
        checked(folder)


def test_a_model_finds_its_phases_under_their_new_names(folder):
    apparatus = load_paradigm("reward-capture").source.data["apparatus"]
    (folder / "battery.yaml").write_text(
        json.dumps({"apparatus": apparatus, "phases": {"x": {"include": "reward-capture"}}})
    )
    assert describe(checked(folder)).included["x"].analysis["names"] == {"learning": "x_learning", "search": "x_search"}


def test_a_copy_has_all_its_files(folder):
    new(mine := folder.with_name("mine"), str(folder / "battery.yaml"))
    shutil.rmtree(folder)
    (mine / "paradigm.yaml").rename(mine / "battery.yaml")
    assert Image.open(checked(mine).owner("two").file("face.png")).getpixel((0, 0)) == 200


def test_a_changed_file_of_an_included_paradigm_stops_a_resume(folder):
    run_session(checked(folder), load_rig("headless"), "p1", folder / "study", max_trials=1, virtual=True)
    Image.new("L", (4, 4), 1).save(folder / "b" / "face.png")
    with pytest.raises(UserError, match=r"two: face\.png"):
        run_session(checked(folder), load_rig("headless"), "p1", folder / "study", resume=True, virtual=True)


@pytest.mark.stress
def test_each_is_analysed_as_it_says(folder):
    study, out = folder / "study", folder / "out"
    simulate(checked(folder), 2, study, seed=1, jobs=1)
    run_session(checked(folder), load_rig("headless"), "short", study, max_trials=1, virtual=True)

    def measures(label):
        return set(pd.read_csv(out / label / "conditions.csv").measure)

    assert not analyse_study(study, out, jobs=1).losses
    assert (measures("one"), measures("two")) == ({"latency"}, {"seen"}) and "lasted" in measures("")
    assert "latency" not in measures("") and 'href="two/report.html"' in (out / "report.html").read_text("utf-8")
    assert set(pd.read_csv(out / "two" / "trials.csv").phase) == {"two"}
    analyse_study(
        study, out, jobs=1, options={"two.measures": ["total"], "factors": ["phase"], "measures": ["latency"]}
    )
    assert (measures("one"), measures("two")) == ({"latency"}, {"total"})
    assert set(pd.read_csv(out / "conditions.csv").phase) == {"one", "two"}


def test_power_simulates_each_part_with_its_own_factors_and_effects(tmp_path):
    (tmp_path / "cue.yaml").write_text(
        "design: {factors: {cue: [a, b], side: [-1, 1]}, repeats: 5}\ntrial: {ask: {until: [{after: 50 ms}]}}\n"
        "analysis: {factors: [cue]}"
    )
    (battery := tmp_path / "battery.yaml").write_text(
        "phases:\n  one: {include: cue.yaml}\n  two: {include: cue.yaml, analysis: {factors: [side]}}\n"
        "  flat: {include: cue.yaml, analysis: {factors: []}}"
    )
    options = "--out", tmp_path / "out", "--studies", 2, "--jobs", 1, "--participants", 6
    command("power", battery, *options, "--effect", "two.difference=300", "--effect", "difference=7")
    found = [pd.read_csv(tmp_path / "out" / label / "recovery.csv").iloc[0] for label in ("one", "two")]
    assert [(row.parameter, row.trials, round(row.true)) for row in found] == [("cue", 20, 7), ("side", 20, 300)]
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert (
        'href="two/report.html"' in page and "two: Power reaches" in page and "flat: There is nothing to test" in page
    )
    is_done, said = command("power", battery, *options, "--effect", "three.difference=1")
    assert not is_done and "no effect 'three.difference'" in said and "one of one, two, flat" in said
