"""What the Host PC is told, what it answers, and what its operator and its buttons do."""

import psutil
import pytest
from eyelink_bench import Bench
from pydantic import ValidationError

from oculab.hardware.errors import Halted, HardwareError, LinkLost, OperatorQuit
from oculab.hardware.trackers.eyelink.configuration import PREFERENCES
from oculab.hardware.trackers.eyelink.double import commands, connection
from oculab.hardware.trackers.eyelink.double.connection import Connection
from oculab.hardware.trackers.settings import TrackerSettings

CONFIGURATION = "elcl_select_configuration"


def test_every_command_that_oculab_would_override_is_refused(tmp_path, monkeypatch):
    sent, send = [], Connection.sendCommand
    monkeypatch.setattr(Connection, "sendCommand", lambda self, text: sent.append(text) or send(self, text))
    Bench(tmp_path).open().calibrate(points=3).trial(1)
    ours = [text for text in sent if text not in PREFERENCES and "preamble" not in text]
    assert len(ours) > 15
    for text in ours:
        with pytest.raises(ValidationError, match="Oculab would override"):
            TrackerSettings(kind="eyelink", commands=[text])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"commands": ["pupil_size_diameter = YES"]}, "Set `pupil` under `tracker`"),
        ({"commands": [" Sample_Rate=500"]}, "Set `rate` under `tracker`"),
        ({"commands": ["calibration_type HV5"]}, "Set `points`"),
        ({"commands": [f"{CONFIGURATION} = RTABLER"], "remote": False}, "contradicts `remote`"),
        ({"remote": True, "rate": "2000 Hz"}, "2000 Hz in remote mode"),
    ],
)
def test_a_refusal_names_the_setting_to_use(settings, words):
    with pytest.raises(ValidationError, match=words):
        TrackerSettings(kind="eyelink", **settings)


def test_a_labs_other_commands_stand(tmp_path):
    own = ["select_parser_configuration 1", "automatic_calibration_pacing 1500", "saccade_velocity_threshold 22"]
    bench = Bench(tmp_path, commands=own).open().calibrate(points=3)
    assert all(bench.host.settings[name] == value for name, value in map(str.split, own))
    with pytest.raises(HardwareError, match="carry out `make_tea 2`: Unknown Command"):
        Bench(tmp_path, commands=["make_tea 2"])


def answering(monkeypatch, command, result):
    send = Connection.sendCommand

    def answer(self, text):
        if not text.startswith(command):
            return send(self, text)
        if isinstance(result, Exception):
            raise result
        return send(self, text) or result

    monkeypatch.setattr(Connection, "sendCommand", answer)


@pytest.mark.parametrize(
    ("command", "result"),
    [("select_parser", 1), ("select_parser", RuntimeError("Unknown Command")), ("heuristic_filter", 2)],
)
def test_a_small_positive_result_or_a_refused_preference_is_logged_and_stops_nothing(
    tmp_path, monkeypatch, command, result
):
    answering(monkeypatch, command, result)
    ((text, logged),) = Bench(tmp_path).open().description["results"].items()
    assert text.startswith(command) and str(result) in str(logged)


@pytest.mark.parametrize(
    ("result", "words"), [(-77, "code -77"), (1000, "did not answer"), (RuntimeError("Bad value"), "Bad value")]
)
def test_a_refused_or_unanswered_setting_stops_the_run(tmp_path, monkeypatch, result, words):
    answering(monkeypatch, "heuristic_filter", result)
    with pytest.raises(HardwareError, match=words):
        Bench(tmp_path)


@pytest.mark.parametrize(
    ("present", "remote", "after"),
    [
        ("MTABLER", True, "RTABLER"),
        ("AMTABLER", True, "ARTABLER"),
        ("RBTABLER", False, "BTABLER"),
        ("RTABLER", None, "RTABLER"),
        ("TOWER", False, "TOWER"),
    ],
)
def test_remote_mode_is_chosen_for_the_hosts_own_mount_and_logged(tmp_path, monkeypatch, present, remote, after):
    monkeypatch.setitem(commands.LEFT_BEHIND, CONFIGURATION, present)
    bench = Bench(tmp_path, remote=remote, rate="500 Hz").open()
    assert bench.host.settings[CONFIGURATION] == bench.description["configuration"] == after
    assert bench.description["remote"] == (after in ("RTABLER", "ARTABLER")) and bench.trial(1, 50)


@pytest.mark.parametrize(("present", "words"), [("TOWER", "configuration TOWER"), ("", "does not tell")])
def test_remote_mode_is_never_guessed(tmp_path, monkeypatch, present, words):
    monkeypatch.setitem(commands.LEFT_BEHIND, CONFIGURATION, present)
    with pytest.raises(HardwareError, match=words):
        Bench(tmp_path, remote=True, rate="500 Hz")
    assert Bench(tmp_path).open().description["remote"] is (False if present else None)


def test_a_mode_that_the_host_did_not_take_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(Connection, "readReply", lambda self: "MTABLER")
    with pytest.raises(HardwareError, match="did not change to RTABLER"):
        Bench(tmp_path, remote=True, rate="500 Hz")


