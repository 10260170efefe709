"""The slow work on a paradigm's large files, which is done before a session so that no participant waits for it."""

from collections.abc import Iterable
from pathlib import Path

from ...analysis.sessions import store
from ...analysis.sessions.assets import as_asset, write_asset
from ...hardware.media.container import Unplayable
from ...hardware.media.video import require_decodable
from ..errors import UserError
from ..language.media import MediaFile
from ..materials.loading import read_picture

_DECODED = ".decoded"  # In the store: an empty file for each video or picture that has been through this.


def require_whole_videos(media_files: Iterable[MediaFile], study: Path | None = None) -> None:
    """Decoding every frame is slow, so a study remembers the files that have passed."""
    faults = []
    for each in (each for each in media_files if each.footage):
        mark = study and study / store.STORE / _DECODED / each.stored_as
        if mark and mark.exists():
            continue
        try:
            require_decodable(each.file)
        except Unplayable as error:
            faults.append(f"{error}.")
        else:
            if mark:
                mark.parent.mkdir(parents=True, exist_ok=True)
                mark.touch()
    if faults:
        raise UserError("\n".join(faults))


def stock_store(media_files: Iterable[MediaFile], study: Path) -> None:
    """It also mends the store."""
    for each in media_files:
        if not store.is_sound(store.path_in(study, each.stored_as)):
            store.put(each.file, study, each.stored_as)


def stock_pictures(pictures: Iterable[Path], study: Path) -> None:
    """An attempt would store them too, but compressing one takes longer than a timetable leaves."""
    for path in pictures:
        if not (mark := study / store.STORE / _DECODED / store.name_of(path)).exists():
            mark.parent.mkdir(parents=True, exist_ok=True)
            name, content = as_asset(read_picture(path))
            write_asset(store.path_in(study, name), content)
            mark.touch()
