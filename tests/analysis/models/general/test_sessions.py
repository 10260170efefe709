"""From a paradigm, or an import, to the report."""

import shutil

import numpy as np
import pandas as pd
import pytest
from publishing import SACCADES, edit_lines, imported, run
from storing import harm

from oculab.analysis import analyse_study, detect_events, load_session, read_recording
from oculab.analysis.measures.events import session_events, shows_pursuit
from oculab.analysis.models.general.spec import General
from oculab.analysis.report import Report
from oculab.runner import import_recordings, load_paradigm, simulate
from oculab.runner.describing.description import describe

BLINK_OF_AN_EYE = "trial: {a: {show: [w], until: [{after: 10 ms}]}}\n"


def reported(tables, **options):
    General(**options).summarise(tables, report := Report(""), None)
    return report


def said(report):
    return " ".join(part["text"] for part in report.parts if part["kind"] in ("notice", "text", "finding"))


def studied(folder, paradigm, participants, **options):
    (folder / "study.yaml").write_text(paradigm)
    simulate(load_paradigm(folder / "study.yaml"), participants, folder / "study", seed=1, jobs=1)
    result = analyse_study(folder / "study", folder / "out", options=options, jobs=1)
    return pd.read_csv(folder / "out" / "tests.csv").set_index("factor"), result.report.read_text()


def test_a_factor_is_not_taken_for_items_because_another_follows_from_it(tmp_path):
    paradigm = """
design:
  conditions: [{cue: valid, look: arrow}, {cue: invalid, look: arrow}, {cue: neutral, look: dot}]
  repeats: 2
  draw: {noise: "normal(0 ms, 1 ms)"}
stimuli: {w: {type: text, text: "{look}"}}
record: {rt: noise + (40 ms if cue == invalid else 0 ms)}
"""
    tests, page = studied(tmp_path, paradigm + BLINK_OF_AN_EYE, 3, measures=["rt"])
    assert tests.df1.to_dict() == {"cue": 2, "look": 1} and tests.estimate["look"] == pytest.approx(-20, abs=2)
    assert "look follows from cue" in page


def test_numbered_items_and_all_groups_come_from_the_paradigm(tmp_path):
    rows = ", ".join(f"{{item: {item}, word: w{item}, kind: {'xy'[item % 2]}}}" for item in range(8))
    paradigm = f"""
counterbalance: {{group: [drug, placebo], hand: [left, right]}}
design: {{conditions: [{rows}], draw: {{noise: "normal(0 ms, 3 ms)"}}}}
stimuli: {{w: {{type: text, text: "{{word}}"}}}}
record: {{rt: noise + item * 1 ms + (50 ms if group == drug else 0 ms)}}
analysis: {{measures: [rt]}}
"""
    tests, page = studied(tmp_path, paradigm + BLINK_OF_AN_EYE, 8)
    assert list(tests.index[:4]) == ["kind", "group", "hand", "kind * group"] and len(tests) == 7
    assert set(tests.method) == {"mixed model"} and set(tests["items"]) == {8}
    assert tests.contrast["group"] == "placebo - drug" and tests.estimate["group"] == pytest.approx(-50, abs=3)
    assert "rt depends on group: placebo - drug = " in page and "guess" not in page
    analyse_study(tmp_path / "study", tmp_path / "out", options={"factors": ["kind"]}, jobs=1)
    assert "The means and tests pool over group" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize(
    ("words", "shown", "items"), [(4, "{word}", []), (6, "{word}", ["word"]), (6, "+", []), (13, "+", ["word"])]
)
def test_a_trial_lists_many_words_are_its_items(tmp_path, words, shown, items):
    rows = ", ".join(f"{{word: w{number}, kind: {'xy'[number % 2]}}}" for number in range(words))
    paradigm = f"design: {{conditions: [{rows}]}}\nstimuli: {{w: {{type: text, text: '{shown}'}}}}\n"
    (tmp_path / "study.yaml").write_text(paradigm + BLINK_OF_AN_EYE)
    phase = describe(load_paradigm(tmp_path / "study.yaml")).phases["main"]
    assert phase.items == items and phase.factors == ["word"] * (not items) + ["kind"]


