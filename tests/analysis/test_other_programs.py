"""Recordings as other labs' programs and converters write them."""

import gzip
import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from oculab.analysis import DataError, analyse_study, detect_events, load_session, load_study, read_recording
from oculab.analysis.importing import Importer, ImportMapping
from oculab.analysis.importing.finding import find_recordings
from oculab.analysis.measures.events import session_events
from oculab.analysis.measures.moments import find_moments
from oculab.analysis.recording import RecordingWarning, asc
from oculab.runner import UserError, import_recordings, preview_import
from oculab.runner.cli import app

SCREEN = {"resolution": (1000, 800), "width": 40, "height": 30, "distance": 50}


def block(start, *inside, samples=40, resolution="RES 35 35", events="GAZE"):
    lines = [f"START {start} RIGHT", f"EVENTS {events} RIGHT RATE 1000"]
    lines += ["SAMPLES GAZE RIGHT RATE 1000"] * bool(samples)
    lines += [*inside, *(f"{start + step} 499.5 399.5 900.0 ..." for step in range(samples))]
    return [*lines, f"END {start + 500} {resolution}"]


def trial(number, *messages, result="TRIAL_RESULT 0", name=None, **options):
    start = 1000 * number
    after = [f"MSG {start + 600} {text}" for text in [*messages, result] if text]
    return [f"MSG {start - 5} TRIALID {name or number}", *block(start, **options), *after]


