"""All that a recording gives, trial by trial, before any of it is written."""

import warnings
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import DataError
from ..recording import Recording, RecordingWarning, read_recording
from ..recording.degrees import HEAD_VIEW
from ..sessions.tracker_events import TrackerEvents
from ..sessions.types import Record
from ..words import some
from .areas import AreaReader, Layout, Setting, places_something
from .files import NamedFiles
from .gaze import gaze_in_degrees, how_to_give_rig
from .mapping import ImportMapping
from .rows import Trial, trial_rows
from .trials import TRIAL_ID, Cut, cut_trials, message_texts

MOST_PROBLEMS = 10  # that the notes name


def open_recording(path: Path, mapping: ImportMapping) -> Recording:
    with warnings.catch_warnings(action="ignore", category=RecordingWarning):  # Its problems become notes.
        return read_recording(path, mapping.encoding)


class Contents:
    def __init__(
        self,
        recording: Recording,
        mapping: ImportMapping,
        screen: Mapping[str, Any] | None,
        folder: Path,
        from_name: dict[str, str],
    ) -> None:
        """`from_name` has the variables that the file's name gives. The mapping's files are in `folder`."""
        self.recording, self._mapping, self._folder = recording, mapping, folder
        self.notes = [f"Not read: {problem}" for problem in recording.problems[:MOST_PROBLEMS]]
        if more := len(recording.problems[MOST_PROBLEMS:]):
            self.notes.append(f"Not read: {more:,} more, which `read_recording` lists in its `.problems`.")
        self.gaze = gaze_in_degrees(recording, screen, mapping, self.notes)
        cuts = cut_trials(recording, mapping, self.notes)
        for cut in cuts:
            cut.variables |= {f"file_{name}" if name in cut.variables else name: v for name, v in from_name.items()}
        events, time = self._events(), np.ascontiguousarray(self.gaze.time)
        self.trials = [self._trial(cut, time, events) for cut in cuts]
        if outside := len(time) - sum(trial.samples.stop - trial.samples.start for trial in self.trials):
            self.notes.append(
                f"{outside} of {len(time)} samples lie outside every trial, and are kept but not analysed."
            )
        if not len(time) and not len(events):
            self.notes.append("The file has no samples or events, so the session has only its trials' variables.")
        bare = [trial for trial in self.trials if trial.events and trial.samples.start == trial.samples.stop]
        if names := some([trial.cut.variables["trial_id"] for trial in bare]):
            self.notes.append(f"There are no samples, so measures come from the tracker's events, in trial {names}.")

    @property
    def message_spans(self) -> list[slice]:
        """In the file's order, from each trial's first message to the next one's. The first takes those before it."""
        firsts = [0, *(trial.cut.first_message for trial in self.trials[1:]), len(self.recording.messages)]
        return [slice(*pair) for pair in pairwise(firsts)]

    def rows(self, whose: Record, phases: Sequence[str]) -> list[Record]:
        try:
            return trial_rows(self.trials, whose, self._mapping, self._folder, phases, self.notes)
        except DataError as error:
            raise DataError(f"{self.recording.path}, {error}") from None

    def layouts(self, rows: list[Record]) -> list[Layout]:
        """Each trial's areas and pictures."""
        files = NamedFiles(self.recording.path, [self._folder / each for each in self._mapping.files])
        variables = dict.fromkeys(name for row in rows for name in row)
        reader = AreaReader(files, self._mapping, self._folder, variables, self.notes)
        messages = message_texts(self.recording)
        layouts = [
            reader.read(row, messages[span], self._setting(trial))
            for row, trial, span in zip(rows, self.trials, self._area_spans(messages))
        ]
        self.notes += reader.notes.texts()
        heights = self.recording.events["y"].dropna()
        if len(heights) > 10 and heights.nunique() == 1 and any(layout.areas for layout in layouts):
            self.notes.append(
                "Gaze has no height, as after a horizontal calibration, so it misses areas above and below."
            )
        return layouts

    def _area_spans(self, messages: list[tuple[float, str]]) -> list[slice]:
        """The messages that give each trial's areas. Programs may send those before the message that starts it."""
        spans = self.message_spans
        openings = [trial.cut.first_message for trial in self.trials]
        ids = [place for place, (_, text) in enumerate(messages) if TRIAL_ID.match(text)]
        if ids and self._mapping.trial_starts:  # Then TRIALID still says what belongs together.
            edges, places = [0, *ids, len(messages)], [bisect_right(ids, opening) for opening in openings]
            return [
                slice(
                    span.start if before == place else edges[place], span.stop if after == place else edges[place + 1]
                )
                for span, before, place, after in zip(spans, [None, *places], places, [*places[1:], None])
            ]
        placing = [place for place, (_, text) in enumerate(messages) if places_something(text)]
        if ids or not placing or placing[0] >= openings[0]:
            return spans
        if placing[-1] < openings[-1]:  # They all come ahead of their trials.
            return [slice(*pair) for pair in pairwise([0, *openings])]
        # Some do, so what follows a trial's end is the next one's.
        ends = [self._setting(trial).last for trial in self.trials]
        firsts = [
            next((place for place in range(opening, span.stop) if messages[place][0] > end), span.stop)
            for opening, span, end in zip(openings, spans[:-1], ends)
        ]
        return [slice(*pair) for pair in pairwise([0, *firsts, len(messages)])]

    def _events(self) -> TrackerEvents:
        recording = self.recording
        views = [
            view if block.event_units == block.units else None for block, view in zip(recording.blocks, self.gaze.views)
        ]
        events = TrackerEvents(recording, views)
        if self._mapping.geometry == "rig":
            events.rescale()
        if len(events) and not any(self.gaze.views):
            self.notes.append(
                "The file does not state how many pixels make a degree, so its events have no positions. "
                f"{how_to_give_rig(next(iter(self.gaze.edges), None))}"
            )
        elif len(events) and any(block.event_units != block.units for block in recording.blocks):
            self.notes.append("The tracker's events are in other units than its samples, so they have no positions.")
        return events

    def _trial(self, cut: Cut, time: np.ndarray, events: TrackerEvents) -> Trial:
        samples = slice(*time.searchsorted([cut.start, max(cut.start, cut.end)]).tolist())
        own, stamps = events.rows(cut.start, cut.end, time[samples]), time[samples]
        has_gaze = bool(len(stamps) or own) or not (len(time) or len(events))
        if not self.recording.blocks:
            return Trial(cut, samples, own, None, None, None, has_gaze)
        block = int(self.recording.block_at(stamps[0] if len(stamps) else own[0].start if own else cut.start))
        return Trial(cut, samples, own, block, self.gaze.eyes[block], self.gaze.views[block], has_gaze)

    def _setting(self, trial: Trial) -> Setting:
        time, cut = self.gaze.time[trial.samples], trial.cut
        if trial.block is None or trial.view == HEAD_VIEW:
            return Setting(cut.start, cut.end, None, None)
        ends = [*time[-1:].tolist(), *(event.end for event in trial.events)]
        first = max(cut.start, self.recording.blocks[trial.block].start)
        return Setting(first, max(ends, default=cut.end), trial.view, self.gaze.edges[trial.block])
