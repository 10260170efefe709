"""Holds all of a session's files against their checksums."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..errors import DataError
from . import format as layout
from . import store
from .damage import Damage, damaged_or_missing
from .disk import file_sha256
from .lines import file_bytes
from .runs import Run, Runs, read_runs
from .streams import damaged_attempts, restored_samples, size_and_crc, stream_path
from .types import Meta

_ASSET = re.compile(r"[0-9a-f]{20}\.npy\.gz")


def damage_in(session: Path) -> list[Damage]:
    """Also of a session that cannot be opened."""
    try:
        meta = layout.read_meta(session)
    except DataError as error:
        return [Damage(session / layout.META, f"cannot be used: {str(error).rstrip('.')}")]
    return find_damage(session, meta, read_runs(session, meta))


def find_damage(session: Path, meta: Meta, runs: Runs) -> list[Damage]:
    found = [*runs.damage, *plan_and_paradigm_damage(session, meta), *_in_assets(session, runs)]
    found += store.missing_from(session.resolve().parent, store.names_in(runs.rows))
    for run in runs.runs:
        found += _in_streams(run, meta)
        named = {each.path for each in found} | ({stream_path(run, "samples")} if restored_samples(run) else set())
        found += [damaged_or_missing(path) for path in _changed_files(run) if path not in named]
        found += tracker_file_damage(run)
    return found


def evident_damage(meta: Meta, runs: Runs) -> list[Damage]:
    """What shows without reading the samples: all that is wrong with runs and lines, and streams that are too short."""
    short = (run for run in runs.runs if any(_is_short(run, stream) for stream in meta["streams"]))
    return runs.damage + [each for run in short for each in _in_streams(run, meta)]


def tracker_file_damage(run: Run) -> list[Damage]:
    """It costs no attempt, since the samples that came over the link stand in for the file."""
    receipts = [event for event in run.log if event["kind"] == "edf" and "sha256" in event]
    with suppress(ValueError):
        receipts.append(json.loads(file_bytes(run.folder / layout.FETCHED)))
    if not receipts:
        return []
    path = run.folder / Path(receipts[-1]["file"]).name
    return [] if path.is_file() and file_sha256(path) == receipts[-1]["sha256"] else [damaged_or_missing(path)]


def _is_short(run: Run, stream: str) -> bool:
    path = stream_path(run, stream)
    start, length, _ = run.batches[max(run.batches)][stream] if run.batches else (0, len(run.committed), 0)
    return (path.stat().st_size if path.exists() else 0) < start + length


def _in_streams(run: Run, meta: Meta) -> Iterator[Damage]:
    for stream in meta["streams"]:
        if lost := damaged_attempts(run, stream) - (restored_samples(run).keys() if stream == "samples" else set()):
            yield damaged_or_missing(stream_path(run, stream), lost)


def _changed_files(run: Run) -> list[Path]:
    """Damage between the attempts' own bytes costs none of them, but stops other programs."""
    files = run.ending.files if run.ending else {}
    return [run.folder / name for name, stored in files.items() if size_and_crc(run.folder / name) != stored]


def plan_and_paradigm_damage(session: Path, meta: Meta) -> Iterator[Damage]:
    for name in (layout.PLAN, layout.PARADIGM):
        content = file_bytes(session / name)
        if "checksums" in meta:
            is_sound = zlib.crc32(content) == meta["checksums"].get(name)
        else:
            is_sound = "recording" in meta or _is_whole(name, content, meta)
        if not is_sound:
            yield damaged_or_missing(session / name)


def _is_whole(name: str, content: bytes, meta: Meta) -> bool:
    """Format 1 has no checksums, but its session.json holds the same paradigm."""
    import yaml

    try:
        if name == layout.PLAN:
            return isinstance(json.loads(content), list)
        return yaml.load(content, yaml.CSafeLoader) == meta.get("paradigm")
    except (ValueError, yaml.YAMLError):
        return False


def _in_assets(session: Path, runs: Runs) -> Iterator[Damage]:
    users = defaultdict[str, list[int]](list)
    for run in runs.runs:
        if b".npy.gz" in file_bytes(run.folder / layout.TRIALS):
            for attempt, row in run.committed.items():
                # No measure needs a font or an import's backdrop.
                needed = repr({**row, "engine": row.get("engine", {}) | {"fonts": None, "backdrops": None}})
                for name in set(_ASSET.findall(repr(row))) - store.names_in([row]):
                    users[name] += [attempt] if name in needed else []
    for name, attempts in users.items():
        if not store.is_sound(path := session / layout.ASSETS / name):
            yield damaged_or_missing(path, attempts)
