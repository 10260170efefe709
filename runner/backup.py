"""Copies a session to a second folder, and verifies the copy."""

import hashlib
import os
import shutil
from pathlib import Path

from ..analysis.session_format import META
from .errors import UserError


def back_up(session: Path, folder: Path) -> Path:
    """Bring `folder`/STUDY/SESSION up to date, with a `sha256sum` list beside it. Returns the copy."""
    copy = folder / session.resolve().parent.name / session.name
    if copy.resolve().is_relative_to(session.resolve()):
        raise UserError(f"The backup folder {folder} leads to the session itself. Choose one on another disk.")
    if (copy / META).exists() and _checksum(copy / META) != _checksum(session / META):
        raise UserError(f"{copy} holds another session of the same name, which is never overwritten.")
    lines = []
    for path in sorted(session.rglob("[!.]*")):
        if path.is_file():
            name, checksum = path.relative_to(session), _checksum(path)
            if not (copy / name).exists() or _checksum(copy / name) != checksum:
                _copy(path, copy / name, checksum)
            lines.append(f"{checksum}  {session.name}/{name.as_posix()}\n")
    (copy.parent / f"{session.name}.sha256").write_text("".join(lines), encoding="utf-8", newline="\n")
    return copy


def _copy(path: Path, target: Path, checksum: str) -> None:
    if target.exists() and target.stat().st_size > path.stat().st_size:
        raise UserError(f"{target} holds more than {path}, which may be damaged. The backup is left as it is.")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}")
    with path.open("rb") as original, draft.open("wb") as file:
        shutil.copyfileobj(original, file)
        file.flush()
        os.fsync(file.fileno())
    if _checksum(draft) != checksum:
        raise UserError(f"The copy of {path} in {target.parent} differs from the original. Check that disk.")
    draft.replace(target)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
