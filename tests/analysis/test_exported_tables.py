import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from publishing import SACCADES, run
from readers import PATH, SCREEN, WORDS, import_reader, trial
from storing import command

from oculab.analysis import DataError, analyse_study, export_tables, read_recording
from oculab.analysis.importing import Importer, ImportMapping
from oculab.analysis.measures.drift import attempt_offsets
from oculab.analysis.measures.events import tracker_events
from oculab.analysis.plotting import heat_map
from oculab.runner import import_recordings

PASSAGE = """
design: {repeats: 3}
stimuli:
  page:
    type: text
    text: "The old [target:captain] put down his\\npipe and looked out to sea"
    role: reading
    regions: [target]
    areas: [words, characters]
trial: {read: {show: page, until: [{key: space}]}}
analysis: {measures: [target.dwell, words.skipped]}
"""
ON_OFF = [(100, "TEXT ON"), (600, "TEXT OFF")]


def exported(study, out, **options):
    done = export_tables(study, out, **options)
    read = {".csv": pd.read_csv, ".parquet": pd.read_parquet}
    return {name: read[path.suffix](path) for name, path in done.files.items()} | {"said": "\n".join(done.notices)}


@pytest.fixture(scope="module")
def readers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("readers")
    import_reader(folder, [trial(messages=ON_OFF, duration="long", note="@home"), trial(duration="short")])
    return import_reader(folder, [trial(messages=ON_OFF, age=7)], "p2", eyes="LR")


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return run(tmp_path_factory.mktemp("own"))


def test_the_trackers_events_give_the_known_measures(readers, tmp_path):
    tables = exported(readers, tmp_path, events="tracker")
    assert list(tables["fixations"])[:3] == ["participant", "session", "attempt"]
    assert tables["fixations"].duration.tolist() == [duration for _, duration in PATH] * 3
    areas = tables["areas"].query("participant == 'p2'")
    assert areas.area.tolist() == [1, 2, 3, 4, 5]
    assert areas.dwell.tolist() == [200, 220, 180, 400, 300]
    assert areas.go_past.tolist() == [200, 220, 180, 580, 300]
    assert areas.skipped.tolist() == [False, False, True, False, False]
    joined = [[1, 2], [2, 4], [4, 3], [3, 4], [4, 5]]
    assert tables["saccades"][["from_area", "area"]].to_numpy().tolist() == joined * 3
    assert tables["transitions"][["from_area", "to_area"]].to_numpy().tolist() == sorted(joined) * 3


@pytest.mark.parametrize("method", ["adaptive", "engbert-mergenthaler"])
def test_our_detectors_find_the_same_reading(readers, tmp_path, method):
    areas = exported(readers, tmp_path, events=method)["areas"]
    assert areas.dwell.tolist() == pytest.approx([200, 220, 180, 400, 300] * 3, abs=25)


def test_two_eyes_count_once_unless_both_are_asked_for(readers, tmp_path):
    once, both = (exported(readers, tmp_path, eye=eye) for eye in (None, "both"))
    assert once["areas"].groupby("participant").fixation_count.sum().tolist() == [12, 6]
    assert "Two eyes were recorded" in once["said"]
    counts = both["areas"].groupby(["participant", "eye"]).fixation_count.sum()
    assert counts.to_dict() == {("p1", "left"): 12, ("p2", "left"): 6, ("p2", "right"): 6}
    assert len(both["messages"]) == len(once["messages"])


def test_a_file_of_events_only_gives_each_eye_too(tmp_path):
    study = import_reader(tmp_path, [trial()], eyes="LR", samples=False)
    once, both = (exported(study, tmp_path / "out", eye=eye, samples=True) for eye in (None, "both"))
    assert (len(once["fixations"]), "Two eyes" in once["said"], "no samples.parquet" in once["said"]) == (6, True, True)
    assert both["fixations"].eye.tolist() == ["left"] * 6 + ["right"] * 6


