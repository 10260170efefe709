import numpy as np
import pandas as pd
import pytest

from oculab.analysis.errors import DataError
from oculab.analysis.models.pursuit.model import Pursuer
from oculab.analysis.models.pursuit.spec import TURNED_IN_VIEW, Pursuit
from oculab.analysis.pipeline.accounting import losses
from oculab.analysis.report import Report

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
PURSUER = Pursuer(c=200, anticipation=0.3, gain=0.95, latency=90)


def summarised(tables, other=None):
    report = Report("Test")
    Pursuit().summarise(tables, report, other)
    return report


def notices(report):
    return [part["text"] for part in report.parts if part["kind"] == "notice"]


@pytest.fixture(scope="module")
def late(tmp_path_factory, make_session, join_sessions):
    folder = tmp_path_factory.mktemp("late")
    return join_sessions(
        make_session(folder / f"p{seed}", PURSUER._replace(c=c), repeats=10, seed=seed)
        for seed, c in enumerate([30, 300, 3000])
    )


def test_the_report_gives_back_what_was_simulated(late):
    report = summarised(late)
    fits = report.tables["model_participants"]
    assert list(np.log10(fits["c"])) == pytest.approx(np.log10([30, 300, 3000]), abs=0.3)
    assert list(fits["gain"]) == pytest.approx([0.95] * 3, abs=0.02)
    assert list(report.tables["pursuit"]["latency"]) == pytest.approx([90] * 3, abs=10)
    low = report.tables["vertical"].query("participant == 'p0'").groupby("condition")["percent"].mean()
    assert low["same"] > 20 and low["rotated"] < -10
    assert report.tables["anova"].query("over == 'trials' and measure == 'rise'")["p"].notna().all()
    assert not notices(report)
    assert sum(part["kind"] == "figure" for part in report.parts) == 7
    methods = Pursuit().statistics(report.tables)
    assert all(
        step in methods for step in ("Welch's ANOVA", "Greenhouse", "It was tested across", "correlation", "Bayesian")
    )
    assert "Two sets of blanks" not in methods


def test_all_four_stimuli_flip_to_an_upward_bias_and_a_rightward_pursuit(late):
    trials = late["blank_measures"].merge(late["pursuit_trials"], on=["participant", "attempt"])
    means = trials.groupby(["direction", "tilt"])[["vertical_initial", "v80"]].mean()
    assert len(means) == 4 and (means > [0.6, 7.5]).all(axis=None)


def test_a_bar_that_turns_in_view_is_not_analysed(late):
    assert set(late["blank_measures"].groupby(["participant", "blank_duration", "condition"]).size()) == {40}
    assert dict(late["verdicts"]["excluded"].value_counts()) == {"": 600, TURNED_IN_VIEW: 120}


def test_early_blanks_are_tested_by_onset_and_compared_with_late_ones(tmp_path, make_session, join_sessions, late):
    early = join_sessions(make_session(tmp_path / f"p{n}", PURSUER, early=True, seed=n) for n in range(2))
    tables = (report := summarised(early, late)).tables
    beside = {row.what: row.paper for row in report.beside_paper if row.here.value >= 0}
    assert beside["Drop, 400 ms blank from 180 ms"] == "3.75 (SE 0.31)" and len(beside) == 9  # No blank is from 120 ms.
    assert "Two sets of blanks" in (methods := Pursuit().statistics(tables)) and "Greenhouse" not in methods
    assert set(tables["anova"]["factor"]) == {"blank_start"}
    drops = tables["horizontal_group"].query("source == 'cross-validated'").groupby("blank_start")["drop"].mean()
    assert drops[180] > drops[100] + 0.3
    assert len(tables["model_conditions"]) == 2 * 2 * 3
    assert list(tables["comparison"]["measure"]) == ["bias", "kept", "drop_duration", "drop", "rise"]
    changes = late["blank_measures"].query("blank_duration == 400 and condition == 'same'")
    change = (changes["vertical_after"] - changes["vertical_before"]).groupby(changes["participant"]).mean()
    controls = late["blank_measures"].query("condition == 'no blank'")
    percent = 100 * change / controls.groupby("participant")["vertical_initial"].mean()
    assert tables["comparison"]["other_study"][0] == pytest.approx(percent.mean(), rel=1e-4)


