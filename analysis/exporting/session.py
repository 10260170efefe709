"""One session's rows of every table, written to files of their own so that no study has to fit in memory."""

from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import DataError
from ..measures.areas import Columns, chosen_areas
from ..measures.choices import TRACKER, Choices, Level
from ..measures.courses.repaired import RepairedPupil
from ..measures.drift import attempt_offsets
from ..measures.microsaccades import MICROSACCADES, session_microsaccades
from ..measures.moments import trial_messages
from ..measures.problems import area_notes, area_problems, problem_table
from ..measures.scans import Scan, Scans, eyes_of
from ..sessions.reader import Session
from ..study.exclusions import Exclusions
from ..study.selection import usable
from .rows import as_arrow, event_rows, microsaccade_rows, sample_rows

PERIOD = ["period_start", "period_end"]


class Request(NamedTuple):
    choices: Choices
    level: Level
    both_eyes: bool
    samples: bool
    bin: float | None


@dataclass
class Part:
    """`folder` has NAME.arrow for each table that has rows, with `attempt` in place of the trial's variables."""

    folder: Path
    attempts: pd.DataFrame
    damage: list[str]
    problems: pd.DataFrame = field(default_factory=pd.DataFrame)
    notices: list[str] = field(default_factory=list)
    area_notes: list[str] = field(default_factory=list)
    """What its import said of areas."""
    filled: dict[str, set[str]] = field(default_factory=dict)
    """For each of those tables, the columns that have a value."""
    measured: bool = False
    """Whether the period occurs in any attempt."""
    cleaned_away: int = 0
    renamed: dict[str, str] = field(default_factory=dict)
    """The variables that were called as the columns of the period are."""


def free_name(name: str, taken: list[str]) -> str:
    return free_name(f"trial_{name}", taken) if name in taken else name


def export_session(stored: Session, exclusions: Exclusions, request: Request, folder: Path) -> Part | str:
    """Or why the session cannot be used."""
    try:
        session = exclusions.apply(usable(replace(stored)))[0]  # A copy, so that its tables are not kept.
    except DataError as error:
        return str(error)
    if request.choices.events == TRACKER and session.attempts and session.tracker_events.empty:
        raise DataError(f"{session.path} has no events from an EyeLink. Leave out `--events tracker` to detect them.")
    folder.mkdir()
    part = Part(folder, session.trials, [str(each) for each in session.damage])
    with ExitStack() as stack:
        _Export(session, request, part, stack).run()
    return part


class _Export:
    def __init__(self, session: Session, request: Request, part: Part, stack: ExitStack) -> None:
        self._session, self._request, self._part, self._stack = session, request, part, stack
        self._writers: dict[str, pa.ipc.RecordBatchStreamWriter] = {}
        self._periods: dict[int, tuple[float, float, float, float]] = {}

    def run(self) -> None:
        session, request, part = self._session, self._request, self._part
        eyes = eyes_of(session)
        problems = list(area_problems(session, chosen_areas(session.areas, request.level)))
        for eye in eyes if request.both_eyes and eyes else [request.choices.eye]:
            problems += self._export_eye(Scans(session, replace(request.choices, eye=eye)))
        periods = pd.DataFrame.from_dict(self._periods, "index", float, ["start", "end", *PERIOD])
        self._write("messages", _messages(session, periods))
        if request.choices.events == MICROSACCADES:
            for attempt, table, _, _ in session_microsaccades(session.only(self._periods), overshoots=True):
                start, end, *_ = self._periods[attempt]
                self._write(
                    "microsaccades", microsaccade_rows(attempt, table[table["start"].between(start, end, "left")])
                )
        bounds = periods.reindex(part.attempts["attempt"]).replace([-np.inf, np.inf], np.nan)
        part.renamed = {name: free_name(name, list(part.attempts)) for name in PERIOD if name in part.attempts}
        part.attempts = part.attempts.rename(columns=part.renamed)
        part.attempts[PERIOD] = bounds[PERIOD].to_numpy()
        part.problems, part.measured = problem_table(session, problems), bool(self._periods)
        part.area_notes = [f"{session.path.name}: {note}" for note in area_notes(session)]
        if len(eyes) > 1 and not (request.both_eyes or request.choices.eye):
            part.notices.append(
                "Two eyes were recorded. Each trial is measured once, on the gaze that the column `eye` names. "
                "`--eye both` gives rows for each eye."
            )

    def _export_eye(self, scans: Scans) -> list[tuple[int, str]]:
        session, request, part = self._session, self._request, self._part
        tables = defaultdict[str, list[Columns]](list)
        pupils, repaired = session.stretches_of(scans.choices.eye, ["pupil"]), RepairedPupil(session, scans.choices.eye)
        for scan in scans.each(attempt_offsets(session, scans.choices.eye), with_gaze=request.samples):
            self._periods[scan.attempt] = scan.start, scan.end, scan.zero, scan.close
            part.cleaned_away += scan.cleaned_away
            visits = scans.visits(scan, request.level)
            pupil = np.empty(0)
            if scan.gaze or scan.detector not in (TRACKER, ""):
                pupil = next(values[1] for attempt, values in pupils if attempt == scan.attempt)
            for name, rows in event_rows(scan, visits, pupil).items():
                tables[name].append(_of(scan, rows))
            if scan.detector == TRACKER and request.choices.events != TRACKER:
                scans.problems.append((scan.attempt, "has no samples, so it has the tracker's own events"))
            if request.samples and scan.gaze:
                sizes = {"pupil": pupil, "pupil_repaired": repaired.at(scan.attempt, scan.gaze.time)}
                self._write("samples", _of(scan, sample_rows(scan, scan.gaze, sizes, visits.areas, request.bin)))
        for name, pieces in tables.items():
            self._write(name, {column: np.concatenate([piece[column] for piece in pieces]) for column in pieces[0]})
        if scans.detected.pursuit_is_guessed:
            part.notices.append(
                f"In {session.path.name} gaze glides as if something moved, so fixations.csv has pursuit as well. "
                "That is a guess, which --pursuit or --no-pursuit settles."
            )
        return scans.problems

    def _write(self, name: str, columns: Columns) -> None:
        table = as_arrow(columns)
        if name not in self._writers:
            options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
            file = self._stack.enter_context(pa.OSFile(str(self._part.folder / f"{name}.arrow"), "wb"))
            self._writers[name] = self._stack.enter_context(pa.ipc.new_stream(file, table.schema, options=options))
        self._writers[name].write_table(table)
        if filled := {column for column in columns if table[column].null_count < len(table)}:
            self._part.filled.setdefault(name, set()).update(filled)


def _of(scan: Scan, rows: Columns) -> Columns:
    total = len(next(iter(rows.values())))
    return {"attempt": np.full(total, scan.attempt), "eye": np.full(total, scan.eye or None, object), **rows}


def _messages(session: Session, periods: pd.DataFrame) -> Columns:
    onsets = session.states[["attempt", "start", "state"]].set_axis(["attempt", "time", "text"], axis=1)
    table = pd.concat([onsets.assign(kind="state"), trial_messages(session).assign(kind="message")])
    bounds = periods.reindex(table["attempt"])
    table = table[table["time"].between(bounds["start"].to_numpy(), bounds["end"].to_numpy())]
    table = table.sort_values(["attempt", "time"], kind="stable")
    return {name: table[name].to_numpy() for name in table}
