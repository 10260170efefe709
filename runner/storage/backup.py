"""Copies a session and its study's exclusions to a second folder, and never replaces good data there with worse."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from ...analysis.errors import DataError
from ...analysis.sessions import format as layout
from ...analysis.sessions import store
from ...analysis.sessions.damage import ADVICE, Damage, damaged_or_missing
from ...analysis.sessions.disk import file_sha256, sync_folder, write_whole
from ...analysis.sessions.integrity import damage_in
from ...analysis.sessions.runs import read_runs
from ...analysis.study.files import EXCLUDED, REJECTIONS, RULES, candidates
from ...analysis.study.register import REGISTER, read_entry, write_entry
from ..errors import UserError
from .backup_folder import list_checksums, listed_checksums, note_copy, place_of_copy

EARLIER, DIFFERING = ".earlier", ".differing"
GROWING = (".jsonl", ".arrows")
_STORED = re.compile(r"(session|plan)\.json|paradigm\.yaml|assets/.*|run-\d+/(.*\.(arrows|jsonl)|end\.json|tracker.*)")


def back_up(session: Path, folder: Path) -> Path:
    """Bring the session's copy in `folder` up to date, and return it.

    All that can safely be copied is, before any damage is raised as an error.
    """
    session = session.resolve()
    if folder.resolve().is_relative_to(session) or (folder / session.parent.name).resolve() == session.parent:
        raise UserError(f"The backup folder {folder} leads to the session itself. Choose one on another disk.")
    copy = place_of_copy(session.parent, folder) / session.name
    if is_another_session(session, copy):
        raise UserError(f"{copy} holds another session of the same name, which is never overwritten.")
    problems = [str(each) for each in (*_copy_store(session, copy.parent), *_copy_session(session, copy))]
    for path in (path for name in (RULES, REJECTIONS, EXCLUDED) for path in candidates(session.parent, name)):
        _replace(copy.parent / path.name, path.read_bytes(), copy.parent)
    if entry := read_entry(session.parent, session.name):
        write_entry(copy.parent, session.name, entry)
    if (path := session.parent / REGISTER / EXCLUDED).is_file():
        _replace(copy.parent / REGISTER / EXCLUDED, path.read_bytes(), copy.parent)
    note_copy(session.parent, copy.parent)
    if problems:
        raise UserError("\n".join([*problems, f"The rest is copied, and nothing in {copy} was made worse. {ADVICE}"]))
    return copy


def same_disk_note(session: Path, copy: Path) -> str:
    return " (on the SAME DISK as the session)" * (session.stat().st_dev == copy.stat().st_dev)


def is_another_session(session: Path, copy: Path) -> bool:
    try:
        own, other = layout.read_meta(session), layout.read_meta(copy)
    except DataError:
        return False
    if own.get("created") == other.get("created"):
        return False
    # The date itself may be what is damaged.
    entry = read_entry(session.resolve().parent, copy.name)
    return not (entry and entry.sha256 == file_sha256(copy / layout.META) and own.get("seed") == other.get("seed"))


def visible_files(folder: Path) -> list[str]:
    """Lines come before the streams that they commit, so that even a running session's copy is whole."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    shown = (name.as_posix() for name in names if not any(part.startswith(".") for part in name.parts))
    return sorted(shown, key=lambda name: (not name.endswith(layout.END), not name.endswith(layout.TRIALS), name))


def is_stored_data(name: str) -> bool:
    """Whether Oculab wrote this file of a session, which is then only ever appended to."""
    return bool(_STORED.fullmatch(name))


def has_grown(name: str, content: bytes, earlier: bytes) -> bool:
    """Whether a file was only appended to, as by a run that went on."""
    is_doubled = bool(earlier) and content.startswith(earlier, len(earlier))
    return name.endswith(GROWING) and content.startswith(earlier) and not is_doubled


def keep(content: bytes, name: Path, folder: Path) -> Path:
    """Put one version of a file aside, under a name that no other version has."""
    path = folder / name.with_stem(f"{name.stem}-{hashlib.sha256(content).hexdigest()[:12]}")
    write_verified(path, content)
    return path


def write_verified(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, content)
    sync_folder(path.parent)


def _copy_store(session: Path, study_copy: Path) -> Iterator[Damage]:
    """The study's large files that this session showed. One that is missing is named with the session's own damage."""
    with suppress(DataError):
        for name in sorted(store.names_in(read_runs(session, layout.read_meta(session)).rows)):
            if not (path := store.path_in(session.parent, name)).exists():
                continue
            if not store.is_sound(path):
                yield store.lacking(path)
            elif not store.is_sound(store.path_in(study_copy, name)):
                store.put(path, study_copy, name)


def _copy_session(session: Path, copy: Path) -> Iterator[Damage]:
    damage, listed = damage_in(session), listed_checksums(copy)
    damaged = {each.path for each in damage}
    damaged_in_copy = cache(lambda: {each.path for each in damage_in(copy)})
    yield from damage
    for name in visible_files(session):
        path, target = session / name, copy / name
        try:
            content = path.read_bytes()
        except OSError as error:
            yield Damage(path, f"cannot be read: {error.strerror}")
            continue
        earlier = target.read_bytes() if target.exists() else b""
        is_newer = not earlier or (has_grown(name, content, earlier) and path not in damaged)
        if is_stored_data(name) and content != earlier and not is_newer:
            copy_is_worse = listed.get(name) not in (None, file_sha256(target)) or target in damaged_in_copy()
            if path in damaged or not copy_is_worse:
                keep(content, Path(session.name, name), copy.parent / DIFFERING)
                if path not in damaged:
                    yield Damage(path, "differs from its backup")
                continue
        _replace(target, content, copy.parent)
        listed[name] = hashlib.sha256(content).hexdigest()
    list_checksums(copy, listed)
    gone = (session / name for name in visible_files(copy) if is_stored_data(name) and not (session / name).exists())
    yield from (damaged_or_missing(path) for path in gone if damaged.isdisjoint([path, path.parent]))


def _replace(target: Path, content: bytes, study_copy: Path) -> None:
    """The version that is replaced is kept, unless the new one holds all of it."""
    earlier = target.read_bytes() if target.exists() else None
    if earlier and not content.startswith(earlier):
        keep(earlier, target.relative_to(study_copy), study_copy / EARLIER)
    if content != earlier:
        write_verified(target, content)
