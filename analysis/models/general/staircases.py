"""Thresholds from staircases."""

import numpy as np
import pandas as pd

from ...report import Report, TooLittleData
from .columns import Columns, level_name

DISCARDED_REVERSALS = 2


def threshold(values: np.ndarray, *, log: bool) -> tuple[float, int]:
    """The mean at an even number of the last reversals, never the first two; and how many that is."""
    steps = values[np.append(True, np.diff(values) != 0)]
    reversals = steps[1:-1][np.diff(np.sign(np.diff(steps))) != 0][DISCARDED_REVERSALS:]
    reversals = reversals[len(reversals) % 2 :]
    if not len(reversals):
        return np.nan, 0
    return float(np.exp(np.log(reversals).mean()) if log else reversals.mean()), len(reversals)


def report_staircase(
    report: Report, trials: pd.DataFrame, name: str, columns: Columns, track: str, *, log: bool
) -> None:
    """`track` is what the tracks differ in, if there are several."""
    per = f"{name}_track" if f"{name}_track" in trials else None
    with report.step(f"Staircase: {name}"):
        keys = ["participant", "session", *filter(None, [per])]
        tracks = {key: rows[name].to_numpy(float) for key, rows in trials.groupby(keys, dropna=False)}
        if not tracks:
            raise TooLittleData("there are no valid trials.")
        levels = list(dict.fromkeys(key[2:] for key in tracks))
        with report.figure("Each staircase, trial by trial") as figure:
            axes = figure.add_subplot(xlabel="trial", ylabel=columns.label(name), yscale="log" if log else "linear")
            for number, level in enumerate(levels):
                for first, values in enumerate(values for key, values in tracks.items() if key[2:] == level):
                    label = level_name(level[0]) if per and first == 0 else None
                    axes.plot(np.arange(len(values)) + 1, values, color=f"C{number}", alpha=0.6, label=label)
            if per:
                axes.legend(title=columns.label(track))
        rows = [(*key, *threshold(values, log=log)) for key, values in tracks.items()]
        caption = f"The {'geometric ' * log}mean at the reversals, without the first {DISCARDED_REVERSALS}"
        caption += f", in {unit}" if (unit := columns.units.get(name)) else ""
        caption += ". It lists the reversals that were used; with under four in all there is no threshold"
        report.table(f"{name}_thresholds", pd.DataFrame(rows, columns=[*keys, "threshold", "reversals"]), caption)
