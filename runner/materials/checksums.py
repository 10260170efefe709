"""Checksums of the files that a paradigm shows or runs, so that one which changes in mid-study is noticed."""

import hashlib
from collections.abc import Collection
from pathlib import Path

from ...analysis.sessions.format import session_folders
from ...analysis.sessions.store import name_of
from ..language.paradigm import Paradigm
from .possible_files import file_names, is_drawn, matching_files


def file_checksums(paradigm: Paradigm, met: Collection[tuple[str, str]]) -> dict[str, str]:
    """`met` names the files and folders that a check came upon, by part. A folder has one checksum, of all in it."""
    paths = {}
    for part in paradigm.parts:
        own = [name for label, name in met if label == part.label]
        drawn = [name for each in file_names(part) if is_drawn(part, each) for name in matching_files(part, each)]
        files = {name: part.file(name) for name in [*own, *part.code_files(), *drawn]}
        files |= {name: font.path for name, font in part.fonts_met.items()}  # An installed one can be upgraded.
        paths |= {f"{part.label}: {name}".removeprefix(": "): path for name, path in files.items()}
    # A study whose recordings are the stimuli also holds reports, which come and go.
    return {name: _checksum(path) for name, path in paths.items() if path.exists() and not session_folders(path)}


def built_in_checksums(paradigm: Paradigm) -> dict[str, str]:
    """Of the built-in paradigms that it is or extends, which tells an upgrade from a user's change."""
    return {path.stem: _checksum(path) for path in sorted(paradigm.built_in_files)}


def _checksum(path: Path) -> str:
    if path.is_dir():
        visible = sorted(each for each in path.glob("[!.]*") if each.name not in ("Thumbs.db", "desktop.ini"))
        listing = "".join(f"{each.name} {_checksum(each)}\n" for each in visible)
        return hashlib.sha256(listing.encode()).hexdigest()[:16]
    return name_of(path)[:16]
