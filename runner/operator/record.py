"""What the page shows of the session so far. It is read from the session's own files, at no cost to the loop."""

import json
from collections import Counter
from itertools import pairwise
from pathlib import Path
from statistics import mean, median
from typing import Any

from ...analysis import session_format as layout
from ...analysis.session_format import Record

_LATEST = ("run", "calibration", "drift_check")


class SessionRecord:
    """It follows the files as they grow, and reads each line once."""

    def __init__(self, session: Path) -> None:
        self._meta, self._runs = layout.read_meta(session), layout.run_folders(session)
        self._read: Counter[Path] = Counter()
        self._failures: Counter[str] = Counter()
        self._counts: Counter[str] = Counter()
        self._ends: list[float] = []
        self._latest: dict[str, Record] = {}
        self._notes: list[Record] = []
        self._warnings: dict[str, str] = {}
        self._paused = False
        self._last: Record | None = None

    def summary(self, remaining: int | None) -> dict[str, Any]:
        """`remaining` is the number of trials in the queue, with practice."""
        for run in self._runs:
            for attempt in self._new_lines(run / layout.TRIALS):
                self._count(attempt, current=run == self._runs[-1])
            for event in self._new_lines(run / layout.LOG):
                self._note(event, current=run == self._runs[-1])
        meta, counts = self._meta, self._counts
        planned = min(meta["trials_planned"], self._latest.get("run", {}).get("max_trials") or 10**9)
        if remaining is not None and planned < meta["trials_planned"]:
            remaining = min(remaining, planned - counts["valid"])
        return {
            "title": meta["paradigm"].get("title") or meta["paradigm"].get("name"),
            **{key: meta[key] for key in ("participant", "session", "source")},
            **{key: counts[key] for key in ("valid", "attempts", "missed", "attempts_with_missed")},
            "planned": planned,
            "seconds_left": self._seconds_for(remaining),
            "failures": self._failures.most_common(),
            "last": self._last,
            "paused": self._paused,
            "calibration": self._latest.get("calibration"),
            "drift_check": self._latest.get("drift_check"),
            "notes": self._notes[-20:],
            "warnings": list(self._warnings.values()),
        }

    def _seconds_for(self, trials: int | None) -> float | None:
        """At this run's pace and the session's share of repeats, without breaks."""
        cycles = [later - earlier for earlier, later in pairwise(self._ends[-200:])]
        if not cycles or trials is None:
            return None
        longest = 3 * median(cycles)
        attempts_each = (self._counts["attempts"] + 1) / (self._counts["settled"] + 1)
        return max(trials, 0) * attempts_each * mean(cycle for cycle in cycles if cycle <= longest) / 1000

    def _count(self, attempt: Record, *, current: bool) -> None:
        missed = attempt.get("missed_refreshes") or 0
        self._counts.update(
            attempts=1,
            valid=int(attempt["valid"] and not attempt["practice"]),
            settled=int(attempt["engine"].get("repeat_at", 0) is None),
            missed=missed,
            attempts_with_missed=int(missed > 0),
        )
        self._failures.update([attempt["failure"]] if attempt["failure"] else [])
        self._last = {key: attempt[key] for key in ("attempt", "failure")}
        if current and attempt.get("end_onset"):
            self._ends.append(attempt["end_onset"])

    def _note(self, event: Record, *, current: bool) -> None:
        kind = event["kind"]
        if kind == "note":
            self._notes.append(event)
        if not current:
            return
        if kind in _LATEST:
            self._latest[kind] = {key: value for key, value in event.items() if key != "targets"}
        elif kind in ("pause", "pause_ended"):
            self._paused = kind == "pause"
        elif kind == "markers_lost":
            self._warnings[event["port"]] = f"Attempt {event['attempt']} lost markers on the {event['port']}."
        elif kind == "link_losses":
            self._warnings[kind] = f"Attempt {event['attempt']} lost data on the tracker's link."

    def _new_lines(self, path: Path) -> list[Record]:
        with path.open("rb") as file:
            file.seek(self._read[path])
            *lines, _unfinished = file.read().split(b"\n")
        self._read[path] += sum(len(line) + 1 for line in lines)
        return [json.loads(line) for line in lines]
