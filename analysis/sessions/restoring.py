"""Takes the samples of damaged attempts from the tracker's own file."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from . import format as layout
from .reader import Session
from .runs import Run
from .streams import read_batches, store_restored_samples, stream_path

ENOUGH = 0.95  # of the samples that came over the link


def restore_samples(session: Session) -> dict[Path, list[int]]:
    """For each run, the attempts that have samples again. The damaged stream stays as it is."""
    session, restored = session.intact(), {}
    for run in session.runs.runs:
        lost = {n for each in session.damage if each.path == stream_path(run, "samples") for n in each.attempts}
        if lost and (attempts := _restore(session, run, lost)):
            restored[run.folder] = attempts
    return restored


def _restore(session: Session, run: Run, lost: set[int]) -> list[int]:
    """The log says when its recording began, and its last refresh when it ended and after how many samples."""
    file, restored = session.tracker_file(run), []
    clocks = {event.get("attempt"): event for event in run.log if event["kind"] == "clock"}
    for attempt, frames in read_batches(run, "frames", lost):
        if not (file and frames.num_rows and (clock := clocks.get(attempt))):
            continue
        end, due = (frames["time"][-1].as_py() - clock["intercept"]) / clock["slope"], frames["samples"][-1].as_py()
        # In a continuous recording, the samples on either side are in the session already.
        found = file.between(*run.committed[attempt]["engine"].get("tracker_span", (clock["tracker_time"], end)))
        if len(stamps := found["tracker_time"]) >= max(1, ENOUGH * due):  # Else the file ends before the attempt does.
            found["time"] = clock["intercept"] + clock["slope"] * stamps
            number = np.full(len(stamps), attempt, np.int32)
            batch = pa.record_batch([number, *found.values()], schema=layout.schema("samples", run.channels))
            store_restored_samples(run, attempt, batch)
            restored.append(attempt)
    return restored