def test_outliers_are_excluded_with_their_reason(tmp_path, make_session):
    def spoil(row, x, y):
        rng = np.random.default_rng(0)
        match row["attempt"]:
            case 1:
                x[900:1050] = np.nan
            case 2:
                x += 2 * np.sin(np.arange(len(x)) / 10) * (np.arange(len(x)) > 600)
            case 3:
                x[:], y[:] = rng.normal([x, y], 0.05)
            case 4:
                x[:480], y[:480] = rng.normal([x[:480], y[:480]], 0.05)
            case 5:
                row["valid"] = False
            case 6:
                row["practice"] = True
            case 7:
                x[:] = np.nan
            case 8:
                y += 2 * np.tanh((np.arange(len(y)) - 1500) / 100)
            case 9 | 10 | 11 as attempt:
                start, end = {9: (600, 800), 10: (610, 800), 11: (600, 810)}[attempt]
                row.update(blank_onset=row["motion_onset"] + start, returned_onset=row["motion_onset"] + end)

    tables = Pursuit().measure(make_session(tmp_path / "p", PURSUER, repeats=1, spoil=spoil))
    reasons = tables["pursuit_trials"].set_index("attempt")["excluded"]
    expected = {1: "lost gaze", 2: "mostly saccades", 3: "noise", 7: "lost gaze", 8: "stray movement"}
    expected |= {10: "mistimed", 11: "mistimed"}
    assert dict(reasons[reasons != ""]) == expected
    assert len(reasons) == 22 and not tables["blank_measures"]["attempt"].isin(list(expected)).any()


def test_two_sessions_of_one_participant_are_pooled(tmp_path, make_session, join_sessions):
    sessions = [make_session(tmp_path / str(n), PURSUER, repeats=1, participant="p", session=n) for n in (1, 2)]
    tables = summarised(join_sessions(sessions)).tables
    assert set(tables["vertical"]["trials"]) == {8}
    assert tables["model_participants"]["c"].notna().tolist() == [True]


@pytest.mark.parametrize("attempts", [[], [1], [13], [1, 9, 17]])
def test_too_few_trials_give_statements_and_no_test(tmp_path, make_session, join_sessions, attempts):
    def spoil(row, x, y):
        row["valid"] = row["attempt"] in attempts

    tables = join_sessions([make_session(tmp_path / "p", PURSUER, repeats=1, spoil=spoil)])
    report = summarised(tables, tables)
    assert notices(report) and report.save(tmp_path / "out").exists()
    assert all(table["p"].isna().all() for table in report.tables.values() if "p" in table)
    assert not any(word in Pursuit().statistics(report.tables) for word in ("ANOVA", "t test", "correlation"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: row.pop("tilt"), "needs tilt"),
        (lambda row: row.update(direction="in"), "attempt 1: direction must be left, right, up or down, and is 'in'"),
        (lambda row: row.update(tilt="steep"), "tilt must be a number"),
    ],
)
def test_a_session_that_does_not_suit_the_model_is_explained(tmp_path, make_session, change, message):
    session = make_session(tmp_path / "p", PURSUER, repeats=1, spoil=lambda row, x, y: change(row))
    with pytest.raises(DataError, match=message):
        Pursuit().measure(session)


def test_the_failed_attempts_of_a_bar_that_turns_in_view_are_no_lost_condition():
    def table(fate):
        rows = [(0, ""), (90, fate), (90, "blink")] * 10
        table = pd.DataFrame(rows, columns=["rotation", "left_out"]).assign(participant="p", session=1)
        return table.assign(valid=table["left_out"] != "blink")

    assert not losses(table(TURNED_IN_VIEW), ["rotation"], Pursuit.intended_exclusions)
    assert losses(table("blink"), ["rotation"], Pursuit.intended_exclusions)
