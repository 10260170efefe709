"""What happens between trials: pages, calibration, the operator's keys. All of it is logged."""

import sys
from contextlib import suppress
from dataclasses import asdict
from math import inf

from ...analysis.sessions.writer import RunWriter
from ...hardware.display import keys
from ...hardware.errors import HardwareError, OperatorQuit, OperatorRequest
from ...hardware.scene.shapes import Scene
from ...hardware.trackers.base import Backdrop
from ..design.schedule import Schedule
from ..engine.exits import Timing
from ..engine.fixation import fixation_error
from ..engine.trial import Trial
from ..errors import UserError
from ..hooks.scanner import Scanner
from ..language.continuity import Scan
from ..language.kinds import Mistake
from ..language.pages import Page
from ..language.paradigm import Paradigm
from ..language.scope import Scope, Values, packed
from ..materials.calibration_look import target_look
from ..materials.loading import read_picture
from ..observers import Observer
from .attempt import PARADIGM_ERROR, Attempt
from .frame_loop import FrameLoop
from .pacing import Continuous, TrialByTrial, Trigger
from .pages import Pages, show_page, show_pause
from .upkeep import Standing, Upkeep

MESSAGE_DURATION = 800.0
MOST_MISTAKES_IN_A_ROW = 15  # More than a single faulty trial's attempts.


