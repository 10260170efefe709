"""Writes one session's folder. Each unbroken recording of the same eyes at one rate is a run, as is each scan."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from operator import add
from pathlib import Path

from ..methods.facts import validations_in_force
from ..sessions.reader import Session
from ..sessions.types import Record
from .events import EventsFile, write_json
from .physio import Physio, Piece, open_physio, pieces
from .sidecars import events_sidecar, physio_sidecar, task_label


@dataclass
class _Run:
    stem: str
    folder: Path
    """The session's own run that it belongs to."""
    scan_start: float | None
    """On the session's clock. Its events count from there."""
    physios: dict[str, Physio] = field(default_factory=dict)
    """By eye, in the order of their numbers."""
    events: list[Record] = field(default_factory=list)
    from_file: dict[int, bool] = field(default_factory=dict)
    """For each attempt with gaze."""
    clock_offset: float = 0.0
    start_time: float = 0.0
    """Of its first sample, in s from the start of its events."""

    def physio_name(self, number: int) -> str:
        return f"{self.stem}_recording-eye{number}_physio"


def write_session(session: Session, folder: Path, *, notes: bool) -> dict[str, Path]:
    """Fill a `beh` folder. Returns each events file's name, with the session's run that it is from."""
    meta, events = session.meta, EventsFile(session, notes=notes)
    stem = f"sub-{meta['participant']}_ses-{meta['session']}_task-{task_label(meta)}"
    runs: list[_Run] = []
    homes: dict[int, _Run] = {}
    with ExitStack() as open_file:
        for piece in pieces(session):
            scan_start = piece.row.get("scan_start") if meta.get("continuous") else None
            if not runs or runs[-1].scan_start != scan_start or not _continues(runs[-1], piece):
                open_file.close()
                folder.mkdir(parents=True, exist_ok=True)
                runs.append(_Run(f"{stem}_run-{len(runs) + 1}", piece.run, scan_start))
            run = runs[-1]
            if len(piece.time):
                if scan_start is not None and not run.physios:
                    run.start_time = round(float(piece.time[0] - scan_start) / 1000, 6)
                for number, eye in enumerate(piece.eyes, start=1):
                    if eye not in run.physios:
                        path = folder / f"{run.physio_name(number)}.tsv.gz"
                        run.physios[eye] = open_file.enter_context(open_physio(path, piece.stamps[0], piece.rate))
                    run.physios[eye].add(piece, eye)
                if not piece.is_between or piece.row["attempt"] not in run.from_file:
                    run.from_file[piece.row["attempt"]] = piece.from_file
                run.clock_offset = piece.stamps[-1] - piece.time[-1]
            if not piece.is_between:
                homes[piece.row["attempt"]] = run
                clock = piece.on_tracker_clock if len(piece.time) else partial(add, run.clock_offset)
                run.events += events.of_attempt(piece.row, piece.time, clock if scan_start is None else float)
    if not runs:
        return {}
    home = runs[0]
    for row in session.attempts:
        home = homes.get(row["attempt"], home)
        if row["attempt"] not in homes:
            home.events += events.of_attempt(row, (), float)
    validations = {eye: validations_in_force(session, eye) for eye in {eye for run in runs for eye in run.physios}}
    for run in runs:
        log = [event for event in session.log if f"run-{event['run']}" == run.folder.name]
        origin = next((physio.origin for physio in run.physios.values()), None)
        rows = run.events or [{"onset": origin, "duration": None, "trial_type": "recording"}]
        origin = origin if run.scan_start is None else run.scan_start
        events.write(folder / f"{run.stem}_events.tsv", rows, origin, events_sidecar(session, log))
        for number, (eye, physio) in enumerate(run.physios.items(), start=1):
            attempts = [min(run.from_file), max(run.from_file)]
            first, stop = validations[eye]["before_attempt"].searchsorted(attempts, "right")
            in_force = validations[eye].iloc[max(0, first - 1) : stop]
            sidecar = physio_sidecar(meta, log, in_force, eye, physio.rate, [*run.from_file.values()])
            write_json(folder / f"{run.physio_name(number)}.json", sidecar | {"StartTime": run.start_time})
    return {f"{run.stem}_events.tsv": run.folder for run in runs}


def _continues(run: _Run, piece: Piece) -> bool:
    if run.folder != piece.run:
        return False
    if not (run.physios and len(piece.time)):
        return True
    return list(run.physios) == list(piece.eyes) and all(physio.takes(piece) for physio in run.physios.values())
