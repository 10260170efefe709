"""Damage costs only the attempts that it hits, and whatever is lost is named."""

import random
import re
import shutil
import warnings
from pathlib import Path

import pandas as pd
import pytest
from storing import command, copied, harm, record_study, zero_end

from oculab.analysis import DataError, analyse_study, counted_trials, load_session
from oculab.analysis.study.ledger import excluded_participants, read_ledger, set_excluded
from oculab.analysis.study.selection import select_sessions
from oculab.runner import UserError, run_session

DATA = Path(__file__).parents[1] / "data"
P1 = "sub-p1_ses-1"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return record_study(tmp_path_factory.mktemp("damage"))


@pytest.fixture
def study(original, tmp_path):
    return copied(original, tmp_path)


def analysed(study):
    result = analyse_study(study, study.with_name("out"), jobs=1)
    return result, pd.read_csv(study.with_name("out") / "trials.csv")


def said_by_every_command(study):
    """Each must fail."""
    out = study.with_name("out")
    for words in (
        ["status", study],
        ["verify", study],
        ["quality", study, "--out", out / "quality"],
        ["analyse", study, "--out", out / "results", "--jobs", 1],
        ["export", "bids", study, "--out", out / "bids", "--jobs", 1],
    ):
        succeeded, output = command(*words)
        assert not succeeded, words
        yield output


@pytest.fixture
def no_figures(monkeypatch):
    """They are most of a report's time."""
    monkeypatch.setattr("oculab.analysis.quality.pages._gaze", lambda *_: None)
    monkeypatch.setattr("oculab.analysis.models.general.spec.General.summarise", lambda *_: None)


def test_eight_zeroed_bytes_cost_one_attempt(study, no_figures):
    zero_end(study / P1 / "run-2" / "samples.arrows", 8 + 8)  # The last few are padding, and zero already.
    result, trials = analysed(study)
    assert result.damaged == {
        study / P1: f"{study / P1 / 'run-2' / 'samples.arrows'} is damaged, which costs attempt 6."
    }
    assert list(trials.query("participant == 'p1'").failure.fillna("")) == [""] * 5 + ["damaged"]
    assert trials.valid.sum() == 11 and "costs attempt 6" in result.report.read_text(encoding="utf-8")
    assert analysed(study)[0].damaged == result.damaged  # Also from the cache.
    with pytest.warns(UserWarning, match="costs attempt 6"):
        assert set(load_session(study / P1).samples.attempt) == {1, 2, 3, 4, 5}
    with pytest.warns(UserWarning, match="costs attempt 6"):
        assert len(counted_trials(study)) == 11


def test_status_shows_every_session_although_one_is_damaged(study):
    harm(study / P1 / "run-1" / "trials.jsonl", "zero", 10)
    (study / "sub-p3_ses-1" / "session.json").write_text("")
    succeeded, output = command("status", study)
    assert not succeeded and "5 of 6" in output and "6 of 6" in output and "finished, DAMAGED" in output
    assert "costs attempt 1." in output and "sub-p3_ses-1 cannot be opened" in output


def test_a_changed_value_in_session_json_is_named_and_other_line_ends_are_not(study, no_figures):
    path = study / P1 / "session.json"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert not analysed(study)[0].damaged
    path.write_bytes(path.read_bytes().replace(b'"slot": 1', b'"slot": 3'))
    result, trials = analysed(study)
    assert "does not match its checksum" in result.damaged[study / P1] and set(trials.participant) == {"p2"}
    path.write_text(re.sub(r'"_crc32": "\w+"', '"_crc32": null', path.read_text()))
    assert load_session(study / P1).meta["slot"] == 3


def move(path, target):
    target.parent.mkdir(exist_ok=True)
    path.rename(target)


MISHAPS = {
    "first run gone": (lambda it: shutil.rmtree(it / "run-1"), "run-1 is missing, which costs attempts 1-4.", 2),
    "last run gone": (lambda it: shutil.rmtree(it / "run-2"), "run-2 is missing.", 4),
    "run doubled": (lambda it: shutil.copytree(it / "run-1", it / "run-3"), "run-3 repeats attempts of run-1", 6),
    "run copied": (lambda it: shutil.copytree(it / "run-1", it / "run-1 - Copy"), "run-1 - Copy does not belong", 6),
    "run renumbered": (lambda it: move(it / "run-1", it / "run-3"), "not numbered in the order", 6),
    "run of another": (
        lambda it: shutil.copytree(it.with_name("sub-p2_ses-1") / "run-2", it / "run-3"),
        "run-3 is a run of sub-p2_ses-1",
        6,
    ),
    "session gone": (shutil.rmtree, f"{P1} is missing", 0),
    "session moved": (lambda it: move(it, it.parent / "week1" / P1), f"{Path('week1', P1)} is not read", 0),
    "session renamed": (lambda it: move(it, it.with_name("sub-p8_ses-1")), f"p8_ses-1 was recorded as {P1}", 6),
    "session renumbered": (lambda it: move(it, it.with_name("sub-p1_ses-2")), f"ses-2 was recorded as {P1}", 6),
    "session doubled": (
        lambda it: shutil.copytree(it, it.with_name("Copy of p1")),
        "Copy of p1 is the same participant's same session",
        None,
    ),
}


