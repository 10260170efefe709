"""The three models of landing direction (equations 1 to 6), and their decomposition (7 to 12).

Every function takes a table with `participant`, `task`, `separation` and `landing`, and `latency` for the
time bins. Trials without a distractor, and strays, are left out.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .optimiser import LOG_ROOT_2PI, maximise
from .trials import CELL, checked, modelled

WEIGHTS = ["w_target", "w_intermediate", "w_distractor"]
INFLUENCES = ["w_goal", "w_global", "w_stimulus"]
RIVALS = ["delta_aicc_global_only", "delta_aicc_capture_only"]

LEAST_WIDTHS = (1.0, 0.02)  # alpha (deg) and beta: a width that could reach zero would sit on one trial
BIN_WIDTH_FLOOR = 0.5  # of the participant's widths over all latencies
LEAST_CELL_TRIALS = 5
LEAST_FIT_TRIALS = 15
BIN_STEP = 10.0  # ms; a bin is three steps wide
SHORT_LATENCY = 200.0  # ms


class _Layout(NamedTuple):
    """Sorted trials, as `maximise` takes them."""

    landing: np.ndarray
    cells: np.ndarray
    separation: np.ndarray
    groups: np.ndarray
    floors: np.ndarray


def fit_mixture(landing: ArrayLike, separation: ArrayLike, task: ArrayLike = "STT") -> pd.DataFrame:
    """`fit_weights` for one participant's arrays."""
    columns = {"landing": landing, "separation": separation, "task": task}
    trials = pd.DataFrame({name: np.asarray(values)[()] for name, values in columns.items()})
    return fit_weights(trials.assign(participant="")).drop(columns="participant")


def fit_weights(trials: pd.DataFrame, by: Sequence[str] = (), *, least_trials: int = LEAST_CELL_TRIALS) -> pd.DataFrame:
    """A row for each participant, task, separation and level of `by`, with each person's widths shared.

    A cell needs `least_trials`, and a participant 15 trials in such cells. Each cell carries an equal
    part of the penalty for parameters, so a participant's AICc is the sum over their rows.
    """
    keys = [*CELL, *by]
    trials = modelled(checked(trials, [*keys, "landing"])).dropna(subset=keys)
    for level, least in ((keys, least_trials), ("participant", LEAST_FIT_TRIALS)):
        trials = trials[trials.groupby(level)["landing"].transform("size") >= least]
    trials = trials.sort_values([*keys, "landing"])
    cells = _runs(trials.groupby(keys).ngroup().to_numpy())
    table = trials[keys].iloc[cells[:, 0]]
    groups = _runs(pd.factorize(table["participant"])[0])
    return _fitted(table, trials, cells, groups, np.tile(LEAST_WIDTHS, (len(groups), 1)))


def fit_short_latencies(trials: pd.DataFrame) -> pd.DataFrame:
    """`fit_weights` for saccades that start within 200 ms, in cells that have 15 of them."""
    trials = checked(trials, [*CELL, "landing", "latency"])
    return fit_weights(trials[trials["latency"] < SHORT_LATENCY], least_trials=LEAST_FIT_TRIALS)


def fit_time_bins(trials: pd.DataFrame, by: Sequence[str] = (), *, overall: pd.DataFrame | None = None) -> pd.DataFrame:
    """An independent fit for each cell's 30 ms bins that hold 15 trials. `latency` is a bin's centre.

    No width falls below half of the participant's width in `overall`, by default `fit_weights(trials)`.
    """
    keys = [*CELL, *by]
    main: pd.DataFrame = fit_weights(trials) if overall is None else overall
    trials = modelled(checked(trials, [*keys, "landing", "latency"])).dropna(subset=[*keys, "latency"])
    trials = trials.sort_values([*keys, "latency", "landing"])
    step = np.floor(trials["latency"].to_numpy() / BIN_STEP + 0.5).astype(np.int64)
    # One axis for all cells, with gaps that no bin can span.
    offset = trials.groupby(keys).ngroup().to_numpy() * (step.max(initial=0) - step.min(initial=0) + 4)
    place = offset + step
    centres = np.unique(np.concatenate([place - 1, place, place + 1]))
    bins = np.column_stack([place.searchsorted(centres - 1), place.searchsorted(centres + 2)])
    enough = bins[:, 1] - bins[:, 0] >= LEAST_FIT_TRIALS
    bins, first = bins[enough], bins[enough, 0]
    table = trials[keys].iloc[first].assign(latency=(centres[enough] - offset[first]) * BIN_STEP)
    widths = main.groupby("participant")[["alpha", "beta"]].first().reindex(table["participant"])
    floors = np.fmax(BIN_WIDTH_FLOOR * widths.to_numpy(float), LEAST_WIDTHS)
    return _fitted(table, trials, bins, _runs(np.arange(len(bins))), floors)


def shared_bins(bins: pd.DataFrame, participants: int) -> pd.DataFrame:
    """The rows of those bins that at least half of the participants have."""
    keys = [key for key in ("task", "separation", "contrast", "latency") if key in bins]
    return bins[bins.groupby(keys)["participant"].transform("size") >= participants / 2]


