"""Which of a study's sessions belong in its results."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import DataError
from ..sessions.damage import DAMAGED
from ..sessions.description import Description
from ..sessions.reader import Session
from ..sessions.types import Meta
from .differences import TRACKED_EYE, setup_differences
from .files import EXCLUDED
from .ledger import REAL_SOURCES, excluded_participants, is_finished, paradigm_name, study_damage
from .survey import require_sessions


@dataclass
class Selection:
    metas: dict[Path, Meta] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    left_out: dict[Path, str] = field(default_factory=dict)
    """The sound sessions that do not belong, and why."""
    damaged: dict[Path, str] = field(default_factory=dict)
    """The sessions that belong, but of which some or all is lost, and why."""

    @property
    def skipped(self) -> list[Path]:
        return [path for path in self.damaged if path not in self.metas]

    @property
    def description(self) -> Description:
        """That of the newest session, since a paradigm that was edited on the way was edited for a reason."""
        described = [meta for meta in self.metas.values() if meta.get("description")]
        newest = max(described, key=lambda meta: meta.get("created", ""), default={})
        return Description.model_validate(newest.get("description", {}))

    @property
    def sessions(self) -> list[Session]:
        """A parameter that differs between them becomes a column, so that their trials can be told apart."""
        given = {path: meta.get("parameters") or {} for path, meta in self.metas.items()}
        names = dict.fromkeys(name for own in given.values() for name in own)
        varied = [name for name in names if len({repr(own.get(name)) for own in given.values()}) > 1]
        return [
            Session(path, meta, constants={name: _cell(given[path].get(name)) for name in varied})
            for path, meta in self.metas.items()
        ]

    def leave_out(self, paths: list[Path], why: str) -> None:
        if paths:
            self.notices.append(f"Left out {why}: {', '.join(path.name for path in paths)}.")
        self.left_out |= dict.fromkeys(paths, why)
        self.metas = {path: meta for path, meta in self.metas.items() if path not in self.left_out}

    def skip(self, path: Path, damage: str) -> None:
        self.notices.append(f"{path.name} cannot be used, and was skipped: {damage}")
        self.damaged[path] = damage
        self.metas.pop(path, None)

    def note_damage(self, path: Path, damage: list[str]) -> None:
        """The rest of the session is used."""
        if damage:
            self.notices += damage
            self.damaged[path] = "\n".join(damage)


def _cell(value: Any) -> Any:
    return str(value) if isinstance(value, list | dict) else value


def select_sessions(study: Path) -> Selection:
    surveyed = require_sessions(study)
    if copies := [str(each) for each in surveyed.damage if each.path in surveyed.doubled]:
        raise DataError("\n".join(copies))
    found = Selection(dict(surveyed.metas))
    sources = {meta["source"] for meta in found.metas.values()}
    for damage in study_damage(study, surveyed):
        if damage.path in surveyed.unreadable:
            found.skip(damage.path, surveyed.unreadable[damage.path])
        else:
            found.note_damage(damage.path, [str(damage)])
    if sources & set(REAL_SOURCES):
        rehearsals = [path for path, meta in found.metas.items() if meta["source"] not in REAL_SOURCES]
        found.leave_out(rehearsals, "as mouse or simulated")
    elif sources:
        kinds = " and ".join(sorted(sources))
        found.notices.append(f"These are {kinds} sessions, not data from real participants. They replicate nothing.")
    for name, reason in excluded_participants(study).items():
        _refuse_misspelling(study, name, {meta["participant"] for meta in surveyed.metas.values()})
        theirs = [path for path, meta in found.metas.items() if meta["participant"] == name]
        found.leave_out(theirs, f"as excluded ({reason})")
    _refuse_mixtures(study, found)
    if short := [path.name for path, meta in found.metas.items() if _is_unfinished(path, meta)]:
        found.notices.append(f"These sessions are unfinished, and count with the trials they have: {', '.join(short)}.")
    return found


def usable(session: Session) -> Session:
    """The session without what damage has cost. It is refused if that leaves nothing."""
    session = session.intact()
    if session.damage and all(row["failure"] == DAMAGED for row in session.stored_attempts):
        raise DataError(" ".join(map(str, session.damage)))
    return session


def _refuse_misspelling(study: Path, name: str, known: set[str]) -> None:
    """A line typed by hand would otherwise exclude nobody."""
    alike = sorted(each for each in known if each.lower().lstrip("0") == name.lower().strip().lstrip("0"))
    if alike and name not in known:
        raise DataError(f"{study / EXCLUDED} names {name!r}, but the participant is {alike[0]!r}. Write it so.")


def _is_unfinished(path: Path, meta: Meta) -> bool:
    return meta["source"] in ("eyelink", "no-tracker") and not is_finished(path)


def _refuse_mixtures(study: Path, found: Selection) -> None:
    if len(names := {paradigm_name(meta) for meta in found.metas.values()} - {""}) > 1:
        raise DataError(f"{study} mixes the paradigms {', '.join(sorted(names))}. Give each a folder of its own.")
    found.notices += _odd_setups({path: meta for path, meta in found.metas.items() if "recording" not in meta})


def _odd_setups(metas: dict[Path, Meta]) -> list[str]:
    setups = {path: repr([meta.get(key) for key in ("paradigm", "rig", "files")]) for path, meta in metas.items()}
    versions = Counter(setups.values())
    usual = max(metas, key=lambda path: versions[setups[path]], default=None)
    odd = defaultdict[str, list[str]](list)
    for path, meta in metas.items():
        changes = [each for each in setup_differences(metas[usual or path], meta) if not each.startswith(TRACKED_EYE)]
        odd["; ".join(changes[:8])].append(path.name)
    return [
        f"Analysed with the rest, although something differed ({how}): {', '.join(names)}."
        for how, names in odd.items()
        if how
    ]
