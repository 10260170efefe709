"""The names and columns of a session on disk. docs/session-format.md describes them."""

import json
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ..errors import DataError
from .lines import read_sealed
from .types import Meta, Record
from .upgrade import upgraded_meta

if TYPE_CHECKING:
    import pyarrow as pa

FORMAT_VERSION = 2
META = "session.json"
PLAN = "plan.json"
PARADIGM = "paradigm.yaml"
ASSETS = "assets"
TRIALS = "trials.jsonl"
LOG = "log.jsonl"
END = "end.json"
FETCHED = "fetched.json"  # Not a line of the run's log, whose end a crash may have torn.
BATCHES = "_batches"  # In a line of trials.jsonl: where its rows of each stream are, and their checksums.
OWN_CHECKSUM = "_crc32"  # In session.json.
FROM_TRACKER = "from-tracker"  # In a run: the samples of attempts that were restored from the tracker's file.
INTERRUPTED = "interrupted"
DROPPED = "dropped"  # Under an attempt's `engine`: why its failed trial does not come again.

_NUMBER, _NUMBERS, _COUNT, _TEXT = "float64", "list", "int32", "string"

# The columns of the samples, unless session.json names its own `channels`.
CHANNELS = ("time", "x", "y", "pupil", "tracker_time")
OF_SAMPLES = ("samples", "between")

# Each stream is `<name>.arrows`, with one record batch for each line of trials.jsonl. Stored batches are decoded by
# these columns, so a stream's columns never change: what is new goes into a new stream.
STREAMS: dict[str, dict[str, str]] = {
    **{stream: {} for stream in OF_SAMPLES},
    "messages": {"time": _NUMBER, "text": _TEXT, "logged": _NUMBER},
    "frames": {
        "time": _NUMBER,
        "predicted": _NUMBER,
        "missed": _COUNT,
        "state": _TEXT,
        "samples": _COUNT,
        "inputs": _COUNT,
    },
    "video": {"time": _NUMBER, "stimulus": _TEXT, "frame": _COUNT, "position": _NUMBER},
    "inputs": {"time": _NUMBER, "kind": _TEXT, "key": _TEXT, "x": _NUMBER, "y": _NUMBER, "samples": _COUNT},
    "states": {"state": _TEXT, "start": _NUMBER, "end": _NUMBER, "detected": _NUMBER, "exit": _COUNT},
    "stimuli": {
        "name": _TEXT,
        **dict.fromkeys(["x", "y", "width", "height", "rotation"], _NUMBER),
        "shape": _TEXT,
        "role": _TEXT,
        "vx": _NUMBER,
        "vy": _NUMBER,
    },
    "limits": {
        "state": _TEXT,
        "line": _COUNT,
        **dict.fromkeys(["after", "radius", "held", "distance", "speed"], _NUMBER),
    },
    "tracker_events": {
        **dict.fromkeys(["eye", "kind"], _TEXT),
        **dict.fromkeys(["start", "end", "duration", "x", "y", "start_x", "start_y", "end_x", "end_y"], _NUMBER),
        **dict.fromkeys(["amplitude", "direction", "peak_speed"], _NUMBER),
        **dict.fromkeys(["first", "last"], _COUNT),
        "pupil": _NUMBER,
        "holds_blink": "bool",
    },
    "areas": {
        **dict.fromkeys(["area", "label", "kind", "shape"], _TEXT),
        **dict.fromkeys(["left", "right", "top", "bottom", "start", "end"], _NUMBER),
        "line": _COUNT,
        "source": _TEXT,
        "points": _NUMBERS,
        "picture": _TEXT,
        "colour": _TEXT,
    },
}


def schema(stream: str, channels: tuple[str, ...]) -> "pa.Schema":
    import pyarrow as pa

    columns = dict.fromkeys(channels, _NUMBER) if stream in OF_SAMPLES else STREAMS[stream]
    kinds = {name: pa.list_(pa.float64()) if kind == _NUMBERS else kind for name, kind in columns.items()}
    return pa.schema({"attempt": _COUNT, **kinds})


def channels_of(meta: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(meta.get("channels", CHANNELS))


def streams_to_write(meta: Mapping[str, Any]) -> list[str]:
    """Those of a new session, which lists them in its `streams`."""
    if "recording" in meta:
        return list(STREAMS)
    left_out = ["tracker_events"] if meta.get("continuous") else ["tracker_events", "between"]
    return [name for name in STREAMS if name not in left_out]


def session_name(meta: Mapping[str, Any]) -> str:
    return f"sub-{meta['participant']}_ses-{meta['session']}"


def run_folders(session: Path) -> list[Path]:
    """A session's unbroken runs, oldest first."""
    runs = (path for path in session.glob("run-*") if re.fullmatch(r"run-[1-9][0-9]{0,3}", path.name))
    return sorted(runs, key=run_number)


def run_number(run: Path) -> int:
    return int(run.name.removeprefix("run-"))


def read_lines(path: Path) -> list[Record]:
    """The records of a JSON Lines file that were committed, and are sound."""
    return read_sealed(path).records


def read_meta(path: Path) -> Meta:
    if not (path / META).is_file():
        inside = session_folders(path)
        hint = f"; it is a study, with sessions such as {inside[0]}" if inside else ""
        raise DataError(f"{path} is not a session: it has no {META}{hint}")
    meta = read_json(path / META)
    version = meta.get("format_version") if isinstance(meta, dict) else None
    if version not in range(1, FORMAT_VERSION + 1):
        raise DataError(
            f"{path / META} has format version {version}, and this Oculab reads up to "
            f"{FORMAT_VERSION}. If a newer Oculab wrote it, upgrade."
        )
    if missing := [key for key in ("participant", "session", "source") if key not in meta]:
        raise DataError(f"{path / META} is damaged: it has no {missing[0]!r}")
    if meta.pop(OWN_CHECKSUM, None) not in (None, checksum_of(meta)):
        raise DataError(
            f"{path / META} is damaged or was edited, as it does not match its checksum. `oculab verify` restores it "
            f"from a backup. To use it as it stands, set its {OWN_CHECKSUM} to null"
        )
    return cast(Meta, upgraded_meta(meta))


def checksum_of(meta: Record) -> str:
    """Of the values, so that other line ends or indents leave it alone."""
    return f"{zlib.crc32(json.dumps(meta).encode()):08x}"


def session_folders(study: Path) -> list[Path]:
    """The sessions directly inside `study`, or `study` itself if it is a session."""
    if (study / META).is_file():
        return [study]
    # A folder with runs but no session.json is a damaged session, which must not pass unnoticed.
    return sorted(
        folder
        for folder in study.glob("[!.]*")
        if folder.is_dir() and ((folder / META).exists() or run_folders(folder))
    )


def refuse_inside_session(out: Path) -> None:
    if any((folder / META).exists() for folder in (out.resolve(), *out.resolve().parents)):
        raise DataError(f"{out} is inside a session, which results never go into. Choose another place.")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise DataError(f"{path} is damaged or missing: {error}") from None


def why_dropped(attempt: Mapping[str, Any]) -> str | None:
    """If this attempt failed, outside practice, and its trial does not come again. Format 1 gave no reason."""
    engine = attempt.get("engine") or {}
    if attempt["valid"] or attempt["practice"] or attempt["failure"] == INTERRUPTED:
        return None
    return engine.get(DROPPED, "the design did not repeat it") if engine.get("repeat_at", 0) is None else None
