"""An attempt's sound and video files. It stores what the engine knew of them, so a replay decodes none."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from ...analysis.errors import DataError
from ...analysis.sessions import store
from ...hardware.media.audio import RATE, read_wave
from ...hardware.media.container import Unplayable
from ...hardware.media.video import Footage, read_footage
from ..language.kinds import Mistake
from ..language.media import KeyFrames, MediaFile, Programme
from ..language.scope import Values
from .key_frames import read_key_frames
from .loading import unreadable

Found = TypeVar("Found")


class MediaFiles:
    def __init__(self, find: Callable[[str], Path]) -> None:
        """`find` gives a file's path from its name in the paradigm."""
        self._find = find
        self.programmes: dict[str, Programme] = {}
        self.media_files: dict[tuple[str, bool], MediaFile] = {}
        self._tables: dict[str, KeyFrames] = {}

    def media_file(self, name: str, has_picture: bool) -> MediaFile:
        if (key := (name, has_picture)) not in self.media_files:
            self.media_files[key] = _read(self._find(name), _media_file, has_picture)
        return self.media_files[key]

    def key_frames(self, name: str, media_file: MediaFile) -> KeyFrames:
        found = _read(self._find(name), _key_frames, media_file.file, media_file.stored_as)
        return self._tables.setdefault(f"{name} {media_file.stored_as}", found)

    def stored(self, store_asset: Callable[[np.ndarray], str]) -> Values:
        """As JSON, for `StoredMediaFiles`."""
        files = [
            {"name": name, "stored_as": each.stored_as, "duration": each.duration}
            | ({"footage": each.footage._asdict() | {"times": store_asset(each.footage.times)}} if each.footage else {})
            for (name, _), each in self.media_files.items()
        ]
        tables = {key: {area: store_asset(rows) for area, rows in table.items()} for key, table in self._tables.items()}
        return {"files": files, "areas": tables}


class StoredMediaFiles(MediaFiles):
    def __init__(self, stored: Values, study: Path, load: Callable[[str], np.ndarray]) -> None:
        super().__init__(Path)
        for each in stored.get("files", ()):
            footage = (keys := each.get("footage")) and Footage(**keys | {"times": load(keys["times"])})
            file = store.path_in(study, each["stored_as"])
            self.media_files[each["name"], bool(keys)] = MediaFile(file, each["stored_as"], each["duration"], footage)
        for key, table in stored.get("areas", {}).items():
            self._tables[key] = {area: load(asset) for area, asset in table.items()}

    def media_file(self, name: str, has_picture: bool) -> MediaFile:
        if (name, has_picture) not in self.media_files:
            raise Mistake(f"the session holds nothing of {name}")
        return self.media_files[name, has_picture]

    def key_frames(self, name: str, media_file: MediaFile) -> KeyFrames:
        if (key := f"{name} {media_file.stored_as}") not in self._tables:
            raise Mistake(f"the session holds nothing of {name}")
        return self._tables[key]


def _read(path: Path, read: Callable[..., Found], *arguments: object) -> Found:
    """`read` is given the file's checksum too, so that its cache never takes a changed file as it was."""
    try:
        return read(path, store.name_of(path), *arguments)
    except OSError as error:
        raise unreadable(path, error) from None
    except (Unplayable, DataError) as error:
        raise Mistake(str(error)) from None


@lru_cache(maxsize=4096)
def _media_file(path: Path, stored_as: str, has_picture: bool) -> MediaFile:
    if has_picture:
        return MediaFile(path, stored_as, float((footage := read_footage(path)).times[-1]), footage)
    return MediaFile(path, stored_as, len(read_wave(path)) * 1000 / RATE, None)


@lru_cache(maxsize=256)
def _key_frames(path: Path, _checksum: str, video: Path, stored_as: str) -> KeyFrames:
    footage = _media_file(video, stored_as, True).footage
    assert footage
    return read_key_frames(path, footage)