QUICK = ("first run gone", "run doubled", "session moved")


@pytest.mark.parametrize("mishap", MISHAPS)
def test_each_mishap_is_named(study, mishap):
    happen, words, _ = MISHAPS[mishap]
    happen(study / P1)
    succeeded, output = command("status", study)
    assert not succeeded and words in output


@pytest.mark.parametrize(
    "mishap", [name if name in QUICK else pytest.param(name, marks=pytest.mark.stress) for name in MISHAPS]
)
def test_a_missing_doubled_or_misplaced_run_or_session_fails_every_command(study, mishap, no_figures):
    happen, words, trials_left = MISHAPS[mishap]
    happen(study / P1)
    for output in said_by_every_command(study):
        assert words in output
    if trials_left is not None:
        trials = pd.read_csv(study.with_name("out") / "results" / "trials.csv")
        assert [list(trials.participant).count(name) for name in ("p1", "p2")] == [trials_left, 6]


def test_a_run_or_session_of_the_same_name_from_another_study_is_named(study, tmp_path):
    namesake = record_study(tmp_path / "pilot", ["p1"]) / P1
    shutil.copytree(namesake / "run-2", study / P1 / "run-2", dirs_exist_ok=True)
    succeeded, output = command("status", study)
    assert not succeeded and "run-2 is a run of another session with the same name" in output
    shutil.copytree(namesake, study / P1, dirs_exist_ok=True)
    assert "another of the same name has taken its place" in select_sessions(study).damaged[study / P1]
    assert not command("status", study)[0]
    assert command("verify", study, "--forget", P1)[0] and command("status", study)[0]


def test_a_session_that_was_removed_on_purpose_can_be_excluded_or_forgotten(study):
    for name in (P1, "sub-p2_ses-1"):
        shutil.rmtree(study / name)
    assert len(select_sessions(study).damaged) == 2
    set_excluded(study, "p1", "withdrew consent")
    assert list(select_sessions(study).damaged) == [study / "sub-p2_ses-1"]
    assert command("verify", study, "--forget", "sub-p2_ses-1")[0] and command("status", study)[0]


def test_a_remark_in_a_folders_name_is_no_damage(study):
    move(study / P1, study / f"{P1} (glasses)")
    assert not select_sessions(study).damaged


def test_a_session_in_a_subfolder_keeps_its_slot(study):
    move(study / P1, study / "week1" / P1)
    assert read_ledger(study)["p1"].slot == 1


def test_a_session_goes_on_without_samples_but_not_without_a_line(original, tmp_path):
    def run(**options):
        files = original.with_name("task.yaml"), original.with_name("rig.yaml")
        return run_session(*files, "p1", tmp_path, virtual=True, **options)

    first = run(max_trials=2).path / "run-1"
    harm(first / "samples.arrows", "drop")
    assert run(resume=True, max_trials=4).valid == 4
    zero_end(first / "trials.jsonl", 5)
    with pytest.raises(UserError, match=r"(?s)cannot go on.*costs attempt 2\."):
        run(resume=True)


@pytest.mark.parametrize(
    "save", [bytes.rstrip, lambda text: b"\xef\xbb\xbf" + text, lambda text: text.replace(b"\n", b"\r\n\r\n")]
)
def test_excluded_participants_stay_excluded_however_the_file_is_saved(study, save):
    path = study / "excluded-participants.jsonl"
    path.write_bytes(save(path.read_bytes()))
    shutil.rmtree(study / ".register")  # As in a study of the first release.
    assert excluded_participants(study) == {"p3": "dozed"}
    set_excluded(study, "p2", "left")
    assert excluded_participants(study) == {"p3": "dozed", "p2": "left"}


def test_a_misspelt_participant_is_not_passed_over(study):
    with (study / "excluded-participants.jsonl").open("a") as file:
        file.write('{"participant": "P1", "reason": "left"}')
    with pytest.raises(DataError, match="names 'P1', but the participant is 'p1'"):
        counted_trials(study)


REJECTION = "participant,session,attempt,reason\np1,1,2,sneezed\n"
RULE = "rule,measure,above\nlast,attempt,5\n"


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        ("Exclusions.csv", RULE, 10),
        ("exclusions.csv.txt", RULE, 10),
        ("exclusion.CSV", RULE, 10),
        ("Rejections.tsv", REJECTION.replace(",", "\t"), 11),
        ("~$exclusions.xlsx", RULE, 12),
        ("exclusion criteria.docx", RULE, 12),
    ],
)
def test_exclusions_are_read_under_the_names_that_people_give_them(study, name, text, left):
    (study / name).write_text(text)
    assert len(counted_trials(study)) == left


