"""A session's gaze as continuous recordings: a row for every tick of the tracker's clock, with `n/a` in the gaps."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ..errors import DataError
from ..methods.apparatus import stated_rate
from ..sessions.channels import SIDES, Channels, channel_of, deciding_eye, has_two_eyes, recorded_eyes
from ..sessions.format import channels_of
from ..sessions.reader import Session
from ..sessions.tracker_file import TrackerFile
from ..sessions.types import Meta, Record

_MEASURES = {"x_coordinate": "x", "y_coordinate": "y", "pupil_size": "pupil"}
COLUMNS = ["timestamp", *_MEASURES]
LONGEST_PAUSE = 600_000.0  # ms. After a longer one a new run begins, rather than millions of empty rows.
# ms between two samples that belong to different recordings. An import's may differ in eye or rate.
IMPORTED_BREAK, OWN_BREAK = 10.0, 500.0
ROWS_AT_ONCE = 100_000
_DIGITS = (3, 4, 4, 2)
_OPTIONS = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")


class Piece(NamedTuple):
    """One attempt, with its gaze if it has any, or an unbroken stretch of the samples stored beside it."""

    row: Record
    run: Path
    time: np.ndarray
    """Of each sample, on the session's clock."""
    stamps: np.ndarray
    """The same on the tracker's."""
    eyes: dict[str, list[np.ndarray]]
    """For each recorded eye, the analysed one or else the left first: the COLUMNS after the timestamp."""
    rate: float
    from_file: bool
    is_between: bool = False

    def on_tracker_clock(self, moment: float) -> float:
        return moment + float(np.interp(moment, self.time, self.stamps - self.time))


def pieces(session: Session) -> Iterator[Piece]:
    """The committed attempts. As in `Session.gaze`, samples are the EDF's wherever it holds the attempt."""
    meta, stated = session.meta, stated_rate(session) or 1000.0
    between = dict(session.batches("between")) if "between" in meta["streams"] else {}
    for attempt, run, channels, from_file in session.stretches(channels_of(meta)):
        row, stamps = run.committed[attempt], channels["tracker_time"]
        in_order = sorted(recorded_eyes(meta, row), key=lambda eye: eye != deciding_eye(meta, row))
        eyes = {eye: _columns(meta, channels, eye) for eye in in_order}
        rate = row["engine"].get("timing", {}).get("rate") or _imported_rate(stamps, stated)
        own = Piece(row, run.folder, channels["time"], stamps, eyes, rate, from_file)
        file = session.tracker_file(run) if attempt in between else None
        around = [_beside(own, meta, part, file) for part in _unbroken(between.pop(attempt, None), own, meta)]
        before = sum(piece.time[0] < own.time[0] for piece in around) if len(own.time) else len(around)
        yield from (*around[:before], own, *around[before:])


def _unbroken(batch: pa.RecordBatch | None, own: Piece, meta: Meta) -> list[pa.RecordBatch]:
    if batch is None:
        return []
    time = batch["time"].to_numpy()
    breaks = np.flatnonzero(np.diff(time) > (IMPORTED_BREAK if "recording" in meta else OWN_BREAK)) + 1
    edges = sorted({0, *breaks.tolist(), *time.searchsorted(own.time[:1]).tolist(), len(time)})
    return [batch.slice(first, stop - first) for first, stop in pairwise(edges)]


def _beside(own: Piece, meta: Meta, batch: pa.RecordBatch, file: TrackerFile | None) -> Piece:
    aligned = file and file.aligned(batch)
    channels = aligned or {name: batch[name].to_numpy() for name in channels_of(meta)}
    seen = [eye for eye in SIDES if has_two_eyes(meta) and np.isfinite(channels[f"{eye}_x"]).any()]
    eyes = {eye: _columns(meta, channels, eye) for eye in (own.eyes if set(seen) <= set(own.eyes) else seen)}
    stamps = channels["tracker_time"]
    rate = _imported_rate(stamps, own.rate) if "recording" in meta else own.rate
    return Piece(own.row, own.run, channels["time"], stamps, eyes, rate, bool(aligned), is_between=True)


def _columns(meta: Meta, channels: Channels, eye: str) -> list[np.ndarray]:
    own = {measure: channels[channel_of(meta, eye, measure)] for measure in _MEASURES.values()}
    own["pupil"] = np.where((own["pupil"] > 0) & np.isfinite(own["x"]), own["pupil"], np.nan)
    return list(own.values())


def _imported_rate(stamps: np.ndarray, stated: float) -> float:
    """A file's rate may change between trials. A few samples far apart are no proof that it fell."""
    shown = round(1000 / float(np.diff(stamps).min(initial=np.inf)), 6)
    return shown if len(stamps) > 10 else max(shown, stated)


class Physio:
    """Writes one recording. Its timestamps count from `origin`, the first sample's."""

    def __init__(self, file: gzip.GzipFile, origin: float, rate: float) -> None:
        self._file, self.origin, self.rate = file, origin, rate
        self._interval, self._rows = 1000 / rate, 0

    def takes(self, piece: Piece) -> bool:
        """Whether an attempt can go on from here."""
        pause = piece.stamps[0] - self.origin - self._rows * self._interval
        return piece.rate == self.rate and -self._interval / 2 < pause <= LONGEST_PAUSE

    def add(self, piece: Piece, eye: str) -> None:
        stamps = piece.stamps - self.origin
        # A tracker that starts again may be half a tick out of step, which must always round one way.
        places = np.floor(stamps / self._interval + 0.501).astype(np.int64)
        if not (np.diff(places, prepend=self._rows - 1) > 0).all():
            raise DataError(
                f"{piece.run}, attempt {piece.row['attempt']}: samples come faster than {self.rate:g} Hz, so "
                "they cannot be written as a regular recording"
            )
        for first in range(self._rows, int(places[-1]) + 1, ROWS_AT_ONCE):
            ticks = np.arange(first, min(first + ROWS_AT_ONCE, places[-1] + 1))
            own = slice(*places.searchsorted([first, first + len(ticks)]))
            block = np.full((len(COLUMNS), len(ticks)), np.nan)
            block[0] = ticks * self._interval
            block[:, places[own] - first] = [stamps[own], *(values[own] for values in piece.eyes[eye])]
            self._write(block)
        self._rows = int(places[-1]) + 1

    def _write(self, block: np.ndarray) -> None:
        texts = [
            pa.array(values.round(digits), mask=~np.isfinite(values)).cast(pa.string()).fill_null("n/a")
            for values, digits in zip(block, _DIGITS)
        ]
        lines = pa.BufferOutputStream()
        pyarrow.csv.write_csv(pa.record_batch(texts, names=COLUMNS), lines, _OPTIONS)
        self._file.write(lines.getvalue())


@contextmanager
def open_physio(path: Path, origin: float, rate: float) -> Iterator[Physio]:
    # By default the header would hold a date and a name.
    with path.open("xb") as raw, gzip.GzipFile("", "wb", compresslevel=1, fileobj=raw, mtime=0) as file:
        yield Physio(file, origin, rate)