def test_a_period_cuts_fixations_and_names_the_trials_without_it(readers, tmp_path):
    tables = exported(readers, tmp_path, events="tracker", period="TEXT ON:TEXT OFF", bin=100)
    assert tables["fixations"][["duration", "cut"]].to_numpy().tolist() == [[100, True], [220, False], [132, True]] * 2
    assert tables["areas"].time_to_first_fixation.dropna().tolist() == [0, 124, 368] * 2
    assert tables["messages"].text.tolist() == ["TEXT ON", "TEXT OFF"] * 2
    samples = tables["samples"]
    assert (samples.time - samples.period_start).tolist() == pytest.approx([0, 100, 200, 300, 400] * 2)
    assert samples.area.tolist() == ["1", "2", "2", "2", "4"] * 2
    assert (
        "1 trial has no 'TEXT ON', so it has no period to measure: sub-p1_ses-1 attempt 2 (trial 2)" in tables["said"]
    )
    assert tables["problems"][["participant", "attempt"]].to_numpy().tolist() == [["p1", 2]]
    assert len(tables["attempts"]) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"period": "TXT"}, "no trial has a state or message 'TXT'. Did you mean 'TEXT'?"),
        ({"period": "TEXT OFF:TEXT ON"}, "in no trial does 'TEXT ON' come after 'TEXT OFF'"),
        ({"period": "a:b:c"}, "must be FROM or FROM:TO"),
        ({"events": "traker"}, "Did you mean 'tracker'?"),
        ({"areas": "letters"}, "no kind of area"),
        ({"eye": "third"}, "eye must be left, right or both"),
        ({"eye": "right"}, "sub-p1_ses-1 has no right eye. Its eyes are: left"),
        ({"shortest": 900, "longest": 80}, "leaves nothing"),
        ({"bin": 0}, "bin must be above 0"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(readers, tmp_path, options, message):
    with pytest.raises(DataError) as error:
        export_tables(readers, tmp_path / "out", **options)
    assert message in str(error.value)
    assert not (tmp_path / "out").exists()


def test_text_stays_text_and_no_variable_is_lost(readers, tmp_path):
    tables = exported(readers, tmp_path)
    assert tables["areas"].label.tolist()[:5] == [f"'{WORDS[0]}", *WORDS[1:]]
    first = tables["fixations"].iloc[0]
    assert (first.note, first.trial_duration, tables["areas"].duration[0]) == ("'@home", "long", "long")
    assert tables["areas"].age.dropna().tolist() == [7] * 5
    assert "duration as trial_duration" in tables["said"]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_reads_the_types(readers, tmp_path):
    export_tables(readers, tmp_path, events="tracker")
    script = 'a <- read.csv("areas.csv"); cat(nrow(a), class(a$skipped), class(a$valid), sum(a$dwell), a$label[3])'
    said = subprocess.run(["Rscript", "-e", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (said.stdout, said.stderr) == ('15 logical logical 3900 sea"dog', "")


def test_trials_without_areas_samples_or_a_screen_for_them_are_named(tmp_path):
    study = import_reader(
        tmp_path, [trial(), trial(words=[]), trial(words=[*WORDS, "a", "far"]), trial(path=[])], samples=False
    )
    tables = exported(study, tmp_path / "out")
    problems = tables["problems"].groupby("attempt").problem.agg(" ".join)
    assert "tracker's own events" in problems[1]
    assert "has no areas" in problems[2]
    assert "outside the screen (7)" in problems[3]
    assert "has no gaze" in problems[4]
    assert tables["areas"].query("attempt == 4")[["dwell", "skipped"]].isna().all(axis=None)


def test_cleaning_is_counted(readers, tmp_path):
    tables = exported(readers, tmp_path, events="tracker", shortest=170, longest=250)
    assert tables["fixations"].duration.tolist() == [200, 220, 240, 180] * 3
    assert "Cleaning merged or dropped 6 fixations" in tables["said"]


def test_our_own_session_has_its_stimuli_as_areas_and_the_offset_taken_off(own, tmp_path):
    tables = exported(own.path.parent, tmp_path, samples=True)
    valid = own.trials[own.trials.valid].set_index("attempt")
    dots = tables["areas"].query("area == 'dot' and valid")
    assert ((dots.left + dots.right) / 2).tolist() == pytest.approx((8 * valid.side).tolist())
    assert tables["messages"].query("text == 'go' and valid").time.tolist() == pytest.approx(valid.go_onset.tolist())
    offsets, samples = attempt_offsets(own).x[own.samples.attempt].to_numpy(), tables["samples"]
    assert abs(offsets).min() > 0.01
    np.testing.assert_allclose(samples.x, own.samples.x - offsets, atol=1e-4)
    first = tables["fixations"].iloc[0]
    during = samples.query("attempt == @first.attempt").iloc[int(first["first"]) : int(first["last"]) + 1]
    assert (during.x.mean(), set(during.event)) == (pytest.approx(first.x, abs=1e-4), {"fixation"})
    with pytest.raises(DataError, match="has no events from an EyeLink"):
        export_tables(own, tmp_path, events="tracker")


def test_a_passage_of_our_own_is_measured_by_word_character_or_region(tmp_path):
    study = run(tmp_path, PASSAGE).path.parent
    words, letters, regions = (
        exported(study, tmp_path / kind, areas=kind) for kind in ("words", "character", "region")
    )
    assert (
        " ".join(words["areas"].query("attempt == 1").label)
        == "The old captain put down his pipe and looked out to sea"
    )
    assert set(words["fixations"].line.dropna()) == {0, 1}
    assert letters["areas"].fixation_count.sum() >= 0.9 * words["areas"].fixation_count.sum()
    names = ["dwell", "gaze_duration", "go_past", "skipped", "regressions_in", "landing_character"]
    captain, target = words["areas"].query("label == 'captain'"), regions["areas"].query("area == 'target'")
    np.testing.assert_array_equal(target[names].astype(float), captain[names].astype(float))
    assert target.landing_character.between(0, 7).any()
    analyse_study(study, tmp_path / "report", options={"displays": 0})
    analysed = pd.read_csv(tmp_path / "report" / "measures.csv")
    assert analysed["target.dwell"].tolist() == pytest.approx(target.dwell.tolist())


def test_the_command_marks_exclusions_and_replaces_only_its_own_files(readers, tmp_path):
    study, out = shutil.copytree(readers, tmp_path / "study"), tmp_path / "out"
    (study / "rejections.csv").write_text("participant,session,attempt,reason\np1,1,2,sneezed\n")
    assert command("export", "tables", study, "--out", out, "--samples")[0]
    worked, said = command("export", "tables", study, "--out", out)
    assert worked and "mark 1 of 3 attempts" in said
    assert pd.read_csv(out / "areas.csv").query("not valid").failure.tolist() == ["excluded: rejected by hand"] * 5
    assert not (out / "samples.parquet").exists()
    (tmp_path / "areas.csv").write_text("mine")
    worked, said = command("export", "tables", study, "--out", tmp_path)
    assert not worked and "not from an earlier export" in said


def test_real_sentences_keep_every_event_of_the_tracker(real_data, tmp_path):
    path = real_data / "reading" / "fix8" / "001.asc.gz"
    import_recordings(path, tmp_path / "study")
    tables = exported(tmp_path / "study", tmp_path / "out", events="tracker")
    fixations, areas = tables["fixations"], tables["areas"]
    counts = read_recording(path).events.kind.value_counts()
    assert [len(tables[f"{kind}s"]) for kind in counts.index] == counts.tolist()
    assert tables["saccades"].holds_blink.sum() > 20
    assert areas.label.tolist()[:3] == ["He", "was", "extremly"]
    assert areas.dwell.sum() == fixations.duration[fixations.area.notna()].sum()
    assert not areas.loc[:, "area":].isna().all().any()


def test_a_measure_of_an_area_is_analysed_and_the_display_drawn(tmp_path):
    for number in range(4):
        paths = {
            level: [(0, 200), (1, slow + 4 * number**2 * (slow > 200)), (2, 200)]
            for level, slow in (("rare", 300), ("common", 200))
        }
        trials = [trial(path, frequency=level, critical=2) for level, path in paths.items()]
        # A target that was skipped has no gaze duration, however long the eye then returns to it.
        trials += [
            trial([(0, 200), (2, 200), (1, 900)], frequency="common", critical=2),
            trial(words=["one"], frequency="rare", critical=2),
        ]
        study = import_reader(tmp_path, trials, f"p{number}")
    measures = ["critical.gaze_duration", "naïve.fixated", "words.dwell"]
    report = analyse_study(
        study, tmp_path / "out", options={"factors": ["frequency"], "measures": measures, "events": "tracker"}
    ).report
    tests = pd.read_csv(tmp_path / "out" / "tests.csv").set_index("measure")
    assert tests.loc["critical.gaze_duration", ["estimate", "unit"]].tolist() == [pytest.approx(114), "ms"]
    first = pd.read_csv(tmp_path / "out" / "measures.csv").iloc[0]
    assert first[measures].tolist() == [300, 0, 700 / 5]
    page = report.read_text("utf-8")
    assert "Each of 4 trials shows no area &#39;critical&#39;: sub-p0_ses-1 attempt 4" in page
    assert "Scan paths and heat maps" in page and "Display 2" in page


@pytest.mark.parametrize(
    ("analysis", "message"),
    [
        ("measures: [dot.dwell, side.dwell], period: 'go:rest', shortest: 80 ms", None),
        ("measures: [dot.dwel]", "'dwel' is no measure of an area. Did you mean 'dwell'?"),
        ("measures: [dto.dwell]", "Did you mean 'dot'?"),
        ("measures: [words.dwell]", "'words' in words.dwell is no stimulus"),
        ("measures: [dot.dwell], period: fixat", "Did you mean 'fixate'?"),
        ("measures: [dot.dwell], events: quick", "events"),
        ("period: go", "period is for measures of areas"),
    ],
)
def test_check_knows_the_names(tmp_path, analysis, message):
    (path := tmp_path / "task.yaml").write_text(f"{SACCADES}analysis: {{{analysis}}}\n")
    worked, said = command("check", path)
    assert worked if message is None else not worked and message in said, said


def test_heat_is_time_and_has_y_up():
    heat = heat_map([-5, 5], [5, -5], [100, 300], (-10, 10, -10, 10), 1, (160, 160))
    assert (heat[120, 40], heat[40, 120], heat[40, 40]) == pytest.approx((1 / 3, 1, 0), abs=0.01)


def test_a_paradigms_own_variable_eye_is_no_eye_of_the_trackers(tmp_path):
    session = run(tmp_path, SACCADES.replace("side: [-1, 1]}", "side: [1], eye: [left, right]}"))
    fixations = exported(tmp_path / "study", tmp_path / "out")["fixations"]
    assert fixations.groupby("attempt").trial_eye.first().tolist() == session.trials.eye.tolist()
    assert set(fixations.eye) == {session.meta["eye"]}
    session.tracker_events = fixations.assign(eye=session.meta["eye"])
    assert list(tracker_events(session)) == session.trials.attempt.tolist()


@pytest.mark.parametrize("events", ["adaptive", "tracker"])
def test_where_the_eye_rests_as_the_recording_begins_skips_no_word(tmp_path, events):
    study = import_reader(tmp_path, [trial([(3, 200), *PATH])])
    assert exported(study, tmp_path / "out", events=events)["areas"].skipped.tolist() == [
        False,
        False,
        True,
        False,
        False,
    ]


def test_a_trial_whose_lines_are_in_doubt_says_so_in_the_tables_and_the_report(tmp_path):
    """Both read three lines of eight. The first is on the top ones, and the second halfway between middle ones."""
    lines = ["MSG 1 GAZE_COORDS 0 0 999 799"]
    for number, top in enumerate((125, 250), start=1):
        start = 10_000 * number
        lines += [f"MSG {start - 2} TRIALID {number}", f"START {start} LEFT EVENTS", "EVENTS GAZE LEFT RATE 500"]
        for word in range(48):
            x, y = 100 + 130 * (word % 6), 100 + 50 * (word // 6)
            lines.append(f"MSG {start} !V IAREA RECTANGLE {word + 1} {x} {y} {x + 130} {y + 50} word")
        for look in range(18):
            time, x, y = start + 250 * look, 160 + 130 * (look % 6), top + 50 * (look // 6)
            lines.append(f"EFIX L {time} {time + 198} 200 {x} {y} 900")
        lines += [f"END {start + 5000} EVENTS", f"MSG {start + 5000} TRIAL_RESULT 0"]
    (tmp_path / "p1.asc").write_text("\n".join(lines) + "\n")
    Importer(tmp_path / "study", ImportMapping(area_kind="word"), SCREEN).add(tmp_path / "p1.asc")
    tables = exported(tmp_path / "study", tmp_path / "tables", events="tracker")
    assert tables["areas"].lines_in_doubt.tolist() == [False] * 48 + [True] * 48
    assert tables["fixations"].groupby("attempt").line_doubt.min().tolist() == pytest.approx([0, 1], abs=0.3)
    assert tables["problems"].attempt.tolist() == [2] and "fit another line" in tables["said"]
    done = analyse_study(tmp_path / "study", tmp_path / "out", options={"measures": ["words.dwell"]})
    assert "measures are in doubt: sub-p1_ses-1 attempt 2" in done.report.read_text()
