"""Writes a session so that a crash at any moment keeps every finished trial.

Files are only ever created or appended to. An attempt's samples reach the disk first; its line in
trials.jsonl then commits it.
"""

import json
import math
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import DataError
from . import format as layout
from . import store
from .assets import as_asset, write_asset
from .disk import sync_file, sync_folder, whole_folder, write_new
from .lines import sealed
from .streams import as_batch, encoded, size_and_crc
from .types import Record


def create_session(path: Path, meta: Record, plan: Sequence[Record] = (), paradigm_text: str = "") -> None:
    """Make a session's folder, whole or not at all."""
    if path.exists():
        raise DataError(f"{path} exists already, and a session is never overwritten")
    files = {layout.PLAN: _json(plan), layout.PARADIGM: paradigm_text.encode()}
    checksums = {name: zlib.crc32(content) for name, content in files.items()}
    added = {"streams": layout.streams_to_write(meta), "checksums": checksums}
    meta = _plain({"format_version": layout.FORMAT_VERSION, **meta, **added})
    files[layout.META] = _json(meta | {layout.OWN_CHECKSUM: layout.checksum_of(meta)}, indent=1)
    with whole_folder(path) as draft:
        for name, content in files.items():
            write_new(draft / name, content)
        sync_folder(draft)
    sync_folder(path.parent)


class RunWriter:
    """Appends one unbroken run to a session. Without `durable` it does not wait for the disk."""

    def __init__(self, session: Path, *, durable: bool = True) -> None:
        meta = layout.read_meta(session)
        earlier = layout.run_folders(session)
        self.number = layout.run_number(earlier[-1]) + 1 if earlier else 1
        self.folder = session / f"run-{self.number}"
        self.folder.mkdir()
        self.durable, self.channels = durable, layout.channels_of(meta)
        self._schemas = {stream: layout.schema(stream, self.channels) for stream in meta["streams"]}
        names = [layout.TRIALS, layout.LOG, *(f"{stream}.arrows" for stream in self._schemas)]
        self._files = {name: (self.folder / name).open("xb") for name in names}
        self._last_attempt, self._study = 0, session.resolve().parent
        self._shared: set[str] = set()
        sync_folder(self.folder)
        sync_folder(session)

    def log(self, kind: str, **details: Any) -> None:
        """Note something that happened between trials."""
        self._append(layout.LOG, {"kind": kind, **details})

    def begin_attempt(self, row: Record) -> None:
        """Note what is about to run, so that a reader can report it if it is broken off."""
        self.log("attempt", row=row)

    def note_progress(self, row: Record) -> None:
        """Bring that note up to date, in mid-trial. It outlasts a kill, but does not wait for the disk."""
        self._files[layout.LOG].write(sealed(_json({"kind": "attempt", "row": row})))
        self._files[layout.LOG].flush()

    def commit_attempt(self, row: Record, streams: Mapping[str, Any], engine: Record | None = None) -> None:
        """Store one attempt: its rows of each stream, and in `engine` what resume and replay need."""
        batches = {}
        for stream, schema in self._schemas.items():
            header, message = encoded(as_batch(row["attempt"], streams.get(stream, ()), schema))
            file = self._files[f"{stream}.arrows"]
            if not file.tell():
                file.write(header)
            batches[stream] = [file.tell(), len(message), zlib.crc32(message)]
            file.write(message)
            self._flush(f"{stream}.arrows")
        self._append(layout.TRIALS, {**row, "engine": engine or {}, layout.BATCHES: batches})
        self._last_attempt = row["attempt"]

    def store_asset(self, array: np.ndarray) -> str:
        """Keep an outline or a picture with the session, and return the name that finds it again."""
        return self._store_array(array, self.folder.parent / layout.ASSETS)

    def store_picture(self, pixels: np.ndarray) -> str:
        """The same for a file's picture, which other sessions show too. A large one is kept once for the study."""
        if pixels.nbytes < store.LARGE:
            return self.store_asset(pixels)
        self._shared.add(name := self._store_array(pixels, self._study / store.STORE))
        return name

    def store_file(self, file: Path, name: str) -> str:
        """Keep a sound or a video once for the study, under the name that `store.name_of` gave it."""
        if not store.path_in(self._study, name).exists():
            store.put(file, self._study, name)
        return name

    def is_in_store(self, name: str) -> bool:
        return name in self._shared

    def close(self) -> None:
        for file in self._files.values():
            # Everything committed is on disk; a full disk would only raise again for the rest.
            file.raw.close()
        with suppress(OSError):  # Without this note the run reads as one that was killed.
            files = {name: size_and_crc(self.folder / name) for name in self._files}
            ending = _json({"last_attempt": self._last_attempt, "files": files})
            write_new(self.folder / layout.END, sealed(ending), durable=self.durable)

    def _store_array(self, array: np.ndarray, folder: Path) -> str:
        name, content = as_asset(array)
        if name not in self._shared:
            write_asset(folder / name, content, durable=self.durable)
        return name

    def _append(self, name: str, record: Record) -> None:
        self._files[name].write(sealed(_json(record)))
        self._flush(name)

    def _flush(self, name: str) -> None:
        self._files[name].flush()
        if self.durable:
            sync_file(self._files[name])


def _json(value: Any, indent: int | None = None) -> bytes:
    return json.dumps(_plain(value), indent=indent, allow_nan=False).encode()


def _plain(value: Any) -> Any:
    """Strict JSON, which R also reads: no NaN, no NumPy types."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
