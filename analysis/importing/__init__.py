"""Turns other programs' recordings into sessions. docs/importing.md describes the rules."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from ..errors import DataError
from ..sessions import format as layout
from ..sessions.arrangement import Arrangement
from ..sessions.description import MAIN_PHASE
from ..sessions.disk import file_sha256, whole_folder
from ..sessions.types import Record
from ..sessions.writer import RunWriter, create_session
from ..study.ledger import Participant, free_slot, paradigm_name, read_ledger
from ..study.register import register
from .contents import Contents, open_recording
from .identity import Identity, identify, is_further_file
from .mapping import ImportMapping
from .storing import store_run
from .variables import clocks

__all__ = ["ImportMapping", "Imported", "Importer"]


class Imported(NamedTuple):
    path: Path
    trials: int
    valid: int
    notes: list[str]


@dataclass
class Importer:
    """`screen` has `resolution`, and `width`, `height` and `distance` in cm. `meta` joins each session's own.

    Files that the mapping names are looked for in `folder`.
    """

    study: Path
    mapping: ImportMapping = field(default_factory=ImportMapping)
    screen: Mapping[str, Any] | None = None
    participant: str | None = None
    session: int | None = None
    meta: Record = field(default_factory=dict)
    folder: Path = Path()
    arrange: Callable[[Record], Arrangement] = lambda _: Arrangement({}, {})
    """Places the stimuli of the mapping's paradigm, given a trial's row."""

    @property
    def phases(self) -> list[str]:
        """Those of the mapping's paradigm, if it has any."""
        return [name for name in self.meta.get("description", {}).get("phases", ()) if name != MAIN_PHASE]

    def identify(self, path: Path) -> Identity:
        return identify(path, self.mapping.file_name, self.participant, self.session)

    def add(self, path: Path, slot: int | None = None) -> Imported:
        """The session appears whole, or not at all. A new participant gets `slot`, or else the first free one."""
        if self.mapping.paradigm and "paradigm" not in self.meta:
            raise DataError("A mapping with a `paradigm` needs the command: oculab import --mapping FILE")
        if (self.study / layout.META).exists():
            raise DataError(f"{self.study} is a session. Give the study's folder, which holds the sessions")
        recording, identity = open_recording(path, self.mapping), self.identify(path)
        contents = Contents(recording, self.mapping, self.screen, self.folder, identity.variables)
        about = self._about(contents)
        self.study.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.study / ".lock")
        with lock:
            meta = self._meta(contents, identity, about, slot)
        rows = contents.rows({name: meta[name] for name in ("participant", "session")}, self.phases)
        layouts, final = contents.layouts(rows), self.study / layout.session_name(meta)
        about["clocks"] = clocks(rows, [trial.cut.start for trial in contents.trials])
        with ExitStack() as held:
            with whole_folder(final) as draft:
                draft.rmdir()  # A session makes its own folder.
                create_session(draft, meta | {"trials_planned": len(rows)})
                with closing(RunWriter(draft, durable=False)) as writer:
                    store_run(writer, contents, rows, layouts, self.arrange)
                # Other imports have gone on meanwhile.
                held.enter_context(lock)
                self._refuse_clashes(path, meta, read_ledger(self.study))
            register(final)
        return Imported(final, len(rows), sum(row["valid"] for row in rows), contents.notes)

    def _about(self, contents: Contents) -> Record:
        """What session.json says of the file."""
        recording, gaze, time = contents.recording, contents.gaze, contents.gaze.time
        checksum = file_sha256(recording.path)
        # An EDF, its ASC and a compressed copy differ in their bytes, but not in when they were recorded.
        date = next((line for line in recording.header if line.startswith("DATE")), None)
        span = f"{date}, {len(time)} samples, {time[0]:.0f} to {time[-1]:.0f} ms" if date and len(time) else checksum
        pupils = {block.pupil for block in recording.blocks if block.pupil}
        return {
            "file": recording.path.name,
            "sha256": checksum,
            "span": span,
            "header": recording.header,
            "leading_messages": contents.trials[0].cut.first_message,
            "pupil": pupils.pop() if len(pupils) == 1 else None,
            "views": [view._asdict() for view in dict.fromkeys(gaze.views) if view],
            "half_screen": gaze.half_screen,
            "mapping": self.mapping.model_dump(mode="json", by_alias=True, exclude_unset=True),
            "notes": contents.notes,
        }

    def _meta(self, contents: Contents, identity: Identity, about: Record, slot: int | None) -> Record:
        path, gaze, name, ledger = contents.recording.path, contents.gaze, identity.participant, read_ledger(self.study)
        sessions = ledger[name].sessions if name in ledger else {}
        is_further = self.participant or is_further_file(path, self.mapping.file_name, sessions)
        simulated = any(line.startswith("SIMULATED") for line in contents.recording.header[:1])
        meta = self.meta | {
            "participant": name,
            "session": identity.session or (max(sessions, default=0) + 1 if is_further else 1),
            "slot": ledger[name].slot if name in ledger else slot or free_slot(ledger, real=not simulated),
            "seed": 0,
            "source": "simulated" if simulated else "imported",
            "simulated": simulated,
            "created": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "eye": max(gaze.eyes, key=gaze.eyes.count, default=None),
            "channels": gaze.channels,
            "screen": dict(self.screen) if self.screen and gaze.fits_rig else None,
            "versions": {"oculab": version("oculab")},
            "recording": about,
        }
        self._refuse_clashes(path, meta, ledger)
        return meta

    def _refuse_clashes(self, path: Path, meta: Record, ledger: dict[str, Participant]) -> None:
        name, ours = meta["participant"], paradigm_name(self.meta)
        for other in ledger.values():
            if other.paradigm != ours:
                raise DataError(
                    f"{self.study} is a study of {other.paradigm or 'no paradigm'}, and this import is of "
                    f"{ours or 'none'}. Give it a folder of its own, or name the same paradigm"
                )
            if other.name.lower() == name.lower() and (other.name != name or not other.real):
                raise DataError(f"{path}: {self.study} has another participant called {other.name}. Give --participant")
            for folder in other.sessions.values():
                earlier = layout.read_meta(folder).get("recording", {})
                if any(earlier.get(key) == meta["recording"][key] for key in ("sha256", "span")):
                    raise DataError(f"{path} has been imported already, as {folder}")
        taken = ledger[name].sessions.get(meta["session"]) if name in ledger else None
        if (folder := taken or self.study / layout.session_name(meta)).exists() or taken:
            raise DataError(f"{path}: {folder} exists already. Give --participant or --session")