def test_a_sessions_values_and_positions_are_factors_in_every_phase(tmp_path):
    paradigm = """
per_session: {dose: session}
phases:
  first:
    design: {blocks: 2, per_block: {place: "xy(block * 1 deg, 0)"}}
    trial: {a: {until: [{after: 50 ms}]}}
"""
    tables = General().measure(run(tmp_path, paradigm))
    tables["measured"] = pd.concat([tables["measured"], tables["measured"].assign(dose=2)], ignore_index=True)
    report = reported(tables)
    assert list(report.tables["conditions"])[:3] == ["measure", "dose", "place_x"]


def test_units_order_and_empty_measures_come_from_the_paradigm(tmp_path, figures):
    paradigm = """
parameters: {cues: [valid, neutral, invalid]}
design: {factors: {cue: cues, soa: [400 ms, 100 ms]}, repeats: 3, draw: {noise: "normal(0 deg, 3 deg)"}}
trial: {a: {until: [{after: 10 ms}]}}
define: {heading: "direction(polar(5 deg, 180 deg + noise))"}
record: {rt: soa + noise * 1 ms / 1 deg, good: noise > 0 deg, never: soa if soa > 1 s else none, went: heading}
"""
    tables = General().measure(run(tmp_path, paradigm))
    report = reported(tables)
    means = report.tables["conditions"].set_index("measure")
    assert list(means.loc["rt"].cue.unique()) == ["valid", "neutral", "invalid"]
    assert means.loc["rt", ["soa", "soa_unit", "unit"]].iloc[0].tolist() == ["100", "ms", "ms"]
    assert "No valid trial has a value for never" in said(report)
    assert np.ptp(tables["measured"].went) > 350
    noise = tables["measured"].groupby(["cue", "soa"]).noise.mean()[["valid", "neutral", "invalid"]]
    assert list(means.loc["went", "mean"] % 360) == pytest.approx(list(180 + noise))
    lines, histograms = figures
    assert [axes.get_ylabel() for axes in lines.axes[:3]] == ["rt (ms)", "proportion good", "went (deg)"]
    assert lines.legends[0].get_title().get_text() == "soa (ms)"
    assert [axes.get_xlabel() for axes in histograms.axes[:2]] == ["rt (ms)", "went (deg)"]
    assert "kye is named among the measures" in said(reported(tables, measures=["good", "kye"]))


def test_excluding_trials_does_not_change_a_staircases_threshold(tmp_path):
    paradigm = """
staircases: {level: {start: 10, step: 1, down: 1, up: 1, lowest: 0, highest: 20, correct: level > limit}}
design: {repeats: 30, draw: {limit: "uniform(4, 9)"}}
trial: {a: {until: [{after: 10 ms}]}}
"""
    session = run(tmp_path, paradigm)
    levels = session.trials.level.to_numpy()
    turns = levels[1:-1][np.diff(levels)[1:] != np.diff(levels)[:-1]][2:]
    report = reported(General().measure(session.with_failures(dict.fromkeys(range(2, 30, 3), "excluded: slow"))))
    assert report.tables["level_thresholds"].threshold[0] == pytest.approx(turns[len(turns) % 2 :].mean())
    assert len(report.tables["measures"]) == 20 and "they include 10 excluded trials" in said(report)
    for name, place in (("samples.arrows", 0.5), ("trials.jsonl", 0.7)):
        harm(path := session.path / "run-1" / name, "zero", int(place * path.stat().st_size))
    damaged = load_session(session.path).intact()
    thresholds = reported(General().measure(damaged)).tables["level_thresholds"]
    assert len(damaged.lost_attempts) > 1 and thresholds.equals(report.tables["level_thresholds"])


@pytest.mark.parametrize(("correct", "answers"), [("trial % 12 != 0", "correct"), ("trial % 12 == 0", "wrong")])
def test_a_track_that_bounces_on_its_limit_gets_no_threshold(tmp_path, correct, answers):
    paradigm = f"""
staircases: {{level: {{start: 3, step: 1, down: 1, up: 1, lowest: 0, highest: 6, correct: {correct}}}}}
design: {{repeats: 54}}
trial: {{a: {{until: [{{after: 10 ms}}]}}}}
"""
    report = reported(General().measure(run(tmp_path, paradigm)))
    assert np.isnan(report.tables["level_thresholds"].threshold[0])
    assert f"no threshold for p1: too many {answers} answers" in said(report)


