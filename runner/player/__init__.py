"""One page that plays any attempt of a session. docs/replay.md describes it."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd

from ...analysis.methods.apparatus import stand_in
from ...analysis.pipeline.workers import Progress, run_jobs
from ...analysis.sessions.format import refuse_inside_session
from ...analysis.sessions.reader import Session, load_session, load_study
from ...analysis.sessions.types import Record
from ...analysis.study.files import REJECTIONS, RULES, find_file
from ...analysis.study.ledger import excluded_participants
from ...hardware.geometry import Projection
from ...hardware.rig import Screen
from ..errors import UserError
from ..replay import Stored, paradigm_of, stored_attempts
from ..run.frame_loop import AttemptStreams
from .film import Film
from .gallery import Gallery
from .scenery import Scenery, fixation_points
from .tracks import attempt_entry

MARK = '<meta name="generator" content="Oculab replay">'
LARGEST_PAGE = 300_000_000  # bytes; a browser holds no text of over about 500 MB
ATTEMPTS_A_JOB, MOST_JOBS = 100, 8
NOMINAL_SCREEN = {"width": 48, "height": 36, "distance": 60}  # For an imported session that has none.


def write_page(
    path: str | Path,
    out: str | Path | None = None,
    *,
    attempts: Collection[int] | None = None,
    failed: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Path:
    """Write the page, by default to the study's replay/. It holds all attempts, or the chosen or failed ones."""
    session = load_session(path)
    out = _destination(session.path.resolve(), out)
    chosen = [
        row["attempt"]
        for row in session.attempts
        if (attempts is None or row["attempt"] in attempts) and not (failed and row["valid"])
    ]
    if not chosen:
        raise UserError(f"{path} has {len(session.attempts)} attempts, and none is among those asked for.")
    size = max(ATTEMPTS_A_JOB, math.ceil(len(chosen) / MOST_JOBS))
    parts = [chosen[first : first + size] for first in range(0, len(chosen), size)]
    work = [(session.path.resolve(), part, LARGEST_PAGE * len(part) / len(chosen)) for part in parts]
    results = run_jobs(_film_part, work, jobs, None, progress)
    excluded = _excluded(session)
    meta, screen = session.meta, _screen(session) or NOMINAL_SCREEN
    data = {
        "screen": {name: screen[name] for name in NOMINAL_SCREEN},
        "attempts": [entry | excluded.get(entry["attempt"], {}) for entries, _ in results for entry in entries],
        "gallery": {name: content for _, gallery in results for name, content in gallery.items()},
    }
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    page = pages.get_template("page.html").render(
        title=f"Participant {meta['participant']}, session {meta['session']}",
        paradigm=session.description.title,
        notices=list(_notices(session)),
        data=data,
        scripts=[(Path(__file__).parent / name).read_text("utf-8") for name in ("scene.js", "traces.js", "player.js")],
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(page, encoding="utf-8", errors="replace")
    return out


def _screen(session: Session) -> Record | None:
    """Its size and distance. Of an import without a rig, only their ratios are known."""
    if not (angles := session.meta.get("recording", {}).get("half_screen")) or session.meta.get("screen"):
        return session.meta.get("screen")
    width, height = (2 * math.tan(math.radians(angle)) for angle in angles)
    return {"width": width, "height": height, "distance": 1}


def _destination(session: Path, asked: str | Path | None) -> Path:
    out = Path(asked or session.parent / "replay")
    if out.is_dir() or not (out.suffix or out.exists()):
        out /= f"{session.name}.html"
    refuse_inside_session(out)
    if out.exists():
        with out.open("rb") as file:
            if MARK.encode() not in file.read(500):
                raise UserError(f"{out} exists, and is no replay page. Choose another name.")
    return out


def _excluded(session: Session) -> dict[int, Record]:
    """The valid attempts that the study's own rules or rejections keep out of its analysis."""
    if not any(find_file(session.path.resolve().parent, name) for name in (RULES, REJECTIONS)):
        return {}
    from ...analysis.study.exclusions import read_exclusions

    _, hits = read_exclusions(load_study(session.path)).apply(session)
    first = hits.loc[hits["decisive"], ["attempt", "rule", "reason"]].to_numpy()
    return {attempt: {"excluded": rule, "reason": reason} for attempt, rule, reason in first}


def _notices(session: Session) -> Iterator[str]:
    if session.meta["participant"] in excluded_participants(session.path.resolve().parent):
        yield "This participant is excluded from the study."
    if source := stand_in(session.meta):
        yield f"This is no person's gaze: it came from {source}."
    if any(event["kind"] == "run" and event["display"]["sync"] == "emulated" for event in session.log):
        yield "The refresh was emulated."
    if "recording" in session.meta:
        yield "This session was imported, so it shows only the pictures and areas that its recording names."
        if not _screen(session):
            yield "Its screen is not known: the frame is only a scale."


@dataclass
class _FilmedSession(Session):
    """A session as a film reads it."""

    def __post_init__(self) -> None:
        # A picture that moves is asked for on every refresh, and must be the same array each time.
        self._recent_asset = lru_cache(maxsize=16)(super().asset)
        for row in self.attempts if "recording" in self.meta else ():
            row["engine"] = {"values": {}}  # `stored_attempts` passes over an attempt without any.

    def asset(self, name: str) -> np.ndarray:
        return self._recent_asset(name)


def _tracker_events(session: Session) -> dict[int, pd.DataFrame]:
    from ...analysis.measures.events import tracker_events  # It loads the compiler, which other replays do without.

    return tracker_events(session) if "tracker_events" in session.meta["streams"] else {}


def _film_part(path: Path, attempts: list[int], room: float) -> tuple[list[Record], dict[str, str]]:
    session = _FilmedSession(path, load_session(path).meta, wanted=frozenset(attempts))
    paradigm = None if "recording" in session.meta else paradigm_of(session)
    gallery = Gallery(Projection(Screen.model_construct(**session.meta["screen"])).density if paradigm else 0)
    areas = {} if paradigm else dict(list(session.areas.groupby("attempt")))
    events = {} if paradigm else _tracker_events(session)
    entries, size = {}, 0
    for stored in stored_attempts(session):
        film = Film(session, paradigm, stored, gallery) if paradigm else None
        attempt = stored.record["attempt"]
        scenery = Scenery(session, areas[attempt], gallery) if attempt in areas else None
        warning = ""
        if attempt in events and not stored.streams.samples:
            stored.streams.samples = fixation_points(events[attempt])
            warning = "This trial has no samples, so gaze is drawn from the tracker's fixations."
        entry = entries[attempt] = attempt_entry(stored, film, scenery, warning)
        size += len(entry["tracks"])
        if size + gallery.size > max(room, LARGEST_PAGE / MOST_JOBS):
            raise UserError(
                f"The page would be over {LARGEST_PAGE // 10**6} MB. Choose fewer with --attempts or --failed."
            )
    # What a crash broke off was never stored, but it keeps its place in the list.
    rows = (row for row in session.attempts if row["attempt"] in (session.wanted or ()))
    return [
        entries.get(row["attempt"]) or attempt_entry(Stored(row, AttemptStreams(), []), None) for row in rows
    ], gallery.contents
