"""Each attempt's events within a period, ready to be held against its areas. Our sessions and imports go alike."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import DataError
from ..events import METHODS
from ..sessions.channels import deciding_eye
from ..sessions.reader import Gaze, Session
from ..sessions.types import Row
from ..words import listed, suggestion
from .areas import Areas, Columns, is_chosen, rows_of
from .choices import TRACKER, Choices, Level
from .cleaning import cleaned
from .events import SessionEvents, session_events, tracker_events
from .lines import IN_DOUBT, are_in_doubt
from .microsaccades import MICROSACCADES
from .moments import find_moments
from .reading import Text, on_lines, texts_of
from .visits import Visits

EVENT_COLUMNS = ["kind", "start", "end", "duration", "x", "y", "start_x", "start_y", "end_x", "end_y"]
EVENT_COLUMNS += ["amplitude", "direction", "peak_speed", "first", "last"]
NO_GAZE = "has no gaze, so its areas have no measures"
NO_EVENTS = "has no events of the tracker's own, so its areas have no measures"


@dataclass
class Scan:
    """One eye in one attempt. Positions have the tracker's `offset` taken off."""

    attempt: int
    eye: str
    detector: str
    start: float
    end: float
    offset: complex
    events: Columns
    """All of the attempt's, as they were detected."""
    fixations: Columns
    """With pursuit. They are cleaned, put on their lines, and cut to the period."""
    cleaned_away: int
    rows: np.ndarray
    """Of `session.areas`, those shown in the period."""
    texts: list[Text]
    gaze: Gaze | None

    @property
    def has_gaze(self) -> bool:
        events = self.events
        overlaps = (events["end"] >= self.start) & (events["start"] < self.end)
        return bool(
            (overlaps & (events["kind"] != "lost") & (events["kind"] != "blink") & (events["holds_blink"] != 1)).any()
        )

    @property
    def zero(self) -> float:
        """When the period began. Without one, that is when the attempt's gaze does."""
        return self.start if np.isfinite(self.start) or not len(self.events["start"]) else self.events["start"].min()

    @property
    def close(self) -> float:
        """When the period ended. Without an end, that is when the attempt's gaze does."""
        stops = self.events["start"] + self.events["duration"]
        return self.end if np.isfinite(self.end) or not len(stops) else max(stops.max(), self.start)


