"""Writes a study's fixations, saccades, areas and the rest as tables. docs/export-tables.md describes them."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ..errors import DataError
from ..measures.choices import Choices, Period, level_of
from ..measures.problems import in_words, unknown_period
from ..measures.scans import check_detector
from ..pipeline.workers import Progress, run_jobs
from ..publishing import publishing
from ..sessions.reader import Study
from ..study.exclusions import read_exclusions
from ..study.selection import select_sessions
from ..words import count, listed
from .files import MANIFEST, earlier_tables, write_tables
from .session import Part, Request, export_session

__all__ = ["ExportedTables", "export_tables"]

MOST_NOTES = 3


class ExportedTables(NamedTuple):
    files: dict[str, Path]
    """By the table's name, such as `fixations`."""
    sessions: int
    notices: list[str]
    damaged: dict[Path, str]
    """The sessions of which some or all is damaged or missing, and what."""


def export_tables(
    study: str | Path,
    out: str | Path,
    *,
    period: str | tuple[str, str] | None = None,
    events: str = "adaptive",
    samples: bool = False,
    bin: float | None = None,
    areas: str = "word",
    eye: str | None = None,
    lines: bool = True,
    merge: float | None = None,
    merge_within: float = 0.5,
    shortest: float | None = None,
    longest: float | None = None,
    pursuit: bool | None = None,
    details: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> ExportedTables:
    """Write tables of fixations, saccades, blinks, areas, transitions and messages, with each trial's variables.

    Parameters
    ----------
    study
        The study's folder, or one session's.
    out
        The folder for the tables. Those of an earlier export are replaced.
    period
        `"FROM"`, `"FROM:TO"` or a pair: the states or messages between which each trial is measured.
    events
        A method of `detect_events`, `microsaccades` for those of both eyes, or `tracker` for the tracker's own.
    samples, bin
        Whether to write samples.parquet too, and the ms over which to average its rows.
    areas
        The areas of a text: `word`, `character`, its marked `region`s, or the whole `stimulus`.
    eye
        `left`, `right`, or `both` for a set of rows each. By default, the gaze that decided during the trials.
    lines
        Whether to assign the fixations on a passage to its lines.
    merge, merge_within
        Merge a fixation of under so many ms into a neighbour within so many deg.
    shortest, longest
        Then drop the fixations outside these limits, in ms.
    pursuit
        Whether slow gliding is pursuit rather than fixation. By default, only while a stimulus moves.
    details
        Whether to include the participants' details among each trial's variables.
    jobs
        How many processes to use. By default, one for each core.
    progress
        Called with the number of sessions done, and their total.

    Returns
    -------
    The `.files` by name, the number of `.sessions`, the `.notices`, and the `.damaged` sessions.

    Examples
    --------
    >>> export_tables("study", "tables", period="go").files["areas"].name
    'areas.csv'
    """
    events = events.lower().replace("_", "-")
    check_detector(events)
    if bin is not None and not bin > 0:
        raise DataError(f"bin must be above 0 ms, and is {bin}")
    one_eye = None if eye == "both" else eye
    choices = Choices(Period.of(period), events, one_eye, lines, merge, merge_within, shortest, longest, pursuit)
    request = Request(choices, level_of(areas), eye == "both", samples or bin is not None, bin)
    study, found = Path(study), select_sessions(Path(study))
    exclusions = read_exclusions(Study(study, found.sessions))
    folder = Path(out).resolve()
    with publishing(folder / MANIFEST, earlier_tables(folder)) as draft:
        sessions = [
            replace(each, constants=each.constants | each.details) if details else each for each in found.sessions
        ]
        (scratch := draft / "parts").mkdir()
        work = [
            (replace(session, path=session.path.resolve()), exclusions.of(session), request, scratch / str(number))
            for number, session in enumerate(sessions)
        ]
        parts: list[Part] = []
        for session, part in zip(sessions, run_jobs(export_session, work, jobs, None, progress)):
            if isinstance(part, str):
                found.skip(session.path, part)
            else:
                found.note_damage(session.path, part.damage)
                parts.append(part)
        if not any(len(part.attempts) for part in parts):
            raise DataError("\n".join([f"{study} has no trial to export.", *found.notices]))
        if not any(part.measured for part in parts):
            raise DataError(unknown_period(choices.period, found.sessions))
        are_imports = all("recording" in session.meta for session in sessions)
        names, renamed = write_tables(parts, draft, are_imports=are_imports)
        shutil.rmtree(scratch)
    notices = [*found.notices, *_notices(parts, request, renamed, are_imports)]
    return ExportedTables({Path(name).stem: Path(out) / name for name in names}, len(parts), notices, found.damaged)


def _notices(parts: list[Part], request: Request, renamed: dict[str, str], are_imports: bool) -> Iterator[str]:
    choices = request.choices
    attempts = pd.concat([part.attempts[["valid", "practice"]] for part in parts])
    if marked := int((~attempts["valid"] | attempts["practice"]).sum()):
        yield f"The columns `valid` and `practice` mark {marked:,} of {count(len(attempts), 'attempt')} to leave out."
    if not (filled := [part.filled["areas"] for part in parts if "areas" in part.filled]):
        yield "No trial has an area, so there are no measures of areas."
    elif are_imports and {"first_fixation", "go_past"} & set().union(*filled) == {"first_fixation"}:
        yield "No area was taken for a word, so go_past is empty. If they are words, import with `area_kind: word`."
    if request.samples and not any("samples" in part.filled for part in parts):
        yield "No trial has samples, so there is no samples.parquet."
    yield from dict.fromkeys(notice for part in parts for notice in part.notices)
    area_notes = [note for part in parts for note in part.area_notes]
    yield from area_notes[:MOST_NOTES]
    if more := len(area_notes[MOST_NOTES:]):
        yield f"The imports made {count(more, 'more note')} on areas, which `oculab quality` shows."
    if problems := in_words(pd.concat([part.problems for part in parts])):
        yield from [*problems, "problems.csv lists every such trial."]
    if choices.merge or choices.shortest or choices.longest:
        yield f"Cleaning merged or dropped {count(sum(part.cleaned_away for part in parts), 'fixation')}."
    if renamed:
        pairs = listed([f"{name} as {new}" for name, new in renamed.items()])
        yield f"Where a table has a column of the same name, a trial's variable is renamed: {pairs}."
