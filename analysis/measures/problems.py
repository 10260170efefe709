"""What keeps a trial's areas from being measured, found and put into words."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..recording.degrees import screen_view
from ..sessions.reader import Session
from ..words import some, suggestion
from .choices import Period
from .moments import find_moments, moment_names

MOST_NAMED, MOST_KINDS = 5, 12

_ON_AREAS = re.compile(r"(?<![\w(])areas?\b")  # The word, and no file's name.


def area_problems(session: Session, areas: pd.DataFrame) -> Iterator[tuple[int, str]]:
    """The attempts that lack areas although some were meant, and those with areas that nobody could look at."""
    present = set(areas["attempt"])
    for row in session.attempts if present or area_notes(session) else ():
        if row["attempt"] not in present:
            yield row["attempt"], "has no areas"
    if edges := _screen_edges(session):
        (left, right), (bottom, top) = edges
        x, y = (areas["left"] + areas["right"]) / 2, (areas["top"] + areas["bottom"]) / 2
        is_seen = x.between(left, right) & y.between(bottom, top)
        ever = is_seen.groupby([areas[name] for name in ("attempt", "source", "area")], sort=False).any()
        for attempt, names in ever[~ever].index.to_frame(index=False).groupby("attempt")["area"]:
            yield attempt, f"has an area outside the screen ({some(list(names), MOST_NAMED)})"


def area_notes(session: Session) -> list[str]:
    """What the import said of areas, without what `area_problems` finds anew."""
    notes = session.meta.get("recording", {}).get("notes", ())
    return [note for note in notes if _ON_AREAS.search(note) and "outside the screen" not in note]


def problem_table(session: Session, problems: list[tuple[int, str]]) -> pd.DataFrame:
    """With each trial's own ID, if it came from another program."""
    names = {row["attempt"]: row.get("trial_id") for row in session.attempts}
    who = str(session.meta["participant"]), session.meta["session"]
    rows = [(*who, attempt, names[attempt], problem) for attempt, problem in sorted(set(problems))]
    table = pd.DataFrame(rows, columns=["participant", "session", "attempt", "trial_id", "problem"])
    return table.astype({"participant": "str", "session": int, "attempt": int, "trial_id": "str", "problem": "str"})


def in_words(problems: pd.DataFrame) -> list[str]:
    """A sentence for each kind of problem, which names its first trials."""
    sentences = []
    for problem, rows in problems.groupby("problem", sort=False):
        trials = [
            f"sub-{participant}_ses-{session} attempt {attempt}" + f" (trial {trial})" * pd.notna(trial)
            for participant, session, attempt, trial, _ in rows.itertuples(index=False)
        ]
        subject = "1 trial" if len(trials) == 1 else f"Each of {len(trials):,} trials"
        sentences.append(f"{subject} {problem}: {some(trials, MOST_NAMED)}.")
    if len(sentences) > MOST_KINDS:
        return [*sentences[:MOST_KINDS], f"There are {len(sentences) - MOST_KINDS} more problems."]
    return sentences


def unknown_period(period: Period, sessions: list[Session]) -> str:
    """Why no trial at all has this period."""
    for name in filter(None, period):
        if all(find_moments(session, name).isna().all() for session in sessions):
            advice = suggestion(name, moment_names(sessions[0])) or " Without a period, messages.csv lists them."
            return f"The period never occurs: no trial has a state or message {name!r}.{advice}"
    return f"The period never occurs: in no trial does {period.end!r} come after {period.start!r}."


def _screen_edges(session: Session) -> tuple[np.ndarray, np.ndarray] | None:
    """The least and greatest x and y, in deg."""
    if half := session.meta.get("recording", {}).get("half_screen"):
        return np.array([-half[0], half[0]]), np.array([-half[1], half[1]])
    if not (screen := session.meta.get("screen")):
        return None
    columns, rows = screen["resolution"]
    return screen_view(screen).degrees(np.array([0, columns]), np.array([rows, 0]))
