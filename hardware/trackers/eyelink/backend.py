"""An EyeLink as the runner's tracker."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...clock import Clock
from ...display import keys
from ...display.emulated import Display, Input
from ...errors import Halted, HardwareError, OperatorRequest
from ...priority import read_priority
from ...scene.shapes import Scene
from ..base import Backdrop, GazeSource, HaltChoice, Log, Tracker
from ..checks import DriftCheck, Validation
from ..samples import Deciding, Sample
from ..settings import Calibration, TrackerSettings
from . import transfer
from .abort_menu import await_choice
from .accuracy import Accuracy
from .configuration import configure, configure_targets, identify, pupil_command
from .link import Link, import_pylink
from .pictures import Pictures
from .setup_screen import Kept, run_setup
from .stream import Stream, WrongMode
from .viewer import TrialMessages

FLUSH = 500.0  # ms that the Host PC needs between going offline and closing its file


def open_eyelink(
    settings: TrackerSettings, display: Display, source: GazeSource | None, deciding: Deciding | None = None
) -> "EyeLinkTracker":
    """Connect, to the real tracker or to the double, whose eye is `source`, and make sure that it will do."""
    link = connect(settings, display.clock, source)
    try:
        return EyeLinkTracker(link, settings, display, deciding)
    except BaseException:
        with suppress(HardwareError):
            link.go_offline()
        link.close()
        raise


def connect(settings: TrackerSettings, clock: Clock, source: GazeSource | None = None) -> Link:
    if not settings.has_host:
        raise HardwareError(f"The rig's tracker is `{settings.kind}`, not an EyeLink.")
    if not settings.is_real:
        from .double import PylinkDouble

        return Link.connect(PylinkDouble(settings.double, clock, source), "the double")
    if not settings.address:
        raise HardwareError(
            "The rig does not give the Host PC's address. Add `address` under `tracker`: as the Host PC is "
            "delivered, it is 100.1.1.1."
        )
    return Link.connect(import_pylink(), settings.address)


def keep_double_files_in(folder: Path, link: Link, settings: TrackerSettings) -> None:
    """The double has no disk of its own, yet its files must outlive a crash."""
    if not settings.is_real:
        link.library.host.disk = folder.absolute()


class EyeLinkTracker(Tracker):
    _log: Log
    _folder: Path

    def __init__(
        self, link: Link, settings: TrackerSettings, display: Display, deciding: Deciding | None = None
    ) -> None:
        self.link, self._settings, self._display = link, settings, display
        self._stream = Stream(link, settings, display, deciding)
        self._host_name: str | None = None
        self._trial: TrialMessages | None = None
        self._attempt = 0
        self._priority: str | None = None
        self._configured = configure(link, settings, display.screen, display.clock)
        self._first_fit = self._stream.start(to_file=False)  # A wrong rate shows before a run is begun.
        self._stream.stop()

    def open(self, folder: Path, log: Log) -> dict[str, Any]:
        self._folder, self._log = folder, log
        link, settings = self.link, self._settings
        keep_double_files_in(folder, link, settings)
        log("clock", **self._first_fit)
        name = transfer.new_host_name()
        link.request(f"open its data file {name}", "openDataFile", name)
        self._host_name = name
        log("edf", host_name=name)
        link.command_with_text("add_file_preamble_text", f"RECORDED BY Oculab {'/'.join(folder.parts[-3:])}")
        columns, rows = self._display.screen.resolution
        link.message(f"DISPLAY_COORDS 0 0 {columns - 1} {rows - 1}")
        return identify(link, settings) | {
            "rate": settings.rate,
            "link_filter": settings.link_filter,
            "file_filter": settings.file_filter,
            "pupil": settings.pupil,
            "remote": self._configured.is_remote,
            **self._configured._asdict(),
        }

    def calibrate(self, calibration: Calibration, backdrop: Backdrop) -> complex:
        self._break_off_trial()
        pictures = Pictures(self._display, *backdrop)
        notice = f"Eye tracker set-up: {self._stream.eyes.words.removeprefix('the ')}, {calibration.points} points"
        if self._configured.is_remote and calibration.points == 9:
            notice += "\nIn remote mode, SR Research advises against 9 points. Use 5 or 13."
        validation, from_host = Validation(calibration, {}), {}
        while not validation.accepted:
            self.link.go_offline()
            may_keep = bool(validation.errors)
            if not may_keep:  # Placing the targets anew might discard the calibration that is to be kept.
                configure_targets(self.link, calibration)
            try:
                results = run_setup(self.link, pictures, self._log, notice, may_keep=may_keep)
            except Kept:
                self._store_calibration(validation.record() | from_host | {"accepted": True, "overruled": True})
                self._leave_setup()
                break
            from_host = {"host_results": results, "text": self.link.eyelink.getCalibrationMessage() if results else ""}
            validation = Validation(calibration, {})
            try:
                self._leave_setup()
                validation = Accuracy(self.link, self._stream, pictures).validate(calibration)
                notice = _why_refused(validation)
            except Halted:
                self.await_choice(backdrop)
                notice = _why_refused(validation)
            except WrongMode as error:  # Somebody changed the eye or the rate during set-up.
                notice = f"{error}\nThe rig's settings have been sent again: please calibrate."
                self._stream.stop()
                configure(self.link, self._settings, self._display.screen, self._display.clock)
            finally:
                self._store_calibration(validation.record() | from_host)
        return validation.offset

    def check_drift(self, calibration: Calibration, backdrop: Backdrop) -> DriftCheck:
        self._break_off_trial()
        try:
            check = Accuracy(self.link, self._stream, Pictures(self._display, *backdrop)).check_drift(calibration)
        except Halted:
            choice = self.await_choice(backdrop)
            if choice.calibrated or choice.skip:
                return self._skip_check(keys.RECALIBRATE if choice.calibrated else keys.SKIP)
            return self.check_drift(calibration, backdrop)
        except OperatorRequest as request:
            if request.key not in (keys.SKIP, keys.RECALIBRATE):
                raise
            return self._skip_check(request.key)
        self._log("drift_check", **check.record(calibration))
        return check

    def start_trial(self, attempt: int, status: str) -> None:
        self._break_off_trial()
        self._announce(attempt, status)
        self._log("clock", attempt=attempt, **self._stream.start())
        if (priority := read_priority()) != self._priority:
            self._log("priority", attempt=attempt, priority=priority)
            self._priority = priority

    def continue_with(self, attempt: int, status: str) -> None:
        self._announce(attempt, status)
        self._log("clock", attempt=attempt, **self._stream.map.refit())

    def samples(self) -> list[Sample]:
        return self._stream.samples()

    def presses(self) -> list[Input]:
        return self._stream.presses()

    def await_choice(self, backdrop: Backdrop) -> HaltChoice:
        pictures = Pictures(self._display, *backdrop)
        choice = await_choice(self.link, pictures, self._log)
        pictures.show()
        self._leave_setup()
        return choice

    def shown(self, state: str, scene: Scene, time: float) -> None:
        if self._trial:
            self._trial.shown(state, scene, time)

    def mark(self, time: float, text: str) -> None:
        if self._trial:
            self._trial.dated(time, text)

    def confirm_trial(self) -> None:
        self._stream.confirm()

    def label_trial(self, row: Mapping[str, Any], scenes: Sequence[Scene]) -> None:
        trial, self._trial = self._trial, None
        if trial:
            trial.finish(row, scenes)
        stream, unsent, self.link.unsent = self._stream, self.link.unsent, 0
        if stream.missing or stream.overflows or unsent:
            losses = {"samples": stream.missing, "overflows": stream.overflows, "messages": unsent}
            self._log("link_losses", attempt=self._attempt, **losses)
        stream.missing = stream.overflows = 0

    def stop_recording(self) -> None:
        with suppress(HardwareError):
            self._stream.stop()

    def close(self) -> None:
        """A file that cannot be brought over stays on the Host PC. The log says so, and `fetch` gets it."""
        name, self._host_name = self._host_name, None
        try:
            with suppress(HardwareError):
                self._break_off_trial()
                self.link.go_offline()
            if name:
                self._log("edf", host_name=name, **self._bring_file(name))
        finally:
            self.link.close()

    def _announce(self, attempt: int, status: str) -> None:
        self.link.command_with_text("record_status_message", status)
        self._attempt, self._trial = attempt, TrialMessages(self.link, self._display, attempt)

    def _bring_file(self, name: str) -> dict[str, Any]:
        try:
            self._display.clock.wait_until(self._display.clock.now() + FLUSH)
            self.link.request("close its data file", "closeDataFile")
            return transfer.receive(self.link, name, transfer.local_path(self._settings, self._folder))
        except (HardwareError, OSError) as error:
            return {"error": str(error)}

    def _leave_setup(self) -> None:
        """The pupil's measure can be switched at the Host PC, and no sample would show it."""
        self.link.go_offline()
        self.link.command(pupil_command(self._settings))

    def _skip_check(self, key: str) -> DriftCheck:
        self._log("drift_check_skipped", key=key)
        return DriftCheck(accepted=key == keys.SKIP)

    def _break_off_trial(self) -> None:
        trial, self._trial = self._trial, None
        self._stream.stop()
        if trial:
            trial.break_off()

    def _store_calibration(self, record: dict[str, Any]) -> None:
        self._log("calibration", **record)
        verdict = "OVERRULED" if record.get("overruled") else "ACCEPTED" if record["accepted"] else "REFUSED"
        errors = "" if record["mean_error"] is None else " mean {mean_error:.2f} max {max_error:.2f} deg"
        self.link.message(f"CHECK_RESULT {verdict}{errors.format(**record)}")


def _why_refused(validation: Validation) -> str:
    if not validation.is_whole:
        return "The validation was broken off."
    refused = {f" in the {side} eye": each for side, each in validation.eyes.items() if not each.accepted}
    return "\n".join(
        f"Validation failed{whose}: {_fault(each)}." for whose, each in (refused or {"": validation}).items()
    )


def _fault(validation: Validation) -> str:
    outcome, calibration = validation.record(), validation.rules
    if unseen := sum(target["error"] is None for target in outcome["targets"]):
        return f"no steady gaze at {unseen} of the {len(validation.gaze)} targets"
    allowed = f" (limit {calibration.point_limit:g})" if calibration.point_limit else ""
    return (
        f"mean error {outcome['mean_error']:.2f} deg (limit {calibration.limit:g}), "
        f"largest {outcome['max_error']:.2f} deg{allowed}"
    )
