"""Writes a study as eye-tracking BIDS. docs/bids.md describes the result."""

import re
import shutil
from collections.abc import Sequence
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ..errors import DataError
from ..methods.apparatus import stand_in
from ..pipeline.workers import Progress, run_jobs
from ..publishing import files_in, named_by, publishing
from ..sessions import format as layout
from ..sessions.reader import Session, load_session
from ..sessions.types import Meta, Record
from ..study.selection import select_sessions, usable
from ..words import listed
from .events import write_json, write_tsv
from .runs import write_session
from .sidecars import paradigm_file

__all__ = ["Exported", "export_bids"]

BIDS_VERSION = "1.11.0"
MANIFEST = ".oculab-export.json"

_SESSION_COLUMNS = {
    "source": {"Description": "eyelink, no-tracker or imported for a person's data; otherwise mouse or simulated"},
    "finished": {"Description": "Whether the session ran to its end"},
}
_README = """\
# {name}

{origin}, exported by Oculab {version}.

Each run is one unbroken recording, with a `_physio.tsv.gz` for each eye. That has a row for every tick of the
tracker's clock, with `n/a` where gaze was lost or not recorded. Positions are degrees, x rightward and y upward.

Its `_events.tsv` has a row for each attempt at a trial, with the trial's variables, and rows for the attempt's
states, keys and clicks. Failed attempts and practice are included: see the columns `valid` and `practice`.
An onset of 1 s is the timestamp 1000 ms. In a scan, onsets count from the first kept volume instead, and
the first sample lies at the `StartTime` of its sidecar.

`code/` holds the paradigm where Oculab ran it. A cell that ends in `.npy.gz` names a gzipped NumPy array in `stimuli/`.
"""


class Exported(NamedTuple):
    sessions: int
    notices: list[str]
    damaged: dict[Path, str]
    """The sessions of which some or all is damaged or missing, and what."""


