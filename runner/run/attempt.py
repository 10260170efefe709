"""One attempt, from its draws to its row on disk."""

import gc
import struct
from collections.abc import Callable
from functools import partial
from itertools import pairwise, starmap
from operator import itemgetter
from typing import Any

import numpy as np

from ...analysis.sessions.arrangement import Arrangement
from ...analysis.sessions.format import INTERRUPTED
from ...analysis.sessions.store import STORED
from ...analysis.sessions.writer import RunWriter
from ...hardware.display import keys
from ...hardware.errors import Halted
from ...hardware.scene.text.fonts import Font
from ...hardware.trackers.samples import TRACKER_TIME, Sample
from ..describing.areas import AreaLog
from ..describing.arrangement import arrange
from ..design.schedule import Schedule
from ..design.staircases import correct_cells
from ..engine.exits import Timing
from ..engine.trial import Trial
from ..hooks.base import Watcher
from ..language.exits import CONDITIONS
from ..language.kinds import Mistake
from ..language.media import MEDIA_FILES
from ..language.paradigm import Paradigm
from ..language.scope import Scope, Values, columns, packed
from ..language.states import END
from ..language.stimulus import DRAW
from ..language.text import FIND_FONT
from ..materials.conditions import RunningConditions
from ..materials.drawings import Drawings
from ..materials.fonts import store_fonts
from ..materials.loading import generate, read_picture
from ..materials.media_files import MediaFiles
from .frame_loop import AttemptStreams, FrameLoop
from .garbage import no_automatic_collections
from .pacing import TrialByTrial

PARADIGM_ERROR = "paradigm_error"


