"""Finds or creates the session that a run is for, and refuses whatever could mix up or overwrite data."""

import platform
import re
import secrets
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from ...analysis.errors import DataError
from ...analysis.sessions.disk import put_in_place
from ...analysis.sessions.format import META, TRIALS, read_meta, run_folders
from ...analysis.sessions.runs import read_runs
from ...analysis.sessions.types import Meta, Record
from ...analysis.sessions.writer import create_session
from ...analysis.study.differences import TRACKED_EYE, setup_differences
from ...analysis.study.ledger import REAL_SOURCES, Participant, free_slot, is_finished, read_ledger
from ...analysis.study.register import REGISTER
from ...analysis.words import count
from ...hardware.rig import Rig, Screen
from ...hardware.trackers.samples import Eyes
from ..describing.description import describe
from ..design.plan import Identity, make_plan
from ..errors import UserError
from ..language.paradigm import Paradigm
from ..language.scope import packed
from ..language.stored_defaults import defaults_in
from ..materials.checksums import built_in_checksums
from ..rigs import stored_rig
from .devices import source_of

_OF_A_PARTICIPANT = TRACKED_EYE, "paradigm.observer"


class Setup(NamedTuple):
    """What must stay the same throughout a study."""

    paradigm: Paradigm
    rig: Rig
    files: dict[str, str]
    """The checksum of each picture, folder or Python file that the paradigm uses."""

    def stored(self) -> Record:
        return {"paradigm": self.paradigm.source.data, "rig": self.rig.model_dump(mode="json"), "files": self.files}

    def changes_since(self, meta: Meta) -> Iterator[str]:
        # Read again, an older rig gets the defaults of the keys that have been added since.
        rig = stored_rig(meta.get("rig", {})).model_dump(mode="json")
        return setup_differences(meta | {"rig": rig}, self.stored())


def new_session(
    study: Path, setup: Setup, screen: Screen, name: str, number: int | None, seed: int | None, details: Record
) -> Path:
    paradigm, rig = setup.paradigm, setup.rig
    check_participant_id(name)
    if (study / META).exists():
        raise UserError(f"{study} is a session. Give the study's folder, which holds the sessions.")
    study.mkdir(parents=True, exist_ok=True)
    with FileLock(study / ".lock"):
        _set_aside_empty_sessions(study, name)
        ledger, real = read_ledger(study), source_of(rig) in REAL_SOURCES
        _check_fit(study, ledger, paradigm, name, real=real)
        known = ledger.get(name)
        number = _session_due(known, paradigm, number)
        if known and seed not in (None, known.seed) and any(part.spec.per_participant for part in paradigm.parts):
            raise UserError(f"{name} began with seed {known.seed}, which their own draws depend on. Leave out --seed.")
        seed = seed if seed is not None else known.seed if known else secrets.randbelow(10**9)
        who = Identity(seed, name, number, known.slot if known else free_slot(ledger, real=real))
        plan = [packed(block._asdict()) for block in make_plan(paradigm, who, details)]
        description, eyes = describe(paradigm), Eyes.of(rig.tracker.eye, paradigm.spec.gaze.eye)
        meta = who._asdict() | {
            "source": source_of(rig),
            "simulated": source_of(rig) == "simulated",
            "created": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "eye": eyes.deciding,
            "channels": eyes.channels,
            "trials_planned": sum(len(block["trials"]) for block in plan if not block["values"]["practice"]),
            "continuous": paradigm.is_continuous,
            "screen": dict(screen),
            "parameters": paradigm.plain_parameters,
            "details": details,
            "units": description.units,
            "versions": versions(),
            "description": description.model_dump(mode="json"),
            **setup.stored(),
            "defaults": defaults_in(*(part.spec for part in paradigm.parts), rig),
            "built_ins": built_in_checksums(paradigm),
        }
        create_session(path := study / f"sub-{name}_ses-{number}", meta, plan, paradigm.as_yaml())
        return path


