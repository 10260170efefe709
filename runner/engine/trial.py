"""One attempt at a trial, as a state machine.

For each refresh its driver calls `aim`, then `take` and `handle` as often as it likes, and `shown` when the
refresh has shown `scene()`. Each sample and input is judged by the state that was on the screen at its own
time, which may already have been left.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np

from ...hardware.display.emulated import Input
from ...hardware.scene.shapes import Scene
from ...hardware.trackers.samples import GazePoint, Sample, gaze_points
from ..language.exit import Response
from ..language.exits import SUBMIT
from ..language.expression import LIVE, Expression
from ..language.kinds import Mistake
from ..language.scope import Scope
from ..language.states import END
from ..language.structure import destination
from .areas import AreaLooks, ShownAreas
from .exits import LiveExit, Timing, no_branch, require_exit
from .gaze import LiveGaze
from .playback import Lineup, Playback
from .pointer import Pointer
from .pupil import LivePupil
from .sheets import Sheets
from .stage import Stage
from .visit import Ending, Visit, marker_code

LONGEST_WAIT = 50.0  # ms that a decision waits for samples which may still change it
MOST_UNSEEN_STATES = 200


class Trial:
    def __init__(
        self,
        scope: Scope,
        timing: Timing,
        picture: Callable[[str], np.ndarray],
        offset: complex = 0j,
        looks: type[AreaLooks] = AreaLooks,
    ) -> None:
        self.scope, self.timing = scope, timing
        self.gaze = LiveGaze(scope.paradigm.spec.gaze, timing.rate, offset)
        self.stage, self.pointer = Stage(scope, timing.white, picture), Pointer(scope)
        self.sheets = Sheets(scope)
        self.failure: str | None = None
        self.finished = False
        self.missed_refreshes = 0
        self.visits: list[Visit] = []
        """Those that a refresh has shown."""
        self._states, self._rules = scope.phase.spec.trial, scope.paradigm.spec.gaze
        self._visits_to: dict[str, list[Visit]] = defaultdict(list)
        """By state, shown or not. The last of each gives that state's results."""
        self._supposed: Visit | None = None
        """While a line's `if` is tested: its visit, as it would be had the line been taken."""
        self._refresh: float | None = None
        self._lid_until = -inf
        self._looks = looks(self.gaze)
        self._pupil = LivePupil(self._rules.shortest_blink)
        self._uses_pupil = scope.phase.names.uses_pupil
        self._on_screen: Scene | None = None
        self._unseen: list[Visit] = []
        self.playback = Playback(scope, timing, self.stage, lambda: (self.visit, self._refresh or 0.0))
        self._lineup = Lineup({}, ())
        first = next(iter(self._states))
        self._present(Visit(first, self._states[first]))
        scope.result = self._result
        self.previews = [self._preview(name) for name in self._states]
        """Each state's scene as far as it is known beforehand, for the display to prepare."""
        rest = scope.phase.spec.rest
        self.rest = self.stage.scene(rest) if rest else Scene(self.stage.background)
        """What follows its last state."""
        if self.playback.programmes:
            self.previews.append(self.playback.preview(self.stage.background))

    def aim(self, refresh: float) -> None:
        """The next refresh is expected at this time."""
        is_first, self._refresh = self._refresh is None, refresh
        if is_first:  # Only now can the first state's ways out be worked out, since they may use the clock.
            self._enter(self.visit.name)
        visit = self.visit
        may_change = self._moves or (self._is_live and visit.start is None)
        if may_change or (self.playback.plays and self.playback.lineup() != self._lineup):
            self._scene = None
        if visit.start is None:
            return
        if visit.state and refresh - (self.visits[0].start or 0) > self.scope.paradigm.spec.time_limit:
            self.abort("timed_out")
            return
        for exit in visit.exits:
            if exit.follows_stimulus:
                exit.aim()
        for exit in self._timers:
            # A deadline normally falls with the samples. This is for when none come.
            slack = LONGEST_WAIT + self.timing.period if exit.is_deadline else -self.timing.period / 2
            moment = visit.start + exit.after if exit.is_deadline else refresh
            if refresh >= visit.start + exit.after + slack and self._take(visit, exit, moment, refresh):
                return
        if refresh > visit.start + self._last_branch:  # With a value of `none`, neither `a < b` nor `a >= b` holds.
            raise no_branch(visit.name, self.scope)

    def scene(self) -> Scene:
        """What the next refresh should show. It is the same object for as long as nothing changes."""
        if self._scene is None:
            state = self.visit.state
            scene = self.stage.scene(state) if state else self.rest
            if self.playback.plays:
                self._lineup = self.playback.lineup()
                scene = self.playback.with_cues(scene, self._lineup)
            self._scene = self._on_screen if scene == self._on_screen and self._on_screen else scene
        return self._scene

    def take(self, samples: list[Sample]) -> None:
        if self._uses_pupil:
            self._pupil.arrived += samples
        self.feed(gaze_points(samples))

    def feed(self, points: Iterable[GazePoint]) -> None:
        gaze = self.gaze
        for time, x, y in points:
            gaze.update(time, x, y)
            if gaze.lost_since is not None:
                self._note_loss(gaze.lost_since)
            visit = self.visit
            if (visit.start is None or time < visit.start) and not (visit := self._visit_at(time)):
                continue
            if visit.areas and gaze.lost_since is None:
                self._looks.note(visit.areas.at(gaze.point))
            for exit in visit.watching:
                if (moment := exit.judge()) is not None and self._offer(visit, exit, moment, time):
                    break
            else:
                if time >= self._deadline and visit is self.visit and not self._movement_predates_deadline():
                    self._expire(visit, time, time)
            if self.follows_gaze:
                self._scene = None

    def handle(self, event: Input) -> None:
        visit = self._visit_at(event.time)
        if event.is_of_mouse:
            self.pointer.handle(event, self._on_screen)
            if visit and event.kind == "move":
                visit.mouse_moved = True
            if self._is_live:
                self._scene = None
        if not visit or visit.closed or (visit.taken and not visit.taken.is_planned):
            return
        scene = self._on_screen if visit is self.visits[-1] else visit.first_scene
        if self.sheets and scene:
            self._scene = None
            if name := self.sheets.handle(event, visit, scene):
                sheet = self.sheets[name]
                sheet.submitted = event.time - (visit.start or 0)
                if self._respond(visit, Input(event.time, SUBMIT, name), scene):
                    return
                sheet.submitted = None
        self._respond(visit, event, scene)

    def _respond(self, visit: Visit, event: Input, scene: Scene | None) -> bool:
        for exit in visit.exits:
            response = exit.spec.response(event, lambda name: scene is not None and self.pointer.is_on(name, scene))
            if (
                response is not None
                and exit.window_holds
                and self._offer(visit, exit, event.time, event.time, response)
            ):
                return True
        return False

    def shown(self, time: float, missed: int) -> None:
        """The refresh came at this time, after `missed` that went by without a swap."""
        visit, scene = self.visit, self.scene()
        if self.playback.plays:
            self.playback.shown(self._lineup, scene, time)
        while self._unseen:
            if (skipped := self._unseen.pop()) is not visit:
                skipped.start, skipped.duration = time, 0.0
        if scene is not self._on_screen or visit.start is None:
            self._on_screen, visit.areas = scene, ShownAreas(areas) if (areas := scene.areas()) else None
        if visit.start is None:
            visit.start, visit.first_scene = time, scene
            if self.visits:
                self.visits[-1].duration = time - (self.visits[-1].start or 0)
            self.visits.append(visit)
            if missed and visit.exits:
                self._reschedule(visit, time)
            self._deadline = time + min((exit.after for exit in self._timers if exit.is_deadline), default=inf)
        self.missed_refreshes += missed
        if self._uses_pupil:
            self._pupil.refreshed()
        for exit in visit.exits if missed else ():
            if exit.spec.source == "display" and self._offer(visit, exit, time, time):
                break
        if visit.state is None:
            closes = max(visit.start, self._lid_until + self._rules.shortest_blink)
            self.finished = self.gaze.time >= closes or time >= closes + LONGEST_WAIT

    def leave(self, exit: LiveExit, time: float) -> bool:
        """Take a way out as if its event had come, to walk through a trial without a participant."""
        self._refresh = time
        return self._take(self.visit, exit, time, time)

    def abort(self, reason: str) -> None:
        """End the attempt from outside."""
        self.failure = reason
        for visit in self.visits:
            visit.watching, visit.closed = [], True
        if self.visit.state:
            self._enter(END)

    def _enter(self, name: str) -> None:
        """Make this the state of the next refresh, and go straight on if one of its ways out is due at once."""
        visit = Visit(name, self._states.get(name))
        self._visits_to[name].append(visit)
        self.visit = visit  # Its ways out count `t` from it.
        for number, spec in enumerate(visit.state.until if visit.state else ()):
            visit.exits.append(LiveExit(number, spec, self.scope, self.stage, self.gaze, self.timing))
        visit.watching = [exit for exit in visit.exits if exit.spec.by_gaze or exit.spec.window]
        require_exit(name, self.scope)
        self.sheets.reopen(visit)
        if visit.state and (marker := visit.state.marker):
            visit.marker = marker_code(marker(self.scope), marker.trail)
        self._present(visit)
        self._unseen.append(visit)
        if len(self._unseen) > MOST_UNSEEN_STATES:
            raise Mistake(f"state {name!r} is part of a loop in which no state lasts a refresh")
        for exit in self._timers:
            if exit.after == 0 and self._take(visit, exit, None, None):
                return

    def _present(self, visit: Visit) -> None:
        """Note once what each refresh and sample needs to know of this visit."""
        self.visit, state = visit, visit.state
        """The state that the next refresh should show."""
        self._timers, self._deadline, self._scene = _timers_of(visit), inf, None
        self._last_branch = inf
        if state and state.relies_on_conditions:
            waits = [exit.after for exit in self._timers if exit.after < inf]
            self._last_branch = max(waits, default=0) + LONGEST_WAIT + 2 * self.timing.period
        live = [name for name in state.show if self.stage.is_live(name)] if state else []
        live_background = bool(state and state.background and state.background.rank == LIVE)
        self._is_live = live_background or bool(live)
        self._moves = live_background or any(map(self.stage.moves_by_itself, live))
        self.follows_gaze = any(self.stage.follows_gaze(name) for name in live)
        """Whether each sample changes the scene."""
        self.awaits_gaze = self.follows_gaze or any(exit.spec.by_gaze for exit in visit.exits)
        """Whether a sample may change the scene."""

    def _reschedule(self, visit: Visit, start: float) -> None:
        """It has started later than its ways out assumed."""
        self._refresh = start
        for exit in visit.exits:
            exit.reschedule()
        self._timers = _timers_of(visit)

    def _visit_at(self, time: float) -> Visit | None:
        return next((visit for visit in reversed(self.visits) if (visit.start or 0) <= time), None)

    def _offer(
        self, visit: Visit, exit: LiveExit, moment: float, detected: float, response: Response | None = None
    ) -> bool:
        """An event at `moment` satisfies `exit`. Take it, unless it is too soon or a deadline came first."""
        if exit.after and detected < (visit.start or 0) + exit.after:
            return False
        if visit is self.visit and moment > self._deadline and self._expire(visit, moment, detected):
            return True
        return self._take(visit, exit, moment, detected, response)

    def _expire(self, visit: Visit, now: float, detected: float) -> bool:
        due = [(exit, (visit.start or 0) + exit.after) for exit in self._timers if exit.is_deadline]
        return any(moment <= now and self._take(visit, exit, moment, detected) for exit, moment in due)

    def _movement_predates_deadline(self) -> bool:
        """Whether a saccade that began in time may yet be detected."""
        gaze, speed = self.gaze, min(exit.speed for exit in self.visit.exits)
        if speed == inf or gaze.time > self._deadline + LONGEST_WAIT:
            return False
        if gaze.time <= self._deadline + self._rules.velocity_window:
            return True
        return gaze.speed > speed and gaze.movement(speed).onset <= self._deadline

    def _take(
        self,
        visit: Visit,
        exit: LiveExit,
        moment: float | None,
        detected: float | None,
        response: Response | None = None,
    ) -> bool:
        """Leave `visit` by `exit`, unless the line's `if` forbids it. This is the only way from state to state."""
        gaze = self.gaze.point if self.gaze.points else None
        # A blink just after a response fails the attempt, and the response stays on record.
        response = {**visit.ending.response, **(response or {})}
        ending = Ending(exit, moment, detected, response, gaze, self.pointer.position, exit.saccade)
        if exit.spec.when and not self._would_hold(exit.spec.when, visit, ending):
            return False
        failure, onward = self._outcome(visit, exit, moment)
        self._note_failure(visit, failure)
        self._note_movement(exit, failure)
        visit.ending = ending
        visit.watching = _still_watching(visit, exit, failure)
        self._go_on(visit, onward)
        return True

    def _would_hold(self, condition: Expression, visit: Visit, ending: Ending) -> bool:
        self._supposed = replace(visit, ending=ending)
        try:
            return bool(condition(self.scope))
        finally:
            self._supposed = None

    def _outcome(self, visit: Visit, exit: LiveExit, moment: float | None) -> tuple[str | None, str]:
        """The failure that this way out brings, if any, and the state to which it leads."""
        if not exit.spec.fail and moment is not None and moment - (visit.start or 0) < exit.earliest:
            return "too_early", END
        return exit.spec.fail, destination(self._states, visit.name, exit.spec)

    def _note_failure(self, visit: Visit, failure: str | None) -> None:
        if visit.taken and visit.taken.is_planned:
            self.failure = visit.failure_before  # That way out is overruled, and so is what followed from it.
        visit.failure_before = self.failure
        self.failure = self.failure or failure

    def _note_movement(self, exit: LiveExit, failure: str | None) -> None:
        """Keep a saccade for `saccade_ends`. Any movement that ended a state may yet turn out to be the lid's."""
        if exit.saccade:
            self.gaze.saccade = exit.saccade
        if self._rules.blink_window and (exit.spec.asks_for_saccade or (exit.saccade and failure)):
            self._lid_until = self.gaze.time + self._rules.blink_window

    def _go_on(self, visit: Visit, onward: str) -> None:
        """A late sample or key may come when the trial has moved on from `visit`, and then overrules that."""
        present = self.visit
        if present is visit:
            self._enter(onward)
        elif present.name == onward and present.start is not None:
            self._scene = None  # The right state is on the screen already, but may show the new results.
        else:
            self._abandon_after(visit)
            self._enter(onward)

    def _abandon_after(self, visit: Visit) -> None:
        """What followed `visit` judges nothing more, and what no refresh has shown never happened."""
        self.visit.watching, self.visit.closed = [], True
        while self._unseen:
            self._visits_to[self._unseen.pop().name].pop()
        self._visits_to[visit.name].append(visit)  # In a loop, it is this round that counts.

    def _note_loss(self, since: float) -> None:
        if since <= self._lid_until and self.gaze.time - since >= self._rules.shortest_blink:
            self._lid_until = -inf
            self.abort("blink")

    def _preview(self, name: str) -> Scene:
        try:
            scene = self.stage.scene(self._states[name])
        except Mistake:
            if self.stage.is_fixed(self._states[name]):
                raise
            return Scene(self.stage.background)  # It needs results that do not exist yet.
        for item in scene.items:
            _ = item.inner_areas, item.regions()  # They are kept, and so cost no refresh any time.
        return scene

    def _result(self, name: str) -> Any:
        owner, _, result = name.partition(".")
        now = self._refresh or 0.0
        if self.sheets.gives(owner, result):
            return self.sheets.result(owner, result)
        match name, result:
            case "now", _:
                return now
            case "t", _:
                start = (self._supposed or self.visit).start
                return 0.0 if start is None else now - start
            case "gaze", _:
                return self.gaze.point
            case "mouse", _:
                return self.pointer.position
            case "pupil", _:
                return self._pupil.size
            case "failure", _:
                return self.failure
            case _ if self.playback.owns(owner) and owner not in self._states:
                return self.playback.result(owner, result)
            case _, "at":  # Only that of a video's area is no formula.
                return next((area.at for area in self.stage.items(owner)), None)
            case _, "value":
                return self.pointer.sliders.get(owner)
            case _, "answered":
                return owner in self.pointer.sliders
            case _, "dwell":
                return self._looks.dwell(owner)
            case _, "entered":
                return self._looks.entered(owner)
        if self._supposed and self._supposed.name == owner:
            visit = self._supposed
        elif visits := self._visits_to.get(owner):
            visit = visits[-1]
        elif result == "start" and not self._visits_to:
            return now  # Before the trial, moving stimuli are prepared at their origins.
        else:
            return False if result == "reached" else None
        if result in ("first_latency", "first_landing") and visit.start is not None:
            saccade = self.gaze.first_saccade(visit.start, inf if visit.end is None else visit.end)
            return saccade and (saccade.landing if result == "first_landing" else saccade.onset - visit.start)
        if result in ("pupil_mean", "pupil_peak") and visit.start is not None:
            end = inf if visit.duration is None else visit.start + visit.duration
            return (self._pupil.mean if result == "pupil_mean" else self._pupil.peak)(visit.start, end)
        return visit.result(result, now)


def _timers_of(visit: Visit) -> list[LiveExit]:
    return sorted((exit for exit in visit.exits if exit.spec.by_time), key=lambda exit: exit.after)


def _still_watching(visit: Visit, taken: LiveExit, failure: str | None) -> list[LiveExit]:
    """A state's screen stays up until the next refresh. After a response, only lost data can count in that time."""
    if taken.is_planned:
        return visit.watching
    if failure:
        return []
    return [exit for exit in visit.watching if exit.spec.fail and exit.spec.is_lost_data]
