"""Copies a session and its study's exclusions to a second folder, and verifies the copy."""

import hashlib
import shutil
from pathlib import Path

from ..analysis.disk import put_in_place, sync_file
from ..analysis.ledger import EXCLUDED, REJECTIONS, RULES
from ..analysis.session_format import META
from .errors import UserError


def back_up(session: Path, folder: Path) -> Path:
    """Bring `folder`/STUDY/SESSION up to date, with a `sha256sum` list beside it. Returns the copy."""
    session = session.resolve()
    copy = folder / session.parent.name / session.name
    if copy.resolve().is_relative_to(session):
        raise UserError(f"The backup folder {folder} leads to the session itself. Choose one on another disk.")
    if (copy / META).exists() and _checksum(copy / META) != _checksum(session / META):
        raise UserError(f"{copy} holds another session of the same name, which is never overwritten.")
    lines = []
    for path in sorted(session.rglob("*")):
        name = path.relative_to(session)
        if path.is_file() and not any(part.startswith(".") for part in name.parts):
            checksum, target = _checksum(path), copy / name
            if target.exists() and target.stat().st_size > path.stat().st_size:
                raise UserError(f"{target} holds more than {path}, which may be damaged. The backup is left as it is.")
            _copy(path, target, checksum)
            lines.append(f"{checksum}  {session.name}/{name.as_posix()}\n")
    (copy.parent / f"{session.name}.sha256").write_text("".join(lines), encoding="utf-8", newline="\n")
    for name in (RULES, REJECTIONS, EXCLUDED):
        if (path := session.parent / name).is_file():
            _copy_edited(path, copy.parent / name)
    return copy


def _copy_edited(path: Path, target: Path) -> None:
    """A person edits this file, perhaps by mistake, so each version that is replaced is kept."""
    checksum = _checksum(path)
    if target.exists() and (earlier := _checksum(target)) != checksum:
        _copy(target, target.parent / ".earlier" / f"{target.stem}-{earlier[:12]}{target.suffix}", earlier)
    _copy(path, target, checksum)


def _copy(path: Path, target: Path, checksum: str) -> None:
    if target.exists() and _checksum(target) == checksum:
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}")
    with path.open("rb") as original, draft.open("wb") as file:
        shutil.copyfileobj(original, file)
        sync_file(file)
    if _checksum(draft) != checksum:
        raise UserError(f"The copy of {path} in {target.parent} differs from the original. Check that disk.")
    put_in_place(draft, target)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
