import re

import numpy as np
import pandas as pd
import pytest
from prose import CODE
from publishing import SACCADES, edit_lines, imported, relabelled, run

from oculab.analysis import load_session
from oculab.analysis.methods import add_methods, methods_tables, paradigm_account
from oculab.analysis.methods.checklist import Checklist
from oculab.analysis.methods.processing import counts, processing
from oculab.analysis.models import make_model
from oculab.analysis.pipeline.accounting import ATTEMPT, fates
from oculab.analysis.pipeline.batch import analyse_study
from oculab.analysis.quality import measure_quality
from oculab.analysis.quality.pages import summary
from oculab.analysis.report import Report
from oculab.analysis.study.exclusions import Exclusions, Rule
from oculab.analysis.study.ledger import set_excluded
from oculab.runner import import_recordings
from oculab.runner.engine.exits import LONGEST_BLINK

ITEMS = [*(f"A{number}" for number in range(1, 13)), "B1", "C1"]


@pytest.fixture(scope="module")
def double(tmp_path_factory):
    tracker = {"kind": "eyelink-double", "double": {"faults": {"poor_calibrations": 1}}}
    rig = {"lighting": "dim <b>ceiling</b> light", "head_restraint": "chin rest."}
    return run(tmp_path_factory.mktemp("double"), tracker=tracker, rig=rig)


def draft(*sessions):
    """The section's text, and its checklist by item."""
    parts = [methods_tables(each) | {"attempts": each.trials} for each in sessions]
    tables = {name: pd.concat([part[name] for part in parts], ignore_index=True) for name in parts[0]}
    verdicts = tables["attempts"][ATTEMPT].assign(excluded="")
    what_became = fates(tables["attempts"], verdicts)
    account = paradigm_account(list(sessions))
    add_methods(report := Report(""), list(sessions), account, tables, make_model({}), what_became, Exclusions())
    text = "\n".join(part["text"] for part in report.parts)
    assert not re.search(r"\bnan\b|None|[{}_=`]", text), text
    checklist = report.tables["methods_checklist"].set_index("item")
    assert list(checklist.index) == ITEMS
    return text, checklist


def test_a_lab_session_is_described_from_its_record(double, tmp_path):
    session = relabelled(double, tmp_path, "a")
    text, checklist = draft(session)
    used = [event for event in session.log if event["kind"] == "calibration"][-1]
    for expected in [
        "40 by 30 cm (1280 by 1024 pixels, nominally 85 Hz), 60 cm from the eye",
        "Head restraint: chin rest. Gaze was recorded with an EyeLink 1000 Plus",
        "sampled at 1000 Hz. The right eye was tracked",
        "on 5 targets",
        "mean error was at most 0.8 deg",
        f"Trials ran under 1 of 2 validations, with a mean error of {used['mean_error']:.2f} deg",
        "until gaze had been within 1.5 deg of it for 300 ms. The attempt failed if this took longer than 1500 ms.",
        "A complete session had one block of 4 trials",
        "a saccade began (gaze moved faster than 30 deg/s, and over 1.5 deg from where it began)",
        "8 deg to the left or right of and 3 deg above the centre",
        "refreshed at 84.97 Hz (SD of an interval 0.021 ms)",
        "tracker's file (filter: extra)",
    ]:
        assert expected in text
    assert "rehearsal" not in text and "emulated" not in text
    assert checklist["status"][checklist["status"] != "reported"].to_dict() == dict.fromkeys(
        ["A3", "B1"], "partly a gap"
    )


def test_measures_agree_with_the_quality_report_and_the_states(double):
    row = methods_tables(double)["methods_sessions"].iloc[0]
    quality = summary(double, measure_quality(double)).set_index("measure")["value"]
    assert double.trials["valid"].all()
    assert [row["rms_s2s"], row["bcea"]] == pytest.approx(quality[["Precision, RMS-S2S", "Precision, BCEA"]].tolist())
    trials = double.trials
    assert row["onset_to_refresh"] == pytest.approx(
        (trials["rest_onset"] - trials["go_onset"] - trials["latency"]).median()
    )
    assert 0 < row["detection_to_refresh"] < row["onset_to_refresh"]


def test_simulated_data_and_an_emulated_refresh_are_called_so(double, tmp_path):
    for session, source in [(double, "a test double of an EyeLink"), (run(tmp_path), "a simulated observer")]:
        text, checklist = draft(session)
        assert f"These data came from {source}" in text and "The refresh was emulated in 1 session" in text
        assert checklist["report"]["A1"] == f"No eye was tracked: gaze came from {source}."
        assert "SR Research" not in text and "refreshed at" not in text and checklist["status"]["B1"] == "gap"
    assert "of 1 simulated participant." in text
    assert checklist["status"][["A5", "A8"]].tolist() == ["gap", "gap"]


