"""When a trial's sounds, beeps and videos start and stop, and which of their moments and frames have come.

A sound card needs its samples `Timing.sound_lead` before they are heard, which is a whole number of refreshes. So a
sound is cued that long before a state whose onset is known. In any other state it starts that long after the onset.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...hardware.scene.colour import Colour
from ...hardware.scene.frame import VideoFrame
from ...hardware.scene.shapes import Item, Scene
from ...hardware.sound.speaker import Beep, Cue, silent_from
from ..language.expression import RESULT
from ..language.media import Programme, playables
from ..language.scope import Scope
from ..language.structure import destination
from .beeps import Beeps
from .exits import Timing
from .stage import Stage
from .visit import Visit


class Message(NamedTuple):
    """A row of the `messages` stream."""

    time: float
    text: str
    logged: float


class Lineup(NamedTuple):
    """What goes with one scene."""

    starts: dict[str, float]
    """Of all that is playing, or about to."""
    cues: tuple[Cue, ...]
    frames: tuple[int, ...] = ()
    """Those of the videos among them."""
    early_beeps: tuple[Cue, ...] = ()


@dataclass
class _Play:
    start: float
    due: list[tuple[float, str]]
    """Its messages that are still to come, the last first."""
    is_cut: bool = False


class Playback:
    def __init__(self, scope: Scope, timing: Timing, stage: Stage, present: Callable[[], tuple[Visit, float]]) -> None:
        """`present` gives the visit that the next refresh is to show, and the time of that refresh."""
        self._scope, self._timing, self._present, self._states = scope, timing, present, scope.phase.spec.trial
        shown = {name for state in self._states.values() for name in state.show}
        self._stimuli = {name: each for name, each in playables(scope.paradigm.spec.stimuli).items() if name in shown}
        self.programmes: dict[str, Programme] = {
            name: each.programme(scope, name) for name, each in self._stimuli.items() if each.may_play(scope)
        }
        self._beeps = Beeps(scope, shown, stage, timing.sound_lead)
        self.plays = bool(self.programmes or self._beeps.names)
        self.messages: list[Message] = []
        self.frames: list[tuple[float, str, int, float]] = []
        """The rows of the `video` stream."""
        self._plays: dict[str, _Play] = {}
        self._last_starts: dict[str, float] = {}
        self._asking: set[str] = set()

    def owns(self, name: str) -> bool:
        return name in self._stimuli or name in self._beeps.plain

    def result(self, name: str, result: str) -> float | None:
        """The value of `name.result` in an expression."""
        visit, refresh = self._present()
        if name in self._beeps.plain:
            return self._beeps.start(name, visit.state.show if visit.state else (), refresh)
        if not (programme := self.programmes.get(name)):
            return None
        if result == "duration":
            return programme.media_file.duration
        last = self._last_starts.get(name)
        # Its own `if` goes by its last start. By a new one it would hold again as soon as it had stopped it.
        start = last if last is not None and name in self._asking else self._start(name, visit, refresh)
        if (start := last if start is None else start) is None:
            return None
        match result:
            case "start":
                return start
            case "end":
                return start + programme.media_file.duration
            case "time":
                return refresh - start
            case "frame":
                return self._frame(programme, refresh - start)
        return start + programme.moments[result] if result in programme.moments else None

    def lineup(self) -> Lineup:
        visit, refresh = self._present()
        starts, cues, frames, coming = {}, [], [], self._coming(visit, refresh)
        for name, programme in self.programmes.items():
            if (start := self._start(name, visit, refresh)) is None:
                continue
            starts[name] = start
            if programme.media_file.footage:
                frames.append(self._frame(programme, refresh - start))
            play = play if (play := self._plays.get(name)) and play.start == start else None
            is_cut = play and (play.is_cut or (coming is not None and name not in coming))
            if programme.track and not is_cut:
                cues.append(Cue(name, programme.track, start))
        return Lineup(starts, tuple(cues), tuple(frames), self._beeps.early(coming) if coming else ())

    def with_cues(self, scene: Scene, lineup: Lineup) -> Scene:
        """A state's scene with all that the speaker needs at the next refresh."""
        beeps = self._beeps.dated(scene.sounds, lineup.early_beeps, self._present()[1])
        return scene._replace(sounds=beeps + lineup.cues)

    def shown(self, lineup: Lineup, scene: Scene, time: float) -> None:
        """The refresh that had this lineup and scene came at `time`."""
        (visit, refresh), cued = self._present(), {cue.name for cue in lineup.cues}
        if self._beeps.names:
            beeps = [cue for cue in scene.sounds if isinstance(cue.sound, Beep)]
            starts = self._beeps.shown(beeps, visit.state.show if visit.state else (), time)
            self.messages += [Message(start, f"{name}.start", time) for name, start in starts.items()]
        for name, programme in self.programmes.items():
            start, play = lineup.starts.get(name), self._plays.get(name)
            if play and start != play.start:
                self._stop(name, self._plays.pop(name), refresh, time)
                play = None
            if start is None:
                continue
            play = play or self._begin(name, start if self._lead(name) else time)
            if programme.track and name not in cued:
                play.is_cut = True
                if not programme.media_file.footage:
                    self._stop(name, play, refresh, time)
            self._pass(play, time, time)
        for item in scene.items:
            if isinstance(frame := item.shape, VideoFrame):
                self.frames.append((time, item.name, frame.number, self.programmes[item.name].times[frame.number]))

    def preview(self, background: Colour) -> Scene:
        """A scene with all that may be played, whichever way the trial goes."""
        videos = ((name, each) for name, each in self.programmes.items() if each.media_file.footage)
        items = tuple(Item(name, each.frame(0, 1.0, 1.0)) for name, each in videos)
        cues = tuple(Cue(name, each.track, 0.0) for name, each in self.programmes.items() if each.track)
        return Scene(background, items, cues)

    def _lead(self, name: str) -> float:
        return self._timing.sound_lead if self.programmes[name].track else 0.0

    def _frame(self, programme: Programme, time: float) -> int:
        """Each comes at the refresh that is nearest to its own time."""
        return programme.frame_at(time + self._timing.period / 2)

    def _start(self, name: str, visit: Visit, refresh: float) -> float | None:
        """That of its present playing, if the next refresh has one."""
        play = self._plays.get(name)
        if not (visit.state and name in visit.state.show and self._is_wanted(name)):
            stimulus = self._stimuli[name]
            is_sure = stimulus.is_known_beforehand or (play and not play.is_cut)
            if not (self._lead(name) and is_sure and name in (self._coming(visit, refresh) or ())):
                return None
            play = None if play and play.is_cut else play
        return play.start if play else refresh + self._lead(name)

    def _is_wanted(self, name: str) -> bool:
        """Its `if` may use its own times, as in `now < speech.word`."""
        if (stimulus := self._stimuli[name]).is_known_beforehand or name in self._asking:
            return True
        self._asking.add(name)
        try:
            return stimulus.is_wanted(self._scope)
        finally:
            self._asking.remove(name)

    def _coming(self, visit: Visit, refresh: float) -> Sequence[str] | None:
        """What the next state shows, once that state is certain but for a failure, and due within the lead."""
        if not self._timing.sound_lead:
            return None
        onward, soonest = set[str](), float("inf")
        for exit in visit.exits:
            is_open = not exit.spec.when or exit.spec.when.rank >= RESULT or exit.spec.when(self._scope)
            if is_open and not exit.spec.fail:
                onward.add(destination(self._states, visit.name, exit.spec))
                if exit.is_planned and not (exit.spec.when and exit.spec.when.rank >= RESULT):
                    soonest = min(soonest, exit.after)
        due = (refresh if visit.start is None else visit.start) + soonest
        if len(onward) != 1 or due > refresh + self._timing.sound_lead + self._timing.period / 2:
            return None
        return state.show if (state := self._states.get(onward.pop())) else ()

    def _begin(self, name: str, start: float) -> _Play:
        programme = self.programmes[name]
        times = {f"start {programme.name}": 0.0, **programme.moments, "end": programme.media_file.duration}
        due = sorted(((start + time, f"{name}.{text}") for text, time in times.items()), key=lambda each: each[0])
        self._plays[name], self._last_starts[name] = _Play(start, due[::-1]), start
        return self._plays[name]

    def _stop(self, name: str, play: _Play, refresh: float, time: float) -> None:
        """A video stops with its picture, and a sound when the speaker can stop it."""
        media_file, lead = self.programmes[name].media_file, self._lead(name)
        end = play.start + media_file.duration
        stop = silent_from(time if media_file.footage or not lead else refresh + lead, end, lead)
        self._pass(play, stop, time)
        if play.due:
            self.messages.append(Message(stop, f"{name}.stop", time))
            play.due = []

    def _pass(self, play: _Play, until: float, now: float) -> None:
        while play.due and play.due[-1][0] <= until:
            self.messages.append(Message(*play.due.pop(), now))
