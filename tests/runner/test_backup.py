import pytest

from oculab.runner.backup import back_up
from oculab.runner.errors import UserError

EXCLUSIONS = ("exclusions.csv", "rejections.csv", "excluded-participants.jsonl")


@pytest.fixture
def session(tmp_path):
    (path := tmp_path / "study" / "sub-1_ses-1").mkdir(parents=True)
    (path / "session.json").write_text("{}")
    return path


def test_exclusions_are_copied_and_no_earlier_version_is_lost(session, tmp_path):
    for name in EXCLUSIONS:
        (session.parent / name).write_text(f"all of {name}")
    study = back_up(session, tmp_path / "safe").parent
    assert [(study / name).read_text() for name in EXCLUSIONS] == [f"all of {name}" for name in EXCLUSIONS]
    for text in ("less", "less", ""):
        (session.parent / "rejections.csv").write_text(text)
        back_up(session, tmp_path / "safe")
        assert (study / "rejections.csv").read_text() == text
    assert sorted(path.read_text() for path in (study / ".earlier").iterdir()) == ["all of rejections.csv", "less"]


def test_the_present_folder_is_copied_under_its_name_without_a_broken_transfer(session, tmp_path, monkeypatch):
    (session / ".transfer-1").mkdir()
    (session / ".transfer-1" / "HALF.EDF").write_text("half")
    monkeypatch.chdir(session)
    copy = back_up(session.relative_to(session), tmp_path / "safe")
    assert copy == tmp_path / "safe" / "study" / session.name
    assert [path.name for path in copy.iterdir()] == ["session.json"]


def test_a_shorter_file_never_replaces_its_backup(session, tmp_path):
    (session / "log").write_text("whole")
    copy = back_up(session, tmp_path / "safe")
    (session / "log").write_text("cut")
    with pytest.raises(UserError, match="holds more"):
        back_up(session, tmp_path / "safe")
    assert (copy / "log").read_text() == "whole"
