"""A few of a session's displays with the fixations on them, for the report's scan paths and heat maps."""

import zlib
from collections import defaultdict

import numpy as np
import pandas as pd

from ..sessions.description import Description, Exit, Phase
from ..sessions.reader import Session
from .areas import Areas, rows_of
from .choices import Choices
from .drift import attempt_offsets
from .scans import Scans, cut_to

DISPLAYS, DISPLAY_FIXATIONS = "displays", "display_fixations"
MOST_TRIALS = 10  # Of one display in one session, since a model need not detect events for anything else.
LONGEST_FEEDBACK = 3000  # ms


def display_tables(session: Session, most: int) -> dict[str, pd.DataFrame]:
    """The areas of at most so many displays, and the fixations on each. Sessions that share displays choose alike."""
    valid = [row["attempt"] for row in session.attempts if row["valid"] and not row["practice"]]
    # Areas that were not stored come from a replay, which takes long.
    part = session.only(valid if "areas" in session.meta["streams"] else valid[:MOST_TRIALS])
    if not most or (table := _without_asides(part)).empty:
        return {}
    areas, pictures = Areas.of(table), table["picture"].to_numpy(object)
    showings = defaultdict[int, dict[int, tuple[np.ndarray, float, float]]](dict)
    for attempt, rows in table.groupby("attempt").indices.items():
        shown, start, end = _main_display(areas[rows], pictures[rows])
        showings[_key(areas[rows[shown]], pictures[rows[shown]])][attempt] = rows[shown], start, end
    chosen = {attempt: key for key in sorted(showings)[:most] for attempt in list(showings[key])[:MOST_TRIALS]}
    fixations, drawn = [], {}
    for scan in Scans(session.only(chosen), Choices()).each(attempt_offsets(session)):
        rows, start, end = showings[key := chosen[scan.attempt]][scan.attempt]
        own, shown = cut_to(rows_of(scan.fixations, np.isfinite(scan.fixations["x"])), start, end), areas[rows]
        if key not in drawn:
            drawn[key] = table.iloc[rows].assign(display=key)
        # As shares of the display, because imports can differ a little in their pixels per degree.
        left, bottom = shown.left.min(), shown.bottom.min()
        across, up = max(shown.right.max() - left, 1e-3), max(shown.top.max() - bottom, 1e-3)
        places = {"across": (own["x"] - left) / across, "up": (own["y"] - bottom) / up}
        places["line_up"] = (own["line_y"] - bottom) / up
        fixations.append(pd.DataFrame({"display": key, "attempt": scan.attempt, "duration": own["duration"], **places}))
    tables = {
        DISPLAYS: pd.concat(drawn.values()).drop(columns=["start", "end"]),
        DISPLAY_FIXATIONS: pd.concat(fixations),
    }
    tables[DISPLAYS]["points"] = [" ".join(map(str, points)) for points in tables[DISPLAYS]["points"]]
    return {name: each.assign(folder=session.path.name).reset_index(drop=True) for name, each in tables.items()}


def _without_asides(session: Session) -> pd.DataFrame:
    """Its areas, but for forms and feedback: where gaze was on those is not what the study is about."""
    table, description = session.areas, session.description
    asides = {name: _asides(description.owner(name), phase) for name, phase in description.phases.items()}
    if table.empty or not any(asides.values()):
        return table
    of_attempt = {row["attempt"]: asides.get(row.get("phase", ""), {}) for row in session.attempts}
    rows = zip(table["attempt"], table["source"], table["end"] - table["start"])
    return table[np.array([time > of_attempt[attempt].get(name.partition(".")[0], -1) for attempt, name, time in rows])]


def _asides(description: Description, phase: Phase) -> dict[str, float]:
    """For each, the longest time on the screen in which it is one.

    Feedback is a text that is worded from the trial's results, or a brief one that only follows its last response.
    """
    states = list(phase.states.values())
    responses = [place for place, state in enumerate(states) if any(map(_is_response, state.exits))]
    before = {name for state in states[: max(responses, default=len(states)) + 1] for name in state.show}
    results = {name for name, column in phase.columns.items() if column.origin == "record"} | set(phase.states)
    asides = {}
    for name, stimulus in description.stimuli.items():
        tells_result = any(used.partition(".")[0] in results and not used.endswith(".start") for used in stimulus.uses)
        if stimulus.type in ("form", "entry") or (stimulus.type == "text" and tells_result):
            asides[name] = np.inf
        elif stimulus.type == "text" and name not in before:
            asides[name] = LONGEST_FEEDBACK
    return asides


def _is_response(exit: Exit) -> bool:
    return not exit.fail and exit.event not in ("time", "gaze")


def _main_display(areas: Areas, pictures: np.ndarray) -> tuple[np.ndarray, float, float]:
    """A row for each area that was on with the picture or text shown longest, and from when to when that was.

    Without either, it is all of them. What moves is given where it began.
    """
    start, end = areas.start.min(), areas.end.max()
    if (is_rich := areas.is_part | (pictures != "")).any():
        main = np.flatnonzero(is_rich)[np.argmax((areas.end - areas.start)[is_rich])]
        own = areas.identity == areas.identity[main]
        start, end = areas.start[own].min(), areas.end[own].max()
    rows = np.flatnonzero((areas.start < end) & (areas.end > start) & (areas.kind != "character"))
    rows = rows if len(rows) else np.arange(len(areas))
    return np.sort(rows[np.unique(areas.identity[rows], return_index=True)[1]]), start, end


def _key(areas: Areas, pictures: np.ndarray) -> int:
    """The same for displays that look alike. Words tell a text, wherever a rig put them."""
    middles = np.round([areas.left + areas.right, areas.top + areas.bottom]) // 2
    places = np.where(areas.is_part | (areas.kind == "picture"), 0, middles).astype(int)
    return zlib.crc32(repr((areas.label.tolist(), pictures.tolist(), places.tolist())).encode())
