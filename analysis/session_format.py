"""The names and columns of a session on disk. docs/session-format.md describes them."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa

from .errors import DataError

FORMAT_VERSION = 1
META = "session.json"
PLAN = "plan.json"
PARADIGM = "paradigm.yaml"
ASSETS = "assets"
TRIALS = "trials.jsonl"
LOG = "log.jsonl"
INTERRUPTED = "interrupted"

Record = dict[str, Any]

_NUMBER, _COUNT, _TEXT = pa.float64(), pa.int32(), pa.string()

# Each stream is `<name>.arrows`, with one record batch for each line of trials.jsonl.
STREAMS: dict[str, dict[str, pa.DataType]] = {
    "samples": {"time": _NUMBER, "x": _NUMBER, "y": _NUMBER, "pupil": _NUMBER, "tracker_time": _NUMBER},
    "frames": {
        "time": _NUMBER,
        "predicted": _NUMBER,
        "missed": _COUNT,
        "state": _TEXT,
        "samples": _COUNT,
        "inputs": _COUNT,
    },
    "inputs": {"time": _NUMBER, "kind": _TEXT, "key": _TEXT, "x": _NUMBER, "y": _NUMBER, "samples": _COUNT},
    "states": {"state": _TEXT, "start": _NUMBER, "end": _NUMBER, "detected": _NUMBER, "exit": _COUNT},
}


def schema(stream: str) -> pa.Schema:
    return pa.schema({"attempt": _COUNT, **STREAMS[stream]})


def run_folders(session: Path) -> list[Path]:
    """A session's unbroken runs, oldest first."""
    runs = [path for path in session.glob("run-*") if path.name[4:].isdigit()]
    return sorted(runs, key=lambda path: int(path.name[4:]))


def read_lines(path: Path) -> list[Record]:
    """The committed records of a JSON Lines file. Only a line that has its newline was committed."""
    if not path.exists():
        return []
    records = []
    for number, line in enumerate(path.read_bytes().split(b"\n")[:-1], start=1):
        try:
            records.append(json.loads(line))
        except ValueError as error:
            raise DataError(f"{path}, line {number} is damaged: {error}") from None
    return records