def test_the_pupils_measure_survives_the_set_up(tmp_path):
    bench = Bench(tmp_path, pupil="diameter", operator="keyboard").open()
    change = lambda: bench.host.settings.update(pupil_size_diameter="NO")  # noqa: E731
    bench.display.press(change, "c", "space", 5000, "return", "escape")
    assert {sample[3] for sample in bench.calibrate(points=3).trial(1, 50)} == {4567}  # 256 * sqrt(1000 / pi)


@pytest.mark.parametrize(("may_raise", "logged"), [(True, ["raised"]), (False, ["raised", "normal"])])
def test_the_priority_is_raised_again_for_each_recording_and_logged_as_read(tmp_path, monkeypatch, may_raise, logged):
    high = getattr(psutil, "HIGH_PRIORITY_CLASS", -15)
    system = {"level": high, "allows": True}

    def nice(_, level=None):
        if level is not None and not system["allows"]:
            raise psutil.AccessDenied
        system["level"] = system["level"] if level is None else level
        return system["level"]

    monkeypatch.setattr(psutil.Process, "nice", nice)
    monkeypatch.setattr(connection, "end_realtime_mode", lambda: system.update(level=0))  # As on Windows.
    bench, during = Bench(tmp_path).open(), []
    for attempt in (1, 2, 3):
        bench.tracker.start_trial(attempt, "")
        during.append(system["level"])
        system["allows"] = may_raise
    assert during == ([high] * 3 if may_raise else [high, 0, 0])
    assert [record["priority"] for record in bench.logged("priority")] == logged


def halted(tmp_path, choice):
    bench = Bench(tmp_path, faults={"abort_menu": {1: choice}}).open()
    bench.tracker.start_trial(1, "")
    started = bench.clock.now()
    with pytest.raises(Halted):
        bench.watch(5000)
    assert bench.clock.now() - started < 120  # The menu opens 50 ms in, and stays open for 2 s.
    return bench


@pytest.mark.parametrize("choice", ["repeat", "skip"])
def test_the_window_lives_while_the_abort_menu_is_open_and_ignores_the_participant(tmp_path, choice):
    bench, looked = halted(tmp_path, choice), []
    bench.display.press("q", "space", 1000, lambda: looked.append(bench.display.scenes[-1].items[0].shape.text))
    assert bench.tracker.await_choice(bench.backdrop) == (choice == "skip", False)
    assert looked == ["Stopped at the eye tracker."] and bench.host.graphics is None
    assert bench.logged("host_menu") == [{"choice": None}, {"choice": choice}] and bench.trial(2, 50)


@pytest.mark.parametrize(("choice", "step"), [("abort", 0), ("repeat", "escape"), ("repeat", "cable")])
def test_every_way_out_of_the_abort_menu(tmp_path, choice, step):
    bench = halted(tmp_path, choice)
    opened = bench.clock.now()
    bench.display.press((lambda: setattr(bench.host, "linked", False)) if step == "cable" else step)
    with pytest.raises(LinkLost if step == "cable" else OperatorQuit):
        bench.tracker.await_choice(bench.backdrop)
    assert bench.clock.now() - opened < (300 if step else 2100)
    bench.tracker.close()
    assert ("sha256" in bench.logged("edf")[-1]) == (step != "cable")


@pytest.mark.parametrize(("choice", "checks"), [("repeat", 1), ("skip", 0)])
def test_the_abort_menu_repeats_or_skips_a_drift_check(tmp_path, choice, checks):
    bench = Bench(tmp_path).open().calibrate(points=3)
    bench.display.press(300, lambda: bench.host.open_menu(choice))
    assert bench.check_drift() and len(bench.logged("drift_check")) == checks


def test_the_abort_menu_breaks_off_a_validation(tmp_path):
    bench = Bench(tmp_path, operator="keyboard").open()
    bench.display.press(
        "c", "space", 5000, "return", "escape", 500, lambda: bench.host.open_menu("skip"), 3000, "escape"
    )
    assert [record["accepted"] for record in bench.calibrate(points=3).logged("calibration")] == [False, True]
    assert "The validation was broken off." in bench.display.texts()


def test_buttons_come_once_with_the_hosts_time_however_late_they_are_read(tmp_path):
    bench = Bench(tmp_path, faults={"clock_drift": 100}).open()
    bench.host.switch(7, down=True)
    assert [press.key for press in bench.tracker.presses() + bench.tracker.presses()] == ["button_7"]
    bench.host.switch(6, down=True)  # Before the trial, so no response in it.
    bench.tracker.start_trial(1, "")
    times = []
    for button, down in ((2, True), (2, False), (8, True)):
        bench.clock.wait_until(bench.clock.now() + 40.3)
        bench.host.switch(button, down=down)
        times += [bench.clock.now()] * down
    bench.watch(300)
    presses = bench.tracker.presses()
    assert [press.key for press in presses] == ["button_2", "button_8"] and not bench.tracker.presses()
    assert [press.time for press in presses] == pytest.approx([time - 0.5 for time in times], abs=0.55)