class Flow:
    def __init__(
        self,
        schedule: Schedule,
        loop: FrameLoop,
        writer: RunWriter,
        timing: Timing,
        standing: Standing,
        observer: Observer | None,
        scanner: Scanner | None,
    ) -> None:
        self._scanner, self._pace = scanner, TrialByTrial(loop)
        self._schedule, self._loop, self._writer = schedule, loop, writer
        self._timing, self._observer = timing, observer
        self._spec, scope = schedule.whole.spec, schedule.session_scope()
        self._foreground = scope.paint(self._spec.foreground(scope), timing.white)
        self._backdrop = Backdrop(
            Scene(scope.paint(self._spec.background(scope), timing.white)),
            target_look(self._spec.calibration.target, schedule.whole.file),
        )
        self.mistakes: list[str] = []
        self._mistakes_in_a_row = 0
        self._upkeep = Upkeep(loop.tracker, self._spec.calibration, self._backdrop, standing, loop.announce)

    def run(self, max_trials: int | None) -> None:
        """Run until the session is finished, has this many valid trials, or is quit. The log says how it ended."""
        try:
            self._run_trials(max_trials)
        except OperatorQuit:
            self._writer.log("quit", time=self._now())
        except (Exception, KeyboardInterrupt) as error:
            with suppress(OSError):  # The disk may be what failed.
                self._writer.log("error", time=self._now(), text=str(error) or "Interrupted from the terminal.")
            raise
        finally:
            if self._scanner:
                with suppress(OSError, HardwareError):
                    self._loop.inputs()  # The pulses since the last look.
                with suppress(OSError):
                    self._scanner.log_pulses()
            with suppress(OSError):
                self._loop.announce("closing")

    def _run_trials(self, max_trials: int | None) -> None:
        schedule, announced = self._schedule, None
        while not schedule.finished and (max_trials is None or schedule.valid < max_trials):
            if schedule.block_index != announced:
                self._begin_block(resumed=announced is None)
                announced = schedule.block_index
            self._serve_operator()
            self._keep_calibrated()
            self._pace = self._new_pace(max_trials)
            self._attempt()
            while self._pace.goes_on and (self._pace.is_timed or not self._upkeep.keeps_failing):
                self._attempt()
            self._pace.stop()
        if schedule.finished:
            self._writer.log("finished", time=self._now())
            self._show(self._spec.goodbye, schedule.session_scope(), 2 * MESSAGE_DURATION)
        else:
            self._writer.log("stopped", time=self._now())

    def _begin_block(self, *, resumed: bool) -> None:
        schedule = self._schedule
        scope, index = schedule.block_scope(), schedule.block_index
        design = scope.phase.spec.design
        if resumed or schedule.plan[index - 1].phase != schedule.block.phase:
            for instruction in design.instructions:
                self._show(instruction, scope)
        if self._upkeep.standing.since_calibration is None:
            self._upkeep.calibrate()
        self._writer.log("block", time=self._now(), phase=schedule.block.phase, block=scope["block"])
        self._show(design.before_practice if scope["practice"] else design.before_block, scope)

    def _new_pace(self, max_trials: int | None) -> TrialByTrial:
        scope, trigger = self._schedule.block_scope(), None
        design = scope.phase.spec.design
        if not design.continuous:
            return TrialByTrial(self._loop)
        if self._scanner and design.scanner and not scope["practice"]:
            self._await_rest(self._scanner, design.scanner)
            self._scanner.expect(design.scanner)
            trigger = Trigger(self._scanner, self._page(self._spec.wording.scanner))
        return Continuous(self._loop, self._schedule, self._writer.log, max_trials, trigger)

    def _await_rest(self, scanner: Scanner, scan: Scan) -> None:
        scene, patience = self._page(self._spec.wording.wait), self._now() + 2 * scan.tr
        self._loop.inputs()
        while not scanner.is_at_rest(scan):
            show_page(self._loop, scene, self._loop.display.period)
            if keys.QUIT in self._loop.requests:
                raise OperatorQuit
            if self._now() > patience:
                patience = inf
                print("The scanner is running. Stop it, and start it when the screen waits for it.", file=sys.stderr)

    def _attempt(self) -> None:
        attempt = Attempt(self._schedule, self._timing, self._writer, self._upkeep.offset)
        attempt.run(self._loop, self._pace, self._remember, self._conclude, self._await_choice)
        failure = attempt.row["failure"]
        if attempt.mistake:
            self._report(attempt.mistake, attempt.row["phase"])
        elif attempt.trial:
            self._mistakes_in_a_row = 0
            if message := attempt.trial.scope.paradigm.spec.failure_messages.get(failure or ""):
                self._show(message, attempt.trial.scope, MESSAGE_DURATION)

    def _remember(self) -> Values | None:
        return self._observer and self._observer.memory

    def _conclude(self, trial: Trial) -> Values:
        """Take account of an attempt that has ended, and give what is stored with it for a resumed run."""
        self._upkeep.after_attempt(trial.failure, fixation_error(trial))
        eye = self._observer and self._observer.camera.memento()._asdict()
        return packed({"upkeep": asdict(self._upkeep.standing), "eye": eye})

    def _await_choice(self) -> None:
        """The operator has halted an attempt at the tracker. Their choice counts as their keys would."""
        self._loop.announce("host_menu")
        choice = self._loop.tracker.await_choice(self._backdrop)
        if choice.skip:
            self._loop.requests.append(keys.SKIP)
        if choice.calibrated:
            self._loop.requests.append(keys.RECALIBRATE)
        self._upkeep.may_have_moved = True
        self._pace.stop()

    def _report(self, mistake: Mistake, phase: str) -> None:
        text = f"{self._schedule.whole.owner(phase).source.place(mistake.trail)}: {mistake}"
        self._writer.log(PARADIGM_ERROR, attempt=self._schedule.attempts, text=text)
        self.mistakes.append(text)
        self._mistakes_in_a_row += 1
        if self._mistakes_in_a_row == MOST_MISTAKES_IN_A_ROW:
            raise UserError(f"{MOST_MISTAKES_IN_A_ROW} attempts in a row failed by a mistake in the paradigm. {text}")

    def _serve_operator(self) -> None:
        requests = self._loop.requests
        while requests:
            request = keys.QUIT if keys.QUIT in requests else requests.pop(0)
            if request == keys.QUIT:
                raise OperatorQuit
            if request == keys.RECALIBRATE:
                self._upkeep.calibrate()
            elif request == keys.PAUSE:
                self._writer.log("pause", time=self._now())
                show_pause(self._loop, self._page(self._spec.wording.paused))
                self._writer.log("pause_ended", time=self._now())
                self._upkeep.may_have_moved = True
            elif request == keys.NOTE:
                self._take_note()

    def _take_note(self) -> None:
        """The operator types blind, so that the participant does not read it."""
        loop, typed = self._loop, ""
        scene = self._page(self._spec.wording.wait)
        while keys.QUIT not in loop.requests and not typed.endswith("\n"):
            loop.announce("note")
            loop.draw(scene, None)
            loop.display.swap()
            for event in loop.display.inputs():
                if event.kind == "key" and not typed.endswith("\n"):
                    typed = typed[:-1] if event.key == "backspace" else typed + keys.character(event.key)
        self._writer.log("note", time=self._now(), attempt=self._schedule.attempts, text=typed.strip())

    def _keep_calibrated(self) -> None:
        try:
            self._upkeep.before_attempt(self._schedule.block_index)
        except OperatorRequest as request:  # A pause or a note. The head may move meanwhile, so the check comes again.
            self._loop.requests.append(request.key)
            self._serve_operator()
            self._keep_calibrated()

    def _show(self, page: Page, scope: Scope, duration: float | None = None) -> None:
        if scene := self._pages(scope.paradigm).scene(page, scope, waits=not duration):
            show_page(self._loop, scene, duration)
        if keys.QUIT in self._loop.requests and not self._schedule.finished:
            raise OperatorQuit

    def _page(self, text: str) -> Scene:
        return self._pages(self._schedule.whole).plain(text, self._schedule.session_scope())

    def _pages(self, paradigm: Paradigm) -> Pages:
        colours, file = (self._foreground, self._backdrop.scene.background), paradigm.file
        return Pages(*colours, self._loop.display.projection, lambda name: read_picture(file(name)))

    def _now(self) -> float:
        return self._loop.display.clock.now()
