"""A study's large files. Each is kept once for all its sessions, under a name that is its checksum."""

import errno
import gzip
import hashlib
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from ..errors import DataError
from .damage import ADVICE, Damage
from .disk import file_sha256, sync_file, sync_folder, whole_file
from .types import Record

STORE = "store"
STORED = "stored"  # In an attempt's `engine`: the names of the files that it showed.
LARGE = 1_000_000  # bytes of a picture's pixels
ARRAY = ".npy.gz"
_NAME = re.compile(r"[0-9a-f]{20}(\.npy\.gz|\.\w+)?")


def path_in(study: Path, name: str) -> Path:
    return study / STORE / Path(name).name


def shown_by(session: Path, name: str) -> Path:
    """A file by the name that one of this session's attempts gives it."""
    if not (path := path_in(session.resolve().parent, name)).exists():
        raise DataError(f"{lacking(path)} {ADVICE}")
    return path


def name_of(file: Path) -> str:
    """The name under which a file is stored."""
    status = file.stat()
    ending = file.suffix.lower() if re.fullmatch(r"\.\w+", file.suffix) else ""
    return _digest(file, status.st_size, status.st_mtime_ns, status.st_ctime_ns)[:20] + ending


def files_in(study: Path) -> list[Path]:
    return sorted(path for path in (study / STORE).glob("*") if _NAME.fullmatch(path.name))


def is_sound(path: Path, name: str | None = None) -> bool:
    """Whether it has the content that its name, or this one, stands for. An array's is that before compression."""
    name = name or path.name
    try:
        with (gzip.open if name.endswith(ARRAY) else open)(path, "rb") as file:
            return name.startswith(hashlib.file_digest(file, "sha256").hexdigest()[:20])  # type: ignore[arg-type]
    except (OSError, EOFError, zlib.error):
        return False


def put(source: Path, study: Path, name: str) -> None:
    """Copy a file in, whole or not at all. What was there under its name is replaced."""
    path = path_in(study, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(path) as draft:
        with source.open("rb") as original, draft.open("xb") as copy:
            shutil.copyfileobj(original, copy)
            sync_file(copy)
        if not is_sound(draft, name):
            raise OSError(errno.EIO, f"It does not read back as {source} was. Check that disk", str(path))
    sync_folder(path.parent)


def names_in(attempts: Iterable[Record]) -> set[str]:
    return {name for attempt in attempts for name in attempt.get("engine", {}).get(STORED, ())}


def missing_from(study: Path, names: Iterable[str]) -> Iterator[Damage]:
    """It costs no attempt, since no measure needs such a file."""
    return (lacking(path) for name in sorted(names) if not (path := path_in(study, name)).is_file())


def lacking(path: Path) -> Damage:
    state = "is damaged in" if path.exists() else "is missing from"
    return Damage(path, f"{state} the study's store of sounds, videos and large pictures, so it cannot be shown again")


@lru_cache(maxsize=4096)
def _digest(file: Path, *_status: int) -> str:
    return file_sha256(file)
