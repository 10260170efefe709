"""One attempt's rows of each table, without the trial's variables."""

import numpy as np
import pandas as pd
import pyarrow as pa

from ..events.microsaccades import EYES_COLUMNS
from ..measures.areas import Areas, Columns, rows_of
from ..measures.choices import AREA_MEASURES, TRACKER, YES_OR_NO
from ..measures.lines import are_in_doubt
from ..measures.scans import Scan, cut_to
from ..measures.visits import Visits
from ..sessions.reader import Gaze

DECIMALS = 5
_TRUTHS = ("holds_blink", "lines_in_doubt")


def event_rows(scan: Scan, visits: Visits, pupil: np.ndarray) -> dict[str, Columns]:
    """`pupil` has the attempt's samples. The tracker's own events need none."""
    events, areas, looks = scan.events, visits.areas, visits.looks
    # A saccade is never cut, since a part of one has no amplitude. It belongs to the period in which it begins.
    saccades = rows_of(
        events, (events["kind"] == "saccade") & (events["start"] >= scan.start) & (events["start"] < scan.end)
    )
    blinks = cut_to(rows_of(events, events["kind"] == "blink"), scan.start, scan.end)
    before_blinks = np.append(looks.row, -1)[looks.start.searchsorted(blinks["start"]) - 1]
    origins, targets, counts = visits.transitions
    launched, landed = _joined_by(saccades, scan, visits)
    listed = visits.listed
    measures = visits.measures if scan.has_gaze else dict.fromkeys(AREA_MEASURES, np.full(len(listed), np.nan))
    box = {edge: getattr(listed, edge) for edge in ("left", "right", "top", "bottom")}
    doubt = scan.fixations["line_doubt"]
    lines = {"lines_in_doubt": np.where(listed.is_part & np.isfinite(doubt).any(), are_in_doubt(doubt), np.nan)}
    tables = {
        "fixations": scan.fixations | _named(areas, visits.row_of_fixations()),
        "saccades": saccades | _named(areas, launched, "from_") | _named(areas, landed),
        "blinks": blinks | _named(areas, before_blinks),
        "areas": _named(listed, np.arange(len(listed))) | {"area_kind": listed.kind} | measures | box | lines,
        "transitions": _named(listed, origins, "from_") | _named(listed, targets, "to_") | {"count": counts},
    }
    if scan.detector != TRACKER:
        tables["fixations"]["pupil"] = _means(pupil, scan.fixations["first"], scan.fixations["last"])
    del tables["fixations"]["holds_blink"], tables["blinks"]["holds_blink"]
    del tables["saccades"]["pupil"], tables["blinks"]["pupil"]
    how = {"detector": scan.detector, "offset_x": scan.offset.real, "offset_y": scan.offset.imag}
    for table in (tables["fixations"], tables["saccades"], tables["blinks"]):
        table |= {
            name: np.full(len(table["x"]), value, object if name == "detector" else float)
            for name, value in how.items()
        }
    return tables


def microsaccade_rows(attempt: int, table: pd.DataFrame) -> Columns:
    """An attempt of one eye gets the columns of two, empty, so that all fit in one file."""
    shared = {name: table[name].to_numpy() for name in table if name not in EYES_COLUMNS}
    each_eye = {
        name: table[name].to_numpy(float) if name in table else shared["start"] * np.nan for name in EYES_COLUMNS
    }
    return {"attempt": np.full(len(table), attempt), **shared, **each_eye}


def sample_rows(scan: Scan, gaze: Gaze, pupil: Columns, areas: Areas, bin: float | None) -> Columns:
    """A bin has the means of its tracked samples, and the event and area of its middle one."""
    within = slice(*gaze.time.searchsorted([scan.start, scan.end]))
    time, values = gaze.time[within], rows_of({"x": gaze.x, "y": gaze.y, **pupil}, within)
    # A sample in a fixation is on that fixation's line.
    fixation = scan.fixations["start"].searchsorted(time, "right") - 1
    line_y = np.append(scan.fixations["line_y"], np.nan)[fixation]
    is_on_line = (time <= np.append(scan.fixations["end"], -np.inf)[fixation]) & np.isfinite(line_y)
    row = areas.at(time, values["x"], np.where(is_on_line, line_y, values["y"]))
    event = scan.events["start"].searchsorted(time, "right") - 1
    event[time > np.append(scan.events["end"], -np.inf)[event]] = -1
    if bin is not None:
        numbers, firsts, which, sizes = np.unique((time - scan.zero + 1e-6) // bin, True, True, True)
        tracked = {name: np.bincount(which, np.isfinite(each)) for name, each in values.items()}
        with np.errstate(invalid="ignore"):
            values = {name: np.bincount(which, np.nan_to_num(each)) / tracked[name] for name, each in values.items()}
        values["tracked"] = tracked["x"] / sizes
        time, row, event = scan.zero + numbers * bin, row[firsts + sizes // 2], event[firsts + sizes // 2]
    return {"time": time, **values, "event": _picked(scan.events["kind"], event)} | _named(areas, row)


def as_arrow(columns: Columns) -> pa.Table:
    """NaN becomes an empty cell, and numbers lose the digits that are only rounding."""

    def converted(name: str, values: np.ndarray) -> pa.Array:
        if values.dtype == object:
            return pa.array(values, pa.string())
        array = pa.array(values.round(DECIMALS) + 0.0 if values.dtype == float else values, from_pandas=True)
        return array.cast(pa.bool_()) if AREA_MEASURES.get(name) == YES_OR_NO or name in _TRUTHS else array

    return pa.table({name: converted(name, values) for name, values in columns.items()})


def _means(size: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Over the tracked samples of each stretch."""
    is_tracked, first, stop = size > 0, first.astype(int), last.astype(int) + 1
    counts, sums = (np.append(0, np.cumsum(each, dtype=float)) for each in (is_tracked, np.where(is_tracked, size, 0)))
    known = counts[stop] - counts[first]
    return (sums[stop] - sums[first]) / np.where(known > 0, known, np.nan)


def _joined_by(saccades: Columns, scan: Scan, visits: Visits) -> tuple[np.ndarray, np.ndarray]:
    """The areas of the fixations to either side, which are on their lines. Failing those, of the saccade's own ends."""
    looks, events = visits.looks, scan.events
    breaks = events["start"][
        (events["kind"] != "fixation") & (events["kind"] != "pursuit") & (events["kind"] != "oscillation")
    ]
    stretch, own = breaks.searchsorted(looks.start, "right"), breaks.searchsorted(saccades["start"])
    following = looks.start.searchsorted(saccades["start"])
    rows, stretch = np.append(looks.row, -1), np.append(stretch, -1)
    launched = visits.areas.at(saccades["start"], saccades["start_x"], saccades["start_y"])
    landed = visits.areas.at(saccades["end"], saccades["end_x"], saccades["end_y"])
    return (
        np.where(stretch[following - 1] == own, rows[following - 1], launched),
        np.where(stretch[following] == own + 1, rows[following], landed),
    )


def _named(areas: Areas, rows: np.ndarray, prefix: str = "") -> Columns:
    names = {
        "area": areas.area,
        "label": areas.label,
        "source": np.where(areas.source == "", np.array([None]), areas.source),
    }
    return {f"{prefix}{name}": _picked(texts, rows) for name, texts in names.items()}


def _picked(texts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """None for the row -1."""
    return np.append(texts, np.array([None]))[rows]