@pytest.mark.parametrize(
    "names",
    [
        ["exclusions.xlsx"],
        ["rejections.ods"],
        ["exclusions (1).csv"],
        ["exclusions_v1.2.csv"],
        ["Copy of rejections.csv"],
        ["excluded participants.xlsx"],
        ["exclusions.csv", "exclusions.xlsx"],
    ],
)
def test_exclusions_that_would_not_be_applied_are_refused(study, names):
    for name in names:
        (study / name).write_text(RULE)
    with pytest.raises(DataError) as refusal:
        counted_trials(study)
    assert names[-1] in str(refusal.value)


def test_a_damaged_cache_is_rebuilt(study, no_figures):
    _, whole = analysed(study)
    cache = study.with_name("out") / ".cache"
    for spoil in (
        lambda folder: [path.unlink() for path in folder.iterdir()],
        lambda folder: harm(folder / "attempts.arrow", "zero", 200),
        lambda folder: harm(folder / "attempts.arrow", "drop"),
        lambda folder: harm(folder / "index.json", "cut", 30),
    ):
        spoil(min(path for path in cache.iterdir() if path.is_dir()))
        harm(next(cache.glob("*.stamp")), "zero", 20)
        result, trials = analysed(study)
        assert not result.damaged and trials.equals(whole)


def everything_in(study):
    """Each usable attempt's row and batches, each session's log, and the damage that is named."""
    found, attempts, logs, damage = select_sessions(study), {}, {}, []
    for session in (each.intact() for each in found.sessions):
        name = session.path.name
        streams = [dict(session.batches(stream)) for stream in session.meta["streams"]]
        for row in session.runs.rows:
            if row["attempt"] not in session.lost_attempts:
                batches = [repr(each[row["attempt"]].to_pydict()) for each in streams if row["attempt"] in each]
                attempts[name, row["attempt"]] = row, batches
        logs[name], damage = session.log, damage + [(name, each) for each in session.damage]
    return attempts, logs, damage, {path.name for path in found.damaged}


def check_harms(study, harms, rounds, seed, is_format_1=False):
    """Returns the attempts that each harm cost."""
    whole, whole_logs, damage, _ = everything_in(study)
    rng, costs = random.Random(seed), []
    files = sorted(path for path in study.rglob("*") if path.is_file() and path.stat().st_size)
    assert whole and not damage
    for path, how in rng.sample(cases := [(path, how) for path in files for how in harms] * 9, min(rounds, len(cases))):
        content, place = path.read_bytes(), rng.randrange(10**9)
        if how == "flip" and path.name == "excluded-participants.jsonl":
            continue  # People edit it, so it has no checksum.
        harm(path, how, place)
        case = path, how, place % len(content)
        try:
            with warnings.catch_warnings(action="error"):
                attempts, logs, damage, skipped = everything_in(study)
        except DataError as error:
            assert path.name == "excluded-participants.jsonl" and path.name in str(error), case
        else:
            if is_format_1 and how in ("cut", "zero") and path.suffix == ".jsonl":
                # It notes no run's end, so a lost last line looks like a kill: `interrupted`, or unfinished.
                broken = [key for key, (row, _) in attempts.items() if row["failure"] == "interrupted"]
                assert len(broken) <= 1
                attempts, logs = attempts | {key: whole[key] for key in broken}, whole_logs
            named = {(name, attempt) for name, each in damage for attempt in each.attempts}
            assert attempts == {key: it for key, it in whole.items() if key not in named and key[0] not in skipped}, (
                case
            )
            assert all(each.path == path for _, each in damage) and skipped <= {path.parent.name}, case
            assert damage or skipped or logs == whole_logs, case
            if how in ("zero", "flip") and path.suffix in (".arrows", ".jsonl"):
                costs.append(len(named))
        path.write_bytes(content)
    return costs


@pytest.mark.parametrize("rounds", [60, pytest.param(1000, marks=pytest.mark.stress)])
def test_after_harm_to_any_file_the_result_is_unchanged_or_names_just_what_is_lost(study, rounds):
    costs = check_harms(study, ["cut", "zero", "drop", "double", "flip"], rounds, seed=rounds)
    assert 1 <= max(costs) <= 3  # 300 bytes reach into at most three batches.


@pytest.mark.parametrize("rounds", [60, pytest.param(600, marks=pytest.mark.stress)])
def test_the_same_holds_for_format_1(tmp_path, rounds):
    shutil.copytree(DATA / "format-1", tmp_path / "sub-007_ses-1")
    check_harms(tmp_path, ["cut", "zero", "drop", "double"], rounds, seed=rounds, is_format_1=True)