@pytest.fixture
def write(tmp_path):
    def write(*parts, name="p1.asc", encoding="utf-8"):
        lines = [f"** DATE: {name}", "MSG 1 DISPLAY_COORDS 0 0 999 799", *(line for part in parts for line in part)]
        (tmp_path / name).write_bytes("\n".join([*lines, ""]).encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def load(tmp_path):
    def load(path, screen=None, **mapping):
        study = tmp_path / f"study{len(list(tmp_path.glob('study*')))}"
        result = Importer(study, ImportMapping(**mapping), screen).add(path)
        return load_session(result.path), "\n".join(result.notes)

    return load


@pytest.mark.parametrize("piece", [200, asc.PIECE_BYTES])
@pytest.mark.parametrize("lost", [range(30), range(20, 50), range(40, 70), range(5, 8), range(70)])
def test_flags_that_vanish_with_the_eye_start_no_block(write, monkeypatch, lost, piece):
    monkeypatch.setattr(asc, "PIECE_BYTES", piece)
    lines = [f"{1000 + n} . . 0.0" if n in lost else f"{1000 + n} 1.0 2.0 900.0 I.." for n in range(70)]
    path = write(block(1000, *lines, samples=0))
    recording = read_recording(path)
    assert len(recording.blocks) == 1 and len(recording.samples) == 70
    assert np.flatnonzero(recording.samples["right_x"].isna()).tolist() == list(lost)
    assert (recording.samples.get("flags", pd.Series()) == "I..").sum() == 70 - len(lost)


def test_href_events_have_both_sets_of_fields(write):
    events = [
        "EFIX R 1000 1019 20 -150 220 901 512 384 900",
        "ESACC R 1020 1029 10 -150 220 1950 220 7.95 199 512 384 792 384 8 200",
    ]
    fixation, saccade = read_recording(write(block(1000, *events, events="HREF"))).events.itertuples()
    assert (fixation.x, fixation.pupil, saccade.end_x, saccade.amplitude, saccade.peak_speed) == (512, 900, 792, 8, 200)


def events_of(start):
    return [
        f"EFIX R {start} {start + 199} 200 499.5 399.5 900",
        f"ESACC R {start + 200} {start + 229} 30 499.5 399.5 499.5 294.5 3.00 210",
        f"EBLINK R {start + 240} {start + 243} 4",
        f"ESACC R {start + 230} {start + 249} 20 499.5 294.5 499.5 294.5 0.10 900",
        f"EFIX R {start + 250} {start + 499} 250 499.5 294.5 950",
    ]


def test_trials_of_events_only_have_measures(write, load, tmp_path):
    bare = [[f"MSG {start - 5} TRIALID {start}", *block(start, *events_of(start), samples=0)] for start in (1000, 2000)]
    session, notes = load(write(*bare, trial(3), ["MSG 4000 TRIALID 4"]))
    assert session.trials["failure"].fillna("").tolist() == ["", "", "", "no_samples"] and "trial 1000, 2000" in notes
    events = session.tracker_events.query("attempt == 1")
    assert list(events)[2:-2] == list(detect_events(np.arange(9.0), np.zeros(9), np.zeros(9)))
    assert events["duration"].tolist() == [200, 30, 20, 4, 250] and events["holds_blink"].sum() == 1
    assert events.loc[1, ["end_y", "direction"]].tolist() == pytest.approx([3, 90], abs=0.01)
    assert list(session_events(session).by_attempt) == [1, 2, 3]
    analyse_study(session.path.parent, tmp_path / "out", jobs=1)
    measures = pd.read_csv(tmp_path / "out/measures.csv")[["saccade_count", "mean_fixation_duration"]]
    assert measures.to_numpy().tolist()[:2] == [[1, 225], [1, 225]]


def test_a_fixation_is_cut_at_a_trials_edge_and_a_saccade_stays_whole(write, load):
    ids = [f"MSG {time} TRIALID {time}" for time in (1000, 1100, 1210)]
    events = load(write(block(1000, *ids, *events_of(1000)[:2], samples=300)))[0].tracker_events
    assert events[["attempt", "start", "end", "duration", "first", "last"]].to_numpy().tolist() == [
        *([1, 1000, 1099, 100, 0, 99], [2, 1100, 1199, 100, 0, 99], [2, 1200, 1229, 30, 100, 109])
    ]


def test_the_rigs_geometry_also_holds_for_the_trackers_amplitudes(write, load):
    saccade = load(write(block(1000, *events_of(1000))), SCREEN, geometry="rig")[0].tracker_events.loc[1]
    angle = np.degrees(np.arctan(105 * 30 / 800 / 50))
    assert [saccade["amplitude"], saccade["peak_speed"]] == pytest.approx([angle, 70 * angle])


def test_opensesame_needs_no_mapping(write, load):
    def sent(start, cue):
        texts = ["start_trial", "start_phase cue", f"var cue {cue}", "var log two:\n0: key(a)\nand so on", "var rt NA"]
        return [*block(start, *(f"MSG {start} {text}" for text in texts))[:-1], f"MSG {start + 30} stop_trial"]

    session, notes = load(write(sent(1000, "left"), ["END 1500 RES 35 35"], sent(2000, "right")))
    trials = session.trials
    assert trials[["trial_id", "cue", "cue_onset"]].to_numpy().tolist() == [[1, "left", 1000], [2, "right", 2000]]
    assert trials["log"][0] == "two:\n0: key(a)\nand so on" and trials["rt"].isna().all()
    assert len(session.samples) == 60 and "Not read" not in notes


@pytest.mark.parametrize(
    ("opening", "mapping"), [("start_trial", {}), ("TRIALID 1", {}), ("GO", {"trial_starts": "GO"})]
)
def test_a_message_from_before_the_first_trial_is_no_moment_of_it(write, load, opening, mapping):
    trials = (block(start, f"MSG {start} {opening}", f"MSG {start + 20} cue") for start in (1000, 2000))
    session, _ = load(write(["MSG 500 cue"], *trials), **mapping)
    assert find_moments(session, "cue").tolist() == [1020, 2020]
    assert find_moments(session.only([2]), "cue").tolist() == [2020]


def test_a_message_of_a_trial_that_was_repeated_is_no_moment_of_the_repeat(write, load):
    session, _ = load(write(trial(1, "cue"), trial(2, "cue", name=1)), repeated_ids="last")
    assert find_moments(session, "cue").tolist() == [2600]


def test_variables_go_by_the_latest_labels(write, load):
    first, second = ["MSG 2 TRIAL_VAR_LABELS size side"], ["MSG 1900 TRIAL_VAR_LABELS side size"]
    session, _ = load(write(first, trial(1, "!V TRIAL_VAR_DATA 3 left"), second, trial(2, "!V TRIAL_VAR_DATA up 4")))
    assert session.trials[["size", "side"]].to_numpy().tolist() == [[3, "left"], [4, "up"]]


def test_values_that_do_not_match_their_labels_are_named_and_left_out(write, load):
    sent = (trial(number, f"!V TRIAL_VAR_DATA {data}") for number, data in enumerate(["cat 3", "ice cream 4", "5"], 1))
    session, notes = load(write(["MSG 2 TRIAL_VAR_LABELS word size"], *sent))
    assert session.trials[["word", "size"]].dropna(how="all").to_numpy().tolist() == [["cat", 3]]
    assert "in trial 2 (ice cream 4), 3 (5)" in notes


def test_a_log_that_overrules_a_recorded_variable_is_named(write, load, tmp_path):
    (tmp_path / "log.csv").write_text("trial_id,rt,side\n1,0.5,left\n")
    path = write(trial(1, "!V TRIAL_VAR rt 500", "!V TRIAL_VAR side left"))
    session, notes = load(path, table=str(tmp_path / "log.csv"))
    assert session.trials["rt"].tolist() == [0.5] and "other values of rt, and" in notes


def test_no_participants_folder_is_passed_over_in_silence(tmp_path, monkeypatch):
    for name in ("lab/p1/p1.edf", "lab/locked/p2.edf", "elsewhere/p3.edf"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    try:
        (tmp_path / "lab/p3").symlink_to(tmp_path / "elsewhere", target_is_directory=True)
    except OSError:
        pytest.skip("Windows allows links only to some")

    def scandir(path, real=os.scandir):
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    found = find_recordings([tmp_path / "lab"])
    assert [path.name for path in found.paths] == ["p1.edf", "p3.edf"]
    assert found.notes == [f"Passed over {tmp_path / 'lab/locked'}: Permission denied."]


@pytest.mark.parametrize(("link", "target"), [("latest", "p2"), ("p1/all", ".."), ("up", ".."), ("p4", "../other")])
def test_a_link_finds_no_recording_a_second_time(tmp_path, link, target):
    for name in ("lab/p1/a.edf", "lab/p2/a.edf", "other/a.edf"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    try:
        (tmp_path / "lab/p3").symlink_to("../other", target_is_directory=True)
        (tmp_path / "lab" / link).symlink_to(target, target_is_directory=True)
    except OSError:
        pytest.skip("Windows allows links only to some")
    found = find_recordings([tmp_path / "lab"])
    assert [path.parent.name for path in found.paths] == ["p1", "p2", "p3"]
    assert [note.partition(", ")[0] for note in found.notes] == [f"Passed over {tmp_path / 'lab' / link}"]


def test_unread_lines_are_counted_where_they_are_not_named(write, load):
    assert "Not read: 15 more" in load(write(trial(1), ["EFIX R broken"] * 25))[1]


def test_psychopys_offset_stands_between_tabs(write):
    message = read_recording(write(["MSG\t1000 \t12\ttarget_on"])).messages.iloc[-1]
    assert (message["time"], message["text"]) == (988, "target_on")


@pytest.mark.parametrize(
    "damaged", ["10", "1001 499.5", " 399.5 900.0 ...", "SG 1001 TRIALID 2", "1001 4#9.5 399.5 900.0 ..."]
)
def test_a_damaged_line_is_no_part_of_the_message_above_it(write, damaged):
    with pytest.warns(RecordingWarning, match="line 7"):
        assert read_recording(write(block(1000, "MSG 1000 hello", damaged))).messages["text"][1] == "hello"


@pytest.mark.parametrize("result", [0, -1])
def test_a_drift_checks_trialid_makes_no_trial(write, load, result):
    parts = [
        part
        for name in (1, 2)
        for part in (
            trial(2 * name, f"!V TRIAL_VAR early {name}", name=name, result="", samples=15),
            trial(2 * name + 1, name=name, result=f"TRIAL_RESULT {result}"),
        )
    ]
    session, notes = load(write(*parts))
    assert session.trials[["trial_id", "early", "valid"]].to_numpy().tolist() == [[1, 1, True], [2, 2, True]]
    assert (len(session.samples), len(session.samples_between)) == (80, 30) and "last is a trial: 1, 2" in notes


@pytest.mark.parametrize("result", ["", "TRIAL_RESULT 0"])
def test_ids_that_all_stand_twice_alike_are_refused(write, load, result):
    path = write(*(trial(number, name="aabb"[number - 1], result=result) for number in range(1, 5)))
    with pytest.raises(DataError, match=r"each TRIALID stands twice \(a, b\)"):
        load(path)
    assert [len(load(path, repeated_ids=which)[0].trials) for which in ("last", "all")] == [2, 4]


def test_an_encoding_is_asked_for_and_used(write, load, tmp_path):
    path = write(trial(1, "!V TRIAL_VAR word ratón"), encoding="cp1252")
    assert "Give the `encoding`" in load(path)[1]
    session, notes = load(path, encoding="cp1252")
    assert session.trials["word"][0] == "ratón" and "encoding" not in notes
    with pytest.raises(UserError, match="'utf-16' is no encoding"):
        import_recordings(path, tmp_path / "other", encoding="utf-16")


@pytest.mark.parametrize(
    ("name", "cells", "mapping", "values"),
    [
        ("size", ["-32768", "-1"], {}, [None, -1]),
        ("rt", ["-1", "0.5"], {}, [None, 0.5]),
        ("Keyboard.rt(s)", ["[]", "0.5"], {}, [None, 0.5]),
        ("respRT", ["-999", "400"], {}, [None, 400]),
        ("latency", ["-1", "-40"], {}, [-1, -40]),
        ("start", ["-1", "400"], {}, [-1, 400]),
        ("rt", ["-1", "400"], {"missing": {"rt": []}}, [-1, 400]),
        ("rating", ["0", "4"], {"missing": {"rating": [0]}}, [None, 4]),
        ("pos", ["321,380", "5,7"], {}, ["321,380", "5,7"]),
        ("rt", ["321,380", "412,05"], {}, [321.38, 412.05]),
        ("rt", ["321,380", "5,7"], {"decimal_comma": True}, [321.38, 5.7]),
        ("cell", ["1,2", "5,7"], {"decimal_comma": False}, ["1,2", "5,7"]),
    ],
)
def test_codes_and_positions_are_not_taken_for_numbers(write, load, name, cells, mapping, values):
    path = write(*(trial(number, f"!V TRIAL_VAR {name} {cell}") for number, cell in enumerate(cells, start=1)))
    assert [row[name] for row in load(path, **mapping)[0].attempts] == values


def test_clocks_are_no_measures(write, load, tmp_path):
    def variables(n):
        return [f"!V TRIAL_VAR {each}" for each in (f"pc {7e6 + 1003 * n}", f"secs {n + 0.25}", f"rt {300 + 9 * n}")]

    session, _ = load(write(*(trial(n, *variables(n)) for n in (1, 2, 4, 7))))
    analyse_study(session.path.parent, tmp_path / "out", jobs=1)
    assert set(pd.read_csv(tmp_path / "out/conditions.csv")["measure"]) & {"pc", "secs", "rt"} == {"rt"}


@pytest.mark.parametrize(
    ("resolution", "changes", "is_stated"),
    [("RES 21.8 23.3", {}, True), ("RES 35 35", {}, False), ("RES 21.8 23.3", {"resolution": (500, 400)}, False)],
)
def test_a_rigs_screen_is_not_stated_against_the_file(write, load, resolution, changes, is_stated):
    session, notes = load(write(trial(1, resolution=resolution)), SCREEN | changes)
    assert bool(session.meta["screen"]) == is_stated == ("contradicts" not in notes)


def test_missing_geometry_is_asked_for_with_a_command_that_works(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DataError, match="--resolution 1000x800") as refusal:
        import_recordings(path := write(trial(1, resolution="")), "study")
    command = str(refusal.value).split("`")[1].replace("CM", "40").replace("HZ", "60").split()
    assert CliRunner().invoke(app, command[1:]).exit_code == 0
    assert import_recordings(path, "study", rig="lab.yaml")[0].valid == 1


@pytest.mark.parametrize("lines", [["MSG 5 hello"], events_of(1000)])
def test_a_file_without_trials_or_blocks_is_one_trial(write, load, lines):
    session, _ = load(write(lines))
    assert session.trials["valid"].tolist() == [True] and len(session.tracker_events) == 5 * (len(lines) > 1)


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.stress)])
def test_a_persons_files_are_successive_sessions(write, tmp_path, jobs):
    for number, name in enumerate(["01_faces", "01_houses", "02_faces", "02_houses"], start=1):
        write(trial(number), name=f"{name}.asc")
    import_recordings(tmp_path, tmp_path / "study", file_name=r"(?P<participant>\d+)_(?P<stimulus>[a-z]+)", jobs=jobs)
    study = load_study(tmp_path / "study")
    assert study.trials[["participant", "session", "stimulus"]].to_numpy().tolist() == [
        *(["01", 1, "faces"], ["01", 2, "houses"], ["02", 1, "faces"], ["02", 2, "houses"])
    ]
    assert [session.meta["slot"] for session in study.sessions] == [1, 1, 2, 2]


