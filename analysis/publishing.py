"""Puts an export in its folder once it is complete. It replaces an earlier export's files, and never anyone else's."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import DataError
from .sessions.disk import put_in_place
from .sessions.format import read_json

DRAFT = ".oculab-draft"  # In the folder, which may be a drive of its own. A temporary one stays private on Windows.


def files_in(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def named_by(manifest: Path) -> set[str]:
    """The files of the earlier export in its folder, if there is one."""
    return set(read_json(manifest)) if manifest.is_file() else set()


def refuse_foreign(out: Path, names: set[str]) -> None:
    if foreign := sorted(name for name in names if (out / name).exists()):
        raise DataError(
            f"{out / foreign[0]} is not from an earlier export, and would be replaced. "
            "Move it away, or choose another folder."
        )


@contextmanager
def publishing(manifest: Path, earlier: set[str]) -> Iterator[Path]:
    """A draft to fill. Its files then take the place of the `earlier` ones beside `manifest`, which names them."""
    out = manifest.parent
    draft, is_new = out / DRAFT, not out.exists()
    shutil.rmtree(draft, ignore_errors=True)  # That of an export which was killed.
    draft.mkdir(parents=True)
    try:
        yield draft
        _publish(draft, manifest, earlier)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if is_new and not any(out.iterdir()):
            out.rmdir()


def _publish(draft: Path, manifest: Path, earlier: set[str]) -> None:
    out, new = manifest.parent, files_in(draft)
    refuse_foreign(out, new - earlier)
    # Both lists at first, so that an export which is broken off here can still be replaced.
    manifest.write_text(json.dumps(sorted(new | earlier)), encoding="utf-8")
    for name in earlier - new:
        (out / name).unlink(missing_ok=True)
        for folder in Path(name).parents[:-1]:
            if not any((out / folder).iterdir()):
                (out / folder).rmdir()
    for name in new:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        put_in_place(draft / name, out / name)
    manifest.write_text(json.dumps(sorted(new)), encoding="utf-8")