def unfinished_session(study: Path, name: str, number: int | None) -> Path:
    known = read_ledger(study).get(name)
    sessions = known.sessions if known else {}
    open_ones = [path for each, path in sorted(sessions.items()) if number in (None, each) and not is_finished(path)]
    if not open_ones:
        which = f"session {number}" if number else "session"
        raise UserError(f"{name} has no unfinished {which} in {study}, so there is nothing to resume.")
    return open_ones[-1]


def refuse_drift(study: Path, setup: Setup) -> None:
    """One forgotten `--set`, a replaced picture or another rig would give a participant another experiment."""
    people = [person for person in read_ledger(study).values() if person.paradigm == setup.paradigm.spec.name]
    metas = [read_meta(path) for person in people for path in person.sessions.values() if has_trials(path)]
    if alike := [meta for meta in metas if meta["source"] == source_of(setup.rig) != "mouse"]:
        last = max(alike, key=lambda meta: meta["created"])
        changes = [change for change in setup.changes_since(last) if not change.startswith(_OF_A_PARTICIPANT)]
        if changes:
            raise UserError(
                f"This has changed since the last session in {study}, which was {last['participant']}'s:\n"
                f"{listed_changes(changes)}\nIf that is meant, add --changed."
            )


def has_trials(session: Path) -> bool:
    return any(trials.stat().st_size for trials in session.glob(f"run-*/{TRIALS}"))


def listed_changes(changes: list[str]) -> str:
    return "\n".join(f"  {change}" for change in changes[:20])


def check_participant_id(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9]{1,32}", name):
        raise UserError(
            f"The participant ID {name!r} must be 1 to 32 letters and digits, to be safe in file names and in "
            f"BIDS. Try {re.sub(r'[^A-Za-z0-9]', '', name)[:32] or 'p01'!r}."
        )


def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("oculab", "psychopy-lib", "numpy", "pyarrow")}
    return packages | {"python": platform.python_version(), "system": f"{platform.system()} {platform.release()}"}


def _set_aside_empty_sessions(study: Path, name: str) -> None:
    """A start that came to no trial, say with the wrong eye, must not block the next. Its calibrations are kept."""
    for path in study.glob(f"sub-{name}_ses-*"):
        if run_folders(path):
            try:
                with FileLock(path / ".lock", timeout=0):
                    runs = read_runs(path, read_meta(path))
            except (Timeout, DataError):
                continue
            if not (runs.rows or runs.damage):
                (study / REGISTER / path.name).unlink(missing_ok=True)
                put_in_place(path, study / f".empty-{path.name}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}")


def _check_fit(study: Path, ledger: dict[str, Participant], paradigm: Paradigm, name: str, *, real: bool) -> None:
    for other in ledger.values():
        if other.paradigm and other.paradigm != paradigm.spec.name:
            raise UserError(f"{study} is a study of {other.paradigm}. Give {paradigm.spec.name} a folder of its own.")
        if other.name != name and other.name.lower() == name.lower():
            raise UserError(f"{study} has {other.name}, which differs from {name} only in case. Use one spelling.")
    if known := ledger.get(name):
        if known.excluded is not None:
            raise UserError(f"{name} is excluded ({known.excluded}). A replacement needs an ID of their own.")
        if known.real != real:
            kind = "real" if known.real else "mouse or simulated"
            raise UserError(f"{name} has {kind} sessions in {study}, which this one must not join. Use another ID.")


def _session_due(known: Participant | None, paradigm: Paradigm, asked: int | None) -> int:
    sessions, planned = known.sessions if known else {}, paradigm.spec.sessions
    for number, path in sessions.items():
        if asked in (None, number) and not is_finished(path):
            raise UserError(f"{path} exists, and is unfinished. Go on with it by adding --resume.")
    if asked in sessions:
        raise UserError(f"{sessions[asked]} is finished, and a session is never overwritten.")
    due = asked or min(set(range(1, len(sessions) + 2)) - set(sessions))
    if due > planned:
        done = f"{known.name} has done them all" if known and not asked else f"there is no session {due}"
        raise UserError(f"{paradigm.spec.name} has {count(planned, 'session')}, and {done}.")
    return due
