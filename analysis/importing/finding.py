"""The recordings that a user's files, folders and wildcards stand for."""

import importlib.util
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..sessions import format as layout
from ..words import count, some
from .files import DEEPEST, RECORDING_ENDINGS
from .identity import stem


@dataclass
class Found:
    paths: list[Path] = field(default_factory=list)
    projects: list[Path] = field(default_factory=list)
    """The folders whose recordings lie further down. The files that those name may be anywhere in them."""
    notes: list[str] = field(default_factory=list)
    """On what was passed over."""
    empty: list[Path] = field(default_factory=list)
    """The folders and wildcards that stand for none."""


def find_recordings(given: Iterable[Path]) -> Found:
    found = Found()
    for path in given:
        if path.is_dir():
            paths = _of_folder(path, found)
        elif not path.exists() and "*" in str(path):  # A Windows shell leaves wildcards to us.
            folder = next(each for each in path.parents if "*" not in str(each))
            paths = list(folder.glob(str(path.relative_to(folder))))
        else:
            paths = [path]
        found.empty += [] if paths else [path]
        found.paths += sorted(paths, key=_with_9_before_10)
    return found


def _recordings_below(top: Path, notes: list[str]) -> Iterator[Path]:
    """Without the EDFs in Oculab's own sessions."""

    def note(error: OSError) -> None:
        notes.append(f"Passed over {error.filename}: {error.strerror}.")

    searched = [top.resolve()]

    def is_new(folder: Path) -> bool:
        """A link such as `latest` would find a participant's recordings again, under another name."""
        if (real := folder.resolve()) == folder.parent.resolve() / folder.name:
            return True
        if any(real.is_relative_to(each) or each.is_relative_to(real) for each in searched):
            notes.append(f"Passed over {folder}, a link that leads back to folders which are searched: {real}.")
            return False
        searched.append(real)
        return True

    for name, folders, files in os.walk(top, onerror=note, followlinks=True):
        folder = Path(name)
        is_last = len(folder.parts) - len(top.parts) >= DEEPEST or layout.META in files
        folders[:] = [] if is_last else [each for each in sorted(folders) if each[0] != "." and is_new(folder / each)]
        yield from (folder / each for each in files if each[0] != "." and each.lower().endswith(RECORDING_ENDINGS))


def _of_folder(folder: Path, found: Found) -> list[Path]:
    """Beside recordings, a subfolder is likely to hold pilots or rejects. Without any, it is a participant's."""
    paths = sorted(_recordings_below(folder, found.notes), key=_with_9_before_10)
    if not (own := [path for path in paths if path.parent == folder]):
        found.projects.append(folder)
    elif lower := [str(path) for path in paths if path.parent != folder]:
        found.notes.append(
            f"Passed over {count(len(lower), 'recording')} in subfolders, as {folder} has its own: {some(lower)}."
        )
    return _without_twins(own or paths, found)


def _without_twins(paths: list[Path], found: Found) -> list[Path]:
    """An EDF goes before the ASC of its name, which may have been converted without samples or without events."""

    def is_preferred(path: Path) -> bool:
        return (path.suffix.lower() == ".edf") == reads_edfs

    reads_edfs = importlib.util.find_spec("eyelinkio") is not None
    preferred = {(path.parent, stem(path.name).lower()) for path in paths if is_preferred(path)}
    twins = [path for path in paths if not is_preferred(path) and (path.parent, stem(path.name).lower()) in preferred]
    if twins:
        names = some([path.name for path in twins])
        found.notes.append(f"Passed over {names}, for the {'EDF' if reads_edfs else 'ASC'} of the same name.")
    return [path for path in paths if path not in twins]


def _with_9_before_10(path: Path) -> str:
    """With --participant, this is the order of the sessions."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.as_posix().lower())
