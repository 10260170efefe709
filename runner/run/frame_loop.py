"""The frame loop, with late latching.

The usual loop reads gaze, draws, and then waits in the swap, so a saccade takes 1.5 refreshes on average to
change the screen. This one draws first, and goes on judging samples until just before the refresh.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf
from operator import itemgetter
from typing import Any, NamedTuple

from ...hardware.display import keys
from ...hardware.display.emulated import Display, Input
from ...hardware.scene.shapes import Scene
from ...hardware.trackers.base import Tracker
from ...hardware.trackers.samples import TIME, Sample
from ..engine.trial import Trial
from ..hooks.base import Activity, Watcher
from ..language.states import END
from .latch import Latch

BREAKS_OFF = (keys.QUIT, keys.RECALIBRATE, keys.SKIP)
RUN_UP = 100.0  # ms of gaze before a trial that belong to it, so that position and speed are known as it begins


class Frame(NamedTuple):
    """One refresh, as a row of the `frames` stream."""

    time: float
    predicted: float
    missed: int
    state: str
    samples: int
    """How many of the attempt's samples had been judged when it was drawn."""
    inputs: int


@dataclass
class AttemptStreams:
    """What went into an attempt, as rows of the session's streams. It is all that a replay needs."""

    samples: list[Sample] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    inputs: list[tuple[Any, ...]] = field(default_factory=list)
    between: list[Sample] = field(default_factory=list)
    """In a continuous block, the samples since the last attempt's, and those of the lead-out. None is judged."""


class FrameLoop:
    def __init__(self, display: Display, tracker: Tracker, watchers: list[Watcher]) -> None:
        self.display, self.tracker, self.watchers = display, tracker, watchers
        self.requests: list[str] = []
        """The operator's keys that have not been acted on."""
        self.mouse = 0j
        self._latch = Latch(display.latch_margin, display.period)

    def run(self, trial: Trial, streams: AttemptStreams, last: float | None = None) -> None:
        """Run an attempt to its end, or until the operator breaks it off. `last` is the refresh that ended a `hold`."""
        display, on_screen = self.display, None
        if last is None:
            self.draw(trial.rest, None)
            last = display.swap()
        while not trial.finished and not (self.requests and self._is_broken_off()):
            refresh = display.next_refresh()
            trial.aim(refresh)
            if on_screen is None:
                self._run_up(trial, streams, refresh)
            self._poll(trial, streams)
            scene = trial.scene()
            # Planned changes and moving stimuli never wait: they must not risk their refresh.
            waits = display.screen.latch == "late" and trial.awaits_gaze and (scene is on_screen or trial.follows_gaze)
            blank = refresh - display.screen.display_lag
            if waits:
                self._draw_late(trial, streams, blank)
            else:
                self.draw(scene, trial)
            lead = blank - display.clock.now()
            time = display.swap()
            missed = max(0, round((time - last) / display.period) - 1)
            if waits:
                self._latch.swapped(lead, missed=time > refresh + display.period / 2)
            visit, scene, new_state = trial.visit, trial.scene(), trial.visit.start is None
            if new_state or scene is not on_screen:
                self.tracker.shown(visit.name, scene, time)
            for watcher in self.watchers:
                watcher.refreshed(trial, time, new_state)
            judged = len(streams.samples), len(streams.inputs)
            streams.frames.append(Frame(time, refresh, missed, visit.name, *judged))
            marked = len(trial.playback.messages)
            trial.shown(time, missed)
            for message in trial.playback.messages[marked:]:
                self.tracker.mark(message.time, message.text)
            last, on_screen = time, scene

    def hold(self, scene: Callable[[], Scene], until: Callable[[], float], streams: AttemptStreams) -> float:
        """Show a scene, and keep all that comes, until the next refresh is the nearest to `until`.

        That is infinite while it hangs on a trigger. It swaps at least once, and returns the last refresh's time.
        """
        display, last = self.display, None
        while True:
            refresh = display.next_refresh()
            self._keep(streams)
            if last is not None and (refresh >= until() - display.period / 2 or self._is_broken_off()):
                return last
            self.draw(scene(), None)
            if last is not None and until() == inf:  # Look once more, while a trial could still make this refresh.
                display.clock.wait_until(refresh - display.screen.display_lag - 2 * self._latch.margin(END))
                self._keep(streams)
                if refresh >= until() - display.period / 2:
                    return last
            last = display.swap()
            for watcher in self.watchers:
                watcher.held(last)

    def draw(self, scene: Scene, trial: Trial | None, late_in: str | None = None, *, again: bool = False) -> None:
        for watcher in self.watchers:
            scene = watcher.decorate(scene, trial)
        began = self.display.clock.now()
        (self.display.redraw if again else self.display.draw)(scene)
        self._latch.drew(self.display.clock.now() - began, late_in)

    def announce(self, activity: Activity) -> None:
        for watcher in self.watchers:
            watcher.doing(activity)

    def inputs(self) -> list[Input]:
        """The participant's new events. The operator's keys go to `requests`."""
        events, now = self.display.inputs(), self.display.clock.now()
        for watcher in self.watchers:
            events = watcher.inputs(events, now)
        if presses := self.tracker.presses():
            events = sorted([*events, *presses], key=itemgetter(0))
        for event in events:
            if event.is_of_mouse:
                self.mouse = complex(event.x, event.y)
            elif event.key in keys.OPERATOR_KEYS:
                self.requests.append(event.key)
        return events and [event for event in events if event.kind != "key" or event.key not in keys.OPERATOR_KEYS]

    def _is_broken_off(self) -> bool:
        return any(key in BREAKS_OFF for key in self.requests)

    def _keep(self, streams: AttemptStreams) -> None:
        streams.between += self.tracker.samples()
        streams.inputs += [(*event, len(streams.samples)) for event in self.inputs()]

    def _run_up(self, trial: Trial, streams: AttemptStreams, onset: float) -> None:
        """Give a trial what a `hold` has kept for it, in the order in which a replay will."""
        for *event, _ in streams.inputs:
            trial.handle(Input(*event))
        first = bisect_left(streams.between, onset - RUN_UP, key=itemgetter(TIME))
        streams.samples += streams.between[first:]
        del streams.between[first:]
        trial.take(streams.samples)

    def _draw_late(self, trial: Trial, streams: AttemptStreams, blank: float) -> None:
        drawn, state = None, trial.visit.name
        if not trial.follows_gaze:
            self.draw(drawn := trial.scene(), trial)
        deadline = blank - self._latch.margin(state)
        while self.display.clock.step_toward(deadline):
            self._poll(trial, streams)
            if drawn and trial.scene() is not drawn:
                break
        if trial.scene() is not drawn:
            self.draw(trial.scene(), trial, state, again=drawn is not None)

    def _poll(self, trial: Trial, streams: AttemptStreams) -> None:
        samples = self.tracker.samples()
        for event in self.inputs():
            earlier = bisect_right(samples, event.time, key=itemgetter(TIME))
            streams.samples += samples[:earlier]
            trial.take(samples[:earlier])
            samples = samples[earlier:]
            streams.inputs.append((*event, len(streams.samples)))
            trial.handle(event)
        if samples:
            streams.samples += samples
            trial.take(samples)