def test_an_import_has_gaps_and_counts_samples_that_never_came(tmp_path):
    session = imported(tmp_path, [(1000, "LEFT", 500, [500] * 170 + [None] * 20 + [500] * 10)], screen=None)
    text, checklist = draft(session)
    assert "Of the 200 samples due in all attempts, 20 were lost, blinks included: 10.00%" in text
    assert "Stimuli. [GAP: the stimuli in the imported sessions.]" in text
    assert "sampled at 500 Hz. The left eye was analysed" in text and "2014" not in text
    assert set(checklist.index[checklist["status"] == "gap"]) == {"A5", "A8", "A9", "B1", "C1"}
    lines = (tmp_path / "p7.asc").read_text().splitlines()
    (tmp_path / "p8.asc").write_text("\n".join(line for line in lines if not line.startswith("110")) + "\n")
    holed = load_session(import_recordings([tmp_path / "p8.asc"], tmp_path / "holed")[0].path)
    assert methods_tables(holed)["methods_sessions"].loc[0, ["samples", "lost_samples"]].tolist() == [200, 25]


def test_sessions_that_differ_are_each_described(double, tmp_path):
    usual = [relabelled(double, tmp_path, name) for name in "ab"]
    other = double.meta["paradigm"] | {"parameters": {"window": "3 deg"}}
    text, checklist = draft(relabelled(double, tmp_path, "c", eye="left", paradigm=other), *usual)
    assert (
        checklist["report"]["A6"] == "In 2 sessions: The right eye was tracked. In 1 session: The left eye was tracked."
    )
    assert "[GAP: how the paradigm differed in 1 session" in text and "within 1.5 deg of it" in text


def test_without_a_tracker_its_items_do_not_apply(tmp_path):
    paradigm = "apparatus: {tracker: optional}\ntrial: {wait: {until: [{after: 100 ms}]}}"
    session = relabelled(run(tmp_path, paradigm, tracker={"kind": "none"}), tmp_path, "a", "no-tracker")
    text, checklist = draft(session)
    assert set(checklist.index[checklist["status"] != "does not apply"]) == {"A2", "A8", "A11", "C1"}
    assert "sample" not in text and "saccade" not in text


def test_the_report_has_the_section_and_its_counts_add_up(double, tmp_path):
    for name in "ab":
        relabelled(double, tmp_path / "study", name)
    limit = np.sort(double.trials["latency"])[:2].mean()
    (tmp_path / "study" / "exclusions.csv").write_text(f"rule,measure,below\nquick,latency,{limit:.1f}\n")
    (tmp_path / "study" / "rejections.csv").write_text("participant,session,attempt,reason\nb,1,,slept\n")
    page = analyse_study(tmp_path / "study", tmp_path / "out", jobs=1).report.read_text(encoding="utf-8")
    assert f"removed 5 trials: 2 as “quick” (latency under {round(limit, 1):g}); 3 rejected by hand." in page
    assert "there were 8 attempts" in page and "That left 3 trials (0 to 3 a participant)" in page
    assert "dim &lt;b&gt;ceiling" in page
    assert pd.read_csv(tmp_path / "out" / "methods_checklist.csv")["item"].tolist() == ITEMS


@pytest.mark.parametrize(
    ("own", "said"),
    [
        ({"drift_checks": 0}, "The record has no drift check."),
        ({"drift_checks": 2, "drift_checks_failed": 0}, "4 drift checks, of which none failed."),
        ({"drift_checks": 2, "drift_checks_failed": 2}, "4 drift checks, of which all failed."),
        ({"drift_checks": [1, 0], "drift_checks_failed": 0}, "1 drift check, which passed."),
        (
            {"validations": 1, "validations_used": 1, "validation_error": 0.5},
            "2 validations, with a mean error of 0.50 deg.",
        ),
        ({"samples": 50, "lost_samples": 0}, "Of the 100 samples due in all attempts, none was lost."),
        ({"samples": 50, "lost_samples": 1}, "2 were lost, blinks included: 2.00%."),
        ({"samples": 50, "lost_samples": [0, 1]}, "1 was lost, blinks included: 1.00% (by participant 0.00 to 2.00%)."),
        ({"samples": 10**6, "lost_samples": 1}, "blinks included: under 0.01%."),
        ({"sync": "real", "missed_refreshes": 0}, "No refresh was missed in the 8 attempts"),
    ],
)
def test_none_one_and_all_read_as_a_person_would_write_them(double, own, said):
    row = methods_tables(double)["methods_sessions"]
    checklist = Checklist([double.meta] * 2, pd.concat([row, row]).assign(participant=["a", "b"], **own))
    assert said in " ".join([*(item.text for item in checklist.items("").values()), checklist.refreshes()])


