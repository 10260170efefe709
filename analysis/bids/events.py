"""A run's events: a row for each attempt with its variables, and one for each state, sound, key and click."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ..measures.moments import trial_messages
from ..report import defused
from ..sessions.reader import Session
from ..sessions.types import Record

_OURS = {
    "onset": {
        "Description": "From a scan's first kept volume, or else the run's first sample, or else its first event",
        "Units": "s",
    },
    "duration": {"Description": "A state lasts until the refresh that shows the next", "Units": "s"},
    "trial_type": {
        "Description": "The kind of event",
        "Levels": {
            "attempt": "An attempt at a trial, valid or not. These rows have the trial's variables",
            "state": "A state of the trial, from the refresh that first showed it. In a scan it has them too",
            "sound": "A sound or video started, reached a named moment, ended, stopped or slipped, as it was heard",
            "key": "A key was pressed",
            "click": "A mouse button was pressed",
            "recording": "The start of a run that holds no trial",
            "note": "A note by the operator",
        },
    },
    "value": {"Description": "The state's name, the sound's message, the key, the button, or the note's text"},
    "attempt": {"Description": "Counts up through the session, and joins an attempt's rows"},
}
_KNOWN = {
    "phase": {"Description": "The part of the paradigm"},
    "block": {"Description": "Counts from 1 within a phase; practice is block 0"},
    "planned": {"Description": "The trial's place in its block's plan, which its repeats share"},
    "trial": {"Description": "One more than the block's valid trials so far"},
    "slot": {"Description": "The participant's counterbalancing slot"},
    "practice": {"Description": "Whether it was practice"},
    "valid": {"Description": "Whether the attempt counted when it ran. No later exclusion is applied"},
    "failure": {"Description": "Why it did not count"},
    "missed_refreshes": {"Description": "Refreshes that were missed in the attempt"},
    "longest_gap": {"Description": "The longest stretch without gaze on the link", "Units": "ms"},
    "lost_samples": {"Description": "Samples on the link without a position"},
    "correction_x": {"Description": "Taken off gaze before the attempt judged it, rightward", "Units": "degree"},
    "correction_y": {"Description": "Taken off gaze before the attempt judged it, upward", "Units": "degree"},
    "scheduled_time": {"Description": "When it was due, from the start of its scan or block", "Units": "ms"},
    "onset_error": {"Description": "How much later than that it began", "Units": "ms"},
    "click_x": {"Description": "Rightward from the screen's centre", "Units": "degree"},
    "click_y": {"Description": "Upward from the screen's centre", "Units": "degree"},
}
# BIDS gives these a meaning and units of its own, as columns or as keys of the sidecar.
_RESERVED = {*_OURS, "click_x", "click_y", "response_time", "stim_file", "HED", "channel", "sample"}
_RESERVED |= {"TaskName", "TaskDescription", "Instructions", "StimulusPresentation"}


class EventsFile:
    def __init__(self, session: Session, *, notes: bool) -> None:
        self._description = session.description
        self._units = {
            name: unit.replace("deg", "degree").replace("cpd", "1/degree").replace("m2", "m^2")
            for name, unit in ({} if "recording" in session.meta else session.description.units).items()
        }
        self._imported = "recording" in session.meta
        self._states, self._inputs, self._notes = defaultdict(list), defaultdict(list), defaultdict(list)
        for visit in session.states.itertuples():
            self._states[visit.attempt].append(visit)
        for event in session.inputs[session.inputs["kind"].isin(["key", "click"])].itertuples():
            self._inputs[event.attempt].append(event)
        self._sounds = defaultdict(list)
        for message in () if self._imported else trial_messages(session).itertuples():
            self._sounds[message.attempt].append(message)
        for note in session.log if notes else ():
            if note["kind"] == "note":
                self._notes[max(note["attempt"], 1)].append(note)
        states = [state for phase in session.description.phases.values() for state in phase.states]
        # Their times are on the session's clock, and the states' own rows replace them.
        onsets = {f"{name}_onset" for name in (*states, *session.states["state"].unique(), "end")}
        self._has_scans = bool(session.meta.get("continuous"))
        onsets |= {"scan_start"} if self._has_scans else set()
        names = dict.fromkeys(name for row in session.attempts for name in row)
        self._columns: dict[str, str] = {}
        for name in names:
            if name not in {"participant", "session", "attempt", "engine", *onsets}:
                column = re.sub(r"\W", "_", name)
                while column in _RESERVED or (column != name and column in {*names, *self._columns.values()}):
                    column = f"recorded_{column}"
                self._columns[name] = column

    def of_attempt(self, row: Mapping[str, Any], gaze_times: Any, clock: Callable[[float], float]) -> Iterator[Record]:
        """Rows whose onsets and durations are ms by `clock`. One that a crash broke off has no time."""
        number = row["attempt"]

        def event(kind: str, value: Any, start: float | None, end: float | None) -> Record:
            onset = None if start is None else clock(start)
            duration = None if onset is None or end is None or end != end else max(0.0, clock(end) - onset)
            return {"onset": onset, "duration": duration, "trial_type": kind, "value": value, "attempt": number}

        visits = self._states[number]
        times = [visit.start for visit in visits]
        if self._imported and len(gaze_times):
            times = [gaze_times[0], *times, gaze_times[-1]]
        finished = self._imported or row["engine"].get("finished")
        variables = {column: row.get(name) for name, column in self._columns.items()}
        last = max(times, default=None) if finished else None
        yield event("attempt", None, min(times, default=None), last) | variables
        # A design matrix takes a state's onset and its condition from one row.
        conditions = variables if self._has_scans and "scan_start" in row else {}
        for visit, following in zip(visits, [*visits[1:], None]):
            if self._imported:
                yield event("state", visit.state, visit.start, visit.end)
            elif visit.state != "end":
                yield event("state", visit.state, visit.start, following and following.start) | conditions
        for message in self._sounds[number]:
            yield event("sound", message.text, message.time, message.time) | conditions
        for each in self._inputs[number]:
            place = {"click_x": each.x, "click_y": each.y} if each.kind == "click" else {}
            yield event(each.kind, each.key, each.time, each.time) | place
        for note in self._notes[number]:
            yield event("note", note["text"], None, None)

    def write(self, path: Path, rows: list[Record], origin: float | None, sidecar: Record) -> None:
        timed = sorted((row for row in rows if row["onset"] is not None), key=lambda row: row["onset"])
        origin = origin if origin is not None else timed[0]["onset"] if timed else 0
        seconds = [
            row
            | {
                "onset": round((row["onset"] - origin) / 1000, 6),
                "duration": row["duration"] and round(row["duration"] / 1000, 6),
            }
            for row in timed
        ]
        columns = list(dict.fromkeys(name for row in rows for name in row))
        write_tsv(path, [*seconds, *(row for row in rows if row["onset"] is None)])
        described = {column: self._describe(name) for name, column in self._columns.items()} | _OURS
        write_json(path.with_suffix(".json"), sidecar | {name: described.get(name) or _KNOWN[name] for name in columns})

    def _describe(self, name: str) -> Record:
        if name in _KNOWN and not (self._imported and name in ("trial", "planned", "slot", "phase")):
            return _KNOWN[name]
        description = f"The variable `{name}` of the {'imported recording' if self._imported else 'paradigm'}"
        column = None if self._imported else self._description.columns.get(name)
        if column and column.origin in ("draw", "record"):
            description += f", {'set' if column.origin == 'draw' else 'recorded'} as: {column.formula}"
        return {"Description": description} | ({"Units": self._units[name]} if name in self._units else {})


def write_tsv(path: Path, rows: list[Record]) -> None:
    # As objects, so that a whole number beside a missing one stays whole.
    table = pd.DataFrame(rows, dtype=object)
    lines = [table.columns, *table.itertuples(index=False)]
    path.write_bytes("".join("\t".join(map(_cell, line)) + "\n" for line in lines).encode(errors="replace"))


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return "n/a" if value is None or value != value else str(value)
    text = defused(" ".join(value.split()))
    return '"{}"'.format(text.replace('"', '""')) if '"' in text else text or "n/a"


def write_json(path: Path, content: Record) -> None:
    known = {key: value for key, value in content.items() if value is not None and value != ""}
    path.write_text(json.dumps(known, indent=2, ensure_ascii=False) + "\n", encoding="utf-8", newline="\n")