def decompose(weights: pd.DataFrame) -> pd.DataFrame:
    """Goal, global and stimulus weights, wherever a participant has a fit in both tasks.

    They sum to 1. As differences of estimates they can fall below 0, and clipping would bias their means.
    """
    keys = [key for key in ("participant", "separation", "contrast", "latency") if key in weights]
    stt, stm = (weights[weights["task"] == task].set_index(keys)[WEIGHTS] for task in ("STT", "STM"))
    stt, stm = stt.align(stm, join="inner", axis=0)
    goal = (stt["w_target"] - stm["w_target"] + stm["w_intermediate"] - stt["w_intermediate"]) / 2
    target = (stt["w_target"] - goal + stm["w_target"]) / 2
    distractor = (stt["w_distractor"] + stm["w_distractor"]) / 2
    parts = {
        "w_goal": goal,
        "w_global": (stt["w_intermediate"] + stm["w_intermediate"] - goal) / 2,
        "w_stimulus": target + distractor,
        "w_stimulus_target": target,
        "w_stimulus_distractor": distractor,
    }
    return pd.DataFrame(parts).reset_index()


def density(landing: ArrayLike, fits: pd.DataFrame) -> np.ndarray:
    """The full model's density per deg (equation 1): a row for each fit, a column for each landing."""
    arc, alpha, beta = fits[["separation", "alpha", "beta"]].to_numpy(float).T[:, :, None]
    weights = fits[WEIGHTS].to_numpy().T[:, :, None]
    means, widths = np.array([0 * arc, arc / 2, arc]), np.array([alpha, beta * arc, alpha])
    z = (np.asarray(landing) - means) / widths
    return np.nansum(weights * np.exp(-z * z / 2 - LOG_ROOT_2PI) / widths, axis=0)


def _fitted(
    table: pd.DataFrame, trials: pd.DataFrame, cells: np.ndarray, groups: np.ndarray, floors: np.ndarray
) -> pd.DataFrame:
    """`table`, which has a row for each cell, with the fits of the three models."""
    # Copies, because Numba would compile again for an array that is read-only or strided.
    landing, separation = np.array(trials["landing"], float), np.array(table["separation"], float)
    layout = _Layout(landing, cells, separation, groups, np.array(floors, order="C"))
    counts, sizes = cells[:, 1] - cells[:, 0], groups[:, 1] - groups[:, 0]
    group_of = np.repeat(np.arange(len(groups)), sizes)

    def over_group(values: np.ndarray) -> np.ndarray:
        return np.bincount(group_of, values)[group_of]

    weights, widths, full = _maximised(layout, averaging=True)
    capture_only = _maximised(layout, averaging=False)[2]
    summed = np.append(0, np.cumsum((landing / trials["separation"].to_numpy() - 0.5) ** 2))
    squares, n, size = summed[cells[:, 1]] - summed[cells[:, 0]], over_group(counts), sizes[group_of]
    variance = np.maximum(over_group(squares) / n, floors[group_of, 1] ** 2)
    global_only = -squares / variance / 2 - counts * (np.log(separation * np.sqrt(variance)) + LOG_ROOT_2PI)

    def aicc(log_likelihood: np.ndarray, k: np.ndarray | int) -> np.ndarray:
        return -2 * log_likelihood + 2 * k * n / np.where(n > k + 1, n - k - 1, np.nan) / size

    weights, aicc_full = np.where(weights < 1e-8, 0.0, weights), aicc(full, 2 * size + 2)
    weights /= weights.sum(axis=1, keepdims=True)
    fits = {
        **dict(zip(WEIGHTS, weights.T)),
        # The data say nothing about the width of a component that no trial uses.
        "alpha": np.where(over_group(weights[:, 0] + weights[:, 2]) > 0, widths[group_of, 0], np.nan),
        "beta": np.where(over_group(weights[:, 1]) > 0, widths[group_of, 1], np.nan),
        "trials": counts,
        "log_likelihood_full": full,
        "log_likelihood_global_only": global_only,
        "log_likelihood_capture_only": capture_only,
        "aicc_full": aicc_full,
        "delta_aicc_global_only": aicc(global_only, 1) - aicc_full,
        "delta_aicc_capture_only": aicc(capture_only, size + 1) - aicc_full,
    }
    return pd.concat([table.reset_index(drop=True), pd.DataFrame(fits)], axis=1)


def _maximised(layout: _Layout, *, averaging: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    cells, groups = len(layout.cells), len(layout.groups)
    results = np.empty((cells, 3)), np.empty((groups, 2)), np.empty(cells)
    if cells:
        maximise(*layout, averaging, *results)
    return results


def _runs(labels: np.ndarray) -> np.ndarray:
    """The start and stop of each run of equal labels, which are sorted."""
    _, starts, lengths = np.unique(labels, return_index=True, return_counts=True)
    return np.column_stack([starts, starts + lengths])