def test_a_time_course_is_aligned_to_a_sounds_moment_in_words():
    model = make_model({"time_courses": {"size": {"signal": "pupil", "align": "speech.word", "window": [0, 500]}}})
    assert "500 ms after the moment “word” of “speech”" in model.processing()


def test_a_models_offline_exclusions_are_counted():
    who = {"participant": "a", "session": 1, "attempt": [1, 2, 3, 4]}
    attempts = pd.DataFrame(who | {"practice": [True, False, False, False], "valid": [True, False, True, True]}).assign(
        failure=[None, "too_slow", None, None]
    )
    saccades = pd.DataFrame(who | {"excluded": ["", "online: too slow", "offline: lost data", ""]})[1:]
    text = counts(fates(attempts, saccades), Exclusions())
    assert "3 attempts, of which 1 (33.3%) failed as they ran: too slow." in text
    assert "offline rules removed 1 trial: lost data. That left 1 trial." in text


def test_the_rules_of_a_boundary_are_in_words():
    attempts = pd.DataFrame({"participant": ["a"], "valid": True, "failure": None, "left_out": ""})
    rules = [Rule("late", "before_change_lag", above=5), Rule("false", "before_false_change", above=0)]
    text = counts(attempts, Exclusions(rules))
    assert "changed over 5 ms after the next fixation began" in text and "short of the boundary" in text


def test_processing_gives_the_options_in_force():
    assert "over 35 deg/s from" in processing(make_model({"model": "pursuit", "saccade_speed": 35}), True)
    assert "under 10 deg/s, and ended when it passed 60" in processing(
        make_model({"model": "uncertainty", "saccade_speed": 60}), True
    )


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"model": "mixture", "deadline": "350 ms"}, "later than 350 ms"),
        ({"model": "pursuit", "cutoff": 13}, "cut at 13 Hz, whereas the paper has 40 Hz"),
        ({"model": "pursuit", "noise_ratio": 4}, "over 4 times the session's median"),
        ({"model": "qlearning", "fastest_search": 150, "exclude_at_chance": False}, "from 150 ms up"),
        ({"model": "uncertainty", "merge_distance": 1}, "was 1 deg, whereas the paper has 0.5 deg"),
        ({"model": "decode"}, "under 50% of its viewing time"),
    ],
)
def test_each_model_words_its_rules_tests_and_departures(options, said):
    model = make_model(options)
    assert model.statistics({}) == "The data were too few for any model or test."
    parts = [model.processing(), model.statistics({"capture": pd.DataFrame({"rt": [700]})}), model.departures()]
    assert all(parts) and said in (whole := " ".join(parts)) and not CODE.search(whole)


def test_the_general_analysis_names_only_the_tests_that_it_made():
    tests = pd.DataFrame({"measure": "target.first_fixation", "factor": ["set_size", "set_size * cue"]})
    said = make_model({}).statistics({"tests": tests.assign(method="mixed model", items=16, is_main=True)})
    assert (
        "“first fixation duration on target”, the effects of set size and cue, and their interactions, were tested"
        in said
    )
    assert "Participants and items were random" in said and "ANOVA" not in said and "cluster" not in said
    assert "Holm's method across the 2 tests of “first fixation duration on target”." in said
    assert "no significance test" in make_model({}).statistics({})


def test_the_defaults_that_are_described_are_those_in_force():
    assert LONGEST_BLINK == 500  # "Half a second"


def test_durations_are_those_of_the_refresh_log(tmp_path):
    session = run(tmp_path, SACCADES.replace("after: 200 ms", "after: 75 ms"))
    assert "On the screen" not in draft(session)[0]
    text, _ = draft(relabelled(session, tmp_path, "a"))
    assert "on average, the “rest” period lasted 70.6 ms." in text  # Six refreshes at 85 Hz.


def test_a_validation_that_no_trial_ran_under_is_not_in_the_mean(double, tmp_path):
    log = (path := relabelled(double, tmp_path, "a").path) / "run-1" / "log.jsonl"
    used = [event for event in double.log if event["kind"] == "calibration"][-1]
    unused = {"kind": "calibration", "mean_error": 5.0, "max_error": 9.0}
    edit_lines(log, before=[unused], after=[unused])
    text, _ = draft(load_session(path))
    assert f"under 1 of 4 validations, with a mean error of {used['mean_error']:.2f} deg" in text


def test_sessions_that_were_left_out_are_counted_by_reason(double, tmp_path):
    study = tmp_path / "study"
    for name in "abc":
        relabelled(double, study, name)
    set_excluded(study, "b", "withdrew")
    (study / "sub-c_ses-1" / "session.json").write_text("{")
    page = analyse_study(study, tmp_path / "out", jobs=1).report.read_text(encoding="utf-8")
    assert "Left out as excluded (withdrew): 1 further session. Left out as unusable: 1 further session." in page