def export_bids(
    study: str | Path,
    out: str | Path,
    *,
    authors: str | Sequence[str] = (),
    licence: str | None = None,
    dates: bool = False,
    notes: bool = False,
    details: bool = False,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Exported:
    """Export the sessions that an analysis would use, as a BIDS data set.

    Parameters
    ----------
    study
        The study's folder.
    out
        A folder that is empty or new.
    authors, licence
        For the data set's description.
    dates, notes, details
        Whether to include the sessions' dates, the operator's notes and participants' details, which may identify them.
    overwrite
        Replace the files of an earlier export. Any others stay.
    jobs
        How many processes to use. By default, one for each core.
    progress
        Called with the number of sessions done, and their total.

    Returns
    -------
    The exported `.sessions`, the `.notices`, and the `.damaged` sessions.

    Examples
    --------
    >>> export_bids("study", "bids", licence="CC0").sessions
    2
    """
    study, out = Path(study), Path(out).resolve()
    authors = [authors] if isinstance(authors, str) else authors
    earlier = _earlier_files(out, overwrite=overwrite)
    found = select_sessions(study)
    if not found.metas:
        raise DataError("\n".join([f"{study} has no session to export.", *found.notices]))
    paths = list(found.metas)
    with publishing(out / MANIFEST, earlier) as draft:
        work = [(path.resolve(), draft, dates, notes) for path in paths]
        results = dict(zip(paths, run_jobs(_export_session, work, jobs, None, progress)))
        for path, result in results.items():
            if isinstance(result, str):
                found.skip(path, result)
            elif result:
                found.note_damage(path, result.damage)
        written = {path: result for path, result in results.items() if isinstance(result, _Written)}
        notices = found.notices + [f"{path.name} has no trial yet." for path in paths if results[path] is None]
        if not written:
            raise DataError("\n".join([f"{study} has no session to export.", *notices]))
        for path, result in written.items():
            _copy_materials(Session(path, found.metas[path]), result.assets, draft)
        _write_tables(draft, [(found.metas[path], result.row) for path, result in written.items()], details=details)
        _describe(draft, [found.metas[path] for path in written], study.resolve().name, authors, licence)
    return Exported(len(written), notices, found.damaged)


class _Written(NamedTuple):
    row: Record
    """For the participant's table of sessions."""
    assets: set[str]
    damage: list[str]


def _export_session(path: Path, draft: Path, dates: bool, notes: bool) -> _Written | str | None:
    """What was written, or why the session cannot be; None if it is empty."""
    session = load_session(path)
    subject, visit = f"sub-{session.meta['participant']}", f"ses-{session.meta['session']}"
    if not re.fullmatch(r"sub-[A-Za-z0-9]+/ses-\d+", f"{subject}/{visit}"):
        return f"{subject}_{visit} is no name that BIDS allows"
    folder = draft / subject / visit
    try:
        session = usable(session)
        runs = write_session(session, folder / "beh", notes=notes)
    except DataError as error:
        shutil.rmtree(folder, ignore_errors=True)
        return str(error)
    if not runs:
        return None
    row = {"session_id": visit, "source": session.meta["source"], "finished": session.runs.is_finished}
    # An imported session knows only when it was imported.
    if began := {f"run-{event['run']}": event["date"] for event in session.log if event["kind"] == "run" and dates}:
        row["acq_time"] = next(iter(began.values())).replace("+00:00", "Z")
        scans = [
            {"filename": f"beh/{name}", "acq_time": began[run.name].replace("+00:00", "Z")}
            for name, run in runs.items()
        ]
        write_tsv(folder / f"{subject}_{visit}_scans.tsv", scans)
    damaged = {each.path for each in session.damage}
    stored = {asset.name for asset in (path / layout.ASSETS).glob("*") if asset not in damaged}
    named = {value for attempt in session.attempts for value in attempt.values() if isinstance(value, str)}
    return _Written(row, stored & named, [str(each) for each in session.damage])


def _copy_materials(session: Session, assets: set[str], draft: Path) -> None:
    """Both are named by their content, so sessions share them."""
    if paradigm := paradigm_file(session):
        (draft / "code").mkdir(exist_ok=True)
        (draft / paradigm[0]).write_bytes(paradigm[1])
    for name in assets:
        if not (copy := draft / "stimuli" / name).exists():
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(session.path / layout.ASSETS / name, copy)


def _write_tables(draft: Path, sessions: list[tuple[Meta, Record]], *, details: bool) -> None:
    participants, columns = [], {"simulated": {"Description": "Whether a simulation or a mouse gave the data"}}
    sessions.sort(key=lambda pair: (pair[0]["participant"], pair[0]["session"]))
    for name, group in groupby(sessions, lambda pair: f"sub-{pair[0]['participant']}"):
        metas, rows = zip(*group)
        write_tsv(draft / name / f"{name}_sessions.tsv", list(rows))
        write_json(draft / name / f"{name}_sessions.json", _SESSION_COLUMNS)
        own = {key: value for meta in metas for key, value in meta.get("details", {}).items() if details}
        participants.append({"participant_id": name, **own, "simulated": bool(stand_in(metas[0]))})
        columns |= {key: {"Description": "One of the details that the paradigm declares"} for key in own}
    write_tsv(draft / "participants.tsv", participants)
    write_json(draft / "participants.json", columns)


def _describe(draft: Path, metas: list[Meta], study: str, authors: Sequence[str], licence: str | None) -> None:
    name = (metas[0].get("paradigm") or {}).get("title") or study
    origin = "Sessions of a behavioural study"
    if sources := sorted(set(map(stand_in, metas)) - {""}):
        name, origin = f"SIMULATED: {name}", f"These are no person's data. They came from {listed(sources)}"
    description = {
        "Name": name,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        "Authors": list(authors) or None,
        "License": licence,
        "GeneratedBy": [{"Name": "Oculab", "Version": version("oculab")}],
    }
    write_json(draft / "dataset_description.json", description)
    readme = _README.format(name=name, origin=origin, version=version("oculab"))
    (draft / "README.md").write_text(readme, encoding="utf-8", newline="\n")


def _earlier_files(out: Path, *, overwrite: bool) -> set[str]:
    """The files in `out` that may be replaced."""
    layout.refuse_inside_session(out)
    # Hidden files, such as .DS_Store or .git, leave a folder empty.
    if not out.exists() or (out.is_dir() and not any(out.glob("[!.]*"))):
        return set()
    if not (out / MANIFEST).is_file():
        raise DataError(f"{out} holds something other than an export by Oculab. Choose a new or empty folder.")
    if not overwrite:
        raise DataError(f"{out} holds an earlier export. Add --overwrite to replace it, or choose another folder.")
    return (files_in(out) & named_by(out / MANIFEST)) - {MANIFEST}
