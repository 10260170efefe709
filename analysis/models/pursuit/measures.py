"""The paper's measures of a velocity trace. Time is ms from the bar's onset, on the last axis of a trace."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .model import LATENCY

WINDOW, WINDOW_STEP, BIAS_PEAK, BLANK_BASELINE = 140, 20, 210, 150
TRACE_STEP = 5
GROUPS = 10

BLANK = ["blank_start", "blank_duration"]
CONDITION = ["duration", *BLANK, "rotated"]
SAME, ROTATED, NO_BLANK = "same", "rotated", "no blank"


class Traces(NamedTuple):
    """Velocity (deg/s), trials by time, as if for a 45 deg bar moving right. `bridged` marks filled gaps."""

    time: np.ndarray
    vx: np.ndarray
    vy: np.ndarray
    bridged: np.ndarray


def horizontal_measures(time: np.ndarray, vx: np.ndarray, start: float, length: float) -> dict[str, np.ndarray]:
    """V80, Vmin, Vext, the drop, its duration and the anticipatory rise, for a blank of `length` ms."""
    span, velocity = _between(time, vx, start + LATENCY, start + length + LATENCY)
    v80, v_min, v_ext = velocity[..., 0], velocity.min(axis=-1), velocity[..., -1]
    lowest_at = span[velocity.argmin(axis=-1)] - span[0]
    return {
        "v80": v80,
        "v_min": v_min,
        "v_ext": v_ext,
        "drop": v80 - v_min,
        "drop_duration": np.where(np.isnan(v_min), np.nan, lowest_at),
        "rise": v_ext - v_min,
    }


def window_mean(time: np.ndarray, vy: np.ndarray, centre: float) -> np.ndarray:
    """The mean over 140 ms around `centre`; NaN if the trace ends sooner."""
    return _between(time, vy, centre - WINDOW / 2, centre + WINDOW / 2)[1].mean(axis=-1)


def sliding_mean(time: np.ndarray, vy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centres (210 ms, then every 20 ms) and the means of the sliding window over one trace."""
    centres = np.arange(BIAS_PEAK, time[-1] - WINDOW / 2 + 1, WINDOW_STEP)
    return centres, np.array([window_mean(time, vy, centre) for centre in centres])


def blank_measures(design: pd.DataFrame, traces: Traces) -> pd.DataFrame:
    """A row for each trial with a blank. A trial without has a row for each blank in trials of its duration.

    `design` has a row a trial: `attempt`, and the columns of CONDITION.
    """
    duration, starts, lengths, rotated = (design[name].to_numpy() for name in CONDITION)
    parts = []
    for total, start, length in design.loc[lengths > 0, CONDITION[:3]].drop_duplicates().to_numpy():
        rows = (duration == total) & ((lengths == 0) | (starts == start) & (lengths == length))
        vy = traces.vy[rows]
        parts.append(
            pd.DataFrame(
                {
                    "attempt": design["attempt"].to_numpy()[rows],
                    "blank_start": start,
                    "blank_duration": length,
                    "condition": np.select([lengths[rows] == 0, rotated[rows]], [NO_BLANK, ROTATED], SAME),
                    **horizontal_measures(traces.time, traces.vx[rows], start, length),
                    "vertical_initial": window_mean(traces.time, vy, BIAS_PEAK),
                    "vertical_during": window_mean(traces.time, vy, start + BLANK_BASELINE),
                    "vertical_after": window_mean(traces.time, vy, start + length + BIAS_PEAK),
                }
            )
        )
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def trace_sums(design: pd.DataFrame, traces: Traces) -> pd.DataFrame:
    """Each condition's summed velocity at least every 5 ms, without the bridged samples.

    Sums, unlike means, add up over sessions. Trials are dealt into groups, for the fit's jackknife.
    """
    stride = max(1, round(TRACE_STEP / (traces.time[1] - traces.time[0])))
    parts = []
    for key, rows in design.groupby(CONDITION).indices.items():
        kept = slice(0, np.searchsorted(traces.time, key[0], side="right"), stride)
        time, known = traces.time[kept], ~traces.bridged[rows, kept]
        groups = np.arange(min(GROUPS, len(rows)))
        member = (np.arange(len(rows)) % GROUPS == groups[:, None]).astype(float)
        columns = dict(zip(CONDITION, key)) | {
            "group": np.repeat(groups, len(time)),
            "time": np.tile(time, len(groups)),
            "n": (member @ known).ravel(),
            "vx": (member @ np.where(known, traces.vx[rows, kept], 0)).ravel(),
            "vy": (member @ np.where(known, traces.vy[rows, kept], 0)).ravel(),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def mean_traces(sums: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The mean `vx` and `vy` over `n` trials at each `time`, for each value of the columns `by`."""
    total = sums.groupby([*by, "time"], as_index=False)[["n", "vx", "vy"]].sum()
    return total.assign(vx=total["vx"] / total["n"], vy=total["vy"] / total["n"], n=total["n"].astype(int))


def _between(time: np.ndarray, values: np.ndarray, first: float, last: float) -> tuple[np.ndarray, np.ndarray]:
    """The times and values from `first` to `last`, or one NaN if the trace does not hold them all."""
    span = slice(np.searchsorted(time, first), np.searchsorted(time, last, side="right"))
    if last > time[-1] or span.start == span.stop:
        return np.array([np.nan]), np.full((*values.shape[:-1], 1), np.nan)
    return time[span], values[..., span]
