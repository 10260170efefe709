"""Fits the model's strength of prediction, c, to mean horizontal velocity.

Gain and latency come from the trials without a blank. With them fixed, the velocity in a blank is linear in
the anticipation, so least squares needs a search over c alone.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from .measures import CONDITION, GROUPS, TRACE_STEP
from .model import LATENCY, SPEED, Bar, Pursuer, respond

LOG_C = np.linspace(0, 5, 101)
LATENCIES = np.arange(30.0, 301.0, 2.0)
LEAST_GAIN = 0.2
FEWEST_TRIALS = 5
FIT_COLUMNS = ["c", "c_low", "c_high", "anticipation", "gain", "latency", "rmse", "note"]


class Fit(NamedTuple):
    """`anticipation` is NaN where every blank ends before it could act. `rmse` is in deg/s."""

    c: float
    anticipation: float
    gain: float
    latency: float
    rmse: float


def fit_baseline(time: np.ndarray, vx: np.ndarray, speed: float = SPEED) -> tuple[float, float]:
    """The gain and latency with which the model best follows a mean trace without a blank."""
    known = np.isfinite(vx)
    shifted, vx = _shifted_responses(tuple(time), speed)[:, known], vx[known]
    gains = shifted @ vx / np.maximum((shifted**2).sum(axis=1), 1e-12)
    best = _lowest(((vx - gains[:, None] * shifted) ** 2).sum(axis=1))
    return _at(gains, best), _at(LATENCIES, best)


def fit_c(time: np.ndarray, traces: Mapping[Bar, np.ndarray], gain: float = 1, latency: float = LATENCY) -> Fit:
    """One c and one anticipation for mean horizontal traces, each from its blank's start to its end."""
    observed, plain, extra = [], [], []
    for bar, vx in traces.items():
        since_onset, without, per_anticipation = _blank_responses(bar)
        known = np.isfinite(vx)
        observed.append(np.interp(since_onset + latency, time[known], vx[known]) / gain)
        plain.append(without)
        extra.append(per_anticipation)
    residual, basis = np.concatenate(observed) - np.hstack(plain), np.hstack(extra)
    size = (basis**2).sum(axis=1)
    anticipation = (residual * basis).sum(axis=1) / np.maximum(size, 1e-12)
    error = ((residual - anticipation[:, None] * basis) ** 2).mean(axis=1)
    best = _lowest(error)
    anticipated = _at(anticipation, best) if size.any() else np.nan
    return Fit(10 ** _at(LOG_C, best), anticipated, gain, latency, gain * np.sqrt(_at(error, best)))


def fit_participant(sums: pd.DataFrame, speed: float = SPEED, *, intervals: bool = True) -> pd.DataFrame:
    """From one participant's `trace_sums`: a row for each blank, and last, without a blank, one for all.

    The 95% interval of c is a jackknife of log c: everything is fitted again without each group of trials.
    """
    time = np.unique(sums["time"])
    control = _Trials.of(sums[sums["blank_duration"] == 0], time)
    blanked = sums[sums["blank_duration"] > 0]
    # Where blanks of several lengths are interleaved, only the end of the longest can be foreseen.
    expected = blanked.groupby("duration")["blank_duration"].max()
    blanks = {
        Bar(*key, speed=speed, expected_blank=expected[key[0]]): _Trials.of(part, time)
        for key, part in blanked.groupby(CONDITION[:3])
    }
    enough = {bar: trials for bar, trials in blanks.items() if trials.size >= FEWEST_TRIALS}
    left_out = [None, *range(GROUPS)] if intervals else [None]
    baselines = [fit_baseline(time, control.mean(group), speed) for group in left_out]

    def row(chosen: dict[Bar, _Trials]) -> dict[str, float | str]:
        fewest = min([control.size, *(trials.size for trials in chosen.values())]) if chosen else 0
        if fewest < FEWEST_TRIALS:
            return {"note": f"needs {FEWEST_TRIALS} trials with the blank and {FEWEST_TRIALS} without"}
        if baselines[0][0] < LEAST_GAIN or not LATENCIES[0] < baselines[0][1] < LATENCIES[-1]:
            return {"note": "the eye did not pursue the bar"}
        fit, *others = (
            fit_c(time, {bar: trials.mean(group) for bar, trials in chosen.items()}, *baseline)
            for group, baseline in zip(left_out, baselines if fewest >= GROUPS else baselines[:1])
        )
        if not LOG_C[0] < np.log10(fit.c) < LOG_C[-1]:
            return fit._asdict() | {"note": "c is at the end of its range"}
        return fit._asdict() | _interval(fit.c, [other.c for other in others]) | {"note": ""}

    rows = [
        {"blank_start": bar.blank_start, "blank_duration": bar.blank_duration, **row({bar: trials})}
        for bar, trials in blanks.items()
    ]
    return pd.DataFrame([*rows, row(enough)], columns=["blank_start", "blank_duration", *FIT_COLUMNS])


class _Trials(NamedTuple):
    """One condition's horizontal sums and counts, groups by time."""

    vx: np.ndarray
    n: np.ndarray

    @classmethod
    def of(cls, sums: pd.DataFrame, time: np.ndarray) -> "_Trials":
        totals = np.zeros((2, GROUPS, len(time)))
        cells = sums["group"].to_numpy(int), np.searchsorted(time, sums["time"])
        for total, name in zip(totals, ("vx", "n")):
            np.add.at(total, cells, sums[name].to_numpy())
        return cls(*totals)

    @property
    def size(self) -> float:
        return self.n.sum(axis=0).max()

    def mean(self, without: int | None) -> np.ndarray:
        kept = np.arange(GROUPS) != without
        with np.errstate(invalid="ignore"):
            return self.vx[kept].sum(axis=0) / self.n[kept].sum(axis=0)


def _interval(c: float, jackknifed: list[float]) -> dict[str, float]:
    if not jackknifed:
        return {}
    margin = stats.t.ppf(0.975, GROUPS - 1) * np.sqrt((GROUPS - 1) * np.log10(jackknifed).var())
    low, high = 10 ** np.clip(np.log10(c) + np.array([-margin, margin]), LOG_C[0], LOG_C[-1])
    return {"c_low": low, "c_high": high}


@lru_cache(maxsize=8)
def _shifted_responses(times: tuple[float, ...], speed: float) -> np.ndarray:
    time, bar = np.array(times), Bar(times[-1], speed=speed)
    return np.array([respond(bar, Pursuer(latency=latency), time).vx for latency in LATENCIES])


@lru_cache(maxsize=256)
def _blank_responses(bar: Bar) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The blank's times; and for each c, the velocity without anticipation and what a whole one adds."""
    # Stopping short of the end keeps out the response to the bar's return, which comes sooner in some trials.
    time = bar.blank_start + np.arange(0, max(bar.blank_duration - 2 * TRACE_STEP, 1), TRACE_STEP)
    bar = bar._replace(duration=bar.blank_start + bar.blank_duration)
    without, whole = (
        np.array([respond(bar, Pursuer(c, anticipation, latency=0), time).vx for c in 10**LOG_C])
        for anticipation in (0, 1)
    )
    return time, without, whole - without


def _lowest(error: np.ndarray) -> float:
    """The fractional index of the minimum, by a parabola through its neighbours."""
    index = int(error.argmin())
    if index in (0, len(error) - 1):
        return index
    before, here, after = error[index - 1 : index + 2]
    return index + (before - after) / (2 * (before - 2 * here + after))


def _at(values: np.ndarray, index: float) -> float:
    return float(np.interp(index, np.arange(len(values)), values))