class Scans:
    """Goes through a session's attempts. `problems` gains (attempt, what) for each one that lacks something.

    `events` are the session's, if they have been detected already as the choices ask.
    """

    def __init__(self, session: Session, choices: Choices, events: SessionEvents | None = None) -> None:
        check_detector(choices.events)
        self.session, self.choices, self.problems = session, choices, list[tuple[int, str]]()
        self.areas = Areas.of(session.areas)
        if choices.eye and choices.eye not in eyes_of(session):
            raise DataError(
                f"{session.path} has no {choices.eye} eye. Its eyes are: {listed(eyes_of(session)) or 'none'}"
            )
        self._has_samples = choices.eye in (None, *session.eyes)
        if choices.events == TRACKER or not self._has_samples:
            events = SessionEvents(tracker_events(session, choices.eye), False)
        self.detected = events or session_events(session, choices.pursuit, method=choices.events, eye=choices.eye)
        self._chosen: dict[Level, np.ndarray] = {}

    def each(self, offsets: pd.DataFrame, *, with_gaze: bool = False) -> Iterator[Scan]:
        """Those in which the period occurs. `offsets` are the `attempt_offsets` of the whole session."""
        session, choices = self.session, self.choices
        shifts = (offsets["x"] + 1j * offsets["y"]).to_dict()
        area_rows, periods = session.areas.groupby("attempt").indices, self._periods()
        glides = any("pursuit" in events["kind"].to_numpy() for events in self.detected.by_attempt.values())
        gazes = session.gaze(choices.eye) if self._has_samples and (with_gaze or glides) else iter(())
        coming = next(gazes, None)
        for row in session.attempts:
            attempt, gaze, offset = row["attempt"], None, shifts[row["attempt"]]
            if coming and coming.attempt == attempt:
                gaze = coming._replace(x=coming.x - offset.real, y=coming.y - offset.imag)
                coming = next(gazes, None)
            if attempt not in periods:
                continue
            start, end = periods[attempt]
            eye, detector, events = self._events(row)
            for name in ("", "start_", "end_"):
                events |= {f"{name}x": events[f"{name}x"] - offset.real, f"{name}y": events[f"{name}y"] - offset.imag}
            rows = area_rows.get(attempt, np.empty(0, int))
            areas = self.areas[rows]
            found = rows_of(events, (events["kind"] == "fixation") | (events["kind"] == "pursuit"))
            fixations, texts = cleaned(found, choices), texts_of(areas)
            fixations |= on_lines(fixations, areas, texts if choices.lines else [])
            gone, rows = len(found["x"]) - len(fixations["x"]), rows[(areas.start < end) & (areas.end > start)]
            fixations = cut_to(fixations, start, end)
            scan = Scan(attempt, eye, detector, start, end, offset, events, fixations, gone, rows, texts, gaze)
            if not scan.has_gaze:
                self.problems.append((attempt, NO_GAZE if detector or choices.events != TRACKER else NO_EVENTS))
            if are_in_doubt(fixations["line_doubt"]):
                self.problems.append((attempt, IN_DOUBT))
            yield scan

    def visits(self, scan: Scan, level: Level) -> Visits:
        if level not in self._chosen:
            self._chosen[level] = is_chosen(self.session.areas, level)
        areas = self.areas[scan.rows[self._chosen[level][scan.rows]]]
        characters = self.areas[scan.rows[self.areas.kind[scan.rows] == "character"]]
        return Visits(scan.fixations, areas, scan.texts, scan.zero, characters, scan.gaze)

    def _periods(self) -> dict[int, tuple[float, float]]:
        session, period = self.session, self.choices.period
        whole = pd.Series(np.inf, [row["attempt"] for row in session.attempts])
        starts = find_moments(session, period.start) if period.start else -whole
        ends = find_moments(session, period.end, starts) if period.end else whole
        after = f" after {period.start!r}" * bool(period.start)
        for attempt in whole.index[starts.isna() | ends.isna()]:
            lacks = repr(period.start) if np.isnan(starts[attempt]) else f"{period.end!r}{after}"
            self.problems.append((attempt, f"has no {lacks}, so it has no period to measure"))
        return {each: span for each, span in zip(whole.index, zip(starts, ends)) if not np.isnan(span).any()}

    def _events(self, row: Row) -> tuple[str, str, Columns]:
        """The eye, the detector, and its events."""
        table = self.detected.by_attempt.get(row["attempt"])
        eye = self.choices.eye or deciding_eye(self.session.meta, row) or ""
        if table is None:
            return eye, "", _columns(pd.DataFrame(columns=EVENT_COLUMNS))
        if "holds_blink" in table:  # Only the tracker's own events have it.
            return table["eye"].iloc[0], TRACKER, _columns(table)
        return eye, self.choices.events, _columns(table)


def eyes_of(session: Session) -> list[str]:
    """Those that have samples, or in an import at least the tracker's events."""
    has_events = "tracker_events" in session.meta["streams"]
    return sorted({*session.eyes, *(session.tracker_events["eye"].unique() if has_events else ())})


def check_detector(name: str) -> None:
    if name not in (known := [*METHODS, MICROSACCADES, TRACKER]):
        raise DataError(f"events: there is no method {name!r}.{suggestion(name, known)}")


def cut_to(events: Columns, start: float, end: float) -> Columns:
    """The part of each event that lies in the period. `cut` marks those that reached beyond it."""
    events = rows_of(events, (events["end"] >= start) & (events["start"] < end))
    before, after = (start - events["start"]).clip(0), (events["start"] + events["duration"] - end).clip(0)
    return events | {
        "start": np.maximum(events["start"], start),
        "end": np.minimum(events["end"], end),
        "duration": events["duration"] - before - after,
        "cut": before + after > 0,
    }


def _columns(events: pd.DataFrame) -> Columns:
    columns = {name: events[name].to_numpy(object if name == "kind" else float) for name in EVENT_COLUMNS}
    return columns | {
        name: events[name].to_numpy(float) if name in events else columns["x"] * np.nan
        for name in ("pupil", "holds_blink")  # Only the tracker gives these.
    }
