"""One attempt, from its draws to its row on disk."""

import gc
from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np

from ..analysis.session_format import INTERRUPTED
from ..analysis.session_writer import RunWriter
from ..hardware import keys
from .engine.trial import Trial
from .engine.ways import Timing
from .language.scope import Scope, Values, columns, packed
from .language.states import END
from .loop import FrameLoop, Recording
from .materials import generate, read_picture
from .schedule import Schedule


class Attempt:
    """Making one does all the slow work: draws, generators, pictures and scenes."""

    def __init__(self, schedule: Schedule, timing: Timing, writer: RunWriter, mouse: complex) -> None:
        self._schedule, self._writer, self._timing = schedule, writer, timing
        self._pictures: dict[str, np.ndarray] = {}
        paradigm, who = schedule.paradigm, schedule.who
        values = schedule.next_values() | {"(mouse)": mouse}
        scope = Scope(paradigm, paradigm.phases[schedule.block.phase], values)
        self._values = packed(values | generate(scope, schedule.key), writer.store_asset)
        self.trial = Trial(scope, timing, self._picture)
        shown = {
            name: value for name, value in self._values.items() if name != "blocks" and name.isidentifier()
        }
        self.row: Values = {
            "participant": who.participant,
            "session": who.session,
            "phase": schedule.block.phase,
            "block": values["block"],
            "attempt": schedule.attempts + 1,
            "planned": schedule.planned + 1,
        } | columns(shown, scope.phase.names.kinds)

    def run(self, loop: FrameLoop, remember: Callable[[], Any]) -> None:
        """Run it and store it, however it ends. `remember` gives the simulated observer's state."""
        trial, schedule, recording, engine = self.trial, self._schedule, Recording(), {}
        self._writer.begin_attempt(self.row)
        outcome = {"valid": False, "failure": INTERRUPTED}
        try:
            self._play(loop, recording)
            if keys.SKIP in loop.requests and not trial.finished:
                trial.abort("skipped")
            if trial.finished or keys.SKIP in loop.requests:
                results = measures(trial, self._writer.store_asset)
                engine = schedule.consequences(trial.scope, trial.failure) | {"observer": remember()}
                outcome = results
        finally:
            self.row |= outcome
            pictures = {name: self._writer.store_asset(pixels) for name, pixels in self._pictures.items()}
            engine |= {"values": self._values, "pictures": pictures, "timing": self._timing._asdict()}
            samples = np.fromiter(chain.from_iterable(recording.samples), float).reshape(-1, 5)
            streams = vars(recording) | {"samples": samples, "states": state_rows(trial)}
            self._writer.commit_attempt(self.row, streams, engine | {"finished": trial.finished})
        schedule.settle(self.row | {"engine": engine})
        loop.tracker.end_trial(self.row, [visit.first_scene for visit in trial.visits if visit.first_scene])
        for watcher in loop.watchers:
            watcher.after_trial(self.row, schedule)

    def _play(self, loop: FrameLoop, recording: Recording) -> None:
        trial, row = self.trial, self.row
        for watcher in loop.watchers:
            watcher.before_trial(trial, self._schedule)
        scenes = trial.rehearsal
        for watcher in loop.watchers:
            scenes = [watcher.decorate(scene, trial) for scene in scenes]
        loop.display.prepare(scenes)
        gc.collect()
        gc.disable()
        try:
            loop.tracker.start_trial(row["attempt"], f"Block {row['block']}, trial {row['trial']}")
            loop.run(trial, recording)
            loop.tracker.confirm_trial()
        finally:
            gc.enable()

    def _picture(self, name: str) -> np.ndarray:
        self._pictures[name] = read_picture(self._schedule.paradigm.file(name))
        return self._pictures[name]


def measures(trial: Trial, store: Callable[[np.ndarray], str] | None = None) -> Values:
    """The columns that come from running a trial."""
    scope = trial.scope
    recorded = packed({name: scope[name] for name in scope.phase.spec.record}, store)
    first_starts = {visit.name: visit.start for visit in reversed(trial.visits)}
    return {
        "valid": trial.failure is None,
        "failure": trial.failure,
        **columns(recorded, scope.phase.names.kinds),
        **{f"{name}_onset": first_starts.get(name) for name in [*scope.phase.spec.trial, END]},
        "missed_refreshes": trial.missed_refreshes,
        "longest_gap": trial.gaze.longest_gap,
        "lost_samples": trial.gaze.lost_samples,
    }


def state_rows(trial: Trial) -> list[tuple[Any, ...]]:
    return [
        (visit.name, visit.start, visit.end, visit.detected_at, visit.taken and visit.taken.number + 1)
        for visit in trial.visits
    ]