def test_a_dry_run_shows_the_file_and_writes_a_mapping_that_works(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trials = [trial(n, f"it's on (picture {n})", f"!V TRIAL_VAR side {'lr'[n % 2]}") for n in (1, 2, 3)]
    command = ["import", str(write(*trials)), "--dry-run", "--out", "study"]
    shown = CliRunner().invoke(app, command).output
    assert "3 valid trials of 3" in shown and "side: r, l" in shown and "(picture #): 3 times, in 3 trials" in shown
    assert not (tmp_path / "study").exists()
    assert import_recordings("p1.asc", "as-it-is", mapping="mapping.yaml")[0].valid == 3
    mapping = tmp_path / "mapping.yaml"
    edited = mapping.read_text().replace("# states", "states").replace("# variables", "variables").replace("#   ", "  ")
    mapping.write_text(edited)
    assert preview_import("p1.asc", mapping=mapping).trials["it_s_on_picture_onset"].tolist() == [1600, 2600, 3600]
    assert "left as it is" in CliRunner().invoke(app, command).output and mapping.read_text() == edited
    without_geometry = preview_import(write(trial(1, resolution=""), name="p2.asc"))
    assert len(without_geometry.trials) == 1 and "--rig" in without_geometry.errors[0]


def test_saccades_tell_the_geometry_of_a_real_file_that_lost_its_end(real_data, tmp_path, load):
    text = gzip.decompress((real_data / "asc/1950006-RAN.asc.gz").read_bytes()).decode()
    lines = [line for line in text.splitlines() if not line[:1].isdigit()]
    views = []
    for name, kept in (("ends", lines), ("none", [line.partition("RES")[0] for line in lines])):
        (path := tmp_path / f"{name}.asc").write_text("\n".join([*kept, ""]))
        views.append(load(path)[0].meta["recording"]["views"][0])
    whole = load(real_data / "asc/1950006-RAN.asc.gz")[0].meta["recording"]["views"][0]
    assert views[0] == pytest.approx(whole, rel=0.01) and views[1] == pytest.approx(whole, rel=0.02)


@pytest.mark.stress
def test_every_real_recording_imports_with_all_its_trackers_events(real_data, load):
    paths = [*real_data.glob("asc/*"), *real_data.glob("pupil/*"), *real_data.glob("reading/**/*.gz")]
    for path in paths:
        try:
            session, _ = load(path)
        except DataError as error:
            assert "oculab rig new" in str(error)
            session, _ = load(path, SCREEN | {"resolution": (1920, 1080)})
        if path.name.startswith(("bino", "mono", "14_", "001", "1950", "eyetrack", "002")):
            with warnings.catch_warnings(action="ignore"):
                assert len(session.tracker_events) == len(read_recording(path).events), path
    assert len(paths) >= 21