class Attempt:
    def __init__(self, schedule: Schedule, timing: Timing, writer: RunWriter, offset: complex) -> None:
        """`offset` is taken off gaze before it is judged."""
        self._schedule, self._writer, self._timing, self._offset = schedule, writer, timing, offset
        self._pictures: dict[str, np.ndarray] = {}
        self._fonts: dict[str, Font] = {}
        self._media_files, self._slips = MediaFiles(schedule.paradigm.file), list[tuple[float, str, float]]()
        self._engine: Values = {"timing": timing._asdict(), "offset": [offset.real, offset.imag]}
        self._arrangement = Arrangement({}, {})
        self._areas = AreaLog(schedule.paradigm, schedule.paradigm.phases[schedule.block.phase])
        self.trial: Trial | None = None
        self.mistake: Mistake | None = None
        """What in the paradigm could not be worked out. It costs this attempt, and the session can go on."""
        who, block = schedule.who, schedule.block
        self.row: Values = {
            "participant": who.participant,
            "session": who.session,
            "phase": block.phase,
            "block": block.values["block"],
            "attempt": schedule.attempts + 1,
            "planned": schedule.planned + 1,
            "practice": block.values["practice"],
        }

    @no_automatic_collections()
    def run(
        self,
        loop: FrameLoop,
        pace: TrialByTrial,
        remember: Callable[[], Any],
        conclude: Callable[[Trial], Values],
        await_choice: Callable[[], None],
    ) -> None:
        """Run it and store it, however it ends.

        `remember` gives what the simulated observer has learnt, and `conclude` what else a resumed run needs to know.
        `await_choice` is called if the operator halts the recording at the tracker.
        """
        schedule, streams, trial = self._schedule, AttemptStreams(), None
        outcome = {"valid": False, "failure": INTERRUPTED}
        drawings = Drawings(schedule.paradigm, loop.display.projection.density)
        try:
            trial = self.trial = self._build(loop.mouse, drawings)
            store_fonts(self._fonts, self._writer)  # Now, since a large one takes longer than a timetable leaves.
            self._writer.begin_attempt(self.row)
            try:
                self._play(trial, loop, pace, streams)
                finished = trial.finished
            except Halted:  # Also if the trial has ended since, without gaze.
                await_choice()
                finished = False
            if keys.SKIP in loop.requests and not finished:
                trial.abort("skipped")
            if finished or keys.SKIP in loop.requests:
                results = measures(trial, self._writer.store_asset)
                if not trial.failure:
                    results |= {name: cell for name, cell in correct_cells(trial.scope).items() if name not in results}
                self._engine |= schedule.consequences(trial.scope, trial.failure) | {"observer": remember()}
                self._engine |= conclude(trial)
                self._engine["finished"], outcome = finished, results
                try:
                    is_last = schedule.is_last_in_block and self._engine["repeat_at"] is None
                    pace.lead_out(trial, streams, ends_block=is_last)
                except Halted:
                    await_choice()
        except Mistake as mistake:
            self._engine |= schedule.consequences(schedule.block_scope(), PARADIGM_ERROR)
            self.mistake, outcome = mistake, {"valid": False, "failure": PARADIGM_ERROR}
        finally:
            if trial and outcome["failure"] in (INTERRUPTED, PARADIGM_ERROR):  # The participant has seen some of it.
                outcome = measures_so_far(trial) | outcome
                self._engine["observer"] = remember()
            self.row |= outcome
            if stored := drawings.stored(self._writer.store_asset):
                self._engine["drawings"] = stored
            if self._fonts:
                self._engine["fonts"] = store_fonts(self._fonts, self._writer)
            self._commit(streams)
        schedule.settle(self.row | {"engine": self._engine})
        if trial:
            pace.stored(trial, self.row)
            for watcher in loop.watchers:
                watcher.after_trial(self.row, schedule)

    def _build(self, mouse: complex, drawings: Drawings) -> Trial:
        """All the slow work: draws, generators, pictures and scenes."""
        schedule, paradigm = self._schedule, self._schedule.paradigm
        values = schedule.next_values() | {"(mouse)": mouse}
        scope = Scope(paradigm, paradigm.phases[schedule.block.phase], values | {DRAW: drawings.draw})
        scope[FIND_FONT] = partial(self._font, scope.paradigm)
        scope[MEDIA_FILES] = self._media_files
        values = packed(values | generate(scope, schedule.key), self._writer.store_asset)
        shown = {name: value for name, value in values.items() if name != "blocks" and name.isidentifier()}
        self.row |= columns(shown, scope.phase.names)
        for name, value in (("correction_x", self._offset.real), ("correction_y", self._offset.imag)):
            self.row.setdefault(name, value)  # A paradigm may have its own use for these names.
        if paradigm.own_exits:
            scope[CONDITIONS] = conditions = RunningConditions(paradigm)
            self._engine["conditions"] = conditions.spans
        trial = Trial(scope, self._timing, self._picture, self._offset)
        self._arrangement = arrange(scope, trial.stage, self._timing)
        self._engine["values"] = values
        return trial

    def _commit(self, streams: AttemptStreams) -> None:
        pictures = {name: self._writer.store_picture(pixels) for name, pixels in self._pictures.items()}
        self._store_files(pictures)
        samples = {"samples": self._as_array(streams.samples), "between": self._as_array(streams.between)}
        if streams.samples and self._schedule.block_scope().phase.spec.design.continuous:
            self._engine["tracker_span"] = [streams.samples[end][TRACKER_TIME] for end in (0, -1)]
        rows = vars(streams) | samples | {"states": state_rows(self.trial) if self.trial else []}
        rows |= self._arrangement.streams() | {"areas": self._areas.areas(self._writer.store_asset)}
        if playback := self.trial and self.trial.playback:
            messages = sorted([*playback.messages, *self._slips], key=itemgetter(0))
            rows |= {"messages": messages, "video": playback.frames}
        self._writer.commit_attempt(self.row, rows, {"finished": False, "pictures": pictures} | self._engine)

    def _store_files(self, pictures: dict[str, str]) -> None:
        files = [self._writer.store_file(each.file, each.stored_as) for each in self._media_files.media_files.values()]
        if files:
            self._engine["media_files"] = self._media_files.stored(self._writer.store_asset)
        if stored := [*files, *filter(self._writer.is_in_store, pictures.values())]:
            self._engine[STORED] = stored

    def _as_array(self, samples: list[Sample]) -> np.ndarray:
        width = len(self._writer.channels)
        rows = starmap(struct.Struct(f"{width}d").pack, samples)  # Twice as quick as NumPy's own ways.
        return np.frombuffer(b"".join(rows)).reshape(-1, width)

    def _play(self, trial: Trial, loop: FrameLoop, pace: TrialByTrial, streams: AttemptStreams) -> None:
        row = self.row
        for watcher in loop.watchers:
            watcher.before_trial(trial, self._schedule)
        scenes = [trial.rest, *trial.previews] if trial.rest.items else trial.previews
        for watcher in loop.watchers:
            scenes = [watcher.decorate(scene, trial) for scene in scenes]
        loop.display.prepare(scenes)
        watchers = loop.watchers
        loop.watchers = [*watchers, self._areas]
        if self._writer.durable and trial.scope.phase.spec.update:
            loop.watchers.append(_FeedbackLog(self._writer, row))
        gc.collect()
        loop.display.takes_text = bool(trial.sheets)
        try:
            pace.play(trial, row, streams)
            loop.tracker.confirm_trial()
        finally:
            loop.watchers, loop.display.takes_text = watchers, False
            now = loop.display.clock.now()
            self._slips = [(time, f"{name}.slip {ms:.1f}", now) for time, name, ms in loop.display.sound_slips()]

    def _font(self, paradigm: Paradigm, name: str) -> Font:
        return self._fonts.setdefault(name, paradigm.font(name))

    def _picture(self, name: str) -> np.ndarray:
        self._pictures[name] = read_picture(self._schedule.paradigm.file(name))
        return self._pictures[name]


