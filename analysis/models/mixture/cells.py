"""Trials sorted into the sets that are fitted: conditions, or bins of latency within them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .optimiser import FULL, maximise
from .trials import CELL

LEAST_WIDTHS = (1.0, 0.02)  # alpha (deg) and beta: a width that could reach zero would sit on one trial
LEAST_CELL_TRIALS = 5
LEAST_FIT_TRIALS = 15
BIN_STEP = 10.0  # ms; a bin is three steps wide
STARTS = 4  # for each width


class Maximum(NamedTuple):
    """Each cell's weights, each group's alpha and beta, and each cell's log likelihood."""

    weights: np.ndarray
    widths: np.ndarray
    log_likelihood: np.ndarray


class Cells(NamedTuple):
    """Sets of trials that have their own weights, in groups that share their widths."""

    table: pd.DataFrame
    """A row for each cell."""
    trials: pd.DataFrame
    ranges: np.ndarray
    """Each cell's start and stop in `trials`. Time bins overlap."""
    groups: np.ndarray
    """Each group's start and stop in `table`."""
    floors: np.ndarray
    """Each group's least alpha and beta."""

    @property
    def counts(self) -> np.ndarray:
        return self.ranges[:, 1] - self.ranges[:, 0]

    @property
    def group_of(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.groups)), self.groups[:, 1] - self.groups[:, 0])

    def total(self, values: ArrayLike) -> np.ndarray:
        """Each cell's sum of a number for each trial."""
        summed = np.append(0, np.cumsum(values))
        return summed[self.ranges[:, 1]] - summed[self.ranges[:, 0]]

    def means(self, columns: Sequence[str]) -> dict[str, np.ndarray]:
        return {name: self.total(self.trials[name]) / self.counts for name in columns}

    def maximum(self, model: int, scale: ArrayLike | None = None, start: np.ndarray | None = None) -> Maximum:
        """`scale` is what beta multiplies in each cell, by default the separation.

        Given each group's widths to `start` from, it seeks only the nearest peak.
        """
        # Copies, because Numba would compile again for an array that is read-only or strided.
        landing, elsewhere = (np.array(self.trials[name], float) for name in ("landing", "log_elsewhere"))
        separation, floors = np.array(self.table["separation"], float), np.array(self.floors, order="C")
        scale = separation if scale is None else np.array(scale, float)
        widths, starts = (floors.copy(), STARTS) if start is None else (start.copy(), 1)
        found = Maximum(np.empty((len(self.ranges), 3)), widths, np.empty(len(self.ranges)))
        if len(self.ranges):
            maximise(landing, elsewhere, self.ranges, separation, scale, self.groups, floors, model, starts, *found)
        return found


def conditions(trials: pd.DataFrame, by: Sequence[str] = (), least_trials: int = LEAST_CELL_TRIALS) -> Cells:
    """A cell for each condition that has enough trials, and a group for each participant."""
    keys = [*CELL, *by]
    trials = trials.dropna(subset=keys)
    cell, person = trials.groupby(keys).ngroup().to_numpy(), pd.factorize(trials["participant"])[0]
    used = np.bincount(cell)[cell] >= least_trials
    used &= np.bincount(person, used)[person] >= LEAST_FIT_TRIALS
    order = np.lexsort([trials["landing"], cell])
    order = order[used[order]]
    trials, ranges = trials.iloc[order], _runs(cell[order])
    table = trials[keys].iloc[ranges[:, 0]].reset_index(drop=True)
    groups = _runs(pd.factorize(table["participant"])[0])
    return Cells(table, trials, ranges, groups, np.tile(LEAST_WIDTHS, (len(groups), 1)))


def compile_fit() -> None:
    """The first fit after installing takes seconds, which can be spent while the data are still to come."""
    trials = pd.DataFrame({"landing": np.linspace(-1, 1, LEAST_FIT_TRIALS), "log_elsewhere": -10.0})
    conditions(trials.assign(**dict.fromkeys(CELL, 1))).maximum(FULL)


def time_bins(trials: pd.DataFrame, by: Sequence[str] = ()) -> Cells:
    """A cell for each bin that has enough trials, each in a group of its own."""
    keys = [*CELL, *by]
    trials = trials.dropna(subset=[*keys, "latency"])
    cell = trials.groupby(keys).ngroup().to_numpy()
    order = np.lexsort([trials["landing"], trials["latency"], cell])
    trials = trials.iloc[order]
    step = np.floor(trials["latency"].to_numpy() / BIN_STEP + 0.5).astype(np.int64)
    # One axis for all cells, with gaps that no bin can span.
    offset = cell[order] * (step.max(initial=0) - step.min(initial=0) + 4)
    place = offset + step
    centres = np.unique(np.concatenate([place - 1, place, place + 1]))
    bins = np.column_stack([place.searchsorted(centres - 1), place.searchsorted(centres + 2)])
    enough = bins[:, 1] - bins[:, 0] >= LEAST_FIT_TRIALS
    bins, first = bins[enough], bins[enough, 0]
    table = trials[keys].iloc[first].assign(latency=(centres[enough] - offset[first]) * BIN_STEP)
    floors = np.tile(LEAST_WIDTHS, (len(bins), 1))
    return Cells(table.reset_index(drop=True), trials, bins, _runs(np.arange(len(bins))), floors)


def _runs(labels: np.ndarray) -> np.ndarray:
    """The start and stop of each run of equal labels, which are sorted."""
    _, starts, lengths = np.unique(labels, return_index=True, return_counts=True)
    return np.column_stack([starts, starts + lengths])
