"""Puts files on disk whole, and so that they survive a power cut."""

import errno
import hashlib
import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """A draft to fill, which then becomes `path`. A temporary directory would be private to one Windows account."""
    draft = _draft_of(path)
    draft.mkdir(parents=True)
    try:
        yield draft
        put_in_place(draft, path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A draft to write, which then replaces `path`. A crash leaves either the old file or the new."""
    draft = _draft_of(path)
    try:
        yield draft
        put_in_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with whole_file(path) as draft:
        write_new(draft, content)
        if draft.read_bytes() != content:
            raise OSError(errno.EIO, "It does not read back as it was written. Check that disk", str(path))


def write_new(path: Path, content: bytes, *, durable: bool = True) -> None:
    """Without `durable` it does not wait for the disk."""
    with path.open("xb") as file:
        file.write(content)
        if durable:
            sync_file(file)


def _draft_of(path: Path) -> Path:
    return path.with_name(f".new-{secrets.token_hex(6)}")


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def put_in_place(draft: Path, path: Path) -> None:
    """Rename. Windows refuses while a virus scanner or a sync program is reading what was just written."""
    for pause in (0.01, 0.05, 0.2, 0.5, 1, 2):
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause)
    draft.replace(path)


def sync_file(file: IO[Any]) -> None:
    file.flush()
    os.fsync(file.fileno())
    if sys.platform == "darwin":  # There fsync stops at the drive's own cache.
        import fcntl

        with suppress(OSError):  # Not every network share can.
            fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)


def sync_folder(path: Path) -> None:
    """A new file is safe only once its folder is on disk. Windows and some network shares cannot do this."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
