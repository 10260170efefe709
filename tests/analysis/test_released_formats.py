"""Each released format opens whole, for good. The sessions in tests/data are never made again."""

import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from prose import CODE

from oculab.analysis import analyse_study, export_bids, export_tables, load_session, load_study
from oculab.analysis.models import make_model
from oculab.analysis.pipeline.measuring import measure_session
from oculab.runner import run_session
from oculab.runner.describing.prose import account_of
from oculab.runner.replay import disagreements

DATA = Path(__file__).parents[1] / "data"
BUILT_INS_OF_FORMAT_1 = [
    *("antisaccade", "contrast-threshold", "dot-motion", "double-step", "moving-window", "bar-blanking"),
    *("bar-blanking-early", "reward-capture", "saccade-contrast", "saccade-target-middle", "shape-learning"),
    *("yarbus", "yarbus-judges", "yarbus-long", "yarbus-rating"),
]


def unpacked(name, folder):
    with tarfile.open(DATA / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def built_ins(tmp_path_factory):
    """A study of each built-in paradigm, simulated by release 0.1.0 and broken off after two trials."""
    return unpacked("format-1-built-ins", tmp_path_factory.mktemp("released"))


@pytest.fixture
def format_2(tmp_path):
    """Two studies with made-up gaze, which together have rows in every stream.

    `own` ran twice on the EyeLink's double: two eyes, a continuous block, a staircase, text, a video and a sound.
    `imported` is a binocular ASC file with words, a polygon and a backdrop.
    """
    return unpacked("format-2", tmp_path)


@pytest.mark.parametrize("name", BUILT_INS_OF_FORMAT_1)
def test_each_built_in_of_format_1_opens_replays_and_is_measured(built_ins, name):
    (session,) = load_study(built_ins / name).sessions
    assert session.meta["format_version"] == 1 and session.description.name == name
    assert all(arrangement.stimuli for arrangement in session.arrangements.values())
    assert not [differences for _, differences in disagreements(session) if differences]
    verdicts = measure_session(make_model(session.description.analysis), session)["verdicts"]
    valid = session.trials.query("valid and not practice").attempt
    assert len(valid) == 2 and list(verdicts.set_index("attempt").excluded[valid]).count("") >= 1


@pytest.mark.stress
@pytest.mark.parametrize("name", BUILT_INS_OF_FORMAT_1)
def test_each_built_in_of_format_1_gets_its_report(built_ins, name, tmp_path):
    result = analyse_study(built_ins / name, tmp_path, jobs=1)
    assert not result.damaged and "2 valid trials" in result.report.read_text(encoding="utf-8")


RESUMED_BY_DEFAULT = ("antisaccade", "saccade-contrast", "shape-learning")


@pytest.mark.filterwarnings("ignore:Oculab's own")
@pytest.mark.parametrize(
    "name",
    [
        name if name in RESUMED_BY_DEFAULT else pytest.param(name, marks=pytest.mark.stress)
        for name in BUILT_INS_OF_FORMAT_1
    ],
)
def test_each_built_in_of_format_1_resumes_as_it_began(built_ins, name, tmp_path):
    (before,) = load_study(study := shutil.copytree(built_ins / name, tmp_path / name)).sessions
    earlier = before.attempts
    outcome = run_session(name, "headless", before.meta["participant"], study, resume=True, max_trials=3, virtual=True)
    session = load_session(outcome.path)
    assert outcome.valid == 3 and not session.damage and session.attempts[: len(earlier)] == earlier
    added = session.attempts[len(earlier) :]
    assert all(row["correction_x"] == row["correction_y"] == 0 for row in added)  # That release corrected no drift.
    assert added[-1].keys() - earlier[-1].keys() == {"correction_x", "correction_y"}
    assert not [differences for _, differences in disagreements(session) if differences]


def test_format_1():
    session = load_session(DATA / "format-1")
    assert list(session.trials.participant) == ["007", "007"] and list(session.trials.points) == [0, 1]
    assert list(session.trials.latency) == pytest.approx([149.470588, 157.235294])
    assert (len(session.samples), len(session.frames), len(session.states)) == (573, 49, 4)
    assert session.samples.x.sum() == pytest.approx(-4.8653413)
    assert session.asset(session.attempts[0]["engine"]["pictures"]["dot.png"]).shape == (2, 2, 3)
    assert [event["run"] for event in session.log if event["kind"] == "run"] == [1, 2]
    assert list(disagreements(session)) == [(1, []), (2, [])]


def test_format_1_tells_how_far_a_broken_off_attempt_came():
    """Esc was pressed during the second attempt's feedback, and F2 just before the fourth's."""
    session = load_session(Path(__file__).parents[1] / "data" / "format-1-reward")
    broken = session.trials[session.trials.failure == "interrupted"]
    assert list(broken.attempt) == [2, 4] and broken.chosen.notna().all() and not broken.valid.any()
    assert list(broken.low_reward_onset.fillna(broken.high_reward_onset).fillna(0)) == [5010, 0]
    assert not any(found for _, found in disagreements(session))


@pytest.mark.parametrize("name", BUILT_INS_OF_FORMAT_1)
def test_each_built_in_of_format_1_has_its_task_in_prose(built_ins, name):
    found = account_of([load_session(built_ins / name / "sub-p1_ses-1")])
    whole = " ".join(text for _, text in found)
    assert "GAP" not in found[0].text and "Compared with" not in whole and not CODE.search(whole), whole


ROWS_OF_FORMAT_2 = {
    "own": {"samples": 599, "between": 67, "messages": 10, "frames": 191, "video": 68, "inputs": 2, "states": 8}
    | {"stimuli": 8, "limits": 8, "areas": 16},
    "imported": {"samples": 1000, "between": 420, "messages": 25, "tracker_events": 36, "areas": 14},
}


@pytest.mark.parametrize("kind", ROWS_OF_FORMAT_2)
def test_each_stream_of_format_2_reads_as_it_does_without_oculab(format_2, kind):
    (session,) = load_study(format_2 / kind / "study").sessions
    assert session.meta["format_version"] == 2 and not session.damage
    for stream in session.meta["streams"]:
        ours = pa.Table.from_batches([batch for _, batch in session.batches(stream)])
        files = sorted(session.path.glob(f"run-*/{stream}.arrows"))
        plain = pa.concat_tables(pa.ipc.open_stream(file.read_bytes()).read_all() for file in files)
        assert ours.to_pandas().equals(plain.to_pandas()) and len(ours) == ROWS_OF_FORMAT_2[kind].get(stream, 0)


def test_format_2_opens_replays_and_resumes(format_2):
    own = format_2 / "own"
    session = load_session(own / "study" / "sub-007_ses-1")
    assert session.trials[["participant", "size", "correct"]].to_numpy().tolist() == [
        ["007", 1, True],
        ["007", 0.9, False],
    ]
    assert list(session.trials.latency) == pytest.approx([180.514892, 164.043858])
    assert (session.details, session.description.phases["main"].factors) == ({"age": 23}, ["side"])
    assert [each.stimuli["dot"].at for each in session.arrangements.values()] == [-8, 8]
    assert len(session.eye("left")) == 599 and session.gaze_notes[0] == "Gaze in run-1 is from the tracker's file."
    assert list(disagreements(session)) == [(1, []), (2, [])]
    run_session(own / "everything.yaml", own / "rig.yaml", "007", own / "study", resume=True, virtual=True)
    resumed = load_session(session.path)
    assert resumed.attempts[:2] == session.attempts and resumed.attempts[2]["size"] == pytest.approx(1)
    assert resumed.runs.is_finished and not resumed.damage


def test_an_import_of_format_2_is_measured(format_2):
    (session,) = load_study(format_2 / "imported" / "study").sessions
    assert session.asset(session.areas.picture[0]).shape == (2, 2, 3)
    areas = pd.read_csv(export_tables(session, format_2 / "tables", events="tracker", jobs=1).files["areas"])
    dwell = areas.query("length == 'short'").set_index("label").dwell
    assert dwell.to_dict() == {"The": 200, "old": 220, "sea": 180, "dog": 240 + 64, "slept": 0, "roof": 0}


@pytest.mark.stress
@pytest.mark.parametrize("kind", ROWS_OF_FORMAT_2)
def test_format_2_gets_its_report_and_its_exports(format_2, kind):
    study = format_2 / kind / "study"
    assert "2 valid trials" in analyse_study(study, format_2 / "results", jobs=1).report.read_text(encoding="utf-8")
    assert export_bids(study, format_2 / "bids", jobs=1).sessions == 1
    assert len(pd.read_parquet(export_tables(study, format_2 / "tables", samples=True, jobs=1).files["samples"])) > 500