def test_any_number_but_0_counts_as_correct_as_it_did_for_the_staircase(tmp_path):
    """Two right answers and a wrong one take turns, so the track swings between 3 and 2."""
    paradigm = """
staircases: {level: {start: 3, step: 1, lowest: 0, highest: 6, correct: points}}
design: {repeats: 30}
trial: {a: {until: [{after: 10 ms}]}}
record: {points: trial % 3}
"""
    assert reported(General().measure(run(tmp_path, paradigm))).tables["level_thresholds"].threshold[0] == 2.5


@pytest.mark.parametrize("lost", ["run-1", "run-2", "run-3", "lines", "practice lines"])
def test_a_track_with_lost_steps_gets_no_threshold(tmp_path, lost):
    paradigm = """
staircases: {level: {start: 10, step: 1, down: 1, up: 1, lowest: 0, highest: 20, correct: level > limit}}
design: {practice: 4, repeats: 36, draw: {limit: "uniform(4, 9)"}}
trial: {a: {until: [{after: 10 ms}]}}
"""
    for trials in (12, 24, None):
        session = run(tmp_path, paradigm, max_trials=trials, resume=trials != 12)
    whole = reported(General().measure(session)).tables["level_thresholds"]
    if lost.startswith("run"):
        shutil.rmtree(session.path / lost)
    else:
        gone = (12, 13, 14) if lost == "lines" else (2, 3)
        for name in ("trials.jsonl", "log.jsonl"):
            edit_lines(
                session.path / "run-1" / name, lambda it: None if it.get("row", it).get("attempt") in gone else it
            )
    report = reported(General().measure(load_session(session.path).intact()))
    found = report.tables["level_thresholds"]
    assert 4 < whole.threshold[0] < 9
    if lost == "practice lines":
        assert found.equals(whole)
    else:
        assert np.isnan(found.threshold[0]) and "no threshold for session 1 of p1" in said(report)


def test_an_import_without_a_paradigm_says_first_that_its_landings_keep_the_offset(tmp_path):
    gaze = [500] * 100 + list(np.linspace(500, 700, 20)) + [700] * 100
    gaze = np.array(gaze) + np.random.default_rng(1).normal(0, 0.2, len(gaze))
    session = imported(tmp_path, [(1000 * n, "LEFT", 500, gaze) for n in range(1, 5)])
    page = analyse_study(session.path.parent, tmp_path / "out", jobs=1).report.read_text()
    assert page.index("The landing positions of p7 keep the tracker") < page.index("<h2")


def test_a_calibrations_offset_is_in_no_landing_position(tmp_path):
    """The same participant with an offset of 1 deg and with none: as the paradigm records it, and as an import."""
    paradigm = SACCADES.replace("calibration: {points: 5, limit: 0.8 deg}", "calibration: {limit: 2 deg}")
    paradigm = paradigm.replace("repeats: 2", "repeats: 10").replace("latency: go.latency", "landing: go.first_landing")
    paradigm = paradigm.replace(
        "- {saccade_starts: true}\n      - {after: 800 ms, fail: too_slow}", "- {after: 500 ms}"
    )

    def landings(offset):
        eye = f"eye: {{offset: {offset} deg, direction: 120 deg}}, with:"
        session = run(tmp_path / str(offset), paradigm.replace("with:", eye))
        session.meta["recording"] = {}
        tables = General().measure(session)
        assert not tables["sessions"].keeps_offset[0]
        return tables["measured"].assign(raw=np.nanmedian(session.samples.y)).mean(numeric_only=True)

    moved = landings(1) - landings(0)
    assert moved.raw == pytest.approx(np.sin(np.radians(120)), abs=0.1)
    assert list(moved[["landing_x", "landing_y"]]) == pytest.approx([0, 0], abs=0.15)
    assert list(moved[["go_first_landing_x", "go_first_landing_y"]]) == pytest.approx([0, 0], abs=0.05)