class _FeedbackLog(Watcher):
    """Where trials build on each other, even a killed run must tell what the participant chose and was then shown.

    It writes only once an answer is in and nothing more is awaited, so that no timing that matters can suffer.
    """

    def __init__(self, writer: RunWriter, row: Values) -> None:
        self._writer, self._row = writer, row

    def refreshed(self, trial: Trial, time: float, new_state: bool) -> None:
        if not new_state or not trial.visit.state or not all(exit.spec.by_time for exit in trial.visit.exits):
            return
        if any(visit.taken and not visit.taken.spec.by_time for visit in trial.visits):
            so_far = measures_so_far(trial)
            onset = f"{trial.visit.name}_onset"
            self._writer.note_progress(self._row | so_far | {onset: so_far.get(onset) or time})


def measures_so_far(trial: Trial) -> Values:
    """The columns of a trial that has not ended, without a verdict. Arrays are not kept."""
    try:
        found = measures(trial, lambda _: "")
    except Mistake:  # A formula needs what has not happened yet.
        return {}
    return {name: cell for name, cell in found.items() if name not in ("valid", "failure")}


def measures(trial: Trial, store: Callable[[np.ndarray], str] | None = None) -> Values:
    """The columns that come from running a trial."""
    scope = trial.scope
    recorded = packed({name: scope[name] for name in scope.phase.spec.record}, store)
    first_starts = {visit.name: visit.start for visit in reversed(trial.visits)}
    markers = {visit.name: visit.marker for visit in reversed(trial.visits)}
    return {
        "valid": trial.failure is None,
        "failure": trial.failure,
        **columns(recorded, scope.phase.names),
        **{f"{name}_onset": first_starts.get(name) for name in [*scope.phase.spec.trial, END]},
        **_of_exits(trial),
        **{f"{name}_marker": markers.get(name) for name, state in scope.phase.spec.trial.items() if state.marker},
        "missed_refreshes": trial.missed_refreshes,
        "longest_gap": trial.gaze.longest_gap,
        "lost_samples": trial.gaze.lost_samples,
    }


def _of_exits(trial: Trial) -> Values:
    """The columns that ways out record by themselves, each from the first time that it was taken."""
    states = trial.scope.phase.spec.trial.items()
    cells: Values = {f"{name}_{each}": None for name, state in states for exit in state.until for each in exit.columns}
    for visit, following in reversed(list(pairwise(trial.visits)) if cells else []):
        if (exit := visit.taken) and visit.detected_at is not None and following.start is not None:
            names = (f"{visit.name}_{column}" for column in exit.spec.columns)
            cells |= zip(names, exit.spec.cells(exit, visit.detected_at, following.start))
    return cells


def state_rows(trial: Trial) -> list[tuple[Any, ...]]:
    return [
        (visit.name, visit.start, visit.end, visit.detected_at, visit.taken and visit.taken.number + 1)
        for visit in trial.visits
    ]
