"""Thresholds from staircases."""

from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtr

from ...report import Report, TooLittleData
from ...sessions.damage import ADVICE
from ...sessions.description import Staircase
from ...words import count, level_name, listed
from .columns import Columns
from .opening import state_thresholds

DISCARDED_REVERSALS = 2
ONE_SIDED = 0.025  # A track has not settled if the p of its steps, by a sign test, is under this.
TOO_FEW, LOST = "under four reversals", "attempts are lost"
TOO_EASY = "too many correct answers for the track to settle"
TOO_HARD = "too many wrong answers for the track to settle"


class Threshold(NamedTuple):
    threshold: float = np.nan
    reversals: int = 0
    problem: str = ""


def threshold(values: np.ndarray, correct: np.ndarray, staircase: Staircase) -> Threshold:
    """The mean at an even number of the last reversals, never the first two. `correct` is NaN where it is not known.

    Lapses and lucky guesses reverse any track. So it must also have settled, with as many steps due up as down.
    """
    arrivals = np.flatnonzero(np.append(True, np.diff(values) != 0))
    turns = arrivals[1:-1][np.diff(np.sign(np.diff(values[arrivals]))) != 0]
    used = values[turns[DISCARDED_REVERSALS + len(turns) % 2 :]]
    if not len(used):
        return Threshold(problem=TOO_FEW)
    if staircase.down and staircase.up:
        late = correct[min(turns[DISCARDED_REVERSALS - 1], len(values) // 2) :]
        runs = [(is_right, len(list(run))) for is_right, run in groupby(late[np.isfinite(late)] != 0)]
        down = sum(length // staircase.down for is_right, length in runs if is_right)
        up = sum(length // staircase.up for is_right, length in runs if not is_right)
        if bdtr(min(down, up), down + up, 0.5) < ONE_SIDED:
            return Threshold(problem=TOO_EASY if down > up else TOO_HARD)
    return Threshold(float(np.exp(np.log(used).mean()) if staircase.scale == "log" else used.mean()), len(used))


def report_staircase(report: Report, steps: pd.DataFrame, name: str, staircase: Staircase, columns: Columns) -> None:
    """`steps` has every trial after which the staircase could step, and `valid` is false where a rule excluded one.

    Such a trial stays in its track: without it, the reversals would not be those that happened.
    For the same reason, a track that `is_broken` has no threshold.
    """
    per, log = f"{name}_track" if f"{name}_track" in steps else None, staircase.scale == "log"
    steps = steps[steps.groupby("phase")[name].transform("nunique") > 1]
    with report.step(f"Staircase: {name}", is_main=True):
        keys = ["participant", "session", *filter(None, [per])]
        is_wanted = steps.groupby(keys, dropna=False)["valid"].transform("any")
        if gone := steps[~is_wanted].groupby(keys, dropna=False).ngroups:
            report.notice(f"There is no threshold for {count(gone, 'track')} whose trials are all excluded.")
        broken = list(steps[is_wanted & steps["is_broken"]][keys[:2]].drop_duplicates().itertuples(index=False))
        for participant, session in broken:
            report.notice(
                f"There is no threshold for session {session} of {participant}: attempts are lost from it, "
                f"so its reversals are not known. {ADVICE}"
            )
        if kept := (~steps["valid"][is_wanted]).sum():
            report.text(f"The tracks are as they ran, so they include {count(kept, 'excluded trial')}.")
        answers = steps.get(staircase.correct, np.nan)
        both = pd.DataFrame({"value": steps[name], "correct": answers}, dtype=float)[is_wanted]
        tracks = {key: rows.to_numpy().T for key, rows in both.groupby([steps[key] for key in keys], dropna=False)}
        if not tracks:
            raise TooLittleData("there are no valid trials.")
        tracks = {key: np.full((2, 1), np.nan) if key[:2] in broken else track for key, track in tracks.items()}
        levels = list(dict.fromkeys(key[2:] for key in tracks))
        with report.figure("Each staircase, trial by trial") as figure:
            axes = figure.add_subplot(xlabel="trial", ylabel=columns.label(name), yscale="log" if log else "linear")
            colours = report.colours(staircase.per or name, [level_name(*level or [""]) for level in levels])
            for colour, level in zip(colours.values(), levels):
                for first, values in enumerate(values for key, (values, _) in tracks.items() if key[2:] == level):
                    label = level_name(level[0]) if per and first == 0 else None
                    axes.plot(np.arange(len(values)) + 1, values, color=colour, alpha=0.6, label=label)
            if per:
                axes.legend(title=columns.label(staircase.per or "track"))
        if staircase.method == "quest":
            return
        if staircase.code:
            last = pd.DataFrame([(*key, values[-1]) for key, (values, _) in tracks.items()], columns=[*keys, "last"])
            caption = f"Each track's last value. Reversals are no estimate for a procedure such as {staircase.code}"
            report.table(f"{name}_last", last, caption)
            return
        rows = [
            (*key, *(Threshold(problem=LOST) if key[:2] in broken else threshold(values, correct, staircase)))
            for key, (values, correct) in tracks.items()
        ]
        caption = f"The {'geometric ' * log}mean at the reversals, without the first {DISCARDED_REVERSALS}"
        caption += f", in {unit}" if (unit := columns.units.get(name)) else ""
        caption += ". It lists the reversals that were used"
        thresholds = pd.DataFrame(rows, columns=[*keys, *Threshold._fields])
        for problem, own in thresholds[thresholds.problem.isin([TOO_EASY, TOO_HARD])].groupby("problem"):
            names = [" at ".join(map(level_name, row)) for row in own[[keys[0], *keys[2:]]].to_numpy()]
            report.notice(f"The reversals give no threshold for {listed(list(dict.fromkeys(names)))}: {problem}.")
        report.table(f"{name}_thresholds", thresholds, caption)
        state_thresholds(report, name, thresholds, staircase, columns)