def test_pursuit_is_found_only_while_something_moves(tmp_path, monkeypatch):
    paradigm = """
stimuli:
  picture: {type: circle, size: 1 deg}
  dot: {type: circle, size: 1 deg, at: [t * 5 deg/s, 0]}
trial:
  still: {show: [picture], until: [{after: 1 s}]}
  moving: {show: [dot], until: [{after: 1 s}]}
"""
    session = run(tmp_path, paradigm)
    gaze, onset = next(session.gaze()), session.trials.moving_onset[0]
    gliding = gaze._replace(x=(gaze.time - onset) * 0.005, y=0 * gaze.time)
    monkeypatch.setattr(session, "gaze", lambda eye: iter([gliding]))
    events = session_events(session).by_attempt[1]
    assert list(events.kind) == ["fixation", "pursuit"] and events.start[1] == pytest.approx(onset, abs=2)
    assert list(session_events(session, pursuit=False).by_attempt[1].kind) == ["fixation"]


def test_an_import_gets_pursuit_only_on_evidence(tmp_path, monkeypatch):
    session = imported(tmp_path, [(1000 * n, "LEFT", 500, [500] * 20) for n in range(1, 5)])
    time = np.arange(1000.0)
    for speed, kind in ((1.8, "fixation"), (8, "pursuit")):  # deg/s. The detector alone calls both pursuit.
        gaze = [(attempt, time, speed * time / 1000, 0 * time) for attempt in range(1, 5)]
        monkeypatch.setattr(session, "gaze", lambda eye, gaze=gaze: iter(gaze))
        found = session_events(session)
        assert list(found.by_attempt[1].kind) == [kind] and found.pursuit_is_guessed == (kind == "pursuit")


def test_real_gaze_on_still_pictures_is_no_evidence_of_pursuit(real_data):
    def events(table):
        return detect_events(table.time, table.x, table.y)

    still = {name: events(rows) for name, rows in pd.read_csv(real_data / "fixations/gaze.csv.gz").groupby("recording")}
    groups = [pd.concat(each for name, each in still.items() if name.startswith(age)) for age in ("adult", "infant")]
    assert not any(map(shows_pursuit, [*still.values(), *groups]))
    for kind in ("img", "dots", "video"):
        files = (real_data / "lund2013").glob(f"*_{kind}_*.csv")
        assert shows_pursuit(pd.concat(events(pd.read_csv(file)) for file in files)) == (kind != "img")


def test_an_import_without_a_paradigm_has_its_factors_guessed(tmp_path):
    path = imported(tmp_path, [(1000 * n, "LEFT", 500, [500] * 20) for n in range(1, 5)]).path
    edit_lines(
        path / "run-1" / "trials.jsonl", lambda row: row | {"side": row["attempt"] % 2, "rt": 10 * row["attempt"]}
    )
    analyse_study(path.parent, tmp_path / "out", jobs=1)
    means = pd.read_csv(tmp_path / "out" / "conditions.csv").query("measure == 'rt'")
    assert dict(zip(means.side, means["mean"])) == {0: 30, 1: 20}
    page = (tmp_path / "out" / "report.html").read_text()
    assert page.index("their roles are guessed (factors: side") < page.index("<h2")


def test_an_imports_first_saccades_begin_where_the_trackers_own_do(real_data, tmp_path):
    file = real_data / "asc" / "mono1000.asc"
    import_recordings(file, tmp_path / "study", states={"go": "Target_display"})
    analyse_study(tmp_path / "study", tmp_path / "out", jobs=1)
    trials, events = pd.read_csv(tmp_path / "out" / "measures.csv"), read_recording(file).events
    theirs = events[(events.kind == "saccade") & (events.end - events.start > 25)].start
    latencies = [theirs[theirs > onset].min() - onset for onset in trials.go_onset]
    assert list(trials.go_first_latency) == pytest.approx(latencies, abs=4) and len(latencies) > 2
    assert "go_first_latency" in set(pd.read_csv(tmp_path / "out" / "conditions.csv").measure)
